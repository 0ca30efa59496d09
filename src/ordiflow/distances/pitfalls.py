"""What a reader must know about a Euclidean distance."""

import numpy as np
import pandas as pd

from ordiflow.catalogue.transforms import transforms_in
from ordiflow.model.errors import InputError, some
from ordiflow.model.findings import Finding
from ordiflow.model.limits import LARGEST_SCALE
from ordiflow.model.table import Table
from ordiflow.transforms.cells import (
    are_intensities,
    extremes,
    is_constant,
    require_scalable,
    sums_of_squares,
    zero_share,
)


def euclidean_findings(table: Table) -> tuple[Finding, ...]:
    return tuple(finding for finding in (_dominant_feature(table), _double_zeros(table)) if finding)


def _dominant_feature(table: Table) -> Finding | None:
    size, features = table.shape
    squares = sums_of_squares(table, axis=0)
    spreads = squares - table.feature_totals() ** 2 / size
    if spreads.sum() < 1e-6 * squares.sum():
        spreads = (table.dense() - table.dense()[0]).var(axis=0)
    top = int(np.argmax(spreads))
    # Among very few features, one holds half of the variance by chance.
    if spreads[top] <= max(0.5, 2.5 / features) * spreads.sum():
        return None
    remedy = "`transform: standardize` for measurements in different units"
    if are_intensities(table):
        remedy = "`transform: log2` for intensities"
    elif table.kind == "abundances":
        remedy += ", or `hellinger` or `log1p` for abundances"
    shares = pd.Series(spreads / spreads.sum(), table.features).nlargest(5)
    evidence = shares.rename_axis("Feature").reset_index(name="Share")
    return Finding(
        "dominant_feature",
        "warning",
        f"'{table.features[top]}' alone makes up {spreads[top] / spreads.sum():.0%} of the squared Euclidean "
        f"distances, so the other {features - 1:,} features count for little. "
        f"An unscaled PCA or RDA draws these distances too. Use {remedy}.",
        (table.features[top],),
        tables=(("The features that make up most of the squared Euclidean distances.", evidence),),
    )


def _double_zeros(table: Table) -> Finding | None:
    by_composition = any(step.makes_profiles for step in transforms_in(table.history))
    if table.kind != "abundances" or by_composition or are_intensities(table):
        return None
    if (zeros := zero_share(table)) < 0.5:
        return None
    return Finding(
        "double_zeros",
        "warning",
        f"{zeros:.0%} of the abundances are zero, and Euclidean distance takes shared absence for likeness: "
        "two samples with no feature in common can come out closer than two with the same features in "
        "different amounts. An unscaled PCA or RDA draws these distances too. Use `transform: hellinger`, "
        "or the bray distance.",
    )


def refuse_flat_samples(table: Table) -> tuple[Finding, ...]:
    # A look at a few hundred features clears nearly every sample.
    glimpse = table.take(features=slice(None, None, 1 + table.shape[1] // 500))
    low, high = extremes(glimpse, axis=1)
    suspects = table.take(is_constant(low, high) | (high - low < 1 / LARGEST_SCALE))
    if not suspects.shape[0]:
        return ()
    low, high = extremes(suspects, axis=1)
    require_scalable(low, high, suspects.samples, table.source)
    if len(flat := suspects.samples[is_constant(low, high)]):
        raise InputError(
            f"{table.source}: correlation is undefined for samples whose values are all equal: "
            f"{some(flat)}. Leave them out with drop_samples, or use euclidean."
        )
    return ()


def refuse_strangers(table: Table) -> tuple[Finding, ...]:
    """Two samples with no known feature in common, of which one must lack half of the features."""
    if not table.has_gaps:
        return ()
    known = ~np.isnan(table.dense())
    for sample in np.flatnonzero(2 * known.sum(axis=1) <= table.shape[1]):
        if (apart := ~known[:, known[sample]].any(axis=1)).any():
            raise InputError(
                f"{table.source}: sample '{table.samples[sample]}' has no known value in common with "
                f"{some(table.samples[apart])}, so their distance is undefined. Leave it out with "
                "drop_samples, or fill in the gaps with `impute`."
            )
    return ()
