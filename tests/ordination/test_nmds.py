import numpy as np
import pandas as pd
import pytest
from reference import assert_close, expected, frames
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist

import ordiflow as of
from ordiflow.ordination.monotone import fit_monotone
from ordiflow.ordination.placement import relocate, targets_of
from ordiflow.ordination.search import Search, standardised
from ordiflow.ordination.stress import RankedPairs

DUNE = frames("dune")[0]
BRAY = of.distance(DUNE, "bray")


def codes(result):
    return [finding.code for finding in result.findings]


def stress_of(samples, distances):
    """Kruskal's stress-1 with weak ties, straight from its definition."""
    found = pdist(samples)
    found = found[np.lexsort((found, distances.condensed().round(12)))]
    return np.sqrt(((found - isotonic_regression(found).x) ** 2).sum() / (found**2).sum())


@pytest.mark.parametrize(
    ("data", "method", "dimensions", "stored", "call"),
    [
        ("dune", "bray", 2, "dune", "metaMDS(bray, k=2, try=200)$stress"),
        ("dune", "bray", 3, "dune", "metaMDS(bray, k=3, try=200)$stress"),
        ("varespec", "bray", 2, "varespec", "metaMDS(bray, try=200)$stress"),
        *(
            (
                data,
                "jaccard_binary",
                2,
                "ordination-more",
                f"metaMDS(vegdist({data}, 'jaccard', binary=TRUE), try=100)$stress",
            )
            for data in ("varespec", "pyrifos", "globalpatterns")
        ),
    ],
)
def test_stress_is_true_and_no_higher_than_vegans(data, method, dimensions, stored, call):
    distances = of.distance(frames(data)[0], method)
    result = of.nmds(distances, dimensions, compare_dimensions=False)
    assert result.stress <= expected(stored)[call] + 1e-11
    assert_close(result.stress, stress_of(result.samples, distances))


@pytest.mark.parametrize("lost", [0, 17, 59])
def test_shaking_throws_the_sample_that_fits_worst(lost, monkeypatch):
    places = np.random.default_rng(1).normal(size=(60, 2))
    search = Search.of(of.distance(pd.DataFrame(places), "euclidean"), 2, seed=1)
    places[lost] = -3 * places[lost] / np.linalg.norm(places[lost])
    monkeypatch.setattr("ordiflow.ordination.search.minimise", lambda points, *_: (0, points))
    start = standardised(places.T.copy())
    moved = ~np.isclose(search._shaken(start, 0).points, start).all(axis=0)
    assert moved[lost] and moved.sum() == 5


def test_a_sample_caught_on_the_wrong_side_is_brought_home():
    rng = np.random.default_rng(1)
    places = rng.normal(size=(200, 2)) * [1, 0.2]
    places[7] = 0, 2
    points = places.T.copy()
    targets = targets_of(points, RankedPairs.of(of.distance(pd.DataFrame(places), "euclidean")))
    points[1, 7] = -2
    moved = relocate(points, targets, np.stack([np.full((2, 200), 0.8), points]))
    assert np.abs(moved - places.T).max() < 0.1


@pytest.mark.parametrize(("method", "dimensions"), [("bray", 1), ("jaccard_binary", 3)])
def test_stress_is_true_among_many_samples_with_large_blocks_of_ties(method, dimensions):
    table = pd.DataFrame(np.random.default_rng(3).poisson(0.3, (300, 20)))
    distances = of.distance(table[table.any(axis=1)], method)
    result = of.nmds(distances, dimensions, starts=2, compare_dimensions=False)
    assert_close(result.stress, stress_of(result.samples, distances))
    assert result.stress < stress_of(of.pcoa(distances, dimensions).samples, distances)


def test_axes_are_principal_and_the_fit_is_described():
    result = of.nmds(BRAY, table=DUNE)
    covariance = result.samples.cov().to_numpy()
    assert covariance[0, 0] > covariance[1, 1] and abs(covariance[0, 1]) < 1e-12
    assert_close((pdist(result.samples) ** 2).sum(), (BRAY.condensed() ** 2).sum())
    goodness = pd.Series(expected("ordination-more")["goodness(metaMDS(bray, try=200))"])
    assert_close(result.fit.by_sample[goodness.index], goodness, rtol=1e-4)
    shepard = result.fit.shepard.sort_values(["dissimilarity", "distance"])
    assert len(shepard) == 190 and shepard["fitted"].is_monotonic_increasing
    assert result.fit.by_dimensions[3] == pytest.approx(0.072269, abs=1e-6)
    assert result.fit.by_dimensions.is_monotonic_decreasing
    assert 1 < result.summary()["best_found"] <= 21
    assert "axes" not in result.tables() and len(result.features) == 30 and not result.findings


@pytest.mark.parametrize("samples", [60, 130])
def test_order_threads_and_rounding_error_change_nothing(samples, monkeypatch):
    rng = np.random.default_rng(1)
    # Noise has many local minima, and these distances many ties.
    table = pd.DataFrame(rng.poisson(0.5, (samples, 30))).rename(index="s{}".format)
    frame = of.distance(table, "bray").to_frame()
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    first = of.nmds(frame)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    ids = rng.permutation(frame.index)
    second = of.nmds(frame.loc[ids, ids] * (1 + rng.normal(0, 3e-16, frame.shape)))
    assert list(second.samples.index) == list(ids)
    assert_close(second.samples.loc[frame.index], first.samples, rtol=1e-9)
    assert second.summary() == first.summary()
    assert codes(first) == ["poor_fit"]


def test_a_disconnected_sample_is_named():
    table = frames("disconnected")[0]
    result = of.nmds(of.distance(table, "bray"))
    assert codes(result) == ["disconnected_sample", "collapsed_solution"]
    assert result.findings[0].subjects == ("s09",)
    without = of.nmds(of.distance(table.drop("s09"), "bray"))
    assert without.stress == pytest.approx(0.1690512, abs=1e-7) and not without.findings


@pytest.mark.parametrize("samples", [30, 150])
def test_two_far_groups_collapse_but_a_true_plane_does_not(samples):
    points = np.random.default_rng(2).normal(size=(samples, 8))
    plane = of.nmds(of.distance(pd.DataFrame(points[:, :2]), "euclidean"))
    assert not plane.findings and (plane.fit.by_dimensions.loc[2:] < 1e-4).all()
    points[: samples // 2] += 10
    assert codes(of.nmds(of.distance(pd.DataFrame(points), "euclidean"))) == ["collapsed_solution"]


def test_too_few_samples():
    assert "too few" in of.nmds(BRAY.take([0, 1, 2, 3])).findings[0].message
    with pytest.raises(of.InputError, match="at least 4 samples, but has 3"):
        of.nmds(BRAY.take([0, 1, 2]), 3)


@pytest.mark.parametrize("size", [1, 5, 33, 5000])
@pytest.mark.parametrize("levels", [1, 4, 100, 10**9])
@pytest.mark.parametrize("spread", [0.1, 5])
def test_monotone_regression_is_scipys(size, levels, spread):
    rng = np.random.default_rng(size)
    ranks = np.sort(rng.integers(levels, size=size))
    values = ranks / levels + rng.lognormal(0, spread, size)
    _, starts, counts = np.unique(ranks, return_index=True, return_counts=True)
    order, fitted = np.lexsort((values, ranks)), np.empty(size)
    ties, best = np.column_stack([starts, starts + counts]), isotonic_regression(values[order]).x
    fit_monotone(values, ties, True, fitted)
    assert_close(fitted[order], best)
    # The quick fit rises too, so it is never the better one.
    fit_monotone(values, ties, False, fitted)
    assert (np.diff(fitted[np.lexsort((fitted, ranks))]) >= -1e-12 * values.max()).all()
    excess = (((values - fitted) ** 2).sum() - ((values[order] - best) ** 2).sum()) / (values**2).sum()
    assert -1e-12 < excess < (1e-4 if (size, spread) == (5000, 0.1) else 1)
