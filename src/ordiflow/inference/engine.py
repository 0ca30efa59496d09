"""The permutation F test of one hypothesis, which PERMANOVA, PERMDISP, envfit and the others share."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ordiflow.inference.hypotheses import NEGLIGIBLE, Hypothesis
from ordiflow.inference.permutations import Orders, chance, inverse
from ordiflow.inference.spaces import Space, batch_size, sum_of_squares
from ordiflow.inference.strata import Stratum
from ordiflow.model.table import Floats

Row: TypeAlias = dict[str, Any]

_ALWAYS = ("term", "df", "df_residual", "stratum", "r2", "statistic", "p", "permutations")
_WHERE_THEY_APPLY = ("r2_stratum", "f2", "p_f2", "omega2", "correlation", "center", "scope")
_HOW = ("n", "exact", "smallest_p", "permuted", "adjusted_for", "note")
_DEFAULTS = {"permutations": 0, "exact": False, "adjusted_for": "", "note": ""}

# A share of the total sum of squares below which there is only rounding error.
_NOISE = 1e-12


def f_test(hypothesis: Hypothesis, space: Space, *, with_f2: bool = False, leading_axis: bool = False) -> Row:
    """Test a term's whole sum of squares, or only that along its leading axis."""
    total, stratum = sum_of_squares(space), hypothesis.stratum
    if total <= 0:
        return hypothesis.description() | {"note": "the samples are identical"}
    row = hypothesis.description() | {"r2": sum_of_squares(space, hypothesis.among_samples()) / total}
    if hypothesis.obstacle:
        return row
    space, orders = stratum.space(space), stratum.shuffler.orders(hypothesis.labels)
    stratum_total, noise = stratum.total(space), _NOISE * total
    if hypothesis.is_one_way:
        within = space.within_groups(hypothesis.labels, orders)
        explained, left = stratum_total - within.sum(axis=1), within.sum(axis=1)
        if with_f2 and (sizes := np.bincount(hypothesis.labels)).min() > 1:
            # Anderson et al. (2017): each group's own variance stands in for the pooled one.
            f2 = _ratio(explained, within @ ((1 - sizes / sizes.sum()) / (sizes - 1)), noise)
            row |= {"f2": f2[0], "p_f2": chance(f2, orders.exact)["p"]}
    else:
        explained, left = _freedman_lane(hypothesis, space, orders, stratum_total, leading_axis)
    f = _ratio(explained, left, noise) * hypothesis.df_residual / (1 if leading_axis else hypothesis.df)
    if hypothesis.layout.has_repeats:
        row["r2_stratum"] = explained[0] / max(stratum_total, noise)
    return row | {"statistic": f[0]} | chance(f, orders.exact)


def with_omega2(row: Row) -> Row:
    """ω² = (SS − df MS) / (total + MS), with the error mean square MS of the term's own stratum."""
    if not row.get("statistic"):
        return row
    error = row["r2"] / (row["df"] * row["statistic"])
    return row | {"omega2": (row["r2"] - row["df"] * error) / (1 + error)}


def result_table(rows: Iterable[Row]) -> pd.DataFrame:
    filled = [_DEFAULTS | row for row in rows]
    apply = [name for name in _WHERE_THEY_APPLY if any(name in row for row in filled)]
    return pd.DataFrame(
        {name: [row.get(name, np.nan) for row in filled] for name in (*_ALWAYS, *apply, *_HOW)}
    )


def _freedman_lane(
    hypothesis: Hypothesis, space: Space, orders: Orders, total: float, leading_axis: bool
) -> tuple[Floats, Floats]:
    """The term's and the residual sum of squares, as the residuals of the reduced model are permuted."""
    first = hypothesis.reduced.shape[1]
    term = slice(first, first + hypothesis.df)
    explained, fitted = [], []
    for forms in map(space.forms, _permuted_contrasts(hypothesis, orders)):
        own = forms[:, term, term]
        explained.append(np.linalg.eigvalsh(own)[:, -1] if leading_axis else own.trace(axis1=1, axis2=2))
        fitted.append(forms.trace(axis1=1, axis2=2))
    # No permutation changes the sum of what is fitted and what is left.
    by_model = np.concatenate(fitted)
    return np.concatenate(explained), total - sum_of_squares(space, hypothesis.full) + by_model[0] - by_model


def _permuted_contrasts(hypothesis: Hypothesis, orders: Orders) -> Iterator[Floats]:
    """The model is permuted, not the data, and so is taking residuals: the n × n matrix is never touched."""
    stratum, reduced = hypothesis.stratum, hypothesis.reduced
    columns = np.ascontiguousarray((hypothesis.full / stratum.roots[:, None]).T)
    # Slopes are estimated within cells, or differences among blocks would leak into the residuals.
    left, lengths, right = np.linalg.svd(stratum.within_cells(reduced), full_matrices=False)
    slopes = (right.T / np.where(lengths > NEGLIGIBLE, lengths, np.inf)) @ left.T
    for batch in orders.batches(batch_size(stratum.size, len(columns))):
        contrasts = columns.take(inverse(batch), axis=1)
        if stratum.is_weighted:
            contrasts = _reweighted(contrasts, stratum)
        if reduced.size:
            flat = contrasts.reshape(-1, stratum.size)
            flat -= (flat @ reduced) @ slopes
        yield contrasts


def _reweighted(contrasts: Floats, stratum: Stratum) -> Floats:
    """Weights stay with the samples, so each permuted model is centred and made orthonormal anew."""
    rows = stratum.centred((contrasts * stratum.roots).reshape(-1, stratum.size).T)
    bases = np.linalg.qr(rows.T.reshape(contrasts.shape).transpose(1, 2, 0))[0]
    return np.ascontiguousarray(bases.transpose(2, 0, 1))


def _ratio(explained: Floats, left: Floats, noise: float) -> Floats:
    """Infinite for a perfect fit, and 0 where there is nothing to explain."""
    ratio = np.where(left > noise, explained / np.maximum(left, noise), np.inf)
    return np.where((np.abs(explained) > noise) & ((left > noise) | (explained > 0)), ratio, 0.0)
