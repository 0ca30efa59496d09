"""Files as other people's pipelines and spreadsheets saved them."""

import json

import numpy as np
import pytest
from projects import Project
from reference import SHARED, assert_close, needs_shared

import ordiflow as of
from ordiflow.pipeline.init.project import initialise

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


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_init_then_run(case, tmp_path):
    def paths(*keys):
        return [
            REAL / case["kind"] / name for name in np.hstack([case["local"].get(key, []) for key in keys])
        ]

    account = initialise(
        paths("table"),
        samples=paths("samples", "samples_numeric"),
        features=paths("features"),
        tree=paths("tree"),
        sheet=case.get("sheet", {}).get("table"),
        long=",".join(filter(None, case.get("long", {}).values())),
        into=tmp_path,
    )
    assert f"{case['n_samples']} samples × {case['n_features']:,} features" in account
    project, formats = Project(tmp_path), ["html"] * (case["kind"] in ("ecology-xlsx", "dada2"))
    project.edit("studies:", f"formats: {formats}\nstudies:")
    project.run("--cores", "1")
    (results,) = (path.parent for path in tmp_path.glob("results/*/summary.json"))
    summary = project.json(results / "summary.json")
    assert summary["input"]["total"] == pytest.approx(case["total"], rel=1e-9)
    assert not [each for each in summary["findings"] if each["code"].startswith("doubtful_")]
    assert list(results.glob("ordinations/*/samples.tsv"))
    assert (results / "report.html").exists() == bool(formats)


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
