"""The compact forms that the kernels read: non-zero values by row, and presences as bits."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ordiflow.bits import count_bits
from ordiflow.distances.tiles import Tile
from ordiflow.model.table import Floats, Table
from ordiflow.parallel import kernel, map_threads, thread_count

_SAMPLES_AT_ONCE, _FEATURES_AT_ONCE = 128, 256


def sample_blocks(size: int) -> list[slice]:
    step = min(_SAMPLES_AT_ONCE, -(-size // thread_count()))
    return [slice(top, min(top + step, size)) for top in range(0, size, step)]


def as_sparse(table: Table) -> Table:
    """As `Table.sparse`, several times faster."""
    if table.is_sparse:
        return table
    dense = table.dense()
    step = -(-len(dense) // thread_count()) or 1
    parts = np.split(dense, range(step, len(dense), step))
    counts = map_threads(lambda part: (part != 0).sum(axis=1, dtype=np.int32), parts)
    starts = np.concatenate([[0], *counts]).cumsum()
    features, values = np.empty(starts[-1], np.int32), np.empty(starts[-1])
    map_threads(
        lambda rows: _gather(dense, rows.start, rows.stop, starts, features, values),
        sample_blocks(len(dense)),
    )
    starts = starts.astype(np.int32 if starts[-1] < 2**31 else np.int64)
    return replace(table, values=csr_array((values, features, starts), shape=dense.shape))


@kernel()
def _gather(dense: Floats, top: int, bottom: int, starts: Any, features: Any, values: Floats) -> None:
    """Goes patch by patch, to be as quick on a table stored by columns as on one stored by rows."""
    cursors = starts[top:bottom].copy()
    for first in range(0, dense.shape[1], _FEATURES_AT_ONCE):
        for row in range(top, bottom):
            at, end = np.uint64(cursors[row - top]), np.uint64(starts[row + 1])
            for feature in range(first, min(first + _FEATURES_AT_ONCE, dense.shape[1])):
                if at == end:
                    break
                # Writing every value, and moving on only past a non-zero one, leaves nothing to mispredict.
                value = dense[row, np.uint64(feature)]
                features[at], values[at] = feature, value
                at += np.uint64(value != 0)
            cursors[row - top] = at


def shared_presences(table: Table) -> tuple[Floats, Tile]:
    """The number of features in each sample, and tiles of the number that two samples share."""
    size, features = table.shape
    bits = np.zeros((size, -(-features // 64) * 8), np.uint8)

    def pack(rows: slice) -> None:
        present = table.values[rows] != 0
        present = present.toarray() if table.is_sparse else np.ascontiguousarray(present)
        bits[rows, : -(-features // 8)] = np.packbits(present, axis=1)

    map_threads(pack, sample_blocks(size))
    words = bits.view(np.uint64)
    richness = np.bitwise_count(words).sum(axis=1, dtype=float)
    return richness, lambda rows, columns: _count_shared(words[rows], words[columns].T.copy())


@kernel()
def _count_shared(rows: Any, panel: Any) -> Floats:
    counts = np.empty((len(rows), panel.shape[1]))
    sums = np.empty(panel.shape[1], np.uint64)
    for row in range(len(rows)):
        sums[:] = 0
        for word in range(len(panel)):
            bits = rows[row, word]
            for lane in range(len(sums)):
                sums[lane] += count_bits(bits & panel[word, lane])
        for lane in range(len(sums)):
            counts[row, lane] = sums[lane]
    return counts
