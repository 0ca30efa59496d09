"""Profiles that list every rank, as MetaPhlAn's do, so that each read stands in them up to eight times."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ordiflow.io.metadata.lineage import RANK_OF_PREFIX
from ordiflow.io.tables.feature_names import are_unmistakable
from ordiflow.io.tables.raw import RawTable
from ordiflow.io.text.lines import Lines
from ordiflow.model.errors import InputError, require_known, some
from ordiflow.model.matrices import known_sums

_CLADE = re.compile(r"(?P<parent>[a-z]__.*)(?P<mark>[|;]) ?(?P<prefix>[a-z])__[^|;]*")
# All that a profile with no hits, or of a single rank, may hold.
_BARE = re.compile(r"(?i:unclassified|unknown)|[a-z]__[^|;]*")
_WITH_TAXON_NUMBERS = re.compile(r"[a-z]__[^\t]*\t\d*\|[\d|]*\t")
_AMOUNT = "relative_abundance"
# R turns the bars into points.
_LAST_LEVEL = re.compile(r"[|;][^|;]*$|\.[a-z]__(?!.*\.[a-z]__).*")


def are_clades(ids: pd.Index) -> bool:
    """With MetaPhlAn's bars; or with semicolons, as any taxonomy has, if the parents are listed too."""
    clades = [match for match in map(_CLADE.fullmatch, ids[:50]) if match]
    return sum(clade["mark"] == "|" or clade["parent"] in ids for clade in clades) > 0.9 * len(clades)


def is_profile(ids: pd.Index) -> bool:
    """Takes the ids in the file of one sample."""
    return are_clades(ids) or all(map(_BARE.fullmatch, ids))


def profile_lines(lines: Lines) -> Lines:
    """One sample's profile, without the lines above its header and the columns that only some rows fill."""
    for start, text in enumerate(lines.texts[:20]):
        header = [cell.strip("# ") for cell in text.split("\t", 9)]
        if {"clade_name", _AMOUNT} <= set(header):
            return _two_columns(
                lines.take(slice(start + 1, None)), *map(header.index, ("clade_name", _AMOUNT))
            )
    body = lines.take([i for i, text in enumerate(lines.texts[:50]) if not text.startswith("#")])
    has_header = not re.match(r"[a-z]__|(?i:unclassified|unknown)\t-1\t", "".join(body.texts[:1]))
    if has_header or not (len(body.texts) == 1 or any(map(_WITH_TAXON_NUMBERS.match, body.texts))):
        return lines
    is_one_sample = body.texts[0].rstrip().count("\t") == 2 and "clade_name" not in "".join(lines.texts[:9])
    return _two_columns(lines, 0, 2) if is_one_sample else lines


def _two_columns(lines: Lines, clade: int, amount: int) -> Lines:
    lines = lines.take([i for i, text in enumerate(lines.texts) if not text.startswith("#")])
    rows = [text.split("\t") for text in lines.texts]
    texts = ["\t".join(cells[clade : clade + 1] + cells[amount : amount + 1]) for cells in rows]
    texts, numbers = (texts, lines.numbers) if texts else (["UNCLASSIFIED\t100"], [2])
    return replace(lines, texts=[f"clade_name\t{_AMOUNT}", *texts], numbers=[1, *numbers])


def refuse_nested(table: RawTable) -> None:
    """Takes an oriented table. LEfSe's lists taxa beside their parts, but does not name their ranks."""
    ids = table.columns.index
    pairs = [(name, _LAST_LEVEL.sub("", name)) for name in ids[:50]]
    pairs = [(name, parent) for name, parent in pairs if parent != name and parent in ids]
    if 2 * len(pairs) < len(ids[:50]) or not pairs or not ids.is_unique or are_clades(ids):
        return
    # A shorter lineage may also hold just the reads that were assigned no further.
    lines = ([table.line("columns", ids.get_loc(name)) for name in pair] for pair in pairs)
    name, parent = pairs[-1]
    if parent not in table.source.listed("data") and not any((part > whole).any() for part, whole in lines):
        raise InputError(
            f"{table.source.name}: lists taxa beside their parts, as '{parent}' and '{name}', so that reads "
            "would count several times. Keep one rank in the file. If they do not overlap, add "
            f"`data: ['{parent}']` under `table`."
        )


def refuse_other_depths(tables: list[RawTable]) -> None:
    """Takes oriented tables. One that was collapsed to a rank has lineages of one length."""
    examples: dict[int, str] = {}
    for table in tables:
        ids = table.columns.index[:200]
        if len(depths := {name.count(";") for name in ids}) == 1 and are_unmistakable(ids):
            examples.setdefault(depths.pop(), f"{table.source.name} has '{ids[0]}'")
    if len(examples) > 1:
        raise InputError(
            f"{tables[0].source.name}: the files are at different ranks: {'; but '.join(examples.values())}. "
            "Under `table`, list files of one rank only."
        )


def has_ranks(table: RawTable) -> bool:
    """Takes an oriented table."""
    return table.format == "MetaPhlAn" or are_clades(table.columns.index)


def one_rank(table: RawTable, of_several_files: bool) -> RawTable:
    """Takes an oriented table of all the files, since each alone may stop at another rank."""
    ids = table.columns.index
    clades = [_CLADE.fullmatch(name) for name in ids]
    _refuse_two_spellings(table, [clade for clade in clades if clade])
    prefixes = [m["prefix"] if m else name.partition("__")[0] for m, name in zip(clades, ids, strict=True)]
    ranks = np.array([RANK_OF_PREFIX.get(prefix, "").lower() for prefix in prefixes])
    present = [rank.lower() for rank in dict.fromkeys(RANK_OF_PREFIX.values()) if rank.lower() in ranks]
    if not present:
        raise InputError(f"{table.source.name}: no read was assigned to any clade. Check the profiling.")
    chosen = "rank" in table.source.options
    rank = str(table.source.options.get("rank", "species" if "species" in present else present[-1])).lower()
    require_known(rank, present, f"{table.source.name}: has no rows of rank '{rank}'.")
    table = table.exclude("columns", ranks == "", "not assigned to any clade")
    is_nested = not any(clades) or any(clade["parent"] in ids for clade in clades if clade)
    if not (chosen or (len(present) > 1 and (of_several_files or is_nested))):
        return table
    assigned = known_sums(table.values, 1) > 0
    table = table.exclude("columns", ranks[ranks != ""] != rank, f"of another rank than {rank}")
    if len(coarse := table.rows.index[assigned & (known_sums(table.values, 1) == 0)]):
        message = (
            f"{len(coarse):,} sample(s) have clades, but none of rank {rank}, and so are empty. "
            "To keep them, set `rank:` to a broader rank."
        )
        table = table.noting("no_clades_at_rank", message, level="warning")
    if chosen:
        return table
    return table.noting("rank", f"only the clades of rank {rank} were read. For another, set `rank:`.")


def _refuse_two_spellings(table: RawTable, clades: list[re.Match[str]]) -> None:
    """With --tax_lev, MetaPhlAn writes a clade without its lineage."""
    names = {clade.string[clade.start("prefix") :] for clade in clades}
    if both := [name for name in table.columns.index if name in names and not name.startswith("k__")]:
        raise InputError(
            f"{table.source.name}: {some(both, 3)} are written with their lineage in one place and without "
            "it in another. Under `table`, give profiles that were all made with the same --tax_lev."
        )
