"""Unweighted UniFrac, with one bit for each sample's presence on each branch."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from ordiflow.distances.branches import Branches
from ordiflow.distances.overlap import over_union
from ordiflow.distances.packing import as_sparse
from ordiflow.distances.tiles import WIDTH, assemble, difference, pair_sums
from ordiflow.model.table import Floats, Table
from ordiflow.parallel import kernel, map_threads


def unweighted(table: Table, branches: Branches) -> Floats:
    held, lengths, size = as_sparse(table).sparse(), branches.lengths, table.shape[0]
    starts, features = held.indptr.astype(np.int64), held.indices.astype(np.int32, copy=False)
    # A strip's WIDTH samples are the bits of one word. The root comes marked, to end every climb.
    marks = np.zeros((-(-size // WIDTH), len(lengths) + 1), np.uint64)
    marks[:, -1] = ~np.uint64(0)
    totals = np.zeros(size)

    def climb(left: int) -> csr_array:
        own = starts[left : left + WIDTH + 1]
        tree = branches.tips, branches.parents, lengths
        nodes, ends = _mark(own, features, tree, marks[left // WIDTH], totals[left:])
        return csr_array((np.ones(len(nodes), bool), nodes, ends), shape=(len(own) - 1, len(lengths)))

    present = vstack(map_threads(climb, range(0, size, WIDTH)), format="csr")
    ends, nodes = present.indptr.astype(np.int64), present.indices.astype(np.int32, copy=False)

    def tile(rows: slice, columns: slice) -> Floats:
        whole = pair_sums(totals, rows, columns)
        shared = _shared_length(
            ends[rows.start : rows.stop + 1], nodes, marks[columns.start // WIDTH], lengths
        )
        shared = 2 * shared[:, : whole.shape[1]]
        gaps = difference(whole, shared, rows, columns, present, lambda a, b: (a != b) @ lengths)
        return over_union(gaps, whole)

    return assemble(size, tile)


@kernel()
def _mark(starts: Any, features: Any, tree: Any, marks: Any, totals: Floats) -> Any:
    """Climb from each of a sample's tips to a branch that it has marked, and list the branches passed."""
    tips, parents, lengths = tree
    nodes, ends, at = np.empty(WIDTH * len(parents), np.int32), np.zeros(len(starts), np.int32), 0
    for sample in range(len(starts) - 1):
        bit, total = np.uint64(1) << np.uint64(sample), 0.0
        for feature in features[starts[sample] : starts[sample + 1]]:
            node = np.uint64(tips[feature])
            while not marks[node] & bit:
                marks[node] |= bit
                nodes[at], total = node, total + lengths[node]
                at, node = at + 1, np.uint64(parents[node])
        ends[sample + 1], totals[sample] = at, total
    return nodes[:at].copy(), ends


@kernel(fastmath={"nsz"})
def _shared_length(ends: Any, nodes: Any, marks: Any, lengths: Floats) -> Floats:
    """For each row, the length of those of its branches that each of the strip's samples has marked."""
    sums = np.zeros((len(ends) - 1, WIDTH))
    for row in range(len(sums)):
        own = nodes[ends[row] : ends[row + 1]]
        # Four branches at a time spare three trips in four to the sums.
        for at in range(0, len(own), 4):
            m0, l0 = _branch(at, own, marks, lengths)
            m1, l1 = _branch(at + 1, own, marks, lengths)
            m2, l2 = _branch(at + 2, own, marks, lengths)
            m3, l3 = _branch(at + 3, own, marks, lengths)
            for lane in range(WIDTH):
                bit, total = np.uint64(1) << np.uint64(lane), sums[row, lane]
                total += l0 if m0 & bit else 0.0
                total += l1 if m1 & bit else 0.0
                total += l2 if m2 & bit else 0.0
                sums[row, lane] = total + l3 if m3 & bit else total
    return sums


@kernel()
def _branch(at: int, nodes: Any, marks: Any, lengths: Floats) -> tuple[Any, float]:
    """A listed branch's marks and length; past the end of the list, no marks."""
    if at >= len(nodes):
        return np.uint64(0), 0.0
    node = np.uint32(nodes[np.uint64(at)])
    return marks[node], lengths[node]
