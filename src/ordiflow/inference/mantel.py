"""The Mantel test: whether two distance matrices are correlated."""

from typing import Literal

import numpy as np
import pandas as pd

from ordiflow.inference.cautions import few_permutations
from ordiflow.inference.engine import result_table
from ordiflow.inference.inputs import NO_DESIGN, Missing, refuse_removed_effects, set_up
from ordiflow.inference.permutations import Codes, chance
from ordiflow.inference.spaces import CACHED, gower
from ordiflow.inference.strata import Layout, Stratum
from ordiflow.model.design import Design
from ordiflow.model.distances import Distances, DistancesLike, as_distances
from ordiflow.model.errors import InputError, require_choice
from ordiflow.model.inference import TestResult
from ordiflow.model.table import Floats
from ordiflow.parallel import map_threads

Correlation = Literal["pearson", "spearman"]

_ROUNDING = 1e-12


def mantel(
    distances: DistancesLike,
    other: DistancesLike,
    samples: pd.DataFrame | None = None,
    *,
    correlation: Correlation = "pearson",
    permutations: int = 999,
    seed: int = 1,
    design: Design = NO_DESIGN,
    missing: Missing = "error",
) -> TestResult:
    """Test for a positive correlation, as vegan's `mantel`. Metadata are needed only for a design."""
    require_choice("correlation", correlation, Correlation)
    both = [as_distances(distances), as_distances(other, "the other distances")]
    refuse_removed_effects(*(each.history for each in both))
    setup = set_up([each.samples for each in both], samples, None, design, missing, permutations, seed)
    both = [setup.distances(each) for each in both]
    stratum = _stratum(both, setup.layout)
    first, second = (in_stratum(each, stratum) for each in both)
    if correlation == "spearman":
        first, second = ranked(first), ranked(second)
    down, across = stratum.shuffler.grid()
    r = _correlations(first, second, down.rows, across.rows).ravel()[: permutations + 1]
    row = {"term": "distances", "statistic": r[0]} | stratum.description() | chance(r, down.exact)
    table = result_table([row])
    return TestResult(
        "mantel",
        {"correlation": correlation, **setup.parameters},
        table,
        {"samples": len(setup.ids)},
        excluded=setup.excluded,
        findings=(*setup.findings, *few_permutations(table)),
    )


def in_stratum(distances: Distances, stratum: Stratum) -> Floats:
    """The distances among its observations: the samples, or the units' centroids."""
    if stratum.pooling is None:
        return np.ascontiguousarray(distances.values)
    squares = gower(distances).mapped(stratum.rows).squared_distances()
    # Rounding keeps equal distances tied. Their scale matters to no caller.
    return np.sqrt(((squares + squares.T) / (2 * squares.max() or 1)).round(12))


def ranked(distances: Floats) -> Floats:
    """Each pair's rank among all pairs; ties share their mean rank."""
    lower = np.tri(len(distances), k=-1, dtype=bool)
    pairs = distances[lower]
    order = np.argsort(pairs)
    ascending = pairs[order]
    # Distances that differ only by rounding are tied, or ranks would follow the order of the features.
    rounding = 0 if _lie_on_a_line(distances) else _ROUNDING * ascending[-1]
    edges = np.flatnonzero(np.r_[True, np.diff(ascending) > rounding, True])
    pairs[order] = np.repeat((edges[:-1] + edges[1:] + 1) / 2, np.diff(edges))
    ranks = np.zeros_like(distances)
    ranks[lower] = ranks.T[lower] = pairs
    return ranks


def _lie_on_a_line(distances: Floats) -> bool:
    """Differences in one variable have no order of features to follow, and are ranked as R ranks them."""
    from_end = distances[distances[0].argmax()]
    return bool(np.allclose(from_end + distances[from_end.argmax()], from_end.max(), _ROUNDING, 0))


def _stratum(both: list[Distances], layout: Layout) -> Stratum:
    """Whole units are exchanged if either matrix describes only them, as the places of plots do."""
    if not layout.has_repeats:
        return layout.samples
    first_of_unit = layout.between.representatives()[layout.units]
    within = [
        each.values[np.arange(len(first_of_unit)), first_of_unit].max() / each.values.max() for each in both
    ]
    return layout.between if min(within) < 1e-7 else layout.within


def _correlations(first: Floats, second: Floats, down: Codes, across: Codes) -> Floats:
    """Pearson's r for each order of the first matrix with each order of the second."""
    n, down, across = len(first), down.astype(np.intp), across.astype(np.intp)
    height = max(1, 4 * CACHED // (n * (len(down) + len(across))))

    def products(start: int) -> Floats:
        """Over the pairs that some rows make with those before them."""
        end = min(start + height, n)
        left, right = (
            matrix.take(orders[:, start:end, None] * n + orders[:, None, :end])
            for matrix, orders in ((first, down), (second, across))
        )
        left[:, :, start:] /= 2  # the pairs among these rows come twice
        return np.asarray(left.reshape(len(down), -1) @ right.reshape(len(across), -1).T)

    means, spreads = zip(_moments(first), _moments(second), strict=True)
    mean_products = np.sum(map_threads(products, range(0, n, height)), axis=0) / (n * (n - 1) / 2)
    return np.asarray((mean_products - np.prod(means)) / np.prod(spreads))


def _moments(distances: Floats) -> tuple[float, float]:
    """The mean and standard deviation over pairs."""
    cells = len(distances) * (len(distances) - 1)
    mean, mean_square = distances.sum() / cells, np.vdot(distances, distances) / cells
    if mean_square - mean**2 <= 1e-12 * mean_square:
        raise InputError(
            "mantel: in one of the matrices all distances are equal, so it cannot correlate with the other. "
            "Add samples, or use another distance."
        )
    return float(mean), float(np.sqrt(mean_square - mean**2))
