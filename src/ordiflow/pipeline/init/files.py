"""The user's files, with whatever options it takes to read them."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ordiflow.io.source import Source, as_sources
from ordiflow.io.study import read_study
from ordiflow.io.tables.raw import RawTable, TableError, may_be_abundances
from ordiflow.io.tables.read import TABLE_OPTIONS
from ordiflow.io.text.lines import sheet_names
from ordiflow.model.errors import InputError, some
from ordiflow.model.matrices import cells_where, stored
from ordiflow.model.study import Study
from ordiflow.pipeline.init.draft import Draft
from ordiflow.pipeline.init.nature import are_closed, are_intensities

File = dict[str, Any]
_ABOUT_SAMPLES = re.compile(r"sample|site|plot|relev|station|env|header|meta|design", re.IGNORECASE)


@dataclass
class Files:
    """Each as the config's mapping of `path` and options."""

    table: File
    samples: list[File]
    features: list[File]
    tree: list[File]
    # Why the table has options that the user did not give.
    reasons: list[str] = field(default_factory=list)

    def read(self) -> tuple[Study, RawTable]:
        sources = as_sources(self.table, Path(), TABLE_OPTIONS)
        return read_study(sources, self.samples, self.features, self.tree, {}, Path())

    def set(self, key: str, value: Any, reason: str) -> None:
        self.table[key] = value
        self.reasons.append(reason)

    def as_draft(self, folder: Path) -> Draft:
        """With paths from that folder."""
        draft = Draft()
        draft.add("", "table", _as_written(self.table, folder), " ".join(self.reasons))
        for key, files in ("samples", self.samples), ("features", self.features), ("tree", self.tree):
            if written := [_as_written(file, folder) for file in files]:
                draft.add("", key, written if len(written) > 1 else written[0])
        return draft


def _as_written(file: File, folder: Path) -> Any:
    given = file["path"] if isinstance(file["path"], list) else [file["path"]]
    # Only folders are resolved: a link to a file keeps its own name, which may be a sample's.
    whole = [Path(path).expanduser() for path in given]
    paths = [Path(os.path.relpath(p.parent.resolve() / p.name, folder.resolve())).as_posix() for p in whole]
    path = paths if len(paths) > 1 else paths[0]
    return path if len(file) == 1 else file | {"path": path}


def settle(files: Files) -> tuple[Study, RawTable]:
    """Read the study, choosing the metadata's sheets, and options for faults that have a likely cure."""
    for file in *files.samples, *files.features:
        sheets = sheet_names(Source(Path(file["path"]), str(file["path"])))
        if len(sheets) > 1 and "sheet" not in file:
            return _with_a_sheet(files, file, sheets)
    try:
        study, raw = files.read()
    except TableError as error:
        if error.fault == "missing" and "missing" not in files.table:
            files.set("missing", *_for_blanks(error.table))
        elif error.fault == "unlike":
            reason = f"{some(error.subjects)} are unlike the rest. If they are data, move them to `data:`."
            files.set("metadata", [*files.table.get("metadata", ()), *error.subjects], reason)
        elif error.fault == "repeats" and _has_no_ids(files, error.table):
            files.set("id", False, "No column names the samples, so the rows are numbered.")
        else:
            raise
        return settle(files)
    if any(each.code == "numbers_as_ids" and each.level == "warning" for each in study.findings):
        files.set("id", False, "The first column holds fractions, not ids, so the rows are numbered.")
        return settle(files)
    return study, raw


def _with_a_sheet(files: Files, file: File, sheets: Sequence[str]) -> tuple[Study, RawTable]:
    """The first that shares ids with the table, among those not in use."""
    used = [other.get("sheet") for other in (files.table, *files.samples) if other is not file]
    for_samples = any(file is other for other in files.samples)
    ordered = sorted(sheets, key=lambda name: bool(_ABOUT_SAMPLES.search(name)) != for_samples)
    free, errors = [name for name in ordered if name not in used], []
    # The features need the one free sheet, so the table's own must describe the samples.
    if for_samples and len(free) == 1 and any(other["path"] == file["path"] for other in files.features):
        free = [name for name in ordered if name in used]
    for sheet in free or ordered:
        file["sheet"] = sheet
        try:
            return settle(files)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _for_blanks(table: RawTable) -> tuple[str, str]:
    held, (samples, features) = stored(table.values), table.values.shape
    rows, columns = cells_where(table.values, np.isnan)
    present, share = held[held > 0], len(rows) / (samples * features)
    zeros = samples * features - len(rows) - len(present)
    like_abundances = features >= 15 or share >= 0.3 or (present == np.rint(present)).all()
    # Nearly all different, as an instrument's readings are, and counts and covers are not.
    is_continuous = len(np.unique(present)) > 0.7 * len(present) and not are_closed(table.values)
    are_readings = are_intensities(table.values) or (share < 0.4 and is_continuous)
    if like_abundances and not are_readings and share >= 0.1 and len(rows) > zeros and not (held < 0).any():
        return "zero", f"{share:.0%} of the cells are blank. `missing: zero` reads them as absences."
    lost = {"samples": len(np.unique(rows)), "features": len(np.unique(columns))}
    kind = "samples" if lost["samples"] / samples < lost["features"] / features else "features"
    is_costly = min(lost["samples"] / samples, lost["features"] / features) > 0.1
    if are_intensities(table.values) or (is_costly and (are_readings or not may_be_abundances(table))):
        blank = f"{len(rows):,} cell(s) are blank: not measured."
        return "keep", f"{blank} If they mean absent, write `missing: zero`."
    return f"drop_{kind}", (
        f"{len(rows):,} cell(s) have no value. `missing: drop_{kind}` leaves out the {lost[kind]:,} {kind} "
        "that they are in; if a blank means absent, write `missing: zero`."
    )


def _has_no_ids(files: Files, table: RawTable) -> bool:
    """A first column of a few groups, or of fractions, is data. A few repeats among ids are a mistake."""
    ids = table.rows.index
    alone = not files.samples and "id" not in files.table and isinstance(files.table["path"], str | Path)
    has_features = len(table.columns) > 1 and table.columns.index.is_unique
    if not (alone and table.samples_in == "rows" and has_features):
        return False
    return bool(2 * ids.nunique() <= len(ids) or ids.str.fullmatch(r"-?\d*[.,]\d+").mean() > 0.5)
