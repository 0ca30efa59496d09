"""A table with all that describes it."""

from dataclasses import dataclass

import pandas as pd

from ordiflow.model.findings import Exclusion, Finding
from ordiflow.model.table import Table
from ordiflow.model.tree import Tree


@dataclass(frozen=True, eq=False)
class Study:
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
