from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from reference import ROOT, assert_close, expected, frames

import ordiflow as of
from ordiflow.diagnostics import resampling, retention
from ordiflow.io import store
from ordiflow.model.table import as_table
from ordiflow.ordination import clouds


def low_rank(n, p, rank, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        rng.standard_normal((n, rank)) @ rng.standard_normal((rank, p)) + rng.normal(0, 0.5, (n, p))
    )


def gradient(n=40, width=0.08):
    rng = np.random.default_rng(0)
    gaps = np.linspace(0, 1, n)[:, None] - rng.uniform(-0.1, 1.1, 50)
    return pd.DataFrame(rng.poisson(30 * np.exp(-(gaps**2) / width)))


def diagnose(table, samples=None, method=of.pca, **options):
    return of.diagnose_axes(method(table), table, samples, **options)


def codes(diagnostics):
    return {finding.code for finding in diagnostics.findings}


@pytest.mark.parametrize("axes", [None, 2])
def test_broken_stick_matches_vegan_however_many_axes_were_kept(axes):
    table, _ = frames("deug")
    retention = of.diagnose_axes(of.pca(table, axes, scale=True), table).retention
    assert_close(retention["broken_stick"], expected("deug")["bstick(rda(x, scale=TRUE))"])


@pytest.mark.parametrize("rank", [0, 1, 2, 5])
@pytest.mark.parametrize("shape", [(100, 40), (40, 500), (500, 450)])
def test_criteria_recover_the_rank(shape, rank):
    found = diagnose(low_rank(*shape, rank, seed=rank))
    assert found.recommended == rank
    assert [found.criteria[name] for name in ("broken_stick", "parallel_analysis", "cross_validation")] == [
        rank
    ] * 3
    assert ("no_structure" in codes(found)) == (rank == 0)


def test_strong_axes_hide_no_weaker_ones_from_parallel_analysis():
    tables = [low_rank(50, 20, 5, seed) for seed in range(10)]
    found = [diagnose(table) for table in tables]
    found += [diagnose(of.distance(table, "euclidean"), method=of.pcoa) for table in tables]
    assert {each.recommended for each in found} == {5}
    assert np.mean([each.criteria["parallel_analysis"] == 5 for each in found]) >= 0.9


def test_scaling_seldom_changes_the_rank():
    tables = [low_rank(100, 10, 2, seed) for seed in range(20)]
    found = [of.diagnose_axes(of.pca(table, scale=True), table).recommended for table in tables]
    assert found.count(2) >= 17


def test_a_step_in_the_scree_of_few_features():
    found = diagnose(frames("three-clusters")[0])
    assert (found.recommended, found.basis) == (2, "step")


def test_noise_has_no_axes_after_an_effect_is_removed():
    table = low_rank(12, 300, 0, 1).rename(index=str, columns=str)
    study = of.read(table, samples=pd.DataFrame({"donor": list("abcdef") * 2}, table.index))
    assert diagnose(of.clean(study, [{"remove_effect": {"of": "donor"}}]).table).recommended == 0


def test_noise_with_unequal_variances_has_no_axes():
    assert diagnose(low_rank(80, 12, 0, seed=1) * np.geomspace(1, 20, 12)).recommended == 0


@pytest.mark.parametrize("rank", [0, 2, 5])
def test_distances_recover_the_rank(rank):
    distances = of.distance(low_rank(60, 40, rank, seed=1), "euclidean")
    assert of.diagnose_axes(of.pcoa(distances, 2), distances).recommended == rank


def test_many_groups_are_not_noise():
    table, _ = frames("globalpatterns")
    found = diagnose(of.distance(table[table.sum().nlargest(200).index], "bray"), method=of.pcoa)
    assert (found.recommended, found.basis) == (4, "features") and "no_structure" not in codes(found)


def test_a_few_abundant_clades_hide_no_environments():
    """The example's table, whose features give axes as large as its own once they are shuffled."""
    folder = ROOT / "data" / "globalpatterns"
    study = of.read(folder / "table.tsv.gz", features=folder / "features.tsv.gz", tree=folder / "tree.nwk.gz")
    totals = pd.Series(study.table.feature_totals(), study.table.features).nlargest(200)
    phyla = study.features["Phylum"][totals.index].astype(object)
    kept = totals.index[phyla.isin(totals.groupby(phyla).sum().nlargest(5).index)]
    table = study.table.take(features=study.table.features.isin(kept))
    distances = of.distance(table, "unifrac_weighted_normalized", tree=study.tree)
    for seed in range(4):
        assert of.diagnose_axes(of.pcoa(distances), distances, seed=seed).recommended == 4


def test_a_large_study_is_judged_on_some_of_its_samples(monkeypatch):
    distances = of.distance(low_rank(900, 40, 3, seed=1), "euclidean")
    ordination, sizes, prepare = of.pcoa(distances, 10), [], retention.prepare_like
    monkeypatch.setattr(
        retention, "prepare_like", lambda fit, data: sizes.append(len(data.samples)) or prepare(fit, data)
    )
    found = of.diagnose_axes(ordination, distances)
    assert found.recommended == found.criteria["parallel_analysis"] == 3 and max(sizes) == 300


def test_held_out_error_is_that_of_the_plain_formula():
    x = low_rank(12, 9, 2, seed=1).to_numpy()
    test, held, rest = np.arange(12) < 3, x[:, :2], x[:, 2:]
    u, s, vt = np.linalg.svd(rest[~test], full_matrices=False)
    predictions = [rest[test] @ (vt[:k].T / s[:k]) @ u[:, :k].T @ held[~test] for k in range(5)]
    errors = resampling._block_errors(rest @ rest.T, held @ held.T, test, 4)
    assert_close(errors, [((held[test] - prediction) ** 2).sum() for prediction in predictions])


@pytest.mark.parametrize("method", [of.pca, of.ca])
@pytest.mark.parametrize("n", [20, 80])
def test_a_sparse_table_gives_the_same(method, n, monkeypatch):
    dense = as_table(gradient(n))
    wanted = diagnose(dense, method=method).retention
    monkeypatch.setattr(clouds, "DENSE_CELLS", 200)
    sparse = replace(dense, values=dense.sparse())
    assert_close(diagnose(sparse, method=method).retention.iloc[:10], wanted.iloc[:10], 1e-7)


def test_order_of_rows_and_columns_changes_nothing():
    table, samples = frames("dune")
    shuffled = table.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    first, second = (diagnose(frame, samples, of.ca) for frame in (table, shuffled))
    for name, frame in first.tables().items():
        pd.testing.assert_frame_equal(second.tables()[name], frame, rtol=1e-9, atol=1e-12)


def test_bootstrap_intervals_agree_with_refitting():
    table, rng = low_rank(150, 6, 1, seed=1), np.random.default_rng(1)
    loadings = diagnose(table).loadings.query("axis == 'PC1'").set_index("feature").sort_index()
    refits = np.array(
        [
            np.linalg.eigh(table.sample(frac=1, replace=True, random_state=rng).cov())[1][:, -1]
            for _ in range(400)
        ]
    )
    refits *= np.sign(refits @ loadings["loading"].to_numpy())[:, None]
    np.testing.assert_allclose(
        loadings[["low", "high"]].T, np.quantile(refits, [0.025, 0.975], axis=0), atol=0.015
    )


def test_repeats_of_a_unit_do_not_add_stability():
    subjects = low_rank(10, 30, 0, seed=1)
    table = subjects.loc[subjects.index.repeat(20)].reset_index(drop=True) + 0.01 * low_rank(
        200, 30, 0, seed=2
    )
    samples = pd.DataFrame({"subject": (table.index // 20).astype(str)})
    free, by_unit = (diagnose(table, samples, design=of.Design(unit)) for unit in (False, "subject"))
    assert by_unit.retention.at["PC1", "stability"] < free.retention.at["PC1", "stability"]
    assert by_unit.criteria["cross_validation"] == 0 < free.criteria["cross_validation"]


def test_large_studies_resample_on_request():
    table = low_rank(2001, 12, 2, seed=1)
    skipped, asked = diagnose(table), diagnose(table, resample=True)
    assert skipped.skipped and "cross_validation" not in skipped.retention
    assert not asked.skipped and asked.criteria["cross_validation"] == 2


def test_associations_are_the_r2_of_a_linear_model():
    table, samples = frames("dune")
    samples = samples.assign(id=samples.index, constant=1.0, gaps=samples["A1"].mask(samples["A1"] > 9))
    ordination = of.pca(table)
    links, axis = of.diagnose_axes(ordination, table, samples).associations, ordination.samples["PC1"]
    fitted = axis.groupby(samples["Management"]).transform("mean")
    assert_close(
        links.loc[["gaps", "Management"], "PC1"], [axis.corr(samples["gaps"]) ** 2, axis.corr(fitted) ** 2]
    )
    assert not {"id", "constant"} & set(links.index)


def test_reconstruction_error_is_that_of_the_rebuilt_table():
    table, _ = frames("deug")
    left = np.linalg.norm(table - of.pca(table).reconstruct(3).table) / np.linalg.norm(table - table.mean())
    assert_close(diagnose(table).retention.at["PC3", "reconstruction_error"], left)


def test_an_arch_is_a_gradient_and_not_three_clumps():
    assert "arch" in codes(diagnose(gradient(), method=of.ca))
    assert "arch" in codes(diagnose(of.distance(gradient(), "bray"), method=of.pcoa))
    assert "arch" not in codes(diagnose(gradient(), method=of.dca))
    for name in "three-clusters", "no-clusters", "masked-outliers", "deug":
        assert "arch" not in codes(diagnose(frames(name)[0]))


@pytest.mark.parametrize("table", [gradient(width=0.01), frames("negative-eigenvalues")[0]])
def test_curled_and_noisy_horseshoes_are_arches(table):
    assert "arch" in codes(diagnose(of.distance(table, "bray"), method=of.pcoa))
    assert "arch" in codes(diagnose(table, method=of.ca))


def test_clumps_are_seldom_an_arch():
    rng = np.random.default_rng(1)
    tables = [
        rng.normal(0, 4, (k, 10))[np.arange(40) % k] + rng.normal(size=(40, 10)) for k in [3, 4, 5] * 20
    ]
    assert sum("arch" in codes(diagnose(pd.DataFrame(table), resample=False)) for table in tables) <= 2


def test_replicates_of_a_few_samples():
    table = pd.DataFrame(np.random.default_rng(0).poisson(5, (5, 6)) + 1).iloc[np.arange(40) % 5]
    table = table.reset_index(drop=True)
    for kinds in 3, 4, 5:
        assert "arch" not in codes(diagnose(table[table.index % 5 < kinds]))
    assert diagnose(of.distance(table[table.index % 5 < 2], "bray"), method=of.pcoa).recommended == 1


def test_an_axis_that_follows_depth():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.poisson(np.outer(rng.uniform(1, 20, 30), rng.lognormal(2, 1, 60))))
    depth = table.sum(axis=1)
    assert "depth_effect" in codes(diagnose(table, depth=depth))
    assert "depth_effect" not in codes(diagnose(table.div(depth, axis=0), depth=depth))


def test_one_feature_dominates_only_an_unscaled_pca():
    table = low_rank(40, 8, 0, seed=1).rename(columns={0: "mass"})
    table["mass"] *= 100
    assert ("dominant_feature", ("mass",)) in [
        (found.code, found.subjects) for found in diagnose(table).findings
    ]
    assert "dominant_feature" not in codes(of.diagnose_axes(of.pca(table, scale=True), table))


@pytest.mark.parametrize(("second", "close"), [(9.7, True), (5, False)])
def test_close_eigenvalues(second, close):
    rng = np.random.default_rng(1)
    left, right = (np.linalg.qr(rng.standard_normal((size, 2)))[0] for size in (100, 20))
    table = left * [10, second] @ right.T + 0.1 * low_rank(100, 20, 0, seed=2)
    assert ("close_eigenvalues" in codes(diagnose(table))) == close


def test_data_must_be_that_of_the_ordination():
    table, _ = frames("dune")
    with pytest.raises(of.InputError, match="do not share the samples '1'"):
        of.diagnose_axes(of.pca(table), table.iloc[1:])
    with pytest.raises(of.InputError, match="give the table"):
        of.diagnose_axes(of.pca(table), of.distance(table, "bray"))


def test_results_can_be_stored(tmp_path):
    found = diagnose(*frames("dune"))
    store.save(tmp_path / "axes.npz", found)
    for name, frame in store.load(tmp_path / "axes.npz").tables().items():
        pd.testing.assert_frame_equal(frame, found.tables()[name])
