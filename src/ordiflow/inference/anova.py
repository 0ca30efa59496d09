"""Analysis of variance of one number for each sample, by the permutation engine."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ordiflow.formula import Model, columns_of, is_category, metadata_for, model, quoted
from ordiflow.inference.autocorrelation import spatial_residuals
from ordiflow.inference.cautions import cautions
from ordiflow.inference.checks import check_terms
from ordiflow.inference.effects import Fit, contrasts_of
from ordiflow.inference.engine import f_tests, result_table, with_omega2
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.inputs import NO_DESIGN, Missing, Setup, refuse_removed_effects, set_up
from ordiflow.inference.ordinary.as_vegan import term_trials
from ordiflow.inference.pairwise import refitted_pairs, with_pairs
from ordiflow.inference.plans import TermOrder, hypotheses, require_replicates
from ordiflow.inference.spaces import Coordinates
from ordiflow.model.design import Design
from ordiflow.model.errors import InputError, require_choice, some, suggestion
from ordiflow.model.findings import Exclusion
from ordiflow.model.flaws import refuse_flawed
from ordiflow.model.inference import TestResult
from ordiflow.model.measure import Measure
from ordiflow.model.request import Request
from ordiflow.model.table import Floats
from ordiflow.parallel import without_blas_threads

_FIGURES = ["effect", "std_error", "low", "high", "effect_df"]
# Values that differ by less than this share of their size differ by rounding alone.
_ROUNDING = 1e-13


def anova(
    response: str | pd.Series | Measure,
    samples: pd.DataFrame,
    formula: str,
    *,
    terms: TermOrder = "marginal",
    pairwise: bool = False,
    permutations: int = 999,
    seed: int = 1,
    design: Design = NO_DESIGN,
    missing: Missing = "error",
) -> TestResult:
    """Test whether each term of a formula explains a number, and estimate by how much.

    Parameters
    ----------
    response
        A result of `measure`, the name of a numeric column of `samples`, or a Series by sample.
    samples
        The metadata, with the sample ids as its index.
    formula
        Its columns, joined by + * : / and parentheses.
    terms
        Adjust each term for all terms that do not contain it ("marginal"), or for those before it.
    pairwise
        Also compare each pair of levels of each category.
    permutations, seed
        How many random permutations to draw, and from which seed. A small design is enumerated instead.
    design
        The units and blocks that the test must respect.
    missing
        "drop_samples" leaves out the samples that lack the response or a value of a term.

    Returns
    -------
    TestResult
        `.table` has a row for each term in each stratum; `statistic` is the F of R's `lm` if samples are
        independent. `.effects` and `.pairwise` give differences and slopes in the response's own units, with
        95% intervals.

    Example
    -------
    >>> of.anova(of.measure(table, "shannon"), samples, "Management + A1").effects
    """
    require_choice("terms", terms, TermOrder)
    name, samples, unmeasured = _as_column(response, samples)
    setup = _set_up(name, samples, formula, design, missing, permutations, seed)
    fitted, values = model(formula, setup.samples), setup.samples[[name]].to_numpy(float)
    with without_blas_threads():
        planned = hypotheses(fitted.terms, setup.layout, terms)
        require_replicates(planned, formula)
        table = result_table(map(with_omega2, f_tests(planned, _centred(values), vegan=term_trials(planned))))
        fits = [Fit(each, values - values.mean()) for each in planned if not each.obstacle]
        result = TestResult(
            "anova",
            {"response": name, "formula": formula, "terms": terms, **setup.parameters},
            table,
            {"samples": len(values), "mean": values.mean(), "standard_deviation": values.std(ddof=1)},
            excluded=(*unmeasured, *setup.excluded),
            findings=cautions(setup, fitted, planned, table)
            + spatial_residuals(
                _centred(values), fitted.terms, setup, lambda term: f"formula: {term} + {formula}"
            ),
            effects=_effects(fits, fitted),
        )
        return with_pairs(result, _pairs(values, fitted, planned, terms, fits) if pairwise else ())


def check_anova(request: Request) -> pd.DataFrame:
    response, formula, missing = (request.options[key] for key in ("response", "formula", "missing"))
    setup = _set_up(response, request.samples, formula, request.design, missing)
    return check_terms(replace(request, samples=setup.samples))


def _as_column(
    response: str | pd.Series | Measure, samples: pd.DataFrame
) -> tuple[str, pd.DataFrame, tuple[Exclusion, ...]]:
    """The response's name, the metadata that hold it, and the samples that a measure has no value for."""
    if isinstance(response, str):
        return response, samples, ()
    unmeasured: tuple[Exclusion, ...] = ()
    if isinstance(response, Measure):
        refuse_removed_effects(response.history)
        response, unmeasured = response.tested.rename(response.method), response.untested
    if not isinstance(response, pd.Series):
        raise InputError("response: expected a measure, a Series by sample, or the name of a column.")
    name = "response" if response.name is None else str(response.name)
    metadata = metadata_for(samples, response.index.astype(str))
    return name, metadata.assign(**{name: response.array}), unmeasured


def _set_up(
    response: str,
    samples: pd.DataFrame,
    formula: str,
    design: Design,
    missing: Missing,
    permutations: int = 0,
    seed: int = 1,
) -> Setup:
    refuse_flawed(samples, [response])
    if response in columns_of(formula):
        raise InputError(f"formula '{formula}': '{response}' is the response. Take it out of the formula.")
    ids, both = samples.index.astype(str), f"{formula} + {quoted(response)}"
    setup = set_up([ids], samples, both, design, missing, permutations, seed)
    if response not in setup.samples:
        raise InputError(
            f"response: there is no measure or column '{response}'. {suggestion(response, setup.samples)}"
        )
    if is_category(column := setup.samples[response]):
        raise InputError(
            f"response: anova needs numbers, but '{response}' holds categories "
            f"({some(column.cat.categories)}). Name a measure or a numeric column."
        )
    if not (known := np.isfinite(column)).all():
        raise InputError(
            f"response: '{response}' has no finite value for {some(column.index[~known])}. Fill it in, or "
            "leave out those that lack it with `missing: drop_samples`."
        )
    if np.ptp(column) <= _ROUNDING * column.abs().max():
        raise InputError(
            f"response: '{response}' is {column.iloc[0]:g} in every sample, so there is nothing to test. "
            "Remove the test, or check the filters."
        )
    return setup


def _centred(values: Floats) -> Coordinates:
    return Coordinates(values - values.mean())


def _effects(fits: Sequence[Fit], fitted: Model) -> pd.DataFrame:
    rows = []
    for fit in fits:
        names, contrasts = contrasts_of(fit.hypothesis, fitted.terms)
        where = fit.hypothesis.term.label, fit.hypothesis.stratum.name
        rows += [(*where, name, *row) for name, row in zip(names, _figures(fit, contrasts), strict=True)]
    return pd.DataFrame(rows, columns=["term", "stratum", "coefficient", *_FIGURES])


def _figures(fit: Fit, contrasts: Floats) -> Floats:
    found = fit.effects(contrasts)
    return np.hstack([found.estimates, found.errors, *found.interval, found.df])


def _pairs(
    values: Floats, fitted: Model, planned: Sequence[Hypothesis], order: TermOrder, fits: Sequence[Fit]
) -> Iterator[pd.DataFrame]:
    """Each pair's test, with the second level's mean less the first's in the model of all samples."""
    fit_of = {(fit.hypothesis.term.label, fit.hypothesis.stratum.name): fit for fit in fits}
    for table in refitted_pairs(fitted, planned, order, lambda kept: _centred(values[kept])):
        table[_FIGURES] = np.nan
        for where, pairs in table.groupby(["term", "stratum"]):
            if fit := fit_of.get(where):
                levels = fitted.data[where[0]].cat.categories
                contrasts = contrasts_of(fit.hypothesis, fitted.terms)[1]
                means = np.hstack([np.zeros((len(contrasts), 1)), contrasts])
                first, second = (means[:, levels.get_indexer(pairs[side])] for side in ("first", "second"))
                table.loc[pairs.index, _FIGURES] = _figures(fit, second - first)
        yield table
