"""Metadata from text to numbers and categories, with nothing lost."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.io.text.numbers import decimal_mark, is_number, to_number
from ordiflow.model.errors import InputError, some, suggestion
from ordiflow.model.findings import Finding
from ordiflow.model.ids import id_order
from ordiflow.model.mismatch import spelt_alike

_MISSING = frozenset({"", "NA"})
# A leading zero, more digits than a float holds, or spaces between digits: a code, not an amount.
_CODE = re.compile(r"[-+]?0\d.*|\d{16,}|.*\d \d.*")


def typed(frame: pd.DataFrame, factors: Mapping[str, Sequence[Any] | None], source: str) -> pd.DataFrame:
    """Each column as float64 or as a Categorical. Those that are Categorical already stay so."""
    for name in factors:
        if name not in frame:
            hint = suggestion(name, frame.columns)
            raise InputError(f"{source}: `factors` names '{name}', which is not a column. {hint}")
    columns: dict[str, Any] = {}
    for name, column in frame.items():
        codes, texts = pd.factorize(column.astype(object).fillna("").to_numpy())
        if levels := [str(level) for level in factors.get(name) or ()]:
            columns[name] = _listed(column, texts, levels, source).take(codes)
        elif name in factors or column.dtype == "category" or (numbers := _numbers(texts)) is None:
            columns[name] = _categories(texts).take(codes)
        else:
            columns[name] = numbers[codes]
    return pd.DataFrame(columns, index=frame.index)


def _numbers(texts: np.ndarray) -> np.ndarray | None:
    filled = [text for text in texts if text not in _MISSING]
    if not all(map(is_number, filled)) or any(map(_CODE.fullmatch, filled)):
        return None
    if (mark := decimal_mark(filled, "\t")) is None:
        return None
    numbers = np.array([to_number(text, mark) for text in texts], dtype=float)
    return numbers if len(np.unique(numbers[np.isfinite(numbers)])) == len(filled) else None


def _categories(texts: np.ndarray) -> pd.Categorical:
    levels = [text for text in texts if text not in _MISSING]
    return _coded(texts, [levels[i] for i in id_order(levels)], ordered=False)


def _listed(column: pd.Series, texts: np.ndarray, levels: list[str], source: str) -> pd.Categorical:
    if unlisted := [text for text in texts if text not in _MISSING and text not in levels]:
        sample = column.index[column == unlisted[0]][0]
        raise InputError(
            f"{source}: column '{column.name}' has {some(unlisted)} (sample '{sample}'), but `factors` lists "
            f"only {some(levels, 20)}. Add the level, or correct the cell."
        )
    return _coded(texts, [level for level in dict.fromkeys(levels) if level in set(texts)], ordered=True)


def _coded(texts: np.ndarray, levels: list[str], ordered: bool) -> pd.Categorical:
    categories = pd.Index(levels, dtype=object)
    return pd.Categorical.from_codes(categories.get_indexer(texts), categories, ordered=ordered)


def doubtful_categories(frame: pd.DataFrame, declared: Sequence[str]) -> list[Finding]:
    """Findings for typed columns that look meant as amounts, or whose levels look mistyped."""
    findings = []
    for name, column in frame.select_dtypes("category").items():
        levels = list(column.cat.categories)
        if name not in declared and (why := _why_not_amounts(levels)):
            message = f"'{name}' is treated as a category, since it has {why}, if it is an amount."
            findings.append(Finding("numbers_as_categories", "warning", message, (name,), column=name))
        if not column.cat.ordered and (alike := spelt_alike(levels)):
            message = f"'{name}' has the separate levels {some(alike, 6)}. If that is a slip, correct it."
            findings.append(Finding("spelt_alike", "warning", message, (name,), column=name))
    return findings


def _why_not_amounts(levels: list[str]) -> str:
    """Nothing for a column that is plainly of words or codes."""
    words = [level for level in levels if not is_number(level)]
    if len(levels) < 4 or 4 * len(words) > len(levels) or any(map(_CODE.fullmatch, levels)):
        return ""
    if words:
        return f"{some(words, 3)} among its numbers. Leave such cells empty, or write NA"
    return "numbers that are written in more than one way, or ambiguously. Write them alike"
