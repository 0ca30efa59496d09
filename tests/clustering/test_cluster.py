import json

import numpy as np
import pandas as pd
import pytest
from reference import assert_close, calibration_of, expected, frames
from scipy.spatial.distance import pdist, squareform

import ordiflow as of
from ordiflow.catalogue.clusterings import CLUSTERINGS
from ordiflow.io import store

calibration = calibration_of("clusters")

R = expected("clustering-more")
methods = pytest.mark.parametrize("method", CLUSTERINGS)


def distances_of(table, metric="euclidean"):
    table = pd.DataFrame(table)
    return pd.DataFrame(squareform(pdist(table, metric)), table.index, table.index)


def bray(name):
    return distances_of(frames(name)[0], "braycurtis")


def quick(data, method="ward", **options):
    return of.cluster(data, method, resample=False, **options)


def codes(result):
    return [finding.code for finding in result.findings]


def assert_same_partition(ours, theirs):
    assert pd.factorize(np.asarray(ours))[0].tolist() == pd.factorize(np.asarray(theirs))[0].tolist()


@pytest.mark.parametrize("method", ["single", "complete", "average", "ward"])
def test_linkages_match_hclust(method):
    theirs = expected("dune")[f"hclust(bray, '{method.replace('ward', 'ward.D2')}')"]
    ours = quick(bray("dune"), method, k=4)
    assert_close(np.sort(ours.dendrogram.heights), theirs["height"])
    assert_close([ours.cophenetic, ours.silhouette], [theirs["cophenetic_r"], theirs["silhouette4"]])
    assert ours.labels.tolist() == theirs["cut4"]


@pytest.mark.parametrize(
    ("name", "stored", "k"), [("dune", "dune-more", 4), ("varespec", "clustering-more", 5)]
)
def test_divisive_matches_diana(name, stored, k):
    ours, theirs = quick(bray(name), "divisive", k=k), expected(stored)["diana(bray)"]
    assert_close(np.sort(ours.dendrogram.heights), theirs["height"])
    assert_close(ours.statistics["divisive_coefficient"], theirs["divisive_coefficient"])
    assert_same_partition(ours.labels, theirs[f"cut{k}"])


def test_pam_matches_r_or_finds_better():
    ours, theirs = quick(bray("dune"), "pam", k=4), expected("dune")["pam(bray, 4)"]
    assert_close([ours.statistics["objective"], ours.silhouette], [theirs["objective"], theirs["silhouette"]])
    assert set(ours.statistics["medoids"]) == set(theirs["medoids"])
    for k, objective in enumerate(R["pam(bray, 2:8)$objective"], start=2):
        assert quick(bray("varespec"), "pam", k=k).statistics["objective"] <= objective + 1e-11


def test_kmeans_reaches_the_optimum_on_positive_coordinates():
    ours = [quick(bray("varespec"), "kmeans", k=k).statistics["objective"] for k in range(2, 6)]
    assert_close(ours, R["kmeans(positive coordinates, 2:5, nstart = 500)$tot.withinss"])


def test_indices_match_r():
    ours = quick(bray("varespec"), k=3)
    assert_close(ours.silhouettes, R["silhouette(cutree(ward.D2, 3), bray)"])
    theirs = R["anova F of positive coordinates by cutree(ward.D2, 2:5)"]
    assert_close(ours.validity.loc[2:5, "calinski_harabasz"], theirs)


def test_three_clusters_are_found_stable_and_equal_to_those_planted():
    table, samples = frames("three-clusters")
    ours = of.cluster(distances_of(table), max_k=6, samples=samples.astype(str))
    assert (ours.k, ours.agreement["planted"].adjusted_rand, codes(ours)) == (3, 1, [])
    assert ours.silhouette == pytest.approx(0.6279231, abs=1e-7)
    assert ours.clusters["stability"].min() > 0.99
    theirs = R["clusGap(three-clusters, ward.D2, 6, B = 1000, d.power = 2)"]
    # Within four standard errors of a mean of 50 reference clouds.
    assert (abs(ours.validity["gap"] - theirs["gap"]) < 4 * np.array(theirs["se"]) / 50**0.5).all()
    np.testing.assert_allclose(ours.validity["gap_se"], theirs["se"], rtol=0.4)


@methods
def test_the_pitfalls(method):
    none = quick(distances_of(frames("no-clusters")[0]), method)
    assert (none.k, codes(none), set(none.labels)) == (1, ["no_clusters"], {1})
    assert quick(distances_of(frames("three-clusters")[0]), method).k == 3


def test_slices_of_one_cloud_are_neither_separated_nor_stable():
    ours = of.cluster(distances_of(frames("no-clusters")[0]), k=5)
    assert codes(ours) == ["unseparated_clusters", "unstable_cluster"]
    assert "no other number from 2 to 10 would be" in ours.findings[0].message  # no more were tried
    assert ours.validity.loc[2, "silhouette"] == pytest.approx(0.2379978, abs=1e-7)


# Under heavy overdispersion, community types often overlap.
@pytest.mark.parametrize("shape", sorted(set(calibration.SHAPES) - {"Three community types"}))
def test_k_is_right_nine_times_in_ten(shape):
    assert calibration.share_right(shape, 80, ["ward"], 10) >= 0.9


def test_the_long_tail_of_a_large_cloud_is_no_cluster():
    assert calibration.share_right("Log-normal, 3-D", 2000, ["average"], 1) == 1


@pytest.mark.slow
@methods
def test_k_is_right_nine_times_in_ten_for_every_method(method):
    for k in 1, 3:
        shapes = [
            shape for shape, (true, _) in calibration.SHAPES.items() if true == k and "5 SD" not in shape
        ]
        assert np.mean([calibration.share_right(shape, 40, [method], 10) for shape in shapes]) >= 0.9


@methods
def test_a_few_replicates_far_apart_are_clusters(method):
    table, samples = frames("marioni")
    ours = quick(distances_of(table, "braycurtis"), method, samples=samples)
    assert (ours.k, max(each.adjusted_rand for each in ours.agreement.values())) == (2, 1)


def test_coarse_values_are_no_clusters():
    rng = np.random.default_rng(0)
    assert [quick(distances_of(rng.poisson(2, (300, p)))).k for p in (2, 2, 3)] == [1, 1, 1]


def test_a_method_that_misses_the_gaps_is_reported():
    points = np.random.default_rng(0).normal(size=(90, 2)) + np.repeat([[0, 0], [10, 0]], 45, axis=0)
    bridge = np.column_stack([np.linspace(2, 8, 7), np.zeros(7)])
    ours = quick(distances_of(np.vstack([points, bridge, [[0, 9]]])), "single", max_k=2)
    assert (ours.k, codes(ours)) == (2, ["clusters_miss_gaps"])


@methods
def test_results_follow_ids_and_not_order_or_threads(method, monkeypatch):
    table = frames("dune")[0]
    results = []
    for threads, each in ("1", table), ("3", table.sample(frac=1, random_state=1).iloc[:, ::-1]):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(
            of.cluster(distances_of(np.sqrt(each), "braycurtis"), method, k=4, max_k=5, table=each)
        )
        assert results[-1].labels.index.equals(each.index)
    for name, frame in results[0].tables().items():
        other = results[1].tables()[name]
        pd.testing.assert_frame_equal(frame, other.loc[frame.index], rtol=1e-9)


def test_an_ordination_is_clustered_on_its_leading_axes():
    pca = of.pca(frames("varespec")[0])
    ours, theirs = (
        quick(pca, "kmeans", k=3, axes=2),
        quick(distances_of(pca.samples.iloc[:, :2]), "kmeans", k=3),
    )
    pd.testing.assert_frame_equal(ours.validity, theirs.validity, rtol=1e-7)


def test_agreement_matches_scikit_learn_and_skips_missing_values():
    from sklearn.metrics import adjusted_rand_score, rand_score

    samples = frames("dune")[1]
    samples.loc[samples.index[:2], "Management"] = None
    ours = quick(bray("dune"), k=4, samples=samples)
    pair, found = (samples["Management"][2:], ours.labels[2:]), ours.agreement["Management"]
    assert_close([found.rand, found.adjusted_rand], [rand_score(*pair), adjusted_rand_score(*pair)])
    assert found.cross_table.to_numpy().sum() == 18


def test_stability_resamples_whole_units():
    table, samples = frames("repeated-measures")
    distances, options = distances_of(table, "braycurtis"), {"k": 3, "max_k": 3, "samples": samples}
    free, by_unit = (of.cluster(distances, design=of.Design(unit), **options) for unit in (None, "subject"))
    assert not np.allclose(free.clusters["stability"], by_unit.clusters["stability"], atol=0.02)


def test_markers_are_correlations_with_membership_in_dense_and_sparse_tables():
    from dataclasses import replace

    from ordiflow.model.table import as_table

    frame = frames("dune")[0]
    dense = as_table(frame)
    ours, sparse = (
        quick(bray("dune"), k=3, table=each) for each in (dense, replace(dense, values=dense.sparse()))
    )
    pd.testing.assert_frame_equal(ours.markers, sparse.markers)
    theirs = np.sqrt(frame.div(frame.sum(axis=1), axis=0)).corrwith(ours.labels == 2).nlargest(3)
    assert_close(ours.markers.query("cluster == 2")["correlation"][:3], theirs)


@methods
def test_small_and_tied_inputs_give_results_that_can_be_stored(method, tmp_path):
    for points, k in (
        ([0, 1, 5], None),
        ([0, 1, 5], 3),
        ([0, 0, 0, 4, 4, 4], None),
        (np.eye(5), 2),
        ([0, 0, 1], 1),
    ):
        ours = of.cluster(distances_of(points), method, k=k, table=pd.DataFrame(points))
        store.save(tmp_path / "result", ours)
        assert json.dumps(store.load(tmp_path / "result").summary(), allow_nan=False)
        assert ours.k == (k or len(points) // 3)


@methods
@pytest.mark.parametrize(
    ("points", "options", "words"),
    [
        ([0, 1, 2, 3], {"k": 5}, "k is 5, but there are 4 samples"),
        ([1, 1, 1, 1], {}, "all 4 samples are identical"),
        ([0, 0, 1, 1], {"k": 3}, "identical ones leave only 2"),
        ([0, 1], {}, "at least 3 samples"),
        ([0, 1, 2], {"axes": 2}, "a distance was given"),
    ],
)
def test_what_cannot_be_clustered_gets_a_clear_message(method, points, options, words):
    with pytest.raises(of.InputError, match=words):
        of.cluster(distances_of(points), method, **options)
