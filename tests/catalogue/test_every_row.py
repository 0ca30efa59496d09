"""Every row of the catalogue, and a toy of each kind, from the config to the report's words."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from projects import Project
from reference import assert_close
from scipy.spatial.distance import pdist, squareform

from ordiflow.catalogue.figures import USUAL, unnumbered
from ordiflow.report.sections.tests import EXPLANATIONS

HERE = Path(__file__).parent
WITH_TOYS = {"PYTHONPATH": os.pathsep.join(filter(None, [str(HERE / "toys"), os.environ.get("PYTHONPATH")]))}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """In a process of its own, so that no other test meets the toys."""
    folder = tmp_path_factory.mktemp("every-row")
    subprocess.run([sys.executable, HERE / "every_row.py", folder], env=os.environ | WITH_TOYS, check=True)
    return Project(folder)


@pytest.fixture(scope="module")
def report(project):
    return json.loads((project.path / "report.json").read_text())


@pytest.fixture(scope="module")
def rows(project):
    by_kind = json.loads((project.path / "rows.json").read_text())
    return [(kind, row) for kind, rows in by_kind.items() for row in rows]


def counts(project):
    return pd.read_csv(project.path / "table.tsv", sep="\t", index_col=0)


def test_each_method_writes_the_files_that_its_row_declares(project, rows):
    for kind, row in rows:
        if kind != "transforms":
            folder = project.path / "results" / "all" / kind / row["name"]
            written = {file.stem for file in folder.glob("*.tsv")}
            assert set(row["writes"]) <= written <= {*row["writes"], *row["may_write"]}, row["name"]
            assert json.loads((folder / "result.json").read_text())["method"] == row["name"]


def test_each_method_is_explained_and_cited(report, rows):
    for _, row in rows:
        assert row["summary"][1:-1] in report["methods"]["text"] or row["title"] in report["methods"]["text"]
        assert set(row["references"]) <= set(report["methods"]["cited"]), row["name"]


def test_the_methods_explain_nothing_twice(report, rows):
    kinds = ("transforms", "distances", "measures")
    cited = (row["summary"][1:] for kind, row in rows if kind in kinds and row["references"])
    assert all(report["methods"]["text"].count(text) <= 1 for text in (*cited, *EXPLANATIONS))


def test_a_measure_that_is_tested_is_named_in_full_and_drawn_once(project, report):
    assert (report["measures-shannon"]["figures"], report["tests-anova"]["figures"]) == ([], ["values"])
    assert "diversity" not in report["data"]["figures"]
    values = project.table("all/measures/shannon/values.tsv")["value"]
    means = values.groupby(pd.read_csv(project.path / "samples.tsv", sep="\t", index_col=0)["group"]).mean()
    text = report["tests-anova"]["text"]
    assert text.startswith("The Shannon index differs by group")
    assert f"highest for group {means.idxmax()} and lowest for group {means.idxmin()}" in text


def test_features_are_counted_by_the_level_in_which_they_are_highest(project, report):
    features, effects = (
        project.table(f"all/tests/per_feature/{name}.tsv") for name in ("features", "effects")
    )
    found = effects.loc[features.index[features["q"] <= 0.05]].pivot(columns="contrast", values="effect")
    counts = found.assign(**{"group[bog]": 0}).idxmax(axis=1).str[6:-1].value_counts()
    said = re.findall(r"(\d+) (?:are highest )?in (bog|fen|moor)", report["tests-per_feature"]["text"])
    assert {level: int(n) for n, level in said} == counts.to_dict()


def test_each_analysis_has_a_section_with_no_gap_in_its_words(report, rows):
    for kind, row in rows:
        if kind not in ("transforms", "distances"):
            section = report[f"{kind}-{row['name']}"]
            assert section["text"] and (section["figures"] or kind == "tests" or row["name"] == "shannon"), (
                row["name"]
            )
            assert not re.search(r"\b(nan|None|inf)\b|[{}]|= –| [,.](?!\d)", section["text"]), row["name"]


def test_each_test_has_a_table_that_downloads_as_numbers_and_no_section_cites_a_file(report, rows):
    for kind, row in rows:
        if kind not in ("transforms", "distances"):
            section = report[f"{kind}-{row['name']}"]
            assert section["cells"] or kind != "tests", row["name"]
            assert not any(re.fullmatch(r"[<>−]?[\d,]+(\.\d+%?|%)", cell) for cell in section["text_cells"])
            assert not re.search(r"\w\.(tsv|json)\b", section["text"]), row["name"]


def test_a_panel_may_name_every_figure_of_a_section(report, rows):
    for kind, row in rows:
        drawn = report.get(f"{kind}-{row['name']}", {"figures": []})["figures"]
        assert set(map(unnumbered, drawn)) <= {*USUAL.get(kind, ()), *row["draws"]}, row["name"]
    assert set(report["data"]["figures"]) <= set(USUAL["data"])


def test_a_toy_transform_and_distance_give_their_numbers(project, report):
    assert_close(
        project.table("all/distances/chebyshev/distances.tsv").loc[
            counts(project).index, counts(project).index
        ],
        squareform(pdist(counts(project), "chebyshev")),
    )
    roots = project.table("all/tables/cube_root/table.tsv.gz")
    roots = roots if "s0" in roots.index else roots.T
    assert_close(roots**3, counts(project).loc[roots.index, roots.columns])
    assert "Chebyshev distance: the largest difference in any one feature." in report["methods"]["text"]


def test_pca_under_another_name_is_described_as_a_pca(report):
    text = report["ordinations-components"]["text"]
    assert "approximate their Euclidean distance" in text and "of the variance" in text and "arrow" in text
    assert "chi-square" not in text
    assert report["ordinations-components"]["figures"] == report["ordinations-pca"]["figures"]


def test_nothing_is_claimed_of_an_ordination_that_declares_no_traits(project, report):
    text = report["ordinations-two_features"]["text"]
    assert "TFP1" in text and "splits the samples by group" in text
    assert not re.search("Euclidean|chi-square|stress|scaling|% of the|turnover", text)
    assert project.table("all/ordinations/two_features/chosen.tsv").index[0] == "f0"


def test_an_ordination_of_two_tables_gets_both(project, report):
    assert {"f0", "f0 again"} <= set(project.table("all/ordinations/joint/features.tsv").index)
    assert "to the tables “sqrt” and “log”" in report["methods"]["text"]


def test_a_toy_test_makes_its_own_claim(project, report):
    row = project.table("all/tests/closeness/result.tsv").loc["group"]
    assert report["tests-closeness"]["text"] == (
        "Samples of one group lie close together in the distance bray "
        f"(D = {row['statistic']:.3f}, p = 0.010). The result of the closeness test."
    )


def test_a_toy_test_on_a_named_table_has_its_own_figure_and_verdict(report):
    assert report["tests-top_feature"]["text"].startswith("Some features differ by group (F(2, 21) = ")
    assert report["tests-top_feature"]["figures"] == ["each"]
    assert "The top feature is f0." in report["verdicts"]
    assert "top feature test to the table “sqrt”" in report["methods"]["text"]


def test_a_test_of_one_column_has_a_verdict_beside_that_on_the_samples(report):
    assert "The values of ph differ by group (p = 0.010)." in report["verdicts"]
    assert sum(verdict.startswith("The samples differ by group") for verdict in report["verdicts"]) == 1
    assert "test of means to ph" in report["methods"]["text"]


def test_a_toy_clustering_is_reported(project, report):
    assert set(project.table("all/clusterings/rings/labels.tsv").index) == set(counts(project).index)
    assert "We applied ring clustering" in report["methods"]["text"]


@pytest.mark.slow
def test_the_workflow_renders_toys_and_reruns_any_distance_on_a_changed_tree(project, tmp_path):
    for file in "table.tsv", "samples.tsv", "tree.nwk":
        (tmp_path / file).write_bytes((project.path / file).read_bytes())
    (tmp_path / "config.yaml").write_text("""\
formats: [html]
studies:
  toys:
    table: table.tsv
    samples: samples.tsv
    tree: tree.nwk
    design: {unit: false}
    distances: {d: {method: twigs}}
    ordinations: {o: {method: two_features}}
    tests: {t: {method: top_feature, formula: group}}
""")
    toys = Project(tmp_path)
    toys.run(env=WITH_TOYS)
    assert "The top feature is f0." in (tmp_path / "results/toys/report.html").read_text()
    before = toys.table("toys/distances/d/distances.tsv")
    toys.edit("formats: [html]", "formats: []")
    toys.edit("(f0:0", "(f0:9", "tree.nwk")
    toys.run(env=WITH_TOYS)
    assert toys.table("toys/distances/d/distances.tsv").at["s0", "s1"] > 2 * before.at["s0", "s1"]
