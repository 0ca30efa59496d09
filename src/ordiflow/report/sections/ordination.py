"""An ordination: what it shows, its biplot, and how well it fits."""

from collections.abc import Iterator

from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.model.ordination import Ordination
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, Paragraph
from ordiflow.report.sections import axis_words
from ordiflow.report.sections.biplot import biplot_figure
from ordiflow.report.sections.fit import fit_blocks, fit_sentences, inertia
from ordiflow.report.sections.selection import selection_blocks
from ordiflow.report.titles import ordinated, ordination_name

# Procrustes correlation above which two plots tell one story.
_ALIKE = 0.95


def ordination_blocks(results: StudyResults, name: str) -> list[Block]:
    ordination = results.ordinations[name]
    lead = [*fit_sentences(ordination, ordinated(results, name)), *_axes(results, name)]
    biplot = biplot_figure(results, name, headline(results, name))
    return [
        Paragraph(" ".join(lead), leads=True),
        biplot,
        *selection_blocks(ordination, name),
        *fit_blocks(ordination, name),
    ]


def drawn_axes(results: StudyResults, name: str) -> list[str]:
    columns, plot = results.ordinations[name].samples.columns, results.plot_of(name)
    return [str(axis) for axis in plot.axes or columns[:2]]


def headline(results: StudyResults, name: str) -> str:
    """What the biplot shows, in a sentence for each of its axes."""
    ordination, axes = results.ordinations[name], drawn_axes(results, name)
    clauses: list[str] = []
    for axis in axes:
        share = ""
        if ordination.has_scalings:
            of = "" if clauses else f" of the {inertia(ordination)}"
            share = f" ({words.percent(ordination.proportions[axis], 1)}{of})"
        if (meaning := axis_words.meaning(results, name, axis)) and not _negligible(ordination, axis):
            clauses.append(f"{axis}{share} {meaning}. {axis_words.within_noise(results, name, axis)}".strip())
    if not clauses:
        return next(fit_sentences(ordination, ordinated(results, name)))
    acronym = ORDINATIONS[ordination.method].acronym
    stress = (
        f"On the {acronym} map (stress {words.fixed(ordination.stress or 0)}), " if ordination.fit else ""
    )
    return f"{stress}{' '.join(clauses)} {axis_words.unrelated_color(results, name, axes)}".rstrip()


def _negligible(ordination: Ordination, axis: str) -> bool:
    """Beside the first axis, unless that one is only the mean."""
    if not ordination.has_scalings or ordination.parameters.get("center", "features") != "features":
        return False
    return bool(ordination.eigenvalues[axis] < 0.01 * ordination.eigenvalues.iloc[0])


def _axes(results: StudyResults, name: str) -> Iterator[str]:
    ordination = results.ordinations[name]
    earlier = list(results.ordinations)[: list(results.ordinations).index(name)]
    likeness = {other: ordination.likeness(results.ordinations[other]) for other in earlier}
    twin = max(likeness, key=lambda other: round(likeness[other], 6), default=None)
    describe = axis_words.full_meaning
    if twin is not None and likeness[twin] >= _ALIKE:
        describe = axis_words.by_features  # the metadata's story has been told
        agreement = f"Procrustes correlation {words.fixed(likeness[twin])}"
        yield f"The samples lie much as in the {ordination_name(results, twin)} ({agreement})."
    for axis in drawn_axes(results, name):
        if _negligible(ordination, axis):
            yield f"{axis} adds next to nothing."
        elif meaning := describe(results, name, axis):
            yield f"{axis} {meaning}. {axis_words.within_noise(results, name, axis)}".strip()
    if unrelated := axis_words.unrelated_color(results, name, drawn_axes(results, name)):
        yield unrelated
