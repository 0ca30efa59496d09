"""The biplot with controls, for the HTML report. reports/explorer.js draws each view from `usermeta`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, TypeAlias

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.charts import style
from ordiflow.charts.names import full_names, is_continuous, value_texts
from ordiflow.charts.palettes import palette_of
from ordiflow.charts.plane import layers, sidebar
from ordiflow.charts.plane.drawing import Drawing, vertices
from ordiflow.charts.plane.outlines import OUTLINES, groups, outlines
from ordiflow.charts.plane.scene import Scene, influence
from ordiflow.charts.plane.view import Plane, View
from ordiflow.charts.room import FONT_SIZE, Room

_AXES = 5
# With more samples, a browser is too slow to redraw them as SVG.
_MOST_FOR_SVG = 1500
# Of more features, the search knows those that weigh most.
_MOST_SEARCHED = 30_000
# The plotting area that fits a phone, in pixels.
_PHONE_WIDTH = 284
_PLACE = ["text", "dx", "dy", "lx", "ly", "crossed"]

# The pieces of a drawing's caption, by name.
Describe: TypeAlias = Callable[[Drawing], dict[str, str]]


@dataclass(frozen=True, eq=False)
class Series:
    """Repeated samples of one subject."""

    # By sample: the columns that tell whose it is, and when it was taken.
    samples: pd.DataFrame
    # Those that the samples of one series share.
    by: Sequence[str]
    # Those whose values the search knows.
    subjects: Sequence[str]


def explorer(drawing: Drawing, name: str, series: Series, describe: Describe) -> alt.HConcatChart:
    """Opens as the drawing, which must have no facets. `name` is the ordination's, in the config."""
    scene, first = drawing.scene, drawing.view
    leading = list(scene.samples.columns[:_AXES])
    pairs = [first.axes, *(pair for pair in combinations(leading, 2) if pair != first.axes)]
    axes = list(dict.fromkeys([*leading, *first.axes]))
    # A spider has a leg for each sample, too many to carry unasked.
    has_groups = len(first.axes) > 1 and any(map(groups, scene.colors))
    kinds = [kind for kind in OUTLINES if has_groups and (kind != "spiders" or kind == drawing.outlined)]
    has_features = len(scene.features) > 0 and scene.plot.features is not False
    colors: tuple[pd.Series | None, ...] = scene.colors or (None,)
    with palette_of(scene.plot):
        planes = [_plane(drawing, pair, kinds, describe) for pair in pairs]
        chart, *others = (_chart(scene, first, color, kinds) for color in colors)
        samples = layers.sample_rows(scene, first)
    opening: dict[str, Any] = {
        kind: rows if kind == drawing.outlined else [] for kind, rows in planes[0]["outlines"][0].items()
    }
    chart.datasets = planes[0]["datasets"] | opening | {"samples": samples, "found": []}
    shown = [*scene.colors, scene.shape, scene.size]
    columns = [*(column for column in shown if column is not None), *dict(series.samples.items()).values()]
    chart.usermeta = {
        "embedOptions": {"renderer": "canvas"} if len(scene.samples) > _MOST_FOR_SVG else {},
        "explorer": {
            "panel": _panel(scene, name),
            "columns": [_column(column.reindex(scene.samples.index)) for column in _distinct(columns)],
            "colors": [str(color.name) for color in scene.colors],
            "legends": {"shape": _name(scene.shape), "size": _name(scene.size)},
            "series": list(series.by),
            "subjects": list(series.subjects),
            "recolored": [other.to_dict(validate=False) for other in others],
            "planes": planes,
            "phoneWidth": _PHONE_WIDTH,
            "outline": drawing.outlined,
            "layers": ["features"] * has_features + ["paths"] * (scene.paths is not None),
            "scores": {axis: style.numbers(scene.samples[axis]) for axis in axes},
            "features": _features(scene, axes),
        },
    }
    return chart


def _name(column: pd.Series | None) -> str | None:
    return None if column is None else str(column.name)


def _distinct(columns: list[pd.Series]) -> list[pd.Series]:
    """One of each name. A number that sets the shapes is kept as the levels that it is there."""
    return list(
        {column.name: column for column in sorted(columns, key=lambda each: not is_continuous(each))}.values()
    )


def _column(column: pd.Series) -> dict[str, Any]:
    """Its values in full, what a legend calls them, and which one each sample has."""
    codes, values = pd.factorize(value_texts(column))
    firsts = np.unique(codes, return_index=True)[1]
    labels = [] if is_continuous(column) else list(style.shown(column).iloc[firsts])
    return {"name": str(column.name), "values": list(values), "labels": labels, "codes": codes.tolist()}


def _panel(scene: Scene, name: str) -> dict[str, Any]:
    """What a panel needs to look like the report's figure, as it starts bare."""
    plot = scene.plot
    return {
        "ordination": name,
        # A method with a section of its own may put another figure first.
        "figure": "biplot" if ORDINATIONS[scene.ordination.method].report else None,
        "cloud": plot.features is True if plot.cloud is None else plot.cloud,
        "scree": bool(scene.has_scree),
        "labels": list(scene.named),
        "highlight": dict(plot.highlight),
    }


def _features(scene: Scene, axes: list[str]) -> dict[str, Any]:
    """For the search. A name is left empty where it is the id."""
    scores = scene.features.reindex(columns=axes).dropna()
    if len(scores) > _MOST_SEARCHED:
        weights = (influence(scene.ordination, axes).loc[scores.index] ** 2).sum(axis=1)
        scores = scores.loc[weights.nlargest(_MOST_SEARCHED).index]
    names = full_names(scores.index, scene.labels)
    return {
        "ids": list(scores.index),
        "names": ["" if name == id else name for id, name in zip(scores.index, names, strict=True)],
        "scores": {axis: [float(f"{score:.4g}") for score in scores[axis].tolist()] for axis in axes},
    }


def _plane(drawing: Drawing, axes: tuple[str, ...], kinds: list[str], describe: Describe) -> dict[str, Any]:
    scene, view, plane = drawing.scene, drawing.view, Plane(drawing.scene, axes)
    outlined = [
        {kind: outlines(kind, plane.samples, color) for kind in kinds} for color in scene.colors or [None]
    ]
    lines = vertices(outlined[0][drawing.outlined]) if drawing.outlined else []
    if axes != view.axes:
        view = plane.view(plane.frame(Room(view.frame.width, view.frame.height), lines), lines)
    on_phone = plane.view(view.frame.resized(_PHONE_WIDTH), lines)
    # Along a single axis, features lie in a band below the samples.
    band = 0 if len(axes) == 2 else -0.04 * np.ptp(plane.samples[:, 0])
    return {
        "axes": axes,
        "numbers": [scene.samples.columns.get_loc(axis) + 1 for axis in axes],
        "titles": layers.axis_titles(scene, view),
        "frame": view.frame.domain,
        "hub": [float(plane.hub[0]), float(plane.hub[1] + band)],
        "scale": plane.scale,
        "datasets": layers.view_rows(scene, view),
        "whenSmall": style.rows(on_phone.marks[_PLACE]),
        "outlines": outlined,
        "caption": describe(replace(drawing, views=(view,))),
    }


def _chart(scene: Scene, view: View, color: pd.Series | None, kinds: list[str]) -> alt.HConcatChart:
    data = {name: alt.NamedData(name) for name in ["samples", "cloud", "marks", *kinds]}
    encoding = sidebar.channels(scene, color, (view.frame.width, view.frame.height), view.point_size)
    for channel in encoding.values():
        pale = alt.ExprRef(f"indexof(faded_levels.{channel['field']} || [], datum.value) < 0 ? 1 : 0.35")
        channel["legend"].symbolOpacity = channel["legend"].labelOpacity = pale
    parts = layers.layers(scene, view, encoding, data) | _found()
    # The page finds the nearest sample itself, since Vega would report one that is faded.
    parts["samples"].encoding.tooltip = parts["samples"].transform = alt.Undefined
    for name in parts.keys() & {"paths", "steps"}:
        parts[name] = parts[name].transform_filter("show_paths")
    layers.fade(parts)
    layers.clip(parts)

    domains = [alt.ExprRef("slice(frame, 0, 2)"), alt.ExprRef("slice(frame, 2)")]
    titles = [alt.ExprRef(f"titles[{number}]") for number in range(len(view.axes))]
    panel = layers.panel(view, parts.values(), domains, [{"title": title} for title in titles])
    chart = layers.beside_scree(panel, alt.NamedData("scree") if scene.has_scree else None)
    signals: dict[str, Any] = {"frame": view.frame.domain, "titles": layers.axis_titles(scene, view)}
    signals |= {"show_paths": True, "faded_levels": {}}
    # Set directly: `add_params` would copy every layer, which takes longer than all the rest.
    chart.params = [alt.VariableParameter(name=name, value=value) for name, value in signals.items()]
    return chart


def _found() -> dict[str, alt.Chart]:
    """A ring around what the search finds, and its name, on the side that has more room."""
    ink, is_left = alt.ExprRef("datum.ink"), "datum.x < (frame[0] + frame[1]) / 2"
    text: dict[str, Any] = {
        "text": alt.ExprRef("datum.text"),
        "align": alt.ExprRef(f"{is_left} ? 'left' : 'right'"),
        "dx": alt.ExprRef(f"{is_left} ? 11 : -11"),
        "fontSize": FONT_SIZE,
        "fontWeight": 700,
    }
    marks = {
        "rings": alt.MarkDef("point", filled=False, size=260, color=ink, strokeWidth=1.6, opacity=1),
        "found_halos": alt.MarkDef("text", stroke="white", strokeWidth=3, strokeJoin="round", **text),
        "found_labels": alt.MarkDef("text", color=ink, **text),
    }
    return {name: alt.Chart(alt.NamedData("found"), mark=mark) for name, mark in marks.items()}
