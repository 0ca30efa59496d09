"""Silhouettes, Calinski–Harabasz and the gap statistic, for several partitions at once."""

from collections.abc import Callable, Sequence

import numpy as np

from ordiflow.clustering.space import Space, distances_between
from ordiflow.model.clustering import Labels
from ordiflow.model.pairs import Pairs
from ordiflow.model.table import Floats
from ordiflow.parallel import map_threads


def memberships(labels: Labels) -> Floats:
    """Samples by clusters, 1 for a member."""
    return np.asarray(labels[:, None] == np.arange(labels.max() + 1), dtype=float)


def silhouettes(space: Space, partitions: Sequence[Labels]) -> list[Floats]:
    """Each sample's width; 0 for one that is a cluster by itself."""
    members = [memberships(labels) for labels in partitions]
    ends = np.cumsum([each.shape[1] for each in members])
    widths = []
    for labels, member, totals in zip(
        partitions, members, np.hsplit(space.totals(np.hstack(members)), ends[:-1]), strict=True
    ):
        sizes = member.sum(axis=0)
        own = (totals * member).sum(axis=1) / np.maximum(sizes[labels] - 1, 1)
        other = np.where(member > 0, np.inf, totals / sizes).min(axis=1)
        larger = np.maximum(own, other)
        widths.append(
            np.divide(other - own, larger, np.zeros(len(own)), where=larger * (sizes[labels] - 1) > 0)
        )
    return widths


def within_squares(points: Floats, partitions: Sequence[Labels]) -> Floats:
    """The sum of squares within clusters, first for one cluster; NaN where nothing is left of it."""
    points = points - points.mean(axis=0)
    between = [
        (np.square(member.T @ points).sum(axis=1) / member.sum(axis=0)).sum()
        for member in map(memberships, partitions)
    ]
    within = np.vdot(points, points) - np.array([0, *between])
    return np.where(within > 1e-12 * within[0], within, np.nan)


def calinski_harabasz(within: Floats, ks: Sequence[int], n: int) -> Floats:
    k = np.array(ks)
    return np.asarray((within[0] - within[1:]) / within[1:] * (n - k) / (k - 1))


def gap_statistic(
    points: Floats,
    within: Floats,
    partition: Callable[[Pairs, np.random.Generator], list[Labels]],
    rngs: Sequence[np.random.Generator],
) -> tuple[Floats, Floats]:
    """The gap and its standard error, against one uniform cloud in the points' box for each generator."""
    sides = np.ptp(points, axis=0)

    def of_reference(rng: np.random.Generator) -> Floats:
        cloud = (rng.random(points.shape) - 0.5) * sides
        return within_squares(cloud, partition(distances_between(cloud), rng))

    logs = np.log(map_threads(of_reference, rngs))
    return logs.mean(axis=0) - np.log(within), logs.std(axis=0, ddof=1) * np.sqrt(1 + 1 / len(rngs))
