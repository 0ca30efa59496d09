"""Linear and logistic regression on a few columns."""

from typing import NamedTuple

import numpy as np

from ordiflow.model.table import Floats


class Fit(NamedTuple):
    # The intercept first.
    coefficients: Floats
    errors: Floats
    separated: bool = False


def regress(scores: Floats, y: Floats, is_logistic: bool) -> Fit:
    scales = np.append(1, np.abs(scores).max(axis=0))
    x = np.column_stack([np.ones(len(y)), scores]) / scales
    if is_logistic:
        fit = _newton(x, y, firth=False)
        fit = _newton(x, y, firth=True)._replace(separated=True) if fit.separated else fit
    else:
        inverse = np.linalg.pinv(x)
        variance = np.square(y - x @ (inverse @ y)).sum() / (len(y) - x.shape[1])
        fit = Fit(inverse @ y, np.sqrt(variance * np.square(inverse).sum(axis=1)))
    return fit._replace(coefficients=fit.coefficients / scales, errors=fit.errors / scales)


def _newton(x: Floats, y: Floats, *, firth: bool) -> Fit:
    """Logistic regression. Without Firth's penalty, it never settles if the classes are separated."""
    coefficients = np.zeros(x.shape[1])
    for _ in range(300 if firth else 30):
        p = logistic(x @ coefficients)
        weights = p * logistic(-x @ coefficients)
        covariance = np.linalg.pinv(x.T @ (x * weights[:, None]), rcond=1e-15, hermitian=True)
        leverages = weights * np.sum(x @ covariance * x, axis=1) if firth else 0
        # Firth's score adds half a success and half a failure per unit of leverage.
        information = x.T @ (x * (weights * (1 + leverages))[:, None])
        step = (
            np.linalg.pinv(information, rcond=1e-15, hermitian=True) @ x.T @ (y - p + leverages * (0.5 - p))
        )
        coefficients += step
        if settled := np.abs(step).max() < 1e-11 * (1 + np.abs(coefficients).max()):
            break
    perfect = np.abs(y - p).max() < 1e-6
    return Fit(coefficients, np.sqrt(np.abs(covariance.diagonal())), bool(perfect or not settled))


def logistic(x: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -x)))
