"""A scene drawn at one size: the one path to a biplot, for reports, papers and notebooks."""

from dataclasses import dataclass

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.labels import Points
from ordiflow.charts.palettes import palette_of
from ordiflow.charts.plane import facets, layers, sidebar
from ordiflow.charts.plane.frame import WIDTH
from ordiflow.charts.plane.layers import Rows
from ordiflow.charts.plane.outlines import OUTLINES, outlines
from ordiflow.charts.plane.scene import Scene
from ordiflow.charts.plane.view import Plane, View
from ordiflow.charts.room import Room

_FACETED_WIDTH = 480


@dataclass(frozen=True, eq=False)
class Drawing:
    scene: Scene
    # One for each facet.
    views: tuple[View, ...]
    # The kind of outline that was drawn, if any, as a key of OUTLINES.
    outlined: str | None
    chart: alt.HConcatChart

    @property
    def view(self) -> View:
        return self.views[0]

    @property
    def marks(self) -> pd.DataFrame:
        """Of all facets. One that recurs in them is listed once, with its text if any facet has it."""
        marks = pd.concat([view.marks for view in self.views], ignore_index=True)
        texts = marks.groupby(["kind", "id"])["text"].transform("max")
        return marks.assign(text=texts).drop_duplicates(["kind", "id"])

    def table(self) -> pd.DataFrame:
        """All that is drawn, where it is drawn, with the labels and the samples' metadata."""
        scene, view, marks = self.scene, self.view, self.marks.rename(columns={"text": "label"})
        order = np.argsort(np.concatenate([each.members for each in self.views]))
        points = pd.DataFrame(np.vstack([each.samples for each in self.views])[order], columns=["x", "y"])
        named = marks[marks["kind"] == "sample"].set_index("id")["label"]
        points = points.assign(
            kind="sample", id=scene.samples.index, label=named.reindex(scene.samples.index).values
        )
        others = [marks[marks["kind"] != "sample"], view.cloud.assign(kind="feature")]
        table = pd.concat([points, *(part for part in others if len(part))], ignore_index=True)
        table = table.reindex(columns=["kind", "id", "name", *"xy"[: len(view.axes)], "label"])
        paths = [] if scene.paths is None else [scene.paths["path"], scene.paths["step"]]
        columns = {
            column.name: column.reset_index(drop=True)
            for column in (*scene.colors, scene.shape, scene.size, scene.facet, *paths)
            if column is not None
        }
        table = table.rename(columns=dict(zip("xy", view.axes, strict=False)))
        columns |= {} if scene.faded is None else {"faded": scene.faded.reset_index(drop=True)}
        return pd.concat([table, pd.DataFrame(columns, index=table.index)], axis=1)


def draw(scene: Scene, room: Room | None = None) -> Drawing:
    with palette_of(scene.plot):
        return _draw(scene, room or Room(WIDTH if scene.facet is None else _FACETED_WIDTH))


def _draw(scene: Scene, room: Room) -> Drawing:
    plane, kind = Plane(scene, scene.axes), f"{scene.plot.outline}s"
    everyone = np.arange(len(scene.samples))
    groups = [everyone] if scene.facet is None else [*facets.members(scene.facet).values()]
    color = scene.color if kind in OUTLINES and len(plane.axes) == 2 else None
    outlined = [
        [] if color is None else outlines(kind, plane.samples[each], color.iloc[each]) for each in groups
    ]
    everything = [line for rows in outlined for line in vertices(rows)]
    grid = facets.grid(len(groups), room, lambda each: plane.frame(each, everything))
    views = [
        plane.view(grid.frame, vertices(rows), each) for rows, each in zip(outlined, groups, strict=True)
    ]
    encoding = sidebar.channels(scene, scene.color, grid.area, views[0].point_size)
    domain, titles = list(grid.frame.domain), layers.axis_titles(scene, views[0])
    panels = []
    for number, (view, rows) in enumerate(zip(views, outlined, strict=True)):
        if scene.faded is not None and color is not None:
            lit = set(style.shown(color).iloc[view.members][~scene.faded.iloc[view.members]])
            rows = [row | {"faded": row["color"] not in lit} for row in rows]
        datasets = {"samples": layers.sample_rows(scene, view), kind: rows} | layers.view_rows(scene, view)
        data = {name: style.inline(rows) for name, rows in datasets.items() if rows}
        named = layers.layers(scene, view, encoding, data)
        if scene.faded is not None:
            layers.fade(named)
        if scene.plot.zoom:
            layers.clip(named)
        parts = [*named.values()]
        if scene.facet is not None:
            parts.append(layers.heading(facets.headings(scene.facet, grid.frame.width)[number], view))
        panels.append(layers.panel(view, parts, [domain[:2], domain[2:]], grid.axes(number, titles)))
    plot = panels[0] if scene.facet is None else grid.of(panels)
    chart = layers.beside_scree(plot, data["scree"] if scene.has_scree else None)
    return Drawing(scene, tuple(views), kind if everything else None, chart)


def vertices(rows: Rows) -> list[Points]:
    return [np.column_stack([row["x"], row["y"]]) for row in rows]
