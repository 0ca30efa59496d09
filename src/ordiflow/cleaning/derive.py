"""New metadata columns, made from existing ones."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.cleaning.dropping import noting
from ordiflow.cleaning.selectors import Condition, as_list, as_text, column_of, never_matched, numbers_of
from ordiflow.model.errors import InputError, require_known, some
from ordiflow.model.study import Study

_TRANSFORMS: dict[str, Callable[[pd.Series], pd.Series]] = {
    "log": np.log,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "standardize": lambda values: (values - values.mean()) / (values.std() if values.nunique() > 1 else 0),
}


def derive(study: Study, definitions: Mapping[str, Mapping[str, Any]]) -> Study:
    """Add the columns. One may be made from another, in whatever order they are written."""
    if taken := [name for name in definitions if name in study.samples]:
        raise InputError(f"derive: {study.samples_source} already has {some(taken)}. Choose another name.")
    sources = {name: set(_sources(definitions[name])) & set(definitions) for name in sorted(definitions)}
    try:
        order = list(TopologicalSorter(sources).static_order())
    except CycleError as cycle:
        raise InputError(
            f"derive: {some(cycle.args[1][1:])} would be made from itself. Start from another column."
        ) from None
    for name in order:
        try:
            study = _add(study, name, definitions[name])
        except InputError as error:
            raise InputError(f"derive.{name}: {error}") from None
    return study


def _sources(definition: Mapping[str, Any]) -> list[str]:
    return [*as_list(definition.get("within") or []), definition["from"]]


def _add(study: Study, name: str, definition: Mapping[str, Any]) -> Study:
    rule = {key: value for key, value in definition.items() if key != "from" and value is not None}
    source = definition["from"]
    values = column_of(study.samples, source, study.samples_source)
    if len(rule) > 1 and rule.keys() & {"transform", "within"}:
        raise InputError("give either a transform or a selection, not both, and `within` with neither.")
    if "within" in rule:
        parts = [column_of(study.samples, each, study.samples_source) for each in _sources(definition)]
        column = joined_labels(pd.concat(parts, axis=1, ignore_index=True))
    elif "transform" in rule:
        column = _transformed(values, source, rule["transform"])
    else:
        condition = Condition.of(source, values, rule)
        column = _yes_or_no(condition)
        if absent := condition.absent():
            study = noting(study, never_matched(f"derive.{name}", condition, absent))
    return replace(study, samples=study.samples.assign(**{name: column}))


def joined_labels(columns: pd.DataFrame) -> pd.Series:
    """A label for each combination of values, such as chow_1."""
    known = columns.dropna().astype(object)
    joined = pd.Series(["_".join(map(as_text, row)) for row in known.to_numpy()], known.index, dtype=object)
    if len(twice := (distinct := joined[~known.duplicated()])[distinct.duplicated()]):
        raise InputError(f"joined by '_', two groups would both be called {some(twice)}. Rename a level.")
    return joined.reindex(columns.index).astype("category")


def _yes_or_no(condition: Condition) -> pd.Series:
    matched = condition.mask()
    if not matched.any():
        hint = condition.hint(next(iter(condition.absent()), ""))
        raise InputError(f"there is no sample whose {condition}. {hint}")
    unknown = condition.values.isna() & ("missing" not in condition.tests)
    answers = pd.Categorical.from_codes(np.where(unknown, -1, matched), ["no", "yes"])
    return pd.Series(answers.remove_unused_categories(), index=condition.values.index)


def _transformed(values: pd.Series, source: str, transform: str) -> pd.Series:
    require_known(transform, _TRANSFORMS, f"a column cannot take '{transform}'.")
    numbers = numbers_of(values, source, transform)
    with np.errstate(all="ignore"):
        result = _TRANSFORMS[transform](numbers)
    if (undefined := numbers[numbers.notna() & ~np.isfinite(result)]).size:
        raise InputError(
            f"{transform} of '{source}' is undefined for {some(undefined.index)} (the first has "
            f"{undefined.iloc[0]:g}). Correct the values, or choose another transform: log1p takes zeros."
        )
    return result
