"""The criteria for keeping axes, side by side."""

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.palettes import GREY, QUALITATIVE
from ordiflow.model.diagnostics import ENOUGH_VARIANCE

_HEIGHT = 140
# Label, colour and dashes, by column.
_LINES = {
    "eigenvalue": ("Eigenvalue", style.ACCENT, [1, 0]),
    "broken_stick": ("Broken stick", style.ALERT, [4, 3]),
    "parallel_analysis": ("Parallel analysis", QUALITATIVE[2], [1.5, 2]),
    "unexplained": ("Fitted cells", style.ACCENT, [1, 0]),
    "cross_validation": ("Held-out cells", style.ALERT, [4, 3]),
    "stability": ("Median", style.ACCENT, [1, 0]),
    "stability_low": ("Worst 5%", style.ALERT, [4, 3]),
}


def retention_chart(retention: pd.DataFrame, kept: int) -> alt.HConcatChart:
    """The scree with its thresholds; the error by number of axes; each axis' stability, if it is known."""
    frame = retention.assign(unexplained=(1 - retention["cumulative"]).clip(lower=0))
    frame = frame.set_axis(range(1, len(frame) + 1))
    wide, narrow = (190, 128) if "stability" in frame else (280, 220)
    scale = alt.Scale(type="log", nice=False, padding=6) if needs_log(retention) else alt.Scale()
    values = _y("Eigenvalue", ",~r" if 1e-5 < frame["eigenvalue"].median() < 1e7 else "~g", scale)
    errors = _y("Left unexplained", "~%", alt.Scale())
    panels = [
        _panel(frame, ["eigenvalue", "broken_stick", "parallel_analysis"], kept, values, "Axis", wide),
        _panel(frame, ["unexplained", "cross_validation"], kept, errors, "Axes kept", narrow),
    ]
    if frame["unexplained"].max() > 1 - ENOUGH_VARIANCE:
        panels[1].layer.insert(0, style.chart(y=[1 - ENOUGH_VARIANCE]).mark_rule(color=GREY).encode(errors))
    if "stability" in frame:
        tested = frame.dropna(subset="stability")
        y = _y("Bootstrap correlation", ".1f", alt.Scale(domain=[0, 1]))
        panels.append(_panel(tested, ["stability", "stability_low"], kept, y, "Axis", narrow))
    legends = alt.Resolve(scale={"color": "independent", "strokeDash": "independent"})
    return alt.HConcatChart(hconcat=panels, spacing=14, resolve=legends)


def _y(title: str, digits: str, scale: alt.Scale) -> alt.Y:
    return alt.Y("y:Q", title=title, scale=scale, axis=alt.Axis(tickCount=4, format=digits))


def needs_log(retention: pd.DataFrame) -> bool:
    """Whether the first axes would flatten the rest of the scree."""
    values = retention["eigenvalue"]
    return bool(values.iloc[0] > 30 * values.median())


def _panel(
    frame: pd.DataFrame, columns: list[str], kept: int, y: alt.Y, title: str, width: int
) -> alt.LayerChart:
    """Lines over the axes. The first has points, which are filled for the axes worth keeping."""
    columns = [column for column in columns if column in frame]
    labels, colors, dashes = map(list, zip(*(_LINES[column] for column in columns), strict=True))
    long = frame[columns].set_axis(labels, axis=1).stack(future_stack=True).dropna()
    legend = alt.Legend(
        title=None,
        orient="bottom",
        direction="vertical",
        offset=4,
        rowPadding=0,
        symbolSize=300,
        symbolType="stroke",
    )
    lines = style.chart(x=long.index.get_level_values(0), line=long.index.get_level_values(1), y=long)
    lines = lines.mark_line(strokeWidth=1.4).encode(
        alt.Color("line:N", scale=alt.Scale(domain=labels, range=colors), legend=legend),
        alt.StrokeDash("line:N", scale=alt.Scale(domain=labels, range=dashes), legend=legend),
    )
    fills = np.where(frame.index <= kept, style.ACCENT, "white")
    points = style.chart(x=frame.index, y=frame[columns[0]], fill=fills).mark_point(
        size=30, opacity=1, stroke=style.ACCENT, strokeWidth=1.2, fill=alt.ExprRef("datum.fill")
    )
    points = points.encode(tooltip=[style.tip("x", title), style.tip("y", labels[0], ".3~g")])
    ticks = list(frame.index[:: 1 + 15 * len(frame) // (width + 1)])
    x = alt.X(
        "x:Q",
        title=title,
        scale=alt.Scale(domain=[0.5, len(frame) + 0.5], nice=False, zero=False),
        axis=alt.Axis(values=ticks, format="d"),
    )
    return alt.LayerChart(layer=[lines.encode(x, y), points.encode(x, y)], width=width, height=_HEIGHT)
