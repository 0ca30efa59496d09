"""Telling a separate group of samples from a set of outliers. Clouds are arrays of axes by samples."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtri

from ordiflow.diagnostics.associations import associations
from ordiflow.model.diagnostics import beyond_chance
from ordiflow.model.table import Floats

# More than this share of the samples is a group, however far away.
MOST_STRAYS = 0.2
# Samples come in clumps if their neighbours are this much nearer than in noise.
_CLUMPED = 0.6
# A category divides the samples if it explains this much beyond chance, counted in axes.
_OF_ONE_AXIS, _OF_ALL_AXES = 0.7, 1.2
# Neighbours are sought among this many samples, evenly spaced in id order.
_ENOUGH = 400


def form_groups(cloud: Floats, suspects: NDArray[np.bool_], metadata: pd.DataFrame, seed: int) -> bool:
    """Whether the samples, whitened by the robust fit, are something other than one cloud with a few strays.

    They are if too many lie with the suspects, or if the others fall into groups themselves.
    """
    lengths2 = (cloud**2).sum(axis=0)
    # A suspect that lies off the axes may well be at their centre.
    away = _thinned(cloud[:, suspects & (lengths2 > chdtri(len(cloud), 0.001))], _ENOUGH)
    everyone = _thinned(cloud, 5 * _ENOUGH)
    nearer_a_suspect = _distances2(everyone, away).min(axis=1, initial=np.inf) < (everyone**2).sum(axis=0)
    if max(nearer_a_suspect.mean(), suspects.mean()) > MOST_STRAYS:
        return True
    others = cloud[:, ~suspects]
    return _is_divided(others, metadata[~suspects]) or has_clumps(others, seed)


def has_clumps(cloud: Floats, seed: int) -> bool:
    """Whether the samples gather in clumps or along a curve, beyond what a Gaussian cloud could do."""
    cloud = _thinned(cloud, _ENOUGH)
    noise = [_spacing(each) for each in np.random.default_rng(seed).standard_normal((20, *cloud.shape))]
    return bool(_spacing(cloud) < min(_CLUMPED * np.mean(noise), np.mean(noise) - 2 * np.std(noise)) - 1e-6)


def have_company(cloud: Floats, suspects: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The suspects with others at less than half their distance from the centre: one in a small study."""
    company, needed = np.zeros_like(suspects), int(np.clip(len(suspects) // 50, 1, 4))
    for i in np.flatnonzero(suspects):
        gaps2 = ((cloud - cloud[:, [i]]) ** 2).sum(axis=0)
        company[i] = np.partition(gaps2, needed)[needed] < cloud[:, i] @ cloud[:, i] / 4
    return company


def _is_divided(cloud: Floats, metadata: pd.DataFrame) -> bool:
    links = associations(pd.DataFrame(cloud.T), metadata.select_dtypes("category"))
    if links is None:
        return False
    # Levels with about one sample each explain anything.
    shares = beyond_chance(links[links["chance"] <= 0.5])
    return bool(((shares.max(axis=1) >= _OF_ONE_AXIS) | (shares.sum(axis=1) >= _OF_ALL_AXES)).any())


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
    return cloud[:, :: cloud.shape[1] // (most + 1) + 1]
