"""How much more widely F₂ scatters by chance than among permutations.

It scatters more as the noise gathers in fewer groups, visits or directions, and permutation spreads the noise
evenly. As in the corrections of Box (1954) and of Greenhouse and Geisser (1959), the residuals show how much.
"""

from typing import NamedTuple

import numpy as np

from ordiflow.inference.bases import NEGLIGIBLE
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.permutations import Codes
from ordiflow.inference.robust import Residuals
from ordiflow.inference.strata import group_matrix
from ordiflow.model.table import Floats

# About as many observations as this are enough for the estimate.
_ENOUGH = 200
# These were set by simulation. A ratio of variances counts by its square root, and by this much more
# over the number of clusters that show it, since few of them understate a variance.
_CAUTION, _CAUTION_IN_SERIES, _MOST_CAUTION = 18, 4, 1.3
# For a single contrast, F₂ itself allows for unequal spread, and only its direction is left to fear.
_MOST_CAUTION_FOR_ONE = 0.9
# Caution alone raises the factor no further than the first, nor than 1 plus the second over the number of
# observations that show it. More would hide plain effects among uneven groups.
_CAUTION_UP_TO, _CAUTION_FADES = 2.5, 14
# A term's effect could itself be a small group's noise. It counts as such up to this power of the ratio that
# the residuals show without it, and so not at all where they show nothing.
_CORROBORATED = 6
# With few features, a group can be more variable than its residuals show, if it is small or skewed.
_IF_SMALL, _IF_SKEWED = 1.4, 4
# Up to this, `even` is that of a whole table, whose features average out their skew.
_OF_MANY_FEATURES = 0.2


class _Noise(NamedTuple):
    # One over the degrees of freedom of F₂ as the noise lies, over that if it were spread evenly.
    ratio: float = 1
    even: float = 0
    # How many clusters carry the noise, and how many would if all were alike.
    carriers: float = np.inf
    carriers_by_design: float = np.inf


def excess_scatter(hypothesis: Hypothesis, residuals: Residuals) -> float:
    """A factor of at least 1, which divides the observed F₂ − 1 before it meets the permutations."""
    (reduced, _, full), sample = hypothesis.within_blocks, _Sample(hypothesis, residuals)
    noise = sample.noise_after(full)
    if hypothesis.stratum.has_clusters:
        return _factor(noise.ratio, noise.ratio, _CAUTION_IN_SERIES / noise.carriers, _CAUTION_UP_TO)
    with_effect = sample.noise_after(reduced).ratio if noise.ratio > 1 else 1
    shown, feared = (min(with_effect, max(noise.ratio, 1) ** power) for power in (1, _CORROBORATED))
    up_to = min(_CAUTION_UP_TO, 1 + _CAUTION_FADES / noise.carriers)
    caution = min(_CAUTION / noise.carriers, _MOST_CAUTION_FOR_ONE if hypothesis.df == 1 else np.inf)
    return _factor(shown, feared, caution, up_to) * _unseen(noise, hypothesis)


def _unseen(noise: _Noise, hypothesis: Hypothesis) -> float:
    even, for_each = min(noise.even, 1), noise.carriers_by_design / min(hypothesis.df, 2)
    small = max(1 / max(for_each - 1, 1) - 1 / (hypothesis.stratum.size - 1), 0)
    # Even normal errors leave the noise to fewer carriers than the design has.
    skewed = max(1 / noise.carriers - (1 + 2 * even) / noise.carriers_by_design, 0)
    weight = max(even - _OF_MANY_FEATURES, 0) / (1 - _OF_MANY_FEATURES)
    return float((1 + _IF_SMALL * small) ** even * (1 + _IF_SKEWED * skewed) ** weight)


def _factor(shown: float, feared: float, caution: float, up_to: float) -> float:
    return float(max(1, shown**0.5, min(feared ** (0.5 + min(caution, _MOST_CAUTION)), up_to)))


class _Sample:
    """Enough of the clusters to show how the noise lies."""

    def __init__(self, hypothesis: Hypothesis, residuals: Residuals) -> None:
        self.sandwich, self.stratum, self.residuals = hypothesis.sandwich, hypothesis.stratum, residuals
        self.kept, self.clusters, chances = _sample_of_clusters(hypothesis)
        self.stands_for, self.others = 1 / chances, 1 - np.eye(len(chances))
        self.products, tested = residuals.space.gram_among(self.kept), self.sandwich.contrasts[self.kept]
        self.hat = tested @ tested.T
        self.leverage = np.asarray(np.bincount(self.clusters, self.hat.diagonal()), float)
        self.pairs = self.stands_for @ (self._by_cluster(self.hat**2) * self.others) @ self.stands_for

    def noise_after(self, model: Floats) -> _Noise:
        residuals, stands_for, clusters = self.residuals.of_part(model), self.stands_for, self.clusters
        found, expected = residuals.gram_among(self.kept, self.products), self._expected(residuals)
        scores = self._by_cluster(self.hat * found)
        observed = _mean_square_correlation(
            scores, self._by_cluster(self.hat * expected), self.others, stands_for
        )
        of_features = _mean_square_correlation(
            found, expected, clusters[:, None] != clusters, stands_for[clusters]
        )
        if not (observed > 0 and of_features > 0 and self.pairs > 0):
            return _Noise()
        carried = self.leverage * stands_for
        even = float(of_features * self.pairs / (carried @ self.others @ carried))
        carriers = (_how_many(each, stands_for) for each in (scores.diagonal(), self.leverage))
        return _Noise(observed / even, even, *carriers)

    def _by_cluster(self, products: Floats) -> Floats:
        if not self.stratum.has_clusters:
            return products
        pooling = group_matrix(self.clusters, np.ones(len(self.kept)))
        return np.asarray(pooling @ (pooling @ products).T)

    def _expected(self, residuals: Residuals) -> Floats:
        """The inner products that fitting the model would make of errors that clusters do not share."""
        clusters, codes, kept = self.sandwich.clusters, self.stratum.clusters, self.kept
        every, cells = np.arange(len(codes)), self.stratum.shuffler.cells
        before = np.bincount(codes, self.sandwich.centring(every, every))
        after = before - np.bincount(codes, np.square(residuals.columns).sum(axis=1))
        restored = np.where(after > NEGLIGIBLE, before / np.maximum(after, NEGLIGIBLE), 0)
        errors = clusters.entries(residuals.gram_among) * restored[codes[clusters.rows]]
        means = self.stratum.cell_means[np.unique(cells[kept])]
        fitted = np.hstack([means.T @ np.eye(means.shape[0]), residuals.columns])
        half = fitted[kept] @ self.sandwich.beside(errors, fitted)[kept].T / 2
        return clusters.among(errors, kept) + half + half.T


def _mean_square_correlation(found: Floats, expected: Floats, pairs: np.ndarray, weights: Floats) -> float:
    """Among these pairs, weighted by the variances and beyond what is expected. 0 if none is free to vary."""
    variances = found.diagonal().clip(0) * weights * (expected.diagonal() > 1e-12 * expected.diagonal().max())
    found, expected = _correlations(found), _correlations(expected)
    room = variances @ (np.square(1 - expected**2) * pairs) @ variances
    if room <= NEGLIGIBLE * variances.sum() ** 2:
        return 0.0
    return float(variances @ (np.square(found - expected) * pairs) @ variances / room)


def _correlations(products: Floats) -> Floats:
    variances = products.diagonal()
    scales = np.where(variances > 1e-12 * variances.max(), variances, np.inf) ** -0.5
    return np.asarray(np.clip(products * scales * scales[:, None], -1, 1))


def _how_many(sizes: Floats, stands_for: Floats) -> float:
    """The number of equal sizes that would be as well spread as these."""
    return float((sizes @ stands_for) ** 2 / (sizes**2 @ stands_for))


def _sample_of_clusters(hypothesis: Hypothesis) -> tuple[Codes, Codes, Floats]:
    """Their observations, those renumbered clusters, and each one's chance, which grows with its leverage."""
    clusters, tested = hypothesis.stratum.clusters, hypothesis.sandwich.contrasts
    leverage = np.bincount(clusters, np.square(tested).sum(axis=1))
    wanted, chances = max(12, _ENOUGH * len(leverage) / len(clusters)), np.ones(len(leverage))
    if len(leverage) > wanted:
        chances = np.minimum(1, wanted * (leverage / leverage.mean() + 1) / 2 / len(leverage))
    chosen = np.diff(np.floor(np.r_[0, np.cumsum(chances)] + 0.5)) > 0
    kept = np.flatnonzero(chosen[clusters])
    return kept, (np.cumsum(chosen) - 1)[clusters[kept]], chances[chosen]
