"""The samples that stand out in an ordination."""

from collections.abc import Iterator

from ordiflow.charts.diagnostics.outlier_plots import MOST_POINTS, outlier_chart
from ordiflow.model.diagnostics import OUTLIER_MEASURES, Outliers
from ordiflow.report import words
from ordiflow.report.document import Block, DataTable, Figure

_MOST_LISTED = 30


def conclusions(outliers: Outliers) -> Iterator[str]:
    axes = words.count(outliers.axes, "axis", "axes")
    if not outliers.cutoffs:
        yield f"There are too few samples to look for outliers on {axes}."
        return
    where = f" within its level of {outliers.within}" if outliers.within else ""
    if ids := _flagged(outliers):
        are = f"are outliers{where.replace('its', 'their', 1)}"
        verdict = words.plural(len(ids), f"is an outlier{where}", are)
        yield f"{words.plural(len(ids), 'Sample')} {words.names(ids)} {verdict}."
    else:
        yield f"No sample is an outlier{where}."
    if count := len(outliers.grouped):
        which = f"{words.spelled(count)}{' other' * bool(ids)}"
        lie, they = ("sample lies", "it is") if count == 1 else ("samples lie", "they are")
        yield f"{which} {lie} far from the centre, but {they} part of a group of similar samples."


def evidence(outliers: Outliers, name: str) -> list[Block]:
    if not outliers.cutoffs:
        return []
    return [_figure(outliers, name), *([_table(outliers)] if _flagged(outliers) else [])]


def _flagged(outliers: Outliers) -> list[str]:
    """The farthest first."""
    return [sample for finding in outliers.findings for sample in finding.subjects]


def _figure(outliers: Outliers, name: str) -> Figure:
    table, count = outliers.table, len(_flagged(outliers))
    centre = f"their {outliers.within} group's centre" if outliers.within else "the centre"
    against = "the distance off those axes against the robust distance on them"
    if "orthogonal_distance" not in table:
        against = "the robust distance, which a clump of outliers cannot mask, against the classical one"
    caption = (
        f"The samples' distances from {centre} on {words.count(outliers.axes, 'axis', 'axes')}"
        f"{'; diamonds are outliers' if count else ''}. "
        "Left: χ² Q-Q plot, where Gaussian data would follow the line. "
        f"{'Right' if outliers.ellipse is None else 'Middle'}: {against}, with the cutoffs dashed."
    )
    if outliers.ellipse is not None:
        caption += " Right: the robust cutoff on the first two axes"
        caption += " alone, inside which a sample may still be far on others." if outliers.axes > 2 else "."
    if count and "full_distance2" in outliers.cutoffs:
        caption += " A sample may also be an outlier by its distance on all axes: see the table."
    drawn = outliers.cutoffs.keys() - {"full_distance2"}
    is_beyond = any((table[key][~table["outlier"]] > outliers.cutoffs[key]).any() for key in drawn)
    if outliers.in_tail and is_beyond:
        caption += (
            " The cutoffs are for Gaussian data, and data like these have longer tails. Circles beyond a "
            f"cutoff {'belong to a group, or ' * bool(outliers.grouped)}are not clearly apart from the next "
            "farthest samples, so they are not outliers."
        )
    elif outliers.grouped and is_beyond:
        caption += " Circles beyond a cutoff belong to a group."
    if len(table) > MOST_POINTS:
        caption += f" Of {len(table):,} samples, the {MOST_POINTS // 2} farthest and some others are drawn."
    alt = f"Chi-square Q-Q plot and plots of the distances, with {words.count(count, 'outlier')}."
    data = table if outliers.plane is None else table.join(outliers.plane)
    return Figure("diagnostics", name, "outliers", outlier_chart(outliers), data, caption, alt)


def _table(outliers: Outliers) -> DataTable:
    ids = _flagged(outliers)
    headers = {
        measure: f"{words.capital(title)} (cutoff {words.number(outliers.cutoffs[measure])})"
        for measure, title in OUTLIER_MEASURES.items()
        if measure in outliers.cutoffs
    }
    frame = outliers.table.loc[ids, list(headers)].rename(columns=headers).rename_axis("Sample").reset_index()
    caption = "The outliers, the farthest first. None was removed."
    if len(frame) <= _MOST_LISTED:
        return DataTable(frame, caption)
    return DataTable(frame[:_MOST_LISTED], f"{caption} The first {_MOST_LISTED} are shown.", complete=frame)
