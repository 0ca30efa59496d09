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
from ordiflow.io.text.numbers import cells_where, decimal_mark, is_ambiguous, is_number, parse_numbers
from ordiflow.model.errors import InputError

_CELLS_FOR_DECIMAL_MARK = 200_000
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
    raise InputError(
        f"{body.place(places[cell])}: the mark in '{cell}' may be a decimal mark or separate thousands. "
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
