"""A distance matrix is built tile by tile, so that nothing else of its size is ever held."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ordiflow.model.matrices import dense
from ordiflow.model.pairs import row_offsets
from ordiflow.model.table import Floats
from ordiflow.parallel import kernel, map_threads

# Gives a new array of values for these rows and columns of the matrix.
Tile: TypeAlias = Callable[[slice, slice], Floats]
# Gives one value for each pair of rows of two dense arrays.
Definition: TypeAlias = Callable[[Floats, Floats], Floats]

# A tile fits in a core's own cache.
WIDTH, HEIGHT = 64, 1024
# BLAS needs wider ones, to repay packing their rows.
WIDTH_FOR_BLAS = 256
_UPPER = np.tri(WIDTH_FOR_BLAS, dtype=bool).T
# A difference this much smaller than its operands has lost four of its digits.
_CANCELLED = 1e-4
_CELLS_AT_ONCE = 2**18
# Up to this many features, or this many terms in all, the definition is as quick as any short cut.
_FEW_FEATURES, _FEW_TERMS = 48, 2**24


def is_small(samples: int, features: int) -> bool:
    return features <= _FEW_FEATURES or samples**2 * features <= _FEW_TERMS


def assemble(size: int, tile: Tile, width: int = WIDTH) -> Floats:
    """The condensed form of the symmetric matrix whose lower triangle the tiles give."""
    condensed, offsets = np.empty(size * (size - 1) // 2), row_offsets(size)

    def fill_strip(left: int) -> None:
        columns = slice(left, min(left + width, size))
        for top in range(left, size, HEIGHT):
            values = np.ascontiguousarray(tile(slice(top, min(top + HEIGHT, size)), columns))
            _place(values, top, left, condensed, offsets)

    map_threads(fill_strip, range(0, size, width))
    return condensed


@kernel()
def _place(values: Floats, top: int, left: int, condensed: Floats, offsets: Any) -> None:
    """A few rows at a time, which stay in the nearest cache while they are read by columns."""
    for first in range(0, len(values), WIDTH):
        for column in range(values.shape[1]):
            start = offsets[left + column] + top
            for row in range(max(first, left + column + 1 - top), min(first + WIDTH, len(values))):
                condensed[np.uint64(start + row)] = values[np.uint64(row), column]


def pair_sums(totals: Floats, rows: slice, columns: slice) -> Floats:
    return totals[rows, None] + totals[columns]


def ratio(numerators: Floats, denominators: Floats) -> Floats:
    """In place. A denominator is 0 only for two samples with nothing to differ in, whose distance is 0."""
    numerators /= denominators if denominators.min() > 0 else np.where(denominators > 0, denominators, 1)
    return numerators


def difference(
    whole: Floats, shared: Floats, rows: slice, columns: slice, values: Any, definition: Definition
) -> Floats:
    """`whole - shared`, in place. Where that cancels, the pair's `values` go through the `definition`.

    Summing what two samples share is quick, as zeros add nothing; but nearly equal samples share nearly all.
    """
    gaps = np.subtract(whole, shared, out=shared)
    if rows.start == columns.start:
        width = gaps.shape[1]
        gaps[:width][_UPPER[:width, :width]] = whole.max()
    if gaps.min() >= _CANCELLED * whole.max():
        return gaps
    near = np.flatnonzero(gaps < _CANCELLED * whole)
    step = 1 + _CELLS_AT_ONCE // values.shape[1]
    for start in range(0, len(near), step):
        i, j = np.divmod(near[start : start + step], gaps.shape[1])
        gaps[i, j] = definition(dense(values[i + rows.start]), dense(values[j + columns.start]))
    return gaps
