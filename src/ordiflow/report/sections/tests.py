"""A test's section: its verdicts first, then the tables and figures behind them."""

from collections.abc import Iterator

import pandas as pd

from ordiflow.charts.tests import prediction_chart, spread_chart, superposition_chart
from ordiflow.model.inference import ALPHA, TestResult, verdict_p
from ordiflow.model.limits import MANY_SAMPLES
from ordiflow.model.results import StudyResults
from ordiflow.report.document import Block, Bullets, DataTable, Details, Figure, Paragraph
from ordiflow.report.sections.verdicts import (
    full_verdicts,
    how_permuted,
    rests_on_f2,
    rows_of,
    statistic_name,
)
from ordiflow.report.titles import ordination_name
from ordiflow.report.words import MISSING, count, fixed, listing, names, number, p_number, percent, plural

_CENTERS = {"median": "spatial median", "centroid": "centroid"}
# More groups than this make a dispersion plot taller than a page.
_MOST_GROUPS = 45


def test_blocks(results: StudyResults, name: str) -> list[Block]:
    test, sentences = results.tests[name], full_verdicts(results, name)
    blocks: list[Block] = [Bullets(sentences) if len(sentences) > 1 else Paragraph(sentences[0])]
    if remarks := " ".join(_remarks(test)):
        blocks.append(Paragraph(remarks))
    if len(test.table) > 1:
        blocks.append(DataTable(_statistics(test), _caption(test)))
    blocks += _spread_figures(results, name)
    if test.pairwise is not None:
        blocks.append(Details("Pairs of levels", [_pairs(test.pairwise)]))
    if test.sensitivity is not None:
        blocks.append(
            Details("The same test on the other distances", [_sensitivity(test.sensitivity)], "supplement")
        )
    if test.superposition is not None:
        blocks.append(_superposition(results, name, test.superposition))
    if test.coefficients is not None and test.predictions is not None:
        blocks += [_coefficients(test, test.coefficients), _predictions(name, test, test.predictions)]
    return blocks


def how_tested(results: StudyResults, name: str) -> str:
    """For the Methods: what really ran, beyond the method's summary."""
    test = results.tests[name]
    settings, sentences = test.parameters, []
    rows = [row for row in rows_of(test) if pd.notna(row.p) and getattr(row, "scope", "term") == "term"]
    if "formula" in settings:
        condition = f", conditioned on {settings['condition']}" if settings.get("condition") else ""
        order = f", with {settings['terms']} tests" if "terms" in settings and len(test.table) > 1 else ""
        sentences.append(f"The formula was {settings['formula']}{condition}{order}.")
    if "correlation" in settings:
        sentences.append(f"The correlation was {settings['correlation'].title()}'s.")
    if "axes" in settings:
        sentences.append(f"The first {count(settings['axes'], 'axis', 'axes')} entered the test.")
    if settings["unit"]:
        sentences.append(
            f"The unit of sampling was the {settings['unit']}: what is constant within units was tested "
            "among their centroids, and what varies within them against the variation there."
        )
    for scheme in dict.fromkeys(map(how_permuted, rows)):
        terms = [row.term for row in rows if how_permuted(row) == scheme]
        subject = "P-values" if len(terms) == len(rows) else f"For {listing(terms)}, p-values"
        sentences.append(f"{subject} came from {scheme}.")
    if any(map(rests_on_f2, rows)):
        sentences.append("As group sizes differed, the verdict rests on F₂, which allows for unequal spread.")
    if (spreads := test.table if test.method == "permdisp" else test.dispersion) is not None:
        sentences.append(f"Spread was compared by PERMDISP, around {_CENTERS[spreads['center'][0]]}s.")
        if "p_corrected" in spreads:
            sentences.append("As groups differed in size, their distances were multiplied by √(n / (n − 1)).")
    if test.pairwise is not None:
        sentences.append("Pairwise p-values were adjusted by Holm's method.")
    if "folds" in test.statistics:
        sentences.append(f"The regression was {settings['model']}, with {test.statistics['folds']} folds.")
    return " ".join(sentences)


def _remarks(test: TestResult) -> Iterator[str]:
    figures = test.statistics
    if test.method == "permanova" and len(test.table) > 1:
        joint = f" (F = {number(figures['model_f'])})" if "model_f" in figures else ""
        yield f"Together the terms explain {percent(figures['model_r2'])} of the variation{joint}."
    if test.method == "constraints":
        yield from _axis_remarks(test)
    if "cv_rmse" in figures:
        yield (
            f"On held-out samples the root mean squared error is {number(figures['cv_rmse'])}, against "
            f"{number(figures['baseline_rmse'])} for guessing the mean (R² = {fixed(figures['cv_r2'])})."
        )
    if "cv_error" in figures:
        yield (
            f"Of the held-out samples {percent(figures['cv_error'])} are put in the wrong class, against "
            f"{percent(figures['baseline_error'])} for always guessing the commoner one."
        )
    for lost in test.excluded:
        yield f"Left out ({lost.reason}): {count(len(lost.ids), 'sample')}, {names(lost.ids)}."
    if figures.get("sensitivity_skipped"):
        yield f"Above {MANY_SAMPLES:,} samples, the other distances are tried only with sensitivity: true."


def _axis_remarks(test: TestResult) -> Iterator[str]:
    axes = test.table[test.table["scope"] == "axis"]
    if axes["p"].isna().all():
        yield f"No axis was tested, as {axes['note'].iloc[0].replace('it ', 'each ', 1)}."
        return
    if len(clear := axes["term"][verdict_p(axes) <= ALPHA]):
        verb = plural(len(clear), "explains", "explain")
        yield f"Of the constrained axes, {listing(clear)} {verb} more than chance would."
    elif axes["smallest_p"].iloc[0] > ALPHA:
        yield "With so few arrangements, the test cannot show whether any axis explains more than chance."
    else:
        yield "No constrained axis on its own explains clearly more than chance would."
    if test.statistics["constrained_axes"] > len(axes):
        yield f"Only the first {len(axes)} axes were tested."


def _statistics(test: TestResult) -> pd.DataFrame:
    table = test.table
    columns = {"Term": table["term"]}
    if table["stratum"].ne("samples").any():
        columns["Tested"] = table["stratum"]
    columns["df"] = table["df"]
    if statistic_name(test) == "F":
        columns |= {"Residual df": table["df_residual"], "R²": table["r2"].map(_share)}
    if "omega2" in table:
        columns["ω²"] = table["omega2"].map(_share)
    columns |= {
        statistic_name(test): table["statistic"],
        "p": table.get("p_conditional", table["p"]).fillna(table["p"]).map(_p),
    }
    if "p_corrected" in table:
        columns["p, corrected for group size"] = table["p_corrected"].map(_p)
    if (vegans := _vegans_p(table)).notna().any():
        columns["p as in vegan"] = vegans.map(_p)
    if any(map(rests_on_f2, rows_of(test))):
        columns |= {"F₂": table["f2"], "p of F₂": table["p_f2"].map(_p)}
    return pd.DataFrame(columns)


def _vegans_p(table: pd.DataFrame) -> pd.Series:
    """Missing where vegan's test is that of the verdict."""
    both = table.reindex(columns=["p_vegan", "p_conditional"])
    return both["p_vegan"].fillna(table["p"].where(table["p"] != both["p_conditional"].fillna(table["p"])))


def _caption(test: TestResult) -> str:
    if "terms" not in test.parameters:
        return "Each term is tested on its own, without adjusting for the others."
    adjusted = (
        "all terms that do not contain it" if test.parameters["terms"] == "marginal" else "those above it"
    )
    axes = " Each axis is tested after those before it." if test.method == "constraints" else ""
    other = " Where vegan permutes differently, its p is given for comparison."
    return (
        f"Each term is adjusted for {adjusted}. R² is its share of all variation, and ω² that share less "
        f"what chance would give.{axes}{other if _vegans_p(test.table).notna().any() else ''}"
    )


def _pairs(pairs: pd.DataFrame) -> DataTable:
    columns = {
        "Term": pairs["term"],
        "First": pairs["first"],
        "Second": pairs["second"],
        "R²": pairs["r2"].map(_share),
        "F": pairs["statistic"],
        "p": verdict_p(pairs).map(_p),
        "Adjusted p": pairs["p_adjusted"].map(_p),
    }
    if pairs["p"].isna().any():
        columns["Why untested"] = pairs["note"]
    robust = " The p-values are those of F₂ where groups differ in size." if "f2" in pairs else ""
    caption = f"The same model on two levels at a time, with Holm's adjustment within each term.{robust}"
    return DataTable(pd.DataFrame(columns), caption)


def _sensitivity(others: pd.DataFrame) -> DataTable:
    columns = {
        "Distance": others["distance"],
        "Term": others["term"],
        "n": others["n"],
        "R²": others["r2"].map(_share),
        "p": verdict_p(others).map(_p),
        "Verdict": others["same_verdict"]
        .astype(object)
        .map({True: "the same", False: "changes"})
        .fillna("not tested"),
    }
    caption = f"Whether each term stays on its side of p = {ALPHA}, on the samples that both distances have."
    return DataTable(pd.DataFrame(columns), caption)


def _spread_figures(results: StudyResults, name: str) -> Iterator[Figure]:
    """For a PERMDISP, and for a test whose verdict it qualifies."""
    test = results.tests[name]
    table = test.table if test.method == "permdisp" else test.dispersion
    if table is None or test.spread is None:
        return
    for position, row in enumerate(table.assign(p=verdict_p(table)).itertuples(), 1):
        spread = test.spread[test.spread["term"] == row.term].drop(columns="term")
        if test.method != "permdisp":  # its PERMDISP leaves out the groups of one
            spread = spread[spread["group"].duplicated(keep=False)]
        if (test.method != "permdisp" and not row.p <= ALPHA) or spread["group"].nunique() > _MOST_GROUPS:
            continue
        center, what = _CENTERS[row.center], test.parameters["unit"] if "between" in row.stratum else "sample"
        means = spread.groupby("group", sort=False)["distance"].mean().round(12)
        yield Figure(
            "tests",
            name,
            "dispersion" if position == 1 else f"dispersion-{position}",
            spread_chart(spread, row.term, center, results.samples.get(row.term)),
            spread,
            f"Spread within each level of {row.term}. A point is one {what}'s distance to its group's "
            f"{center}, over all axes; the bar is the group's mean, which PERMDISP compares.",
            f"Distances to the group centre by {row.term}: the mean is lowest in {means.idxmin()} and "
            f"highest in {means.idxmax()}.",
        )


def _superposition(results: StudyResults, name: str, points: pd.DataFrame) -> Figure:
    first, second = (
        ordination_name(results, each) for each in results.settings["tests"][name]["ordinations"]
    )
    worst = names(points["residual"].round(12).nlargest(3).index)
    return Figure(
        "tests",
        name,
        "procrustes",
        superposition_chart(points, first, second),
        points,
        f"Each line joins a sample's place in the {first} to that in the {second}, which was turned and "
        f"scaled to fit. Short lines mean agreement; the longest are those of {worst}.",
        f"The {first} and the {second} laid over each other, with a line for each sample.",
    )


def _coefficients(test: TestResult, table: pd.DataFrame) -> DataTable:
    columns = {"Term": table["term"], "Estimate": table["estimate"], "Standard error": table["std_error"]}
    response, level = test.parameters["response"], test.statistics.get("predicted_class")
    scale = f"the log odds that {response} is {level}" if level else response
    return DataTable(
        pd.DataFrame(columns | {"p": table["p"].map(_p)}).dropna(axis=1, how="all"),
        f"The change in {scale} per unit of each axis, with a permutation test of its linear effect.",
    )


def _predictions(name: str, test: TestResult, predictions: pd.DataFrame) -> Figure:
    response, level = test.parameters["response"], test.statistics.get("predicted_class")
    guide = "divides the predicted classes" if level else "marks perfect prediction"
    return Figure(
        "tests",
        name,
        "predictions",
        prediction_chart(predictions, response, level),
        predictions,
        f"Each sample's {response}, as predicted by a PCA and a regression that were fitted without its "
        f"fold. The dashed line {guide}.",
        f"Cross-validated predictions of {response} against the observed values.",
    )


def _p(p: float) -> str:
    return MISSING if pd.isna(p) else p_number(p)


def _share(share: float) -> str:
    return fixed(share, 3)
