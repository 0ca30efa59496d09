"""What the leading axes mean: their features, the metadata that they follow, and each against each."""

from itertools import combinations
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.names import shorten, text_width
from ordiflow.charts.palettes import GREY
from ordiflow.model.diagnostics import axis_shares
from ordiflow.model.ids import id_order

MOST_POINTS = 600
_SYMBOLS = {"r2": "r²", "eta2": "η²"}


def loadings_chart(loadings: pd.DataFrame, title: str) -> alt.HConcatChart:
    """A panel for each of one or two axes, from columns axis, label, loading and perhaps low and high."""
    loadings = loadings.assign(name=shorten(loadings["label"], 26))
    margin = max(text_width(name, 11) for name in loadings["name"]) + 25
    width = int(np.clip(style.PAGE / 2 - margin, 90, 190))
    panels = [_loadings_panel(rows, title, width) for _, rows in loadings.groupby("axis", sort=False)]
    return alt.HConcatChart(hconcat=panels, spacing=14)


def _loadings_panel(rows: pd.DataFrame, title: str, width: int) -> alt.LayerChart:
    rows = rows.iloc[np.argsort(-rows["loading"].to_numpy(np.float32), kind="stable")]
    base = style.chart(rows.drop(columns="axis"))
    x: dict[str, Any] = {"title": title, "axis": alt.Axis(tickCount=3, format=".5~g", labelFlush=False)}
    y = alt.Y(
        "name:N",
        title=None,
        scale=alt.Scale(domain=list(rows["name"])),
        axis=alt.Axis(ticks=False, domain=False, labelPadding=6),
    )
    layers = [style.chart(loading=[0]).mark_rule(color=GREY).encode(alt.X("loading:Q", **x))]
    if "low" in rows:
        layers.append(
            base.mark_rule(color=style.ACCENT, opacity=0.5, strokeWidth=2).encode(
                alt.X("low:Q", **x), alt.X2("high"), y
            )
        )
    tips = [style.tip("label", "feature"), style.tip("loading", title, ".3g")]
    layers.append(base.mark_point(size=36, opacity=1).encode(alt.X("loading:Q", **x), y, tooltip=tips))
    return alt.LayerChart(layer=layers, title=rows["axis"].iloc[0], width=width, height=13 * len(rows))


def associations_chart(associations: pd.DataFrame) -> alt.LayerChart:
    """The share of each axis that each metadata column explains, beside what chance would give."""
    shares = axis_shares(associations).assign(Chance=associations["chance"])
    symbols = associations["measure"].map(_SYMBOLS)
    rows = [f"{name} ({symbol})" for name, symbol in zip(shorten(shares.index, 32), symbols, strict=True)]
    values, axes = shares.to_numpy().ravel(), np.tile(shares.columns, len(rows))
    is_axis = axes != "Chance"
    inks = np.where(is_axis, np.where(values > 0.6, "white", style.INK), style.MUTED)
    cells = style.chart(
        row=np.repeat(rows, shares.shape[1]), axis=axes, share=values, shade=values * is_axis, ink=inks
    )
    shade = alt.Color(
        "shade:Q",
        scale=alt.Scale(domain=[0, 1], range=["#f6f8fa", "#005a8f"], interpolate="rgb"),
        legend=None,
    )
    layers = [
        cells.mark_rect(stroke="white", strokeWidth=2).encode(shade),
        cells.mark_text(fontSize=11, color=alt.ExprRef("datum.ink")).encode(
            alt.Text("share:Q", format=".2f")
        ),
    ]
    bare: dict[str, Any] = {"title": None, "ticks": False, "domain": False, "labelPadding": 5}
    return alt.LayerChart(layer=layers, width=56 * shares.shape[1], height=22 * len(rows)).encode(
        alt.X(
            "axis:N",
            scale=alt.Scale(domain=list(shares.columns)),
            axis=alt.Axis(orient="top", labelAngle=0, **bare),
        ),
        alt.Y("row:N", scale=alt.Scale(domain=rows), axis=alt.Axis(**bare)),
    )


def pairs_chart(scores: pd.DataFrame, color: pd.Series | None) -> alt.VConcatChart:
    """Each pair of axes once, in a triangle whose rows and columns share their scales."""
    ids, fields = _drawn(scores, color)
    last = scores.shape[1] - 1
    side = 105 if last > 2 else 130
    points = alt.Chart(width=side, height=side, view=alt.ViewBackground(stroke=style.FAINT)).mark_point(
        size=style.point_size(8 * len(ids)), opacity=0.8
    )
    channels = [] if color is None else [style.color(color)]
    if color is not None and color.nunique() <= 6 * (last - 1):  # it fits the empty corner
        channels[0]["legend"].orient = "none"
        channels[0]["legend"].legendX, channels[0]["legend"].legendY = (side + 12) * (last - 1), 0

    def position(i: int, labelled: bool) -> dict[str, Any]:
        axis = alt.Axis(title=scores.columns[i], tickCount=3, format=".5~g") if labelled else None
        return {"shorthand": f"a{i}:Q", "axis": axis, "scale": alt.Scale(zero=False, nice=False, padding=7)}

    rows: list[list[alt.Chart]] = [[] for _ in range(last)]
    for i, j in combinations(range(last + 1), 2):
        x, y = alt.X(**position(i, j == last)), alt.Y(**position(j, i == 0))
        rows[j - 1].append(points.encode(x, y, *channels, tooltip=[style.tip("id", "sample")]))
    panels = [alt.HConcatChart(hconcat=row, spacing=12, bounds="flush") for row in rows]
    return alt.VConcatChart(vconcat=panels, spacing=12, data=style.data(id=ids, **fields))


def against_chart(
    scores: pd.DataFrame, values: pd.Series, color: pd.Series | None, *, logarithmic: bool
) -> alt.HConcatChart:
    """Each axis against one number for each sample."""
    ids, fields = _drawn(scores, color)
    scale = alt.Scale(type="log" if logarithmic else "linear", zero=False, nice=False, padding=8)
    x = alt.X("value:Q", title=str(values.name), scale=scale, axis=alt.Axis(tickCount=3, labelOverlap=True))
    channels = [x, *([] if color is None else [style.color(color)])]
    points = alt.Chart(width=200, height=170).mark_point(size=style.point_size(4 * len(ids)), opacity=0.8)
    panels = [
        points.encode(
            *channels,
            alt.Y(f"a{i}:Q", title=axis, axis=alt.Axis(tickCount=4, format=".5~g")),
            tooltip=[style.tip("id", "sample")],
        )
        for i, axis in enumerate(scores.columns)
    ]
    return alt.HConcatChart(hconcat=panels, spacing=16, data=style.data(id=ids, value=values[ids], **fields))


def _drawn(scores: pd.DataFrame, color: pd.Series | None) -> tuple[pd.Index, dict[str, pd.Series]]:
    """The samples that are drawn, and their fields: a0, a1 and so on for the axes, and color."""
    ids = scores.index[id_order(scores.index)][:: (len(scores) - 1) // MOST_POINTS + 1]
    fields = {f"a{i}": scores.loc[ids, axis] for i, axis in enumerate(scores.columns)}
    if color is not None:
        fields["color"] = style.shown(color)[ids]
    return ids, fields
