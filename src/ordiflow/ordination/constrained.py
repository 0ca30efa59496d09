"""The fit of a constrained ordination to a model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.formula import Model, Term, is_category
from ordiflow.model.errors import InputError
from ordiflow.model.ordination import Constraints, Ordination
from ordiflow.model.table import Floats, TableLike
from ordiflow.ordination.distortions import overlapping_terms
from ordiflow.ordination.engine import label, solve
from ordiflow.ordination.partition import partition
from ordiflow.ordination.prepare import Prepared
from ordiflow.ordination.regression import Regression, centred


def constrain(
    method: str,
    parameters: dict[str, Any],
    prepared: Prepared,
    metadata: pd.DataFrame,
    table: "TableLike | None" = None,
    seed: int = 1,
) -> Ordination:
    """`metadata` has a row for each of the prepared samples."""
    formula = parameters["formula"] or parameters.get("candidates", "")
    regression = Regression.of(metadata, formula, parameters["condition"], prepared.sample_weights)
    if parameters["formula"] is None:  # selection took none of the candidates
        solution = solve(prepared, parameters["axes"], None, regression.condition_basis)
        result = label(method, parameters, prepared, solution, table)
        nothing = {"r2": 0.0, "adjusted_r2": 0.0, "constrained_axes": 0}
        return replace(result, statistics={**nothing, **result.statistics})
    solution = solve(prepared, parameters["axes"], regression.basis, regression.condition_basis)
    result, bound = label(method, parameters, prepared, solution, table), solution.constrained
    if not len(bound.values):
        raise InputError(
            f"formula '{parameters['formula']}' explains none of the variation, so {method} has no "
            "constrained axis. Use other terms, or an unconstrained method."
        )
    axes = result.samples.columns[: len(bound.values)]
    roots = 1 if prepared.sample_weights is None else regression.roots[:, None]
    fitted = pd.DataFrame(bound.vectors * np.sqrt(bound.values) / roots, result.samples.index, axes)
    r2, adjusted_r2, parts = partition(prepared, regression, seed)
    constraints = Constraints(
        len(axes),
        fitted,
        _correlations(regression, _numeric_terms(regression.model), bound.vectors, axes),
        _correlations(regression, regression.model.terms, bound.vectors, axes),
        regression.coefficients(bound.vectors).set_axis(axes, axis=1),
        _centroids(regression, fitted),
        regression.variance_inflation(),
        tuple(regression.names[~regression.independent]),
        parts,
    )
    removed = regression.condition_basis
    statistics = {
        "r2": r2,
        "adjusted_r2": adjusted_r2,
        "constrained_axes": len(axes),
        "constrained_inertia": r2 * result.total_inertia,
        "conditioned_inertia": float(np.vdot(removed, prepared.cloud.gram_times(removed))) / prepared.divisor,
        "aliased": list(constraints.aliased),
        **result.statistics,
    }
    findings = overlapping_terms(regression, constraints.vif)
    return replace(result, constraints=constraints, statistics=statistics, findings=findings)


def _numeric_terms(model: Model) -> list[Term]:
    return [term for term in model.terms if not all(is_category(model.data[c]) for c in term.columns)]


def _correlations(
    regression: Regression, terms: Sequence[Term], vectors: Floats, axes: pd.Index
) -> pd.DataFrame:
    names = pd.Index([name for term in terms for name in term.names], name="term", dtype=object)
    return pd.DataFrame(centred(terms, regression.roots).T @ vectors, names, axes)


def _centroids(regression: Regression, fitted: pd.DataFrame) -> pd.DataFrame:
    names, rows = [], []
    for name, column in regression.model.data.items():
        for level in column.cat.categories if is_category(column) else ():
            names.append(f"{name}: {level}")
            rows.append(np.average(fitted, axis=0, weights=regression.roots**2 * (column == level)))
    return pd.DataFrame(rows, pd.Index(names, name="level", dtype=object), fitted.columns, dtype=float)
