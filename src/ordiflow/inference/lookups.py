"""The squared distances within groups under many permutations, by the method of the Four Russians.

Eight rows of the matrix have 256 subsets. Once their sums are in a table, each group of each permutation
takes one addition for all eight, where a matrix product would take eight multiplications.
"""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import void
from numba.extending import intrinsic
from numpy.typing import NDArray

from ordiflow.inference.permutations import Codes, Orders
from ordiflow.model.table import Floats
from ordiflow.ordination.squares import Squares
from ordiflow.parallel import kernel, map_threads

# A step takes this many columns, and the rows of eight tables. With the groups' sums, it fits a core's cache.
_WIDTH, _HEIGHT, _SUBSETS, _GROUPS_AT_ONCE = 32, 64, 256, 3072
# The rows of the work array: the tables, one row of the matrix, and then the groups' sums.
_LINE = 8 * _SUBSETS
_SUMS = _LINE + 1
_PARTS, _CACHE_LINE = 16, 64


def sums_within(squares: Squares, mean: float, groups: Codes, orders: Orders) -> Floats:
    """Over each group's pairs, for each order, in single precision. `mean` is that of all the squares."""
    pairs, sizes = squares.pairs, np.bincount(groups)
    places = np.arange(pairs.size) if pairs.places is None else pairs.places
    # Sums of differences from the mean stay small, and so does their rounding error.
    terms = float(squares.quadratic), float(squares.linear), squares.constant - mean
    matrix = pairs.stored, pairs.offsets, *terms

    def of_batch(batch: Codes) -> Floats:
        # A stored sample that is not tested belongs to no group.
        dealt = np.full((len(batch), -(-pairs.stored_size // _HEIGHT) * _HEIGHT), len(sizes), np.uint16)
        _deal(dealt, places, batch, groups)
        # The last group's sums are what the others leave of those of all samples, which come last.
        members = [*(dealt == group for group in range(len(sizes) - 1)), dealt[:1] < len(sizes)]
        bits = np.vstack([np.packbits(each, axis=1, bitorder="little") for each in members])
        subsets = np.ascontiguousarray(bits.view(np.uint64).T)[..., None].view(np.uint8)

        def of_part(part: int) -> Floats:
            return _strips(matrix, subsets, dealt, len(sizes), part, _work_array(_SUMS + len(bits)))

        return np.asarray(sum(map_threads(of_part, range(_PARTS))))

    batches = np.array_split(
        orders.rows, min(len(orders.rows), 1 + len(orders.rows) * (len(sizes) - 1) // _GROUPS_AT_ONCE)
    )
    return np.vstack([of_batch(batch) for batch in batches]) + mean * sizes * (sizes - 1) / 2


def _work_array(rows: int) -> NDArray[np.float32]:
    """A row that straddles cache lines would be read at half the speed."""
    raw = np.empty(4 * rows * _WIDTH + _CACHE_LINE, np.uint8)
    return raw[-raw.ctypes.data % _CACHE_LINE :][: 4 * rows * _WIDTH].view(np.float32).reshape(rows, _WIDTH)


@kernel()
def _deal(dealt: Codes, places: Codes, orders: Codes, groups: Codes) -> None:
    for order in range(len(orders)):
        for at in range(len(groups)):
            dealt[order, places[orders[order, at]]] = groups[at]


@kernel(fastmath={"reassoc", "nsz"})
def _strips(matrix: Any, subsets: Codes, dealt: Codes, groups: int, part: int, work: Any) -> Floats:
    """What this part's strips of columns add: the pairs of their samples with all earlier ones."""
    found = np.zeros((len(dealt), groups))
    for left in range(part * _WIDTH, len(matrix[1]), _PARTS * _WIDTH):
        work[_SUMS:] = 0
        for step in range(left // _HEIGHT + 1):
            _tabulate(matrix, step * _HEIGHT, left, work)
            for group in range(subsets.shape[1]):
                _add_subsets(work, _SUMS + group, subsets[step, group])
        for order in range(len(dealt)):
            labels = dealt[order, left:]
            found[order, -1] += _sum_where(work[-1], labels, groups - 1)
            for group in range(groups - 1):
                sums = work[_SUMS + group * len(dealt) + order]
                found[order, group] += _sum_where(sums, labels, group)
                found[order, -1] -= _sum_where(sums, labels, groups - 1)
    return found


@kernel(inline="always")
def _tabulate(matrix: Any, top: int, left: int, work: Floats) -> None:
    """Each row doubles its table: every subset so far, and then each of them with this row."""
    condensed, offsets, a, b, c = matrix
    for row in range(top, top + _HEIGHT):
        table, known = (row - top) // 8 * _SUBSETS, 1 << row % 8
        work[_LINE], work[table] = 0, 0
        for column in range(max(left, row + 1), min(left + _WIDTH, len(offsets))):
            distance = condensed[np.uintp(offsets[row] + column)]
            work[_LINE, np.uintp(column - left)] = distance * (a * distance + b) + c
        for subset in range(table, table + known):
            _add(work, subset + known, (subset, _LINE))


@kernel(inline="always")
def _add_subsets(work: Floats, to: int, of: Codes) -> None:
    first = of[0] + 0 * _SUBSETS, of[1] + 1 * _SUBSETS, of[2] + 2 * _SUBSETS, of[3] + 3 * _SUBSETS
    second = of[4] + 4 * _SUBSETS, of[5] + 5 * _SUBSETS, of[6] + 6 * _SUBSETS, of[7] + 7 * _SUBSETS
    _add(work, to, (to, *first, *second))


@kernel(inline="always")
def _sum_where(values: Floats, labels: Codes, group: int) -> float:
    total = np.float32(0)
    for at in range(values.shape[0]):
        total += values[at] * np.float32(labels[at] == np.uint16(group))
    return total  # type: ignore[return-value]


@intrinsic  # type: ignore[untyped-decorator]
def _add(_: Any, work: Any, to: Any, rows: Any) -> Any:
    """`work[to] = work[list(rows)].sum(axis=0)`, in vector registers. As a loop it takes twice as long."""

    def instructions(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(work)(context, builder, arguments[0]).data
        start = builder.bitcast(start, ir.VectorType(ir.FloatType(), _WIDTH).as_pointer())
        positions = (builder.extract_value(arguments[2], i) for i in range(len(rows)))
        total = reduce(builder.fadd, (builder.load(builder.gep(start, [at]), align=4) for at in positions))
        builder.store(total, builder.gep(start, [arguments[1]]), align=4)

    return void(work, to, rows), instructions
