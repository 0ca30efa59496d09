"""Sums of squares of a centred cloud of points under many permutations at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ordiflow.inference.permutations import Codes, Orders, inverse, members_of
from ordiflow.model.distances import Distances
from ordiflow.model.table import Floats
from ordiflow.ordination.clouds import Cloud, DistanceCloud, TableCloud
from ordiflow.parallel import map_threads

# Looking up the pairs within groups gets cheaper with more groups, and a matrix product dearer.
_MANY_GROUPS = 12
_PANEL = 192
# Numbers handled in one step by work that should stay in the processor's cache.
CACHED = 2**17


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Points with few axes, one row for each."""

    points: Floats

    @property
    def squared_norms(self) -> Floats:
        return np.asarray(np.square(self.points).sum(axis=1))

    def mapped(self, combine: Callable[[Floats], Floats]) -> "Coordinates":
        """The points that a linear map of the rows, such as averaging by unit, makes of these."""
        return Coordinates(combine(self.points))

    def forms(self, contrasts: Floats) -> Floats:
        """Inner products of k contrasts of the points, for each of b sets: (k, b, n) gives (b, k, k)."""
        k, b, n = contrasts.shape
        projected = (contrasts.reshape(-1, n) @ self.points).reshape(k, b, -1)
        return projected.transpose(1, 0, 2) @ projected.transpose(1, 2, 0)

    def within_groups(self, groups: Codes, orders: Orders) -> Floats:
        """Each group's sum of squares around its centroid, for each order."""
        parts = []
        for batch in orders.batches(CACHED // self.points.size):
            sums = np.square(_group_sums(self.points, groups, batch)).sum(axis=2)
            parts.append(_group_sums(self.squared_norms, groups, batch) - sums / np.bincount(groups))
        return np.concatenate(parts)


@dataclass(frozen=True, eq=False)
class InnerProducts:
    """Points known by Gower's matrix, in which imaginary axes count negatively. Methods as in Coordinates."""

    matrix: Floats

    @property
    def squared_norms(self) -> Floats:
        return self.matrix.diagonal().copy()

    def mapped(self, combine: Callable[[Floats], Floats]) -> "InnerProducts":
        return InnerProducts(np.ascontiguousarray(combine(combine(self.matrix).T)))

    def forms(self, contrasts: Floats) -> Floats:
        k, b, n = contrasts.shape
        flat = contrasts.reshape(-1, n)
        # The matrix is symmetric, so one triangle, at half the work, gives half of each form.
        product = np.empty_like(flat)
        for start in range(0, n, _PANEL):
            end = start + _PANEL
            panel = self.matrix[start:end, :end].copy()
            panel[:, start:] /= 2
            np.matmul(flat[:, :end], panel.T, out=product[:, start:end])
        half = product.reshape(k, b, n).transpose(1, 0, 2) @ contrasts.transpose(1, 2, 0)
        return half + half.transpose(0, 2, 1)

    def within_groups(self, groups: Codes, orders: Orders) -> Floats:
        sizes, norms = np.bincount(groups), self.squared_norms
        if len(sizes) >= _MANY_GROUPS:
            return self._within_by_pairs(groups, orders)
        parts = []
        for batch in orders.batches(batch_size(len(groups), len(sizes) - 1)):
            is_member = groups[inverse(batch)] == np.arange(len(sizes) - 1)[:, None, None]
            indicators = is_member.astype(float)
            forms, sums = self.forms(indicators), (indicators @ norms).T
            # The points sum to zero, so the last group's sum is the opposite of all the others'.
            forms = np.column_stack([forms.diagonal(axis1=1, axis2=2), forms.sum(axis=(1, 2))])
            parts.append(np.column_stack([sums, norms.sum() - sums.sum(axis=1)]) - forms / sizes)
        return np.concatenate(parts)

    def squared_distances(self) -> Floats:
        norms = self.squared_norms
        return np.asarray(np.maximum(norms[:, None] + norms - 2 * self.matrix, 0))

    def _within_by_pairs(self, groups: Codes, orders: Orders) -> Floats:
        n, norms, entries = len(groups), self.squared_norms, self.matrix.ravel()

        def within(places: Codes) -> Floats:
            first, second = np.triu_indices(len(places), 1)
            parts = []
            for batch in Orders(orders.rows[:, places], orders.exact).batches(CACHED // len(places) ** 2):
                pairs = (batch * n).take(first, axis=1) + batch.take(second, axis=1)
                parts.append(
                    (len(places) - 1) * norms[batch].sum(axis=1) - 2 * entries.take(pairs).sum(axis=1)
                )
            return np.asarray(np.concatenate(parts) / len(places))

        return np.column_stack(map_threads(within, members_of(groups)))


Space: TypeAlias = Coordinates | InnerProducts


def space_of(cloud: Cloud) -> Space:
    """Whichever form makes the permutations cheaper."""
    if isinstance(cloud, TableCloud) and 2 * cloud.transposed.size < cloud.size:
        return Coordinates(cloud.dense())
    return InnerProducts(cloud.gram())


def gower(distances: Distances) -> InnerProducts:
    return InnerProducts(DistanceCloud.of(np.square(distances.values)).gram())


def sum_of_squares(space: Space, basis: Floats | None = None) -> float:
    """In all, or as far as these orthonormal columns explain it."""
    if basis is None:
        return float(space.squared_norms.sum())
    return float(space.forms(basis.T[:, None]).trace(axis1=1, axis2=2)[0]) if basis.size else 0.0


def batch_size(n: int, contrasts: int) -> int:
    """How many permutations share one pass over the matrix: enough to keep the processor busy."""
    return max(768, 2**19 // n) // contrasts


def _group_sums(values: Floats, groups: Codes, orders: Codes) -> Floats:
    sizes = np.bincount(groups)
    members = orders.take(np.argsort(groups, kind="stable"), axis=1)
    return np.asarray(np.add.reduceat(values.take(members, axis=0), np.cumsum(sizes) - sizes, axis=1))
