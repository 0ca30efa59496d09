"""Whether the samples are a file's rows or its columns. Its shape never decides."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from ordiflow.io.metadata.sample_names import matched_names
from ordiflow.io.tables.feature_names import are_unmistakable
from ordiflow.io.tables.raw import Axis, RawTable, TableError
from ordiflow.io.text.grid import is_running_number
from ordiflow.model.errors import InputError, some

_OTHER: dict[Axis, Axis] = {"rows": "columns", "columns": "rows"}
_ENDS = 100


def likeliest(table: RawTable, candidates: list[set[str]]) -> set[str]:
    """The first set of ids that names any of the table's rows or columns; names beat as many numbers."""
    counts = ((ids, max(_named(table, axis, ids) for axis in _OTHER)) for ids in candidates)
    matching = ((ids, count) for ids, count in counts if count)
    first, most = next(matching, (set(), 0))
    if not is_running_number(first):
        return first
    return next((ids for ids, count in matching if count >= most and not is_running_number(ids)), first)


def _named(table: RawTable, axis: Axis, known: Collection[str]) -> int:
    """How many of these ids are known. Only those at the ends tell whether they may be names of files."""
    ids = table.ids(axis).tolist()
    if len(ids) <= 2 * _ENDS or matched_names([*ids[:_ENDS], *ids[-_ENDS:]], known, table.named_by_file):
        return len(matched_names(ids, known, table.named_by_file))
    return _found(table.ids(axis), known)


def _found(ids: pd.Index, known: Collection[str]) -> int:
    if len(known) < len(ids) / 4:
        return sum(name in ids for name in known)
    return sum(map(known.__contains__, ids.tolist()))


def oriented(table: RawTable, samples: Collection[str], features: Collection[str]) -> RawTable:
    """With the samples in rows, going by the ids that other files give to samples and to features."""
    axis = _sample_axis(table, samples, features)
    return replace(table if axis == "rows" else table.transposed(), samples_in=axis)


def _votes(table: RawTable, samples: Collection[str], features: Collection[str]) -> dict[Axis, int]:
    """For each axis, how many ids show that it holds the samples. A row counter shows nothing."""
    rows: dict[Axis, int] = {"rows": 0, "columns": 0}
    if not table.counted:
        rows = {"rows": _named(table, "rows", samples), "columns": _found(table.rows.index, features)}
    columns = {"columns": _named(table, "columns", samples), "rows": _found(table.columns.index, features)}
    return {axis: rows[axis] + columns[axis] for axis in _OTHER}


def _sample_axis(table: RawTable, samples: Collection[str], features: Collection[str]) -> Axis:
    stated: Axis | None = table.source.options.get("samples_in")
    # The numbers 1 to n match by chance, so they count only if names do not, and never against the user.
    votes = _votes(table, *(() if is_running_number(ids) else ids for ids in (samples, features)))
    if not stated and not any(votes.values()):
        votes = _votes(table, samples, features)
    best = max(votes, key=votes.__getitem__)
    # Rows and columns may both be numbered, so a few shared ids prove nothing.
    clear = votes[best] > 2 * votes[_OTHER[best]]
    if stated and clear and not votes[stated] and not all(map(str.isdigit, table.ids(best))):
        raise InputError(
            f"{table.source.name}: `samples_in` says {stated}, but the ids in the other files show that the "
            f"samples are its {best}. Correct `samples_in`, or remove it."
        )
    # Lineages and sequences are features.
    by_form = (_OTHER[axis] for axis in _OTHER if are_unmistakable(table.ids(axis)))
    if axis := stated or (best if clear else table.samples_in or next(by_form, None)):
        return axis
    why = (
        "the ids of both are found in the other files" if any(votes.values()) else "no other file names them"
    )
    message = (
        f"{table.source.name}: cannot tell if the samples are its rows ({some(table.rows.index, 3)}) or its "
        f"columns ({some(table.columns.index, 3)}), since {why}. Say which with `samples_in: rows` or "
        "`samples_in: columns` under `table` (for init, --samples-in)."
    )
    raise InputError(message) if any(votes.values()) else TableError(message, "orientation", table)
