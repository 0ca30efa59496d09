"""Sums of squares of a model's terms, as the residuals of each term's reduced model are permuted.

The model is permuted, not the data, so the n × n matrix is only ever multiplied. All hypotheses about one
model share that product; each is then a change of basis among a few columns.
"""

from collections.abc import Sequence

import numpy as np

from ordiflow.inference.hypotheses import NEGLIGIBLE, Hypothesis
from ordiflow.inference.permutations import Codes, Orders, inverse
from ordiflow.inference.spaces import Space, batch_size
from ordiflow.inference.strata import Stratum
from ordiflow.model.table import Floats


def permuted_sums(family: Sequence[Hypothesis], space: Space, orders: Orders) -> Floats:
    """What each term explains, and what the whole model does: shaped (hypothesis, 2, order)."""
    stratum, basis = family[0].stratum, family[0].full
    # Slopes are estimated within cells, or differences among blocks would leak into the residuals.
    moved = stratum.within_cells(basis)
    images = space.gram_times(moved)
    turns = [basis.T @ hypothesis.full for hypothesis in family]
    reduced = [turn[:, : each.reduced.shape[1]] for turn, each in zip(turns, family, strict=True)]
    slopes = [part @ _inverse(part.T @ (moved.T @ moved) @ part) @ part.T for part in reduced]
    columns, of_moved = np.ascontiguousarray(basis.T / stratum.roots), moved.T @ images

    def sums(batch: Codes) -> Floats:
        contrasts, triangles = _orthonormal(columns.take(inverse(batch), axis=1), stratum)
        forms, by_order = space.forms(contrasts), contrasts.transpose(1, 0, 2)
        with_basis, with_images = by_order @ basis, by_order @ images
        results = []
        for hypothesis, turn, slope in zip(family, turns, slopes, strict=True):
            # Each contrast loses its regression on the reduced model, `fits @ moved.T`.
            fits = with_basis @ slope
            lost = (with_images - fits @ of_moved / 2) @ fits.mT
            residual = forms - lost - lost.mT
            turn = turn if triangles is None else np.linalg.qr(triangles @ turn)[0]
            tested = turn[..., hypothesis.reduced.shape[1] :][..., : hypothesis.df]
            own = tested.mT @ residual @ tested
            explained = np.linalg.eigvalsh(own)[:, -1] if hypothesis.leading_axis else np.linalg.trace(own)
            results.append([explained, np.linalg.trace(residual)])
        return np.array(results).T

    return orders.map(sums, batch_size(stratum.size, len(columns))).T


def _inverse(products: Floats) -> Floats:
    """Of a matrix of inner products, leaving out the directions that no permutation moves."""
    values, vectors = np.linalg.eigh(products)
    return np.asarray((vectors / np.where(values > NEGLIGIBLE**1.5, values, np.inf)) @ vectors.T)


def _orthonormal(contrasts: Floats, stratum: Stratum) -> tuple[Floats, Floats | None]:
    """Weights stay with the samples, so a weighted model is centred and factored anew for each order."""
    if not stratum.is_weighted:
        return contrasts, None
    rows = stratum.centred((contrasts * stratum.roots).reshape(-1, stratum.size).T)
    bases, triangles = np.linalg.qr(rows.T.reshape(contrasts.shape).transpose(1, 2, 0))
    return np.ascontiguousarray(bases.transpose(2, 0, 1)), triangles
