"""What a test would say about the metadata and the design, found out before any job runs."""

from dataclasses import replace

import pandas as pd

from ordiflow.formula import model, quoted, terms_of
from ordiflow.inference.constraints import require_constrained
from ordiflow.inference.envfit import variables
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.inputs import Setup, plan_groups, set_up
from ordiflow.inference.partition import all_terms, models_of, unique
from ordiflow.inference.pc_regression import require_pca, response_model
from ordiflow.inference.plans import alone, hypotheses, require_replicates
from ordiflow.inference.prc import crossed_levels, effects
from ordiflow.inference.selection import testable_wholes
from ordiflow.inference.units import unit_question
from ordiflow.model.errors import InputError
from ordiflow.model.request import Request
from ordiflow.ordination.checks import check_ordination


def check_terms(request: Request) -> pd.DataFrame:
    """For a test that adjusts terms for each other, or has no formula."""
    setup = _set_up(request, formula := request.options.get("formula"))
    planned = _adjusted_terms(request, setup) if formula else []
    require_replicates(planned, formula or "")
    return _described(planned, setup)


def check_groups(request: Request) -> pd.DataFrame:
    setup = _set_up(request, formula := request.options["formula"])
    _, planned = plan_groups(model(formula, setup.samples), setup.layout, request.method.name)
    return _described(planned, setup)


def check_variables(request: Request) -> pd.DataFrame:
    setup = _set_up(request, formula := request.options["formula"])
    return _described(variables(model(formula, setup.samples), setup.layout), setup)


def check_constraints(request: Request) -> pd.DataFrame:
    assert request.ordination
    require_constrained(request.ordination.method.name)
    return check_terms(replace(request, options={**request.ordination.options, **request.options}))


def check_constrained(request: Request) -> None:
    check_ordination(request)
    if request.options.get("select"):
        setup = _set_up(request, request.options["formula"])
        _described(testable_wholes(_adjusted_terms(request, setup)), setup)


def check_curves(request: Request) -> None:
    treatment, time = request.options["treatment"], request.options["time"]
    levels = replace(request, samples=crossed_levels(request.samples, treatment, time))
    setup = _set_up(levels, quoted(treatment))
    _described(effects(setup, treatment, time), setup)


def check_sets(request: Request) -> pd.DataFrame:
    sets = request.options["sets"]
    setup = _set_up(request, all_terms(sets))
    models = models_of(sets, setup)
    return _described([each for name in sets for each in unique(name, models, setup.layout)], setup)


def check_response(request: Request) -> pd.DataFrame:
    assert request.ordination
    require_pca(request.ordination.method.name)
    response, axes, folds = (request.options[key] for key in ("response", "axes", "folds"))
    setup = _set_up(request, quoted(response))
    return _described([alone(response_model(response, setup, axes, folds).terms[0], setup.layout)], setup)


def _set_up(request: Request, formula: str | None) -> Setup:
    missing = request.options.get("missing", "error")
    return set_up([request.samples.index], request.samples, formula, request.design, missing)


def _adjusted_terms(request: Request, setup: Setup) -> list[Hypothesis]:
    conditions = terms_of(request.options.get("condition"), setup.samples)
    terms = model(request.options["formula"], setup.samples).terms
    return hypotheses(terms, setup.layout, request.options.get("terms", "marginal"), conditions)


def _described(planned: list[Hypothesis], setup: Setup) -> pd.DataFrame:
    """Each term's type, degrees of freedom and stratum. It raises if the unit of sampling is in doubt."""
    columns = dict.fromkeys(column for hypothesis in planned for column in hypothesis.term.columns)
    if question := unit_question(columns, setup.samples, setup.layout.design):
        raise InputError(question)
    rows = [(each.term.label, each.term.kind, each.df, each.stratum.name) for each in planned]
    return pd.DataFrame(rows, columns=["term", "type", "df", "stratum"])
