"""Example data, R's results on them, and how to compare with those."""

import importlib.util
import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
# Data that may not be redistributed, kept beside the checkout by those who have them.
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


@cache
def expected(name):
    """R's results, keyed by the call that gave them."""
    return json.loads((DATA / "expected" / f"{name}.json").read_text())


def calibration_of(name):
    """A script of benchmarks/, whose simulations the tests run in short."""
    specification = importlib.util.spec_from_file_location(name, ROOT / "benchmarks" / f"calibrate_{name}.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def matrix(stored):
    return pd.DataFrame(stored["values"], index=stored["rows"], columns=stored["columns"], dtype=float)


def folder(name):
    """Where an example data set or a pitfall is."""
    places = [ROOT / "data", DATA, DATA / "pitfalls", SHARED / "datasets"]
    return next(place / name for place in places if (place / name).is_dir())


def frames(name):
    """A data set's table (samples in rows) and metadata, read without ordiflow."""

    def read(path):
        frame = pd.read_csv(path, sep="\t", keep_default_na=False, converters={0: str})
        return frame.set_index(frame.columns[0])

    table = read(next(folder(name).glob("table.tsv*"))).astype(float)
    if not (folder(name) / "samples.tsv").exists():
        return table, pd.DataFrame(index=table.index)
    samples = read(folder(name) / "samples.tsv")
    table = table if set(samples.index) == set(table.index) else table.T
    return table, samples.loc[table.index]


def assert_close(ours, theirs, rtol=1e-8):
    """Equal to `rtol`, relative to each value; values that should be 0 are held to the largest's rounding."""
    ours, theirs = np.asarray(ours, dtype=float), np.asarray(theirs, dtype=float)
    np.testing.assert_allclose(ours, theirs, rtol=rtol, atol=1e-11 * np.nanmax(np.abs(theirs)))


def assert_same_axes(ours, theirs, rtol=1e-8):
    """As `assert_close`, up to the sign of each column, on the rows and leading columns of `theirs`."""
    ours = ours.loc[theirs.index].to_numpy()[:, : theirs.shape[1]]
    assert_close(ours * np.sign((ours * theirs.to_numpy()).sum(axis=0)), theirs, rtol)
