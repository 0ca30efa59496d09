"""What an ordination will refuse, found without computing it."""

from collections.abc import Sequence
from math import inf
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.formula import metadata_for
from ordiflow.model.distances import Distances
from ordiflow.model.errors import InputError
from ordiflow.model.table import Table
from ordiflow.ordination.regression import Regression


class Sparsity(NamedTuple):
    """How sparse one axis is to be."""

    features: float = inf
    penalty: float = 0.0


def check_ordination(method: str, table: Table | None, samples: pd.DataFrame, **options: Any) -> None:
    """`samples` has a row for each sample to ordinate; methods on distances need no table."""
    row = ORDINATIONS[method]
    if table is not None and "table" in row.inputs:
        (table.require_abundances if row.needs_abundances else table.require_numbers)(method)
    ids = samples.index if table is None else table.samples
    least = max(3, options.get("dimensions", 2) + 1) if method == "nmds" else 2
    require_samples(len(ids), least, "the distances" if table is None else table.source)
    if method == "sparse_pca":
        sparsities(options.get("axes"), options.get("features_per_axis"), options.get("penalty"))
    if "formula" in options:
        Regression.of_metadata(metadata_for(samples, ids), options["formula"], options.get("condition"))


def require_count(key: str, value: int, least: int = 1) -> None:
    if not isinstance(value, Integral) or value < least:
        raise InputError(f"{key}: {value!r} is not a whole number of {least} or more. Correct it.")


def require_samples(count: int, least: int, source: str) -> None:
    if count < least:
        raise InputError(
            f"{source}: this ordination needs at least {least} samples, but has {count}. "
            "Loosen the filters, or add samples."
        )


def require_differences(data: Table | Distances, method: str, found: bool) -> None:
    if not found:
        raise InputError(
            f"{data.source if isinstance(data, Table) else 'the distances'}: the samples do not differ, so "
            f"{method} has no axis to find. Check the table, its filters and its transform."
        )


def sparsities(
    axes: int | None, features_per_axis: int | Sequence[int] | None, penalty: float | Sequence[float] | None
) -> list[Sparsity]:
    """The setting of each axis of a sparse PCA."""
    if (features_per_axis is None) == (penalty is None):
        raise InputError("sparse_pca: set either features_per_axis (20, say) or penalty, but not both.")
    key, given = ("features_per_axis", features_per_axis) if penalty is None else ("penalty", penalty)
    values = np.asarray(given).tolist()
    if axes is None:
        axes = len(values) if isinstance(values, list) else 2
    require_count("axes", axes)
    values = values if isinstance(values, list) else [values] * axes
    if len(values) != axes:
        raise InputError(
            f"{key}: {len(values)} values for {axes} axes. Give one number, or one for each axis."
        )
    for value in values:
        if penalty is None:
            require_count(key, value)
        elif not value >= 0:
            raise InputError(f"penalty: {value!r} is not a number of 0 or more. Correct it.")
    return [Sparsity(features=value) if penalty is None else Sparsity(penalty=value) for value in values]
