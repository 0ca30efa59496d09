"""The engine's first stage: centre and weight a table or distances into the cloud that is decomposed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.catalogue.ordinations import Center, Correction
from ordiflow.model.distances import Distances
from ordiflow.model.errors import InputError, require_choice
from ordiflow.model.findings import Exclusion
from ordiflow.model.ordination import Centring, Ordination
from ordiflow.model.table import Floats, Table
from ordiflow.ordination.checks import require_samples
from ordiflow.ordination.clouds import Cloud, DistanceCloud, TableCloud
from ordiflow.ordination.corrections import corrected
from ordiflow.transforms.cells import extremes, is_constant, require_scalable


@dataclass(frozen=True, eq=False)
class Prepared:
    """A cloud whose sums of squares, over `divisor`, are the method's inertias."""

    cloud: Cloud
    # What it was made from, without the excluded features.
    data: Table | Distances
    divisor: float = 1.0
    # In CA, each row and column of the cloud carries the square root of its weight.
    sample_weights: Floats | None = None
    feature_weights: Floats | None = None
    centring: Centring | None = None
    statistics: Mapping[str, Any] = field(default_factory=dict)
    excluded: tuple[Exclusion, ...] = ()


def prepare_like(ordination: Ordination, data: Table | Distances) -> Prepared:
    """Prepare data, its own or a resample, as this ordination did; any condition is still in the cloud."""
    settings = ordination.parameters
    if isinstance(data, Distances):
        return prepare_pcoa(data, settings.get("correction"))
    if ordination.traits.is_chi_square:
        return prepare_ca(data)
    return prepare_pca(data, settings.get("center", "features"), settings["scale"])


def prepare_pca(table: Table, center: Center = "features", scale: bool = False) -> Prepared:
    require_choice("center", center, Center)
    table.require_numbers("pca")
    _require_size(table)
    excluded: tuple[Exclusion, ...] = ()
    if scale and center == "features":
        low, high = extremes(table, axis=0)
        require_scalable(low, high, table.features, table.source)
        constant = is_constant(low, high)
        table, excluded = _drop(table, constant, "pca", "constant, so it cannot be scaled")
    n, p = table.shape
    cloud, by_sample, by_feature, scales = TableCloud.of(table.values), np.zeros(n), np.zeros(p), np.ones(p)
    if center == "features":
        by_feature = cloud.transposed.times(np.ones(n)) / n
        cloud = cloud.minus(np.ones((n, 1)), by_feature[:, None])
    elif center == "samples":
        by_sample = table.sample_totals() / p
        cloud = cloud.minus(by_sample[:, None], np.ones((p, 1)))
    if scale:
        scales = np.sqrt(cloud.transposed.squared_norms() / (n - 1))
        scales[scales == 0] = 1
        removed = n * float(np.sum((by_feature / scales) ** 2))
        cloud = replace(cloud.scaled(np.ones(n), 1 / scales), removed=removed)
    centring = Centring(
        pd.Series(by_sample, table.samples.rename("sample")),
        pd.Series(by_feature, table.features.rename("feature")),
        pd.Series(scales, table.features.rename("feature")),
    )
    return Prepared(cloud, table, n - 1, centring=centring, excluded=excluded)


def prepare_ca(table: Table) -> Prepared:
    """The cloud of each cell's part in the table's chi-square, over the grand total."""
    table.require_abundances("correspondence analysis")
    _require_size(table)
    rows, columns = table.sample_totals(), table.feature_totals()
    table, excluded = _drop(table, columns == 0, "ca", "absent from every sample")
    columns = columns[columns > 0]
    total = float(rows.sum())
    cloud = TableCloud.of(table.values).scaled(rows**-0.5, columns**-0.5)
    cloud = cloud.minus(np.sqrt(rows / total)[:, None], np.sqrt(columns / total)[:, None])
    statistics = {"grand_total": total}
    return Prepared(cloud, table, 1, rows / total, columns / total, statistics=statistics, excluded=excluded)


def prepare_pcoa(distances: Distances, correction: Correction | None = None) -> Prepared:
    require_samples(len(distances.samples), 2, "the distances")
    prepared = Prepared(DistanceCloud.among(distances), distances)
    if correction is None:
        return prepared
    require_choice("correction", correction, Correction)
    assert isinstance(prepared.cloud, DistanceCloud)
    cloud, constant = corrected(prepared.cloud, correction)
    return replace(prepared, cloud=cloud, statistics={"correction_constant": constant})


def _require_size(table: Table) -> None:
    require_samples(len(table.samples), 2, table.source)
    if not len(table.features):
        raise InputError(f"{table.source}: there is no feature to ordinate. Loosen the filters.")


def _drop(table: Table, features: Any, step: str, reason: str) -> tuple[Table, tuple[Exclusion, ...]]:
    if features.all():
        raise InputError(f"{table.source}: every feature is {reason}. Check the table and its filters.")
    if not features.any():
        return table, ()
    exclusion = Exclusion(tuple(table.features[features]), "feature", step, reason)
    return table.take(features=~features), (exclusion,)
