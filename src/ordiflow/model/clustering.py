"""The result of any clustering."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.model.brief import Brief
from ordiflow.model.findings import Finding
from ordiflow.model.table import Floats

# Cluster numbers from 0, or positions of samples.
Labels: TypeAlias = NDArray[np.intp]
# Of a cluster's mean Jaccard similarity in resamples: from the first it is stable, and below the second not.
STABLE, UNSTABLE = 0.75, 0.6


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Brief):
    """How well the clusters match the levels of one metadata column."""

    rand: float
    adjusted_rand: float
    # Counts of samples, clusters by levels.
    cross_table: pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Dendrogram(Brief):
    # The samples, from left to right.
    leaves: pd.Index
    # The height at which each leaf is joined to the next.
    heights: Floats
    # Its heights' correlation with the distances; None if either is constant.
    cophenetic: float | None


@dataclass(frozen=True, eq=False)
class DistanceMap:
    """A distance matrix in the order of a dendrogram. Of many samples, runs of neighbours are averaged."""

    dendrogram: Dendrogram
    # The method that made the dendrogram.
    linkage: str
    # Where each run starts among the leaves, and the mean distance between each two runs.
    starts: Labels
    means: Floats
    # That of the table it was computed from.
    history: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Features(Brief):
    """What describes the clusters in the table."""

    # Columns cluster, feature, correlation, mean_inside, mean_outside. None for one cluster.
    markers: pd.DataFrame | None
    # Samples by a few features, as standard scores.
    profiles: pd.DataFrame
    # Whether counts were read as the square roots of their shares.
    from_shares: bool


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Brief):
    method: str
    parameters: Mapping[str, Any]
    k: int
    # By sample, numbered from 1 in the order of each cluster's first id.
    labels: pd.Series
    # By k: silhouette, calinski_harabasz, gap, gap_se, separation.
    validity: pd.DataFrame
    # The k that the data support, whether or not another was asked for.
    supported_k: int
    # By cluster: size, medoid, silhouette, stability.
    clusters: pd.DataFrame
    # By sample; None for one cluster.
    silhouettes: pd.Series | None = None
    dendrogram: Dendrogram | None = None
    # Figures for result.json: objective, divisive_coefficient, coordinates, ...
    statistics: Mapping[str, Any] = field(default_factory=dict)
    # By metadata column. No other field holds values of the metadata.
    agreement: Mapping[str, Agreement] = field(default_factory=dict)
    features: Features | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def cophenetic(self) -> float | None:
        return self.dendrogram.cophenetic if self.dendrogram else None

    @property
    def silhouette(self) -> float | None:
        return None if self.silhouettes is None else float(self.silhouettes.mean())

    @property
    def markers(self) -> pd.DataFrame | None:
        return self.features.markers if self.features else None

    def agreement_table(self) -> pd.DataFrame:
        rows = [(column, each.rand, each.adjusted_rand) for column, each in self.agreement.items()]
        return pd.DataFrame(rows, columns=["column", "rand", "adjusted_rand"]).set_index("column")

    def tables(self) -> dict[str, pd.DataFrame]:
        labels = pd.DataFrame({"cluster": self.labels}).rename_axis("sample")
        if self.silhouettes is not None:
            labels["silhouette"] = self.silhouettes
        tables = {"labels": labels, "validity": self.validity, "clusters": self.clusters}
        if self.agreement:
            tables["agreement"] = self.agreement_table()
        if self.markers is not None:
            tables["markers"] = self.markers
        if self.dendrogram:
            joins = pd.Series([*self.dendrogram.heights, np.nan], self.dendrogram.leaves.rename("sample"))
            tables["dendrogram"] = joins.to_frame("height_to_next")
        return tables

    def summary(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "parameters": dict(self.parameters),
            "k": self.k,
            "supported_k": self.supported_k,
            "cophenetic": self.cophenetic,
            "silhouette": self.silhouette,
            "sizes": self.clusters["size"].tolist(),
            **self.statistics,
        }
