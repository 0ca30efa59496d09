"""The verdict's statistic against its definition, and the designs that it must follow."""

import numpy as np
import pandas as pd
import pytest
from reference import assert_close, frames
from tested import check

import ordiflow as of
from benchmarks.null_studies import Study
from ordiflow.formula import metadata_for, model
from ordiflow.inference.plans import hypotheses
from ordiflow.inference.robust import PermutedSums
from ordiflow.inference.spaces import Coordinates
from ordiflow.inference.strata import Layout

SUBJECTS, CAGES = of.Design("subject"), of.Design(["cage", "subject"])


def simulated(effects=None, seed=1, **settings):
    study, rng = Study(**settings), np.random.default_rng(seed)
    samples = study.samples(rng).drop(columns="depth")
    table = study.table(rng, samples, effects)
    return of.distance(table, "euclidean"), samples, table


def whole(clusters, entries):
    matrix = np.zeros((clusters.rows.max() + 1,) * 2)
    matrix[clusters.rows, clusters.columns] = entries
    return matrix


@pytest.mark.parametrize(
    "settings", [{"blocks": True, "size": "many"}, {"visits": "uneven", "time": "visit", "nested": True}]
)
def test_permuted_sums_equal_refitting_each_permutation_of_the_residuals(settings):
    study, (_, samples, table) = Study(**settings), simulated(**settings)
    samples = metadata_for(samples, samples.index)
    planned = hypotheses(model(study.formula, samples).terms, Layout.of(samples, study.design, 5))
    hypothesis = planned[-1]
    stratum, sandwich, (reduced, tested, full) = (
        hypothesis.stratum,
        hypothesis.sandwich,
        hypothesis.within_blocks,
    )
    centring = stratum.within_cells(np.eye(stratum.size))
    before, after = (centring - each @ each.T for each in (reduced, full))
    noises = [
        after @ whole(sandwich.clusters, each) @ after for each in (sandwich.unbiased, sandwich.positive)
    ]
    points, orders = centring @ table.to_numpy(), stratum.shuffler.orders(hypothesis.labels)
    left = before @ points @ points.T @ before
    expected = [
        [np.vdot(weights, left[np.ix_(o, o)]) / np.vdot(weights, before[np.ix_(o, o)]) for o in orders.rows]
        for weights in (tested @ tested.T, *noises)
    ]
    assert_close(PermutedSums([hypothesis], Coordinates(points))(orders).sums[0], expected)
    # Unbiased whatever the errors are like in each cluster: both sums weigh every block alike.
    blocks = sandwich.clusters.rows, sandwich.clusters.columns
    np.testing.assert_allclose(noises[0][blocks], (tested @ tested.T)[blocks], atol=0.01 * tested.max() ** 2)


def test_a_slope_within_units_is_the_t_test_of_the_units_slopes():
    distances, samples, table = simulated(features=1, visits="even", serial="0.7")
    slopes = np.polyfit(np.arange(4), table.to_numpy().reshape(-1, 4).T, 1)[0]
    row = of.permanova(distances, samples, "day", design=SUBJECTS).table.iloc[0]
    assert_close(row["f2"], len(slopes) * slopes.mean() ** 2 / slopes.var(ddof=1))


def test_each_term_is_tested_against_its_own_level():
    distances, samples, table = simulated(visits="even", nested=True)
    samples["sex"] = (samples["subject"].cat.codes % 2).astype(str)
    samples["subject"] = samples["sex"]  # mouse 1 of one cage is not mouse 1 of another
    rows = of.permanova(distances, samples, "arm + sex + day", design=CAGES).table
    assert rows["stratum"].tolist() == ["between cage", "between subject", "within subject"]
    assert rows["df_residual"].tolist() == [10, 11, 71]
    cages = table.groupby(samples["cage"], observed=True).mean()
    arms = samples.groupby("cage", observed=True)[["arm"]].first()
    among_cages = of.permanova(of.distance(cages, "euclidean"), arms, "arm").table
    assert_close(rows.loc[0, ["statistic", "p"]], among_cages.loc[0, ["statistic", "p"]].astype(float))
    mice = table.groupby([samples["cage"], samples["sex"]], observed=True).mean().to_numpy()
    differences = mice[1::2] - mice[::2]
    assert_close(
        rows["statistic"][1], 12 * np.square(differences.mean(0)).sum() / differences.var(0, ddof=1).sum()
    )


def test_the_check_asks_about_nesting_that_is_not_declared():
    samples = simulated(visits="even", nested=True)[1].drop(columns="site")
    with pytest.raises(
        of.InputError, match=r"(?s)within 'cage'.*unit: \[cage, subject\] .*unit: \[subject\] "
    ):
        check("permanova", samples, SUBJECTS, formula="arm")
    with pytest.raises(of.InputError, match=r"unit: \[cage, subject\] "):
        check("permanova", samples, formula="arm")
    with pytest.raises(of.InputError, match=r"Write `unit: \[cage, subject\]`"):
        check("permanova", samples, of.Design(["subject", "cage"]), formula="arm")
    for design, formula in (CAGES, "arm"), (of.Design(["subject"]), "arm"), (SUBJECTS, "day"):
        assert len(check("permanova", samples, design, formula=formula)) == 1


@pytest.mark.parametrize("where", ["between subject", "within subject"])
def test_a_term_that_varies_in_two_strata_is_tested_in_both(where):
    _, samples, table = simulated(visits="even")
    change = np.random.default_rng(1).normal(size=(12, 4))
    change = (change - change.mean(axis=1, keepdims=True)).ravel()
    samples["weight"] = samples["age"] + change
    table = table.add(samples["age"] if where == "between subject" else change, axis=0)
    design = of.Design(["subject"])
    rows = of.permanova(of.distance(table, "euclidean"), samples, "weight", design=design).table
    assert rows["stratum"].tolist() == ["between subject", "within subject"]
    assert (rows["p"] < 0.01).tolist() == (rows["stratum"] == where).tolist()


def test_a_slight_change_within_units_gets_no_test_of_its_own():
    samples = simulated(visits="even")[1]
    samples["age"] += samples["day"] / 365
    samples["dose"] = np.where(samples["arm"] == 0, 0, 1 + samples["subject"].cat.codes % 2)
    plan = check("permanova", samples.drop(columns=["cage", "site"]), SUBJECTS, formula="arm + age")
    assert plan["stratum"].tolist() == ["between subject"] * 2


def test_error_terms_share_out_their_variation_once():
    distances, samples, _ = simulated(visits="even", nested=True)
    rows = of.permanova(distances, samples, "arm / (cage * site)", terms="sequential", design=CAGES).table
    assert rows.set_index("term").loc["arm:cage:site", ["df", "r2"]].tolist() == [0, 0]


def test_a_main_effect_left_to_an_interaction_is_tested_between_units():
    table, samples = frames("repeated-measures")
    rows = of.permanova(of.distance(table, "bray"), samples, "visit/treatment", design=SUBJECTS).table
    assert_close(rows.loc[1, ["df", "statistic", "p"]], [1, 1.259504, 192 / 924], 1e-6)
    assert rows["stratum"].tolist() == ["within subject", "between subject", "within subject"]


@pytest.mark.parametrize("time", ["day", "visit"])
def test_dropout_does_not_turn_an_effect_of_time_into_one_of_the_arm(time):
    settings = {"visits": "dropout", "groups": "unequal", "time": time}
    tables = [
        of.permanova(*simulated({"time": size}, **settings)[:2], f"arm + {time}", design=SUBJECTS).table
        for size in (0, 5)
    ]
    assert tables[1]["p_vegan"][0] < 0.01
    assert_close(tables[1].loc[0, ["f2", "p"]], tables[0].loc[0, ["f2", "p"]].astype(float))


def test_a_change_that_one_unit_alone_shows_gets_no_p_value():
    distances, samples, _ = simulated(visits="even")
    samples["ill"] = (samples["subject"] == 0) & (samples["day"] > 1)
    result = of.permanova(distances, samples, "ill", design=of.Design(["subject"]))
    within = result.table.iloc[-1]
    assert np.isnan(within["p"])
    assert "too few units" in within["note"]
    assert any("gets no p-value" in each.message for each in result.findings)


@pytest.mark.parametrize("method", ["bray", "jaccard_binary"])
def test_a_plain_effect_among_small_and_uneven_groups_stays_plain(method):
    table, samples = frames("globalpatterns")
    distances = of.distance(table, method)
    assert of.permanova(distances, samples[["SampleType"]], "SampleType").table["p"][0] == 0.001


def test_permdisp_has_one_centre_and_compares_pairs():
    distances, samples, _ = simulated(arms=3, spread="wider", size="many")
    alone = of.permdisp(distances, samples[["arm"]], "arm", pairwise=True)
    pd.testing.assert_frame_equal(alone.table, of.permanova(distances, samples[["arm"]], "arm").dispersion)
    assert (alone.pairwise["p_adjusted"] < 0.01).tolist() == [True, True, False]
    within = pd.Series(distances.values[:24, :24][np.triu_indices(24, 1)])
    assert_close(alone.spread.groupby("group")["to_others"].mean().iloc[0], within.mean())
