"""A quick slice of benchmarks/calibrate_outliers.py, and what lies behind it."""

import numpy as np
import pandas as pd
import pytest
from reference import calibration_of

import ordiflow as of
from ordiflow.diagnostics import stability
from ordiflow.diagnostics.associations import associations
from ordiflow.io import store
from ordiflow.model.diagnostics import beyond_chance

calibration = calibration_of("outliers")
METHODS, counts, diagnose = calibration.METHODS, calibration.counts, calibration.diagnose
USUAL = calibration.Nuisances((30, 200), "log-normal", 0.8, 0.3, 30)


@pytest.fixture(autouse=True)
def no_bootstrap(monkeypatch):
    monkeypatch.setattr(stability, "BOOTSTRAPS", 1)


def test_clean_counts_seldom_get_an_outlier_or_an_axis():
    """The methods take turns through the small designs."""
    designs = [design for design in calibration.GRID if design.shape in [(10, 500), (30, 50), (60, 10)]]
    results = pd.concat(
        calibration.simulate(designs[turn::7], 1, methods=[method]) for turn, method in enumerate(METHODS)
    )
    assert len(results) > 100
    for measure, limit in calibration.LIMITS.items():
        assert results[measure].mean() <= limit


@pytest.mark.parametrize("method", ["CA", "PCA, Hellinger", "PCA, vst", "PCoA, Bray–Curtis"])
def test_real_outliers_and_axes_are_found(method):
    rng = np.random.default_rng(1)
    for fault in "swapped", "failed":
        assert diagnose(method, counts(USUAL, rng, fault), rng)["first"]
    ordination = METHODS[method](counts(USUAL, rng, "two groups"), None)
    assert of.diagnose_axes(ordination, ordination.data).recommended > 0


def test_the_end_of_a_long_tail_is_told_from_an_outlier():
    found = of.find_outliers(of.ca(counts(USUAL._replace(dispersion=1.5), np.random.default_rng(1))))
    assert found.in_tail and not found.table["outlier"].any() and not found.findings


def test_the_ends_of_a_gradient_in_depth_are_no_outliers():
    rng, design = np.random.default_rng(1), USUAL._replace(shape=(24, 2000), dispersion=0.3, depth=0.7)
    found = [of.find_outliers(METHODS["PCoA, Bray–Curtis"](counts(design, rng), None)) for _ in range(30)]
    assert np.mean([each.table["outlier"].any() for each in found]) <= 0.075


def test_abundant_features_make_no_axes_in_a_distance():
    distances = of.distance(counts(USUAL._replace(depth=0), np.random.default_rng(1)), "bray")
    found = of.diagnose_axes(of.pcoa(distances), distances)
    assert (found.recommended, found.basis) == (0, "features") and found.criteria["parallel_analysis"] > 0


def test_skewed_noise_gets_no_axis_and_many_groups_do():
    """A slice of benchmarks/calibrate_axes.py."""
    axes, rng = calibration_of("axes"), np.random.default_rng(1)
    for shape in (6, 3000), (30, 50), (12, 300):
        noise = axes.diagnose(*axes.counts(shape, 1.5, 1, 30, rng))
        assert not any(row["axes"] for row in noise)
        real = list(axes.diagnose(*axes.counts(shape, 0.5, 0.7, 30, rng, axes.EFFECTS["many"])))
        assert all(row["axes"] for row in real if row["shown"] > 0.7) and len(real) == len(axes.METHODS)


def test_an_axis_of_sequencing_depth_is_named_and_not_counted():
    table = counts(USUAL._replace(dispersion=0.3, depth=1), np.random.default_rng(1))
    distances = of.distance(table, "bray")
    found = of.diagnose_axes(of.pcoa(distances), distances)
    messages = {finding.code: finding.message for finding in found.findings}
    assert found.recommended == 0 and "depth_effect" in messages and "totals" in messages["no_structure"]


@pytest.mark.parametrize("features", [8, 40])
def test_an_axis_of_body_size_is_counted(features):
    rng = np.random.default_rng(1)
    lengths = pd.DataFrame(np.rint(rng.lognormal(5, 0.5, (60, 1)) * rng.lognormal(0, 0.05, (60, features))))
    assert of.diagnose_axes(of.pca(lengths), lengths).recommended == 1


def test_groups_that_differ_in_depth_too_keep_their_axis():
    table = counts(USUAL._replace(depth=0), np.random.default_rng(1), "two groups")
    distances = of.distance(table.mul(1 + 9 * (table.index % 2), axis=0), "bray")
    assert of.diagnose_axes(of.pcoa(distances), distances).recommended > 0


@pytest.mark.parametrize("method", ["NMDS", "CCA"])
def test_within_finds_a_swap_between_groups_on_fitted_axes(method):
    rng = np.random.default_rng(1)
    table = counts(USUAL._replace(dispersion=0.3), rng, "two groups")
    samples = pd.DataFrame({"a": np.arange(30) % 2, "b": rng.normal(size=30)})
    samples["group"] = np.where(samples["a"].mask(samples.index == 0, 1), "x", "y")
    found = of.find_outliers(METHODS[method](table, samples), samples=samples, within="group")
    assert found.table.index[found.table["outlier"]].tolist() == ["0"]


def test_a_stored_ordination_holds_no_data_and_can_still_be_judged(tmp_path):
    table = counts(USUAL._replace(dispersion=0.3, depth=0), np.random.default_rng(1), "swapped")
    store.save(tmp_path / "pcoa", of.pcoa(of.distance(table, "bray")))
    loaded = store.load(tmp_path / "pcoa")
    assert loaded.data is None and of.find_outliers(loaded).findings[0].subjects == ("0",)


def test_repeats_of_a_unit_make_no_association():
    """Six subjects, whose axis and depth are their own, and who drift in time."""
    rng, units, hits = np.random.default_rng(1), np.arange(60) // 10, []
    for _ in range(200):
        walks = rng.normal(size=(6, 10)).cumsum(axis=1).ravel()
        scores = pd.DataFrame({"own": rng.normal(size=6)[units] + rng.normal(0, 0.2, 60), "drift": walks})
        metadata = pd.DataFrame(
            {"arm": pd.Categorical(units % 2), "age": rng.normal(size=6)[units], "day": np.arange(60) % 10}
        )
        hits.append(beyond_chance(associations(scores, metadata, units)) > 0)
    assert np.mean(hits, axis=0).max() <= 0.05


def test_a_real_association_survives_repeats():
    rng, units = np.random.default_rng(1), np.arange(60) // 5
    metadata = pd.DataFrame({"arm": units % 2, "subject": units, "visit": np.arange(60) % 5})
    scores = pd.DataFrame({"first": units % 2, "second": np.arange(60) % 5}) + rng.normal(0, 0.2, (60, 2))
    clear = beyond_chance(associations(scores, metadata.astype("category"), units)) > 0.5
    assert clear.to_numpy().tolist() == [[True, False], [True, False], [False, True]]


def test_repeats_of_a_unit_make_no_depth_effect():
    rng, units, alarms = np.random.default_rng(1), np.arange(40) // 8, []
    samples = pd.DataFrame({"subject": units.astype(str)})
    for _ in range(60):
        table = pd.DataFrame(rng.normal(size=(5, 6))[units] + rng.normal(0, 0.2, (40, 6)))
        depth = pd.Series(rng.lognormal(size=5)[units] * rng.lognormal(0, 0.1, 40))
        found = of.diagnose_axes(
            of.pca(table), table, samples, depth=depth, design=of.Design("subject"), resample=False
        )
        alarms.append("depth_effect" in {finding.code for finding in found.findings})
    assert np.mean(alarms) <= 0.075


def test_a_fallback_of_vst_is_a_finding_of_what_uses_it():
    table = counts(USUAL, np.random.default_rng(1))
    assert "warning" not in {finding.level for finding in of.transform(table, "vst").findings}
    gappy = table.mask(np.arange(30)[:, None] == np.arange(table.shape[1]) % 30, 0)
    transformed = of.transform(gappy, "vst")
    for result in (
        of.distance(gappy, "euclidean", transform="vst"),
        of.diagnose_axes(of.pca(transformed), transformed, resample=False),
    ):
        assert ("vst_fallback", "warning") in {(found.code, found.level) for found in result.findings}


@pytest.mark.parametrize("method", ["CA", "PCA, Hellinger"])
def test_three_groups_of_reads_get_two_axes_though_each_has_noise_of_its_own(method):
    rng, found = np.random.default_rng(0), []
    for _ in range(7):
        means = np.exp(rng.normal(2, 1.3, 150) + rng.normal(size=(3, 150))[np.arange(90) % 3])
        ordination = METHODS[method](pd.DataFrame(rng.negative_binomial(1.5, 1.5 / (1.5 + means))), None)
        found.append(of.diagnose_axes(ordination, ordination.data))
    assert np.median([each.criteria["parallel_analysis"] for each in found]) > 2
    assert np.median([each.recommended for each in found]) == 2
