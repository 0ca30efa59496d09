"""F₂ and F of the hypotheses about one model, observed and permuted, as cells of their result rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ordiflow.inference import wide
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.one_way import within_groups
from ordiflow.inference.ordinary.refits import refitted_sums
from ordiflow.inference.ordinary.trials import Trial
from ordiflow.inference.permutations import Orders, chance
from ordiflow.inference.precision import Precision, on_one_scale
from ordiflow.inference.robust import PermutedSums, Residuals
from ordiflow.inference.scatter import excess_scatter
from ordiflow.inference.spaces import Space, sum_of_squares
from ordiflow.model.table import Floats

Row: TypeAlias = dict[str, Any]


class Forms(NamedTuple):
    """The points' inner products along a model's columns, for each order: a verdict finds them on its way."""

    values: Floats
    precision: Precision


def verdict_rows(
    family: Sequence[Hypothesis], space: Space, total: float, added_noise: float = 0
) -> tuple[dict[Hypothesis, Row], Forms | None]:
    """For points that are centred within cells. `added_noise` is what adjusting them added to the term."""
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
        residuals, shared = permuted.residuals, Forms(forms, precision)
    excess = [excess_scatter(each, residuals) for each in family]
    f2 = precision.ratios(fractions(sums), lambda close: fractions(permuted(close).sums), orders, excess)
    rows = [_verdict_row(*each, orders) for each in zip(f2, excess, strict=True)]
    return dict(zip(family, rows, strict=True)), shared


def ordinary_rows(
    trials: Sequence[Trial], space: Space, total: float, shared: Forms | None
) -> dict[Trial, Row]:
    """`shared` must be of the same columns in the same orders."""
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


def one_way_row(hypothesis: Hypothesis, space: Space, total: float, verdict: bool) -> Row:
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
