"""Colours that stay apart for readers with red-green colour blindness."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import numpy as np
import pandas as pd

from ordiflow.charts.names import is_continuous, level_labels
from ordiflow.model.errors import InputError, require_known
from ordiflow.model.plot import Palette, Plot

GREY = "#b8b8b8"
# Okabe and Ito's six strong colours, then others far from those before under simulated deuteranopia and
# protanopia. No longer list can be told apart, so beyond it come paler and darker shades of these, and
# biplots vary the symbol.
QUALITATIVE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#882255", "#ddcc55"),
    *("#222222", "#663300", "#8888ff", "#cc3344", "#22ee99", "#cc9955", "#33ddee", "#aa1188", "#446633"),
    *("#0055bb", "#ee7788"),
)
# Viridis, less its palest yellow, which is lost on white.
RAMP = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#e0cf1a")
DIVERGING = ("#2166ac", "#92c5de", "#f7f7f7", "#f4a582", "#b2182b")

# Beyond so many of the usual colours, a few more levels are told apart better by shades of no colour.
_DISTINCT, _NEUTRAL = 9, ("#e6dfd3", "#4d4438")
_HEX = re.compile(r"#([0-9a-fA-F]{3}){1,2}")
_BY_LEVEL = {"scale": "color", "field": "data"}
_IN_USE: ContextVar[Plot] = ContextVar("plot")


@contextmanager
def palette_of(plot: Plot) -> Iterator[None]:
    """Every chart that is made meanwhile takes the plot's palette, so a level has one colour throughout."""
    token = _IN_USE.set(plot)
    try:
        yield
    finally:
        _IN_USE.reset(token)


def _asked_for(column: pd.Series) -> Palette:
    """Colours by level apply wherever the level occurs; a scheme, to the columns that the plot colours by."""
    plot = _IN_USE.get(Plot())
    return {} if isinstance(plot.palette, str) and column.name not in plot.color else plot.palette or {}


def level_colors(column: pd.Series, after: int = 0) -> dict[str, str]:
    """Each level's colour by its label. Unused categories count, so that a subset keeps its colours.

    `after` passes over that many of the usual colours, for a column drawn beside others.
    """
    labels, palette = level_labels(column), _asked_for(column)
    missing = labels.pop(None)
    given: list[str | None]
    if isinstance(palette, str):
        # A scheme starts again once it has run out.
        colors = scheme(palette, len(labels))
        given = [None if color in colors[:number] else color for number, color in enumerate(colors)]
    elif not palette and after and after + len(labels) > _DISTINCT and len(labels) <= 4:
        pale, dark = _channels(_NEUTRAL)
        given = [*_hex(np.linspace(pale, dark, len(labels)))]
    else:
        given = [palette.get(str(level)) for level in labels]
    taken = {color.lower() for color in given if color}
    usual, count = qualitative(after + 2 * len(labels)), len(labels)
    # Only the levels whose usual colour is passed over get another.
    order = [*usual[max(after, count) : after + count], *usual[after:count], *usual[after + count :]]
    spare = (color for color in order if color not in taken)
    colors = [color or next(spare) for color in given]
    return dict(zip(labels.values(), colors, strict=True)) | {missing: GREY}


def ramp(column: pd.Series) -> list[str]:
    """The colours that a number runs through."""
    palette = _asked_for(column)
    return scheme(palette, len(RAMP)) if isinstance(palette, str) and palette in ramps() else list(RAMP)


def inks(column: pd.Series) -> pd.Series:
    """Each value's colour."""
    if not is_continuous(column):
        colors, labels = level_colors(column), level_labels(column)
        return column.astype(object).map(labels).map(colors).fillna(GREY)
    stops = _channels(ramp(column))
    places = np.interp(column.fillna(0), [column.min(), column.max()], [0, len(stops) - 1])
    channels = np.column_stack([np.interp(places, range(len(stops)), channel) for channel in stops.T])
    return pd.Series(_hex(channels), column.index).where(column.notna(), GREY)


@cache
def scheme(name: str, count: int) -> list[str]:
    """One of Vega's schemes, as Vega spreads it over that many levels."""
    import vl_convert

    scale = {"name": "color", "type": "ordinal", "domain": list(range(count)), "range": {"scheme": name}}
    mark = {"type": "rect", "from": {"data": "levels"}, "encode": {"enter": {"fill": _BY_LEVEL}}}
    swatches = {"data": [{"name": "levels", "values": scale["domain"]}], "scales": [scale], "marks": [mark]}
    (drawn,) = vl_convert.vega_to_scenegraph(swatches)["scenegraph"]["items"][0]["items"]
    fills = [item["fill"] for item in drawn["items"]]
    return [fill if fill[0] == "#" else "#" + bytes(map(int, fill[4:-1].split(","))).hex() for fill in fills]


def ramps() -> list[str]:
    return _named("SequentialSingleHue", "SequentialMultiHue", "Diverging", "Cyclical")


@cache
def _named(*kinds: str) -> list[str]:
    import altair as alt

    return [name for kind in kinds for name in getattr(alt, kind).resolve_references()["enum"]]


def check_palette(palette: Palette | None, columns: Sequence[pd.Series]) -> None:
    """`columns` are those that it may colour."""
    if isinstance(palette, str):
        require_known(
            palette, [*_named("Categorical"), *ramps()], f"palette: Vega has no scheme '{palette}'."
        )
        return
    categories = [column for column in columns if not is_continuous(column)]
    levels = [str(level) for column in categories for level in level_labels(column) if level is not None]
    for level, color in (palette or {}).items():
        if not _HEX.fullmatch(color) and color not in _named("ColorName"):
            raise InputError(
                f"palette: '{color}', for '{level}', is no colour. Write a name such as steelblue, or a code "
                'such as "#8c510a" with its quotes.'
            )
        require_known(level, levels, f"palette: no column that is coloured by has the level '{level}'.")


def qualitative(count: int) -> list[str]:
    """The palette, then again a little nearer to white, then to black, and so on."""
    stops = _channels(QUALITATIVE)
    rounds, places = np.divmod(np.arange(count), len(stops))
    shares = np.where(rounds, 0.45 / np.maximum((rounds + 1) // 2, 1), 0)[:, None]
    return _hex((1 - shares) * stops[places] + shares * 255 * (rounds % 2)[:, None])


def _channels(colors: Sequence[str]) -> np.ndarray:
    return np.array([list(bytes.fromhex(color[1:])) for color in colors])


def _hex(channels: np.ndarray) -> list[str]:
    return ["#" + bytes(row).hex() for row in channels.round().astype(int).tolist()]
