"""The matrix of squared distances, which is formed only while it is small."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ordiflow.model.limits import MOST_SAMPLES_SQUARED
from ordiflow.model.pairs import Pairs
from ordiflow.model.table import Floats


@dataclass(frozen=True, eq=False)
class Squares:
    """quadratic · d² + linear · d + constant for each distance d, and 0 on the diagonal.

    The corrections of PCoA are the last two terms.
    """

    pairs: Pairs
    quadratic: float = 1.0
    linear: float = 0.0
    constant: float = 0.0
    # False if even a small one has too few products to repay forming it.
    may_be_held: bool = True

    @classmethod
    def of(cls, pairs: Pairs) -> "Squares":
        """A product reads all that is stored, so a small part of it is worth a copy."""
        is_worth_it = MOST_SAMPLES_SQUARED < pairs.size < pairs.stored_size / 2
        return cls(Pairs(pairs.condensed()) if is_worth_it else pairs)

    @property
    def largest(self) -> float:
        return float(self._of(np.array(self.pairs.largest)))

    def at(self, rows: Any, columns: Any) -> Floats:
        return np.where(rows == columns, 0, self._of(self.pairs.at(rows, columns)))

    def dense(self) -> Floats:
        """Never write to it: a small one is kept."""
        return self._held if self._is_small else self._formed()

    def times(self, vectors: Floats) -> Floats:
        if self._is_small:
            return symmetric_times(self._held, vectors)
        return self._condensed_times(vectors, is_half=False)

    def half_times(self, vectors: Floats) -> Floats:
        """The product of a matrix that, with its transpose, adds up to this one: half the work, if large."""
        return self.times(vectors) / 2 if self._is_small else self._condensed_times(vectors, is_half=True)

    @property
    def _is_small(self) -> bool:
        return self.may_be_held and self.pairs.size <= MOST_SAMPLES_SQUARED

    @cached_property
    def _held(self) -> Floats:
        return self._formed()

    def _formed(self) -> Floats:
        square = self._of(self.pairs.square())
        np.fill_diagonal(square, 0)
        return square

    def _of(self, distances: Floats) -> Floats:
        """It may overwrite them."""
        if (self.quadratic, self.linear, self.constant) == (1, 0, 0):
            return np.square(distances, out=distances)
        distances *= self.quadratic * distances + self.linear
        distances += self.constant
        return distances

    def _condensed_times(self, vectors: Floats, is_half: bool) -> Floats:
        from ordiflow.ordination.condensed import product

        places, spread = self.pairs.places, vectors
        if places is not None:
            spread = np.zeros((self.pairs.stored_size, *vectors.shape[1:]), vectors.dtype)
            np.add.at(spread, places, vectors)
        # Single precision has too few exponents for distances in just any unit.
        unit = (self.largest or 1.0) if vectors.dtype == np.float32 else 1.0
        found = product(self.pairs.stored, (self.quadratic / unit, self.linear / unit), spread, is_half)
        found = np.multiply(found if places is None else found[places], unit, dtype=float)
        if self.constant:
            found += self.constant / (1 + is_half) * (vectors.sum(axis=0) - vectors)
        return found


def symmetric_times(matrix: Floats, vectors: Floats) -> Floats:
    """With one vector, the time goes into reading the matrix, so only half of it is read."""
    if vectors.ndim > 1:
        return matrix @ vectors
    from scipy.linalg.blas import dsymv

    return np.asarray(dsymv(1.0, matrix if matrix.flags.f_contiguous else matrix.T, vectors))
