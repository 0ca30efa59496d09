"""MaxQuant's proteinGroups.txt, with several quantities for each sample, and rows that are false hits."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ordiflow.io.source import Source
from ordiflow.io.tables.columns import as_in_file, plain, read_columns, sample_name
from ordiflow.io.tables.raw import RawTable
from ordiflow.io.text.grid import Grid
from ordiflow.io.text.numbers import MISSING
from ordiflow.model.errors import InputError, some, suggestion

# The first that the file has is read. In a TMT study, `Intensity` is that of a whole run.
_QUANTITIES = ("Reporter intensity corrected", "LFQ intensity", "Intensity", "iBAQ", "Top3", "MS/MS count")
_IDS = ("protein ids", "majority protein ids")
_NOTES = (
    *("majority protein ids", "protein names", "gene names", "peptides", "razor unique peptides"),
    *("unique peptides", "sequence coverage", "mol weight kda", "q value", "score"),
)
# Why a row is left out: the columns that flag it in one version or another, and the prefix of its id.
_FLAGS = {
    "a reverse (decoy) hit": (("reverse", "decoy"), ("REV__",)),
    "a potential contaminant": (("potential contaminant", "contaminant"), ("CON__",)),
    "only identified by a modified site": (("only identified by site",), ()),
}
_UNFLAGGED = MISSING | {"0", "FALSE", "False"}


def is_maxquant(grid: Grid) -> bool:
    return any(plain(name) in _IDS for name in grid.header[:200]) and any(_quantities(grid).values())


def read_maxquant(source: Source, grid: Grid, known: Collection[str]) -> RawTable:
    places = {plain(name): i for i, name in enumerate(grid.header)}
    key = next(places[name] for name in _IDS if name in places)
    quantities = {name: columns for name, columns in _quantities(grid).items() if columns}
    chosen = _picked(source, grid, quantities) or quantities[_quantity(source, grid, quantities)]
    samples = {i: sample_name(grid.header[i], name, known) for i, name in chosen.items()}
    notes = [places[name] for name in _NOTES if places.get(name, key) != key]
    table = read_columns(source, grid, "MaxQuant", key, samples, notes)
    table = _without_flagged(replace(table, kind="measurements"), grid, key, places)
    if not source.options.keys() & {"layer", "columns"}:
        first, *others = quantities
        choice = f" Set `layer` to read others: {some(others)}." if others else ""
        table = table.noting("layer", f"the columns '{first}' were read.{choice}")
    if "zero_is_missing" in source.options or not (table.values == 0).sum():
        return table
    message = (
        "MaxQuant wrote 0 where it could not quantify a protein, and these zeros are analysed as amounts. "
        "To treat them as missing, set `zero_is_missing: true` under `table`."
    )
    return table.noting("zeros_as_amounts", message, level="warning")


def _quantities(grid: Grid) -> dict[str, dict[int, str]]:
    """For each quantity, its columns with their samples."""
    found = {}
    for quantity in _QUANTITIES:
        heading = re.compile(r"[\W_]".join(plain(quantity).split()) + r"[ ._](?!peptides$)(.+)", re.I)
        columns = {i: match[1] for i, match in enumerate(map(heading.fullmatch, grid.header)) if match}
        # With several TMT runs, a channel's bare number heads its sum over the runs.
        channels = {re.split(r"[ ._]", name)[0] for name in columns.values() if not name.isdigit()}
        is_tmt = quantity == _QUANTITIES[0]
        found[quantity] = {i: name for i, name in columns.items() if not (is_tmt and name in channels)}
    return found


def _picked(source: Source, grid: Grid, quantities: dict[str, dict[int, str]]) -> dict[int, str]:
    places = [grid.position(name, "columns") for name in source.listed("columns")]
    of_one = next((columns for columns in quantities.values() if columns.keys() >= set(places)), {})
    return {i: of_one.get(i, grid.header[i]) for i in places}


def _quantity(source: Source, grid: Grid, quantities: Collection[str]) -> str:
    if any(plain(name).startswith("ratio h l") for name in grid.header):
        raise InputError(
            f"{grid.name}: is from a labelled (SILAC) study, with ratios and an intensity for each label. "
            "List the columns to analyse under `columns:`."
        )
    layer = str(source.options.get("layer", next(iter(quantities))))
    for name in quantities:
        if plain(name) == plain(layer):
            return name
    raise InputError(f"{grid.name}: `layer` names '{layer}', which it lacks. {suggestion(layer, quantities)}")


def _without_flagged(table: RawTable, grid: Grid, key: int, places: dict[str, int]) -> RawTable:
    reasons = np.full(len(table.columns), "", dtype=object)
    for reason, (headings, prefixes) in reversed(_FLAGS.items()):
        reasons[[name.startswith(prefixes) for name in grid.column(key)]] = reason
        for cells in grid.columns(places[name] for name in headings if name in places).values():
            reasons[[cell not in _UNFLAGGED for cell in cells]] = reason
    for reason in _FLAGS:
        table = table.exclude("columns", reasons == reason, f"flagged by MaxQuant as {reason}", is_data=True)
        reasons = reasons[reasons != reason]
    return as_in_file(table)
