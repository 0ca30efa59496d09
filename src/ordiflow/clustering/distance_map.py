"""A distance matrix in the order of a dendrogram, small enough to draw."""

import numpy as np

from ordiflow.clustering.hierarchy import average
from ordiflow.clustering.indices import memberships
from ordiflow.model.clustering import Clustering, Dendrogram, DistanceMap
from ordiflow.model.distances import Distances
from ordiflow.ordination.squares import Squares

MOST_CELLS = 100


def distance_map(distances: Distances, clustering: Clustering | None = None) -> DistanceMap:
    """In the order of the clustering's dendrogram, or else of average linkage."""
    if clustering and clustering.dendrogram:
        dendrogram, linkage = clustering.dendrogram, clustering.method
    else:
        distances = distances.in_id_order()
        tree = average(distances.pairs)
        dendrogram, linkage = Dendrogram(distances.samples[tree.leaves], tree.heights, None), "average"
    distances = distances.take(distances.samples.get_indexer(dendrogram.leaves))
    n = len(distances.samples)
    starts = np.linspace(0, n, min(n, MOST_CELLS), endpoint=False).round().astype(int)
    sizes = np.diff(starts, append=n)
    members = memberships(np.repeat(np.arange(len(starts)), sizes))
    sums = members.T @ Squares(distances.pairs, quadratic=0, linear=1).times(members)
    pairs = np.outer(sizes, sizes) - np.diag(sizes)  # a sample and itself are no pair
    return DistanceMap(dendrogram, linkage, starts, sums / np.maximum(pairs, 1), distances.history)
