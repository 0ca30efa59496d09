"""How much of the data an ordination shows: in sentences, and in folded details."""

from collections.abc import Iterator

import pandas as pd

from ordiflow.charts import goodness
from ordiflow.model.ordination import HIGH_VIF, POOR_STRESS, Constraints, Ordination, Stress
from ordiflow.report import words
from ordiflow.report.document import Block, DataTable, Details, Figure, Paragraph
from ordiflow.report.sections.selection import is_selected, selection_verdict

_PERFECT = 0.001
# Clarke's (1993) rules of thumb.
_STRESS_VERDICTS = {0.05: "excellent", 0.1: "good", POOR_STRESS: "usable"}


def inertia(ordination: Ordination) -> str:
    if ordination.parameters.get("center", "features") != "features":
        return "sum of squares"
    if ordination.traits.features == "profiles":
        return "inertia"
    return "variance" if ordination.traits.features == "loadings" else "variation"


def fit_sentences(ordination: Ordination, source: str) -> Iterator[str]:
    """`source` is what was ordinated, as in "the table"."""
    if ordination.fit:
        yield from _stress(ordination, source)
    elif ordination.traits.axes == "turnover":
        yield _gradient(ordination, source)
    elif ordination.constraints:
        yield from _model(ordination, ordination.constraints, source)
    elif is_selected(ordination):
        condition = ordination.parameters["condition"]
        yield selection_verdict(ordination)
        after = f", after removing the effect of {condition}" if condition else ""
        yield f"So all axes are unconstrained{after}."
        yield _shares(ordination, source)
    elif ordination.has_scalings:
        yield _shares(ordination, source)
    else:
        yield f"The samples in {source} are drawn on {words.listing(ordination.samples.columns[:2])}."
    if constant := ordination.statistics.get("correction_constant"):
        correction = ordination.parameters["correction"].title()
        yield f"The {correction} correction (constant {words.number(constant)}) left no negative eigenvalue."


def _shares(ordination: Ordination, source: str) -> str:
    axes = ordination.samples.columns[:2]
    shares = words.listing(words.percent(share, 1) for share in ordination.proportions[axes])
    hold = f"{words.plural(len(axes), 'holds', 'hold')} {shares} of the {inertia(ordination)} in {source}"
    if ordination.statistics.get("most_negative_eigenvalue", 0) < -0.01 * ordination.eigenvalues.max():
        hold += " (negative eigenvalues count towards the total)"
    sentence = f"{words.listing(axes)} {hold}."
    if "features_used" in ordination.statistics and ordination.features is not None:
        used = words.listing(dict.fromkeys((ordination.features[axes] != 0).sum()))
        each = " each" * (len(axes) > 1)
        return f"With {used} of the {len(ordination.features):,} features{each}, {sentence}"
    return sentence


def _gradient(ordination: Ordination, source: str) -> str:
    first, *others = list(ordination.statistics["axis_lengths"])[:2]
    second = "".join(f" The second is {words.fixed(length, 1)} long." for length in others)
    return (
        f"The main gradient in {source} is {words.fixed(first, 1)} standard deviations of turnover long. "
        f"Samples that lie 4 apart are expected to share almost no features.{second}"
    )


def _stress(ordination: Ordination, source: str) -> Iterator[str]:
    stress, found = ordination.statistics["stress"], ordination.statistics["best_found"]
    verdicts = (verdict for limit, verdict in _STRESS_VERDICTS.items() if stress < limit)
    verdict = next(verdicts, "too high to read details from")
    if stress < _PERFECT:
        verdict = "a perfect fit or, more often, a sign of too few samples or a collapse"
    dimensions = words.count(ordination.samples.shape[1], "dimension")
    yield f"The map of {source} in {dimensions} has stress {words.fixed(stress, 3)}, which is {verdict}."
    starts = ordination.parameters["starts"] + 1  # the one from PCoA
    if found > 1:
        yield f"Of {starts} starts, {found} reached this best solution."
    elif stress >= _PERFECT:
        yield f"Only one of the {starts} starts reached it, so a better one may exist: raise `starts`."


def _model(ordination: Ordination, model: Constraints, source: str) -> Iterator[str]:
    figures, condition = ordination.statistics, ordination.parameters.get("condition")
    after = f", beyond what {condition} explains" if condition else ""
    adjusted = figures["adjusted_r2"]
    adjustment = "" if pd.isna(adjusted) else f"; its adjusted R² is {words.percent(adjusted)}"
    yield (
        f"The model {ordination.parameters['formula']} explains {words.percent(figures['r2'])} of the "
        f"{inertia(ordination)} in {source}{after}{adjustment}."
    )
    if model.axes == 1 and ordination.samples.shape[1] > 1:
        first, second = ordination.samples.columns[:2]
        yield f"Only {first} is constrained; {second} is the main axis of what the model leaves."
    if len(inflated := model.vif[model.vif > HIGH_VIF].sort_values(ascending=False)):
        yield (
            f"The effects of {words.names(inflated.index, 3)} cannot be read on their own "
            f"(variance inflation up to {words.number(inflated.iloc[0], 2)})."
        )
    if model.aliased:
        verb = words.plural(len(model.aliased), "adds", "add")
        yield f"{words.names(model.aliased)} {verb} nothing to the other terms (aliased)."


def fit_blocks(ordination: Ordination, name: str) -> list[Block]:
    if ordination.fit:
        figures = list(_stress_figures(ordination, ordination.fit, name))
        return [Details("How faithful the map is", figures, "supplement")]
    blocks: list[Block] = []
    if ordination.constraints:
        terms = list(_terms(ordination.constraints, name))
        blocks.append(Details("What each term explains", terms, "supplement"))
    if any(finding.code == "negative_eigenvalues" for finding in ordination.findings):
        blocks.append(Details("Negative eigenvalues", [_extremes(ordination, name)], "supplement"))
    if ordination.traits.axes == "turnover":
        axes = {"Axis": ordination.eigenvalues.index, "Eigenvalue": ordination.eigenvalues.to_numpy()}
        frame = pd.DataFrame(axes | {"Length": list(ordination.statistics["axis_lengths"])})
        caption = (
            "Lengths are in standard deviations of turnover. Detrended eigenvalues are not shares of a total."
        )
        blocks.append(Details("The lengths of the axes", [DataTable(frame, caption)], "supplement"))
    return blocks


def _extremes(ordination: Ordination, name: str) -> DataTable:
    values = ordination.eigenvalues
    positive, negative = values[values > 0], values[values < 0]
    rows = {**positive.iloc[:3], "The most negative": ordination.statistics["most_negative_eigenvalue"]}
    if len(negative) > 1:
        rows[f"All {len(positive):,} positive ones"] = positive.sum()
        rows[f"All {len(negative):,} negative ones"] = negative.sum()
    frame = pd.DataFrame({"Axis": list(rows), "Eigenvalue": list(rows.values())})
    return DataTable(
        frame.assign(Share=(frame["Eigenvalue"] / ordination.total_inertia).apply(words.percent, decimals=1)),
        "The largest eigenvalues, and the negative ones. Shares are of the sum of all, with the negative.",
        f"table-ordinations-{name}-eigenvalues",
    )


def _stress_figures(ordination: Ordination, fit: Stress, name: str) -> Iterator[Block]:
    stress, samples = ordination.statistics["stress"], len(fit.by_sample)
    has_all_pairs = samples * (samples - 1) / 2 <= goodness.MOST_PAIRS
    pairs = "a pair of samples" if has_all_pairs else "one of a selection of pairs"
    yield Figure(
        "ordinations",
        name,
        "shepard",
        goodness.shepard_chart(fit.shepard),
        fit.shepard,
        f"Shepard diagram. Each point is {pairs}; the line is the best fit that never falls. Stress is the "
        f"scatter about it (non-metric R² = 1 − stress² = {words.fixed(1 - stress**2, 3)}).",
        "Scatter plot of distance in the ordination against dissimilarity, with a rising step line.",
    )
    if stress >= _PERFECT:
        shares = (fit.by_sample**2 / (fit.by_sample**2).sum()).sort_index()
        sample = words.called("sample", shares.round(9).idxmax())
        worst = f"{sample} fits worst, with {words.percent(shares.max())}"
        yield Figure(
            "ordinations",
            name,
            "sample_fit",
            goodness.worst_samples_chart(shares),
            shares.rename("share").rename_axis("sample").to_frame(),
            f"The samples whose positions are least to be trusted: {worst} of the squared stress. "
            "The dashed line is an even share.",
            f"Bar chart of the samples' shares of the stress: {worst}.",
        )
    if len(fit.by_dimensions) == 1:
        yield Paragraph("Stress in other dimensions was skipped. Set `compare_dimensions: true` to get it.")
        return
    values = words.listing(
        f"{words.fixed(value, 3)} in {count}" for count, value in fit.by_dimensions.items()
    )
    yield Figure(
        "ordinations",
        name,
        "dimensions",
        goodness.dimensions_chart(fit.by_dimensions, ordination.samples.shape[1]),
        fit.by_dimensions.rename("stress").rename_axis("dimensions").to_frame(),
        "The lowest stress found in each number of dimensions, with the one used in orange. Stress always "
        "falls as dimensions are added; above the dashed line, a map's details should not be read.",
        f"Line chart of stress by number of dimensions: {values}.",
    )


def _terms(model: Constraints, name: str) -> Iterator[Block]:
    others = {"(shared)": "Shared by terms", "(condition)": "The condition", "(residual)": "Unexplained"}
    shares = model.partition.dropna()
    own = int((~shares.index.isin(others)).sum())
    if own > 1:
        shares = shares.rename(lambda part: others.get(part, f"{part} alone"))
        parts = words.listing(f"{part} {words.percent(share)}" for part, share in shares.items())
        negative = " A negative share means no more than chance, or terms that mask each other."
        yield Figure(
            "ordinations",
            name,
            "partition",
            goodness.partition_chart(shares, own),
            shares.rename("adjusted_r2").rename_axis("part").to_frame(),
            "Variance partitioning: what each term explains beyond all others, and what cannot be credited "
            f"to any one of them.{negative if (shares < 0).any() else ''}",
            f"Bar chart of adjusted R²: {parts}.",
        )
    frame = pd.DataFrame({"Column of the model": model.vif.index, "VIF": model.vif.to_numpy()})
    caption = f"Variance inflation factors. Above {HIGH_VIF}, a column largely repeats others."
    yield DataTable(frame, caption, f"table-ordinations-{name}-inflation")
