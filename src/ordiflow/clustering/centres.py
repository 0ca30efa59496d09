"""Clusters around centres: PAM's medoids, and the means of k-means. Both work from the distances."""

from collections.abc import Sequence

import numpy as np

from ordiflow.model.clustering import Labels
from ordiflow.model.pairs import Pairs
from ordiflow.model.table import Floats
from ordiflow.parallel import kernel

# A change must gain this share of the cost, so that rounding never decides.
_GAIN = 1e-12


def pam(pairs: Pairs, ks: Sequence[int], starts: int, rng: np.random.Generator) -> list[Labels]:
    """The first start is the classical BUILD. Random ones pay only in small studies."""
    distances = pairs.square()
    built = _build(distances, max(ks))
    others = min(starts - 1, 10**6 // distances.size)
    return [
        _best(
            [_swap(distances, built[:k].copy())]
            + [_swap(distances, _spread(distances, rng.random((k, 1)))) for _ in range(others)]
        )
        for k in ks
    ]


def kmeans(distances: Pairs, ks: Sequence[int], starts: int, rng: np.random.Generator) -> list[Labels]:
    """`distances` must be Euclidean. A move then costs n steps, however many coordinates there are."""
    squares = distances.square()
    squares **= 2
    return [
        _best([_transfer(squares, _spread(squares, rng.random((k, 3)))) for _ in range(starts)]) for k in ks
    ]


def _best(runs: list[tuple[Labels, float]]) -> Labels:
    lowest = min(cost for _, cost in runs)
    return next(labels for labels, cost in runs if cost <= lowest + 1e-10 * abs(lowest))


@kernel(fastmath={"reassoc"})
def _cost_with(row: Floats, nearest: Floats) -> float:
    cost = 0.0
    for i in range(len(row)):
        cost += row[i] if row[i] < nearest[i] else nearest[i]
    return cost


@kernel()
def _add_best(costs: Floats, candidates: Labels, nearest: Floats) -> int:
    """The candidate that lowers the total cost most, whose costs then enter `nearest`."""
    best, lowest = -1, np.inf
    for candidate in candidates:
        cost = _cost_with(costs[candidate], nearest)
        if nearest[candidate] > 0 and cost < lowest * (1 - _GAIN):
            best, lowest = candidate, cost
    for i in range(len(nearest)):
        nearest[i] = min(nearest[i], costs[best, i])
    return best


def _build(distances: Floats, k: int) -> Labels:
    everyone, nearest = np.arange(len(distances)), np.full(len(distances), np.inf)
    return np.array([_add_best(distances, everyone, nearest) for _ in range(k)])


@kernel()
def _spread(costs: Floats, draws: Floats) -> Labels:
    """Greedy k-means++: for each centre, the best of a few samples drawn in proportion to their cost."""
    n = len(costs)
    centres = np.empty(len(draws), np.intp)
    candidates = np.empty(draws.shape[1], np.intp)
    nearest = np.full(n, np.inf)
    for c in range(len(draws)):
        total = nearest.sum()
        for trial in range(len(candidates)):
            i, remaining = (int(draws[0, 0] * n), -1.0) if c == 0 else (-1, draws[c, trial] * total)
            while remaining >= 0 and i < n - 1:
                i += 1
                remaining -= nearest[i]
            candidates[trial] = i
        centres[c] = _add_best(costs, candidates, nearest)
    return centres


@kernel()
def _nearest_two(costs: Floats, centres: Labels) -> tuple[Labels, Floats, Floats]:
    n = len(costs)
    labels, first, second = np.zeros(n, np.intp), np.full(n, np.inf), np.full(n, np.inf)
    for c in range(len(centres)):
        row = costs[centres[c]]
        for i in range(n):
            if row[i] < first[i]:
                labels[i], first[i], second[i] = c, row[i], first[i]
            elif row[i] < second[i]:
                second[i] = row[i]
    return labels, first, second


@kernel()
def _swap(distances: Floats, medoids: Labels) -> tuple[Labels, float]:
    """FasterPAM (Schubert and Rousseeuw 2021): one pass prices a sample in place of every medoid at once."""
    n, k = len(distances), len(medoids)
    labels, first, second = _nearest_two(distances, medoids)
    cost, removal = first.sum(), np.empty(k)
    candidate = unchanged = 0
    while unchanged < n:
        row = distances[candidate]
        removal[:] = 0.0
        for i in range(n):
            removal[labels[i]] += min(row[i], second[i]) - min(row[i], first[i])
        unchanged += 1
        if _cost_with(row, first) + removal.min() < cost * (1 - _GAIN):
            medoids[removal.argmin()] = candidate
            labels, first, second = _nearest_two(distances, medoids)
            cost, unchanged = first.sum(), 0
        candidate = (candidate + 1) % n
    return labels, cost


@kernel()
def _transfer(squares: Floats, centres: Labels) -> tuple[Labels, float]:
    """Hartigan's k-means: move one sample at a time, while that lowers the sum of squares."""
    n, k = len(squares), len(centres)
    labels = _nearest_two(squares, centres)[0]
    # By cluster: its size, every sample's squared distances to its members, and those of its own pairs.
    sizes, totals, pairs = np.zeros(k), np.zeros((k, n)), np.zeros(k)
    for i in range(n):
        _enrol(squares[i], i, labels[i], 1.0, sizes, totals, pairs)
    # By cluster: how much its sum of squares is higher with the sample than without.
    rises, margin = np.empty(k), _GAIN * totals[:, 0].sum()
    i = unchanged = 0
    while unchanged < n:
        own = best = labels[i]
        if sizes[own] > 1:
            for c in range(k):
                rises[c] = (totals[c, i] - pairs[c] / sizes[c]) / (sizes[c] + (-1 if c == own else 1))
            rises[own] -= margin
            best = rises.argmin()
        unchanged += 1
        if best != own:
            _enrol(squares[i], i, own, -1.0, sizes, totals, pairs)
            _enrol(squares[i], i, best, 1.0, sizes, totals, pairs)
            labels[i], unchanged = best, 0
        i = (i + 1) % n
    return labels, (pairs / sizes).sum()


@kernel()
def _enrol(row: Floats, i: int, c: int, sign: float, sizes: Floats, totals: Floats, pairs: Floats) -> None:
    sizes[c] += sign
    pairs[c] += sign * totals[c, i]
    total = totals[c]
    for j in range(len(row)):
        total[j] += sign * row[j]
