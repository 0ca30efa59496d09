"""PERMANOVA, with the companions that a verdict needs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ordiflow.formula import model
from ordiflow.inference.autocorrelation import spatial_residuals
from ordiflow.inference.bases import basis
from ordiflow.inference.cautions import cautions
from ordiflow.inference.engine import f_tests, result_table, with_omega2
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.inputs import NO_DESIGN, Missing, Setup, refuse_removed_effects, set_up
from ordiflow.inference.ordinary.as_vegan import term_trials
from ordiflow.inference.pairwise import refitted_pairs, with_pairs
from ordiflow.inference.permdisp import Center, with_dispersion
from ordiflow.inference.plans import TermOrder, hypotheses, require_replicates
from ordiflow.inference.spaces import Space, gower, sum_of_squares
from ordiflow.inference.within_between import within_and_between
from ordiflow.model.design import Design
from ordiflow.model.distances import DistancesLike, as_distances
from ordiflow.model.errors import InputError, require_choice
from ordiflow.model.inference import ALPHA, TestResult
from ordiflow.model.limits import MANY_SAMPLES
from ordiflow.model.table import Floats
from ordiflow.parallel import without_blas_threads


def permanova(
    distances: DistancesLike,
    samples: pd.DataFrame,
    formula: str,
    *,
    terms: TermOrder = "marginal",
    pairwise: bool = False,
    center: Center | None = None,
    sensitivity: bool | None = None,
    alternatives: Mapping[str, DistancesLike] | None = None,
    permutations: int = 999,
    seed: int = 1,
    design: Design = NO_DESIGN,
    missing: Missing = "error",
) -> TestResult:
    """Test whether each term of a formula explains some of the distances.

    Parameters
    ----------
    distances
        From `distance`, or a square DataFrame.
    samples
        The metadata, with the sample ids as its index.
    formula
        Its columns, joined by + * : / and parentheses.
    terms
        Adjust each term for all terms that do not contain it ("marginal"), or for those before it.
    pairwise
        Also compare each pair of levels of each category.
    center
        For the PERMDISP that accompanies each category; see `permdisp`.
    sensitivity, alternatives
        Repeat the test on these other distances: by default, up to 2,000 samples.
    permutations, seed
        How many random permutations to draw, and from which seed. A small design is enumerated instead.
    design
        The units and blocks that the test must respect.
    missing
        "drop_samples" leaves out the samples that lack a value of a term.

    Returns
    -------
    TestResult
        `.table` has a row for each term in each stratum. `r2`, `statistic` and `p_vegan` are those of vegan's
        `adonis2` if samples are independent; `p` also holds under unequal spread and correlated visits.

    Example
    -------
    >>> of.permanova(bray, samples, "Management + A1", pairwise=True).pairwise
    >>> ditches = of.read("data/pyrifos/table.tsv", samples="data/pyrifos/samples.tsv")
    >>> changes = of.distance(ditches.table, "euclidean")
    >>> of.permanova(changes, ditches.samples, "dose * week", design=of.Design(unit="ditch")).table
    """
    require_choice("terms", terms, TermOrder)
    distances = as_distances(distances)
    refuse_removed_effects(distances.history)
    setup = set_up([distances.samples], samples, formula, design, missing, permutations, seed)
    fitted, distances = model(formula, setup.samples), setup.distances(distances)
    with without_blas_threads():
        planned = hypotheses(fitted.terms, setup.layout, terms)
        columns = basis(fitted.terms, setup.layout.samples)
        require_replicates(planned, formula)
        is_one_way = not setup.layout.has_repeats and all(each.is_one_way for each in planned)
        space = gower(distances, columns, is_one_way=is_one_way)
        table = _test_all(planned, space)
    result = TestResult(
        "permanova",
        {"formula": formula, "terms": terms, **setup.parameters},
        table,
        _whole_model(columns, setup, space),
        excluded=setup.excluded,
        findings=cautions(setup, fitted, planned, table)
        + spatial_residuals(space, fitted.terms, setup, lambda term: f"formula: {term} + {formula}"),
        within_between=within_and_between(distances, fitted, setup.layout.units),
    )
    result = with_dispersion(result, space, fitted, planned, setup, center)
    if pairwise:
        pairs = refitted_pairs(
            fitted, planned, terms, lambda kept: gower(distances.take(np.flatnonzero(kept)))
        )
        result = with_pairs(result, pairs)
    if alternatives and sensitivity is None and len(setup.ids) > MANY_SAMPLES:
        return replace(result, statistics={**result.statistics, "sensitivity_skipped": True})
    if alternatives and sensitivity is not False:
        return result.adding(sensitivity=_sensitivity(alternatives, setup, formula, terms, table))
    return result


def _test_all(planned: Sequence[Hypothesis], space: Space) -> pd.DataFrame:
    return result_table(map(with_omega2, f_tests(planned, space, vegan=term_trials(planned))))


def _whole_model(columns: Floats, setup: Setup, space: Space) -> dict[str, float]:
    (n, df), r2 = columns.shape, sum_of_squares(space, columns) / sum_of_squares(space)
    figures = {"samples": n, "model_df": df, "model_r2": r2}
    if not setup.layout.has_repeats and r2 < 1:
        figures["model_f"] = (r2 / df) / ((1 - r2) / (n - 1 - df))
    return figures


def _sensitivity(
    alternatives: Mapping[str, DistancesLike], setup: Setup, formula: str, order: TermOrder, own: pd.DataFrame
) -> pd.DataFrame:
    """The test on each other distance, with the same permutations where the samples are the same."""
    layout, tables = setup.layout, []
    significant = own.set_index(["term", "stratum"])["p"] <= ALPHA
    for name in sorted(alternatives):
        try:
            other = as_distances(alternatives[name])
            refuse_removed_effects(other.history)
            ids = [setup.ids, other.samples]
            shared = set_up(
                ids, setup.samples, formula, layout.design, "error", layout.permutations, layout.seed
            )
            planned = hypotheses(model(formula, shared.samples).terms, shared.layout, order)
            table = _test_all(planned, gower(shared.distances(other)))
        except InputError as error:
            table = result_table(
                {"term": t, "stratum": s, "note": error.problems[0]} for t, s in significant.index
            )
        table.insert(0, "distance", name)
        rows = pd.MultiIndex.from_frame(table[["term", "stratum"]])
        same = (table["p"] <= ALPHA) == significant.reindex(rows, fill_value=False).to_numpy()
        tables.append(table.assign(same_verdict=same.astype("boolean").where(table["p"].notna())))
    return pd.concat(tables, ignore_index=True)
