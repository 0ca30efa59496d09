"""Forward selection, partitioning, space and response curves."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from projects import Project
from reference import assert_close, assert_same_axes, calibration_of, expected, frames, matrix

import ordiflow as of
from ordiflow.formula import model
from ordiflow.inference.greedy import best_terms
from ordiflow.inference.spaces import Coordinates
from ordiflow.model.sites import Sites

VEGAN = expected("field")
CANDIDATES = "alt + slo + flo + pH + har + pho + nit + amm + oxy + bdo"
FISH, SITES = (frame.drop("8") for frame in frames("doubs"))
LOCATED = of.with_space(SITES, x="x", y="y")
ROOTS, BRAY = of.transform(FISH, "hellinger"), of.distance(FISH, "bray")
INDEPENDENT = of.Design(unit=False)


@cache
def chosen():
    return of.rda(ROOTS, SITES, CANDIDATES, select="forward")


def noise(seed=3):
    return pd.DataFrame(np.random.default_rng(seed).poisson(20, FISH.shape), FISH.index, FISH.columns)


def spatial(result):
    return [finding.message for finding in result.findings if finding.code == "spatial_autocorrelation"]


def dune():
    table, samples = frames("dune")
    formula = "A1 + Moisture + Management + Use + Manure"
    return of.rda(of.transform(table, "hellinger"), samples, formula, select="forward", design=INDEPENDENT)


@pytest.mark.parametrize(
    ("call", "fit"),
    {
        "rda": chosen,
        "dbrda": lambda: of.dbrda(BRAY, SITES, CANDIDATES, select="forward"),
        "rda, Condition(dfs)": lambda: of.rda(ROOTS, SITES, CANDIDATES, condition="dfs", select="forward"),
        "rda, dune": dune,
    }.items(),
)
def test_selection_takes_the_path_of_ordir2step(call, fit):
    found, theirs = fit(), VEGAN[f"ordiR2step({call})"]
    path = found.details["selection"].query("outcome == 'selected'")
    assert found.statistics["selected"] == list(path["term"]) == theirs["terms"]
    assert_close(path["adjusted_r2"], theirs["adjusted"])
    assert_close(path["statistic"], theirs["F"])
    assert_close(found.statistics["adjusted_r2"], theirs["adjusted"][-1])
    assert_close(found.statistics["global_adjusted_r2"], theirs["all"])


def test_a_cca_selects_as_vegan_does_but_for_its_random_adjustment():
    found, theirs = of.cca(FISH, SITES, CANDIDATES, select="forward"), VEGAN["ordiR2step(cca)"]
    assert found.statistics["selected"] == theirs["terms"]
    assert_close(found.details["selection"]["statistic"][:3], theirs["F"])
    assert found.statistics["adjusted_r2"] == pytest.approx(theirs["adjusted"][-1], abs=0.01)


def test_selection_ignores_the_order_of_rows():
    table = pd.DataFrame(ROOTS.dense(), ROOTS.samples, ROOTS.features).iloc[::-1]
    again = of.rda(table, SITES.sample(frac=1, random_state=1), CANDIDATES, select="forward")
    for name, frame in chosen().details.items():
        pd.testing.assert_frame_equal(again.details[name], frame)


def test_each_subsample_takes_the_terms_that_refitting_it_would():
    rng = np.random.default_rng(1)
    samples = SITES.assign(zone=rng.choice(list("abc"), len(SITES)))
    terms, points = model("alt * oxy + zone + pH + nit", samples).terms, ROOTS.dense()
    subsets = rng.random((6, len(samples))) < 0.7
    steps = best_terms(Coordinates(points - points.mean(axis=0)), terms, (), np.full(29, 29**-0.5), subsets)

    def variance(rows, positions):
        columns = np.hstack([np.ones((29, 1)), *(terms[i].matrix for i in positions)])[rows]
        return np.linalg.lstsq(columns, points[rows])[1].sum() / (rows.sum() - columns.shape[1])

    for rows, order in zip(subsets, np.transpose([next(steps) for _ in terms]), strict=True):
        for step, best in enumerate(order):
            taken = list(order[:step])
            allowed = [i for i in range(6) if i not in taken and (i < 5 or {0, 1} <= set(taken))]
            assert best == min(allowed, key=lambda i: variance(rows, [*taken, i]))


def test_the_selected_terms_are_the_firm_ones():
    candidates = chosen().details["candidates"]
    assert list(candidates.index[candidates["frequency"] > 0.5]) == ["alt", "oxy", "bdo"]
    assert candidates["frequency"].sum() == pytest.approx(3)


def test_selected_terms_and_their_axes_get_no_p_value():
    table = of.constraints(chosen(), ROOTS, SITES).table.set_index("term")
    assert table.at["All candidates", "df"] == 10 and table.at["All candidates", "p"] == 0.001
    others = table.drop("All candidates")
    assert list(others.index) == ["alt", "oxy", "bdo", "RDA1", "RDA2", "RDA3"]
    assert others[["p", "p_vegan"]].isna().all(axis=None)


def test_one_real_term_is_kept_although_it_passes_the_ceiling():
    found = of.rda(noise().add(SITES["alt"] / 50, axis=0), SITES, CANDIDATES, select="forward").statistics
    assert found["selected"] == ["alt"] and found["adjusted_r2"] > found["global_adjusted_r2"]


def test_without_a_chosen_term_the_axes_are_free():
    found = of.rda(noise(), SITES, CANDIDATES, select="forward")
    assert found.statistics["selected"] == [] and found.statistics["global_p"] > 0.05
    assert_close(found.samples, of.pca(noise()).samples)


def test_a_term_of_whole_plots_is_not_selected_on_the_strength_of_their_repeats():
    table, samples = noise(), SITES.assign(plot=SITES.index)
    repeated = [
        pd.concat([frame.add_suffix(f"-{i}", axis=0) for i in range(4)]) for frame in (table, samples)
    ]
    assert of.rda(*repeated, CANDIDATES, select="forward", design=INDEPENDENT).statistics["selected"]
    assert not of.rda(*repeated, CANDIDATES, select="forward", design=of.Design("plot")).statistics[
        "selected"
    ]


@pytest.mark.parametrize(
    ("call", "data", "sets", "order"),
    [
        ("two", ROOTS, ["alt + oxy + bdo", "x + y"], "a b ab"),
        ("three, bray", BRAY.to_frame(), ["oxy + bdo", "alt + slo", "MEM"], "a b c ab bc ac abc"),
        (
            "four",
            ROOTS,
            ["oxy + bdo", "alt + slo", "x + y", "oxy + pH"],
            "a b c d ab bc ac ad bd cd abd abc bcd acd abcd",
        ),
    ],
)
def test_fractions_are_those_of_varpart(call, data, sets, order):
    found = of.partition(data, LOCATED, dict(zip("abcd", sets, strict=False)), permutations=99)
    shares = found.fractions.set_index("fraction")["adjusted_r2"]
    names = [*map("&".join, order.split()), "residual"]
    assert len(shares) == len(names)
    assert_close(shares[names], VEGAN[f"varpart, {call}"])
    tested = {"two": "chemistry + Condition(space)", "four": "oxy + bdo + Condition(others)"}
    if call in tested:
        assert_close(found.table["statistic"][0], VEGAN[f"anova(rda({tested[call]}))$F"])


def test_a_set_within_another_has_nothing_of_its_own_to_test():
    found = of.partition(ROOTS, SITES, {"one": "alt", "more": "alt + oxy"}, permutations=99)
    assert found.fractions["adjusted_r2"][0] == pytest.approx(0, abs=1e-12)
    assert np.isnan(found.table["p"][0]) and found.table["p"][1] == 0.01


def test_sets_are_tested_in_their_own_strata():
    sets, design = {"poison": "dose", "season": "week"}, of.Design("ditch")
    table = of.partition(*frames("pyrifos"), sets, design=design, permutations=99).table
    assert list(table.query("scope == 'term'")["stratum"]) == ["between ditch", "within ditch"]


@pytest.mark.parametrize(
    ("sets", "message"),
    [
        ({"a": "alt"}, "two to four"),
        ({"a": "alt", "residual": "oxy"}, "Rename it"),
        ({"a": "MEM * alt", "b": "MEM * oxy + x * y * pH"}, "leave no residual"),
    ],
)
def test_unfit_sets_are_refused(sets, message):
    with pytest.raises(of.InputError, match=message):
        of.partition(ROOTS, LOCATED, sets)


def test_mem_is_the_positive_part_of_pcnm_in_any_formula():
    assert_same_axes(Sites.of(LOCATED).moran_maps() / np.sqrt(29), matrix(VEGAN["pcnm, positive"]))
    found = of.rda(ROOTS, LOCATED, "oxy", condition="MEM")
    assert_close(found.eigenvalues.iloc[0], VEGAN["rda(oxy + Condition(mem))$CCA$eig"])
    test = of.permanova(BRAY, LOCATED, "MEM * oxy", terms="sequential", permutations=9)
    assert_close(test.table["r2"], VEGAN["adonis2(mem * oxy)$R2"])
    assert of.anova("oxy", LOCATED, "MEM + alt", permutations=9).table["df"][0] == 7


def test_a_grid_has_the_same_maps_in_any_unit_and_with_repeated_visits():
    def projection(unit, origin, visits):
        grid = pd.DataFrame(np.tile(np.mgrid[:6, :5].reshape(2, -1).T, (visits, 1)), columns=["x", "y"])
        maps = Sites.of(of.with_space(grid * unit + origin, x="x", y="y")).moran_maps().to_numpy()[:30]
        return maps @ maps.T

    np.testing.assert_allclose(projection(0.1, 5000.3, 3), projection(1, 0, 1), atol=1e-7)


def test_geographic_distances_follow_the_globe():
    places = pd.DataFrame({"lon": [179.5, -179.5, 12], "lat": [0, 0, 90]}, FISH.index[:3])
    found = of.distance(
        FISH[:3], "geographic", samples=of.with_space(places, longitude="lon", latitude="lat")
    )
    assert_close(found.condensed(), np.array([1, 90, 90]) * 6371.0088 * np.pi / 180)
    assert_close(of.distance(FISH, "geographic", samples=LOCATED).values[0, 1], np.hypot(88 - 94, 7 - 14))


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (SITES, "need coordinates"),
        (LOCATED.assign(x=SITES["x"].drop("3")), "'x' is missing for '3'"),
        (LOCATED.assign(x=1, y=2), "the same for all 29 samples"),
        (LOCATED.assign(y="47°N"), "holds labels"),
        (of.with_space(SITES, longitude="x", latitude="y"), "no latitude in degrees"),
        (LOCATED.assign(x=np.arange(29) % 3, y=0), "no map with positive autocorrelation"),
    ],
)
def test_unfit_coordinates_are_refused(samples, message):
    with pytest.raises(of.InputError, match=message):
        of.rda(ROOTS, samples, "MEM")


def test_correlated_residuals_get_the_line_that_adjusts_for_them():
    (advice,) = spatial(of.rda(ROOTS, LOCATED, "oxy", condition="pH"))
    assert "`condition: pH + MEM`" in advice
    (advice,) = spatial(of.permanova(BRAY, LOCATED, "oxy", permutations=9))
    assert not spatial(of.permanova(BRAY, LOCATED, re.search("`formula: (.*)`", advice)[1], permutations=9))
    assert not spatial(of.rda(noise(), LOCATED, "oxy"))
    assert not spatial(of.rda(ROOTS, LOCATED.assign(x=1, y=1), "oxy"))


def test_correlated_residuals_come_with_their_test():
    found = of.rda(ROOTS, LOCATED, "oxy + pH").findings
    (finding,) = (each for each in found if each.code == "spatial_autocorrelation")
    ((caption, table),) = finding.tables
    assert f"p = {table['p'].item():.3f}" in finding.message and "after the model oxy + pH." in caption


def test_response_curves_are_vegans():
    table, samples = frames("pyrifos")
    found, theirs = of.prc(table, samples, "dose", "week", design=INDEPENDENT, permutations=9), VEGAN["prc"]
    assert_close(found.eigenvalues[:44], theirs["eig"])
    assert_close(found.details["test"]["statistic"], [theirs["F"]])
    coefficients, weights = matrix(theirs["coefficients"]), found.details["weights"]["PRC1"]
    curves = found.details["curves"].set_index(["treatment", "time"])["PRC1"]
    assert not curves["0"].any() and weights.sum() > 0
    assert_close((weights**2).mean(), 1)
    ours = np.outer(curves[coefficients.stack().index], weights[list(theirs["species"])])
    products = np.outer(coefficients.stack(), list(theirs["species"].values()))
    assert_close(ours, products)


def test_curves_are_tested_against_the_ditches():
    table, samples = frames("pyrifos")
    found = of.prc(table, samples, "dose", "week", design=of.Design("ditch"), permutations=199)
    test = found.details["test"]
    assert list(zip(test["stratum"], test["df_residual"], strict=True)) == [
        ("between ditch", 7),
        ("within ditch", 70),
    ]
    assert found.statistics["p"] == 2 * test["p"].min() < 0.05
    with pytest.raises(of.InputError, match="the control, '0' of 'dose', has no sample where 'week' is 'w8'"):
        of.prc(table[(samples["dose"] > 0) | (samples["week"] != "w8")], samples, "dose", "week")


def test_the_check_names_faults_of_space_before_any_job(tmp_path):
    study = "studies:\n  river:\n    table: table.tsv\n    samples: samples.tsv\n"
    project = Project.of(tmp_path, study, "doubs")
    for lines, message in {
        "space: {x: x, latitude: y}": "either the columns `x` and `y`",
        "space: {x: x, y: yy}": "no column 'yy'",
        "distances: {far: {method: geographic}}": "need coordinates",
        "figures: {one: {panels: [{map: alt}]}}": "a map needs coordinates",
        "space: {x: x, y: y}\n    figures: {one: {panels: [{map: alt, facet: pH}]}}": "splits only biplots",
        "ordinations: {c: {method: prc, treatment: pH, time: x, plot: {facet: pH}}}": "splits only biplots",
        "tests: {t: {method: partition, sets: {a: alt, b: MEM}}}": "need coordinates",
    }.items():
        (tmp_path / "config.yaml").write_text(f"{study}    {lines}\n")
        done = project.check()
        assert done.exit_code == 2 and message in " ".join(done.output.split()), lines


@pytest.mark.slow
@pytest.mark.parametrize("title", calibration_of("field").WITHOUT_EFFECT)
def test_little_is_found_in_noise(title):
    script = calibration_of("field")
    assert script.share(script.WITHOUT_EFFECT[title], 300) <= 0.075
