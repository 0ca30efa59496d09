import os
import shutil

import numpy as np
import pandas as pd
import pytest
from projects import MEADOWS, Project
from reference import assert_close, assert_same_axes, expected, matrix

import ordiflow as of
from ordiflow.pipeline.analyses import Stored
from ordiflow.pipeline.layout import JobId
from ordiflow.pipeline.settings import CLEANED
from ordiflow.pipeline.task import Task

CONFIG = (
    MEADOWS
    + """\
    distances: {bray: {method: bray}}
    ordinations:
      pcoa: {method: pcoa, distance: bray}
      ca: {method: ca}
    tests: {use: {method: permanova, distance: bray, formula: Management + A1}}
    plot: {color: Use}
"""
)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project.of(tmp_path_factory.mktemp("finished"), CONFIG)
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "copy")


def test_the_result_files_hold_rs_numbers(finished):
    dune = expected("dune")
    distances = finished.table("dune/distances/bray/distances.tsv").to_numpy()
    assert_close(distances[np.triu_indices(20, 1)], dune["vegdist(x, 'bray')"])
    assert_close(finished.table("dune/ordinations/pcoa/axes.tsv").eigenvalue, dune["wcmdscale(bray)"]["eig"])
    assert_same_axes(
        finished.table("dune/ordinations/pcoa/samples.tsv"), matrix(dune["wcmdscale(bray)"]["points"])
    )
    adonis = matrix(dune["adonis2(bray ~ Management + A1, by='margin')"])
    assert_close(finished.table("dune/tests/use/result.tsv").statistic[["Management", "A1"]], adonis.F[:2])
    summary = finished.json("dune/summary.json")
    assert summary["format"] == 2
    assert summary["input"] == summary["clean"] == {"samples": 20, "features": 30, "total": 685}
    assert "negative_eigenvalues" in {finding["code"] for finding in summary["findings"]}
    assert not finished.results(".html", ".pdf", ".svg")


def test_a_second_run_does_nothing(finished):
    os.utime(finished.path / "table.tsv")
    assert "Nothing to be done" in finished.run().stderr


@pytest.mark.parametrize("pattern", ["*.tsv", "results/dune/.work/prepare/*", "results/dune/tests/*/*"])
@pytest.mark.parametrize("days", [-400, 400])
def test_dates_rerun_nothing(project, pattern, days):
    shutil.rmtree(project.path / ".snakemake")
    project.redate(pattern, days)
    assert project.pending() == {}


def test_a_new_colour_recomputes_no_statistic(project):
    project.edit("color: Use", "color: Management")
    assert project.rerun() == {"dune/summary"}


def test_a_changed_ordination_reruns_only_what_depends_on_it_even_without_snakemakes_records(project):
    shutil.rmtree(project.path / ".snakemake")
    project.redate("results/**/*", 2)
    project.edit("{method: ca}", "{method: pca}")
    reason = project.pending()["ordination/ca"]
    assert reason.startswith("Params have changed")
    assert "study.ordinations.ca.method=pca" in reason
    assert project.rerun() == {"dune/ordination/ca", "dune/axes/ca", "dune/outliers/ca", "dune/summary"}
    assert project.json("dune/ordinations/ca/result.json")["method"] == "pca"


def test_changed_metadata_leaves_distances_and_free_ordinations_alone(project):
    project.edit("2.8\t1\tSF", "2.9\t1\tSF", "samples.tsv")
    project.redate("samples.tsv", 2)
    assert project.pending()["prepare"] == "Updated input files: samples.tsv"
    jobs = project.rerun()
    assert {"dune/prepare", "dune/test/use"} <= jobs
    assert not jobs & {"dune/distance/bray", "dune/ordination/ca", "dune/ordination/pcoa"}


def test_a_removed_analysis_leaves_nothing_but_the_users_own_files(project):
    mine = project.path / "results/dune/ordinations/ca/mine.txt"
    mine.write_text("notes")
    project.edit("      ca: {method: ca}\n", "")
    project.run()
    assert [path for path in project.results() if "/ca/" in path] == [str(mine.relative_to(project.path))]


def test_a_deleted_result_comes_back(project):
    before = project.results()
    (project.path / "results/dune/ordinations/ca/features.tsv").unlink()
    project.run()
    assert project.results() == before


def test_a_result_that_was_emptied_is_not_current(project):
    (project.path / "results/dune/tests/use/result.tsv").write_text("")
    assert set(project.pending()) == {"test/use", "audit", "summary", "index", "all"}


def test_an_upgraded_library_reruns_the_jobs_that_load_it(project, tmp_path):
    project.edit("Management + A1", "Management * A1")  # a sum needs no parser
    project.run()
    (upgrade := tmp_path / "site" / "formulaic-99.dist-info").mkdir(parents=True)
    (upgrade / "METADATA").write_text("Metadata-Version: 2.1\nName: formulaic\nVersion: 99\n")
    path = os.pathsep.join(filter(None, [str(upgrade.parent), os.environ.get("PYTHONPATH")]))
    before = project.results(), sorted(project.path.glob("results/**/*"))
    listed = project.run("--", "-np", env={"PYTHONPATH": path}).stdout
    assert "Software environment definition has changed" in listed
    assert "scripts/analysis.py test" in listed
    assert "scripts/analysis.py distance" not in listed
    assert (project.results(), sorted(project.path.glob("results/**/*"))) == before


def test_a_job_is_rerun_for_the_code_that_it_ran_and_no_other(project):
    code = project.json("dune/.work/distance/bray.json")["code"]
    assert "distances/compute.py" in code
    assert not [file for file in code if file.startswith(("report/", "inference/"))]
    project.edit(code["distances/compute.py"], "older", "results/dune/.work/distance/bray.json")
    pending = project.pending()
    assert pending["distance/bray"] == "Code has changed since last execution"
    assert "ordination/ca" not in pending


def test_forcing_prepare_reruns_all_that_follows(project):
    every = {
        str(log.with_suffix("")).partition("logs/")[2] for log in project.path.glob("results/*/logs/**/*.log")
    }
    assert set(project.pending("-R", "prepare")) == every | {"check", "index", "all"}
    assert set(project.pending("-R", "test")) == {"test/use", "audit", "summary", "index", "all"}


@pytest.mark.slow
def test_a_forced_run_spares_no_job_although_the_tables_come_out_the_same(project):
    assert len(project.rerun("--", "-R", "prepare")) == len(
        list(project.path.glob("results/*/logs/**/*.log"))
    )


def test_touch_marks_results_as_current_without_running_a_job(project):
    before = project.results()
    project.edit("\n2\t3\t", "\n2\t9\t", "table.tsv")
    project.edit("A1}", "A1, permutations: 99}")
    assert project.rerun("--", "--touch") == set()
    assert project.results() == before
    assert project.pending() == {}


def test_the_graph_is_all_that_dag_prints(finished):
    graph = finished.run("--", "--dag").stdout.strip()
    assert graph.startswith("digraph")
    assert graph.endswith("}")


def test_a_fault_in_an_analysis_stops_the_run_before_any_analysis(project):
    before = project.results()
    project.edit("{method: ca}", "{method: pca}")
    project.edit("color: Use", "color: Usee")
    assert "config.yaml, line 12 (studies.dune.plot.color)" in project.run(status=2).stderr
    assert project.results() == before


def test_a_users_file_is_not_replaced_by_a_new_table(project):
    (mine := project.path / "results/dune/tests/use/pairwise.tsv").write_text("from R")
    assert project.pending() == {}
    project.edit("A1}", "A1, pairwise: true}")
    assert "tests/use/pairwise.tsv', which ordiflow did not write" in project.run(status=2).stderr
    assert mine.read_text() == "from R"


def test_deleting_the_hidden_folders_starts_afresh(project):
    for folder in ".snakemake", "results/.work", "results/dune/.work":
        shutil.rmtree(project.path / folder)
    assert {"prepare", "ordination/ca", "summary"} <= set(project.pending())


def test_another_configs_results_are_input_like_any_other(project):
    config = MEADOWS.replace("dune:", "again:").replace("table.tsv", "results/dune/clean/table.tsv.gz")
    (project.path / "config.yaml").write_text(config)
    assert set(project.pending()) == {"prepare", "check", "audit", "summary", "index", "all"}


def test_bad_input_leaves_earlier_results_whole(project):
    before = project.results()
    project.edit("\n2\t3\t", "\n2\tthree\t", "table.tsv")
    message = project.run(status=2).stderr
    assert "table.tsv" in message
    assert "three" in message
    assert "Traceback" not in message
    assert project.results() == before


def test_shuffled_files_and_keys_in_another_locale_give_the_same_bytes(finished, tmp_path):
    config = CONFIG.replace("      ca: {method: ca}\n", "").replace(
        "ordinations:\n", "ordinations:\n      ca: {method: ca}\n"
    )
    project = Project.of(tmp_path / "é x", config)
    for file in "table.tsv", "samples.tsv":
        frame = pd.read_csv(project.path / file, sep="\t", index_col=0).sample(frac=1, random_state=1)
        frame = frame.sample(frac=1, axis=1, random_state=1) if file == "table.tsv" else frame
        frame.to_csv(project.path / file, sep="\t")
    project.run("--cores", "1", env={"LC_ALL": "C", "PYTHONHASHSEED": "7"})
    assert project.results() == finished.results()


def test_a_tests_own_transform_passes_on_its_findings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, ids = np.random.default_rng(1), pd.Index([f"s{i}" for i in range(12)])
    counts = pd.DataFrame(rng.negative_binomial(2, 0.02, (12, 200)), ids).add_prefix("g")
    study = of.read(counts, samples=pd.DataFrame({"arm": ["a", "b"] * 6, "age": rng.random(12)}, ids))
    study = of.clean(study, [{"top_features": 150}])
    Task(JobId("prepare", "s"), [], {}).keep_study(study, CLEANED)
    test = {"method": "partition", "transform": ["vst"], "sets": {"a": "arm", "b": "age"}, "permutations": 9}
    result = Stored("s", {"design": {"unit": False}, "tests": {"t": test}}).run("tests", "t", 1)
    assert [finding.code for finding in result.findings].count("top_features_before_vst") == 1


def test_a_study_is_split_before_cleaning_and_losses_are_listed(tmp_path):
    project = Project.of(tmp_path, MEADOWS + "    split_by: Use\n    clean: [{drop_samples: [1]}]\n")
    project.run()
    assert project.json("dune-Pasture/summary.json")["clean"]["samples"] == 5
    excluded = project.table("dune-Haypastu/excluded.tsv")
    assert excluded.loc["1", ["kind", "step"]].tolist() == ["sample", "drop_samples"]
    assert excluded.loc["Airaprae", "kind"] == "feature"


def test_a_study_may_have_distances_alone(finished, tmp_path):
    config = MEADOWS.replace("    table: table.tsv\n", "")
    config += (
        "    distances: {mine: {file: 'd{1}.tsv'}}\n    ordinations: {pcoa: {method: pcoa, distance: mine}}\n"
    )
    project = Project.of(tmp_path, config)
    shutil.copy(finished.path / "results/dune/distances/bray/distances.tsv", tmp_path / "d{1}.tsv")
    project.run()
    ours = project.table("dune/ordinations/pcoa/axes.tsv").eigenvalue
    assert_close(ours, expected("dune")["wcmdscale(bray)"]["eig"])


@pytest.mark.slow
def test_a_new_tree_reruns_only_the_distance_that_uses_it(tmp_path):
    distances = "    distances: {bray: {method: bray}, phylo: {method: unifrac_unweighted}}\n"
    project = Project.of(tmp_path, MEADOWS + "    tree: tree.nwk\n" + distances)
    first, *tips = pd.read_csv(tmp_path / "table.tsv", sep="\t", index_col=0).columns
    (tmp_path / "tree.nwk").write_text(f"({first}:7,({':1,'.join(tips)}:1):1);")
    project.run()
    project.edit(":7", ":2", "tree.nwk")
    assert project.rerun() == {"dune/prepare", "dune/distance/phylo", "dune/summary"}
