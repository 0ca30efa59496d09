"""What the tests of single features share: q-values, and the row of a term."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ordiflow.inference.engine import Row, result_table
from ordiflow.model.inference import ALPHA
from ordiflow.model.table import Floats


def q_values(p: Floats) -> Floats:
    """Benjamini and Hochberg's, among the features that have a p-value."""
    falling = np.argsort(p)[: np.isfinite(p).sum()][::-1]
    q = np.full(len(p), np.nan)
    q[falling] = np.minimum.accumulate(p[falling] * (len(falling) / np.arange(len(falling), 0, -1)))
    return q


def ranked(features: pd.DataFrame) -> pd.DataFrame:
    """With q after p, and the strongest evidence first."""
    features.insert(list(features).index("p") + 1, "q", q_values(features["p"].to_numpy()))
    order = np.lexsort([-features["statistic"].to_numpy(), features["p"].to_numpy()])
    return features.take(order).reset_index(drop=True)


def tally(features: pd.DataFrame) -> Row:
    """The smallest q is Simes' p-value for the hypothesis that no feature differs."""
    q = features["q"]
    return {"p": q.min(), "features": int(q.count()), "discoveries": int((q <= ALPHA).sum())}


def terms_table(rows: Iterable[Row]) -> pd.DataFrame:
    rows = list(rows)
    table = result_table(rows)
    for name in "discoveries", "features":
        table.insert(list(table).index("p") + 1, name, [row.get(name, 0) for row in rows])
    return table


def stacked(frames: Iterable[pd.DataFrame], *columns: str) -> pd.DataFrame:
    """`columns` are those of the table that has no rows."""
    frames = [frame for frame in frames if len(frame)]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=list(columns))
