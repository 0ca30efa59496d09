"""HUMAnN's gene families and pathways, each listed for the community and again for each species."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from ordiflow.io.tables.columns import sample_name
from ordiflow.io.tables.feature_names import is_feature_name
from ordiflow.io.tables.raw import RawTable

HEADING = re.compile(r"(#|X\.\.) ?(Pathway|Gene.Family)\b.*", re.IGNORECASE)
_UNASSIGNED = re.compile(r"(READS_)?UN(MAPPED|INTEGRATED|GROUPED)([:|].*)?")
_STRATUM = re.compile(r"(?![a-z]__)[^|]+\|(g__[^|]*\.s__[^|]*|s__[^|]*|unclassified)")
_CODED = re.compile(r"[:|]|PWY|\d\.\d|[A-Z][-_]?\d|UniRef")
_SUFFIX = re.compile(r"_(Abundance|Coverage)([-.](RPKs|CPM|RELAB))*$")


def are_functions(ids: pd.Index) -> bool:
    ends = [*ids[:200], *ids[200:][-200:]]
    return any(_UNASSIGNED.fullmatch(name) or _STRATUM.fullmatch(name) for name in ends)


def not_functions(ids: pd.Index) -> list[int]:
    """The few plain words among them, as 'age' is. Some pathways' ids are words too, but in capitals."""
    words = [i for i, name in enumerate(ids) if not _CODED.search(name) and not is_feature_name(name)]
    are_described = 2 * sum(":" in name for name in ids[:200]) > len(ids[:200])
    found = [i for i in words if are_described or not ids[i].isupper() or ids[i] in ("AGE", "BMI")]
    return found if 2 * len(found) < len(ids) else []


def as_humann(table: RawTable, known: Collection[str]) -> RawTable:
    """Takes a table with its samples in columns."""
    names = [sample_name(name, _SUFFIX.sub("", name), known) for name in table.columns.index]
    columns = table.columns.set_axis(pd.Index(names, dtype=object))
    return replace(
        table, columns=columns, format="HUMAnN", samples_in="columns", omits_absent=True, named_by_file=True
    )


def community_totals(table: RawTable) -> RawTable:
    """Takes an oriented table. One that has nothing but strata keeps them."""
    if table.format != "HUMAnN" and not are_functions(table.columns.index):
        return table
    unassigned = np.array([bool(_UNASSIGNED.fullmatch(name)) for name in table.columns.index])
    table = table.exclude("columns", unassigned, "not assigned to any gene family or pathway")
    strata = np.array(["|" in name for name in table.columns.index], dtype=bool)
    if strata.all() or not strata.any():
        return table
    table = table.exclude("columns", strata, "one taxon's part of a total that is read")
    message = f"the community's totals were read, and not the {strata.sum():,} rows that split them by taxon."
    return table.noting("strata", message)
