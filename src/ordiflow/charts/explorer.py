"""The biplot with controls, for the HTML report. reports/explorer.js adds them from what `usermeta` holds."""

from itertools import combinations
from typing import Any

import altair as alt
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.biplot import OUTLINES, Drawing
from ordiflow.charts.names import is_continuous
from ordiflow.charts.plane import layers
from ordiflow.charts.plane.outlines import groups, outlines
from ordiflow.charts.plane.scene import Scene
from ordiflow.charts.plane.view import View, make_view

_AXES = 5
# With more samples, a browser is too slow to redraw them as SVG.
_MOST_FOR_SVG = 1500
_FEATURE = "(datum.kind === 'feature' || datum.kind === 'highlighted')"


def explorer(drawing: Drawing) -> alt.HConcatChart:
    """Opens as the drawing, which must be of the leading axes."""
    scene, first = drawing.scene, drawing.view
    axes = list(scene.samples.columns[:_AXES])
    views = [first, *(make_view(scene, pair, height=first.frame.height) for pair in _pairs(axes, first))]
    members = [groups(color if len(axes) > 1 else None) for color in scene.colors] or [{}]
    planes = [_plane(scene, view, members) for view in views]
    toggles = {"features": True} if len(scene.features) else {}
    toggles |= {name: name in drawing.outlined for name in OUTLINES if any(members)}
    toggles |= {"paths": True} if scene.paths is not None else {}

    colors: tuple[pd.Series | None, ...] = scene.colors or (None,)
    chart, *others = (_chart(scene, first, color, toggles) for color in colors)
    opening = planes[0]["datasets"] | planes[0]["outlines"][0]
    chart.datasets = opening | {"samples": drawing.chart.datasets["samples"], "found": []}
    chart.usermeta = {
        "embedOptions": {"renderer": "canvas"} if len(scene.samples) > _MOST_FOR_SVG else {},
        "explorer": {
            "colors": [str(color.name) for color in scene.colors],
            "recolored": [other.to_dict(validate=False) for other in others],
            "planes": planes,
            "toggles": toggles,
            "scores": {axis: style.numbers(scene.samples[axis]) for axis in axes},
        },
    }
    return chart


def _pairs(axes: list[str], first: View) -> list[tuple[str, str]]:
    return [pair for pair in combinations(axes, 2) if pair != first.axes]


def _plane(scene: Scene, view: View, members: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "axes": view.axes,
        "titles": layers.axis_titles(scene, view),
        "frame": view.frame.domain,
        "datasets": layers.view_rows(scene, view),
        "outlines": [
            {name: outlines(outline, view.samples, levels) for name, outline in OUTLINES.items()}
            for levels in members
        ],
    }


def _chart(scene: Scene, view: View, color: pd.Series | None, toggles: dict[str, bool]) -> alt.HConcatChart:
    parts = layers.layers(scene, view, color, ["cloud", "marks", *toggles]) | _found()
    for name, layer in parts.items():
        layer.mark.clip = True
        toggle = "paths" if name == "path heads" else name
        if toggle in toggles:
            parts[name] = layer.transform_filter(f"show_{toggle}")
        elif "features" in toggles and layer.data.name in ("cloud", "marks"):
            parts[name] = layer.transform_filter(f"show_features || datum.kind && !{_FEATURE}")

    # Dragging with Shift pans, and the wheel is left to the page.
    drag = "[pointerdown[!event.shiftKey], window:pointerup] > window:pointermove!"
    box = alt.BrushConfig(fill=style.ACCENT, fillOpacity=0.08, stroke=style.ACCENT)
    brush = alt.selection_interval(
        "brush", encodings=["x", "y"], on=drag, translate=drag, zoom=False, mark=box
    )
    parts["samples"] = parts["samples"].add_params(brush)
    if color is not None and not is_continuous(color):
        group = alt.selection_point("isolated", fields=["color"], bind="legend")
        parts["samples"] = parts["samples"].add_params(group)
        for name in {"samples", "paths", "path heads", *OUTLINES} & set(parts):
            opacity = alt.condition(group, alt.value(parts[name].mark._get("opacity", 1)), alt.value(0.07))
            parts[name] = parts[name].encode(opacity=opacity)

    domains = [alt.ExprRef("slice(frame, 0, 2)"), alt.ExprRef("slice(frame, 2)")]
    titles = [alt.ExprRef(f"titles[{number}]") for number in range(len(view.axes))]
    signals = {"frame": view.frame.domain, "titles": layers.axis_titles(scene, view)}
    signals |= {f"show_{name}": shown for name, shown in toggles.items()}
    chart = layers.assemble(scene, view, parts.values(), domains, titles)
    return chart.add_params(*(alt.param(name, value=value) for name, value in signals.items()))


def _found() -> dict[str, alt.Chart]:
    """A ring around each sample that the search finds."""
    ring = alt.MarkDef("point", filled=False, size=260, color=style.INK, strokeWidth=1.6, opacity=1)
    return {"found": alt.Chart(alt.NamedData("found"), mark=ring)}
