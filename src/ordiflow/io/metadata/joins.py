"""A table joined by id to what describes its samples and its features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import PureWindowsPath

import pandas as pd

from ordiflow.io.metadata.column_types import Reading
from ordiflow.io.metadata.files import RawMetadata
from ordiflow.io.metadata.sample_names import matched_names, plain_names
from ordiflow.io.tables.raw import RawTable
from ordiflow.model.errors import InputError, some
from ordiflow.model.findings import Finding
from ordiflow.model.flaws import flaws_of, with_flaws
from ordiflow.model.mismatch import explain_mismatch
from ordiflow.model.tree import Tree


@dataclass(frozen=True, eq=False)
class Joined:
    """Text, with a row for each id."""

    frame: pd.DataFrame
    # The ids that some file lacks, and those that only the files have.
    unmatched: tuple[str, ...]
    spare: tuple[str, ...]
    findings: tuple[Finding, ...]
    readings: dict[str, Reading]


def with_plain_names(table: RawTable, files: Sequence[RawMetadata]) -> RawTable:
    """Give samples that are named after files the names that the metadata have, or else short ones."""
    ids = table.rows.index.tolist()
    names = dict(zip(ids, plain_names(ids), strict=True)) if table.named_by_file else {}
    if files and (table.named_by_file or "." in "".join(ids)):

        def matches(cells: list[str]) -> dict[str, str]:
            return matched_names(ids, set(cells), table.named_by_file)

        file = files[0]
        key = file.key_for(lambda cells: len(matches(cells)), len(ids))
        # A column of file names leads to the ids in the first column.
        own = dict(
            zip(file.cells[key], file.cells[file.keys[0] if table.named_by_file else key], strict=True)
        )
        names |= {name: own[match] for name, match in matches(file.cells[key]).items()}
    changed = {name: plain for name, plain in names.items() if name != plain}
    if not changed:
        return table
    # A path may be private, so the finding shows only its end.
    name, plain = next(iter(changed.items()))
    example = f"'{PureWindowsPath(name).name}' is '{plain}'"
    message = f"samples are named after files, and {len(changed):,} were given plain names: {example}."
    return replace(table, rows=table.rows.rename(index=changed)).noting("sample_names", message)


def joined(own: pd.DataFrame, files: Sequence[RawMetadata], kind: str, table: str) -> Joined:
    """`own` is what the table's own file says; a metadata file's column of the same name replaces it."""
    ids, wanted = own.index, set(own.index.tolist())
    frames: list[pd.DataFrame] = []
    unmatched: dict[str, None] = {}
    spare: dict[str, None] = {}
    findings: list[Finding] = []
    flaws: dict[str, str] = {}
    readings: dict[str, Reading] = {}
    for file in (file.with_header(wanted) for file in files):
        key = file.key_for(lambda cells: len(wanted.intersection(cells)), len(wanted))
        file.refuse_rival_keys(key, wanted)
        listed = [name for name in file.cells[key] if name and (name in wanted or not name.startswith("#"))]
        frame = file.frame(key, wanted)
        if frame.index.empty:
            raise InputError(no_overlap(file.grid.name, kind, table, ids, listed))
        lacking = _lacking(file.source.path.name, kind, ids.tolist(), listed, f"unmatched_{kind}s")
        others = dict.fromkeys(filterfalse(wanted.__contains__, listed))
        unmatched |= dict.fromkeys(name for finding in lacking for name in finding.subjects)
        spare |= others
        findings += lacking + _join_findings(file, key, list(others) if kind == "sample" else [])
        flaws |= {**flaws_of(frame), **_conflicts(frame := frame.reindex(ids), frames, file)}
        frames.append(frame.drop(columns=[name for other in frames for name in other], errors="ignore"))
        readings = file.readings() | readings
    given = [name for frame in frames for name in frame.columns]
    frame = pd.concat([own.drop(columns=given, errors="ignore"), *frames], axis=1)
    frame = frame.drop(columns=list(flaws), errors="ignore")
    frame = frame.fillna({name: "" for name, dtype in frame.dtypes.items() if dtype != "category"})
    private = tuple(replace(finding, kind="metadata") for finding in findings)
    return Joined(with_flaws(frame, flaws), tuple(unmatched), tuple(spare), private, readings)


def no_overlap(name: str, kind: str, table: str, ids: Sequence[str], listed: Sequence[str]) -> str:
    return (
        f"{name}: has none of the {kind} ids of {table}. {explain_mismatch(ids, listed)} "
        "Make the ids agree in both files."
    )


def _conflicts(frame: pd.DataFrame, earlier: list[pd.DataFrame], file: RawMetadata) -> dict[str, str]:
    flaws = {}
    for other in earlier:
        for name in frame.columns.intersection(other.columns):
            ours, theirs = frame[name].astype(object), other[name].astype(object)
            if (differ := ours.notna() & theirs.notna() & (ours != theirs)).any():
                flaws[name] = (
                    f"{file.grid.name}: column '{name}' is also in an earlier file, with other values for "
                    f"{some(frame.index[differ])}. Rename one of the columns."
                )
    return flaws


def _join_findings(file: RawMetadata, key: int, spare: list[str]) -> list[Finding]:
    name, findings = file.source.path.name, []
    if spare:
        message = f"The table lacks {len(spare):,} of the samples that {name} describes: {some(spare)}."
        findings.append(Finding("samples_without_data", "note", message, tuple(spare)))
    if key != file.keys[0]:
        message = f"{name} was joined by its column '{file.grid.labels[key]}', which holds the table's ids."
        findings.append(Finding("id_column", "note", message))
    if not any(file.grid.header):
        message = f"{name} has no header, so its columns are named column_2 and so on."
        findings.append(Finding("no_header", "note", message))
    return findings


def _lacking(name: str, kind: str, ids: Sequence[str], listed: Sequence[str], code: str) -> list[Finding]:
    if not (lost := dict.fromkeys(filterfalse(set(listed).__contains__, ids))):
        return []
    message = (
        f"{name} lacks {len(lost):,} of the table's {len(ids):,} {kind}s. {explain_mismatch(ids, listed)}"
    )
    return [Finding(code, "warning" if kind == "sample" else "note", message, tuple(lost))]


def joined_tree(tree: Tree, features: pd.Index, name: str, table: str) -> tuple[Tree, list[Finding]]:
    """Newick writes a space as an underscore, so a tip takes the spelling that the table has."""
    spaced = {feature.replace(" ", "_"): feature for feature in features.difference(tree.tips.index)}
    if renamed := {tip: feature for tip, feature in spaced.items() if tip != feature and tip not in features}:
        tree = replace(tree, tips=tree.tips.rename(index=renamed))
    if not features.isin(tree.tips.index).any():
        raise InputError(no_overlap(tree.source, "feature", table, features, tree.tips.index))
    return tree, _lacking(name, "feature", features, tree.tips.index, "features_not_in_tree")


def with_layers_apart(table: RawTable) -> tuple[RawTable, pd.Index]:
    """A species that recurs for each layer or life stage is named with it. Also gives the bare names."""
    ids = table.columns.index
    if ids.is_unique or table.samples_in == "rows":
        return table, ids
    for _, column in table.columns.items():
        pairs = pd.Index(
            [f"{feature} ({cell})" for feature, cell in zip(ids, column, strict=True)], dtype=object
        )
        is_code = column.nunique() <= min(10, len(ids) / 2) and not any(";" in str(cell) for cell in column)
        if is_code and pairs.is_unique and "" not in ids:
            recurring = ids.duplicated(keep=False)
            table = replace(table, columns=table.columns.set_axis(pairs.where(recurring, ids)))
            message = (
                f"{ids[recurring].nunique():,} features recur, each time with another code beside them. "
                f"Each row is its own feature, such as '{pairs[recurring][0]}'."
            )
            return table.noting("repeated_features", message, ids[recurring].unique(), "warning"), ids
    return table, ids
