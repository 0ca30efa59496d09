"""What a study's report is written from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ordiflow.model.clustering import Clustering, DistanceMap
from ordiflow.model.diagnostics import AxisDiagnostics, Outliers, Overview
from ordiflow.model.findings import Exclusion, Finding
from ordiflow.model.inference import Audit, TestResult
from ordiflow.model.measure import Measure
from ordiflow.model.ordination import Ordination
from ordiflow.model.plot import FigurePlan, Plot
from ordiflow.model.sites import Decay
from ordiflow.model.table import Table


@dataclass(frozen=True)
class Size:
    samples: int
    features: int
    total: float

    @classmethod
    def of(cls, table: Table) -> "Size":
        total = table.sample_totals().sum() if table.has_gaps else table.stored.sum()
        return cls(*table.shape, float(total))


@dataclass(frozen=True, eq=False)
class Metadata:
    """A study's metadata, and what reading it found."""

    # Of the samples as they were read, and of those that cleaning left.
    read: pd.DataFrame
    cleaned: pd.DataFrame
    features: pd.DataFrame
    ranks: tuple[str, ...]
    # Lines of the table's file that were taken as metadata.
    excluded: tuple[Exclusion, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True, eq=False)
class Intake:
    """A study's size as it was read, its whole metadata, and the overview of what cleaning left."""

    size: Size
    metadata: Metadata
    overview: Overview


@dataclass(frozen=True)
class Front:
    """The user's own words and look."""

    title: str
    authors: tuple[str, ...] = ()
    abstract: str = ""
    # Markdown.
    notes: str = ""


@dataclass(frozen=True)
class Provenance:
    versions: Mapping[str, str]
    seed: int
    # Input file's name to its SHA-256.
    checksums: Mapping[str, str]
    # The study's config as YAML, with no folders in its paths.
    config: str
    command: str


@dataclass(frozen=True, eq=False)
class StudyResults:
    """It holds no raw table, and nothing of the metadata that the config does not name."""

    name: str
    front: Front
    # The study's config with defaults filled in: clean, tables, distances, ordinations, tests, ...
    settings: Mapping[str, Any]
    plot: Plot
    input: Size
    clean: Size
    tables: Mapping[str, Size]
    # Only the metadata columns that the config names.
    samples: pd.DataFrame
    # What to call a feature, by id, where `feature_label`, `highlight` or a taxonomy gives a name.
    feature_labels: pd.Series
    overview: Overview
    # The parameters that each distance really used.
    distances: Mapping[str, Mapping[str, Any]]
    ordinations: Mapping[str, Ordination]
    axes: Mapping[str, AxisDiagnostics]
    outliers: Mapping[str, Outliers]
    tests: Mapping[str, TestResult]
    audit: Audit | None
    clusterings: Mapping[str, Clustering]
    excluded: tuple[Exclusion, ...]
    # Every analysis' findings, most serious first.
    findings: tuple[Finding, ...]
    provenance: Provenance
    # Each ordination's own plot, whose `flip` has all the axes that its pictures mirror.
    plots: Mapping[str, Plot] = field(default_factory=dict)
    figures: Mapping[str, FigurePlan] = field(default_factory=dict)
    measures: Mapping[str, Measure] = field(default_factory=dict)
    # With `space`: each distance against the geographic one.
    decays: Mapping[str, Decay] = field(default_factory=dict)
    # Only of the distances that a panel shows.
    distance_maps: Mapping[str, DistanceMap] = field(default_factory=dict)
    # After `merge_samples`: for each merged sample, the ids of those that it was made from.
    merged: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def lost_samples(self) -> int:
        """How many of the samples that were read are in no cleaned sample."""
        return self.input.samples - sum(len(self.merged.get(name, [name])) for name in self.samples.index)

    def plot_of(self, ordination: str) -> Plot:
        return self.plots.get(ordination, self.plot)
