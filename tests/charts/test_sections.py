import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import vl_convert
from reference import frames
from studies import results_of

import ordiflow as of
from ordiflow.charts.plane.facing import opposed
from ordiflow.charts.room import Room
from ordiflow.charts.space import site_map
from ordiflow.model.diagnostics import Advice, Overview
from ordiflow.model.sites import Sites, with_space
from ordiflow.report.brevity import briefly
from ordiflow.report.by_method import prc
from ordiflow.report.document import Details, Figure, walk
from ordiflow.report.figures import spec
from ordiflow.report.sections.audit import overlap
from ordiflow.report.sections.axis_words import by_features
from ordiflow.report.sections.biplot import biplot_figure
from ordiflow.report.sections.checks import meaning, retention
from ordiflow.report.sections.ordination import headline, ordination_blocks
from ordiflow.report.sections.overview import overview_figures

TABLE, SAMPLES = frames("dune")
BRAY = of.distance(TABLE, "bray")


def section(*arguments, **plot):
    """The lead, and the figures by name, each of which must draw."""
    lead, *blocks = ordination_blocks(results_of(*arguments, **plot), "main")
    figures = {block.name: block for block in walk(blocks) if isinstance(block, Figure)}
    for figure in figures.values():
        assert "NaN" not in vl_convert.vegalite_to_svg(spec(figure.chart))
        assert not {"nan", "None"} & set(f"{lead.text} {figure.caption} {figure.alt}".split())
    return lead.text, figures


def test_the_students_first_axis_is_size_and_the_second_opposes_analysis_and_english():
    table, samples = frames("deug")
    sentence = headline(results_of(of.pca(table, scale=True), table, samples), "main")
    size, contrast, doubt = sentence.split(". ")
    assert "34.5% of the variance) is a size effect" in size
    assert "has Analysis at its low end, and English and Economy at its high end" in contrast
    assert doubt.startswith("But PC2 does not stand out from noise")


def test_an_uncentred_axis_is_not_called_a_size_effect():
    table, samples = frames("deug")
    assert "mean profile" in headline(results_of(of.pca(table, center="none"), table, samples), "main")


def test_an_axis_is_not_named_after_a_species_of_one_sample():
    table, samples = frames("pyrifos")
    bray = of.distance(table, "bray")
    clause = by_features(results_of(of.pcoa(bray, table=table), bray, samples), "main", "PCo1")
    named = [species for species in table if species in clause.split()]
    assert named and (table[named] > 0).sum().min() > 10


def test_axes_that_the_features_chose_are_not_said_to_rise_above_noise():
    results = results_of(of.ca(TABLE), TABLE, SAMPLES)
    found = replace(results.axes["main"], criteria={"broken_stick": 0}, basis="features", recommended=2)
    results = replace(results, axes={"main": found})
    sentence, figure = next(retention.conclusions(results, "main")), retention.evidence(results, "main")[0]
    assert sentence.startswith("Two axes show a pattern that the features share")
    assert "above noise" not in sentence + figure.caption


def test_the_count_of_axes_says_what_their_share_is_of_and_where_the_search_ended():
    results = results_of(of.pca(TABLE, center="none"), TABLE, SAMPLES)
    found = results.axes["main"]
    tried = found.retention.assign(parallel_analysis=found.retention["eigenvalue"].iloc[:5])
    for kept, end in (4, "4"), (5, "5 or more"):
        criteria = {"broken_stick": 1, "parallel_analysis": kept}
        found = replace(found, retention=tried, criteria=criteria, basis="criteria", recommended=1)
        sentence = next(retention.conclusions(replace(results, axes={"main": found}), "main"))
        assert sentence.endswith(f"of the sum of squares (the criteria range from 1 to {end}).")


def test_the_evidence_for_later_axes_says_which_are_mirrored():
    results = results_of(of.pca(TABLE), TABLE, SAMPLES, flip=("PC3",))
    found = replace(results.axes["main"], recommended=3, loadings=of.pca(TABLE).top_loadings(axes=3))
    *_, first_two, third, pairs = meaning.evidence(replace(results, axes={"main": found}), "main")
    assert "mirrored" not in first_two.caption
    assert all("PC3 is mirrored" in each.caption for each in (third, pairs))


def test_separated_groups_are_named():
    table, samples = frames("marioni")
    table = table.loc[:, (table > 1000).sum() >= 2]
    sentence = headline(results_of(of.ca(table), table, samples), "main")
    assert all(word in sentence for word in ("splits the samples by tissue", "Kidney", "Liver"))
    assert "CA2" not in sentence


def test_an_unnamed_column_is_never_mentioned():
    results = results_of(of.ca(TABLE), TABLE, SAMPLES)
    assert "Moisture" in headline(results, "main")
    results.samples.drop(columns="Moisture", inplace=True)
    assert "Moisture" not in ordination_blocks(results, "main")[0].text


@pytest.mark.parametrize("method", [of.pca, of.ca])
def test_each_scaling_is_read_in_its_own_way(method):
    captions = [section(method(TABLE), TABLE, SAMPLES, scaling=n)[1]["biplot"].caption for n in (1, 2, 3)]
    assert ["samples approximate their" in caption for caption in captions] == [True, False, False]
    assert ["cosine" in caption for caption in captions] == [False, method is of.pca, False]


def test_the_explorer_opens_on_the_plots_axes_and_facets_have_none():
    plot = {"color": ("Use",), "axes": ("PC7", "PC1"), "features": False, "outline": "spider"}
    results = results_of(of.pca(TABLE), TABLE, SAMPLES, **plot)
    controls = biplot_figure(results, "main", "").explorer.usermeta["explorer"]
    assert controls["planes"][0]["axes"] == ("PC7", "PC1")
    assert "PC7" in controls["scores"]
    assert (controls["outline"], controls["layers"]) == ("spiders", [])
    faceted = biplot_figure(replace(results, plot=replace(results.plot, facet="Use")), "main", "")
    assert faceted.explorer is None
    assert faceted.data["Use"].notna().sum() == len(faceted.data) == 20


def test_nmds():
    lead, figures = section(of.nmds(BRAY, table=TABLE), BRAY, SAMPLES, color=("Management",))
    assert "stress 0.118" in lead
    assert "Of 21 starts" in lead
    assert list(figures) == ["biplot", "shepard", "sample_fit", "dimensions"]
    assert "convex hulls" in figures["biplot"].caption
    assert figures["sample_fit"].data["share"].sum() == pytest.approx(1)


def test_a_model_names_its_aliased_terms():
    samples = SAMPLES.assign(twice=2 * SAMPLES["A1"])
    lead, figures = section(of.rda(TABLE, samples, "A1 + twice + Management"), TABLE, samples)
    assert "twice adds nothing" in lead
    assert "Management alone" in figures["partition"].data.index
    assert {"sample", "feature", "variable", "level"} == set(figures["biplot"].data["kind"])


@pytest.mark.parametrize(
    ("fit", "data", "phrase"),
    [
        (lambda: of.dca(TABLE), TABLE, "3.7 standard deviations"),
        (lambda: of.dca(TABLE, axes=1), TABLE, "3.7 standard deviations"),
        (lambda: of.nmds(BRAY, dimensions=1), BRAY, "too high"),
        (lambda: of.sparse_pca(TABLE, features_per_axis=3), TABLE, "of the 30 features"),
        (lambda: of.pcoa(BRAY), BRAY, "negative eigenvalues"),
        (lambda: of.pcoa(BRAY, correction="lingoes"), BRAY, "Lingoes"),
        (lambda: of.dbrda(BRAY, SAMPLES, "A1", condition="Use"), BRAY, "Only dbRDA1 is constrained"),
        (lambda: of.cca(TABLE, SAMPLES, "Use", axes=1), TABLE, "adjusted R²"),
    ],
)
def test_each_method_has_its_own_lead(fit, data, phrase):
    assert phrase in section(fit(), data, SAMPLES, color=("A1", "Use"), shape="Moisture")[0]


@pytest.mark.parametrize("count", [3, 60, 3000])
@pytest.mark.parametrize("color", [(), ("group",), ("pH",)])
def test_the_overview_has_a_bounded_number_of_marks(count, color):
    random, ids = np.random.default_rng(1), pd.Index(map(str, range(count)), name="sample")
    diversity = pd.DataFrame(
        random.uniform(1, 99, (count, 4)), ids, ["depth", "richness", "shannon", "simpson"]
    )
    taxa = pd.Index(["A", "B", "Other"], name="Phylum")
    overview = Overview(
        diversity, pd.DataFrame(random.dirichlet([1] * 3, count), ids, taxa), Advice("counts", "linear")
    )
    samples = pd.DataFrame({"group": random.choice(["a", "b", None], count), "pH": random.random(count)}, ids)
    figures = overview_figures(
        results_of(of.pca(diversity), diversity, samples, overview=overview, color=color)
    )
    assert [figure.name for figure in figures] == ["depth", "diversity", "composition"]
    for figure in figures:
        assert len(figure.data) == count
        assert max(map(len, json.loads(spec(figure.chart))["datasets"].values())) <= 1500
    bars = pd.DataFrame(
        max(json.loads(spec(figures[2].chart))["datasets"].values(), key=lambda rows: len(rows and rows[0]))
    )
    assert np.allclose(bars.groupby("y")["share"].sum(), 1, atol=0.002)


def test_a_size_effect_says_at_which_end_the_features_are_higher():
    table, samples = frames("deug")
    pca = of.pca(table, scale=True)
    end = "high" if pca.samples["PC1"].corr(table.sum(axis=1).rename(index=str)) > 0 else "low"
    assert f"higher towards its {end} end" in headline(results_of(pca, table, samples), "main")


def test_the_headline_speaks_of_what_is_drawn_and_credits_the_simplest_column():
    rng = np.random.default_rng(1)
    mouse = np.arange(60) // 5
    columns = {"mouse": mouse, "source": mouse // 6, "sex": np.arange(60) % 2}
    samples = pd.DataFrame(columns).astype(str).radd("x").rename(index=str)
    shifts = 3 * (mouse // 6) + 0.3 * rng.standard_normal(12)[mouse]
    table = pd.DataFrame(rng.standard_normal((60, 40)) + np.outer(shifts, [1, -1] * 20), samples.index)

    def said(color):
        return headline(results_of(of.pca(table), table, samples, color=(color,)), "main")

    assert "splits the samples by source" in said("source") and "not shown" not in said("source")
    assert "by source" in said("sex") and "not shown in the picture" in said("sex")
    assert said("sex").endswith(
        "The colours show sex, which by itself explains <0.1% of PC1 and 0.1% of PC2."
    )


def test_an_axis_is_told_by_features_that_the_picture_labels_and_as_it_labels_them():
    labels = dict.fromkeys(TABLE.columns, "Herb")
    results = results_of(of.ca(TABLE), TABLE, SAMPLES, labels=labels, features=6)
    drawn = vl_convert.vegalite_to_svg(spec(biplot_figure(results, "main").chart))
    named = [
        name
        for axis in ("CA1", "CA2")
        for name in re.findall(r"Herb ?\w*", by_features(results, "main", axis))
    ]
    assert len(named) >= 3 and all(f">{name}<" in drawn for name in named)


def test_a_caption_names_the_distance_that_a_transform_gives():
    table = of.transform(TABLE, "hellinger")
    assert (
        "their Hellinger distance" in biplot_figure(results_of(of.pca(table), table, SAMPLES), "main").caption
    )


def test_an_uncentred_axis_is_not_mirrored_to_face_another():
    table, _ = frames("deug")
    uncentred = of.pca(table, center="none")
    assert opposed(uncentred, uncentred.mirrored(["PC1", "PC2"])) == {"PC2"}


def test_a_spare_figure_is_left_out_with_the_fold_that_it_alone_fills():
    needed, spare = (
        Figure("a", "b", "c", None, None, "", "", is_spare=is_spare) for is_spare in (False, True)
    )
    assert briefly([spare, needed, Details("More", [spare], "supplement")]) == [needed]


def test_a_map_explains_its_grey_points():
    _, samples = frames("doubs")
    sites, oxygen = Sites.of(with_space(samples, x="x", y="y")), samples["oxy"].astype(float)
    for column, has_grey in (oxygen, False), (oxygen.where(oxygen > 60), True):
        chart = site_map(sites, column.set_axis(sites.coordinates.index), (), Room(300))
        assert ("grey: missing" in vl_convert.vegalite_to_svg(spec(chart))) == has_grey


def test_response_curves_say_which_way_their_features_go():
    table, samples = frames("pyrifos")
    curves = of.prc(table, samples.astype({"dose": "category"}), "dose", "week", permutations=9)
    results = replace(results_of(of.pca(table), table, samples), ordinations={"main": curves})
    (sentence,) = prc.features(results, "main")
    means = table["caenhora"].groupby(samples["dose"]).mean()
    assert means[44] < means[0] and "caenhora, NauLa and cloedipt are lower with dose 44" in sentence


def test_only_terms_that_overlap_much_are_named():
    terms = pd.DataFrame({"term": ["batch", "cancer"], "overlap": [0.28, 0.55]})
    assert next(overlap(terms, 0.5)).startswith("Other terms of the same formula predict 55% of cancer,")
    assert not list(overlap(terms, 0.6))
