"""The report's sentences about tests, and a sweep of awkward designs through every test."""

import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from reference import frames
from tested import results_of, verdicts

import ordiflow as of
from ordiflow.inference.audit import audit
from ordiflow.report.document import Figure
from ordiflow.report.sections import tests as section
from ordiflow.report.sections.audit import audit_blocks
from ordiflow.report.sections.verdicts import full_verdicts


def verdict(case, formula, distance="bray", **options):
    table, samples = frames(case)
    results = results_of(of.permanova(of.distance(table, distance), samples, formula, **options), samples)
    return " ".join(full_verdicts(results, "t")), results


def test_the_verdict_rests_on_f2_under_unequal_spread():
    text, results = verdict("dispersion-only", "group", "euclidean")
    assert text.startswith("There is no clear evidence that the samples differ by group (R² = 0.135, p = ")
    _, remark, table, *_ = section.test_blocks(results, "t")
    assert remark.text.startswith("For group, the ordinary test of vegan gives the other verdict")
    (row,) = table.frame.to_dict("records")
    assert (row["F₂"], row["F"], row["Residual df"]) == pytest.approx((1.38, 4.37, 28), abs=0.005)
    assert verdicts(results)[0].endswith("but the groups differ in spread.")
    figures = [block for block in section.test_blocks(results, "t") if isinstance(block, Figure)]
    assert [figure.chart.to_dict()["height"] for figure in figures] == [48]
    # The figure shows the very means that the warning gives.
    (warning,) = (each for each in results.tests["t"].findings if each.code == "dispersion_differs")
    means = sorted(row["x"] for row in figures[0].chart.layer[1].data.values)
    assert "mean distance {:.3g} against {:.3g}".format(*means) in warning.message


def test_a_tiny_design_is_not_called_a_null_result():
    text = verdict("tiny-groups", "group")[0]
    assert text.startswith("With so few arrangements, the test cannot show")
    assert "all 20 arrangements of the samples, so p could not be below 0.10" in text


def test_the_methods_say_how_each_term_was_permuted():
    results = verdict("repeated-measures", "treatment + visit", design=of.Design("subject"))[1]
    text = section.how_tested(results, "t")
    assert "all 924 arrangements of whole subject units" in text
    assert "999 permutations of samples within each subject" in text
    assert "unit of sampling was the subject" in text


def test_aliased_terms_get_no_verdict():
    text, results = verdict("confounded", "group + batch")
    assert text.count("was not tested") == 2
    assert " ".join(verdicts(results)) == text


def test_the_headline_is_not_the_best_of_several_tests():
    table, samples = frames("dispersion-only")
    both = of.distance(table, "euclidean"), samples, "group"
    anosim = of.anosim(*both)
    assert anosim.table["p_vegan"][0] < 0.05 < anosim.table["p"][0]
    anosim.table["p"] = 0.001
    [headline] = verdicts(results_of(anosim, samples, main=of.permanova(*both)))
    assert headline.startswith("There is no clear evidence that the samples differ by group")


@pytest.mark.parametrize(
    ("formula", "claim"),
    [
        ("Management/Use", "differ by Use within Management"),
        ("Management/A1", "change with A1 within Management"),
        ("Management * Use", "effect of Management depends on Use"),
    ],
)
def test_a_nested_term_is_not_called_an_interaction(formula, claim):
    assert claim in verdict("dune", formula, design=of.Design(False))[0]


def test_the_pairs_that_differ_are_named():
    results = verdict("dune", "Management", design=of.Design(False), pairwise=True)[1]
    pairs = results.tests["t"].pairwise
    pairs["p_adjusted"] = [0.01, *[0.5] * 5]
    assert section.test_blocks(results, "t")[1].text == (
        "Of 6 pairs of levels of Management, 1 differs clearly: BF and HF."
    )


def awkward_tests(table, samples, formula, design):
    bray, euclidean, pca = of.distance(table, "bray"), of.distance(table, "euclidean"), of.pca(table)
    options = {"design": design, "permutations": 19}
    return [
        lambda: of.permanova(bray, samples, formula, pairwise=True, alternatives={"e": euclidean}, **options),
        lambda: of.permanova(bray, samples, formula, terms="sequential", **options),
        lambda: of.permdisp(bray, samples, formula, **options),
        lambda: of.anosim(bray, samples, formula, **options),
        lambda: of.mantel(bray, euclidean, samples, **options),
        lambda: of.procrustes(pca, of.pcoa(bray), samples, axes=1, **options),
        lambda: of.envfit(of.ca(table), samples, formula, axes=1, **options),
        lambda: of.constraints(of.cca(table, samples, formula), table, samples, **options),
        lambda: of.pc_regression(pca, table, samples, formula[0], axes=1, **options),
    ]


@pytest.mark.parametrize("seed", range(40))
def test_an_awkward_design_gets_a_verdict_or_a_clear_error(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(3, 14)
    unit = rng.integers(rng.integers(1, n), size=n)
    columns = {"a": unit % 3, "b": rng.integers(2, size=n), "u": unit, "k": unit % 2}
    samples = pd.DataFrame(columns).astype(str).assign(x=rng.integers(4, size=n)).rename(index=str)
    table = pd.DataFrame(np.vstack([np.eye(3), rng.integers(3, size=(n - 3, 3))]) + 1, samples.index)
    formula = str(rng.choice(["a", "b", "x", "a * b", "a/u", "b + x", "a + u + b", "a:b", "x:a"]))
    design = of.Design([False, "u", ["k", "u"]][seed % 3], [None, None, "k", "b"][seed % 4])
    tests = {}
    for run in awkward_tests(table, samples, formula, design):
        with warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            try:
                test = run()
            except of.InputError:
                continue
        p, results, tests[test.method] = test.table["p"], results_of(test, samples), test
        assert (p.between(1e-9, 1) | (p.isna() & test.table["note"].astype(bool))).all()
        assert section.test_blocks(results, "t")
        assert "nan" not in " ".join([*full_verdicts(results, "t"), section.how_tested(results, "t")]).split()
    study = SimpleNamespace(audit=audit(tests, samples, table), tests=tests, findings=())
    study.samples, study.settings = samples, {"design": vars(design)}
    assert bool(audit_blocks(study)) == bool(len(study.audit.terms))
