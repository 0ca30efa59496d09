"""Weighted UniFrac: ordinary distances, with the tree's branches in place of the features."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from ordiflow.distances.branches import Branches
from ordiflow.distances.kernels import shared_sums, weighted_agreements, weights_counted_twice
from ordiflow.distances.overlap import bray, manhattan
from ordiflow.distances.packing import as_sparse, sample_blocks
from ordiflow.distances.tiles import assemble, difference, pair_sums, ratio
from ordiflow.model.table import Floats, Table
from ordiflow.parallel import kernel, map_threads
from ordiflow.transforms.cells import map_values
from ordiflow.transforms.simple import relative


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
    """Each sample's share of abundance below each branch, times the branch's scale."""
    shares = relative(as_sparse(table)).sparse()
    starts, tips = shares.indptr.astype(np.int64), branches.tips[shares.indices]

    def climb(rows: slice) -> csr_array:
        own = starts[rows.start : rows.stop + 1]
        parts = _climb(own, tips, shares.data, branches.parents, scale)
        return csr_array(parts, shape=(len(own) - 1, len(scale)))

    values = vstack(map_threads(climb, sample_blocks(table.shape[0])), format="csr")
    return replace(table, values=values, features=pd.RangeIndex(len(scale)), kind="abundances")


@kernel()
def _climb(starts: Any, tips: Any, shares: Floats, parents: Any, scale: Floats) -> Any:
    """Carry each sample's shares from the tips to the root, and give the parts of a sparse matrix."""
    samples, size = len(starts) - 1, len(parents)
    values, nodes = np.empty(samples * size), np.empty(samples * size, np.int32)
    ends, below, at = np.zeros(samples + 1, np.int32), np.empty(size + 1), np.uint64(0)
    for sample in range(samples):
        below[:] = 0
        for held in range(starts[sample], starts[sample + 1]):
            below[tips[held]] = shares[held]
        for node in range(size):
            share = below[node]
            below[np.uint64(parents[node])] += share
            value = scale[node] * share
            values[at], nodes[at] = value, node
            at += np.uint64(value > 0)
        ends[sample + 1] = at
    return values[:at].copy(), nodes[:at].copy(), ends
