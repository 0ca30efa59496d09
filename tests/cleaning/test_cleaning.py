from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from reference import assert_close, expected, folder, frames, matrix, needs_shared

import ordiflow as of
from ordiflow.cleaning.derive import derive
from ordiflow.cleaning.losses import uneven_exclusion
from ordiflow.cleaning.split import split
from ordiflow.cleaning.steps import clean, make_table
from ordiflow.model.errors import InputError
from ordiflow.model.study import Study
from ordiflow.model.table import as_table

COUNTS = pd.DataFrame(
    [[9, 1, 0, 0, 5], [0, 4, 4, 0, 0], [3, 3, 3, 0, 1], [0, 0, 0, 0, 0], [7, 0, 1, 0, 0], [1, 2, 2, 0, 9]],
    index=["s1", "s2", "s3", "s4", "s5", "s10"],
    columns=["a", "b", "c", "d", "e"],
)
SAMPLES = pd.DataFrame(
    {
        "site": pd.Categorical(["Gut", "Gut", "Skin", "Skin", None, "Soil"]),
        "dose": pd.Categorical(["10", "2", "2", "10", "10", "2"], ["2", "10"], ordered=True),
        "pH": [4.0, 5.5, np.nan, 7.0, 8.0, 6.0],
    },
    index=COUNTS.index,
)
TAXA = pd.DataFrame(
    {
        "Family": ["Fa", "Fb", "Fa", "Fa", "Mitochondria"],
        "Genus": ["Twin", "Twin", None, "Gone", None],
    },
    index=COUNTS.columns,
    dtype="category",
)


def study_of(table, samples=None, features=None, *, sparse=False):
    table = as_table(table)
    table = replace(table, values=table.sparse()) if sparse else table
    samples = pd.DataFrame(index=table.samples) if samples is None else samples.loc[table.samples]
    features = pd.DataFrame(index=table.features) if features is None else features.loc[table.features]
    return Study(table, samples, features, ranks=tuple(features.columns))


@pytest.fixture(params=[False, True], ids=["dense", "sparse"])
def study(request):
    return study_of(COUNTS, SAMPLES, TAXA, sparse=request.param)


def test_marioni_keeps_82_genes():
    steps = [{"min_count": {"above": 1000, "in_samples": 2}}]
    assert clean(study_of(frames("marioni")[0]), steps).table.shape == (10, 82)


@needs_shared
def test_parathyroid_keeps_4809_genes():
    steps = [{"min_count": {"above": 1000, "in_samples": 2}}]
    assert clean(study_of(frames("parathyroid")[0]), steps).table.shape == (23, 4809)


def test_globalpatterns_keeps_the_taxa_that_phyloseq_does():
    taxa = pd.read_csv(folder("globalpatterns") / "features.tsv.gz", sep="\t", dtype=str)
    study = study_of(frames("globalpatterns")[0], features=taxa.set_index(taxa.columns[0]), sparse=True)
    cleaned = clean(study, [{"top_features": 200}, {"top_groups": {"by": "Phylum", "n": 5}}])
    assert set(cleaned.table.features) == set(expected("globalpatterns")["top200_top5_phyla"]["taxa"])
    assert sum(len(each.ids) for each in cleaned.excluded) == 19216 - 182


@pytest.mark.parametrize(
    ("step", "samples", "features"),
    [
        ({"keep_samples": ["s1", "s2", "s3"]}, "s1 s2 s3", "a b c e"),
        ({"keep_samples": {"pH": {"min": 5.5}}}, "s2 s5 s10", "a b c e"),
        ({"keep_samples": {"pH": [4, "5.50", 6.0]}}, "s1 s2 s10", "a b c e"),
        ({"keep_samples": {"dose": [2]}}, "s2 s3 s10", "a b c e"),
        ({"keep_samples": {"dose": {"max": 5}}}, "s2 s3 s10", "a b c e"),
        ({"drop_samples": {"site": ["Gut"], "pH": {"max": 5}}}, "s2 s3 s5 s10", "a b c e"),
        ({"drop_samples": {"site": {"missing": True}}}, "s1 s2 s3 s10", "a b c e"),
        ({"drop_samples": {"site": {"contains": ["n"]}}}, "s1 s2 s5 s10", "a b c e"),
        ({"drop_samples": {"id": {"contains": ["S1"]}}}, "s2 s3 s5", "a b c e"),
        ({"drop_features": {"lineage": {"contains": ["mitochondria", "(x"]}}}, "s1 s2 s3 s5 s10", "a b c"),
        ({"keep_features": ["e"]}, "s1 s3 s10", "e"),
        ({"min_depth": 10}, "s1 s3 s10", "a b c e"),
        ({"min_count": {"above": 3, "in_samples": 2}}, "s1 s3 s5 s10", "a e"),
        ({"min_prevalence": 0.8}, "s1 s2 s3 s5 s10", "a b c"),
        ({"min_prevalence": 4}, "s1 s2 s3 s5 s10", "a b c"),
        ({"top_features": 3}, "s1 s2 s3 s5 s10", "a b e"),
        ({"top_groups": {"by": "Family", "n": 1}}, "s1 s2 s3 s5 s10", "a c"),
        ({"top_groups": {"by": "Genus", "n": 9}}, "s1 s2 s3 s5 s10", "a b"),
        ({"most_variable": 2}, "s1 s3 s5 s10", "a e"),
    ],
)
def test_a_filter_keeps_what_it_should_and_lists_the_rest(study, step, samples, features):
    cleaned = clean(study, [step])
    assert list(cleaned.table.samples) == list(cleaned.samples.index) == samples.split()
    assert list(cleaned.table.features) == list(cleaned.features.index) == features.split()
    listed = [name for each in cleaned.excluded for name in each.ids]
    assert sorted(listed + samples.split() + features.split()) == sorted([*COUNTS.index, *COUNTS.columns])
    assert (cleaned.table.is_sparse, cleaned.table.history) == (study.table.is_sparse, tuple(step))
    assert not cleaned.findings


def test_empty_samples_go_before_empty_features_but_measurements_stay(study):
    assert [(each.kind, each.ids) for each in clean(study).excluded] == [
        ("sample", ("s4",)),
        ("feature", ("d",)),
    ]
    assert not clean(replace(study, table=replace(study.table, kind="measurements"))).excluded


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"keep_samples": {"site": ["gut"]}}, r"step 1 \(keep_samples\).*Did you mean 'Gut'"),
        ({"keep_samples": {"Site": ["Gut"]}}, "no column 'Site'. Did you mean 'site'"),
        ({"keep_samples": {"pH": {"min": 99}}}, "run from 4 to 8"),
        ({"keep_samples": {"site": {"min": 1}}}, "needs numbers"),
        ({"keep_features": ["d"]}, "'d' was dropped before"),
        ({"min_depth": 15}, r"\(min_depth\) leaves 1 of 5 samples"),
        ({"min_count": {"above": 99}}, r"\(min_count\) leaves 0 of 4 features"),
        ({"rarefy": 99}, "no sample has 99 reads"),
        ({"drop_unmatched": "features"}, "no tree"),
        ({"min_dept": 1}, "Did you mean 'min_depth'"),
    ],
)
def test_errors_name_the_step_and_the_fix(study, step, words):
    with pytest.raises(InputError, match=words):
        clean(study, [step])


@pytest.mark.parametrize(
    ("step", "subjects"),
    [
        ({"drop_samples": ["s99"]}, ("s99",)),
        ({"drop_samples": {"pH": {"min": 99}}}, ()),
        ({"keep_features": ["a", "b", "d", "typo"]}, ("typo",)),
    ],
)
def test_what_matches_nothing_is_a_finding(study, step, subjects):
    assert [(each.code, each.subjects) for each in clean(study, [step]).findings] == [
        ("unmatched_selector", subjects)
    ]


def test_samples_without_metadata_are_dropped_only_on_request(study):
    study = replace(study, unmatched=("s5",), spare=("S5",))
    for steps in [], [{"keep_samples": {"site": ["Gut", "Skin"]}}]:
        with pytest.raises(InputError, match=r"'s5' looks like 'S5'.*drop_unmatched"):
            clean(study, steps)
    assert clean(study, [{"drop_unmatched": "samples"}]).excluded[-1].ids == ("s5",)


def test_a_study_of_distances_takes_only_sample_steps():
    study = study_of(COUNTS[[]], SAMPLES)
    assert clean(study, [{"drop_samples": ["s1"]}]).table.shape == (5, 0)
    with pytest.raises(InputError, match="no table"):
        clean(study, [{"min_depth": 1}])


def test_ties_and_draws_follow_ids_and_not_the_other_samples(study):
    shuffled = study_of(COUNTS.iloc[::-1, ::-1].drop("s2"), sparse=study.table.is_sparse)
    ours, theirs = (clean(each, [{"rarefy": 8}], seed=3).table.to_frame() for each in (study, shuffled))
    pd.testing.assert_frame_equal(ours.loc[theirs.index, theirs.columns], theirs)
    assert (ours.sum(axis=1) == 8).all()
    assert study.table.to_frame().equals(COUNTS.astype(float))
    assert set(clean(study_of(COUNTS.iloc[:, ::-1]), [{"top_features": 3}]).table.features) == set("abe")


def test_rarefied_counts_are_hypergeometric():
    study = study_of(pd.DataFrame([[30, 70]] * 2000))
    drawn = clean(study, [{"rarefy": 50}]).table.dense()[:, 0]
    assert drawn.mean() == pytest.approx(15, abs=0.2)
    assert drawn.var() == pytest.approx(50 * 0.3 * 0.7 * 50 / 99, rel=0.1)


def test_rarefy_refuses_fractions():
    with pytest.raises(InputError, match=r"'s1' has 4\.5 for 'a'"):
        clean(study_of(COUNTS / 2), [{"rarefy": 2}])


def test_aggregate_keeps_homonyms_apart_and_the_unassigned_under_their_parent(study):
    made = make_table(clean(study), [{"aggregate": "Genus"}], name="genus")
    totals = {"Twin (Fa)": 20, "Twin (Fb)": 10, "Unassigned Fa": 10, "Unassigned Mitochondria": 15}
    assert made.table.to_frame().sum().to_dict() == totals
    assert made.features.loc["Twin (Fb)", "Family"] == "Fb"
    assert (made.table.is_sparse, made.table.source, made.excluded) == (
        study.table.is_sparse,
        "table 'genus'",
        (),
    )
    assert clean(study, [{"aggregate": "Family"}]).table.to_frame()["Fa"].tolist() == [9, 4, 6, 8, 3]


def test_from_samples_codes_categories(study):
    steps = [{"drop_samples": ["s3", "s5"]}, {"from_samples": ["site", "dose", "pH"]}]
    table = make_table(clean(study), steps, name="env").table
    assert table.dense().tolist() == [[0, 1, 4], [0, 0, 5.5], [1, 0, 6]]
    assert (table.kind, table.levels) == ("measurements", {"site": ("Gut", "Soil")})


def test_transforms_are_steps(study):
    table = clean(study, [{"transform": "clr", "pseudocount": 0.5}]).table
    logs = np.log(COUNTS.drop(index="s4", columns="d") + 0.5)
    np.testing.assert_allclose(table.dense(), logs.sub(logs.mean(axis=1), axis=0))
    assert table.history == ("clr",)


def test_derive_tells_apart_labels_that_start_again():
    samples = pd.DataFrame({"diet": ["a", "a", "b", "b"], "mouse": [1, 2, 1, None]}, list("wxyz"))
    study = of.read(pd.DataFrame({"f": [1, 2, 3, 4], "g": 1}, samples.index), samples=samples)
    made = derive(study, {"own": {"from": "mouse", "within": ["diet"]}}).samples["own"]
    assert made.astype(object).tolist() == ["a_1", "a_2", "b_1", np.nan]


def test_derive(study):
    definitions = {
        "acid": {"from": "logpH", "max": np.log(5.6)},
        "logpH": {"from": "pH", "transform": "log"},
        "body": {"from": "site", "in": ["Gut", "Skin"]},
        "lacks": {"from": "site", "missing": True},
        "z": {"from": "pH", "transform": "standardize"},
    }
    samples = derive(study, definitions).samples.astype(object)
    assert samples["acid"].tolist() == ["yes", "yes", np.nan, "no", "no", "no"]
    assert samples["body"].tolist() == ["yes", "yes", "yes", "yes", np.nan, "no"]
    assert samples["lacks"].tolist() == ["no", "no", "no", "no", "yes", "no"]
    assert samples.loc["s1", "z"] == pytest.approx(-2.1 / np.sqrt(2.3))


@pytest.mark.parametrize(
    ("definitions", "words"),
    [
        ({"pH": {"from": "pH", "transform": "log"}}, "already has 'pH'"),
        ({"x": {"from": "x", "min": 1}}, "from itself"),
        ({"x": {"from": "site", "in": ["gut"]}}, "derive.x: .*Did you mean 'Gut'"),
        (
            {"x": {"from": "pH", "transform": "standardize"}, "y": {"from": "x", "transform": "log"}},
            "for 's1'",
        ),
    ],
)
def test_derive_errors(study, definitions, words):
    with pytest.raises(InputError, match=words):
        derive(study, definitions)


def test_split_accounts_for_every_sample(study):
    parts = split(study, "site")
    assert {level: list(part.table.samples) for level, part in parts.items()} == {
        "Gut": ["s1", "s2"],
        "Skin": ["s3", "s4"],
        "Soil": ["s10"],
    }
    assert all(part.excluded[0].ids == part.findings[0].subjects == ("s5",) for part in parts.values())
    assert split(replace(study, unmatched=("s5",)), "site")["Gut"].unmatched == ("s5",)
    assert list(split(study, "pH")) == ["4", "5.5", "6", "7", "8"]


def groups_of(n, **levels):
    columns = {name: pd.Categorical(np.repeat(list(each), n // len(each))) for name, each in levels.items()}
    return pd.DataFrame(columns, index=[f"s{i}" for i in range(n)])


def test_uneven_exclusion_names_the_level_and_its_lost_samples():
    samples = groups_of(12, group=["Sick", "Well"])
    [finding] = uneven_exclusion("group", samples, samples.index[3:])
    assert "'Sick' lost 3 of 6" in finding.message
    assert finding.subjects == ("s0", "s1", "s2")


def test_levels_left_out_on_purpose_are_no_losses():
    samples = groups_of(60, site="ABC", subject="abcdef")
    steps = [{"keep_samples": {"site": ["B", "C"]}}]
    assert not any(uneven_exclusion(name, samples, samples.index[20:], steps) for name in samples)
    assert "'B' lost 10 of 20" in uneven_exclusion("site", samples, samples.index[30:], steps)[0].message


def test_a_column_that_joins_levels_has_no_losses_if_they_were_left_out_on_purpose():
    samples = groups_of(60, kind="QSS")
    samples["group"] = pd.Categorical(np.repeat(list("qqabcc"), 10))
    kept, steps = samples.index[20:40], [{"keep_samples": {"group": ["a", "b"]}}]
    assert not uneven_exclusion("kind", samples, kept, steps)
    assert uneven_exclusion("kind", samples, kept)


@pytest.mark.parametrize(("n", "levels"), [(24, "AB"), (60, "ABC"), (200, "ABCDEFGHIJ")])
def test_random_losses_seldom_raise_it(n, levels):
    rng, samples = np.random.default_rng(n), groups_of(n, group=levels)
    raised = [
        bool(uneven_exclusion("group", samples, samples.index[rng.random(n) > 0.15])) for _ in range(150)
    ]
    assert np.mean(raised) < (0.05 if n > 30 else 0.25)


def test_remove_effect_as_a_step():
    table, samples = frames("dune")
    study = study_of(table.iloc[:, :3].assign(never_empty=1.0), samples, sparse=True)
    adjusted = make_table(study, [{"remove_effect": {"of": "Use", "keep": "Management"}}], name="adjusted")
    call = "removeBatchEffect(t(dune[, 1:3]), Use, design=model.matrix(~Management))"
    assert_close(adjusted.table.dense()[:, :3], matrix(expected("transforms-more")[call]).T)
    assert adjusted.table.history == ("remove_effect",)
    assert [each.subjects for each in adjusted.findings] == [("Use", "Management")]
    with pytest.raises(InputError, match=r"step 1 \(remove_effect\).*Did you mean 'Use'"):
        make_table(study, [{"remove_effect": {"of": "Usee"}}], name="adjusted")
