"""Charts of hypothesis tests: spread within groups, a Procrustes fit, and held-out predictions."""

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.names import shorten

_MOST_POINTS = 2000
_ROW = 24
_SIDE = 300


def spread_chart(spread: pd.DataFrame, term: str, title: str, column: pd.Series | None) -> alt.TopLevelMixin:
    """`column` is the term's metadata, if it has one, so that its levels keep their colours."""
    levels = pd.CategoricalDtype(spread["group"].unique()) if column is None else column.dtype
    groups = spread["group"].astype(levels).rename(term)
    frame = spread.assign(color=style.shown(groups))
    means = frame.groupby("color", sort=False)["distance"].mean()
    x = alt.X("x:Q", title=title)
    y = alt.Y("color:N", title=shorten([term], 40)[0], scale=alt.Scale(domain=style.levels(groups)))
    shown = _thinned(frame)
    points = _strip(style.chart(x=shown["distance"], color=shown["color"], id=shown["id"], lift=_lift(shown)))
    points = points.encode(x, y, style.color(groups, legend=False), tooltip=_tips("Distance"))
    bars = style.chart(x=means, color=means.index).mark_tick(
        color=style.INK, thickness=2, size=_ROW - 4, opacity=1
    )
    return alt.layer(points, bars.encode(x, y)).properties(width=style.WIDTH, height=_ROW * len(means))


def superposition_chart(points: pd.DataFrame, first: str, second: str) -> alt.TopLevelMixin:
    shown = _thinned(points).reindex(columns=["first_1", "first_2", "second_1", "second_2"], fill_value=0.0)
    across, up = shown[["first_1", "second_1"]].to_numpy(), shown[["first_2", "second_2"]].to_numpy()
    # One unit is equally long on both axes.
    span = max(np.ptp(across), np.ptp(up))
    limits = [[values.min() - 0.06 * span, values.max() + 0.06 * span] for values in (across, up)]
    width, height = (round(_SIDE * (high - low) / span) for low, high in limits)
    x = alt.X("x:Q", title="Axis 1", scale=alt.Scale(domain=limits[0], nice=False))
    y = alt.Y("y:Q", title="Axis 2", scale=alt.Scale(domain=limits[1], nice=False))
    lines = style.chart(x=across[:, 0], y=up[:, 0], x2=across[:, 1], y2=up[:, 1]).mark_rule()
    labels = shorten([first, second])
    ends = style.chart(
        x=across.T.ravel(), y=up.T.ravel(), id=np.tile(shown.index, 2), source=np.repeat(labels, len(shown))
    ).mark_point(size=style.point_size(2 * len(shown)) / 1.5, opacity=0.9)
    color = alt.Color(
        "source:N", title="Ordination", scale=alt.Scale(domain=labels, range=[style.ACCENT, style.ALERT])
    )
    return alt.layer(
        lines.encode(x, y, alt.X2("x2:Q"), alt.Y2("y2:Q")),
        ends.encode(x, y, color, tooltip=[style.tip("id", "Id")]),
    ).properties(width=width, height=height)


def prediction_chart(predictions: pd.DataFrame, response: str, level: str | None) -> alt.TopLevelMixin:
    """`level` is the class whose probability is predicted, or None for a number."""
    shown, name = _thinned(predictions), shorten([response], 30)[0]
    if level is not None:
        x = alt.X(
            "x:Q", title=f"Predicted probability of {shorten([level])[0]}", scale=alt.Scale(domain=[0, 1])
        )
        classes = shorten(shown["observed"])
        points = _strip(
            style.chart(x=shown["predicted"], observed=classes, id=shown.index, lift=_lift(shown))
        )
        points = points.encode(x, alt.Y("observed:N", title=name), tooltip=_tips("Probability"))
        divide = style.chart(x=[0.5]).mark_rule(strokeDash=[4, 3]).encode(x)
        return alt.layer(divide, points).properties(width=style.WIDTH, height=4 * _ROW)
    values = predictions[["observed", "predicted"]].to_numpy()
    ends = [values.min(), values.max()]
    scale = alt.Scale(domain=ends, nice=False, padding=8)
    x = alt.X("x:Q", title=f"Predicted {name}", scale=scale)
    y = alt.Y("y:Q", title=f"Observed {name}", scale=scale)
    points = style.chart(x=shown["predicted"], y=shown["observed"], id=shown.index)
    points = points.mark_point(size=style.point_size(len(shown))).encode(x, y, tooltip=_tips("Predicted"))
    diagonal = style.chart(x=ends, y=ends).mark_line(color=style.MUTED, strokeDash=[4, 3], strokeWidth=1)
    return alt.layer(diagonal.encode(x, y), points).properties(width=style.HALF, height=style.HALF)


def _strip(chart: alt.Chart) -> alt.Chart:
    offset = alt.YOffset("lift:Q", scale=alt.Scale(domain=[-0.6, 1.6]))
    points: alt.Chart = chart.mark_point(size=style.point_size(len(chart.data.values)) / 2, opacity=0.7)
    return points.encode(offset)


def _lift(frame: pd.DataFrame) -> np.ndarray:
    """Heights within a strip that keep neighbours apart, with no random draw."""
    return (0.5 + np.arange(len(frame)) * (5**0.5 - 1) / 2) % 1


def _thinned(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.iloc[:: -(-len(frame) // _MOST_POINTS)]


def _tips(title: str) -> list[alt.Tooltip]:
    return [style.tip("id", "Id"), style.tip("x", title, ".3g")]
