"""Least-squares monotone regression with weak ties, compiled."""

import numpy as np
from numpy.typing import NDArray

from ordiflow.model.table import Floats
from ordiflow.parallel import kernel

_CHUNK = 32


@kernel()
def fit_monotone(values: Floats, ties: NDArray[np.intp], fitted: Floats) -> None:
    """Fill in the nearest rising sequence. Within each run of `ties`, the values may come in any order."""
    for k in range(len(values)):
        fitted[k] = values[k]
    for run in range(len(ties)):
        _sort(fitted[ties[run, 0] : ties[run, 1]])
    _make_rising(fitted)
    # Sorted, a run is pooled only at its two ends, so its fit is its own values, clipped.
    for run in range(len(ties)):
        start, end = ties[run, 0], ties[run, 1]
        low, high = fitted[start], fitted[end - 1]
        for k in range(start, end):
            fitted[k] = min(max(values[k], low), high)


@kernel(fastmath={"reassoc"}, error_model="numpy")
def _make_rising(values: Floats) -> None:
    """The fit steps up only where the running sum touches its lower convex hull.

    The hull of whole chunks lies above that one, so it rules out most places, and cheaply.
    """
    sums, ends = np.empty(len(values)), np.empty(len(values), dtype=np.intp)
    chunks = (len(values) + _CHUNK - 1) // _CHUNK
    coarse_sums, coarse_ends = np.empty(chunks), np.empty(chunks, dtype=np.intp)
    for i in range(chunks):
        coarse_sums[i] = values[i * _CHUNK : (i + 1) * _CHUNK].sum()
        coarse_ends[i] = min((i + 1) * _CHUNK, len(values))
    count = start = 0
    for i in range(_pool(coarse_sums, coarse_ends)):
        block = values[start : coarse_ends[i]]
        level, excess, total = coarse_sums[i] / len(block), 0.0, 0.0
        for k in range(len(block)):
            excess += block[k] - level
            total += block[k]
            if excess <= 0 or k == len(block) - 1:
                sums[count], ends[count] = total, start + k + 1
                count, total = count + 1, 0.0
        start = coarse_ends[i]
    start = 0
    for i in range(_pool(sums[:count], ends[:count])):
        values[start : ends[i]] = sums[i] / (ends[i] - start)
        start = ends[i]


@kernel()
def _pool(sums: Floats, ends: NDArray[np.intp]) -> int:
    """Pool adjacent violators among blocks with these sums and ends, in place; give how many are left."""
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
    return count


@kernel(error_model="numpy")
def _sort(values: Floats) -> None:
    """Distances are spread smoothly, so dealing them into equal bins leaves little for insertion to do."""
    if len(values) > 16:
        low, high = values.min(), values.max()
        per_unit = (len(values) - 1) / max(high - low, 1e-100)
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
