"""A biplot's layers, the same on paper and on screen. Each reads a named dataset."""

from collections.abc import Collection
from typing import Any

import altair as alt
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.names import is_continuous
from ordiflow.charts.palettes import GREY
from ordiflow.charts.plane import sidebar
from ordiflow.charts.plane.frame import WIDTH
from ordiflow.charts.plane.scene import Scene
from ordiflow.charts.plane.view import CROWD, View

Rows = list[dict[str, Any]]

_INKS = {"feature": "#484848", "highlighted": "#b2182b", "variable": "#15317e", "level": "#15317e"}
_INK = alt.ExprRef("datum.ink")
_STRONG = "datum.kind !== 'feature' && datum.kind !== 'sample'"
_MARK_TIPS = [style.tip("name", "name"), style.tip("id", "id")]
_ZERO_LINE: dict[str, Any] = {
    "grid": True,
    "gridColor": "#d0d0d0",
    "gridDash": [3, 3],
    "gridOpacity": alt.ExprRef("datum.value === 0 ? 1 : 0"),
}
_FEW_SAMPLES = 60
# Its tip is at the point.
_ARROWHEAD = "M0,0L.6,1.9L0,1.45L-.6,1.9Z"


def sample_rows(scene: Scene, view: View) -> Rows:
    """Every colouring has its own field; `color` repeats the one in use."""
    fields = {"id": scene.samples.index, "x": view.samples[:, 0], "y": view.samples[:, 1]}
    fields |= {field: style.shown(column) for field, column in _metadata(scene).items()}
    if scene.colors:
        fields["color"] = fields["color0"]
    return style.rows(scene.paths, **fields)


def view_rows(scene: Scene, view: View) -> dict[str, Rows]:
    inks = view.marks["kind"].map(_INKS).fillna(style.INK)
    return {
        "cloud": style.rows(view.cloud.drop(columns="id")),
        "marks": style.rows(view.marks, ink=inks),
        "scree": sidebar.scree_rows(scene.ordination, view.axes),
    }


def axis_titles(scene: Scene, view: View) -> list[str]:
    ordination = scene.ordination
    if not ordination.has_scalings:
        return list(view.axes)
    shares = ordination.proportions[list(view.axes)]
    return [f"{axis} ({'<0.1%' if share < 0.0005 else f'{share:.1%}'})" for axis, share in shares.items()]


def _metadata(scene: Scene) -> dict[str, pd.Series]:
    columns = {f"color{number}": column for number, column in enumerate(scene.colors)}
    columns |= {"shape": scene.shape, "size": scene.size}
    return {field: column for field, column in columns.items() if column is not None}


def layers(
    scene: Scene, view: View, color: pd.Series | None, wanted: Collection[str]
) -> dict[str, alt.Chart]:
    """By name, back to front: the samples, and those wanted of cloud, hulls, ellipses, paths and marks."""
    encoding = sidebar.channels(scene, color, view.frame.height)
    # By expression, so that the colour's legend belongs to the samples alone.
    tint = style.MUTED if color is None else alt.ExprRef(f"scale('color', datum.color) || '{GREY}'")
    found = {}
    if "cloud" in wanted:
        found["cloud"] = _cloud(len(view.cloud))
    for name, curve in ("hulls", "linear-closed"), ("ellipses", "cardinal-closed"):
        if name in wanted and color is not None and not is_continuous(color):
            found[name] = _outlines(name, curve, tint, len(scene.samples) > CROWD)
    if "paths" in wanted:
        found |= _paths(tint)
    samples = {"samples": _samples(scene).encode(**encoding)}
    symbols, labels = (_symbols(), _labels()) if "marks" in wanted else ({}, {})
    # A few samples must not hide behind a feature, nor arrows and outlines behind many samples.
    if len(scene.samples) <= _FEW_SAMPLES:
        return found | symbols | samples | labels
    return (samples | found if len(scene.samples) > CROWD else found | samples) | symbols | labels


def _layer(dataset: str, mark: Any, **look: Any) -> alt.Chart:
    return alt.Chart(alt.NamedData(dataset), mark=alt.MarkDef(mark, **look))


def _cloud(count: int) -> alt.Chart:
    size, opacity = (6, 0.3) if count > 300 else (12, 0.45)
    points = _layer("cloud", "point", color="#8c8c8c", size=size, opacity=opacity)
    return points.encode(tooltip=[style.tip("name", "feature")])


def _outlines(name: str, curve: str, tint: Any, crowded: bool) -> alt.Chart:
    look = {"strokeWidth": 1.6} if crowded else {"strokeWidth": 0.9, "fill": tint, "fillOpacity": 0.09}
    lines = _layer(name, "line", interpolate=curve, order=False, stroke=tint, **look)
    return lines.transform_flatten(["x", "y"]).encode(alt.Detail("group:O"))


def _paths(tint: Any) -> dict[str, alt.Chart]:
    """A line from each sample to the next, and halfway along it an arrowhead."""
    following: list[Any] = [{"op": "lead", "field": axis, "as": f"{axis}2"} for axis in "xy"]
    steps = (
        alt.Chart(alt.NamedData("samples"))
        .transform_filter("isValid(datum.path)")
        .transform_window(following, groupby=["path"], sort=[alt.SortField("step")])
        .transform_filter("isValid(datum.x2)")
    )
    lines = steps.mark_rule(color=tint, strokeWidth=0.8, strokeOpacity=0.6).encode(alt.X2("x2"), alt.Y2("y2"))
    heads = steps.transform_calculate(
        angle="atan2(datum.x2 - datum.x, datum.y2 - datum.y) * 180 / PI",
        x="(datum.x + datum.x2) / 2",
        y="(datum.y + datum.y2) / 2",
    ).mark_point(shape=_ARROWHEAD, size=48, angle=alt.ExprRef("datum.angle"), opacity=0.7, color=tint)
    return {"paths": lines, "steps": heads}


def _samples(scene: Scene) -> alt.Chart:
    count = len(scene.samples)
    look = {"stroke": "white", "strokeWidth": 0.5, "opacity": 0.92} if count <= CROWD else {"opacity": 0.6}
    tips = {
        column.name: style.tip(field, column.name, ",.6~g" if is_continuous(column) else None)
        for field, column in _metadata(scene).items()
    }
    points = _layer("samples", "point", size=style.point_size(count), **look)
    return points.encode(tooltip=[alt.Tooltip("id:N", title="sample"), *tips.values()])


def _by_datum(**expressions: str) -> dict[str, alt.ExprRef]:
    return {name: alt.ExprRef(expression) for name, expression in expressions.items()}


def _symbols() -> dict[str, alt.Chart]:
    ends = _by_datum(x2Offset="datum.lx", y2Offset="datum.ly")
    leaders = _layer("marks", "rule", color="#999999", strokeWidth=0.5, **ends)
    shafts = _layer("marks", "rule", color=_INK, **_by_datum(strokeWidth=f"{_STRONG} ? 1.3 : 0.8"))
    look = _by_datum(
        shape=f"datum.arrow ? '{_ARROWHEAD}' : datum.kind === 'level' ? 'diamond' : 'cross'",
        angle="datum.arrow ? datum.angle : 0",
        size=f"datum.arrow ? 80 : {_STRONG} ? 70 : 26",
    )
    symbols = _layer("marks", "point", color=_INK, opacity=1, **look).encode(tooltip=_MARK_TIPS)
    return {
        "leaders": leaders.transform_filter("datum.lx || datum.ly").encode(alt.X2("x"), alt.Y2("y")),
        "shafts": shafts.transform_filter("datum.arrow").encode(alt.X2("x2"), alt.Y2("y2")),
        "symbols": symbols.transform_filter("datum.kind !== 'sample'"),
    }


def _labels() -> dict[str, alt.Chart]:
    text = _by_datum(text="datum.text", dx="datum.dx", dy="datum.dy", fontWeight=f"{_STRONG} ? 700 : 400")
    halo = {"color": "white", "stroke": "white", "strokeWidth": 2.4, "strokeJoin": "round", "opacity": 0.8}
    return {
        "halos": _layer("marks", "text", **halo, **text),
        "labels": _layer("marks", "text", color=_INK, **text).encode(tooltip=_MARK_TIPS),
    }


def assemble(
    scene: Scene, view: View, parts: Collection[alt.Chart], domains: list[Any], titles: list[Any]
) -> alt.HConcatChart:
    """The panel with its axes, and the scree beside it."""
    positions = []
    for number, (channel, field) in enumerate([(alt.X, "x"), (alt.Y, "y")]):
        axis = None
        if number < len(titles):
            pixels = view.frame.height if number else WIDTH
            axis = alt.Axis(title=titles[number], tickCount=pixels / 60, labelFlush=False, **_ZERO_LINE)
        scale = alt.Scale(domain=domains[number], nice=False, zero=False)
        positions.append(channel(field=field, type="quantitative", scale=scale, axis=axis))
    panel = alt.LayerChart(width=WIDTH, height=view.frame.height, view=alt.ViewBackground(stroke=style.MUTED))
    panel = panel.encode(*positions)
    beside = [sidebar.scree(scene.ordination)] if sidebar.has_scree(scene.ordination) else []
    chart = alt.HConcatChart(spacing=sidebar.GAP, bounds="flush")
    # Put in afterwards, since Altair's constructors would copy every layer several times.
    panel.layer, chart.hconcat = list(parts), [panel, *beside]
    return chart
