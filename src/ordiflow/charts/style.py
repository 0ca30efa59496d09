"""What every chart shares: theme, sizes, data, and the encoding of a metadata column.

Users' text goes into data values and titles only. Field names are ours, and Vega expressions hold none of it.
"""

import math
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from altair.utils.schemapi import disable_debug_mode

from ordiflow.charts.names import MISSING, is_continuous, level_labels, shorten
from ordiflow.charts.palettes import GREY, QUALITATIVE, RAMP, level_colors, ramp

# Validating every object as it is built takes longer than drawing it. `to_dict` still validates the whole.
disable_debug_mode()

# In CSS pixels. A figure with its axes and legend should fit PAGE, the 17 cm between A4's margins.
PAGE = 640
WIDTH, HEIGHT = 420, 220
# One of two panels side by side, and one of three.
HALF, THIRD = 230, 150

# vl-convert carries Liberation Sans, which has accents, Greek and Cyrillic, and the widths of Arial.
FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
INK, MUTED, FAINT = "#222222", "#666666", "#e4e4e4"
ACCENT, ALERT = "#0072b2", "#d55e00"

_GUIDE = {
    "labelFont": FONT,
    "titleFont": FONT,
    "labelColor": INK,
    "labelFontSize": 11,
    "labelLimit": 0,
    "titleColor": INK,
    "titleFontSize": 12,
}
# A biplot carries these itself, since a chart with a theme cannot be joined to another.
AXIS: dict[str, Any] = _GUIDE | {
    "titleFontWeight": "normal",
    "domainColor": MUTED,
    "tickColor": MUTED,
    "grid": False,
}
LEGEND: dict[str, Any] = _GUIDE | {
    "titleFontSize": 11,
    "titleLimit": 200,
    "symbolLimit": 60,
    "symbolOpacity": 1,
}
THEME: dict[str, Any] = {
    # Vega-Lite would paste titles into an expression to describe each mark. Figures have alt text instead.
    "aria": False,
    "font": FONT,
    "background": "white",
    "padding": 6,
    "view": {"stroke": None, "continuousWidth": WIDTH, "continuousHeight": HEIGHT},
    "title": {"anchor": "start", "color": INK, "fontSize": 12, "subtitleColor": MUTED, "frame": "group"},
    "axis": AXIS | {"tickSize": 4},
    "axisQuantitative": {"tickCount": 6},
    "legend": LEGEND | {"gradientOpacity": 1, "layout": {"expr": "{direction: 'vertical', offset: 18}"}},
    "header": _GUIDE,
    "mark": {"color": ACCENT},
    "point": {"filled": True},
    "rule": {"color": MUTED},
    "text": {"color": INK, "fontSize": 10},
    "range": {"category": list(QUALITATIVE), "ramp": list(RAMP)},
    "scale": {"invalid": {"color": {"value": GREY}, "size": {"value": 8}}},
    "concat": {"spacing": 20},
}

# For marks whose `x` and `y` are in pixels.
IN_PIXELS = alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None)


def rows(frame: pd.DataFrame | None = None, /, **fields: Any) -> list[dict[str, Any]]:
    """Rows for a chart, from a frame with fixed column names or from `field=values`, joined by position.

    Numbers keep six significant digits, and those that are missing or infinite become null.
    """
    columns = fields if frame is None else dict(frame.items()) | fields
    values = zip(*map(_plain, columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in values]


def data(frame: pd.DataFrame | None = None, /, **fields: Any) -> alt.InlineData:
    return inline(rows(frame, **fields))


def inline(values: list[dict[str, Any]]) -> alt.InlineData:
    """Altair copies a list row by row whenever charts are joined, and leaves a tuple alone."""
    return alt.InlineData(values=tuple(values))


def chart(frame: pd.DataFrame | None = None, /, **fields: Any) -> alt.Chart:
    return alt.Chart(data(frame, **fields))


def _plain(values: Any) -> list[Any]:
    column = values if isinstance(values, pd.Series | np.ndarray) else pd.Series(values)
    if column.dtype.kind == "f":
        return numbers(column)
    return [None if gap else value for value, gap in zip(column.tolist(), pd.isna(column), strict=True)]


def numbers(values: pd.Series | np.ndarray) -> list[float | None]:
    return [float(f"{value:z.6g}") if math.isfinite(value) else None for value in values.tolist()]


def shown(column: pd.Series) -> pd.Series:
    """The values to put in the field that `color(column)` reads: numbers, or short level names."""
    if is_continuous(column):
        return column
    labels = level_labels(column)
    return column.astype(object).map(labels).fillna(labels[None])


def levels(column: pd.Series) -> list[str]:
    """The values of `shown(column)` that occur, in order: the domain or sort of an axis."""
    present = set(shown(column))
    return [label for label in level_labels(column).values() if label in present]


def color_scale(column: pd.Series, after: int = 0) -> alt.Scale:
    if is_continuous(column):
        return alt.Scale(range=ramp(column), zero=False, interpolate="rgb")
    colors, domain = level_colors(column, after), levels(column)
    return alt.Scale(domain=domain, range=[colors[label] for label in domain])


def color(column: pd.Series, *, legend: bool = True, after: int = 0) -> alt.Color:
    """Colour by a metadata column, whose `shown` values are in `color`. A level has one colour everywhere."""
    continuous = is_continuous(column)
    long = not continuous and len(levels(column)) > 20
    layout: dict[str, Any] = {"columns": 2, "direction": "horizontal"} if long else legend_numbers(column)
    key = alt.Legend(title=shorten([column.name], 30)[0], gradientLength=100, **layout) if legend else None
    return alt.Color(
        field="color",
        type="quantitative" if continuous else "nominal",
        scale=color_scale(column, after),
        legend=key,
    )


def tip(field: str, title: object, format: str | None = None) -> alt.Tooltip:
    """One line of a tooltip, safe for any title. A `format` makes it a number."""
    # Vega-Lite pastes the title into an expression and escapes only its quotes. The added space keeps
    # names such as "image" and "constructor" from meaning something to the tooltip's code.
    key = " ".join(str(title).replace("\\", "\\\\").split()) + " "
    if format is None:
        return alt.Tooltip(field=field, type="nominal", title=key)
    return alt.Tooltip(field=field, type="quantitative", title=key, format=format)


def as_text(field: str) -> str:
    """An expression for a metadata value in a tooltip, where Vega would write 2,022 and null."""
    return f"isValid(datum.{field}) ? '' + datum.{field} : '{MISSING}'"


def legend_numbers(column: pd.Series) -> dict[str, Any]:
    """Four digits may be a year, which takes no comma."""
    return {"format": "~f"} if is_continuous(column) and 1000 <= column.abs().max() < 10_000 else {}


def point_size(points: int) -> float:
    """A symbol's area in square pixels, smaller as a panel fills."""
    return float(np.clip(round(600 / np.sqrt(max(points, 1))), 7, 70))
