"""PERMANOVA: the usual section, with the distances that it compares."""

from collections.abc import Iterator

from ordiflow.catalogue.figures import numbered
from ordiflow.charts.within_between import within_between_chart
from ordiflow.inference.within_between import MOST_SAMPLES
from ordiflow.model.design import Design
from ordiflow.model.results import StudyResults
from ordiflow.report.document import Block, Details, Figure
from ordiflow.report.sections.tests import test_blocks
from ordiflow.report.sections.verdicts import focus_first
from ordiflow.report.titles import distance_title
from ordiflow.report.words import capital, number

# Fewer distances make no box.
_FEWEST_PAIRS = 3


def section(results: StudyResults, name: str) -> list[Block]:
    blocks = test_blocks(results, name)
    place = next((i for i, each in enumerate(blocks) if isinstance(each, Figure | Details)), len(blocks))
    return [*blocks[:place], *_figures(results, name), *blocks[place:]]


def _figures(results: StudyResults, name: str) -> Iterator[Figure]:
    test = results.tests[name]
    if test.within_between is None:
        return
    distance = capital(distance_title(results, results.settings["tests"][name]["distance"]))
    units = Design(test.parameters.get("unit")).units
    terms = test.within_between.groupby("term", sort=False)
    for position, (term, boxes) in enumerate(sorted(terms, key=lambda t: focus_first(results, t[0])), 1):
        if position > 1 and not boxes["pairs"][boxes["kind"] == "within"].ge(_FEWEST_PAIRS).any():
            continue
        column = results.samples[term]
        caption = (
            f"{distance} between two samples from the same level of {term} (coloured) or from different "
            "levels (grey). Circles are medians, boxes hold the middle half of the pairs, and lines 90%."
        )
        if units:
            caption += f" Pairs from one {units[0]} are left out."
        has_large_side = column.value_counts().max() > MOST_SAMPLES or "" in set(boxes["other"])
        if len(column) > MOST_SAMPLES and has_large_side:
            caption += f" At most {MOST_SAMPLES} samples stand for each side of a comparison."
        medians = boxes.groupby("kind")["median"].median()
        typical = ", ".join(f"{number(value)} {kind}" for kind, value in medians.items())
        yield Figure(
            "tests",
            name,
            numbered("distances", position),
            within_between_chart(boxes, column, distance),
            boxes.drop(columns="term").reset_index(drop=True),
            caption,
            f"Box plots of the distances by {term}. The typical median is {typical} groups.",
        )
