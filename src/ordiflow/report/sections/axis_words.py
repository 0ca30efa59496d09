"""What an ordination's axis stands for, in a clause whose subject is the axis."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ordiflow.charts.names import feature_names, is_continuous, level_labels
from ordiflow.formula import columns_of
from ordiflow.model.design import Design
from ordiflow.model.diagnostics import beyond_chance
from ordiflow.model.ordination import Ordination
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.sections.biplot import fits_on, labelled_features

# Of what chance leaves unexplained, a column must explain this much to be said to go with an axis.
_CLEAR = 0.3
_ABOUT_AS_WELL = 0.85
# Among more features than this, the leading few are examples rather than the axis' meaning.
_FEW_FEATURES = 25


def meaning(results: StudyResults, name: str, axis: str) -> str:
    """The one most telling clause about the picture, or nothing."""
    ordination = results.ordinations[name]
    clauses = [by_metadata(results, name, axis, of_picture=True), by_features(results, name, axis)]
    if ordination.features is not None and len(ordination.features) <= _FEW_FEATURES:
        clauses.reverse()
    return _common_part(ordination, axis) or clauses[0] or clauses[1]


def full_meaning(results: StudyResults, name: str, axis: str) -> str:
    return ". It ".join(filter(None, [by_features(results, name, axis), by_metadata(results, name, axis)]))


def _common_part(ordination: Ordination, axis: str) -> str:
    """A first axis on which all samples, or all features, lie on one side."""
    if not ordination.traits.is_pca or ordination.features is None or axis != ordination.samples.columns[0]:
        return ""
    scores, loadings = ordination.samples[axis], ordination.features[axis]
    if scores.mean() ** 2 > 0.8 * (scores**2).mean():
        return "is little more than the mean profile that all samples share, which was not subtracted"
    together, count = max((loadings > 0).sum(), (loadings < 0).sum()), len(loadings)
    if count < 3 or together < 0.9 * count or (loadings**2).max() > 0.7:
        return ""
    which = f"all {count:,}" if together == count else f"{together:,} of the {count:,}"
    end = "high" if (loadings > 0).sum() == together else "low"
    return f"is a size effect: {which} features are higher towards its {end} end"


def by_features(results: StudyResults, name: str, axis: str) -> str:
    ordination = results.ordinations[name]
    if ordination.features is None or axis not in ordination.features:
        return ""
    if common := _common_part(ordination, axis):
        return common
    weights = 1 if ordination.feature_weights is None else np.sqrt(ordination.feature_weights)
    influence = (ordination.features[axis] * weights).sort_index()  # as `top_loadings` ranks them
    if not influence.any():
        return ""
    influence = (influence / influence.abs().max()).round(9)
    if ordination.traits.features == "averages":  # a common feature weighs much even at the centre
        is_off_centre = ordination.features[axis].abs().sort_index() >= ordination.samples[axis].std() / 2
        is_leading = influence.abs() >= influence.abs().nlargest(10).min()  # rare ones lie far out by chance
        influence = influence[is_off_centre & is_leading]
    loadings = ordination.traits.features == "loadings"
    least, labelled = 0.5 if loadings else 0.3, labelled_features(results, name)
    low, high = (
        _leaders(side[side >= least], labelled, ordination.features.index, results.feature_labels)
        for side in (-influence, influence)
    )
    if low == high:
        return f"is led by {low}" if low else ""
    if low and high and not loadings:
        return f"runs from samples rich in {low} to those rich in {high}"
    ends = [f"{names} at its {end} end" for end, names in (("low", low), ("high", high)) if names]
    return f"has {'samples rich in ' * (not loadings)}{', and '.join(ends)}"


def _leaders(influence: pd.Series, labelled: pd.Series, among: pd.Index, labels: pd.Series) -> str:
    """Up to two names, the second only if it comes close to the first, and both could be read.

    They are among those that the picture labels, if it has any of these.
    """
    shown = influence[influence.index.isin(labelled.index)]
    pool = shown if len(shown) else influence
    top = pool[pool >= 0.8 * pool.max()].nlargest(2).index
    names = list(dict.fromkeys(labelled[top] if len(shown) else feature_names(top, among, labels)))
    names = names[:1] if any("…" in name for name in names) else names
    return words.listing(words.called("feature", name) for name in names)


def _strengths(results: StudyResults, name: str) -> pd.DataFrame:
    """By column and axis, beyond chance. Only the columns that the config names are considered."""
    if (table := results.axes[name].associations) is None:
        return pd.DataFrame()
    # A column with nearly a level for each sample goes with any axis.
    return beyond_chance(table[table.index.isin(results.samples.columns) & (table["chance"] <= 0.5)]).round(9)


def follows_metadata(results: StudyResults, name: str) -> bool:
    return bool((_strengths(results, name) >= _CLEAR).any(axis=None))


def _drawn_columns(results: StudyResults, name: str) -> list[str]:
    """What the biplot shows of the metadata, its colour first."""
    plot, fitted = results.plot_of(name), [fit.parameters.get("formula") for fit in fits_on(results, name)]
    formulas = filter(None, [results.ordinations[name].parameters.get("formula"), *fitted])
    arrows = [column for formula in formulas for column in columns_of(formula)]
    looks = *plot.color[:1], plot.shape, plot.size, plot.facet, plot.path_order
    return [*filter(None, looks), *arrows]


def unrelated_color(results: StudyResults, name: str, axes: Sequence[str]) -> str:
    """A sentence, if the picture is coloured by a column that goes closely with none of its axes."""
    table, strengths = results.axes[name].associations, _strengths(results, name)
    for color in results.plot_of(name).color[:1]:
        is_known = color in strengths.index and set(axes) <= set(strengths)
        if table is not None and is_known and strengths.loc[color, list(axes)].max() < _CLEAR:
            shares = words.listing(f"{words.percent(table.at[color, axis])} of {axis}" for axis in axes)
            return f"The colours show {words.shorten(color)}, which by itself explains {shares}."
    return ""


def within_noise(results: StudyResults, name: str, axis: str) -> str:
    """A sentence, if the axis lies beyond those that rise above noise, and follows no column either."""
    found, ordination = results.axes[name], results.ordinations[name]
    is_beyond = found.criteria and 0 < found.recommended <= list(ordination.samples).index(axis)
    if not is_beyond or ordination.constraints or by_metadata(results, name, axis):
        return ""
    return f"But {axis} does not stand out from noise, so this may be chance."


def _best_column(results: StudyResults, strength: pd.Series) -> str:
    """Of those that do about as well, the simplest: a mouse explains all that its source does."""
    others = strength.drop(list(Design(**results.settings.get("design", {})).units), errors="ignore")
    strength = others if len(others) else strength
    columns = results.samples[strength.index[strength >= _ABOUT_AS_WELL * strength.max()]]
    levels = {name: 2 if is_continuous(column) else column.nunique() for name, column in columns.items()}
    return str(min(levels, key=lambda name: (levels[name], -strength[name])))


def by_metadata(results: StudyResults, name: str, axis: str, *, of_picture: bool = False) -> str:
    """A clause `of_picture` speaks of what is drawn if it can. Any clause says so if it does not."""
    table, strengths = results.axes[name].associations, _strengths(results, name)
    if table is None or axis not in strengths or (clear := strengths[axis][strengths[axis] >= _CLEAR]).empty:
        return ""
    drawn = clear[clear.index.isin(_drawn_columns(results, name))]
    color = clear[clear.index.isin(results.plot_of(name).color[:1])]
    chosen = next(each for each in (color, drawn, clear) if len(each)) if of_picture else clear
    best = _best_column(results, chosen)
    unseen = "" if best in drawn else "; not shown in the picture"
    scores = results.ordinations[name].samples[axis]
    column = results.samples[best].reindex(scores.index)
    title, share = words.shorten(column.name), words.fixed(table.at[column.name, axis])
    if is_continuous(column):
        return f"{'rises' if scores.corr(column) > 0 else 'falls'} with {title} (r² = {share}{unseen})"
    levels = scores.groupby(column, observed=True).agg(["mean", "min", "max"])
    levels.index = levels.index.astype(object).map(level_labels(column))
    levels = levels.iloc[np.argsort(levels["mean"].to_numpy(np.float32), kind="stable")]
    ordered = f"varies with {title}, lowest for {levels.index[0]} and highest for {levels.index[-1]}"
    return f"{_separation(levels, title) or ordered} (η² = {share}{unseen})"


def _separation(levels: pd.DataFrame, title: str) -> str:
    """The widest stretch of the axis that no sample is in and no level straddles, if there is a clear one."""
    gaps = levels["min"][::-1].cummin()[::-1].to_numpy()[1:] - levels["max"].cummax().to_numpy()[:-1]
    if gaps.max() <= 0.05 * (levels["max"].max() - levels["min"].min()):
        return ""
    cut = int(gaps.argmax()) + 1
    fewer, more = sorted([sorted(levels.index[:cut]), sorted(levels.index[cut:])], key=len)
    rest = words.names(more) if len(more) <= 2 else "the rest"
    return f"splits the samples by {title}: {words.names(fewer, 3)} against {rest}"
