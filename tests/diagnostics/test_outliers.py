import numpy as np
import pandas as pd
import pytest
from reference import assert_close, expected, frames

import ordiflow as of
from ordiflow.diagnostics import cutoffs


def by_default(table, samples=None, **options):
    ordination = of.pca(table)
    axes = of.diagnose_axes(ordination, table).recommended
    return of.find_outliers(ordination, axes=axes, samples=samples, **options)


def flagged(outliers):
    return set(outliers.table.index[outliers.table["outlier"]])


def two_groups(rng, first, second):
    values = rng.standard_normal((first + second, 4))
    values[first:, 0] += 15
    return pd.DataFrame(values), pd.DataFrame({"group": ["a"] * first + ["b"] * second})


def test_distances_and_quantiles_match_r():
    table = of.find_outliers(of.pca(frames("deug")[0], scale=True), axes=9).table
    assert_close(table["distance2"], expected("deug")["mahalanobis(x, colMeans(x), cov(x))"])
    assert_close(table.sort_values("distance2")["chi2_quantile"], expected("deug")["qchisq(ppoints(104), 9)"])


def test_a_sample_off_the_plane_of_a_wide_table():
    table, samples = frames("wide-outlier")
    assert flagged(by_default(table, samples)) == {"s13"}
    for kept in None, 2:
        on_two = of.find_outliers(of.pca(table, kept), axes=2)
        assert flagged(on_two) == {"s13"}
        assert_close(
            on_two.table.loc["s13", ["distance2", "orthogonal_distance"]], [0.8391642, 14.26099], 1e-6
        )
    on_three = of.find_outliers(of.pca(table), axes=3)
    assert_close(on_three.table.at["s13", "distance2"], 17.46611, 1e-6)
    assert [(finding.code, finding.subjects) for finding in on_three.findings] == [("outlier", ("s13",))]


def test_a_stray_along_a_narrow_direction():
    values = np.random.default_rng(1).standard_normal((300, 12))
    values[0, 0] = 9
    assert flagged(by_default(pd.DataFrame(values * np.geomspace(1, 30, 12)))) == {"0"}


def test_rare_features_make_no_outliers():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(np.hstack([rng.normal(20, 4, (200, 10)), np.eye(200, 10)]))
    assert not flagged(by_default(table))


def test_all_axes_of_a_wide_table_judge_nobody():
    outliers = of.find_outliers(of.pca(frames("wide-outlier")[0]), axes=50)
    assert outliers.axes == 19 and not outliers.cutoffs and not flagged(outliers)
    assert_close(outliers.table["distance2"], np.full(20, 18.05))


@pytest.mark.parametrize("axes", [None, 3, 4])
def test_a_clump_does_not_mask_itself(axes):
    table, samples = frames("masked-outliers")
    found = (
        of.find_outliers(of.pca(table), axes=axes, samples=samples) if axes else by_default(table, samples)
    )
    assert flagged(found) == set(samples.index[samples["planted"] == "yes"])


@pytest.mark.parametrize("sizes", [(14, 12), (70, 30), (75, 25), (300, 200)])
def test_a_separate_group_is_not_a_set_of_outliers(sizes):
    table, _ = two_groups(np.random.default_rng(1), *sizes)
    assert not flagged(of.find_outliers(of.pca(table)))
    table.iloc[0, 1] += 14
    assert flagged(of.find_outliers(of.pca(table))) == {"0"}


@pytest.mark.parametrize("distance", ["bray", "jaccard_quantitative"])
def test_environments_are_not_outliers(distance):
    table, samples = frames("globalpatterns")
    ordination = of.pcoa(of.distance(table[table.sum().nlargest(200).index], distance))
    assert not flagged(of.find_outliers(ordination, samples=samples))


def test_within_finds_a_sample_that_sits_with_another_group():
    table, samples = two_groups(np.random.default_rng(2), 20, 20)
    table.iloc[0, 0] += 15
    assert not flagged(by_default(table, samples))
    assert flagged(by_default(table, samples, within="group")) == {"0"}


def test_within_allows_a_wider_group_and_a_group_of_one():
    table, samples = two_groups(np.random.default_rng(3), 60, 20)
    table.iloc[60:] *= 3
    samples.loc[0, "group"] = "alone"
    outliers = by_default(table, samples, within="group")
    assert not flagged(outliers) and outliers.table.notna().all(axis=None)


def test_within_needs_a_column_of_groups():
    table, samples = two_groups(np.random.default_rng(4), 5, 5)
    with pytest.raises(of.InputError, match="Did you mean 'group'"):
        of.find_outliers(of.pca(table), samples=samples, within="grop")
    with pytest.raises(of.InputError, match="no two samples share"):
        of.find_outliers(of.pca(table), samples=samples.assign(id=range(10)), within="id")


def test_order_of_samples_changes_nothing():
    table, _ = frames("masked-outliers")
    shuffled = table.sample(frac=1, random_state=1)
    first, second = by_default(table), by_default(shuffled)
    assert list(second.table.index) == list(shuffled.index)
    assert_close(second.table.loc[table.index], first.table, 1e-9)
    assert second.findings == first.findings


def test_the_ellipse_divides_the_plane_as_the_robust_cutoff_does():
    ordination = of.pca(frames("masked-outliers")[0])
    outliers = of.find_outliers(ordination)
    outline = outliers.ellipse.iloc[:-1]
    moved = (outliers.plane - outline.mean()).to_numpy()
    radii2 = (moved @ np.linalg.inv(2 * outline.cov(ddof=0)) * moved).sum(axis=1)
    assert_close(radii2, outliers.table["robust_distance2"] / outliers.cutoffs["robust_distance2"])
    assert_close(outliers.plane, ordination.samples.iloc[:, :2])


def test_the_saddlepoint_agrees_with_the_f_distribution():
    # 3 χ²₂ − χ²₃₀ > 0 is F(2, 30) > 5, whose chance is (1 + 2 × 5 / 30) ** −15.
    assert cutoffs._exceeds(np.repeat([3.0, -1.0], [2, 30])) == pytest.approx((4 / 3) ** -15, rel=0.03)


@pytest.mark.parametrize(("n", "p"), [(10, 2), (26, 3), (100, 4), (20, 200), (500, 10)])
def test_few_clean_tables_flag_anything(n, p):
    """A quick form of benchmarks/calibrate_outliers.py."""
    rng, alarms = np.random.default_rng(n), []
    for run in range(150):
        values = rng.standard_normal((n, p)) * rng.lognormal(sigma=run % 2, size=p)
        values += (run % 3 == 0) * rng.standard_normal((n, 2)) @ rng.normal(scale=2, size=(2, p))
        alarms.append(of.find_outliers(of.pca(pd.DataFrame(values)), axes=2 + run % 4).table["outlier"].any())
    assert np.mean(alarms) <= 0.05
