"""Analysis of variance: every sample's value, and the effects in its own units."""

from collections.abc import Iterator

import pandas as pd

from ordiflow.charts.names import is_continuous
from ordiflow.charts.values import Values
from ordiflow.formula import columns_of
from ordiflow.model.design import Design
from ordiflow.model.inference import ALPHA
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, DataTable, Details, Figure
from ordiflow.report.sections.measures import axis_title, described
from ordiflow.report.sections.tests import how_tested, intervals, term_columns, test_blocks
from ordiflow.report.sections.values import faceted, is_time, subjects, values_figure
from ordiflow.report.sections.verdicts import about, rows_of

_MOST_UNFOLDED = 16


def section(results: StudyResults, name: str) -> list[Block]:
    tested = _tested(results, name)
    blocks = test_blocks(results, name, [*_sizes(results, name, tested), *_extremes(results, name, tested)])
    folded = [block for block in blocks if isinstance(block, Details)]
    shown = [block for block in blocks if not isinstance(block, Details)]
    return [*shown, _figure(results, name, tested), *_effects(results, name, tested), *folded]


def methods(results: StudyResults, name: str) -> str:
    return (
        f"{how_tested(results, name)} Effects are least-squares estimates, with 95% intervals from CR2 "
        "sandwich errors and the degrees of freedom of Bell and McCaffrey."
    )


def _tested(results: StudyResults, name: str) -> pd.DataFrame:
    test = results.tests[name]
    # A measure of a named table lacks the samples that the table does.
    used = [test.parameters["response"], *columns_of(test.parameters["formula"])]
    samples = results.samples.dropna(subset=results.samples.columns.intersection(used))
    return samples[~samples.index.isin([id for each in test.excluded for id in each.ids])]


def _ends(samples: pd.DataFrame, term: str, coefficient: str) -> tuple[str, str] | None:
    """For a category's effect: its level, and the first level, against which it is measured."""
    if term not in samples or is_continuous(samples[term]):
        return None
    first = samples[term].cat.remove_unused_categories().cat.categories[0]
    return coefficient[len(term) + 1 : -1], str(first)


def _sizes(results: StudyResults, name: str, samples: pd.DataFrame) -> Iterator[str]:
    """A sentence for each column that has a single effect."""
    test = results.tests[name]
    response, effects = test.parameters["response"], test.effects.dropna(subset="effect")
    is_single = ~test.effects["term"].duplicated(keep=False)[effects.index]
    for row in effects[is_single & effects["term"].isin(samples)].itertuples():
        change = words.number(row.effect)
        if pd.notna(row.low):
            change += f" (95% interval {words.number(row.low)} to {words.number(row.high)})"
        if ends := _ends(samples, row.term, row.coefficient):
            yield f"The difference in {response}, {ends[0]} minus {ends[1]}, is {change}."
        else:
            yield f"For each unit of {row.term}, {response} changes by {change}."


def _extremes(results: StudyResults, name: str, samples: pd.DataFrame) -> Iterator[str]:
    """For each category of three or more levels that clearly differ: the two that lie furthest apart."""
    test = results.tests[name]
    for row in rows_of(test, "term"):
        effects = about(test.effects, row).dropna(subset="effect")
        ends = [each for text in effects["coefficient"] if (each := _ends(samples, row.term, text))]
        if row.p <= ALPHA and 1 < len(ends) == samples[row.term].nunique() - 1:
            means = pd.Series([0, *effects["effect"]], [ends[0][1], *(level for level, _ in ends)])
            others = words.listing(row.adjusted_for.split(", "))
            mean = f"After adjusting for {others}, the mean" if others else "The mean"
            yield (
                f"{mean} is highest for {row.term} {means.idxmax()} and lowest for {row.term} "
                f"{means.idxmin()}, with a difference of {words.number(means.max() - means.min())}."
            )


def _effects(results: StudyResults, name: str, samples: pd.DataFrame) -> Iterator[Block]:
    test = results.tests[name]
    effects = test.effects
    if effects.empty or (len(effects) == 1 and effects["term"].iloc[0] in samples):
        return

    def label(term: str, coefficient: str) -> str:
        if ends := _ends(samples, term, coefficient):
            return " vs ".join(ends)
        return f"per unit of {term}" if term in samples else coefficient

    columns = term_columns(effects) | {
        "Comparison": list(map(label, effects["term"], effects["coefficient"])),
        "Effect": effects["effect"],
        **intervals(effects),
    }
    caption = f"Effects on {test.parameters['response']}, in its own units, adjusted as in each term's test."
    if any(" vs " in each for each in columns["Comparison"]):
        caption += " “A vs B” is A minus B."
    frame, is_main = pd.DataFrame(columns), effects["term"].isin(samples)
    is_long = len(frame) > _MOST_UNFOLDED
    if (~is_main).sum() > _MOST_UNFOLDED and is_main.any():
        caption += f" The {(~is_main).sum():,} effects of interactions are in the HTML report's download."
        table = DataTable(frame[is_main], caption, complete=frame)
    else:
        meaning = " An interaction says how far an effect at the level in brackets is from that at the first."
        table = DataTable(frame, caption + meaning * (not is_main.all()))
    yield Details("The effects", [table], "supplement") if is_long else table


def _figure(results: StudyResults, name: str, samples: pd.DataFrame) -> Figure:
    """Along what changes within subjects, if anything does; or else by the first column of the formula."""
    settings, plot = results.tests[name].parameters, results.plot
    response, units = settings["response"], Design(settings["unit"]).units
    columns = [each for each in columns_of(settings["formula"]) if each in samples]
    columns = [each for each in columns if each not in units] or columns
    within = [each for each in columns if subjects(samples, units, each) is not None]
    # A schedule has fewer values than a number that was measured.
    within.sort(key=lambda each: (not is_time(samples[each]), samples[each].nunique()))
    along = plot.by or next(iter([*within, *columns]), None)
    others = [each for each in columns if each != along and not is_continuous(samples[each])]
    is_asked_for = list(plot.color) != results.settings["plot"].get("color", [])
    own = [] if along is None or is_continuous(samples[along]) else [along]
    color = next(iter([*plot.color * is_asked_for, *others, *own]), None)
    is_measure = response in results.measures
    title = axis_title(results, response) if is_measure else response
    lines = subjects(samples, units, along)
    shown = Values(samples[response], title, samples.get(along), samples.get(color), lines)
    shown = faceted(shown, samples, units, plot.facet)
    return values_figure("tests", name, shown, described(results, response) if is_measure else response)
