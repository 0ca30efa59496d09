"""A study's report, from its first screen to its provenance."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ordiflow.charts.palettes import palette_of
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.brevity import briefly
from ordiflow.report.document import Block, Notes, Section
from ordiflow.report.draft import Cover
from ordiflow.report.facing import as_drawn
from ordiflow.report.parts import part
from ordiflow.report.sections import summary
from ordiflow.report.sections.audit import audit_blocks
from ordiflow.report.sections.clusters import cluster_blocks
from ordiflow.report.sections.data import data_blocks
from ordiflow.report.sections.diagnostics import diagnostics_blocks
from ordiflow.report.sections.distances import distance_blocks
from ordiflow.report.sections.findings import finding_blocks, warnings
from ordiflow.report.sections.measures import measure_blocks
from ordiflow.report.sections.methods import methods_blocks
from ordiflow.report.sections.ordination import ordination_blocks
from ordiflow.report.sections.provenance import provenance_blocks
from ordiflow.report.sections.space import space_blocks
from ordiflow.report.sections.tests import test_blocks
from ordiflow.report.titles import analysis_title, distance_title, with_name

# The usual section of each kind of analysis.
SECTIONS: dict[str, Callable[[StudyResults, str], list[Block]]] = {
    "measures": measure_blocks,
    "ordinations": ordination_blocks,
    "tests": test_blocks,
    "clusterings": cluster_blocks,
}


def compose(results: StudyResults) -> list[Block]:
    with palette_of(results.plot):
        return _compose(as_drawn(results))


def _compose(results: StudyResults) -> list[Block]:
    notes = results.front.notes
    body = [
        *_section("Notes", "notes", [Notes(notes)] if notes.strip() else []),
        *_section("Ordinations", "ordinations", _analyses(results, "ordinations")),
        *_section("Measures", "measures", _analyses(results, "measures")),
        *_section("Tests", "tests", _analyses(results, "tests")),
        *_section("Clusters", "clusterings", _analyses(results, "clusterings")),
        *_section("Space", "space", briefly(space_blocks(results))),
        *_section("Distances", "distances", [_distances(results, name) for name in results.distance_maps]),
        *_section("The data", "data", data_blocks(results)),
        *_section("The design", "audit", audit_blocks(results)),
    ]
    findings = _section("Findings", "findings", finding_blocks(results, body))
    return [
        Section("Summary", [summary.glance(results, body)], "summary"),
        # Mere notes do not stand between the summary and the results.
        *([*findings, *body] if warnings(results) else [*body, *findings]),
        *_section("Methods", "methods", methods_blocks(results)),
        *_section("Provenance", "provenance", provenance_blocks(results)),
    ]


def cover(results: StudyResults) -> Cover:
    sizes = {"sample": results.clean.samples, "feature": results.clean.features}
    counts = sizes | {"ordination": len(results.ordinations), "measure": len(results.measures)}
    counts |= {"test": len(results.tests), "clustering": len(results.clusterings)}
    name = [] if results.name == results.front.title else [results.name]
    return Cover(
        title=results.front.title,
        subtitle=" · ".join([*name, *(words.count(n, noun) for noun, n in counts.items() if n)]),
        authors=results.front.authors,
        abstract=results.front.abstract,
        headline=summary.main_result(as_drawn(results)),
        warnings=len(warnings(results)),
    )


def _section(title: str, anchor: str, blocks: Sequence[Block]) -> list[Block]:
    return [Section(title, blocks, anchor)] if blocks else []


def _distances(results: StudyResults, name: str) -> Section:
    title = with_name(words.capital(distance_title(results, name)), name)
    return Section(title, distance_blocks(results, name), f"distances-{name}")


def _analyses(results: StudyResults, kind: str) -> list[Block]:
    return [
        Section(
            analysis_title(results, kind, name),
            briefly(analysis_blocks(results, kind, name)),
            f"{kind}-{name}",
        )
        for name in getattr(results, kind)
    ]


def analysis_blocks(results: StudyResults, kind: str, name: str) -> list[Block]:
    blocks = part("section", SECTIONS[kind], results, kind, name)
    if kind != "ordinations":
        return blocks
    own = replace(results, plot=results.plot_of(name))
    with palette_of(own.plot):
        return [*blocks, *diagnostics_blocks(own, name)]
