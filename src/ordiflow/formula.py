"""Model formulas over sample metadata: column names joined by + * : / and parentheses."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.model.errors import InputError, some, suggestion
from ordiflow.model.flaws import refuse_flawed
from ordiflow.model.ids import id_order
from ordiflow.model.mismatch import explain_mismatch
from ordiflow.model.sites import MEM, Sites
from ordiflow.model.table import Floats

_TOKEN = re.compile(r"`(?P<quoted>[^`]+)`|(?P<operator>[+*:/()])|(?P<bare>[^\s+*:/()`~]+)|(?P<stray>\S)")
_SYNTAX = (
    "Join column names with + * : / and parentheses, put `backticks` around a name that holds spaces or "
    "these signs, and make a transformed column with `derive`."
)
# Fitting a model takes about samples × columns² steps, several times over.
_MOST_STEPS = 10**10
_MOST_TERMS = 500
# The columns in a product, and for each whether its first level is left out.
Coding = dict[str, bool]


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


def formula_of(terms: Iterable[Term]) -> str:
    return " + ".join(":".join(map(quoted, term.columns)) for term in terms)


def model(text: str, samples: pd.DataFrame) -> Model:
    """The terms of a formula, with one row for each row of `samples`."""
    data = model_data(text, samples)
    codings = list(_codings(text, data))
    wide, products = data, codings
    if MEM in data and MEM not in samples:
        maps = _maps(text, samples).add_prefix("`")  # no formula can name such a column
        wide, products = data.join(maps), [list(_for_each_map(term, maps.columns)) for term in codings]
    cells = [[_cells(wide, coding) for coding in term] for term in products]
    widths = [sum(len(names) for _, names in term) for term in cells]
    if sum(widths) > (most := int(math.sqrt(_MOST_STEPS / len(data)))):
        widest = ":".join(_columns(codings[int(np.argmax(widths))], data))
        raise InputError(
            f"formula '{text}': '{widest}' has about {max(widths):,} levels. With {len(data):,} samples a "
            f"formula may have {most:,} in all. If it is an amount, write it as plain numbers; if it names "
            "what was sampled repeatedly, give it as `design: {unit: ...}` and leave it out of the formula."
        )
    terms = []
    for term, own, parts in zip(codings, products, cells, strict=True):
        used = _columns(term, data)
        values = np.hstack([_block(wide, coding, *part) for coding, part in zip(own, parts, strict=True)])
        kept = np.asarray(values.any(axis=0))
        names = compress((name for _, names in parts for name in names), kept)
        terms.append(Term(":".join(used), used, _kind(data, used), values[:, kept], tuple(names)))
    return Model(text, tuple(terms), data)


def terms_of(text: str | None, samples: pd.DataFrame) -> tuple[Term, ...]:
    """Those of a formula that may be absent, such as a condition."""
    return model(text, samples).terms if text else ()


def _codings(text: str, data: pd.DataFrame) -> Iterator[list[Coding]]:
    """The products of columns in each term. They depend on the types alone, so two rows show them."""
    expression = _parse(text)[0]
    if _count_terms(expression) > _MOST_TERMS:
        raise InputError(f"formula '{text}' has over {_MOST_TERMS} terms. Write + in place of some of its *.")
    if not set(expression) & set("*:/"):  # most formulas are sums, and spare their jobs a slow import
        yield from ([{name: is_category(column)}] for name, column in data.items())
        return
    from formulaic import Formula

    # formulaic evaluates Python, so it sees only the placeholders x0, x1, ...
    columns = {f"x{i}": name for i, name in enumerate(data.columns)}
    rows = {
        x: pd.Categorical([0, 1]) if is_category(data[name]) else [0.0, 1.0] for x, name in columns.items()
    }
    matrix = Formula(expression).get_model_matrix(pd.DataFrame(rows), output="numpy", context={})
    for term in matrix.model_spec.structure[1:]:
        yield [
            {columns[each.factor.expr]: each.reduced for each in product.factors}
            for product in term.scoped_terms
        ]


def _maps(text: str, samples: pd.DataFrame) -> pd.DataFrame:
    sites = Sites.of(samples)
    if (maps := sites.moran_maps()).empty:
        raise InputError(
            f"formula '{text}': the {sites.count:,} sites are so few, or so placed, that MEM has no map with "
            "positive autocorrelation. Use the coordinates themselves as terms."
        )
    return maps


def _for_each_map(term: list[Coding], maps: Iterable[str]) -> Iterator[Coding]:
    for coding in term:
        for each in maps if MEM in coding else [MEM]:
            yield {each if name == MEM else name: reduced for name, reduced in coding.items()}


def _count_terms(expression: str) -> int:
    """At most; without expanding the formula, which each * doubles."""
    tokens = iter([*expression.split(), ")"])

    def group() -> int:
        total, crossed, joined = 0, 0, 1
        for token in tokens:
            if token == ")":
                break
            if token == "+":
                total, crossed, joined = total + crossed * joined + crossed + joined, 0, 1
            elif token in "*/":
                crossed, joined = crossed * joined + crossed + joined, 1
            elif token != ":":
                joined *= group() if token == "(" else 1
        return total + crossed * joined + crossed + joined

    return group()


def _columns(term: list[Coding], data: pd.DataFrame) -> tuple[str, ...]:
    return tuple(name for name in data if any(name in coding for coding in term))


def _cells(data: pd.DataFrame, coding: Coding) -> tuple[NDArray[np.intp], list[str]]:
    """Each sample's column (or -1), and the columns' names. Levels that never meet have no column."""
    categories = [name for name in coding if is_category(data[name])][::-1]
    if not categories:
        return np.zeros(len(data), np.intp), [":".join(name.lstrip("`") for name in coding)]
    codes = np.column_stack([data[name].cat.codes for name in categories])
    coded = (codes >= [coding[name] for name in categories]).all(axis=1)
    found, inverse = np.unique(codes[coded], axis=0, return_inverse=True)
    places = np.full(len(data), -1)
    places[coded] = inverse.ravel()
    levels = {name: data[name].cat.categories[found[:, i]] for i, name in enumerate(categories)}
    return places, [
        ":".join(f"{name}[{levels[name][i]}]" if name in levels else name.lstrip("`") for name in coding)
        for i in range(len(found))
    ]


def _block(data: pd.DataFrame, coding: Coding, places: NDArray[np.intp], names: list[str]) -> Floats:
    amounts = math.prod(data[name].to_numpy()[:, None] for name in coding if not is_category(data[name]))
    return np.where(places[:, None] == np.arange(len(names)), amounts, 0.0)


def model_data(text: str, samples: pd.DataFrame) -> pd.DataFrame:
    """The formula's columns, each known, complete and varying."""
    columns = columns_of(text)
    refuse_flawed(samples, columns)
    if MEM in columns and MEM not in samples:  # the first map stands for all
        samples = samples.assign(**{MEM: _maps(text, samples).iloc[:, 0]})
    if unknown := [name for name in columns if name not in samples]:
        hints = {name: suggestion(name, map(str, samples.columns)) for name in unknown}
        raise InputError(
            *(f"formula '{text}': the metadata has no column '{name}'. {hints[name]}" for name in unknown)
        )
    data = pd.DataFrame({name: _typed(samples[name]) for name in columns}, samples.index)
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
    typed = pd.DataFrame(
        {str(name): _typed(column) for name, column in frame.take(positions).items()}, wanted
    )
    typed.attrs = dict(samples.attrs)
    return typed


def as_categories(samples: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """The metadata, with each value of these columns as a level."""

    def levels(column: pd.Series) -> pd.Series:
        return column.astype("category").cat.rename_categories(lambda value: f"{value:.15g}")

    return samples.assign(
        **{name: levels(samples[name]) for name in columns if not is_category(samples[name])}
    )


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


def _typed(column: pd.Series) -> Floats | pd.Categorical:
    if is_category(column):
        return column.array.rename_categories(str)
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    text = column.astype(str).where(column.notna())
    levels = text.dropna().unique()
    return pd.Categorical(text, levels[id_order(levels)])


def _fault(column: pd.Series) -> str:
    values = column.array.codes if is_category(column) else column.to_numpy()
    missing = values < 0 if is_category(column) else ~np.isfinite(values)
    if missing.any():
        return (
            f"'{column.name}' is missing for {some(column.index[missing])}. Fill it in, or leave them out "
            "with a drop_samples step; for a test's own formula, `missing: drop_samples` does too."
        )
    if (values == values[:1]).all():
        return (
            f"'{column.name}' has only one level ({some(column.unique())}) in these samples, "
            "so there is nothing to compare. Remove it from the formula."
        )
    return ""


def _kind(data: pd.DataFrame, columns: tuple[str, ...]) -> Literal["category", "number", "interaction"]:
    if len(columns) > 1:
        return "interaction"
    return "category" if is_category(data[columns[0]]) else "number"
