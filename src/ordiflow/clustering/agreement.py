"""How far two partitions agree: clusters with metadata, and clusters with themselves on resampled data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.clustering.indices import memberships
from ordiflow.clustering.methods import partitions
from ordiflow.clustering.space import count_distinct
from ordiflow.formula import is_category
from ordiflow.model.clustering import Agreement, Labels
from ordiflow.model.pairs import Pairs
from ordiflow.model.table import Floats
from ordiflow.parallel import map_threads

_MOST_LEVELS = 200


def cross_table(first: Labels, second: Labels) -> Floats:
    return np.asarray(memberships(first).T @ memberships(second))


def rand_indices(counts: Floats) -> tuple[float, float]:
    """The share of pairs on which two partitions agree, and that share adjusted for chance."""
    both, rows, columns, pairs = (
        float(np.sum(each * (each - 1)))
        for each in (counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum())
    )
    by_chance, at_most = rows * columns / pairs, (rows + columns) / 2
    adjusted = (both - by_chance) / (at_most - by_chance) if at_most > by_chance else 1.0
    return 1 + (2 * both - rows - columns) / pairs, adjusted


def agreement_with(labels: Labels, samples: pd.DataFrame) -> dict[str, Agreement]:
    """For each category that groups the samples. Those with no value are left out of it."""
    found = {}
    for name in sorted(name for name in samples if is_category(samples[name])):
        column = pd.Categorical(samples[name]).remove_unused_categories()
        known = column.codes >= 0
        if 2 <= len(column.categories) <= min(_MOST_LEVELS, known.sum() - 1):
            counts = memberships(labels)[known].T @ memberships(column.codes[known])
            clusters = pd.RangeIndex(1, len(counts) + 1, name="cluster")
            found[name] = Agreement(
                *rand_indices(counts), pd.DataFrame(counts, clusters, column.categories, int)
            )
    return found


def stability(
    distances: Pairs,
    method: str,
    labels: Labels,
    units: NDArray[np.intp],
    rngs: Sequence[np.random.Generator],
) -> Floats:
    """Each cluster's mean Jaccard similarity to its best match in a bootstrap sample (Hennig 2007).

    Whole units are drawn, and a sample drawn twice counts once.
    """
    members, count = memberships(labels), units.max() + 1

    def best_matches(rng: np.random.Generator) -> Floats:
        drawn = np.flatnonzero(np.isin(units, rng.integers(count, size=count)))
        among = distances.take(drawn)
        k = min(members.shape[1], count_distinct(among))
        again = partitions(among, method, [k], rng, starts=10)[0] if k > 1 else np.zeros_like(drawn)
        shared = members[drawn].T @ memberships(again)
        sizes = shared.sum(axis=1)
        either = np.maximum(sizes[:, None] + shared.sum(axis=0) - shared, 1)
        return np.where(sizes > 0, (shared / either).max(axis=1), np.nan)

    return np.asarray(pd.DataFrame(map_threads(best_matches, rngs)).mean())
