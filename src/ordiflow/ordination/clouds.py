"""The samples as a cloud of points around an origin, known by their coordinates or by their distances.

Both kinds offer the same inner products, which is all that partialling, constraining and testing need.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ordiflow.model.distances import Distances
from ordiflow.model.matrices import with_stored
from ordiflow.model.pairs import Pairs
from ordiflow.model.table import Floats
from ordiflow.ordination.squares import Squares
from ordiflow.parallel import map_threads

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The most cells of a sparse table that are ever dense at once.
DENSE_CELLS = 2**23
# A table is best held sparse if it has more cells than this, and less than this share of them is not zero.
_SMALL_CELLS, _FEW = 2**20, 0.3
# That share is judged on this many lines. Bands of this many cells are made sparse within the cache.
_GLIMPSED_LINES, _BAND_CELLS = 64, 2**19
# What it costs to make a cell dense, and then to multiply it, in multiplications of a sparse product.
_TO_FILL_A_CELL, _IF_DENSE = 10, 0.05


@dataclass(frozen=True, eq=False)
class TableCloud:
    """The matrix `values − left @ right.T`. Holding the subtraction back keeps a sparse table sparse."""

    values: "Floats | csr_array"
    left: Floats
    right: Floats
    # The sum of squares of all that was subtracted, whose rounding error is left behind.
    removed: float = 0.0

    @classmethod
    def of(cls, values: "Floats | csr_array") -> "TableCloud":
        """Dense or sparse, whichever is faster."""
        n, p = values.shape
        if isinstance(values, np.ndarray):
            values = values if n * p <= _SMALL_CELLS else _sparse_if_few(values)
        elif n * p <= min(DENSE_CELLS, max(_SMALL_CELLS, values.size / _FEW)):
            values = values.toarray()
        return cls(values, np.empty((n, 0)), np.empty((p, 0)))

    @property
    def size(self) -> int:
        return len(self.left)

    @cached_property
    def transposed(self) -> "TableCloud":
        """The cloud of the features."""
        return TableCloud(self.values.T, self.right, self.left, self.removed)

    def minus(self, left: Floats, right: Floats) -> "TableCloud":
        removed = self.removed + float(np.vdot(left.T @ left, right.T @ right))
        if isinstance(self.values, np.ndarray):
            return replace(self, values=_subtract(self.values, left, right), removed=removed)
        return TableCloud(self.values, np.hstack([self.left, left]), np.hstack([self.right, right]), removed)

    def without(self, basis: Floats) -> "TableCloud":
        """What regression on these orthonormal columns leaves."""
        return self.minus(basis, self.transposed.times(basis))

    def times(self, vectors: Floats) -> Floats:
        dense = isinstance(self.values, np.ndarray)
        cells = self.size * len(self.right)
        count = vectors[:1].size
        if not dense and self.values.size * count > cells * (_TO_FILL_A_CELL + _IF_DENSE * count):
            parts = self.transposed.split(1 + cells // DENSE_CELLS)
            return np.hstack([vectors.T @ part.dense() for part in parts]).T
        # BLAS is twice as quick with the few vectors on the left.
        product = np.asarray((vectors.T @ self.values.T).T if dense else self.values @ vectors)
        return product - self.left @ (self.right.T @ vectors) if self.left.size else product

    def gram_times(self, vectors: Floats) -> Floats:
        """`gram() @ vectors`, without forming it."""
        return self.times(self.transposed.times(vectors))

    def dense(self) -> Floats:
        if isinstance(self.values, np.ndarray):
            return self.values
        return _subtract(self.values.toarray(), self.left, self.right)

    def gram(self) -> Floats:
        """The inner products of all pairs of points."""
        if isinstance(self.values, np.ndarray):
            return self.values @ self.values.T
        gram = np.zeros((self.size, self.size))
        for part in self.split(1 + self.size * len(self.right) // DENSE_CELLS):
            block = part.dense()
            gram += block @ block.T
        return gram

    def split(self, count: int) -> "Iterator[TableCloud]":
        """The points on this many runs of their coordinates, whose inner products add up to the cloud's."""
        return (self.part(number, count) for number in range(count))

    def part(self, number: int, count: int) -> "TableCloud":
        run = slice(len(self.right) * number // count, len(self.right) * (number + 1) // count)
        return TableCloud(self.values[:, run], self.left, self.right[run])

    def scaled(self, rows: Floats, columns: Floats) -> "TableCloud":
        """Each cell times the factors of its row and its column."""
        if isinstance(self.values, np.ndarray):
            values = self.values * columns
            values *= rows[:, None]
        else:
            values = self.values.tocsr()
            factors = columns[values.indices] * np.repeat(rows, np.diff(values.indptr))
            values = with_stored(values, values.data * factors)
        return TableCloud(values, self.left * rows[:, None], self.right * columns[:, None])

    def squared_norms(self) -> Floats:
        if isinstance(self.values, np.ndarray):
            return _row_products(self.values, self.values)
        crossed = self.left @ (self.right.T @ self.right) - 2 * (self.values @ self.right)
        squares = with_stored(self.values, self.values.data**2) @ np.ones(len(self.right))
        return np.asarray(squares + _row_products(self.left, crossed)).clip(0)


@dataclass(frozen=True, eq=False)
class DistanceCloud:
    """Gower's matrix −½ P D² P, where P removes the orthonormal columns of `basis`, the constant first.

    Unless the distances are Euclidean, some axes are imaginary, and subtract from sums of squares.
    """

    squares: Squares
    basis: Floats

    @classmethod
    def among(cls, distances: Distances) -> "DistanceCloud":
        return cls._centred(Squares.of(distances.pairs))

    @classmethod
    def of(cls, squared_distances: Floats) -> "DistanceCloud":
        return cls._centred(Squares(Pairs.of(squared_distances), quadratic=0, linear=1))

    @classmethod
    def _centred(cls, squares: Squares) -> "DistanceCloud":
        n = squares.pairs.size
        return cls(squares, np.full((n, 1), n**-0.5))

    @property
    def largest_square(self) -> float:
        return self.squares.largest

    @property
    def size(self) -> int:
        return len(self.basis)

    def without(self, basis: Floats) -> "DistanceCloud":
        """What regression on these orthonormal columns leaves; they must be orthogonal to `self.basis`."""
        return replace(self, basis=np.hstack([self.basis, basis]))

    def gram_times(self, vectors: Floats) -> Floats:
        """`gram() @ vectors`, without forming it."""
        return -0.5 * self._residual(self.squares.times(self._residual(vectors)))

    def half_times(self, vectors: Floats) -> Floats:
        """H such that Vᵀ gram V = Vᵀ H + Hᵀ V, at half the work. Single precision halves it again."""
        return -0.5 * self._residual(self.squares.half_times(self._residual(vectors)))

    def gram(self) -> Floats:
        """The inner products of all pairs of points."""
        gram: Floats = np.hstack([self.basis, self._shifts]) @ np.hstack([self._shifts, self.basis]).T
        gram -= self.squares.dense()
        gram /= 2
        return gram

    def gram_at(self, rows: Any, columns: Any) -> Floats:
        """`gram()[rows, columns]`, for positions that broadcast."""
        shifts = self.basis[rows] * self._shifts[columns] + self._shifts[rows] * self.basis[columns]
        return np.asarray((shifts.sum(axis=-1) - self.squares.at(rows, columns)) / 2)

    def squared_norms(self) -> Floats:
        return _row_products(self.basis, self._shifts)

    def _residual(self, vectors: Floats) -> Floats:
        basis = self.basis.astype(np.float32) if vectors.dtype == np.float32 else self.basis
        return vectors - basis @ (basis.T @ vectors)

    @cached_property
    def _shifts(self) -> Floats:
        """S such that P D² P = D² − basis Sᵀ − S basisᵀ."""
        products = self.squares.times(self.basis)
        return products - self.basis @ (self.basis.T @ products) / 2


Cloud: TypeAlias = TableCloud | DistanceCloud


def _sparse_if_few(values: Floats) -> "Floats | csr_array":
    """Several times faster than SciPy's conversion, as it reads the cells in their order in memory."""
    by_columns = values.flags.f_contiguous
    lines = values.T if by_columns else values
    glimpse = lines[:: 1 + len(lines) // _GLIMPSED_LINES]
    if np.count_nonzero(glimpse) > _FEW * glimpse.size:
        return values
    from scipy.sparse import csr_array

    bands = np.array_split(lines, min(len(lines), 1 + values.size // _BAND_CELLS))
    data, places, counts = map(np.concatenate, zip(*map_threads(_filled_cells, bands), strict=True))
    sparse = csr_array((data, places, np.append(0, counts).cumsum(dtype=np.int32)), lines.shape)
    return sparse.T if by_columns else sparse


def _filled_cells(lines: Floats) -> tuple[Floats, NDArray[np.int32], NDArray[np.intp]]:
    """Their values, their places in the lines, and how many each line has."""
    cells, edges = np.flatnonzero(lines != 0), np.arange(len(lines) + 1) * lines.shape[1]
    counts = np.diff(np.searchsorted(cells, edges))
    return lines.take(cells), (cells - np.repeat(edges[:-1], counts)).astype(np.int32), counts


def _row_products(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", a, b))


def _subtract(values: Floats, left: Floats, right: Floats) -> Floats:
    # In the layout of `values`, which for a DataFrame is by columns: crossing layouts is much slower.
    product = (right @ left.T).T if values.flags.f_contiguous else left @ right.T
    return np.subtract(values, product, out=product)
