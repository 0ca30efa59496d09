"""From the names in a `plot` to the features, samples and columns that they stand for."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from ordiflow.charts.names import is_continuous, value_texts
from ordiflow.charts.taxa import taxon_labels
from ordiflow.model.clustering import Clustering
from ordiflow.model.errors import InputError, require_known, some, suggestion


def feature_labels(features: pd.DataFrame, ranks: Sequence[str], column: str | None) -> pd.Series:
    """By id, for the features that have a label: in the column, or else in the taxonomy."""
    if column in ranks:
        return taxon_labels(features, ranks, column)
    taxa = taxon_labels(features, ranks) if ranks else pd.Series(dtype=object)
    if column is None:
        return taxa
    require_known(column, features.columns, f"the feature metadata has no column '{column}'.")
    labels = features[column].dropna()
    labels = labels.map("{:.12g}".format) if labels.dtype == float else labels.astype(str)
    return pd.Series(taxa.to_dict() | labels.to_dict(), dtype=object)


def highlights(ids: pd.Index, labels: pd.Series, wanted: Mapping[str, str]) -> dict[str, str]:
    """Each highlighted feature's id and label. `wanted` names it by either, and may give a new label."""
    found = {name: [name] if name in ids else sorted(labels.index[labels == name]) for name in sorted(wanted)}
    if unknown := [name for name, matches in found.items() if not matches]:
        known = suggestion(unknown[0], [*ids[:50_000], *labels.iloc[:50_000]])
        raise InputError(f"highlight: no feature has the id or label {some(unknown)}. {known}")
    return {
        feature: wanted[name] or labels.get(feature, feature)
        for name, matches in found.items()
        for feature in matches
    }


def check_named(labels: Collection[str], samples: pd.Index) -> None:
    if unknown := [name for name in labels if name not in samples]:
        raise InputError(f"labels: there is no sample {some(unknown)}. {suggestion(unknown[0], samples)}")


def having(column: pd.Series, values: Collection[str], strictly: bool = False) -> pd.Series:
    """Which samples have one of the values. `strictly` refuses a value that none has."""
    texts = value_texts(column)
    wanted = [_plainly(value) for value in values] if is_continuous(column) else list(values)
    if strictly and (unknown := sorted(set(wanted) - set(texts))):
        hint = suggestion(unknown[0], texts.unique())
        raise InputError(f"no sample has {some(unknown)} in '{column.name}'. {hint}")
    return texts.isin(wanted)


def _plainly(number: str) -> str:
    try:
        return repr(float(number)).removesuffix(".0")
    except ValueError:
        return number


def cluster_column(clustering: Clustering, name: str = "cluster") -> pd.Series:
    """The labels as a metadata column, by which every figure gives a cluster the same colour."""
    levels = [str(number) for number in clustering.clusters.index]
    return pd.Series(
        pd.Categorical(clustering.labels.astype(str), levels), clustering.labels.index, name=name
    )
