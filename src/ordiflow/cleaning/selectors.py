"""The one selector that keeping, dropping and deriving share."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.model.errors import InputError, some, suggestion
from ordiflow.model.findings import Finding
from ordiflow.model.flaws import refuse_flawed

Mask: TypeAlias = NDArray[np.bool_]
_TESTS = ("in", "contains", "min", "max", "missing")


def as_list(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [values]


def as_text(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def column_of(frame: pd.DataFrame, name: str, source: str, ranks: Sequence[str] = ()) -> pd.Series:
    """A column of metadata. Unless real columns have those names, `id` and `lineage` are made up."""
    refuse_flawed(frame, [name], as_labels=True)
    if name in frame:
        return frame[name]
    if name == "id":
        return frame.index.to_series(name=name)
    if name == "lineage" and ranks:
        rows = frame[list(ranks)].to_numpy(dtype=object, na_value=None)
        return pd.Series([";".join(filter(None, row)) or None for row in rows], index=frame.index)
    raise InputError(f"{source} has no column '{name}'. {suggestion(name, frame.columns)}")


@dataclass(frozen=True, eq=False)
class Condition:
    """What is asked of one column. Every test must hold, and a missing value passes only `missing`."""

    name: str
    values: pd.Series
    tests: Mapping[str, Any]

    @classmethod
    def of(cls, name: str, values: pd.Series, selector: Any) -> "Condition":
        given = selector if isinstance(selector, Mapping) else {"in": selector}
        tests = {test: wanted for test, wanted in given.items() if wanted is not None}
        if not tests or any(test not in _TESTS for test in tests):
            raise InputError(
                f"'{name}' cannot be selected by {dict(given)}. "
                "Give a list of values, or contains, min, max or missing."
            )
        return cls(name, values, tests)

    def mask(self) -> Mask:
        return np.asarray(np.all([self._passes(*test) for test in self.tests.items()], axis=0))

    def absent(self) -> list[str]:
        """The listed values that nothing has."""
        listed = as_list(self.tests.get("in", []))
        found = self._comparable(listed).isin(self.values.dropna().unique())
        return [str(value) for value, is_there in zip(listed, found, strict=True) if not is_there]

    def hint(self, wanted: str) -> str:
        """What the user may have meant instead."""
        if self.is_numeric and self.values.notna().any():
            return f"Its values run from {self.values.min():g} to {self.values.max():g}."
        return suggestion(wanted, sorted(map(str, self.values.dropna().unique())))

    @property
    def is_numeric(self) -> bool:
        return bool(pd.api.types.is_any_real_numeric_dtype(self.values))

    def _passes(self, test: str, wanted: Any) -> Mask:
        match test:
            case "in":
                passes = self.values.isin(self._comparable(as_list(wanted)).dropna())
            case "contains":
                pattern = "|".join(re.escape(str(text)) for text in as_list(wanted))
                texts = self.values.map(as_text).astype(str)
                passes = texts.str.contains(pattern, case=False) & self.values.notna()
            case "missing":
                passes = self.values.isna() == bool(wanted)
            case _:
                numbers = numbers_of(self.values, self.name, test)
                passes = numbers >= float(wanted) if test == "min" else numbers <= float(wanted)
        return np.asarray(passes, dtype=bool)

    def _comparable(self, listed: list[Any]) -> pd.Series:
        texts = pd.Series([as_text(value) for value in listed], dtype=object)
        return pd.to_numeric(texts, errors="coerce") if self.is_numeric else texts

    def __str__(self) -> str:
        return f"{self.name} " + " and ".join(_words(test, wanted) for test, wanted in self.tests.items())


def _words(test: str, wanted: Any) -> str:
    match test:
        case "in" | "contains":
            several = "one of " if len(as_list(wanted)) > 1 else ""
            return f"{'is' if test == 'in' else test} {several}{some(as_list(wanted))}"
        case "missing":
            return "is missing" if wanted else "is known"
    return f"is at {'least' if test == 'min' else 'most'} {float(wanted):g}"


def conditions_of(
    selection: Any, frame: pd.DataFrame, source: str, ranks: Sequence[str] = ()
) -> list[Condition]:
    """A list of ids, or a selector for each of some columns."""
    if not isinstance(selection, Mapping):
        return [Condition.of("id", frame.index.to_series(), selection)]
    if not selection:
        raise InputError("nothing is selected. Give a list of ids, or a column with its values.")
    return [
        Condition.of(name, column_of(frame, name, source, ranks), selection[name])
        for name in sorted(selection)
    ]


def matching(conditions: Sequence[Condition]) -> Mask:
    return np.asarray(np.all([condition.mask() for condition in conditions], axis=0))


def numbers_of(values: pd.Series, name: str, use: str) -> pd.Series:
    """A column as numbers, which categories such as doses may also be."""
    numbers = pd.to_numeric(values.astype(object), errors="coerce")
    if (words := values[numbers.isna() & values.notna()]).size:
        raise InputError(
            f"{use} needs numbers, but '{name}' holds {some(sorted(set(words)))}. "
            "Choose a numeric column, or correct those values."
        )
    return numbers.astype(float)


def never_matched(step: str, condition: Condition, absent: Sequence[str]) -> Finding:
    """A listed value that nothing has is most often a slip of the keyboard."""
    message = f"{step} lists {some(absent)}, but no {condition.name} is spelled so. Check the spelling."
    return Finding("unmatched_selector", "warning", message, tuple(absent))
