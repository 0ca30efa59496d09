"""The first screen: what differs, in which features, what the picture shows, and how far to trust it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.model.design import Design
from ordiflow.model.findings import Place
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, Glance, main_figure
from ordiflow.report.parts import own_part, part
from ordiflow.report.sections import axis_words
from ordiflow.report.sections.audit import overlap
from ordiflow.report.sections.clusters import in_brief
from ordiflow.report.sections.findings import subject
from ordiflow.report.sections.losses import loss_sentences
from ordiflow.report.sections.missing import imputed
from ordiflow.report.sections.ordination import drawn_axes, headline
from ordiflow.report.sections.verdicts import ranked_verdicts

_MOST_VERDICTS, _MOST_OF_ONE_TEST, _MOST_ON_FEATURES, _MOST_WARNINGS = 6, 3, 3, 2
_MUCH_OVERLAP = 0.5
# By whether the axes follow the metadata, which chance does not explain.
_NO_AXIS = {
    False: "But no axis stands out from noise, so this pattern may be chance.",
    True: "No axis stands out in size, so the picture shows only some of the differences.",
}


def glance(results: StudyResults, body: Sequence[Block]) -> Glance:
    answers = {
        "What differs, and how much?": _differences(results),
        "In which features?": _features(results),
        "What does the picture show?" if results.ordinations else "Are there clusters?": structure(results),
        "How far can it be trusted?": _trust(results),
    }
    return Glance({question: said for question, said in answers.items() if said}, main_figure(body))


def main_result(results: StudyResults) -> str:
    """One sentence to stand for the study."""
    return next(iter(_tested(results) or _features(results) * bool(results.tests) or structure(results)), "")


def _tested(results: StudyResults) -> list[str]:
    """The leading test has its say, and each other analysis one sentence: on what is coloured, if it can."""
    found, focus = ranked_verdicts(results), next(iter(results.plot.color), None)
    order = list(dict.fromkeys(each.analysis for each in found))
    leading = next((each for each in order if each[0] == "tests"), None)
    found.sort(key=lambda each: (order.index(each.analysis), each.term != focus))
    said, counts = [], Counter[Place]()
    for each in found:
        counts[each.analysis] += 1
        if counts[each.analysis] <= (_MOST_OF_ONE_TEST if each.analysis == leading else 1):
            said.append(each.text)
    return _first_few(said, _MOST_VERDICTS, "under Tests", len(found))


def _differences(results: StudyResults) -> list[str]:
    if said := _tested(results):
        return said
    if results.tests:
        return []
    if results.samples.nunique().gt(1).any():
        return ["No test was run, so this report only describes the samples. Add one under `tests`."]
    return ["The config names no varying column. Name one under `plot`, or add a test, to find out."]


def _features(results: StudyResults) -> list[str]:
    said = [
        sentence
        for kind in ("tests", "ordinations")
        for name in getattr(results, kind)
        if (write := own_part("features", results, kind, name))
        for sentence in write(results, name)
    ]
    if said or not results.ordinations:
        return _first_few(said, _MOST_ON_FEATURES, "below", len(said))
    name = next(iter(results.ordinations))
    axis = drawn_axes(results, name)[0]
    clause = axis_words.by_features(results, name, axis)
    if not clause or clause in structure(results)[0]:
        return []
    is_tested = any("features" in test.details for test in results.tests.values())
    return [f"In the picture, {axis} {clause}.{' Single features were not tested.' * (not is_tested)}"]


def structure(results: StudyResults) -> list[str]:
    sentences = []
    for name in list(results.ordinations)[:1]:
        text = part("headline", headline, results, "ordinations", name)
        methods = [ordination.method for ordination in results.ordinations.values()]
        title = words.capital(ORDINATIONS[methods[0]].title)
        text = f"{title}{f' “{name}”' * (methods[0] in methods[1:])}. {text}"
        if results.axes[name].recommended == 0:
            text += f" {_NO_AXIS[axis_words.follows_metadata(results, name)]}"
        sentences.append(text)
    briefs = {name: in_brief(found) for name, found in results.clusterings.items()}
    if len(set(briefs.values())) > 1:
        return [*sentences, " ".join(f"“{name}”: {text}" for name, text in briefs.items())]
    return [*sentences, *set(briefs.values())]


def _trust(results: StudyResults) -> list[str]:
    serious = [each for each in results.findings if each.level != "note"]
    facts = [f"{words.capital(each.level)}. {subject(results, each)}{each.fact}" for each in serious]
    warned = _first_few(facts, _MOST_WARNINGS, "under Findings", len(facts))
    basis = [*_replicates(results), *_entangled(results), *loss_sentences(results), *imputed(results)]
    return [*(warned or ["None of the checks raised a warning."]), *filter(None, [" ".join(basis)])]


def _replicates(results: StudyResults) -> Iterator[str]:
    if results.tests:
        for unit in Design(**results.settings["design"]).units[:1]:
            yield (
                f"The {words.count(len(results.samples), 'sample')} come from "
                f"{words.count(results.samples[unit].nunique(), 'independent unit')} ({unit})."
            )


def _entangled(results: StudyResults) -> Iterator[str]:
    """Terms that overlap too little for a warning, but enough to change what a verdict means."""
    is_warned = any(each.code == "confounded_terms" and each.level != "note" for each in results.findings)
    if results.audit is not None and not is_warned and len(results.audit.terms):
        yield from overlap(results.audit.terms, _MUCH_OVERLAP)


def _first_few(sentences: Sequence[str], most: int, where: str, total: int) -> list[str]:
    shown = list(sentences[:most])
    if rest := total - len(shown):
        shown[-1] += f" ({rest} more {where}.)"
    return shown
