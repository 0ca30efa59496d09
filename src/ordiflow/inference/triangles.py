"""The compiled sum behind `wide.py`, apart from it so that other tests need not import numba."""

import numpy as np

from ordiflow.inference.permutations import Codes
from ordiflow.model.table import Floats
from ordiflow.parallel import kernel


@kernel(fastmath={"reassoc", "nsz", "contract"})
def triangle_sums(weights: Floats, products: Floats, orders: Codes) -> Floats:
    """Σ weights[w, i, j] × products[order[i], order[j]] over j ≤ i: (order, w)."""
    sums, line = np.zeros((len(orders), len(weights))), np.empty(len(products))
    # All orders take their turn while a row of the weights is in the cache.
    for i in range(len(products)):
        for at, order in enumerate(orders):
            row = products[order[i]]
            for j in range(i + 1):
                line[j] = row[np.uintp(order[j])]
            for w in range(len(weights)):
                total = 0.0
                for j in range(i + 1):
                    total += weights[w, i, j] * line[j]
                sums[at, w] += total
    return sums
