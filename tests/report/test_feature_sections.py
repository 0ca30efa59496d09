"""The sections of per_feature and indval, from a config."""

import numpy as np
import pandas as pd
import pytest
from drawn import texts
from projects import MEADOWS, Project

from ordiflow.charts.features import volcano_chart
from ordiflow.io import store
from ordiflow.report.compose import analysis_blocks
from ordiflow.report.document import Figure
from ordiflow.report.sections.summary import glance

STUDY = """\
    distances: {bray: {method: bray}}
    ordinations: {pca: {method: pca, transform: hellinger}}
    clusterings: {ward: {method: ward, distance: bray, k: 2}}
    tests:
      kind: {method: permanova, distance: bray, formula: Management, permutations: 99}
      plants: {method: per_feature, transform: log1p, formula: Moisture}
      typical: {method: indval, formula: ward}
"""


@pytest.mark.parametrize(
    ("old", "new", "remedy"),
    [
        ("transform: log1p, ", "", "needs a transform"),
        ("formula: ward", "formula: ward + Use", "tested alone"),
        ("formula: Management", "formula: ward", "no column 'ward'"),
    ],
)
def test_the_check_finds_what_would_fail(tmp_path, old, new, remedy):
    checked = Project.of(tmp_path, (MEADOWS + STUDY).replace(old, new)).check()
    assert checked.exit_code == 2
    assert remedy in " ".join(checked.output.split())


def test_a_volcano_plot_names_the_clearest_discoveries_on_each_side():
    effects = np.r_[5, -4, np.linspace(-1, 1, 50)]
    features = pd.DataFrame({"name": [f"g{i}" for i in range(52)], "effect": effects, "p": 0.1**effects**2})
    written = texts(volcano_chart(features, features["p"] < 1e-3, "Effect"))
    assert set(features["name"]).intersection(written) == {"g0", "g1"}


@pytest.mark.slow
def test_the_report_names_and_draws_the_features(tmp_path):
    project = Project.of(tmp_path, MEADOWS + STUDY)
    project.run()
    results = store.load(next(tmp_path.glob("results/dune/.work/summary*.store")))
    figures = {
        name: {
            each.name: each for each in analysis_blocks(results, "tests", name) if isinstance(each, Figure)
        }
        for name in results.tests
    }
    first = project.table("dune/tests/plants/features.tsv").index[0]
    assert any(
        f"most clearly {first}" in sentence for sentence in glance(results, []).answers["In which features?"]
    )
    assert all(first in texts(figures["plants"][name].chart) for name in ("effects", "biplot"))
    assert "Within BF" in texts(figures["kind"]["distances"].chart)
    assert set(figures["typical"]["indicators"].data["group"]) == {"1", "2"}
