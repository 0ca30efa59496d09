"""Compiled sums over all the features of a dense table.

Terms are added one by one in the features' order, as R adds them. So the sums equal R's to the last bit, and
rank tests meet the same ties.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ordiflow.distances.kernels import aligned_zeros, inlined
from ordiflow.distances.tiles import WIDTH, Tile
from ordiflow.model.table import Floats, Table
from ordiflow.parallel import kernel

# The panel holds this many features at a time, to stay in the nearest cache.
_DEPTH = 32
_unfused = kernel(fastmath={"nnan", "ninf", "nsz"})


def direct_sums(sums: Callable[..., Floats], table: Table) -> Tile:
    """Tiles of one of the sums below. A flat array with steps lets one compilation serve both layouts."""
    values = table.dense()
    samples, features = values.shape
    flat = (values.ravel("F"), 1, samples) if values.flags.f_contiguous else (values.ravel(), features, 1)
    return lambda rows, columns: sums((flat, features, rows.start, rows.stop, columns.start, columns.stop))


@inlined
def _sweep(term: Any, task: Any) -> Floats:
    """Sum term(a, b) over the features. It must be 0 where both are."""
    flat, features, top, bottom, left, right = task
    sums, panel = aligned_zeros(bottom - top), aligned_zeros(_DEPTH)
    for first in range(0, features, _DEPTH):
        depth = min(_DEPTH, features - first)
        panel[depth:] = 0
        for lane in range(right - left):
            for f in range(depth):
                panel[f, lane] = _cell(flat, left + lane, first + f)
        for row in range(bottom - top):
            # Four features at a time spare three trips in four to the sums.
            for quad in range((depth + 3) // 4):
                f0, b0 = _entry(flat, top + row, first, 4 * quad, depth)
                f1, b1 = _entry(flat, top + row, first, 4 * quad + 1, depth)
                f2, b2 = _entry(flat, top + row, first, 4 * quad + 2, depth)
                f3, b3 = _entry(flat, top + row, first, 4 * quad + 3, depth)
                for lane in range(WIDTH):
                    total = sums[row, lane] + term(panel[f0, lane], b0) + term(panel[f1, lane], b1)
                    sums[row, lane] = total + term(panel[f2, lane], b2) + term(panel[f3, lane], b3)
    return sums[:, : right - left]


@kernel()
def _entry(flat: Any, sample: int, first: int, place: int, depth: int) -> tuple[Any, float]:
    """A place in the panel, and the sample's value there: 0 past the last feature."""
    return np.uint64(place), _cell(flat, sample, first + place) if place < depth else 0.0


@kernel()
def _cell(flat: Any, sample: int, feature: int) -> Any:
    values, sample_step, feature_step = flat
    return values[np.uint64(sample * sample_step + feature * feature_step)]


@inlined
def _square(a: float, b: float) -> float:
    return (a - b) * (a - b)


@inlined
def _gap(a: float, b: float) -> float:
    return abs(a - b)


@inlined
def _total(a: float, b: float) -> float:
    return a + b


@_unfused
def squares(task: Any) -> Floats:
    return _sweep(_square, task)


@_unfused
def gaps(task: Any) -> Floats:
    return _sweep(_gap, task)


@_unfused
def totals(task: Any) -> Floats:
    return _sweep(_total, task)
