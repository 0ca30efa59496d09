"""A measure: its range, the samples that lack it, and its figure."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ordiflow.catalogue.measures import MEASURES
from ordiflow.charts.values import Values
from ordiflow.cleaning.selectors import as_list
from ordiflow.model.measure import Measure
from ordiflow.model.results import StudyResults
from ordiflow.rarefaction.singletons import rare_filters
from ordiflow.report import words
from ordiflow.report.document import Block, Figure, Paragraph
from ordiflow.report.sections.losses import with_reasons
from ordiflow.report.sections.steps import Piece
from ordiflow.report.sections.values import faceted, is_time, subjects, values_figure
from ordiflow.report.titles import distance_title


def measure_blocks(results: StudyResults, name: str) -> list[Block]:
    found = results.measures[name]
    values, method = found.tested.sort_index(), MEASURES[found.method]
    low, middle, high = map(words.number, values.quantile([0, 0.5, 1]))
    least, most = (words.called("sample", id) for id in (values.idxmin(), values.idxmax()))
    spread = f"It runs from {low} ({least}) to {high} ({most}), with median {middle}."
    meaning = f"{words.capital(method.title)}: {method.summary[0].lower()}{method.summary[1:]}"
    sentences = [meaning, spread if values.nunique() > 1 else f"It is {middle} in every sample."]
    if "table" in method.inputs and (filters := rare_filters(found.history)):
        steps = words.listing(f"`{step}`" for step in filters)
        sentences.append(f"It counts only the features that {steps} kept, and so not the rarest.")
    if found.baselines:
        sentences.append("The baselines are 0 by definition, so that range and the tests leave them out.")
    if found.excluded:
        sentences.append(f"There is no value for {with_reasons(found.excluded)}.")
    # A test of the measure draws the same values.
    is_tested = any(
        test.parameters.get("response") == name and "formula" in test.parameters
        for test in results.tests.values()
    )
    text = " ".join(sentences) + " Its figure is under Tests." * is_tested
    return [Paragraph(text, leads=not is_tested), replace(_figure(results, name), is_spare=is_tested)]


def axis_title(results: StudyResults, name: str) -> str:
    return words.capital(MEASURES[results.measures[name].method].title)


def described(results: StudyResults, name: str) -> str:
    """To follow "Each sample's"."""
    found, entry = results.measures[name], results.settings["measures"][name]
    if "compared_with" in found.parameters:
        subject = as_list(entry["by"])[-1] if len(as_list(entry["by"])) == 1 else "subject"
        distance = distance_title(results, entry["distance"])
        return f"{distance} to the {found.parameters['compared_with']} of the same {subject}"
    text = MEASURES[found.method].title + (f" in the table “{entry['table']}”" if "table" in entry else "")
    if rarefy := found.parameters.get("rarefy"):
        return f"{text} at {rarefy['depth']:,} counts"
    return text


def how_measured(found: Measure) -> str:
    if "compared_with" not in found.parameters:
        return ""
    by, partner = words.listing(as_list(found.parameters["by"])), found.parameters["compared_with"]
    tests = " The baselines themselves were left out of tests." * bool(found.baselines)
    return (
        f"Subjects were told apart by {by}, and each sample was compared with its subject's {partner}.{tests}"
    )


def how_rarefied(parameters: Mapping[str, Any]) -> Iterator[Piece]:
    if rarefy := parameters.get("rarefy"):
        draws = "one subsample" if rarefy["times"] == 1 else f"{rarefy['times']:,} subsamples"
        yield (
            f"This was {'computed on' if rarefy['times'] == 1 else 'averaged over'} {draws} of "
            f"{rarefy['depth']:,} counts, drawn without replacement; samples with fewer were left out.",
            ("schloss2024",),
        )


def _figure(results: StudyResults, name: str) -> Figure:
    """Along the panel's `by`; or else along time, if the study has one, or by its first colour."""
    values, plot, entry = results.measures[name].values, results.plot, results.settings["measures"][name]
    samples = results.samples.loc[values.index]
    # In one part of a split study, the column that split it has a single value.
    varying = set(samples.columns[samples.nunique() > 1]) - {name}
    colors = [column for column in plot.color if column in varying]
    color = next(iter(colors), None)
    units = as_list(entry.get("by") or plot.path_by or results.settings["design"].get("unit") or [])
    times = (each for each in colors if is_time(samples[each]) and subjects(samples, units, each) is not None)
    orders = (column for column in (entry.get("order"), plot.path_order) if column in varying)
    along = plot.by or next(orders, None) or next(times, color)
    lines = subjects(samples, units, along)
    shown = Values(values, axis_title(results, name), samples.get(along), samples.get(color), lines)
    shown = faceted(shown, samples, units, plot.facet)
    return values_figure("measures", name, shown, described(results, name))
