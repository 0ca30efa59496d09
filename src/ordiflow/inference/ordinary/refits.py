"""Sums of squares of a model's terms, as the model is fitted again for each permutation.

The model is permuted, not the data, so the n × n matrix is only ever multiplied. All trials of one model
share that product; each is then a change of basis among a few columns.
"""

from collections.abc import Sequence

import numpy as np

from ordiflow.inference.ordinary.trials import Trial
from ordiflow.inference.permutations import Codes, Orders, inverse
from ordiflow.inference.spaces import Space, batch_size
from ordiflow.inference.strata import Stratum
from ordiflow.model.table import Floats

# A share of the largest value below which there is only rounding error.
_ROUNDING = 1e-13


def refitted_sums(
    trials: Sequence[Trial], space: Space, orders: Orders, known: Floats | None = None
) -> Floats:
    """What each term explains, and what its whole model does: shaped (trial, 2, order).

    The first trial's model must contain all the others. Its forms for each order may be `known` already.
    """
    stratum, basis = trials[0].hypothesis.stratum, trials[0].hypothesis.full
    columns, frame = np.ascontiguousarray(basis.T / stratum.roots), _frame(trials)
    turns = [basis.T @ trial.permuted for trial in trials]
    halves = [(frame.T @ trial.left) @ (frame.T @ trial.right).T for trial in trials]
    losses, held = [half + half.T for half in halves], [frame.T @ trial.kept_in_place for trial in trials]
    plain = np.eye(len(columns))[None]

    def sums(batch: Codes, forms: Floats | None = None) -> Floats:
        if forms is not None and not frame.size:  # nothing was taken from the data, so the forms say it all
            batch = batch[:1]
        contrasts = _contrasts(columns.take(inverse(batch), axis=1), stratum)
        forms, by_order = space.forms(contrasts) if forms is None else forms, contrasts.transpose(1, 0, 2)
        framed, products = by_order @ frame, by_order @ by_order.mT if stratum.is_weighted else plain
        results = []
        for trial, turn, loss, stays in zip(trials, turns, losses, held, strict=True):
            if stratum.is_weighted or stays.size:
                turn = _orthonormal(turn, products, framed @ stays)
            fitted = turn.mT @ (forms - framed @ loss @ framed.mT) @ turn
            own, leading = fitted[:, trial.tested, trial.tested], trial.hypothesis.leading_axis
            explained = np.linalg.eigvalsh(own)[:, -1] if leading else np.linalg.trace(own)
            results.append([explained, np.linalg.trace(fitted)])
        return np.array(results).T

    size = batch_size(stratum.size, len(columns))
    if known is None:
        return orders.map(sums, size, threads=not space.has_own_threads).T
    return orders.map(sums, size, known).T


def _frame(trials: Sequence[Trial]) -> Floats:
    """Orthonormal columns that span what the trials take from the data, which is much the same for all."""
    columns = np.hstack([part for trial in trials for part in (trial.left, trial.right)])
    norms = np.linalg.norm(columns, axis=0)
    vectors, lengths, _ = np.linalg.svd(columns[:, norms > 0] / norms[norms > 0], full_matrices=False)
    return np.asarray(vectors[:, lengths > _ROUNDING])


def _contrasts(permuted: Floats, stratum: Stratum) -> Floats:
    """Weights stay with the samples, so a weighted model is centred anew for each order."""
    if not stratum.is_weighted:
        return permuted
    rows = stratum.centred((permuted * stratum.roots).reshape(-1, stratum.size).T)
    return np.ascontiguousarray(rows.T).reshape(permuted.shape)


def _orthonormal(turn: Floats, products: Floats, with_held: Floats) -> Floats:
    """For each order, the turn that makes the contrasts orthonormal, one by one, beside the held columns."""
    metric = turn.T @ (products - with_held @ with_held.mT) @ turn
    # A permutation may repeat a held column. That contrast is then empty, and explains nothing.
    floor = _ROUNDING * np.linalg.trace(turn.T @ products @ turn)[:, None, None] * np.eye(turn.shape[1])
    return np.asarray(np.linalg.solve(np.linalg.cholesky(metric + floor), turn.T).mT)
