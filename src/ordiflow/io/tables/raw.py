"""A table on its way in, whose ids may still repeat and whose cells may still be missing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from ordiflow.io.source import Source
from ordiflow.model.errors import InputError, some
from ordiflow.model.findings import Exclusion, Finding, Level
from ordiflow.model.matrices import dense, known_sums, stored
from ordiflow.model.table import Floats, Kind
from ordiflow.model.tree import Tree

Axis = Literal["rows", "columns"]
AXES: tuple[Axis, Axis] = ("rows", "columns")
_BINOMIAL = re.compile(r"[A-Z][a-z]+[ _.][a-z]{2,}")
_ABBREVIATION = re.compile(r"[A-Za-z][a-z]{1,2}")


@dataclass(frozen=True, eq=False)
class RawTable:
    """`rows` and `columns` are indexed by id and hold, as text, what the file says about each.

    Once the table is oriented its rows are the samples, and `samples_in` tells how the file had them.
    """

    values: Any
    rows: pd.DataFrame
    columns: pd.DataFrame
    source: Source
    format: str
    samples_in: Axis | None = None
    # Whether the file lists only the features that it found, so that the others are 0.
    omits_absent: bool = False
    # Whether a person may have put totals or descriptions among the numbers.
    may_hold_extras: bool = True
    # Whether the samples are named after files, such as BAM files.
    named_by_file: bool = False
    # Whether the ids of the file's rows only count them, although another column names them.
    counted: bool = False
    # How many of the file's columns of numbers are cut off from the rest by text, at the left and the right.
    margins: tuple[int, int] = (0, 0)
    # The file's columns in which one number is merged over several rows.
    merged: tuple[str, ...] = ()
    # The ids of the file's rows, and the numbers of their lines.
    lines: tuple[Sequence[str], Sequence[int]] = ((), ())
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # If the format tells.
    kind: Kind | None = None
    # If the file holds one too.
    tree: Tree | None = None
    excluded: tuple[Exclusion, ...] = ()
    findings: tuple[Finding, ...] = ()

    def ids(self, axis: Axis) -> pd.Index:
        return (self.rows if axis == "rows" else self.columns).index

    def line(self, axis: Axis, position: int) -> Floats:
        return dense(self.values[[position]] if axis == "rows" else self.values[:, [position]]).ravel()

    def transposed(self) -> "RawTable":
        values = self.values.T if isinstance(self.values, np.ndarray) else self.values.T.tocsr()
        return replace(self, values=values, rows=self.columns, columns=self.rows)

    def without(self, axis: Axis, positions: Any) -> "RawTable":
        kept = np.ones(len(self.ids(axis)), dtype=bool)
        kept[positions] = False
        if kept.all():
            return self
        if axis == "rows":
            return replace(self, values=self.values[kept], rows=self.rows[kept])
        return replace(self, values=self.values[:, kept], columns=self.columns[kept])

    def exclude(self, axis: Axis, positions: Any, reason: str, *, is_data: bool = False) -> "RawTable":
        """Drop samples (rows) or features (columns) of an oriented table, on the record.

        Only what `is_data` counts as part of the input, and as a loss.
        """
        ids = tuple(name or "(no id)" for name in self.ids(axis)[positions])
        if not ids:
            return self
        totals = None
        if is_data:
            lost = self.values[positions] if axis == "rows" else self.values[:, positions]
            samples = ids if axis == "rows" else self.ids("rows")
            totals = pd.Series(known_sums(lost, 1), list(samples), float).groupby(level=0).sum().to_dict()
        record = Exclusion(ids, "sample" if axis == "rows" else "feature", "read", reason, totals=totals)
        return replace(self.without(axis, positions), excluded=(*self.excluded, record))

    def noting(self, code: str, message: str, subjects: Any = (), level: Level = "note") -> "RawTable":
        # What was set aside is metadata, of which a report shows only what the config names.
        kind = "metadata" if code == "not_analysed" else "data"
        finding = Finding(code, level, f"In {self.source.path.name}, {message}", tuple(subjects), kind=kind)
        return replace(self, findings=(*self.findings, finding))

    def place(self, name: str) -> str:
        line = dict(zip(*self.lines, strict=True)).get(name)
        unit = "row" if self.format == "workbook" else "line"
        return self.source.name if line is None else f"{self.source.name}, {unit} {line}"


class TableError(InputError):
    """A fault that an option can mend. It carries the table, from which `init` judges how."""

    def __init__(
        self,
        message: str,
        fault: Literal["orientation", "missing", "repeats", "unlike"],
        table: RawTable,
        subjects: Sequence[str] = (),
    ) -> None:
        super().__init__(message)
        self.fault, self.table, self.subjects = fault, table, subjects


def ask(table: RawTable, names: Sequence[str], why: str) -> TableError:
    listed = ", ".join(names[:20])
    message = (
        f"{table.source.name}: cannot tell if the numbers of {some(names)} are data, since they are {why}. "
        f"Say which under `table`: `metadata: [{listed}]` keeps them out of the analysis, and "
        f"`data: [{listed}]` takes them in."
    )
    return TableError(message, "unlike", table, names)


def labelled(ids: Any, notes: Mapping[str, Any] | None = None) -> pd.DataFrame:
    return pd.DataFrame(dict(notes or {}), index=pd.Index(np.fromiter(ids, object, len(ids)), dtype=object))


def may_be_abundances(table: RawTable) -> bool:
    """Takes an oriented table. Counts or species are, even with no absences."""
    if kind := table.source.options.get("kind", table.kind):
        return bool(kind == "abundances")
    held, names = stored(table.values), table.columns.index[:200]
    are_species = sum(map(bool, map(_BINOMIAL.match, names))) >= 0.7 * len(names)
    # Measurements may be whole numbers too, but no taxa are called alt, pH, har and oxy.
    are_abbreviated = sum(map(bool, map(_ABBREVIATION.fullmatch, names))) > 0.5 * len(names)
    are_counts = len(names) >= 4 and not (are_abbreviated or (held < 0).any() or (held % 1 > 0).any())
    return are_species or are_counts or evidently_abundances(table.values)


def evidently_abundances(values: Any) -> bool:
    """Not negative, and with many absences, equal totals, or a great many whole numbers to a sample."""
    held = stored(values)
    if (held < 0).any():
        return False
    present = held[held > 0]
    if len(present) <= 0.8 * values.shape[0] * values.shape[1]:
        return True
    totals = known_sums(values, 1)
    closed = values.shape[0] > 1 and np.allclose(totals, totals[0], rtol=1e-3)
    return bool(closed or (values.shape[1] >= 50 and (present == np.rint(present)).all()))
