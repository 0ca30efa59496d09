"""Numbers that are not abundances: totals, summary rows and descriptions."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from ordiflow.io.tables.programs import NO_FEATURE, SUMMARY_ROW
from ordiflow.io.tables.raw import AXES, Axis, RawTable, evidently_abundances
from ordiflow.io.text.numbers import known_sums
from ordiflow.model.errors import some


def _names(pattern: str) -> re.Pattern[str]:
    """With what may follow such a name: 'no.', or a unit."""
    ending = r"[\W_]*(id|no|nr|number|code)\.?| ?[(\[].*[)\]]|[\W_]+([ckm]?m2?|bp|k?g|ha|c|deg|pct|%)"
    return re.compile(rf"#?(?:{pattern})(?:{ending})?", re.IGNORECASE)


TOTAL = _names(r"(grand|row|col|column)?[\W_]*(totals?|sums?|summe|gesamt|somme|suma|totale)(\W?reads|:)?")
_BOOKKEEPING = r"id|no\.?|nr\.?|index|mean|average"
LABEL = _names(
    rf"{_BOOKKEEPING}|plot|site|sample|relev[eé]|quadrat|transect|station|block|rep(licate)?|batch|subject|"
    r"patient|treatment|group|year|month|day|week|date"
)
OF_SAMPLES = _names(
    r"lat(itude)?|long?|longitude|easting|northing|x|y|elev(ation)?|alt(itude)?|depth|area|slope|aspect|ph|"
    r"temp(erature)?|moisture|salinity|time|age|dose|effort|reads|length|width|size|shannon|"
    r"(species[\W_])?richness|(n|no|number)([\W_]+of)?[\W_]+(species|taxa)|total[\W_]\w+"
)
_OF_FEATURES = _names(
    rf"{_BOOKKEEPING}|((gene|transcript|exon|effective|eff)[\W_]?)?length|start|end|width|size|height|layer|"
    r"gc([\W_]?content)?|confidence|frequency|constancy|prevalence|base_?mean|total[\W_](count|abundance)s?"
)


def without_extras(table: RawTable, samples: Collection[str], features: Collection[str]) -> RawTable:
    """Takes an oriented table. Ids that other files list as samples or features always stay."""
    if any(name in table.columns.index for name in NO_FEATURE):
        summary = [i for i, name in enumerate(table.columns.index) if SUMMARY_ROW.fullmatch(name)]
        table = table.exclude("columns", summary, "a summary of reads that were not counted for any gene")
    if not table.may_hold_extras:
        return table
    protected = {"rows": samples, "columns": features}
    # Columns that the user picked are all data; the file's rows may still hold a total.
    axes = [axis for axis in AXES if not ("columns" in table.source.options and _are_columns(table, axis))]
    for axis in axes:
        table = _set_aside(table, axis, _descriptions(table, axis, protected[axis]))
    for axis in axes:
        table = table.exclude(axis, _totals(table, axis, protected[axis]), "a total of the others")
    return table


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
    rest = table.without(axis, found).values
    if axis == "rows" or kind == "abundances" or (kind is None and evidently_abundances(rest)):
        return found
    return [i for i in found if i in numbered or LABEL.fullmatch(ids[i])]


def _counts_up(line: Any) -> bool:
    return len(line) >= 8 and np.array_equal(line, np.arange(len(line)) + 1)


def _set_aside(table: RawTable, axis: Axis, positions: list[int]) -> RawTable:
    if not positions:
        return table
    names = table.ids(axis)[positions]
    notes = {
        name: ["" if np.isnan(x) else repr(x).removesuffix(".0") for x in table.line(axis, i).tolist()]
        for name, i in zip(names, positions, strict=True)
    }
    described = "features" if axis == "rows" else "samples"
    table = table.exclude(axis, positions, f"describes the {described}, and is kept as metadata")
    if axis == "rows":
        table = replace(table, columns=table.columns.assign(**notes))
    else:
        table = replace(table, rows=table.rows.assign(**notes))
    message = (
        f"the numbers in {some(names)} seem to describe the {described}, so they are metadata and are not "
        "analysed. To choose for yourself, list the columns to analyse under `columns:`."
    )
    return table.noting("not_analysed", message, names, "warning")
