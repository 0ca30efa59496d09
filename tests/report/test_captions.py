"""Captions and headings say what is counted, and colours mean the same from figure to figure."""

import numpy as np
import pandas as pd
import pytest

import ordiflow as of
from ordiflow.charts.palettes import level_colors
from ordiflow.charts.plane.drawing import draw
from ordiflow.charts.plane.scene import make_scene
from ordiflow.model.plot import Plot
from ordiflow.report.sections.biplot_words import caption
from ordiflow.report.sections.tests import _sensitivity

COUNTS = pd.DataFrame(np.random.default_rng(1).poisson(3, (12, 80))).rename(index=str, columns=str)
SAMPLES = pd.DataFrame({"cage": np.repeat(list("abcdef"), 2), "diet": np.repeat(["x", "y"], 6)}, COUNTS.index)


@pytest.mark.parametrize("rarefy", [None, {"depth": 50, "times": 2}])
def test_a_biplot_says_that_it_counts_the_features_of_a_rarefied_table(rarefy):
    scene = make_scene(
        of.pcoa(of.distance(COUNTS, "bray", rarefy=rarefy), table=COUNTS), SAMPLES, Plot(features=True)
    )
    assert ("features left after rarefying once" in caption(draw(scene), "PCoA", "distance")) == bool(rarefy)


@pytest.mark.parametrize(("unit", "heading", "count"), [("cage", "Units", 6), (False, "Samples", 12)])
def test_the_other_distances_table_says_what_it_counts(unit, heading, count):
    bray, others = of.distance(COUNTS, "bray"), {"other": of.distance(COUNTS, "euclidean")}
    test = of.permanova(bray, SAMPLES, "diet", design=of.Design(unit=unit), alternatives=others)
    assert _sensitivity(test.sensitivity).frame[heading].tolist() == [count]


def test_beside_another_column_only_the_colours_that_are_taken_change():
    column = pd.Series(list("abcd"), dtype="category")
    usual, beside = level_colors(column), level_colors(column, after=2)
    assert [beside[level] for level in "cd"] == [usual[level] for level in "cd"]
    assert not {beside["a"], beside["b"]} & set(usual.values())
