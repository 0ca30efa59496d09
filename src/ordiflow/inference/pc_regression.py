"""Regression of a response on principal components, with an honest prediction error."""

import numpy as np
import pandas as pd

from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.formula import Model, Term, is_category, model, quoted
from ordiflow.inference.bases import joined
from ordiflow.inference.cautions import cautions
from ordiflow.inference.engine import Row, f_tests, result_table
from ordiflow.inference.folds import deal, each_fold, require_folds
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.inputs import NO_DESIGN, Missing, Setup, refuse_removed_effects, set_up
from ordiflow.inference.permutations import Codes
from ordiflow.inference.plans import alone, require_replicates
from ordiflow.inference.regression import logistic, regress
from ordiflow.inference.spaces import Coordinates
from ordiflow.inference.strata import Layout
from ordiflow.model.design import Design
from ordiflow.model.errors import InputError, some
from ordiflow.model.findings import Finding
from ordiflow.model.inference import TestResult
from ordiflow.model.ordination import Ordination, require_ordinations
from ordiflow.model.table import Floats, Table, TableLike, as_table
from ordiflow.ordination.unconstrained import pca

_SEPARATED = (
    "The axes separate the two classes of '{}' completely, so ordinary logistic coefficients would be "
    "infinite. Those given are Firth's, which are shrunk: read their signs, and the cross-validated error."
)


def pc_regression(
    ordination: Ordination,
    data: TableLike,
    samples: pd.DataFrame,
    response: str,
    *,
    axes: int = 2,
    folds: int = 10,
    permutations: int = 999,
    seed: int = 1,
    design: Design = NO_DESIGN,
    missing: Missing = "error",
) -> TestResult:
    """Regress a metadata column on principal components: linearly, or logistically for two classes.

    Parameters
    ----------
    ordination, data
        A PCA, of which the leading `axes` are used, and the table that it was fitted on.
    response
        A column of `samples`.
    folds
        For the cross-validation, which refits the PCA in each fold and never splits a unit.
    samples, permutations, seed, design, missing
        As in `permanova`.

    Returns
    -------
    TestResult
        `.table` has the test of all axes, `.coefficients` each axis, and `.predictions` the held-out ones.

    Example
    -------
    >>> of.pc_regression(of.pca(table), table, study.samples, "Moisture").statistics["cv_r2"]
    """
    require_ordinations("pc_regression", ordination)
    require_pca(ordination.method)
    refuse_removed_effects(ordination.history)
    setup = set_up([ordination.samples.index], samples, quoted(response), design, missing, permutations, seed)
    fitted, scores = response_model(response, setup, axes, folds), setup.scores(ordination, axes)
    column = fitted.data[response]
    classes = np.unique(column.cat.codes if is_category(column) else column, return_inverse=True)[1]
    is_logistic = bool(classes.max() == 1)
    y = classes.astype(float) if is_logistic else column.to_numpy()
    overall, *by_axis = _tests(y, scores, response, setup.layout)
    fit, table = regress(scores.to_numpy(), y, is_logistic), result_table([overall])
    fold_of = deal(setup.layout, folds, y * is_logistic)
    own = as_table(data)
    predicted, baseline = _held_out(
        ordination, own.take(setup.positions(own.samples)), y, axes, fold_of, is_logistic
    )
    statistics: dict[str, float | str] = {
        "samples": len(y),
        "folds": int(fold_of.max()) + 1,
        **_errors(y, predicted, baseline, is_logistic),
    }
    if is_logistic:
        statistics["predicted_class"] = str(column.iloc[y.argmax()])
    coefficients = {
        "term": ["intercept", *scores.columns],
        "estimate": fit.coefficients,
        # Standard errors take the samples for independent.
        "std_error": np.nan if setup.layout.has_repeats else fit.errors,
        "p": [np.nan, *(row.get("p", np.nan) for row in by_axis)],
    }
    predictions = pd.DataFrame({"observed": column, "predicted": predicted, "fold": fold_of + 1})
    findings = cautions(setup, fitted, [alone(fitted.terms[0], setup.layout)], table)
    if fit.separated:
        message = _SEPARATED.format(response)
        findings += (Finding("separated_classes", "note", message, (response,), kind="tests"),)
    kind = "logistic" if is_logistic else "linear"
    return TestResult(
        "pc_regression",
        {"response": response, "axes": axes, "model": kind, **setup.parameters},
        table,
        statistics,
        coefficients=pd.DataFrame(coefficients),
        predictions=setup.in_order_of(ordination.samples.index, predictions),
        excluded=setup.excluded,
        findings=findings,
    )


def require_pca(method: str) -> None:
    if not ORDINATIONS[method].traits.is_pca:
        raise InputError(f"pc_regression: the ordination is a {method}. Name a pca, or use envfit.")


def response_model(response: str, setup: Setup, axes: int, folds: int) -> Model:
    """The response as a model of one term, if these samples can fit and cross-validate it."""
    fitted = model(quoted(response), setup.samples)
    column = fitted.data[response]
    if is_category(column) and len(column.cat.categories) > 2:
        raise InputError(
            f"response: '{response}' has {column.nunique()} classes ({some(column.cat.categories)}), "
            "but pc_regression takes a number or two classes. Make two with `derive`, or use permanova."
        )
    require_folds(setup.layout, folds, axes)
    return fitted


def _tests(y: Floats, scores: pd.DataFrame, response: str, layout: Layout) -> list[Row]:
    """Permutation F tests of the linear model: of all axes, then of each. The response sets the stratum."""
    axes = tuple(Term(axis, (axis,), "number", scores[[axis]].to_numpy(), (axis,)) for axis in scores)
    together, stratum = joined(response, axes), layout.stratum_of(y)
    planned = [
        Hypothesis(together, (), (together,), layout, stratum),
        *(Hypothesis(axis, tuple(o for o in axes if o is not axis), axes, layout, stratum) for axis in axes),
    ]
    require_replicates(planned, response)
    return f_tests(planned, Coordinates((y - y.mean())[:, None]))


def _held_out(
    ordination: Ordination, table: Table, y: Floats, axes: int, fold_of: Codes, is_logistic: bool
) -> tuple[Floats, Floats]:
    """Each sample's prediction by the other folds alone: with their PCA, and by their mean."""
    settings, predicted, baseline = ordination.parameters, np.empty_like(y), np.empty_like(y)
    for held, relearnt in each_fold(table, fold_of):
        refitted = pca(relearnt.take(~held), axes, scale=settings["scale"], center=settings["center"])
        intercept, *slopes = regress(refitted.samples.to_numpy(), y[~held], is_logistic).coefficients
        predicted[held] = intercept + refitted.project(relearnt.take(held)).to_numpy() @ slopes
        baseline[held] = y[~held].mean()
    return logistic(predicted) if is_logistic else predicted, baseline


def _errors(y: Floats, predicted: Floats, baseline: Floats, is_logistic: bool) -> dict[str, float]:
    if is_logistic:
        return {
            "cv_error": float(np.mean((predicted > 0.5) != y)),
            "baseline_error": min(y.mean(), 1 - y.mean()),
        }
    error, plain = (float(np.sqrt(np.mean((y - guess) ** 2))) for guess in (predicted, baseline))
    return {"cv_rmse": error, "baseline_rmse": plain, "cv_r2": 1 - error**2 / y.var()}
