"""The permutation test of a model's terms, which PERMANOVA, PERMDISP, envfit and the others share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from ordiflow.inference import wide
from ordiflow.inference.centroids import compared_points
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.one_way import within_groups
from ordiflow.inference.ordinary.refits import refitted_sums
from ordiflow.inference.ordinary.trials import Trial, conditional
from ordiflow.inference.permutations import Orders, chance
from ordiflow.inference.precision import Precision, on_one_scale
from ordiflow.inference.robust import PermutedSums, Residuals
from ordiflow.inference.scatter import excess_scatter
from ordiflow.inference.spaces import Space, sum_of_squares, sums_of_squares
from ordiflow.model.table import Floats

Row: TypeAlias = dict[str, Any]

_ALWAYS = ("term", "df", "df_residual", "stratum", "r2", "statistic", "p", "permutations")
_WHERE_THEY_APPLY = ("r2_stratum", "f2", "p_vegan", "omega2", "correlation", "center", "scope")
REPLICATION = ("type", "independent_n", "levels", "smallest_group", "largest_group", "overlap")
_HOW = ("n", "exact", "smallest_p", "permuted", "adjusted_for", "note")
_DEFAULTS = {"permutations": 0, "exact": False, "adjusted_for": "", "note": ""}


class _Forms(NamedTuple):
    """The points' inner products along a model's columns, for each order: a verdict finds them on its way."""

    values: Floats
    precision: Precision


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
    space = stratum.space(samples)
    adjusted = {each: pair for each in family if verdict and (pair := compared_points(each, samples))}
    if first.is_one_way and not adjusted:
        return {first: _one_way(first, space, total, verdict)}
    rows: dict[Hypothesis, Row] = {each: {} for each in family}
    for each, (points, added_noise) in adjusted.items():
        rows |= _verdicts([each], points, total, added_noise)[0]
    shared = None
    if plain := [each for each in family if verdict and each not in adjusted]:
        points = samples.mapped(stratum.averaging(in_cells=True)) if stratum.has_blocks else space
        found, forms = _verdicts(plain, points, total)
        rows |= found
        # Without blocks or weights, both tests permute the same columns in the same orders.
        shared = forms if plain[0] is first and not (stratum.has_blocks or stratum.is_weighted) else None
    # Weighted residuals cannot quite be exchanged; the predictors' can, where all spreads are equal.
    floors = {each: conditional(each, space) for each in family if verdict and stratum.is_weighted}
    trials = {
        each: vegan.get(each) or floors.get(each) or conditional(each, space) for each in family if ordinary
    }
    results = _ordinary(list(dict.fromkeys([*trials.values(), *floors.values()])), space, total, shared)
    for each, trial in floors.items():
        rows[each]["p"] = np.maximum(rows[each]["p"], results[trial]["p_vegan"])
    return rows | {each: rows[each] | results[trial] for each, trial in trials.items()}


def _verdicts(
    family: Sequence[Hypothesis], space: Space, total: float, added_noise: float = 0
) -> tuple[dict[Hypothesis, Row], _Forms | None]:
    first, stratum = family[0], family[0].stratum
    # Places that differ in weight are not alike, whatever their labels.
    orders = stratum.shuffler.orders(np.arange(stratum.size) if stratum.is_weighted else first.labels)

    def fractions(sums: Floats) -> Floats:
        sums[:, 1:, 0] += added_noise / first.sandwich.contrasts.shape[1]
        explained, unbiased, positive = sums.transpose(1, 0, 2)
        return np.array([explained - unbiased + positive, positive])

    if wide.is_wide(first):
        residuals, shared, precision = Residuals.of(space, first.sandwich.model), None, Precision(total)
        sums = np.array([wide.verdict_sums(each, residuals, orders) for each in family])
    else:
        permuted, precision = PermutedSums(family, space), Precision.quickest(total, space, orders)
        sums, forms = permuted(orders, precision.dtype)
        residuals, shared = permuted.residuals, _Forms(forms, precision)
    excess = [excess_scatter(each, residuals) for each in family]
    f2 = precision.ratios(fractions(sums), lambda close: fractions(permuted(close).sums), orders, excess)
    rows = [_verdict_row(*each, orders) for each in zip(f2, excess, strict=True)]
    return dict(zip(family, rows, strict=True)), shared


def _ordinary(trials: Sequence[Trial], space: Space, total: float, shared: _Forms | None) -> dict[Trial, Row]:
    if not trials:
        return {}
    first, own_total = trials[0].hypothesis, sum_of_squares(space)
    orders = first.stratum.shuffler.orders(first.labels)
    # No permutation changes the sum of what is fitted and what is left.
    in_play = np.array([[own_total - trial.removed(space)] for trial in trials])

    def fractions(some: Orders, forms: Floats | None = None) -> Floats:
        if all(wide.is_wide(each.hypothesis) and not each.holds_reduced for each in trials):
            found = np.array([wide.ordinary_sums(each, space, some) for each in trials])
        else:
            found = refitted_sums(trials, space, some, forms)
        explained, fitted = found.transpose(1, 0, 2)
        return np.array([explained, in_play - fitted])

    forms, precision = shared or (None, Precision(total))
    ratios = precision.ratios(sums := fractions(orders, forms), fractions, orders)
    shares = sums[0, :, 0] / max(own_total, precision.floor)
    return {
        trial: _ordinary_row(trial.hypothesis, found, share, orders)
        for trial, found, share in zip(trials, ratios, shares, strict=True)
    }


def _one_way(hypothesis: Hypothesis, space: Space, total: float, verdict: bool) -> Row:
    """Both tests need only each group's sum of squares."""
    groups, own_total = hypothesis.labels, sum_of_squares(space)
    orders, members = hypothesis.stratum.shuffler.orders(groups), np.unique(groups, return_index=True)[1]
    weights = np.array([np.ones(len(members)), hypothesis.sandwich.positive[members]])
    precision = Precision.quickest(total, space, orders)
    excess = excess_scatter(hypothesis, Residuals.of(space, hypothesis.full)) if verdict else 1

    def fractions(some: Orders, dtype: DTypeLike = float) -> Floats:
        within = within_groups(space, groups, some, dtype)
        return np.array([[own_total - within.sum(axis=1)] * 2, weights @ within.T])

    sums = fractions(orders, precision.dtype)
    pooled, f2 = precision.ratios(sums, fractions, orders, [1, excess])
    row = _ordinary_row(hypothesis, pooled, sums[0, 0, 0] / max(own_total, precision.floor), orders)
    return row | _verdict_row(f2, excess, orders) if verdict else row


def _verdict_row(f2: Floats, excess: float, orders: Orders) -> Row:
    f2 = f2[~np.isnan(f2)]
    return {"f2": f2[0]} | chance(on_one_scale(f2, excess), orders.exact)


def _ordinary_row(hypothesis: Hypothesis, ratios: Floats, share: float, orders: Orders) -> Row:
    f = ratios * hypothesis.df_residual / (1 if hypothesis.leading_axis else hypothesis.df)
    row = {"statistic": f[0], "df_residual": hypothesis.df_residual, "p_vegan": chance(f, orders.exact)["p"]}
    return row | {"r2_stratum": share} if hypothesis.layout.has_repeats else row
