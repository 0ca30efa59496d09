"""Cutoffs that the most extreme sample of a clean Gaussian table rarely passes.

Rotating the samples of such a table leaves its distribution alone. So, whatever its covariance and
however the axes were chosen, its whitened scores are distributed like those of plain noise, and the
cutoffs depend only on the number of samples and axes, and on the eigenvalues that are left over.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainccinv, fdtri, ndtr, ndtri

from ordiflow.diagnostics.robust import fit_robustly, from_centers, pooled_root
from ordiflow.model.ordination import Ordination
from ordiflow.model.table import Floats

# For the robust and the orthogonal distance. The classical ones, the most sensitive to a single outlier,
# get twice as much. That makes 3% in all, which leaves room under 5% for the approximations.
LEVEL = 0.005
# The level lies beyond the simulated tables. The tail of their largest tenth leads there, as a power law.
_SIMULATIONS, _BATCH, _TAIL = 300, 50, 0.1


def classical_cutoff(n: int, axes: int, degrees: int) -> float:
    """A squared Mahalanobis distance is exactly a scaled beta variable (Wilks); Bonferroni does the rest."""
    return float(degrees * (1 - 1 / n) * betainccinv(axes / 2, (degrees - axes) / 2, 2 * LEVEL / n))


def robust_cutoff(sizes: NDArray[np.intp], axes: int, seed: int) -> float:
    """By simulation, for groups of these sizes.

    A large study is simulated at a smaller size and scaled by the F quantile of a new observation. That
    errs high, since the robust fit comes closer to that distribution as samples are added.
    """
    shared = np.sort(sizes[sizes > 1])
    groups = np.repeat(np.arange(len(shared)), shared)[: max(120, 10 * axes)]
    simulated = _simulate(tuple(groups.tolist()), axes, seed)
    return simulated * _new_observation(shared.sum(), axes) / _new_observation(len(groups), axes)


def orthogonal_cutoff(distances: Floats, spectrum: Floats, degrees: int) -> float:
    """What the eigenvalues beyond the retained axes allow, if the distances' own spread agrees."""
    n = len(distances)
    shares = np.zeros(degrees)
    shares[: len(spectrum)] = spectrum[:degrees] / spectrum[:degrees].sum()
    share = _bisect(lambda limit: _exceeds(shares - limit) < LEVEL / n, shares.mean(), shares.max())
    return max(float(np.sqrt(share * (1 - 1 / n) * (distances @ distances))), spread_cutoff(distances, n))


def eigenvalues_after(ordination: Ordination, axes: int, distances: Floats) -> Floats:
    """Those that the ordination does not hold are taken as large as they can be, which raises the cutoff.

    None exceeds the last that is held, nor the size at which one axis alone would spread the orthogonal
    distances more than they are: the MAD of a χ²₁ variable is about 0.4.
    """
    known = ordination.eigenvalues[ordination.eigenvalues > 0].to_numpy()
    unknown = max(ordination.total_inertia - known.sum(), 0)
    if axes < len(known) and unknown < 1e-6 * known[-1]:
        return np.asarray(known[axes:])
    by_spread = _mad(distances**2) / 0.4 / np.mean(distances**2) * (unknown + known[axes:].sum())
    count = int(np.clip(unknown / max(min(known[-1], by_spread), 1e-9 * known[0]), 1, len(distances)))
    return np.concatenate([known[axes:], np.full(count, unknown / count or known[-1])])


def spread_cutoff(distances: Floats, n: int) -> float:
    """From the median and MAD of distance^(2/3), which is close to Gaussian (Wilson and Hilferty)."""
    roots = distances ** (2 / 3)
    return float((np.median(roots) - ndtri(LEVEL / n) * _mad(roots) / ndtri(0.75)) ** 1.5)


def _mad(values: Floats) -> float:
    return float(np.median(np.abs(values - np.median(values))))


@lru_cache(maxsize=64)
def _simulate(labels: tuple[int, ...], axes: int, seed: int) -> float:
    rng, groups, largest = np.random.default_rng(seed), np.array(labels), []
    for _ in range(_SIMULATIONS // _BATCH):
        residuals = from_centers(rng.standard_normal((_BATCH, axes, len(groups))), groups)
        white = np.linalg.inv(pooled_root(residuals, len(groups) - len(set(labels)))) @ residuals
        largest.append(fit_robustly(from_centers(white, groups, np.median)).distance2.max(axis=-1))
    logs = np.sort(np.log(largest), axis=None)[-int(_TAIL * _SIMULATIONS) - 1 :]
    return float(np.exp(logs[0] + (logs[1:] - logs[0]).mean() * np.log(_TAIL / LEVEL)))


def _new_observation(n: int, axes: int) -> float:
    return float((n * n - 1) / (n * (n - axes)) * fdtri(axes, n - axes, 1 - LEVEL / n))


def _exceeds(weights: Floats) -> float:
    """The chance that Σ weight × χ²₁ is positive, by Barndorff-Nielsen's saddlepoint formula."""
    if weights.max() <= 1e-12:
        return 0.0
    point = _bisect(lambda t: (weights / (1 - 2 * t * weights)).sum() > 0, 0, 0.5 / weights.max())
    slack = 1 - 2 * point * weights
    w = np.sqrt(max(np.log(slack).sum(), 1e-12))
    u = point * np.sqrt(2 * ((weights / slack) ** 2).sum())
    return float(ndtr(-w - np.log(u / w) / w))


def _bisect(is_past: Callable[[float], bool], low: float, high: float) -> float:
    for _ in range(36):
        middle = (low + high) / 2
        low, high = (low, middle) if is_past(middle) else (middle, high)
    return high
