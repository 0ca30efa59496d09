import numpy as np
import pytest
from reference import assert_close, expected, frames, matrix

import ordiflow as of


@pytest.mark.parametrize("name", ["dune", "varespec", "pyrifos", "negative-eigenvalues", "globalpatterns"])
def test_lengths_and_eigenvalues_are_decoranas(name):
    theirs = (
        expected("dune")["decorana(x)"]
        if name == "dune"
        else expected("ordination-more")[f"decorana({name})"]
    )
    axes = of.dca(frames(name)[0]).tables()["axes"]
    assert_close(axes["length"], theirs["axis_lengths"], rtol=0.02)
    assert_close(axes["eigenvalue"], theirs["decorana_values"], rtol=1e-4)


def test_scores_are_decoranas():
    ours, theirs = of.dca(frames("dune")[0]), matrix(expected("dune")["decorana(x)"]["sites"])
    np.testing.assert_allclose(ours.samples.loc[theirs.index], theirs, atol=1e-3)
    assert ours.scores(1).samples is ours.samples


def test_a_disconnected_sample_is_named():
    result = of.dca(frames("disconnected")[0])
    assert result.findings[0].subjects == ("s09",)
    assert np.isfinite(result.samples).all(axis=None)
