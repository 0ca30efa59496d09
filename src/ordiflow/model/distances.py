"""A labelled distance matrix."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.model.errors import InputError, some
from ordiflow.model.findings import Exclusion, Finding
from ordiflow.model.ids import id_order
from ordiflow.model.limits import MOST_SAMPLES_WRITTEN, require_scale
from ordiflow.model.pairs import Pairs
from ordiflow.model.table import UNSTORED, Floats, Table


@dataclass(frozen=True, eq=False, repr=False)
class Distances:
    """The distance between each two samples, in float64. Its arrays may be read-only: never write to them.

    Parameters
    ----------
    pairs, samples
        A square matrix, and its ids. `distance` and `read_distances` build and check them for you.
        Only the pairs above the diagonal are kept; `.values` is the square again.
    method, parameters
        How it was computed.

    Example
    -------
    >>> bray.to_frame().iloc[:3, :3]
    """

    pairs: Pairs
    samples: pd.Index
    # A name from the catalogue, or "given".
    method: str = "given"
    parameters: Mapping[str, Any] = field(default_factory=dict)
    # That of the table it was computed from.
    history: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    # What they were computed from, after any transform. The diagnostics look at its features.
    table: Table | None = field(default=None, metadata=UNSTORED)
    # The samples that had too few reads to be rarefied.
    excluded: tuple[Exclusion, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.pairs, Pairs):
            object.__setattr__(self, "pairs", Pairs.of(np.asarray(self.pairs)))

    @cached_property
    def values(self) -> Floats:
        """The square matrix, which takes twice the memory of the pairs, beside them."""
        return self.pairs.square()

    def take(self, positions: Any) -> "Distances":
        """The samples at these positions. No distance is copied."""
        if np.array_equal(positions, np.arange(len(self.samples))):
            return self
        return replace(self, pairs=self.pairs.take(positions), samples=self.samples[positions])

    def in_id_order(self) -> "Distances":
        return self.take(id_order(self.samples))

    def condensed(self) -> Floats:
        """The pairs 1–2, 1–3, …, 2–3, …, as R's `dist` and SciPy's `pdist` list them."""
        return self.pairs.condensed().copy()

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.values, index=self.samples, columns=self.samples)

    @property
    def is_small(self) -> bool:
        """Enough so to be written as text unasked."""
        return len(self.samples) <= MOST_SAMPLES_WRITTEN

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"distances": self.to_frame().rename_axis("sample")}

    def summary(self) -> dict[str, Any]:
        return {"method": self.method, "parameters": dict(self.parameters)}

    def __repr__(self) -> str:
        return f"Distances({len(self.samples):,} samples, {self.method})"


DistancesLike: TypeAlias = "Distances | pd.DataFrame"


def as_distances(distances: DistancesLike, source: str = "the distances") -> Distances:
    """Accept a square DataFrame wherever distances are wanted."""
    if isinstance(distances, Distances):
        return distances
    if not isinstance(distances, pd.DataFrame):
        raise InputError(f"{source}: expected distances. Compute them with ordiflow.distance(table, method).")
    rows, columns = distances.index.astype(str), distances.columns.astype(str)
    if odd := [*rows.symmetric_difference(columns), *rows[rows.duplicated()], *columns[columns.duplicated()]]:
        raise InputError(
            f"{source}: a distance matrix names each sample once as a row and once as a column, "
            f"which {some(odd)} break. Give the full square matrix."
        )
    values = distances.to_numpy(dtype=float)
    if not rows.equals(columns):
        values = values[:, columns.get_indexer(rows)]
    tolerance = 1e-6 * np.nanmax(np.abs(values), initial=0)

    def require(holds: NDArray[np.bool_], rule: str) -> None:
        if not holds.all():
            i, j = np.unravel_index(holds.argmin(), holds.shape)
            raise InputError(
                f"{source}: the distance from '{rows[i]}' to '{rows[j]}' is {values[i, j]:g}, but {rule}. "
                "Correct the matrix."
            )

    require(np.isfinite(values), "must be a number")
    require(values >= -tolerance, "must not be negative")
    require(~np.diag(values.diagonal() > tolerance), "must be 0 (are these similarities?)")
    require(abs(values - values.T) <= tolerance, "must equal the distance the other way round")
    require_scale(values.max(initial=0), source)
    pairs = Pairs.of(values).stored
    pairs += Pairs.of(values.T).stored
    pairs /= 2
    return Distances(Pairs(np.maximum(pairs, 0, out=pairs)), rows)
