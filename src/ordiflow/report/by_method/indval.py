"""Indicator values: which features stand for which group."""

from collections.abc import Iterator

import pandas as pd

from ordiflow.catalogue.figures import numbered
from ordiflow.charts.features import indicators_chart
from ordiflow.model.inference import ALPHA
from ordiflow.model.results import StudyResults
from ordiflow.report.document import Block, DataTable, Details, Figure, Paragraph, bullets_if_several
from ordiflow.report.sections.features import all_found, discoveries, drawn_rows, with_names
from ordiflow.report.sections.tests import how_tested
from ordiflow.report.sections.verdicts import Row, about, left_out, rows_of, untested
from ordiflow.report.words import called, count, fixed, listing, p_number, plural

_MOST_SHOWN, _MOST_IN_GROUP, _MOST_NAMED = 24, 8, 3


def verdicts(results: StudyResults, name: str) -> list[str]:
    return []


def features(results: StudyResults, name: str) -> list[str]:
    """Clusters were made from the same data, so their indicators explain nothing."""
    test = results.tests[name]
    rows = [row for row in rows_of(test, "term") if row.term not in test.parameters["clusterings"]]
    return [_verdict(results, name, row) for row in rows]


def section(results: StudyResults, name: str) -> list[Block]:
    test = results.tests[name]
    sentences = [_verdict(results, name, row) for row in rows_of(test, "term")]
    blocks = bullets_if_several(sentences)
    remarks = [
        "A feature's indicator value is 1 if it occurs in all samples of one group and in no other. It is "
        "the product of its specificity (that group's share of the groups' mean abundances) and its fidelity "
        "(the share of that group's samples that have it)."
    ]
    if test.parameters["clusterings"]:
        remarks.append(
            "If the clusters were made from these features, some are bound to differ among them. Then p and "
            "q only rank the features, and are no evidence that the clusters are real."
        )
    blocks.append(Paragraph(" ".join([*remarks, *left_out(test)])))
    for position, row in enumerate(drawn_rows(results, name), 1):
        blocks += _evidence(results, name, row, position)
    return blocks


def methods(results: StudyResults, name: str) -> str:
    return (
        f"{how_tested(results, name)} A feature's permutations stopped early once its p-value was clearly "
        "large. That p-value is the larger of those of the indicator value and of F₂, which does not assume "
        "equal spread."
    )


def _verdict(results: StudyResults, name: str, row: Row) -> str:
    test = results.tests[name]
    if pd.isna(row.p):
        return untested(test, row)
    among = f"Of {count(row.features, 'feature')}"
    if not row.discoveries:
        return f"{among}, none clearly indicates a group of {row.term} (the smallest q is {p_number(row.p)})."
    best = _shown(results, name, row).sort_values("statistic", ascending=False, kind="stable")
    first = best.drop_duplicates("group").head(_MOST_NAMED)
    noun = "cluster" if row.term in test.parameters["clusterings"] else "group"
    examples = listing(f"{each.name} for {called(noun, each.group)}" for each in first.itertuples())
    verb = plural(row.discoveries, "indicates", "indicate")
    lead = ":" if len(first) == row.discoveries else ", such as"
    return f"{among}, {row.discoveries:,} {verb} a {noun} of {row.term} (q ≤ {ALPHA}){lead} {examples}."


def _shown(results: StudyResults, name: str, row: Row) -> pd.DataFrame:
    """Each group's best, in the order of the groups. Without discoveries, the features that come closest."""
    test = results.tests[name]
    found = discoveries(test, row) if row.discoveries else about(test.features, row).head(_MOST_IN_GROUP)
    found = found.dropna(subset="p").sort_values("statistic", ascending=False, kind="stable")
    each = min(max(_MOST_SHOWN // found["group"].nunique(), 1), _MOST_IN_GROUP)
    found = found.groupby("group").head(each).head(_MOST_SHOWN)
    order = pd.Index(about(test.groups, row)["group"].unique())
    return with_names(results, found.sort_values("group", key=order.get_indexer, kind="stable"))


def _evidence(results: StudyResults, name: str, row: Row, position: int) -> Iterator[Block]:
    shown = _shown(results, name, row)
    cells = shown[["feature", "name"]].merge(about(results.tests[name].groups, row))
    subject = (
        f"The best indicators for each group of {row.term}, among the {row.discoveries:,} with q ≤ {ALPHA}."
        if row.discoveries
        else f"No feature has q ≤ {ALPHA} for {row.term}; these come closest."
    )
    yield Figure(
        "tests",
        name,
        numbered("indicators", position),
        indicators_chart(cells, shown, row.term),
        cells.drop(columns=["term", "stratum"]),
        f"{subject} A circle's area shows the feature's fidelity to a group, and its shade the specificity. "
        "The indicator value is in brackets.",
        f"Dot table of indicator features by {row.term}; {shown['name'].iloc[0]} is first.",
    )
    shares = {"Indicator value": "statistic", "Specificity": "specificity", "Fidelity": "fidelity"}
    columns = {"Group": shown["group"], "Feature": shown["name"]}
    columns |= {title: shown[key].map(fixed) for title, key in shares.items()}
    columns |= {key: shown[key].map(p_number) for key in ("p", "q")}
    table = DataTable(pd.DataFrame(columns), subject, complete=all_found(results, name, row, len(shown)))
    yield Details(f"The indicators of {row.term}", [table], "supplement")
