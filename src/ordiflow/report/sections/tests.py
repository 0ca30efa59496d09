"""A test's section: its verdicts first, then the tables and figures behind them."""

from collections.abc import Iterable, Iterator

import pandas as pd

from ordiflow.catalogue.figures import numbered
from ordiflow.catalogue.tests import TESTS
from ordiflow.charts.tests import spread_chart
from ordiflow.model.design import Design
from ordiflow.model.inference import ALPHA, TestResult
from ordiflow.model.limits import MANY_SAMPLES
from ordiflow.model.results import StudyResults
from ordiflow.report.document import Block, DataTable, Details, Figure, Paragraph, bullets_if_several
from ordiflow.report.sections.audit import nesting
from ordiflow.report.sections.verdicts import (
    about,
    full_verdicts,
    how_permuted,
    left_out,
    rests_on_f2,
    rows_of,
)
from ordiflow.report.words import count, fixed, listing, number, p_number, percent, plural

_CENTERS = {"median": "spatial median", "centroid": "centroid"}
# More groups than this make a dispersion plot taller than a page.
_MOST_GROUPS = 45
_MOST_PAIRS = 4
_ORDINARY = "That test can mislead if spreads are unequal, or if repeated samples are correlated."
# The Methods give each of these once, however many tests it holds for.
EXPLANATIONS = _UNITS, _F2, _SPREAD = (
    "what differs between units was tested among their centroids, and what varies within them against the "
    "variation there.",
    "unlike F, it does not assume equal spread.",
    "its F compares the distances to the groups' centres, and its p the mean distances within groups, which "
    "do not depend on the groups' sizes.",
)


def test_blocks(results: StudyResults, name: str, remarks: Iterable[str] = ()) -> list[Block]:
    """`remarks` are a method's own sentences, which follow the verdicts."""
    test, sentences = results.tests[name], full_verdicts(results, name)
    blocks = bullets_if_several(sentences)
    if text := " ".join([*remarks, *_remarks(test)]):
        blocks.append(Paragraph(text))
    blocks.append(_statistics(test, name))
    blocks += _spread_figures(results, name)
    if test.pairwise is not None:
        blocks.append(Details("Pairs of levels", [_pairs(test, name)]))
    if test.sensitivity is not None:
        others = _sensitivity(test.sensitivity)
        blocks.append(Details("The same test on the other distances", [others], "supplement"))
    compared = test.table.reindex(columns=["term", "stratum", "p", "p_vegan"]).dropna(subset="p_vegan")
    if compared["p"].ne(compared["p_vegan"]).any():
        blocks.append(Details("The ordinary test, for comparison", [_ordinary(compared)], "supplement"))
    return blocks


def how_tested(results: StudyResults, name: str) -> str:
    """For the Methods: what really ran, beyond the method's summary."""
    test = results.tests[name]
    settings, sentences = test.parameters, []
    rows = [row for row in rows_of(test, "term") if pd.notna(row.p)]
    if "formula" in settings:
        condition = f", conditioned on {settings['condition']}" if settings.get("condition") else ""
        order = f", with {settings['terms']} tests" if "terms" in settings and len(test.table) > 1 else ""
        sentences.append(f"The formula was {settings['formula']}{condition}{order}.")
    if "correlation" in settings:
        sentences.append(f"The correlation was {settings['correlation'].title()}'s.")
    if "axes" in settings:
        sentences.append(f"The first {count(settings['axes'], 'axis', 'axes')} entered the test.")
    if nested := nesting(Design(settings.get("unit"))):
        sentences.append(f"The unit of sampling was the {nested}: {_UNITS}")
    for scheme in dict.fromkeys(map(how_permuted, rows)):
        terms = [row.term for row in rows if how_permuted(row) == scheme]
        subject = "P-values" if len(terms) == len(rows) else f"For {listing(dict.fromkeys(terms))}, p-values"
        sentences.append(f"{subject} came from {scheme}.")
    if any(not row.exact and row.permutations < settings.get("permutations", 0) for row in rows):
        sentences.append("A permutation was not counted if it made the tested term a copy of the others.")
    if any(map(rests_on_f2, rows)):
        sentences.append(f"They rest on the sandwich statistic F₂: {_F2}")
    if (spreads := _spread_tests(test))["p"].notna().any():
        center = _CENTERS[spreads["center"].iloc[0]]
        sentences.append(f"Spread was compared by PERMDISP, with {center}s: {_SPREAD}")
    if test.pairwise is not None:
        sentences.append("Pairwise p-values were adjusted by Holm's method.")
    return " ".join(sentences)


def _remarks(test: TestResult) -> Iterator[str]:
    figures = test.statistics
    if "model_r2" in figures and test.table["term"].nunique() > 1:
        joint = f" (F = {number(figures['model_f'])})" if "model_f" in figures else ""
        yield f"Together the terms explain {percent(figures['model_r2'])} of the variation{joint}."
    if test.pairwise is not None:
        yield from _differing_pairs(test.pairwise.dropna(subset="p"))
    if "p_vegan" in test.table:
        both = test.table.dropna(subset=["p", "p_vegan"])
        if terms := listing(both["term"][(both["p"] <= ALPHA) != (both["p_vegan"] <= ALPHA)].unique()):
            yield f"For {terms}, the ordinary test of vegan gives the other verdict. {_ORDINARY}"
    yield from left_out(test)
    if figures.get("sensitivity_skipped"):
        yield f"Above {MANY_SAMPLES:,} samples, the other distances are tried only with sensitivity: true."


def _differing_pairs(pairs: pd.DataFrame) -> Iterator[str]:
    for term, tested in pairs.groupby("term", sort=False):
        if len(tested) == 1:
            continue
        clear = tested[tested["p_adjusted"] <= ALPHA]
        among = f"Of {count(len(tested), 'pair')} of levels of {term}"
        named = "; ".join(f"{first} and {second}" for first, second in clear[["first", "second"]].to_numpy())
        if (floor := tested["smallest_p"].min() * len(tested)) > ALPHA:
            yield (
                f"{among}, none can be shown to differ: the groups are so small that an adjusted p cannot "
                f"be below {p_number(min(floor, 1))}."
            )
        elif clear.empty:
            yield f"{among}, none differs clearly after adjusting for their number."
        else:
            verb = f"{len(clear):,} {plural(len(clear), 'differs', 'differ')} clearly"
            yield f"{among}, {verb}{f': {named}' * (len(clear) <= _MOST_PAIRS)}."


def term_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns that say what a row is about."""
    has_strata = "stratum" in table and table["stratum"].dropna().ne("samples").any()
    return {"Term": table["term"]} | ({"Tested": table["stratum"].map(_tested_in)} if has_strata else {})


def _tested_in(stratum: str) -> str:
    side, _, unit = stratum.partition(" ")
    return {"between": f"between {unit} units", "within": f"within each {unit}"}.get(side, "among samples")


def intervals(effects: pd.DataFrame) -> dict[str, pd.Series]:
    return {"95% interval, from": effects["low"], "to": effects["high"]}


def _statistics(test: TestResult, name: str) -> DataTable:
    table, method = test.table, TESTS[test.method]
    columns = term_columns(table) | {"df": table["df"]}
    if method.statistic == "F":
        columns["Residual df"] = table["df_residual"]
    caption = ["Each term is tested on its own, without adjusting for the others."]
    if order := test.parameters.get("terms"):
        others = "all terms that do not contain it" if order == "marginal" else "those above it"
        caption = [f"Each term is adjusted for {others}."]
    if len(table) == 1:
        caption = [f"The result of {'the ' * ('test' in method.title.split())}{method.title}."]
    if rows_of(test, "axis"):
        caption.append("Each axis is tested after those before it.")
    if method.share_of:
        columns["R²"] = table["r2"].map(_share)
        caption.append("R² is a row's share of all variation.")
    if "omega2" in table:
        columns["ω²"] = table["omega2"].map(_share)
        caption.append("ω² is that share less what chance would give.")
    columns[method.statistic] = table["statistic"]
    if any(map(rests_on_f2, table.itertuples())):
        columns["F₂"] = table["f2"]
        caption.append("The p-values rest on F₂, which unlike F does not assume equal spread.")
    columns["p"] = table["p"].map(p_number)
    if (table["p"].notna() & (table["smallest_p"] >= ALPHA)).any():
        columns["Smallest possible p"] = table["smallest_p"].map(p_number)
    return DataTable(pd.DataFrame(columns), " ".join(caption), f"table-tests-{name}-result")


def _ordinary(table: pd.DataFrame) -> DataTable:
    columns = {"p": table["p"].map(p_number), "p as in vegan": table["p_vegan"].map(p_number)}
    return DataTable(
        pd.DataFrame(term_columns(table) | columns),
        f"The verdicts rest on p. Beside it is the ordinary test, as in the R package vegan. {_ORDINARY}",
    )


def _pairs(test: TestResult, name: str) -> DataTable:
    pairs, method = test.pairwise, TESTS[test.method]
    columns = term_columns(pairs) | {"First": pairs["first"], "Second": pairs["second"]}
    caption = "The same test on two levels at a time, with Holm's adjustment within each term."
    if "effect" in pairs:
        columns |= {"Second − first": pairs["effect"], **intervals(pairs)}
        caption += " The intervals are not adjusted."
    else:
        if method.share_of:
            columns["R²"] = pairs["r2"].map(_share)
        columns[method.statistic] = pairs["statistic"]
        if any(map(rests_on_f2, pairs.itertuples())):
            columns["F₂"] = pairs["f2"]
    columns |= {"p": pairs["p"].map(p_number), "Adjusted p": pairs["p_adjusted"].map(p_number)}
    if pairs["p"].isna().any():
        columns["Why untested"] = pairs["note"]
    return DataTable(pd.DataFrame(columns), caption, f"table-tests-{name}-pairs")


def _sensitivity(others: pd.DataFrame) -> DataTable:
    verdicts = others["same_verdict"].astype(object).map({True: "the same", False: "changes"})
    of_units = others["stratum"].dropna().str.startswith("between ")
    counted = "Samples" if not of_units.any() else "Units" if of_units.all() else "Samples or units"
    columns = {
        "Distance": others["distance"],
        **term_columns(others),
        counted: others["n"],
        "R²": others["r2"].map(_share),
        "p": others["p"].map(p_number),
        "Verdict": verdicts.fillna("not tested"),
    }
    caption = f"Whether each term stays on its side of p = {ALPHA}, on the samples that both distances have."
    caption += " A test between units counts each unit once, however many samples it has." * bool(
        of_units.any()
    )
    return DataTable(pd.DataFrame(columns), caption)


def _spread_tests(test: TestResult) -> pd.DataFrame:
    """The rows of a PERMDISP, whether it is the test or stands beside it."""
    table = test.table if test.dispersion is None else test.dispersion
    return table.dropna(subset="center") if "center" in table else pd.DataFrame(columns=["term", "p"])


def _spread_figures(results: StudyResults, name: str) -> Iterator[Figure]:
    """For a PERMDISP, and for a test whose verdict it qualifies."""
    test = results.tests[name]
    for position, row in enumerate(_spread_tests(test).drop_duplicates("term", keep="last").itertuples(), 1):
        spread = about(test.spread, row).drop(columns="term")
        column, shows = "distance", f"distance to its group's {_CENTERS[row.center]}"
        title = f"Distance to the group's {_CENTERS[row.center]}"
        if test.dispersion is not None:  # It is the evidence for a finding, which gives these means.
            spread = spread[spread["to_others"].notna() & (row.p <= ALPHA)]
            column, shows = "to_others", "mean distance to the others of its group"
            title = "Mean distance within the group"
        if not 0 < spread["group"].nunique() <= _MOST_GROUPS:
            continue
        side, _, unit = row.stratum.partition(" ")
        what = unit if side == "between" else "sample"
        means = spread.groupby("group", sort=False)[column].mean().round(12)
        points = spread.assign(distance=spread[column])
        yield Figure(
            "tests",
            name,
            numbered("dispersion", position),
            spread_chart(points, row.term, title, results.samples.get(row.term)),
            spread,
            f"Spread within each level of {row.term}. A point is one {what}'s {shows}, over all axes; the "
            "bar is the group's mean.",
            f"Spread by {row.term}: the mean is lowest in {means.idxmin()} and highest in {means.idxmax()}.",
        )


def _share(share: float) -> str:
    return fixed(share, 3)
