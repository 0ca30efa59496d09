"""Large matrices are multiplied in condensed form, which must equal the work on the square."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import ordiflow as of
from ordiflow.model.pairs import Pairs
from ordiflow.ordination import squares
from ordiflow.ordination.clouds import DistanceCloud

rng = np.random.default_rng(0)
SQUARE = squareform(pdist(rng.random((700, 6)) ** 3, "braycurtis"))
GIVEN = of.Distances(SQUARE, pd.Index([f"s{i}" for i in range(700)]))
CHOICES = {
    "all": np.arange(700),
    "shuffled": rng.permutation(700),
    "most": np.delete(np.arange(700), [0, 5, 699]),
    "few": rng.permutation(700)[:90],
    "repeated": rng.integers(700, size=600),
}


@pytest.fixture
def never_square(monkeypatch):
    monkeypatch.setattr(squares, "MOST_SAMPLES_SQUARED", 0)


@pytest.mark.parametrize("choice", CHOICES)
def test_chosen_samples_have_the_distances_of_the_square(choice):
    chosen = CHOICES[choice]
    pairs, right = GIVEN.take(chosen).pairs, SQUARE[np.ix_(chosen, chosen)]
    assert pairs.stored is GIVEN.pairs.stored
    assert np.array_equal(pairs.square(), right)
    assert np.array_equal(pairs.condensed(), squareform(right))
    assert np.array_equal(pairs.rows([7, 0, 89]), right[[7, 0, 89]])
    assert np.array_equal(pairs.take([3, 1]).square(), right[np.ix_([3, 1], [3, 1])])
    assert pairs.largest == right.max()


def test_one_sample_has_no_pairs():
    pairs = Pairs.of(np.zeros((1, 1)))
    assert (pairs.size, pairs.largest, pairs.at(0, 0), pairs.square().tolist()) == (1, 0, 0, [[0]])


@pytest.mark.parametrize("choice", CHOICES)
def test_products_are_those_of_gowers_matrix(choice, never_square):
    chosen = CHOICES[choice]
    n, cloud = len(chosen), DistanceCloud.among(GIVEN.take(chosen))
    centring = np.eye(n) - 1 / n
    gower = -0.5 * centring @ SQUARE[np.ix_(chosen, chosen)] ** 2 @ centring
    for shape in (n,), (n, 2), (n, 9):
        vectors = rng.standard_normal(shape)
        np.testing.assert_allclose(cloud.gram_times(vectors), gower @ vectors, atol=1e-11)
    for kind, error in (np.float64, 1e-10), (np.float32, 1e-2):
        half = vectors.T @ cloud.half_times(vectors.astype(kind))
        np.testing.assert_allclose(half + half.T, vectors.T @ gower @ vectors, atol=error)
    np.testing.assert_allclose(cloud.squared_norms(), gower.diagonal(), atol=1e-13)
    np.testing.assert_allclose(cloud.gram_at(*np.ogrid[:n, :5]), gower[:, :5], atol=1e-13)


@pytest.mark.parametrize("correction", [None, "lingoes", "cailliez"])
def test_pcoa_is_the_same_in_condensed_form(correction, request):
    given = GIVEN.take(CHOICES["shuffled"])
    right = of.pcoa(given, axes=3, correction=correction)
    request.getfixturevalue("never_square")
    found = of.pcoa(given, axes=3, correction=correction)
    np.testing.assert_allclose(found.samples, right.samples, atol=1e-9)
    assert found.total_inertia == pytest.approx(right.total_inertia, rel=1e-10)
    assert found.statistics == pytest.approx(right.statistics, rel=1e-9, abs=1e-9)
