"""The two ends of a large symmetric matrix's spectrum, from one Lanczos iteration.

ARPACK needs a run for each end, and its relative tolerance is never met by an eigenvalue of zero.
"""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh_tridiagonal

from ordiflow.model.table import Floats
from ordiflow.parallel import without_blas_threads

Product = Callable[[Floats], Floats]

_ROUNDING = 1e-15
_CHECK_EVERY = 4
# Up to this size a step is so short that BLAS threads spend it waiting for each other.
_ONE_THREAD = 3000


@dataclass(frozen=True, eq=False)
class Ritz:
    """Approximate eigenpairs, largest first; each value is within its residual of a true one."""

    values: Floats
    residuals: Floats
    coefficients: Floats
    basis: Floats

    def vectors(self, which: slice) -> Floats:
        return self.basis.T @ self.coefficients[:, which]

    def has_leading(self, k: int) -> bool:
        """A vector's error is its residual over the gap to the next value."""
        gaps = -np.diff(self.values[: k + 1])
        allowed = 1e-11 * np.minimum(gaps, np.append(np.inf, gaps[:-1])) + _ROUNDING * self._norm()
        return bool((self.residuals[:k] <= allowed).all())

    def has_lowest(self) -> bool:
        """A value's error is its squared residual over the gap. If it is positive, that is all we ask."""
        value, residual, gap = self.values[-1], self.residuals[-1], self.values[-2] - self.values[-1]
        exact = residual**2 <= 1e-12 * -value * gap or residual <= 1e3 * _ROUNDING * self._norm()
        return bool(exact or residual < value / 100)

    def _norm(self) -> float:
        return float(np.abs(self.values).max())


def extremes(product: Product, size: int, k: int, *, lowest: bool = False) -> tuple[Floats, Floats, float]:
    """The `k` largest eigenvalues, their vectors, and the smallest, which is exact only if asked for."""
    rng = np.random.default_rng(0)
    ritz = converge(product, size, rng, 2 * k, lambda r: r.has_leading(k) and (not lowest or r.has_lowest()))
    values, vectors = ritz.values[:k], ritz.vectors(slice(k))
    # One iteration can miss copies of a repeated eigenvalue, so any sign of symmetry starts a search.
    noise = 1e-10 * abs(values[0])
    searching = (-np.diff(ritz.values[: k + 1]) <= noise).any()
    while searching:
        more = converge(_deflated(product, values, vectors), size, rng, 2 * k, lambda r: r.has_leading(k))
        missed = int((more.values[:k] > max(values[-1], 0) + noise).sum())
        values = np.append(values, more.values[:missed])
        best = np.argsort(-values, kind="stable")[:k]
        values, vectors = values[best], np.hstack([vectors, more.vectors(slice(missed))])[:, best]
        searching = missed > 0
    return values, vectors, float(ritz.values[-1])


def converge(
    product: Product, size: int, rng: np.random.Generator, at_least: int, done: Callable[[Ritz], bool]
) -> Ritz:
    check = at_least + 2 * _CHECK_EVERY
    with without_blas_threads() if size <= _ONE_THREAD else nullcontext():
        for diagonal, couplings, basis in _tridiagonalise(product, size, rng):
            if len(basis) in (check, size):
                values, coefficients = eigh_tridiagonal(diagonal, couplings[:-1], check_finite=False)
                residuals = np.abs(couplings[-1] * coefficients[-1, ::-1])
                if done(ritz := Ritz(values[::-1], residuals, coefficients[:, ::-1], basis)):
                    break
                check += max(_CHECK_EVERY, check // 16)
    return ritz


def _tridiagonalise(
    product: Product, size: int, rng: np.random.Generator
) -> Iterator[tuple[list[float], list[float], Floats]]:
    """After each step: the tridiagonal matrix so far, and the orthonormal rows that it is written in."""
    diagonal: list[float] = []
    couplings: list[float] = []
    rows, vector, norm = np.empty((128, size)), rng.standard_normal(size), 0.0
    for step in range(size):
        if step == len(rows):
            rows = np.vstack([rows, np.empty_like(rows)])
        rows[step] = vector / np.linalg.norm(vector)
        basis, image = rows[: step + 1], product(rows[step])
        diagonal.append(float(image @ rows[step]))
        norm = max(norm, float(np.linalg.norm(image)))
        vector = _orthogonal(image, basis)
        couplings.append(float(np.linalg.norm(vector)))
        if couplings[-1] <= _ROUNDING * norm:  # the rows span an invariant subspace: start afresh outside it
            couplings[-1], vector = 0.0, _orthogonal(rng.standard_normal(size), basis)
        yield diagonal, couplings, basis


def _orthogonal(vector: Floats, rows: Floats) -> Floats:
    for _ in range(2):  # once is not enough when most of the vector cancels
        vector = vector - (rows @ vector) @ rows
    return vector


def _deflated(product: Product, values: Floats, vectors: Floats) -> Product:
    return lambda vector: product(vector) - vectors @ (values * (vector @ vectors))
