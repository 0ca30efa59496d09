"""Principal response curves: the curves take the biplot's place."""

import pandas as pd

from ordiflow.charts.curves import curves_chart
from ordiflow.charts.names import distinct_names, is_continuous
from ordiflow.charts.room import Room
from ordiflow.model.errors import InputError
from ordiflow.model.inference import ALPHA
from ordiflow.model.ordination import Ordination
from ordiflow.model.results import StudyResults
from ordiflow.report.document import Block, DataTable, Figure, Paragraph
from ordiflow.report.sections.tests import term_columns
from ordiflow.report.sections.verdicts import how_permuted
from ordiflow.report.titles import ordinated
from ordiflow.report.words import capital, fixed, listing, p_number, p_value, percent, plural

_FEATURES = 15


def section(results: StudyResults, name: str) -> list[Block]:
    found = results.ordinations[name]
    figures, treatment, time = found.statistics, found.parameters["treatment"], found.parameters["time"]
    lead = (
        f"Of the variance in {ordinated(results, name)}, {time} accounts for "
        f"{percent(figures['conditioned_inertia'] / found.total_inertia)}, and the differences by "
        f"{treatment} at each {time} for {percent(figures['r2'])} "
        f"(adjusted R² {percent(figures['adjusted_r2'])})."
    )
    text = " ".join([lead, _verdict(found), headline(results, name), *features(results, name)])
    return [Paragraph(text, leads=True), _curves(results, name, Room(500)), _test(found)]


def headline(results: StudyResults, name: str) -> str:
    found = results.ordinations[name]
    peak, axis, given = _peak(found), found.samples.columns[0], found.parameters
    return (
        f"On the first response curve ({_share(found, axis)} of the treatment's effect), "
        f"{given['treatment']} {peak['treatment']} is furthest from the control, at {given['time']} "
        f"{peak['time']}."
    )


def features(results: StudyResults, name: str) -> list[str]:
    found = results.ordinations[name]
    peak, axis = _peak(found), found.samples.columns[0]
    effects = found.details["weights"][axis] * peak[axis]
    effects = effects[effects.abs().round(9).nlargest(3).index]
    effects.index = _names(results, found, effects.index)
    sides = {"lower": effects.index[effects < 0], "higher": effects.index[effects > 0]}
    said = [
        f"{listing(names)} {plural(len(names), 'is', 'are')} {side}"
        for side, names in sides.items()
        if len(names)
    ]
    return [
        f"Of the features that follow the first curve most, {', and '.join(said)} with "
        f"{found.parameters['treatment']} {peak['treatment']} than in the control."
    ]


def verdicts(results: StudyResults, name: str) -> list[str]:
    found = results.ordinations[name]
    share = percent(found.statistics["r2"])
    return [_verdict(found, f"{share} of the variance, counting how the effect changes over time; ")]


def _peak(found: Ordination) -> pd.Series:
    """The point of the first curves that is furthest from the control."""
    curves = found.details["curves"]
    return curves.loc[curves[found.samples.columns[0]].abs().round(9).idxmax()]


def _verdict(found: Ordination, size: str = "") -> str:
    p, test = found.statistics["p"], found.details["test"]
    claim = f"the response curves differ by {found.parameters['treatment']}"
    if p is None:
        return f"Whether {claim} was not tested: {test['note'].iloc[0]}."
    if p <= ALPHA:
        return f"{capital(claim)} ({size}{p_value(p)})."
    if test["smallest_p"].min() * test["p"].count() > ALPHA:
        return f"With so few arrangements, the test cannot show whether {claim} ({p_value(p)})."
    return f"There is no clear evidence that {claim} ({p_value(p)})."


def methods(results: StudyResults, name: str) -> str:
    given, test = results.ordinations[name].parameters, results.ordinations[name].details["test"]
    tested = [f"{row.term} by {how_permuted(row)}" for row in test.dropna(subset="p").itertuples()]
    sentences = [
        f"The treatment was {given['treatment']}, with {given['control']} as the control, and time was "
        f"{given['time']}.",
        "Features were scaled to unit variance." * given["scale"],
        f"We tested {listing(tested)}." * bool(tested),
        "Bonferroni's rule joined these into one p-value." * (len(tested) > 1),
    ]
    return " ".join(filter(None, sentences))


def _share(found: Ordination, axis: str) -> str:
    return percent(found.proportions[axis] / found.statistics["r2"])


def _names(results: StudyResults, found: Ordination, ids: pd.Index) -> list[str]:
    return distinct_names(ids, found.details["weights"].index, results.feature_labels)


def _curves(results: StudyResults, name: str, room: Room) -> Figure:
    found, plot = results.ordinations[name], results.plot_of(name)
    curves, given = found.details["curves"], found.parameters
    axis = str((plot.axes or found.samples.columns)[0])
    if axis not in curves:
        raise InputError(f"axes: '{name}' has no curves on {axis}. Choose an earlier axis.")
    weights = found.details["weights"][axis]
    most = _FEATURES if plot.features is True else int(plot.features)
    heaviest = weights.abs().round(9).nlargest(most).index
    shown = heaviest.union(weights.index.intersection(list(plot.highlight)))
    weights = weights[shown].sort_values(ascending=False, kind="stable")
    time, treatment = (results.samples[given[key]] for key in ("time", "treatment"))
    times = curves["time"].astype(float if is_continuous(time) else curves["time"].dtype).rename(time.name)
    levels = curves["treatment"] if is_continuous(treatment) else curves["treatment"].astype(treatment.dtype)
    effect = curves[axis].rename(f"{axis}, against the control")
    named = weights.set_axis(_names(results, found, weights.index))
    caption = (
        f"Principal response curves of {ordinated(results, name)}: how each {treatment.name} differs from "
        f"the control ({treatment.name} {given['control']}, the flat line) at each {time.name}. {axis} holds "
        f"{_share(found, axis)} of these differences."
    )
    if len(weights):
        caption += (
            f" Beside them are {len(weights)} of the {len(found.details['weights']):,} features' weights. A "
            "feature with a positive weight rises and falls with the curves, and one with a negative weight "
            "does the opposite."
        )
    parts = curves[["time", "treatment", axis]], weights.rename("weight").rename_axis("feature").reset_index()
    return Figure(
        "ordinations",
        name,
        "curves",
        curves_chart(times, levels.rename(treatment.name), effect, named, room),
        pd.concat(parts, ignore_index=True),
        caption,
        f"Line chart of each treatment's difference from the control over time. {headline(results, name)}",
        redraw=lambda room: _curves(results, name, room),
    )


def _test(found: Ordination) -> DataTable:
    table = found.details["test"]
    columns = term_columns(table) | {"df": table["df"], "Residual df": table["df_residual"]}
    columns |= {"R²": table["r2"].apply(fixed, decimals=3), "F": table["statistic"]}
    caption = "The test of the curves on all their axes, after the effect of time."
    if table["p"].count() > 1:
        caption += (
            " It asks whether the treatments differ on average, and whether their differences change over "
            "time. The verdict is the smallest p, times the number of tests."
        )
    return DataTable(pd.DataFrame(columns | {"p": table["p"].map(p_number)}), caption)
