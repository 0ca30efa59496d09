"""Tests of RDA, CCA and dbRDA: overall, by term and by axis."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.formula import Term, as_categories, metadata_for, model, terms_of
from ordiflow.inference.cautions import cautions, few_permutations
from ordiflow.inference.engine import Row, f_tests, result_table, with_omega2
from ordiflow.inference.hypotheses import ERROR, FIXED, SATURATED, UNREPLICATED, Hypothesis
from ordiflow.inference.inputs import NO_DESIGN, Missing, refuse_removed_effects, set_up
from ordiflow.inference.ordinary.as_vegan import axis_trials, term_trials
from ordiflow.inference.permdisp import with_dispersion
from ordiflow.inference.plans import TermOrder, hypotheses, overall, require_replicates
from ordiflow.inference.selection import global_test, testable_wholes
from ordiflow.inference.spaces import Space, space_of, sum_of_squares
from ordiflow.model.design import Design
from ordiflow.model.distances import DistancesLike, as_distances
from ordiflow.model.errors import InputError, require_choice
from ordiflow.model.inference import TestResult
from ordiflow.model.limits import LEADING_AXES
from ordiflow.model.ordination import Ordination, require_ordinations
from ordiflow.model.table import TableLike, as_table
from ordiflow.ordination.prepare import prepare_like

_MIXED = "it mixes variation between and within units"
_SELECTED = "it was chosen for its fit to these same data, so any p-value would be too small"
_PARTLY = "it is partly made of a term that cannot be tested"


def constraints(
    ordination: Ordination,
    data: "TableLike | DistancesLike",
    samples: pd.DataFrame,
    *,
    terms: TermOrder = "marginal",
    permutations: int = 999,
    seed: int = 1,
    design: Design = NO_DESIGN,
    missing: Missing = "error",
) -> TestResult:
    """Test an RDA, CCA or dbRDA as a whole, by term and by axis, as vegan's `anova.cca`.

    Parameters
    ----------
    ordination, data
        The constrained ordination, and the table or the distances that it was fitted on.
    samples, terms, permutations, seed, design, missing
        As in `permanova`.

    Returns
    -------
    TestResult
        In `.table`, the column `scope` says whether a row is about the model, a term or an axis.

    Example
    -------
    >>> of.constraints(of.rda(table, samples, "A1 + Moisture"), table, samples).table
    """
    require_ordinations("constraints", ordination)
    require_choice("terms", terms, TermOrder)
    require_constrained(ordination.method)
    refuse_removed_effects(ordination.history)
    given = ordination.parameters
    formula, condition = given.get("candidates", given["formula"]), given["condition"]
    factors = [given[key] for key in ("treatment", "time") if key in given]
    samples = as_categories(metadata_for(samples, ordination.samples.index), factors)
    setup = set_up([ordination.samples.index], samples, formula, design, missing, permutations, seed)
    of_distances = "distance" in ORDINATIONS[ordination.method].inputs
    data = as_distances(data) if of_distances else as_table(data)
    prepared = prepare_like(ordination, data.take(setup.positions(data.samples)))
    setup = setup.weighted(prepared.sample_weights)
    fitted, space = model(formula, setup.samples), space_of(prepared.cloud)
    if not setup.excluded:
        _require_own_data(ordination, sum_of_squares(space) / prepared.divisor)
    conditions = terms_of(condition, setup.samples)
    planned = hypotheses(fitted.terms, setup.layout, terms, conditions)
    require_replicates(planned, formula)
    parameters = {"formula": formula, "condition": condition, "terms": terms, **setup.parameters}
    figures = {"samples": len(setup.ids), "constrained_axes": ordination.statistics["constrained_axes"]}
    if "candidates" in given:
        by_label = {term.label: term for term in fitted.terms}
        selected = [by_label[label] for label in ordination.statistics["selected"]]
        chosen = hypotheses(selected, setup.layout, terms, conditions)
        table = _after_selection(ordination, planned, chosen, space)
        figures["selected"] = ordination.statistics["selected"]
        findings = (*setup.findings, *few_permutations(table))
        return TestResult("constraints", parameters, table, figures, setup.excluded, findings)
    wholes = overall("Model", planned)
    assert ordination.constraints is not None
    scores = ordination.constraints.fitted.iloc[:, :LEADING_AXES].loc[setup.ids]
    why_no_axes = _obstacle_to_axes(planned, wholes)
    axes = [] if why_no_axes else _by_axis(scores, wholes[0])
    vegan = {} if conditions else term_trials(planned)
    vegan |= axis_trials(axes, scores.to_numpy(), space, of_distances=of_distances)
    rows = iter(f_tests([*wholes, *planned, *axes], space, vegan=vegan))
    table = result_table(
        [
            *(with_omega2(next(rows)) | {"scope": "model"} for _ in wholes),
            *(with_omega2(next(rows)) | {"scope": "term"} for _ in planned),
            *_axis_rows(ordination.proportions[scores.columns], rows, why_no_axes),
        ]
    )
    result = TestResult(
        "constraints",
        parameters,
        table,
        figures,
        excluded=setup.excluded,
        findings=cautions(setup, fitted, planned, table[table["scope"] == "term"]),
    )
    return with_dispersion(result, space, fitted, planned, setup)


def require_constrained(method: str) -> None:
    if not ORDINATIONS[method].traits.constrained:
        raise InputError(
            f"constraints: the ordination is a {method}, which has no constraints to test. Name an rda, cca "
            "or dbrda, or use envfit or permanova."
        )


def _require_own_data(ordination: Ordination, inertia: float) -> None:
    if not math.isclose(inertia, ordination.total_inertia, rel_tol=1e-6):
        raise InputError(
            f"constraints: the data have a total inertia of {inertia:.7g}, but the ordination "
            f"{ordination.total_inertia:.7g}. Give the data that it was fitted on, with the same transform."
        )


def _after_selection(
    ordination: Ordination, planned: Sequence[Hypothesis], chosen: Sequence[Hypothesis], space: Space
) -> pd.DataFrame:
    """The terms were chosen for their fit to these data, so only the test of all candidates is valid."""
    rows = [row | {"scope": "model"} for row in global_test(testable_wholes(planned), space)]
    for each in chosen:
        r2 = sum_of_squares(space, each.among_samples()) / sum_of_squares(space)
        rows.append(each.description() | {"r2": r2, "scope": "term", "note": _SELECTED})
    if fit := ordination.constraints:
        axes = ordination.proportions[fit.fitted.columns[:LEADING_AXES]]
        rows += _axis_rows(axes, iter(()), _SELECTED)
    return result_table(rows)


def _obstacle_to_axes(planned: Sequence[Hypothesis], wholes: Sequence[Hypothesis]) -> str:
    """The axes are made of all the constraints, so one test must cover them all."""
    if not wholes:
        return SATURATED
    if len(wholes) > 1:
        return _MIXED
    if wholes[0].obstacle:
        return wholes[0].obstacle
    is_partial = any(each.obstacle in (SATURATED, UNREPLICATED, ERROR, FIXED) for each in planned)
    return _PARTLY if is_partial else ""


def _by_axis(scores: pd.DataFrame, whole: Hypothesis) -> list[Hypothesis]:
    """Each axis with those before it as conditions (Legendre, Oksanen and ter Braak 2011)."""
    axes = [Term(axis, (axis,), "number", scores[[axis]].to_numpy(), (axis,)) for axis in scores]
    return [replace(whole, others=(*whole.others, *axes[:i]), leading_axis=True) for i in range(len(axes))]


def _axis_rows(proportions: pd.Series, tests: Iterator[Row], why_untested: str) -> Iterator[Row]:
    """An axis counts only if those before it do. Its verdict asks whether they leave anything to explain."""
    highest = {"p": 0.0, "p_vegan": 0.0}
    for axis, r2 in proportions.items():
        row: Row = next(tests, {"stratum": "", "permuted": "", "note": why_untested})
        if "p" in row:
            highest = {key: max(row[key], p) for key, p in highest.items()}
            row |= highest
        yield row | {"term": axis, "df": 1, "r2": r2, "scope": "axis"}
