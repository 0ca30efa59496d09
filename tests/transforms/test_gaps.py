"""Transforms, imputation and Gower's distance on tables with missing values."""

import numpy as np
import pandas as pd
import pytest
from reference import assert_close, expected, matrix
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.preprocessing import StandardScaler

import ordiflow as of
from ordiflow.catalogue.distances import DISTANCES
from ordiflow.catalogue.transforms import IMPUTATIONS, TRANSFORMS
from ordiflow.io import store
from ordiflow.transforms.apply import refit

IN_R = {
    "median": "t(limma::normalizeMedianValues(t(x)))",
    "quantile": "t(limma::normalizeQuantiles(t(x)))",
    "standardize": "scale(x)",
    "pareto": "scale(x, scale = sqrt(apply(x, 2, sd, na.rm = TRUE)))",
    "pqn": "x / apply(sweep(x, 2, apply(x, 2, median, na.rm = TRUE), `/`), 1, median, na.rm = TRUE)",
}


def in_r(call):
    return matrix(expected("gaps")[call])


@pytest.fixture
def x():
    return in_r("x")


@pytest.mark.parametrize("name", IN_R)
def test_transforms_match_r(x, name):
    assert_close(of.transform(x, name).values, in_r(IN_R[name]))


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_keeps_the_gaps_or_names_the_remedies(x, name):
    before = x.copy()
    if TRANSFORMS[name].takes_gaps:
        assert of.transform(x, name).to_frame().isna().equals(x.isna())
    else:
        with pytest.raises(of.InputError, match=r"9 of 108 are missing.*impute.*max_missing"):
            of.transform(x, name)
    assert x.equals(before)


def test_analyses_name_the_remedies(x):
    others = [name for name, row in DISTANCES.items() if name != "gower" and "table" in row.inputs]
    for analyse in of.pca, of.ca, of.dca, *(lambda x, name=name: of.distance(x, name) for name in others):
        with pytest.raises(of.InputError, match=r"'f1' in sample 's1'.*impute.*gower"):
            analyse(x)


def test_logarithms(x):
    assert_close(of.transform(x, "log2").values, np.log2(x))
    assert_close(of.transform(x, "log10").values, np.log10(x))
    with pytest.raises(of.InputError, match=r"sample 's3' has 0 for 'f2'.*zero_is_missing"):
        of.transform(x.replace(150, 0), "log2")


@pytest.mark.parametrize("name", ["median", "pqn"])
def test_logarithms_are_normalised_by_a_shift(x, name):
    # With odd numbers of values, the median of the logarithms is the logarithm of the median.
    x = x.fillna(100).iloc[:11]
    assert_close(of.transform(x, ["log2", name]).values, of.transform(x, [name, "log2"]).values)


def test_imputations_match_scikit_learn(x):
    assert_close(of.impute(x, "median").values, SimpleImputer(strategy="median").fit_transform(x))
    assert_close(of.impute(x, "knn").values, KNNImputer().fit_transform(x))
    assert_close(of.impute(x, "knn", neighbours=2).values, KNNImputer(n_neighbors=2).fit_transform(x))


@pytest.mark.parametrize(("shape", "lacking"), [((300, 12), 0.3), ((40, 200), 0.85)])
def test_neighbours_are_found_where_most_samples_lack_a_feature(shape, lacking):
    rng = np.random.default_rng(1)
    values = np.where(rng.random(shape) < lacking, np.nan, rng.normal(20, 1, shape))
    values[0] = 20 + rng.random(shape[1])
    assert_close(of.impute(pd.DataFrame(values), "knn").values, KNNImputer().fit_transform(values))


def test_iterative_pca_is_the_same_by_either_solver(monkeypatch):
    rng = np.random.default_rng(1)
    values = rng.normal(size=(40, 3)) @ rng.normal(size=(3, 60)) + rng.normal(size=(40, 60))
    table = pd.DataFrame(values).mask(rng.random(values.shape) < 0.1)
    whole = of.impute(table, "pca").values
    monkeypatch.setattr("ordiflow.transforms.imputation._SMALL", 0)
    assert_close(of.impute(table, "pca").values, whole)


def test_iterative_pca_matches_missmda(x):
    call = "missMDA::imputePCA({}, ncp = {}, threshold = 0, maxiter = 3000)$completeObs"
    assert_close(of.impute(np.log(x), "pca").values, in_r(call.format("log(x)", 2)))
    assert_close(of.impute(np.log(x).T, "pca", axes=3).values, in_r(call.format("t(log(x))", 3)))


@pytest.mark.parametrize("name", ["log", "log2", "log10"])
def test_half_the_minimum_is_half_the_amount(x, name):
    halves = of.transform(x.fillna(x.min() / 2), name)
    assert_close(of.transform(of.impute(x, "half_minimum"), name).values, halves.values)
    assert_close(of.impute(of.transform(x, name), "half_minimum").values, halves.values)


@pytest.mark.parametrize("method", IMPUTATIONS)
def test_imputation_leaves_known_values_and_bears_constant_features(x, method):
    x = x.assign(same=[np.nan, *[7.0] * 11])
    filled = of.impute(x, method).to_frame()
    assert np.isfinite(filled).all(axis=None)
    assert filled.where(x.notna()).equals(x)
    assert_close(of.impute(x.iloc[::-1, ::-1], method).values[::-1, ::-1], filled)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda x: of.impute(of.transform(x, "pareto"), "half_minimum"), "Put half_minimum before pareto"),
        (lambda x: of.impute(x - 200, "half_minimum"), "have values below 0"),
        (lambda x: of.impute(x.assign(f1=np.nan), "knn"), "'f1', whose values are all missing"),
        (lambda x: of.impute(x * np.nan, "knn"), "every value is missing"),
        (lambda x: of.impute(x, "pca", axes=9), "Set `axes: 8`"),
        (lambda x: of.impute(x, "median", axes=2), "no option 'axes'"),
        (lambda x: of.impute(x, "mean"), "no imputation 'mean'"),
        (lambda x: of.transform(x - 500, "median"), "median, which is not above 0"),
        (lambda x: of.transform(x[["f1", "f5"]], "quantile"), "needs two values"),
        (lambda x: of.distance(x[["f1", "f5"]][1:], "gower"), "'s2' has no known value in common with 's12'"),
    ],
)
def test_bad_input_is_explained(x, make, message):
    with pytest.raises(of.InputError, match=message):
        make(x)


def test_gower_matches_daisy():
    traits = in_r("data.matrix(traits)")
    traits["diet"] = pd.Categorical(traits["diet"])
    traits["size"] = pd.Categorical(traits["size"], ordered=True)
    ours = of.distance(traits, "gower").to_frame()
    assert_close(ours, in_r("as.matrix(cluster::daisy(traits, 'gower'))"))
    assert ours.loc["s10", "s11"] == 0


def test_a_fold_matches_scikit_learn(x, tmp_path):
    steps = [{"transform": "log"}, {"impute": "knn"}, {"drop_features": ["f3"]}, {"transform": "standardize"}]
    store.save(tmp_path / "table", of.clean(x, [*steps, {"drop_samples": ["s5"]}]).table)
    training = np.arange(11) < 8
    logs = np.log(x.drop(index="s5"))
    filled = np.delete(KNNImputer().fit(logs[training]).transform(logs), 2, axis=1)
    scaled = StandardScaler().fit(filled[training]).transform(filled) * np.sqrt(7 / 8)
    assert_close(refit(store.load(tmp_path / "table"), training), scaled)


@pytest.mark.parametrize("normalise", ["median", "quantile", "pqn"])
@pytest.mark.parametrize("method", IMPUTATIONS)
def test_a_held_out_sample_has_no_influence(x, normalise, method):
    steps = [{"transform": ["log2", normalise]}, {"impute": method}, {"transform": "pareto"}]
    other = x.copy()
    other.loc["s12"] *= np.linspace(0.01, 30, 9)
    table, changed = of.clean(x, steps).table, of.clean(other, steps).table
    training = np.arange(12) < 9
    assert_close(refit(changed, training)[:11], refit(table, training)[:11])
    assert not np.allclose(changed.values[:11], table.values[:11])
    assert_close(refit(table, np.arange(12)), table.values)
