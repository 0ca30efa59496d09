from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import vl_convert
from reference import frames

import ordiflow as of
from ordiflow.formula import metadata_for
from ordiflow.model.plot import Plot
from ordiflow.report.document import Figure, Paragraph, walk
from ordiflow.report.figures import spec
from ordiflow.report.sections.clusters import cluster_blocks


def section(table, samples, method, *, labels=None, **options):
    """The figures by name, and the opening paragraph."""
    distances, samples = of.distance(table, "bray"), metadata_for(samples, table.index)
    results = SimpleNamespace(
        clusterings={
            "c": of.cluster(distances, method, table=table, samples=samples, resample=False, **options)
        },
        ordinations={"another": of.pca(table), "same": of.pcoa(distances)},
        settings={
            "clusterings": {"c": {"distance": "bray"}},
            "distances": {"bray": {"method": "bray"}},
            "ordinations": {"another": {"table": "chemistry"}, "same": {"distance": "bray"}},
        },
        plot=Plot(tuple(samples.columns[:2])),
        plot_of=lambda _: results.plot,
        tests={},
        outliers={},
        samples=samples,
        feature_labels=pd.Series(labels, dtype=object),
    )
    blocks = list(walk(cluster_blocks(results, "c")))
    assert isinstance(blocks[0], Paragraph)
    return {block.name: block for block in blocks if isinstance(block, Figure)}, blocks[0].text


def drawn(figure):
    return vl_convert.vegalite_to_svg(spec(figure.chart), allowed_base_urls=[])


@pytest.mark.parametrize(("method", "first"), [("average", "dendrogram"), ("kmeans", "heatmap")])
def test_every_figure_draws(method, first):
    figures, text = section(*frames("dune"), method, k=4, labels={"Airaprae": "Twin", "Hyporadi": "Twin"})
    assert list(figures) == [first, "ordination", "indices", "silhouette", "markers"]
    assert "not all separated by clear gaps" in text
    assert figures["ordination"].caption.startswith("Principal coordinates")
    assert "positive principal coordinates" in figures["indices"].caption
    pictures = {name: drawn(figure) for name, figure in figures.items()}
    assert all(words in pictures[first] for words in ("Management", "Twin Airaprae", "Twin Hyporadi"))


def test_one_cluster_shows_the_evidence_alone():
    figures, text = section(*frames("dune"), "ward")
    assert list(figures) == ["dendrogram", "indices"]
    assert text.startswith("No division into 2 to 10 clusters")


def test_a_cluster_that_is_exactly_one_level_is_named_however_low_the_agreement():
    table, _ = frames("dune")
    clusters = of.cluster(of.distance(table, "bray"), "average", k=3, resample=False).labels.astype(int)
    smallest = clusters.value_counts().idxmin()
    others = pd.Series(np.resize(list("abcdef"), len(clusters)), clusters.index)
    samples = others.where(clusters != smallest, "bog").to_frame("site")
    text = section(table, samples, "average", k=3)[1]
    assert "hardly follow site" in text and f"one level of site: cluster {smallest} is bog." in text


def test_a_large_dendrogram_has_few_marks():
    table = pd.DataFrame(np.random.default_rng(0).poisson(5, (1000, 30))).rename(index=str, columns=str)
    figure = section(table, pd.DataFrame({"site": ["a", "b"] * 500}, table.index), "ward", k=3)[0][
        "dendrogram"
    ]
    assert len(figure.data) == 1000
    assert drawn(figure).count("<path") < 4000
