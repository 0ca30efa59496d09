import numpy as np
import pandas as pd
import pytest
from reference import assert_close, expected, frames, matrix

import ordiflow as of
from ordiflow.inference.pairwise import holm

DUNE, MORE, NEWER = expected("dune"), expected("inference-more"), expected("inference-newer")
TABLE, SAMPLES = frames("dune")
BRAY = of.distance(TABLE, "bray")
HELLINGER = of.transform(TABLE, ["hellinger"])
MANY = 9999


def assert_same_p(ours, theirs):
    """Within four standard errors of the difference of two Monte Carlo estimates."""
    ours, theirs = np.asarray(ours, dtype=float), np.asarray(theirs, dtype=float)
    mean = (ours + theirs) / 2
    assert (np.abs(ours - theirs) <= 4 * np.sqrt(2 * mean * (1 - mean) / MANY) + 1e-4).all(), (ours, theirs)


def assert_as_anova(ours, stored):
    theirs = matrix(stored).loc[ours["term"]]
    assert_close(ours["df"], theirs["Df"])
    assert_close(ours["statistic"], theirs["F"])
    return theirs


def assert_agree_if_clear(ours, theirs):
    ours, theirs = np.asarray(ours, dtype=float), np.asarray(theirs, dtype=float)
    assert (ours[theirs < 0.01] < 0.05).all()
    assert (ours[theirs > 0.2] > 0.05).all()


@pytest.mark.parametrize(
    ("formula", "terms", "by"),
    [
        ("Management + A1", "sequential", "terms"),
        ("Management + A1", "marginal", "margin"),
        ("Management * A1", "sequential", "terms"),
    ],
)
def test_permanova(formula, terms, by):
    ours = of.permanova(BRAY, SAMPLES, formula, terms=terms, permutations=MANY).table
    theirs = assert_as_anova(ours, DUNE[f"adonis2(bray ~ {formula}, by='{by}')"])
    assert_close(ours["r2"], theirs["R2"])
    assert_same_p(ours["p_vegan"], theirs["Pr(>F)"])
    if by == "margin":
        assert_agree_if_clear(ours["p"], theirs["Pr(>F)"])


def test_a_main_effect_is_adjusted_for_all_terms_that_do_not_contain_it():
    ours = of.permanova(BRAY, SAMPLES, "Management * A1").table
    additive = matrix(DUNE["adonis2(bray ~ Management + A1, by='margin')"])["SumOfSqs"]
    full = matrix(DUNE["adonis2(bray ~ Management * A1, by='terms')"])["SumOfSqs"]
    sums = np.array([additive["Management"], additive["A1"], full["Management:A1"]])
    assert_close(ours["statistic"], sums / [3, 1, 3] / (full["Residual"] / 12))
    error = full["Residual"] / 12
    assert_close(ours["omega2"], (sums - error * np.array([3, 1, 3])) / (full["Total"] + error))


def test_nesting():
    ours = of.permanova(BRAY, SAMPLES, "Management/Use").table
    theirs = MORE["adonis2(bray ~ Management/Use, by='terms')"]
    assert_close(ours[["df", "r2", "statistic"]].T, [theirs["df"], theirs["r2"], theirs["F"]])


def test_blocks_restrict_permutations_as_strata_do():
    design = of.Design(blocks="Use")
    ours = of.permanova(BRAY, SAMPLES, "Management", design=design, permutations=MANY).table
    theirs = MORE["adonis2(bray ~ Management, strata=Use)"]
    assert_close(ours["statistic"], [theirs["F"]])
    assert_same_p(ours["p_vegan"], [theirs["p"]])


def test_pairs_repeat_the_model_on_two_levels():
    pairs = of.permanova(BRAY, SAMPLES, "Management + A1", pairwise=True).pairwise
    ours = pairs.set_index(["first", "second"]).loc["NM", "SF"]
    theirs = MORE["adonis2(bray ~ Management + A1, by='margin'), NM and SF"]
    assert len(pairs) == 6
    assert_close([ours["r2"], ours["statistic"]], [theirs["r2"][0], theirs["F"][0]])
    assert pairs["p_adjusted"].min() == pytest.approx(6 * pairs["p"].min())


def test_holm():
    theirs = MORE["p.adjust(c(0.01, 0.04, NA, 0.03, 0.5), 'holm')"]
    assert_close(holm(np.array([0.01, 0.04, np.nan, 0.03, 0.5])), theirs)


@pytest.mark.parametrize(("center", "rtol"), [("centroid", 1e-8), ("median", 1e-4)])
def test_permdisp(center, rtol):
    ours = of.permdisp(BRAY, SAMPLES, "Management", center=center, permutations=MANY)
    theirs = DUNE[f"betadisper(bray, Management, type='{center}')"]
    test = matrix(theirs["test"]).loc["Groups"]
    distances = ours.spread.set_index("id").loc[TABLE.index, "distance"]
    np.testing.assert_allclose(distances, theirs["distances"], atol=rtol)
    assert_close(ours.table["statistic"], [test["F"]], rtol)
    assert_same_p(ours.table["p_vegan"], [test["Pr(>F)"]])


def test_anosim():
    ours, theirs = (
        of.anosim(BRAY, SAMPLES, "Management", permutations=MANY).table,
        DUNE["anosim(bray, Management)"],
    )
    assert_close(ours["statistic"], [theirs["R"]])
    assert_same_p(ours["p_vegan"], [theirs["p"]])


@pytest.mark.parametrize("correlation", ["pearson", "spearman"])
def test_mantel(correlation):
    soil = of.distance(SAMPLES[["A1"]], "euclidean")
    ours = of.mantel(BRAY, soil, correlation=correlation, permutations=MANY).table
    theirs = DUNE[f"mantel(bray, dist(A1), '{correlation}')"]
    assert_close(ours["statistic"], [theirs["r"]])
    assert_same_p(ours["p"], [theirs["p"]])


def test_ranks_do_not_follow_rounding():
    rng = np.random.default_rng(1)
    tenths = pd.DataFrame(rng.integers(9, size=(20, 6)), TABLE.index)
    tables = [tenths, *(tenths.sample(frac=1, axis=1, random_state=rng) / 10 for _ in range(3))]
    both = [of.distance(table, "manhattan") for table in tables]
    assert len({of.mantel(BRAY, each, correlation="spearman").table["statistic"][0] for each in both}) == 1
    assert len({of.anosim(each, SAMPLES, "Use").table["statistic"][0] for each in both}) == 1


def test_procrustes():
    ours = of.procrustes(of.pcoa(BRAY), of.pcoa(of.distance(TABLE, "jaccard_binary")))
    theirs = DUNE["procrustes(cmdscale(bray, 2), cmdscale(binary jaccard, 2), symmetric=TRUE)$ss"]
    assert_close([ours.table["statistic"][0], np.square(ours.superposition["residual"]).sum()], [theirs] * 2)
    assert ours.table["p"][0] == 0.001


def test_envfit():
    call = "envfit(cmdscale(bray, 2) ~ A1 + Management)"
    ours = of.envfit(of.pcoa(BRAY), SAMPLES, "A1 + Management", permutations=MANY)
    assert_close(ours.table["statistic"], list(DUNE[call]["r2"].values()))
    assert_same_p(ours.table["p_vegan"], DUNE[call]["p"])
    signs = np.sign(ours.centroids.iloc[0] * MORE[call]["centroids"][0])
    assert_close(ours.centroids * signs, MORE[call]["centroids"])
    assert_close(ours.arrows.loc["A1"] * signs, MORE[call]["arrow"])


def test_envfit_weighs_samples_as_ca_does():
    ours = of.envfit(of.ca(TABLE), SAMPLES, "A1 + Management", permutations=MANY).table
    theirs = MORE["envfit(cca(x) ~ Management, scaling=1)"]
    assert_close(
        ours["r2"], [MORE["lm(A1 ~ cca(x)$CA$u[, 1:2], weights=rowSums(x))$r.squared"], theirs["r2"]]
    )
    assert_same_p(ours["p_vegan"][1], theirs["p"])


@pytest.mark.parametrize(
    ("call", "data", "formula", "condition"),
    [
        ("rda(hellinger ~ A1 + Management)", HELLINGER, "A1 + Management", None),
        ("rda(hellinger ~ Management + Condition(A1))", HELLINGER, "Management", "A1"),
        ("cca(x ~ A1 + Management)", TABLE, "A1 + Management", None),
        ("dbrda(bray ~ A1 + Management)", BRAY, "A1 + Management", None),
    ],
)
def test_constraints(call, data, formula, condition):
    ordination = getattr(of, call.split("(")[0])(data, SAMPLES, formula, condition=condition)
    table = of.constraints(ordination, data, SAMPLES, permutations=MANY).table
    whole, terms, axes = (table[table["scope"] == scope] for scope in ("model", "term", "axis"))
    for ours, key in (whole, "anova"), (terms, "anova_margin"), (axes, "anova_axis"):
        theirs = matrix(DUNE[call][key])
        assert ours["term"].tolist() == DUNE[call][key]["rows"][:-1]
        theirs, residual = theirs.iloc[:-1], theirs.iloc[-1]
        if call.startswith("cca") and key == "anova_axis":
            # vegan's later F disagree with its own inertias, from which they must follow.
            theirs = theirs.assign(F=theirs.iloc[:, 1] / residual.iloc[1] * (residual["Df"] + np.arange(4)))
        assert_close(ours[["df", "statistic"]], theirs[["Df", "F"]])
        assert_close(ours["r2"], theirs.iloc[:, 1] / DUNE[call]["total"])
        assert_same_p(ours["p_vegan"], theirs["Pr(>F)"])
        assert_agree_if_clear(ours["p"], theirs["Pr(>F)"])


@pytest.mark.parametrize(
    ("method", "data", "name", "formula", "condition"),
    [
        ("cca", TABLE, "x", "Management + A1", "Use"),
        ("rda", HELLINGER, "hellinger", "Management + A1", "Use"),
        ("dbrda", BRAY, "bray", "Management", "A1"),
        ("rda", TABLE.iloc[:, :3], "x[, 1:3]", "Management + Use + A1", None),
    ],
)
def test_constraints_with_conditions_or_few_features(method, data, name, formula, condition):
    ordination = getattr(of, method)(data, SAMPLES, formula, condition=condition)
    table = of.constraints(ordination, data, SAMPLES, permutations=MANY).table
    model = f"{method}({name} ~ {formula}{f' + Condition({condition})' if condition else ''})"
    for scope, by in ("term", "margin"), ("axis", "axis"):
        ours, theirs = table[table["scope"] == scope], NEWER[f"anova({model}, by='{by}')"]
        # Of CCA's axes, vegan's F is right for the first alone.
        known = slice(1 if (method, scope) == ("cca", "axis") else None)
        assert_close(ours["statistic"][known], np.array(theirs["F"], ndmin=1)[known])
        if not (condition and scope == "term"):
            assert_same_p(ours["p_vegan"][known], np.array(theirs["p"], ndmin=1)[known])


def test_linear_regression_refits_the_pca_without_the_held_out_sample():
    ours = of.pc_regression(of.pca(HELLINGER), HELLINGER, SAMPLES, "A1", folds=20)
    theirs = MORE["lm(A1 ~ prcomp(hellinger)$x[, 1:2])"]
    assert_close(ours.coefficients["estimate"].abs(), np.abs(theirs["estimate"]))
    assert_close(ours.coefficients["std_error"], theirs["error"])
    assert_close(ours.table.loc[0, ["r2", "statistic"]], [theirs["r2"], theirs["F"]])
    assert_close(ours.predictions["predicted"], theirs["leave_one_out"])
    assert_close(ours.statistics["cv_rmse"], np.sqrt(np.mean((SAMPLES["A1"] - theirs["leave_one_out"]) ** 2)))


def test_logistic_regression():
    samples = pd.DataFrame({"hay": SAMPLES["Use"] == "Hayfield"})
    ours = of.pc_regression(of.pca(HELLINGER), HELLINGER, samples, "hay")
    theirs = MORE["glm(Use == 'Hayfield' ~ prcomp(hellinger)$x[, 1:2], binomial)"]
    assert_close(ours.coefficients["estimate"].abs(), np.abs(theirs["estimate"]))
    assert_close(ours.coefficients["std_error"], theirs["error"], 1e-6)
    assert ours.statistics["predicted_class"] == "True"
    assert not ours.findings


def test_ditches():
    table, samples = frames("pyrifos")
    bray, design = of.distance(table, "bray"), of.Design(unit="ditch")
    ours = of.permanova(bray, samples, "dose + week", design=design, permutations=MANY).table
    calls = ["adonis2(bray ~ dose), whole ditches permuted", "adonis2(bray ~ week), permuted within ditch"]
    theirs = pd.DataFrame([matrix(expected("pyrifos")[call]).iloc[0] for call in calls])
    assert_close(ours["r2"], theirs["R2"])
    assert_same_p(ours["p_vegan"], theirs["Pr(>F)"])
    assert_agree_if_clear(ours["p"], theirs["Pr(>F)"])
    assert ours["df_residual"].tolist() == [10, 110]
