"""PERMDISP: whether groups differ in spread."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.formula import Model, model
from ordiflow.inference.cautions import cautions
from ordiflow.inference.engine import Row, f_tests, result_table
from ordiflow.inference.hypotheses import ALIASED, SATURATED, Hypothesis
from ordiflow.inference.inputs import (
    NO_DESIGN,
    Grouping,
    Missing,
    Setup,
    groupings,
    plan_groups,
    refuse_removed_effects,
    set_up,
)
from ordiflow.inference.pairwise import compare_pairs, with_pairs
from ordiflow.inference.plans import each_alone
from ordiflow.inference.spaces import Coordinates, Space, gower
from ordiflow.inference.spread import to_centres, to_others
from ordiflow.inference.strata import Layout
from ordiflow.model.design import Design
from ordiflow.model.distances import DistancesLike, as_distances
from ordiflow.model.errors import require_choice
from ordiflow.model.findings import Finding, Level
from ordiflow.model.inference import ALPHA, TestResult
from ordiflow.model.limits import require_memory
from ordiflow.model.table import Floats
from ordiflow.parallel import without_blas_threads

Center = Literal["median", "centroid"]

# Spatial medians need every axis. Above this, finding those would cost far more than the test.
_MEDIANS_UP_TO = 300
_MATRICES_FOR_MEDIANS = 5
_NO_SPREAD = "the groups are too small or too uniform for their spread to be compared"


def permdisp(
    distances: DistancesLike,
    samples: pd.DataFrame,
    formula: str,
    *,
    center: Center | None = None,
    pairwise: bool = False,
    permutations: int = 999,
    seed: int = 1,
    design: Design = NO_DESIGN,
    missing: Missing = "error",
) -> TestResult:
    """Test whether groups differ in spread.

    Parameters
    ----------
    distances, samples, permutations, seed, design, missing
        As in `permanova`.
    formula
        The category to compare. Each of several terms is tested on its own.
    center
        What `statistic` and `p_vegan` measure distances from, as in vegan's `betadisper`: by default spatial
        medians up to 300 samples, and centroids above.
    pairwise
        Also compare each pair of levels.

    Returns
    -------
    TestResult
        `.table` has a row for each term, and `.spread` each sample's or unit's distances.

    Example
    -------
    >>> of.permdisp(bray, study.samples, "Management", pairwise=True).pairwise
    """
    distances = as_distances(distances)
    refuse_removed_effects(distances.history)
    setup = set_up([distances.samples], samples, formula, design, missing, permutations, seed)
    fitted = model(formula, setup.samples)
    groups, planned = plan_groups(fitted, setup.layout, "permdisp")
    space, center = gower(setup.distances(distances)), _chosen(center, setup)
    spreads = [_Spread.of(space, grouping, setup.layout, center) for grouping in groups]
    table, spread = _tables(spreads, setup)
    result = TestResult(
        "permdisp",
        {"formula": formula, "center": center, **setup.parameters},
        table,
        {"samples": len(setup.ids)},
        spread=spread,
        excluded=setup.excluded,
        findings=(*cautions(setup, fitted, planned, table), *_unequal_spread(table, spread, "note")),
    )
    return with_pairs(
        result, (compare_pairs(each.grouping.levels, each.test) for each in spreads if pairwise)
    )


def with_dispersion(
    result: TestResult,
    space: Space,
    fitted: Model,
    planned: Sequence[Hypothesis],
    setup: Setup,
    center: Center | None = None,
) -> TestResult:
    """Add a PERMDISP for each category that was tested, since groups may differ in spread as in place."""
    tested = [each.term.label for each in planned if each.term.kind == "category" and not each.obstacle]
    if not (groups := [grouping for grouping in groupings(fitted) if grouping.term.label in tested]):
        return result
    if setup.layout.weights is not None:
        # In CCA, spread is that of the profiles themselves, without their weights.
        roots = setup.layout.samples.roots[:, None]
        space, setup = space.mapped(lambda rows: rows / roots), setup.weighted(None)
    center = _chosen(center, setup)
    table, spread = _tables([_Spread.of(space, each, setup.layout, center) for each in groups], setup)
    return result.adding(*_unequal_spread(table, spread, "warning"), dispersion=table, spread=spread)


@dataclass(frozen=True, eq=False)
class _Spread:
    """One grouping's distances, by sample."""

    grouping: Grouping
    layout: Layout
    center: Center
    to_centre: Floats
    to_others: Floats
    pseudo_values: Floats

    @classmethod
    def of(cls, space: Space, grouping: Grouping, layout: Layout, center: Center) -> "_Spread":
        stratum, groups = layout.stratum_of(grouping.term.matrix), grouping.levels.cat.codes.to_numpy(np.intp)
        lengths = to_centres(space, groups, stratum, medians=center == "median")[stratum.observations]
        return cls(grouping, layout, center, lengths, *to_others(space, groups, stratum, layout))

    def test(self, kept: NDArray[np.bool_]) -> Iterator[Row]:
        counted = kept & np.isfinite(self.pseudo_values)
        verdicts = {row["stratum"]: row for row in self._rows(self.pseudo_values, counted, verdict=True)}
        for row in self._rows(self.to_centre, kept, verdict=False):
            verdict = verdicts.get(row["stratum"], {"note": row["note"] or _NO_SPREAD})
            chances = {
                key: verdict[key] for key in verdict.keys() & {"p", "permutations", "exact", "smallest_p"}
            }
            note = _NO_SPREAD if verdict["note"] in (ALIASED, SATURATED) else verdict["note"]
            row.pop("r2_stratum", None)
            yield row | chances | {"center": self.center, "note": note}

    def frame(self, samples: pd.DataFrame) -> pd.DataFrame:
        stratum = self.layout.stratum_of(self.grouping.term.matrix)
        first, levels = stratum.representatives(), self.grouping.levels
        names = samples[stratum.unit] if stratum.unit else samples.index
        columns = {
            "term": self.grouping.term.label,
            "id": [name if isinstance(name, str) else f"{name:.12g}" for name in np.asarray(names)[first]],
            "group": levels.to_numpy()[first],
            "distance": self.to_centre[first],
            "to_others": np.bincount(stratum.observations, self.to_others)
            / np.bincount(stratum.observations),
        }
        return pd.DataFrame(columns).iloc[np.argsort(levels.cat.codes.to_numpy()[first], kind="stable")]

    def _rows(self, values: Floats, kept: NDArray[np.bool_], *, verdict: bool) -> list[Row]:
        if not kept.any():
            return []
        term, layout, values = self.grouping.term, self.layout, values[kept]
        if not kept.all():
            term, layout = replace(term, matrix=term.matrix[kept]), layout.take(kept)
        planned, centred = each_alone([term], layout), values - values.mean()
        if np.abs(centred).max() <= 1e-9 * np.abs(values).max():
            return [each.description() | {"note": _NO_SPREAD} for each in planned]
        return f_tests(planned, Coordinates(centred[:, None]), verdict=verdict, ordinary=not verdict)


def _chosen(center: Center | None, setup: Setup) -> Center:
    center = center or ("median" if len(setup.ids) <= _MEDIANS_UP_TO else "centroid")
    require_choice("center", center, Center)
    if center == "median":
        require_memory(len(setup.ids), _MATRICES_FOR_MEDIANS, "permdisp with `center: median`")
    return center


def _tables(spreads: Sequence[_Spread], setup: Setup) -> tuple[pd.DataFrame, pd.DataFrame]:
    everyone = np.ones(len(setup.ids), bool)
    with without_blas_threads():
        table = result_table(row for each in spreads for row in each.test(everyone))
    return table, pd.concat([each.frame(setup.samples) for each in spreads], ignore_index=True)


def _unequal_spread(table: pd.DataFrame, spread: pd.DataFrame, level: Level) -> Iterator[Finding]:
    for term, p in table[table["p"] <= ALPHA].groupby("term", sort=False)["p"].min().items():
        means = spread[spread["term"] == term].groupby("group", sort=False)["to_others"].mean().round(12)
        message = (
            f"The levels of '{term}' differ in spread: samples are most alike within '{means.idxmin()}' and "
            f"least within '{means.idxmax()}' (mean distance {means.min():.3g} against {means.max():.3g}; "
            f"PERMDISP, p = {p:.2g}). So the groups differ in how much they vary, whether or not their "
            "centres differ. Report both results."
        )
        yield Finding("dispersion_differs", level, message, (str(term),), kind="tests")
