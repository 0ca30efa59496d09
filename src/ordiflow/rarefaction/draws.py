"""Many subsamples of a table, a few at a time.

A sample's reads lie in a row, feature after feature, with one bit for each. A draw sets `depth` of the bits,
and a feature's count is the number set in its stretch.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ordiflow.bits import count_bits, random_word
from ordiflow.model.table import Table
from ordiflow.parallel import kernel, map_threads, thread_count, with_progress
from ordiflow.rarefaction.depth import Rarefy, generator_of

# Beyond this many reads for each feature, it is quicker to draw feature by feature.
_READS_PER_FEATURE, _FEW_READS = 2000, 500_000
# Bits are first set with a chance of this many binary digits, unless that is under 8 in 256.
_DIGITS, _LEAST_CHANCE = 8, 8
# Draws that lie side by side hold about this many counts.
_CELLS_AT_ONCE = 2**18
_ONE = np.uint64(1)


def draws(table: Table, rarefy: Rarefy, seed: int, *, side_by_side: bool = False) -> Iterator[Table]:
    """Sparse tables, of one from `rarefy.narrow`. A sample's draws follow the seed, its id and its counts.

    With `side_by_side`, a table holds several draws, each in features of its own.
    """
    counts = table.sparse().sorted_indices()
    starts = counts.indptr.astype(np.int32 if counts.nnz < 2**31 else np.int64)
    features, whole = counts.indices.astype(np.int32), counts.data.astype(np.int64)
    streams = np.array([generator_of(name, seed).bit_generator.random_raw() for name in table.samples], "u8")
    deep = np.flatnonzero(table.sample_totals() > _FEW_READS + _READS_PER_FEATURE * np.diff(starts))
    (n, p), history = table.shape, (*table.history, "rarefy")
    together = max(min(_CELLS_AT_ONCE // len(whole), 2**30 // p), 1) if side_by_side else 1

    def draw(first: int) -> Table:
        numbers = range(first, min(first + together, rarefy.times))
        reads = np.tile(whole, (len(numbers), 1)) if len(deep) else whole[None]
        for row, number in product(deep, numbers):
            own, rng = slice(*starts[row : row + 2]), generator_of(table.samples[row], seed, number)
            reads[number - first, own] = rng.multivariate_hypergeometric(whole[own], rarefy.depth)
        parts = _draw(starts, features, reads, rarefy.depth, streams, first, len(numbers), p)
        names = pd.RangeIndex(len(numbers) * p) if side_by_side else table.features
        values = csr_array(parts, shape=(n, len(names)))
        return replace(table, values=values, features=names, kind="abundances", history=history, recipe=None)

    firsts, step = range(0, rarefy.times, together), thread_count()
    for start in with_progress(range(0, len(firsts), step)):
        yield from map_threads(draw, firsts[start : start + step])


@kernel()
def _draw(
    starts: Any, features: Any, reads: Any, depth: int, streams: Any, first: int, count: int, width: int
) -> Any:
    """The parts of a sparse table of `count` draws. `reads` has a row for each, or one for all."""
    room = count * min(len(features), depth * len(streams)) + 1
    values, kept, ends, at = np.empty(room), np.empty(room, np.int32), np.zeros_like(starts), 0
    for row in range(len(streams)):
        names = features[starts[row] : starts[row + 1]]
        for draw in range(count):
            own = reads[draw % len(reads), starts[row] : starts[row + 1]]
            stream = random_word(streams[row], first + draw)
            at += _subsample(own, names, draw * width, depth, stream, values[at:], kept[at:])
        ends[row + 1] = at
    return values[:at], kept[:at], ends


@kernel()
def _subsample(reads: Any, names: Any, offset: int, depth: int, stream: Any, values: Any, kept: Any) -> int:
    """Writes one sample's counts above zero and their features, and returns how many they are."""
    total = reads.sum()
    # Of more than half, it is quicker to choose those that are left out.
    is_most = 2 * depth > total
    bits = _chosen(total, total - depth if is_most else depth, stream)
    before, so_far = np.empty(len(bits), np.uint64), np.uint64(0)
    for word in range(len(bits)):
        before[word] = so_far
        so_far += count_bits(bits[word])
    edge, passed, at = np.uint64(0), np.uint64(0), 0
    for place in range(len(reads)):
        edge += np.uint64(reads[place])
        last, below = edge >> np.uint64(6), (_ONE << (edge & np.uint64(63))) - _ONE
        so_far = before[last] + count_bits(bits[last] & below)
        count, passed = np.int64(so_far - passed), so_far
        count = reads[place] - count if is_most else count
        # Writing every count, and moving on only past a non-zero one, leaves nothing to mispredict.
        values[np.uint64(at)], kept[np.uint64(at)] = count, names[place] + offset
        at += int(count > 0)
    return at


@kernel()
def _chosen(total: int, wanted: int, stream: Any) -> Any:
    """`wanted` of `total` bits, every such set being equally likely, since no step favours any bit.

    About enough are set 64 at a time, by chance; then single ones are set or cleared until the sum is right.
    """
    words = total // 64 + 1
    bits, chance, used = np.zeros(words, np.uint64), (wanted << _DIGITS) // total, 0
    if chance >= _LEAST_CHANCE:
        # With a random word, OR takes a bit's chance p to (p + 1) / 2, and AND to p / 2.
        for digit in range(_DIGITS):
            if chance >> digit & 1:
                for word in range(words):
                    bits[word] |= random_word(stream, used + word)
            elif used:
                for word in range(words):
                    bits[word] &= random_word(stream, used + word)
            else:
                continue
            used += words
        bits[-1] &= (_ONE << np.uint64(total % 64)) - _ONE
    lacking = wanted
    for word in range(words):
        lacking -= int(np.int64(count_bits(bits[word])))
    wrong, left, scale = np.uint64(lacking < 0), abs(lacking), total / 2.0**53
    while left:
        place = np.uint64(np.int64(np.int64(random_word(stream, used) >> np.uint64(11)) * scale))
        at, bit = place >> np.uint64(6), place & np.uint64(63)
        is_wrong = np.uint64(bits[at] >> bit & _ONE == wrong)
        bits[at] ^= is_wrong << bit
        left, used = left - int(np.int64(is_wrong)), used + 1
    return bits
