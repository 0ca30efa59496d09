"""How many axes are worth reading, and how stable they are."""

from collections.abc import Iterator

import pandas as pd

from ordiflow.charts.diagnostics.retention import needs_log, retention_chart
from ordiflow.model.diagnostics import ENOUGH_VARIANCE, MOST_AXES, AxisDiagnostics
from ordiflow.model.limits import MANY_SAMPLES
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, DataTable, Figure

# An axis is stable if 95% of the resamples find it again with this correlation.
_STABLE = 0.8
_CRITERIA = {
    "broken_stick": ("Broken stick", "Axes larger than a random split of the total"),
    "parallel_analysis": ("Parallel analysis", "Axes larger than those of shuffled features"),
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
    "criteria": "The middle one of the criteria that allow for noise; of two, the lower",
    "step": "The last clear step in the scree among the axes that cross-validation keeps",
    "clumps": "No axis stands out, but the samples form groups",
}


def conclusions(results: StudyResults, name: str) -> Iterator[str]:
    axes = results.axes[name]
    if axes.basis == "constraints":
        bound = results.ordinations[name].constraints
        assert bound is not None
        if bound.axes > axes.recommended:
            share = (
                axes.retention["cumulative"].iloc[axes.recommended - 1]
                / axes.retention["cumulative"].iloc[bound.axes - 1]
            )
            yield (
                f"{_first(axes.recommended)} of the {bound.axes} constrained axes {words.plural(axes.recommended, 'holds', 'hold')} "
                f"{words.percent(share)} of what the model explains; a constraints test says which are more than chance."
            )
    elif axes.basis != "fitted":
        yield _how_many(axes)
    if axes.bootstraps and axes.recommended:
        yield _how_stable(axes)
    if axes.skipped:
        reason = f"above {MANY_SAMPLES:,} samples they" if len(results.samples) > MANY_SAMPLES else "they"
        yield (
            f"Parallel analysis, cross-validation and the bootstrap were not run: {reason} need "
            "“diagnostics: {resample: true}”."
        )


def _first(count: int) -> str:
    return "The first" if count == 1 else f"The first {count}"


def _how_many(axes: AxisDiagnostics) -> str:
    if axes.basis == "clumps":
        return "No axis stands out from the rest: the samples form several groups, and any two axes show only some."
    if not axes.recommended:
        return "No axis stands out from noise."
    kept, share = (
        axes.recommended,
        words.percent(min(axes.retention["cumulative"].iloc[axes.recommended - 1], 1)),
    )
    votes = sorted({count for criterion, count in axes.criteria.items() if criterion != "cumulative"})
    spread = f" (the criteria give {votes[0]} to {votes[-1]})" if len(votes) > 1 else ""
    subject = "One axis is" if kept == 1 else f"{kept} axes are"
    if kept == _most_tried(axes, "broken_stick") and axes.retention["cumulative"].iloc[-1] < 1 - 1e-9:
        subject = f"At least {subject}"
    return f"{subject} worth reading{spread}, with {share} of the variation."


def _how_stable(axes: AxisDiagnostics) -> str:
    low = axes.retention["stability_low"].iloc[: min(axes.recommended, 2)]
    stable, shaky = low[low >= _STABLE], low[low < _STABLE]
    parts = []
    if len(stable):
        verb = words.plural(len(stable), "is", "are")
        parts.append(
            f"{words.listing(stable.index)} {verb} stable (r ≥ {words.fixed(stable.min() // 0.01 / 100)} in 95% of resamples)"
        )
    if len(shaky):
        verb = words.plural(len(shaky), "changes", "change")
        parts.append(
            f"{words.listing(shaky.index)} {verb} with the samples drawn (r falls to {words.fixed(shaky.min())} in 5% of resamples)"
        )
    return f"{', but '.join(parts)}."


def evidence(results: StudyResults, name: str) -> list[Block]:
    axes = results.axes[name]
    if axes.basis not in _BASES or len(axes.retention) < 2:
        return []
    return [_figure(axes, name), _criteria_table(axes)]


def _figure(axes: AxisDiagnostics, name: str) -> Figure:
    shown = axes.retention.iloc[: min(max(10, axes.recommended + 4), MOST_AXES)]
    thresholds = "the broken stick" + (" and shuffled features" if "parallel_analysis" in shown else "")
    caption = (
        f"Filled points are the axes worth reading. Left: eigenvalues{', on a log scale,' if needs_log(shown) else ''} "
        f"against {thresholds}. {'Middle' if axes.bootstraps else 'Right'}: the squared error of rebuilding the "
        "data from the first axes, as a share of the total"
    )
    caption += (
        "; on held-out cells it stops falling where the axes start to fit noise."
        if "cross_validation" in shown
        else "."
    )
    if axes.bootstraps:
        caption += f" Right: how well each axis' scores correlate with its counterpart's in {axes.bootstraps} resamples."
    alt = f"Scree plot of {len(shown)} axes with the criteria for keeping them, which favour {axes.recommended}."
    return Figure(
        "diagnostics", name, "retention", retention_chart(shown, axes.recommended), shown, caption, alt
    )


def _criteria_table(axes: AxisDiagnostics) -> DataTable:
    rows = []
    for criterion, (title, rule) in _CRITERIA.items():
        if (count := axes.criteria.get(criterion)) is not None:
            open_ended = criterion != "cumulative" and count == _most_tried(axes, criterion)
            rows.append((title, f"≥{count}" if open_ended else str(count), rule))
    rows.append(("Recommended", str(axes.recommended), _BASES[axes.basis]))
    return DataTable(
        pd.DataFrame(rows, columns=["Criterion", "Axes", "Rule"]), "How many axes each criterion keeps."
    )


def _most_tried(axes: AxisDiagnostics, criterion: str) -> int:
    return int(axes.retention[criterion].count())
