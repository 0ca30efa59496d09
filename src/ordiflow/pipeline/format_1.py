"""Results of format 1, which release 0.1.0 wrote, as today's values. The files stay as they are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ordiflow.model.distances import Distances
from ordiflow.model.findings import Finding
from ordiflow.model.inference import Audit, TestResult

# Where a row had one of these, its verdict rested on that, and `p` was the ordinary test's.
_OF_THE_VERDICT = ("p_f2", "p_corrected", "p_conditional")


@dataclass(frozen=True, eq=False, repr=False)
class _Audit(Audit):
    overlaps: pd.DataFrame | None = None

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"terms": self.terms, "overlaps": self.overlaps}


def with_verdicts(table: pd.DataFrame) -> pd.DataFrame:
    """`p` becomes the verdict's value, and the ordinary one `p_vegan`."""
    ordinary, verdict = table.get("p_vegan", table["p"]).fillna(table["p"]), table["p"]
    of_verdict = table.columns.intersection(_OF_THE_VERDICT)
    for name in of_verdict:
        verdict = table[name].fillna(verdict)
    return table.drop(columns=of_verdict).assign(p=verdict, p_vegan=ordinary)


def _test(**fields: Any) -> TestResult:
    for name, value in fields.items():
        if isinstance(value, pd.DataFrame) and "stratum" in value and "p" in value:
            fields[name] = with_verdicts(value)
    return TestResult(**fields)


def _finding(column: str | None, **fields: Any) -> Finding:
    """`column` kept a finding out of reports. The summary, which lists the report's, has done that."""
    return Finding(**fields)


# What builds each kind of stored value whose fields have changed since.
BUILDERS: Mapping[str, Callable[..., Any]] = {
    "model.distances:Distances": lambda values, **fields: Distances(values, **fields),
    "model.inference:TestResult": _test,
    "model.inference:Audit": _Audit,
    "model.findings:Finding": _finding,
}
