"""The results of hypothesis tests, and the audit of the design behind them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ordiflow.catalogue.tests import TESTS
from ordiflow.model.brief import Brief
from ordiflow.model.findings import Exclusion, Finding

# The level at which verdicts and findings call a p-value significant.
ALPHA = 0.05
_PRINTED_ROWS, _PRINTED_FINDINGS = 12, 3


@dataclass(frozen=True, eq=False, repr=False, init=False)
class TestResult:
    """A test's own tables are given by keyword, and read as attributes: `result.pairwise`."""

    __test__ = False  # not a pytest class

    method: str
    parameters: Mapping[str, Any]
    # One row for each term and stratum; docs/methods/tests.md lists the columns. Without p, `note` says why.
    table: pd.DataFrame
    # Figures for result.json: samples, model_r2, cv_rmse, ...
    statistics: Mapping[str, Any]
    excluded: tuple[Exclusion, ...]
    findings: tuple[Finding, ...]
    # Its own tables, by the names in its catalogue row. Each becomes NAME.tsv.
    details: Mapping[str, pd.DataFrame]

    def __init__(
        self,
        method: str,
        parameters: Mapping[str, Any],
        table: pd.DataFrame,
        statistics: Mapping[str, Any] | None = None,
        excluded: tuple[Exclusion, ...] = (),
        findings: tuple[Finding, ...] = (),
        details: Mapping[str, pd.DataFrame] | None = None,
        **more: pd.DataFrame | None,
    ) -> None:
        own = {name: frame for name, frame in {**(details or {}), **more}.items() if frame is not None}
        vars(self).update(method=method, parameters=parameters, table=table, statistics=statistics or {})
        vars(self).update(excluded=excluded, findings=findings, details=own)

    def __getattr__(self, name: str) -> Any:
        """None for a table that the catalogue knows and this result lacks."""
        details = vars(self).get("details", {})
        if name in details or any(name in row.writes + row.may_write for row in TESTS.values()):
            return details.get(name)
        raise AttributeError(f"a test's result has no '{name}'; its tables are {['table', *details]}")

    def adding(self, *findings: Finding, **details: pd.DataFrame) -> "TestResult":
        return replace(self, findings=(*self.findings, *findings), details={**self.details, **details})

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"result": self.table, **self.details}

    def summary(self) -> dict[str, Any]:
        figures = {
            name: None if isinstance(value, float) and not math.isfinite(value) else value
            for name, value in self.statistics.items()
        }
        return {"method": self.method, "parameters": dict(self.parameters), **figures}

    def __repr__(self) -> str:
        shown = self.table.loc[:, "term":"permutations"].to_string(index=False, max_rows=_PRINTED_ROWS)
        said = [finding.message for finding in self.findings[:_PRINTED_FINDINGS]]
        more = [f"({rest} more in .findings)"] if (rest := len(self.findings) - len(said)) else []
        return "\n".join([self.method, shown, *said, *more])


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Brief):
    # By test and term: its stratum, independent n and overlap, and a category's smallest and largest group.
    terms: pd.DataFrame
    findings: tuple[Finding, ...] = ()

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"terms": self.terms}
