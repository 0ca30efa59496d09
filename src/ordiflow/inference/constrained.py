"""RDA, CCA and dbRDA: choose the terms if asked to, fit the model, and check what it leaves."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ordiflow.catalogue.ordinations import Correction, Select
from ordiflow.formula import Term, formula_of, metadata_for, model, terms_of
from ordiflow.inference.autocorrelation import spatial_residuals
from ordiflow.inference.cautions import few_permutations, undeclared_units
from ordiflow.inference.inputs import NO_DESIGN, Setup, refuse_removed_effects, set_up
from ordiflow.inference.selection import Selection, forward
from ordiflow.inference.spaces import Space, space_of
from ordiflow.model.design import Design
from ordiflow.model.distances import DistancesLike, as_distances
from ordiflow.model.errors import require_choice
from ordiflow.model.findings import Finding
from ordiflow.model.ordination import Ordination
from ordiflow.model.sites import space_in
from ordiflow.model.table import TableLike, as_table
from ordiflow.ordination.constrained import constrain
from ordiflow.ordination.distortions import negative_eigenvalues
from ordiflow.ordination.partition import Shares
from ordiflow.ordination.prepare import Prepared, prepare_ca, prepare_pca, prepare_pcoa
from ordiflow.ordination.regression import Regression


def rda(
    table: TableLike,
    samples: pd.DataFrame,
    formula: str,
    *,
    condition: str | None = None,
    axes: int | None = None,
    scale: bool = False,
    select: Select | None = None,
    design: Design = NO_DESIGN,
    seed: int = 1,
) -> Ordination:
    """Redundancy analysis, as vegan's `rda`.

    Parameters
    ----------
    table, samples
        The table, transformed as needed, and its metadata, which is joined by id.
    formula, condition
        The terms that constrain the axes, and those whose effect is removed first.
    axes, scale
        How many axes to keep, and whether to give every feature unit variance.
    select
        "forward" chooses among the terms of `formula`.
    design, seed
        For the tests that selection makes, and for that of spatial pattern in the residuals.

    Returns
    -------
    Ordination
        After a selection, `.statistics["selected"]` lists the terms and `.details["selection"]` has the path.
        If no term is chosen, all axes are unconstrained.

    Example
    -------
    >>> of.rda(table, samples, "A1 + Moisture + Management", select="forward").statistics["selected"]
    """
    parameters = {"formula": formula, "condition": condition, "axes": axes, "scale": scale}
    return _fit("rda", parameters, prepare_pca(as_table(table), scale=scale), samples, select, design, seed)


def cca(
    table: TableLike,
    samples: pd.DataFrame,
    formula: str,
    *,
    condition: str | None = None,
    axes: int | None = None,
    select: Select | None = None,
    design: Design = NO_DESIGN,
    seed: int = 1,
) -> Ordination:
    """Canonical correspondence analysis, as vegan's `cca`; the seed also serves adjusted R².

    Parameters
    ----------
    table
        Abundances, untransformed as a rule.
    samples, formula, condition, axes, select, design, seed
        As in `rda`.

    Returns
    -------
    Ordination

    Example
    -------
    >>> of.cca(table, samples, "A1 + Management").constraints.arrows
    """
    parameters = {"formula": formula, "condition": condition, "axes": axes}
    return _fit("cca", parameters, prepare_ca(as_table(table)), samples, select, design, seed)


def dbrda(
    distances: DistancesLike,
    samples: pd.DataFrame,
    formula: str,
    *,
    condition: str | None = None,
    axes: int | None = None,
    correction: Correction | None = None,
    table: "TableLike | None" = None,
    select: Select | None = None,
    design: Design = NO_DESIGN,
    seed: int = 1,
) -> Ordination:
    """Distance-based RDA, as vegan's `dbrda`.

    Parameters
    ----------
    distances
        From `distance`, or a square DataFrame.
    samples, formula, condition, axes, select, design, seed
        As in `rda`.
    correction, table
        As in `pcoa`.

    Returns
    -------
    Ordination

    Example
    -------
    >>> of.dbrda(bray, samples, "Management", condition="A1").statistics["adjusted_r2"]
    """
    parameters = {"formula": formula, "condition": condition, "axes": axes, "correction": correction}
    prepared = prepare_pcoa(as_distances(distances), correction)
    result = _fit("dbrda", parameters, prepared, samples, select, design, seed, table)
    return replace(result, findings=result.findings + negative_eigenvalues(result))


def for_tests(
    prepared: Prepared, samples: pd.DataFrame, design: Design, permutations: int, seed: int
) -> tuple[Setup, Space]:
    """The samples and their points, both in id order."""
    setup = set_up([prepared.data.samples], samples, None, design, "error", permutations, seed)
    rows, weights = setup.positions(prepared.data.samples), prepared.sample_weights
    space = space_of(prepared.cloud).mapped(lambda points: points[rows])
    return setup.weighted(None if weights is None else weights[rows]), space


def _fit(
    method: str,
    parameters: dict[str, Any],
    prepared: Prepared,
    samples: pd.DataFrame,
    select: Select | None,
    design: Design,
    seed: int,
    table: "TableLike | None" = None,
) -> Ordination:
    metadata = metadata_for(samples, prepared.data.samples)
    if select is None and not space_in(metadata):
        return constrain(method, parameters, prepared, metadata, table, seed)
    setup, space = for_tests(prepared, metadata, design, 999, seed)
    formula, condition = parameters["formula"], parameters["condition"]
    fitted = model(formula, setup.samples)
    conditions = terms_of(condition, setup.samples)
    selection = Selection(fitted.terms, {}, {})
    findings: tuple[Finding, ...] = ()
    if select is not None:
        require_choice("select", select, Select)
        refuse_removed_effects(prepared.data.history)
        adjusted = _adjusted_r2(prepared, metadata, formula, condition, seed)
        selection = forward(space, fitted.terms, conditions, setup.layout, adjusted)
        parameters |= {
            "formula": formula_of(selection.terms) or None,
            "select": select,
            "candidates": formula,
        }
        findings = (*few_permutations(selection.tables["global_test"]), *undeclared_units(setup, fitted))
    result = constrain(method, parameters, prepared, metadata, table, seed)
    if selection.terms:
        line = f"condition: {condition} + " if condition else "condition: "
        findings += spatial_residuals(space, [*conditions, *selection.terms], setup, lambda term: line + term)
    return replace(
        result,
        statistics={**result.statistics, **selection.statistics},
        findings=result.findings + findings,
        details=selection.tables,
    )


def _adjusted_r2(
    prepared: Prepared, metadata: pd.DataFrame, formula: str, condition: str | None, seed: int
) -> Callable[[Sequence[Term]], float]:
    """That of any of the formula's terms beyond the condition, just as their ordination would report it."""
    regression = Regression.of(metadata, formula, condition, prepared.sample_weights)
    shares, conditions = Shares(prepared, regression, seed), regression.conditions
    # Selection has the samples in id order, and these terms have them in the table's.
    own, removed = {term.label: term for term in regression.model.terms}, shares.adjusted(conditions)
    return lambda terms: shares.adjusted([*conditions, *(own[term.label] for term in terms)]) - removed
