"""Arithmetic on a table's values that treats dense and sparse alike, and keeps a sparse table sparse."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.model.errors import InputError, some
from ordiflow.model.matrices import with_stored
from ordiflow.model.table import Floats, Table

# Values that differ by less than this share of their size differ only by rounding.
_ROUNDING = 1e-13
_LEAST_RANGE = 1e-140


def map_values(table: Table, function: Callable[[Floats], Floats]) -> Table:
    """Apply a function that leaves 0 as 0."""
    return _with_stored(table, function(table.stored))


def divide_samples(table: Table, divisors: Floats) -> Table:
    if isinstance(table.values, np.ndarray):
        return _with_stored(table, table.values / divisors[:, None])
    return _with_stored(table, table.stored / np.repeat(divisors, np.diff(table.values.indptr)))


def divide_features(table: Table, divisors: Floats) -> Table:
    """A divisor of 0 belongs to a feature with nothing to scale, which is left as it is."""
    divisors = np.where(divisors == 0, 1, divisors)
    if isinstance(table.values, np.ndarray):
        return _with_stored(table, table.values / divisors)
    return _with_stored(table, table.stored / divisors[table.values.indices])


def sums_of_squares(table: Table, axis: int) -> Floats:
    """For each feature (axis 0) or each sample (axis 1)."""
    if isinstance(table.values, np.ndarray):
        return np.asarray(np.einsum("ij,ij->i" if axis else "ij,ij->j", table.values, table.values))
    return np.asarray(map_values(table, np.square).values.sum(axis=axis))


def extremes(table: Table, axis: int) -> tuple[Floats, Floats]:
    """The least and the greatest value of each feature (axis 0) or each sample (axis 1)."""
    low, high = table.values.min(axis=axis), table.values.max(axis=axis)
    return (low.toarray(), high.toarray()) if table.is_sparse else (low, high)


def is_constant(low: Floats, high: Floats) -> NDArray[np.bool_]:
    """Judged by the range, since the standard deviation of equal values need not round to 0."""
    return high - low <= _ROUNDING * np.maximum(np.abs(low), np.abs(high))


def require_scalable(low: Floats, high: Floats, ids: pd.Index, source: str) -> None:
    """Refuse to divide by a standard deviation whose squares round to 0."""
    if (faint := (high - low < _LEAST_RANGE) & ~is_constant(low, high)).any():
        raise InputError(
            f"{source}: the values of {some(ids[faint])} differ by less than {_LEAST_RANGE:g}, too little to "
            "compute with. Give them in another unit, or leave them out."
        )


def zero_share(table: Table) -> float:
    held = table.stored.size if table.is_sparse else np.count_nonzero(table.stored != 0)
    return 1 - int(held) / (table.shape[0] * table.shape[1])


def as_measurements(table: Table, values: Floats) -> Table:
    return replace(table, values=values, kind="measurements")


def _with_stored(table: Table, stored: Floats) -> Table:
    return replace(table, values=with_stored(table.values, stored))


def are_intensities(table: Table) -> bool:
    """A mass spectrometer's typical reading is far above any typical count, cover or share."""
    values = table.stored.ravel(order="K")
    values = values[:: 1 + len(values) // 100_000]
    values = values[values > 0]
    return bool(len(values) and np.median(values) >= (1e5 if table.is_counts else 1e4))
