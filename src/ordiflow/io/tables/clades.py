"""Profiles that list every rank, as MetaPhlAn's do, so that each read stands in them up to eight times."""

import re

import numpy as np
import pandas as pd

from ordiflow.io.metadata.lineage import RANK_OF_PREFIX
from ordiflow.io.tables.raw import RawTable
from ordiflow.model.errors import InputError, suggestion

_CLADE = re.compile(r"(?P<parent>[a-z]__.*)(?P<mark>[|;]) ?(?P<prefix>[a-z])__[^|;]*")


def are_clades(ids: pd.Index) -> bool:
    """With MetaPhlAn's bars; or with semicolons, as any taxonomy has, if the parents are listed too."""
    clades = [match for match in map(_CLADE.fullmatch, ids[:50]) if match]
    return sum(clade["mark"] == "|" or clade["parent"] in ids for clade in clades) > 0.9 * len(clades)


def one_rank(table: RawTable) -> RawTable:
    """Takes an oriented table."""
    ids = table.columns.index
    clades = [_CLADE.fullmatch(name) for name in ids]
    prefixes = [m["prefix"] if m else name.partition("__")[0] for m, name in zip(clades, ids, strict=True)]
    ranks = np.array([RANK_OF_PREFIX.get(prefix, "").lower() for prefix in prefixes])
    present = [rank.lower() for rank in dict.fromkeys(RANK_OF_PREFIX.values()) if rank.lower() in ranks]
    chosen = "rank" in table.source.options
    rank = str(table.source.options.get("rank", "species" if "species" in present else present[-1])).lower()
    if rank not in present:
        raise InputError(f"{table.source.name}: has no rows of rank '{rank}'. {suggestion(rank, present)}")
    table = table.exclude("columns", ranks == "", "not assigned to any clade")
    if not chosen and not any(clade["parent"] in ids for clade in clades if clade):
        return table
    table = table.exclude("columns", ranks[ranks != ""] != rank, f"of another rank than {rank}")
    if chosen:
        return table
    return table.noting("rank", f"only the clades of rank {rank} were read. For another, set `rank:`.")
