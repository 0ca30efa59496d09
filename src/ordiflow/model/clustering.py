"""The result of any clustering."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ordiflow.model.findings import Finding


@dataclass(frozen=True, eq=False)
class Clustering:
    method: str
    parameters: Mapping[str, Any]
    k: int
    # By sample, numbered from 1.
    labels: pd.Series
    validity: pd.DataFrame
    findings: tuple[Finding, ...] = ()
