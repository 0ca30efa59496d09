"""Long tables, with a row for each record of a feature in a sample."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ordiflow.io.limits import check_shape
from ordiflow.io.source import Source
from ordiflow.io.tables.extras import TOTAL
from ordiflow.io.tables.raw import AXES, RawTable, labelled
from ordiflow.io.text.cells import grid_numbers, refuse_words
from ordiflow.io.text.grid import Grid
from ordiflow.io.text.numbers import compact
from ordiflow.model.errors import InputError, some
from ordiflow.model.matrices import dense
from ordiflow.model.mismatch import spelt_alike


def read_long(source: Source, grid: Grid) -> RawTable:
    """Repeated pairs are summed. Without a value column, rows are counted."""
    from scipy.sparse import coo_array

    roles = _roles(source, grid)
    columns = {i: np.array(cells, dtype=object) for i, cells in grid.all_columns().items()}
    (rows, samples), (places, features) = (pd.factorize(columns[roles[key]]) for key in ("sample", "feature"))
    check_shape(grid.name, len(samples), len(features))
    amounts = np.ones(len(rows))
    if roles.get("value") in grid.merged_columns():
        raise InputError(
            f"{grid.name}: a number in '{grid.labels[roles['value']]}' is merged over several rows, and "
            "would count in each. Unmerge the cells, and give each row its own value."
        )
    if "value" in roles:
        numbers = grid_numbers(source, grid, [roles["value"]], source.options.get("missing") == "zero")
        refuse_words(grid, numbers, [roles["value"]], roles["sample"])
        amounts = dense(numbers).ravel()

    others = {
        grid.labels[i]: cells for i, cells in columns.items() if i not in roles.values() and cells.any()
    }
    table = RawTable(
        compact(coo_array((amounts, (rows, places)), shape=(len(samples), len(features)))),
        labelled(samples, _constant_within(rows, others)),
        labelled(features, _constant_within(places, others)),
        replace(source, name=grid.name),
        "long table",
        samples_in="rows",
        omits_absent=True,
        may_hold_extras=False,
    )
    for axis, key in zip(AXES, ("sample", "feature"), strict=True):
        if blank := int((columns[roles[key]] == "").sum()):
            reason = f"{blank:,} of the {len(rows):,} rows have no {grid.header[roles[key]]}"
            table = table.exclude(axis, table.ids(axis) == "", reason)
        table = table.exclude(axis, table.ids(axis).str.fullmatch(TOTAL), "a total of the others")
    if alike := [*spelt_alike(samples), *spelt_alike(features)]:
        message = (
            f"{some(alike, 6)} are kept apart, but are spelt nearly alike. If that is a slip, correct it."
        )
        table = table.noting("spelt_alike", message, alike, "warning")
    if "value" not in roles:
        return table.noting(
            "long_table", "each row counts as one individual, since no value column is named."
        )
    if repeats := len(rows) - len(np.unique(rows * len(features) + places)):
        return table.noting("long_table", f"{repeats:,} rows repeat a sample and feature, and were summed.")
    return table


def _roles(source: Source, grid: Grid) -> dict[str, int]:
    given = source.options["long"]
    named = {key: str(name) for key, name in given.items() if name} if isinstance(given, Mapping) else {}
    if not {"sample", "feature"} <= named.keys() <= {"sample", "feature", "value"}:
        raise InputError(f"{source.name}: `long` takes the columns `sample`, `feature` and perhaps `value`.")
    if len(set(named.values())) < len(named):
        raise InputError(f"{source.name}: `long` names one column twice. Give each role its own column.")
    return {key: grid.position(name, f"long: {key}") for key, name in named.items()}


def _constant_within(groups: np.ndarray, columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The columns that have one value for each group describe the groups."""
    firsts = np.unique(groups, return_index=True)[1]
    return {name: cells[firsts] for name, cells in columns.items() if (cells[firsts][groups] == cells).all()}
