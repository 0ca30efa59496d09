"""Every identity that the primer teaches, on random tables."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from reference import assert_close, assert_same_axes, frames
from scipy.spatial.distance import pdist

import ordiflow as of
from ordiflow.model.table import as_table
from ordiflow.report.document import DataTable, Figure, walk
from ordiflow.report.primer.lessons import primer_blocks


def normal(rows, columns, seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns)))


seeds = st.integers(0, 10_000)
tables = st.builds(normal, st.integers(4, 12), st.integers(3, 12), seeds)


@given(rank=st.integers(1, 2), seed=seeds)
def test_a_table_of_low_rank_has_that_many_axes(rank, seed):
    result = of.pca(normal(10, rank, seed) @ normal(rank, 6, seed + 1))
    assert (result.proportions > 1e-12).sum() == rank


@given(tables)
def test_svd_eigenvalues_and_pca_agree(table):
    result = of.pca(table)
    axes = len(result.eigenvalues)
    singular = np.linalg.svd(table - table.mean(), compute_uv=False)
    assert_close(result.eigenvalues, singular[:axes] ** 2 / (len(table) - 1))
    assert_close(result.eigenvalues, result.samples.var())
    assert_close(table.cov().to_numpy() @ result.features.to_numpy(), result.features * result.eigenvalues)
    assert_close(result.eigenvalues.sum(), table.var().sum())


@given(tables, seeds)
def test_no_other_plane_rebuilds_the_table_better(table, seed):
    centred = (table - table.mean()).to_numpy()
    plane = np.linalg.qr(normal(table.shape[1], 2, seed))[0]
    ours = np.linalg.norm(of.pca(table).reconstruct(2).table.to_numpy() - table.to_numpy())
    assert ours <= np.linalg.norm(centred - centred @ plane @ plane.T)


@given(tables)
def test_pca_is_a_rotation(table):
    result = of.pca(table)
    assert_close(result.features.T @ result.features, np.eye(len(result.eigenvalues)))
    assert_close(pdist(result.samples), pdist(table))
    assert (pdist(result.samples.iloc[:, :2]) <= pdist(table) + 1e-12).all()


@given(tables)
def test_without_centring_the_first_axis_points_at_the_mean(table):
    mean = (table + 100).mean().to_numpy()
    first = of.pca(table + 100, center="none").features.iloc[:, 0]
    assert abs(first @ mean) / np.linalg.norm(mean) > 0.9999
    assert_close(of.pca(table + 100).eigenvalues, of.pca(table).eigenvalues)


@given(tables)
def test_only_scaled_pca_is_blind_to_units(table):
    converted = table * np.append(1e4, np.ones(table.shape[1] - 1))
    assert of.pca(converted).features.iloc[0, 0] ** 2 > 0.999
    assert_same_axes(of.pca(converted, scale=True).samples, of.pca(table, scale=True).samples)


@given(tables)
def test_pcoa_of_euclidean_distances_is_pca(table):
    components, coordinates = of.pca(table), of.pcoa(of.distance(table, "euclidean"))
    assert_same_axes(coordinates.samples, components.samples.iloc[:, :2])
    assert_close(coordinates.eigenvalues[:2], components.eigenvalues[:2] * (len(table) - 1))


@given(seeds)
def test_only_euclidean_distance_falls_for_the_abundance_paradox(seed):
    poor, other = np.random.default_rng(seed).integers(1, 4, (2, 3))
    ponds = pd.DataFrame([[*poor, 0, 0, 0], [*(20 * poor), 0, 0, 0], [0, 0, 0, *other]])
    same, unlike = of.distance(ponds, "euclidean").values[0, 1:]
    assert unlike < same
    for method, most in ("bray", 1), ("hellinger", 2**0.5):
        same, unlike = of.distance(ponds, method).values[0, 1:]
        assert same < unlike
        assert_close(unlike, most)


def test_the_primer_shows_the_worked_eigenvalues_and_what_its_captions_claim():
    blocks = list(walk(primer_blocks(as_table(frames("worked")[0]))))
    routes = next(block.frame for block in blocks if isinstance(block, DataTable) and "Axis" in block.frame)
    for column in routes.columns[2:]:
        assert list(routes[column]) == ["26.64385", "14.65515", "6.20030", "1.46190", "0.13380"]
    data = {block.name: block.data for block in blocks if isinstance(block, Figure)}
    assert list((data["rank"] > 0.1).sum()) == [1, 2, 2]
    assert list(data["scaling"].idxmax()[:2]) == ["leaves", "height"]
    assert list(data["transect"].iloc[-1] < 0.9 * data["transect"].max()) == [True, False, False]
