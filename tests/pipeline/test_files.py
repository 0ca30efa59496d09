import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import random_array

from ordiflow.io import store, tsv
from ordiflow.io.atomic import replacing
from ordiflow.model.findings import Finding
from ordiflow.model.study import Study
from ordiflow.model.table import Table
from ordiflow.parallel import kernel


@pytest.fixture
def table():
    values = random_array((6, 9), density=0.3, format="csr", rng=1)
    return Table(values, pd.Index(["001", "1.10", "NA", "é", "-1", 'a"b']), pd.Index(list("abcdefghi")))


def test_a_study_comes_back_from_the_store_as_it_went_in(table, tmp_path):
    grade = pd.Categorical(["b", "a", None, "a", "b", "a"], ["b", "a"], ordered=True)
    samples = pd.DataFrame({"grade": grade, "x": [1, np.nan, 3, 4, 5, 6]}, table.samples)
    study = Study(
        table, samples, pd.DataFrame(index=table.features), findings=(Finding("a", "note", "b", ("c",)),)
    )
    store.save(tmp_path / "study.npz", study)
    loaded = store.load(tmp_path / "study.npz")
    pd.testing.assert_frame_equal(loaded.samples, samples)
    pd.testing.assert_frame_equal(loaded.table.to_frame(), table.to_frame())
    assert loaded.table.is_sparse
    assert store.load(tmp_path / "study.npz", "findings") == study.findings


def test_a_sparse_table_is_written_with_12_digits_and_its_ids_as_typed(table, tmp_path):
    tsv.write_table(tmp_path / "table.tsv.gz", table)
    written = pd.read_csv(tmp_path / "table.tsv.gz", sep="\t", converters={0: str})
    assert written["sample"].tolist() == table.samples.tolist()
    np.testing.assert_allclose(written.iloc[:, 1:], table.dense(), rtol=1e-11)


def test_text_cannot_run_as_a_spreadsheet_formula():
    frame = pd.DataFrame({"=A1": ["@SUM(1)", "-2+3", "-2.5", "-Fe"]})
    assert list(tsv.frame_lines(frame)) == ["'=A1\n", "'@SUM(1)\n", "'-2+3\n", "-2.5\n", "-Fe\n"]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "file") as partial:
        partial.write_text("new")
        raise ZeroDivisionError
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}


def test_a_kernel_compiles_where_numba_finds_no_place_for_its_cache(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert kernel()(lambda x: x + 1)(1) == 2


def test_an_edit_or_an_upgrade_leaves_no_kernel_of_the_old_code(tmp_path):
    def answer(step, name):
        head = "from ordiflow.parallel import kernel\n"
        sources = {
            "inner": f"{head}step = kernel()(lambda x: x + {step})",
            "middle": f"{head}from toy.inner import step\nagain = kernel()(lambda x: step(x))",
            "outer": f"{head}from collections import namedtuple\nfrom toy.middle import again\n"
            f"{name} = namedtuple('{name}', 'x')\nprint(kernel()(lambda given: again(given.x))({name}(1)))",
        }
        for module, source in sources.items():
            path = tmp_path / "toy" / f"{module}.py"
            if not path.exists() or path.read_text() != source:
                path.write_text(source)
        return int(subprocess.check_output([sys.executable, "-Bc", "import toy.outer"], cwd=tmp_path))

    (tmp_path / "toy").mkdir()
    assert [answer(1, "Old"), answer(2, "Old"), answer(2, "Renamed")] == [2, 3, 3]
