"""Every method as one function from distances to partitions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ordiflow.catalogue.clusterings import CLUSTERINGS
from ordiflow.catalogue.method import code
from ordiflow.clustering.hierarchy import Hierarchy
from ordiflow.clustering.indices import within_squares
from ordiflow.clustering.space import Space
from ordiflow.model.clustering import Labels
from ordiflow.model.pairs import Pairs


def partitions(
    distances: Pairs, method: str, ks: Sequence[int], rng: np.random.Generator, *, starts: int
) -> list[Labels]:
    """One for each k, which is at least 2 and at most the number of distinct samples."""
    if (row := CLUSTERINGS[method]).partitions:
        return list(code(row.partitions)(distances, ks, starts, rng))
    tree = code(row.tree)(distances, max(ks))
    return [tree.cut(k) for k in ks]


def pam_figures(space: Space, labels: Labels, medoids: list[str], tree: None) -> dict[str, Any]:
    to_medoid = space.distances.at(space.samples.get_indexer(medoids)[labels], np.arange(len(labels)))
    return {"medoids": medoids, "objective": float(to_medoid.mean())}


def kmeans_figures(space: Space, labels: Labels, medoids: list[str], tree: None) -> dict[str, Any]:
    return {"objective": float(np.nan_to_num(within_squares(space.points, [labels])[1]))}


def divisive_figures(space: Space, labels: Labels, medoids: list[str], tree: Hierarchy) -> dict[str, Any]:
    return {"divisive_coefficient": tree.coefficient()}
