"""What each test concludes, in sentences that could go into a paper."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from ordiflow.model.inference import ALPHA, TestResult, verdict_p
from ordiflow.model.results import StudyResults
from ordiflow.report.words import count, fixed, listing, number, p_number, p_value, percent, plural

# A row of a test's table, with its verdict's p-value as `verdict_p`.
Row = Any

_STATISTICS = {"anosim": "R", "mantel": "r", "procrustes": "m²", "envfit": "r²"}


def verdicts(results: StudyResults) -> list[str]:
    """One short sentence for each tested term of the study, the strongest first."""
    ranked = []
    for name, test in results.tests.items():
        for row in rows_of(test):
            if pd.notna(row.verdict_p) and getattr(row, "scope", "term") == "term":
                sentence = f"{_claim(results, name, row)} ({_headline(test, row)}){_short_caveat(test, row)}."
                is_main = test.method == "permanova"
                size = 0 if pd.isna(row.r2) else row.r2
                ranked.append((row.verdict_p > ALPHA, not is_main, -size, row.term, sentence))
    # A term that several tests examine is told once.
    told: dict[str, str] = {}
    for *_, term, sentence in sorted(ranked):
        told.setdefault(term, sentence)
    return list(told.values())


def full_verdicts(results: StudyResults, name: str) -> list[str]:
    """For each term of a test: the effect, its p-value, how that was found, and what qualifies it."""
    test, sentences = results.tests[name], []
    for row in rows_of(test):
        if getattr(row, "scope", "") == "axis":
            continue
        if pd.isna(row.p):
            sentences.append(f"The term {row.term} was not tested: {row.note}.")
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
        floor = p_number(row.smallest_p)
        return f"all {row.permutations:,} arrangements of {row.permuted}, so p could not be below {floor}"
    return f"{count(row.permutations, 'permutation')} of {row.permuted}"


def rests_on_f2(row: Row) -> bool:
    """With groups of one size, F₂ is the ordinary F."""
    f2 = getattr(row, "f2", None)
    return bool(pd.notna(f2) and abs(f2 - row.statistic) > 1e-9 * abs(row.statistic))


def _claim(results: StudyResults, name: str, row: Row) -> str:
    test, settings = results.tests[name], results.settings["tests"][name]
    effect = _EFFECTS[test.method](results, settings, row)
    if row.verdict_p <= ALPHA:
        return effect[0].upper() + effect[1:]
    if row.smallest_p > ALPHA:
        return f"With so few arrangements, the test cannot show whether {effect}"
    return f"There is no clear evidence that {effect}"


def _composition(results: StudyResults, settings: Any, row: Row) -> str:
    if getattr(row, "scope", "") == "model":
        return f"the constraints{row.term.removeprefix('Model')} together explain part of the variation"
    first, *others = row.term.split(":")
    if others and row.term not in results.samples:
        return f"the effect of {first} depends on {listing(others)}"
    is_number = row.term in results.samples and results.samples[row.term].dtype.kind == "f"
    return f"the samples {'change with' if is_number else 'differ by'} {row.term}"


_EFFECTS: dict[str, Callable[[StudyResults, Any, Row], str]] = {
    "permanova": _composition,
    "constraints": _composition,
    "permdisp": lambda _, settings, row: f"the groups of {row.term} differ in spread",
    "anosim": lambda _, settings, row: f"samples are more alike within than between the groups of {row.term}",
    "mantel": lambda _, settings, row: f"the distances {listing(settings['distances'])} rise together",
    "procrustes": lambda _, settings, row: f"the ordinations {listing(settings['ordinations'])} agree",
    "envfit": lambda _, settings, row: (
        f"positions on the ordination {settings['ordination']} follow {row.term}"
    ),
    "pc_regression": lambda _, settings, row: f"the leading principal components are related to {row.term}",
}


def _headline(test: TestResult, row: Row) -> str:
    if test.method in ("permanova", "constraints"):
        return f"{percent(row.r2)} of the variation, {p_value(row.verdict_p)}"
    if test.method in _STATISTICS:
        return f"{statistic_name(test)} = {fixed(row.statistic)}, {p_value(row.p)}"
    return p_value(row.p)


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
    return ", ".join([*sizes, ordinary])


def _dispersion_p(test: TestResult, row: Row) -> float | None:
    found = (
        [] if test.dispersion is None else test.dispersion["p"][test.dispersion["term"] == row.term].dropna()
    )
    return float(next(iter(found))) if len(found) else None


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
