"""The matrix of squared distances, which is formed only while it is small."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ordiflow.model.limits import MOST_SAMPLES_SQUARED
from ordiflow.model.pairs import Pairs, mirrored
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
        """A new array."""
        return mirrored(self.pairs.upper(self._of))

    def times(self, vectors: Floats) -> Floats:
        if not self._is_small:
            return self._condensed_times(vectors, is_half=False)
        if vectors.ndim == 1:
            return symmetric_times(self._upper, vectors)
        return self._upper @ vectors + self._upper.T @ vectors

    def half_times(self, vectors: Floats) -> Floats:
        """The product of a matrix that, with its transpose, adds up to this one: half the work, if large."""
        return self._upper @ vectors if self._is_small else self._condensed_times(vectors, is_half=True)

    @property
    def _is_small(self) -> bool:
        return self.may_be_held and self.pairs.size <= MOST_SAMPLES_SQUARED

    @cached_property
    def _upper(self) -> Floats:
        return self.pairs.upper(self._of)

    def _of(self, distances: Floats, out: Floats | None = None) -> Floats:
        if (self.quadratic, self.linear, self.constant) == (1, 0, 0):
            return np.square(distances, out=out)
        return np.add(distances * (self.quadratic * distances + self.linear), self.constant, out=out)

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
    """With one vector, the time goes into reading the matrix, so only its upper triangle is read."""
    if vectors.ndim > 1:
        return matrix @ vectors
    from scipy.linalg.blas import dsymv

    by_rows = not matrix.flags.f_contiguous
    return np.asarray(dsymv(1.0, matrix.T if by_rows else matrix, vectors, lower=by_rows))
