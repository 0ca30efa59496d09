"""The test behind every verdict: a term's sum of squares over its own noise, permuted as the design allows.

That ratio is F₂. Its distribution hardly depends on unequal spread or on correlated visits, so permutations
that destroy them still show what chance gives (Chung and Romano 2013). What is permuted is the residuals of
the model without the term (Freedman and Lane 1983).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ordiflow.inference.bases import NEGLIGIBLE, orthonormal
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.permutations import Codes, Orders, inverse
from ordiflow.inference.spaces import CACHED, Space, batch_size
from ordiflow.inference.strata import Stratum
from ordiflow.model.table import Floats

# Dividing by less than this would magnify the rounding error of single precision.
_LEAST_IF_SINGLE = 0.25


@dataclass(frozen=True, eq=False)
class Residuals:
    """What orthonormal columns leave of the points: their inner products lose `columns @ shifts.T` twice."""

    space: Space
    columns: Floats
    # The points' inner products times the columns.
    images: Floats

    @classmethod
    def of(cls, space: Space, columns: Floats) -> "Residuals":
        return cls(space, columns, space.gram_times(columns))

    def of_part(self, columns: Floats) -> "Residuals":
        """Of a smaller model within this one, which needs no new product."""
        return Residuals(self.space, columns, self.images @ (self.columns.T @ columns))

    @cached_property
    def shifts(self) -> Floats:
        return np.asarray(self.images - self.columns @ (self.columns.T @ self.images) / 2)

    def gram_among(self, members: Codes, before: Floats | None = None) -> Floats:
        """`before` is the same of the points themselves, if that is known."""
        half = self.columns[members] @ self.shifts[members].mT
        return (self.space.gram_among(members) if before is None else before) - half - half.mT


class Permuted(NamedTuple):
    # Each term's sum of squares, its unbiased noise and its positive noise: (hypothesis, sum, order).
    sums: Floats
    # The inner products of the points along the model's columns: (order, column, column).
    forms: Floats


class PermutedSums:
    """For hypotheses that share one model, and points that are centred within cells.

    The model is permuted and not the n × n matrix, and all terms share the products.
    """

    def __init__(self, family: Sequence[Hypothesis], space: Space) -> None:
        model = _with_cell_means(family[0].sandwich.model, family[0].stratum)
        self.clusters, self.residuals = family[0].sandwich.clusters, Residuals.of(space, model)
        reduced = [
            self.residuals.of_part(_with_cell_means(each.within_blocks[0], each.stratum)) for each in family
        ]
        # What any term takes out of the inner products lies in the span of these columns and their images.
        self.taken = self.residuals.of_part(
            model @ orthonormal(np.hstack([model.T @ each.columns for each in reduced]))
        )
        self.terms = [
            _Term(each, model, residuals, self.taken.columns)
            for each, residuals in zip(family, reduced, strict=True)
        ]

    def __call__(self, orders: Orders, dtype: DTypeLike = float) -> Permuted:
        """A sum is NaN for an order that says nothing of its term, or nothing in this precision."""
        space, (n, k) = self.residuals.space, self.residuals.columns.shape
        model = self.residuals.columns.astype(dtype)
        rows, frame = (
            np.array(each, dtype, order="C")
            for each in (model.T, np.vstack([self.taken.columns.T, self.taken.images.T]))
        )
        weights = np.stack([model, *(each for term in self.terms for each in term.beside)], 1, dtype=dtype)
        on_columns = weights.transpose(2, 0, 1)[..., 1:].copy()

        def sums(batch: Codes, inside: Floats) -> Floats:
            b = len(batch)
            images = space.gram_times(rows.take(inverse(batch), axis=1).reshape(-1, n).T).T
            images = images.reshape(k, -1).take(batch + n * np.arange(b)[:, None], axis=1)
            forms = (images.reshape(-1, n) @ model).reshape(k, b, k).transpose(1, 0, 2)
            on_images = (images @ on_columns).sum(axis=0).reshape(b, -1, 2)
            framed = frame.take(batch, axis=1).reshape(-1, n) @ weights.reshape(n, -1)
            framed = framed.reshape(len(frame), b, *weights.shape[1:]).transpose(2, 1, 0, 3)
            found = [
                term.sums(inside[:, i], forms, on_images[:, i], framed[0], framed[2 * i + 1 : 2 * i + 3])
                for i, term in enumerate(self.terms)
            ]
            return np.hstack([*found, forms.reshape(b, -1)])

        size = min(batch_size(n, k), 2**21 // (k * weights[0].size))
        found = orders.map(sums, size, self._inside(orders, dtype), threads=not space.has_own_threads)
        found, forms = np.split(found, [3 * len(self.terms)], axis=1)
        return Permuted(found.T.reshape(len(self.terms), 3, -1), forms.reshape(-1, k, k))

    def _inside(self, orders: Orders, dtype: DTypeLike) -> Floats:
        """The weighted sums of the clusters' blocks: (order, term, of residuals or of noise, weights)."""
        parts = [(np.array(term.blocks, dtype), term.on_blocks.astype(dtype)) for term in self.terms]

        def sums(batch: Codes) -> Floats:
            sources = self.clusters.after(batch)
            found = [[each.take(sources) @ weights for each in blocks] for blocks, weights in parts]
            return np.moveaxis(np.array(found), 2, 0)

        return orders.map(sums, CACHED // len(self.clusters.rows))


class _Term:
    """Permuted residuals lack the reduced model's directions, so each sum is divided by that of noise."""

    def __init__(self, hypothesis: Hypothesis, model: Floats, residuals: Residuals, taken: Floats) -> None:
        sandwich, (reduced, tested, _) = hypothesis.sandwich, hypothesis.within_blocks
        clusters, noises = sandwich.clusters, (sandwich.unbiased, sandwich.positive)
        self.on_blocks, self.tested = np.column_stack(noises), model.T @ tested
        self.beside = [sandwich.beside(each, model) for each in noises]
        self.on_model = np.array([np.vdot(each, model) for each in self.beside])
        # The blocks of the residuals' inner products, and of those of noise.
        of_noise = sandwich.centring(clusters.rows, clusters.columns) - clusters.of_product(reduced, reduced)
        self.blocks = clusters.entries(residuals.gram_among), of_noise
        # What each loses, in the frame of the columns that are taken and their images.
        turn = taken.T @ residuals.columns
        columns = np.vstack([turn, 0 * turn])
        half = columns @ np.vstack([-turn @ (residuals.columns.T @ residuals.shifts), turn]).T
        self.losses = half + half.T, columns @ columns.T

    def sums(
        self, inside: Floats, forms: Floats, on_images: Floats, of_model: Floats, of_weights: Floats
    ) -> Floats:
        hat, both = self.tested @ self.tested.T, []
        wholes = (np.einsum("bij,ij->b", forms, hat), on_images), (np.trace(hat), self.on_model)
        for (explained, beside), in_blocks, loss in zip(
            wholes, inside.swapaxes(0, 1), self.losses, strict=True
        ):
            lost = loss @ of_model
            term, *noises = (np.einsum("bij,bij->b", lost, each) for each in (of_model @ hat, *of_weights))
            both.append(np.column_stack([explained - term, in_blocks + beside - np.column_stack(noises)]))
        # An order that moves the term wholly into the reduced model says nothing.
        least = _LEAST_IF_SINGLE if of_model.dtype == np.float32 else NEGLIGIBLE
        return np.asarray(both[0] / np.where(both[1] > least, both[1], np.nan))


def _with_cell_means(columns: Floats, stratum: Stratum) -> Floats:
    """Permutation keeps points centred within cells, unless the points differ in weight."""
    if not stratum.is_weighted:
        return columns
    return np.hstack([stratum.cell_means.T @ np.eye(stratum.cell_means.shape[0]), columns])
