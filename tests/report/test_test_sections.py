"""What the report says of a test's rows, whichever engine made them."""

import numpy as np
import pandas as pd
import pytest
from tested import results_of, verdicts

import ordiflow as of
from ordiflow.io import store
from ordiflow.model.inference import TestResult
from ordiflow.model.results import Size
from ordiflow.report.by_method import anova
from ordiflow.report.document import DataTable, Details, walk
from ordiflow.report.sections import audit
from ordiflow.report.sections import tests as section
from ordiflow.report.sections.verdicts import full_verdicts

ROWS = pd.DataFrame(
    {
        "term": "diet",
        "df": 1,
        "df_residual": 10,
        "stratum": ["between cage", "between mouse", "within mouse"],
        "r2": 0.2,
        "statistic": 5.0,
        "p": [0.4, np.nan, 0.002],
        "p_vegan": [0.013, np.nan, 0.001],
        "permutations": 999,
        "exact": False,
        "smallest_p": 0.001,
        "permuted": "whole units",
        "adjusted_for": "",
        "note": ["", "nothing is left to compare it with", ""],
    }
)
TEST = TestResult("permanova", {"formula": "diet", "unit": ("cage", "mouse")}, ROWS)
SAMPLES = pd.DataFrame({"diet": ["a", "b"]}, ["s1", "s2"])


def test_each_part_of_a_term_has_its_verdict_or_its_reason():
    results = results_of(TEST, SAMPLES)
    assert verdicts(results) == [
        "The samples differ by diet within each mouse (20% of the variation, p = 0.002).",
        "There is no clear evidence that the samples differ by diet from one cage to another "
        "(20% of the variation, p = 0.40).",
        "The term diet holds 20% of the variation, but was not tested from one mouse to another: nothing is "
        "left to compare it with.",
    ]
    assert len(full_verdicts(results, "t")) == 3


def test_spread_is_that_of_the_same_stratum():
    spread = ROWS.assign(p=[0.01, np.nan, 0.9])
    between, _, within = full_verdicts(results_of(TEST.adding(dispersion=spread), SAMPLES), "t")
    assert "groups differ in spread" in between and "do not clearly differ in spread" in within


def test_the_ordinary_p_is_in_the_supplement_alone():
    def shows_it(blocks):
        return any("0.013" in each.frame.to_string() for each in blocks if isinstance(each, DataTable))

    blocks = section.test_blocks(results_of(TEST, SAMPLES), "t")
    supplement = [each for each in blocks if isinstance(each, Details) and each.printed == "supplement"]
    assert shows_it(walk(supplement)) and not shows_it(blocks)
    assert "0.013" not in " ".join(blocks[0].items)


def test_pairs_that_are_too_small_to_differ_are_not_said_to_be_alike():
    pairs = ROWS.assign(first="a", second="b", p=1 / 35, p_adjusted=3 / 35, smallest_p=1 / 35)
    remarks = section.test_blocks(results_of(TEST.adding(pairwise=pairs), SAMPLES), "t")[1].text
    assert "none can be shown to differ" in remarks and "cannot be below 0.086" in remarks


def paired(formula):
    samples = pd.DataFrame({"donor": list("abcd") * 2, "diet": list("xxxxyyyy")}, list("ABCDEFGH"))
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(8, 20)), samples.index)
    test = of.permanova(of.distance(table, "euclidean"), samples, formula, design=of.Design(unit=False))
    return results_of(test, samples)


def test_spread_that_could_not_be_tested_is_not_said_to_be():
    results = paired("donor")
    assert "Spread was not tested: the groups are too small" in full_verdicts(results, "t")[0]
    assert "PERMDISP" not in section.how_tested(results, "t")
    assert "PERMDISP" in section.how_tested(paired("diet"), "t")


def test_the_methods_say_why_there_were_fewer_permutations():
    assert "was not counted" in section.how_tested(paired("donor + diet"), "t")
    assert "was not counted" not in section.how_tested(paired("diet"), "t")


@pytest.mark.parametrize(("kept", "is_named"), [(8, True), (10, False)])
def test_a_verdict_on_some_of_the_samples_names_their_table(kept, is_named):
    results = paired("diet")
    results.settings |= {"tests": {"t": {"distance": "d"}}, "distances": {"d": {"table": "adults"}}}
    results.clean, results.tables = Size(10, 20, 0), {"adults": Size(kept, 20, 0)}
    assert ("by diet in the table “adults”" in verdicts(results)[0]) == is_named


def test_an_adjusted_mean_is_called_so():
    samples = pd.DataFrame({"site": list("aaaabbbbcccc"), "sex": list("fffmffmmfmmm")}, list("ABCDEFGHIJKL"))
    noise = np.random.default_rng(1).normal(0, 0.1, 12)
    samples["mass"] = samples["site"].map({"a": 4, "b": 2, "c": 0}) + 20 * (samples["sex"] == "m") + noise
    assert samples.groupby("site")["mass"].mean().idxmax() == "c"
    results = results_of(of.anova("mass", samples, "site + sex", design=of.Design(unit=False)), samples)
    (said,) = anova._extremes(results, "t", results.samples)
    assert said.startswith("After adjusting for sex, the mean is highest for site a")


def test_a_unit_with_one_sample_each_groups_nothing():
    results = results_of(TEST, pd.DataFrame({"cage": list("aabb"), "mouse": list("wxyz")}, list("ABCD")))
    for unit, said in (["cage", "mouse"], "they are grouped by cage."), ("mouse", "from a different mouse."):
        results.settings["design"] = {"unit": unit}
        assert next(audit._replication(results)).endswith(said)


def test_a_result_keeps_any_table_through_the_store(tmp_path):
    store.save(tmp_path / "test.store", TEST.adding(anything=ROWS))
    loaded = store.load(tmp_path / "test.store")
    assert list(loaded.tables()) == ["result", "anything"]
    assert loaded.anything.shape == ROWS.shape and loaded.pairwise is None
    with pytest.raises(AttributeError, match="anything"):
        loaded.pairwize  # noqa: B018
