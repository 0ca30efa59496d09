"""How closely each axis follows each metadata column."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betainc, betainccinv

from ordiflow.formula import is_category
from ordiflow.model.table import Floats

# Two axes are read, so each gets half of 5%.
_LEVEL = 0.025


def associations(
    scores: pd.DataFrame, metadata: pd.DataFrame, units: NDArray[np.intp] | None = None
) -> pd.DataFrame | None:
    """r² for numbers and η² for categories, on the samples that have a value.

    A column that is constant, or that has nearly a level for each sample, says nothing and is left out.
    `units` numbers each sample's sampling unit, since repeats of a unit make chance agreement larger.
    """
    rows, values = {}, scores.to_numpy()
    units = np.arange(len(values)) if units is None else units
    for name, column in metadata.items():
        category = is_category(column)
        known = (column.notna() if category else np.isfinite(column)).to_numpy()
        n, distinct = int(known.sum()), column[known].nunique()
        degrees = distinct - 1 if category else 1
        if distinct > 1 and degrees <= 0.75 * (n - 1):
            explained = (_eta2 if category else _r2)(
                values[known] - values[known].mean(axis=0), column[known]
            )
            null = _by_chance(column[known], degrees, units[known])
            rows[name] = ["eta2" if category else "r2", *null, *explained]
    if not rows:
        return None
    columns = ["measure", "chance", "limit", *scores.columns]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("column").sort_index()


def p_of(correlation: float, n: int) -> float:
    return float(betainc((n - 2) / 2, 0.5, max(1 - correlation**2, 0))) if n > 2 else 1.0


def is_close_link(correlation: float, n: int, alpha: float = 0.005) -> bool:
    """Enough so to name the cause of an axis."""
    return bool(correlation**2 >= 0.5 and p_of(correlation, n) < alpha)


def _by_chance(column: pd.Series, degrees: int, units: NDArray[np.intp]) -> tuple[float, float]:
    """The mean and the limit of an unrelated column's share, taken as a beta variable.

    At worst, an axis is constant within units, or each unit drifts along it in a way of its own.
    """
    count, between = len(np.unique(units)), _between_units(column, degrees, units)
    chance, shape = degrees / (len(column) - 1), float(degrees)
    # A column that all but names the units can only be compared with single samples.
    if 1 < count < len(column) and between * degrees <= 0.75 * (count - 1):
        chance = between * degrees / (count - 1) + (1 - between) * max(1 / count, chance)
        shape = max(between * degrees, 1)
    chance = min(chance, 0.99)
    return chance, float(betainccinv(shape / 2, shape / 2 * (1 / chance - 1), _LEVEL))


def _between_units(column: pd.Series, degrees: int, units: NDArray[np.intp]) -> float:
    """The share of a column's variation that lies between units: for a category, Cramér's V² with them."""
    if not is_category(column):
        centered = (column - column.mean()).to_numpy(float)[:, None]
        return float(_eta2(centered, pd.Series(units, dtype="category"))[0])
    pairs = pd.DataFrame({"level": column.cat.codes.to_numpy(), "unit": units})
    both, levels, sizes = (
        pairs.groupby(keys)["unit"].transform("size") for keys in (["level", "unit"], "level", "unit")
    )
    return float(((both / levels / sizes).sum() - 1) / degrees)


def _r2(centered: Floats, column: pd.Series) -> Floats:
    x = (column - column.mean()).to_numpy()
    return _share((x @ centered) ** 2 / (x @ x), centered)


def _eta2(centered: Floats, column: pd.Series) -> Floats:
    groups = pd.DataFrame(centered).groupby(column.cat.codes.to_numpy())
    return _share(groups.size().to_numpy() @ groups.mean().to_numpy() ** 2, centered)


def _share(explained: Floats, centered: Floats) -> Floats:
    total = (centered**2).sum(axis=0)
    return np.asarray(np.divide(explained, total, out=np.zeros_like(total), where=total > 0))
