"""ANOSIM: whether distances between groups rank higher than those within them."""

import numpy as np
import pandas as pd

from ordiflow.formula import model
from ordiflow.inference.cautions import cautions
from ordiflow.inference.engine import Row, result_table
from ordiflow.inference.hypotheses import Hypothesis, alone, require_replicates
from ordiflow.inference.inputs import NO_DESIGN, Missing, only_groupings, refuse_removed_effects, set_up
from ordiflow.inference.mantel import in_stratum, ranked
from ordiflow.inference.permutations import chance
from ordiflow.inference.spaces import InnerProducts
from ordiflow.model.design import Design
from ordiflow.model.distances import Distances, DistancesLike, as_distances
from ordiflow.model.inference import TestResult
from ordiflow.ordination.clouds import DistanceCloud


def anosim(
    distances: DistancesLike,
    samples: pd.DataFrame,
    formula: str,
    *,
    permutations: int = 999,
    seed: int = 1,
    design: Design = NO_DESIGN,
    missing: Missing = "error",
) -> TestResult:
    """Clarke's R for each category of the formula, as vegan's `anosim`."""
    distances = as_distances(distances)
    refuse_removed_effects(distances.history)
    setup = set_up([distances.samples], samples, formula, design, missing, permutations, seed)
    fitted, distances = model(formula, setup.samples), setup.distances(distances)
    planned = [alone(grouping.term, setup.layout) for grouping in only_groupings(fitted, "anosim")]
    require_replicates(planned, formula)
    table = result_table(_rank_test(hypothesis, distances) for hypothesis in planned)
    return TestResult(
        "anosim",
        {"formula": formula, **setup.parameters},
        table,
        {"samples": len(setup.ids)},
        excluded=setup.excluded,
        findings=cautions(setup, fitted, planned, table),
    )


def _rank_test(hypothesis: Hypothesis, distances: Distances) -> Row:
    if hypothesis.obstacle:
        return hypothesis.description()
    stratum, groups = hypothesis.stratum, hypothesis.labels
    orders, sizes = stratum.shuffler.orders(groups), np.bincount(groups)
    # Read as squared distances, the ranks within a group add up to its size times its sum of squares.
    space = InnerProducts(DistanceCloud.of(ranked(in_stratum(distances, stratum))).gram())
    rank_sums = space.within_groups(groups, orders) @ sizes
    pairs, pairs_within = stratum.size * (stratum.size - 1) / 2, (sizes * (sizes - 1)).sum() / 2
    between = (pairs * (pairs + 1) / 2 - rank_sums) / (pairs - pairs_within)
    r = (between - rank_sums / pairs_within) / (pairs / 2)
    return hypothesis.description() | {"statistic": r[0]} | chance(r, orders.exact)
