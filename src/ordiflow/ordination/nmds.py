"""Non-metric multidimensional scaling."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.model.distances import Distances, DistancesLike, as_distances
from ordiflow.model.limits import MANY_SAMPLES
from ordiflow.model.ordination import Ordination, Stress
from ordiflow.model.table import Floats, TableLike
from ordiflow.ordination.checks import require_count, require_differences, require_samples
from ordiflow.ordination.decompose import decompose
from ordiflow.ordination.engine import axis_names, place_features
from ordiflow.ordination.findings import disconnected_in_distances, judge_stress
from ordiflow.ordination.orientation import oriented, signs
from ordiflow.ordination.prepare import prepare_pcoa
from ordiflow.ordination.stress import Pairs, measure, minimise
from ordiflow.parallel import map_threads

# A start first finds its rough shape from about this many pairs for each sample.
_PAIRS_PER_SAMPLE = 25
# Tolerances of `minimise`: for that rough shape, for comparing starts, and for the best of them.
_ROUGH, _CLOSE, _FINAL = 1e-4, 1e-6, 1e-14
# The pairs that a search for extras may handle: small studies get more tries than large ones.
_EFFORT = 100_000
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
    """The lowest stress-1 from a PCoA start and `starts` random ones, rotated to its principal axes."""
    given = as_distances(distances)
    require_count("dimensions", dimensions)
    require_count("starts", starts, 0)
    require_samples(len(given.samples), max(3, dimensions + 1), "the distances")
    require_differences(given, "nmds", bool(given.values.any()))
    ordered = given.in_id_order()
    ids, most = ordered.samples.rename("sample"), min(max(4, dimensions + 1), len(given.samples) - 1)
    compare = len(ids) <= MANY_SAMPLES if compare_dimensions is None else compare_dimensions
    search = _Search(_Ranking.of(ordered), _metric_start(ordered, most), seed)
    stress, points, repeats = search.best(dimensions, starts)
    by_dimensions = {dimensions: stress}
    if compare:
        others = [k for k in range(1, most + 1) if k != dimensions]
        by_dimensions |= zip(others, map_threads(lambda k: search.quick(k, points), others), strict=True)
    points = _principal_axes(points, ordered)
    shepard, by_sample = _fit(points, search.ranking.pairs, ordered)
    samples = (
        pd.DataFrame(points.T, ids, axis_names("NMDS", dimensions)).loc[given.samples].rename_axis("sample")
    )
    fit = Stress(
        shepard,
        pd.Series(by_sample, ids, name="stress").loc[samples.index],
        pd.Series(by_dimensions, name="stress").sort_index().rename_axis("dimensions"),
    )
    return Ordination(
        "nmds",
        {"dimensions": dimensions, "starts": starts, "seed": seed},
        samples,
        eigenvalues=pd.Series(index=axis_names("NMDS", 0), dtype=float, name="eigenvalue"),
        total_inertia=float((points**2).sum()),
        statistics={
            "stress": stress,
            "starts": starts + 1,
            "best_found": repeats,
            "dimensions_compared": compare,
        },
        fit=fit,
        history=given.history,
        findings=disconnected_in_distances(ordered) + judge_stress(stress, fit, len(ids), dimensions),
        **place_features(table, samples),
    )


@dataclass(frozen=True, eq=False)
class _Ranking:
    """All that NMDS knows of the dissimilarities. Those that differ only by rounding are tied."""

    pairs: Pairs
    ranks: NDArray[np.uint32]

    @classmethod
    def of(cls, distances: Distances) -> "_Ranking":
        values, n = distances.condensed(), len(distances.samples)
        order = np.argsort(values)
        values = values[order]
        ranks = np.cumsum(np.diff(values, prepend=values[0]) > 1e-13 * values[-1], dtype=np.uint32)
        del values
        # Tied pairs go in the order of their ids, which rounding cannot change.
        order += ranks * np.intp(len(order))
        order.sort()
        order %= len(order)
        samples = np.arange(n, dtype=np.uint32)
        first = np.repeat(samples, samples[::-1])[order]
        second = np.concatenate([samples[i + 1 :] for i in range(n)])[order]
        return cls(Pairs(first, second, _runs(ranks)), ranks)

    def thinned(self, step: int, offset: int) -> Pairs:
        every = slice(offset % step, None, step)
        return Pairs(
            self.pairs.first[every].copy(), self.pairs.second[every].copy(), _runs(self.ranks[every])
        )


def _runs(ranks: NDArray[np.uint32]) -> NDArray[np.intp]:
    edges = np.flatnonzero(np.diff(ranks[1:] == ranks[:-1], prepend=False, append=False)).reshape(-1, 2)
    return edges + np.array([0, 1])


@dataclass(frozen=True, eq=False)
class _Search:
    ranking: _Ranking
    metric: Floats
    seed: int

    def best(self, dimensions: int, starts: int) -> tuple[float, Floats, int]:
        """The lowest stress, its configuration, and how many starts ended there."""
        ends = map_threads(
            lambda number: self._descend(self._start(dimensions, number), number), range(starts + 1)
        )
        stress, points = min(ends, key=lambda end: end[0])
        stress, points = minimise(points, self.ranking.pairs, _FINAL)
        return stress, points, sum(_same_shape(points, other) for _, other in ends)

    def quick(self, dimensions: int, known: Floats) -> float:
        """The stress in other dimensions, from a known solution and as many starts as are cheap."""
        warm = np.vstack([_centred(known), self.metric[len(known) :] / 10])[:dimensions]
        tries = min(20, _EFFORT // len(self.ranking.ranks))
        starts = [warm, *(self._start(dimensions, number) for number in range(tries))]
        return min(self._descend(start, number)[0] for number, start in enumerate(starts))

    def _start(self, dimensions: int, number: int) -> Floats:
        if number == 0:
            return self.metric[:dimensions]
        return np.random.default_rng([self.seed, number]).standard_normal((dimensions, self.metric.shape[1]))

    def _descend(self, points: Floats, number: int) -> tuple[float, Floats]:
        step = points.shape[1] // (2 * _PAIRS_PER_SAMPLE)
        if step > 1 and number:
            points = minimise(points, self.ranking.thinned(step, number), _ROUGH)[1]
        return minimise(points, self.ranking.pairs, _CLOSE)


def _metric_start(distances: Distances, dimensions: int) -> Floats:
    """Principal coordinates, rounded so that the last bits of the eigenvectors cannot steer the search."""
    axes = oriented(decompose(prepare_pcoa(distances).cloud, dimensions + 1), distances.samples).leading(
        dimensions
    )
    points = np.zeros((dimensions, len(distances.samples)))
    points[: len(axes.values)] = (axes.vectors * np.sqrt(axes.values)).T
    # A trace of noise lets the search leave a flat or symmetric start.
    return np.round(_centred(points), 6) + np.random.default_rng(0).normal(0, 1e-7, points.shape)


def _centred(points: Floats) -> Floats:
    """With a root mean square of 1 as well."""
    points = points - points.mean(axis=1, keepdims=True)
    return np.asarray(points / np.sqrt((points**2).sum(axis=0).mean()))


def _same_shape(a: Floats, b: Floats) -> bool:
    """Their Procrustes residual is under 2% of their size."""
    a, b = _centred(a), _centred(b)
    return bool(1 - (np.linalg.norm(a @ b.T, "nuc") / a.shape[1]) ** 2 < 0.02**2)


def _principal_axes(points: Floats, distances: Distances) -> Floats:
    """Rotated, and scaled so that distances and dissimilarities have the same sum of squares."""
    points = _centred(points)
    points = np.linalg.svd(points, full_matrices=False)[0].T @ points
    size = np.linalg.norm(distances.values) / (np.sqrt(2) * points.shape[1])
    return np.asarray(points * signs(points.T, distances.samples)[:, None] * size)


def _fit(points: Floats, pairs: Pairs, given: Distances) -> tuple[pd.DataFrame, Floats]:
    """The Shepard diagram, and each sample's part in the stress."""
    distances, fitted = np.empty((2, len(pairs.first)))
    total = measure(points, pairs, distances, fitted)[1]
    shown = np.linspace(0, len(fitted) - 1, min(len(fitted), _SHEPARD_PAIRS)).round().astype(int)
    dissimilarities = given.values[pairs.first[shown], pairs.second[shown]]
    shepard = pd.DataFrame(
        {"dissimilarity": dissimilarities, "distance": distances[shown], "fitted": fitted[shown]}
    )
    misfits = np.square(distances - fitted, out=fitted)
    by_sample = sum(np.bincount(ends, misfits, points.shape[1]) for ends in (pairs.first, pairs.second))
    return shepard, np.sqrt(by_sample / (2 * total))
