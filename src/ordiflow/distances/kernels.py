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
        (*table, weights, float(alpha), rows.start, rows.stop, columns.start, columns.stop)
    )


@_inlined
def _sweep(term: Any, task: Any) -> Floats:
    """Sum term(a, b, weight, alpha) over the features. It must be 0 where a is; b never is."""
    starts, features, values, weights, alpha, top, bottom, left, right = task
    sums = np.zeros((bottom - top, WIDTH))
    panel = np.zeros((min(_DEPTH, len(weights)), WIDTH))
    row_cursors, column_cursors = starts[top:bottom].copy(), starts[left:right].copy()
    for first in range(0, len(weights), _DEPTH):
        last = first + _DEPTH
        _spread(panel, first, column_cursors, starts[left + 1 : right + 1], features, values)
        for row in range(bottom - top):
            at, end = row_cursors[row], starts[top + row + 1]
            # Four features at a time spare three of four trips to the sums.
            while at + 3 < end and features[at + 3] < last:
                f0, f1, f2, f3 = features[at], features[at + 1], features[at + 2], features[at + 3]
                b0, b1, b2, b3 = values[at], values[at + 1], values[at + 2], values[at + 3]
                w0, w1, w2, w3 = weights[f0], weights[f1], weights[f2], weights[f3]
                for lane in range(WIDTH):
                    sums[row, lane] += (
                        term(panel[f0 & (_DEPTH - 1), lane], b0, w0, alpha)
                        + term(panel[f1 & (_DEPTH - 1), lane], b1, w1, alpha)
                    ) + (
                        term(panel[f2 & (_DEPTH - 1), lane], b2, w2, alpha)
                        + term(panel[f3 & (_DEPTH - 1), lane], b3, w3, alpha)
                    )
                at += 4
            while at < end and features[at] < last:
                f0, b0, w0 = features[at], values[at], weights[features[at]]
                for lane in range(WIDTH):
                    sums[row, lane] += term(panel[f0 & (_DEPTH - 1), lane], b0, w0, alpha)
                at += 1
            row_cursors[row] = at
    return sums[:, : right - left]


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
def _weight_counted_twice(a: float, b: float, weight: float, alpha: float) -> float:
    return weight * (_power(a, alpha) + _power(b, alpha) - _power(a + b, alpha)) if a > 0 else 0.0


@_vectorised
def minima(task: Any) -> Floats:
    return _sweep(_minimum, task)


@_vectorised
def products(task: Any) -> Floats:
    return _sweep(_product, task)


@_vectorised
def agreements(task: Any) -> Floats:
    return _sweep(_agreement, task)


@_vectorised
def weighted_agreements(task: Any) -> Floats:
    return _sweep(_weighted_agreement, task)


@_vectorised
def weights_counted_twice(task: Any) -> Floats:
    return _sweep(_weight_counted_twice, task)
