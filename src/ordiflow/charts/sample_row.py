"""The samples in one row: their dendrogram, strips of metadata and names, for the maps that go beneath.

Such a map is one layered chart, laid out in pixels from the top, so that its parts align.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.names import is_continuous, shorten
from ordiflow.model.clustering import Dendrogram

# Beyond this, the lowest branches are drawn as blocks.
MOST_BRANCHES = 200
STRIP = 10
X, Y = style.IN_PIXELS
BOX = (X, alt.X2("x2"), Y, alt.Y2("y2"))
_MOST_IN_LEGEND = 12


def runs(n: int, most: int) -> np.ndarray:
    """Where each of at most so many runs of neighbours starts."""
    return np.linspace(0, n, min(n, most), endpoint=False).round().astype(int)


def texts(x: object, y: object, words: list[str], **look: object) -> alt.Chart:
    places = pd.DataFrame({"x": x, "y": y, "text": words})
    chart: alt.Chart = style.chart(places).mark_text(**look).encode(X, Y, alt.Text("text:N"))  # type: ignore[arg-type]
    return chart


def stacked(layers: list[alt.Chart], width: float, height: float) -> alt.LayerChart:
    own_colors = alt.Resolve(scale=alt.ScaleResolveMap(color="independent"))
    return alt.LayerChart(layer=layers, width=width, height=height, resolve=own_colors)


@dataclass(frozen=True)
class SampleRow:
    # From left to right.
    samples: pd.Index
    width: float

    @property
    def step(self) -> float:
        return self.width / len(self.samples)

    def boxes(self, starts: np.ndarray, top: float, height: float) -> pd.DataFrame:
        """One for each run of samples. They overlap a little, lest viewers draw seams."""
        ends = np.minimum(np.append(starts[1:], len(self.samples)) * self.step + 0.5, self.width)
        return pd.DataFrame({"x": starts * self.step, "x2": ends, "y": top, "y2": top + height})

    def tree(
        self,
        tree: Dendrogram,
        height: float,
        labels: np.ndarray,
        colors: Mapping[int, str],
        title: str | None,
    ) -> alt.Chart:
        """A branch has the colour of the cluster that it lies in. Without a `title`, it has no axis."""
        lines = pd.DataFrame(_branches(tree.heights, labels), columns=["x", "x2", "low", "high", "cluster"])
        chart = style.chart(
            lines[["low", "high"]],
            x=lines["x"] * self.step,
            x2=lines["x2"] * self.step,
            color=[colors.get(cluster, style.MUTED) for cluster in lines["cluster"]],
        )
        scale = alt.Scale(domain=[0, tree.heights.max()], range=[height, 0], nice=False)
        axis = alt.Axis(title=title, titleY=height / 2, tickCount=4, offset=4, labelFontSize=10)
        drawn: alt.Chart = chart.mark_rect(strokeWidth=1 if len(labels) <= 100 else 0.6, fillOpacity=0.3)
        return drawn.encode(
            X,
            alt.X2("x2"),
            alt.Y("low:Q", scale=scale, axis=axis if title else None),
            alt.Y2("high"),
            alt.Stroke("color:N", scale=None),
            alt.Fill("color:N", scale=None),
        )

    def strip(self, column: pd.Series, top: float, after: int = 0) -> alt.Chart:
        """`after` passes over that many of the usual colours, which other strips have."""
        starts = runs(len(column), int(self.width))
        shown = style.shown(column).iloc[starts]
        legend = is_continuous(column) or column.nunique() <= _MOST_IN_LEGEND
        chart: alt.Chart = style.chart(
            self.boxes(starts, top, STRIP), color=shown, sample=shown.index
        ).mark_rect()
        tooltip = [style.tip("sample", "sample"), style.tip("text", column.name)]
        chart = chart.transform_calculate(text=style.as_text("color"))
        return chart.encode(*BOX, style.color(column, legend=legend, after=after), tooltip=tooltip)

    def names(self, top: float) -> alt.Chart:
        centres = (np.arange(len(self.samples)) + 0.5) * self.step
        return texts(
            centres, top + 3, shorten(self.samples, 18), angle=270, align="right", fontSize=min(9, self.step)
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
