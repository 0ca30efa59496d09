"""A symmetric matrix with a zero diagonal, of which only the pairs above the diagonal are held."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordiflow.model.brief import Brief
from ordiflow.model.limits import MOST_SAMPLES_SQUARED
from ordiflow.model.table import Floats

Positions = NDArray[np.intp]

_CELLS_AT_ONCE = 2**18
# A band this high is mirrored within a core's own cache.
_BAND = 64


def row_offsets(size: int) -> Positions:
    """The pair of samples i < j is at `row_offsets(size)[i] + j` of the condensed form."""
    rows = np.arange(size)
    return rows * (2 * size - rows - 3) // 2 - 1


@dataclass(frozen=True, eq=False, repr=False)
class Pairs(Brief):
    """One value for each pair of samples. Choosing or reordering the samples copies nothing."""

    # The condensed form: 1–2, 1–3, …, 2–3, ….
    stored: Floats
    # Where each sample is among the stored ones, unless they are all there, in order.
    places: Positions | None = None

    @classmethod
    def of(cls, square: Floats) -> "Pairs":
        """From the upper triangle."""
        return cls(np.concatenate([row[i + 1 :] for i, row in enumerate(square)] or [[]], dtype=float))

    @property
    def size(self) -> int:
        return self.stored_size if self.places is None else len(self.places)

    @property
    def stored_size(self) -> int:
        return (1 + isqrt(1 + 8 * len(self.stored))) // 2

    @cached_property
    def offsets(self) -> Positions:
        return row_offsets(self.stored_size)

    @cached_property
    def largest(self) -> float:
        if self.places is None or len(kept := np.unique(self.places)) == self.stored_size:
            return float(self.stored.max(initial=0))
        return max((float(run.max(initial=0)) for run in Pairs(self.stored, kept).runs()), default=0.0)

    def take(self, positions: Any) -> "Pairs":
        return Pairs(self.stored, (np.arange(self.size) if self.places is None else self.places)[positions])

    def at(self, rows: Any, columns: Any) -> Floats:
        """`square()[rows, columns]`, for positions that broadcast."""
        if self.places is not None:
            rows, columns = self.places[rows], self.places[columns]
        if not len(self.stored):
            return np.zeros(np.broadcast(rows, columns).shape)
        first, second = np.minimum(rows, columns), np.maximum(rows, columns)
        return np.where(first == second, 0, self.stored[self.offsets[first] + second])

    def rows(self, positions: Any) -> Floats:
        """`square()[positions]`."""
        everyone = np.arange(self.size)
        positions, step = everyone[positions], 1 + _CELLS_AT_ONCE // max(self.size, 1)
        rows = np.empty((len(positions), self.size))
        for top in range(0, len(rows), step):
            rows[top : top + step] = self.at(positions[top : top + step, None], everyone)
        return rows

    def runs(self) -> Iterator[Floats]:
        """For each sample, its pairs with all the later ones."""
        size, places = self.size, self.places
        if places is None:
            return (self.stored[at + i + 1 : at + size] for i, at in enumerate(self.offsets.tolist()))
        if self.stored_size <= min(2 * size, MOST_SAMPLES_SQUARED):
            square = Pairs(self.stored).square()
            return (square[place].take(places[i + 1 :]) for i, place in enumerate(places.tolist()))
        if (np.diff(places) > 0).all():
            return (self.stored[at + places[i + 1 :]] for i, at in enumerate(self.offsets[places]))
        return (self.at(i, np.arange(i + 1, size)) for i in range(size))

    def condensed(self) -> Floats:
        """Never write to it: it may be the stored array."""
        if self.places is None:
            return self.stored
        condensed = np.empty(self.size * (self.size - 1) // 2)
        for at, run in zip(row_offsets(self.size) + self.size, self.runs(), strict=True):
            condensed[at - len(run) : at] = run
        return condensed

    def square(self) -> Floats:
        """A new array."""
        return mirrored(self.upper(np.positive))

    def upper(self, of: Callable[..., Floats]) -> Floats:
        """A square with `of(pairs, out=…)` above the diagonal, and zeros elsewhere."""
        square = np.zeros((self.size, self.size))
        for i, run in enumerate(self.runs()):
            of(run, out=square[i, i + 1 :])
        return square


def mirrored(upper: Floats) -> Floats:
    """In place: the upper triangle is copied into the empty lower one."""
    for top in range(0, len(upper), _BAND):
        band, below = slice(top, top + _BAND), slice(top + _BAND, None)
        upper[band, band] += upper[band, band].T
        upper[below, band] = upper[band, below].T
    return upper
