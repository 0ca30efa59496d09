"""The results of hypothesis tests, and the audit of the design behind them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ordiflow.model.findings import Exclusion, Finding


@dataclass(frozen=True, eq=False)
class TestResult:
    __test__ = False  # not a pytest class

    method: str
    parameters: Mapping[str, Any]
    table: pd.DataFrame
    # envfit: unit-length directions times r, and level centroids, on the ordination's sample scores.
    arrows: pd.DataFrame | None = None
    centroids: pd.DataFrame | None = None
    excluded: tuple[Exclusion, ...] = ()
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False)
class Audit:
    terms: pd.DataFrame
    findings: tuple[Finding, ...] = ()
