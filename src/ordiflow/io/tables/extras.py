"""Numbers that are not abundances: totals, summary rows and descriptions."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from ordiflow.io.tables.feature_names import FEW_FEATURES, after_taxa, are_a_series, odd_names
from ordiflow.io.tables.humann import not_functions
from ordiflow.io.tables.programs import NO_FEATURE, SUMMARY_ROW
from ordiflow.io.tables.raw import (
    AXES,
    Axis,
    RawTable,
    ask,
    evidently_abundances,
    may_be_abundances,
)
from ordiflow.io.text.numbers import to_number
from ordiflow.model.errors import require_known, some
from ordiflow.model.matrices import known_sums

# For the table's rows and its columns: the metadata's columns that they must not repeat, by name.
Described = Mapping[Axis, Mapping[str, Sequence[str]]]


def _names(pattern: str) -> re.Pattern[str]:
    """With what may follow such a name: 'no.', or a unit."""
    ending = (
        r"[\W_]*(id|no|nr|number|code)\.?| ?[(\[].*[)\]]|[\W_]+([ckm]?m2?|bp|[km]?g|years|ha|c|deg|pct|%)"
    )
    return re.compile(rf"#?(?:{pattern})(?:{ending})?", re.IGNORECASE)


TOTAL = _names(r"(grand|row|col|column)?[\W_]*(totals?|sums?|summe|gesamt|somme|suma|totale)(\W?reads|:)?")
_BOOKKEEPING = r"id|no\.?|nr\.?|index|idx|mean|average"
LABEL = _names(
    rf"{_BOOKKEEPING}|plot|site|sample|relev[eé]|quadrat|transect|station|block|rep(licate)?|batch|subject|"
    r"patient|treatment|group|year|month|day|week|date"
)
OF_SAMPLES = _names(
    r"lat(itude)?|long?|longitude|easting|northing|x|y|elev(ation)?|alt(itude)?|depth|area|slope|aspect|ph|"
    r"temp(erature)?|moisture|salinity|time|age|bmi|dose|effort|reads|length|width|size|shannon|"
    r"height|weight|(species[\W_])?richness|(n|no|number)([\W_]+of)?[\W_]+(species|taxa)|total[\W_]\w+"
)
_OF_FEATURES = _names(
    rf"{_BOOKKEEPING}|((gene|transcript|exon|effective|eff)[\W_]?)?length|start|end|width|size|height|layer|"
    r"gc([\W_]?content)?|confidence|frequency|constancy|prevalence|base_?mean|total[\W_](count|abundance)s?"
)


def without_extras(
    table: RawTable, samples: Collection[str], features: Collection[str], described: Described
) -> RawTable:
    """Takes an oriented table. Ids that other files list, or `data` does, always stay."""
    if any(name in table.columns.index for name in NO_FEATURE):
        summary = [i for i, name in enumerate(table.columns.index) if SUMMARY_ROW.fullmatch(name)]
        table = table.exclude("columns", summary, "a summary of reads that were not counted for any gene")
    table = _without_listed(table)
    if not table.may_hold_extras:
        return table
    data = table.source.listed("data")
    protected = {
        "rows": {*samples, *data} if data else samples,
        "columns": {*features, *data} if data else features,
    }
    # Columns that the user picked are all data; the file's rows may still hold a total.
    axes = [axis for axis in AXES if not ("columns" in table.source.options and _are_columns(table, axis))]
    for axis in axes:
        table = _set_aside(table, axis, _shared(table, axis, described[axis], protected[axis]))
        found = set(_descriptions(table, axis, protected[axis]))
        if axis == "columns":
            found |= {i for i in _foreign(table) if table.columns.index[i] not in protected[axis]}
        table = _set_aside(table, axis, sorted(found))
    for axis in axes:
        table = table.exclude(axis, _totals(table, axis, protected[axis]), "a total of the others")
    return table


def _without_listed(table: RawTable) -> RawTable:
    listed = table.source.listed("metadata")
    for name in listed:
        if not any(name in names for names in (*table.rows.axes, *table.columns.axes)):
            problem = f"{table.source.name}: `metadata` names '{name}', which it does not have."
            require_known(name, table.columns.index[:FEW_FEATURES], problem)
    for axis in AXES if listed else ():
        table = _as_metadata(table, axis, list(np.flatnonzero(table.ids(axis).isin(listed))))
    return table


def _shared(
    table: RawTable, axis: Axis, described: Mapping[str, Sequence[str]], protected: Collection[str]
) -> list[int]:
    """Those that a metadata file has too. With other values there, a gene may be named like a genotype."""
    ids = table.ids(axis)
    plain = {_plain(name): name for name in described}
    names = ids.map(lambda name: plain.get(_plain(name), name)) if plain and len(ids) <= FEW_FEATURES else ids
    places = [int(i) for i in np.flatnonzero(names.isin(described)) if ids[i] not in protected]
    if len(ids) - len(places) < 2:  # the metadata hold the table itself
        return []
    dropped = table.source.listed("dropped")
    same = [i for i in places if _same_values(table.line(axis, i), described[names[i]])]
    if unsure := [ids[i] for i in places if i not in same and ids[i] in described and ids[i] not in dropped]:
        raise ask(table, unsure, "named like a column of the metadata, but have other values")
    return same


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _same_values(line: Any, cells: Sequence[str]) -> bool:
    """Nine in ten, since the metadata may lack a few samples."""
    theirs = {f"{to_number(cell, mark):.6g}" for cell in set(cells) for mark in ".,"}
    ours = [f"{value:.6g}" in theirs for value in line[~np.isnan(line)]]
    return sum(ours) >= 0.9 * len(ours)


def named_unlike(table: RawTable) -> list[int]:
    """The features that are. A program's long list of genes may end with any name, such as a transgene's."""
    ids = table.columns.index
    if table.format == "HUMAnN":
        return not_functions(ids)
    is_list = table.named_by_file or (len(ids) > FEW_FEATURES and not _are_columns(table, "columns"))
    if is_list or not (found := odd_names(ids)):
        return []
    # Measurements have all sorts of names, unless they are numbered off.
    rest = table.without("columns", found)
    return found if are_a_series(rest.columns.index) or may_be_abundances(rest) else []


def _foreign(table: RawTable) -> list[int]:
    """Features that are named unlike the rest, and also named or placed like metadata."""
    ids, unlike = table.columns.index, named_unlike(table)
    unlike = [i for i in unlike if not TOTAL.fullmatch(ids[i])]
    found = {i for i in unlike if LABEL.fullmatch(ids[i]) or OF_SAMPLES.fullmatch(ids[i])}
    if _are_columns(table, "columns"):
        edges = {*takewhile(unlike.__contains__, range(len(ids)))}
        edges |= {*takewhile(unlike.__contains__, reversed(range(len(ids))))}
        before, after = table.margins
        if any(i < before or i >= len(ids) - after for i in edges):
            found |= edges
        found |= set(after_taxa(ids)).intersection(unlike)
    return sorted(found)


def _are_columns(table: RawTable, axis: Axis) -> bool:
    """Whether the file had this axis of the oriented table as its columns."""
    return (axis == "rows") == (table.samples_in == "columns")


def _totals(table: RawTable, axis: Axis, protected: Collection[str]) -> list[int]:
    """The first or last, if it is named as a total or adds up to one."""
    ids = table.ids(axis)
    named = [i for i in _at_edges(ids, TOTAL) if ids[i] not in protected]
    if named or len(ids) < 4:
        return named
    sums = known_sums(table.values, AXES.index(axis))

    def adds_up(position: int) -> bool:
        line = np.nan_to_num(table.line(axis, position))
        known = np.isfinite(sums) & (sums > 0)
        return bool(known.sum() >= 3 and np.allclose(2 * line[known], sums[known], rtol=1e-6))

    return [i for i in (len(ids) - 1, 0) if ids[i] not in protected and adds_up(i)][:1]


def _at_edges(ids: Any, *patterns: re.Pattern[str], margins: tuple[int, int] = (0, 0)) -> list[int]:
    """The margins, and the unbroken runs of such names next to them."""
    inner = range(margins[0], len(ids) - margins[1])

    def matches(position: int) -> bool:
        return position not in inner or any(pattern.fullmatch(ids[position]) for pattern in patterns)

    return sorted({*takewhile(matches, range(len(ids))), *takewhile(matches, reversed(range(len(ids))))})


def _descriptions(table: RawTable, axis: Axis, protected: Collection[str]) -> list[int]:
    """Rows or columns at the edges that are named, placed or numbered like metadata."""
    ids = table.ids(axis)
    in_columns = _are_columns(table, axis)
    names = (_OF_FEATURES,) if axis == "rows" else (LABEL, OF_SAMPLES)
    found = _at_edges(ids, *names, TOTAL, margins=table.margins if in_columns else (0, 0))
    numbered = [0] if in_columns and _counts_up(table.line(axis, 0)) else []
    found = sorted({i for i in found + numbered if ids[i] not in protected and not TOTAL.fullmatch(ids[i])})
    if len(ids) - len(found) < 2:
        found = [i for i in found if LABEL.fullmatch(ids[i])]
    if not found or len(ids) - len(found) < 2:
        return []
    # A length or a pH is data among measurements, but not beside abundances.
    kind = table.source.options.get("kind")
    rest = table.without(axis, found)
    if axis == "rows" or kind == "abundances" or (kind is None and evidently_abundances(rest.values)):
        return found
    sure = {*numbered, *_foreign(table), *(i for i in found if LABEL.fullmatch(ids[i]))}
    unsure = [ids[i] for i in found if i not in sure and ids[i] not in table.source.listed("dropped")]
    if unsure and 2 * len(found) <= len(rest.columns) and may_be_abundances(rest):
        raise ask(table, unsure, "named or placed like metadata")
    return [i for i in found if i in sure]


def _counts_up(line: Any) -> bool:
    return len(line) >= 8 and np.array_equal(line, np.arange(len(line)) + 1)


def _as_metadata(table: RawTable, axis: Axis, positions: list[int]) -> RawTable:
    names = table.ids(axis)[positions]
    notes = {
        name: ["" if np.isnan(x) else repr(x).removesuffix(".0") for x in table.line(axis, i).tolist()]
        for name, i in zip(names, positions, strict=True)
    }
    table = table.without(axis, positions)
    if _are_columns(table, axis):
        (before, after), count = table.margins, len(table.ids(axis)) + len(positions)
        gone = sum(i < before for i in positions), sum(i >= count - after for i in positions)
        table = replace(table, margins=(before - gone[0], after - gone[1]))
    if axis == "rows":
        return replace(table, columns=table.columns.assign(**notes))
    return replace(table, rows=table.rows.assign(**notes))


def _set_aside(table: RawTable, axis: Axis, positions: list[int]) -> RawTable:
    if not positions:
        return table
    names, described = table.ids(axis)[positions], "features" if axis == "rows" else "samples"
    message = (
        f"the numbers in {some(names, 20)} seem to describe the {described}, so they are metadata and are "
        "not analysed. If some are data, list them as `data:` under `table`."
    )
    listed = table.exclude(axis, positions, f"describes the {described}, and is kept as metadata").excluded
    table = replace(_as_metadata(table, axis, positions), excluded=listed)
    return table.noting("not_analysed", message, names, "warning")
