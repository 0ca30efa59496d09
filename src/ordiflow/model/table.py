"""A table of samples by features, dense or sparse."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.model.brief import Brief
from ordiflow.model.errors import InputError, some
from ordiflow.model.findings import Finding
from ordiflow.model.ids import id_order
from ordiflow.model.limits import LARGEST_SCALE, require_scale
from ordiflow.model.matrices import dense, known_sums, stored

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats: TypeAlias = NDArray[np.float64]
Kind = Literal["abundances", "measurements"]

# Marks a field that points to a result's input. It is not saved with the result.
UNSTORED = {"stored": False}

# Cells that fit in a core's own cache.
_BLOCK = 2**15


@dataclass(frozen=True, eq=False)
class Step:
    """A transform or an imputation, as it was applied to these features after this history."""

    function: str
    options: Mapping[str, Any]
    learns: bool
    features: pd.Index
    after: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Recipe(Brief):
    """A table as counts, or before the first step that learnt from its samples; and the steps from there."""

    start: "Table"
    steps: tuple[Step, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Float64 values with unique text ids. NaN is a gap, which only a dense table has.

    A sparse table stores no explicit zeros.

    Parameters
    ----------
    values, samples, features
        The matrix and its ids. You rarely build one: functions take a DataFrame too, and `read` gives one.
    kind
        "abundances" or "measurements".
    history
        The steps that made it.

    Example
    -------
    >>> table.to_frame().head()
    """

    values: "Floats | csr_array"
    samples: pd.Index
    features: pd.Index
    kind: Kind = "abundances"
    # Names of the steps and transforms that made it, in order.
    history: tuple[str, ...] = ()
    # Features that are categories (for Gower's distance), whose values index these levels.
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # What messages call it: its file as the user wrote it, or its name in the config.
    source: str = "the table"
    # What its transforms have to tell.
    findings: tuple[Finding, ...] = ()
    # Makes the values again, without a fold or at another depth: see `refit` and `remake` in transforms/.
    recipe: Recipe | None = None
    # What showed, before it was rarefied, that its singletons had been removed.
    lost_singletons: str = ""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.samples), len(self.features)

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @property
    def stored(self) -> Floats:
        """The values that are held: all of a dense table, the non-zero ones of a sparse table."""
        return stored(self.values)

    @property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self._lowest_or_gap))

    @cached_property
    def lowest(self) -> float:
        """The most negative value, or 0."""
        return float(np.nanmin(self.stored, initial=0) if self.has_gaps else self._lowest_or_gap)

    @cached_property
    def _lowest_or_gap(self) -> float:
        return float(self.stored.min(initial=0))

    @cached_property
    def scale(self) -> float:
        """The size of the largest value, of either sign."""
        return max(float(np.fmax.reduce(self.stored, axis=None, initial=0)), -self.lowest)

    @cached_property
    def is_counts(self) -> bool:
        cells = self.stored.ravel("K")
        blocks = (cells[start : start + _BLOCK] for start in range(0, len(cells), _BLOCK))
        return self.kind == "abundances" and self.lowest == 0 and all((b == np.rint(b)).all() for b in blocks)

    def dense(self) -> Floats:
        return dense(self.values)

    def sparse(self) -> "csr_array":
        from scipy.sparse import csr_array

        return csr_array(self.values)

    def sample_totals(self) -> Floats:
        return known_sums(self.values, axis=1)

    def feature_totals(self) -> Floats:
        return known_sums(self.values, axis=0)

    def known_counts(self, axis: int) -> NDArray[np.intp]:
        """How many values are not missing, for each feature (axis 0) or each sample (axis 1)."""
        gaps = np.isnan(self.stored).sum(axis=axis) if self.has_gaps else 0
        return np.asarray(np.full(self.shape[1 - axis], self.shape[axis]) - gaps)

    def take(self, samples: Any = None, features: Any = None) -> "Table":
        """The samples and features at these positions, or under these masks."""
        table = self
        if samples is not None:
            table = replace(table, values=table.values[samples], samples=table.samples[samples])
        if features is not None:
            table = replace(table, values=table.values[:, features], features=table.features[features])
        return table

    def in_id_order(self) -> "Table":
        return self.take(id_order(self.samples), id_order(self.features))

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.dense(), index=self.samples, columns=self.features)

    def require_abundances(self, method: str, *, allow_empty: bool = False, allow_gaps: bool = False) -> None:
        """Refuse what `method` cannot read as abundances: categories, negative values, empty samples."""
        self.require_numbers(method, allow_gaps=allow_gaps)
        if self.lowest < 0:
            row, column = np.unravel_index(
                np.nanargmin(self.values) if self.has_gaps else self.values.argmin(), self.shape
            )
            raise InputError(
                f"{self.source}: {method} needs values of 0 or more, but sample '{self.samples[row]}' has "
                f"{self.values[row, column]:g} for '{self.features[column]}'. Correct the value, drop the "
                "transform that made it, or use a method for measurements (pca, euclidean)."
            )
        if allow_empty:
            return
        totals = self.sample_totals()
        if (empty := totals == 0).any():
            raise InputError(
                f"{self.source}: {method} is undefined for samples that are all zero: "
                f"{some(self.samples[empty])}. Leave them out with drop_samples."
            )
        if (faint := totals < 1 / LARGEST_SCALE).any():
            raise InputError(
                f"{self.source}: the values of {some(self.samples[faint])} sum to less than "
                f"{1 / LARGEST_SCALE:g}, too little for {method} to compute with. Correct them, or leave "
                "these samples out with drop_samples."
            )

    def require_numbers(self, method: str, *, allow_gaps: bool = False) -> None:
        if categories := [name for name in self.levels if name in self.features]:
            raise InputError(
                f"{self.source}: {method} needs numbers, but {some(categories)} hold categories. "
                "Leave them out, or use the gower distance."
            )
        require_scale(self.scale, self.source)
        if not allow_gaps:
            self.require_complete(method)

    def require_complete(self, method: str) -> None:
        if self.has_gaps:
            gaps = np.isnan(self.stored)
            row, column = np.unravel_index(gaps.argmax(), self.shape)
            raise InputError(
                f"{self.source}: {method} needs every value, but {gaps.sum():,} of {gaps.size:,} are "
                f"missing, such as '{self.features[column]}' in sample '{self.samples[row]}'. Add a step "
                "before it: `- impute: knn` (or half_minimum, median, pca) fills them in, `- max_missing: 0` "
                "keeps the complete features, and `drop_samples` leaves samples out. The gower distance "
                "takes gaps as they are."
            )

    def require_some_values(self, method: str) -> None:
        for axis, (kind, ids) in enumerate([("feature", self.features), ("sample", self.samples)]):
            if (blank := self.known_counts(axis) == 0).any():
                raise InputError(
                    f"{self.source}: {method} has nothing to go by for {some(ids[blank])}, whose values are "
                    f"all missing. Leave them out with drop_{kind}s."
                )

    def __repr__(self) -> str:
        return f"Table({self.shape[0]:,} samples × {self.shape[1]:,} features, {self.kind})"


TableLike: TypeAlias = "Table | pd.DataFrame"


def as_table(table: TableLike, *, allow_gaps: bool = False) -> Table:
    """Accept a DataFrame of samples by features wherever a table is wanted."""
    table = table if isinstance(table, Table) else _from_frame(table)
    if not allow_gaps:
        table.require_complete("this analysis")
    return table


def _from_frame(table: pd.DataFrame) -> Table:
    try:
        frame = pd.DataFrame(table).infer_objects(copy=False)
    except (TypeError, ValueError):
        raise InputError(
            f"the table: expected a DataFrame of samples by features, not {type(table).__name__}."
        ) from None
    samples, features = _as_text(frame.index), _as_text(frame.columns)
    for kind, ids in ("sample", samples), ("feature", features):
        if not ids.is_unique:
            raise InputError(
                f"the table: {kind} ids are repeated: {some(ids[ids.duplicated()])}. Rename them."
            )
    frame, levels = _with_codes(frame.set_axis(features, axis=1, copy=False))
    values = frame.astype(float, copy=False).to_numpy()
    made = Table(values, samples, features, levels=levels)
    if np.isinf(made.scale):
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"the table: sample '{samples[row]}' has no finite value for '{features[column]}'. "
            "Correct it, or drop the sample or the feature."
        )
    if made.has_gaps and np.isnan(values).all():
        raise InputError("the table: every value is missing. Check how it was made.")
    return replace(made, kind="measurements") if levels or made.lowest < 0 or made.has_gaps else made


def _as_text(ids: pd.Index) -> pd.Index:
    if isinstance(ids, pd.MultiIndex):
        raise InputError(
            "the table: ids must be single names, not a MultiIndex. Keep one level, or join them."
        )
    return ids if ids.dtype == object and ids.inferred_type == "string" else ids.astype(str)


def _with_codes(frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, tuple[str, ...]]]:
    """Categories as codes, with the levels of the unordered ones. Ordered ones count as ranks."""
    others = frame.select_dtypes(exclude=["number", "bool"])
    if not (columns := {name: pd.Categorical(column) for name, column in others.items()}):
        return frame, {}
    codes = {name: np.where(column.codes < 0, np.nan, column.codes) for name, column in columns.items()}
    frame = pd.DataFrame({name: codes.get(name, column.array) for name, column in frame.items()})
    return frame, {
        name: tuple(map(str, column.categories)) for name, column in columns.items() if not column.ordered
    }
