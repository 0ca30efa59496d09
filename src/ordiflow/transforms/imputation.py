"""Filling in gaps with what was learnt from a `reference`: by default the table itself.

A feature that the reference lacks altogether, as a fold of a cross-validation may, is filled with 0.
"""

import math
from collections.abc import Iterator

import numpy as np

from ordiflow.model.errors import InputError, some
from ordiflow.model.ids import id_order
from ordiflow.model.table import Floats, Table
from ordiflow.transforms.cells import as_measurements
from ordiflow.transforms.normalise import log_base, medians

_MOST_ROUNDS = 1000
# In standard deviations of a feature.
_SETTLED = 1e-9
_SAMPLES_AT_ONCE = 256
# Up to this size, a full decomposition is quicker than an iterative one.
_SMALL = 250


def half_minimum(table: Table, reference: Table | None = None) -> Table:
    """Half of the amount, on whichever scale the table has."""
    known = (reference or table).dense()
    if base := log_base(table, "half_minimum"):
        return _filled(table, np.fmin.reduce(known, axis=0) - math.log(2, base))
    if (negative := (known < 0).any(axis=0) & np.isnan(table.dense()).any(axis=0)).any():
        raise InputError(
            f"{table.source}: half_minimum needs amounts, but {some(table.features[negative])} have values "
            "below 0. Use `impute: knn`, or give the values before any logarithm was taken."
        )
    return _filled(table, np.fmin.reduce(np.where(known > 0, known, np.nan), axis=0) / 2)


def median(table: Table, reference: Table | None = None) -> Table:
    return _filled(table, medians((reference or table).dense(), axis=0))


def knn(table: Table, reference: Table | None = None, neighbours: int = 5) -> Table:
    """The mean of the nearest samples that have the feature, as scikit-learn's KNNImputer."""
    reference = reference or table
    donors, values = reference.dense()[id_order(reference.samples)], table.dense()
    has_value, means = ~np.isnan(donors), _known_means(reference)
    estimates, distances = np.tile(means, (len(values), 1)), _mean_squares(values - means, donors - means)
    for row, apart, found in zip(values, distances, estimates, strict=True):
        nearest = np.argsort(apart, kind="stable")[: np.isfinite(apart).sum()]
        gaps, reach = np.flatnonzero(np.isnan(row)), 2 * neighbours
        while len(gaps):  # a feature that the closest samples lack too is sought further off
            cells = np.ix_(nearest[:reach], gaps)
            gives = has_value[cells] & (has_value[cells].cumsum(axis=0) <= neighbours)
            sums, counts = donors[cells].sum(axis=0, where=gives), gives.sum(axis=0)
            found[gaps] = np.divide(sums, counts, out=means[gaps], where=counts > 0)
            gaps, reach = gaps[(counts < neighbours) & (reach < len(nearest))], 4 * reach
    return _filled(table, estimates)


def _mean_squares(samples: Floats, others: Floats) -> Iterator[Floats]:
    """Each sample's squared differences from the others, over the features that both have; NaN if none."""
    has_value, others = 1.0 - np.isnan(others), np.nan_to_num(others, copy=False)
    squares = np.square(others)
    for block in np.array_split(samples, 1 + len(samples) // _SAMPLES_AT_ONCE):
        known, values = 1.0 - np.isnan(block), np.nan_to_num(block)
        sums = np.square(values) @ has_value.T - 2 * values @ others.T + known @ squares.T
        shared = known @ has_value.T
        yield from sums / np.where(shared > 0, shared, np.nan)


def _known_means(table: Table) -> Floats:
    return np.asarray(table.feature_totals() / np.maximum(table.known_counts(axis=0), 1))


def pca(table: Table, reference: Table | None = None, axes: int = 2) -> Table:
    """Regularised iterative PCA of the standardised features (missMDA's imputePCA)."""
    reference = reference or table
    if not 0 < axes <= (most := min(reference.shape[0] - 2, reference.shape[1] - 1)):
        raise InputError(
            f"{table.source}: imputing from {axes} axes needs {axes + 2} samples and {axes + 1} features, "
            f"but there are {reference.shape[0]} and {reference.shape[1]}. "
            + (f"Set `axes: {most}`." if most > 0 else "Use `impute: median`.")
        )
    gaps = np.isnan(reference.dense())
    values = np.where(gaps, _known_means(reference), reference.dense())
    for _ in range(_MOST_ROUNDS):
        means, spreads = values.mean(axis=0), values.std(axis=0)
        # The spread of equal values need not round to 0.
        spreads = np.where(spreads > 1e-13 * np.abs(means), spreads, 1)
        scaled = (values - means) / spreads
        loadings, weights = _shrunken_axes(scaled, axes)
        fitted = _predicted(scaled, gaps, loadings, weights)
        values = np.where(gaps, fitted * spreads + means, values)
        if np.abs(fitted - scaled)[gaps].max(initial=0) < _SETTLED:
            break
    fitted = _predicted((table.dense() - means) / spreads, np.isnan(table.dense()), loadings, weights)
    return _filled(table, fitted * spreads + means)


def _shrunken_axes(scaled: Floats, axes: int) -> tuple[Floats, Floats]:
    """The loadings, and the share of each axis' variance that is not noise."""
    n, p = scaled.shape
    products = scaled @ scaled.T if n < p else scaled.T @ scaled
    if len(products) <= max(_SMALL, 10 * axes) or not products.any():
        variances, vectors = np.linalg.eigh(products)
    else:
        from scipy.sparse.linalg import eigsh

        start = np.random.default_rng(0).standard_normal(len(products))
        variances, vectors = eigsh(products, axes + 1, which="LA", v0=start, tol=1e-12)
    variances, vectors = np.maximum(variances[::-1], 1e-300), vectors[:, ::-1][:, :axes]
    left = max(products.trace() - variances[:axes].sum(), 1e-300)
    noise = n * p / min(p, n - 1) * left / ((n - 1 - axes) * (p - axes))
    # The floor keeps a sample with fewer values than axes solvable when the table has no noise.
    noise = max(min(noise, variances[axes]), 1e-12 * variances[0])
    loadings = scaled.T @ vectors / np.sqrt(np.maximum(variances[:axes], noise)) if n < p else vectors
    return loadings, np.maximum(1 - noise / variances[:axes], 0)


def _predicted(scaled: Floats, gaps: np.ndarray, loadings: Floats, weights: Floats) -> Floats:
    """The fit to each sample, whose gaps are solved for so that they equal their own fit."""
    axes = len(weights)
    products = (loadings[:, :, None] * (loadings * weights)[:, None, :]).reshape(-1, axes**2)
    systems = np.eye(axes) - (gaps @ products).reshape(-1, axes, axes)
    scores = np.linalg.solve(systems, (np.where(gaps, 0, scaled) @ loadings)[..., None])[..., 0]
    return np.asarray(scores * weights @ loadings.T)


def _filled(table: Table, estimates: Floats) -> Table:
    values = table.dense()
    return as_measurements(table, np.where(np.isnan(values), np.nan_to_num(estimates), values))
