"""Metadata from text to numbers and categories. Where a column could be either, its use is refused."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any, Literal

import numpy as np
import pandas as pd

from ordiflow.io.text.numbers import MISSING, decimal_mark, is_number, to_number
from ordiflow.model.errors import InputError, require_known, some
from ordiflow.model.findings import Finding
from ordiflow.model.flaws import flaws_of, refuse_flawed, with_flaws
from ordiflow.model.ids import id_order
from ordiflow.model.mismatch import spelt_alike
from ordiflow.model.order import time_order

# What programs write for no value, and INSDC's terms, which may go on to give a reason.
_NO_VALUE = re.compile(
    r"|NA|#?N/A|n/a|NaN|nan|<NA>"
    r"|(?i:(missing|not[ _](applicable|collected|provided)|restricted[ _]access)( ?:.*)?)"
)
# A leading zero, or more digits than a float holds: a code, not an amount.
_CODE = re.compile(r"[-+]?0\d+|\d{16,}")
# As subjects or plots are numbered: 1.1, 1.2, ..., 1.10.
_SECTION = re.compile(r"\d+(\.[1-9]\d*)?")
# One to a line, as programs write them.
_PLAIN_NUMBERS = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?\n)++")
_FEW_PERCENTAGES = 6


@dataclass(frozen=True)
class Reading:
    """What the file or the config says about a column."""

    # numeric or categorical, if it is declared.
    kind: str = ""
    # Further words that mean no value, and whether the usual ones do.
    missing: tuple[str, ...] = ()
    usual_missing: bool = True
    decimal: str | None = None
    # What the rest of the file has: semicolons between its cells, and numbers such as 7,5.
    has_semicolons: bool = False
    has_decimal_commas: bool = False
    file: str = ""

    def filled(self, texts: Iterable[str]) -> list[str]:
        """Those that are values."""
        given = filterfalse({"", *self.missing}.__contains__, texts)
        return list(filterfalse(_NO_VALUE.fullmatch, given) if self.usual_missing else given)


class _Doubt(Exception):
    """Why a column that seems to hold amounts cannot be read as such, and the option that lets it."""


def typed(
    frame: pd.DataFrame,
    factors: Mapping[str, Sequence[Any] | None],
    source: str,
    readings: Mapping[str, Reading],
    kind: Literal["sample", "feature"],
) -> pd.DataFrame:
    """Each column as float64 or as a Categorical. Those that are Categorical already stay so."""
    refuse_flawed(frame, factors)
    for name in factors:
        require_known(name, frame.columns, f"{source}: `factors` names '{name}', which is not a column.")
    columns: dict[str, Any] = {}
    flaws = dict(flaws_of(frame))
    for name, column in frame.items():
        reading = readings.get(name, Reading())
        codes, texts = pd.factorize(column.astype(object).fillna("").to_numpy())
        filled = reading.filled(texts)
        if levels := [str(level) for level in factors.get(name) or ()]:
            columns[name] = _listed(column, texts, filled, levels, source).take(codes)
            continue
        if name not in factors and column.dtype != "category" and reading.kind != "categorical":
            try:
                if (numbers := _numbers(filled, reading)) is not None:
                    columns[name] = np.array(list(map(numbers.get, texts)), float)[codes]
                    continue
            except _Doubt as doubt:
                flaws[name] = _question(name, source, reading, kind, *doubt.args)
        levels = [filled[i] for i in id_order(filled)]
        # Samples' times are listed in their order, in legends too.
        columns[name] = _coded(texts, (kind == "sample" and time_order(levels)) or levels).take(codes)
    return with_flaws(pd.DataFrame(columns, index=frame.index), flaws)


def _numbers(filled: list[str], reading: Reading) -> dict[str, float] | None:
    """The value of each text, or None for a column that is plainly of words or codes."""
    has_points = reading.decimal in (None, ".") and not reading.has_decimal_commas
    if has_points and _PLAIN_NUMBERS.fullmatch("\n".join(filled) + "\n"):
        numbers = dict(zip(filled, (np.array(filled, float) + 0).tolist(), strict=True))
        if len(set(numbers.values())) == len(numbers):
            return numbers
    declared = reading.kind == "numeric"
    if filled and not declared and not any(is_number(text.rstrip("% ")) for text in filled[:1000]):
        return None
    bare = {text: text.removesuffix("%").rstrip() for text in filled if text not in MISSING}
    words = [text for text in bare if not is_number(bare[text])]
    if filled and not declared:
        amounts = len(bare) - len(words)
        if not amounts or (words and amounts < max(3, 2 * len(words))):
            return None
        if _are_codes(bare.values()):
            return None
    if words:
        raise _Doubt(f"has {some(words, 3)} among its numbers", f"missing: ['{words[0][:60]}']")
    percentages = [text for text in bare if text.endswith("%")]
    if percentages and not declared:
        if len(percentages) == len(bare) <= _FEW_PERCENTAGES:
            return None
        raise _Doubt(f"has percentages, such as '{percentages[0]}'", "numbers: [{name}]")
    # Programs write points whatever the separator, so semicolons only speak for the comma.
    is_comma_usual = reading.has_decimal_commas or (reading.has_semicolons and any("," in t for t in bare))
    if (mark := reading.decimal or decimal_mark(bare.values(), is_comma_usual)) is None:
        marked = [text for text in bare if re.search(r"[.,]\d{3}$", text)]
        raise _Doubt(f"has {some(marked, 2)}, whose mark may separate thousands", 'decimal: ","` or `"."')
    numbers = {text: to_number(plain, mark) + 0 for text, plain in bare.items()}
    if unread := [text for text, number in numbers.items() if np.isinf(number)]:
        raise _Doubt(f"has {some(unread, 3)}, which cannot be read with its decimal mark", "decimal: both")
    if not declared and all(map(_SECTION.fullmatch, bare)):
        uses = Counter(numbers.values())
        if twins := sorted((text for text in bare if uses[numbers[text]] > 1), key=numbers.__getitem__):
            raise _Doubt(f"has {some(twins, 2)}, which are one amount but two labels", "numbers: [{name}]")
    return numbers


def _are_codes(texts: Collection[str]) -> bool:
    """001 is one, unless fractions or minus signs beside it show that it is only a padded amount."""
    return any(map(_CODE.fullmatch, texts)) and not any(
        re.search(r"^[-−]\d|\d[.,]\d", text) for text in texts
    )


def _question(name: str, source: str, reading: Reading, kind: str, why: str, option: str) -> str:
    setting = f", or add `{option.replace('{name}', name)}` beside the file's `path` under `{kind}s`"
    labels = f" If it holds labels, add `factors: {{{name}: []}}`."
    return (
        f"{reading.file or source}: column '{name}' {why}. If it holds amounts, correct the cells"
        f"{setting if reading.file else ''}.{labels if kind == 'sample' else ''}"
    )


def _listed(
    column: pd.Series, texts: np.ndarray, filled: list[str], levels: list[str], source: str
) -> pd.Categorical:
    listed = dict.fromkeys(levels)
    if unlisted := [text for text in filled if text not in listed]:
        sample = column.index[column == unlisted[0]][0]
        raise InputError(
            f"{source}: column '{column.name}' has {some(unlisted)} (sample '{sample}'), but `factors` lists "
            f"only {some(levels, 20)}. Add the level, or correct the cell."
        )
    return _coded(texts, list(filter(set(texts).__contains__, listed)), ordered=True)


def _coded(texts: np.ndarray, levels: list[str], ordered: bool = False) -> pd.Categorical:
    categories = pd.Index(levels, dtype=object)
    return pd.Categorical.from_codes(categories.get_indexer(texts), categories, ordered=ordered)


def doubtful_categories(frame: pd.DataFrame) -> list[Finding]:
    """Findings for typed columns that look meant as amounts, or whose levels look mistyped."""
    findings, flaws = [], flaws_of(frame)
    for name, column in frame.select_dtypes("category").items():
        if name in flaws:
            why = flaws[name].rpartition(f"column '{name}' ")[2]
            message = f"'{name}' is treated as labels, and cannot be tested, since it {why}"
            findings.append(Finding("numbers_as_categories", "warning", message, (name,), kind="column"))
        if not column.cat.ordered and (alike := spelt_alike(column.cat.categories)):
            message = f"'{name}' has the separate levels {some(alike, 6)}. If that is a slip, correct it."
            findings.append(Finding("spelt_alike", "warning", message, (name,), kind="column"))
    return findings
