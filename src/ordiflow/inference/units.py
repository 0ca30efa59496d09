"""Columns of the metadata that could be the unit of sampling, or that repeat a term under another name."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np
import pandas as pd

from ordiflow.formula import is_category
from ordiflow.inference.strata import is_constant_within
from ordiflow.model.design import Design
from ordiflow.model.errors import some

Unit: TypeAlias = list[str] | str | bool
# Among units, a column with fewer levels is a grade of the treatment, such as a dose, and not a cage.
_FEWEST_NESTS = 4


def candidate_units(column: str, samples: pd.DataFrame) -> list[str]:
    """Columns with more levels than this one, within which it is constant."""
    return [name for name, more_levels in _enclosed(column, samples) if more_levels]


def twins_of(column: str, samples: pd.DataFrame) -> list[str]:
    """Columns that match this one, one to one."""
    return [name for name, more_levels in _enclosed(column, samples) if not more_levels]


def unit_question(
    columns: Iterable[str], samples: pd.DataFrame, design: Design, *, in_python: bool = False
) -> str:
    """What to ask if the tested columns hint at units, or at units around those, that the design lacks."""
    if design.unit is not None and not isinstance(design.unit, str):
        return ""
    # With a unit, the question is the same one level up: were those sampled in groups?
    rows = samples if design.unit is None else _by_unit(samples, design.unit)
    grades = [] if design.unit is None else [name for name in rows if rows[name].nunique() < _FEWEST_NESTS]
    settled = design.blocks, *grades
    found = {}
    for column in filter(rows.__contains__, columns):
        if units := [unit for unit in candidate_units(column, rows) if unit not in settled]:
            found[column] = units
    if not found:
        return ""
    facts = "; ".join(f"'{column}' is constant within {some(units)}" for column, units in found.items())
    candidates = list(dict.fromkeys(unit for units in found.values() for unit in units))
    answers = _answers(candidates, rows, design.unit)
    lines = [
        f"design=Design(unit={unit!r})  # {reason}" if in_python else f"  unit: {_yaml(unit)}  # {reason}"
        for unit, reason in answers
    ]
    action = "Pass" if in_python else "Under `design:`, write"
    return (
        f"{facts}. Which was sampled independently? Taking related samples for independent ones gives "
        f"p-values that are far too small. {action} one of these:\n" + "\n".join(lines)
    )


def _answers(candidates: list[str], rows: pd.DataFrame, inner: str | None) -> Iterator[tuple[Unit, str]]:
    for unit in candidates:
        levels = f"its {rows[unit].nunique():,} levels were sampled independently"
        if inner:
            yield [unit, inner], f"each '{inner}' belongs to one '{unit}', and {levels}"
            continue
        yield unit, f"{levels}, each repeatedly"
        for nested in candidate_units(unit, rows):
            yield [unit, nested], f"so, and each holds several of '{nested}', sampled repeatedly"
    what = f"levels of '{inner}'" if inner else "samples"
    yield [inner] if inner else False, f"all {len(rows):,} {what} are independent"


def _by_unit(samples: pd.DataFrame, unit: str) -> pd.DataFrame:
    """One row for each unit, with the columns that describe whole units."""
    units = samples.groupby(unit, observed=True, sort=False)
    return units.first().loc[:, units.nunique().max() <= 1]


def _enclosed(column: str, samples: pd.DataFrame) -> Iterator[tuple[str, bool]]:
    """Text and integer columns that typically repeat their levels, each within one level of `column`."""
    tested = pd.factorize(samples[column])[0]
    for name in sorted(samples.columns.drop(column)):
        other = samples[name]
        values = other.array.codes if is_category(other) else other.to_numpy()
        known = (values >= 0 if is_category(other) else ~np.isnan(values)) & (tested >= 0)
        values, labels = values[known], tested[known]
        if 2 * len(values) <= len(known) or (values != np.rint(values)).any():
            continue
        groups = pd.factorize(values)[0]
        sizes, levels = np.bincount(groups), len(pd.unique(labels))
        if 1 < levels <= len(sizes) and np.median(sizes) >= 2 and is_constant_within(labels, groups):
            yield name, len(sizes) > levels


def _yaml(unit: Unit) -> str:
    if isinstance(unit, list):
        return f"[{', '.join(map(_yaml, unit))}]"
    is_plain = isinstance(unit, str) and re.fullmatch(r"(?!(?i:false|true|null)$)[^\W\d][\w.-]*", unit)
    return str(unit) if is_plain else json.dumps(unit, ensure_ascii=False)
