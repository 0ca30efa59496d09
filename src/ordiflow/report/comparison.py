"""The page that sets the tests of a split study's levels side by side."""

from collections.abc import Iterable, Iterator

import pandas as pd

from ordiflow.catalogue.tests import TESTS
from ordiflow.charts.levels import levels_chart
from ordiflow.model.inference import ALPHA
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, Bullets, DataTable, Details, Figure, Paragraph, Section, walk
from ordiflow.report.draft import Cover
from ordiflow.report.sections.findings import warnings
from ordiflow.report.titles import analysis_title

_MOST_NAMED = 12


def comparison_page(
    title: str, parts: Iterable[tuple[str, StudyResults]], table: pd.DataFrame
) -> tuple[Cover, list[Block]]:
    """`parts` gives each level's results in turn, and `table` their tests, as `across_levels` has them."""
    levels = []
    for level, results in parts:
        levels.append((level, results.name, results.clean.samples, len(warnings(results))))
    column = results.settings["split_by"]
    tests = [
        Section(analysis_title(results, "tests", name), list(_test(results, name, rows)), f"tests-{name}")
        for name, rows in table.groupby("test", sort=False)
    ]
    method = (
        f"Each level of {column} was cleaned and tested on its own. Testing many levels finds more by "
        "chance, so each term's p-values were adjusted over the levels by Holm's method. An effect that is "
        "clear at one level and not at another need not differ between them. To test that, analyse the "
        f"levels together, with an interaction with {column}."
    )
    reports = DataTable(
        pd.DataFrame(levels, columns=[column, "Report", "Samples", "Warnings"]),
        "Each level has its own report, with its methods and the warnings that qualify its tests.",
        reports=1,
    )
    everything = DataTable(table, "Every test at every level.")
    blocks: list[Block] = [
        Paragraph(method),
        *tests,
        Section("The levels", [reports, Details("All tests", [everything], "nowhere")], "data"),
    ]
    sentences = (each for block in walk(tests) if isinstance(block, Bullets) for each in block.items)
    subtitle = f"{words.count(len(levels), 'level')} of {column} · {words.count(len(tests), 'test')}"
    title = f"{title}: the tests side by side"
    return Cover(title, subtitle, results.front.authors, headline=next(sentences, "")), blocks


def _test(results: StudyResults, name: str, rows: pd.DataFrame) -> Iterator[Block]:
    method, column = TESTS[results.tests[name].method], results.settings["split_by"]
    measure = "R²" if method.share_of else method.statistic
    several = rows.groupby("term")["stratum"].transform("nunique") > 1
    terms = rows["term"].mask(several, rows["term"] + " (" + rows["stratum"].astype(str) + ")")
    rows = rows.assign(
        term=pd.Categorical(terms, terms.unique()),
        effect=rows["r2" if method.share_of else "statistic"].astype(float),
    )
    by_term = rows.groupby("term", observed=True)
    yield Bullets([_verdict(str(term), own, column) + _span(own, column, measure) for term, own in by_term])
    if len(tested := rows.dropna(subset=["p", "effect"])):
        caption = f"{measure} of each term at each level of {column}, by {method.title}."
        if (tested["p_adjusted"] > ALPHA).any():
            caption += f" A point is hollow where p is above {ALPHA} after Holm's adjustment over the levels."
        data = tested[["term", "level", "effect", "p_adjusted"]].reset_index(drop=True)
        alt = f"{measure} of {words.names(tested['term'].unique())} by {column}."
        yield Figure("tests", name, "levels", levels_chart(tested, column, measure), data, caption, alt)
    shown = [rows["term"].astype(str), rows["level"].astype(str), rows["samples"], rows["df"], rows["effect"]]
    shown += [rows[key].map(words.p_number) for key in ("p", "p_adjusted")]
    names = ["Term", column, "Samples", "df", measure, "p", "Adjusted p"]
    caption = f"The test “{name}” at each level of {column}."
    if method.share_of:
        caption += " R² tends to be larger where there are fewer samples."
    if rows["p_spread"].notna().any():
        shown, names = [*shown, rows["p_spread"].map(words.p_number)], [*names, "p of spread"]
        caption += " The last column asks whether the groups differ in spread (PERMDISP, not adjusted)."
        caption += " A dash marks a level where that could not be tested." * bool(rows["p_spread"].hasnans)
    yield DataTable(pd.concat(shown, axis=1, keys=names), caption)


def _span(rows: pd.DataFrame, column: str, measure: str) -> str:
    if rows["effect"].nunique() < 2:
        return ""
    ends = rows.dropna(subset="effect").sort_values("effect", kind="stable").iloc[[0, -1]]
    low, high = (f"{words.fixed(row.effect)} ({column} {row.level})" for row in ends.itertuples())
    return f" Its {measure} runs from {low} to {high}."


def _verdict(term: str, rows: pd.DataFrame, column: str) -> str:
    def at(which: pd.Series) -> str:
        return f"{column} {words.names(rows['level'][which], _MOST_NAMED)}"

    tested, clear = rows["p"].notna(), rows["p_adjusted"] <= ALPHA
    levels = words.count(tested.sum(), "level")
    if clear.all():
        return f"The effect of {term} is clear at every level of {column}."
    if clear.any():
        text = f"The effect of {term} is clear at {clear.sum():,} of {levels}: {at(clear)}."
    elif tested.any():
        text = f"There is no clear effect of {term} at any of {levels}."
    else:
        return f"The term {term} could not be tested at any level: {rows['note'].iloc[0]}."
    if (hopeless := rows["smallest_p_adjusted"] > ALPHA).any():
        where = "" if hopeless.sum() == tested.sum() else f" at {at(hopeless)}"
        text += f" With so few arrangements, no effect could be clear{where} after the adjustment."
    return text if tested.all() else f"{text} It could not be tested at {at(~tested)}."
