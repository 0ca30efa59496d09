"""Merging samples, such as the runs of one library, into one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ordiflow.cleaning.derive import joined_labels
from ordiflow.cleaning.dropping import noting, rows
from ordiflow.cleaning.selectors import as_list, column_of
from ordiflow.model.errors import InputError, some
from ordiflow.model.findings import Finding, Level
from ordiflow.model.flaws import flaws_of, with_flaws
from ordiflow.model.ids import id_order
from ordiflow.model.study import Study
from ordiflow.model.table import Table

# Each merged sample's id, with the ids of those that it was made from.
Members: TypeAlias = Mapping[str, Sequence[str]]


def merge_samples(study: Study, setting: Mapping[str, Any]) -> Study:
    """By default abundances are summed, and measurements averaged."""
    table = study.table
    how = setting.get("with") or ("sum" if table.kind == "abundances" else "mean")
    if how not in ("sum", "mean"):
        raise InputError(f"`with` cannot be '{how}'. Choose sum or mean.")
    table.require_numbers("merge_samples", allow_gaps=True)
    members = _members(study, as_list(setting.get("by") or []))
    as_read = {
        new: tuple(first for old in olds for first in study.merged.get(old, (old,)))
        for new, olds in members.items()
    }
    merged = replace(
        study, table=_merged(table, members, how), samples=agreed(study.samples, members), merged=as_read
    )
    return noting(merged, *disagreements(study.samples, members))


def agreed(samples: pd.DataFrame, members: Members) -> pd.DataFrame:
    """The merged samples' metadata. A value that is disputed is missing, and a column left empty goes."""
    groups = _grouped(samples, members)
    clashes = groups.nunique() > 1
    frame = groups.first().mask(clashes)
    lost = {
        name: f"'{name}' differs among the samples that merge_samples made one, so they have no value of it. "
        "Use another column, or add this one to `by`."
        for name in frame.columns[frame.isna().all() & clashes.any()]
    }
    frame = rows(frame.drop(columns=list(lost)).reindex(list(members)), np.ones(len(members), dtype=bool))
    return with_flaws(frame, {**flaws_of(samples), **lost})


def disagreements(samples: pd.DataFrame, members: Members) -> Iterator[Finding]:
    """A column that nearly always agrees describes what was merged, so its exceptions are suspect."""
    several = sum(len(olds) > 1 for olds in members.values())
    for name, clashes in (_grouped(samples, members).nunique() > 1).items():
        if len(ids := clashes.index[clashes]):
            is_suspect = 2 * len(ids) <= several
            message = (
                f"'{name}' differs among the samples that were merged into {some(ids)}, so "
                f"{'it has' if len(ids) == 1 else 'these have'} no value of it."
            ) + (" The others agree: check the metadata, or merge by this column too." if is_suspect else "")
            level: Level = "warning" if is_suspect else "note"
            yield Finding("merged_values_differ", level, message, (name, *ids))


def _members(study: Study, by: Sequence[str]) -> dict[str, tuple[str, ...]]:
    if not by:
        raise InputError("it needs `by`: the column whose values name the merged samples.")
    columns = [column_of(study.samples, name, study.samples_source) for name in by]
    for name, column in zip(by, columns, strict=True):
        if column.isna().any():
            raise InputError(
                f"{study.samples_source} has no '{name}' for {some(column.index[column.isna()])}. Fill it "
                f"in, or put `- drop_samples: {{{name}: {{missing: true}}}}` before this step."
            )
    labels = joined_labels(pd.concat(columns, axis=1, ignore_index=True)).iloc[id_order(study.table.samples)]
    groups, ids = labels.index.groupby(labels), labels.cat.categories
    return {name: tuple(groups[name]) for name in ids[id_order(ids)]}


def _merged(table: Table, members: Members, how: str) -> Table:
    """A mean is that of the known values; a sum is missing if one of its parts is."""
    from scipy.sparse import csr_array

    sizes = np.array([len(olds) for olds in members.values()])
    positions = table.samples.get_indexer([old for olds in members.values() for old in olds])
    membership = csr_array((np.ones(len(positions)), positions, [0, *sizes.cumsum()]))
    if table.is_sparse:
        values = (membership @ table.values).sorted_indices()
        values.data /= np.repeat(sizes, np.diff(values.indptr)) if how == "mean" else 1
        values.eliminate_zeros()
    elif how == "sum":
        values = membership @ table.values
    else:
        with np.errstate(invalid="ignore"):
            values = membership @ np.nan_to_num(table.dense()) / (membership @ ~np.isnan(table.dense()))
    return replace(table, values=values, samples=pd.Index(list(members), dtype=object))


def _grouped(samples: pd.DataFrame, members: Members) -> Any:
    into = pd.Series({old: new for new, olds in members.items() for old in olds})
    return samples.loc[into.index].groupby(into, sort=False)
