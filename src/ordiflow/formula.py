"""Model formulas over sample metadata: column names joined by + * : / and parentheses."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ordiflow.model.errors import InputError, some, suggestion
from ordiflow.model.ids import id_order
from ordiflow.model.mismatch import explain_mismatch
from ordiflow.model.table import Floats

_TOKEN = re.compile(r"`(?P<quoted>[^`]+)`|(?P<operator>[+*:/()])|(?P<bare>[^\s+*:/()`~]+)|(?P<stray>\S)")
_SYNTAX = (
    "Join column names with + * : / and parentheses, put `backticks` around a name that holds spaces or "
    "these signs, and make a transformed column with `derive`."
)


@dataclass(frozen=True, eq=False)
class Term:
    # As R writes it: "dose:week".
    label: str
    columns: tuple[str, ...]
    kind: Literal["category", "number", "interaction"]
    # Treatment-coded against the first level, with one name for each column: "dose[high]:week".
    matrix: Floats
    names: tuple[str, ...]

    def contains(self, other: "Term") -> bool:
        return set(other.columns) <= set(self.columns)


@dataclass(frozen=True, eq=False)
class Model:
    """Terms in R's order: main effects as written, then interactions. The intercept is implied."""

    text: str
    terms: tuple[Term, ...]
    # The columns that it uses, without unused levels.
    data: pd.DataFrame

    @property
    def matrix(self) -> Floats:
        return np.hstack([term.matrix for term in self.terms])

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for term in self.terms for name in term.names)


def columns_of(text: str) -> tuple[str, ...]:
    """The column names in a formula, each once."""
    return _parse(text)[1]


def quoted(column: str) -> str:
    """The formula that is just this column."""
    match = _TOKEN.fullmatch(column)
    return column if match and match["bare"] else f"`{column}`"


def model(text: str, samples: pd.DataFrame) -> Model:
    """The terms of a formula, with one row for each row of `samples`."""
    from formulaic import Formula

    # formulaic evaluates Python, so it sees placeholders only: x0, x1, ... for columns, 0, 1, ... for levels.
    expression, columns = _parse(text)
    data = model_data(text, samples)
    coded = pd.DataFrame({f"x{i}": _numbered(data[name]) for i, name in enumerate(columns)})
    matrix = Formula(expression).get_model_matrix(coded, output="numpy", context={})
    values, terms = np.asarray(matrix, dtype=float), []
    for term, positions in list(matrix.model_spec.term_indices.items())[1:]:
        used = tuple(columns[i] for i in sorted(int(factor.expr[1:]) for factor in term.factors))
        # Combinations of levels that never occur, as in a nested design, have no column.
        kept = [i for i in positions if values[:, i].any()]
        names = tuple(_column_name(matrix.model_spec.column_names[i], data) for i in kept)
        terms.append(Term(":".join(used), used, _kind(data, used), values[:, kept], names))
    return Model(text, tuple(terms), data)


def model_data(text: str, samples: pd.DataFrame) -> pd.DataFrame:
    """The formula's columns, each known, complete and varying."""
    columns = columns_of(text)
    if unknown := [name for name in columns if name not in samples]:
        hints = {name: suggestion(name, map(str, samples.columns)) for name in unknown}
        raise InputError(
            *(f"formula '{text}': the metadata has no column '{name}'. {hints[name]}" for name in unknown)
        )
    data = pd.DataFrame({name: _typed(samples[name]) for name in columns})
    for name in columns:
        if is_category(data[name]):
            data[name] = data[name].cat.remove_unused_categories()
    if problems := [f"formula '{text}': {fault}" for name in columns if (fault := _fault(data[name]))]:
        raise InputError(*problems)
    return data


def metadata_for(samples: pd.DataFrame, ids: Iterable[str]) -> pd.DataFrame:
    """The rows for these ids, in their order; each column is float64 or a Categorical of text."""
    if not isinstance(samples, pd.DataFrame | pd.Series):
        raise InputError("the sample metadata: expected a DataFrame whose index holds the sample ids.")
    frame, wanted = pd.DataFrame(samples), pd.Index(ids)
    known = frame.index.astype(str)
    for kind, names in ("sample ids", known), ("columns", frame.columns.astype(str)):
        if not names.is_unique:
            raise InputError(
                f"the sample metadata: {kind} are repeated: {some(names[names.duplicated()])}. Rename them."
            )
    positions = known.get_indexer(wanted)
    if (positions < 0).any():
        raise InputError(
            f"the sample metadata lacks {(positions < 0).sum():,} of the {len(wanted):,} samples. "
            f"{explain_mismatch(wanted, known)} Its index must hold the sample ids."
        )
    rows = frame.iloc[positions].set_axis(wanted)
    return pd.DataFrame({str(name): _typed(column) for name, column in rows.items()}, index=wanted)


def is_category(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def _parse(text: str) -> tuple[str, tuple[str, ...]]:
    """The formula in placeholders, and the columns that they stand for."""
    columns: dict[str, int] = {}
    parts, depth, needs_name = [], 0, True
    for token in _TOKEN.finditer(text):
        name, sign = token["quoted"] or token["bare"], token["operator"]
        depth += (sign == "(") - (sign == ")")
        if token["stray"] or depth < 0 or needs_name != bool(name or sign == "("):
            raise InputError(f"formula '{text}': '{token[0]}' is out of place. {_SYNTAX}")
        parts.append(sign or f"x{columns.setdefault(name, len(columns))}")
        needs_name = not (name or sign == ")")
    if needs_name or depth:
        raise InputError(f"formula '{text}' is not complete. {_SYNTAX}")
    return " ".join(parts), tuple(columns)


def _typed(column: pd.Series) -> pd.Series:
    if is_category(column):
        return column.cat.rename_categories(str)
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return column.astype(float)
    text = column.astype(str).where(column.notna())
    levels = text.dropna().unique()
    return text.astype(pd.CategoricalDtype(levels[id_order(levels)]))


def _fault(column: pd.Series) -> str:
    missing = column.isna() if is_category(column) else ~np.isfinite(column)
    if missing.any():
        return (
            f"'{column.name}' is missing for {some(column.index[missing])}. Fill it in, or leave them out "
            "with a drop_samples step; for a test's own formula, `missing: drop_samples` does too."
        )
    if column.nunique() < 2:
        return (
            f"'{column.name}' has only one level ({some(column.unique())}) in these samples, "
            "so there is nothing to compare. Remove it from the formula."
        )
    return ""


def _numbered(column: pd.Series) -> pd.Series:
    return column.cat.rename_categories(range(len(column.cat.categories))) if is_category(column) else column


def _kind(data: pd.DataFrame, columns: tuple[str, ...]) -> Literal["category", "number", "interaction"]:
    if len(columns) > 1:
        return "interaction"
    return "category" if is_category(data[columns[0]]) else "number"


def _column_name(placeholders: str, data: pd.DataFrame) -> str:
    def restore(match: re.Match[str]) -> str:
        column = data.iloc[:, int(match[1])]
        return f"{column.name}[{column.cat.categories[int(match[2])]}]" if match[2] else str(column.name)

    return re.sub(r"x(\d+)(?:\[(?:T\.)?(\d+)\])?", restore, placeholders)
