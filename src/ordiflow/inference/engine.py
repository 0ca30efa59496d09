"""The permutation F test, which PERMANOVA, PERMDISP, envfit and the others share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.permutations import Orders, chance
from ordiflow.inference.refits import permuted_sums
from ordiflow.inference.spaces import Space, sum_of_squares, within_groups
from ordiflow.inference.trials import Trial, conditional
from ordiflow.model.table import Floats

Row: TypeAlias = dict[str, Any]

_ALWAYS = ("term", "df", "df_residual", "stratum", "r2", "statistic", "p", "permutations")
_WHERE_THEY_APPLY = (
    *("r2_stratum", "f2", "p_f2", "f_corrected", "p_corrected", "p_conditional", "p_vegan"),
    *("omega2", "correlation", "center", "scope"),
)
_HOW = ("n", "exact", "smallest_p", "permuted", "adjusted_for", "note")
_DEFAULTS = {"permutations": 0, "exact": False, "adjusted_for": "", "note": ""}

# A share of the total sum of squares below which there is only rounding error.
_NOISE = 1e-12


def f_tests(
    planned: Sequence[Hypothesis],
    space: Space,
    *,
    with_f2: bool = False,
    vegan: Mapping[Hypothesis, Trial] | None = None,
) -> list[Row]:
    """One row for each hypothesis. Its trial in `vegan` adds `f_vegan`, `df_vegan` and `p_vegan`."""
    total = sum_of_squares(space)
    if total <= 0:
        return [each.description() | {"note": "the samples are identical"} for each in planned]
    rows = {
        each: each.description() | {"r2": sum_of_squares(space, each.among_samples()) / total}
        for each in planned
    }
    for family in _families(each for each in planned if not each.obstacle):
        own, noise = family[0].stratum.space(space), _NOISE * total
        if family[0].is_one_way:
            rows[family[0]] |= _one_way(family[0], own, noise, with_f2)
            continue
        compared = {each: vegan[each] for each in family if vegan and each in vegan}
        tests = _model([*(conditional(each, own) for each in family), *compared.values()], own, noise)
        for hypothesis in family:
            rows[hypothesis] |= next(tests)
        for (hypothesis, trial), test in zip(compared.items(), tests, strict=True):
            df = trial.hypothesis.df_residual
            rows[hypothesis] |= {"f_vegan": test["statistic"], "df_vegan": df, "p_vegan": test["p"]}
    return list(rows.values())


def f_test(hypothesis: Hypothesis, space: Space) -> Row:
    return f_tests([hypothesis], space)[0]


def with_omega2(row: Row) -> Row:
    """ω² = (SS − df MS) / (total + MS), with the error mean square MS of the term's own stratum."""
    if not row.get("statistic"):
        return row
    error = row["r2"] / (row["df"] * row["statistic"])
    return row | {"omega2": (row["r2"] - row["df"] * error) / (1 + error)}


def result_table(rows: Iterable[Row]) -> pd.DataFrame:
    filled = [_DEFAULTS | row for row in rows]
    apply = [name for name in _WHERE_THEY_APPLY if any(name in row for row in filled)]
    return pd.DataFrame(
        {name: [row.get(name, np.nan) for row in filled] for name in (*_ALWAYS, *apply, *_HOW)}
    )


def _families(planned: Iterable[Hypothesis]) -> list[list[Hypothesis]]:
    """Those about the same model in the same stratum, which can share their permutations."""
    families: list[list[Hypothesis]] = []
    for hypothesis in planned:
        if kin := next((family for family in families if hypothesis.shares_model(family[0])), None):
            kin.append(hypothesis)
        else:
            families.append([hypothesis])
    return families


def _model(trials: Sequence[Trial], space: Space, noise: float) -> Iterator[Row]:
    first = trials[0].hypothesis
    orders, total = first.stratum.shuffler.orders(first.labels), first.stratum.total(space)
    for trial, (explained, fitted) in zip(trials, permuted_sums(trials, space, orders), strict=True):
        # No permutation changes the sum of what is fitted and what is left.
        ratios = _ratio(explained, total - trial.lost(space) - fitted, noise)
        yield _outcome(trial.hypothesis, ratios, explained[0] / max(total, noise), orders)


def _one_way(hypothesis: Hypothesis, space: Space, noise: float, with_f2: bool) -> Row:
    groups, total = hypothesis.labels, sum_of_squares(space)
    orders, sizes = hypothesis.stratum.shuffler.orders(groups), np.bincount(groups)
    # F pools the groups' sums of squares. In F₂ (Anderson et al. 2017), each keeps its own variance.
    weights = [np.ones(len(sizes))]
    if with_f2 and sizes.min() > 1:
        weights.append((1 - sizes / sizes.sum()) / (sizes - 1))

    def ratios(within: Floats) -> Floats:
        return _ratio(total - within.sum(axis=1), np.array(weights) @ within.T, noise)

    within = within_groups(space, groups, orders, ratios)
    pooled, *separate = ratios(within)
    row = _outcome(hypothesis, pooled, (total - within[0].sum()) / max(total, noise), orders)
    for f2 in separate:
        row |= {"f2": f2[0], "p_f2": chance(f2, orders.exact)["p"]}
    return row


def _outcome(hypothesis: Hypothesis, ratios: Floats, share: float, orders: Orders) -> Row:
    f = ratios * hypothesis.df_residual / (1 if hypothesis.leading_axis else hypothesis.df)
    row = {"statistic": f[0]} | chance(f, orders.exact)
    return row | {"r2_stratum": share} if hypothesis.layout.has_repeats else row


def _ratio(explained: Floats, left: Floats, noise: float) -> Floats:
    """Infinite for a perfect fit, and 0 where there is nothing to explain."""
    ratio = np.where(left > noise, explained / np.maximum(left, noise), np.inf)
    return np.where((np.abs(explained) > noise) & ((left > noise) | (explained > 0)), ratio, 0.0)
