"""What is missing by sample and by feature, and whether that goes with low values or with a group."""

from itertools import chain

import pandas as pd

from ordiflow.charts import missing as charts
from ordiflow.charts.names import distinct_names, is_continuous
from ordiflow.charts.overview import MOST_NAMED, MOST_POINTS
from ordiflow.model.detection import Detection
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, DataTable, Details, Figure, Paragraph

# A weaker correlation of a feature's level with its gaps has no practical weight.
_CLEAR = 0.2
_QUARTERS = 4
_TOO_HIGH = "Imputing by {} tends to fill such gaps too high: compare with `impute: half_minimum`."


def missing_blocks(results: StudyResults) -> list[Block]:
    if (found := results.overview.detection) is None:
        return []
    sentences = [_amount(found), _failed(found), _with_level(results, found), _with_columns(results)]
    return [
        Paragraph(" ".join(filter(None, sentences)), leads=True),
        _by_sample(results, found),
        Details("Missing values by feature", [_by_feature(found)], "supplement"),
    ]


def imputed(results: StudyResults) -> list[str]:
    """For the first screen."""
    found = results.overview.detection
    if found is None or found.of_zeros or not found.kept_share > 0 or not _imputations(results):
        return []
    methods = words.listing(f"`{method}`" for method in _imputations(results))
    share = words.percent(found.kept_share)
    return [f"Of the values that cleaning kept, {share} were missing; gaps were filled in by {methods}."]


def _imputations(results: StudyResults) -> list[str]:
    steps = chain(results.settings["clean"], *results.settings["tables"].values())
    return list(dict.fromkeys(step["impute"]["method"] for step in steps if "impute" in step))


def _amount(found: Detection) -> str:
    samples, features = found.samples, found.features
    share = 1 - samples["detected"].mean() / len(features)
    kind = "zero, which among intensities usually means not detected" if found.of_zeros else "missing"
    size = words.size(len(samples), len(features))
    text = f"In {size} before cleaning, {words.percent(share)} of the values are {kind}."
    if features["kept"].any() and not (features["kept"].all() and samples["kept"].all()):
        size = words.size(samples["kept"].sum(), features["kept"].sum())
        text += f" Among the {size} that were kept, the share is {words.percent(found.kept_share)}."
    return text


def _failed(found: Detection) -> str:
    failed = found.samples[found.samples["failed"]]
    if failed.empty:
        return ""
    names = words.names(failed.index)
    if len(failed) == 1:
        text, fate = f"Sample {names} looks like a failed run", ", and was left out"
    else:
        text, fate = f"Samples {names} look like failed runs", ", and were left out"
    return f"{text}{fate * (not failed['kept'].any())}."


def _with_level(results: StudyResults, found: Detection) -> str:
    if found.with_level is None:
        return ""
    rho, p = found.with_level
    figures = f"Spearman's ρ = {words.fixed(rho)}, {words.p_value(p)}"
    if rho > -_CLEAR or p >= 0.05:
        return f"Features of low intensity are not clearly missing more often than others ({figures})."
    text = (
        f"Features of low intensity are missing more often ({figures}), so many gaps are probably values "
        "below the limit of detection."
    )
    if others := [f"`{method}`" for method in _imputations(results) if method != "half_minimum"]:
        return f"{text} {_TOO_HIGH.format(words.listing(others))}"
    return f"{text} Imputing by `half_minimum` assumes just this."


def _with_columns(results: StudyResults) -> str:
    findings = [each for each in results.findings if each.code == "missing_by_group"]
    if linked := [name for each in findings for name in each.subjects]:
        return f"What is missing also differs with {words.listing(linked)}: see the findings."
    levels = results.samples.nunique()
    if groups := list(levels.index[(levels > 1) & (levels <= len(results.samples) / 2)]):
        return f"There is no clear sign that what is missing goes with {words.listing(groups, 6, 'or')}."
    return ""


def by_group(results: StudyResults, name: str, anchor: str) -> DataTable | None:
    """The evidence that what is missing goes with a column. Numbers are cut into quarters."""
    found, column = results.overview.detection, results.samples.get(name)
    if found is None or column is None:
        return None
    if is_continuous(column) and column.nunique() > _QUARTERS:
        ends = column.groupby(pd.qcut(column, _QUARTERS, labels=False, duplicates="drop")).transform
        spans = ends("min").map(words.number) + " to " + ends("max").map(words.number)
        column = spans[column.dropna().sort_values().index]
        column = column.astype(pd.CategoricalDtype(column.unique()))
    detected, ids = found.cleaned["detected"].groupby(column, observed=True), found.telling.columns
    counts = found.telling.gt(0).groupby(column, observed=True).sum()
    parts = [detected.size().rename("Samples"), detected.median().rename("Features with a value, median")]
    named = counts.set_axis(distinct_names(ids, ids, results.feature_labels), axis=1)
    table = pd.concat([*parts, named], axis=1)
    caption = f"What is missing by {name}, among all features before cleaning."
    if len(ids):
        caption += " Under each named feature is the number of samples that have a value for it."
        caption += " These features mark the main pattern of gaps best."
    return DataTable(table.reset_index(allow_duplicates=True), caption, anchor)


def _by_sample(results: StudyResults, found: Detection) -> Figure:
    samples, features = found.samples, len(found.features)
    color, data = None, samples.assign(missing=1 - samples["detected"] / features)
    if results.plot.color and results.plot.color[0] in results.samples:
        new_names = {old: new for new, olds in results.merged.items() for old in olds}
        color = results.samples[results.plot.color[0]].reindex(samples.rename(index=new_names).index)
        color = color.set_axis(samples.index)
        data = pd.concat([data, color], axis=1)
    low, middle, high = (f"{count:,.10g}" for count in samples["detected"].quantile([0, 0.5, 1]))
    caption = (
        f"How many of the {features:,} features have a value in each sample before cleaning: from {low} "
        f"({words.called('sample', samples['detected'].idxmin())}) to {high}, with median {middle}."
    )
    caption += " A ring marks what looks like a failed run." * bool(samples["failed"].any())
    unread = sum(len(each.ids) for each in results.excluded if each.kind == "sample" and each.totals)
    if len(samples) < results.input.samples - unread:
        caption += " Samples without metadata are not shown."
    if color is not None and not samples["kept"].all():
        caption += " Samples that cleaning left out are grey."
    alt = f"Dot plot of the number of features with a value in each sample, rising from {low} to {high}."
    return Figure("data", "missing", "samples", charts.by_sample(samples, color), data, caption, alt)


def _by_feature(found: Detection) -> Figure:
    features = found.features
    complete, absent = (int((features["missing"] == share).sum()) for share in (0, 1))
    caption = "The share of the kept samples that lack each feature"
    if found.with_level is None:
        chart, data = charts.by_name(features), features.drop(columns="level")
        caption += f", for the {MOST_NAMED} that lack the most." if len(features) > MOST_NAMED else "."
    else:
        chart, data = charts.by_level(features), features
        caption += ", against its level as read."
        caption += " The axis is logarithmic." * charts.is_logarithmic(features["level"])
        if len(features) - absent > MOST_POINTS:
            caption += f" {MOST_POINTS:,} are drawn, at even steps of level."
    caption += f" Of {len(features):,} features, {complete:,} {words.plural(complete, 'is', 'are')} complete"
    caption += f", and {absent:,} {words.plural(absent, 'has', 'have')} no value at all." if absent else "."
    most = words.percent(features["missing"].max())
    alt = f"Dot plot of the share of missing values of each feature, up to {most}."
    return Figure("data", "missing", "features", chart, data, caption, alt)
