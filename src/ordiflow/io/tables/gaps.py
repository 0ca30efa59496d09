"""What becomes of the cells that have no value."""

from dataclasses import replace

import numpy as np

from ordiflow.io.tables.raw import Axis, RawTable, TableError
from ordiflow.model.errors import InputError, some
from ordiflow.model.matrices import cells_where, dense, stored

POLICIES = ("error", "zero", "keep", "drop_samples", "drop_features")


def missing_policy(table: RawTable) -> str:
    options = table.source.options
    policy: str = options.get("missing", "keep" if options.get("zero_is_missing") else "error")
    if policy == "zero" and options.get("zero_is_missing"):
        raise InputError(
            f"{table.source.name}: `missing: zero` and `zero_is_missing: true` undo each other. Remove one."
        )
    return policy


def with_gaps_settled(table: RawTable) -> RawTable:
    """Takes an oriented table."""
    policy = missing_policy(table)
    if table.source.options.get("zero_is_missing"):
        values = dense(table.values)
        is_number = ~table.columns.index.isin(table.levels)
        table = replace(table, values=np.where((values == 0) & is_number, np.nan, values))
    if np.isfinite(stored(table.values)).all():
        return table
    if len((infinite := cells_where(table.values, np.isinf))[0]):
        raise InputError(f"{_cell(table, *infinite)} is infinite. Correct it.")
    rows, columns = cells_where(table.values, np.isnan)
    if len(rows) == np.prod(table.values.shape):
        raise InputError(f"{table.source.name}: every value is missing. Check the file, and `columns:`.")
    if policy == "keep":
        return table
    if policy.startswith("drop_"):
        axis: Axis = "rows" if policy == "drop_samples" else "columns"
        places = np.unique(rows if axis == "rows" else columns)
        return table.exclude(axis, places, f"has a missing value (missing: {policy})", is_data=True)
    if policy == "zero" and not table.columns.index[np.unique(columns)].isin(table.levels).any():
        np.nan_to_num(stored(table.values), copy=False)
        return table
    more = f", as are {len(rows) - 1:,} more" if len(rows) > 1 else ""
    blank = "blank, NA or 0" if table.source.options.get("zero_is_missing") else "blank or NA"
    message = (
        f"{_cell(table, rows, columns)} is {blank}{more}. Fill it in, or set `missing:` under `table` to "
        "`zero` (if a blank means absent), `keep` (if it means not measured), `drop_samples` or "
        "`drop_features`."
    )
    raise TableError(message, "missing", table)


def _cell(table: RawTable, rows: np.ndarray, columns: np.ndarray) -> str:
    sample, feature = table.rows.index[rows[0]], table.columns.index[columns[0]]
    place = table.place(sample if table.samples_in == "rows" else feature)
    return f"{place}: the value of {some([feature])} in sample {some([sample])}"
