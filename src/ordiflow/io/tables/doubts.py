"""What stays in a table of abundances although it is unlike the rest: it is named, for the user to judge."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import takewhile

import numpy as np

from ordiflow.io.tables.extras import LABEL, OF_SAMPLES, TOTAL
from ordiflow.io.tables.raw import Axis, RawTable, evidently_abundances
from ordiflow.io.text.numbers import cells_where, stored
from ordiflow.model.errors import some

# In a table of many genes, some are named like anything (LAT, END, PH).
_FEW_FEATURES = 1000
# A longer run at an edge is part of the data, such as the commonest species of a sorted table.
_LONGEST_RUN = 12
# Longer ones are sequences, hashes or lineages.
_LONGEST_NAME = 31
_DESCRIBES = "named or measured like metadata"


def with_doubts(table: RawTable, samples: Collection[str], features: Collection[str]) -> RawTable:
    """Takes an oriented table. Ids that other files list as samples or features are beyond doubt."""
    options = table.source.options
    if not table.may_hold_extras or "columns" in options or options.get("kind") == "measurements":
        return table
    doubts = {"feature": _odd_edges(table, "columns") | dict.fromkeys(_odd_features(table), (_DESCRIBES,))}
    if not samples:  # else the join with the metadata finds them
        doubts["sample"] = _odd_edges(table, "rows")
    for kind, odd in doubts.items():
        names = sorted(name for name in odd if name not in features)
        if names and evidently_abundances(table.values):
            signs = " or ".join(sorted({sign for name in names for sign in odd[name]}))
            message = (
                f"check the {kind}(s) {some(names, _LONGEST_RUN)}: {signs}. If that means a description, "
                f"such as a length or a plot number, and not abundances, add a `drop_{kind}s` step."
            )
            is_likely = any(len(odd[name]) > 1 or _DESCRIBES in odd[name] for name in names)
            table = table.noting(f"doubtful_{kind}", message, names, "warning" if is_likely else "note")
    return table


def _odd_features(table: RawTable) -> set[str]:
    """Anywhere in the table: those named like descriptions, and fractions among counts."""
    ids = table.columns.index
    if len(ids) > _FEW_FEATURES:
        return set()
    odd = {name for name in ids if any(kind.fullmatch(name) for kind in (LABEL, OF_SAMPLES, TOTAL))}
    fractional = np.unique(cells_where(table.values, lambda held: held % 1 > 0)[1])
    if 10 * len(fractional) <= len(ids):
        odd |= {ids[i] for i in fractional if table.line("columns", i).all()}
    return odd


def _odd_edges(table: RawTable, axis: Axis) -> dict[str, tuple[str, ...]]:
    """Those at either end that differ from the others, each with the ways in which it does."""
    ids = table.ids(axis)
    if table.named_by_file or len(ids) < 4:
        return {}
    usual, count = Counter(map(_style, ids[:200])).most_common(1)[0]

    def signs(position: int) -> tuple[str, ...]:
        is_usual = _style(ids[position]) == usual
        if (is_usual and usual == "numbered") or len(ids[position]) > _LONGEST_NAME:
            return ()
        line = table.line(axis, position)
        found = {
            "named unlike the others": not is_usual and count >= 0.6 * len(ids[:200]),
            "never zero": len(line) >= 5 and (line > 0).all() and _has_absences(table),
        }
        return tuple(sign for sign, holds in found.items() if holds)

    places = range(len(ids))
    runs = [list(takewhile(signs, side[: _LONGEST_RUN + 1])) for side in (places, places[::-1])]
    return {ids[i]: signs(i) for run in runs if len(run) <= _LONGEST_RUN for i in run}


def _style(name: str) -> str:
    """As in OTU_12, Poa annua or Poaannu."""
    if re.search(r"[^\W\d][\W_]+[^\W\d]", name) and not re.match(r"\S*\d", name):
        return "words"
    return "numbered" if re.search(r"\d", name) else "word"


def _has_absences(table: RawTable) -> bool:
    return bool(np.count_nonzero(stored(table.values) > 0) <= 0.8 * np.prod(table.values.shape))
