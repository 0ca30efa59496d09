"""Each group's sum of squares around its centroid, for many permutations: all that one factor needs."""

import numpy as np
from numpy.typing import DTypeLike

from ordiflow.inference.permutations import Codes, Orders, members_of
from ordiflow.inference.spaces import CACHED, Coordinates, InnerProducts, Space, batch_size
from ordiflow.model.table import Floats

# Looking up the pairs within groups gets cheaper with more groups, and a matrix product dearer.
_MANY_GROUPS = 12


def within_groups(space: Space, groups: Codes, orders: Orders, dtype: DTypeLike = float) -> Floats:
    """A row for each order. `dtype` is the least precision that will do."""
    if isinstance(space, Coordinates):
        return _by_sums(space, groups, orders)
    if isinstance(space, InnerProducts) and groups.max() + 1 >= _MANY_GROUPS:
        return _by_pairs(space, groups, orders)
    return _by_products(space, groups, orders, dtype)


def _by_sums(space: Coordinates, groups: Codes, orders: Orders) -> Floats:
    places, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    starts = np.cumsum(sizes) - sizes

    def within(batch: Codes) -> Floats:
        squares, sums = (
            np.add.reduceat(each.take(batch, 0), starts, 1) for each in (space.squared_norms, space.points)
        )
        return np.asarray(squares - np.square(sums).sum(axis=2) / sizes)

    return Orders(orders.rows.take(places, axis=1), orders.exact).map(within, CACHED // space.points.size)


def _by_pairs(space: InnerProducts, groups: Codes, orders: Orders) -> Floats:
    n, norms, entries = len(groups), space.squared_norms, space.matrix.ravel()

    def of_group(places: Codes) -> Floats:
        size, (first, second) = len(places), np.triu_indices(len(places), 1)

        def within(batch: Codes) -> Floats:
            pairs = entries.take((batch * n).take(first, axis=1) + batch.take(second, axis=1))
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
