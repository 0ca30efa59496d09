"""Numbers that are unlike a table's data, but may still be data. The user is asked, or else told."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import groupby, takewhile

import numpy as np

from ordiflow.io.tables.extras import LABEL, OF_SAMPLES, TOTAL, named_unlike
from ordiflow.io.tables.feature_names import FEW_FEATURES, REMAINDER, is_feature_name
from ordiflow.io.tables.raw import Axis, RawTable, ask, evidently_abundances, may_be_abundances
from ordiflow.model.errors import some
from ordiflow.model.matrices import cells_where, stored

# A longer run at an edge is part of the data, such as the commonest species of a sorted table.
_LONGEST_RUN = 12
# Longer ones are sequences, hashes or lineages.
_LONGEST_NAME = 31
_HIGHER_TAXON = re.compile(r"[A-Z][a-z]+(idae|inae|aceae|ales|ptera|poda|chaeta|phyta)")
_LATIN = re.compile(r"[A-Z][a-z]+(ae?|um|us|is|es|ex|ix|i)")
_NAMED, _NEVER_ZERO = "named unlike the others", "never zero"


def with_doubts(table: RawTable, samples: Collection[str], features: Collection[str]) -> RawTable:
    """Takes an oriented table. Ids that other files list, or `data` does, are beyond doubt."""
    options, ids = table.source.options, table.columns.index
    if not table.may_hold_extras or "columns" in options:
        return table

    settled = {*table.source.listed("data"), *table.source.listed("dropped")}
    across = table.ids("columns" if table.samples_in == "rows" else "rows")
    if names := [name for name in table.merged if name in across and name not in settled]:
        raise ask(table, names, "in cells that are merged over several rows, and would count in each")

    def open_to_doubt(name: str) -> bool:
        return name not in features and name not in settled

    if names := list(filter(open_to_doubt, ids[named_unlike(table)])):
        raise ask(table, names, "named unlike the other features")
    if options.get("kind") == "measurements":
        return table
    if names := list(filter(open_to_doubt, _odd_features(table))):
        raise ask(table, names, "named or measured like metadata")
    # If there are metadata, the join with them finds the odd samples.
    sides: dict[str, Axis] = {"feature": "columns"} if samples else {"feature": "columns", "sample": "rows"}
    for kind, axis in sides.items():
        odd = {name: signs for name, signs in _odd_edges(table, axis).items() if open_to_doubt(name)}
        styles = [_style(name) for name in table.ids(axis)[:200]]
        among_species = kind == "feature" and styles.count("words") >= 0.75 * len(styles)
        names = [name for name in odd if _NAMED in odd[name] and not _may_be_taxon(table, name)]
        if among_species and names and may_be_abundances(table):
            raise ask(table, names, "named unlike the species")
        if not (odd and evidently_abundances(table.values)):
            continue
        signs = " or ".join(sorted({sign for each in odd.values() for sign in each}))
        message = (
            f"check the {kind}(s) {some(sorted(odd), _LONGEST_RUN)}: {signs}. If that means a description, "
            "such as a length or a plot number, and not abundances, list it as `metadata:` under `table`."
        )
        is_likely = any(len(each) > 1 for each in odd.values())
        table = table.noting(f"doubtful_{kind}", message, sorted(odd), "warning" if is_likely else "note")
    return table


def _may_be_taxon(table: RawTable, name: str) -> bool:
    """Takes one word at the edge of a list of species: a family, or a genus or 'Wren' that has absences."""
    ids = table.columns.index
    if " " in name or name not in ids or is_feature_name(name) or _HIGHER_TAXON.fullmatch(name):
        return True
    runs = [style for style, _ in groupby(map(_style, ids[:200]))]
    is_usual = _LATIN.fullmatch(name) or (name.istitle() and "word" in runs[1:-1])
    return bool(is_usual) and not table.line("columns", list(ids).index(name)).all()


def _odd_features(table: RawTable) -> list[str]:
    """Among abundances, those named like descriptions, or alone in having fractions or minus signs."""
    ids = table.columns.index
    if len(ids) > FEW_FEATURES or table.named_by_file:
        return []
    kinds = LABEL, OF_SAMPLES, TOTAL
    # Genes are written in capitals: LAT, AGE.
    odd = {
        i
        for i, name in enumerate(ids)
        if len(name) > 1 and not name.isupper() and any(kind.fullmatch(name) for kind in kinds)
    }
    # Taxa begin with a capital, and go on in small letters.
    small = [i for i, name in enumerate(ids) if name.islower() and not REMAINDER.match(name)]
    small += [i for i in (0, len(ids) - 1) if re.fullmatch("[A-Z]+", ids[i])]
    if sum(bool(re.match(r"[A-Z][a-z]{4}", name)) for name in ids) >= 0.6 * len(ids):
        odd.update(small)
    fractional = np.unique(cells_where(table.values, lambda held: held % 1 > 0)[1])
    if 10 * len(fractional) <= len(ids):
        lines = {i: table.line("columns", i) for i in fractional}
        odd |= {i for i, line in lines.items() if line.all() and np.count_nonzero(line % 1) > len(line) / 2}
    negative, times = np.unique(cells_where(table.values, lambda held: held < 0)[1], return_counts=True)
    if 10 * len(negative) <= len(ids):
        odd |= set(negative[times > 1])
    places = sorted(odd)
    if not places or 2 * len(places) > len(ids):
        return []
    rest = table.without("columns", places)
    is_plain = evidently_abundances(rest.values) or (
        2 * len(places) <= len(rest.columns) and may_be_abundances(rest)
    )
    return list(ids[places]) if is_plain else []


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
            _NAMED: not is_usual and count >= 0.6 * len(ids[:200]),
            _NEVER_ZERO: len(line) >= 5 and (line > 0).all() and _has_absences(table),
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
