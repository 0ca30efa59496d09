"""The constraints and the condition of an ordination, as columns that are centred and weighted like it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordiflow.formula import Model, Term, model, terms_of
from ordiflow.model.errors import InputError
from ordiflow.model.table import Floats

# A column is aliased if those before it leave less than this share of its length, as in R.
_ALIASED = 1e-7


@dataclass(frozen=True, eq=False)
class Regression:
    model: Model
    conditions: tuple[Term, ...]
    # The square roots of the samples' weights, which sum to 1.
    roots: Floats
    # Orthonormal columns for the condition, and for what the constraints add to it.
    condition_basis: Floats
    basis: Floats
    # For each column of `terms`, whether it adds to those before it.
    independent: np.ndarray

    @classmethod
    def of(
        cls, metadata: pd.DataFrame, formula: str, condition: str | None, weights: Floats | None = None
    ) -> "Regression":
        n, constraints = len(metadata), model(formula, metadata)
        conditions = terms_of(condition, metadata)
        roots = np.sqrt(np.full(n, 1 / n) if weights is None else weights)
        basis, independent = orthonormal(centred((*conditions, *constraints.terms), roots))
        removed = int(independent[: sum(len(term.names) for term in conditions)].sum())
        if basis.shape[1] >= n - 1:
            raise InputError(
                f"formula '{formula}': the model has {len(independent):,} columns (one for each number, and "
                f"for each level after the first), too many for {n:,} samples: it would fit any data "
                f"perfectly. Use fewer terms, with at most {n - 2:,} columns."
            )
        if basis.shape[1] == removed:
            raise InputError(
                f"formula '{formula}': the condition '{condition}' already accounts for every term, "
                "so their effects cannot be separated. Remove the condition, or constrain by other terms."
            )
        return cls(constraints, conditions, roots, basis[:, :removed], basis[:, removed:], independent)

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*self.conditions, *self.model.terms)

    @property
    def names(self) -> pd.Index:
        return pd.Index([name for term in self.terms for name in term.names], name="term")

    def coefficients(self, responses: Floats) -> pd.DataFrame:
        """Those of the independent columns, scaled to unit length."""
        columns = centred(self.terms, self.roots)[:, self.independent]
        return pd.DataFrame(np.linalg.lstsq(columns, responses)[0], self.names[self.independent])

    def variance_inflation(self) -> pd.Series:
        inverse = self.coefficients(np.hstack([self.condition_basis, self.basis]))
        return (inverse**2).sum(axis=1).rename("vif")


def centred(terms: Sequence[Term], roots: Floats) -> Floats:
    """The terms' columns, weighted, centred and of unit length (or zero, if constant)."""
    matrix = np.hstack([np.empty((len(roots), 0)), *(term.matrix for term in terms)])
    columns = (matrix - roots**2 @ matrix) * roots[:, None]
    columns -= np.outer(roots, roots @ columns)  # a large mean leaves a rounding error behind
    return np.asarray(columns / np.where(np.ptp(matrix, axis=0) > 0, np.linalg.norm(columns, axis=0), np.inf))


def orthonormal(columns: Floats) -> tuple[Floats, np.ndarray]:
    """A basis built from unit columns, left to right, and which of them added to it."""
    rows, independent = np.zeros(columns.T.shape), np.zeros(columns.shape[1], dtype=bool)
    for i, column in enumerate(columns.T):
        for _ in range(2):  # once is not enough when most of the column cancels
            column = column - (rows[:i] @ column) @ rows[:i]
        if (length := np.linalg.norm(column)) > _ALIASED:
            rows[i], independent[i] = column / length, True
    return rows[independent].T, independent
