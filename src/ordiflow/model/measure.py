"""One number for each sample."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ordiflow.model.findings import Exclusion, Finding


@dataclass(frozen=True, eq=False, repr=False)
class Measure:
    method: str
    # By sample. Those without a value are not here, but in `excluded`.
    values: pd.Series
    parameters: Mapping[str, Any] = field(default_factory=dict)
    # That of the table it was computed from.
    history: tuple[str, ...] = ()
    excluded: tuple[Exclusion, ...] = ()
    findings: tuple[Finding, ...] = ()
    # Samples that were compared with themselves.
    baselines: tuple[str, ...] = ()

    @property
    def tested(self) -> pd.Series:
        """Without the baselines: they are 0 by definition, so a test would find a change in any study."""
        return self.values.drop(list(self.baselines))

    @property
    def untested(self) -> tuple[Exclusion, ...]:
        """The samples that `tested` lacks, and why."""
        baselines = Exclusion(self.baselines, "sample", "baseline", "a baseline, which is 0 by definition")
        return (*self.excluded, baselines) if self.baselines else self.excluded

    def to_frame(self) -> pd.DataFrame:
        return self.values.to_frame()

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"values": self.to_frame()}

    def summary(self) -> dict[str, Any]:
        return {"method": self.method, "parameters": dict(self.parameters), "samples": len(self.values)}

    def __repr__(self) -> str:
        low, high = self.values.min(), self.values.max()
        return f"Measure({self.method} of {len(self.values):,} samples, from {low:.4g} to {high:.4g})"
