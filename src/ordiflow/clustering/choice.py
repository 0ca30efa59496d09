"""How many clusters the data support. The constants were set on benchmarks/calibrate_clusters.py."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.clustering.hierarchy import Hierarchy
from ordiflow.clustering.indices import memberships
from ordiflow.clustering.separation import MEMBERS, breadth, gaps
from ordiflow.clustering.space import Space
from ordiflow.model.clustering import Labels
from ordiflow.model.pairs import Pairs
from ordiflow.model.table import Floats

# The bounds on the evidence that each gap needs. Several gaps vouch for each other.
_LEAST_FOR_TWO, _LEAST_FOR_MORE, _MOST = 5.0, 1.2, 15.0


@dataclass(frozen=True, eq=False)
class Choice:
    k: int
    # The partition whose gaps decided it.
    labels: Labels
    # By k: the evidence for the weakest gap, over what it needs.
    separation: pd.Series


def choose(space: Space, own: Mapping[int, Labels], ward: Hierarchy, rng: np.random.Generator) -> Choice:
    """The smallest k that gives the most clusters with real gaps between all of them, or else 1.

    Ward's partitions, tidied, are judged too, lest a method that cuts in the wrong place report no clusters.
    """
    distances, n = space.distances, len(space.samples)
    draw = rng.permutation(n)
    some = draw[: 2 * MEMBERS]
    # Samples scattered along a gradient leave wide spaces by chance alone.
    caution = len(some) / 10 / np.sqrt(max(breadth(distances.at(*np.ix_(some, some))), 0.05))
    scores, best, most = dict.fromkeys(own, 0.0), (1, np.zeros_like(draw)), 1
    for k, theirs in own.items():
        tidy = _tidied(space.points[:, :50], ward.cut(k))
        for labels in [theirs] if np.array_equal(theirs, pd.factorize(tidy)[0]) else [theirs, tidy]:
            large = np.bincount(labels) >= max(3, n / 100)
            if (groups := int(large.sum())) > 1:
                needed = _needed(caution / _elbow(ward, k) ** 2, groups)
                score = _weakest(distances, labels, large, draw, needed) / needed
                scores[k] = max(scores[k], score)
                if score >= 1 and groups > most:
                    best, most = (k, labels), groups
    return Choice(*best, pd.Series(scores))


def _needed(doubt: float, groups: int) -> float:
    if groups == 2:
        return float(np.clip(6 * doubt, _LEAST_FOR_TWO, _MOST))
    return float(np.clip(doubt, _LEAST_FOR_MORE, _MOST))


def _elbow(ward: Hierarchy, k: int) -> float:
    """What Ward's last cut gains over the next, times the share left: in one dimension any cut pays."""
    gains = np.append(np.sort(ward.heights)[::-1] ** 2, 0) + 1e-12 * ward.heights.max() ** 2
    return float(gains[k - 2] / gains[k - 1] * max(gains[k - 1 :].sum() / gains.sum(), 0.2))


def _weakest(
    distances: Pairs, labels: Labels, large: NDArray[np.bool_], draw: Labels, needed: float
) -> float:
    """The evidence for the weakest gap between large clusters, or for the first that has too little."""
    groups, weakest = [draw[labels[draw] == c] for c in np.flatnonzero(large)], np.inf
    for evidence in gaps(distances, groups, np.flatnonzero(~large[labels])):
        if (weakest := min(weakest, evidence)) < needed:
            break
    return weakest


def _tidied(points: Floats, labels: Labels) -> Labels:
    """Each sample moves to the nearest mean of other samples. An early merge can leave it across a gap."""
    for _ in range(4):
        members = memberships(labels)
        sizes = members.sum(axis=0)
        means = members.T @ points / sizes[:, None]
        squares = (points**2).sum(axis=1)[:, None] - 2 * points @ means.T + (means**2).sum(axis=1)
        rises = squares * sizes / np.maximum(sizes + 1 - 2 * members, 1)
        moved = np.argmin((rises / rises.max()).round(10), axis=1)
        if len(np.unique(moved)) < len(sizes):
            break
        labels = moved
    return labels
