"""How often noise gets an axis, and how often an axis that shows real groups gets none.

    python benchmarks/calibrate_axes.py [TABLES_PER_DESIGN]

The tables are meant to break the rule: skewed counts whose features differ in overdispersion, uneven depth,
a fixed number of reads, very few samples or features, and a tree. The run fails if over 5% of the tables of
noise get an axis that no finding puts down to their totals.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd

import ordiflow as of
from ordiflow.diagnostics import stability
from ordiflow.model.tree import Tree

SHAPES = [(6, 3000), (10, 10), (12, 300), (30, 50), (24, 2000), (60, 6), (80, 300), (200, 30)]
# The number of groups, the SD of their effects on the logarithm, and the share of features that they move.
EFFECTS = {"two, weakly": (2, 0.5, 1), "two, in a tenth": (2, 1.5, 0.1), "many": (9, 2, 1)}
METHODS = {
    "PCA": of.pca,
    "PCA, Hellinger": lambda x: of.pca(of.transform(x, "hellinger")),
    "PCA, clr": lambda x: of.pca(of.transform(x, "clr")),
    "CA": of.ca,
    "Bray–Curtis": lambda x: of.pcoa(of.distance(x, "bray")),
    "Bray–Curtis, given proportions": lambda x: of.pcoa(of.distance(x.div(x.sum(axis=1), axis=0), "bray")),
    "Jaccard": lambda x: of.pcoa(of.distance(x, "jaccard_binary")),
    "Weighted UniFrac": lambda x: of.pcoa(of.distance(x, "unifrac_weighted_normalized", tree=tree_of(x))),
    "Unweighted UniFrac": lambda x: of.pcoa(of.distance(x, "unifrac_unweighted", tree=tree_of(x))),
}


def tree_of(table):
    """Balanced, with its longest branches near the root, so that a few clades rule the distance."""
    p = table.shape[1]
    nodes = np.arange(2 * p - 1)
    parents = np.append(p + nodes[:-1] // 2, -1)
    lengths = np.random.default_rng(0).exponential(size=len(nodes)) / np.sqrt(len(nodes) - nodes)
    return Tree(parents, lengths, pd.Series(nodes[:p], table.columns.astype(str)), rooted=True)


def counts(shape, dispersion, depth, mean, rng, effect=(1, 0, 0)):
    """The table, and each sample's group. Half of the tables share out a number of reads that is fixed."""
    (n, p), (count, size, share) = shape, effect
    groups, spreads = np.arange(n) % min(count, n // 2), dispersion * rng.lognormal(sigma=0.5, size=p)
    shifts = rng.normal(0, size, (count, p)) * (rng.random(p) < share)
    means = mean * rng.lognormal(sigma=1.8, size=p) * np.exp(shifts[groups])
    if rng.integers(2):
        means *= rng.lognormal(-(spreads**2) / 2, spreads, shape)
    else:
        means *= rng.gamma(spreads**-2, spreads**2, shape)
    if rng.integers(2):
        means *= means.sum(axis=1).mean() / means.sum(axis=1, keepdims=True)
    values = rng.poisson(means * rng.lognormal(sigma=depth, size=(n, 1)))
    filled = values.any(axis=1)
    return pd.DataFrame(values[filled][:, values.any(axis=0)]), groups[filled]


def diagnose(table, groups, methods=METHODS):
    """For each method that takes the table."""
    for method in methods:
        try:
            ordination = METHODS[method](table)
        except of.InputError:
            continue
        found = of.diagnose_axes(ordination, ordination.data, depth=table.sum(axis=1))
        named = any(finding.code == "depth_effect" for finding in found.findings)
        plane = ordination.samples.iloc[:, :2]
        # What the groups explain of the better axis, beyond chance.
        left = (plane - plane.groupby(groups).transform("mean")).var() / plane.var()
        shown = 1 - left.min() * (len(groups) - 1) / (len(groups) - groups.max() - 1)
        if found.basis != "fitted":
            yield {"method": method, "axes": found.recommended, "named": named, "shown": shown}


def simulate(designs, tables, effect=(1, 0, 0)):
    return pd.DataFrame(
        {"shape": design[0], **row}
        for (number, design), run in product(enumerate(designs), range(tables))
        for row in diagnose(*counts(*design, np.random.default_rng([number, run, 1]), effect))
    )


def show(title, results, column):
    rates = results.astype({column: float, "shape": str}).pivot_table(column, "method", "shape", margins=True)
    print(f"\n{title}, % of {len(results)} ordinations\n{(100 * rates).round(1).to_string()}", flush=True)


if __name__ == "__main__":
    # The bootstrap has no say.
    stability.BOOTSTRAPS = 1
    tables = int(sys.argv[1]) if sys.argv[1:] else 3
    noise = simulate(list(product(SHAPES, [0.2, 0.7, 1.5], [0, 1], [0.5, 30])), tables)
    noise = noise.assign(any=noise["axes"] > 0, false=(noise["axes"] > 0) & ~noise["named"])
    show("Noise with any axis", noise, "any")
    show("Noise with an axis that is not put down to the totals", noise, "false")
    for name, effect in EFFECTS.items():
        real = simulate(list(product(SHAPES, [0.5, 1.2], [0.7], [1, 30])), tables, effect)
        real = real[real["shown"] > 0.7].assign(found=lambda rows: rows["axes"] > 0)
        show(f"Groups ({name}) that explain 70% of axis 1 or 2, and get an axis", real, "found")
    sys.exit(int(noise.groupby("method")["false"].mean().max() > 0.05))
