"""The features that describe clusters. They defined the clusters, so nothing here is a test."""

import numpy as np
import pandas as pd

from ordiflow.cleaning.ranking import centred_squares
from ordiflow.clustering.indices import memberships
from ordiflow.model.clustering import Features, Labels
from ordiflow.model.errors import InputError, some
from ordiflow.model.ids import id_order
from ordiflow.model.table import Floats, Table
from ordiflow.transforms.cells import divide_samples, map_values

_PER_CLUSTER = 10
_IN_HEAT_MAP = 24


def describe(table: Table, samples: pd.Index, labels: Labels) -> Features | None:
    """None if no feature varies."""
    table = _numbers_of(table, samples)
    totals = table.sample_totals()
    # Otherwise a deeply sequenced cluster would be marked by every feature.
    from_shares = bool(table.is_counts and totals.max() > 2 * totals.min() > 0)
    if from_shares:
        table = map_values(divide_samples(table, totals), np.sqrt)
    spreads = centred_squares(table)
    varies = spreads > 1e-24 * table.feature_totals() ** 2
    if not varies.any():
        return None
    table, spreads = table.take(features=varies), spreads[varies]
    markers = _markers(table, spreads, labels) if labels.any() else None
    if markers is None or markers.empty:
        markers, shown = None, table.features[_first(spreads / spreads.max(), _IN_HEAT_MAP)]
    else:
        ranks = markers.groupby("cluster").cumcount().sort_values(kind="stable")
        shown = markers["feature"][ranks.index].drop_duplicates().iloc[:_IN_HEAT_MAP]
    values = table.take(features=table.features.get_indexer(shown)).to_frame()
    return Features(markers, (values - values.mean()) / values.std(), from_shares)


def _numbers_of(table: Table, samples: pd.Index) -> Table:
    rows = table.samples.get_indexer(samples)
    if (rows < 0).any():
        raise InputError(
            f"{table.source} lacks {some(samples[rows < 0])}. Give the table that was clustered."
        )
    columns = id_order(table.features)
    return table.take(rows, columns[~table.features[columns].isin(list(table.levels))])


def _markers(table: Table, spreads: Floats, labels: Labels) -> pd.DataFrame:
    """Each cluster's features with the highest positive correlation with being in it."""
    members, n, totals = memberships(labels), len(labels), table.feature_totals()
    found = []
    for c, (size, sums) in enumerate(zip(members.sum(axis=0), members.T @ table.values, strict=True)):
        inside, outside = sums / size, (totals - sums) / (n - size)
        correlations = (inside - outside) * np.sqrt(size * (n - size) / n / spreads)
        top = _first(correlations, _PER_CLUSTER)
        found += [
            (c + 1, table.features[j], correlations[j], inside[j], outside[j])
            for j in top[correlations[top] > 1e-9]
        ]
    return pd.DataFrame(found, columns=["cluster", "feature", "correlation", "mean_inside", "mean_outside"])


def _first(scores: Floats, count: int) -> Labels:
    return np.argsort(-scores.round(11), kind="stable")[:count]
