"""The numbers in a grid, or a message about the cell that is not one."""

import math
import re
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from ordiflow.io.source import Source
from ordiflow.io.text.grid import Grid, split_cells
from ordiflow.io.text.numbers import MISSING, decimal_mark, is_ambiguous, is_number, parse_numbers
from ordiflow.model.errors import InputError
from ordiflow.model.matrices import cells_where

_CELLS_FOR_DECIMAL_MARK = 200_000
_GROUPED = re.compile(r"\d{1,3}|[1-9]\d{0,2}\.\d{3}")
_MILLIONS = re.compile(r"\.\d{3}\.\d{3}(?![^\t ])")


def grid_numbers(source: Source, grid: Grid, columns: Sequence[int], blanks_are_zero: bool = False) -> Any:
    """NaN marks a missing value, and infinity a word."""
    if not columns:
        return np.empty((len(grid.body.texts), 0))
    decimal = cache(lambda: source.options.get("decimal") or _decimal_mark(grid, columns))
    return parse_numbers(grid.body.texts, columns, decimal, 0 if blanks_are_zero else math.nan)


def _decimal_mark(grid: Grid, columns: Sequence[int]) -> str:
    body = grid.body
    places: dict[str, int] = {}
    most = max(20, _CELLS_FOR_DECIMAL_MARK // len(grid.header))
    # With neither semicolons nor commas, only a number such as 3.331.300 speaks against the point.
    may_be_comma = body.separator == ";" or any(map(_MILLIONS.search, body.texts[:most]))
    if body.separator != ";" and (doubt := _thousands_or_fractions(grid, columns)):
        raise _ask_for_mark(body.place(doubt[0]), doubt[1])
    for sign in ",.":
        marked = (i for i, text in enumerate(body.texts) if sign in text)
        for i in islice(marked, most):
            cells = split_cells(body.texts[i])
            for j in columns:
                places.setdefault(cells[j], i)
        if not may_be_comma and not any("," in cell and is_number(cell) for cell in places):
            return "."
    # Semicolons separate the cells where the comma is the decimal mark.
    if mark := decimal_mark(places, body.separator == ";"):
        return mark
    unusual = "." if body.separator == ";" else ","
    cell = max(filter(is_ambiguous, places), key=lambda cell: unusual in cell)
    raise _ask_for_mark(body.place(places[cell]), cell)


def _thousands_or_fractions(grid: Grid, columns: Sequence[int]) -> tuple[int, str] | None:
    """A cell such as 1.400 and its row, if all the others are like it or are whole numbers below 1,000."""
    marked = islice((i for i, text in enumerate(grid.body.texts) if "." in text), 200)
    places: dict[str, int] = {}
    for i in [*marked, *range(len(grid.body.texts))[:20]]:
        for cell in set(map(grid.row(i).__getitem__, columns)) - MISSING:
            if not _GROUPED.fullmatch(cell):
                return None
            places.setdefault(cell, i)
    pointed = [(i, cell) for cell, i in places.items() if "." in cell]
    return min(pointed) if pointed and any(cell.isdigit() and int(cell) for cell in places) else None


def _ask_for_mark(place: str, cell: str) -> InputError:
    return InputError(
        f"{place}: the mark in '{cell}' may be a decimal mark or separate thousands. "
        """Give the file's decimal mark, as `decimal: ","`, `decimal: "."` or `decimal: both`."""
    )


def refuse_words(grid: Grid, values: Any, columns: Sequence[int], id_column: int | None) -> None:
    rows, places = cells_where(values, np.isinf)
    if len(rows):
        cells, column = grid.row(rows[0]), columns[places[0]]
        row = "" if id_column is None else f"row '{cells[id_column][:60]}', "
        more = f" (nor are {len(rows) - 1:,} more cells)" if len(rows) > 1 else ""
        raise InputError(
            f"{grid.body.place(rows[0])}: '{cells[column][:60]}' in {row}column '{grid.labels[column][:60]}' "
            f"is not a number{more}. Write it as a plain number. If the column is not data, list it as "
            "`metadata:` under `table`."
        )
