"""The distances within and between the groups of a PERMANOVA, summarised for a box plot."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from ordiflow.formula import Model
from ordiflow.inference.permutations import Codes, members_of
from ordiflow.model.distances import Distances

QUANTILES = {"low": 0.05, "first_quartile": 0.25, "median": 0.5, "third_quartile": 0.75, "high": 0.95}
# Up to this many groups, each pair of them gets a box; beyond, each group is set against all the others.
_MOST_PAIRED, _MOST_GROUPS = 4, 20
# A larger group is represented by this many of its samples, at even steps through their ids.
MOST_SAMPLES = 100


def within_and_between(distances: Distances, fitted: Model, units: Codes) -> pd.DataFrame | None:
    """Two samples of one unit are alike for that reason, so only pairs from different `units` count."""
    rows = []
    for term in fitted.terms:
        if term.kind != "category" or len(names := fitted.data[term.label].cat.categories) > _MOST_GROUPS:
            continue
        for own, other, first, second in _comparisons(fitted.data[term.label]):
            apart = (
                units[first, None] < units[second] if own == other else units[first, None] != units[second]
            )
            if len(values := distances.pairs.at(first[:, None], second)[apart]):
                kind, against = "within" if own == other else "between", "" if other is None else names[other]
                # Sorting is several times as fast as np.quantile's partitions.
                quantiles = np.interp(
                    list(QUANTILES.values()), np.linspace(0, 1, len(values)), np.sort(values)
                )
                rows.append((term.label, kind, names[own], against, len(values), values.mean(), *quantiles))
    columns = ["term", "kind", "group", "other", "pairs", "mean", *QUANTILES]
    return pd.DataFrame(rows, columns=columns) if rows else None


def _comparisons(levels: pd.Series) -> Iterator[tuple[int, int | None, Codes, Codes]]:
    """Two groups and their samples. The second is None for all other groups."""
    codes = levels.cat.codes.to_numpy()
    groups = [_some(members) for members in members_of(codes)]
    for own, members in enumerate(groups):
        yield own, own, members, members
        if len(groups) > _MOST_PAIRED:
            yield own, None, members, _some(np.flatnonzero(codes != own))
    for own, other in combinations(range(len(groups)), 2) if len(groups) <= _MOST_PAIRED else ():
        yield own, other, groups[own], groups[other]


def _some(members: Codes) -> Codes:
    return np.take(
        members, np.linspace(0, len(members) - 1, min(len(members), MOST_SAMPLES)).round().astype(int)
    )
