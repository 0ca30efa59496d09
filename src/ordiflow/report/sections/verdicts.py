"""What each test concludes, in sentences that could go into a paper."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from ordiflow.model.inference import ALPHA, PARTLY_TESTED, TestResult, verdict_p
from ordiflow.model.results import StudyResults
from ordiflow.report.titles import ordination_name
from ordiflow.report.words import count, fixed, listing, number, p_number, p_value, percent, plural

# A row of a test's table, with its verdict's p-value as `verdict_p`.
Row = Any

_STATISTICS = {"anosim": "R", "mantel": "r", "procrustes": "m²", "envfit": "r²"}
# Tests that have no term of the metadata.
_COMPARISONS = ("mantel", "procrustes")


def verdicts(results: StudyResults) -> list[str]:
    """One short sentence for each tested term of the study, the strongest first."""
    told: dict[str, tuple[str, Row]] = {}
    untested = []
    # A term that several tests examine is told by the most direct one, not by that with the best p-value.
    for name in sorted(results.tests, key=lambda name: list(_EFFECTS).index(results.tests[name].method)):
        test = results.tests[name]
        for row in rows_of(test):
            if getattr(row, "scope", "term") != "term":
                continue
            if pd.isna(row.p):
                untested.append(_untested(row))
            else:
                told.setdefault(name if test.method in _COMPARISONS else f"term {row.term}", (name, row))
    ranked = []
    for name, row in told.values():
        test, size = results.tests[name], 0 if pd.isna(row.r2) else row.r2
        sentence = f"{_claim(results, name, row)} ({_headline(test, row)}){_short_caveat(test, row)}."
        rank = test.method == "procrustes", row.verdict_p > ALPHA, list(_EFFECTS).index(test.method), -size
        ranked.append((*rank, sentence))
    return [sentence for *_, sentence in sorted(ranked)] or list(dict.fromkeys(untested))


def full_verdicts(results: StudyResults, name: str) -> list[str]:
    """For each term of a test: the effect, its p-value, how that was found, and what qualifies it."""
    test, sentences = results.tests[name], []
    for row in rows_of(test):
        if getattr(row, "scope", "") == "axis":
            continue
        if pd.isna(row.p):
            sentences.append(_untested(row))
            continue
        adjusted = (
            f", after adjusting for {listing(row.adjusted_for.split(', '))}" if row.adjusted_for else ""
        )
        main = f"{_claim(results, name, row)}{adjusted} ({_figures(test, row)}; {how_permuted(row)})."
        sentences.append(" ".join(filter(None, [main, _spread(test, row), _survival(test, row)])))
    return sentences


def rows_of(test: TestResult) -> list[Row]:
    return list(test.table.assign(verdict_p=verdict_p(test.table)).itertuples())


def statistic_name(test: TestResult) -> str:
    return _STATISTICS.get(test.method, "F")


def how_permuted(row: Row) -> str:
    if row.exact:
        what = "the samples" if row.permuted == "all samples" else row.permuted
        floor = p_number(row.smallest_p)
        return f"all {row.permutations:,} arrangements of {what}, so p could not be below {floor}"
    return f"{count(row.permutations, 'permutation')} of {row.permuted}"


def rests_on_f2(row: Row) -> bool:
    """With groups of one size, F₂ is the ordinary F."""
    f2 = getattr(row, "f2", None)
    return bool(pd.notna(f2) and abs(f2 - row.statistic) > 1e-9 * abs(row.statistic))


def _untested(row: Row) -> str:
    subject = (
        row.term.replace("Model", "model") if getattr(row, "scope", "") == "model" else f"term {row.term}"
    )
    return f"The {subject} was not tested: {row.note}."


def _claim(results: StudyResults, name: str, row: Row) -> str:
    test = results.tests[name]
    effect = _EFFECTS[test.method](results, name, row)
    partly = [finding.subjects[0] for finding in test.findings if finding.code == PARTLY_TESTED]
    if row.stratum.startswith("within") and (row.term in partly or (partly and row.term == "Model")):
        effect += f", in what varies inside each {test.parameters['unit']}"
    if row.verdict_p <= ALPHA:
        return effect[0].upper() + effect[1:]
    if row.smallest_p > ALPHA:
        return f"With so few arrangements, the test cannot show whether {effect}"
    return f"There is no clear evidence that {effect}"


def _composition(results: StudyResults, name: str, row: Row) -> str:
    if getattr(row, "scope", "") == "model":
        return f"the constraints{row.term.removeprefix('Model')} together explain part of the variation"
    columns = [row.term] if row.term in results.samples else row.term.split(":")
    # Without a main effect, a column is nested in the others.
    held = {*results.tests[name].table["term"], *row.adjusted_for.split(", ")} - {row.term}
    outer, inner = ([each for each in columns if (each in held) == wanted] for wanted in (True, False))
    if not inner:
        return f"the effect of {columns[0]} depends on {listing(columns[1:])}"
    is_number = any(each in results.samples and results.samples[each].dtype.kind == "f" for each in inner)
    within = f" within {listing(outer)}" if outer else ""
    return f"the samples {'change with' if is_number else 'differ by'} {listing(inner)}{within}"


def _position(results: StudyResults, name: str, row: Row) -> str:
    ordination = ordination_name(results, results.settings["tests"][name]["ordination"])
    return f"positions on the {ordination} follow {row.term}"


def _correlation(results: StudyResults, name: str, row: Row) -> str:
    return f"the distances {listing(results.settings['tests'][name]['distances'])} rise together"


def _agreement(results: StudyResults, name: str, row: Row) -> str:
    first, second = (
        ordination_name(results, each) for each in results.settings["tests"][name]["ordinations"]
    )
    return f"the {first} and the {second} agree"


# What a significant result shows, from the most direct test of what explains the samples to the least.
_EFFECTS: dict[str, Callable[[StudyResults, str, Row], str]] = {
    "permanova": _composition,
    "constraints": _composition,
    "anosim": lambda _, name, row: f"samples are more alike within than between the levels of {row.term}",
    "envfit": _position,
    "pc_regression": lambda _, name, row: f"the leading principal components are related to {row.term}",
    "permdisp": lambda _, name, row: f"the levels of {row.term} differ in spread",
    "mantel": _correlation,
    "procrustes": _agreement,
}


def _headline(test: TestResult, row: Row) -> str:
    if test.method in ("permanova", "constraints"):
        return f"{percent(row.r2)} of the variation, {p_value(row.verdict_p)}"
    if test.method in _STATISTICS:
        return f"{statistic_name(test)} = {fixed(row.statistic)}, {p_value(row.p)}"
    return p_value(row.verdict_p)


def _figures(test: TestResult, row: Row) -> str:
    if test.method in _STATISTICS:
        agreement = f", correlation {fixed(row.correlation)}" if test.method == "procrustes" else ""
        return f"{statistic_name(test)} = {fixed(row.statistic, 3)}{agreement}, {p_value(row.p)}"
    sizes = [] if test.method == "permdisp" else [f"R² = {fixed(row.r2, 3)}"]
    if pd.notna(getattr(row, "omega2", None)):
        sizes.append(f"ω² = {fixed(row.omega2, 3)}")
    ordinary = f"F({row.df:,.0f}, {row.df_residual:,.0f}) = {number(row.statistic)}, {p_value(row.p)}"
    if rests_on_f2(row):
        ordinary = f"F₂ = {number(row.f2)}, {p_value(row.p_f2)}; ordinary {ordinary}"
    elif pd.notna(getattr(row, "p_corrected", None)):
        corrected = f"F = {number(row.f_corrected)}, {p_value(row.p_corrected)}"
        ordinary = f"corrected for group size, {corrected}; ordinary {ordinary}"
    return ", ".join([*sizes, ordinary])


def _dispersion_p(test: TestResult, row: Row) -> float | None:
    if test.dispersion is None:
        return None
    found = verdict_p(test.dispersion)[test.dispersion["term"] == row.term].dropna()
    return float(found.iloc[0]) if len(found) else None


def _short_caveat(test: TestResult, row: Row) -> str:
    p = _dispersion_p(test, row)
    if p is None or p > ALPHA:
        return ""
    return (
        "; the groups also differ in spread"
        if row.verdict_p <= ALPHA
        else ", but the groups differ in spread"
    )


def _spread(test: TestResult, row: Row) -> str:
    if (p := _dispersion_p(test, row)) is None:
        return ""
    if p > ALPHA:
        return f"The groups do not clearly differ in spread (PERMDISP, {p_value(p)})."
    fact = f"The groups differ in spread (PERMDISP, {p_value(p)})"
    if rests_on_f2(row):
        return f"{fact}, which F₂ allows for and the ordinary F does not."
    if pd.notna(getattr(row, "f2", None)):
        return f"{fact}, which matters little to this test, since they are of one size."
    return f"{fact}, so the result may reflect their spread as well as their centres."


def _survival(test: TestResult, row: Row) -> str:
    if test.sensitivity is None:
        return ""
    others = test.sensitivity[test.sensitivity["term"] == row.term].dropna(subset="same_verdict")
    changed = others["distance"][~others["same_verdict"].astype(bool)]
    if len(changed):
        return f"The verdict depends on the distance: it changes with {listing(changed)}."
    if not len(others):
        return ""
    return (
        f"The verdict is the same with the {plural(len(others), 'distance')} {listing(others['distance'])}."
    )
