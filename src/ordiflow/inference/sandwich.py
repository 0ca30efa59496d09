"""The noise in a term's sum of squares, estimated without assuming equal spread or uncorrelated visits.

With residuals E (as inner products), the estimate is Σ W ∘ E, for weights W that have one block for each
cluster. For one factor of independent samples, it is the denominator of F₂ (Anderson et al. 2017).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ordiflow.inference.bases import NEGLIGIBLE
from ordiflow.inference.block_diagonal import BlockDiagonal
from ordiflow.inference.permutations import Codes
from ordiflow.inference.spaces import Space
from ordiflow.inference.strata import Stratum
from ordiflow.model.table import Floats

# Leaves about this share of the bias, and keeps the weights tame where residuals say little.
_RIDGE = 0.02
_MOST_STEPS = 25


@dataclass(frozen=True, eq=False)
class Sandwich:
    stratum: Stratum
    # Orthonormal columns, and the columns among them whose noise is wanted; all are centred within cells.
    model: Floats
    contrasts: Floats

    @cached_property
    def clusters(self) -> BlockDiagonal:
        return BlockDiagonal(self.stratum.clusters)

    @property
    def coverage(self) -> float:
        """The share of the contrasts that has replicates. A group of one has none, and borrows its noise."""
        return float(self._reduced_bias @ self.residual) / self._size

    @cached_property
    def positive(self) -> Floats:
        """Weights whose estimate is never negative, and is unbiased if the errors are all alike."""
        return self._reduced_bias / self.coverage

    @cached_property
    def unbiased(self) -> Floats:
        """Weights that are unbiased whatever each cluster's errors are like (Rao 1970).

        With hundreds of features a sum of squares varies so little that a bias of 2% would be significant.
        They solve `through_residuals(W) = contrasts @ contrasts.T` in each block, by conjugate gradients.
        """
        weights, wanted = self._reduced_bias, self.clusters.of_product(self.contrasts, self.contrasts)
        lack = direction = wanted - self._through_residuals(weights)
        for _ in range(_MOST_STEPS):
            if (before := lack @ lack) <= 1e-14 * (wanted @ wanted):
                break
            image = self._through_residuals(direction) + _RIDGE * direction
            step = before / (direction @ image)
            weights, lack = weights + step * direction, lack - step * image
            direction = lack + direction * (lack @ lack) / before
        return weights * self._size / float(weights @ self.residual)

    @cached_property
    def adjusted(self) -> Floats:
        """The residuals' weights in CR2 (Bell and McCaffrey 2002), which for single samples is HC2."""
        root = self.clusters.with_eigenvalues(self.residual, _inverse_root)
        return self.clusters.times(root, self.contrasts)

    @property
    def df(self) -> float:
        """Satterthwaite's degrees of freedom of the positive estimate, if the errors are all alike."""
        return self.df_of(self.positive)

    def df_of(self, blocks: Floats) -> float:
        """Of a sum of residuals with these weights, or of the plain sum if errors have this covariance."""
        return float((blocks @ self.residual) ** 2 / (blocks @ self._through_residuals(blocks)))

    def noise(self, space: Space) -> float:
        """The unbiased estimate, for points that are centred within cells."""
        inside = self.clusters.entries(space.gram_among)
        fitted = np.vdot(self.beside(self.unbiased, self.model), space.gram_times(self.model))
        return float(self.unbiased @ inside + fitted)

    def beside(self, weights: Floats, model: Floats) -> Floats:
        """L such that, for inner products G, the estimate is Σ W ∘ G + Σ L ∘ (G @ model)."""
        weighted = self.clusters.times(weights, model)
        return np.asarray(model @ (model.T @ weighted) - 2 * weighted)

    def centring(self, rows: Codes, columns: Codes) -> Floats:
        """Entries of the matrix that centres within cells."""
        cells, directions = self.stratum.shuffler.cells, self._cell_directions
        means = (cells[rows] == cells[columns]) * directions[rows] * directions[columns]
        return np.asarray((rows == columns) - means)

    @property
    def _size(self) -> float:
        return float(np.vdot(self.contrasts, self.contrasts))

    @cached_property
    def _cell_directions(self) -> Floats:
        return np.asarray(self.stratum.cell_means.sum(axis=0))

    @cached_property
    def residual(self) -> Floats:
        """The blocks of the projection on the residuals."""
        clusters = self.clusters
        return self.centring(clusters.rows, clusters.columns) - clusters.of_product(self.model, self.model)

    @cached_property
    def _reduced_bias(self) -> Floats:
        return self.clusters.of_product(self.adjusted, self.adjusted)

    def _through_residuals(self, weights: Floats) -> Floats:
        """The blocks of M W M, where M projects on the residuals."""
        clusters, cells, means = self.clusters, self.stratum.shuffler.cells, self._cell_directions[:, None]
        # A cell holds single observations, or else lies in one cluster, whose weights are centred already.
        on_means = clusters.times(weights, means)
        half = means * np.bincount(cells, (means * on_means)[:, 0])[cells, None] / 2 - on_means
        fitted = self.stratum.within_cells(self.beside(weights, self.model)) / 2
        return weights + clusters.of_symmetric(np.hstack([means, self.model]), np.hstack([half, fitted]))


def _inverse_root(values: Floats) -> Floats:
    return np.where(values > NEGLIGIBLE, np.maximum(values, NEGLIGIBLE) ** -0.5, 0)
