"""A centred cloud of points, known by whatever gives its sums of squares at the least cost.

Vectors in single precision ask for products in single precision, where that is faster.
"""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TypeAlias

import numpy as np

from ordiflow.inference.averaging import Averaging
from ordiflow.inference.permutations import Codes, members_of
from ordiflow.model.distances import Distances
from ordiflow.model.limits import MOST_SAMPLES_SQUARED
from ordiflow.model.table import Floats
from ordiflow.ordination.clouds import Cloud, DistanceCloud, TableCloud

RowMap: TypeAlias = Callable[[Floats], Floats]

_PANEL = 192
# Up to this many cells, one product with a column for each beats looking up the pairs within them.
_FEW_CELLS = 32
# Above this many samples, one factor is tested faster without a square, if the kernels are loaded anyway.
_CONDENSED_ABOVE = 600
# Numbers handled in one step by work that should stay in the processor's cache.
CACHED = 2**17


class Space(ABC):
    """Its matrix of inner products is Gower's, in which imaginary axes count negatively."""

    # Whether one product keeps all cores busy, and takes so much memory that they had best come one by one.
    has_own_threads = False

    @cached_property
    def squared_norms(self) -> Floats:
        raise NotImplementedError

    @abstractmethod
    def gram_times(self, vectors: Floats) -> Floats:
        """The matrix times these columns."""

    @abstractmethod
    def gram_among(self, members: Codes, others: Codes | None = None) -> Floats:
        """The inner products of the points in each row of `members`: (..., m) gives (..., m, m)."""

    def gram(self) -> Floats:
        return self.gram_among(np.arange(len(self.squared_norms)))

    def mapped(self, combine: RowMap) -> "Space":
        """The points that a linear map of the rows, such as averaging by unit, makes of these."""
        return InnerProducts(np.ascontiguousarray(combine(combine(self.gram()).T)))

    def forms(self, contrasts: Floats) -> Floats:
        """Inner products of k contrasts of the points, for each of b sets: (k, b, n) gives (b, k, k)."""
        product = self.half_times(contrasts.reshape(-1, contrasts.shape[2]).T).T.reshape(contrasts.shape)
        half = product.transpose(1, 0, 2) @ contrasts.transpose(1, 2, 0)
        return np.asarray(half + half.mT, dtype=float)

    def half_times(self, vectors: Floats) -> Floats:
        """The product of a matrix that, with its transpose, adds up to this one. A triangle saves work."""
        return self.gram_times(vectors) / 2

    def squared_distances(self, members: Codes, others: Codes) -> Floats:
        squares = self.gram_among(members, others) * -2
        squares += self.squared_norms[members, None]
        squares += self.squared_norms[others]
        return np.maximum(squares, 0, out=squares)


@dataclass(frozen=True, eq=False)
class Coordinates(Space):
    """Points with few axes, one row for each."""

    points: Floats

    @cached_property
    def squared_norms(self) -> Floats:
        return np.asarray(np.square(self.points).sum(axis=1))

    def gram_times(self, vectors: Floats) -> Floats:
        return (vectors.T @ self.points @ self.points.T).T

    def gram_among(self, members: Codes, others: Codes | None = None) -> Floats:
        return self.points[members] @ self.points[members if others is None else others].mT

    def mapped(self, combine: RowMap) -> "Coordinates":
        return Coordinates(combine(self.points))

    def forms(self, contrasts: Floats) -> Floats:
        k, b, n = contrasts.shape
        projected = (contrasts.reshape(-1, n) @ self.points).reshape(k, b, -1)
        return projected.transpose(1, 0, 2) @ projected.transpose(1, 2, 0)


@dataclass(frozen=True, eq=False)
class InnerProducts(Space):
    """Points whose whole matrix is held."""

    matrix: Floats

    @cached_property
    def squared_norms(self) -> Floats:
        return self.matrix.diagonal().copy()

    def gram_times(self, vectors: Floats) -> Floats:
        return (vectors.T @ self._like(vectors)).T  # by columns, as the permuted models are

    def gram_among(self, members: Codes, others: Codes | None = None) -> Floats:
        return self.gram_at(members[..., None], (members if others is None else others)[..., None, :])

    def gram_at(self, rows: Codes, columns: Codes) -> Floats:
        return self.matrix.take(rows * len(self.matrix) + columns)

    def gram(self) -> Floats:
        return self.matrix

    def half_times(self, vectors: Floats) -> Floats:
        matrix, rows = self._like(vectors), vectors.T
        product = np.empty(rows.shape, matrix.dtype)
        for start in range(0, len(matrix), _PANEL):
            panel = slice(start, start + _PANEL)
            np.matmul(rows[:, panel], matrix[panel, panel] / 2, out=product[:, panel])
            product[:, panel] += rows[:, :start] @ matrix[panel, :start].T
        return product.T

    def _like(self, vectors: Floats) -> Floats:
        return self._single if vectors.dtype == np.float32 else self.matrix

    @cached_property
    def _single(self) -> Floats:
        return self.matrix.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Condensed(Space):
    """Points so many that only their distances are held, each pair once."""

    cloud: DistanceCloud
    # A model's orthonormal columns, and the matrix times them: most products of a test follow from these.
    known: tuple[Floats, Floats] | None = None
    has_own_threads = True

    @cached_property
    def squared_norms(self) -> Floats:
        return self.cloud.squared_norms()

    def gram_times(self, vectors: Floats) -> Floats:
        return self.cloud.gram_times(vectors) if (found := self._recalled(vectors)) is None else found

    def half_times(self, vectors: Floats) -> Floats:
        return self.cloud.half_times(vectors) if (found := self._recalled(vectors)) is None else found / 2

    def gram_among(self, members: Codes, others: Codes | None = None) -> Floats:
        return self.gram_at(members[..., None], (members if others is None else others)[..., None, :])

    def gram_at(self, rows: Codes, columns: Codes) -> Floats:
        return self.cloud.gram_at(rows, columns)

    def gram(self) -> Floats:
        return self.cloud.gram()

    def mapped(self, combine: RowMap) -> Space:
        return Averaged(self, combine) if isinstance(combine, Averaging) else super().mapped(combine)

    def squared_distances(self, members: Codes, others: Codes) -> Floats:
        return self.cloud.squares.at(members[:, None], others)

    def times_within(self, cells: Codes, vector: Floats) -> Floats:
        """The product of the matrix in which points of different cells have nothing in common."""
        if cells.max() < _FEW_CELLS:
            by_cell = (cells[:, None] == np.arange(cells.max() + 1)) * vector[:, None]
            return self.gram_times(by_cell)[np.arange(len(cells)), cells]
        product = self.squared_norms * vector
        for members in members_of(cells):
            if len(members) > 1:
                product[members] = banded_times(self.gram_among, members, vector[members])
        return product

    def _recalled(self, vectors: Floats) -> Floats | None:
        if not self.known or vectors.shape[1] > _FEW_CELLS:
            return None
        (columns, images), centred = self.known, vectors - vectors.mean(axis=0)
        turn = columns.T @ centred
        is_within = np.abs(centred - columns @ turn).max(initial=0) <= 1e-13 * np.abs(vectors).max(initial=0)
        return images @ turn if is_within else None


@dataclass(frozen=True, eq=False)
class Averaged(Space):
    """The points that averaging makes of many samples. Each product goes through the samples' space."""

    samples: Condensed
    averaging: Averaging
    has_own_threads = True

    @cached_property
    def squared_norms(self) -> Floats:
        samples, map_ = self.samples, self.averaging
        if map_.adjustment:
            (shifts, effects), plain = map_.adjustment, replace(map_, adjustment=None)
            images, shifts = samples.gram_times(effects), map_.centred(shifts)
            change = shifts * (shifts @ (effects.T @ images) - 2 * plain(images))
            return np.asarray(Averaged(samples, plain).squared_norms + change.sum(axis=1))

        def pooled(cells: Codes, vector: Floats) -> Floats:
            found = samples.times_within(cells[map_.observations], vector[map_.observations] * map_.shares)
            return np.asarray(np.bincount(map_.observations, found * map_.shares))

        cells, directions = map_.cells, map_.directions
        own, with_mean = pooled(np.arange(len(cells)), np.ones(len(cells))), pooled(cells, directions)
        of_mean = np.bincount(cells, directions * with_mean)[cells]
        return np.asarray(own - 2 * directions * with_mean + directions**2 * of_mean)

    def gram_times(self, vectors: Floats) -> Floats:
        return self.averaging(self.samples.gram_times(self._of_samples(vectors)))

    def half_times(self, vectors: Floats) -> Floats:
        return self.averaging(self.samples.half_times(self._of_samples(vectors)))

    def gram_among(self, members: Codes, others: Codes | None = None) -> Floats:
        """Several rows of `members` must be clusters: single points, or samples that fill their cells."""
        if members.ndim == 1:
            every, wanted = np.arange(len(self.averaging.cells)), members if others is None else others
            parts = np.array_split(wanted, len(wanted) // 256 + 1)
            return np.hstack([self.gram_times(1.0 * (every[:, None] == part))[members] for part in parts])
        if members.shape[1] == 1:
            return self.squared_norms[members][..., None]
        cells, directions = (
            each[members][..., None] for each in (self.averaging.cells, self.averaging.directions)
        )
        centring = np.eye(members.shape[1]) - (cells == cells.mT) * directions * directions.mT
        return np.asarray(centring @ self.samples.gram_among(members) @ centring)

    def _of_samples(self, vectors: Floats) -> Floats:
        return self.averaging.transposed(vectors).astype(vectors.dtype, copy=False)


def space_of(cloud: Cloud) -> Space:
    """Whichever form makes the permutations cheapest, and fits in memory."""
    if isinstance(cloud, TableCloud) and 2 * cloud.transposed.size < cloud.size:
        return Coordinates(cloud.dense())
    if isinstance(cloud, DistanceCloud) and cloud.size > MOST_SAMPLES_SQUARED:
        return Condensed(cloud)
    return InnerProducts(cloud.gram())


def gower(distances: Distances, model: Floats | None = None, *, is_one_way: bool = False) -> Space:
    """`model` has the orthonormal columns of the model that will be tested, if they are known."""
    cloud = DistanceCloud.among(distances)
    if is_one_way and cloud.size > _CONDENSED_ABOVE and "numba" in sys.modules:
        cloud = replace(cloud, squares=replace(cloud.squares, may_be_held=False))
    elif cloud.size <= MOST_SAMPLES_SQUARED:
        return space_of(cloud)
    return Condensed(cloud, None if model is None else (model, cloud.gram_times(model)))


def sum_of_squares(space: Space, basis: Floats | None = None) -> float:
    """In all, or as far as these orthonormal columns explain it."""
    return float(space.squared_norms.sum()) if basis is None else sums_of_squares(space, [basis])[0]


def sums_of_squares(space: Space, bases: Sequence[Floats]) -> list[float]:
    """What each set of orthonormal columns explains, from one pass over the matrix."""
    columns = np.hstack([np.empty((len(space.squared_norms), 0)), *bases])
    by_column = iter(np.einsum("ij,ij->j", columns, space.gram_times(columns)) if columns.size else ())
    return [float(sum(islice(by_column, basis.shape[1]))) for basis in bases]


def banded_times(entries: Callable[[Codes, Codes], Floats], members: Codes, vector: Floats) -> Floats:
    """The product of a symmetric matrix among these points, of which a few rows at a time are formed."""
    product, height = np.zeros(len(members)), min(_PANEL // 2, CACHED // len(members) + 1)
    for top in range(0, len(members), height):
        band, below = slice(top, top + height), slice(top + height, None)
        block = entries(members[band], members[top:])
        product[band] += block @ vector[top:]
        product[below] += vector[band] @ block[:, height:]
    return product


def batch_size(n: int, contrasts: int) -> int:
    """How many permutations share one pass over the matrix: enough to keep the processor busy."""
    return max(512, 2**19 // n) // contrasts
