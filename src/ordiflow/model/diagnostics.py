"""What is known about a study's table, an ordination's axes, and its outliers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from ordiflow.model.brief import Brief
from ordiflow.model.detection import Detection
from ordiflow.model.findings import Finding

DataKind = Literal["measurements", "expression", "counts", "abundances", "presence", "distances"]
# What a recommendation rests on: the middle criterion, a step in the scree, the features' ranks, samples
# that come in clumps, the constrained inertia, or only the number of axes that was fitted.
Basis = Literal["criteria", "step", "features", "clumps", "constraints", "fitted"]
Family = Literal["linear", "either", "unimodal", "distance"]

OUTLIER_MEASURES = {
    "distance2": "squared Mahalanobis distance",
    "robust_distance2": "squared robust distance",
    "orthogonal_distance": "orthogonal distance",
    "full_distance2": "squared Mahalanobis distance on all axes",
}
# The cumulative-variance criterion keeps axes until they hold this share.
ENOUGH_VARIANCE = 0.8
# Resampling looks at no more axes than this, and no more are recommended.
MOST_AXES = 15
# What the criteria miss is sought on this many axes: many groups, or a real axis behind one feature's noise.
HIDDEN_AXES = 4
# Responses are close to linear below the first length, and humped above the second (Lepš and Šmilauer).
SHORT_GRADIENT, LONG_GRADIENT = 3, 4
# A table with at least this share of zeros is sparse.
SPARSE = 0.5


@dataclass(frozen=True)
class Advice:
    """What decides which methods suit a table."""

    kind: DataKind
    # The family of ordinations that suits the table as it is.
    family: Family
    # The share of cells that are zero.
    zeros: float = 0.0
    # Of the features that two samples are compared on, the share that both lack.
    double_zeros: float = 0.0
    # Of DCA's first axis, in standard deviations of turnover. None where it was not computed.
    gradient_length: float | None = None
    # The largest standard deviation of a feature over the smallest. Measurements only.
    spread_ratio: float | None = None
    # Those that cleaning applied, after which the values are no longer amounts or shares.
    transforms: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Rarefaction:
    """What helps to choose a depth. It is of the counts before any were rarefied."""

    totals: pd.Series
    # Rows of sample, depth and expected richness, for some or all of the samples.
    curves: pd.DataFrame


@dataclass(frozen=True, eq=False)
class RarefiedDiversity:
    # As `Overview.diversity`, for the samples that are deep enough; `depth` is their total before.
    indices: pd.DataFrame
    depth: int
    # The named table that it is of; empty for a draw of its own.
    table: str = ""


@dataclass(frozen=True, eq=False)
class Overview:
    """The cleaned table, described."""

    # By sample: depth, richness, shannon, simpson. None for measurements.
    diversity: pd.DataFrame | None
    # Samples by the commonest groups of one rank (columns.name), as proportions; the last column
    # is "Other" if some are left over. None without a taxonomy.
    composition: pd.DataFrame | None
    advice: Advice
    findings: tuple[Finding, ...] = ()
    # Of the table as it was read, if it lacked values.
    detection: Detection | None = None
    rarefaction: Rarefaction | None = None
    rarefied: RarefiedDiversity | None = None


@dataclass(frozen=True, eq=False, repr=False)
class AxisDiagnostics(Brief):
    # By axis: eigenvalue, proportion, cumulative, broken_stick and, where they apply, parallel_analysis,
    # cross_validation, reconstruction_error, stability and stability_low. NMDS has no rows.
    retention: pd.DataFrame
    # 0 if no axis stands out from noise.
    recommended: int
    basis: Basis
    # How many axes each criterion keeps, by its column in `retention`.
    criteria: Mapping[str, int]
    # Columns axis, feature, loading and, after a bootstrap, low and high: each leading axis' top features.
    loadings: pd.DataFrame | None = None
    # By metadata column: measure ("r2" or "eta2"), chance and limit (its mean and its 97.5% quantile
    # without any link), and the leading axes.
    associations: pd.DataFrame | None = None
    bootstraps: int = 0
    # The last axis that the features follow, of those that the criteria keep or that may be hidden. None
    # where they had no say.
    supported: int | None = None
    # Resampling applies to this ordination, but was not run.
    skipped: bool = False
    findings: tuple[Finding, ...] = ()

    def tables(self) -> dict[str, pd.DataFrame]:
        frames = {"retention": self.retention, "loadings": self.loadings, "associations": self.associations}
        return {name: frame for name, frame in frames.items() if frame is not None}

    def summary(self) -> dict[str, object]:
        return {
            "recommended": self.recommended,
            "basis": self.basis,
            "criteria": dict(self.criteria),
            "bootstraps": self.bootstraps,
            "supported": self.supported,
            "resampling_skipped": self.skipped,
        }


@dataclass(frozen=True, eq=False, repr=False)
class Outliers(Brief):
    # By sample: distance2, robust_distance2, chi2_quantile, outlier and, where the ordination
    # leaves a residual, orthogonal_distance. A PCA of few features adds full_distance2.
    table: pd.DataFrame
    axes: int
    # By column of `table`. Empty if there are too few samples to judge.
    cutoffs: Mapping[str, float]
    # The first two axes, measured from each sample's own group if `within` is set, and points along
    # the outline of their own robust cutoff. None with a single axis, or with no cutoffs.
    plane: pd.DataFrame | None = None
    ellipse: pd.DataFrame | None = None
    within: str | None = None
    # Samples beyond a cutoff that are no outliers, since they belong to a group.
    grouped: tuple[str, ...] = ()
    # Whether the data may have long tails, and the samples beyond a cutoff that only continue one.
    long_tails: bool = False
    in_tail: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"outliers": self.table}


def are_reads(totals: pd.Series) -> bool:
    """Whether total counts are as large as sequencing gives, and counting organisms seldom does."""
    return bool(totals.median() >= 500)


def axis_shares(associations: pd.DataFrame) -> pd.DataFrame:
    """Each axis' r² or η²."""
    return associations.drop(columns=["measure", "chance", "limit"])


def beyond_chance(associations: pd.DataFrame) -> pd.DataFrame:
    """The shares, less what such a column explains by chance; 0 where chance could explain it all."""
    shares, chance = axis_shares(associations), associations["chance"]
    adjusted = shares.sub(chance, axis=0).div(1 - chance, axis=0)
    return adjusted.where(shares.gt(associations["limit"], axis=0), 0)
