import tracemalloc

import numpy as np
import pandas as pd
import pytest
from reference import assert_close, expected, frames, matrix
from scipy import stats

import ordiflow as of
from ordiflow.catalogue.distances import DISTANCES
from ordiflow.model.table import as_table
from ordiflow.rarefaction.curves import expected_richness
from ordiflow.rarefaction.depth import Rarefy
from ordiflow.rarefaction.draws import draws

DUNE = frames("dune")[0]
RICHNESS = matrix(expected("measures")["rarefy(x, c(2, 5, 10, 14))"])


@pytest.mark.parametrize(
    ("reads", "depth"),
    [
        ([5, 1, 58], 20),  # ends on a word's edge
        ([700, 1, 299, 37], 9),  # bit by bit
        ([700, 1, 299, 37], 333),
        ([700, 1, 299, 37], 900),  # by those left out
        ([300_000, 20, 100_000], 100_000),
        ([3_000_000, 20, 1_000_000], 500),  # feature by feature
    ],
)
def test_draws_are_hypergeometric_and_independent(reads, depth):
    table = as_table(pd.DataFrame([reads] * 100))
    counts = np.array([each.dense() for each in draws(table, Rarefy(depth, 40), 1)])
    assert (counts.sum(axis=2) == depth).all() and (counts <= reads).all()
    for column, size in zip(counts.reshape(-1, len(reads)).T, reads, strict=True):
        law = stats.hypergeom(sum(reads), size, depth)
        values = np.unique(column)
        share = np.searchsorted(np.sort(column), values, "right") / len(column)
        assert np.abs(share - law.cdf(values)).max() < 1.95 / len(column) ** 0.5  # Kolmogorov's 0.1%
    first = counts[:, :, 0]
    for one, other in (first[1:], first[:-1]), (first[:, 1:], first[:, :-1]):
        assert abs(np.corrcoef(one.ravel(), other.ravel())[0, 1]) < 0.055


@pytest.mark.parametrize(("transform", "call"), [((), ""), ("sqrt", "transf = sqrt, ")])
def test_the_mean_distance_is_that_of_avgdist(transform, call):
    theirs = matrix(expected("measures")[f"avgdist(x, 20, {call}iterations = 5000)"])
    ours = of.distance(DUNE, "bray", transform=transform, rarefy={"depth": 20, "times": 1000})
    assert list(ours.samples) == list(theirs.index)
    assert [each.ids for each in ours.excluded] == [("1", "17")]
    # One draw's distance has a standard deviation of at most 0.09.
    assert np.abs(ours.values - theirs.to_numpy()).max() < 4 * 0.09 * (1 / 1000 + 1 / 5000) ** 0.5


def test_draws_side_by_side_give_the_mean_of_their_distances():
    counts = np.random.default_rng(1).poisson(2, (6, 9000))
    counts[0, 0] = 10**8  # drawn feature by feature
    table, rarefy = as_table(pd.DataFrame(counts)), Rarefy(500, 13)
    assert 1 < len(list(draws(table, rarefy, 1, side_by_side=True))) < 13
    each = list(draws(table, rarefy, 1))
    ours = of.distance(table, "bray", rarefy=vars(rarefy))
    assert_close(ours.values, np.mean([of.distance(drawn, "bray").values for drawn in each], axis=0))
    assert ours.table.to_frame().equals(each[-1].to_frame())


def test_curves_and_mean_richness_are_those_of_rarefy():
    ours = [expected_richness(row[row > 0], np.array([2.0, 5, 10, 14])) for row in DUNE.to_numpy()]
    assert_close(ours, RICHNESS)
    mean = of.measure(DUNE, "richness", rarefy={"depth": 10, "times": 1000}).values
    assert np.abs(mean - RICHNESS["10"]).max() < 4 * 1.1 / 1000**0.5


def test_a_sample_keeps_its_draws_in_any_order_company_and_number_of_threads(monkeypatch):
    rarefy = {"depth": 20, "times": 5}
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    whole = of.distance(DUNE, "bray", rarefy=rarefy).to_frame()
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    part = of.distance(DUNE.iloc[:5:-1, ::-1], "bray", rarefy=rarefy).to_frame()
    assert_close(part, whole.loc[part.index, part.index])
    assert not np.allclose(of.distance(DUNE, "bray", rarefy=rarefy, seed=2).values, whole)


@pytest.mark.parametrize("method", [name for name, row in DISTANCES.items() if "table" in row.inputs])
def test_every_distance_can_be_rarefied(method, tmp_path):
    """At the samples' own depth nothing changes; below it, whole features drop out of some draws."""
    even = of.clean(DUNE, [{"rarefy": 30}]).table.to_frame()
    halves = (",".join(f"{tip}:{1 + len(set(tip))}" for tip in even.columns[i::2]) for i in (0, 1))
    (tmp_path / "tree.nwk").write_text("(({}):1,({}):2);".format(*halves))
    tree = of.read(even, tree=tmp_path / "tree.nwk").tree
    same = of.distance(even, method, tree=tree, rarefy={"depth": 30, "times": 2})
    assert_close(same.values, of.distance(even, method, tree=tree).values)
    assert np.isfinite(of.distance(even, method, tree=tree, rarefy={"depth": 6, "times": 2}).values).all()


def test_memory_does_not_grow_with_times(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    table = as_table(pd.DataFrame(np.random.default_rng(1).poisson(3, (200, 40))))

    def peak(times):
        tracemalloc.start()
        of.distance(table, "bray", rarefy={"depth": 50, "times": times})
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(700) < 1.3 * peak(70)


@pytest.mark.parametrize(
    ("table", "rarefy", "message"),
    [
        (DUNE, 49, "no sample has 49 reads: totals run from 15 to 48"),
        (DUNE / 2, 5, "whole counts are needed, but sample '1' has 0.5"),
        (DUNE, {"depth": 10, "times": 0}, "times must be a whole number"),
        (DUNE, {"depth": 2.5}, "depth must be a whole number"),
        (DUNE, {"reads": 10}, "rarefy takes `depth`"),
    ],
)
def test_what_cannot_be_rarefied(table, rarefy, message):
    for compute, method in (of.distance, "bray"), (of.measure, "shannon"):
        with pytest.raises(of.InputError, match=message):
            compute(table, method, rarefy=rarefy)
