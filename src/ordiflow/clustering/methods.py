"""Every method as one function from distances to partitions."""

from collections.abc import Sequence

import numpy as np

from ordiflow.clustering.hierarchy import Hierarchy, agglomerate, divide
from ordiflow.model.clustering import Labels
from ordiflow.model.table import Floats

AROUND_CENTRES = ("kmeans", "pam")


def partitions(
    distances: Floats, method: str, ks: Sequence[int], rng: np.random.Generator, *, starts: int
) -> list[Labels]:
    """One for each k, which is at least 2 and at most the number of distinct samples."""
    if method in AROUND_CENTRES:
        from ordiflow.clustering.centres import kmeans, pam

        return (pam if method == "pam" else kmeans)(distances, ks, starts, rng)
    tree = grow(distances, method, max(ks))
    return [tree.cut(k) for k in ks]


def grow(distances: Floats, method: str, most: int) -> Hierarchy:
    """A tree that can be cut into up to `most` clusters."""
    return divide(distances, most) if method == "divisive" else agglomerate(distances, method)


def count_distinct(distances: Floats) -> int:
    """The samples that are not at distance 0 from an earlier one."""
    return sum(bool(row[:i].all()) for i, row in enumerate(distances))
