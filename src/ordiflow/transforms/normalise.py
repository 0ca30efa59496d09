"""Bringing samples of intensities to one level, that of a `reference`: by default the table itself."""

import warnings
from typing import Any

import numpy as np

from ordiflow.catalogue.transforms import transforms_in
from ordiflow.model.errors import InputError, some
from ordiflow.model.table import Floats, Table
from ordiflow.transforms.cells import as_measurements


def median(table: Table, reference: Table | None = None) -> Table:
    """Amounts are divided, as by limma's normalizeMedianValues, and logarithms are shifted."""
    own = medians(table.dense(), axis=1)
    usual = own if reference is None else medians(reference.dense(), axis=1)
    if log_base(table, "median"):
        return as_measurements(table, table.dense() - (own - usual.mean())[:, None])
    _refuse(table, ~(own > 0), "median divides by each sample's median, which is not above 0")
    return as_measurements(table, table.dense() * (np.exp(np.log(usual).mean()) / own)[:, None])


def pqn(table: Table, reference: Table | None = None) -> Table:
    """Each sample's dilution is the median of its ratios to the median sample."""
    values, usual = table.dense(), medians((reference or table).dense(), axis=0)
    if log_base(table, "pqn"):
        return as_measurements(table, values - medians(values - usual, axis=1)[:, None])
    ratios = np.divide(values, usual, out=np.full(table.shape, np.nan), where=(values > 0) & (usual > 0))
    dilutions = medians(ratios, axis=1)
    _refuse(table, np.isnan(dilutions), "pqn needs values above 0 that most samples share, but finds none")
    return as_measurements(table, values / dilutions[:, None])


def quantile(table: Table, reference: Table | None = None) -> Table:
    """As limma's normalizeQuantiles: a sample with gaps is spread over all the quantiles, and ties stay."""
    _refuse(table, table.known_counts(axis=1) < 2, "quantile needs two values, but finds fewer")
    shares = np.linspace(0, 1, table.shape[1])
    ordered = (np.sort(row[~np.isnan(row)]) for row in (reference or table).dense())
    usual = np.mean([np.interp(shares, np.linspace(0, 1, len(row)), row) for row in ordered], axis=0)
    values = np.full(table.shape, np.nan)
    for row, result in zip(table.dense(), values, strict=True):
        known = ~np.isnan(row)
        result[known] = np.interp((mean_ranks(row[known]) - 1) / (known.sum() - 1), shares, usual)
    return as_measurements(table, values)


def medians(values: Floats, axis: int) -> Floats:
    """Of the known values; NaN where there is none."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.asarray(np.nanmedian(values, axis=axis))


def _refuse(table: Table, faulty: Any, problem: str) -> None:
    if faulty.any():
        raise InputError(
            f"{table.source}: {problem} in {some(table.samples[faulty])}. If 0 means not measured, set "
            "`zero_is_missing: true` under `table`; otherwise drop these samples, or the transform."
        )


def log_base(table: Table, method: str) -> float | None:
    """The base if the values are logarithms, or None if they are amounts. Centred features are neither."""
    steps = transforms_in(table.history)
    if centring := [step.name for step in steps if step.centres_features]:
        raise InputError(
            f"{table.source}: {method} needs amounts or their logarithms, and {centring[0]} leaves neither. "
            f"Put {method} before {centring[0]}."
        )
    return next((step.log_base for step in reversed(steps) if step.log_base), None)


def mean_ranks(values: Floats) -> Floats:
    """From 1. Tied values share their mean rank."""
    _, tie, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(sizes) - (sizes - 1) / 2)[tie])
