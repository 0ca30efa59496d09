"""Findings are joined by cause, and each links to what shows it."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import vl_convert
from reference import frames
from studies import results_of

import ordiflow as of
from ordiflow.cleaning.losses import uneven_exclusion
from ordiflow.io import store
from ordiflow.model.diagnostics import Advice, Overview
from ordiflow.model.findings import Finding
from ordiflow.pipeline.all_findings import by_cause
from ordiflow.report.document import Alert, DataTable, Details, Figure, walk
from ordiflow.report.figures import spec
from ordiflow.report.sections.findings import finding_blocks
from ordiflow.report.writers.spans import spans

FIGURES = "ordinations-a-biplot", "diagnostics-b-outliers", "tests-t-dispersion-2"
BODY = [
    *(Figure(*name.split("-", 2), None, None, "", "") for name in FIGURES),
    DataTable(None, "", "table-tests-a-result"),
]


def outlier(analysis, *ids):
    return Finding("outlier", "warning", f"Far: {', '.join(ids)}. Check.", ids, analysis, "diagnostics")


def blocks(*findings):
    settings = {"ordinations": {"a": {}, "b": {}}, "distances": {"unifrac": {}}, "tests": {"t": {}}}
    return finding_blocks(
        SimpleNamespace(findings=by_cause(findings), settings=settings, overview=None, samples=None), BODY
    )


def test_one_site_is_one_finding_however_many_ordinations_see_it():
    (joined,) = by_cause([outlier("pca", "1"), outlier("nmds", "1", "7"), outlier("ca", "1")])
    assert joined.message == (
        "In the ordinations “ca” and “pca”: Far: 1. In the ordination “nmds”: Far: 1, 7. Check."
    )
    assert (joined.analysis, joined.subjects) == ("ca", ("1", "7"))


def test_a_joined_finding_says_its_claim_and_its_advice_once():
    def spatial(kind, name, p, line):
        message = f"Sites are alike (p = {p}). Adjust. Write `{line}`."
        return Finding("spatial_autocorrelation", "warning", message, analysis=name, kind=kind)

    (joined,) = by_cause(
        [spatial("ordinations", "a", 0.002, "x: St. Ives"), spatial("tests", "t", 0.01, "y")]
    )
    assert joined.sentences == [
        "Sites are alike, in the ordination “a” (p = 0.002) and in the test “t” (p = 0.01).",
        "Adjust.",
        "In the ordination “a”: Write `x: St. Ives`.",
        "In the test “t”: Write `y`.",
    ]


def test_findings_that_differ_in_weight_or_advice_stay_apart():
    first = outlier("a", "1")
    others = replace(first, level="note", analysis="b"), replace(first, message="Far: 1. Drop it.")
    assert by_cause([first, *others]) == (first, others[1], others[0])


def test_what_holds_for_the_study_is_not_repeated_for_its_analyses():
    general = Finding("vst_fallback", "warning", "Zeros. Filter.")
    assert by_cause([replace(general, analysis="pca", kind="diagnostics"), general]) == (general,)


def test_a_failed_run_is_not_also_warned_of_as_an_outlier():
    failed = Finding("failed_run", "warning", "Failed.", ("1",))
    assert [each.level for each in by_cause([failed, outlier("a", "1")])] == ["warning", "note"]
    assert [each.level for each in by_cause([failed, outlier("a", "1", "2")])] == ["warning", "warning"]


def test_a_full_stop_in_an_id_ends_no_sentence():
    finding = Finding("outlier", "warning", "Ward's 'St. Louis' is 1.5 away. Check it. Now.")
    assert (finding.fact, finding.advice) == ("Ward's 'St. Louis' is 1.5 away.", "Check it. Now.")


def test_a_finding_links_to_the_figure_that_shows_it_or_to_nothing():
    assert blocks(
        Finding("arch", "warning", "An arch.", analysis="a", kind="diagnostics"),
        Finding("dispersion_differs", "warning", "Spread.", analysis="t", kind="tests"),
        outlier("b", "1"),
        # The test "a" is not the ordination "a".
        Finding("confounded_terms", "serious", "Aliased.", analysis="a", kind="ordinations"),
    ) == [
        Alert("serious", "In the ordination “a”: Aliased.", {}),
        Alert("warning", "In the ordination “a”: An arch.", {"figure-ordinations-a-biplot": "Evidence"}),
        Alert("warning", "Spread.", {"figure-tests-t-dispersion-2": "Evidence"}),
        Alert(
            "warning", "In the ordination “b”: Far: 1. Check.", {"figure-diagnostics-b-outliers": "Evidence"}
        ),
    ]


def test_notes_fold_away_but_warnings_do_not():
    warning, folded = blocks(Finding("a", "note", "1."), Finding("b", "warning", "2."))
    assert warning.text == "2."
    assert isinstance(folded, Details) and folded.printed == "supplement"
    assert [note.text for note in folded.blocks] == ["1."]


def test_an_uneven_loss_brings_its_own_table_through_the_store(tmp_path):
    samples = pd.DataFrame({"site": pd.Categorical(["a"] * 8 + ["b"] * 8)}).rename(index=str)
    store.save(tmp_path / "found", uneven_exclusion("site", samples, samples.index[6:])[0])
    alert, _, table = walk(blocks(store.load(tmp_path / "found")))
    assert list(alert.evidence) == [table.anchor]
    assert table.frame.to_numpy().tolist() == [["a", 8, 6], ["b", 8, 0]]


def test_a_dominant_feature_is_shown_once_for_all_analyses_that_it_rules():
    table = pd.DataFrame({"mass": [0, 30, 60], "a": [0, 1, 2], "b": [2, 1, 0], "c": [1, 1, 1]}, list("xyz"))
    (found,) = of.distance(table + 1, "euclidean").findings
    places = ("distances", "unifrac"), ("diagnostics", "a")
    alert, _, shares = walk(blocks(*(replace(found, kind=kind, analysis=name) for kind, name in places)))
    assert list(alert.evidence) == [shares.anchor]
    assert shares.frame.iloc[0].tolist() == ["mass", pytest.approx(900 / 902)]


def with_depth(scale, transform):
    """Two kinds of sample that differ in composition, and tenfold in their totals."""
    rng = np.random.default_rng(1)
    shares = np.linspace([1, 2, 3, 9], [9, 3, 2, 1], 30) / 15
    table = pd.DataFrame(rng.poisson(shares * np.geomspace(1, 10, 30)[:, None] * scale)).rename(index=str)
    data, depth = of.transform(table, transform) if transform else table, table.sum(axis=1)
    pca = of.pca(data)
    found = of.diagnose_axes(pca, data, depth=depth, resample=False).findings
    overview = Overview(depth.to_frame("depth"), None, Advice("counts", "linear"))
    results = results_of(pca, data, pd.DataFrame(index=table.index), overview=overview)
    (finding,) = (each for each in found if each.code == "depth_effect")
    return replace(results, findings=(replace(finding, analysis="main", kind="diagnostics"),))


@pytest.mark.parametrize(
    ("scale", "transform", "level", "said", "unsaid"),
    [
        (2000, None, "warning", "`rarefy`", "hellinger"),
        (2000, "hellinger", "warning", "sequencing depth", "rarefy"),
        (30, None, "warning", "hellinger", "sequencing"),
        (30, "hellinger", "note", "total abundance", "rarefy"),
    ],
)
def test_advice_on_depth_knows_the_data_and_what_was_done(scale, transform, level, said, unsaid):
    (finding,) = with_depth(scale, transform).findings
    assert finding.level == level and said in finding.message and unsaid not in finding.message


def test_a_warning_about_depth_gets_a_figure_of_the_axes_against_it():
    results = with_depth(2000, None)
    alert, _, figure = walk(finding_blocks(results, []))
    assert list(alert.evidence) == [figure.anchor]
    assert figure.data["depth"].to_dict() == results.overview.diversity["depth"].to_dict()
    assert "NaN" not in vl_convert.vegalite_to_svg(spec(figure.chart))


def test_a_suspect_label_is_shown_on_the_ordination():
    table, samples = frames("dune")
    message = "'3' belongs by 'Use' to 'Hayfield' but sits nearer to 'Pasture'."
    results = results_of(of.pca(table), table, samples)
    finding = Finding("possible_mislabel", "warning", message, (str(table.index[2]),), kind="audit")
    alert, _, figure = walk(finding_blocks(replace(results, findings=(finding,)), []))
    assert list(alert.evidence) == [figure.anchor] and "coloured by Use" in figure.caption


def test_settings_are_code_but_a_users_backticks_are_not():
    text = "Set `correction: lingoes` for `r 1+1` and `c` (p = 0.001), or `k`."
    assert [span for span in spans(text) if span[0] != "plain"] == [
        ("code", "correction: lingoes"),
        ("unbroken", "p = 0.001"),
        ("code", "k"),
    ]
    assert list(spans("`color:`"))[1] == ("code", "color:")
    assert (
        "".join(span for _, span in spans(text))
        == "Set correction: lingoes for `r 1+1` and `c` (p = 0.001), or k."
    )
