"""An ordination's biplot, as a figure of the report or a panel."""

from dataclasses import replace
from functools import lru_cache, partial

import pandas as pd

from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.charts.explorer import Series, explorer
from ordiflow.charts.plane.drawing import draw
from ordiflow.charts.plane.facing import is_fit
from ordiflow.charts.plane.outlines import groups
from ordiflow.charts.plane.scene import Scene, make_scene
from ordiflow.charts.plane.view import Plane
from ordiflow.charts.room import Extent, Room
from ordiflow.model.design import Design
from ordiflow.model.inference import TestResult
from ordiflow.model.plot import Outline, Plot
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Figure
from ordiflow.report.sections import biplot_words
from ordiflow.report.titles import kept_distance, ordinated


def biplot_figure(results: StudyResults, name: str, structure: str | None = None) -> Figure:
    """With the `structure` to tell those who cannot see it, it is the report's, and can be explored."""
    plot = results.plot_of(name)
    return scene_figure(results, name, scene_of(results, name, plot, results.samples), structure=structure)


@lru_cache(maxsize=1)
def labelled_features(results: StudyResults, name: str) -> pd.Series:
    """The labels that the report's biplot gives to features, by id."""
    plot = replace(results.plot_of(name), labels=False, variables=False)
    scene = make_scene(results.ordinations[name], results.samples, plot, labels=results.feature_labels)
    return Plane(scene, scene.axes).marks.set_index("id")["text"]


def fits_on(results: StudyResults, name: str) -> list[TestResult]:
    """The tests that have variables to draw on this ordination."""
    return [
        result
        for test, result in sorted(results.tests.items())
        if is_fit(result) and results.settings["tests"][test].get("ordination") == name
    ]


def scene_of(results: StudyResults, name: str, plot: Plot, samples: pd.DataFrame) -> Scene:
    ordination, fits = results.ordinations[name], fits_on(results, name)
    table = results.outliers[name].table if name in results.outliers else None
    outliers = () if table is None else table.index[table["outlier"]]
    scene = make_scene(ordination, samples, plot, labels=results.feature_labels, outliers=outliers, fits=fits)
    return replace(scene, plot=replace(plot, outline=plot.outline or _outline(scene)))


def scene_figure(
    results: StudyResults, name: str, scene: Scene, room: Room | None = None, structure: str | None = None
) -> Figure:
    drawing, distance = draw(scene, room), kept_distance(results, name)
    subject = f"{words.capital(ORDINATIONS[scene.ordination.method].title)} of {ordinated(results, name)}"
    units = scene.ordination.method, distance, scene.plot.scaling, scene.axes
    has_extent = scene.facet is None and not scene.plot.zoom
    series = _series(results, scene.plot)
    describe = partial(biplot_words.pieces, subject=subject, distance=distance)
    return Figure(
        "ordinations",
        name,
        "biplot",
        drawing.chart,
        drawing.table(),
        biplot_words.caption(drawing, subject, distance),
        biplot_words.alt_text(drawing, structure or ""),
        explorer(drawing, name, series, describe) if structure is not None and scene.facet is None else None,
        redraw=lambda room: scene_figure(results, name, scene, room),
        extent=Extent(units, drawing.view.frame.domain) if has_extent else None,
    )


def _series(results: StudyResults, plot: Plot) -> Series:
    units = Design(results.settings.get("design", {}).get("unit")).units
    subjects = list(dict.fromkeys([*plot.path_by, *reversed(units)]))
    columns = subjects if plot.path_order in (None, *subjects) else [*subjects, plot.path_order]
    return Series(results.samples[columns], plot.path_by or units, subjects)


def _outline(scene: Scene) -> Outline:
    """Ellipses for a few large groups, hulls for small ones, and neither where they would only clutter."""
    sizes = [len(members) for members in groups(scene.color).values()]
    if scene.paths is not None or scene.facet is not None or not 2 <= len(sizes) <= 10:
        return "none"
    if min(sizes) >= 10:
        return "ellipse" if len(sizes) <= 6 else "none"
    return "hull" if sum(sizes) <= 100 else "none"
