"""A column outside the formula that could stand in for a tested one."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ordiflow.formula import is_category
from ordiflow.inference.units import candidate_units, twins_of
from ordiflow.model.findings import Finding
from ordiflow.model.table import Floats

# The share of one column that the other must explain, beyond chance.
_STRONG = 0.8
_FEWEST_SAMPLES, _MOST_LEVELS = 8, 60


def confounders(column: str, tested: Iterable[str], samples: pd.DataFrame) -> Iterator[Finding]:
    """A finding for each tested column that this one matches, or goes closely with."""
    for term in tested:
        pair = samples[[term, column]]
        if twins_of(term, pair):
            yield twin_columns(term, column)
        # What lies within a term's groups is a question of units, which the check asks.
        elif not candidate_units(term, pair) and (share := _overlap(pair)) >= _STRONG:
            message = (
                f"'{term}' goes closely with the column '{column}': one accounts for {share:.0%} of the "
                f"other. If they are different things, an effect of '{term}' may be one of '{column}'. "
                "Put both in the formula to see what is left of each."
            )
            yield Finding("confounded_terms", "note", message, (term, column), kind="audit")


def twin_columns(term: str, twin: str) -> Finding:
    message = (
        f"'{term}' matches the column '{twin}' one to one, so an effect of one may as well be an "
        "effect of the other. If they are different things, only more samples can part them."
    )
    return Finding("confounded_terms", "warning", message, (term, twin), kind="audit")


def _overlap(pair: pd.DataFrame) -> float:
    """The mean R², beyond chance, of the contrasts of the column with fewer levels on the other."""
    pair = pair[np.all([c.notna() if is_category(c) else np.isfinite(c) for _, c in pair.items()], axis=0)]
    for name in filter(lambda name: is_category(pair[name]), list(pair)):
        # A group of one explains whatever is odd about its sample.
        pair = pair[pair[name].duplicated(keep=False)]
    n, levels = len(pair), [c.nunique() if is_category(c) else min(c.nunique(), 2) for _, c in pair.items()]
    if n < _FEWEST_SAMPLES or min(levels) < 2 or max(levels) > min(_MOST_LEVELS, n / 2):
        return 0.0
    first, second = (_contrasts(column) for _, column in pair.items())
    share, chance = np.square(first.T @ second).sum() / (min(levels) - 1), (max(levels) - 1) / (n - 1)
    return float((share - chance) / (1 - chance))


def _contrasts(column: pd.Series) -> Floats:
    """An orthonormal basis of a column's variation."""
    coded = pd.get_dummies(pd.factorize(column)[0], drop_first=True) if is_category(column) else column
    values = np.asarray(coded, dtype=float).reshape(len(column), -1)
    return np.asarray(np.linalg.qr(values - values.mean(axis=0))[0])
