"""The permutations behind every test: all distinct ones if they are few, else seeded random ones."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, groupby, product
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ordiflow.model.table import Floats
from ordiflow.parallel import map_threads, with_progress

# Classes numbered from 0, or positions.
Codes: TypeAlias = NDArray[np.integer[Any]]

# Statistics this close, relative to their size, differ only by rounding.
_TIE = 1e-8
# Positions that one random stream shuffles, whichever thread runs it.
_DRAWN_AT_ONCE = 2**19


@dataclass(frozen=True, eq=False)
class Orders:
    """Each row says which observation takes each place. The first row is the data as they are."""

    rows: Codes
    exact: bool

    def map(self, work: Callable[..., Floats], size: int, *by_order: Floats, threads: bool = True) -> Floats:
        """Join the results of `work`, which gets batches of this many orders and gives a row for each."""
        batches = [slice(start, start + max(1, size)) for start in range(0, len(self.rows), max(1, size))]

        def of_batch(batch: slice) -> Floats:
            return work(self.rows[batch].astype(np.intp), *(each[batch] for each in by_order))

        if threads:
            return np.concatenate(map_threads(of_batch, batches))
        return np.concatenate([of_batch(batch) for batch in with_progress(batches)])


@dataclass(frozen=True, eq=False)
class Shuffler:
    """Exchanges observations within cells. They must be in id order, for the draws to follow the ids."""

    cells: Codes
    permutations: int
    seed: int

    def orders(self, labels: Codes) -> Orders:
        """Permutations against a model that cannot tell places with the same label apart."""
        if self._log_arrangements(labels) > math.log(self.permutations + 1.5):
            return self._random
        rows = []
        for parts in product(*(_arrangements(cell, labels[cell]) for cell in self._members)):
            order = np.arange(len(labels))
            for cell, part in zip(self._members, parts, strict=True):
                order[cell] = part
            rows.append(order)
        return Orders(np.array(rows), exact=True)

    def grid(self) -> tuple[Orders, Orders]:
        """Permutations of two data sets, to be paired each with each: 65 orders give 1,000 pairings.

        Any two pairings are independent, and under the null hypothesis the observed one is like any other,
        so the p-value has the level and the Monte Carlo variance of as many separate permutations.
        """
        n, wanted = len(self.cells), self.permutations + 1
        if self._log_arrangements(np.arange(n)) <= math.log(wanted + 0.5):
            return self.orders(np.arange(n)), Orders(np.arange(n)[None], exact=True)
        root = math.isqrt(wanted)
        height = next((side for side in range(root, root // 2, -1) if wanted % side == 0), root)
        rows = self._draw(height + math.ceil(wanted / height) - 2)
        return Orders(rows[:height], exact=False), Orders(np.vstack([rows[:1], rows[height:]]), exact=False)

    @cached_property
    def _members(self) -> list[Codes]:
        return [cell for cell in members_of(self.cells) if len(cell) > 1]

    @cached_property
    def _random(self) -> Orders:
        return Orders(self._draw(self.permutations), exact=False)

    def _draw(self, count: int) -> Codes:
        n = len(self.cells)
        rows = np.tile(np.arange(n, dtype=np.min_scalar_type(n)), (count + 1, 1))
        size = _DRAWN_AT_ONCE // n + 1
        runs = [np.array(list(run)) for _, run in groupby(self._members, len)]

        def shuffle(start: int) -> None:
            generator = np.random.Generator(np.random.PCG64(self.seed).jumped(start // size))
            part = rows[1 + start : 1 + start + size]
            for cells in runs:
                # NumPy shuffles whole machine words fastest.
                dealt = np.repeat(cells[:, None], len(part), axis=1)
                generator.permuted(dealt, axis=2, out=dealt)
                if cells.shape[1] == n:
                    part[:] = dealt[0]
                else:
                    part[:, cells] = dealt.swapaxes(0, 1)

        map_threads(shuffle, range(0, count, size))
        return rows

    def _log_arrangements(self, labels: Codes) -> float:
        alike = np.bincount(crossed(self.cells, labels))
        return _log_factorials(np.bincount(self.cells)) - _log_factorials(alike)


def chance(statistics: Floats, exact: bool) -> dict[str, Any]:
    """The share of statistics as large as the first, the observed one, which counts itself."""
    count = len(statistics)

    def share_from(value: float) -> float:
        return float(np.mean(statistics >= min(value * (1 - _TIE), value - _TIE)))

    return {
        "p": share_from(statistics[0]) if exact or count > 1 else math.nan,
        "permutations": count if exact else count - 1,
        "exact": exact,
        # Groups of one size can swap labels, so the most extreme arrangement has its equals.
        "smallest_p": share_from(statistics.max()) if exact else 1 / count,
    }


def codes_of(values: NDArray[Any]) -> Codes:
    """Number the distinct values, or the distinct rows of a matrix."""
    if values.ndim > 1:
        rows = np.ascontiguousarray(values + 0.0)  # adding 0.0 turns -0 into 0
        values = rows.view(np.dtype((np.void, rows.strides[0])))[:, 0]
    return np.unique(values, return_inverse=True)[1]


def crossed(first: Codes, second: Codes) -> Codes:
    """Number the combinations that occur."""
    return codes_of(first.astype(np.intp) * (int(second.max()) + 1) + second)


def members_of(codes: Codes) -> list[Codes]:
    return list(np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1]))


def inverse(orders: Codes) -> Codes:
    """The place that each observation takes."""
    places = np.empty(orders.shape, orders.dtype)
    places.ravel()[orders + orders.shape[1] * np.arange(len(orders))[:, None]] = np.arange(orders.shape[1])
    return places


def _log_factorials(counts: Codes) -> float:
    return sum(math.lgamma(count + 1) for count in counts[counts > 1])


def _arrangements(cell: Codes, labels: Codes) -> list[Codes]:
    """Every distinct way to deal the members of a cell to its labels, the present one first."""
    places = np.argsort(labels, kind="stable")
    deals: list[tuple[int, ...]] = [()]
    for size in np.unique(labels, return_counts=True)[1]:
        deals = [
            dealt + hand
            for dealt in deals
            for hand in combinations(sorted(set(range(len(cell))) - set(dealt)), size)
        ]
    return list(cell[places][np.array(deals)][:, np.argsort(places)])
