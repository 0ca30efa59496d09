"""Box plots of the distances within and between groups."""

import altair as alt
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.names import shorten

_ROW = 18


def within_between_chart(boxes: pd.DataFrame, column: pd.Series, title: str) -> alt.TopLevelMixin:
    """`column` is the term's metadata, so that its levels keep their colours."""
    groups = boxes["group"].astype(column.dtype).rename(column.name)
    names = dict(zip(ids := boxes[["group", "other"]].stack().unique(), shorten(ids, 18), strict=True))
    if pd.to_numeric(boxes["group"], errors="coerce").notna().all():  # "Within 0" would read as a distance
        names = {id: f"{shorten([column.name], 12)[0]} {name}" for id, name in names.items()}
    rows = [
        f"Within {names[row.group]}"
        if row.kind == "within"
        else f"{names[row.group]} vs {names[row.other] if row.other else 'others'}"
        for row in boxes.itertuples()
    ]
    frame = boxes.loc[:, "low":"high"].assign(row=rows, color=style.shown(groups))
    is_within, band = boxes["kind"] == "within", alt.RelativeBandSize(0.7)
    scale = alt.Scale(zero=False, nice=False, padding=10)
    y = alt.Y("row:N", title=None, scale=alt.Scale(domain=rows), axis=alt.Axis(ticks=False, labelPadding=5))

    def x(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title=title, scale=scale, axis=alt.Axis(tickCount=5))

    box = x("first_quartile"), alt.X2("third_quartile"), y
    return alt.layer(
        style.chart(frame).mark_rule().encode(x("low"), alt.X2("high"), y),
        style.chart(frame[~is_within]).mark_bar(color="#c8c8c8", height=band).encode(*box),
        style.chart(frame[is_within]).mark_bar(height=band).encode(*box, style.color(groups, legend=False)),
        style.chart(frame)
        .mark_point(color="white", stroke=style.INK, strokeWidth=1, size=25, opacity=1)
        .encode(x("median"), y),
    ).properties(width=style.WIDTH - 60, height=max(_ROW * len(rows), 80))
