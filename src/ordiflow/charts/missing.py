"""Missing values, by sample and by feature."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.names import shorten
from ordiflow.charts.overview import MOST_NAMED, evenly, ranked_points
from ordiflow.charts.palettes import GREY

KEPT, LEFT_OUT = "kept", "left out"


def by_sample(samples: pd.DataFrame, color: pd.Series | None) -> alt.LayerChart:
    """Failed runs are ringed, and named if the axis does not name them."""
    title = "Features with a value"
    y = alt.Y("value:Q", title=title, scale=alt.Scale(zero=True))
    points = ranked_points(
        samples["detected"], title, y.axis(format=",d", tickMinStep=1), color, "fewest values"
    )
    layers: list[Any] = [points]
    if color is not None and color.isna().equals(~samples["kept"]) and "color" in points.encoding.to_dict():
        points.encoding.color["legend"]["labelExpr"] = (
            f"datum.label === 'missing' ? '{LEFT_OUT}' : datum.label"
        )
    if (failed := samples["detected"][samples["failed"]]).size:
        x, is_failed = points.encoding.x, alt.datum.value <= int(failed.max())
        marks = alt.Chart(points.data).transform_filter(is_failed).encode(x, y)
        layers.append(marks.mark_point(filled=False, size=170, strokeWidth=1.5, color=style.ALERT))
        if len(samples) > MOST_NAMED:
            names = style.chart(
                rank=[len(failed)],
                value=[failed.max()],
                text=[", ".join(shorten(failed.index[:3], 14)) + "…" * (len(failed) > 3)],
            )
            layers.append(names.mark_text(align="left", dx=11, color=style.ALERT).encode(x, y, text="text:N"))
    return alt.LayerChart(layer=layers, width=style.WIDTH, height=130)


def is_logarithmic(levels: pd.Series) -> bool:
    return bool(0 < 20 * levels.min() < levels.max())


def by_level(features: pd.DataFrame) -> alt.Chart:
    """Each feature's share of gaps against its level."""
    features = features.loc[evenly(features["level"].dropna())]
    scale = alt.Scale(type="log") if is_logarithmic(features["level"]) else alt.Scale(zero=False)
    x = alt.X(
        "level:Q",
        title="Median of the feature's known values",
        scale=scale,
        axis=alt.Axis(format="~s" if features["level"].min() >= 1 else "~g"),
    )
    return (
        _points(features, level=features["level"])
        .encode(x, alt.Y("missing:Q", **_shares()))
        .properties(height=170)
    )


def by_name(features: pd.DataFrame) -> alt.Chart:
    """For traits, whose levels cannot be compared: those that lack the most."""
    features = features.sort_values("missing", ascending=False, kind="stable")[:MOST_NAMED]
    y = alt.Y("label:N", sort=None, title=None)
    chart = _points(features, label=shorten(features.index)).encode(alt.X("missing:Q", **_shares()), y)
    return chart.properties(height=14 * len(features))


def _shares() -> dict[str, Any]:
    return {"title": "Samples that lack it", "scale": alt.Scale(zero=True), "axis": alt.Axis(format="~%")}


def _points(features: pd.DataFrame, **more: Any) -> alt.Chart:
    fates = np.where(features["kept"], KEPT, LEFT_OUT)
    data = style.chart(id=features.index, missing=features["missing"], fate=fates, **more)
    scale = alt.Scale(domain=[KEPT, LEFT_OUT], range=[style.ACCENT, GREY])
    legend = None if features["kept"].all() else alt.Legend(title="Cleaning")
    tips = [style.tip("id", "feature"), style.tip("missing", "missing", ".1%")]
    chart: alt.Chart = data.mark_point(size=min(style.point_size(len(features)), 40), opacity=0.7)
    return chart.encode(alt.Color("fate:N", scale=scale, legend=legend), tooltip=tips).properties(
        width=style.WIDTH
    )
