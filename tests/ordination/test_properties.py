"""Identities that hold for any table, and agreement between the engine's routes."""

import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import assert_close, assert_same_axes
from scipy.sparse import random_array
from scipy.spatial.distance import pdist, squareform

import ordiflow as of
from ordiflow.io import store
from ordiflow.model.table import as_table
from ordiflow.ordination import clouds


def counts(n, p, seed=0, mean=2.0):
    rng = np.random.default_rng(seed)
    values = rng.poisson(rng.gamma(1, mean, (n, p))).astype(float)
    values[np.arange(n), rng.integers(p, size=n)] += 1
    values[rng.integers(n, size=p), np.arange(p)] += 1
    return pd.DataFrame(values).rename(index="s{}".format, columns="f{}".format)


def metadata(table):
    rng = np.random.default_rng(5)
    numbers = {name: rng.normal(size=len(table)) for name in ("ph", "depth")}
    return pd.DataFrame({**numbers, "site": np.resize(list("abc"), len(table))}, table.index)


def distances(table, metric="braycurtis"):
    return pd.DataFrame(squareform(pdist(table, metric)), table.index, table.index)


tables = st.builds(counts, st.integers(8, 25), st.integers(3, 30), st.integers(0, 1000))

ENGINE = {
    "pca": lambda table, _, **options: of.pca(table, **options),
    "scaled": lambda table, _, **options: of.pca(table, scale=True, **options),
    "by_sample": lambda table, _, **options: of.pca(table, center="samples", scale=True, **options),
    "uncentred": lambda table, _, **options: of.pca(table, center="none", **options),
    "ca": lambda table, _, **options: of.ca(table, **options),
    "rda": lambda table, data, **options: of.rda(table, data, "ph + site", condition="depth", **options),
    "cca": lambda table, data, **options: of.cca(table, data, "ph + site", condition="depth", **options),
}
ON_DISTANCES = {
    "pcoa": lambda table, _, **options: of.pcoa(distances(table), table=table, **options),
    "dbrda": lambda table, data, **options: of.dbrda(
        distances(table), data, "ph + site", table=table, **options
    ),
}
OTHERS = {
    "dca": lambda table, _: of.dca(table),
    "sparse_pca": lambda table, _: of.sparse_pca(table, features_per_axis=2),
    "nmds": lambda table, _: of.nmds(distances(table), starts=2, compare_dimensions=False, table=table),
}
EVERY = ENGINE | ON_DISTANCES | OTHERS


@pytest.mark.parametrize("method", ["pca", "scaled", "by_sample", "uncentred", "ca"])
@given(table=tables)
def test_all_axes_give_the_table_back(method, table):
    result = ENGINE[method](table, None)
    whole = result.reconstruct(len(result.eigenvalues))
    assert_close(whole.table, table[result.features.index])
    assert whole.error == 0
    assert_close(result.project(table), result.samples)
    assert_close(result.cos2.samples.sum(axis=1), 1)
    assert_close(result.contributions.features.sum(), 1)


@given(table=tables, k=st.integers(0, 2))
def test_the_error_of_a_reconstruction_is_what_it_leaves_out(table, k):
    part = of.pca(table, axes=2).reconstruct(k)
    assert_close(part.error, np.linalg.norm(table - part.table) / np.linalg.norm(table - table.mean()))


@pytest.mark.parametrize("method", ENGINE | ON_DISTANCES)
@given(table=tables)
def test_eigenvalues_sum_to_the_inertia(method, table):
    result = EVERY[method](table, metadata(table))
    assert_close(
        result.eigenvalues.sum() + result.statistics.get("conditioned_inertia", 0), result.total_inertia
    )
    assert result.constraints is None or result.constraints.partition.sum() == pytest.approx(1)


@given(table=tables)
def test_pcoa_and_dbrda_of_euclidean_distances_are_pca_and_rda(table):
    euclidean, data = distances(table, "euclidean"), metadata(table)
    assert_close(of.pcoa(euclidean).samples, of.pca(table).samples)
    assert_close(of.pcoa(euclidean, correction="cailliez").eigenvalues, of.pcoa(euclidean).eigenvalues)
    ours, theirs = (
        of.dbrda(euclidean, data, "site", condition="ph"),
        of.rda(table, data, "site", condition="ph"),
    )
    assert_close(ours.samples, theirs.samples)


@pytest.mark.parametrize("method", EVERY)
@pytest.mark.parametrize(("n", "p"), [(9, 20), (20, 6), (30, 30)])
def test_the_order_of_rows_and_columns_changes_nothing(method, n, p):
    table = counts(n, p)
    shuffled, data = (
        table.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2),
        metadata(table),
    )
    first, second = EVERY[method](table, data), EVERY[method](shuffled, data)
    assert list(second.samples.index) == list(shuffled.index)
    assert list(second.features.index) == list(shuffled.columns)
    for name, frame in first.tables().items():
        assert_close(second.tables()[name].loc[frame.index], frame, rtol=1e-9)


@pytest.mark.parametrize("method", ["pca", "ca", "pcoa"])
def test_equal_eigenvalues_have_axes_that_follow_the_ids(method):
    ring = pd.DataFrame([np.roll([3.0, 2, 1, 0, 0, 0, 0, 0], i) for i in range(8)], list("abcdefgh"))
    first, second = EVERY[method](ring, None), EVERY[method](ring.iloc[[5, 2, 7, 0, 3, 1, 6, 4], ::-1], None)
    assert_close(first.eigenvalues.iloc[0], first.eigenvalues.iloc[1])
    assert_close(second.samples.loc[ring.index], first.samples, rtol=1e-9)


@pytest.mark.parametrize("method", ENGINE | ON_DISTANCES)
@pytest.mark.parametrize(("n", "p"), [(320, 400), (400, 320)])
def test_leading_axes_by_lanczos_are_those_of_the_full_decomposition(method, n, p):
    table = counts(n, p, mean=0.2)
    whole, leading = (EVERY[method](table, metadata(table), axes=axes) for axes in (None, 5))
    assert whole.statistics["all_axes"] and not leading.statistics["all_axes"]
    assert_close(leading.proportions, whole.proportions[:5])
    assert_close(leading.samples, whole.samples.iloc[:, :5])
    assert_close(leading.features, whole.features.iloc[:, :5])
    if method in ON_DISTANCES:
        assert_close(leading.statistics["most_negative_eigenvalue"], whole.eigenvalues.min())


@pytest.mark.parametrize("metric", ["cityblock", "euclidean", "hamming"])
def test_lanczos_finds_every_copy_of_a_repeated_eigenvalue(metric):
    lattice = distances(pd.DataFrame(np.indices((8, 8, 8)).reshape(3, -1).T), metric)
    whole = of.pcoa(lattice).eigenvalues
    assert_close(of.pcoa(lattice, 10).eigenvalues, whole[whole > 0][:10])


@pytest.mark.parametrize("correction", ["lingoes", "cailliez"])
def test_a_correction_of_many_samples_is_just_enough(correction):
    result = of.pcoa(distances(counts(250, 40)), correction=correction)
    assert len(result.eigenvalues) == 248 and result.eigenvalues.min() > 0


@pytest.mark.parametrize("method", ENGINE)
@pytest.mark.parametrize("axes", [None, 4])
@pytest.mark.parametrize("layout", ["sparse", "rows", "columns"])
def test_a_table_held_sparse_gives_what_a_dense_one_does(monkeypatch, method, axes, layout):
    frame = counts(290, 300, mean=0.03)
    dense, table = ENGINE[method](frame, metadata(frame), axes=axes), as_table(frame)
    values = {"sparse": table.sparse(), "rows": table.dense().copy("C"), "columns": table.dense().copy("F")}
    monkeypatch.setattr(clouds, "_SMALL_CELLS", 0)
    monkeypatch.setattr(clouds, "DENSE_CELLS", 20_000)
    monkeypatch.setattr("ordiflow.ordination.decompose._WORTH_THREADS", 0)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    sparse = ENGINE[method](replace(table, values=values[layout]), metadata(frame), axes=axes)
    assert_close(sparse.proportions, dense.proportions)
    assert_close(sparse.samples.iloc[:, :4], dense.samples.iloc[:, :4])
    assert_close(sparse.cos2.features.iloc[:, :4], dense.cos2.features.iloc[:, :4])


@pytest.mark.parametrize("method", [of.pca, of.ca])
def test_a_large_sparse_table_stays_sparse_and_keeps_ten_axes(method):
    n, p = 2500, 20_000
    values = random_array((n, p), density=0.005, format="csr", rng=1)
    table = of.Table(values, pd.RangeIndex(n).astype(str), pd.RangeIndex(p).astype(str))
    tracemalloc.start()
    result = method(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.samples.shape == (n, 10) and peak < n * p * 8 / 5


@pytest.mark.parametrize("axes", [None, 4])
@pytest.mark.parametrize("shape", [(30, 6), (6, 30), (400, 300)])
def test_features_in_very_different_units_lose_no_accuracy(shape, axes):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=shape)).rename(index=str)
    table[0] = table[0] * 1e5 + 1e7
    left, lengths, _ = np.linalg.svd(table - table.mean(), full_matrices=False)
    result = of.pca(table, axes)
    assert result.samples.shape[1] == (axes or min(shape[0] - 1, shape[1]))
    np.testing.assert_allclose(result.eigenvalues[:4], lengths[:4] ** 2 / (shape[0] - 1), rtol=1e-8)
    assert_same_axes(
        result.samples.iloc[:, 1:], pd.DataFrame((left * lengths)[:, 1:4], table.index), rtol=1e-6
    )


@pytest.mark.parametrize("method", EVERY)
def test_results_can_be_stored(tmp_path, method):
    table = counts(12, 8)
    result = EVERY[method](table, metadata(table))
    store.save(tmp_path / "result.npz", result)
    loaded = store.load(tmp_path / "result.npz")
    assert loaded.summary() == json.loads(json.dumps(result.summary(), allow_nan=False))
    for name, frame in result.tables().items():
        assert frame.index.name
        pd.testing.assert_frame_equal(loaded.tables()[name], frame)
