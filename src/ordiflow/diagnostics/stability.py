"""How much the axes and their loadings would change with another draw of the sampling units."""

import numpy as np
import pandas as pd

from ordiflow.model.limits import SEARCHED_AXES
from ordiflow.model.ordination import Ordination
from ordiflow.model.table import Floats

BOOTSTRAPS = 200


def bootstrap_rotations(
    ordination: Ordination, units: pd.Series, axes: int, rng: np.random.Generator
) -> Floats:
    """Each resample's leading axes as columns, within the span of the original ones. Scales stay fixed."""
    ids, codes = units.index, units.to_numpy()
    scores = ordination.samples.iloc[:, :SEARCHED_AXES].loc[ids].to_numpy()
    masses = (
        np.ones(len(ids)) if ordination.sample_weights is None else ordination.sample_weights[ids].to_numpy()
    )
    centered = ordination.parameters.get("center", "features") == "features"
    count, products = codes.max() + 1, []
    for draws in rng.multinomial(count, np.full(count, 1 / count), BOOTSTRAPS):
        weights = masses * draws[codes]
        moved = scores - centered * weights @ scores / weights.sum()
        products.append((moved.T * weights) @ moved)
    rotations = np.linalg.eigh(products)[1][:, :, ::-1][:, :, :axes]
    return np.asarray(rotations * np.copysign(1, np.diagonal(rotations, axis1=1, axis2=2))[:, None, :])


def axis_stability(ordination: Ordination, rotations: Floats) -> pd.DataFrame:
    """How the samples' scores on each axis correlate with those on a resample's axis of the same rank."""
    values = ordination.eigenvalues.iloc[: rotations.shape[1]]
    stretched = rotations * np.sqrt(values.to_numpy())[:, None]
    correlations = np.diagonal(stretched, axis1=1, axis2=2) / np.linalg.norm(stretched, axis=1)
    middle, low = np.quantile(correlations, [0.5, 0.05], axis=0)
    return pd.DataFrame({"stability": middle, "stability_low": low}, values.index[: rotations.shape[2]])


def with_intervals(loadings: pd.DataFrame, ordination: Ordination, rotations: Floats) -> pd.DataFrame:
    """Adds `low` and `high`, between which 95% of the resamples put each loading."""
    assert ordination.features is not None
    features = ordination.features.loc[loadings["feature"]].iloc[:, : rotations.shape[1]]
    axes = features.columns.get_indexer(loadings["axis"])
    # CA's feature scores are principal coordinates, which carry their axis' length.
    lengths = ordination.eigenvalues[features.columns].to_numpy() ** (
        0.5 if ordination.traits.is_chi_square else 0
    )
    draws = np.einsum("fa,baf->bf", features.to_numpy() / lengths, rotations[:, :, axes]) * lengths[axes]
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    return loadings.assign(low=low, high=high)
