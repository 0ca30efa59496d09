"""Colours that stay apart for readers with red-green colour blindness."""

import numpy as np
import pandas as pd

from ordiflow.charts.names import level_labels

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


def level_colors(column: pd.Series) -> dict[str, str]:
    """Each level's colour by its label. Unused categories count, so that a subset keeps its colours."""
    *labels, missing = level_labels(column).values()
    ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered
    colors = ramp(len(labels)) if ordered else qualitative(len(labels))
    return dict(zip(labels, colors, strict=False)) | {missing: GREY}


def qualitative(count: int) -> list[str]:
    """The palette, then again a little nearer to white, then to black, and so on."""
    stops = _channels(QUALITATIVE)
    rounds, places = np.divmod(np.arange(count), len(stops))
    shares = np.where(rounds, 0.45 / np.maximum((rounds + 1) // 2, 1), 0)[:, None]
    return _hex((1 - shares) * stops[places] + shares * 255 * (rounds % 2)[:, None])


def ramp(count: int) -> list[str]:
    """Evenly spaced colours from dark to light. Two or three keep away from the ends."""
    stops = _channels(RAMP)
    margin = 0.15 if count <= 3 else 0
    places = np.linspace(margin, 1 - margin, count) * (len(RAMP) - 1)
    channels = np.column_stack([np.interp(places, range(len(RAMP)), channel) for channel in stops.T])
    return _hex(channels)


def _channels(colors: tuple[str, ...]) -> np.ndarray:
    return np.array([list(bytes.fromhex(color[1:])) for color in colors])


def _hex(channels: np.ndarray) -> list[str]:
    return ["#" + bytes(row).hex() for row in channels.round().astype(int).tolist()]
