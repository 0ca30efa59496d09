"""Taxonomies: lineage strings split into ranks, or ranks that are columns already."""

import re

import numpy as np
import pandas as pd

RANK_OF_PREFIX = {
    "d": "Domain",
    "sk": "Domain",
    "k": "Kingdom",
    "p": "Phylum",
    "c": "Class",
    "o": "Order",
    "f": "Family",
    "g": "Genus",
    "s": "Species",
    "t": "Strain",
}
_BY_POSITION = ("Kingdom", "Phylum", "Class", "Order", "Family", "Genus", "Species")
_RANK_NAMES = (
    *("domain", "superkingdom", "kingdom", "supergroup", "division", "subdivision", "phylum", "subphylum"),
    *("class", "subclass", "order", "suborder", "superfamily", "family", "subfamily", "tribe", "genus"),
    *("species", "strain"),
)
_LINEAGE_NAME = re.compile(r"taxon(omy)?|(consensus[ _]?)?lineage|classification", re.IGNORECASE)
# A prefix (k__, SILVA's D_0__, SINTAX's d:), the name, and mothur's confidence.
_PART = re.compile(r"(?:(?P<rank>sk|[a-z])(?:__|:)|D_\d+__)?(?P<name>.*?)(?:\([\d.]+\))?")
_UNASSIGNED = re.compile(r"_*|NA|unassigned|unknown|(.*_)?unclassified", re.IGNORECASE)
_PREFIXED = re.compile(r"[a-z]__.*[;|] ?[a-z]__")


def is_lineage_column(name: str) -> bool:
    return bool(_LINEAGE_NAME.fullmatch(name))


def with_ranks(features: pd.DataFrame) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Feature metadata (as text) with a column for each rank, and those columns' names, broadest first."""
    named = {name.casefold(): name for name in features.columns}
    ranks = [named[rank] for rank in _RANK_NAMES if rank in named]
    ranks = ranks or [
        name for name in features.columns if re.fullmatch(r"(rank|ta)_?\d+", name, re.IGNORECASE)
    ]
    if len(ranks) > 1:
        return features.assign(**{rank: _without_prefixes(features[rank]) for rank in ranks}), tuple(ranks)
    if (lineages := _lineages(features)) is None:
        return features, ()
    codes, distinct = pd.factorize(lineages)
    split = pd.DataFrame([_split(lineage) for lineage in distinct]).fillna("")
    order = [*dict.fromkeys(RANK_OF_PREFIX.values()), *split.columns]
    ranks = [rank for rank in dict.fromkeys(order) if rank in split]
    new = {rank: split[rank].to_numpy()[codes] for rank in ranks if rank not in features}
    return features.assign(**new), tuple(ranks)


def _without_prefixes(column: pd.Series) -> pd.Series:
    return column.map({cell: re.sub(r"^[a-z]__", "", cell) for cell in column.unique()})


def _lineages(features: pd.DataFrame) -> np.ndarray | None:
    """The last column that is named or written like a lineage, or else the ids."""
    for name, column in [("", features.index), *features.items()][::-1]:
        cells = np.asarray(column, dtype=object)
        if any(_PREFIXED.search(cell) for cell in cells[:200] if "__" in cell):
            return cells
        if is_lineage_column(name) and any(re.search(r"[;|]|,[a-z]:", cell) for cell in cells):
            return cells
    return None


def _split(lineage: str) -> dict[str, str]:
    parts = re.split(r"[;|]|,(?=[a-z]:)", lineage)
    names = [part.replace('"', "").strip() for part in parts]
    if names[0].casefold().startswith("root"):
        names = names[1:]
    ranks = {}
    for depth, text in enumerate(names):
        part = _PART.fullmatch(text)
        if part and not _UNASSIGNED.fullmatch(part["name"]):
            by_position = _BY_POSITION[depth] if depth < len(_BY_POSITION) else f"Rank{depth + 1}"
            ranks[RANK_OF_PREFIX.get(part["rank"], by_position)] = part["name"]
    return ranks
