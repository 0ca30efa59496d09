"""How metadata is drawn, and the column beside a biplot: its scree and its legends."""

from itertools import cycle, islice
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.names import is_continuous, level_labels, shorten, text_width
from ordiflow.charts.plane.frame import WIDTH
from ordiflow.charts.plane.scene import Scene
from ordiflow.model.limits import LEADING_AXES
from ordiflow.model.ordination import Ordination

GAP = 18
# Their number shares no factor with that of the colours, so that a pair of the two does not soon recur.
SHAPES = (
    *("circle", "triangle-up", "square", "diamond", "triangle-down"),
    "M-.9,-.9H.9L-.9,.9H.9Z",  # an hourglass, since crosses are features
    "M0,-1.15L.3,-.4L1.1,-.35L.47,.15L.68,.93L0,.5L-.68,.93L-.47,.15L-1.1,-.35L-.3,-.4Z",  # a star
    *("triangle-left", "triangle-right"),
)
_COLORS_ALONE = 10
_SCREE_HEIGHT, _SCREE_ROOM = 42, 80
_ROW, _TITLE = 16, 28


def has_scree(ordination: Ordination) -> bool:
    return ordination.has_scalings and (ordination.eigenvalues > 0).sum() > 1


def scree_rows(ordination: Ordination, axes: tuple[str, ...]) -> list[dict[str, Any]]:
    shares = ordination.proportions[ordination.proportions > 0]
    count = max([LEADING_AXES, *(shares.index.get_indexer(axes) + 1)])
    shares = shares.iloc[:count]
    numbers = np.arange(1, len(shares) + 1)
    free = numbers > (ordination.constraints.axes if ordination.constraints else len(shares))
    inks = np.select([shares.index.isin(axes), free], [style.INK, "#dddddd"], "#a8a8a8")
    return style.rows(axis=shares.index, number=numbers, share=shares, ink=inks)


def scree(ordination: Ordination) -> alt.Chart:
    numbers = alt.Axis(labelAngle=0, labelFontSize=8, labelOverlap="greedy", ticks=False, labelPadding=3)
    shares = alt.Axis(format="~%", tickCount=2, orient="right", labelFontSize=9, domain=False, tickSize=3)
    return alt.Chart(
        alt.NamedData("scree"),
        mark=alt.MarkDef("bar", color=alt.ExprRef("datum.ink")),
        title=alt.Title("Share by axis", fontSize=11, offset=6),
        width=alt.Step(10.5),
        height=_SCREE_HEIGHT,
    ).encode(
        alt.X("number:O", title=None, axis=numbers),
        alt.Y("share:Q", title=None, axis=shares),
        tooltip=[style.tip("axis", "axis"), style.tip("share", "share", ".1%")],
    )


def channels(scene: Scene, color: pd.Series | None, height: int) -> dict[str, Any]:
    """The samples' colour, shape and size. A column that sets several of them has one legend."""
    columns = {"color": color, "shape": scene.shape, "size": scene.size}
    if scene.shape is None and color is not None and not is_continuous(color):
        columns["shape"] = color if color.nunique() > _COLORS_ALONE else None
    legends = _Legends(_SCREE_ROOM if has_scree(scene.ordination) else 0, height)
    first: dict[object, tuple[str, alt.Legend]] = {}
    encoding: dict[str, Any] = {}
    for channel, column in columns.items():
        if column is None:
            continue
        continuous = is_continuous(column)
        key = channel if continuous else column.name
        if key not in first:
            first[key] = channel, legends.next(column, channel)
        field, legend = first[key]
        kind, scale = "quantitative" if continuous else "nominal", _scale(channel, column)
        encoding[channel] = _CHANNELS[channel](field=field, type=kind, scale=scale, legend=legend)
    return encoding


_CHANNELS: dict[str, Any] = {"color": alt.Color, "shape": alt.Shape, "size": alt.Size}


def _scale(channel: str, column: pd.Series) -> alt.Scale:
    if channel == "color":
        return style.color_scale(column)
    usual = style.point_size(len(column))
    smallest, largest = (0.55 if column.nunique() <= 3 else 0.35) * usual, 2 * usual
    if is_continuous(column):
        return alt.Scale(range=[smallest, largest], zero=False)
    *labels, missing = level_labels(column).values()
    if channel == "shape":
        values: list[Any] = [*islice(cycle(SHAPES), len(labels)), "M-1,-.3H1V.3H-1Z"]
    else:
        values = [*(np.linspace(smallest**0.5, largest**0.5, len(labels)) ** 2).round(1), smallest / 2]
    by_label, domain = dict(zip([*labels, missing], values, strict=True)), style.levels(column)
    return alt.Scale(type="ordinal", domain=domain, range=[by_label[label] for label in domain])


class _Legends:
    """Stacks legends under the scree. One that is too long for the column goes below the plot."""

    def __init__(self, top: int, height: int) -> None:
        self.top, self.bottom = top, max(height + 40, 330)

    def next(self, column: pd.Series, channel: str) -> alt.Legend:
        look: dict[str, Any] = {
            "title": shorten([column.name])[0],
            "gradientLength": 84,
            "symbolStrokeWidth": 0,
        }
        if channel != "color":
            look |= {"symbolFillColor": style.MUTED}
        if is_continuous(column):
            labels, look = [""] * 6, look | {"tickCount": 4}
        else:
            labels = style.levels(column)
        height = _TITLE + len(labels) * (_ROW + 2 * (channel == "size"))
        if self.top + height > self.bottom and not is_continuous(column):
            widest = max(text_width(label, 11) for label in labels) + 26
            columns = int(np.clip((style.PAGE - 60) // widest, 1, 8))
            # By rows: Vega scrambles the order of a legend that is filled by columns.
            return alt.Legend(orient="bottom", direction="horizontal", columns=columns, **look)
        self.top += height
        return alt.Legend(orient="none", legendX=WIDTH + GAP, legendY=self.top - height, **look)
