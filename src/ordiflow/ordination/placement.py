"""Moving one sample at a time towards target distances, compiled.

With the monotone fit held still, the pairs need not be visited in order of rank. A row of a matrix at a time,
in single precision, is some twenty times as quick. So this does the long walks, and `stress` the last steps.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordiflow.model.table import Floats
from ordiflow.ordination.stress import RankedPairs, measure
from ordiflow.parallel import kernel

Singles = NDArray[np.float32]

_LEVELS = 2**16 - 1
_MOMENTUM = 0.9
_STEPS_FROM_A_PLACE = 16


class Targets(NamedTuple):
    """A configuration's monotone fit. A minimum of stress is also a minimum of the misfit to it."""

    # For each pair, the least and the greatest distance that fit, 16 bits each; equal unless tied.
    bounds: NDArray[np.uint32]
    # The length that 1 stands for there.
    unit: float
    squared_stress: float


@kernel(error_model="numpy")
def targets_of(points: Floats, pairs: RankedPairs) -> Targets:
    n, first, second = points.shape[1], pairs.first, pairs.second
    least, greatest = np.empty(len(first)), np.empty(len(first))
    squared = measure(points, pairs, least, greatest)[0]
    for k in range(len(first)):
        least[k] = greatest[k]
    for run in range(len(pairs.ties)):
        tied = slice(pairs.ties[run, 0], pairs.ties[run, 1])
        least[tied], greatest[tied] = least[tied].min(), greatest[tied].max()
    bounds, unit = np.zeros((n, n), dtype=np.uint32), greatest[-1] / _LEVELS
    for k in range(len(first)):
        both = int(least[k] / unit + 0.5) | int(greatest[k] / unit + 0.5) << 16
        bounds[first[k], second[k]] = bounds[second[k], first[k]] = both
    return Targets(bounds, unit, squared)


def settle(start: Floats, targets: Targets, tolerance: float, sweeps: int) -> Floats:
    """Move each sample in turn, until a sweep lowers the misfit by less than this share of it."""
    points = (start / targets.unit).astype(np.float32, order="C")
    _settle(points, targets, tolerance, sweeps)
    return np.multiply(points, targets.unit, dtype=np.float64)


def relocate(start: Floats, targets: Targets, places: Floats) -> Floats:
    """Let each sample set off alone from each of its other `places`, and stay wherever it fits best."""
    points = (start / targets.unit).astype(np.float32, order="C")
    _relocate(points, targets, (places / targets.unit).astype(np.float32, order="C"))
    return np.multiply(points, targets.unit, dtype=np.float64)


@kernel(error_model="numpy")
def _settle(points: Singles, targets: Targets, tolerance: float, sweeps: int) -> None:
    dimensions, n = points.shape
    speeds, work = np.zeros((n, dimensions), np.float32), np.empty(n + dimensions, np.float32)
    before, idle = np.inf, 0
    for _ in range(sweeps):
        misfit = size = 0.0
        for i in range(n):
            own, squares = _move(points, i, targets, speeds[i], work)
            misfit, size = misfit + own, size + squares
        now = misfit / size
        idle = idle + 1 if abs(before - now) <= tolerance * now else 0
        before = now
        if idle == 3:
            break


@kernel(error_model="numpy")
def _relocate(points: Singles, targets: Targets, places: Singles) -> None:
    dimensions, n = points.shape
    speed, work = np.zeros(dimensions, np.float32), np.empty(n + dimensions, np.float32)
    for i in range(n):
        best, lowest = points[:, i].copy(), np.inf
        for attempt in range(len(places) + 1):
            speed[:] = 0
            for axis in range(dimensions if attempt else 0):
                points[axis, i] = places[attempt - 1, axis, i]
            for _ in range(_STEPS_FROM_A_PLACE if attempt else 1):
                misfit, squares = _move(points, i, targets, speed, work)
                cost = misfit - targets.squared_stress * squares
                if cost < lowest:
                    lowest = cost
                    for axis in range(dimensions):
                        best[axis] = points[axis, i] - speed[axis]
        for axis in range(dimensions):
            points[axis, i] = best[axis]


@kernel(fastmath={"reassoc", "contract", "nnan", "nsz"}, error_model="numpy")
def _move(points: Singles, i: int, targets: Targets, speed: Singles, work: Singles) -> tuple[float, float]:
    """One step of majorisation, with momentum. Gives the sample's misfit and squared distances before it."""
    dimensions, n = points.shape
    bounds, shrunk = targets.bounds[i], np.float32(1 - targets.squared_stress)
    for j in range(n):
        work[j] = 1e-3
    for axis in range(dimensions):
        here = points[axis, i]
        for j in range(n):
            gap = points[axis, j] - here
            work[j] += gap * gap
    misfit = squares = np.float32(0)
    for j in range(n):
        distance = np.sqrt(work[j])
        least, greatest = np.uint16(bounds[j]), np.uint16(bounds[j] >> 16)
        target = min(max(distance, np.float32(least)), np.float32(greatest))
        misfit += (distance - target) * (distance - target)
        squares += work[j]
        work[j] = shrunk - target / distance
    onward = 0.0
    for axis in range(dimensions):
        here, pull = points[axis, i], np.float32(0)
        for j in range(n):
            pull += work[j] * (points[axis, j] - here)
        work[n + axis] = pull / (shrunk * n)
        onward += pull * speed[axis]
    for axis in range(dimensions):
        speed[axis] = work[n + axis] + (_MOMENTUM * speed[axis] if onward > 0 else 0)
        points[axis, i] += speed[axis]
    return float(misfit), float(squares)
