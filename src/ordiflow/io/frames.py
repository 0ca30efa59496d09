"""DataFrames, from Python or from R, as the text that a file of theirs would hold."""

from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from ordiflow.model.errors import InputError

BREAKS = str.maketrans("\t\r\n", "   ")


def as_text(value: Any) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return ";".join(map(as_text, value))
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        return normalize("NFC", value.translate(BREAKS).strip())
    if pd.isna(value):
        return ""
    if isinstance(value, pd.Timestamp):
        return str(value.isoformat()).removesuffix("T00:00:00")
    return str(value).removesuffix(".0")


def as_ids(name: str, labels: Any) -> list[str]:
    if isinstance(labels, pd.MultiIndex):
        raise InputError(f"{name}: ids must be single names, not a MultiIndex. Keep one level, or join them.")
    return list(map(as_text, labels))


def frame_as_text(name: str, frame: pd.DataFrame) -> list[str]:
    """Tab-separated, with the index first, unless it merely numbers rows that a column of text names."""
    header = as_ids(name, frame.columns)
    columns = [list(map(as_text, column)) for _, column in frame.items()]
    if not _is_named_by_first_column(frame):
        header, columns = [as_text(frame.index.name), *header], [as_ids(name, frame.index), *columns]
    return ["\t".join(cells) for cells in (header, *zip(*columns, strict=True))]


def _is_named_by_first_column(frame: pd.DataFrame) -> bool:
    is_numbered = frame.index.name is None and pd.api.types.is_integer_dtype(frame.index)
    if not is_numbered or frame.empty:
        return False
    first = frame.iloc[:, 0]
    return bool(first.is_unique) and not pd.api.types.is_numeric_dtype(first)


def declared_factors(frame: pd.DataFrame) -> dict[str, list[str]]:
    """Its categories, in the form of the config's `factors`: only ordered ones list their levels."""
    return {
        as_text(name): list(map(as_text, column.cat.categories)) if column.cat.ordered else []
        for name, column in frame.select_dtypes("category").items()
    }
