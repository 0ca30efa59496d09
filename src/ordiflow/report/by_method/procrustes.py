"""The Procrustes test shows its two ordinations laid over each other."""

from ordiflow.charts.tests import superposition_chart
from ordiflow.model.results import StudyResults
from ordiflow.report.document import Block, Figure
from ordiflow.report.sections.tests import test_blocks
from ordiflow.report.titles import ordination_name
from ordiflow.report.words import names


def section(results: StudyResults, name: str) -> list[Block]:
    points = results.tests[name].superposition
    pair = results.settings["tests"][name]["ordinations"]
    first, second = (ordination_name(results, each) for each in pair)
    worst = names(points["residual"].round(12).nlargest(3).index)
    figure = Figure(
        "tests",
        name,
        "procrustes",
        superposition_chart(points, first, second),
        points,
        f"Each line joins a sample's place in the {first} to that in the {second}, which was turned and "
        f"scaled to fit. Short lines mean agreement; the longest are those of {worst}.",
        f"The {first} and the {second} laid over each other, with a line for each sample.",
    )
    return [*test_blocks(results, name), figure]
