"""The map of the sites, and dissimilarity against the distance between them."""

from collections.abc import Collection
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.labels import Points, place
from ordiflow.charts.names import MISSING, is_continuous, shorten
from ordiflow.charts.plane.frame import frame_around
from ordiflow.charts.room import Room
from ordiflow.model.sites import Decay, Sites

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def site_map(sites: Sites, column: pd.Series | None, named: Collection[str], room: Room) -> alt.LayerChart:
    """A kilometre is as long across as up; for degrees, at the middle latitude."""
    ids, places, squeeze = sites.coordinates.index, sites.coordinates.to_numpy(copy=True), 1.0
    if sites.in_degrees:
        # Sites on both sides of the date line, or of Greenwich, stay together.
        places[:, 0] = min(
            (places[:, 0] + 180) % 360 - 180, places[:, 0] % 360, key=lambda x: np.ptp(x).round(6)
        )
        squeeze = max(np.cos(np.radians((places[:, 1].min() + places[:, 1].max()) / 2)), 0.05)
    places[:, 0] *= squeeze
    is_named, size = ids.isin(named), style.point_size(len(ids)) * min(1, room.width / 360)
    labels, radius = shorten(ids[is_named]), np.sqrt(size) / 2
    frame = frame_around(places, labels, room, flat=True)
    pixels = frame.pixels(places) + _fanned(places) * radius
    # Charts round their data to six digits, too few for a small plot in a national grid. So marks are
    # placed in pixels, and an empty layer carries the axes.
    axes = style.chart(x=[], y=[]).mark_point()
    axes = axes.encode(
        alt.X("x:Q", **_axis(sites, 0, frame.left / squeeze, frame.width / frame.pixels_per_unit / squeeze)),
        alt.Y("y:Q", **_axis(sites, 1, frame.bottom, frame.height / frame.pixels_per_unit)),
    )
    fields = {"x": pixels[:, 0], "y": pixels[:, 1], "id": ids}
    points = style.chart(**fields, **({} if column is None else {"color": style.shown(column)}))
    points = points.mark_point(size=size, opacity=1, stroke="white", strokeWidth=0.5).encode(
        *style.IN_PIXELS, *([] if column is None else [_color(column)]), tooltip=[style.tip("id", "Sample")]
    )
    layers = [axes, points]
    if labels:
        found = place(pixels[is_named], labels, (frame.width, frame.height), pixels, radius=radius)
        (x, y), texts = pixels[is_named][found.index].T, np.array(labels)[found.index]
        leaders = style.chart(x=x, y=y, x2=x + found["lx"], y2=y + found["ly"]).mark_rule(strokeWidth=0.5)
        names = style.chart(x=x + found["dx"], y=y + found["dy"], text=texts).mark_text(baseline="middle")
        layers = [axes, leaders.encode(*style.IN_PIXELS, x2="x2:Q", y2="y2:Q"), points]
        layers.append(names.encode(*style.IN_PIXELS, text="text:N"))
    chart = alt.LayerChart(layer=layers, width=frame.width, height=frame.height)
    chart.resolve = alt.Resolve(scale=alt.ScaleResolveMap(x="independent", y="independent"))
    return chart


def _color(column: pd.Series) -> alt.Color:
    """A ramp has no entry for the grey of a missing value, so its title tells of it."""
    color = style.color(column)
    if is_continuous(column) and column.isna().any():
        color["legend"].title = [color["legend"].title, f"(grey: {MISSING})"]
    return color


def _axis(sites: Sites, number: int, start: float, length: float) -> dict[str, Any]:
    titles = ("Longitude (°)", "Latitude (°)") if sites.in_degrees else sites.coordinates.columns
    title = titles[number]
    scale = alt.Scale(domain=[start, start + length], nice=False, zero=False)
    return {"title": shorten([title], 40)[0], "scale": scale, "axis": alt.Axis(tickCount=4, labelFlush=False)}


def _fanned(places: Points) -> Points:
    """Offsets, in radii of a point, that show each of the samples of one site."""
    turn = pd.DataFrame(places).groupby([0, 1]).cumcount().to_numpy()
    angles = turn * _GOLDEN_ANGLE
    return np.asarray(1.2 * np.sqrt(turn)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]))


def decay_chart(decay: Decay, across: str, up: str) -> alt.LayerChart:
    pairs, means = (
        style.chart(x=each["geographic"], y=each["dissimilarity"]) for each in vars(decay).values()
    )
    count = len(decay.pairs)
    layers = [
        pairs.mark_point(size=style.point_size(4 * count), opacity=0.5 if count < 500 else 0.25),
        means.mark_line(color=style.ALERT, strokeWidth=1.5),
        means.mark_point(color=style.ALERT, size=30, opacity=1),
    ]
    return alt.LayerChart(layer=layers, width=320, height=style.HEIGHT).encode(
        alt.X("x:Q", title=across), alt.Y("y:Q", title=up)
    )
