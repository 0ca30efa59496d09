"""Partial least squares: whether it predicts, the samples as they were predicted, and the features used."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ordiflow.charts.names import distinct_names
from ordiflow.charts.pls import permutations_chart, vip_chart
from ordiflow.charts.tests import prediction_chart
from ordiflow.model.inference import ALPHA
from ordiflow.model.ordination import Ordination
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, DataTable, Details, Figure, Paragraph
from ordiflow.report.sections.biplot import biplot_figure
from ordiflow.report.sections.steps import Piece
from ordiflow.report.titles import ordination_name

_DRAWN, _NAMED = 15, 3
# The customary bar for a useful Q².
_GOOD = 0.5


def section(results: StudyResults, name: str) -> list[Block]:
    fit, plot = results.ordinations[name], results.plot_of(name)
    coloured = replace(plot, color=plot.color or (fit.parameters["response"],))
    biplot = biplot_figure(replace(results, plots={name: coloured}), name, _verdict(results, name))
    evidence = [_permutations(fit, name), _predictions(fit, name), _by_axes(fit)]
    return [
        Paragraph(" ".join([_verdict(results, name), *_accuracy(fit)]), leads=True),
        biplot,
        Paragraph(_leaders(results, name), leads=True),
        _vip(results, name),
        Details("How well it predicts", evidence, "supplement"),
    ]


def headline(results: StudyResults, name: str) -> str:
    """The verdict is the first screen's next answer."""
    fit = results.ordinations[name]
    return (
        f"The {ordination_name(results, name)} shows only the part of the variation that best predicts "
        f"{_response(fit)}: {words.percent(fit.proportions.sum())} of the variance."
    )


def _verdict(results: StudyResults, name: str) -> str:
    fit = results.ordinations[name]
    q2, p, what = fit.statistics["q2"], fit.statistics["p"], _response(fit)
    figures = f"{ordination_name(results, name)}, Q² = {words.fixed(q2)}, {words.p_value(p)}"
    if p > ALPHA:
        return f"There is no evidence that the features predict {what} ({figures})."
    if q2 <= 0:
        return f"The features go with {what}, but predict it no better than its average does ({figures})."
    return f"The features {'' if q2 >= _GOOD else 'partly '}predict {what} in held-out samples ({figures})."


def verdicts(results: StudyResults, name: str) -> list[str]:
    return [_verdict(results, name)]


def features(results: StudyResults, name: str) -> list[str]:
    is_predictive = results.ordinations[name].statistics["p"] <= ALPHA
    return [_leaned_on(results, name)] if is_predictive else []


def methods(results: StudyResults, name: str) -> Iterator[Piece]:
    fit = results.ordinations[name]
    used, figures, axes = fit.parameters, fit.statistics, words.count(fit.samples.shape[1], "axis", "axes")
    scaled = "scaled to unit variance" if used["scale"] else "not scaled further"
    unit = used["unit"] if isinstance(used["unit"], str) else next(iter(used["unit"] or ()), None)
    whole = f", with each {unit} in one fold" if unit else ""
    yield f"The response was {_response(fit)}, with {axes}; features were centred and {scaled}.", ()
    yield (
        f"Q² came from {figures['folds']}-fold cross-validation{whole}. Whatever normalisation, scaling or "
        "imputation depends on other samples was learnt anew from each fold's training samples.",
        (),
    )
    yield f"The whole cross-validation was repeated for {_shuffles(fit)}.", ("westerhuis2008",)
    yield (
        "The p-value is the larger of that of Q² and that of the studentized covariance between the "
        "held-out predictions and the response, which allows for unequal spread.",
        (),
    )
    yield "Features were ranked by their variable importance in projection (VIP).", ("wold2001",)


def _classes(fit: Ordination) -> list[str]:
    observed = fit.details["predictions"]["observed"]
    return list(observed.cat.categories) if "cv_error" in fit.statistics else []


def _response(fit: Ordination) -> str:
    response, classes = words.shorten(fit.parameters["response"]), list(map(words.shorten, _classes(fit)))
    return f"{response} ({' against '.join(classes)})" if len(classes) == 2 else response


def _shuffles(fit: Ordination) -> str:
    count, permuted = fit.statistics["permutations"], fit.statistics["permuted"]
    drawn = f"all {count:,} arrangements" if fit.statistics["exact"] else f"{count:,} permutations"
    return f"{drawn} of {permuted}"


def _accuracy(fit: Ordination) -> Iterator[str]:
    figures = fit.statistics
    yield (
        "Q² is the share of the response's variation that is predicted in samples the model has not seen: "
        f"1 is perfect, and 0 or less is useless. On its own samples the model reaches R² = "
        f"{words.fixed(figures['r2'])}, which always looks better."
    )
    if "cv_error" in figures:
        auc = f" (area under the ROC curve {words.fixed(figures['cv_auc'])})" if "cv_auc" in figures else ""
        yield (
            f"Of the {len(fit.samples):,} samples, {words.percent(1 - figures['cv_error'])} are put in the "
            f"right class when held out{auc}; always guessing the commonest class gives "
            f"{words.percent(1 - figures['baseline_error'])}."
        )
    else:
        yield f"The root mean squared error of held-out samples is {words.number(figures['cv_rmse'])}."


def _ranked(results: StudyResults, name: str) -> pd.DataFrame:
    vip = results.ordinations[name].details["vip"]
    top = vip.loc[vip["vip"].sort_index().round(9).nlargest(_DRAWN).index]
    return top.assign(label=distinct_names(top.index, vip.index, results.feature_labels))


def _leaders(results: StudyResults, name: str) -> str:
    fit = results.ordinations[name]
    if fit.statistics["p"] > ALPHA:
        return "The model was not shown to predict, so the ranking of its features below may be chance alone."
    vip = fit.details["vip"]["vip"]
    return (
        f"{_leaned_on(results, name)} A VIP above 1, which {(vip > 1 + 1e-9).sum():,} of the "
        f"{words.count(len(vip), 'feature')} reach, means more weight than average. It is not a test."
    )


def _leaned_on(results: StudyResults, name: str) -> str:
    fit, top = results.ordinations[name], _ranked(results, name).iloc[:_NAMED]
    where = {0: "higher at", 2: "higher in"}.get(len(_classes(fit)), "highest in")
    sides = [
        f"{words.listing(words.called('feature', label) for label in rows['label'])} "
        f"({where} {words.shorten(side)})"
        for side, rows in top.groupby("higher_in", sort=False)
    ]
    return f"The {ordination_name(results, name)} relies most on {', and on '.join(sides)}."


def _vip(results: StudyResults, name: str) -> Figure:
    fit, top = results.ordinations[name], _ranked(results, name)
    response = fit.parameters["response"]
    levels = results.samples[response].dtype if _classes(fit) else None
    kinds = levels or pd.CategoricalDtype([f"low {response}", f"high {response}"])
    side = top["higher_in"].astype(kinds).rename(response if levels else "Higher at")
    meaning = "the class with the highest mean" if levels else f"whether the feature rises with {response}"
    return Figure(
        "ordinations",
        name,
        "vip",
        vip_chart(top["vip"], list(top["label"]), side),
        top,
        f"The {words.count(len(top), 'feature')} with the highest variable importance in projection (VIP) in "
        f"the PLS of {_response(fit)}. Colour shows {meaning}. The dashed line is the average importance.",
        f"Dot plot of the features' importance, led by {words.shorten(top['label'].iloc[0])}.",
    )


def _permutations(fit: Ordination, name: str) -> Figure:
    table, figures = fit.details["permutations"], fit.statistics
    return Figure(
        "ordinations",
        name,
        "permutations",
        permutations_chart(figures["q2"], table["q2"].iloc[1:]),
        table,
        f"The Q² of the PLS of {_response(fit)} (line: {words.fixed(figures['q2'])}, "
        f"{words.p_value(figures['p'])}), and what chance gives in {_shuffles(fit)} (bars).",
        "Histogram of Q² with the response shuffled, and a line at the observed Q².",
    )


def _predictions(fit: Ordination, name: str) -> Block:
    table, response = fit.details["predictions"], fit.parameters["response"]
    if classes := _classes(fit):
        counts = pd.crosstab(table["observed"], table["predicted"]).reindex(columns=classes, fill_value=0)
        frame = counts.add_prefix("Put in ").rename_axis(index="True class", columns=None).reset_index()
        return DataTable(frame, f"How many samples of each {response} were put in each class when held out.")
    return Figure(
        "ordinations",
        name,
        "predictions",
        prediction_chart(table, response, None),
        table,
        f"Each sample's {response}, as predicted by a PLS that was fitted without its fold. "
        "The dashed line marks perfect prediction.",
        f"Cross-validated predictions of {response} against the observed values.",
    )


def _by_axes(fit: Ordination) -> DataTable:
    validation = fit.details["validation"]
    frame = {
        "Axes": range(1, len(validation) + 1),
        "Variance of the features": fit.proportions.cumsum().map(words.percent).to_numpy(),
        "R², fitted": validation["r2"].to_numpy(),
        "Q², held out": validation["q2"].to_numpy(),
    }
    return DataTable(pd.DataFrame(frame), "An axis that raises R² but not Q² only fits noise.")
