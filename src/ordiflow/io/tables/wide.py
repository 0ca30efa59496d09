"""A grid of numbers with an id for each row, and perhaps columns of text beside them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.io.metadata.lineage import is_lineage_column
from ordiflow.io.source import Source
from ordiflow.io.tables.feature_names import after_taxa
from ordiflow.io.tables.raw import RawTable, labelled
from ordiflow.io.text.cells import grid_numbers, refuse_words
from ordiflow.io.text.grid import ROW_NUMBER, Grid, is_id_name, is_running_number
from ordiflow.io.text.numbers import LARGE_CELLS, MISSING, is_number, is_word
from ordiflow.model.errors import InputError, some
from ordiflow.model.findings import Level
from ordiflow.model.ids import id_order
from ordiflow.model.matrices import cells_where, dense

# What programs write beside the counts, often as numbers or lists of numbers.
_ANNOTATION = re.compile(
    r"chr|chrom(osome)?|seqnames?|strand|(ncbi|clade)?[_ ]?tax[_ ]?id|entrez(gene)?[_ ]?(id)?|"
    r"gene[_ ]?(name|id)s?|label|num(otus|asvs)",
    re.IGNORECASE,
)
# Marks of presence, cover classes, bounds and spreadsheet errors stand for numbers: they are not labels.
_NEARLY_A_NUMBER = re.compile(r"[+xX*]|2[abm]|[<>~] ?[\d.,]+|[\d.,]+ ?%|#.*[!?]|[-+]?[iI]nf")


def read_wide(source: Source, grid: Grid, known: Collection[str], labels: Collection[str] = ()) -> RawTable:
    """`known` are the ids that other files mention; `labels` name columns that the format says are text."""
    grid, above = _split_text_rows(grid, known)
    picked = list(dict.fromkeys(grid.position(name, "columns") for name in source.listed("columns")))
    labels = {*labels, *source.listed("metadata"), *_metadata_with_words(source, grid, known)}
    suspects = {i for i, cell in enumerate(grid.row(0)) if is_word(cell)}
    id_column = _id_column(source, grid, suspects, known, picked)
    others = [i for i in range(grid.first_column(), len(grid.header)) if i != id_column]
    leading = grid.columns(i for i in others if i < (id_column or 0) and grid.header[i] not in known)
    labels |= {grid.header[i] for i, cells in leading.items() if is_running_number(cells)}
    texts = grid.columns(set(others).difference(picked)) if picked else _labels(grid, others, labels, known)
    candidates = [i for i in picked or others if i not in texts]
    values, numeric, worded = _numbers_and_words(source, grid, candidates, suspects, known)
    refuse_words(grid, values, numeric, id_column)
    levels: dict[str, tuple[str, ...]] = {}
    if picked:
        values, levels = _with_categories(grid, values, numeric, worded, picked)
        numeric, worded = picked, {}
    texts |= worded
    if not numeric:
        raise InputError(
            f"{grid.name}: has no columns of numbers. Is it the metadata? If each row is one record of a "
            "feature in a sample, say so with `long:` (for init, --long); name categories under `columns:`."
        )
    ids = [str(i + 1) for i in range(values.shape[0])] if id_column is None else grid.column(id_column)
    notes = {grid.labels[i]: texts[i] for i in sorted(texts) if any(texts[i])}
    captions = {row[id_column or 0]: [row[i] for i in numeric] for row in above if row[id_column or 0]}
    table = RawTable(
        values,
        labelled(ids, notes),
        labelled([grid.header[i] for i in numeric], captions),
        replace(source, name=grid.name),
        "delimited text" if grid.body.separator else "workbook",
        samples_in="rows" if picked or id_column is None else None,
        lines=(ids, grid.body.numbers),
        levels=levels,
        counted=id_column is None or _only_counts(source, grid, id_column, ids, worded.values()),
        margins=_margins(grid, numeric, worded),
        merged=tuple(grid.header[i] for i in grid.merged_columns() if i in numeric),
    )
    if above:
        message = f"{len(above)} row(s) of text below the header describe the columns, and are not analysed."
        table = table.noting("not_analysed", message)
    if names := [grid.labels[i] for i in sorted(worded) if not is_lineage_column(grid.header[i])]:
        table = table.noting("not_analysed", f"the text in {some(names)} is kept as metadata.", names)
    return table if id_column is None else _noting_numeric_ids(table, grid.header[id_column], known)


def _metadata_with_words(source: Source, grid: Grid, known: Collection[str]) -> list[str]:
    """In what follows the taxa, or is in the metadata too, amounts may stand beside words like 'missing'."""
    described = set(source.listed("described"))
    places = [i + 1 for i in after_taxa(pd.Index(grid.header[1:]))]
    places += [i for i, name in enumerate(grid.header) if i and name in described]
    columns = grid.columns({i for i in places if grid.header[i] not in known})
    return [
        grid.header[i]
        for i, cells in columns.items()
        if any(map(is_word, cells)) and any(map(is_number, cells))
    ]


def _only_counts(source: Source, grid: Grid, column: int, ids: list[str], texts: Iterable[list[str]]) -> bool:
    return "id" not in source.options and _is_counter(grid, column, ids) and any(map(_could_name, texts))


def _is_counter(grid: Grid, column: int, cells: list[str]) -> bool:
    """The numbers 1 to n are ids only under a name such as 'plot'."""
    return grid.counts_rows(column, cells) or (
        not is_id_name(grid.header[column]) and is_running_number(cells)
    )


def _could_name(cells: list[str]) -> bool:
    return all(cells) and len(set(cells)) == len(cells)


def _labels(
    grid: Grid, positions: list[int], labels: Collection[str], known: Collection[str]
) -> dict[int, list[str]]:
    """The columns that are not data whatever they hold, that count the rows, or are empty and unnamed."""

    def is_label(name: str) -> bool:
        return name in labels or (name not in known and bool(_ANNOTATION.fullmatch(name)))

    columns = grid.columns(i for i in positions if not grid.header[i] or is_label(grid.header[i]))
    leading = (
        i for i in positions[:3] if ROW_NUMBER.fullmatch(grid.header[i]) and grid.header[i] not in known
    )
    counters = {
        i: cells for i, cells in grid.columns(leading).items() if grid.header[i] and _could_name(cells)
    }
    return counters | {i: cells for i, cells in columns.items() if grid.header[i] or not any(cells)}


def _numbers_and_words(
    source: Source, grid: Grid, positions: list[int], suspects: set[int], known: Collection[str]
) -> tuple[Any, list[int], dict[int, list[str]]]:
    """The values, their columns, and the columns of text. Those seen early keep the parser fast."""
    worded = _text_columns(grid, suspects.intersection(positions), known)
    numeric = [i for i in positions if i not in worded]
    # Otherwise blanks wait, since a column may turn out to be metadata, where a blank is not 0.
    large = len(numeric) * len(grid.body.texts) >= LARGE_CELLS
    values = grid_numbers(source, grid, numeric, large and source.options.get("missing") == "zero")
    late = _text_columns(grid, [numeric[j] for j in np.unique(cells_where(values, np.isinf)[1])], known)
    kept = [j for j, i in enumerate(numeric) if i not in late]
    return values[:, kept] if late else values, [numeric[j] for j in kept], worded | late


def _split_text_rows(grid: Grid, known: Collection[str]) -> tuple[Grid, list[list[str]]]:
    """Rows of units or of groups stand between the header and the numbers."""
    last = len(grid.body.texts) - 1
    numeric = [i for i, cell in enumerate(grid.row(last)[:200]) if i and is_number(cell)]
    above: list[list[str]] = []
    while len(above) < last:
        row = grid.row(len(above))
        words = [row[i] for i in numeric if is_word(row[i]) and not _NEARLY_A_NUMBER.fullmatch(row[i])]
        is_caption = len(words) > 1 or (numeric and not row[0] and not any(map(is_number, row)))
        if not is_caption or row[0] in known or any(is_number(row[i]) for i in numeric):
            break
        above.append(row)
    return replace(grid, body=grid.body.take(slice(len(above), None))), above


def _id_column(
    source: Source, grid: Grid, suspects: set[int], known: Collection[str], picked: list[int]
) -> int | None:
    """The one that is named, else the one with the most ids known from other files, else the first."""
    if (chosen := source.options.get("id")) is not None:
        return None if chosen is False else grid.position(str(chosen), "id")
    first = grid.first_column()
    named = [i for i, name in enumerate(grid.header) if i in suspects or is_id_name(name)]
    if not (candidates := [i for i in dict.fromkeys([first, *named[:20]]) if i not in picked]):
        return None
    if _begins_with_data(grid, first, suspects, known):
        candidates.sort(key=lambda i: (i == first, not is_id_name(grid.header[i]), -i))
    if len(candidates) == 1 and first not in picked:
        return candidates[0]
    columns = grid.columns(candidates)
    counters = [i for i in candidates if _is_counter(grid, i, columns[i])]
    matches = {i: sum(cell in known for cell in set(columns[i])) for i in candidates}
    # With no ids to go by, names right after a counter such as 'Idx' are the ids.
    named_next = first + 1 in columns and _could_name(columns[first + 1])
    passed = first in counters and named_next and not is_id_name(grid.header[first])
    passed = passed and (grid.counts_rows(first, columns[first]) or is_id_name(grid.header[first + 1]))
    best = max(
        candidates, key=lambda i: (matches[i] * (i not in counters), matches[i], passed and i == first + 1)
    )
    if first in picked and len(set(columns[best])) < len(columns[best]):
        return None
    return best


def _begins_with_data(grid: Grid, first: int, suspects: set[int], known: Collection[str]) -> bool:
    """Whether the first column is a sample, or is numbers or lineages while another is named as ids."""
    name = grid.header[first]
    if not name or is_id_name(name) or (first in suspects and not is_lineage_column(name)):
        return False
    return name in known or any(is_id_name(grid.header[i]) for i in suspects)


def _text_columns(grid: Grid, suspects: Iterable[int], known: Collection[str]) -> dict[int, list[str]]:
    """Those that are text through and through. A word among numbers is a fault, to be reported."""

    def is_text(cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell not in MISSING]
        words = [cell for cell in filled if not is_number(cell) and not _NEARLY_A_NUMBER.fullmatch(cell)]
        return len(words) > 0.75 * len(filled) and set(words) != {"r"}

    columns = grid.columns(i for i in suspects if grid.header[i] not in known)
    return {i: cells for i, cells in columns.items() if is_text(cells)}


def _margins(grid: Grid, numeric: list[int], worded: Collection[int]) -> tuple[int, int]:
    width = len(grid.header)
    left = max((i for i in worded if 2 * i < width), default=0)
    right = min((i for i in worded if 2 * i >= width), default=width)
    before, after = sum(i < left for i in numeric), sum(i > right for i in numeric)
    return before, after if 3 * after <= len(numeric) else 0


def _with_categories(
    grid: Grid, values: Any, numeric: list[int], worded: dict[int, list[str]], picked: list[int]
) -> tuple[Any, dict[str, tuple[str, ...]]]:
    if not worded:
        return values, {}
    columns, levels = dict(zip(numeric, dense(values).T, strict=True)), {}
    for i, cells in worded.items():
        names = list(set(cells) - {"", "NA"})
        levels[grid.header[i]] = tuple(names[j] for j in id_order(names))
        codes = pd.Index(levels[grid.header[i]]).get_indexer(cells)
        columns[i] = np.where(codes < 0, np.nan, codes)
    return np.column_stack([columns[i] for i in picked]), levels


def _noting_numeric_ids(table: RawTable, name: str, known: Collection[str]) -> RawTable:
    ids, is_guess = table.rows.index, name and not is_id_name(name) and "id" not in table.source.options
    if is_guess and all(is_number(cell) and cell not in known for cell in ids):
        level: Level = "note" if all(cell.isdigit() for cell in ids) else "warning"
        message = f"the numbers in '{name}' were taken as ids. If they are data, set `id: false`."
        table = table.noting("numbers_as_ids", message, [name], level)
    return table
