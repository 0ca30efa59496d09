"""How many axes are worth reading, and how stable they are."""

from collections.abc import Iterator

import pandas as pd

from ordiflow.charts.diagnostics.retention import needs_log, retention_chart
from ordiflow.model.diagnostics import ENOUGH_VARIANCE, HIDDEN_AXES, MOST_AXES, AxisDiagnostics
from ordiflow.model.limits import MANY_SAMPLES
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, DataTable, Figure
from ordiflow.report.sections.fit import inertia

# An axis is stable if 95% of the resamples find it again with this correlation.
_STABLE = 0.8
_CRITERIA = {
    "broken_stick": ("Broken stick", "Axes larger than a random split of the total"),
    "parallel_analysis": ("Parallel analysis", "Axes larger than noise of the same spread would give"),
    "cross_validation": (
        "Cross-validation",
        "The fewest axes that predict held-out cells about as well as any",
    ),
    "cumulative": (
        "Cumulative share",
        f"The fewest axes that hold {words.percent(ENOUGH_VARIANCE)} of the total",
    ),
}
_BASES = {
    "criteria": "The median of the criteria that allow for noise; of two, the lower",
    "step": "The last clear step in the scree among the axes that cross-validation keeps",
    "features": "The last axis that the ranks of the features follow more than chance would give",
    "clumps": "No axis stands out, but the samples form groups",
}


def conclusions(results: StudyResults, name: str) -> Iterator[str]:
    axes, model = results.axes[name], results.ordinations[name].constraints
    if model and model.axes > 2 and "curves" not in results.ordinations[name].details:
        held, explained = axes.retention["cumulative"].iloc[[1, model.axes - 1]]
        yield (
            f"Of the {model.axes} constrained axes, the first two hold {words.percent(held / explained)} of "
            "what the model explains."
        )
    if axes.basis in _BASES:
        yield _how_many(axes, inertia(results.ordinations[name]))
    if axes.bootstraps and axes.recommended:
        yield _how_stable(axes)
    if axes.skipped:
        when = f"above {MANY_SAMPLES:,} samples, " if len(results.samples) > MANY_SAMPLES else ""
        yield (
            f"Parallel analysis, cross-validation and the bootstrap were not run: {when}they need "
            "`resample: true` under `diagnostics`."
        )


def _how_many(axes: AxisDiagnostics, whole: str) -> str:
    if axes.basis == "clumps":
        return "No axis stands out: the samples form several groups, and any two axes show only some of them."
    if not (kept := axes.recommended):
        of_depth = any(finding.code == "depth_effect" for finding in axes.findings)
        return f"No axis stands out from noise{', apart from the effect of uneven totals' * of_depth}."
    share = axes.retention["cumulative"].iloc[kept - 1]
    votes = sorted({count for criterion, count in axes.criteria.items() if criterion != "cumulative"})
    claim, spread = f"{words.plural(kept, 'axis rises', 'axes rise')} above noise", ""
    if axes.basis == "features":
        claim = f"{words.plural(kept, 'axis shows', 'axes show')} a pattern that the features share"
    elif len(votes) > 1:
        is_open = any(count == votes[-1] and _kept_all(axes, each) for each, count in axes.criteria.items())
        spread = f" (the criteria range from {votes[0]} to {votes[-1]}{' or more' * is_open})"
    subject = f"{words.spelled(kept)} {claim}"
    # Where the criteria see nothing, only a few axes are tried.
    tried = HIDDEN_AXES if axes.basis == "features" and not votes[0] else MOST_AXES
    if kept > 1 and kept == min(len(axes.retention), tried) and share < 1 - 1e-9:
        subject = f"At least {subject.lower()}"
    return f"{subject}, with {words.percent(share, 1)} of the {whole}{spread}."


def _kept_all(axes: AxisDiagnostics, criterion: str) -> bool:
    """Of the axes that it tried, so that it might have kept more."""
    return criterion != "cumulative" and axes.criteria[criterion] == axes.retention[criterion].count()


def _how_stable(axes: AxisDiagnostics) -> str:
    low = axes.retention["stability_low"].iloc[: min(axes.recommended, 2)] // 0.01 / 100
    parts = []
    if len(stable := low[low >= _STABLE]):
        subject = f"{words.listing(stable.index)} {words.plural(len(stable), 'is', 'are')}"
        parts.append(f"{subject} stable (r ≥ {words.fixed(stable.min())} in 95% of resamples)")
    if len(shaky := low[low < _STABLE]):
        subject = f"{words.listing(shaky.index)} could point another way with new samples"
        parts.append(f"{subject} (in 5% of resamples, r falls to {words.listing(map(words.fixed, shaky))})")
    return f"{', but '.join(parts)}."


def evidence(results: StudyResults, name: str) -> list[Block]:
    axes = results.axes[name]
    if axes.basis not in _BASES or len(axes.retention) < 2:
        return []
    return [_figure(axes, name), _criteria_table(axes)]


def _figure(axes: AxisDiagnostics, name: str) -> Figure:
    shown = axes.retention.iloc[: min(max(10, axes.recommended + 4), MOST_AXES)]
    filled = {
        "clumps": "are the axes that are drawn",
        "features": "were chosen by the pattern that the features share, and not by their size",
    }.get(axes.basis, "rise above noise")
    caption = (
        f"Filled points {filled}. Left: eigenvalues{', on a log scale,' * needs_log(shown)} against "
        f"what chance would give. {'Middle' if axes.bootstraps else 'Right'}: the squared error of "
        "rebuilding the data from the first axes, as a share of the total."
    )
    if shown["cumulative"].iloc[0] < ENOUGH_VARIANCE:
        caption += f" At the grey line, {words.percent(ENOUGH_VARIANCE)} is explained."
    if "cross_validation" in shown:
        caption += " On held-out cells, the error stops falling where the axes start to fit noise."
    if axes.bootstraps:
        caption += f" Right: how each axis correlates with its counterpart in {axes.bootstraps} resamples."
    alt = f"Scree plot of {len(shown)} axes with criteria that favour keeping {axes.recommended}."
    chart = retention_chart(shown, axes.recommended)
    return Figure("diagnostics", name, "retention", chart, shown, caption, alt)


def _criteria_table(axes: AxisDiagnostics) -> DataTable:
    rows = []
    for criterion, (title, rule) in _CRITERIA.items():
        if (count := axes.criteria.get(criterion)) is not None:
            rows.append((title, f"≥{count}" if _kept_all(axes, criterion) else str(count), rule))
    rows.append(("Recommended", str(axes.recommended), _BASES[axes.basis]))
    frame = pd.DataFrame(rows, columns=["Criterion", "Axes", "Rule"])
    return DataTable(frame, "How many axes each criterion keeps.")
