"""What each test concludes, in sentences that could go into a paper."""

from typing import Any, NamedTuple

import pandas as pd

from ordiflow.catalogue.measures import MEASURES
from ordiflow.catalogue.tests import TESTS
from ordiflow.model.findings import Place
from ordiflow.model.inference import ALPHA, TestResult
from ordiflow.model.results import StudyResults
from ordiflow.report.parts import part
from ordiflow.report.sections.losses import with_reasons
from ordiflow.report.titles import ordination_name
from ordiflow.report.words import (
    capital,
    count,
    fixed,
    listing,
    number,
    p_number,
    p_value,
    percent,
    plural,
)

# A row of a test's table: one term in one stratum.
Row = Any


class Verdict(NamedTuple):
    analysis: Place
    text: str
    term: str = ""


def ranked_verdicts(results: StudyResults) -> list[Verdict]:
    """One short sentence for each tested term: by test, the most direct first, and then by strength."""

    def own(kind: str, name: str) -> list[Verdict] | None:
        said = part("verdicts", lambda *_: None, results, kind, name)
        return None if said is None else [Verdict((kind, name), text) for text in said]

    def indirectness(name: str) -> tuple[bool, int]:
        """That two distances or pictures agree says least about the samples."""
        method = results.tests[name].method
        compares_two = bool({"distances", "ordinations"}.intersection(TESTS[method].inputs))
        return compares_two, list(TESTS).index(method)

    # The most direct test of a term speaks for it, and not that with the best p-value.
    speakers: dict[tuple[str, str], str] = {}
    of_tests: list[Verdict] = []
    for name in sorted(results.tests, key=indirectness):
        said = own("tests", name)
        of_tests += _usual_verdicts(results, name, speakers) if said is None else said
    pictured, *others = [own("ordinations", name) or [] for name in results.ordinations] or [[]]
    found = [*pictured, *of_tests, *(each for said in others for each in said)]
    return list({each.text: each for each in found}.values())


def _usual_verdicts(results: StudyResults, name: str, speakers: dict[tuple[str, str], str]) -> list[Verdict]:
    test, method, found = results.tests[name], TESTS[results.tests[name].method], []
    has_terms = "{term}" in method.claim or not method.claim
    for row in sorted(rows_of(test, "term"), key=_weakness):
        topic = _filled(method.subject, results, name, row) if has_terms else name, row.term
        if speakers.get(topic, name) != name:
            continue
        if pd.isna(row.p):
            text = untested(test, row)
        else:
            speakers[topic] = name
            claim = _claim(results, name, row)
            text = f"{claim} ({_headline(results, name, row)}){_short_caveat(test, row)}."
        found.append(Verdict(("tests", name), text, row.term))
    return found


def _weakness(row: Row) -> tuple[bool, bool, float]:
    return pd.isna(row.p), row.p > ALPHA, 0 if pd.isna(row.r2) else -row.r2


def full_verdicts(results: StudyResults, name: str) -> list[str]:
    """For each term of a test: the effect, its p-value, and what qualifies it."""
    test, sentences = results.tests[name], []
    for row in rows_of(test, "model", "term"):
        if pd.isna(row.p):
            sentences.append(untested(test, row))
            continue
        # An interaction is adjusted for its own parts as a matter of course.
        others = [each for each in row.adjusted_for.split(", ") if each and each not in row.term.split(":")]
        adjusted = f", after adjusting for {listing(others)}" if others else ""
        # Where the design limits p, the reader must know to judge it.
        limit = f"; {how_permuted(row)}" if row.exact and row.smallest_p >= ALPHA / 10 else ""
        main = f"{_claim(results, name, row)}{adjusted} ({_figures(test, row)}{limit})."
        sentences.append(" ".join(filter(None, [main, _spread(test, row), _survival(test, row)])))
    return sentences


def focus_first(results: StudyResults, term: str) -> bool:
    """A sorting key. What a study is coloured by is its question, and other terms are only allowed for."""
    return term not in results.settings["plot"].get("color", [])[:1]


def rows_of(test: TestResult, *scopes: str) -> list[Row]:
    """A row is about a term, unless its `scope` says the whole model or an axis."""
    return [row for row in test.table.itertuples() if _scope(row) in scopes]


def about(table: pd.DataFrame, row: Row) -> pd.DataFrame:
    """What another table of the result says of this row's term, in this row's stratum."""
    same = table["term"] == row.term
    return table[same & (table["stratum"] == row.stratum) if "stratum" in table else same]


def left_out(test: TestResult) -> list[str]:
    return [f"The test left out {with_reasons(test.excluded)}."] if test.excluded else []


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


def _scope(row: Row) -> str:
    return getattr(row, "scope", "term")


def where(test: TestResult, row: Row) -> str:
    """Which part of a term this row is, if it has several."""
    parts = [each for each in rows_of(test, _scope(row)) if each.term == row.term or _scope(row) == "model"]
    if len(parts) == 1:
        return ""
    side, _, unit = row.stratum.partition(" ")
    return {"between": f" from one {unit} to another", "within": f" within each {unit}"}.get(side, "")


def on_part(results: StudyResults, name: str) -> str:
    """A verdict names its table, if that holds only some of the study's samples."""
    entry = results.settings["tests"][name]
    if "distance" in entry:
        entry = results.settings["distances"][entry["distance"]]
    is_part = "table" in entry and results.tables[entry["table"]].samples < results.clean.samples
    return f" in the table “{entry['table']}”" if is_part else ""


def untested(test: TestResult, row: Row) -> str:
    subject = "model" if _scope(row) == "model" else f"term {row.term}"
    has_share = TESTS[test.method].share_of and getattr(row, "r2", 0) > 0
    holds = f" holds {percent(row.r2)} of the variation, but" if has_share else ""
    return f"The {subject}{holds} was not tested{where(test, row)}: {row.note}."


def _claim(results: StudyResults, name: str, row: Row) -> str:
    test = results.tests[name]
    effect = _filled(TESTS[test.method].claim, results, name, row) or _effect(results, name, row)
    effect += where(test, row) + on_part(results, name)
    if row.p <= ALPHA:
        return capital(effect)
    if row.smallest_p > ALPHA:
        return f"With so few arrangements, the test cannot show whether {effect}"
    return f"There is no clear evidence that {effect}"


def _filled(template: str, results: StudyResults, name: str, row: Row) -> str:
    test, entry = results.tests[name], results.settings["tests"][name]
    key = next((key for key in TESTS[test.method].inputs if key in entry), "table")
    given = entry[key] if key.endswith("s") else [entry.get(key, "")]
    if key.startswith("ordination"):
        inputs = listing(f"the {ordination_name(results, each)}" for each in given)
    else:
        inputs = f"the {key} {listing(given)}".rstrip()
    return template.format_map({**entry, **test.parameters, "term": row.term, "inputs": inputs})


def _effect(results: StudyResults, name: str, row: Row) -> str:
    test = results.tests[name]
    if _scope(row) == "model":
        return "the constraints together explain part of the variation"
    columns = [row.term] if row.term in results.samples else row.term.split(":")
    # Without a main effect, a column is nested in the others.
    in_model = {*test.table["term"], *row.adjusted_for.split(", ")} - {row.term}
    outer, inner = ([each for each in columns if (each in in_model) == wanted] for wanted in (True, False))
    subject = _filled(TESTS[test.method].subject, results, name, row)
    if is_measure := test.parameters.get("response") in results.measures:
        subject = measure_name(results, test.parameters["response"])
    if not inner:
        on = "" if subject == "the samples" else f" on {subject.removeprefix('the values of ')}"
        return f"the effect of {columns[0]}{on} depends on {listing(columns[1:])}"
    is_number = any(each in results.samples and results.samples[each].dtype.kind == "f" for each in inner)
    within = f" within {listing(outer)}" if outer else ""
    verb = f"change{'s' * is_measure} with" if is_number else f"differ{'s' * is_measure} by"
    return f"{subject} {verb} {listing(inner)}{within}"


def measure_name(results: StudyResults, name: str) -> str:
    """The Shannon index, with the config's name where the method alone would not tell which."""
    methods = [each.method for each in results.measures.values()]
    method = results.measures[name].method
    return f"the {MEASURES[method].title}" + f" “{name}”" * (methods.count(method) > 1)


def _headline(results: StudyResults, name: str, row: Row) -> str:
    method = TESTS[results.tests[name].method]
    if method.share_of:
        return f"{percent(row.r2)} of {_filled(method.share_of, results, name, row)}, {p_value(row.p)}"
    size = "" if method.statistic == "F" else f"{method.statistic} = {fixed(row.statistic)}, "
    return size + p_value(row.p)


def _figures(test: TestResult, row: Row) -> str:
    method, p = TESTS[test.method], p_value(row.p)
    figures = [f"R² = {fixed(row.r2, 3)}"] if method.share_of and pd.notna(row.r2) else []
    if method.statistic != "F":
        figures.append(f"{method.statistic} = {fixed(row.statistic, 3)}")
    elif not figures:
        figures.append(f"F({row.df:,.0f}, {row.df_residual:,.0f}) = {number(row.statistic)}")
    if hasattr(row, "correlation"):
        figures.append(f"correlation {fixed(row.correlation)}")
    return ", ".join([*figures, p])


def _dispersion_p(test: TestResult, row: Row) -> float | None:
    found = [] if test.dispersion is None else about(test.dispersion, row)["p"].dropna().tolist()
    return found[0] if found else None


def _short_caveat(test: TestResult, row: Row) -> str:
    text, p = "", _dispersion_p(test, row)
    if p is not None and p <= ALPHA:
        text = "; the groups also differ in spread" if row.p <= ALPHA else ", but the groups differ in spread"
    if changed := _other_distances(test, row, same=False):
        text += f". This verdict changes with the {plural(len(changed), 'distance')} {listing(changed)}"
    return text


def _spread(test: TestResult, row: Row) -> str:
    if (p := _dispersion_p(test, row)) is None:
        notes = [] if test.dispersion is None else about(test.dispersion, row)["note"].head(1)
        return "".join(f"Spread was not tested: {note}." for note in notes)
    if p > ALPHA:
        return f"The groups do not clearly differ in spread (PERMDISP, {p_value(p)})."
    return f"The groups differ in spread (PERMDISP, {p_value(p)}), which this test allows for."


def _other_distances(test: TestResult, row: Row, *, same: bool) -> list[str]:
    """Those on which the verdict is the same, or is not."""
    if test.sensitivity is None:
        return []
    others = about(test.sensitivity, row).dropna(subset="same_verdict")
    return [f"“{each}”" for each in others["distance"][others["same_verdict"].astype(bool) == same]]


def _survival(test: TestResult, row: Row) -> str:
    if changed := _other_distances(test, row, same=False):
        return f"The verdict depends on the distance: it changes with {listing(changed)}."
    if same := _other_distances(test, row, same=True):
        return f"The verdict is the same with the {plural(len(same), 'distance')} {listing(same)}."
    return ""
