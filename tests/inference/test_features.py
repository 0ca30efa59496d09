"""per_feature, indval, and the distances within and between groups."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from reference import assert_close, expected, frames, matrix
from scipy import stats

import ordiflow as of
from benchmarks.calibrate_features import Scenario, indval, null_rates, per_feature, race
from benchmarks.null_studies import Study
from ordiflow.formula import model
from ordiflow.inference.effects import Fit, contrasts_of
from ordiflow.inference.inputs import set_up
from ordiflow.inference.plans import hypotheses
from ordiflow.model.errors import InputError
from ordiflow.model.table import as_table

R = expected("features")
ALONE = of.Design(unit=False)
TABLE, SAMPLES = frames("dune")
LOGS = np.log1p(TABLE)


def by_feature(result, term):
    return result.features[result.features["term"] == term].set_index("feature").loc[TABLE.columns]


def repeated(seed=1, features=40, **design):
    study, rng = Study(features, **design), np.random.default_rng(seed)
    samples = study.samples(rng)
    return study.table(rng, samples), samples


def test_effects_and_f_are_those_of_lm():
    r = R["drop1(lm(log1p(x[, i]) ~ Management + A1))"]
    result = of.per_feature(LOGS, SAMPLES, "Management + A1", design=ALONE)
    for term in "Management", "A1":
        assert_close(by_feature(result, term)["statistic"], matrix(r["f"])[term])
    effects = result.effects.pivot(index="feature", columns="contrast", values="effect").loc[TABLE.columns]
    effects.columns = effects.columns.str.replace(r"[\[\]]", "", regex=True)
    assert_close(effects, matrix(r["effects"])[effects.columns])
    largest = effects.drop(columns="A1").abs().max(axis=1)
    assert_close(by_feature(result, "Management")["effect"].abs(), largest)


def test_sequential_terms_and_interactions_are_those_of_lm():
    r = R["anova(lm(log1p(x[, i]) ~ A1 * Management))"]
    result = of.per_feature(LOGS, SAMPLES, "A1 * Management", terms="sequential", design=ALONE)
    noisy = (matrix(r["f"]) < 1e12).all(axis=1)
    for term, f in matrix(r["f"])[noisy].items():
        assert_close(by_feature(result, term)["statistic"][noisy], f)
    slopes = result.effects[result.effects["contrast"] == "A1:Management[NM]"]
    assert_close(slopes["effect"], matrix(r["effects"])["A1:ManagementNM"])


def test_with_groups_of_one_size_an_interval_is_students():
    samples = pd.DataFrame({"half": np.repeat(["a", "b"], 10)}, TABLE.index)
    setup = set_up([TABLE.index], samples, "half", ALONE)
    terms = model("half", setup.samples).terms
    [hypothesis] = hypotheses(terms, setup.layout)
    found = Fit(hypothesis, LOGS.loc[setup.ids].to_numpy()).effects(contrasts_of(hypothesis, terms)[1])
    r = matrix(R["t.test(logs[11:20, i], logs[1:10, i], var.equal = TRUE)$conf.int"])
    assert_close(np.vstack(found.interval).T, r)


def test_a_slope_within_subjects_is_the_mean_of_theirs():
    table, samples = repeated(visits="even", serial="0.7", features=1)
    result = of.per_feature(table, samples, "day", design=of.Design("subject")).features.iloc[0]
    slopes = [np.polyfit(range(4), each, 1)[0] for each in table.to_numpy().reshape(-1, 4)]
    assert result["stratum"] == "within subject"
    assert result["effect"] == pytest.approx(np.mean(slopes))
    assert result["p"] == pytest.approx(stats.ttest_1samp(slopes, 0).pvalue, rel=0.1)


def test_dropouts_do_not_make_an_effect_of_the_arm():
    table, samples = repeated(visits="dropout")
    table += 5 * samples[["day"]].to_numpy()
    result = of.per_feature(table, samples, "arm + day", design=of.Design("subject"))
    assert result.table.set_index("term")["discoveries"].to_dict() == {"arm": 0, "day": 40}
    assert abs(result.features.query("term == 'arm'")["effect"].mean()) < 0.5


def test_results_do_not_follow_the_order_of_the_table():
    table, samples, _ = Scenario("taxa", (8, 8), 80, depth=8).draw(1)
    first, second = (
        of.per_feature(of.transform(each, "clr"), samples, "group").features.set_index("feature")
        for each in (table, table.iloc[::-1, ::-1])
    )
    assert_close(second.loc[first.index, ["effect", "q"]], first[["effect", "q"]], 1e-6)


def test_a_constant_feature_is_not_tested_and_q_is_benjamini_hochbergs():
    result = of.per_feature(LOGS.assign(flat=0.3), SAMPLES, "A1", design=ALONE)
    *_, (_, last) = result.features.iterrows()
    assert last["feature"] == "flat"
    assert last[["p", "q"]].isna().all()
    tested = result.features.iloc[:-1]
    assert_close(tested["q"], (tested["p"] * 30 / np.arange(1, 31))[::-1].cummin()[::-1])
    assert result.table.loc[0, ["features", "p"]].tolist() == [30, tested["q"].min()]


def test_aliased_terms_get_no_features():
    result = of.per_feature(LOGS, SAMPLES.assign(twice=2 * SAMPLES["A1"]), "A1 + twice", design=ALONE)
    assert result.features.empty
    assert "confounded_terms" in {finding.code for finding in result.findings}


@pytest.mark.parametrize("table", [TABLE, TABLE.div(TABLE.sum(axis=1), axis=0)], ids=["counts", "shares"])
def test_abundances_need_a_transform(table):
    with pytest.raises(InputError, match="transform: clr"):
        of.per_feature(table, SAMPLES, "Management")


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario("taxa", (30, 30), 150, changed=0.25, effect=2.5, bloom=True),
        Scenario("taxa", (30, 30), 150, effect=2.5, depth=10),
        Scenario(sizes=(5, 13), features=500, effect=3, wider=1),
    ],
    ids=str,
)
def test_discoveries_are_true_where_the_plain_test_fails(scenario):
    table, samples, changed = scenario.draw(0)
    values, first = scenario.transformed(table).dense(), samples["group"] == "g0"
    plain = stats.false_discovery_control(stats.ttest_ind(values[first], values[~first]).pvalue) <= 0.05
    assert (plain & ~changed).sum() > 0.25 * plain.sum()
    found = race(scenario, 8).loc["ours"]
    assert found["false"] <= 0.075 + 2 * found["error"]
    assert found["power"] > 0.6


def test_features_that_are_wide_in_one_small_group_of_three_seldom_pass():
    found = race(Scenario(sizes=(4, 8, 8), wider=0.2), 60).loc["ours"]
    assert found["false"] <= 0.075 and found["power"] > 0.68


def test_three_samples_a_group_are_enough_with_moderation():
    table, _, changed = Scenario().draw(0)
    plain = stats.false_discovery_control(stats.ttest_ind(table[:3], table[3:]).pvalue) <= 0.05
    assert race(Scenario(), 1).loc["ours", "power"] > 0.55 > plain[changed].mean()


def test_depth_is_thinned_away_or_warned_of():
    table, samples, _ = Scenario("taxa", (10, 10), 100, changed=0, depth=10).draw(0)
    thinned, warned = (
        of.per_feature(of.transform(table, each), samples, "group") for each in ("clr", "log1p")
    )
    assert thinned.table.loc[0, "thinned_to"] == pytest.approx(0.1, rel=0.4)
    ((_, evidence),) = next(each.tables for each in thinned.findings if each.code == "depth_by_group")
    assert sorted(evidence["Share to keep, median"]) == pytest.approx([thinned.table.loc[0, "thinned_to"], 1])
    for result, level in (
        (thinned, "note"),
        (warned, "warning"),
        (of.indval(table, samples, "group"), "warning"),
    ):
        assert [each.level for each in result.findings if each.code == "depth_by_group"] == [level]


@pytest.mark.slow
@pytest.mark.parametrize("test", [per_feature, indval])
def test_a_slice_of_the_grid(test):
    study = Study(groups="unequal", spread="wider", visits="even", serial="0.7", time="phase")
    assert null_rates(study, test, 60).max() * 60 <= stats.binom.isf(0.001, 60, 0.05)


def test_indicator_values_are_those_of_labdsv():
    r, result = R["indval(x, Management)"], of.indval(TABLE, SAMPLES, "Management", design=ALONE)
    found = by_feature(result, "Management")
    assert_close(found["statistic"], r["value"])
    assert found["group"].tolist() == r["group"]
    for part in "specificity", "fidelity":
        ours = result.groups.pivot(index="feature", columns="group", values=part).loc[TABLE.columns]
        assert_close(ours, matrix(r[part]))
    p = np.array(r["p"])
    assert (abs(found["p_ordinary"] - p) <= 4 * np.sqrt(p * (1 - p) / found["permutations"]) + 0.03).all()
    assert (found["p"] >= found["p_ordinary"]).all()


def test_indicators_of_a_sparse_table_are_those_of_a_dense_one():
    table, samples = frames("dune")
    dense = as_table(table)
    found = [
        of.indval(each, samples, "Management", permutations=99, design=of.Design(unit=False)).features
        for each in (dense, replace(dense, values=dense.sparse()))
    ]
    pd.testing.assert_frame_equal(*found)


def test_repeats_of_a_unit_are_no_evidence_for_an_indicator():
    table = pd.DataFrame({"a": np.repeat([5, 6, 7, 0, 0, 0], 8), "b": 1})
    samples = pd.DataFrame({"plot": np.repeat(list("uvwxyz"), 8), "soil": np.repeat(["clay", "sand"], 24)})
    result = of.indval(table, samples, "soil", design=of.Design("plot"))
    assert result.features.loc[0, ["feature", "group", "statistic", "p"]].tolist() == ["a", "clay", 1, 0.1]
    assert "few_permutations" in {finding.code for finding in result.findings}


def test_one_clear_indicator_among_many_features_gets_more_permutations():
    table = pd.DataFrame(np.random.default_rng(1).poisson(1, (24, 200)))
    table[0] = np.repeat([4, 0], 12)
    result = of.indval(table, pd.DataFrame({"soil": np.repeat(["clay", "sand"], 12)}), "soil")
    assert result.features.loc[0, "feature"] == "0"
    assert result.features.loc[0, "q"] < 0.01


def test_a_clustering_has_indicators():
    clusters = of.cluster(of.distance(TABLE, "bray"), "ward", k=2)
    found = of.indval(TABLE, SAMPLES, "ward", clusterings={"ward": clusters}).features
    as_column = of.indval(TABLE, SAMPLES.assign(ward=clusters.labels.astype(str)), "ward", design=ALONE)
    pd.testing.assert_frame_equal(found, as_column.features)
    assert (found["q"] <= 0.05).any()


def test_indval_lists_the_samples_that_a_clustering_lacks():
    clusters = of.cluster(of.distance(TABLE.iloc[1:], "bray"), "ward", k=2, resample=False)
    found = of.indval(TABLE, SAMPLES, "ward", clusterings={"ward": clusters}, permutations=19)
    assert [each.ids for each in found.excluded] == [(TABLE.index[0],)]


def test_indval_refuses_negative_values_and_numbers():
    with pytest.raises(InputError, match="0 or more"):
        of.indval(TABLE - 1, SAMPLES, "Management")
    with pytest.raises(InputError, match="compares groups"):
        of.indval(TABLE, SAMPLES, "A1")


def test_distances_within_and_between_groups_are_vegans():
    result = of.permanova(
        of.distance(TABLE, "bray"), SAMPLES, "Management + A1", permutations=9, design=ALONE
    )
    r, boxes = matrix(R["meandist(bray, Management)"]), result.within_between
    assert boxes["pairs"].sum() == 190
    assert_close(boxes["mean"], [r.loc[row.group, row.other] for row in boxes.itertuples()])


def test_two_samples_of_one_unit_are_no_pair():
    table, samples = repeated(visits="even")
    result = of.permanova(
        of.distance(table, "euclidean"), samples, "arm", permutations=9, design=of.Design("subject")
    )
    assert result.within_between["pairs"].tolist() == [15 * 16, 15 * 16, 36 * 16]
