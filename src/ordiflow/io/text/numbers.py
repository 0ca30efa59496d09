"""Cells to numbers, a block of lines at a time, so that a large sparse table is never dense."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.model.matrices import dense

# How an absent number is spelt.
MISSING = frozenset({"", "NA", "N/A", "n/a", "na", "NaN", "nan", "#N/A", "NULL", "null", "-", "–", "."})

DECIMAL_MARKS = (".", ",", "both")
_BLOCK_CELLS = 250_000
LARGE_CELLS = 1_000_000
_SPARSE_SHARE = 0.25


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}'’ \xa0\u202f]\d{{3}})+|\d+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?")


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_SPACING = dict.fromkeys("'’ \xa0\u202f") | {"−": "-"}
_PLAIN = {".": str.maketrans(_SPACING | {",": None}), ",": str.maketrans(_SPACING | {".": None, ",": "."})}


def is_number(cell: str) -> bool:
    return bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell))


def is_word(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def to_number(cell: str, decimal: str) -> float:
    """NaN for a missing value, and infinity for anything else that is not a number."""
    if cell in MISSING:
        return math.nan
    if decimal == "both":
        decimal = "," if cell.rfind(",") > cell.rfind(".") else "."
    return float(cell.translate(_PLAIN[decimal])) if _NUMBER[decimal].fullmatch(cell) else math.inf


def decimal_mark(cells: Iterable[str], is_comma_usual: bool) -> str | None:
    """'.', ',' or 'both'. None if some cell could be read in two ways, and the others do not tell which."""
    marked = {cell for cell in cells if "," in cell or "." in cell}
    fits = {mark: set(filter(_NUMBER[mark].fullmatch, marked)) for mark in ".,"}
    either = fits["."] & fits[","]
    only = {mark: fits[mark] - either for mark in fits}
    if only["."] and only[","]:
        return None if either else "both"
    doubted = {mark for mark in ".," if any(mark in cell for cell in either)}
    for mark, other in ".,", ",.":
        if only[mark]:
            # Beside 2,5 the cell 1.234 may come from another typist, unless thousands are seen to be marked.
            return mark if other not in doubted or any(other in cell for cell in only[mark]) else None
    usual = "," if is_comma_usual and doubted else "."
    return usual if doubted <= {usual} else None


def is_ambiguous(cell: str) -> bool:
    """As 1,234 is."""
    return ("," in cell or "." in cell) and all(_NUMBER[mark].fullmatch(cell) for mark in ".,")


def parse_numbers(
    texts: Sequence[str], columns: Sequence[int], decimal: Callable[[], str], blank: float
) -> Any:
    """These columns of the lines, with `blank` for a missing value and infinity for a word.

    `decimal` gives the decimal mark, which whole numbers never ask for.
    """
    step = max(1, _BLOCK_CELLS // max(1, len(columns)))
    blocks = (_parse_block(texts[i : i + step], columns, decimal, blank) for i in range(0, len(texts), step))
    return stack_blocks(blocks, (len(texts), len(columns)))


def _parse_block(
    texts: Sequence[str], columns: Sequence[int], decimal: Callable[[], str], blank: float
) -> Any:
    load = partial(np.loadtxt, texts, comments=None, delimiter="\t", usecols=columns, ndmin=2)
    # NumPy reads small whole numbers over twice as fast as fractions.
    with suppress(ValueError):
        return load(np.int32)
    if (mark := decimal()) == ".":
        with suppress(ValueError):
            block = load(np.float64)
            return np.where(np.isnan(block), blank, block)
    cells = np.array("\t".join(texts).split("\t"), dtype=object).reshape(len(texts), -1)[:, columns]
    codes, distinct = pd.factorize(cells.ravel())
    numbers = np.array([to_number(cell.strip(), mark) for cell in distinct])
    return np.where(np.isnan(numbers), blank, numbers)[codes].reshape(cells.shape)


def stack_blocks(blocks: Iterable[Any], shape: tuple[int, int]) -> Any:
    """One float64 matrix from dense blocks of its rows."""
    parts, filled, cells, is_dense = [], 0, shape[0] * shape[1], True
    for block in blocks:
        filled += int(np.count_nonzero(block))
        is_dense = cells < LARGE_CELLS or filled > _SPARSE_SHARE * cells
        parts.append(block if is_dense else _sparse_if_mostly_zero(block))
    if is_dense:
        return np.concatenate([dense(part) for part in parts], dtype=float)
    from scipy.sparse import csr_array, vstack

    return vstack([csr_array(part, dtype=float) for part in parts], format="csr")


def _sparse_if_mostly_zero(block: Any) -> Any:
    present = block != 0
    if np.count_nonzero(present) > _SPARSE_SHARE * block.size:
        return block
    from scipy.sparse import csr_array

    filled = np.flatnonzero(present)
    starts = np.searchsorted(filled, np.arange(len(block) + 1) * block.shape[1])
    parts = block.ravel()[filled], (filled % block.shape[1]).astype(np.int32), starts.astype(np.int32)
    return csr_array(parts, shape=block.shape, dtype=float)


def compact(values: Any) -> Any:
    """Sparse if large and mostly zero, else dense, whichever form the file had."""
    cells = values.shape[0] * values.shape[1]
    if isinstance(values, np.ndarray):
        values = np.ascontiguousarray(values, dtype=float)
        return _sparse_if_mostly_zero(values) if cells >= LARGE_CELLS else values
    from scipy.sparse import csr_array

    values = csr_array(values, dtype=float)
    values.sum_duplicates()
    values.eliminate_zeros()
    return values if cells >= LARGE_CELLS and values.nnz <= _SPARSE_SHARE * cells else values.toarray()
