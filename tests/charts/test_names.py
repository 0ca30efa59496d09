import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from ordiflow.charts import style
from ordiflow.charts.names import feature_names, shorten
from ordiflow.charts.palettes import GREY, level_colors


@given(st.lists(st.text("AC…# 1", max_size=5), max_size=40), st.integers(0, 40), st.integers(0, 40))
def test_short_names_stay_distinct(middles, before, after):
    names = ["T" * before + middle + "G" * after for middle in middles]
    short = shorten(names, 16)
    assert len(set(short)) == len(set(names)) == len(set(zip(names, short, strict=True)))
    assert all(len(name) <= 16 for name in short)
    assert shorten(names[::-1], 16) == short[::-1]


def test_a_short_name_shows_where_it_differs():
    short = shorten(["A" * 50 + letter + "A" * 50 for letter in "CG"] + ["Ångström αβγ"])
    assert "C" in short[0]
    assert "G" in short[1]
    assert short[2] == "Ångström αβγ"


def test_a_feature_has_one_short_name_in_any_company():
    sequences = pd.Index(["TACG" * 20 + middle + "ACGT" * 20 for middle in ("AA", "AC", "CA")])
    none = pd.Series(dtype=object)
    assert feature_names(sequences[1:2], sequences, none) == feature_names(sequences, sequences, none)[1:2]


def test_a_level_keeps_its_colour_in_a_subset():
    column = pd.Series(["b", "a", "c", None], dtype="category")
    whole, part = style.color_scale(column), style.color_scale(column.iloc[[2, 3]])
    assert (part.domain, part.range) == (whole.domain[2:], whole.range[2:])
    assert (part.domain[-1], part.range[-1]) == ("missing", GREY)


def test_a_level_called_missing_is_not_a_missing_value():
    assert style.shown(pd.Series(["missing", None])).nunique() == 2


def test_ordered_levels_grow_lighter():
    column = pd.Series(pd.Categorical([], list("edcba"), ordered=True))
    *colors, _ = level_colors(column).values()
    greens = [int(color[3:5], 16) for color in colors]
    assert greens == sorted(set(greens))
