"""The Mantel test: whether two distance matrices are correlated."""

from typing import Literal

import numpy as np
import pandas as pd

from ordiflow.inference.association import borne_out, compared_in
from ordiflow.inference.bases import NEGLIGIBLE
from ordiflow.inference.cautions import few_permutations
from ordiflow.inference.engine import Row, result_table
from ordiflow.inference.inputs import NO_DESIGN, Missing, refuse_removed_effects, set_up
from ordiflow.inference.permutations import Codes, chance
from ordiflow.inference.spaces import CACHED, gower
from ordiflow.inference.strata import Layout, Stratum
from ordiflow.model.design import Design
from ordiflow.model.distances import Distances, DistancesLike, as_distances
from ordiflow.model.errors import InputError, require_choice
from ordiflow.model.inference import TestResult
from ordiflow.model.table import Floats
from ordiflow.ordination.unconstrained import pcoa
from ordiflow.parallel import map_threads

Correlation = Literal["pearson", "spearman"]

_ROUNDING = 1e-12
# With this share of zeros, a matrix describes groups.
_GROUPED = 0.05
_MOST_AXES, _ENOUGH_OF_THE_VARIATION = 5, 0.7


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
    """Test whether two distance matrices are positively correlated, on the samples that they share.

    Parameters
    ----------
    distances, other
        From `distance`, or square DataFrames.
    samples
        The metadata, which only a `design` needs.
    correlation
        "pearson", of the values, or "spearman", of their ranks.
    permutations, seed, design, missing
        As in `permanova`.

    Returns
    -------
    TestResult
        In `.table`, `statistic` is the correlation, as in vegan's `mantel`.

    Example
    -------
    >>> of.mantel(bray, of.distance(samples[["A1"]], "euclidean")).table
    """
    require_choice("correlation", correlation, Correlation)
    both = [as_distances(distances), as_distances(other, "the other distances")]
    refuse_removed_effects(*(each.history for each in both))
    setup = set_up([each.samples for each in both], samples, None, design, missing, permutations, seed)
    both = [setup.distances(each) for each in both]
    stratum = compared_in(setup.layout, lambda each: any(_describes(matrix, each) for matrix in both))
    first, second = (in_stratum(each, stratum) for each in both)
    if correlation == "spearman":
        first, second = ranked(first), ranked(second)
    down, across = stratum.shuffler.grid()
    r = _correlations(first, second, down.rows, across.rows).ravel()[: permutations + 1]
    row = {"term": "distances", "statistic": r[0]} | stratum.description() | chance(r, down.exact)
    n = len(setup.ids)
    zeros = (n * n - np.count_nonzero(each.values) for each in both)
    if setup.layout.has_repeats or max(zeros) > n + _GROUPED * n * n:
        row = _borne_out(row, both, setup.layout, stratum)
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
    """Among its observations. Two units are as far apart as their samples on average."""
    if stratum.pooling is None:
        return np.ascontiguousarray(distances.values)
    means = stratum.pooling @ (stratum.pooling @ distances.values).T
    np.fill_diagonal(means, 0)
    # Rounding keeps equal distances tied. Their scale matters to no caller.
    return np.asarray(((means + means.T) / (2 * means.max() or 1)).round(12))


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


def _describes(distances: Distances, stratum: Stratum) -> bool:
    """Whether the samples of each of its observations coincide."""
    first = stratum.representatives()[stratum.observations]
    return bool(distances.pairs.at(np.arange(len(first)), first).max() < 1e-7 * distances.pairs.largest)


def _borne_out(row: Row, both: list[Distances], layout: Layout, stratum: Stratum) -> Row:
    """By the leading principal coordinates of whichever matrix those describe better."""
    spaces, each_one, fits = [gower(each) for each in both], np.arange(stratum.size), []
    for space in spaces:
        lengths = np.sqrt(space.mapped(stratum.rows).squared_distances(each_one, each_one))
        np.fill_diagonal(lengths, 0)
        if lengths.max() <= 1e-7 * np.sqrt(space.squared_norms.max()):
            return row
        ids = pd.Index([f"{i:09}" for i in each_one])
        fits.append(pcoa(Distances((lengths + lengths.T) / 2, ids), axes=min(_MOST_AXES, stratum.df)))
    shares = [fit.proportions.to_numpy().cumsum() for fit in fits]
    # Two axes may hold all of both, and rounding must not choose between them.
    simpler = int(shares[1][:2].max() > shares[0][:2].max() + NEGLIGIBLE)
    axes = fits[simpler].samples.to_numpy()[:, : 1 + int((shares[simpler] < _ENOUGH_OF_THE_VARIATION).sum())]
    return borne_out(row, axes, spaces[1 - simpler], layout, stratum)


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
