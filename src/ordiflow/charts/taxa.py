"""What to call a taxon: its lowest rank that has a name, and not a placeholder."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import pandas as pd

_PLACEHOLDER = re.compile(
    r"[\W\d_]*|na|none|other|(gut |human gut |marine |soil )?(bacterium|organism|spp?\.?)"
    r"|.*(uncultured|unclassified|unidentified|unassigned|unknown|metagenome|incertae.sedis|ambiguous.taxa).*",
    re.IGNORECASE,
)
# A rank's prefix (g__, SILVA's D_5__), the name, and mothur's confidence.
_RANK = re.compile(r"(?s)\s*(?:[a-z]{1,2}__|D_\d+__)?(.*?)(?:\([\d.]+\))?\s*")
_LINEAGE = re.compile(r"[a-z]__.*[;|]|(Bacteria|Archaea|Eukaryota|Fungi|Root)(\(\d+\))?[;|]|D_0__")
SEQUENCE_OR_HASH = re.compile(r"[ACGTUN]{30,}|[0-9a-f]{30,}")
_SERIAL = re.compile(
    r"\d+|.*((?i:otu|asv|esv|seq|denovo|feature|cluster|uniq))[\W_]?\d+.*|[A-Z]{1,4}\d{5,}[.\d]*"
)


def taxon_labels(features: pd.DataFrame, ranks: Sequence[str], rank: str | None = None) -> pd.Series:
    """By id, for the features that need one: the name at `rank`, or else the lowest one above it with the id.

    Without a `rank`, it is the lowest name of all, and an id that is a name itself needs no label.
    """
    if rank is None:
        features = features.loc[[_is_code(id) for id in features.index]]
    lineages = features[list(ranks[: None if rank is None else ranks.index(rank) + 1])]
    rows = map(tuple, lineages.to_numpy(dtype=object, na_value=""))
    labels = {}
    for id, short, lineage in zip(features.index, short_ids(features.index), rows, strict=True):
        name, is_last = _lowest(lineage)
        if rank is not None and is_last:
            labels[id] = name
        elif name and _is_code(id) and not _LINEAGE.match(id):
            # A group that was summed under a placeholder has it for its id.
            labels[id] = f"Unnamed {name}" if _is_placeholder(id) else f"{name} {short}"
    return pd.Series(labels, dtype=object)


def lineage_label(text: str) -> str:
    """Of a whole lineage, its lowest name. Any other text stays as it is."""
    if not _LINEAGE.match(text):
        return text
    name, is_last = _lowest(tuple(re.split("[;|]", text.rstrip("; "))))
    return name if is_last else f"Unassigned {name}" if name else text


def short_ids(ids: Iterable[str]) -> list[str]:
    """A hash is known by its start. Sequences start alike, so other long ids are known by their end."""
    return [id if len(id) <= 14 else id[:6] if re.fullmatch("[0-9a-f]+", id) else f"…{id[-7:]}" for id in ids]


def _is_code(id: str) -> bool:
    return bool(
        _SERIAL.fullmatch(id) or SEQUENCE_OR_HASH.fullmatch(id) or _LINEAGE.match(id) or _is_placeholder(id)
    )


def _is_placeholder(id: str) -> bool:
    return not id.isdigit() and not id.startswith("Unassigned ") and bool(_PLACEHOLDER.fullmatch(id))


@lru_cache(maxsize=65536)
def _lowest(lineage: tuple[object, ...]) -> tuple[str, bool]:
    """The lowest name, and whether it is the last rank's. A species is named with its genus."""
    parts = [_RANK.sub(r"\1", str(part), count=1) for part in lineage]
    named = [(depth, part) for depth, part in enumerate(parts) if not _PLACEHOLDER.fullmatch(part)]
    if not named:
        return "", False
    (depth, name), (above, parent) = named[-1], named[-2] if len(named) > 1 else (-2, "")
    if (
        above == depth - 1
        and (epithet := name.removeprefix(parent).lstrip("_ ")).isalpha()
        and epithet.islower()
    ):
        # Only at a species' depth: an order such as Bacteroidales also starts with a name above it.
        name = f"{parent} {epithet}" if epithet == name or depth >= 6 else name
    return name, depth == len(parts) - 1
