"""How closely each axis follows each metadata column."""

import numpy as np
import pandas as pd

from ordiflow.formula import is_category
from ordiflow.model.table import Floats


def associations(scores: pd.DataFrame, metadata: pd.DataFrame) -> pd.DataFrame | None:
    """r² for numbers and η² for categories, on the samples that have a value.

    A column that is constant, or that has nearly a level for each sample, says nothing and is left out.
    """
    rows, values = {}, scores.to_numpy()
    for name, column in metadata.items():
        category = is_category(column)
        known = (column.notna() if category else np.isfinite(column)).to_numpy()
        n, distinct = int(known.sum()), column[known].nunique()
        degrees = distinct - 1 if category else 1
        if distinct > 1 and degrees <= 0.75 * (n - 1):
            explained = (_eta2 if category else _r2)(
                values[known] - values[known].mean(axis=0), column[known]
            )
            rows[name] = ["eta2" if category else "r2", degrees / (n - 1), *explained]
    if not rows:
        return None
    frame = pd.DataFrame.from_dict(rows, orient="index", columns=["measure", "chance", *scores.columns])
    return frame.rename_axis("column").sort_index()


def _r2(centered: Floats, column: pd.Series) -> Floats:
    x = (column - column.mean()).to_numpy()
    return _share((x @ centered) ** 2 / (x @ x), centered)


def _eta2(centered: Floats, column: pd.Series) -> Floats:
    groups = pd.DataFrame(centered).groupby(column.cat.codes.to_numpy())
    return _share(groups.size().to_numpy() @ groups.mean().to_numpy() ** 2, centered)


def _share(explained: Floats, centered: Floats) -> Floats:
    total = (centered**2).sum(axis=0)
    return np.asarray(np.divide(explained, total, out=np.zeros_like(total), where=total > 0))
