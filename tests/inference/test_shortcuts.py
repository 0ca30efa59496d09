"""What makes the tests fast must not change their results."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from reference import assert_close
from scipy.spatial.distance import pdist, squareform

import ordiflow as of
from benchmarks.null_studies import Study
from ordiflow.formula import metadata_for, model
from ordiflow.inference import precision, spaces
from ordiflow.inference.one_way import within_groups
from ordiflow.inference.ordinary.refits import refitted_sums
from ordiflow.inference.ordinary.trials import conditional
from ordiflow.inference.permutations import Shuffler
from ordiflow.inference.plans import hypotheses
from ordiflow.inference.strata import Layout
from ordiflow.model.limits import MOST_SAMPLES_SQUARED
from ordiflow.model.pairs import Pairs
from ordiflow.ordination.clouds import DistanceCloud


def null_study(n, scale=1.0):
    rng = np.random.default_rng(1)
    samples = pd.DataFrame(
        {"group": rng.choice(list("abcd"), n, p=[0.2, 0.5, 0.29, 0.01]), "site": rng.choice(list("xy"), n)}
    ).rename(index=str)
    points = rng.normal(size=(n, 40)) + 30 * samples[["site"]].eq("x").to_numpy()
    return of.Distances(scale * squareform(pdist(points, "cityblock")), samples.index), samples


@pytest.mark.parametrize("formula", ["group", "group + site"])
@pytest.mark.parametrize(("scale", "blocks"), [(1, None), (1e-25, None), (1e5, "site"), (1e25, "site")])
def test_single_precision_changes_no_figure(monkeypatch, scale, blocks, formula):
    arguments, design = (*null_study(300, scale), formula), of.Design(False, blocks)
    quick = of.permanova(*arguments, design=design).table
    monkeypatch.setattr(precision, "_ROUGH_ABOVE", np.inf)
    plain = of.permanova(*arguments, design=design).table
    pd.testing.assert_frame_equal(quick, plain, rtol=1e-9, atol=0)
    assert 0.01 < quick["p"][0] < 0.99


@pytest.mark.parametrize("cells_by_product", [0, 100])
@pytest.mark.parametrize(
    "settings",
    [
        {"blocks": True, "size": "many"},
        {"visits": "dropout", "blocks": True, "groups": "unequal"},
        {"visits": "uneven", "time": "visit", "nested": True, "arms": 3},
    ],
)
def test_working_without_the_square_changes_no_figure(monkeypatch, settings, cells_by_product):
    study, rng = Study(values="counts", **settings), np.random.default_rng(1)
    samples = study.samples(rng)
    distances = of.distance(study.table(rng, samples).sample(frac=1, random_state=1), "bray")
    options = {"design": study.design, "pairwise": True, "permutations": 99}
    plain = of.permanova(distances, samples, study.formula, **options)
    monkeypatch.setattr(spaces, "MOST_SAMPLES_SQUARED", 0)
    monkeypatch.setattr(spaces, "_FEW_CELLS", cells_by_product)
    monkeypatch.setattr(precision, "_ROUGH_ABOVE", 0)
    for name, table in of.permanova(distances, samples, study.formula, **options).tables().items():
        pd.testing.assert_frame_equal(table, plain.tables()[name], rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize(
    ("formula", "design"),
    [
        ("arm", of.Design(False)),
        ("arm + age", of.Design(False, "site")),
        ("arm + day", of.Design(["subject"], "site")),
    ],
)
def test_a_large_study_takes_less_memory_than_its_distances(monkeypatch, formula, design):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    n, rng = MOST_SAMPLES_SQUARED + 1000, np.random.default_rng(1)
    subject = np.arange(n) * 2 // 3
    columns = {"subject": subject, "arm": (subject % 2).astype(str), "site": (subject % 3).astype(str)}
    samples = pd.DataFrame(columns | {"day": np.arange(n) % 3, "age": rng.random(n)}).rename(index=str)
    distances = of.Distances(Pairs(pdist(rng.normal(size=(n, 3)))), samples.index[::-1])
    of.permanova(distances, samples, formula, design=design, permutations=9)  # loads what is compiled
    tracemalloc.start()
    result = of.permanova(distances, samples, formula, design=design, permutations=9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.table["p"].notna().all()
    assert result.dispersion["p"].notna().all()
    assert peak < distances.pairs.stored.nbytes


@pytest.mark.parametrize(
    ("count", "tested", "dtype"), [(2, 333, "f4"), (40, 290, "f4"), (5, 290, "f8"), (150, 333, "f4")]
)
def test_each_way_to_the_sums_within_groups_gives_those_of_the_pairs(count, tested, dtype):
    rng = np.random.default_rng(1)
    distances = null_study(333)[0].take(rng.permutation(333)[:tested])
    groups, squares = rng.permutation(tested) % count, distances.values**2
    orders, cloud = Shuffler(0 * groups, 99, 1).orders(groups), DistanceCloud.among(distances)
    members = [orders.rows[:, groups == each] for each in range(count)]
    expected = [squares[each[:, None], each[..., None]].mean(axis=1).sum(axis=1) / 2 for each in members]
    # A fiftieth of what the engine allows for.
    error = spaces.sum_of_squares(spaces.Condensed(cloud)) * (2e-7 if dtype == "f4" else 1e-12)
    for space in spaces.Condensed(cloud), spaces.InnerProducts(cloud.gram()):
        found = within_groups(space, groups, orders, np.dtype(dtype))
        np.testing.assert_allclose(found.T, expected, rtol=0, atol=error)


def test_one_factor_gives_the_same_figures_with_and_without_the_square(monkeypatch):
    arguments = *null_study(300), "group"
    plain = of.permanova(*arguments, design=of.Design(False)).tables()
    monkeypatch.setattr(spaces, "MOST_SAMPLES_SQUARED", 0)
    for name, table in of.permanova(*arguments, design=of.Design(False)).tables().items():
        pd.testing.assert_frame_equal(table, plain[name], rtol=1e-9, atol=0)


def test_threads_change_no_figure(monkeypatch):
    distances, samples = null_study(600)
    tables = []
    for threads in "1", "3":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        tables.append(
            pd.concat(of.permanova(distances, samples, each).table for each in ("group", "group * site"))
        )
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_shared_products_equal_refitting_each_permutation_of_the_residuals():
    rng = np.random.default_rng(1)
    samples = pd.DataFrame({"a": list("xyz") * 5, "b": rng.normal(size=15), "c": rng.normal(size=15)})
    samples, points = metadata_for(samples, map(str, range(15))), rng.normal(size=(15, 4))
    points -= points.mean(axis=0)
    planned = hypotheses(model("a + b * c", samples).terms, Layout.of(samples, of.Design(), 5))
    orders = planned[0].stratum.shuffler.orders(planned[0].labels)
    space = spaces.InnerProducts(points @ points.T)
    shared = refitted_sums([conditional(each, space) for each in planned], space, orders)
    for each, sums in zip(planned, shared, strict=True):
        residuals = (points - each.reduced @ each.reduced.T @ points)[orders.rows]
        assert_close(
            sums, [np.square(part.T @ residuals).sum(axis=(1, 2)) for part in (each.tested, each.full)]
        )


def test_with_weights_they_equal_refitting_each_permutation_of_the_predictors_residuals():
    rng = np.random.default_rng(1)
    samples = pd.DataFrame({"x": rng.normal(size=15), "z": rng.normal(size=15)})
    samples, weights = metadata_for(samples, map(str, range(15))), rng.exponential(size=15)
    roots = np.sqrt(weights)

    def residuals(values, *others):
        columns = np.column_stack([np.ones(15), *others])
        return values - columns @ np.linalg.lstsq(columns * roots[:, None], (values.T * roots).T)[0]

    points, z = residuals(rng.normal(size=(15, 4))), samples["z"].to_numpy()
    layout = replace(Layout.of(samples, of.Design(), 5), weights=weights)
    of_x, space = (
        hypotheses(model("x + z", samples).terms, layout)[0],
        spaces.Coordinates((points.T * roots).T),
    )
    orders = of_x.stratum.shuffler.orders(of_x.labels)
    permuted = residuals(samples["x"].to_numpy(), z)[np.argsort(orders.rows)]
    left = np.array([weights @ np.square(residuals(points, z, x)).sum(axis=1) for x in permuted])
    explained, _ = refitted_sums([conditional(of_x, space)], space, orders)[0]
    assert_close(explained, weights @ np.square(residuals(points, z)).sum(axis=1) - left)
