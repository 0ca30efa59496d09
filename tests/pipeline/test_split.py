"""A study with `split_by`: its parts' names and findings, and the page that compares them."""

import json

import numpy as np
import pandas as pd
import pytest
from projects import Project

from ordiflow.inference.across import across_levels
from ordiflow.io import store
from ordiflow.pipeline.parts import follow_levels, part_names
from ordiflow.report.comparison import comparison_page
from ordiflow.report.document import DataTable, main_figure, walk
from ordiflow.report.figures import spec
from ordiflow.report.vega import to_svg
from ordiflow.report.writers.html import HtmlWriter
from ordiflow.report.writers.typst import TypstWriter

CONFIG = """\
formats: []
studies:
  v:
    table: table.tsv
    samples: samples.tsv
    design: {unit: false}
    split_by: day
    clean:
      - keep_samples: {day: [-1, 1, 2], arm: [drug, placebo, rescue]}
      - drop_samples: [r0]
      - merge_samples: {by: library}
    tables: {late: [{drop_samples: {day: [3]}}]}
    distances: {bray: {method: bray}}
    tests: {main: {method: permanova, distance: bray, formula: arm, permutations: 199}}
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Twelve libraries of two runs on each of four days. The arms differ only on day 1."""
    project, rng, run = Project(tmp_path_factory.mktemp("split")), np.random.default_rng(1), np.arange(96)
    day, library = np.array([-1, 1, 2, 3])[run // 24], run // 2
    arm = np.where((day == 2) & (library % 3 == 0), "rescue", np.array(["drug", "placebo"])[library % 2])
    means = 20 + 30 * np.outer((day == 1) & (arm == "drug"), np.arange(8) < 4)
    samples = pd.DataFrame({"day": day, "arm": arm, "library": library, "lane": run % 2})
    for name, frame in {
        "table": pd.DataFrame(rng.poisson(means)).add_prefix("f"),
        "samples": samples,
    }.items():
        frame.add_prefix("r", axis=0).to_csv(project.path / f"{name}.tsv", sep="\t", index_label="id")
    (project.path / "config.yaml").write_text(CONFIG)
    project.run("--cores", "1")
    return project


def test_the_tests_are_set_side_by_side_and_adjusted_over_the_levels(finished):
    table = finished.table("v.levels/tests.tsv").set_index("level")
    assert list(table.index) == [-1, 1, 2]
    for level, name in zip(table.index, ["v-minus1", "v-1", "v-2"], strict=True):
        own = finished.table(f"{name}/tests/main/result.tsv").loc["arm"]
        assert table.loc[level, ["r2", "p"]].tolist() == own[["r2", "p"]].tolist()
    p = table["p"].sort_values()
    assert table["p_adjusted"][p.index].tolist() == pytest.approx((p * [3, 2, 1]).cummax().clip(upper=1))
    assert (table["p_adjusted"] <= 0.05).tolist() == [False, True, False]


def test_the_page_says_where_an_effect_is_clear_and_where_it_could_not_be(finished):
    names = {"-1": "v-minus1", "1": "v-1", "2": "v-2"}
    parts = {
        level: store.load(finished.path / "results" / names[level] / ".work/summary.store") for level in names
    }
    table = across_levels({level: part.tests for level, part in parts.items()})
    cover, blocks = comparison_page("Trial", parts.items(), table)
    assert cover.headline.startswith("The effect of arm is clear at 1 of 3 levels: day 1. Its R² runs from ")
    assert to_svg(spec(main_figure(blocks).chart)).count('fill-opacity="0"') == 2
    (levels,) = (block for block in walk(blocks) if isinstance(block, DataTable) and block.reports)
    levels.frame.iloc[2, 1] = 'a#"<b>'
    html, typst = (writer(finished.path).leaf(levels) for writer in (HtmlWriter, TypstWriter))
    assert '<a href="../v-minus1/report.html">v-minus1</a>' in html
    assert '<a href="../a%23%22%3Cb%3E/report.html">a#&quot;&lt;b&gt;</a>' in html
    assert 'link("../v-minus1/report.pdf", "v-minus1", )' in typst and "<b>" not in typst
    table = table.assign(
        p=[0.1, 0.1, np.nan], p_adjusted=[0.2, 0.2, np.nan], smallest_p_adjusted=[0.2, 0.01, np.nan]
    )
    assert comparison_page("Trial", parts.items(), table)[0].headline == (
        "There is no clear effect of arm at any of 2 levels. With so few arrangements, no effect could be "
        "clear at day -1 after the adjustment. It could not be tested at day 2. Its R² runs from 0.10 "
        "(day -1) to 0.89 (day 1)."
    )


@pytest.mark.parametrize("name", ["v-minus1", "v-1", "v-2"])
def test_a_part_says_nothing_of_other_levels_or_of_the_column(finished, name):
    findings = finished.json(f"{name}/summary.json")["findings"]
    assert not [each for each in findings if each["code"] == "unmatched_selector" or "day" in each["message"]]
    assert "day" not in store.load(finished.path / "results" / name / ".work/summary.store").samples


def test_merged_samples_are_listed_and_an_unnamed_column_that_differs_stays_private(finished):
    summary = finished.json("v-minus1/summary.json")
    assert [summary["merged"][name] for name in "01"] == [["r1"], ["r2", "r3"]]
    [finding] = [each for each in summary["findings"] if each["code"] == "merged_values_differ"]
    assert (finding["subjects"][0], finding["private"]) == ("lane", True)
    assert store.load(finished.path / "results/v-minus1/.work/summary.store").lost_samples == 1


def test_what_merging_cannot_give_is_refused(finished, tmp_path):
    project = finished.copy(tmp_path / "other")
    project.edit("{drop_samples: {day: [3]}}]}", "{merge_samples: {by: arm}}]}\n    plot: {color: lane}")
    problems = project.check().stderr
    assert "Move it to `clean`" in problems
    assert "left no value of 'lane'" in problems


@pytest.mark.parametrize(
    ("levels", "names"),
    [
        ("-1|1|−0.5|day -1|day-1", "minus1 1 minus0point5 day-minus1 day-1"),
        ("+/-|-/-|CD4+|CD4-|<5|>5", "plus-minus minus-minus CD4-plus CD4-minus under-5 over-5"),
        ("TGF-β|Москва|left palm|a - b|../..", "TGF-beta Moskva left-palm a-b level"),
        ("Aa|aa|aa-2", "Aa aa-3 aa-2"),
    ],
)
def test_a_name_tells_its_level(levels, names):
    assert part_names("v", levels.split("|")) == [f"v-{name}" for name in names.split()]


def test_the_folders_of_release_0_1_0_follow_their_levels(tmp_path):
    old = {"v-1": "-1", "v-0": "0", "v-1-2": "1", "w-1": "-1"}
    for name, level in old.items():
        (tmp_path / name / ".work").mkdir(parents=True)
        (tmp_path / name / "mine.txt").write_text(level)
        (tmp_path / name / ".work/summary.json").write_text(f'{{"files": ["results/{name}/summary.json"]}}')
    (tmp_path / ".work").mkdir()
    plan = {"studies": {name: {"level": level} for name, level in old.items()}}
    (tmp_path / ".work/plan.json").write_text(json.dumps(plan))
    for _ in range(2):
        follow_levels("v", {"-1": "v-minus1", "0": "v-0", "1": "v-1"}, tmp_path)
        found = {path.parent.name: path.read_text() for path in tmp_path.glob("*/mine.txt")}
        assert found == {"v-minus1": "-1", "v-0": "0", "v-1": "1", "w-1": "-1"}
    assert "results/v-minus1/summary.json" in (tmp_path / "v-minus1/.work/summary.json").read_text()
