"""What is permuted to test a hypothesis: which part of the data, against which columns of the model."""

from dataclasses import dataclass, replace

import numpy as np

from ordiflow.inference.hypotheses import NEGLIGIBLE, Hypothesis
from ordiflow.inference.spaces import Space, sum_of_squares
from ordiflow.inference.strata import Stratum
from ordiflow.model.table import Floats


@dataclass(frozen=True, eq=False)
class Trial:
    hypothesis: Hypothesis
    # The inner products of the data lose `left @ right.T` and its transpose, which leaves the residuals'.
    left: Floats
    right: Floats
    # Orthonormal columns of the reduced model that stay with the samples while the others are permuted.
    held: Floats

    def lost(self, space: Space) -> float:
        """The sum of squares that is out of play: taken from the data, or along the held columns."""
        along = np.vdot(self.held.T @ self.left, self.held.T @ self.right)
        return 2 * float(np.vdot(self.left, self.right) - along) + sum_of_squares(space, self.held)

    @property
    def tested(self) -> slice:
        """Where the term stands among the permuted columns."""
        start = self.hypothesis.reduced.shape[1] - self.held.shape[1]
        return slice(start, start + self.hypothesis.df)

    def permuted_columns(self) -> Floats:
        """The residuals of the model on the columns that are held."""
        reduced, full, held = self.hypothesis.reduced, self.hypothesis.full, self.held
        if not held.size:
            return full
        others = np.linalg.svd(reduced - held @ (held.T @ reduced), full_matrices=False)[0]
        return np.hstack([others[:, : self.tested.start], full[:, reduced.shape[1] :]])

    def without(self, space: Space, fits: Floats, regressors: Floats) -> "Trial":
        """The same, on the data less `fits @ regressors.T @ data`."""
        images = space.gram_times(regressors)
        return replace(self, left=fits, right=images - fits @ (regressors.T @ images) / 2)


def conditional(hypothesis: Hypothesis, space: Space) -> Trial:
    """Permute the residuals of the model without the tested term (Freedman and Lane 1983)."""
    reduced = hypothesis.reduced
    return _holding(hypothesis, reduced).without(space, *_regression(reduced, hypothesis.stratum))


def given(hypothesis: Hypothesis, space: Space, conditions: Floats) -> Trial:
    """Permute the residuals on just these orthonormal columns of the reduced model."""
    return _holding(hypothesis, conditions).without(space, conditions, conditions)


def _holding(hypothesis: Hypothesis, columns: Floats) -> Trial:
    """Weighted residuals are not exchangeable, but the predictors' are (ter Braak and te Beest 2022)."""
    nothing = np.empty((hypothesis.stratum.size, 0))
    return Trial(hypothesis, nothing, nothing, columns if hypothesis.stratum.is_weighted else nothing)


def _regression(columns: Floats, stratum: Stratum) -> tuple[Floats, Floats]:
    """Fits and regressors. Slopes are estimated within cells, or blocks would leak into the residuals."""
    regressors, lengths, turn = np.linalg.svd(stratum.within_cells(columns), full_matrices=False)
    moves = lengths**2 > NEGLIGIBLE**1.5
    return columns @ turn[moves].T / lengths[moves], regressors[:, moves]
