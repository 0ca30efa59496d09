"""From the files of a table to one table, with its samples in rows."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.io.limits import check_shape
from ordiflow.io.rds import Phyloseq, is_from_r, read_rds
from ordiflow.io.source import Source
from ordiflow.io.tables.bracken import comparable
from ordiflow.io.tables.clades import has_ranks, one_rank, refuse_nested, refuse_other_depths
from ordiflow.io.tables.containers import HDF5, read_biom_json, read_hdf5
from ordiflow.io.tables.doubts import with_doubts
from ordiflow.io.tables.extras import Described, without_extras
from ordiflow.io.tables.gaps import POLICIES, missing_policy, with_gaps_settled
from ordiflow.io.tables.humann import community_totals
from ordiflow.io.tables.long import read_long
from ordiflow.io.tables.objects import is_numeric, read_numbers, read_phyloseq
from ordiflow.io.tables.orientation import likeliest, oriented
from ordiflow.io.tables.programs import STRANDS, of_one_sample, read_delimited
from ordiflow.io.tables.raw import Axis, RawTable, TableError, labelled
from ordiflow.io.text.grid import find_grid
from ordiflow.io.text.lines import Lines, lines_of_frame, read_lines
from ordiflow.io.text.numbers import DECIMAL_MARKS, compact
from ordiflow.model.errors import InputError, some, suggestion
from ordiflow.model.findings import Exclusion
from ordiflow.model.matrices import dense, stored

_CHOICES: dict[str, tuple[Any, ...]] = {
    "samples_in": ("rows", "columns"),
    "missing": POLICIES,
    "zero_is_missing": (False, True),
    "kind": ("abundances", "measurements"),
    "decimal": DECIMAL_MARKS,
    "strand": STRANDS,
}
# `dropped` is no key of the config: it lists the features that cleaning will drop anyway.
_NAMES = ("sheet", "long", "id", "columns", "data", "metadata", "dropped", "rank", "ranks", "label", "layer")
TABLE_OPTIONS = (*_CHOICES, *_NAMES)


def read_tables(
    sources: Sequence[Source], samples: list[set[str]], features: list[set[str]], described: Described
) -> RawTable:
    """`samples` and `features` are what may be their ids in the study's other files, the likeliest first."""
    known = set().union(*samples, *features)
    shared = {"described": [name for columns in described.values() for name in columns]}
    files = [_read_file(replace(source, options={**source.options, **shared}), known) for source in sources]
    if len(files) > 1 and len({name for file in files for name in file.columns.index}) == 1:
        files = [of_one_sample(file, file.format) for file in files]
    tables = []
    for file in files:
        sample_ids, feature_ids = likeliest(file, samples), likeliest(file, features)
        table = community_totals(oriented(file, sample_ids, feature_ids))
        check_shape(table.source.name, len(table.rows), len(table.columns))
        refuse_nested(table)
        if not has_ranks(table):
            table = without_extras(table, sample_ids, feature_ids, described)
            table = with_doubts(table, sample_ids, feature_ids)
        tables.append(table)
    tables = comparable(tables)
    table = tables[0] if len(tables) == 1 else _stacked(tables)
    table = with_gaps_settled(one_rank(table, len(tables) > 1) if all(map(has_ranks, tables)) else table)
    for kind, ids in ("samples", table.rows.index), ("features", table.columns.index):
        if ids.empty:
            raise InputError(
                f"{table.source.name}: no {kind} are left to read. Check the file and `missing:`."
            )
    has_gaps = np.isnan(stored(table.values).min(initial=0))
    return replace(table, values=dense(table.values) if has_gaps else compact(table.values))


def _read_file(source: Source, known: Collection[str]) -> RawTable:
    for key, choices in _CHOICES.items():
        if (value := source.options.get(key, choices[0])) not in choices:
            raise InputError(f"{source.name}: `{key}` cannot be '{value}'. {suggestion(str(value), choices)}")
    if source.frame is not None:
        table = _read_frame(source, source.frame, known)
        return replace(table, samples_in=table.samples_in or "rows")
    with source.open("FeatureTable") as content:
        if is_from_r(content):
            held = read_rds(source, content)
            if isinstance(held, Phyloseq):
                return read_phyloseq(source, held)
            return _read_frame(source, held, known)
        if content.head().startswith(HDF5):
            return read_hdf5(source, content)
        if content.head().lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            return read_biom_json(source, content)
        lines = read_lines(source, content)
    return _read_text(source, lines, known)


def _read_frame(source: Source, frame: pd.DataFrame, known: Collection[str]) -> RawTable:
    if is_numeric(frame) and not source.options.keys() & {"long", "id", "columns"}:
        return read_numbers(source, frame, known)
    return _read_text(source, lines_of_frame(source, frame), known)


def _read_text(source: Source, lines: Lines, known: Collection[str]) -> RawTable:
    if "long" in source.options:
        return read_long(source, find_grid(lines))
    return read_delimited(source, lines, known)


def _pooled(records: list[Exclusion]) -> tuple[Exclusion, ...]:
    """What several files dropped for one reason is one record."""
    pooled: dict[tuple[str, str], Exclusion] = {}
    for record in records:
        if earlier := pooled.get((record.kind, record.reason)):
            totals = record.totals and {
                name: record.totals.get(name, 0) + (earlier.totals or {}).get(name, 0)
                for name in {*record.totals, *(earlier.totals or ())}
            }
            record = replace(record, ids=tuple(dict.fromkeys(earlier.ids + record.ids)), totals=totals)
        pooled[record.kind, record.reason] = record
    return tuple(pooled.values())


def _stacked(tables: list[RawTable]) -> RawTable:
    """Files with different samples, joined by feature id."""
    from scipy.sparse import csr_array, vstack

    first = tables[0]
    if len(by_kind := {has_ranks(table): table.source.name for table in tables}) > 1:
        raise InputError(
            f"{by_kind[True]}: lists clades at several ranks, but {by_kind[False]} does not. "
            "Under `table`, give files of one kind."
        )
    refuse_other_depths(tables)
    described = pd.concat([table.columns for table in tables])
    described = described[~described.index.duplicated()]
    features, blocks, lacking = described.index, [], set()
    for table in tables:
        refuse_bad_ids(table, "columns")
        if len(table.columns) < len(features) and not table.omits_absent:
            lacking.update(_absent_features(table, features))
            table = _with_gaps(table, features) if missing_policy(table) == "keep" else table
        block, places = csr_array(table.values), features.get_indexer(table.columns.index)
        shape = (block.shape[0], len(features))
        blocks.append(csr_array((block.data, places[block.indices], block.indptr), shape=shape))
    rows = pd.concat([table.rows for table in tables])
    check_shape(first.source.name, len(rows), len(features))
    source = replace(first.source, name=f"{first.source.name} and {len(tables) - 1} more")
    stacked = replace(
        first,
        values=compact(vstack(blocks)),
        rows=labelled(rows.index, {name: column.array for name, column in rows.items()}),
        columns=described,
        source=source,
        lines=((), ()),
        tree=None,
        excluded=_pooled([record for table in tables for record in table.excluded]),
        findings=tuple({(f.code, f.subjects): f for table in tables[::-1] for f in table.findings}.values()),
    )
    return stacked.exclude(
        "columns", features.isin(lacking), "absent from some files (missing: drop_features)", is_data=True
    )


def _with_gaps(table: RawTable, features: pd.Index) -> RawTable:
    values = np.full((len(table.rows), len(features)), np.nan)
    values[:, features.get_indexer(table.columns.index)] = dense(table.values)
    return replace(table, values=values, columns=table.columns.reindex(features))


def _absent_features(table: RawTable, features: pd.Index) -> list[str]:
    """Those to drop, because this file lacks them."""
    absent = list(features.difference(table.columns.index, sort=False))
    policy = missing_policy(table)
    if policy not in ("zero", "keep", "drop_features"):
        raise InputError(
            f"{table.source.name}: lacks {some(absent)}, which the other files have. Is it cut short, "
            "or from another reference? If not, set `missing:` to `zero`, `keep` or `drop_features`."
        )
    return absent if policy == "drop_features" else []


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
