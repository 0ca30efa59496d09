"""Permuted sums of a model with many columns, such as MEM or one for each subject.

Each sum weighs the inner products of the permuted points. Taken as it stands, that costs n² for an order,
however wide the model is; permuting the model's columns costs their number cubed.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ordiflow.inference.bases import NEGLIGIBLE
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.ordinary.trials import Trial
from ordiflow.inference.permutations import Orders
from ordiflow.inference.robust import Residuals
from ordiflow.inference.spaces import Space
from ordiflow.model.table import Floats

_MANY_COLUMNS, _OBSERVATIONS_PER_COLUMN = 50, 12
_ORDERS_AT_ONCE = 32


def is_wide(hypothesis: Hypothesis) -> bool:
    """A weighted model is centred anew for each order, and a leading axis is no weighted sum."""
    n, k = hypothesis.full.shape
    is_plain = not (hypothesis.stratum.is_weighted or hypothesis.leading_axis)
    return is_plain and k >= max(_MANY_COLUMNS, n / _OBSERVATIONS_PER_COLUMN)


def verdict_sums(hypothesis: Hypothesis, whole: Residuals, orders: Orders) -> Floats:
    """As one term's of `PermutedSums`: (sum, order)."""
    sandwich, (reduced, tested, model) = hypothesis.sandwich, hypothesis.within_blocks
    clusters, every = sandwich.clusters, np.arange(len(model))
    weights = [tested @ tested.T]
    for blocks in sandwich.unbiased, sandwich.positive:
        weights.append(sandwich.beside(blocks, model) @ model.T)
        weights[-1][clusters.rows, clusters.columns] += blocks
    found = _weighted_sums(weights, whole.of_part(reduced).gram_among(every), orders)
    noise = sandwich.centring(every[:, None], every) - reduced @ reduced.T
    # Without a reduced model, noise is the same in every order.
    of_noise = _weighted_sums(weights, noise, orders if reduced.size else Orders(orders.rows[:1], False))
    return found / np.where(of_noise > NEGLIGIBLE, of_noise, np.nan)


def ordinary_sums(trial: Trial, space: Space, orders: Orders) -> Floats:
    """As one trial's of `refitted_sums`: (sum, order)."""
    weights = [each @ each.T for each in (trial.permuted[:, trial.tested], trial.permuted)]
    lost = trial.left @ trial.right.T
    return _weighted_sums(weights, space.gram() - lost - lost.T, orders)


def _weighted_sums(weights: Sequence[Floats], products: Floats, orders: Orders) -> Floats:
    from ordiflow.inference.triangles import triangle_sums

    # The products are symmetric, so one triangle can carry the weights of both.
    folded = np.array([np.tril(each) + np.tril(each.T, -1) for each in weights])
    return orders.map(partial(triangle_sums, folded, np.ascontiguousarray(products)), _ORDERS_AT_ONCE).T
