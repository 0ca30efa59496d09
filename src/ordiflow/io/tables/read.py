"""From the files of a table to one table, with its samples in rows."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ordiflow.io.limits import check_shape
from ordiflow.io.source import Source
from ordiflow.io.tables.clades import are_clades, one_rank
from ordiflow.io.tables.containers import HDF5, read_biom_json, read_hdf5
from ordiflow.io.tables.doubts import with_doubts
from ordiflow.io.tables.extras import without_extras
from ordiflow.io.tables.long import read_long
from ordiflow.io.tables.orientation import likeliest, oriented
from ordiflow.io.tables.programs import STRANDS, of_one_sample, read_delimited
from ordiflow.io.tables.raw import Axis, RawTable, TableError, labelled
from ordiflow.io.text.grid import find_grid
from ordiflow.io.text.lines import read_lines
from ordiflow.io.text.numbers import cells_where, compact, stored
from ordiflow.model.errors import InputError, some, suggestion

_CHOICES = {
    "samples_in": ("rows", "columns"),
    "missing": ("error", "zero", "drop_samples", "drop_features"),
    "kind": ("abundances", "measurements"),
    "decimal": (".", ","),
    "strand": STRANDS,
}
TABLE_OPTIONS = (*_CHOICES, "sheet", "long", "id", "columns", "rank", "label", "layer")


def read_tables(sources: Sequence[Source], samples: list[set[str]], features: list[set[str]]) -> RawTable:
    """`samples` and `features` are what may be their ids in the study's other files, the likeliest first."""
    known = set().union(*samples, *features)
    files = [_read_file(source, known) for source in sources]
    if len(files) > 1 and len({name for file in files for name in file.columns.index}) == 1:
        files = [of_one_sample(file, file.format) for file in files]
    tables = []
    for file in files:
        sample_ids, feature_ids = likeliest(file, samples), likeliest(file, features)
        table = oriented(file, sample_ids, feature_ids)
        check_shape(table.source.name, len(table.rows), len(table.columns))
        if are_clades(table.columns.index):
            tables.append(one_rank(table))
        else:
            tables.append(
                with_doubts(without_extras(table, sample_ids, feature_ids), sample_ids, feature_ids)
            )
    table = _without_missing(tables[0] if len(tables) == 1 else _stacked(tables))
    for kind, ids in ("samples", table.rows.index), ("features", table.columns.index):
        if ids.empty:
            raise InputError(
                f"{table.source.name}: no {kind} are left to read. Check the file and `missing:`."
            )
    return replace(table, values=compact(table.values))


def _read_file(source: Source, known: Collection[str]) -> RawTable:
    for key, choices in _CHOICES.items():
        if (value := source.options.get(key, choices[0])) not in choices:
            raise InputError(f"{source.name}: `{key}` cannot be '{value}'. {suggestion(str(value), choices)}")
    with source.open("FeatureTable") as content:
        if content.head().startswith(HDF5):
            return read_hdf5(source, content)
        if content.head().lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            return read_biom_json(source, content)
        lines = read_lines(source, content)
    if "long" in source.options:
        return read_long(source, find_grid(lines))
    return read_delimited(source, lines, known)


def _stacked(tables: list[RawTable]) -> RawTable:
    """Files with different samples, joined by feature id."""
    from scipy.sparse import csr_array, vstack

    first = tables[0]
    described = pd.concat([table.columns for table in tables])
    described = described[~described.index.duplicated()]
    features, blocks, lacking = described.index, [], set()
    for table in tables:
        refuse_bad_ids(table, "columns")
        if len(table.columns) < len(features) and not table.omits_absent:
            lacking.update(_absent_features(table, features))
        block, places = csr_array(table.values), features.get_indexer(table.columns.index)
        shape = (block.shape[0], len(features))
        blocks.append(csr_array((block.data, places[block.indices], block.indptr), shape=shape))
    rows = pd.concat([table.rows for table in tables])
    check_shape(first.source.name, len(rows), len(features))
    source = replace(first.source, name=f"{first.source.name} and {len(tables) - 1} more")
    excluded: dict[tuple[str, str], dict[str, None]] = {}
    records = [record for table in tables for record in table.excluded]
    for record in records:
        excluded.setdefault((record.kind, record.reason), {}).update(dict.fromkeys(record.ids))
    stacked = replace(
        first,
        values=compact(vstack(blocks)),
        rows=labelled(rows.index, {name: column.array for name, column in rows.items()}),
        columns=described,
        source=source,
        lines=((), ()),
        excluded=tuple(dict.fromkeys(replace(r, ids=tuple(excluded[r.kind, r.reason])) for r in records)),
        findings=tuple({(f.code, f.subjects): f for table in tables[::-1] for f in table.findings}.values()),
    )
    return stacked.exclude(
        "columns", features.isin(lacking), "absent from some files (missing: drop_features)"
    )


def _absent_features(table: RawTable, features: pd.Index) -> list[str]:
    """Those to drop, because this file lacks them."""
    absent = list(features.difference(table.columns.index, sort=False))
    policy = table.source.options.get("missing")
    if policy not in ("zero", "drop_features"):
        raise InputError(
            f"{table.source.name}: lacks {some(absent)}, which the other files have. Is it cut short, "
            "or from another reference? If not, set `missing: zero` or `missing: drop_features`."
        )
    return absent if policy == "drop_features" else []


def _without_missing(table: RawTable) -> RawTable:
    if np.isfinite(stored(table.values)).all():
        return table
    policy = table.source.options.get("missing", "error")
    if len((infinite := cells_where(table.values, np.isinf))[0]):
        raise InputError(f"{_cell(table, *infinite)} is infinite. Correct it.")
    rows, columns = cells_where(table.values, np.isnan)
    if policy == "drop_samples":
        return table.exclude("rows", np.unique(rows), "has a missing value (missing: drop_samples)")
    if policy == "drop_features":
        return table.exclude("columns", np.unique(columns), "has a missing value (missing: drop_features)")
    if policy == "zero" and not table.columns.index[np.unique(columns)].isin(table.levels).any():
        np.nan_to_num(stored(table.values), copy=False)
        return table
    more = f", as are {len(rows) - 1:,} more" if len(rows) > 1 else ""
    message = (
        f"{_cell(table, rows, columns)} is blank or NA{more}. Fill it in, or set `missing:` under `table` to "
        "`zero` (if a blank means absent), `drop_samples` or `drop_features`."
    )
    raise TableError(message, "missing", table)


def _cell(table: RawTable, rows: np.ndarray, columns: np.ndarray) -> str:
    sample, feature = table.rows.index[rows[0]], table.columns.index[columns[0]]
    place = table.place(sample if table.samples_in == "rows" else feature)
    return f"{place}: the value of {some([feature])} in sample {some([sample])}"


def refuse_bad_ids(table: RawTable, axis: Axis) -> None:
    """Takes an oriented table."""
    ids, kind = (table.rows.index, "sample") if axis == "rows" else (table.columns.index, "feature")
    in_rows = (axis == "rows") == (table.samples_in == "rows")
    if "" in ids:
        place = table.place("") if in_rows else f"{table.source.name}, header"
        raise InputError(f"{place}: a {kind} has values but no id. Name it, or remove it.")
    if not ids.is_unique:
        repeated = ids[ids.duplicated()].unique()
        place = table.place(repeated[0]) if in_rows else table.source.name
        others = (
            " If the ids are in another column, name it with `id:` (`id: false` numbers the rows); "
            "if each row is one record, set `long:` (for init, --long)."
        )
        message = f"{place}: duplicate {kind} ids: {some(repeated)}. Rename or merge them."
        raise TableError(message + others * bool(in_rows and table.lines[0]), "repeats", table)
