"""The permutation test of a model's terms, which PERMANOVA, PERMDISP, envfit and the others share."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from ordiflow.inference.centroids import compared_points
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.ordinary.trials import Trial, conditional
from ordiflow.inference.ratios import Row as Row
from ordiflow.inference.ratios import one_way_row, ordinary_rows, verdict_rows
from ordiflow.inference.spaces import Space, sum_of_squares, sums_of_squares

_ALWAYS = ("term", "df", "df_residual", "stratum", "r2", "statistic", "p", "permutations")
_WHERE_THEY_APPLY = ("r2_stratum", "f2", "p_vegan", "omega2", "correlation", "center", "scope")
REPLICATION = ("type", "independent_n", "levels", "smallest_group", "largest_group", "overlap")
_HOW = ("n", "exact", "smallest_p", "permuted", "adjusted_for", "note")
_DEFAULTS = {"permutations": 0, "exact": False, "adjusted_for": "", "note": ""}


def f_tests(
    planned: Sequence[Hypothesis],
    space: Space,
    *,
    vegan: Mapping[Hypothesis, Trial] | None = None,
    verdict: bool = True,
    ordinary: bool = True,
) -> list[Row]:
    """One row for each hypothesis.

    The `verdict` gives `f2` and `p`, and the `ordinary` test `statistic` and `p_vegan`; the latter permutes
    residuals too, unless `vegan` has a trial for it.
    """
    total = sum_of_squares(space)
    if total <= 0:
        return [each.description() | {"note": "the samples are identical"} for each in planned]
    explained = sums_of_squares(space, [each.among_samples() for each in planned])
    rows = {
        each: each.description() | {"r2": ss / total} for each, ss in zip(planned, explained, strict=True)
    }
    for family in _families(each for each in planned if not each.obstacle):
        found = _test_family(family, space, vegan or {}, verdict, ordinary)
        rows |= {each: rows[each] | found[each] for each in family}
    return list(rows.values())


def guarded(row: Row, hypothesis: Hypothesis, space: Space) -> Row:
    """For a test with a statistic of its own, which unequal spread or correlated visits can raise alone.

    Its p is kept as `p_vegan`, and counts only as far as F₂ bears it out.
    """
    guard = f_tests([hypothesis], space, ordinary=False)[0]
    if "p" not in guard:
        return row | {"p": np.nan, "p_vegan": row["p"], "note": guard["note"]}
    return (
        row | {"p_vegan": row["p"]} | {key: np.maximum(row[key], guard[key]) for key in ("p", "smallest_p")}
    )


def joint_p(rows: Iterable[Row], key: str = "p") -> float:
    """For an effect in any of these rows, such as the strata of one term; by Bonferroni's rule."""
    found = [row[key] for row in rows if key in row]
    return float(min(1, min(found) * len(found))) if found else np.nan


def with_omega2(row: Row) -> Row:
    """ω² = (SS − df MS) / (total + MS), with the error mean square MS of the term's own stratum."""
    if not row.get("statistic"):
        return row
    error = row["r2"] / (row["df"] * row["statistic"])
    return row | {"omega2": (row["r2"] - row["df"] * error) / (1 + error)}


def result_table(rows: Iterable[Row]) -> pd.DataFrame:
    filled = [_DEFAULTS | row for row in rows]
    names = [
        name
        for name in (*_ALWAYS, *_WHERE_THEY_APPLY, *REPLICATION, *_HOW)
        if name in (*_ALWAYS, *_HOW) or any(name in row for row in filled)
    ]
    return pd.DataFrame({name: [row.get(name, np.nan) for row in filled] for name in names})


def _families(planned: Iterable[Hypothesis]) -> list[list[Hypothesis]]:
    """Those about the same model in the same stratum, which can share their permutations."""
    families: list[list[Hypothesis]] = []
    for hypothesis in planned:
        if kin := next((family for family in families if hypothesis.shares_model(family[0])), None):
            kin.append(hypothesis)
        else:
            families.append([hypothesis])
    return families


def _test_family(
    family: Sequence[Hypothesis],
    samples: Space,
    vegan: Mapping[Hypothesis, Trial],
    verdict: bool,
    ordinary: bool,
) -> dict[Hypothesis, Row]:
    first, stratum, total = family[0], family[0].stratum, sum_of_squares(samples)
    judged, space = family if verdict else (), stratum.space(samples)
    adjusted = {each: pair for each in judged if (pair := compared_points(each, samples))}
    if first.is_one_way and not adjusted:
        return {first: one_way_row(first, space, total, verdict)}

    rows: dict[Hypothesis, Row] = {each: {} for each in family}
    for each, (points, added_noise) in adjusted.items():
        rows |= verdict_rows([each], points, total, added_noise)[0]
    forms = None
    if plain := [each for each in judged if each not in adjusted]:
        points = samples.mapped(stratum.averaging(in_cells=True)) if stratum.has_blocks else space
        found, forms = verdict_rows(plain, points, total)
        rows |= found
    # Without these, both tests permute the same columns in the same orders, and share their products.
    if stratum.has_blocks or stratum.is_weighted or first in adjusted:
        forms = None

    # Weighted residuals cannot quite be exchanged; the predictors' can, where all spreads are equal.
    floors = {each: conditional(each, space) for each in judged if stratum.is_weighted}
    known = {**floors, **vegan}
    trials = {each: known.get(each) or conditional(each, space) for each in family if ordinary}
    results = ordinary_rows(list(dict.fromkeys([*trials.values(), *floors.values()])), space, total, forms)
    for each, trial in floors.items():
        rows[each]["p"] = np.maximum(rows[each]["p"], results[trial]["p_vegan"])
    return rows | {each: rows[each] | results[trial] for each, trial in trials.items()}
