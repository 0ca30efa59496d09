"""The result of any ordination."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ordiflow.model.findings import Exclusion, Finding


@dataclass(frozen=True, eq=False)
class Scores:
    """Coordinates in one scaling, one column per axis."""

    samples: pd.DataFrame
    features: pd.DataFrame | None = None
    fitted: pd.DataFrame | None = None
    arrows: pd.DataFrame | None = None
    centroids: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class Constraints:
    """What a constrained ordination adds."""

    # The first `axes` axes are constrained.
    axes: int
    fitted: pd.DataFrame
    arrows: pd.DataFrame
    centroids: pd.DataFrame
    vif: pd.Series
    aliased: tuple[str, ...]
    # Adjusted R² that each term explains alone, that terms share, and that is left.
    partition: pd.Series


@dataclass(frozen=True, eq=False)
class Stress:
    """What NMDS adds."""

    # Columns dissimilarity, distance, fitted: a sample of the pairs, if there are many.
    shepard: pd.DataFrame
    by_sample: pd.Series
    by_dimensions: pd.Series


@dataclass(frozen=True, eq=False)
class Ordination:
    method: str
    parameters: Mapping[str, Any]
    # Principal coordinates, one column per axis.
    samples: pd.DataFrame
    features: pd.DataFrame | None
    # By axis name, with PCoA's negative ones last. NMDS has none.
    eigenvalues: pd.Series
    total_inertia: float
    # Figures for result.json: stress, adjusted_r2, most_negative_eigenvalue, ...
    statistics: Mapping[str, Any] = field(default_factory=dict)
    # Each sample's squared distance from the origin over all axes, kept or not.
    squared_norms: pd.Series | None = None
    sample_weights: pd.Series | None = None
    feature_weights: pd.Series | None = None
    constraints: Constraints | None = None
    fit: Stress | None = None
    # That of the table it was computed from.
    history: tuple[str, ...] = ()
    excluded: tuple[Exclusion, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def proportions(self) -> pd.Series:
        return self.eigenvalues / self.total_inertia
