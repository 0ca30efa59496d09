"""Each group's sum of squares around its centroid, for many permutations: all that one factor needs."""

import numpy as np
from numpy.typing import DTypeLike

from ordiflow.inference.permutations import Codes, Orders, members_of
from ordiflow.inference.spaces import (
    CACHED,
    Averaged,
    Condensed,
    Coordinates,
    InnerProducts,
    Space,
    batch_size,
)
from ordiflow.model.limits import MOST_SAMPLES_SQUARED
from ordiflow.model.table import Floats

# Looking up a pair within a group costs as much as this many entries of one group's product.
_PAIR_IF_HELD, _PAIR_IF_CONDENSED = 120, 4000


def within_groups(space: Space, groups: Codes, orders: Orders, dtype: DTypeLike = float) -> Floats:
    """A row for each order. `dtype` is the least precision that will do."""
    if isinstance(space, Coordinates):
        return _by_sums(space, groups, orders)
    sizes, n = np.bincount(groups), len(groups)
    if isinstance(space, Averaged) and n <= min(MOST_SAMPLES_SQUARED, len(orders.rows) * groups.max() / 4):
        space = InnerProducts(space.gram())
    cost = _PAIR_IF_HELD if isinstance(space, InnerProducts) else _PAIR_IF_CONDENSED
    if isinstance(space, InnerProducts | Condensed) and cost * (sizes @ sizes) < n * n * (len(sizes) - 1):
        return _by_pairs(space, groups, orders)
    if isinstance(space, Condensed) and dtype == np.float32:
        from ordiflow.inference.lookups import sums_within

        mean_square = 2 * space.squared_norms.sum() / (n - 1)
        return sums_within(space.cloud.squares, mean_square, groups, orders) / sizes
    return _by_products(space, groups, orders, dtype)


def _by_sums(space: Coordinates, groups: Codes, orders: Orders) -> Floats:
    places, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    starts = np.cumsum(sizes) - sizes

    def within(batch: Codes) -> Floats:
        points = space.points.take(batch.take(places, axis=1), axis=0)
        sums = np.add.reduceat(points, starts, 1)
        squares = np.add.reduceat(np.square(points, out=points), starts, 1)
        return np.asarray(squares.sum(axis=2) - np.square(sums).sum(axis=2) / sizes)

    return orders.map(within, CACHED // space.points.size)


def _by_pairs(space: InnerProducts | Condensed, groups: Codes, orders: Orders) -> Floats:
    norms = space.squared_norms

    def of_group(places: Codes) -> Floats:
        size, (first, second) = len(places), np.triu_indices(len(places), 1)

        def within(batch: Codes) -> Floats:
            pairs = space.gram_at(batch.take(first, axis=1), batch.take(second, axis=1))
            return np.asarray(((size - 1) * norms[batch].sum(axis=1) - 2 * pairs.sum(axis=1)) / size)

        return Orders(orders.rows[:, places], orders.exact).map(within, CACHED // size**2)

    return np.column_stack([of_group(places) for places in members_of(groups)])


def _by_products(space: Space, groups: Codes, orders: Orders, dtype: DTypeLike) -> Floats:
    # The largest group goes last, where it is found by difference.
    rank, sizes = np.argsort(np.argsort(np.bincount(groups), kind="stable")), np.sort(np.bincount(groups))
    ranks, norms = rank[groups].astype(np.min_scalar_type(len(sizes))), space.squared_norms
    others, shares = np.arange(len(sizes) - 1, dtype=ranks.dtype), sizes[:-1] / len(groups)

    def within(batch: Codes) -> Floats:
        dealt = np.empty(batch.shape, ranks.dtype)
        np.put_along_axis(dealt, batch, ranks, axis=1)
        # The points sum to zero. So centring changes nothing but the rounding, which it lessens, and
        # the last group's sum is the opposite of all the others'.
        contrasts = np.subtract(dealt == others[:, None, None], shares[:, None, None], dtype=dtype)
        forms, sums = space.forms(contrasts), (contrasts @ norms.astype(dtype)).T + shares * norms.sum()
        forms = np.column_stack([forms.diagonal(axis1=1, axis2=2), forms.sum(axis=(1, 2))])
        return np.asarray(np.column_stack([sums, norms.sum() - sums.sum(axis=1)]) - forms / sizes)

    size = batch_size(len(groups), len(others))
    return orders.map(within, size, threads=not space.has_own_threads)[:, rank]
