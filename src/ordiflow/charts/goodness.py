"""How well an ordination fits: NMDS's stress, and the shares of a constrained model's terms."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.names import shorten
from ordiflow.charts.palettes import GREY
from ordiflow.model.ordination import POOR_STRESS

MOST_PAIRS = 2000
WORST_SAMPLES = 12


def shepard_chart(shepard: pd.DataFrame) -> alt.LayerChart:
    """Distance on the map against dissimilarity, with the monotone fit."""
    pairs = shepard.round(9).sort_values(["dissimilarity", "fitted", "distance"])
    pairs = pairs.iloc[np.linspace(0, len(pairs) - 1, min(len(pairs), MOST_PAIRS)).astype(int)]
    corners = ~pairs["fitted"].duplicated() | (np.arange(len(pairs)) == len(pairs) - 1)
    points = style.chart(x=pairs["dissimilarity"], y=pairs["distance"]).mark_point(
        size=style.point_size(4 * len(pairs)), opacity=0.6 if len(pairs) < 500 else 0.3
    )
    steps = style.chart(x=pairs["dissimilarity"][corners], y=pairs["fitted"][corners]).mark_line(
        interpolate="step-after", color=style.ALERT, strokeWidth=1.5, order=False
    )
    return alt.LayerChart(layer=[points, steps], width=300, height=200).encode(
        alt.X("x:Q", title="Dissimilarity", scale=alt.Scale(zero=False)),
        alt.Y("y:Q", title="Distance in the ordination"),
    )


def worst_samples_chart(shares: pd.Series) -> alt.LayerChart:
    """The samples with the largest shares of the squared stress, against an even share."""
    worst = shares.sort_index().round(9).nlargest(WORST_SAMPLES)
    bars = style.chart(id=worst.index, label=shorten(worst.index), share=worst).mark_bar()
    tips = [style.tip("id", "sample"), style.tip("share", "share", ".1%")]
    even = style.chart(share=[1 / len(shares)]).mark_rule(color=style.INK, strokeDash=[4, 3])
    y = alt.Y("label:N", title="Sample", scale=alt.Scale(domain=shorten(worst.index)))
    return alt.LayerChart(
        layer=[bars.encode(y, tooltip=tips), even], width=300, height=13 * len(worst)
    ).encode(alt.X("share:Q", title="Share of the squared stress", axis=alt.Axis(format="~%")))


def dimensions_chart(stress: pd.Series, fitted: int) -> alt.LayerChart:
    base = style.chart(dimensions=stress.index, stress=stress, fitted=stress.index == fitted).encode(
        alt.X("dimensions:O", title="Dimensions", axis=alt.Axis(labelAngle=0))
    )
    limit = style.chart(stress=[POOR_STRESS]).mark_rule(strokeDash=[4, 3])
    ink = alt.ExprRef(f"datum.fitted ? '{style.ALERT}' : '{style.ACCENT}'")
    values = base.mark_text(align="left", dx=5, dy=-9).encode(alt.Text("stress:Q", format=".3f"))
    layers = [limit, base.mark_line(strokeWidth=1.2), base.mark_point(size=50, opacity=1, color=ink), values]
    return alt.LayerChart(layer=layers, width=300, height=130).encode(alt.Y("stress:Q", title="Stress"))


def partition_chart(shares: pd.Series, own: int) -> alt.LayerChart:
    """Adjusted R² by part, of which the first `own` are single terms."""
    inks = [style.ACCENT] * own + [GREY] * (len(shares) - own)
    labels = shorten(shares.index, 32)
    base = style.chart(part=labels, share=shares, end=shares.clip(lower=0), ink=inks)
    axis: dict[str, Any] = {"title": "Share of the total (adjusted R²)", "axis": alt.Axis(format="~%")}
    bars = base.mark_bar(color=alt.ExprRef("datum.ink")).encode(alt.X("share:Q", **axis))
    values = base.mark_text(align="left", dx=4).encode(
        alt.X("end:Q", **axis), alt.Text("share:Q", format=".1%")
    )
    return alt.LayerChart(layer=[bars, values], width=340, height=20 * len(shares)).encode(
        alt.Y("part:N", title=None, scale=alt.Scale(domain=labels, paddingInner=0.25))
    )
