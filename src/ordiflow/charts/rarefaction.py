"""What a depth would give and cost: each sample's expected richness, and the samples that fall short."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.names import is_continuous
from ordiflow.charts.overview import evenly

_MOST_COLORS = 12


def reach(totals: pd.Series, chosen: Sequence[int]) -> float:
    """Where the axis ends: a few deep samples must not squeeze the depths that one would choose among."""
    end = 2 * totals.median()
    return float(min(totals.max(), np.clip(end, 1.2 * max(chosen), 10 * max(chosen)) if chosen else end))


def rarefaction_chart(
    curves: pd.DataFrame, totals: pd.Series, chosen: Sequence[int], color: pd.Series | None
) -> alt.VConcatChart:
    """The two share their axis of depth, on which dashed lines mark the `chosen` ones."""
    end = reach(totals, chosen)
    scale = alt.Scale(domain=[0, end], nice=False)
    axis = alt.Axis(format=",~f", tickCount=6, labelSeparation=6, labelFlush=False)
    marks = style.chart(depth=np.array(chosen, float)).mark_rule(strokeDash=[4, 3], color=style.INK)
    curves, fields, ink = _up_to(end, curves), {}, []
    if color is not None and (is_continuous(color) or color.nunique() <= _MOST_COLORS):
        fields["color"], ink = style.shown(color)[curves["sample"]], [style.color(color)]
    lines = (
        style.chart(curves, **fields)
        .mark_line(strokeWidth=1, strokeOpacity=0.9 if len(totals) <= 40 else 0.5, interpolate="monotone")
        .encode(
            alt.Y("richness:Q", title="Expected richness", axis=alt.Axis(tickCount=5)),
            *ink,
            detail="sample:N",
            tooltip=[style.tip("sample", "sample")],
        )
    )
    steps = np.unique([0, *totals[evenly(totals[totals < end])], end])
    lost = np.searchsorted(np.sort(totals), steps)
    losses = (
        style.chart(depth=steps, lost=lost)
        .mark_line(interpolate="step-before", color=style.INK, strokeWidth=1.5)
        .encode(alt.Y("lost:Q", title="Samples lost", axis=alt.Axis(tickCount=3, tickMinStep=1, format=",d")))
    )
    upper = alt.layer(lines, marks).encode(
        alt.X("depth:Q", scale=scale, axis=alt.Axis(labels=False, title=None))
    )
    lower = alt.layer(losses, marks).encode(
        alt.X("depth:Q", title="Depth (counts drawn)", scale=scale, axis=axis)
    )
    return alt.vconcat(
        upper.properties(width=style.WIDTH, height=170),
        lower.properties(width=style.WIDTH, height=70),
        spacing=8,
    )


def _up_to(end: float, curves: pd.DataFrame) -> pd.DataFrame:
    """Cut where they leave the axis. To clip each line instead would take seconds in a PNG."""
    before = curves.groupby("sample")[["depth", "richness"]].shift(fill_value=0)
    share = ((end - before["depth"]) / (curves["depth"] - before["depth"])).clip(upper=1)
    return curves.assign(**(before + (curves[before.columns] - before).mul(share, axis=0)))[share > 0]
