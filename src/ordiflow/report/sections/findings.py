"""The findings: warnings in view, notes folded away, and each linked to what shows it."""

from collections.abc import Iterator, Sequence

from ordiflow.catalogue.figures import unnumbered
from ordiflow.model.findings import Finding
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Alert, Block, DataTable, Details, Figure, Paragraph, walk
from ordiflow.report.sections.evidence import made_for
from ordiflow.report.sections.losses import SAMPLES_TABLE
from ordiflow.report.titles import analyses_named, section_of

_BIPLOT, _RESULT = "figure-ordinations-{}-biplot", "table-tests-{}-result"
_SHEPARD, _SCREE = "figure-ordinations-{}-shepard", "figure-diagnostics-{}-retention"
_DEPTH, _DETECTED = "figure-data-overview-depth", "figure-data-missing-samples"
_INFLATION, _CLUSTER_INDICES = "table-ordinations-{}-inflation", "figure-clusterings-{}-indices"
# By code, or by code and level: the anchors that would show it, the best first. {} is the analysis.
_SHOWN_BY = {
    "arch": (_BIPLOT,),
    "close_eigenvalues": (_SCREE,),
    "clusters_miss_gaps": ("figure-clusterings-{}-silhouette",),
    "collapsed_solution": (_SHEPARD,),
    "collinear_terms": (_INFLATION,),
    "confounded_terms": (_INFLATION, "table-audit"),
    "confounded_terms serious": (_RESULT,),
    "depth_by_group": (_DEPTH,),
    "disconnected_sample": (_BIPLOT,),
    "dispersion_differs": ("figure-tests-{}-dispersion",),
    "failed_run": (_DETECTED,),
    "few_permutations": (_RESULT,),
    "few_permutations note": ("table-tests-{}-pairs",),
    "missing_level": (SAMPLES_TABLE,),
    "negative_eigenvalues": ("table-ordinations-{}-eigenvalues",),
    "no_clusters": (_CLUSTER_INDICES,),
    "no_structure": (_SCREE,),
    "outlier": ("figure-diagnostics-{}-outliers",),
    "poor_fit": (_SHEPARD,),
    "raw_counts": ("figure-ordinations-{}-curves",),
    "shared_samples": (SAMPLES_TABLE,),
    "tested_after_selection": (_RESULT,),
    "uneven_depth": (_DEPTH,),
    "unseparated_clusters": (_CLUSTER_INDICES,),
    "unstable_cluster": ("table-clusterings-{}-clusters",),
}


def warnings(results: StudyResults) -> list[str]:
    """The findings that are more than notes, most serious first."""
    return [subject(results, each) + each.message for each in results.findings if each.level != "note"]


def finding_blocks(results: StudyResults, body: Sequence[Block]) -> list[Block]:
    anchors = [block.anchor for block in walk(body) if isinstance(block, Figure | DataTable)]
    alerts: list[Alert] = []
    made: dict[str, Block] = {}
    for number, finding in enumerate(results.findings, 1):
        own = {block.anchor: block for block in made_for(results, finding, number)}
        made |= own
        links = _titled(list(own) or list(_shown_by(finding, anchors)))
        alerts.append(Alert(finding.level, subject(results, finding) + finding.message, links))
    blocks: list[Block] = [alert for alert in alerts if alert.level != "note"]
    if notes := [alert for alert in alerts if alert.level == "note"]:
        blocks = blocks or [Paragraph("None of the checks raised a warning.")]
        blocks.append(Details(f"{words.count(len(notes), 'note')} of less weight", notes, "supplement"))
    return [*blocks, Details("Evidence for the findings", [*made.values()], "supplement")] if made else blocks


def subject(results: StudyResults, finding: Finding) -> str:
    """Which analysis it is about, where that is not plain. A finding about several names them itself."""
    section = section_of(finding.kind)
    if finding.also or not finding.analysis or (section != "tables" and len(results.settings[section]) == 1):
        return ""
    return f"In {analyses_named([finding.place])}: "


def _shown_by(finding: Finding, anchors: Sequence[str]) -> Iterator[str]:
    """A figure that each term gets is numbered from the second on."""
    wanted = _SHOWN_BY.get(f"{finding.code} {finding.level}") or _SHOWN_BY.get(finding.code, ())
    for kind, name in finding.place, *finding.also:
        # Analyses of different kinds may share a name.
        own = (each.format(name) for each in wanted if "{}" not in each or _is_of(each, kind))
        found = ([each for each in anchors if anchor in (each, unnumbered(each))] for anchor in own)
        yield from next(filter(None, found), ())


def _is_of(anchor: str, kind: str) -> bool:
    return section_of(anchor.split("-")[1]) == section_of(kind)


def _titled(anchors: Sequence[str]) -> dict[str, str]:
    distinct = list(dict.fromkeys(anchors))
    return {each: f"Evidence {n}" if len(distinct) > 1 else "Evidence" for n, each in enumerate(distinct, 1)}
