"""Kruskal's stress-1 and its minimisation, compiled. A configuration has one row for each dimension.

Nothing here calls BLAS, so a start always takes the same path, whatever the number of threads.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordiflow.model.distances import Distances
from ordiflow.model.table import Floats
from ordiflow.ordination.monotone import fit_monotone
from ordiflow.parallel import kernel

_MEMORY, _MOST_RETREATS = 8, 20
# A fit this good is perfect or degenerate, and going on would only collapse it further.
_NO_STRESS = 1e-5


class RankedPairs(NamedTuple):
    """Pairs of samples, from the least dissimilar to the most."""

    first: NDArray[np.uint32]
    second: NDArray[np.uint32]
    # The start and the end of each run of equal dissimilarities.
    ties: NDArray[np.intp]
    # Whether their monotone fit is the best one, or a quicker one that is nearly as good.
    exact: bool = True

    @classmethod
    def of(cls, distances: Distances) -> "RankedPairs":
        """Dissimilarities that differ only by rounding are tied, and tied pairs keep the samples' order."""
        values, samples = distances.condensed(), np.arange(len(distances.samples), dtype=np.uint32)
        order = np.argsort(values)
        values = values[order]
        tied = np.diff(values) <= 1e-13 * values[-1]
        del values
        order[1:] += np.cumsum(~tied) * len(order)
        order.sort()
        order %= len(order)
        return cls(
            np.repeat(samples, samples[::-1])[order],
            np.concatenate([samples[i + 1 :] for i in range(len(samples))])[order],
            np.flatnonzero(np.diff(tied, prepend=False, append=False)).reshape(-1, 2) + np.array([0, 1]),
        )


@kernel(fastmath={"reassoc"}, error_model="numpy")
def measure(points: Floats, pairs: RankedPairs, distances: Floats, fitted: Floats) -> tuple[float, float]:
    """Fill in the pairs' distances and their monotone fit; give the squared stress and its denominator."""
    first, second, ties, exact = pairs
    distances[:] = 0
    for axis in points:
        for k in range(len(first)):
            distances[k] += (axis[first[k]] - axis[second[k]]) ** 2
    total = misfit = 0.0
    for k in range(len(first)):
        total += distances[k]
        distances[k] = np.sqrt(distances[k])
    fit_monotone(distances, ties, exact, fitted)
    for k in range(len(first)):
        misfit += (distances[k] - fitted[k]) ** 2
    return misfit / total, total


def sample_stresses(pairs: RankedPairs, distances: Floats, fitted: Floats) -> Floats:
    """Each sample's part in the stress: their squares sum to the squared stress."""
    misfits, samples = (distances - fitted) ** 2, int(pairs.second.max()) + 1
    sums = sum(np.bincount(ends, misfits, samples) for ends in (pairs.first, pairs.second))
    return np.asarray(np.sqrt(sums / (2 * _dot(distances, distances))))


def regress(points: Floats, pairs: RankedPairs) -> tuple[Floats, Floats]:
    """The pairs' distances and their monotone fit."""
    distances, fitted = np.empty((2, len(pairs.first)))
    measure(points, pairs, distances, fitted)
    return distances, fitted


@kernel(error_model="numpy")
def _stress_and_gradient(
    points: Floats, pairs: RankedPairs, distances: Floats, pulls: Floats
) -> tuple[float, Floats]:
    first, second = pairs.first, pairs.second
    squared, total = measure(points, pairs, distances, pulls)
    for k in range(len(first)):
        pulls[k] = (1 - squared - pulls[k] / max(distances[k], 1e-100)) * (2 / total)
    gradient = np.zeros(points.shape)
    for row in range(len(points)):
        axis, slope = points[row], gradient[row]
        for k in range(len(first)):
            pull = pulls[k] * (axis[first[k]] - axis[second[k]])
            slope[first[k]] += pull
            slope[second[k]] -= pull
    return squared, gradient.reshape(-1)


@kernel(error_model="numpy")
def minimise(start: Floats, pairs: RankedPairs, tolerance: float, trials: int) -> tuple[float, Floats]:
    """L-BFGS, until two steps running gain under this share of the squared stress, or the trials end."""
    distances, work = np.empty(len(pairs.first)), np.empty(len(pairs.first))
    point = start.reshape(-1)
    value, gradient = _stress_and_gradient(start, pairs, distances, work)
    moves, changes = np.empty((_MEMORY, len(point))), np.empty((_MEMORY, len(point)))
    # The first step is about that of majorisation.
    remembered, idle, scale = 0, 0, _dot(point, point) / 2
    move, retreats = -scale * gradient, 0
    for _ in range(trials):
        if idle == 2 or retreats == _MOST_RETREATS or value < _NO_STRESS**2:
            break
        trial = point + move
        lower, slope = _stress_and_gradient(trial.reshape(start.shape), pairs, distances, work)
        if not lower <= value + 1e-4 * _dot(move, gradient):
            move, retreats = 0.3 * move, retreats + 1
            continue
        change = slope - gradient
        if _dot(move, change) > 0:
            for i in range(len(point)):
                moves[remembered % _MEMORY, i], changes[remembered % _MEMORY, i] = move[i], change[i]
            remembered, scale = remembered + 1, _dot(move, change) / _dot(change, change)
        idle = idle + 1 if value - lower <= tolerance * value else 0
        point, value, gradient = trial, lower, slope
        move, retreats = _direction(gradient, moves, changes, remembered, scale), 0
    return np.sqrt(value), point.reshape(start.shape)


@kernel(error_model="numpy")
def _direction(gradient: Floats, moves: Floats, changes: Floats, remembered: int, scale: float) -> Floats:
    """The two-loop recursion over the last few moves and the changes of gradient that they made."""
    direction, shares, oldest = -gradient, np.empty(_MEMORY), max(0, remembered - _MEMORY)
    for step in range(remembered - 1, oldest - 1, -1):
        i = step % _MEMORY
        shares[i] = _dot(moves[i], direction) / _dot(moves[i], changes[i])
        direction = direction - shares[i] * changes[i]
    direction = direction * scale
    for step in range(oldest, remembered):
        i = step % _MEMORY
        direction = (
            direction + (shares[i] - _dot(changes[i], direction) / _dot(moves[i], changes[i])) * moves[i]
        )
    return direction


@kernel(fastmath={"reassoc"})
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
