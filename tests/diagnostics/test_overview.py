import numpy as np
import pandas as pd
import pytest
from reference import assert_close, expected, frames

from ordiflow.diagnostics.overview import overview
from ordiflow.model.study import Study
from ordiflow.model.table import as_table


def study(table, features=None):
    features = pd.DataFrame(index=table.columns) if features is None else features
    return Study(as_table(table), pd.DataFrame(index=table.index), features, ranks=tuple(features.columns))


def test_diversity_and_gradient_length_match_vegan():
    described = overview(study(frames("dune")[0]))
    for index, values in expected("dune")["diversity(x)"].items():
        assert_close(described.diversity[index], values)
    length = expected("dune")["decorana(x)"]["axis_lengths"][0]
    assert described.advice.gradient_length == pytest.approx(length, rel=0.02)
    assert (described.advice.kind, described.advice.family) == ("counts", "either")


def test_double_zeros_are_counted_over_pairs():
    absent = (frames("dune")[0] == 0).to_numpy(float)
    shared = (absent @ absent.T)[np.triu_indices(len(absent), 1)]
    assert_close(overview(study(frames("dune")[0])).advice.double_zeros, shared.mean() / absent.shape[1])


def test_composition_takes_the_finest_rank_that_few_groups_cover():
    table = pd.DataFrame(np.ones((3, 40)), columns=[f"f{i}" for i in range(40)])
    phyla, classes = ["A"] * 30 + ["B"] * 10, ["a1"] * 20 + ["a2"] * 10 + ["b"] * 6 + [None] * 4
    taxonomy = pd.DataFrame(
        {"Kingdom": "K", "Phylum": phyla, "Class": classes, "Genus": table.columns}, table.columns
    )
    composition = overview(study(table, taxonomy.astype("category"))).composition
    assert composition.columns.name == "Class"
    assert composition.iloc[0].to_dict() == pytest.approx({"a1": 0.5, "a2": 0.25, "b": 0.15, "Other": 0.1})


def test_kinds_of_data():
    dune = frames("dune")[0]
    assert overview(study(frames("marioni")[0])).advice.kind == "expression"
    assert overview(study(dune.clip(upper=1))).advice.kind == "presence"
    assert overview(study(dune.iloc[:, :0])).advice.kind == "distances"
    assert overview(study(frames("deug")[0])).advice.kind == "measurements"
    assert overview(study(frames("varespec")[0])).advice.kind == "abundances"
    measurements = overview(study(dune - 1))
    assert measurements.advice.family == "linear" and measurements.diversity is None
