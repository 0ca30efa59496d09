"""A reweighted minimum covariance determinant, deterministic and batched so that it is cheap to simulate.

A cloud is an array of axes by samples. Every function also takes a stack of clouds.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtr, chdtri

from ordiflow.model.table import Floats

# The share of the samples that the first fit rests on, and the χ² coverage that lets others back in.
CORE, COVERAGE = 0.75, 0.975
_CONCENTRATION_STEPS = 3
# Keeps the covariance of identical samples invertible. Clouds are whitened, so it needs no scale.
_RIDGE = 1e-9


@dataclass(frozen=True, eq=False)
class Fit:
    center: Floats
    covariance: Floats
    distance2: Floats


def fit_robustly(cloud: Floats) -> Fit:
    """The bulk of a whitened cloud, whose groups have each been moved to their median."""
    axes, n = cloud.shape[-2:]
    size = min(n, max(int(np.ceil(CORE * n)), (n + axes + 1) // 2))
    # Whitening hides a clump of outliers from the first start, but it then lies along an axis of its own.
    spread = np.median(np.abs(cloud), axis=-1, keepdims=True) + _RIDGE
    first, second = (_concentrate(cloud, _norms2(start), size) for start in (cloud, cloud / spread))
    first_is_tighter = np.linalg.slogdet(first.covariance)[1] <= np.linalg.slogdet(second.covariance)[1]
    raw = np.where(first_is_tighter[..., None], first.distance2, second.distance2)
    return _fit(cloud, raw <= chdtri(axes, 1 - COVERAGE), COVERAGE)


def from_centers(cloud: Floats, groups: NDArray[np.intp], center: Callable[..., Floats] = np.mean) -> Floats:
    """Each sample, measured from the centre of its own group."""
    moved = np.empty_like(cloud)
    for group in np.unique(groups):
        members = cloud[..., groups == group]
        moved[..., groups == group] = members - center(members, axis=-1, keepdims=True)
    return moved


def pooled_root(residuals: Floats, degrees: int) -> Floats:
    """The Cholesky factor of the covariance. Solving by it whitens, and leaves the first axis first."""
    covariance = residuals @ residuals.mT / degrees
    return np.asarray(np.linalg.cholesky(covariance + 1e-14 * np.eye(residuals.shape[-2])), dtype=float)


def _concentrate(cloud: Floats, distance2: Floats, size: int) -> Fit:
    """Refit on the nearest samples, which lowers the determinant each time (Rousseeuw and Van Driessen)."""
    for _ in range(_CONCENTRATION_STEPS):
        edge = np.partition(distance2, size - 1, axis=-1)[..., size - 1, None]
        fit = _fit(cloud, distance2 <= edge * (1 + 1e-9), size / cloud.shape[-1])
        distance2 = fit.distance2
    return fit


def _fit(cloud: Floats, kept: NDArray[np.bool_], coverage: float) -> Fit:
    """The mean and covariance of the kept samples, widened by what trimming takes from a Gaussian."""
    axes = cloud.shape[-2]
    weights = kept / kept.sum(axis=-1, keepdims=True)
    center = cloud @ weights[..., None]
    centered = cloud - center
    widening = coverage / chdtr(axes + 2, chdtri(axes, 1 - coverage))
    covariance = widening * (centered * weights[..., None, :]) @ centered.mT + _RIDGE * np.eye(axes)
    distance2 = np.einsum("...an,...an->...n", np.linalg.inv(covariance) @ centered, centered)
    return Fit(center, covariance, distance2)


def _norms2(cloud: Floats) -> Floats:
    return np.asarray(np.einsum("...an,...an->...n", cloud, cloud))
