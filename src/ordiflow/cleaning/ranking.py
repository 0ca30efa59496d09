"""What features are ranked by, without making a sparse table dense."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.cleaning.selectors import Mask
from ordiflow.model.errors import InputError
from ordiflow.model.ids import id_order
from ordiflow.model.table import Floats, Table


def occurrences(table: Table) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """How many values are neither zero nor missing, by sample and by feature."""
    if isinstance(table.values, np.ndarray):
        present = (table.values != 0) & ~np.isnan(table.values) if table.has_gaps else table.values != 0
        return present.sum(axis=1), present.sum(axis=0)
    return np.diff(table.values.indptr), np.bincount(table.values.indices, minlength=table.shape[1])


def centred_squares(table: Table) -> Floats:
    """Each feature's sum of squares about its mean, as if its gaps varied like the rest."""
    if table.has_gaps:
        return np.asarray(table.to_frame().var().fillna(0) * (table.shape[0] - 1))
    n, means = table.shape[0], table.feature_totals() / table.shape[0]
    if isinstance(table.values, np.ndarray):
        return np.asarray(n * table.values.var(axis=0))
    columns = table.values.indices
    stored = np.bincount(columns, (table.stored - means[columns]) ** 2, minlength=len(means))
    return stored + (n - occurrences(table)[1]) * means**2


def largest(scores: Floats, ids: pd.Index, n: int) -> Mask:
    """Ties go to the earlier id."""
    if n < 1:
        raise InputError(f"it must keep at least 1, not {n}.")
    by_id = id_order(ids)
    top = np.zeros(len(scores), dtype=bool)
    top[by_id[np.argsort(-rounded(scores[by_id]), kind="stable")[:n]]] = True
    return top


def rounded(sums: Floats) -> Floats:
    """Without the last digits, which depend on the order of adding."""
    fractions, exponents = np.frexp(sums)
    return np.asarray(np.ldexp(np.rint(fractions * 2.0**40), exponents - 40))
