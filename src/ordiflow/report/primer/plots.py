"""The primer's charts."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.palettes import DIVERGING
from ordiflow.model.table import Floats
from ordiflow.report.document import Figure

Range = tuple[float, float]
_BARE: dict[str, Any] = {"ticks": False, "domain": False}
# One width for the labels of every y axis, so that stacked panels line up.
_LABELS = 36
_PANEL = style.THIRD - 15


def figure(name: str, chart: alt.TopLevelMixin, data: pd.DataFrame, caption: str, alt_text: str) -> Figure:
    return Figure("lessons", "ordination", name, chart, data, caption, alt_text)


def heat_maps(tables: Mapping[str, pd.DataFrame]) -> alt.HConcatChart:
    """Side by side, on one colour scale."""
    reach = max(table.abs().max(axis=None) for table in tables.values())
    scale = alt.Scale(domain=np.linspace(-reach, reach, 5).tolist(), range=list(DIVERGING), interpolate="rgb")
    panels: list[alt.Chart] = []
    for title, table in tables.items():
        rows, columns = np.indices(table.shape).reshape(2, -1) + 1
        cells = style.chart(row=rows, column=columns, value=table.to_numpy().ravel())
        panels.append(
            cells.mark_rect(stroke="white", strokeWidth=0.5)
            .encode(
                alt.X("column:O", title="Feature", axis=alt.Axis(**_BARE, labelAngle=0)),
                alt.Y("row:O", title=None if panels else "Sample", axis=alt.Axis(**_BARE, minExtent=_LABELS)),
                alt.Color(
                    "value:Q", scale=scale, legend=alt.Legend(title="Value", gradientLength=70, offset=24)
                ),
                tooltip=[style.tip("value", "Value", ".2f")],
            )
            .properties(title=title, width=_PANEL, height=12 * len(table))
        )
    return alt.hconcat(*panels)


def share_bars(shares: pd.DataFrame, x_title: str | None, y_title: str) -> alt.HConcatChart:
    """A panel for each column, with a bar for each row."""
    panels: list[alt.Chart] = []
    for title, column in shares.items():
        bars = style.chart(name=column.index, share=column).mark_bar()
        panels.append(
            bars.encode(
                alt.X("name:O", title=x_title, sort=None, axis=alt.Axis(labelAngle=0)),
                alt.Y(
                    "share:Q",
                    title=None if panels else y_title,
                    scale=alt.Scale(domain=[0, 1]),
                    axis=alt.Axis(format="%", tickCount=2, minExtent=_LABELS),
                ),
                tooltip=[style.tip("share", y_title, ".1%")],
            ).properties(title=title, width=_PANEL, height=100)
        )
    return alt.hconcat(*panels)


def plane(
    title: str, points: pd.DataFrame, x: Range, y: Range, *layers: alt.Chart, width: int = style.HALF
) -> alt.LayerChart:
    """The first two columns as points, over any other layers, with equal units on both axes."""
    dots = style.chart(x=points.iloc[:, 0], y=points.iloc[:, 1]).mark_point(size=28)
    position = [
        channel(
            f"{field}:Q",
            title=name,
            scale=alt.Scale(domain=list(limits), nice=False),
            axis=alt.Axis(tickCount=5),
        )
        for channel, field, name, limits in zip((alt.X, alt.Y), "xy", points.columns, (x, y), strict=True)
    ]
    height = round(width * (y[1] - y[0]) / (x[1] - x[0]))
    placed = [layer.encode(*position) for layer in (*layers, dots)]
    return alt.LayerChart(layer=placed, title=title, width=width, height=height)


def segment(start: Floats, end: Floats, *, dashed: bool = False) -> alt.Chart:
    mark = alt.MarkDef("line", color=style.ALERT, strokeWidth=1.5, strokeDash=[4, 3] if dashed else [])
    return alt.Chart(style.data(x=[start[0], end[0]], y=[start[1], end[1]]), mark=mark)


def rings(points: pd.DataFrame) -> alt.Chart:
    mark = alt.MarkDef("point", filled=False, size=170, color=style.ALERT, strokeWidth=1.5)
    return alt.Chart(style.data(x=points.iloc[:, 0], y=points.iloc[:, 1]), mark=mark)


def curve(title: str, heights: pd.Series, x_title: str, y_title: str | None, **x_axis: Any) -> alt.Chart:
    line = alt.Chart(style.data(x=heights.index, y=heights), mark="line")
    headroom = alt.Scale(domain=[0, 1.1 * heights.max()], nice=False)
    return line.encode(
        alt.X("x:Q", title=x_title, scale=alt.Scale(nice=False), axis=alt.Axis(**x_axis)),
        alt.Y("y:Q", title=y_title, scale=headroom, axis=alt.Axis(tickCount=4)),
    ).properties(title=title, width=style.THIRD, height=style.THIRD)
