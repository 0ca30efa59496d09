"""Each feature's noise, with help from the others: a few samples say little about one feature's variance.

Features share two things. Their variances scatter around a trend, as in limma (Smyth 2004). And they share a
pattern: which samples are noisier, and how visits are correlated. A feature whose own sandwich estimate does
not fit these falls back on that estimate, and on its few degrees of freedom.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import digamma, fdtrc, polygamma

from ordiflow.inference.bases import NEGLIGIBLE
from ordiflow.inference.effects import Effects, Fit
from ordiflow.inference.sandwich import Sandwich
from ordiflow.model.table import Floats

# This many features show what all share, and this many are simulated; fewer if there are many samples.
_ENOUGH, _SIMULATED, _MOST_CELLS = 2000, 3000, 2**21
# With this many features, each one relies as much on itself as on the rest.
_FEW = 10
_FEATURES_PER_DEGREE, _HIGHEST_DEGREE = 50, 4
# The shares of simulated features that lie below the edges of the classes in which real ones are counted.
_EDGES = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
_MIDDLE = slice(3, 7)
_MOST_OBSERVATIONS, _MOST_SKEWED = 200, 12
# Set by simulation: a feature falls back wholly on itself once a third of those like it are unexpected, and
# residuals understate the errors' skewness.
_CAUTION, _SKEW = 3, 1.5
# Noise this much above that of equal spread lies mostly in the samples that weigh most.
_LOPSIDED = 1.2
# A contrast that is on average this much noisier than with equal spread is so for more than heavy tails.
_WIDER = 1.1


@dataclass(frozen=True, eq=False)
class Moderated:
    """A fit in which every feature varies."""

    fit: Fit
    seed: int

    def test(self) -> tuple[Floats, Floats]:
        """Each feature's moderated F₂, and its p-value."""
        # Where the features agree on how noisy each direction of the term is, directions are made alike.
        variances, directions = np.linalg.eigh(self._covariance_of_term())
        variances = np.maximum(variances, NEGLIGIBLE * variances.max())
        left = variances ** np.sqrt(min(self._doubt + self._likeness, 1))
        contrasts = self._sandwich.contrasts @ directions * np.sqrt(left / variances)
        sandwich = Sandwich(self._sandwich.stratum, self._sandwich.model, contrasts)
        (noise, df, own), estimates = self._noise(contrasts), contrasts.T @ self.fit.points
        f2 = np.square(estimates).sum(axis=0) / noise
        # Noise may lie in one direction: that of a feature with its own pattern, or what all features share.
        together = min(_CAUTION * self._likeness, 1)
        shared = (1 - together) * (left @ left) / left.sum() ** 2 + together
        unevenness = (1 - own) * shared + own * self._unevenness(sandwich, own)
        return f2, fdtrc(1 / unevenness, df, f2 * self._for_skew(sandwich, estimates, f2 / unevenness, own))

    def effects(self, contrasts: Floats) -> Effects:
        errors, df = np.full((2, contrasts.shape[1], self._count), np.nan)
        for i in np.flatnonzero(np.isfinite(contrasts).all(axis=0)):
            noise, df[i], _ = self._noise(contrasts[:, [i]])
            errors[i] = np.sqrt(noise)
        return Effects(contrasts.T @ self.fit.points, errors, df)

    def _noise(self, contrasts: Floats) -> tuple[Floats, Floats, Floats]:
        """The contrasts' summed variance, its degrees of freedom, and how far the feature is on its own."""
        fit, (prior, prior_df), even = self.fit, self._prior, float(np.vdot(contrasts, contrasts))
        noise, share, typical_df, odd = self._compared(contrasts)
        squeezed = self._squeezed(fit.mean_square, prior)
        if contrasts.shape[1] > 1:
            # One wide group hardly shows in the sum. It does in the noisiest contrast, which comes last.
            _, its_share, _, odd_there = self._compared(last := contrasts[:, -1:])
            odd = np.maximum(odd, odd_there) if its_share > _WIDER * np.vdot(last, last) else odd
        own, own_df = np.maximum(odd, self._doubt), min(fit.noise_df(contrasts), typical_df)
        alone, lopsided = own + (1 - own) * self._likeness, odd * (noise > _LOPSIDED * even * fit.mean_square)
        df = 1 / (
            (1 - alone) / (self._df + prior_df)
            + (alone - lopsided) / own_df
            + lopsided / min(own_df, self._fewest_df(contrasts))
        )
        # A group in which a rare feature is absent seems to have no noise, so there is a floor.
        return (1 - own) * share * squeezed + own * np.maximum(noise, min(share, even) * squeezed), df, own

    def _compared(self, contrasts: Floats) -> tuple[Floats, float, float, Floats]:
        """Each feature's own noise; its usual share of the mean square, and usual df; and how odd it is."""
        fit, (prior, prior_df) = self.fit, self._prior
        noise, typical = fit.noise(contrasts), self._simulated.noise(contrasts)
        typical_df, typical = 2 * typical.mean() ** 2 / typical.var(), typical / typical.mean()
        squares = self._simulated.mean_square / self._simulated.mean_square.mean()
        # The mean of ratios is not the ratio of means; the simulation shows by how much.
        share = np.mean(noise[fit.is_noisy] / fit.mean_square[fit.is_noisy]) / np.mean(typical / squares)
        scales = prior_df / np.random.default_rng([self.seed, 1]).chisquare(prior_df, len(typical))
        expected = typical * scales / self._squeezed(squares * scales, 1.0)
        found = noise / (share * self._squeezed(fit.mean_square, prior))
        return noise, share, typical_df, np.minimum(_CAUTION * _unexpected(found, expected), 1)

    def _fewest_df(self, contrasts: Floats) -> float:
        """If a feature's noise is largest where it weighs most, as in the smallest group."""
        contrasts = contrasts if contrasts.shape[1] == 1 else self._sandwich.contrasts
        shares = np.bincount(self._sandwich.stratum.clusters, np.square(contrasts).sum(axis=1)) ** 2
        return max(float((shares.sum() ** 2 / (shares @ shares) - 1) / contrasts.shape[1]), 2)

    def _squeezed(self, mean_squares: Floats, prior: Floats | float) -> Floats:
        prior_df = self._prior[1]
        return (self._df * mean_squares + prior_df * prior) / (self._df + prior_df)

    @cached_property
    def _prior(self) -> tuple[Floats, float]:
        """The trend of the variances with the features' means, and the degrees of freedom it is worth."""
        noisy, half = self.fit.is_noisy, self._df / 2
        logs = np.log(self.fit.mean_square[noisy]) - digamma(half) + np.log(half)
        means = self.fit.responses.mean(axis=0)
        means = (means / max(np.abs(means).max(), np.sqrt(self.fit.mean_square.max()))).round(9)
        ranks = np.searchsorted(np.sort(means[noisy]), means) / len(logs) * 2 - 1
        trend = np.polynomial.legendre.legvander(
            ranks, min(len(logs) // _FEATURES_PER_DEGREE, _HIGHEST_DEGREE)
        )
        fitted = trend @ np.linalg.lstsq(trend[noisy], logs)[0]
        left = len(logs) - trend.shape[1]
        scatter = np.square(logs - fitted[noisy]).sum() / max(left, 1) - polygamma(1, half)
        halves = np.geomspace(0.05, max(left * half, 0.05), 200)
        prior_half = float(np.interp(-scatter, -polygamma(1, halves), halves))
        return np.exp(fitted + (digamma(prior_half) - np.log(prior_half)) * bool(left)), 2 * prior_half

    @cached_property
    def _df(self) -> float:
        """Of a feature's mean square: fewer than the residuals', if some samples are noisier than others."""
        return self._sandwich.df_of(self._covariance)

    @cached_property
    def _covariance(self) -> Floats:
        """The pattern: the blocks of the errors' covariance, for a feature whose mean square is 1."""
        sandwich, clusters = self._sandwich, self._sandwich.clusters
        errors = Sandwich(sandwich.stratum, sandwich.model, self._standardized).adjusted
        seen = clusters.of_product(errors, errors) / errors.shape[1]
        alike = sandwich.centring(clusters.rows, clusters.columns)
        return np.asarray((1 - self._doubt) * seen + self._doubt * alike)

    @cached_property
    def _simulated(self) -> Fit:
        """Normal features that have the shared pattern and nothing else."""
        stratum, clusters = self._sandwich.stratum, self._sandwich.clusters
        root = clusters.with_eigenvalues(self._covariance, lambda values: np.sqrt(values.clip(0)))
        count = max(min(_MOST_CELLS // len(stratum.observations), 1000 + 2 * self._count, _SIMULATED), 200)
        draws = np.random.default_rng(self.seed).standard_normal((stratum.size, count))
        return Fit(self.fit.hypothesis, clusters.times(root, draws)[stratum.observations])

    def _covariance_of_term(self) -> Floats:
        """What the residuals cannot show, such as the noise of a group of one, is taken to be ordinary."""
        clusters, adjusted, errors = self._sandwich.clusters, self._sandwich.adjusted, self._standardized
        excess = clusters.of_product(errors, errors) / errors.shape[1] - self._sandwich.residual
        return np.asarray(np.eye(adjusted.shape[1]) + adjusted.T @ clusters.times(excess, adjusted))

    def _unevenness(self, sandwich: Sandwich, own: Floats) -> Floats:
        """One over the number of directions in which a feature's own noise lies, as in Greenhouse–Geisser."""
        result, wanted = np.ones(self._count), np.flatnonzero(self.fit.is_noisy & (own > 0.001))
        if sandwich.contrasts.shape[1] == 1:
            return result
        for some in np.array_split(wanted, len(wanted) * sandwich.contrasts.size // _MOST_CELLS + 1):
            scores = _scores(sandwich, self.fit.residuals[:, some])
            covariances = scores.mT @ scores
            traces = covariances.trace(axis1=1, axis2=2)
            squares = np.square(covariances).sum(axis=(1, 2))
            result[some] = np.divide(squares, traces**2, out=np.ones(len(some)), where=squares > 0)
        return result

    def _for_skew(self, sandwich: Sandwich, estimates: Floats, t2: Floats, own: Floats) -> Floats:
        """A factor of at most 1 for F₂, from the skewness that the features share (after Hall 1992).

        A sample that misses the rare large values has a low mean and a low variance at once.
        """
        if (k := len(estimates)) > _MOST_SKEWED:
            return np.ones(self._count)
        errors = self._standardized[:, :: -(-self._standardized.size * k * k // _MOST_CELLS)]
        scores = _scores(sandwich, errors).reshape(-1, k)
        second, third = (_pairs(scores).T @ each / errors.shape[1] for each in (np.ones(len(scores)), scores))
        pairs, spread = _pairs(estimates.T), np.maximum(_pairs(estimates.T) @ second, 1e-100)
        skewness = ((pairs @ third) * estimates.T).sum(axis=1) / spread**1.5 * (1 - self._doubt)
        # Against a known variance the long tail misleads, and against the feature's own the short one.
        is_own = own + (1 - own) * self._df / (self._df + self._prior[1])
        excess = np.maximum(_SKEW * skewness * (1 / 6 - is_own / 2) * np.sqrt(t2), 1e-9)
        return np.asarray(np.square(np.log1p(excess) / excess))

    @cached_property
    def _likeness(self) -> float:
        """The features' mean squared correlation. As far as they are alike, many are no better than one."""
        leverage = np.linalg.norm(self._sandwich.adjusted, axis=1)
        kept = np.argsort(-leverage.round(9), kind="stable")[:_MOST_OBSERVATIONS]
        simulated = self._simulated.residuals / np.sqrt(self._simulated.mean_square)
        found, expected = (
            (scores := each[kept] * leverage[kept, None]) @ scores.T / each.shape[1]
            for each in (self._standardized, simulated)
        )
        clusters = self._sandwich.stratum.clusters[kept]
        apart = clusters[:, None] != clusters
        room = found.diagonal() @ apart @ found.diagonal()
        return min(float(np.square(found - expected)[apart].sum() / room), 1) if room > 0 else 1.0

    @cached_property
    def _standardized(self) -> Floats:
        """The residuals of enough features, from the least to the most variable."""
        order = np.argsort(self.fit.mean_square)[-int(self.fit.is_noisy.sum()) :]
        chosen = order[:: -(-len(order) // _ENOUGH)]
        return np.asarray(self.fit.residuals[:, chosen] / np.sqrt(self.fit.mean_square[chosen]))

    @property
    def _doubt(self) -> float:
        """Few features cannot show that they share anything."""
        return float(1 / (1 + ((self.fit.is_noisy.sum() - 1) / _FEW) ** 2))

    @property
    def _count(self) -> int:
        return int(self.fit.responses.shape[1])

    @property
    def _sandwich(self) -> Sandwich:
        return self.fit.hypothesis.sandwich


def _scores(sandwich: Sandwich, residuals: Floats) -> Floats:
    """What each cluster adds to the error of each contrast: (feature, cluster, contrast)."""
    members, adjusted = sandwich.clusters.members, sandwich.adjusted
    return np.concatenate([residuals[each].mT @ adjusted[each] for each in members]).transpose(1, 0, 2)


def _pairs(rows: Floats) -> Floats:
    """The products of each two columns."""
    return (rows[:, :, None] * rows[:, None]).reshape(len(rows), -1)


def _unexpected(found: Floats, simulated: Floats) -> Floats:
    """For each value, the share of those like it that the simulation cannot account for."""
    edges = np.quantile(simulated, _EDGES)
    classes = np.searchsorted(edges, found)
    counts = np.bincount(classes, minlength=len(edges) + 1)
    expected = np.diff(np.r_[0, _EDGES, 1]) * len(found)
    noise = 2 * np.sqrt(1 + len(found) / len(simulated))
    own = 1 - (expected + noise * np.sqrt(expected)) / np.maximum(counts, 1)
    # If the middle is short of features, odd ones are so common that some land there by chance.
    lack = (
        1 - (counts[_MIDDLE].sum() + noise * np.sqrt(expected[_MIDDLE].sum() / 2)) / expected[_MIDDLE].sum()
    )
    return np.asarray(np.maximum(own, max(lack, 0))[classes])
