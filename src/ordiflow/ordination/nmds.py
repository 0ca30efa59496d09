"""Non-metric multidimensional scaling."""

from functools import partial

import numpy as np
import pandas as pd

from ordiflow.model.distances import Distances, DistancesLike, as_distances
from ordiflow.model.limits import MANY_SAMPLES
from ordiflow.model.ordination import Ordination, Stress
from ordiflow.model.request import Request
from ordiflow.model.table import Floats, TableLike
from ordiflow.ordination.checks import check_ordination, require_count, require_differences, require_samples
from ordiflow.ordination.distortions import disconnected_in_distances, judge_stress
from ordiflow.ordination.engine import axis_names, place_features
from ordiflow.ordination.orientation import signs
from ordiflow.ordination.search import Search, same_shape, standardised
from ordiflow.ordination.stress import RankedPairs, regress, sample_stresses
from ordiflow.parallel import map_threads

_SHEPARD_PAIRS = 5000


def nmds(
    distances: DistancesLike,
    dimensions: int = 2,
    *,
    starts: int = 20,
    seed: int = 1,
    compare_dimensions: bool | None = None,
    table: "TableLike | None" = None,
) -> Ordination:
    """Non-metric multidimensional scaling: a map that keeps the order of the distances.

    Parameters
    ----------
    distances
        From `distance` or `read_distances`, or a square DataFrame.
    dimensions
        Those of the map.
    starts, seed
        How many random starts to try beside the one from PCoA, and what draws them.
    compare_dimensions
        Also find the stress in other dimensions: by default, up to 2,000 samples.
    table
        The abundances behind the distances, whose features are then placed among the samples.

    Returns
    -------
    Ordination
        The map with the lowest `.stress` (Kruskal's stress-1), rotated to its principal axes.

    Example
    -------
    >>> of.nmds(bray, starts=5).stress
    """
    given = as_distances(distances)
    n, ids = len(given.samples), given.samples.rename("sample")
    require_count("dimensions", dimensions)
    require_count("starts", starts, 0)
    require_samples(n, max(3, dimensions + 1), "the distances")
    require_differences(given, "nmds", given.pairs.largest > 0)
    compare = n <= MANY_SAMPLES if compare_dimensions is None else compare_dimensions
    ordered, most = given.in_id_order(), min(max(4, dimensions + 1), n - 1)
    search = Search.of(ordered, most, seed)
    best, ends = search.explore(dimensions, starts)
    others = [k for k in range(1, most + 1) if compare and k != dimensions]
    tasks = [partial(search.polish, best), *(partial(search.estimate, best, k) for k in others)]
    polished, *estimates = map_threads(lambda task: task(), tasks)
    points, pairs = _principal_axes(polished.points, ordered), search.pairs._replace(exact=True)
    mapped, fitted = regress(points, pairs)
    by_sample = pd.Series(sample_stresses(pairs, mapped, fitted), ordered.samples, name="stress")
    stress = float(np.sqrt((by_sample**2).sum()))
    by_dimensions = pd.Series(
        [stress, *(estimate.stress for estimate in estimates)],
        pd.Index([dimensions, *others], name="dimensions"),
        name="stress",
    ).sort_index()
    # A map serves in more dimensions too.
    by_dimensions.loc[dimensions:] = by_dimensions.loc[dimensions:].cummin()
    fit = Stress(_shepard(ordered, pairs, mapped, fitted), by_sample.reindex(ids), by_dimensions)
    samples = pd.DataFrame(points.T, ordered.samples, axis_names("NMDS", dimensions)).reindex(ids)
    return Ordination(
        "nmds",
        {"dimensions": dimensions, "starts": starts, "seed": seed},
        samples,
        eigenvalues=pd.Series(index=axis_names("NMDS", 0), dtype=float, name="eigenvalue"),
        total_inertia=float((points**2).sum()),
        statistics={
            "stress": stress,
            "starts": starts + 1,
            "best_found": max(1, sum(same_shape(points, end.points) for end in ends)),
            "dimensions_compared": compare,
        },
        fit=fit,
        history=given.history,
        data=given,
        findings=disconnected_in_distances(ordered) + judge_stress(stress, fit, n, dimensions),
        **place_features(table, samples),
    )


def check(request: Request) -> None:
    check_ordination(request, least=max(3, request.options.get("dimensions", 2) + 1))


def _principal_axes(points: Floats, distances: Distances) -> Floats:
    """Rotated, and scaled so that distances and dissimilarities have the same sum of squares."""
    points = standardised(points)
    points = np.linalg.svd(points, full_matrices=False)[0].T @ points
    size = np.linalg.norm(distances.condensed()) / points.shape[1]
    return np.asarray(points * signs(points.T, distances.samples)[:, None] * size)


def _shepard(given: Distances, pairs: RankedPairs, distances: Floats, fitted: Floats) -> pd.DataFrame:
    shown = np.linspace(0, len(fitted) - 1, min(len(fitted), _SHEPARD_PAIRS)).round().astype(int)
    observed = given.pairs.at(pairs.first[shown], pairs.second[shown])
    return pd.DataFrame({"dissimilarity": observed, "distance": distances[shown], "fitted": fitted[shown]})
