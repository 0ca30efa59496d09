"""Negative binomial dispersions of genes around one mean each, and their trend (Love et al. 2014)."""

import numpy as np
from scipy.special import digamma

from ordiflow.model.table import Floats
from ordiflow.parallel import map_threads

# Below this a gene is as good as Poisson, and says nothing of the trend.
_LEAST_DISPERSION = 1e-6
_LEAST_MEAN = 0.5
_HALVINGS = 9
_CELLS_AT_ONCE = 2**16


def gene_dispersions(counts: Floats, size_factors: Floats) -> Floats:
    """For counts of genes by samples; 0 for a gene that is not overdispersed."""
    blocks = np.array_split(counts, 1 + counts.size // _CELLS_AT_ONCE)
    return np.concatenate(map_threads(lambda block: _dispersions(block, size_factors), blocks))


def _dispersions(counts: Floats, size_factors: Floats) -> Floats:
    scaled = counts / size_factors
    means = scaled.mean(axis=1, keepdims=True)
    # Two moment estimates must both exceed Poisson noise before the likelihood is consulted.
    floored = np.maximum(means, 1)
    noisy = scaled.var(axis=1, ddof=1) > means[:, 0] * np.mean(1 / size_factors)
    noisy &= ((scaled - floored) ** 2).mean(axis=1) > floored[:, 0]
    dispersions = np.zeros(len(counts))
    dispersions[noisy] = _most_likely(counts[noisy], np.maximum(means[noisy] * size_factors, _LEAST_MEAN))
    return dispersions


def _most_likely(counts: Floats, expected: Floats) -> Floats:
    """Bisect the slope of the likelihood on the log scale, then interpolate within the last bracket."""
    genes, samples = counts.shape
    low, high = np.full(genes, np.log(_LEAST_DISPERSION)), np.full(genes, np.log(max(10, samples)))
    rise, fall = np.zeros(genes), np.zeros(genes)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        slope = _slope(np.exp(middle), counts, expected)
        up = slope > 0
        low, rise = np.where(up, middle, low), np.where(up, slope, rise)
        high, fall = np.where(up, high, middle), np.where(up, fall, -slope)
    share = np.divide(rise, rise + fall, out=np.zeros(genes), where=rise > 0)
    return np.where(rise > 0, np.exp(low + share * (high - low)), 0)


def _slope(dispersions: Floats, counts: Floats, expected: Floats) -> Floats:
    """The derivative of the Cox–Reid adjusted log-likelihood by the log of the dispersion."""
    size = 1 / dispersions[:, None]
    terms = digamma(size) - digamma(counts + size) + np.log1p(expected / size)
    terms += (counts - expected) / (size + expected)
    weights = expected / (size + expected)
    return np.asarray(terms.sum(axis=1) / dispersions + (weights**2).sum(axis=1) / weights.sum(axis=1) / 2)


def parametric_trend(means: Floats, dispersions: Floats) -> Floats | None:
    """(a, b) of dispersion = a + b / mean, refitted without outlying genes; None if no such curve fits."""
    design = np.column_stack([np.ones(len(means)), 1 / means])
    trend: Floats | None = np.array([0.1, 1.0])
    for _ in range(11):
        if (previous := trend) is None:
            break
        ratios = dispersions / (design @ previous)
        ordinary = (ratios > 1e-4) & (ratios < 15)
        trend = _gamma_regression(design[ordinary], dispersions[ordinary], previous)
        if trend is not None and (np.log(trend / previous) ** 2).sum() < 1e-6:
            return trend
    return None


def _gamma_regression(design: Floats, response: Floats, start: Floats) -> Floats | None:
    """Positive coefficients under an identity link, by reweighted least squares."""
    coefficients = start
    for _ in range(100):
        fitted = design @ coefficients
        target = np.linalg.lstsq(design / fitted[:, None], response / fitted)[0]
        if np.allclose(target, coefficients, rtol=1e-9, atol=0):
            return np.asarray(target) if (target > 0).all() else None
        # A step goes at most halfway to 0, so that every fitted dispersion stays positive.
        coefficients = np.maximum(target, coefficients / 2)
    return None


def local_trend(means: Floats, dispersions: Floats, at: Floats) -> Floats:
    """Dispersions at the means `at`, by local quadratic regression of the logs, weighted by the mean."""
    x, y = np.log(means), np.log(dispersions)
    knots = np.linspace(x.min(), x.max(), 50)
    fitted = []
    for knot in knots:
        offsets = x - knot
        reach = max(np.quantile(np.abs(offsets), 0.7), 1e-3)
        weights = np.sqrt(means * np.clip(1 - np.abs(offsets / reach) ** 3, 1e-4, None) ** 3)
        fitted.append(np.linalg.lstsq(np.vander(offsets, 3) * weights[:, None], y * weights)[0][-1])
    return np.asarray(np.exp(np.interp(np.log(at), knots, np.clip(fitted, y.min(), y.max()))))
