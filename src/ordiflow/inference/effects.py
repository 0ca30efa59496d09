"""A term's effects on many responses at once, in their own units, with errors that respect the design.

An effect is the term's coefficient in the model that its test rests on: it and what it is adjusted for.
Its error is the CR2 sandwich, with the degrees of freedom of Bell and McCaffrey (2002).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ordiflow.formula import Term
from ordiflow.inference.bases import NEGLIGIBLE
from ordiflow.inference.centroids import inner_effects
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.sandwich import Sandwich
from ordiflow.inference.strata import Stratum, group_matrix
from ordiflow.model.inference import ALPHA
from ordiflow.model.table import Floats


@dataclass(frozen=True, eq=False)
class Effects:
    """One row for each effect and one column for each response. What the design cannot estimate is NaN."""

    estimates: Floats
    errors: Floats
    # A single column: they follow from the design.
    df: Floats

    @property
    def interval(self) -> tuple[Floats, Floats]:
        """The lower and upper ends of the 95% interval."""
        distinct, places = np.unique(self.df, return_inverse=True)  # they are few, and quantiles are slow
        margin = stdtrit(distinct, 1 - ALPHA / 2)[places] * self.errors
        return self.estimates - margin, self.estimates + margin


@dataclass(frozen=True, eq=False)
class Fit:
    """A testable hypothesis' model, fitted to responses that have one row for each sample, in id order."""

    hypothesis: Hypothesis
    responses: Floats

    @cached_property
    def points(self) -> Floats:
        """The responses in the stratum: within blocks, and for units without the effects inside them."""
        stratum = self.hypothesis.stratum
        points = stratum.rows(self.responses)
        if self._inner:
            _, columns, shifts = self._inner
            points -= shifts @ (columns.T @ self.responses)
        return stratum.within_cells(points) if stratum.shuffler.cells.any() else points

    @cached_property
    def residuals(self) -> Floats:
        return _without(self.hypothesis.sandwich.model, self.points)

    def effects(self, contrasts: Floats) -> Effects:
        """For columns that weigh the stratum's observations, as `contrasts_of` gives them."""
        errors = np.full((contrasts.shape[1], self.responses.shape[1]), np.nan)
        df = np.full((contrasts.shape[1], 1), np.nan)
        for i in np.flatnonzero(np.isfinite(contrasts).all(axis=0)):
            errors[i], df[i] = np.sqrt(self.noise(contrasts[:, [i]])), self.noise_df(contrasts[:, [i]])
        return Effects(contrasts.T @ self.points, errors, df)

    def noise(self, contrasts: Floats) -> Floats:
        """For each response, the summed variance of these contrasts."""
        sandwich = self._sandwich(contrasts)
        if sandwich.coverage < NEGLIGIBLE:  # two groups of one are taken to vary like the others
            return np.asarray(np.vdot(contrasts, contrasts) * self.mean_square)
        noise = _noise(sandwich, self.residuals)
        if self._inner:
            inside, columns, shifts = self._inner
            added = Sandwich(inside, columns, columns @ (shifts.T @ contrasts))
            if np.abs(added.contrasts).max() > NEGLIGIBLE and added.coverage > NEGLIGIBLE:
                noise += _noise(added, _without(columns, inside.within_cells(self.responses)))
        return noise

    def noise_df(self, contrasts: Floats) -> float:
        sandwich = self._sandwich(contrasts)
        return self.df_residual if sandwich.coverage < NEGLIGIBLE else sandwich.df

    @cached_property
    def mean_square(self) -> Floats:
        """The ordinary estimate of each response's residual variance."""
        return np.asarray(np.einsum("ij,ij->j", self.residuals, self.residuals) / self.df_residual)

    @cached_property
    def is_noisy(self) -> NDArray[np.bool_]:
        """The responses that the model does not fit perfectly."""
        squares = np.einsum("ij,ij->j", self.responses, self.responses)
        return np.asarray(self.mean_square > 1e-20 * squares / len(self.responses))

    @property
    def df_residual(self) -> int:
        cells, model = self.hypothesis.stratum.shuffler.cells, self.hypothesis.sandwich.model
        return int(len(cells) - cells.max() - 1 - model.shape[1])

    def _sandwich(self, contrasts: Floats) -> Sandwich:
        return Sandwich(self.hypothesis.stratum, self.hypothesis.sandwich.model, contrasts)

    @cached_property
    def _inner(self) -> tuple[Stratum, Floats, Floats] | None:
        return inner_effects(self.hypothesis)


def contrasts_of(hypothesis: Hypothesis, terms: Sequence[Term]) -> tuple[tuple[str, ...], Floats]:
    """The names of the term's coefficients, and for each a column that weighs the observations to give it.

    `terms` are the formula's: a term that varies in two strata has its own units only there.
    """
    term = term_of(hypothesis, terms)
    contrasts, is_estimable = coefficients(hypothesis, term)
    return term.names, np.where(is_estimable, contrasts, np.nan)


def term_of(hypothesis: Hypothesis, terms: Sequence[Term]) -> Term:
    return next((each for each in terms if each.label == hypothesis.term.label), hypothesis.term)


def coefficients(hypothesis: Hypothesis, term: Term) -> tuple[Floats, NDArray[np.bool_]]:
    """Weights that give the smallest coefficients that fit, and which of those the design settles."""
    tested, spans = hypothesis.sandwich.contrasts, np.ptp(term.matrix, axis=0)
    spans = np.where(spans > 0, spans, 1)
    columns = tested.T @ hypothesis.stratum.model_rows((term.matrix - term.matrix[0]) / spans)
    inverse = np.linalg.pinv(columns, NEGLIGIBLE)
    return tested @ inverse.T / spans, np.abs((inverse @ columns).diagonal() - 1) < NEGLIGIBLE


def _noise(sandwich: Sandwich, residuals: Floats) -> Floats:
    clusters, adjusted = sandwich.stratum.clusters, sandwich.adjusted
    if sandwich.stratum.has_clusters:
        sums = sum(np.square(group_matrix(clusters, column) @ residuals).sum(axis=0) for column in adjusted.T)
    else:
        sums = np.einsum("i,ij,ij->j", np.square(adjusted).sum(axis=1), residuals, residuals)
    return np.asarray(sums / sandwich.coverage)


def _without(columns: Floats, points: Floats) -> Floats:
    fitted = columns @ (columns.T @ points)
    return np.asarray(np.subtract(points, fitted, out=fitted))
