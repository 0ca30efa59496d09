"""What an ordination's leading axes mean: the metadata that they follow, and the features that make them."""

from collections.abc import Iterator

import pandas as pd

from ordiflow.charts.diagnostics.meaning import MOST_POINTS, associations_chart, loadings_chart, pairs_chart
from ordiflow.model.diagnostics import beyond_chance
from ordiflow.model.ordination import WITH_LOADINGS
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, DataTable, Figure

_MOST_COLUMNS, _MOST_PAIRED, _MOST_PANELS = 25, 4, 3
# Of an axis' variation, beyond chance.
_CLEAR = 0.3


def conclusions(results: StudyResults, name: str) -> Iterator[str]:
    axes = results.axes[name]
    if axes.associations is None or axes.basis == "constraints":
        return
    strengths = beyond_chance(axes.associations).iloc[:, :2]
    links = []
    for axis, column in strengths.round(9).idxmax()[strengths.max() >= _CLEAR].items():
        symbol = "r²" if axes.associations.at[column, "measure"] == "r2" else "η²"
        links.append(
            f"{axis} goes with {words.shorten(column)} ({symbol} = {words.fixed(axes.associations.at[column, axis])})"
        )
    if links:
        yield f"{', and '.join(links)}."
    else:
        yield f"No metadata column goes clearly with {words.listing(strengths.columns, conjunction='or')}."


def evidence(results: StudyResults, name: str) -> list[Block]:
    return [*_associations(results, name), *_loadings(results, name), *_pairs(results, name)]


def _associations(results: StudyResults, name: str) -> Iterator[Block]:
    if (table := results.axes[name].associations) is None:
        return
    strongest = beyond_chance(table).max(axis=1).round(9).nlargest(_MOST_COLUMNS).index
    caption = (
        "The share of the variation along each axis that each metadata column explains by itself: r² for "
        "numbers, η² for categories. A column with many levels explains some by chance alone."
    )
    if results.ordinations[name].constraints:
        caption += " The constraints shaped these axes, so their shares are high by construction."
    if len(table) > len(strongest):
        caption += f" These are the strongest {len(strongest)} of {len(table):,} columns."
    alt = f"Heat map of the leading axes against the metadata; {words.shorten(strongest[0])} explains most."
    yield Figure(
        "diagnostics", name, "associations", associations_chart(table.loc[strongest]), table, caption, alt
    )


def _loadings(results: StudyResults, name: str) -> Iterator[Block]:
    axes, method = results.axes[name], results.ordinations[name].method
    if axes.loadings is None or axes.loadings.empty:
        return
    loadings = axes.loadings.assign(label=_labels(axes.loadings["feature"], results.feature_labels))
    if method not in ("pca", "sparse_pca", "ca"):
        yield _ends(loadings)
        return
    shown = loadings[loadings["axis"].isin(loadings["axis"].unique()[:_MOST_PANELS])]
    caption = "The features that weigh most on each leading axis; those on opposite sides of zero are opposed along it."
    if "low" in shown:
        caption += (
            " Bars hold 95% of the bootstrap resamples: where one crosses zero, even the side is unsure."
        )
    first = shown.iloc[0]
    alt = f"Dot plots of the top features of {words.listing(shown['axis'].unique())}, led by {words.shorten(first['label'])}."
    chart = loadings_chart(shown.drop(columns="feature"), "Loading" if method in WITH_LOADINGS else "Score")
    yield Figure("diagnostics", name, "loadings", chart, loadings, caption, alt)


def _labels(ids: pd.Series, known: pd.Series) -> pd.Series:
    """A label that several features share is followed by the id."""
    labels = ids.map(known).astype(object).where(ids.isin(known.index), ids)
    return labels.mask(ids.groupby(labels).transform("nunique") > 1, labels + " " + ids)


def _ends(loadings: pd.DataFrame) -> DataTable:
    rows = [
        (
            axis,
            *(
                ", ".join(map(words.shorten, top["label"][side])) or words.MISSING
                for side in (top["loading"] < 0, top["loading"] > 0)
            ),
        )
        for axis, top in loadings.groupby("axis", sort=False)
    ]
    frame = pd.DataFrame(rows, columns=["Axis", "At the low end", "At the high end"])
    return DataTable(frame, "The features that most mark each leading axis, the strongest first.")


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
    alt = f"Scatter plots of the samples on each pair of {words.listing(scores.columns)}."
    yield Figure("diagnostics", name, "pairs", pairs_chart(scores, color), scores, caption, alt)
