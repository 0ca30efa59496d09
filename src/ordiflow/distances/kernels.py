"""Compiled sums over the features that two samples share.

A tile's few columns are spread into a dense panel, and the non-zero values of each of its rows sweep past
it. So the work is vectorised across samples, yet proportional to the number of non-zero values.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ordiflow.distances.tiles import WIDTH, Tile
from ordiflow.model.table import Floats
from ordiflow.parallel import kernel

# The panel holds this many features at a time, to stay in a core's own cache.
_DEPTH = 1024
_inlined = kernel(inline="always")
_vectorised = kernel(fastmath={"nnan", "ninf", "nsz", "contract"}, error_model="numpy")


def shared_sums(
    sums: Callable[..., Floats], values: csr_array, weights: Floats | None = None, alpha: float = 1
) -> Tile:
    """Tiles of one of the sums below. Only the generalised ones read the features' weights and alpha."""
    values = values if values.has_sorted_indices else values.sorted_indices()
    table = values.indptr.astype(np.int64), values.indices.astype(np.int32, copy=False), values.data
    weights = np.ones(values.shape[1]) if weights is None else weights
    return lambda rows, columns: sums(
        (*table, weights, rows.start, rows.stop, columns.start, columns.stop), float(alpha)
    )


@_inlined
def _sweep(term: Any, task: Any, alpha: float) -> Floats:
    """Sum term(a, b, weight, alpha) over the features. It must be 0 where a is; b never is."""
    starts, features, values, weights, top, bottom, left, right = task
    sums, panel = _aligned_zeros(bottom - top), _aligned_zeros(min(_DEPTH, len(weights)))
    row_cursors, column_cursors = starts[top:bottom].copy(), starts[left:right].copy()
    for first in range(0, len(weights), _DEPTH):
        _spread(panel, first, column_cursors, starts[left + 1 : right + 1], features, values)
        for row in range(bottom - top):
            at, end = row_cursors[row], starts[top + row + 1]
            # Four features at a time spare three trips in four to the sums.
            while at + 3 < end and features[at + 3] < first + _DEPTH:
                f0, b0, w0 = _entry(at, features, values, weights)
                f1, b1, w1 = _entry(at + 1, features, values, weights)
                f2, b2, w2 = _entry(at + 2, features, values, weights)
                f3, b3, w3 = _entry(at + 3, features, values, weights)
                for lane in range(WIDTH):
                    one = term(panel[f0, lane], b0, w0, alpha) + term(panel[f1, lane], b1, w1, alpha)
                    two = term(panel[f2, lane], b2, w2, alpha) + term(panel[f3, lane], b3, w3, alpha)
                    sums[row, lane] += one + two
                at += 4
            while at < end and features[at] < first + _DEPTH:
                f0, b0, w0 = _entry(at, features, values, weights)
                for lane in range(WIDTH):
                    sums[row, lane] += term(panel[f0, lane], b0, w0, alpha)
                at += 1
            row_cursors[row] = at
    return sums[:, : right - left]


@kernel()
def _entry(at: int, features: Any, values: Floats, weights: Floats) -> tuple[Any, float, float]:
    """A stored value's place in the panel, the value, and its weight. Unsigned indices need no wrapping."""
    feature = np.uint64(features[np.uint64(at)])
    return feature % np.uint64(_DEPTH), values[np.uint64(at)], weights[feature]


@kernel()
def _aligned_zeros(rows: int) -> Floats:
    """Rows that start on a 64-byte cache line are read a third faster."""
    buffer = np.zeros(rows * WIDTH + 8)
    skipped = -np.int64(buffer.ctypes.data) % 64 // 8
    return buffer[skipped : skipped + rows * WIDTH].reshape(rows, WIDTH)


@kernel()
def _spread(panel: Floats, first: int, cursors: Any, ends: Any, features: Any, values: Floats) -> None:
    """Fill the panel with the features from `first` on, one sample to a lane."""
    panel[:] = 0
    for lane in range(len(cursors)):
        at = cursors[lane]
        while at < ends[lane] and features[at] < first + _DEPTH:
            panel[features[at] - first, lane] = values[at]
            at += 1
        cursors[lane] = at


@_inlined
def _minimum(a: float, b: float, weight: float, alpha: float) -> float:
    return a if a < b else b


@_inlined
def _product(a: float, b: float, weight: float, alpha: float) -> float:
    return a * b


@_inlined
def _agreement(a: float, b: float, weight: float, alpha: float) -> float:
    return 1 - abs(a - b) / (abs(a) + abs(b))


@_vectorised
def _power(base: float, alpha: float) -> float:
    return np.sqrt(base) if alpha == 0.5 else base**alpha  # type: ignore[no-any-return]


@_inlined
def _weighted_agreement(a: float, b: float, weight: float, alpha: float) -> float:
    return weight * _power(a + b, alpha) * 2 * min(a, b) / (a + b) if a > 0 else 0.0


@_inlined
def _counted_twice(a: float, b: float, weight: float, alpha: float) -> float:
    return weight * (_power(a, alpha) + _power(b, alpha) - _power(a + b, alpha)) if a > 0 else 0.0


@_vectorised
def minima(task: Any, alpha: float) -> Floats:
    return _sweep(_minimum, task, alpha)


@_vectorised
def products(task: Any, alpha: float) -> Floats:
    return _sweep(_product, task, alpha)


@_vectorised
def agreements(task: Any, alpha: float) -> Floats:
    return _sweep(_agreement, task, alpha)


@_vectorised
def weighted_agreements(task: Any, alpha: float) -> Floats:
    # Spelt out, the usual alpha compiles to vectorised square roots.
    return (
        _sweep(_weighted_agreement, task, 0.5) if alpha == 0.5 else _sweep(_weighted_agreement, task, alpha)
    )


@_vectorised
def weights_counted_twice(task: Any, alpha: float) -> Floats:
    return _sweep(_counted_twice, task, 0.5) if alpha == 0.5 else _sweep(_counted_twice, task, alpha)
