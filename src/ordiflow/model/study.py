"""A table with all that describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from ordiflow.model.brief import Brief
from ordiflow.model.findings import Exclusion, Finding
from ordiflow.model.table import Table
from ordiflow.model.tree import Tree


@dataclass(frozen=True, eq=False, repr=False)
class Study(Brief):
    """`samples` and `features` have one row for each of the table's ids, in the table's order.

    A metadata column is float64 or a pandas Categorical of text, ordered if `factors` lists its levels.
    A study that has only a distance file has a table with no features.
    """

    table: Table
    samples: pd.DataFrame
    features: pd.DataFrame
    tree: Tree | None = None
    # Samples of the table that the metadata file lacks. Cleaning must drop them.
    unmatched: tuple[str, ...] = ()
    # Ids in the metadata file that the table lacks.
    spare: tuple[str, ...] = ()
    # The columns of `features` that form a taxonomy, broadest first.
    ranks: tuple[str, ...] = ()
    # What messages call the metadata files.
    samples_source: str = "the sample metadata"
    features_source: str = "the feature metadata"
    excluded: tuple[Exclusion, ...] = ()
    findings: tuple[Finding, ...] = ()
    # After `merge_samples`: for each sample, the ids in the files of those that it was made from.
    merged: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # In a part of a split study: the metadata of the whole one, under "sample" and "feature".
    whole: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def members(self) -> dict[str, tuple[str, ...]]:
        """`merged`, for the samples that are still there."""
        return {name: self.merged[name] for name in self.table.samples if name in self.merged}
