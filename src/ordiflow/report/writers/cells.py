"""A table's columns as they are shown."""

from dataclasses import dataclass
from numbers import Integral, Real
from urllib.parse import quote

import numpy as np
import pandas as pd

from ordiflow.report import words

_NUMBER_AS_TEXT = r"[<>≤≥+−-]? ?[\d,]*\.?\d+(e[−-]?\d+)?%?"


@dataclass(frozen=True)
class Column:
    name: str
    texts: list[str]
    # Numbers are set flush right, also those that a section has already written as text.
    numeric: bool
    names_reports: bool


def columns(frame: pd.DataFrame, reports: int | None = None) -> list[Column]:
    return [_column(str(name), values, at == reports) for at, (name, values) in enumerate(frame.items())]


def address(report: str, format: str) -> str:
    """From one report to another, in the results as in a published site."""
    return f"../{quote(report)}/report.{format}"


def unrounded(frame: pd.DataFrame) -> pd.DataFrame:
    """The values behind the cells that a section has written with `words`, as a result file has them."""
    return frame.astype(object).map(_value).reset_index(drop=True)


def _value(cell: object) -> object:
    if isinstance(cell, words.Shown):
        return _value(cell.value)
    return np.nan if isinstance(cell, str) and cell == words.MISSING else cell


def _column(name: str, values: pd.Series, names_reports: bool) -> Column:
    texts = pd.Series([_text(value) for value in values], dtype=object)
    if values.dtype.kind == "f":
        texts = _aligned(values, texts)
    given = texts[~texts.isin(["", words.MISSING])]
    return Column(name, list(texts), bool(given.str.fullmatch(_NUMBER_AS_TEXT).all()), names_reports)


def _aligned(values: pd.Series, texts: pd.Series) -> pd.Series:
    """Numbers of like size get the same decimals, so that their points line up."""
    sizes = values.abs()[np.isfinite(values) & (values != 0)]
    if sizes.empty or (sizes % 1 == 0).all() or not 0.01 <= sizes.max() < 1e12 or np.isinf(values).any():
        return texts
    decimals = int(np.clip(2 - np.floor(np.log10(sizes.median())), 0, 3))
    return values.map(lambda value: words.fixed(value, decimals)) if sizes.min() >= 10**-decimals else texts


def _text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value):
        return words.MISSING
    if isinstance(value, Integral | Real):
        return words.number(float(value))
    return str(value)
