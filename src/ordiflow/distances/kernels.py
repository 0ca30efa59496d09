"""Compiled sums over the features that two samples share.

A tile's few columns are spread into a dense panel, and the non-zero values of each of its rows sweep past
it. So the work is vectorised across samples, yet proportional to the number of non-zero values.
"""

from collections.abc import Callable
from math import factorial, log
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ordiflow.distances.lanes import add_least, add_product, load, prefetch, store
from ordiflow.distances.tiles import WIDTH, Tile
from ordiflow.model.table import Floats
from ordiflow.parallel import kernel

# The panel holds enough features for a row to have this many values there, to repay fetching its sums. The
# fewest fill the nearest cache, and the most stay within a core's own.
_RUN, _DEPTHS = 28, (96, 512)
_ROWS_AHEAD = 8
inlined = kernel(inline="always")
_FAST = {"nnan", "ninf", "nsz", "contract"}
_vectorised = kernel(fastmath=_FAST, error_model="numpy")

# Taylor's series, highest term first: of log₂((1 + x) / (1 − x)) / x in x², and of 2ˣ.
_LOG2 = tuple(2 / log(2) / (2 * k + 1) for k in range(8, -1, -1))
_EXP2 = tuple(log(2) ** k / factorial(k) for k in range(11, -1, -1))
_ROOT_HALF = np.sqrt(0.5).view(np.int64)


def shared_sums(
    sums: Callable[..., Floats], values: csr_array, weights: Floats | None = None, alpha: float = 1
) -> Tile:
    """Tiles of one of the sums below. Only the generalised ones read the features' weights and alpha."""
    values = values if values.has_sorted_indices else values.sorted_indices()
    table = values.indptr.astype(np.int64), values.indices.astype(np.int32, copy=False), values.data
    weights = np.ones(values.shape[1]) if weights is None else weights
    depth = int(np.clip(_RUN * np.prod(values.shape) / max(values.nnz, 1), *_DEPTHS))
    return lambda rows, columns: sums(
        (*table, weights, depth, rows.start, rows.stop, columns.start, columns.stop), float(alpha)
    )


@inlined
def _sweep(add_run: Any, term: Any, task: Any, alpha: float) -> Floats:
    """Sum a term over the features, in their order, so that it rounds alike whichever sample is the row."""
    starts, features, values, weights, depth, top, bottom, left, right = task
    sums, panel = aligned_zeros(bottom - top), aligned_zeros(min(depth, len(weights)))
    row_cursors, column_cursors = starts[top:bottom].copy(), starts[left:right].copy()
    for first in range(0, len(weights), depth):
        _spread(panel, first, column_cursors, starts[left + 1 : right + 1], features, values)
        for row in range(bottom - top):
            # The processor cannot foresee a thousand rows that are each read a little at a time.
            soon = row_cursors[min(row + _ROWS_AHEAD, bottom - top - 1)]
            for step in range(0, _RUN, 8):
                prefetch(values, soon + step)
                prefetch(features, soon + step)
            run = np.uint64(row_cursors[row]), np.uint64(starts[top + row + 1]), first, first + depth
            row_cursors[row] = add_run(term, sums, row, panel, features, values, weights, run, alpha)
    return sums[:, : right - left]


@inlined
def _in_registers(
    add: Any,
    sums: Floats,
    row: int,
    panel: Floats,
    features: Any,
    values: Floats,
    _: Floats,
    run: Any,
    alpha: float,
) -> Any:
    """Add a row's values up to the panel's last feature, by one of the operations of `lanes`."""
    at, end, first, last = run
    total = load(sums, row)
    while at < end and features[at] < last:
        total = add(total, load(panel, features[at] - first), values[at])
        at += np.uint64(1)
    store(sums, row, total)
    return at


@inlined
def _by_lane(
    term: Any,
    sums: Floats,
    row: int,
    panel: Floats,
    features: Any,
    values: Floats,
    weights: Floats,
    run: Any,
    alpha: float,
) -> Any:
    """Likewise for any term(a, b, weight, alpha). It must be 0 where a is; b never is."""
    at, end, first, last = run
    while at < end and features[at] < last:
        place, value, weight = np.uint64(features[at] - first), values[at], weights[features[at]]
        for lane in range(WIDTH):
            sums[row, lane] += term(panel[place, lane], value, weight, alpha)
        at += np.uint64(1)
    return at


@kernel()
def aligned_zeros(rows: int) -> Floats:
    """Rows that start on a 64-byte cache line are read a third faster."""
    buffer = np.zeros(rows * WIDTH + 8)
    skipped = -np.int64(buffer.ctypes.data) % 64 // 8
    return buffer[skipped : skipped + rows * WIDTH].reshape(rows, WIDTH)


@kernel()
def _spread(panel: Floats, first: int, cursors: Any, ends: Any, features: Any, values: Floats) -> None:
    """Fill the panel with the features from `first` on, one sample to a lane."""
    panel[:] = 0
    for lane in range(len(cursors)):
        at, end = np.uint64(cursors[lane]), np.uint64(ends[lane])
        while at < end and features[at] < first + len(panel):
            panel[np.uint64(features[at] - first), lane] = values[at]
            at += np.uint64(1)
        cursors[lane] = at


@inlined
def _agreement(a: float, b: float, weight: float, alpha: float) -> float:
    return 1 - abs(a - b) / (abs(a) + abs(b))


@kernel(fastmath=_FAST, error_model="numpy", forceinline=True)
def _power(base: float, alpha: float) -> Any:
    """To 1e-14. The C library's `pow` takes one value at a time, which is over ten times slower."""
    if alpha == 0.5:
        return np.sqrt(base)
    logarithm = alpha * _log2(base)
    whole = np.rint(logarithm)
    return _polynomial(_EXP2, logarithm - whole) * np.int64((np.int64(whole) + 1023) << 52).view(np.float64)


@kernel(fastmath=_FAST, error_model="numpy", forceinline=True)
def _log2(value: float) -> Any:
    """A double's exponent is read from its bits; a short series does the rest, on a range around 1."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits - _ROOT_HALF) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    odd = (mantissa - 1) / (mantissa + 1)
    return exponent + odd * _polynomial(_LOG2, odd * odd)


@kernel(fastmath=_FAST, forceinline=True)
def _polynomial(coefficients: Any, x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


@inlined
def _weighted_agreement(a: float, b: float, weight: float, alpha: float) -> float:
    return weight * _power(a + b, alpha) * 2 * min(a, b) / (a + b) if a > 0 else 0.0


@inlined
def _counted_twice(a: float, b: float, weight: float, alpha: float) -> float:
    return weight * (_power(a, alpha) + _power(b, alpha) - _power(a + b, alpha)) if a > 0 else 0.0


@inlined
def _mixing_entropy(a: float, b: float, weight: float, alpha: float) -> float:
    return (a + b) * _log2(a + b) - a * _log2(a) - b * _log2(b) if a > 0 else 0.0


@_vectorised
def mixing_entropies(task: Any, alpha: float) -> Floats:
    return _sweep(_by_lane, _mixing_entropy, task, alpha)


@_vectorised
def minima(task: Any, alpha: float) -> Floats:
    return _sweep(_in_registers, add_least, task, alpha)


@_vectorised
def products(task: Any, alpha: float) -> Floats:
    return _sweep(_in_registers, add_product, task, alpha)


@_vectorised
def agreements(task: Any, alpha: float) -> Floats:
    return _sweep(_by_lane, _agreement, task, alpha)


@_vectorised
def weighted_agreements(task: Any, alpha: float) -> Floats:
    # Spelt out, the usual alpha compiles to vectorised square roots.
    return (
        _sweep(_by_lane, _weighted_agreement, task, 0.5)
        if alpha == 0.5
        else _sweep(_by_lane, _weighted_agreement, task, alpha)
    )


@_vectorised
def weights_counted_twice(task: Any, alpha: float) -> Floats:
    return (
        _sweep(_by_lane, _counted_twice, task, 0.5)
        if alpha == 0.5
        else _sweep(_by_lane, _counted_twice, task, alpha)
    )
