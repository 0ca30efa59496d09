"""What a test would say about the metadata and the design, found out before any job runs."""

from typing import Any

import pandas as pd

from ordiflow.formula import model, quoted
from ordiflow.inference.constraints import require_constrained
from ordiflow.inference.envfit import variables
from ordiflow.inference.hypotheses import Hypothesis, alone, hypotheses, require_replicates
from ordiflow.inference.inputs import Setup, only_groupings, set_up
from ordiflow.inference.pc_regression import require_pca, response_model
from ordiflow.inference.units import unit_question
from ordiflow.model.design import Design
from ordiflow.model.errors import InputError


def check_test(
    method: str, samples: pd.DataFrame, design: Design, *, ordination: str | None = None, **options: Any
) -> pd.DataFrame:
    """Each term's type, degrees of freedom and stratum.

    `ordination` is the method of the ordination that is tested; `constraints` also needs that ordination's
    `formula` and `condition` among the options.
    """
    if ordination and method in ("constraints", "pc_regression"):
        (require_constrained if method == "constraints" else require_pca)(ordination)
    formula = quoted(options["response"]) if "response" in options else options.get("formula")
    setup = set_up([samples.index], samples, formula, design, options.get("missing", "error"))
    planned = _planned(method, formula, setup, options) if formula else []
    columns = dict.fromkeys(column for hypothesis in planned for column in hypothesis.term.columns)
    if question := unit_question(columns, setup.samples, design):
        raise InputError(question)
    rows = [(each.term.label, each.term.kind, each.df, each.stratum.name) for each in planned]
    return pd.DataFrame(rows, columns=["term", "type", "df", "stratum"])


def _planned(method: str, formula: str, setup: Setup, options: dict[str, Any]) -> list[Hypothesis]:
    layout = setup.layout
    if method == "pc_regression":
        fitted = response_model(options["response"], setup, options.get("axes", 2), options.get("folds", 10))
        return [alone(fitted.terms[0], layout)]
    fitted = model(formula, setup.samples)
    if method == "envfit":
        return variables(fitted, layout)
    if method in ("permdisp", "anosim"):
        planned = [alone(grouping.term, layout) for grouping in only_groupings(fitted, method)]
    else:
        conditions = model(options["condition"], setup.samples).terms if options.get("condition") else ()
        planned = hypotheses(fitted.terms, layout, options.get("terms", "marginal"), conditions)
    require_replicates(planned, formula)
    return planned
