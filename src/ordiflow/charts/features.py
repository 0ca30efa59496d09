"""Charts of single features: the leading ones' effects beside their data, and all effects against p."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.labels import place
from ordiflow.charts.names import is_continuous, shorten, text_width
from ordiflow.charts.palettes import GREY
from ordiflow.charts.room import Room

_ROW = 22
_MOST_POINTS = 3000
# On each side of a volcano plot; fewer where the names are long or the plot is narrow.
_MOST_NAMED = 6


def effects_chart(leading: pd.DataFrame, title: str, levels: pd.Series | None) -> alt.TopLevelMixin:
    """`leading` has name, effect, q, and perhaps low and high. `levels` colours each by its level."""
    frame = leading.reindex(columns=["name", "effect", "low", "high", "q"])
    frame["color"] = "" if levels is None else style.shown(levels).to_numpy()
    color = alt.value(style.INK) if levels is None else style.color(levels, legend=False)
    x = alt.X("effect:Q", title=title, scale=alt.Scale(nice=False, padding=8), axis=alt.Axis(tickCount=5))
    y = _rows(leading["name"])
    tips = [style.tip("name", "Feature"), style.tip("effect", "Effect", ".3g"), style.tip("q", "q", ".2g")]
    return alt.layer(
        style.chart(effect=[0.0]).mark_rule(strokeDash=[4, 3]).encode(x),
        style.chart(frame.assign(effect=frame["low"].fillna(0), high=frame["high"].fillna(frame["effect"])))
        .mark_rule(strokeWidth=1.5)
        .encode(x, alt.X2("high"), y, color=color),
        style.chart(frame).mark_point(size=45, opacity=1).encode(x, y, color=color, tooltip=tips),
    ).properties(width=190, height=max(_ROW * len(leading), 60))


def beside_values(effects: Any, values: pd.DataFrame, column: pd.Series, title: str) -> alt.TopLevelMixin:
    """`values` has name, sample and value, and `column` is the metadata that colours the samples."""
    names, samples = values["name"].unique(), values["sample"].unique()
    values = values[values["sample"].isin(samples[:: -(-len(values) // _MOST_POINTS)])]
    shown = column[values["sample"]]
    # Within a row, samples lie from top to bottom in the order of their colours.
    ranks = (
        shown.rank(method="dense") if is_continuous(shown) else shown.cat.remove_unused_categories().cat.codes
    )
    lift = (ranks - ranks.min() + 0.5) / (ranks.max() - ranks.min() + 1)
    points = style.chart(values[["name", "sample", "value"]], color=style.shown(shown), lift=lift)
    points = points.mark_point(size=min(style.point_size(3 * len(values)), 20), opacity=0.8).encode(
        alt.X("value:Q", title=title, scale=alt.Scale(zero=False, padding=5), axis=alt.Axis(tickCount=5)),
        _rows(pd.Series(names), labels=False),
        alt.YOffset("lift:Q", scale=alt.Scale(domain=[-0.2, 1.2])),
        style.color(shown),
        tooltip=[style.tip("sample", "Sample"), style.tip("value", "Value", ".3g")],
    )
    points = points.properties(width=190, height=effects.height)
    return alt.hconcat(effects, points, spacing=14, resolve={"scale": {"color": "independent"}})


def volcano_chart(
    features: pd.DataFrame, is_found: pd.Series, title: str, room: Room | None = None
) -> alt.TopLevelMixin:
    """Of features that would be drawn on one spot, one is. `features` has the clearest first."""
    room = room or Room(style.WIDTH, 280)
    size = np.array([room.width, room.height or min(room.width, 280)])
    frame = features[["name", "effect"]].assign(height=-np.log10(features["p"].clip(1e-300)), found=is_found)
    spots = frame[["effect", "height"]]
    frame = frame[~(spots / (spots.max() - spots.min()) * 150).round().assign(found=is_found).duplicated()]
    reach, top = 1.1 * spots["effect"].abs().max() or 1, 1.12 * spots["height"].max() or 1
    x = alt.X("effect:Q", title=title, scale=alt.Scale(domain=[-reach, reach], nice=False))
    y = alt.Y("height:Q", title="−log10 p", scale=alt.Scale(domain=[0, top], nice=False))
    points = style.chart(frame[::-1]).mark_point(size=min(style.point_size(3 * len(frame)), 25), opacity=0.7)
    points = points.encode(
        x,
        y,
        alt.Color("found:N", scale=alt.Scale(domain=[False, True], range=[GREY, style.ALERT]), legend=None),
        tooltip=[style.tip("name", "Feature"), style.tip("effect", "Effect", ".3g")],
    )
    pixels = np.column_stack([(frame["effect"] / reach + 1) / 2, 1 - frame["height"] / top]) * size
    frame = frame.assign(x=pixels[:, 0], y=pixels[:, 1]).reset_index(drop=True)
    found = frame[frame["found"]]
    usual = np.median([*map(text_width, found["name"].head(_MOST_NAMED))] or [0])
    named = found.groupby(found["effect"] > 0).head(int(np.clip(room.width // (usual + 30), 1, _MOST_NAMED)))
    names = _names(named, np.delete(pixels, named.index, axis=0), size)
    return alt.layer(points, *names).properties(width=size[0], height=size[1])


def _names(named: pd.DataFrame, points: np.ndarray, size: np.ndarray) -> list[alt.Chart]:
    """Beside their `x` and `y` in pixels, where they cover no point."""
    anchors = named[["x", "y"]].to_numpy()
    places = place(anchors, list(named["name"]), tuple(size), points, size * [0.5, 1], radius=2.5)
    x, y = anchors[places.index].T
    leaders = style.chart(x=x, y=y, x2=x + places["lx"], y2=y + places["ly"]).mark_rule(strokeWidth=0.5)
    texts = style.chart(x=x + places["dx"], y=y + places["dy"], text=named["name"].iloc[places.index])
    return [
        leaders.encode(*style.IN_PIXELS, alt.X2("x2"), alt.Y2("y2")),
        texts.mark_text().encode(*style.IN_PIXELS, text="text:N"),
    ]


def indicators_chart(cells: pd.DataFrame, features: pd.DataFrame, term: str) -> alt.TopLevelMixin:
    """`cells` has each feature's specificity and fidelity in each group."""
    cells = cells[["name", "specificity", "fidelity"]].assign(group=shorten(cells["group"], 18))
    labels = {each.name: f"{each.name} ({each.statistic:.2f})" for each in features.itertuples()}
    cells["name"] = cells["name"].map(labels)
    groups = list(cells["group"].unique())
    width = min(max(44 * len(groups), 130), style.WIDTH - 60)
    fits = max(map(text_width, groups)) * 1.1 + 3 < width / len(groups)
    x = alt.X(
        "group:N",
        title=shorten([term], 40)[0],
        scale=alt.Scale(type="band", domain=groups, paddingInner=0, paddingOuter=0),
        axis=alt.Axis(labelAngle=0 if fits else -40),
    )
    y, steps = _rows(features["name"].map(labels)), [0.2, 0.5, 1]
    size = alt.Size(
        "fidelity:Q",
        # Vega-Lite would merge two legends that have one domain.
        scale=alt.Scale(domain=[0, 2], range=[0, 380]),
        legend=alt.Legend(title="Fidelity", values=steps, symbolFillColor=GREY, symbolStrokeWidth=0),
    )
    color = alt.Color(
        "specificity:Q",
        scale=alt.Scale(domain=[0, 1], range=["#e3edf5", "#08306b"], interpolate="rgb"),
        legend=alt.Legend(title="Specificity", gradientLength=60, values=[0, 0.5, 1]),
    )
    tips = [style.tip(key, key.capitalize(), ".2f") for key in ("specificity", "fidelity")]
    circles = style.chart(cells[cells["fidelity"] > 0]).mark_point(
        opacity=1, stroke=style.MUTED, strokeWidth=0.4
    )
    chart: alt.Chart = circles.encode(x, y, size, color, tooltip=tips)
    return chart.properties(width=width, height=max(18 * len(features), 110))


def _rows(names: pd.Series, labels: bool = True) -> alt.Y:
    scale = alt.Scale(type="band", domain=list(names), paddingInner=0, paddingOuter=0)
    axis = alt.Axis(
        labels=labels, ticks=False, labelPadding=5, grid=True, tickBand="extent", gridColor=style.FAINT
    )
    return alt.Y("name:N", title=None, scale=scale, axis=axis)
