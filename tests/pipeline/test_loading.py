"""`of.load` against the files that the same run wrote."""

import shutil

import numpy as np
import pandas as pd
import pytest
from projects import MEADOWS, Project
from reference import ROOT

import ordiflow as of
from ordiflow.io import store
from ordiflow.pipeline.format_1 import with_verdicts

ANALYSES = """\
    clean: [{min_prevalence: 2}]
    derive: {wet: {from: Moisture, min: 4}}
    space: {x: A1, y: Manure}
    tables: {roots: [{transform: sqrt}]}
    distances: {bray: {method: bray}}
    measures: {shannon: {method: shannon}}
    ordinations: {pls: {method: pls, table: roots, response: Moisture, permutations: 19}}
    tests: {kind: {method: permanova, distance: bray, formula: Management, permutations: 99}}
    clusterings: {tree: {method: average, distance: bray, k: 3, resample: false}}
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project.of(tmp_path_factory.mktemp("loaded"), MEADOWS + ANALYSES)
    project.run()
    return project


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "data" / "release-0.1.0" / "results.tar.gz", tmp_path)
    return Project(tmp_path)


def assert_as_written(project, path, frame):
    written = project.table(f"dune/{path}")
    np.testing.assert_allclose(frame.loc[written.index, written.columns].astype(float), written, atol=1e-9)


def test_a_run_opens_as_it_was_written(finished):
    run = of.load(finished.path)
    assert_as_written(finished, "clean/table.tsv.gz", run.table.to_frame())
    assert_as_written(finished, "tables/roots/table.tsv.gz", run.tables["roots"].to_frame())
    assert_as_written(finished, "distances/bray/distances.tsv", run.distances["bray"].to_frame())
    assert_as_written(finished, "measures/shannon/values.tsv", run.measures["shannon"].to_frame())
    assert_as_written(finished, "ordinations/pls/samples.tsv", run.ordinations["pls"].samples)
    assert_as_written(finished, "clusterings/tree/labels.tsv", run.clusterings["tree"].tables()["labels"])
    assert run.tests["kind"].table["p"].tolist() == finished.table("dune/tests/kind/result.tsv")["p"].tolist()
    assert {"Use", "wet", "Management"} <= set(run.samples)
    assert run.samples.index.equals(run.table.samples) and run.features.index.equals(run.table.features)
    assert of.permanova(run.distances["bray"], run.samples, "Use", permutations=9).table["df"].item() == 2
    assert of.distance(run.table, "geographic", samples=run.samples).values.any()
    assert of.biplot(run.ordinations["pls"], run.study, color=run.clusterings["tree"]).to_dict()
    assert "ordinations: 'pls'" in repr(run) and len(repr(run) + repr(run.study)) < 600
    with pytest.raises(KeyError, match="Did you mean 'bray'"):
        run.distances["Bray"]


def test_any_of_its_places_finds_the_study(finished, tmp_path):
    for place in "config.yaml", "results", "results/dune":
        assert of.load(finished.path / place).name == "dune"
    for name in "a", "b":
        shutil.copytree(finished.path / "results" / "dune", tmp_path / name)
    assert list(of.load(tmp_path, "b").tests) == ["kind"]
    for study, words in (None, "'a', 'b'"), ("c", "no finished study 'c'"):
        with pytest.raises(of.InputError, match=words):
            of.load(tmp_path, study)


def test_what_is_not_a_finished_run_is_refused(finished, tmp_path):
    with pytest.raises(of.InputError, match="ordiflow run"):
        of.load(tmp_path)
    project = finished.copy(tmp_path / "copy")
    run, work = of.load(project.path), project.path / "results" / "dune" / ".work"
    store.save(work / "distance" / "bray.store", of.distance(run.table, "euclidean"))
    with pytest.raises(of.InputError, match="a later run"):
        run.distances["bray"]
    shutil.rmtree(work)
    with pytest.raises(of.InputError, match="hidden folder"):
        of.load(project.path)
    project.edit('"format": 2', '"format": 99', "results/dune/summary.json")
    with pytest.raises(of.InputError, match="Upgrade"):
        of.load(project.path)


def test_results_of_the_first_release_open_whole(old):
    before, run = old.results(), of.load(old.path)
    kinds = {"ordinations": run.ordinations, "clusterings": run.clusterings, "tests": run.tests}
    found = {f"{kind}/{name}": each[name].tables() for kind, each in kinds.items() for name in each}
    found |= {f"diagnostics/{key}": run.axes[key].tables() | run.outliers[key].tables() for key in run.axes}
    found["audit"] = run.audit.tables()
    assert len(found) == 10
    for folder, tables in found.items():
        assert {file.stem for file in (old.path / "results" / "dune" / folder).glob("*.tsv")} == set(tables)
    assert_as_written(old, "ordinations/rda/samples.tsv", run.ordinations["rda"].samples)
    assert_as_written(old, "distances/euclid/distances.tsv", run.distances["euclid"].to_frame())
    assert_as_written(old, "tables/roots/table.tsv.gz", run.tables["roots"].to_frame())
    listed = old.json("dune/summary.json")["findings"]
    assert [each.message for each in run.findings] == [each["message"] for each in listed] != []
    assert "Manure" in run.samples and run.excluded and not run.measures
    assert of.biplot(run.ordinations["nmds"], run.study, color="Use", fits=[run.tests["env"]]).to_dict()
    assert old.results() == before


def test_their_p_becomes_the_verdicts(old):
    tests = of.load(old.path).tests
    for name, table, verdict in [
        ("spread", "result", "p_corrected"),
        ("kind", "dispersion", "p_corrected"),
        ("model", "result", "p_conditional"),
    ]:
        written, loaded = old.table(f"dune/tests/{name}/{table}.tsv"), tests[name].tables()[table]
        rows = written[verdict].notna().to_numpy()
        assert (written[verdict] != written["p"])[rows].any()
        assert loaded["p"][rows].tolist() == written[verdict][rows].tolist()
        assert loaded["p_vegan"][rows].tolist() == written["p"][rows].tolist()
    adjusted = old.table("dune/tests/kind/result.tsv")[["p", "p_vegan"]]
    assert (tests["kind"].table[["p", "p_vegan"]].to_numpy() == adjusted.to_numpy()).all()
    one_factor = with_verdicts(pd.DataFrame({"p": [0.01, 0.2], "p_f2": [0.3, np.nan]}))
    assert one_factor.to_dict("list") == {"p": [0.3, 0.2], "p_vegan": [0.01, 0.2]}


def test_a_wide_table_leaves_no_file_of_its_size_and_its_ordination_still_serves(tmp_path):
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(0.1, (150, 2500))).add_prefix("s", axis=0).add_prefix("f")
    counts.rename_axis("sample").to_csv(tmp_path / "table.tsv", sep="\t")
    study = "{table: {path: table.tsv, samples_in: rows}, ordinations: {ca: {method: ca}}}"
    (tmp_path / "config.yaml").write_text(f"formats: []\nstudies:\n  wide: {study}")
    Project(tmp_path).run()
    large = {file.name for file in tmp_path.glob("results/**/*.*") if file.stat().st_size > 4 * counts.size}
    assert large <= {"table.store"}
    stored, whole = of.load(tmp_path).ordinations["ca"], of.ca(counts)
    assert stored.samples.shape == whole.samples.shape
    for part in (lambda it: it.project(counts), lambda it: it.scores().features, lambda it: it.cos2.features):
        pd.testing.assert_frame_equal(part(stored), part(whole).iloc[:, :25], check_like=True, atol=1e-8)
    assert "CA40" in of.biplot(stored, axes=[1, 40]).to_json()
