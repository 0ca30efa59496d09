"""The sites: their maps, and how dissimilarity grows with the distance between them."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ordiflow.charts.choices import cluster_column
from ordiflow.charts.palettes import palette_of
from ordiflow.charts.room import Room
from ordiflow.charts.space import decay_chart, site_map
from ordiflow.model.results import StudyResults
from ordiflow.model.sites import MEM, Sites, with_space
from ordiflow.report import words
from ordiflow.report.document import Block, Figure, Paragraph
from ordiflow.report.sections.steps import Piece
from ordiflow.report.titles import axes_named, distance_title

_ROOM = Room(300)
_MOST_NAMED = 40


def space_blocks(results: StudyResults) -> list[Block]:
    if not results.settings.get("space"):
        return []
    sites = _sites(results)
    if results.plot.labels is None and len(results.samples) <= _MOST_NAMED:
        results = replace(results, plot=replace(results.plot, labels=True))
    lead = (
        f"The {words.count(len(results.samples), 'sample')} come from {words.count(sites.count, 'site')}, "
        f"placed by {words.listing(sites.coordinates)}."
    )
    trends = [
        f"The mean {distance_title(results, name)} is {_trend(results, name)}." for name in results.decays
    ]
    decays = [figure for name in results.decays for figure in decay_figures(results, name)]
    return [Paragraph(" ".join([lead, *trends[:1]]), leads=True), *_maps(results), *decays]


def panel_map(results: StudyResults, name: str) -> Figure:
    """Coloured by the column, measure, clustering or ordination of that name, or else as the plot is."""
    if name in results.ordinations and name not in results.samples:
        axes = results.plot.axes or results.ordinations[name].samples.columns
        return axis_map(results, name, str(axes[0]))
    colors = (name,) if name in results.samples else results.plot.color
    return _plain(replace(results, plot=replace(results.plot, color=colors)))


def decay_figures(results: StudyResults, name: str) -> Iterator[Figure]:
    if (decay := results.decays.get(name)) is None:
        return
    distance, unit = distance_title(results, name), " (km)" * _sites(results).in_degrees
    trend, ids = _trend(results, name), len({*decay.pairs["first"], *decay.pairs["second"]})
    which = "a pair" if len(decay.pairs) == ids * (ids - 1) // 2 else "one of a selection of pairs"
    yield Figure(
        "distances",
        name,
        "decay",
        decay_chart(decay, f"Geographic distance{unit}", words.capital(distance)),
        decay.pairs,
        f"The {distance} between two samples against the distance between their sites. Each point is "
        f"{which}. The line joins the means of classes of distance: {trend}.",
        f"Scatter plot of the {distance} against geographic distance. The mean is {trend}.",
    )


def _trend(results: StudyResults, name: str) -> str:
    near, far = (words.number(mean, 2) for mean in results.decays[name].means["dissimilarity"].iloc[[0, -1]])
    return f"{near} for the nearest pairs of sites and {far} for the farthest"


def space_methods(results: StudyResults) -> Iterator[Piece]:
    """Where a model has the term MEM, or a finding rests on it."""
    is_found = any(finding.code == "spatial_autocorrelation" for finding in results.findings)
    is_term = MEM in results.settings["named"]["analysed"]["samples"] and MEM not in results.samples
    if not (is_found or is_term):
        return
    yield (
        f"Sites were located by {words.listing(_sites(results).coordinates)}. Spatial pattern (MEM) was "
        "represented by the distance-based Moran's eigenvector maps with positive autocorrelation, with "
        "sites linked up to the longest edge of their minimum spanning tree.",
        ("dray2006",),
    )


def _sites(results: StudyResults) -> Sites:
    return Sites.of(with_space(results.samples, **results.settings["space"]))


def _maps(results: StudyResults) -> Iterator[Figure]:
    for name in list(results.ordinations)[:1]:
        yield from (axis_map(results, name, axis) for axis in results.ordinations[name].samples.columns[:2])
    for name, clustering in results.clusterings.items():
        if clustering.k > 1:
            column = cluster_column(clustering, name)
            yield _map(results, name, "clusters", column, f"the clusters of “{name}”")
    for name, measure in results.measures.items():
        yield _map(results, name, "values", measure.values.rename(name), name)
    drawn = {*results.measures, *(name for name, found in results.clusterings.items() if found.k > 1)}
    if not drawn.intersection(results.plot.color[:1]):
        yield _plain(results)


def axis_map(results: StudyResults, name: str, axis: str) -> Figure:
    scores = results.ordinations[name].samples[axis]
    return _map(results, name, axis, scores, f"their scores on {axes_named(results, name, [axis])}")


def _plain(results: StudyResults) -> Figure:
    name = next(iter(results.plot.color), "")
    what = f"the clusters of “{name}”" if name in results.clusterings else name
    return _map(results, "sites", "map", results.samples.get(name), what)


def _map(
    results: StudyResults, analysis: str, name: str, column: pd.Series | None, what: str, room: Room = _ROOM
) -> Figure:
    sites, labels = _sites(results), results.plot.labels
    ids = sites.coordinates.index
    column = None if column is None else column.reindex(ids)
    caption = "Map of the sites" + ("." if column is None else f", coloured by {what}.")
    fanned = " Samples of one site are fanned out around it." * (sites.count < len(ids))
    grey = " Grey points have no value." * (column is not None and bool(column.isna().any()))
    named = ids if labels is True else labels if isinstance(labels, tuple) else ()
    with palette_of(results.plot):
        chart = site_map(sites, column, named, room)
    data = sites.coordinates if column is None else sites.coordinates.assign(**{str(column.name): column})
    return Figure(
        "space",
        analysis,
        name,
        chart,
        data.rename_axis("sample"),
        caption + grey + fanned,
        f"{caption} It shows {words.count(sites.count, 'site')}.",
        redraw=lambda room: _map(results, analysis, name, column, what, room),
    )
