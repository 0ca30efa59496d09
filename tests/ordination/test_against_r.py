"""PCA, CA, PCoA and their constrained forms against vegan, ade4 and base R."""

import numpy as np
import pandas as pd
import pytest
from reference import assert_close, assert_same_axes, expected, frames, matrix, needs_shared

import ordiflow as of

DUNE, MEADOWS = frames("dune")
LICHENS, SOIL = frames("varespec")
DEUG = frames("deug")[0]
HELLINGER = np.sqrt(DUNE.div(DUNE.sum(axis=1), axis=0))
BRAY = of.distance(DUNE, "bray")
BOTH = "A1 + Management"

FITS = {
    ("deug", "rda(x, scale=TRUE)"): lambda: of.pca(DEUG, scale=True),
    ("dune", "cca(x)"): lambda: of.ca(DUNE),
    ("ordination-more", "dbrda(bray ~ 1)"): lambda: of.pcoa(BRAY),
    ("dune", "rda(hellinger ~ A1 + Management)"): lambda: of.rda(HELLINGER, MEADOWS, BOTH),
    ("dune", "rda(hellinger ~ Management + Condition(A1))"): lambda: of.rda(
        HELLINGER, MEADOWS, "Management", condition="A1"
    ),
    ("dune", "cca(x ~ A1 + Management)"): lambda: of.cca(DUNE, MEADOWS, BOTH),
    ("dune", "dbrda(bray ~ A1 + Management)"): lambda: of.dbrda(BRAY, MEADOWS, BOTH),
    ("varespec", "cca(x ~ Al + P + K)"): lambda: of.cca(LICHENS, SOIL, "Al + P + K"),
    ("varespec", "cca(x ~ Al + P + Condition(pH))"): lambda: of.cca(LICHENS, SOIL, "Al + P", condition="pH"),
    ("varespec", "rda(x ~ Al + P + K)"): lambda: of.rda(LICHENS, SOIL, "Al + P + K"),
    ("ordination-more", "dbrda(bray ~ Management + Condition(A1))"): lambda: of.dbrda(
        BRAY, MEADOWS, "Management", condition="A1"
    ),
    ("ordination-more", "dbrda(bray ~ A1 + Management, add='lingoes')"): lambda: of.dbrda(
        BRAY, MEADOWS, BOTH, correction="lingoes"
    ),
    ("ordination-more", "rda(x ~ A1 * Management, scale=TRUE)"): lambda: of.rda(
        DUNE, MEADOWS, "A1 * Management", scale=True
    ),
    ("ordination-more", "cca(x ~ Management + Condition(A1))"): lambda: of.cca(
        DUNE, MEADOWS, "Management", condition="A1"
    ),
}
SCORES = {
    "sites": "samples",
    "species": "features",
    "constraints": "fitted",
    "biplot": "biplot",
    "regression": "regression",
    "centroids": "centroids",
}


def named_as_in_r(frame):
    return frame.rename(lambda name: name.replace(": ", "").replace("[", "").replace("]", ""))


@pytest.mark.parametrize(("data", "call"), FITS)
def test_eigenvalues_and_scores_in_every_scaling(data, call):
    ours, theirs = FITS[data, call](), expected(data)[call]
    assert_close(np.sort(ours.eigenvalues), np.sort(list(theirs["eigenvalues"].values())))
    assert_close(ours.total_inertia, theirs["total"])
    for scaling in 1, 2, 3:
        scores, stored = ours.scores(scaling), theirs[f"scaling{scaling}"]
        sites = matrix(stored["sites"])
        signs = np.sign((scores.samples.loc[sites.index].to_numpy()[:, :2] * sites.to_numpy()).sum(axis=0))
        for kind in stored:
            wanted, found = matrix(stored[kind]), named_as_in_r(scores[SCORES[kind]])
            assert set(found.index) == set(wanted.index)
            assert_close(found.loc[wanted.index].iloc[:, :2] * signs, wanted)


def test_only_numbers_get_arrows():
    scores = of.cca(DUNE, MEADOWS, BOTH).scores(1)
    assert_close(scores.arrows, scores.biplot.loc[["A1"]])


@pytest.mark.parametrize(("data", "call"), [key for key in FITS if "vif" in expected(key[0])[key[1]]])
def test_r2_and_variance_inflation(data, call):
    ours, theirs = FITS[data, call](), expected(data)[call]
    vif = named_as_in_r(ours.constraints.vif)
    assert_close(vif[list(theirs["vif"])], list(theirs["vif"].values()))
    assert_close(ours.summary()["r2"], theirs["r.squared"])
    if ours.method == "cca":  # permuted on both sides
        assert ours.summary()["adjusted_r2"] == pytest.approx(theirs["adj.r.squared"], abs=0.01)
    else:
        assert_close(ours.summary()["adjusted_r2"], theirs["adj.r.squared"])


def test_adjusted_r2_of_a_partial_cca_is_the_limit_of_vegans():
    theirs = expected("ordination-more")["RsquareAdj(cca(x ~ Management + Condition(A1)), 20000)"]
    ours = of.cca(DUNE, MEADOWS, "Management", condition="A1").summary()["adjusted_r2"]
    assert ours == pytest.approx(theirs, abs=0.0005)


def test_variance_partitioning():
    theirs = expected("dune-more")["varpart(hellinger, ~A1, ~Management)"]
    ours = of.rda(HELLINGER, MEADOWS, BOTH).constraints.partition
    assert list(ours.index) == ["A1", "Management", "(shared)", "(residual)"]
    assert_close(ours, list(theirs.values()))


def test_pca_is_prcomp():
    theirs = expected("deug")["prcomp(x, scale.=TRUE)"]
    ours = of.pca(DEUG, scale=True)
    assert_same_axes(ours.samples, matrix(theirs["x"]))
    assert_same_axes(ours.features, matrix(theirs["rotation"]))
    assert_close(of.pca(DEUG).eigenvalues, expected("deug")["prcomp(x)"]["variance"])
    assert_close(
        of.pca(DEUG, center="none").eigenvalues, expected("deug")["prcomp(x, center=FALSE)"]["variance"]
    )


def test_uncentred_pca_scales_a_constant_feature_by_its_root_mean_square():
    x = DEUG.assign(constant=3.0)
    scaled = x / np.sqrt((x**2).sum() / (len(x) - 1))
    assert_close(
        of.pca(x, scale=True, center="none").eigenvalues, np.linalg.svdvals(scaled) ** 2 / (len(x) - 1)
    )


def test_pca_of_many_more_features_than_samples_under_each_centring():
    table, theirs = frames("bladder")[0], expected("bladder")
    ours, prcomp = of.pca(table), theirs["prcomp(samples by probes)"]
    assert_close(ours.eigenvalues, prcomp["variance"][:56])
    assert_same_axes(ours.samples, matrix(prcomp["x"]))
    assert_same_axes(ours.features, matrix(prcomp["first_rotation"]))
    for center, call in ("none", "svd(uncentred)$d"), ("samples", "svd(each sample centred)$d"):
        assert_close(np.sqrt(56 * of.pca(table, center=center).eigenvalues), theirs[call])


@pytest.mark.parametrize("name", ["marioni", pytest.param("parathyroid", marks=needs_shared)])
def test_ca_is_dudi_coa(name):
    table, theirs = frames(name)[0], expected(name)["dudi.coa(genes over 1000 reads in 2+ samples)"]
    ours = of.ca(table.loc[:, (table > 1000).sum() >= 2])
    assert_close(ours.eigenvalues, theirs["eig"])
    assert_same_axes(ours.samples, matrix(theirs["samples_li"]))
    assert_same_axes(ours.features, matrix(theirs["first_features_co"]))


def test_pcoa_is_cmdscale_with_features_at_weighted_averages():
    ours, theirs = of.pcoa(BRAY, table=DUNE[::-1]), expected("dune")["wcmdscale(bray)"]
    assert_close(ours.tables()["axes"]["eigenvalue"], theirs["eig"])
    assert_same_axes(ours.samples, matrix(theirs["points"]))
    assert_same_axes(ours.features, matrix(expected("dune-more")["wascores(cmdscale(bray, 2), x)"]))
    assert of.pcoa(BRAY, table=DUNE - 1).features is None


@pytest.mark.parametrize("correction", ["lingoes", "cailliez"])
def test_corrections(correction):
    ours, theirs = (
        of.pcoa(BRAY, correction=correction),
        expected("dune")[f"wcmdscale(bray, add='{correction}')"],
    )
    assert_close(ours.eigenvalues, theirs["eig"])
    assert_close(ours.statistics["correction_constant"], theirs["constant"])
    assert not ours.findings


@pytest.mark.parametrize(("method", "call"), [(of.ca, "dudi.coa(x)"), (of.pca, "dudi.pca(x, scale=FALSE)")])
def test_contributions_and_cos2(method, call):
    ours, theirs = method(DUNE, axes=2).tables(), expected("ordination-more")[f"inertia.dudi({call})"]
    for kind, side in ("sample", "row"), ("feature", "col"):
        assert_close(100 * ours[f"{kind}_contributions"], matrix(theirs[f"{side}.abs"]))
        assert_close(100 * ours[f"{kind}_cos2"], matrix(theirs[f"{side}.rel"]))


def test_new_samples_are_projected_by_feature_id():
    fitted, new, theirs = DUNE[:15], DUNE.iloc[15:, ::-1], expected("ordination-more")
    call = "predict(cca(x[1:15, ]), x[16:20, ], 'wa', scaling=1)"
    assert_same_axes(of.ca(fitted).project(new), matrix(theirs[call]))
    call = "predict(prcomp(x[1:15, ], scale.=TRUE), x[16:20, ])"
    assert_same_axes(of.pca(fitted, scale=True).project(new), matrix(theirs[call]))


def test_reconstruction_from_two_ca_axes():
    theirs = matrix(expected("ordination-more")["predict(cca(x), type='response', rank=2)[1:3, ]"])
    assert_close(of.ca(DUNE).reconstruct(2).table[:3], theirs)


def test_top_loadings_are_those_of_prcomp():
    rotation = matrix(expected("deug")["prcomp(x, scale.=TRUE)"]["rotation"])
    top = of.pca(DEUG, scale=True).top_loadings(3, axes=2)
    wanted = pd.concat([rotation[axis].abs().nlargest(3) for axis in ("PC1", "PC2")])
    assert list(top["feature"]) == list(wanted.index)
    assert_close(top["loading"].abs(), wanted)
