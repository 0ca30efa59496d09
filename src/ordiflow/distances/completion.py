"""The robust Aitchison distance: zeros are taken as unknown, and a table of low rank is fitted to the rest.

The fit is OptSpace (Keshavan et al. 2010), with the start, the steps and the early stop of vegan 2.7. It
works on the known cells alone, and the completed table is never formed.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ordiflow.distances.euclidean import euclidean
from ordiflow.model.matrices import with_stored
from ordiflow.model.table import Floats, Table
from ordiflow.transforms.compositional import observed_log_ratios

_RANK, _STEPS, _TOLERANCE = 3, 5, 1e-5
_FIRST_STRIDE, _HALVINGS = 0.1, 21
# Up to this many cells, a full decomposition is quicker than an iterative one.
_FEW_CELLS = 20_000


def robust_aitchison(table: Table) -> Floats:
    known = observed_log_ratios(table)
    if known.nnz == np.prod(table.shape) or not known.data.any():
        return euclidean(replace(table, values=known.toarray()))
    samples, features = _completed(known)
    # Centring the completed samples is centring the features' factors.
    points = samples @ np.linalg.qr(features - features.mean(axis=0)).R.T
    return euclidean(Table(points, table.samples, pd.RangeIndex(points.shape[1])))


def _completed(known: csr_array) -> tuple[Floats, Floats]:
    """Factors of the samples and of the features, whose product is close to the known cells."""
    n, p = known.shape
    rank = min(_RANK, n, p)
    unit = np.linalg.norm(known.data) / np.sqrt(known.nnz * rank)
    known = known / unit
    left, right = _leading_vectors(known, rank)
    left, right = left * np.sqrt(n), right * np.sqrt(p)
    core = _best_core(known, left, right)
    for step in range(_STEPS):
        misfit = with_stored(known, _products(known, left @ core, right) - known.data)
        if step and np.sqrt(np.mean(misfit.data**2)) < _TOLERANCE:
            break
        # Gradients, less what would only mix the factors among themselves.
        left_slope, right_slope = misfit @ (right @ core.T), misfit.T @ (left @ core)
        left_slope -= left @ (left.T @ left_slope) / n
        right_slope -= right @ (right.T @ right_slope) / p
        stride = _stride(
            misfit.data,
            _products(known, left_slope @ core, right) + _products(known, left @ core, right_slope),
            _products(known, left_slope @ core, right_slope),
            (left_slope**2).sum() + (right_slope**2).sum(),
        )
        left, right = left - stride * left_slope, right - stride * right_slope
        core = _best_core(known, left, right)
    return left @ core * unit, right


def _leading_vectors(known: csr_array, rank: int) -> tuple[Floats, Floats]:
    """Those that carry nothing are left out: they would be arbitrary."""
    if np.prod(known.shape) <= _FEW_CELLS or min(known.shape) <= 2 * rank:
        _, values, right = np.linalg.svd(known.toarray(), full_matrices=False)
    else:
        from scipy.sparse.linalg import svds

        _, values, right = svds(known, rank, v0=np.random.default_rng(0).standard_normal(min(known.shape)))
    kept = np.flatnonzero(values[:rank] > 1e-7 * values.max())
    # By projection, so that equal samples get equal factors.
    return known @ right[kept].T / values[kept], right[kept].T


def _best_core(known: csr_array, left: Floats, right: Floats) -> Floats:
    """The matrix C for which left @ C @ right.T is nearest to the known cells, by least squares."""
    rank = left.shape[1]
    left_pairs, right_pairs = (
        (each[:, :, None] * each[:, None]).reshape(len(each), -1) for each in (left, right)
    )
    normal = (left_pairs.T @ (with_stored(known, np.ones(known.nnz)) @ right_pairs)).reshape((rank,) * 4)
    normal = normal.transpose(0, 2, 1, 3).reshape(rank**2, rank**2)
    return np.asarray(
        np.linalg.lstsq(normal, (left.T @ (known @ right)).ravel(), 1e-12)[0].reshape(rank, rank)
    )


def _stride(misfit: Floats, linear: Floats, quadratic: Floats, steepness: float) -> float:
    """Halved until the squared misfit falls by half of what the slope promises (Armijo's rule)."""
    stride = _FIRST_STRIDE
    for _ in range(_HALVINGS):
        after = misfit - stride * (linear - stride * quadratic)
        if after @ after - misfit @ misfit <= -stride * steepness:
            break
        stride /= 2
    return stride


def _products(known: csr_array, left: Floats, right: Floats) -> Floats:
    """left @ right.T at the known cells."""
    sizes, total = np.diff(known.indptr), np.zeros(known.nnz)
    for of_samples, of_features in zip(left.T, right.T, strict=True):
        total += np.repeat(of_samples, sizes) * of_features[known.indices]
    return total
