"""Large studies hold one condensed matrix, and little beside it."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ordiflow as of
from ordiflow.catalogue.kinds import ANALYSES
from ordiflow.catalogue.method import Cost
from ordiflow.inference.audit import audit
from ordiflow.io import archive, store
from ordiflow.model import limits
from ordiflow.model.limits import MOST_SAMPLES_SQUARED
from ordiflow.model.request import Request
from ordiflow.pipeline import sizing

N = MOST_SAMPLES_SQUARED + 1000
CONDENSED = 4 * N * N
rng = np.random.default_rng(0)
SAMPLES = pd.DataFrame(
    {"group": rng.choice(list("abc"), N), "ph": rng.random(N)}, [f"s{i}" for i in range(N)]
)
TABLE = pd.DataFrame(rng.poisson(np.outer(1 + SAMPLES["ph"], np.arange(60))), SAMPLES.index)


def peak(work):
    """In condensed matrices. The first call imports and compiles."""
    work()
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / CONDENSED
    finally:
        tracemalloc.stop()


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="module")
def bray():
    return of.distance(TABLE, "bray")


@pytest.mark.parametrize("method", ["bray", "hellinger", "jaccard_binary"])
def test_a_distance_holds_little_but_its_result(method):
    assert 1 < peak(lambda: of.distance(TABLE, method)) < 1.25


@pytest.mark.parametrize(
    "work",
    [
        lambda given: of.pcoa(given, axes=2),
        lambda given: of.permanova(given, SAMPLES, "group + ph", permutations=19),
        lambda given: of.dbrda(given, SAMPLES, "ph", axes=2),
        lambda given: audit({}, SAMPLES, given),
    ],
    ids=["pcoa", "permanova", "dbrda", "audit"],
)
def test_analyses_copy_no_distances_even_of_reordered_samples(work, bray):
    assert peak(lambda: work(bray.take(np.arange(N)[:0:-1]))) < 0.4


def test_a_large_store_is_mapped_and_never_changed(bray, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "_MAPPED_BYTES", 1000)
    store.save(path := tmp_path / "bray.store", replace(bray, method="given"))
    assert peak(lambda: store.load(path)) < 0.05
    mapped = store.load(path).pairs.stored
    assert mapped.flags.aligned
    mapped[:] = 0
    assert np.array_equal(store.load(path).pairs.stored, bray.pairs.stored)


def test_samples_that_were_left_out_are_not_stored(bray, tmp_path):
    store.save(path := tmp_path / "few.store", bray.take([5, 1, 2]))
    assert list(store.load(path).pairs.stored) == list(bray.pairs.at([5, 5, 1], [1, 2, 2]))


@pytest.mark.parametrize(
    ("section", "name"),
    [("ordinations", "nmds"), ("tests", "anosim"), ("tests", "mantel"), ("clusterings", "pam")],
)
def test_the_check_refuses_square_matrices_that_do_not_fit_in_memory(section, name, monkeypatch):
    monkeypatch.setattr(limits, "machine_mb", lambda: 8192)
    with pytest.raises(of.InputError, match=r"30,000 samples .* this machine has 8\."):
        Request(ANALYSES[section][name], {}, pd.DataFrame(index=range(30_000))).check()


def test_a_machine_with_the_memory_takes_square_matrices_of_any_size(monkeypatch):
    monkeypatch.setattr(limits, "machine_mb", lambda: 512 * 1024)
    assert (
        Request(ANALYSES["clusterings"]["pam"], {"max_k": 5}, pd.DataFrame(index=range(50_000))).check()
        is None
    )


def test_jobs_on_50000_samples_ask_for_their_matrix_and_for_the_cores(tmp_path):
    (extent := tmp_path / "extent.txt").write_text("[50000, 5000, 5000000]")
    size = sizing.computing(extent, {}, Cost(matrices=0.5, seconds_per_pair=0))
    assert 4 * 50_000**2 < size.mem_mb * 2**20 < 13 * 2**30
    assert size.threads > 2


def test_the_scores_of_a_wide_table_are_written_for_ten_axes_unless_asked():
    table = pd.DataFrame(np.random.default_rng(1).random((30, 10_000)))
    tables = of.pca(table).tables()
    assert (tables["features"].shape[1], tables["samples"].shape[1], len(tables["axes"])) == (10, 29, 29)
    assert of.pca(table, axes=20).tables()["features"].shape[1] == 20
