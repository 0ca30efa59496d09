"""Whether the features vary together along an axis, which noise cannot make them do.

An axis' size does not tell. In a distance, one abundant species makes an axis by itself, and among skewed
abundances such axes are as large as real ones. So each feature is replaced by its ranks, which gives all an
equal say. However an axis was found, it explains no more of the ranks than their own first principal axis
does, and for independent features the size of that is known. The constants were set on
benchmarks/calibrate_axes.py and simulations like it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ordiflow.diagnostics.thinning import MOST_SAMPLES, some_samples
from ordiflow.model.ids import id_order
from ordiflow.model.table import Floats, Table

# A wide table is looked at on fewer samples, down to this many, and no more cells than this are ranked.
_FEWEST_SAMPLES, _CELLS = 100, 150_000
# A feature needs this share of the samples, and two, above its lowest value and below its highest.
_RAREST = 0.05
# Among fewer features than this, what chance gives is found by shuffling.
_FEW_FEATURES = 24
_SHUFFLES = 20
# A pattern may lie in a few features, so this many of the most variable are also tried by themselves.
_SUBSETS = (12, 48, 192, 768, 3072)
# Among thousands of features the noise varies so little that any flaw in its model would count.
_LEAST_EXCESS = 1.2


def supported_axes(scores: pd.DataFrame, table: Table, *, beyond_depth: bool) -> int:
    """The last of these axes that the features follow.

    `beyond_depth` sets aside what a sample's depth, or its scaling, does to all of its features.
    """
    most = int(np.clip(1_000_000 // table.shape[1], _FEWEST_SAMPLES, MOST_SAMPLES))
    scores = scores.iloc[some_samples(scores.index, most)]
    values = _common_features(table.take(table.samples.get_indexer(scores.index)))
    if values.shape[1] < 2 + beyond_depth:
        return 0
    depths = _depths(values) if beyond_depth else np.ones(len(values))
    if beyond_depth and values.shape[1] < _FEW_FEATURES and not _is_beyond_shuffles(values, depths):
        return 0
    values = _by_spread(values / depths[:, None])
    ranks, count = _ranks(values), values.shape[1]
    prevalence = (values > values.min(axis=0)).mean(axis=0)
    sizes = [*(size for size in _SUBSETS if 2 * size <= count), count]
    shared = [_alike_in(prevalence[:size]) if beyond_depth else np.empty((size, 0)) for size in sizes]
    along_depth = _unit(_ranks(depths[:, None])[:, 0]) * (depths.max() > 2 * depths.min())

    axes, last, found = scores.to_numpy().T, 0, np.empty((len(values), 0))
    subsets: list[_Subset] = []
    for number, axis in enumerate(axes - axes.mean(axis=1, keepdims=True), 1):
        subsets = subsets or [_Subset(ranks[:, : len(each)], each, found.shape[1]) for each in shared]
        axis = _unit(axis - found @ (axis @ found))
        if any(subset.follows(axis, along_depth) for subset in subsets):
            # Or strong axes would hide weaker ones.
            ranks = ranks - np.outer(axis, axis @ ranks)
            last, found, subsets = number, np.column_stack([found, axis]), []
    return last


@dataclass(frozen=True, eq=False)
class _Subset:
    """Some features' ranks, from which `earlier` axes have been taken out."""

    ranks: Floats
    # Orthonormal columns: the ways in which depth alone moves the features together.
    shared: Floats
    earlier: int

    @cached_property
    def cloud(self) -> Floats:
        """Far samples are drawn in, or one that is shallow, and so noisy, would make an axis by itself."""
        cloud = self.ranks / np.maximum(np.sqrt(np.einsum("ij,ij->j", self.ranks, self.ranks)), 1e-9)
        cloud -= cloud @ self.shared @ self.shared.T
        squares = np.einsum("ij,ij->i", cloud, cloud)
        cloud /= np.sqrt(np.maximum(squares, max(np.median(squares), 1e-18)))[:, None]
        return np.asarray(cloud - cloud.mean(axis=0))

    @property
    def degrees(self) -> tuple[int, int]:
        """Of freedom, among the samples and among the features."""
        n, p = self.ranks.shape
        return n - 1 - self.earlier, p - self.shared.shape[1] - self.earlier

    def follows(self, axis: Floats, along_depth: Floats) -> bool:
        n, p = self.degrees
        if min(n, p) < 2 or not (total := np.vdot(self.cloud, self.cloud)):
            return False
        # What the axis explains, over what one that is drawn blindly would.
        excess = np.square(axis @ self.cloud).sum() / total * n
        # Depth is never set aside in full, least of all along itself.
        excess /= 1 + 0.5 * (axis @ along_depth) ** 2
        # The most that noise gives any axis (Marchenko and Pastur).
        edge = (1 + np.sqrt(n / p)) ** 2
        if excess > max(edge, _LEAST_EXCESS * max(n / p, 1)):
            return True
        # Less will do if the features are surely correlated, as with many groups, which no one axis shows.
        return bool(excess > max(np.sqrt(edge), _LEAST_EXCESS) and self.is_correlated)

    @cached_property
    def is_correlated(self) -> bool:
        """Whether the squared correlations of all pairs of features add up to more than chance (Schott)."""
        n, p = self.degrees
        by_chance, deviation = 1 / p + (1 - 1 / p) / n, 2 / (n * p) * np.sqrt(1 - 1 / p)
        return bool(_correlation(self.cloud) > by_chance + max(3.5 * deviation, 0.1 * by_chance))


def _correlation(cloud: Floats) -> float:
    """The sum of the squared inner products of all features, over the square of their total."""
    products = cloud @ cloud.T if len(cloud) < cloud.shape[1] else cloud.T @ cloud
    return float(np.vdot(products, products) / (products.trace() ** 2 or 1))


def _is_beyond_shuffles(values: Floats, depths: Floats) -> bool:
    """Among few features, dividing by depth correlates them. Shuffled features show by how much."""

    def correlation(each: Floats) -> float:
        ranks = _ranks(each / _depths(each)[:, None])
        return _correlation(_Subset(ranks, np.full((ranks.shape[1], 1), ranks.shape[1] ** -0.5), 0).cloud)

    rng, even = np.random.default_rng(0), values / depths[:, None]
    least = max(0.1, 1 / values.shape[1])
    noise = [correlation(rng.permuted(even, axis=0)) for _ in range(_SHUFFLES)]
    return bool(correlation(values) > np.mean(noise) + max(3.5 * np.std(noise), least * np.mean(noise)))


def _common_features(table: Table) -> Floats:
    """Dense, and in id order. Ranks of a feature that is nearly constant are as skewed as its values."""
    least = max(2, _RAREST * table.shape[0])
    table = table.take(features=np.asarray((table.values != 0).sum(axis=0)) >= least)
    values = table.dense()[:, id_order(table.features)]
    varies = np.minimum(*((values != end).sum(axis=0) for end in (values.min(axis=0), values.max(axis=0))))
    return np.asarray(values[:, varies >= least])


def _depths(values: Floats) -> Floats:
    """What each sample's abundances share, led by the steadier features but by none alone."""
    if values.min() < 0:
        return np.ones(len(values))
    relative = values / values.mean(axis=0)
    variances = relative.var(axis=0)
    weights = 1 / np.maximum(variances, np.quantile(variances, 0.25))
    depths = relative @ weights / weights.sum()
    return np.asarray(np.where(depths > 0, depths, 1))


def _by_spread(values: Floats) -> Floats:
    """The most variable features first. Of too many, half are the first ones, and half are from all over."""
    variances = values.var(axis=0)
    order = np.argsort(-(variances / variances.max()).round(12), kind="stable")
    half = _CELLS // len(values) // 2
    return values[:, np.append(order[:half], order[half :: max((len(order) - 1) // half, 1)])]


def _ranks(values: Floats) -> Floats:
    """Within each column, centred, and shared by ties. Single precision hides the error of rounding."""
    places = (values - values.min(axis=0)) / np.maximum(np.ptp(values, axis=0), 1e-300)
    lines, n = places.T.astype(np.float32, order="C"), len(values)
    order = lines.argsort(axis=1) + n * np.arange(len(lines))[:, None]
    starts = np.flatnonzero(np.diff(lines.take(order), axis=1, prepend=np.float32(-1)))
    ties = np.diff(starts, append=lines.size)
    ranks = np.empty(lines.size)
    ranks[order.ravel()] = np.repeat(starts % n + (ties - n) / 2, ties)
    return ranks.reshape(lines.shape).T


def _alike_in(prevalence: Floats) -> Floats:
    """Depth moves features of like prevalence alike: the rare ones are missed, and the common ones not."""
    powers = np.vander(prevalence, min(len(prevalence) // 6, 3) + 1)
    directions, sizes, _ = np.linalg.svd(powers, full_matrices=False)
    return np.asarray(directions[:, sizes > 1e-8 * sizes[0]])


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / (np.linalg.norm(vector) or 1))
