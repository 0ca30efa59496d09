"""All of a study's findings in one ranked list, with one for each cause."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ordiflow.diagnostics.detection import detection_effect
from ordiflow.formula import columns_of
from ordiflow.model.findings import LEVELS, Finding, Place
from ordiflow.model.inference import TestResult
from ordiflow.model.ordination import Ordination
from ordiflow.model.results import StudyResults
from ordiflow.model.study import Study
from ordiflow.pipeline.analyses import Stored
from ordiflow.pipeline.settings import CLEANED
from ordiflow.report.titles import analyses_named
from ordiflow.report.words import listing

# The kind and the name of an analysis, and what it found.
Found = Iterator[tuple[str, str, Sequence[Finding]]]
# Samples with one of these faults are bound to be outliers too.
_MAKE_OUTLIERS = ("disconnected_sample", "failed_run")


def collect_findings(results: StudyResults, stored: Stored, tables: Mapping[str, Study]) -> list[Finding]:
    of_tables = [("data", "" if name == CLEANED else name, study.findings) for name, study in tables.items()]
    return [
        replace(finding, kind=kind, analysis=name)
        for kind, name, found in (*of_tables, *_of_analyses(results, stored))
        for finding in found
    ]


def ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda f: (LEVELS.index(f.level), f.code, f.kind, f.analysis)))


def by_cause(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Findings of one code and level whose advice begins alike become one, which says nothing twice."""
    alike = defaultdict(list)
    for finding in ranked(findings):
        alike[finding.code, finding.level, finding.sentences[:2][-1]].append(finding)
    joined = [_joined(each) for each in alike.values()]
    faulty = {name for each in joined if each.code in _MAKE_OUTLIERS for name in each.subjects}
    return ranked(
        replace(each, level="note") if each.code == "outlier" and faulty.issuperset(each.subjects) else each
        for each in joined
    )


def _joined(alike: Sequence[Finding]) -> Finding:
    first = min(alike, key=lambda each: bool(each.analysis))
    # What holds for the whole study needs no list of its analyses.
    general = {each.fact for each in alike if not each.analysis}
    alike = [each for each in alike if not each.analysis or each.fact not in general]
    places = list(dict.fromkeys(each.place for each in (first, *alike)))
    # In the order of their positions in a message: the facts, and then the advice.
    sayers: dict[tuple[int, str], list[Place]] = defaultdict(list)
    for each in alike:
        for sentence in enumerate(each.sentences):
            sayers[sentence] += [each.place] if each.analysis and len(places) > 1 else []
    facts = {text: where for (position, text), where in sayers.items() if not position}
    advice = [
        text if len(where) == len(alike) else _placed(text, where)
        for (position, text), where in sorted(sayers.items(), key=lambda item: item[0][0])
        if position
    ]
    tables = {(said, rows.to_csv()): (said, rows) for each in alike for said, rows in each.tables}
    return replace(
        first,
        message=" ".join([_facts_as_text(facts), *advice]),
        subjects=tuple(dict.fromkeys(name for each in alike for name in each.subjects)),
        also=tuple(places[1:]),
        tables=tuple(tables.values()),
    )


def _facts_as_text(facts: Mapping[str, Sequence[Place]]) -> str:
    """Facts that differ only in the numbers in their closing brackets share one sentence."""
    claims, _, numbers = zip(*(fact.removesuffix(").").rpartition(" (") for fact in facts), strict=True)
    is_one = len(set(claims)) == 1 < len(facts) and all(fact.endswith(").") for fact in facts)
    if is_one and all(facts.values()):
        each = zip(facts.values(), numbers, strict=True)
        return f"{claims[0]}, {listing(f'in {analyses_named(where)} ({own})' for where, own in each)}."
    return " ".join(_placed(fact, where) for fact, where in facts.items())


def _placed(sentence: str, places: Sequence[Place]) -> str:
    return f"In {analyses_named(places)}: {sentence}" if places else sentence


def _of_analyses(results: StudyResults, stored: Stored) -> Found:
    by_kind: list[tuple[str, Mapping[str, Any]]] = [
        ("data", {"": results.overview}),
        ("measures", results.measures),
        ("ordinations", results.ordinations),
        ("diagnostics", results.axes),
        ("diagnostics", results.outliers),
        ("tests", results.tests),
        ("audit", {"": results.audit}),
        ("clusterings", results.clusterings),
    ]
    for kind, analyses in by_kind:
        yield from ((kind, name, result.findings) for name, result in analyses.items())
    if found := results.overview.detection:
        for name, ordination in results.ordinations.items():
            yield "diagnostics", name, list(detection_effect(found, ordination.samples))
    for name, test in results.tests.items():
        yield "tests", name, list(_tested_after_selection(test, results.ordinations))
    for name in results.distances:
        yield "distances", name, stored.result("distance", name, "findings")


def _tested_after_selection(test: TestResult, ordinations: Mapping[str, Ordination]) -> Iterator[Finding]:
    """A formula that is just what a selection chose was most likely copied from its result."""
    formulas = [test.parameters.get("formula"), *test.parameters.get("sets", {}).values()]
    tested = [set(columns_of(formula)) for formula in formulas if formula]
    for name, ordination in ordinations.items():
        selected = ordination.statistics.get("selected")
        is_choice = selected and len(selected) < len(ordination.details["candidates"])
        if is_choice and set(columns_of(ordination.parameters["formula"])) in tested:
            message = (
                f"The terms under test are just those that the ordination “{name}” selected. If that is why "
                "they were chosen, their p-values are too small: report the selection's global test instead."
            )
            yield Finding("tested_after_selection", "note", message, tuple(selected or ()))
