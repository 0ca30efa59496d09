"""The first screen: three questions answered, and the findings ranked."""

from collections.abc import Iterator, Sequence

from ordiflow.model.diagnostics import beyond_chance
from ordiflow.model.findings import LEVELS, Finding
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Alert, Block, Details, Glance, Section, main_figure, walk
from ordiflow.report.sections.ordination import headline
from ordiflow.report.sections.tests import verdicts

_MOST_SENTENCES = 3
_MOST_OPEN_NOTES = 3
# A column goes with an axis if it accounts for this much of what chance leaves to account for.
_CLEAR_ASSOCIATION = 0.25


def glance(results: StudyResults, body: Sequence[Block]) -> Glance:
    answers = {
        "What is the main structure?": structure(results),
        "What explains it?": _explanations(results),
        "What needs care?": _problems(results),
    }
    return Glance(answers, main_figure(body))


def structure(results: StudyResults) -> list[str]:
    first = next(iter(results.ordinations), None)
    sentences = [headline(results, first)] if first else ["The config asks for no ordination."]
    if results.clusterings:
        supported = sorted({clustering.supported_k for clustering in results.clusterings.values()})
        if supported == [1]:
            sentences.append("The samples form no separate clusters.")
        elif supported[0] == 1:
            sentences.append("The clusterings disagree on whether the samples form separate groups.")
        else:
            sentences.append(f"The samples fall into {words.listing(supported, conjunction='or')} clusters.")
    return sentences


def warnings(findings: Sequence[Finding]) -> list[str]:
    """The distinct messages that are more than notes, most serious first."""
    return list(dict.fromkeys(each.message for each in _ranked(findings) if each.level != "note"))


def finding_blocks(findings: Sequence[Finding], body: Sequence[Block]) -> list[Block]:
    """A finding that several analyses share is told once, with a link to each."""
    titles = {block.anchor: block.title for block in walk(body) if isinstance(block, Section)}
    alerts: dict[str, Alert] = {}
    for finding in _ranked(findings):
        places = f"{finding.kind}-{finding.analysis}", f"ordinations-{finding.analysis}", finding.kind
        places = places if finding.kind == "diagnostics" else places[::2]
        anchor = next((place for place in places if place in titles), "data")
        known = alerts.get(finding.message, Alert(finding.level, finding.message, {}))
        alerts[finding.message] = Alert(known.level, known.text, {**known.evidence, anchor: titles[anchor]})
    notes = [alert for alert in alerts.values() if alert.level == "note"]
    if len(notes) <= _MOST_OPEN_NOTES:
        return list(alerts.values())
    return [*list(alerts.values())[: -len(notes)], Details(words.count(len(notes), "note"), notes)]


def _ranked(findings: Sequence[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: LEVELS.index(finding.level))


def _explanations(results: StudyResults) -> list[str]:
    if tested := verdicts(results):
        return _first_few(tested, _MOST_SENTENCES, "under Tests")
    if results.samples.columns.empty:
        return ["The config names no metadata. Name a column under plot or tests to find out."]
    if not results.ordinations:
        return ["The config asks for no test."]
    if links := list(_associations(results, next(iter(results.ordinations)))):
        return [f"{words.listing(links)}. This describes the plot; no test was run."]
    return [f"No leading axis goes clearly with {_columns(results)}. No test was run."]


def _columns(results: StudyResults) -> str:
    return words.listing(results.samples.columns, _MOST_SENTENCES, "or")


def _associations(results: StudyResults, name: str) -> Iterator[str]:
    if (table := results.axes[name].associations) is None:
        return
    named = beyond_chance(table[table.index.isin(results.samples.columns)])
    for axis, shares in named.iloc[:, :2].items():
        if shares.max() >= _CLEAR_ASSOCIATION:
            column = shares.idxmax()
            yield f"{column} accounts for {words.percent(table.at[column, axis])} of the spread along {axis}"


def _problems(results: StudyResults) -> list[str]:
    messages = warnings(results.findings)
    sentences = _first_few(
        [message.split(". ")[0].rstrip(".") + "." for message in messages], 2, "under Findings"
    )
    if lost := results.input.samples - results.clean.samples:
        sentences.append(f"Cleaning left out {lost:,} of {words.count(results.input.samples, 'sample')}.")
    return sentences if messages else ["None of the checks raised a warning.", *sentences]


def _first_few(sentences: Sequence[str], most: int, where: str) -> list[str]:
    if (rest := len(sentences) - most) <= 0:
        return list(sentences)
    return [*sentences[: most - 1], f"{sentences[most - 1]} ({rest} more {where}.)"]
