"""The sums for wide models against those that permute the model's columns."""

import numpy as np
import pandas as pd
import pytest
from reference import frames

import ordiflow as of
from benchmarks.null_studies import Study
from ordiflow.inference import wide


def assert_same_either_way(monkeypatch, test):
    narrow = test().tables()
    monkeypatch.setattr(wide, "_MANY_COLUMNS", 0)
    monkeypatch.setattr(wide, "_OBSERVATIONS_PER_COLUMN", np.inf)
    calls, summed = [], wide._weighted_sums
    monkeypatch.setattr(wide, "_weighted_sums", lambda *given: calls.append(1) or summed(*given))
    for name, table in test().tables().items():
        pd.testing.assert_frame_equal(table, narrow[name], rtol=1e-8, atol=1e-12)
    assert calls


@pytest.mark.parametrize(
    "settings",
    [
        {"blocks": True, "size": "many"},
        {"visits": "dropout", "blocks": True, "groups": "unequal"},
        {"visits": "uneven", "time": "visit", "nested": True, "arms": 3},
    ],
)
def test_designs(monkeypatch, settings):
    study, rng = Study(values="counts", **settings), np.random.default_rng(1)
    samples = study.samples(rng)
    bray = of.distance(study.table(rng, samples), "bray")
    assert_same_either_way(
        monkeypatch, lambda: of.permanova(bray, samples, study.formula, design=study.design, permutations=99)
    )


def test_partition(monkeypatch):
    sets, design = {"soil": "A1 + Moisture", "farming": "Management"}, of.Design(False)
    assert_same_either_way(monkeypatch, lambda: of.partition(*frames("dune"), sets, design=design))


def test_terms_and_axes_of_an_rda(monkeypatch):
    table, samples = frames("dune")
    fit = of.rda(table, samples, "Moisture + Management", condition="A1")
    assert_same_either_way(monkeypatch, lambda: of.constraints(fit, table, samples, design=of.Design(False)))
