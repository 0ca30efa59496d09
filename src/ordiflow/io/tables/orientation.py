"""Whether the samples are a file's rows or its columns. Its shape never decides."""

from collections.abc import Collection
from dataclasses import replace

from ordiflow.io.metadata.sample_names import matched_names
from ordiflow.io.tables.raw import Axis, RawTable, TableError
from ordiflow.model.errors import InputError, some

_OTHER: dict[Axis, Axis] = {"rows": "columns", "columns": "rows"}


def likeliest(table: RawTable, candidates: list[set[str]]) -> set[str]:
    """The first set of ids that names any of the table's rows or columns."""
    names = [*table.rows.index, *table.columns.index]
    return next((ids for ids in candidates if matched_names(names, ids, table.named_by_file)), set())


def oriented(table: RawTable, samples: Collection[str], features: Collection[str]) -> RawTable:
    """With the samples in rows, going by the ids that other files give to samples and to features."""
    axis = _sample_axis(table, samples, features)
    return replace(table if axis == "rows" else table.transposed(), samples_in=axis)


def _sample_axis(table: RawTable, samples: Collection[str], features: Collection[str]) -> Axis:
    def support(axis: Axis) -> int:
        named = matched_names(table.ids(axis), samples, table.named_by_file)
        return len(named) + sum(name in features for name in table.ids(_OTHER[axis]))

    votes = {axis: support(axis) for axis in _OTHER}
    best = max(votes, key=votes.__getitem__)
    # Rows and columns may both be numbered, so a few shared ids prove nothing.
    clear = votes[best] > 2 * votes[_OTHER[best]]
    stated: Axis | None = table.source.options.get("samples_in")
    if stated and clear and not votes[stated]:
        raise InputError(
            f"{table.source.name}: `samples_in` says {stated}, but the ids in the other files show that the "
            f"samples are its {best}. Correct `samples_in`, or remove it."
        )
    if axis := stated or (best if clear else table.samples_in):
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
