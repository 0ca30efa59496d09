"""The samples in one row, under their dendrogram: strips of clusters and metadata, and a heat map.

It is one layered chart, laid out in pixels from the top, so that the parts align and the legends stack.
"""

from collections.abc import Iterator
from itertools import pairwise

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.clusters import cluster_colors
from ordiflow.charts.names import is_continuous, shorten
from ordiflow.charts.palettes import DIVERGING
from ordiflow.model.clustering import Clustering, Dendrogram

# Beyond these, the lowest branches are drawn as blocks, and neighbours in the heat map are averaged.
MOST_BRANCHES, MOST_COLUMNS = 200, 100
_WIDTH, _TREE, _STRIP, _ROW, _SPACE = 390, 130, 12, 9.5, 4
_MOST_NAMED, _MOST_IN_LEGEND = 60, 12
_X, _Y = alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None)
_BOX = (_X, alt.X2("x2"), _Y, alt.Y2("y2"))


def sample_map(
    clustering: Clustering, order: pd.Index, metadata: pd.DataFrame, profiles: pd.DataFrame | None
) -> alt.LayerChart:
    """`order` is the samples from left to right; `profiles` has names to draw as its columns."""
    labels, colors = clustering.labels[order].to_numpy(), cluster_colors(clustering)
    layers: list[alt.Chart] = []
    top = 0.0
    if clustering.dendrogram:
        layers.append(_tree(clustering.dendrogram, labels, colors if clustering.k > 1 else {}))
        top = _TREE + _SPACE
    rows = {}
    if clustering.k > 1:
        layers += _cluster_strip(labels, colors, top)
        rows[top + _STRIP / 2], top = "cluster", top + _STRIP + 2
    for name, (_, column) in zip(shorten(metadata.columns), metadata.loc[order].items(), strict=True):
        layers.append(_strip(column, top))
        rows[top + _STRIP / 2], top = name, top + _STRIP + 2
    if profiles is not None:
        top += _SPACE
        profiles = _along_diagonal(profiles.loc[order])
        layers.append(_heat_map(profiles, top))
        rows |= {top + (i + 0.5) * _ROW: name for i, name in enumerate(profiles.columns)}
        top += _ROW * profiles.shape[1]
    names = style.chart(x=[-4] * len(rows), y=list(rows), text=list(rows.values()))
    layers.append(names.mark_text(align="right", fontSize=9).encode(_X, _Y, alt.Text("text:N")))
    if len(order) <= _MOST_NAMED:
        layers.append(_sample_names(order, top))
    own_colors = alt.Resolve(scale=alt.ScaleResolveMap(color="independent"))
    return alt.LayerChart(layer=layers, width=_WIDTH, height=top, resolve=own_colors)


def _tree(tree: Dendrogram, labels: np.ndarray, colors: dict[int, str]) -> alt.Chart:
    lines = pd.DataFrame(_branches(tree.heights, labels), columns=["x", "x2", "low", "high", "cluster"])
    pixels = _WIDTH / len(labels)
    chart = style.chart(
        lines[["low", "high"]],
        x=lines["x"] * pixels,
        x2=lines["x2"] * pixels,
        color=[colors.get(cluster, style.MUTED) for cluster in lines["cluster"]],
    )
    scale = alt.Scale(domain=[0, tree.heights.max()], range=[_TREE, 0], nice=False)
    axis = alt.Axis(title="Height", titleY=_TREE / 2, titleX=-42, tickCount=4, offset=4, labelFontSize=10)
    drawn: alt.Chart = chart.mark_rect(strokeWidth=1 if len(labels) <= 100 else 0.6, fillOpacity=0.3)
    return drawn.encode(
        _X,
        alt.X2("x2"),
        alt.Y("low:Q", scale=scale, axis=axis),
        alt.Y2("high"),
        alt.Stroke("color:N", scale=None),
        alt.Fill("color:N", scale=None),
    )


def _branches(heights: np.ndarray, labels: np.ndarray) -> Iterator[tuple[float, float, float, float, int]]:
    """Left, right, bottom, top and cluster (0 for several) of each line, and of each block of twigs."""
    spaces = np.lexsort((labels[1:] != labels[:-1], heights))[-MOST_BRANCHES:]
    edges = [0, *np.sort(spaces + 1).tolist(), len(labels)]
    # The subtrees so far, each under both of its edges: start, end, where its stem stands, and how high.
    starting, ending = {}, {}
    for start, end in pairwise(edges):
        height = heights[start : end - 1].max(initial=0)
        starting[start] = ending[end] = (start, end, (start + end) / 2, height)
        if end - start > 1:
            yield start + 0.5, end - 0.5, 0, height, _only(labels[start:end])
    for space in spaces:
        left, right, height = ending[space + 1], starting[space + 1], heights[space]
        for start, end, x, low in left, right:
            yield x, x, low, height, _only(labels[start:end])
        start, end = left[0], right[1]
        yield left[2], right[2], height, height, _only(labels[start:end])
        starting[start] = ending[end] = (start, end, (left[2] + right[2]) / 2, height)


def _only(labels: np.ndarray) -> int:
    return int(labels[0]) if (labels == labels[0]).all() else 0


def _boxes(starts: np.ndarray, n: int, top: float | np.ndarray, height: float) -> pd.DataFrame:
    """One for each run of samples. They overlap a little, lest viewers draw seams."""
    ends = np.minimum(np.append(starts[1:], n) * _WIDTH / n + 0.7, _WIDTH)
    return pd.DataFrame({"x": starts * _WIDTH / n, "x2": ends, "y": top, "y2": top + height})


def _runs(n: int, most: int) -> np.ndarray:
    return np.linspace(0, n, min(n, most), endpoint=False).round().astype(int)


def _cluster_strip(labels: np.ndarray, colors: dict[int, str], top: float) -> list[alt.Chart]:
    starts = np.flatnonzero(np.diff(labels, prepend=0))
    boxes = _boxes(starts, len(labels), top, _STRIP).assign(text=labels[starts])
    wide = boxes[boxes["x2"] - boxes["x"] >= 6 * boxes["text"].astype(str).str.len()]
    strip = style.chart(boxes, color=boxes["text"].map(colors)).mark_rect()
    numbers = style.chart(x=(wide["x"] + wide["x2"]) / 2, y=wide["y"] + _STRIP / 2 + 0.5, text=wide["text"])
    return [
        strip.encode(*_BOX, alt.Color("color:N", scale=None), tooltip=[style.tip("text", "cluster")]),
        numbers.mark_text(color="white", fontWeight="bold", fontSize=9).encode(_X, _Y, alt.Text("text:N")),
    ]


def _strip(column: pd.Series, top: float) -> alt.Chart:
    starts = _runs(len(column), _WIDTH)
    shown = style.shown(column).iloc[starts]
    legend = is_continuous(column) or column.nunique() <= _MOST_IN_LEGEND
    boxes = _boxes(starts, len(column), top, _STRIP)
    chart: alt.Chart = style.chart(boxes, color=shown, sample=shown.index).mark_rect()
    tooltip = [style.tip("sample", "sample"), style.tip("color", column.name)]
    return chart.encode(*_BOX, style.color(column, legend=legend), tooltip=tooltip)


def _along_diagonal(profiles: pd.DataFrame) -> pd.DataFrame:
    """The features in the order of where in the row they are high."""
    weights = np.maximum(profiles.to_numpy(), 0) ** 2
    centres = np.arange(len(profiles)) @ weights / weights.sum(axis=0)
    return profiles.iloc[:, np.argsort(centres.round(6), kind="stable")]


def _heat_map(profiles: pd.DataFrame, top: float) -> alt.Chart:
    n = len(profiles)
    starts = _runs(n, MOST_COLUMNS)
    means = np.add.reduceat(profiles.to_numpy(), starts) / np.diff(starts, append=n)[:, None]
    cells = pd.concat(_boxes(starts, n, top + i * _ROW, _ROW + 0.3) for i in range(means.shape[1]))
    scale = alt.Scale(domain=[-2, -1, 0, 1, 2], range=list(DIVERGING), clamp=True, interpolate="rgb")
    legend = alt.Legend(
        title="Standard score", direction="horizontal", gradientLength=80, gradientThickness=8
    )
    chart: alt.Chart = style.chart(cells.round(1), score=means.T.ravel().round(2)).mark_rect()
    return chart.encode(*_BOX, alt.Color("score:Q", scale=scale, legend=legend))


def _sample_names(order: pd.Index, top: float) -> alt.Chart:
    step = _WIDTH / len(order)
    chart = style.chart(
        x=(np.arange(len(order)) + 0.5) * step, y=[top + 3] * len(order), text=shorten(order, 18)
    )
    text: alt.Chart = chart.mark_text(angle=270, align="right", fontSize=min(9, step))
    return text.encode(_X, _Y, alt.Text("text:N"))
