"""Telling a separate group of samples from a set of outliers. Clouds are arrays of axes by samples."""

import numpy as np
from numpy.typing import NDArray

from ordiflow.diagnostics.robust import CORE
from ordiflow.model.table import Floats

# Samples come in clumps if their neighbours are this much nearer than in a Gaussian cloud.
_CLUMPED = 0.6
# Neighbours are sought among this many samples, evenly spaced in id order.
_ENOUGH = 400


def form_groups(cloud: Floats, suspects: NDArray[np.bool_], seed: int) -> bool:
    """Whether the samples are something other than one cloud with a few strays.

    Either too many lie with the suspects, or the others come in clumps or along a curve themselves.
    `cloud` is whitened by the robust fit.
    """
    everyone, away = _thinned(cloud, 5 * _ENOUGH), _thinned(cloud[:, suspects], _ENOUGH)
    nearer_a_suspect = _distances2(everyone, away).min(axis=1) < (everyone**2).sum(axis=0)
    if max(nearer_a_suspect.mean(), suspects.mean()) >= 1 - CORE:
        return True
    others = _thinned(cloud[:, ~suspects], _ENOUGH)
    noise = np.random.default_rng(seed).standard_normal((5, *others.shape))
    return _spacing(others) < _CLUMPED * float(np.mean([_spacing(gaussian) for gaussian in noise]))


def have_company(cloud: Floats, suspects: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The suspects with another sample at less than a third of their own distance from the centre."""
    company = np.zeros_like(suspects)
    for i in np.flatnonzero(suspects):
        gaps2 = ((cloud - cloud[:, [i]]) ** 2).sum(axis=0)
        company[i] = np.partition(gaps2, 1)[1] < cloud[:, i] @ cloud[:, i] / 9
    return company


def _spacing(cloud: Floats) -> float:
    """The typical distance to the nearest neighbour, once the cloud is whitened."""
    white = np.linalg.svd(cloud - cloud.mean(axis=1, keepdims=True), full_matrices=False)[2]
    gaps2 = _distances2(white, white)
    np.fill_diagonal(gaps2, np.inf)
    return float(np.sqrt(np.median(gaps2.min(axis=1))))


def _distances2(first: Floats, second: Floats) -> Floats:
    squares = (first**2).sum(axis=0)[:, None] + (second**2).sum(axis=0)
    return np.asarray(np.maximum(squares - 2 * first.T @ second, 0))


def _thinned(cloud: Floats, most: int) -> Floats:
    return cloud[:, :: -(-cloud.shape[1] // most)]
