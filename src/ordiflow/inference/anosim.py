"""ANOSIM: whether distances between groups rank higher than those within them."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.formula import Term, model
from ordiflow.inference.cautions import cautions
from ordiflow.inference.engine import Row, f_tests, guarded, result_table
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.inputs import (
    NO_DESIGN,
    Missing,
    plan_groups,
    refuse_removed_effects,
    set_up,
)
from ordiflow.inference.mantel import in_stratum, ranked
from ordiflow.inference.one_way import within_groups
from ordiflow.inference.pairwise import compare_pairs, with_pairs
from ordiflow.inference.permutations import chance
from ordiflow.inference.plans import each_alone
from ordiflow.inference.spaces import InnerProducts, gower
from ordiflow.model.design import Design
from ordiflow.model.distances import Distances, DistancesLike, as_distances
from ordiflow.model.inference import TestResult
from ordiflow.ordination.clouds import DistanceCloud


def anosim(
    distances: DistancesLike,
    samples: pd.DataFrame,
    formula: str,
    *,
    pairwise: bool = False,
    permutations: int = 999,
    seed: int = 1,
    design: Design = NO_DESIGN,
    missing: Missing = "error",
) -> TestResult:
    """Test whether distances between groups rank higher than those within them.

    Parameters
    ----------
    distances, samples, pairwise, permutations, seed, design, missing
        As in `permanova`.
    formula
        The category to compare. Each of several terms is tested on its own.

    Returns
    -------
    TestResult
        In `.table`, `statistic` is Clarke's R and `p_vegan` its p-value, as in vegan's `anosim`. Unequal
        spread alone raises R, so `p` is never below PERMANOVA's.

    Example
    -------
    >>> of.anosim(bray, study.samples, "Management").table
    """
    distances = as_distances(distances)
    refuse_removed_effects(distances.history)
    setup = set_up([distances.samples], samples, formula, design, missing, permutations, seed)
    fitted, distances = model(formula, setup.samples), setup.distances(distances)
    groups, planned = plan_groups(fitted, setup.layout, "anosim")

    def of_pair(term: Term, kept: NDArray[np.bool_]) -> list[Row]:
        own = each_alone([replace(term, matrix=term.matrix[kept])], setup.layout.take(kept))
        return [_test(hypothesis, distances.take(np.flatnonzero(kept))) for hypothesis in own]

    table = result_table(_test(hypothesis, distances) for hypothesis in planned)
    result = TestResult(
        "anosim",
        {"formula": formula, **setup.parameters},
        table,
        {"samples": len(setup.ids)},
        excluded=setup.excluded,
        findings=cautions(setup, fitted, planned, table),
    )
    pairs = (compare_pairs(each.levels, partial(of_pair, each.term)) for each in groups if pairwise)
    return with_pairs(result, pairs)


def _test(hypothesis: Hypothesis, distances: Distances) -> Row:
    if hypothesis.obstacle:
        return hypothesis.description()
    if hypothesis.labels.max() != hypothesis.df and hypothesis.stratum.pooling is not None:
        # Units that differ in their shares of the levels form no groups whose distances could be ranked.
        return f_tests([hypothesis], gower(distances), ordinary=False)[0]
    return guarded(_rank_test(hypothesis, distances), hypothesis, gower(distances))


def _rank_test(hypothesis: Hypothesis, distances: Distances) -> Row:
    stratum, groups = hypothesis.stratum, hypothesis.labels
    orders, sizes = stratum.shuffler.orders(groups), np.bincount(groups)
    # Read as squared distances, the ranks within a group add up to its size times its sum of squares.
    space = InnerProducts(DistanceCloud.of(ranked(in_stratum(distances, stratum))).gram())
    rank_sums = within_groups(space, groups, orders) @ sizes
    pairs, pairs_within = stratum.size * (stratum.size - 1) / 2, (sizes * (sizes - 1)).sum() / 2
    between = (pairs * (pairs + 1) / 2 - rank_sums) / (pairs - pairs_within)
    r = (between - rank_sums / pairs_within) / (pairs / 2)
    return hypothesis.description() | {"statistic": r[0]} | chance(r, orders.exact)
