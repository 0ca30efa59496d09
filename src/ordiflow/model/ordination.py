"""The result of any ordination."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.catalogue.method import Traits
from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.model import procrustes
from ordiflow.model.brief import Brief
from ordiflow.model.distances import Distances
from ordiflow.model.errors import InputError, some
from ordiflow.model.findings import Exclusion, Finding
from ordiflow.model.limits import LEADING_AXES, MOST_SCORES_WRITTEN, SEARCHED_AXES
from ordiflow.model.table import UNSTORED, Table, TableLike, as_table

# Above these, a map's details cannot be read, and a column of a model largely repeats others.
POOR_STRESS, HIGH_VIF = 0.2, 10
# The share of each axis' length that a scaling gives to the samples; the features get the rest.
_SAMPLE_POWERS = {1: 1.0, 2: 0.0, 3: 0.5}
# The scores that constraints add, by how a scaling moves them.
_POINTS, _DIRECTIONS = ("fitted", "centroids"), ("arrows", "biplot", "regression")
_HEADLINE = ("stress", "adjusted_r2", "q2", "p")


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Brief):
    """Values with one column per axis, as attributes or as items: `scores["samples"]`."""

    samples: pd.DataFrame
    features: pd.DataFrame | None = None
    fitted: pd.DataFrame | None = None
    arrows: pd.DataFrame | None = None
    centroids: pd.DataFrame | None = None
    biplot: pd.DataFrame | None = None
    regression: pd.DataFrame | None = None

    def __getitem__(self, name: str) -> pd.DataFrame:
        return vars(self)[name]


@dataclass(frozen=True, eq=False, repr=False)
class Constraints(Brief):
    """What a constrained ordination adds. Its frames have the constrained axes only."""

    # The first `axes` axes are constrained.
    axes: int
    fitted: pd.DataFrame
    # The correlations with the axes of the numeric constraints, and of every column of the constraints.
    arrows: pd.DataFrame
    biplot: pd.DataFrame
    # Standardised coefficients of the axes, by column of the model as in `vif`.
    regression: pd.DataFrame
    # One row for each level of each category, named "column: level".
    centroids: pd.DataFrame
    # By column of the model, conditions included and aliased ones left out.
    vif: pd.Series
    aliased: tuple[str, ...]
    # Adjusted R² that each term explains alone, then "(shared)", "(condition)" if any, and "(residual)".
    partition: pd.Series


@dataclass(frozen=True, eq=False, repr=False)
class Stress(Brief):
    """What NMDS adds."""

    # Columns dissimilarity, distance, fitted: a sample of the pairs, if there are many.
    shepard: pd.DataFrame
    # Each sample's part in the stress: their squares sum to the squared stress.
    by_sample: pd.Series
    # Stress by number of dimensions; only the fitted number, if the others were skipped.
    by_dimensions: pd.Series


@dataclass(frozen=True, eq=False, repr=False)
class Centring(Brief):
    """What a PCA analysed: (value − its sample's centre − its feature's centre) / its feature's scale."""

    samples: pd.Series
    features: pd.Series
    scales: pd.Series


@dataclass(frozen=True, eq=False, repr=False)
class Reconstruction(Brief):
    table: pd.DataFrame
    # The norm of what is left out over the norm of the whole, as analysed: √(1 − the axes' proportion).
    error: float


@dataclass(frozen=True, eq=False, repr=False)
class Ordination:
    method: str
    parameters: Mapping[str, Any]
    # Principal coordinates, one column per axis.
    samples: pd.DataFrame
    features: pd.DataFrame | None
    # By axis name, with PCoA's negative ones last. NMDS has none.
    eigenvalues: pd.Series
    total_inertia: float
    # Figures for result.json: all_axes, stress, r2, adjusted_r2, most_negative_eigenvalue, ...
    statistics: Mapping[str, Any] = field(default_factory=dict)
    # Each sample's squared distance from the origin over all axes, kept or not.
    squared_norms: pd.Series | None = None
    # Each feature's part of the total inertia.
    feature_inertia: pd.Series | None = None
    sample_weights: pd.Series | None = None
    feature_weights: pd.Series | None = None
    centring: Centring | None = None
    constraints: Constraints | None = None
    fit: Stress | None = None
    # That of the table it was computed from.
    history: tuple[str, ...] = ()
    # What it was fitted on, which the search for outliers looks at.
    data: Table | Distances | None = field(default=None, metadata=UNSTORED)
    excluded: tuple[Exclusion, ...] = ()
    findings: tuple[Finding, ...] = ()
    # The method's own tables, by the names in its catalogue row. Each becomes NAME.tsv.
    details: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def traits(self) -> Traits:
        return ORDINATIONS[self.method].traits

    @property
    def proportions(self) -> pd.Series:
        return self.eigenvalues / self.total_inertia

    @property
    def stress(self) -> float | None:
        return self.statistics.get("stress")

    @property
    def has_scalings(self) -> bool:
        return self.traits.has_shares

    @property
    def is_cross_validated(self) -> bool:
        """Whether its samples are shown where the models that did not see them put them."""
        return self.parameters.get("scores") == "cross_validated"

    def used_of(self, data: "Table | Distances") -> "Table | Distances":
        """The data that it was given, without the samples that it left out."""
        left_out = [id for each in self.excluded if each.kind == "sample" for id in each.ids]
        return data.take(np.flatnonzero(~data.samples.isin(left_out))) if left_out else data

    def as_shown(self) -> "Ordination":
        """With the samples' scores that pictures, diagnostics and clusterings are to use."""
        return replace(self, samples=self.details["cv_scores"]) if self.is_cross_validated else self

    def mirrored(self, axes: Collection[str]) -> "Ordination":
        """With the opposite sign on these axes, which changes nothing of what they mean."""
        if not axes:
            return self
        model = self.constraints
        if model is not None:
            parts = {name: mirror(getattr(model, name), axes) for name in _POINTS + _DIRECTIONS}
            model = replace(model, **parts)
        return replace(
            self,
            samples=mirror(self.samples, axes),
            features=None if self.features is None else mirror(self.features, axes),
            constraints=model,
            details={name: mirror(table, axes) for name, table in self.details.items()},
        )

    def scores(self, scaling: int = 2) -> Scores:
        """As vegan's `scores()`: scaling 1 is true to the samples, 2 to the features, 3 is symmetric."""
        if scaling not in _SAMPLE_POWERS:
            raise InputError(f"scaling: {scaling!r} is not a scaling. Choose 1, 2 or 3.")
        if not self.has_scalings:
            return Scores(self.samples, self.features)
        power, degrees = _SAMPLE_POWERS[scaling], len(self.samples) - 1
        eigenvalues = self.eigenvalues[self.samples.columns]
        if self.traits.features == "profiles":
            lengths = np.sqrt(eigenvalues)
            for_samples, for_features = lengths ** (power - 1), lengths**-power
        else:
            lengths = np.sqrt(eigenvalues / self.total_inertia)
            constant = (degrees * self.total_inertia) ** 0.25
            loadings = self.traits.features == "loadings"
            norms = np.sqrt(eigenvalues * (degrees if loadings else 1))
            for_samples = constant * lengths**power / norms
            for_features = constant * lengths ** (1 - power) if loadings else for_samples
        samples = self.samples * for_samples
        features = None if self.features is None else self.features * for_features[self.features.columns]
        if (model := self.constraints) is None:
            return Scores(samples, features)
        points = {name: getattr(model, name) * for_samples[: model.axes] for name in _POINTS}
        directions = {name: getattr(model, name) * lengths[: model.axes] ** power for name in _DIRECTIONS}
        return Scores(samples, features, **points, **directions)

    @property
    def contributions(self) -> Scores:
        """The share of each axis that each sample, and each feature, makes up. Columns sum to 1."""
        samples, features = self._inertia_on_axes()
        return Scores(samples / samples.sum(), None if features is None else features / features.sum())

    @property
    def cos2(self) -> Scores:
        """The share of each sample's, and each feature's, inertia that each axis shows."""
        samples, features = self._inertia_on_axes()
        whole = pd.Series(self.squared_norms) * (1 if self.sample_weights is None else self.sample_weights)
        # Imaginary axes subtract from the whole, which can fall below its parts.
        if self.traits.is_free and self.traits.features == "averages":
            whole = np.maximum(whole, samples.sum(axis=1))
        return Scores(
            _share(samples, whole), None if features is None else _share(features, self.feature_inertia)
        )

    def _inertia_on_axes(self) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        if self.squared_norms is None:
            raise InputError(f"{self.method} does not split an inertia, so it has no contributions or cos².")
        axes = self.samples.columns[: self.constraints.axes if self.constraints else None]
        samples = self.samples[axes] ** 2
        if self.features is None or self.feature_inertia is None:
            return samples, None
        features = self.features.iloc[:, : len(axes)] ** 2
        if self.traits.features == "profiles":
            return samples.mul(self.sample_weights, axis=0), features.mul(self.feature_weights, axis=0)
        return samples, features * self.eigenvalues[features.columns]

    def likeness(self, other: "Ordination") -> float:
        """The Procrustes correlation of their first two axes; 0 unless they have the same samples."""
        if len(self.samples.index.symmetric_difference(other.samples.index)):
            return 0.0
        planes = (each.samples.iloc[:, :2].loc[self.samples.index].to_numpy() for each in (self, other))
        return float(procrustes.correlation(*(plane - plane.mean(axis=0) for plane in planes)))

    def top_loadings(self, n: int = 10, axes: int = LEADING_AXES) -> pd.DataFrame:
        """Columns axis, feature and loading: the `n` features that weigh most on each leading axis."""
        rows = []
        if self.features is not None:
            weights = 1 if self.feature_weights is None else np.sqrt(self.feature_weights)
            for axis, loadings in self.features.iloc[:, :axes].items():
                sizes = (loadings * weights).abs()
                top = (sizes[sizes > 0] / sizes.max()).round(9).nlargest(n, keep="all")
                ranked = sorted(zip(-top, top.index, strict=True))[:n]
                rows += [(axis, feature, loadings[feature]) for _, feature in ranked]
        return pd.DataFrame(rows, columns=["axis", "feature", "loading"])

    def project(self, table: TableLike) -> pd.DataFrame:
        """Scores of new samples, which must be transformed as the fitted ones were. Features join by id."""
        features = self._feature_scores("project samples", lambda traits: traits.has_shares)
        new = as_table(table)
        if ((positions := new.features.get_indexer(features.index)) < 0).any():
            raise InputError(
                f"{new.source} lacks features of the ordination: {some(features.index[positions < 0])}. "
                "Add them, as zeros if they were looked for and not found."
            )
        new = new.take(features=positions)
        if (centring := self.centring) is None:
            new.require_abundances("ca")
            standard = (features / np.sqrt(self.eigenvalues[features.columns])).to_numpy()
            scores = new.values @ standard / new.sample_totals()[:, None]
        else:
            new.require_numbers("pca")
            loadings = self.details.get("rotations", features).div(centring.scales, axis=0).to_numpy()
            scores = new.values @ loadings - centring.features.to_numpy() @ loadings
            if self.parameters["center"] == "samples":
                scores -= np.outer(new.sample_totals(), loadings.mean(axis=0))
        return pd.DataFrame(scores, index=new.samples.rename("sample"), columns=features.columns)

    def reconstruct(self, k: int) -> Reconstruction:
        """The table as the first `k` axes give it, in its own units."""
        features = self._feature_scores("reconstruct its table", lambda traits: traits.is_free)
        if not 0 <= k <= features.shape[1]:
            raise InputError(f"reconstruct: the ordination holds {features.shape[1]} axes, not {k}.")
        samples, features = self.samples.iloc[:, :k], features.iloc[:, :k]
        if (centring := self.centring) is None:
            ratios = 1 + (samples / np.sqrt(self.eigenvalues[:k])) @ features.T
            sample_totals = self.statistics["grand_total"] * self.sample_weights
            table = ratios.mul(sample_totals, axis=0) * self.feature_weights
        else:
            table = (samples @ features.T * centring.scales + centring.features).add(centring.samples, axis=0)
        proportions = self.proportions.to_numpy()
        left = proportions[k:].sum() if self.statistics["all_axes"] else 1 - proportions[:k].sum()
        return Reconstruction(table, float(np.sqrt(max(left, 0))))

    def _feature_scores(self, action: str, can: Callable[[Traits], bool]) -> pd.DataFrame:
        of_tables = {name: row.traits for name, row in ORDINATIONS.items() if "table" in row.inputs}
        methods = [name for name, traits in of_tables.items() if can(traits) and not traits.constrained]
        if self.method not in methods or self.features is None:
            raise InputError(f"{self.method} cannot {action}. Use one of {some(methods)}.")
        return self.features

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"samples": self._written(self.samples)}
        if self.fit:
            tables["sample_stress"] = self.fit.by_sample.to_frame()
            tables["dimensions"] = self.fit.by_dimensions.to_frame()
        if len(self.eigenvalues):
            tables["axes"] = pd.DataFrame({"eigenvalue": self.eigenvalues, "proportion": self.proportions})
        if "axis_lengths" in self.statistics:
            tables["axes"]["length"] = self.statistics["axis_lengths"]
        if self.features is not None:
            tables["features"] = self._written(self.features)
        if model := self.constraints:
            tables |= {name: getattr(model, name) for name in _POINTS + _DIRECTIONS}
            tables |= {"vif": model.vif.to_frame(), "partition": model.partition.to_frame()}
        if self.squared_norms is not None:
            few = replace(
                self, features=None if self.features is None else self.features.iloc[:, :LEADING_AXES]
            )
            for name, shares in ("contributions", few.contributions), ("cos2", few.cos2):
                tables[f"sample_{name}"] = shares.samples.iloc[:, :LEADING_AXES]
                if shares.features is not None:
                    tables[f"feature_{name}"] = shares.features
        return tables | dict(self.details)

    def as_stored(self) -> "Ordination":
        if self.features is None:
            return self
        return replace(self, features=self._written(self.features, SEARCHED_AXES))

    def _written(self, scores: pd.DataFrame, axes: int = LEADING_AXES) -> pd.DataFrame:
        """With every axis, the features' scores would be as large as the table."""
        if scores.size <= MOST_SCORES_WRITTEN or self.parameters.get("axes"):
            return scores
        return scores.iloc[:, : max(axes, self.constraints.axes if self.constraints else 0)]

    def summary(self) -> dict[str, Any]:
        about = {"method": self.method, "parameters": dict(self.parameters), "axes": self.samples.shape[1]}
        return about | ({} if self.fit else {"total_inertia": self.total_inertia}) | dict(self.statistics)

    def __repr__(self) -> str:
        size = f"{len(self.samples):,} samples, {self.samples.shape[1]:,} axes"
        figures = [f", {key} {self.statistics[key]:.3g}" for key in _HEADLINE if key in self.statistics]
        return f"Ordination({self.method}, {size}{''.join(figures)})"


def require_ordinations(function: str, *given: object) -> None:
    for value in given:
        if not isinstance(value, Ordination):
            raise InputError(
                f"{function} needs an ordination, and was given a {type(value).__name__}. Pass the whole "
                "result of a function such as of.pca(table) or of.pcoa(distances), not its scores."
            )


def mirror(scores: pd.DataFrame, axes: Collection[str]) -> pd.DataFrame:
    return scores.assign(**{axis: -scores[axis] for axis in axes if axis in scores})


def _share(parts: pd.DataFrame, whole: pd.Series) -> pd.DataFrame:
    """A point at the origin has no direction, so no axis shows any of it."""
    return parts.div(whole.where(whole > 1e-20 * whole.max(), np.inf), axis=0)
