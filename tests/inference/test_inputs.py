"""Formulas, bad input and degenerate designs."""

import inspect
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from reference import frames
from tested import check

import ordiflow as of
from ordiflow.catalogue.method import REQUIRED
from ordiflow.catalogue.tests import TESTS
from ordiflow.formula import columns_of, metadata_for, model

TABLE, SAMPLES = frames("dune")
BRAY = of.distance(TABLE, "bray")


def test_names_with_dashes_and_in_backticks():
    samples = SAMPLES.rename(columns={"Use": "body-site", "A1": "depth (cm): top"})
    fitted = model("body-site * `depth (cm): top`", samples)
    assert [term.kind for term in fitted.terms] == ["category", "number", "interaction"]
    assert fitted.names[:3] == ("body-site[Haypastu]", "body-site[Pasture]", "depth (cm): top")
    assert columns_of("(a + b):a/c") == ("a", "b", "c")


@pytest.mark.parametrize(
    "formula", ["", "A1 +", "log(A1)", "A1 - Use", "y ~ A1", "(A1", "A1)", "A1**2", "`A1"]
)
def test_anything_else_is_refused(formula):
    with pytest.raises(of.InputError, match="Join column names"):
        model(formula, SAMPLES)


def test_a_name_is_never_evaluated():
    assert model("`1/0`", SAMPLES.assign(**{"1/0": SAMPLES["A1"]})).names == ("1/0",)


def test_metadata_must_hold_every_sample():
    with pytest.raises(of.InputError, match="lacks 1 of the 20 samples"):
        metadata_for(SAMPLES[1:], TABLE.index)


@pytest.mark.parametrize(
    ("method", "formula", "message"),
    [
        ("permanova", "Managment", "Did you mean 'Management'"),
        ("permanova", "country", "only one level"),
        ("permanova", "gappy", "missing for '1', '2'.*missing: drop_samples"),
        ("permanova", "name", "no replicates"),
        ("permdisp", "A1", "compares groups.*factors"),
        ("anosim", "A1", "compares groups"),
    ],
)
def test_the_check_raises_what_the_test_would(method, formula, message):
    samples = SAMPLES.assign(country="NL", gappy=SAMPLES["Use"][2:], name="site " + SAMPLES.index)
    with pytest.raises(of.InputError, match=message):
        getattr(of, method)(BRAY, samples, formula)
    with pytest.raises(of.InputError, match=message):
        check(method, metadata_for(samples, TABLE.index), of.Design(), formula=formula)


def test_dropped_samples_are_listed():
    result = of.permanova(BRAY, SAMPLES.assign(Use=SAMPLES["Use"][2:]), "Use", missing="drop_samples")
    assert [exclusion.ids for exclusion in result.excluded] == [("1", "2")]
    pd.testing.assert_frame_equal(
        result.table, of.permanova(BRAY.take(np.arange(2, 20)), SAMPLES, "Use").table
    )


def test_two_inputs_are_compared_on_their_shared_samples():
    result = of.mantel(BRAY, of.distance(TABLE[2:], "euclidean"))
    assert [(each.code, each.subjects) for each in result.findings] == [("shared_samples", ("1", "2"))]
    assert result.statistics["samples"] == 18


def test_a_group_of_one_is_tested_and_named():
    samples = SAMPLES.assign(Use=SAMPLES["Use"].mask(SAMPLES.index == "7", "Fallow"))
    result = of.permanova(BRAY, samples, "Use", pairwise=True)
    assert result.table["p"].notna().all()
    ((_, evidence),) = next(each.tables for each in result.findings if each.code == "group_of_one")
    assert dict(evidence.to_numpy()) == samples["Use"].value_counts().to_dict()
    assert result.dispersion["p"].notna().all()
    assert [(each.subjects, "Fallow" in each.message) for each in result.findings[:1]] == [(("7",), True)]


def test_pairs_alone_say_nothing_of_spread():
    samples = pd.DataFrame({"pair": (np.arange(20) // 2).astype(str)}, TABLE.index)
    result = of.permanova(BRAY, samples, "pair")
    assert result.dispersion["p"].isna().all()
    assert not result.findings


def test_one_unit_for_each_level_cannot_be_tested():
    result = of.permanova(BRAY, SAMPLES.assign(farm=SAMPLES["Use"]), "Use", design=of.Design("farm"))
    assert result.table["p"].isna().all()
    assert ("confounded_terms", "serious") in [(each.code, each.level) for each in result.findings]


def test_a_perfect_fit_and_identical_samples():
    table = pd.DataFrame(np.repeat([[1.0, 2], [5, 1]], 4, axis=0), list("abcdefgh"))
    samples = pd.DataFrame({"group": list("xxxxyyyy")}, table.index)
    result = of.permanova(of.distance(table, "bray"), samples, "group")
    assert result.table.loc[0, ["statistic", "p"]].tolist() == [np.inf, 2 / 70]
    json.dumps(result.summary(), allow_nan=False)
    with pytest.raises(of.InputError, match="identical"):
        of.permanova(of.distance(table * 0 + 1, "bray"), samples, "group")


def test_tables_with_an_effect_removed_are_refused():
    with pytest.raises(of.InputError, match=r"remove_effect.*formula"):
        of.permanova(replace(BRAY, history=("vst", "remove_effect")), SAMPLES, "Use")


def test_sensitivity_tells_whether_the_verdict_survives():
    noise = pd.DataFrame(np.random.default_rng(1).random((20, 5)), TABLE.index)
    alternatives = {
        "jaccard": of.distance(TABLE[1:], "jaccard_binary"),
        "noise": of.distance(noise, "euclidean"),
        "removed": replace(BRAY, history=("remove_effect",)),
    }
    table = of.permanova(BRAY, SAMPLES, "Management", alternatives=alternatives).sensitivity
    assert table["same_verdict"].tolist() == [True, False, pd.NA]
    assert table["n"][0] == 19


def test_separated_classes_get_finite_coefficients():
    table, samples = frames("tiny-groups")
    result = of.pc_regression(of.pca(table), table, samples, "group", axes=1)
    assert "separated_classes" in [finding.code for finding in result.findings]
    assert np.abs(result.coefficients["estimate"]).max() < 10
    assert result.statistics["cv_error"] == 0


def test_ordinations_of_the_wrong_kind_are_refused():
    with pytest.raises(of.InputError, match="no constraints"):
        of.constraints(of.pca(TABLE), TABLE, SAMPLES)
    with pytest.raises(of.InputError, match="Name a pca"):
        of.pc_regression(of.ca(TABLE), TABLE, SAMPLES, "A1")
    with pytest.raises(of.InputError, match="4 classes"):
        of.pc_regression(of.pca(TABLE), TABLE, SAMPLES, "Management")


@pytest.mark.parametrize("method", TESTS.values(), ids=TESTS)
def test_the_catalogue_has_the_functions_defaults(method):
    parameters = inspect.signature(method.load()).parameters
    for name, option in method.options.items():
        assert parameters[name].default == (
            inspect.Parameter.empty if option.default is REQUIRED else option.default
        )
