"""The distances between samples as a heat map, under their dendrogram and strips of metadata."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import sample_row, style
from ordiflow.charts.names import is_continuous, shorten, text_width
from ordiflow.charts.room import FONT_SIZE, Room
from ordiflow.charts.sample_row import STRIP, SampleRow
from ordiflow.model.clustering import DistanceMap

# From near to far.
_RAMP = ["#14508f", "#3f88bf", "#86bcdb", "#c6e0ec", "#f7f9f2"]
_ITSELF = "#0a2148"


def heat_map(found: DistanceMap, metadata: pd.DataFrame, title: str, room: Room) -> alt.LayerChart:
    """The matrix is square, and samples are named where they have room."""
    samples = found.dendrogram.leaves
    side = room.width
    tree = round(np.clip(side / 6, 24, 60))
    top = tree + 4 + metadata.shape[1] * (STRIP + 2)
    if room.height is not None:
        side = max(min(room.width, room.height - top), 20)
    row = SampleRow(samples, side)
    layers = [row.tree(found.dendrogram, tree, np.zeros(len(samples), int), {}, None)]
    used = 0  # the first column has its usual colours, and the others do not repeat them
    for number, (_, column) in enumerate(metadata.items()):
        layers.append(row.strip(column, tree + 3 + number * (STRIP + 2), used))
        used += 0 if is_continuous(column) else column.nunique()
    middles = [tree + 3 + STRIP / 2 + number * (STRIP + 2) for number in range(metadata.shape[1])]
    names = shorten(metadata.columns)
    if row.step >= 0.9 * FONT_SIZE:
        middles += [top + (number + 0.5) * row.step for number in range(len(samples))]
        names += shorten(samples, 18)
        layers.append(row.names(top + side))
    # Vega keeps the legends clear of axes alone, and not of these names.
    layers.insert(1, _cells(found, row, top, title, max(map(text_width, names), default=0) + 18))
    layers.append(sample_row.texts(side + 4, middles, names, align="left", fontSize=9))
    return sample_row.stacked(layers, side, top + side)


def _cells(found: DistanceMap, row: SampleRow, top: float, title: str, offset: float) -> alt.Chart:
    edges = row.boxes(found.starts, 0, 0)[["x", "x2"]].round(2).to_numpy()
    across, down = np.tile(edges, (len(edges), 1)), np.repeat(edges, len(edges), axis=0) + top
    cells = style.chart(
        x=across[:, 0], x2=across[:, 1], y=down[:, 0], y2=down[:, 1], distance=found.means.ravel()
    )
    # A sample's zero from itself would take up half of the colours, so it is darker than all.
    pairs = found.means[~np.diag(np.diff(found.starts, append=len(row.samples)) == 1)]
    scale = alt.Scale(domain=[pairs.min(), pairs.max()], range=_RAMP, interpolate="rgb")
    itself: Any = {"test": f"datum.distance === 0 && {pairs.min():.6g} > 0", "value": _ITSELF}
    legend = alt.Legend(title=title, gradientLength=90, tickCount=3, offset=offset)
    chart: alt.Chart = cells.mark_rect()
    return chart.encode(
        *sample_row.BOX,
        alt.Color("distance:Q", scale=scale, legend=legend, condition=itself),
        tooltip=[style.tip("distance", title, ".3~g")],
    )
