"""Variation partitioning: the fractions, their diagram, and the tests of those that can be tested."""

from collections.abc import Iterator

import pandas as pd

from ordiflow.charts.room import Room
from ordiflow.charts.venn import venn
from ordiflow.model.inference import ALPHA, TestResult
from ordiflow.model.results import StudyResults
from ordiflow.report.document import Block, Bullets, DataTable, Figure, Paragraph
from ordiflow.report.sections.tests import how_tested, term_columns
from ordiflow.report.sections.verdicts import left_out
from ordiflow.report.words import fixed, listing, p_number, p_value, percent


def section(results: StudyResults, name: str) -> list[Block]:
    test = results.tests[name]
    whole = test.statistics["adjusted_r2"]
    lead = [
        f"Together the sets explain {percent(whole)} of the variation (adjusted R²).",
        f"Of all variation, {percent(_shared(test))} is shared between sets: it cannot be credited to one of "
        "them, and cannot be tested.",
        *left_out(test),
    ]
    diagram = _diagram(test, name, Room(280 if len(test.parameters["sets"]) < 4 else 400))
    return [Paragraph(" ".join(lead)), Bullets(list(_each_set(test))), diagram, _statistics(test, name)]


def verdicts(results: StudyResults, name: str) -> list[str]:
    test = results.tests[name]
    alone = listing(
        f"{term} alone explains {percent(rows['adjusted_r2'].iloc[0])} ({_p(rows)})"
        for term, rows in _alone(test)
    )
    return [f"Of the variation, {alone}; a further {percent(_shared(test))} is shared between them."]


def methods(results: StudyResults, name: str) -> str:
    return f"The sets were {_sets(results.tests[name])}. {how_tested(results, name)}"


def _sets(test: TestResult) -> str:
    return listing(f"{name} ({formula})" for name, formula in test.parameters["sets"].items())


def _alone(test: TestResult) -> list[tuple[str, pd.DataFrame]]:
    return list(test.table[test.table["scope"] == "term"].groupby("term", sort=False))


def _shared(test: TestResult) -> float:
    return round(float(test.fractions["adjusted_r2"][test.fractions["fraction"].str.contains("&")].sum()), 12)


def _p(rows: pd.DataFrame) -> str:
    if (tested := rows.dropna(subset="p")).empty:
        return "not tested"
    return ", ".join(p_value(row.p) + f" {row.stratum}" * (len(rows) > 1) for row in tested.itertuples())


def _each_set(test: TestResult) -> Iterator[str]:
    for name, rows in _alone(test):
        text = f"The set {name} explains {percent(round(rows['adjusted_r2'].iloc[0], 12))} that no other does"
        if rows["p"].isna().all():
            yield f"{text}. That was not tested: {rows['note'].iloc[0]}."
        elif rows["p"].min() * rows["p"].count() <= ALPHA:
            yield f"{text}, which is more than chance would give ({_p(rows)})."
        else:
            yield f"{text}, which is not clearly more than chance would give ({_p(rows)})."


def _diagram(test: TestResult, name: str, room: Room) -> Figure:
    shares = test.fractions.set_index("fraction")["adjusted_r2"].round(12)
    *regions, rest = (f"{fixed(100 * share, 1)}%" for share in shares)
    texts = {tuple(fraction.split("&")): text for fraction, text in zip(shares.index, regions, strict=False)}
    negative = " A negative share means no more than chance, or sets that mask each other."
    parts = listing(f"{' and '.join(some)} {text}" for some, text in texts.items())
    return Figure(
        "tests",
        name,
        "fractions",
        venn(list(test.parameters["sets"]), texts, f"Unexplained: {rest}", room),
        test.fractions,
        f"The variation explained by {_sets(test)}, as adjusted R². Where outlines overlap, the sets explain "
        f"the same variation. Areas are not to scale.{negative * bool((shares < 0).any())}",
        f"Venn diagram of the explained variation: {parts}.",
        redraw=lambda room: _diagram(test, name, room),
    )


def _statistics(test: TestResult, name: str) -> DataTable:
    terms = test.table["term"]
    table = test.table.assign(term=terms.mask(test.table["scope"] == "term", terms + " alone"))
    columns = term_columns(table) | {"df": table["df"], "Residual df": table["df_residual"]}
    shares = table["adjusted_r2"].apply(fixed, decimals=3)
    columns |= {"Adjusted R²": shares, "F": table["statistic"], "F₂": table["f2"]}
    return DataTable(
        pd.DataFrame(columns | {"p": table["p"].map(p_number)}),
        "“Alone” is what a set explains beyond the other sets; “in all” includes what it shares with them. "
        "The p-values rest on F₂, which does not assume equal spread.",
        f"table-tests-{name}-result",
    )
