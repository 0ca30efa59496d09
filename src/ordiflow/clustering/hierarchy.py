"""Trees of samples: SciPy's linkages, and divisive analysis."""

import heapq
from dataclasses import dataclass
from functools import partial

import numpy as np

from ordiflow.model.clustering import Labels
from ordiflow.model.pairs import Pairs
from ordiflow.model.table import Floats


@dataclass(frozen=True)
class Hierarchy:
    """Leaves in a row. Each merge closes the space between two neighbours, so a cut is a set of spaces."""

    leaves: Labels
    # The spaces, from the last merge to the first; space i lies between leaves i and i + 1.
    spaces: Labels
    # By space.
    heights: Floats

    def cut(self, k: int) -> Labels:
        labels = np.empty_like(self.leaves)
        labels[self.leaves] = np.searchsorted(np.sort(self.spaces[: k - 1]), np.arange(len(labels)))
        return labels

    def cophenetic_correlation(self, distances: Pairs) -> float | None:
        """None if the heights or the distances are all equal. Summed by sample, to save memory."""
        places, heights = self.leaves.argsort(), self.heights - self.heights.max()
        mean, moments = distances.condensed().mean(), np.zeros((3, 3))
        for i, (place, run) in enumerate(zip(places, distances.runs(), strict=True)):
            # Two leaves join at the highest space between them.
            before, after = (np.maximum.accumulate(side) for side in (heights[:place][::-1], heights[place:]))
            in_tree = np.concatenate([before[::-1], [0], after])[places[i + 1 :]]
            pairs = np.array([np.ones(len(run)), in_tree, run - mean])
            moments += pairs @ pairs.T
        squares = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:]) / moments[0, 0]
        if squares.diagonal().min() <= 1e-20 * moments[0, 0] * mean**2:
            return None
        return float(squares[0, 1] / np.sqrt(squares.diagonal().prod()))

    def coefficient(self) -> float:
        """One minus the mean height at which a sample stands alone, as a share of the tree's height."""
        padded = np.pad(self.heights, 1, constant_values=np.inf)
        return float(1 - np.minimum(padded[:-1], padded[1:]).mean() / self.heights.max())


def _agglomerate(method: str, distances: Pairs, most: int = 0) -> Hierarchy:
    """The whole tree, however few cuts are wanted."""
    from scipy.cluster.hierarchy import linkage

    n, merges = distances.size, linkage(distances.condensed(), method)
    sizes = [1] * n + merges[:, 3].astype(int).tolist()
    starts, spaces = [0] * (2 * n - 1), []
    for step, (left, right) in reversed(list(enumerate(merges[:, :2].astype(int).tolist()))):
        starts[left] = starts[n + step]
        starts[right] = starts[left] + sizes[left]
        spaces.append(starts[right] - 1)
    heights = np.empty(n - 1)
    heights[spaces] = merges[::-1, 2]
    return Hierarchy(np.argsort(starts[:n]), np.array(spaces), heights)


single, complete = partial(_agglomerate, "single"), partial(_agglomerate, "complete")
average, ward = partial(_agglomerate, "average"), partial(_agglomerate, "ward")


def divide(pairs: Pairs, most: int) -> Hierarchy:
    """DIANA: split the widest group, until there are `most`. A split's height is the group's diameter."""
    from ordiflow.clustering.splinter import splinter, totals_and_diameter

    n, distances = pairs.size, pairs.square()
    leaves, heights = np.arange(n), np.zeros(n - 1)
    spaces: list[int] = []
    waiting: list[tuple[float, int, int, Floats]] = []

    def enqueue(start: int, end: int) -> None:
        if end - start > 1:
            totals, diameter = totals_and_diameter(distances, leaves[start:end])
            heapq.heappush(waiting, (-diameter, start, end, totals))

    enqueue(0, n)
    while len(spaces) < most - 1:
        key, start, end, totals = heapq.heappop(waiting)
        members = leaves[start:end]
        left = splinter(distances, members, totals)
        left = left == left[0]
        members[:] = np.concatenate([members[left], members[~left]])
        middle = start + int(left.sum())
        spaces.append(middle - 1)
        heights[middle - 1] = -key
        enqueue(start, middle)
        enqueue(middle, end)
    return Hierarchy(leaves, np.array(spaces, dtype=np.intp), heights)
