"""One clustering: how many clusters there are, how good they are, and what they mean."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from ordiflow.catalogue.clusterings import CLUSTERINGS
from ordiflow.charts.choices import cluster_column
from ordiflow.charts.clusters import indices_by_k, marker_bars, silhouette_plot
from ordiflow.charts.clusters_map import MOST_COLUMNS, sample_map
from ordiflow.charts.names import distinct_names
from ordiflow.charts.palettes import palette_of
from ordiflow.charts.room import Room
from ordiflow.charts.sample_row import MOST_BRANCHES
from ordiflow.model.clustering import STABLE, UNSTABLE, Clustering
from ordiflow.model.ids import id_order
from ordiflow.model.plot import Plot
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, DataTable, Details, Figure, Paragraph
from ordiflow.report.sections.biplot import scene_figure, scene_of

_KIND = "clusterings"
_MOST_STRIPS, _MOST_MARKED, _MARKERS_EACH = 4, 12, 5


def cluster_blocks(results: StudyResults, name: str) -> list[Block]:
    with palette_of(_as_cluster(results.plot, name)):
        return _blocks(results, name)


def _as_cluster(plot: Plot, name: str) -> Plot:
    """This section's charts call the clustering "cluster", and it keeps its colours under that name."""
    return replace(plot, color=tuple("cluster" if column == name else column for column in plot.color))


def _blocks(results: StudyResults, name: str) -> list[Block]:
    found = results.clusterings[name]
    opening = Paragraph(" ".join([_verdict(found), *_quality(found)]), leads=True)
    if found.k == 1:
        evidence = [*([_map(results, name)] if found.dendrogram else []), _indices(results, name)]
        return [replace(opening, leads=False), Details("The search for clusters", evidence, "supplement")]
    details: list[Block] = [_silhouettes(found, name), *_markers(results, name), *_agreement(found)]
    return [
        opening,
        _map(results, name),
        _cluster_table(found, name),
        *_on_ordination(results, name),
        _indices(results, name),
        Details("Inside the clusters", details, "supplement"),
    ]


def how_chosen(found: Clustering) -> str:
    """For the Methods."""
    used = found.parameters
    text = (
        f"The number of clusters was set to {found.k}."
        if used["k"]
        else f"The number of clusters was chosen from 1 to {found.validity.index.max()}, as the largest "
        "for which every two clusters were separated by a gap that the spacing within them could not explain."
    )
    if found.k > 1 and used["resamples"]:
        text += f" Stability is the mean Jaccard similarity over {used['resamples']} bootstrap samples."
    return text


def in_brief(found: Clustering) -> str:
    """For the first screen."""
    if found.k == 1:
        return "Clustering finds no groups with clear gaps between them."
    return _division(found, words.count(found.k, "cluster"))


def _verdict(found: Clustering) -> str:
    if found.k == found.supported_k == 1:
        most = found.validity.index.max()
        is_small = len(found.labels) <= 4 * most
        caution = " Groups of two or three may be too small to show it." * bool(is_small)
        return f"No division into 2 to {most} clusters leaves clear gaps between them all.{caution}"
    sizes = words.listing((f"{size:,}" for size in found.clusters["size"]), 10)
    is_at_limit = found.k == found.supported_k == found.parameters["max_k"]
    more = " There may be more: raise `max_k`." * is_at_limit
    return _division(found, f"{words.count(found.k, 'cluster')} of {sizes} samples") + more


def _division(found: Clustering, clusters: str) -> str:
    if found.k != found.supported_k:
        gaps = f"clear gaps suggest {found.supported_k} instead"
        gaps = "they are not all separated by clear gaps" if found.supported_k == 1 else gaps
        text = f"As the config asks, the samples were cut into {clusters}, but {gaps}."
    elif any(finding.code == "clusters_miss_gaps" for finding in found.findings):
        text = f"The method gives {clusters}, but does not cut at the gaps between groups."
    else:
        text = f"Clear gaps divide the samples into {clusters}."
    stability = found.clusters["stability"]
    if weak := int((stability < UNSTABLE).sum()):
        return f"{text} {words.spelled(weak)} {words.plural(weak, 'cluster is', 'clusters are')} unstable."
    if weak := int((stability < STABLE).sum()):
        are = words.plural(weak, "cluster is", "clusters are")
        return f"{text} {words.spelled(weak)} {are} only fairly stable."
    return text


def _quality(found: Clustering) -> Iterator[str]:
    if found.silhouette is not None:
        yield f"The mean silhouette width is {words.fixed(found.silhouette)}, where 1 is perfect separation."
    if found.cophenetic is not None:
        fit = words.fixed(found.cophenetic)
        yield f"The dendrogram follows the distances with a cophenetic correlation of {fit}."
    if found.agreement:
        best = found.agreement_table()["adjusted_rand"].round(9).idxmax()
        index = found.agreement[best].adjusted_rand
        how = "match" if index > 0.9999 else "largely follow" if index >= 0.6 else "partly follow"
        how = how if index >= 0.2 else "as a whole hardly follow"
        closest = ", the closest category" * (index < 0.2 and len(found.agreement) > 1)
        yield f"The clusters {how} {best}{closest} (adjusted Rand index {words.fixed(index)})."
        if index <= 0.9999:
            yield from _same_samples(found.agreement[best].cross_table, best)
    if found.k > 1:
        yield "No p-value is given: clusters always differ on the data that defined them."


def _same_samples(counts: pd.DataFrame, column: str) -> Iterator[str]:
    """The clusters that are exactly one level, which a low index of the whole would hide."""
    is_same = counts.eq(counts.sum(axis=1), axis=0) & counts.eq(counts.sum()) & (counts > 1)
    matches = is_same.stack().loc[lambda same: same].index
    if pairs := [f"cluster {k} is {words.shorten(str(level))}" for k, level in matches]:
        yield f"Some are exactly one level of {column}: {words.listing(pairs, 4)}."


def _order(found: Clustering) -> pd.DataFrame:
    """The samples by cluster, the best placed first."""
    widths = pd.concat([found.labels, found.silhouettes], axis=1).rename_axis("sample")
    widths = widths.iloc[id_order(widths.index)].round(11)
    return widths.sort_values(["cluster", "silhouette"], ascending=[True, False])


def _map(results: StudyResults, name: str, room: Room | None = None) -> Figure:
    found, plot = results.clusterings[name], results.plot
    order = found.dendrogram.leaves if found.dendrogram else _order(found).index
    wanted = dict.fromkeys([*plot.color, plot.shape, *found.agreement])
    strips = [each for each in wanted if each in results.samples and each != name]
    metadata = results.samples.loc[order, strips[:_MOST_STRIPS]]
    caption = (
        "The dendrogram: samples join at the height where their groups merge; left and right mean nothing."
        if found.dendrogram
        else "The samples by cluster, the most typical first."
    )
    if found.dendrogram and len(order) > MOST_BRANCHES + 1:
        caption += f" Below the top {MOST_BRANCHES} merges, branches are drawn as blocks."
    data = pd.concat([found.labels[order], metadata], axis=1)
    profiles = None
    if found.features:
        by_id = found.features.profiles
        profiles = by_id.set_axis(_names(results, name, by_id.columns), axis=1)
        data = pd.concat([data, by_id.loc[order]], axis=1)
        which = "vary most" if found.markers is None else "best mark the clusters"
        caption += f" The heat map shows the features that {which}{_basis(found)}, each as standard scores"
        caption += ", averaged over neighbouring samples." if len(order) > MOST_COLUMNS else "."
    if found.dendrogram:
        data.insert(1, "height_to_next", [*found.dendrogram.heights, None], allow_duplicates=True)
    kind = "dendrogram" if found.dendrogram else "heatmap"
    alt = f"A {kind} of {words.count(len(order), 'sample')}. {_verdict(found)}"
    with palette_of(_as_cluster(plot, name)):
        chart = sample_map(found, order, metadata, profiles, room)
    data = data.rename_axis("sample")
    return Figure(_KIND, name, kind, chart, data, caption, alt, redraw=lambda room: _map(results, name, room))


def _names(results: StudyResults, name: str, features: pd.Index) -> list[str]:
    found = results.clusterings[name]
    assert found.features
    markers = [] if found.markers is None else found.markers["feature"].unique()
    return distinct_names(features, found.features.profiles.columns.union(markers), results.feature_labels)


def _basis(found: Clustering) -> str:
    from_shares = found.features and found.features.from_shares
    return " (square roots of their shares of each sample)" if from_shares else ""


def _cluster_table(found: Clustering, name: str) -> DataTable:
    clusters = found.clusters
    frame = pd.DataFrame(
        {
            "Cluster": clusters.index,
            "Samples": clusters["size"],
            "Most central": clusters["medoid"],
            "Silhouette": clusters["silhouette"].map(words.fixed),
        }
    )
    if not found.parameters["resamples"]:
        return DataTable(frame, "The clusters. Stability was not computed: `resample: true` asks for it.")
    return DataTable(
        frame.assign(Stability=clusters["stability"].map(words.fixed)),
        f"The clusters. Stability is a cluster's mean Jaccard similarity to its best match in "
        f"{found.parameters['resamples']} bootstrap samples: {STABLE} or more is stable, and under "
        f"{UNSTABLE} unstable.",
        f"table-clusterings-{name}-clusters",
    )


def _on_ordination(results: StudyResults, name: str) -> Iterator[Figure]:
    """On the ordination that was clustered, or one of the same distance or table; or else on none."""
    settings, entry = results.settings, results.settings[_KIND][name]
    ordinations = settings["ordinations"]

    def remoteness(other: str) -> tuple[bool, bool, bool, str]:
        same_distance = "distance" in entry and ordinations[other].get("distance") == entry["distance"]
        constrained = results.ordinations[other].constraints is not None
        return other != entry.get("ordination"), constrained, not same_distance, other

    data = _data_behind(settings, entry)
    fitting = [each for each in results.ordinations if _data_behind(settings, ordinations[each]) == data]
    if not fitting:
        return
    chosen = min(fitting, key=remoteness)
    own = results.plot_of(chosen)
    palette = results.plot.palette if name in results.plot.color else None
    plot = Plot(("cluster",), axes=own.axes, flip=own.flip, features=False, outline="hull", palette=palette)
    plot = replace(plot, labels=own.labels, scree=results.plot.scree)
    scene = scene_of(results, chosen, plot, cluster_column(results.clusterings[name]).to_frame())

    def figure(room: Room | None) -> Figure:
        biplot = scene_figure(results, chosen, scene, room)
        caption = f"{biplot.caption} Clusters that overlap here may lie apart on other axes."
        return replace(biplot, kind=_KIND, analysis=name, name="ordination", caption=caption, redraw=figure)

    is_shown = own.color[:1] == (name,)  # by the ordination's own biplot
    yield replace(figure(None), is_spare=is_shown)


def _data_behind(settings: Mapping[str, Any], entry: Mapping[str, Any]) -> object:
    """The table, or the file of distances, that an analysis rests on in the end."""
    for key in "ordination", "distance":
        if key in entry:
            source = settings[f"{key}s"][entry[key]]
            return (key, entry[key]) if "file" in source else _data_behind(settings, source)
    return entry.get("table")


def _indices(results: StudyResults, name: str) -> Figure:
    found = results.clusterings[name]
    caption = (
        "Indices by the number of clusters, k; higher is better, and orange marks the k in use. "
        "Silhouette and Calinski–Harabasz cannot choose 1, and the gap statistic keeps rising along a "
        "gradient, so a k counts only if its separation reaches the dashed line: a real gap between every "
        "two clusters. "
    )
    references = found.parameters["references"]
    caption += (
        f"Bars are the gap statistic's standard error, from {references} uniform clouds."
        if references
        else "The gap statistic was not computed: `resample: true` asks for it."
    )
    if results.settings[_KIND][name].get("distance"):
        method = CLUSTERINGS[found.method]
        users = [method.title] * method.euclidean + ["Calinski–Harabasz"] + ["the gap"] * bool(references)
        coordinates = words.count(found.statistics["coordinates"], "positive principal coordinate")
        caption += f" For {words.listing(users)}, the distance is represented by {coordinates}."
    alt = f"Indices of cluster quality against k. {_verdict(found)}"
    return Figure(_KIND, name, "indices", indices_by_k(found), found.validity, caption, alt)


def _silhouettes(found: Clustering, name: str) -> Figure:
    widths = _order(found)
    misplaced = int((widths["silhouette"] < 0).sum())
    caption = (
        "Silhouette widths, with their mean dashed. Near 1, a sample lies deep in its cluster; "
        "below 0, it is on average nearer to another. "
        f"{words.spelled(misplaced)} {words.plural(max(misplaced, 1), 'sample is', 'samples are')} below 0."
    )
    alt = "Bars of the samples' silhouette widths, by cluster."
    return Figure(_KIND, name, "silhouette", silhouette_plot(found, widths), widths, caption, alt)


def _markers(results: StudyResults, name: str) -> Iterator[Figure]:
    found = results.clusterings[name]
    if found.markers is None:
        return
    largest = found.clusters["size"].nlargest(_MOST_MARKED).index
    top = found.markers[found.markers["cluster"].isin(largest)].groupby("cluster").head(_MARKERS_EACH)
    top = top.assign(name=_names(results, name, pd.Index(top["feature"])))
    caption = (
        f"The features that best mark each cluster{_basis(found)}, by their correlation with being in it. "
        "They describe the clusters, and do not test them."
    )
    alt = "Bars of the features that are highest in each cluster."
    yield Figure(_KIND, name, "markers", marker_bars(found, top), top, caption, alt)


def _agreement(found: Clustering) -> Iterator[DataTable]:
    for column, each in found.agreement.items():
        counts = each.cross_table.T.rename(columns=lambda cluster: f"Cluster {cluster}")
        yield DataTable(
            counts.rename_axis(index=column, columns=None).reset_index(allow_duplicates=True),
            f"Samples by {column} and cluster. Rand index {words.fixed(each.rand)}; adjusted for chance, "
            f"{words.fixed(each.adjusted_rand)} (1 is a perfect match, 0 is chance).",
        )
