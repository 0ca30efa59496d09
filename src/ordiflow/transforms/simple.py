"""The transforms that fit no model."""

from functools import partial

import numpy as np

from ordiflow.model.errors import InputError
from ordiflow.model.table import Table
from ordiflow.transforms.cells import (
    as_measurements,
    divide_features,
    divide_samples,
    extremes,
    map_values,
    sums_of_squares,
    zero_share,
)


def relative(table: Table) -> Table:
    return divide_samples(table, table.sample_totals())


def hellinger(table: Table) -> Table:
    return map_values(relative(table), lambda shares: np.sqrt(shares, out=shares))


def chord(table: Table) -> Table:
    return divide_samples(table, np.sqrt(sums_of_squares(table, axis=1)))


def chi_square(table: Table) -> Table:
    totals = table.feature_totals()
    return divide_features(relative(table), np.sqrt(totals / totals.sum()))


def wisconsin(table: Table) -> Table:
    _, maxima = extremes(table, axis=0)
    return relative(divide_features(table, maxima))


def sqrt(table: Table) -> Table:
    table.require_abundances("sqrt", allow_empty=True, allow_gaps=True)
    return map_values(table, np.sqrt)


def log1p(table: Table) -> Table:
    table.require_abundances("log1p", allow_empty=True, allow_gaps=True)
    return map_values(table, np.log1p)


def presence(table: Table) -> Table:
    table.require_abundances("presence", allow_empty=True)
    return map_values(table, np.sign)


def _logarithms(function: np.ufunc, table: Table) -> Table:
    values = np.nan_to_num(table.values, nan=1) if table.has_gaps else table.values
    if values.min() <= 0:
        row, column = np.unravel_index(values.argmin(), table.shape)
        raise InputError(
            f"{table.source}: {function.__name__} needs values above 0, but sample '{table.samples[row]}' "
            f"has {values[row, column]:g} for '{table.features[column]}'. If 0 means not measured, set "
            "`zero_is_missing: true` under `table`. Use log1p or clr for abundances with zeros, or "
            "standardize for values of either sign."
        )
    return as_measurements(table, function(table.dense()))


log, log2, log10 = (partial(_logarithms, function) for function in (np.log, np.log2, np.log10))


def clr(table: Table, pseudocount: float | None = None) -> Table:
    values = shifted_logs(table, choose_pseudocount(table, pseudocount)).dense()
    values -= values.mean(axis=1, keepdims=True)
    return as_measurements(table, values)


def shifted_logs(table: Table, pseudocount: float) -> Table:
    """log(x + pseudocount), less the constant that keeps 0 at 0. Log-ratios do not see that constant."""
    if pseudocount == 0:
        return log(table)
    return map_values(table, np.log1p if pseudocount == 1 else lambda values: np.log1p(values / pseudocount))


def choose_pseudocount(table: Table, asked: float | None) -> float:
    if asked is None and table.is_counts:
        return 1.0
    if asked is not None and not 0 <= asked < np.inf:
        raise InputError(f"pseudocount is {asked:g}, but must be 0 or more. For counts, 1 is usual.")
    if not asked and zero_share(table) > 0:
        smallest = table.stored[table.stored > 0].min()
        reason = "these values are not counts, so 1 cannot be assumed" if asked is None else "0 adds nothing"
        raise InputError(
            f"{table.source}: log-ratios need a pseudocount, since the table has zeros, and {reason}. "
            f"Set one on the data's scale, like half the smallest value: `pseudocount: {smallest / 2:.2g}`."
        )
    if asked and not (table.is_counts and asked <= 1):
        _refuse_swamping(table, asked)
    return float(asked or 0)


def _refuse_swamping(table: Table, pseudocount: float) -> None:
    """Below the pseudocount, log(x + pseudocount) is nearly straight, and ratios are lost."""
    present = table.stored[table.stored > 0]
    if (below := np.count_nonzero(present < pseudocount)) > 0.75 * len(present):
        raise InputError(
            f"{table.source}: the pseudocount {pseudocount:g} swamps the data: it is larger than "
            f"{below / len(present):.0%} of the values above 0, so their ratios would be lost. Set one on "
            f"the data's scale, like half the smallest value: `pseudocount: {present.min() / 2:.2g}`."
        )
