"""Feature labels and highlights: from the config's `plot` to feature ids."""

import pandas as pd

from ordiflow.model.errors import InputError, some, suggestion
from ordiflow.pipeline.settings import Settings


def feature_labels(features: pd.DataFrame, plot: Settings) -> pd.Series:
    """By id, for the features that have a label."""
    column = plot.get("feature_label")
    if column is None:
        return pd.Series(dtype=object)
    if column not in features:
        raise InputError(
            f"the feature metadata has no column '{column}'. {suggestion(column, features.columns)}"
        )
    labels = features[column].dropna()
    return labels.map("{:.12g}".format) if labels.dtype == float else labels.astype(str)


def highlights(ids: pd.Index, labels: pd.Series, plot: Settings) -> dict[str, str]:
    """Each highlighted feature's id and label. The config may name it by either."""
    found = {
        name: [name] if name in ids else sorted(labels.index[labels == name])
        for name in sorted(plot["highlight"])
    }
    if unknown := [name for name, matches in found.items() if not matches]:
        known = suggestion(unknown[0], [*ids[:50_000], *labels.iloc[:50_000]])
        raise InputError(f"no feature has the id or label {some(unknown)}. {known}")
    return {
        feature: plot["highlight"][name] or labels.get(feature, feature)
        for name, matches in found.items()
        for feature in matches
    }
