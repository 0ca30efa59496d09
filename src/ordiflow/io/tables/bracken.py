"""Bracken's estimates of reads: a file for each sample, or these joined by combine_bracken_outputs."""

import re
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from ordiflow.io.source import Source
from ordiflow.io.tables.columns import as_in_file, plain, read_columns, sample_name
from ordiflow.io.tables.raw import RawTable
from ordiflow.io.text.grid import Grid
from ordiflow.io.text.lines import Lines
from ordiflow.model.errors import InputError, some
from ordiflow.model.matrices import stored

_ID, _LEVEL = "taxonomy_id", "taxonomy_lvl"
_OF_A_SAMPLE = re.compile(r"(?P<sample>.+)[_ ](?P<kind>num|frac)", re.IGNORECASE)
_REPORT_LINE = re.compile(r" *[\d.]+(\t\d+){2,4}\t[UR-]\t[01]\t *(unclassified|root)\s*")


def is_bracken(grid: Grid) -> bool:
    names = set(map(plain, grid.header[:20]))
    is_paired = any(f"{name.removesuffix(' num')} frac" in names for name in names if name.endswith(" num"))
    return is_paired or "new est reads" in names or {"name", plain(_ID), plain(_LEVEL)} <= names


def refuse_kraken_report(lines: Lines) -> None:
    if _REPORT_LINE.fullmatch(lines.texts[0]):
        raise InputError(
            f"{lines.name}: is a Kraken-style report, which counts each read at every rank. Under `table`, "
            "give the files that Bracken wrote with -o, or the table from combine_bracken_outputs."
        )


def read_bracken(source: Source, grid: Grid, known: Collection[str]) -> RawTable:
    places = {plain(name): i for i, name in enumerate(grid.header)}
    notes = {places[plain(name)]: name for name in (_ID, _LEVEL) if plain(name) in places}
    grid = replace(grid, header=[notes.get(i, name) for i, name in enumerate(grid.header)])
    key = places.get("name", grid.first_column())
    others = {i: name for i, name in enumerate(grid.header) if name and i != key and i not in notes}
    reads = _read_counts(source, grid, others, known)
    table = read_columns(source, grid, "Bracken", key, reads or _renamed(others), notes)
    # Reads are whole, so that 1.234 is more likely to be 1234.
    amounts = stored(table.values)
    if reads and "decimal" not in source.options and (amounts % 1 > 0).any():
        raise InputError(
            f"{grid.name}: Bracken counts whole reads, but this file has {amounts[amounts % 1 > 0][0]:g}. "
            """If the point separates thousands, set `decimal: ","`, and otherwise `decimal: "."`."""
        )
    if _LEVEL in table.columns:
        table = table.exclude("columns", table.columns[_LEVEL].isin(["", "U"]).to_numpy(), "not a taxon")
    return replace(as_in_file(table), omits_absent=True, named_by_file=True)


def _read_counts(
    source: Source, grid: Grid, columns: dict[int, str], known: Collection[str]
) -> dict[int, str]:
    """The columns that Bracken heads as reads, with their samples."""
    if estimates := [i for i, name in columns.items() if plain(name) == "new est reads"]:
        return {estimates[0]: source.name}
    if "kraken assigned reads" in map(plain, columns.values()):
        raise InputError(f"{grid.name}: lacks Bracken's column 'new_est_reads'. Give the file as written.")
    found = {i: match for i, name in columns.items() if (match := _OF_A_SAMPLE.fullmatch(name))}
    reads = {i: match["sample"] for i, match in found.items() if match["kind"].lower() == "num"}
    if reads and (lacking := sorted({match["sample"] for match in found.values()} - set(reads.values()))):
        raise InputError(
            f"{grid.name}, header: {some(lacking)} have a column of fractions, but none of reads "
            "(ending in _num). Restore those columns, or remove the samples."
        )
    return {i: sample_name(columns[i], name, known) for i, name in reads.items()}


def _renamed(columns: dict[int, str]) -> dict[int, str]:
    """Someone has kept only the fractions, or has given the reads plain headings."""
    reads = {i: name for i, name in columns.items() if not name.endswith("_frac")}
    return reads or {i: name.removesuffix("_frac") for i, name in columns.items()}


def comparable(tables: list[RawTable]) -> list[RawTable]:
    """Takes oriented tables, which must be of one rank. Taxa that share a name get their number too."""
    if any(table.format != "Bracken" or not {_ID, _LEVEL} <= set(table.columns) for table in tables):
        return tables
    levels = {level: table.source.name for table in tables[::-1] for level in table.columns[_LEVEL].unique()}
    if len(levels) > 1:
        where = ", ".join(f"{level} in {name}" for level, name in sorted(levels.items()))
        raise InputError(
            f"{tables[0].source.name}: Bracken's estimates are at several ranks ({where}), which cannot be "
            "compared. Under `table`, list files of one rank only, or run Bracken again with one -l."
        )
    numbers = pd.concat([table.columns[_ID] for table in tables]).groupby(level=0).nunique()
    shared = numbers.index[numbers > 1]

    def told_apart(taxa: pd.DataFrame) -> pd.DataFrame:
        return taxa.set_axis(taxa.index.where(~taxa.index.isin(shared), taxa.index + " (" + taxa[_ID] + ")"))

    return [replace(table, columns=told_apart(table.columns)) for table in tables]
