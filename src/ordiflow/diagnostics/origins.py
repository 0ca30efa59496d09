"""What kind of values lie behind an ordination, which decides what its noise looks like."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from ordiflow.catalogue.transforms import transforms_in
from ordiflow.model.diagnostics import are_reads
from ordiflow.model.table import Table

_CELLS_AT_ONCE = 2**20
_FEWEST_SEQUENCED = 20


def before_transforms(table: Table) -> Table:
    """The counts that it was made from, if it remembers them: there, every absence is the same value."""
    start = table.recipe.start if table.recipe else table
    if start is table or not start.is_counts or not table.samples.isin(start.samples).all():
        return table
    columns = start.features.get_indexer(table.features)
    return table if (columns < 0).any() else start.take(start.samples.get_indexer(table.samples), columns)


def is_from_abundances(table: Table) -> bool:
    return any(step.needs_abundances for step in transforms_in(table.history))


def is_sequenced(table: Table) -> bool:
    """Large counts of many features, some far commoner than most. Marks and lengths are more alike."""
    totals = table.feature_totals()
    is_skewed = len(totals) >= _FEWEST_SEQUENCED and totals.max() >= 10 * np.median(totals)
    return bool(table.is_counts and is_skewed and are_reads(pd.Series(table.sample_totals())))


def may_be_gaussian(table: Table, ordinary: NDArray[np.bool_]) -> bool:
    """Measurements of few features, none of which is skewed among the ordinary samples."""
    n, p = int(ordinary.sum()), table.shape[1]
    if table.is_counts or is_from_abundances(table) or table.levels or p >= n:
        return False
    total = 0.0
    for features in np.array_split(np.arange(p), 1 + n * p // _CELLS_AT_ONCE):
        centered = table.take(features=features).dense()[ordinary]
        centered -= centered.mean(axis=0)
        deviations = centered.std(axis=0)
        centered /= np.where(deviations > 0, deviations, 1)
        skews = np.einsum("ij,ij,ij->j", centered, centered, centered) / np.sqrt(6 * n)
        if np.abs(skews).max(initial=0) >= -ndtri(0.005 / p):
            return False
        total += skews.sum()
    return bool(abs(total) / np.sqrt(p) < -ndtri(0.01))
