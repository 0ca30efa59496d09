"""Every method, and the smallest inputs, through the diagnostics to drawn figures."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import vl_convert
from reference import frames

import ordiflow as of
from ordiflow.diagnostics.overview import overview
from ordiflow.formula import metadata_for
from ordiflow.model.plot import Plot
from ordiflow.model.study import Study
from ordiflow.model.table import as_table
from ordiflow.report.document import Figure, Paragraph, walk
from ordiflow.report.figures import spec
from ordiflow.report.sections.advice import advice_blocks
from ordiflow.report.sections.diagnostics import diagnostics_blocks, methods

TINY = {
    "two samples": [[1, 2, 3], [3, 1, 1]],
    "three samples": [[1, 2, 3], [3, 1, 1], [2, 5, 1]],
    "one feature": [[value] for value in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 90)],
    "two features": [[i + 1, i % 3 + 1] for i in range(12)],
    "mostly identical": [[1, 2, 3]] * 12 + [[3, 1, 1], [1, 5, 1]],
    "two kinds": [[1, 2, 3], [3, 1, 1]] * 6,
    "one feature varies": [[i + 1, 1, 1, 1] for i in range(12)],
    "equidistant": np.eye(12),
}


def results_of(ordination, data, samples):
    samples = metadata_for(samples, ordination.samples.index)
    axes = of.diagnose_axes(ordination, data, samples)
    return SimpleNamespace(
        ordinations={"it": ordination},
        axes={"it": axes},
        outliers={"it": of.find_outliers(ordination, axes=axes.recommended, samples=samples)},
        samples=samples,
        plot=Plot(color=tuple(samples.columns[-1:])),
        plot_of=lambda _: Plot(),
        feature_labels=pd.Series(dtype=object),
    )


def drawn(results):
    """The names of the figures, each of which must be valid and drawable."""
    blocks = list(walk(diagnostics_blocks(results, "it")))
    assert "nan" not in blocks[0].text and "–" not in blocks[0].text
    assert np.isfinite(results.outliers["it"].table.astype(float)).all(axis=None)
    figures = [block for block in blocks if isinstance(block, Figure)]
    for figure in figures:
        assert "NaN" not in vl_convert.vegalite_to_svg(spec(figure.chart))
    return {figure.name for figure in figures}


@pytest.mark.parametrize("method", ["pca", "sparse_pca", "ca", "dca", "pcoa", "nmds", "rda", "cca", "dbrda"])
def test_each_method_gets_what_applies(method):
    table, samples = frames("dune")
    data = of.distance(table, "bray") if method in ("pcoa", "nmds", "dbrda") else table
    options = {"features_per_axis": 5} if method == "sparse_pca" else {}
    if method in ("rda", "cca", "dbrda"):
        options = {"samples": samples, "formula": "A1 + Management"}
    results = results_of(getattr(of, method)(data, **options), data, samples)
    figures = drawn(results)
    assert {"outliers", "associations"} <= figures
    assert ("retention" in figures) == (method in ("pca", "ca", "pcoa"))
    assert {"eigenvalue", "broken_stick"} <= set(results.axes["it"].retention)
    assert any("Parallel analysis" in text for text, _ in methods(results)) == ("retention" in figures)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", TINY)
@pytest.mark.parametrize("method", ["pca", "pcoa"])
def test_degenerate_input(name, method):
    table = pd.DataFrame(TINY[name])
    data = table if method == "pca" else of.distance(table, "bray")
    figures = drawn(results_of(getattr(of, method)(data), data, pd.DataFrame(index=table.index)))
    assert ("outliers" in figures) == (len(table) > 3)


def test_a_large_study_is_thinned_and_says_what_was_skipped():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        rng.standard_normal((10_000, 3)) @ rng.standard_normal((3, 40)) + rng.standard_normal((10_000, 40))
    )
    table.iloc[7] += 8
    blocks = list(walk(diagnostics_blocks(results_of(of.pca(table), table, table[[0]]), "it")))
    assert "were not run" in blocks[0].text and "7 is an outlier" in blocks[0].text
    assert sum(len(str(spec(block.chart))) for block in blocks if isinstance(block, Figure)) < 250_000


def test_advice_warns_of_double_zeros():
    table, samples = frames("dune")
    described = overview(Study(as_table(table), samples, pd.DataFrame(index=table.columns)))
    text = advice_blocks(SimpleNamespace(overview=described, findings=()))[0]
    assert (
        isinstance(text, Paragraph)
        and "3.7 standard deviations" in text.text
        and "abundance paradox" in text.text
    )
