"""How often the right number of clusters is chosen, on seeded simulations. The methods take turns.

python benchmarks/calibrate_clusters.py [--runs 35] [--sizes 30 60 150] [--methods ward pam]
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from ordiflow.catalogue.clusterings import CLUSTERINGS
from ordiflow.model.distances import Distances


def cloud(rng, n, spreads, draw="standard_normal"):
    return pdist(getattr(rng, draw)(size=(n, len(spreads))) * spreads)


def gradient(rng, n, length, peak=20, patchy=False, metric="braycurtis"):
    """Counts of species with Gaussian niches of width 1, along a gradient `length` such widths long."""
    sites, optima = rng.uniform(0, length, (n, 1)), rng.uniform(-1, length + 1, 60)
    means = peak * rng.lognormal(0, 0.7, 60) * np.exp(-((sites - optima) ** 2) / 2)
    return pdist(rng.poisson(means * (rng.exponential(size=means.shape) if patchy else 1)), metric)


def communities(rng, n, types, shape=0.5):
    """Sparse, overdispersed counts of 200 species, whose log abundances differ by type with an SD of 2."""
    weights = np.exp(rng.normal(0, 1.5, 200) + rng.normal(0, 2, (types, 200)))[rng.permutation(n) % types]
    weights *= rng.gamma(shape, size=weights.shape)
    depths = 500 * rng.lognormal(0, 0.3, (n, 1))
    return pdist(rng.poisson(depths * weights / weights.sum(axis=1, keepdims=True)), "braycurtis")


def clouds(rng, n, dimensions, apart, shares=(1, 1, 1), spreads=(1, 1, 1), in_line=False):
    """Gaussian clouds whose nearest centres are `apart` standard deviations of the widest cloud."""
    groups = np.searchsorted(np.cumsum(shares) / sum(shares), (np.arange(n) + 0.5) / n)
    points = rng.standard_normal((n, dimensions)) * np.array(spreads)[groups, None]
    corners = [[0, 0], [1, 0], [2.3, 0]] if in_line else [[0, 0], [1, 0], [0.5, 0.75**0.5]]
    points[:, :2] += apart * np.array(corners)[groups]
    return pdist(rng.permutation(points))


# Each shape's true k, and its distances for n samples.
SHAPES = {
    "Gaussian, 2-D": (1, partial(cloud, spreads=np.ones(2))),
    "Gaussian, 10-D": (1, partial(cloud, spreads=np.ones(10))),
    "Gaussian, 500-D": (1, partial(cloud, spreads=np.ones(500))),
    "Elongated 8:1:1": (1, partial(cloud, spreads=[8, 1, 1])),
    "Log-normal, 3-D": (1, partial(cloud, spreads=np.ones(3), draw="lognormal")),
    "Uniform, 1-D": (1, partial(cloud, spreads=[1], draw="uniform")),
    "Uniform, 2-D": (1, partial(cloud, spreads=[2, 1], draw="uniform")),
    "One community type, mild": (1, partial(communities, types=1, shape=3)),
    "One community type": (1, partial(communities, types=1)),
    "Gradient, 4 SD": (1, partial(gradient, length=4)),
    "Gradient, 12 SD": (1, partial(gradient, length=12)),
    "Gradient, 6 SD, few counts": (1, partial(gradient, length=6, peak=2)),
    "Gradient, 8 SD, patchy": (1, partial(gradient, length=8, patchy=True)),
    "Gradient, 8 SD, Euclidean": (1, partial(gradient, length=8, metric="euclidean")),
    "Two, 10-D, 8 SD": (2, partial(clouds, dimensions=10, apart=8, shares=(1, 1))),
    "Three community types, mild": (3, partial(communities, types=3, shape=3)),
    "Three community types": (3, partial(communities, types=3)),
    "Three, 2-D, 5 SD": (3, partial(clouds, dimensions=2, apart=5)),
    "Three, 10-D, 5 SD": (3, partial(clouds, dimensions=10, apart=5)),
    "Three, 50-D, 5 SD": (3, partial(clouds, dimensions=50, apart=5)),
    "Three, 2-D, 8 SD": (3, partial(clouds, dimensions=2, apart=8)),
    "Three, 50-D, 8 SD": (3, partial(clouds, dimensions=50, apart=8)),
    "Three, 200-D, 15 SD": (3, partial(clouds, dimensions=200, apart=15)),
    "Three in a line, 4-D, 10 SD": (3, partial(clouds, dimensions=4, apart=10, in_line=True)),
    "Three, sizes 4:2:1, 4-D, 10 SD": (3, partial(clouds, dimensions=4, apart=10, shares=(4, 2, 1))),
    "Three, spreads 3:2:1, 4-D, 8 SD": (
        3,
        partial(clouds, dimensions=4, apart=8, spreads=(1, 0.67, 0.33)),
    ),
}


def simulated(shape, n, run):
    condensed = SHAPES[shape][1](np.random.default_rng([run, n, 1, *shape.encode()]), n)
    return Distances(squareform(condensed), pd.Index([f"s{i}" for i in range(n)]))


def share_right(shape, n, methods, runs):
    from ordiflow.clustering.cluster import cluster

    chosen = [
        cluster(simulated(shape, n, run), methods[run % len(methods)], resample=False).k
        for run in range(runs)
    ]
    return np.mean(np.array(chosen) == SHAPES[shape][0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=35)
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 60, 150])
    parser.add_argument("--methods", nargs="+", default=list(CLUSTERINGS))
    options = parser.parse_args()
    print("| Shape |", *(f"n = {n} |" for n in options.sizes))
    print("|---|" + "---|" * len(options.sizes))
    for shape in SHAPES:
        shares = [share_right(shape, n, options.methods, options.runs) for n in options.sizes]
        print(f"| {shape} |", *(f"{share:.0%} |" for share in shares), flush=True)


if __name__ == "__main__":
    main()
