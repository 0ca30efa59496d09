"""The biplot: samples, features and variables on two axes of an ordination."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.plane import layers
from ordiflow.charts.plane.outlines import ellipse, groups, hull, outlines
from ordiflow.charts.plane.scene import Path, Scene, make_scene
from ordiflow.charts.plane.view import View, axis_names, make_view, sample_points
from ordiflow.model.inference import TestResult
from ordiflow.model.ordination import Ordination

OUTLINES = {"ellipses": ellipse, "hulls": hull}


def biplot(
    ordination: Ordination,
    samples: pd.DataFrame | None = None,
    *,
    color: str | None = None,
    shape: str | None = None,
    size: str | None = None,
    scaling: int = 1,
    axes: Sequence[int | str] | None = None,
    features: bool = True,
    top: int | None = None,
    highlight: Mapping[str, str] | Iterable[str] = (),
    labels: Mapping[str, str] | pd.Series | None = None,
    sample_names: bool = False,
    path: Path | None = None,
    ellipses: bool = False,
    hulls: bool = False,
    fits: Sequence[TestResult] = (),
) -> alt.HConcatChart:
    """An Altair chart of an ordination, with equal units on both axes.

    color, shape, size: columns of `samples`, which is joined by id.
    scaling: 1 is true to distances between samples, 2 to relations between features, 3 is between them.
    axes: two numbers from 1, or names; by default the first two.
    top: how many features to label, beside those in `highlight` (ids or labels, or a mapping of id to label).
    labels: what to call features, by id.
    path: (columns that identify a series, the column that orders it).
    ellipses, hulls: outline each colour's samples, by a 95% normal ellipse or by their convex hull.
    fits: results of `envfit` on this ordination, drawn as arrows and centroids.
    """
    scene = make_scene(
        ordination,
        samples,
        colors=() if color is None else (color,),
        shape=shape,
        size=size,
        scaling=scaling,
        highlight=highlight,
        labels=labels,
        top=top,
        sample_names=sample_names,
        path=path,
        fits=fits,
    )
    shapes = [name for name, wanted in zip(OUTLINES, (ellipses, hulls), strict=True) if wanted]
    return draw(scene, axis_names(scene, axes), shapes, features).chart


@dataclass(frozen=True, eq=False)
class Drawing:
    scene: Scene
    view: View
    # The kinds of outline that were drawn.
    outlined: tuple[str, ...]
    chart: alt.HConcatChart

    def table(self) -> pd.DataFrame:
        """All that is drawn, where it is drawn, with the samples' metadata."""
        scene, view = self.scene, self.view
        points = pd.DataFrame(view.samples, columns=["x", "y"]).assign(kind="sample", id=scene.samples.index)
        others = [view.marks[view.marks["kind"] != "sample"], view.cloud.assign(kind="feature")]
        table = pd.concat([points, *(part for part in others if len(part))], ignore_index=True)
        table = table.reindex(columns=["kind", "id", "name", *"xy"[: len(view.axes)]])
        columns = {
            column.name: column.reset_index(drop=True)
            for column in (*scene.colors, scene.shape, scene.size)
            if column is not None
        }
        table = table.rename(columns=dict(zip("xy", view.axes, strict=False)))
        return pd.concat([table, pd.DataFrame(columns, index=table.index)], axis=1)


def draw(scene: Scene, axes: tuple[str, ...], shapes: Sequence[str] = (), features: bool = True) -> Drawing:
    color = scene.colors[0] if scene.colors else None
    points, members = sample_points(scene, axes), groups(color if len(axes) == 2 else None)
    outlined = {name: rows for name in shapes if (rows := outlines(OUTLINES[name], points, members))}
    vertices = [np.column_stack([row["x"], row["y"]]) for rows in outlined.values() for row in rows]
    view = make_view(scene, axes, features, vertices)
    datasets = {"samples": layers.sample_rows(scene, view), **layers.view_rows(scene, view), **outlined}
    datasets = {name: rows for name, rows in datasets.items() if rows}
    parts = layers.layers(scene, view, color, [*datasets, *(["paths"] if scene.paths is not None else [])])
    domain = view.frame.domain
    chart = layers.assemble(
        scene, view, parts.values(), [domain[:2], domain[2:]], layers.axis_titles(scene, view)
    )
    chart.datasets, chart.config = datasets, style.THEME
    return Drawing(scene, view, tuple(outlined), chart)
