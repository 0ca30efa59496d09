"""Kruskal's stress-1 and its minimisation, compiled. A configuration has one row for each dimension.

Nothing here calls BLAS, so a start always takes the same path, whatever the number of threads.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordiflow.model.table import Floats
from ordiflow.ordination.monotone import fit_monotone
from ordiflow.parallel import kernel

_MEMORY = 8
_MOST_STEPS = 500
# A fit this good is perfect or degenerate, and going on would only collapse it further.
_NO_STRESS = 1e-5


class Pairs(NamedTuple):
    """Pairs of samples, from the least dissimilar to the most."""

    first: NDArray[np.uint32]
    second: NDArray[np.uint32]
    # The start and the end of each run of equal dissimilarities.
    ties: NDArray[np.intp]


@kernel(fastmath={"reassoc"}, error_model="numpy")
def measure(points: Floats, pairs: Pairs, distances: Floats, fitted: Floats) -> tuple[float, float]:
    """Fill in the pairs' distances and their monotone fit; give the squared stress and its denominator."""
    first, second, ties = pairs
    distances[:] = 0
    for axis in points:
        for k in range(len(first)):
            distances[k] += (axis[first[k]] - axis[second[k]]) ** 2
    total = misfit = 0.0
    for k in range(len(first)):
        total += distances[k]
        distances[k] = np.sqrt(distances[k])
    fit_monotone(distances, ties, fitted)
    for k in range(len(first)):
        misfit += (distances[k] - fitted[k]) ** 2
    return misfit / total, total


def sample_stresses(points: Floats, pairs: Pairs) -> Floats:
    """Each sample's part in the stress: their squares sum to the squared stress."""
    distances, fitted = np.empty((2, len(pairs.first)))
    total = measure(points, pairs, distances, fitted)[1]
    misfits = np.square(np.subtract(distances, fitted, out=fitted), out=fitted)
    sums = sum(np.bincount(ends, misfits, points.shape[1]) for ends in (pairs.first, pairs.second))
    return np.asarray(np.sqrt(sums / (2 * total)))


@kernel(error_model="numpy")
def _stress_and_gradient(
    points: Floats, pairs: Pairs, distances: Floats, pulls: Floats
) -> tuple[float, Floats]:
    first, second, _ = pairs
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
def minimise(start: Floats, pairs: Pairs, tolerance: float) -> tuple[float, Floats]:
    """L-BFGS, until two steps running lower the squared stress by less than this share of it."""
    distances, work = np.empty(len(pairs.first)), np.empty(len(pairs.first))
    point = start.reshape(-1)
    value, gradient = _stress_and_gradient(start, pairs, distances, work)
    moves, changes = np.empty((_MEMORY, len(point))), np.empty((_MEMORY, len(point)))
    # The first step is about that of majorisation.
    remembered, idle, scale = 0, 0, _dot(point, point) / 2
    for _ in range(_MOST_STEPS):
        if idle == 2 or value < _NO_STRESS**2:
            break
        move = _direction(gradient, moves, changes, remembered, scale)
        for _ in range(20):
            trial = point + move
            lower, slope = _stress_and_gradient(trial.reshape(start.shape), pairs, distances, work)
            if lower <= value + 1e-4 * _dot(move, gradient):
                break
            move *= 0.3
        else:
            break
        change = slope - gradient
        if _dot(move, change) > 0:
            for i in range(len(point)):
                moves[remembered % _MEMORY, i], changes[remembered % _MEMORY, i] = move[i], change[i]
            remembered, scale = remembered + 1, _dot(move, change) / _dot(change, change)
        idle = idle + 1 if value - lower <= tolerance * value else 0
        point, value, gradient = trial, lower, slope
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
