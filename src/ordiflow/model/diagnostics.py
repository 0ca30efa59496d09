"""What is known about a study's table, an ordination's axes, and its outliers."""

from dataclasses import dataclass

import pandas as pd

from ordiflow.model.findings import Finding


@dataclass(frozen=True, eq=False)
class Overview:
    """The cleaned table, described."""

    # By sample: depth, richness, shannon, simpson. None for measurements.
    diversity: pd.DataFrame | None
    # Samples by the commonest groups of one rank (columns.name), as proportions. None without a taxonomy.
    composition: pd.DataFrame | None
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False)
class AxisDiagnostics:
    # By axis: eigenvalue, broken_stick and the other criteria.
    retention: pd.DataFrame
    recommended: int
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False)
class Outliers:
    # By sample: distance2, robust_distance2, chi2_quantile, outlier, ...
    table: pd.DataFrame
    axes: int
    findings: tuple[Finding, ...] = ()
