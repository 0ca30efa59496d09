"""How often a clean Gaussian table has any sample flagged as an outlier.

    python benchmarks/calibrate_outliers.py [TABLES_PER_ROW]

Each table takes the workflow's path: PCA, the recommended axes, then the outliers.
"""

import sys

import numpy as np
import pandas as pd

import ordiflow as of

SHAPES = [(10, 2), (26, 3), (100, 4), (20, 200), (500, 10)]
STRUCTURES = ["spherical", "unequal variances", "two factors"]
LIMIT = 0.05


def gaussian_table(n, p, structure, rng):
    values = rng.standard_normal((n, p))
    if structure == "unequal variances":
        values *= rng.lognormal(sigma=1, size=p)
    if structure == "two factors":
        values += rng.standard_normal((n, 2)) @ rng.normal(scale=2, size=(2, p))
    return pd.DataFrame(values)


def flagged(table):
    ordination = of.pca(table)
    axes = of.diagnose_axes(ordination, table).recommended
    return of.find_outliers(ordination, axes=axes).table["outlier"]


def main(tables=1000):
    print("| Samples × features | " + " | ".join(STRUCTURES) + " |\n|---|---|---|---|")
    worst = 0
    for n, p in SHAPES:
        rates = []
        for number, structure in enumerate(STRUCTURES):
            rng = np.random.default_rng([n, p, number])
            rates.append(
                np.mean([flagged(gaussian_table(n, p, structure, rng)).any() for _ in range(tables)])
            )
        print(f"| {n} × {p} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |", flush=True)
        worst = max(worst, *rates)
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
