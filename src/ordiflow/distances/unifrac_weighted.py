"""Weighted UniFrac: ordinary distances, with the tree's branches in place of the features."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ordiflow.distances.branches import Branches
from ordiflow.distances.kernels import shared_sums, weighted_agreements, weights_counted_twice
from ordiflow.distances.overlap import bray, manhattan
from ordiflow.distances.packing import as_sparse, sample_blocks
from ordiflow.distances.tiles import WIDTH, assemble, difference, pair_sums, ratio
from ordiflow.model.table import Floats, Table
from ordiflow.parallel import kernel, map_threads
from ordiflow.transforms.cells import map_values
from ordiflow.transforms.simple import relative

# So many samples' values fill one line of the cache.
_AT_ONCE = 8


def weighted_normalized(table: Table, branches: Branches) -> Floats:
    return bray(_by_branch(table, branches, branches.lengths))


def weighted_raw(table: Table, branches: Branches) -> Floats:
    return manhattan(_by_branch(table, branches, branches.lengths))


def generalized(table: Table, branches: Branches, alpha: float) -> Floats:
    """The mean of |a − b| / (a + b) over the branches, weighted by length · (a + b)^alpha."""
    lengths = branches.lengths
    shares = _by_branch(table, branches, np.sign(lengths))
    own_weights = map_values(shares, lambda share: share**alpha).values @ lengths
    counted_twice = shared_sums(weights_counted_twice, shares.values, lengths, alpha)
    agreement = shared_sums(weighted_agreements, shares.values, lengths, alpha)

    def definition(a: Floats, b: Floats) -> Floats:
        return np.asarray(ratio(np.abs(a - b), a + b) * (a + b) ** alpha @ lengths)

    def tile(rows: slice, columns: slice) -> Floats:
        weight = pair_sums(own_weights, rows, columns) - counted_twice(rows, columns)
        return ratio(
            difference(weight, agreement(rows, columns), rows, columns, shares.values, definition), weight
        )

    return assemble(len(own_weights), tile)


def _by_branch(table: Table, branches: Branches, scale: Floats) -> Table:
    """Each sample's share of abundance below each branch, times the branch's scale.

    This is the largest array beside the distances, so its values are counted first, and written once.
    """
    shares, blocks = relative(as_sparse(table)).sparse(), sample_blocks(table.shape[0])
    tips = shares.indptr.astype(np.int64), shares.indices.astype(np.int32, copy=False), shares.data
    tree = branches.tips, branches.parents, scale
    counts = map_threads(lambda rows: _count(tips, tree, rows.start, rows.stop), blocks)
    starts = np.concatenate([[0], *counts]).cumsum()
    nodes, values = np.empty(starts[-1], np.int32), np.empty(starts[-1])
    map_threads(lambda rows: _fill(tips, tree, rows.start, rows.stop, (starts, nodes, values)), blocks)
    starts = starts.astype(np.int32 if starts[-1] < 2**31 else np.int64)
    matrix = csr_array((values, nodes, starts), shape=(table.shape[0], len(scale)))
    matrix.has_sorted_indices = True
    return replace(table, values=matrix, features=pd.RangeIndex(len(scale)), kind="abundances")


@kernel()
def _count(tips: Any, tree: Any, top: int, bottom: int) -> Any:
    """How many branches with a length lead to each sample's tips. A word has a bit for WIDTH samples."""
    (starts, features, shares), (places, parents, scale) = tips, tree
    counts = np.zeros(bottom - top + WIDTH, np.uint64)
    for first in range(top, bottom, WIDTH):
        marks, own = np.zeros(len(parents) + 1, np.uint64), counts[first - top :]
        for lane in range(min(WIDTH, bottom - first)):
            for at in range(starts[first + lane], starts[first + lane + 1]):
                marks[places[features[at]]] |= np.uint64(shares[at] > 0) << np.uint64(lane)
        for node in range(len(parents)):
            mark = marks[node]
            marks[parents[node]] |= mark
            if scale[node] > 0:
                for lane in range(WIDTH):
                    own[lane] += (mark >> np.uint64(lane)) & np.uint64(1)
    return counts[: bottom - top].astype(np.int64)


@kernel()
def _fill(tips: Any, tree: Any, top: int, bottom: int, matrix: Any) -> None:
    (starts, nodes, values), scale = matrix, tree[2]
    below = np.empty((len(scale) + 1, _AT_ONCE))
    for first in range(top, bottom, _AT_ONCE):
        _climb(tips, tree, first, min(first + _AT_ONCE, bottom), below)
        for lane in range(min(_AT_ONCE, bottom - first)):
            at, end, node = np.uint64(starts[first + lane]), np.uint64(starts[first + lane + 1]), np.uint64(0)
            while at < end:
                share, length = below[node, lane], scale[node]
                values[at], nodes[at] = length * share, node
                at, node = at + np.uint64((share > 0) & (length > 0)), node + np.uint64(1)


@kernel()
def _climb(tips: Any, tree: Any, top: int, bottom: int, below: Floats) -> None:
    """Carry a few samples' shares from the tips to the root at once, one sample to a column."""
    (starts, features, shares), (places, parents, _) = tips, tree
    below[:] = 0
    for lane in range(bottom - top):
        for at in range(np.uint64(starts[top + lane]), np.uint64(starts[top + lane + 1])):
            below[np.uint64(places[np.uint32(features[at])]), lane] = shares[at]
    for node in range(len(parents)):
        parent = np.uint64(parents[node])
        for lane in range(_AT_ONCE):
            below[parent, lane] += below[node, lane]
