"""What an ordination's leading axes mean: the metadata that they follow, and the features that make them."""

from collections.abc import Iterator

import pandas as pd

from ordiflow.charts.diagnostics.meaning import MOST_POINTS, associations_chart, loadings_chart, pairs_chart
from ordiflow.charts.names import distinct_names
from ordiflow.model.diagnostics import axis_shares
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, DataTable, Figure
from ordiflow.report.facing import mirror_note

_MOST_COLUMNS, _MOST_PAIRED, _MOST_LISTED = 25, 4, 5


def evidence(results: StudyResults, name: str) -> list[Block]:
    return [*_associations(results, name), *_loadings(results, name), *_pairs(results, name)]


def _associations(results: StudyResults, name: str) -> Iterator[Block]:
    if (table := results.axes[name].associations) is None:
        return
    excess = axis_shares(table).max(axis=1) - table["chance"]
    strongest = excess.round(9).nlargest(_MOST_COLUMNS).index
    caption = (
        "The share of the variation along each axis that each metadata column explains by itself: r² for "
        "numbers, η² for categories. A column with many levels, or one that differs only between a "
        "few sampling units, explains some by chance alone."
    )
    if results.ordinations[name].constraints:
        caption += " The constraints shaped these axes, so their shares are high by construction."
    if len(table) > len(strongest):
        caption += f" These are the strongest {len(strongest)} of {len(table):,} columns."
    alt = f"Heat map of the leading axes against the metadata; {words.shorten(strongest[0])} explains most."
    # Supervised axes follow their response even in noise.
    chart, is_spare = associations_chart(table.loc[strongest]), results.ordinations[name].traits.supervised
    yield Figure("diagnostics", name, "associations", chart, table, caption, alt, is_spare=is_spare)


def _loadings(results: StudyResults, name: str) -> Iterator[Block]:
    """A figure for the first two axes, if the features define them, and a table for the others."""
    loadings, traits = results.axes[name].loadings, results.ordinations[name].traits
    if loadings is None or loadings.empty:
        return
    ids, features = pd.Index(loadings["feature"]), results.ordinations[name].features
    among = ids if features is None else features.index
    loadings = loadings.assign(label=distinct_names(ids, among, results.feature_labels))
    defined = traits.features in ("loadings", "profiles") and not traits.constrained
    axes, flip = loadings["axis"].unique()[: 2 if defined else 0], results.plot_of(name).flip
    if (drawn := loadings["axis"].isin(axes)).any():
        caption = f"The features that weigh most on {words.listing(axes)}."
        if "low" in loadings:
            caption += " Bars hold 95% of the resamples: where one crosses zero, even the sign is unsure."
        title = "Loading" if traits.features == "loadings" else "Score"
        chart = loadings_chart(loadings[drawn].drop(columns="feature"), title)
        alt = f"Dot plots of the top features, led by {words.shorten(loadings['label'].iloc[0])}."
        caption = " ".join([caption, *mirror_note(axes, flip)])
        yield Figure("diagnostics", name, "loadings", chart, loadings, caption, alt)
    if not drawn.all():
        yield _ends(loadings[~drawn], flip)


def _ends(loadings: pd.DataFrame, flip: tuple[str, ...]) -> DataTable:
    def listed(rows: pd.DataFrame) -> str:
        return ", ".join(rows["label"].iloc[:_MOST_LISTED]) or words.MISSING

    rows = [
        (axis, listed(top[top["loading"] < 0]), listed(top[top["loading"] > 0]))
        for axis, top in loadings.groupby("axis", sort=False)
    ]
    frame = pd.DataFrame(rows, columns=["Axis", "At the low end", "At the high end"])
    caption = "The features that weigh most on each axis, the strongest first."
    if frame.eq(words.MISSING).any(axis=None):
        caption += " A dash means that all of them lie at the other end."
    return DataTable(frame, " ".join([caption, *mirror_note(frame["Axis"], flip)]))


def _pairs(results: StudyResults, name: str) -> Iterator[Block]:
    """Only where the main plot leaves out an axis that is worth reading."""
    axes, ordination = results.axes[name], results.ordinations[name]
    wanted = _MOST_PAIRED if axes.basis == "clumps" else min(axes.recommended, _MOST_PAIRED)
    scores = ordination.samples.iloc[:, :wanted]
    if scores.shape[1] < 3:
        return
    color = results.samples[results.plot.color[0]] if results.plot.color else None
    caption = (
        f"Each pair of the first {scores.shape[1]} axes. Every axis is stretched to fill its panel, so look "
        "here for groups and curves that the first two axes hide, and not for distances."
    )
    if len(scores) > MOST_POINTS:
        caption += f" Of {len(scores):,} samples, at most {MOST_POINTS} are drawn."
    caption = " ".join([caption, *mirror_note(scores.columns, results.plot_of(name).flip)])
    alt = f"Scatter plots of the samples on each pair of {words.listing(scores.columns)}."
    # A model's axes are kept for their share of it, and not because they rise above noise.
    chart, is_spare = pairs_chart(scores, color), ordination.constraints is not None
    yield Figure("diagnostics", name, "pairs", chart, scores, caption, alt, is_spare=is_spare)
