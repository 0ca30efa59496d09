"""Files as other people's pipelines and spreadsheets saved them."""

import json

import pytest
from reference import SHARED, assert_close, needs_shared

import ordiflow as of

pytestmark = needs_shared
REAL = SHARED / "real"
CASES = json.loads((REAL / "cases.json").read_text()) if REAL.is_dir() else []


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_size_and_total(case):
    files, sheets = case["local"], case.get("sheet", {})
    samples = [
        {"path": files[key], "sheet": sheets.get(key)}
        for key in ("samples", "samples_numeric")
        if key in files
    ]
    table = {"path": files["table"], "sheet": sheets.get("table"), "long": case.get("long")}
    study = of.read(table, samples, files.get("features"), files.get("tree"), folder=REAL / case["kind"])
    assert study.table.shape == (case["n_samples"], case["n_features"])
    assert study.table.stored.sum() == pytest.approx(case["total"], rel=1e-9)
    assert case["samples_in_metadata"] in (None, case["n_samples"] - len(study.unmatched))


@pytest.mark.parametrize(
    ("theirs", "method", "tolerance"),
    [
        ("bray_curtis", "bray", 1e-12),
        ("jaccard", "jaccard_binary", 1e-12),
        # QIIME 2 computes UniFrac in single precision.
        ("unweighted_unifrac", "unifrac_unweighted", 1e-5),
        ("weighted_unifrac", "unifrac_weighted_raw", 1e-5),
    ],
)
def test_qiime2_distances_are_reproduced(theirs, method, tolerance):
    study = of.read("rarefied_table.qza", tree="rooted-tree.qza", folder=REAL / "qiime2")
    options = {"tree": study.tree, "root": "full_tree"} if "unifrac" in method else {}
    ours = of.distance(study.table, method, **options).in_id_order()
    given = of.read_distances(f"{theirs}_distance_matrix.qza", REAL / "qiime2").in_id_order()
    assert list(ours.samples) == list(given.samples)
    assert_close(ours.values, given.values, tolerance)
