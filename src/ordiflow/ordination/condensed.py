"""Products of the matrix a · d² + b · d, straight from the condensed distances d."""

from itertools import pairwise
from typing import Any

import numpy as np

from ordiflow.model.pairs import row_offsets
from ordiflow.model.table import Floats
from ordiflow.parallel import kernel, map_threads

# A tile this high and wide repays BLAS for packing it and the vectors.
_SIDE = 512
# The time for so few vectors goes into reading the distances, and tiles would read them twice.
_FEW_VECTORS = 3
_PARTS = 16


def product(condensed: Floats, terms: tuple[float, float], vectors: Floats, is_half: bool) -> Floats:
    """In the precision of the vectors. `is_half` multiplies by the upper triangle alone."""
    columns = vectors.reshape(len(vectors), -1)
    matrix = condensed, row_offsets(len(vectors)), *map(float, terms)
    if is_half or columns.shape[1] > _FEW_VECTORS:
        return _by_tiles(matrix, columns, is_half).reshape(vectors.shape)
    found = np.empty(columns.shape)
    for column, vector in enumerate(columns.T):
        found[:, column] = _by_rows(matrix, np.array(vector, dtype=float))
    return found.reshape(vectors.shape)


def _by_rows(matrix: Any, vector: Floats) -> Floats:
    """The parts have equal numbers of pairs."""
    edges = (len(vector) * (1 - np.sqrt(np.linspace(1, 0, _PARTS + 1)))).astype(int)
    return np.asarray(sum(map_threads(lambda rows: _rows_times(matrix, vector, *rows), pairwise(edges))))


@kernel(fastmath={"reassoc", "contract", "nsz"})
def _rows_times(matrix: Any, vector: Floats, top: int, bottom: int) -> Floats:
    """What the pairs in these rows add to the product, from both sides of the diagonal."""
    condensed, offsets, a, b = matrix
    found = np.zeros(len(vector))
    for row in range(top, bottom):
        run = condensed[offsets[row] + row + 1 : offsets[row] + len(vector)]
        later, sums, own, total = vector[row + 1 :], found[row + 1 :], vector[row], 0.0
        for at in range(len(run)):
            value = run[at] * (a * run[at] + b)
            total += value * later[at]
            sums[at] += value * own
        found[row] += total
    return found


def _by_tiles(matrix: Any, vectors: Floats, is_half: bool) -> Floats:
    size, found = len(vectors), np.zeros(vectors.shape, vectors.dtype)

    def fill_band(top: int) -> None:
        buffer, band = np.empty((_SIDE, _SIDE), vectors.dtype), found[top : top + _SIDE]
        for left in range(top if is_half else 0, size, _SIDE):
            upper = _tile(matrix, min(top, left), max(top, left), buffer)
            others = vectors[left : left + _SIDE]
            if left >= top:
                band += upper @ others
            if left <= top and not is_half:
                band += upper.T @ others

    map_threads(fill_band, range(0, size, _SIDE))
    return found


@kernel(fastmath={"contract"})
def _tile(matrix: Any, top: int, left: int, buffer: Floats) -> Floats:
    """A tile of the upper triangle, written into the buffer."""
    condensed, offsets, a, b = matrix
    height, width = min(_SIDE, len(offsets) - top), min(_SIDE, len(offsets) - left)
    for row in range(height):
        first, start = max(top + row + 1 - left, 0), offsets[top + row] + left
        run, line = condensed[start + first : start + width], buffer[row, first:]
        buffer[row, :first] = 0
        for at in range(len(run)):
            line[at] = run[at] * (a * run[at] + b)
    return buffer[:height, :width]
