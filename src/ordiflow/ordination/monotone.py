"""Least-squares monotone regression with weak ties, compiled."""

import numpy as np
from numpy.typing import NDArray

from ordiflow.model.table import Floats
from ordiflow.parallel import kernel

# The sums of consecutive blocks of values, and where they end.
Blocks = tuple[Floats, NDArray[np.intp]]

_CHUNK, _PER_BIN, _MOST_BINS = 32, 6, 1024


@kernel(error_model="numpy")
def fit_monotone(values: Floats, ties: NDArray[np.intp], exact: bool, fitted: Floats) -> None:
    """Fill in the nearest rising sequence. Within each run of `ties`, the values may come in any order.

    Unless `exact`, it steps up only between chunks of values, which saves sorting the runs. The fit is then
    still a rising one, and among many values its misfit is hardly larger.
    """
    if exact:
        for k in range(len(values)):
            fitted[k] = values[k]
        for run in range(len(ties)):
            _sort(fitted[ties[run, 0] : ties[run, 1]])
        sums, ends = _split(fitted, *_coarse_blocks(fitted, ties[:0]))
    else:
        ties = ties[ties[:, 1] - ties[:, 0] > _CHUNK]
        sums, ends = _coarse_blocks(values, ties)
    start = 0
    for i in range(len(sums)):
        fitted[start : ends[i]] = sums[i] / (ends[i] - start)
        start = ends[i]
    # Sorted, a run is pooled only at its two ends, so its fit is its own values, clipped.
    for run in range(len(ties)):
        own, fit = values[ties[run, 0] : ties[run, 1]], fitted[ties[run, 0] : ties[run, 1]]
        low, high = fit[0], fit[-1]
        for k in range(len(own)):
            fit[k] = min(max(own[k], low), high)


@kernel(fastmath={"reassoc"}, error_model="numpy")
def _coarse_blocks(values: Floats, ties: NDArray[np.intp]) -> Blocks:
    """The fit to chunks of the values, and within each run of ties to bins of their sizes."""
    room = len(values) // _PER_BIN + len(ties) + 2
    sums, ends = np.empty(room), np.empty(room, dtype=np.intp)
    count = done = 0
    for run in range(len(ties) + 1):
        start, end = (ties[run, 0], ties[run, 1]) if run < len(ties) else (len(values), len(values))
        while done < start:
            chunk = values[done : min(done + _CHUNK, start)]
            total = 0.0
            for k in range(len(chunk)):
                total += chunk[k]
            done += len(chunk)
            sums[count], ends[count] = total, done
            count += 1
        if end > start:
            for size, total in _binned(values[start:end], min((end - start) // _PER_BIN, _MOST_BINS)):
                done += int(size)
                sums[count], ends[count] = total, done
                count += size > 0
    return _pool(sums[:count], ends[:count])


@kernel(error_model="numpy")
def _binned(values: Floats, bins: int) -> Floats:
    """The number and the sum of the values in each of these equal bins."""
    low, per_unit = _scale(values, bins)
    table = np.zeros((bins, 2))
    for k in range(len(values)):
        slot = np.uint32((values[k] - low) * per_unit)
        table[slot, 0] += 1
        table[slot, 1] += values[k]
    return table


@kernel(error_model="numpy")
def _scale(values: Floats, bins: int) -> tuple[float, float]:
    """Where equal bins over the values start, and how many there are to a unit."""
    low = high = values[0]
    for k in range(len(values)):
        low, high = min(low, values[k]), max(high, values[k])
    return low, (bins - 0.5) / max(high - low, 1e-100)


@kernel(error_model="numpy")
def _split(values: Floats, coarse_sums: Floats, coarse_ends: NDArray[np.intp]) -> Blocks:
    """The exact fit, which steps up only where the running sum touches its lower convex hull.

    The hull of a coarse fit lies above that one, so it rules out most places, and cheaply.
    """
    sums, ends = np.empty(len(values)), np.empty(len(values), dtype=np.intp)
    count = start = 0
    for i in range(len(coarse_sums)):
        block = values[start : coarse_ends[i]]
        level, excess, total = coarse_sums[i] / len(block), 0.0, 0.0
        for k in range(len(block)):
            excess += block[k] - level
            total += block[k]
            if excess <= 0 or k == len(block) - 1:
                sums[count], ends[count] = total, start + k + 1
                count, total = count + 1, 0.0
        start = coarse_ends[i]
    return _pool(sums[:count], ends[:count])


@kernel()
def _pool(sums: Floats, ends: NDArray[np.intp]) -> Blocks:
    """Pool adjacent violators, in place."""
    count = 0
    for i in range(len(sums)):
        total, end = sums[i], ends[i]
        while count:
            middle, start = ends[count - 1], ends[count - 2] if count > 1 else 0
            if sums[count - 1] * (end - middle) < total * (middle - start):
                break
            count -= 1
            total += sums[count]
        sums[count], ends[count] = total, end
        count += 1
    return sums[:count], ends[:count]


@kernel(error_model="numpy")
def _sort(values: Floats) -> None:
    """Distances are spread smoothly, so dealing them into equal bins leaves little for insertion to do."""
    if len(values) > 16:
        low, per_unit = _scale(values, len(values))
        places, dealt = np.zeros(len(values) + 1, dtype=np.uint32), values.copy()
        for value in dealt:
            places[np.uint32((value - low) * per_unit) + 1] += 1
        crowd = 0
        for i in range(len(values)):
            crowd = max(crowd, places[i + 1])
            places[i + 1] += places[i]
        if crowd > 200:
            values.sort()
            return
        for value in dealt:
            slot = np.uint32((value - low) * per_unit)
            values[places[slot]] = value
            places[slot] += 1
    for i in range(1, len(values)):
        value = values[i]
        while i and values[i - 1] > value:
            values[i] = values[i - 1]
            i -= 1
        values[i] = value
