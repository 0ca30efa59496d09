"""The results of hypothesis tests, and the audit of the design behind them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ordiflow.model.findings import Exclusion, Finding

# The level at which verdicts and findings call a p-value significant.
ALPHA = 0.05
# The code of the finding that a term's verdict holds only within units.
PARTLY_TESTED = "partly_tested"
# P-values that stand beside the ordinary one, and hold their level where it does not.
_SOUNDER = ["p_f2", "p_corrected", "p_conditional"]


@dataclass(frozen=True, eq=False, repr=False)
class TestResult:
    __test__ = False  # not a pytest class

    method: str
    parameters: Mapping[str, Any]
    # One row for each term; docs/methods/tests.md lists the columns. Without a p-value, `note` says why.
    table: pd.DataFrame
    # Figures for result.json: samples, model_r2, cv_rmse, ...
    statistics: Mapping[str, Any] = field(default_factory=dict)
    # PERMANOVA and constraints: the PERMDISP of each category.
    dispersion: pd.DataFrame | None = None
    # PERMANOVA: pairs of levels, and the test on the study's other distances.
    pairwise: pd.DataFrame | None = None
    sensitivity: pd.DataFrame | None = None
    # With any PERMDISP: term, id (a sample or a unit), group, and distance to the group's centre.
    spread: pd.DataFrame | None = None
    # envfit, with one column for each of the ordination's axes: unit-length directions times r, by variable,
    # and the mean sample scores of each level, named "column[level]".
    arrows: pd.DataFrame | None = None
    centroids: pd.DataFrame | None = None
    # Procrustes, by sample: the first ordination, the second one turned to fit it, and the residual.
    superposition: pd.DataFrame | None = None
    # Regression on principal components; predictions are by sample, each made without that sample's fold.
    coefficients: pd.DataFrame | None = None
    predictions: pd.DataFrame | None = None
    excluded: tuple[Exclusion, ...] = ()
    findings: tuple[Finding, ...] = ()

    def tables(self) -> dict[str, pd.DataFrame]:
        extras = {name: value for name, value in vars(self).items() if isinstance(value, pd.DataFrame)}
        return {"result": extras.pop("table"), **extras}

    def summary(self) -> dict[str, Any]:
        figures = {
            name: None if isinstance(value, float) and not math.isfinite(value) else value
            for name, value in self.statistics.items()
        }
        return {"method": self.method, "parameters": dict(self.parameters), **figures}

    def __repr__(self) -> str:
        shown = self.table.loc[:, "term":"permutations"]
        shown = shown.join(self.table.filter(_SOUNDER)).to_string(index=False)
        return "\n".join([self.method, shown, *(finding.message for finding in self.findings)])


@dataclass(frozen=True, eq=False)
class Audit:
    # By term: type, stratum, independent_n, and a category's levels and its smallest and largest group.
    terms: pd.DataFrame
    # Pairs of terms in one formula, and the share of the first that the second explains.
    overlaps: pd.DataFrame
    findings: tuple[Finding, ...] = ()

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"terms": self.terms, "overlaps": self.overlaps}


def verdict_p(table: pd.DataFrame) -> pd.Series:
    """The p-values that verdicts rest on."""
    p = table["p"]
    for name in table.columns.intersection(_SOUNDER):
        p = table[name].fillna(p)
    return p
