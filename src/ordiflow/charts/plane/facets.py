"""A grid of small plots on one frame, one for each level of a column."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.names import shorten
from ordiflow.charts.plane.frame import Frame
from ordiflow.charts.room import FONT_SIZE, Room

_ACROSS, _DOWN = 7, 19
# The width at which a facet reads best.
_USUAL = 170


def members(column: pd.Series) -> dict[str, np.ndarray]:
    """Each level's positions by its label, in order."""
    labels = style.shown(column).to_numpy()
    return {level: np.flatnonzero(labels == level) for level in style.levels(column)}


def headings(column: pd.Series, width: float) -> list[str]:
    """A bare number gets the column's name: day 3."""
    levels = style.levels(column)
    numeric = any(re.fullmatch(r"-?[\d.]+", level) for level in levels)
    texts = [f"{column.name} {re.sub('^-', '−', level)}" if numeric else level for level in levels]
    return shorten(texts, max(int(width / FONT_SIZE * 1.9), 12))


@dataclass(frozen=True)
class Grid:
    count: int
    columns: int
    frame: Frame

    @property
    def rows(self) -> int:
        return -(-self.count // self.columns)

    @property
    def area(self) -> tuple[float, float]:
        width = self.columns * (self.frame.width + _ACROSS) - _ACROSS
        height = self.rows * (self.frame.height + _DOWN) - _DOWN
        return width, height

    def axes(self, number: int, titles: list[str]) -> list[dict[str, Any]]:
        """Only the outer plots have labels on their axes, and one title stands for them all."""
        width, height = self.area
        outer = [number + self.columns >= self.count, number % self.columns == 0]
        titled = [number == (self.rows - 1) * self.columns, number == 0]
        centres = [{"titleX": width / 2}, {"titleY": height / 2}]
        return [
            {"labels": outer[side], "ticks": outer[side], "title": title if titled[side] else None}
            | centres[side]
            for side, title in enumerate(titles)
        ]

    def of(self, panels: list[alt.LayerChart]) -> alt.ConcatChart:
        spacing = alt.RowColnumber(row=_DOWN, column=_ACROSS)
        chart = alt.ConcatChart(columns=self.columns, spacing=spacing, bounds="flush", align="all")
        chart.concat = [*panels]
        return chart


def grid(count: int, room: Room, framed: Callable[[Room], Frame]) -> Grid:
    """In a room of fixed height, the grid with the largest plots; else one with plots of a usual width."""

    def with_columns(columns: int) -> Grid:
        rows, width = -(-count // columns), max((room.width + _ACROSS) // columns - _ACROSS, 10)
        height = None if room.height is None else max((room.height + _DOWN) // rows - _DOWN, 10)
        return Grid(count, columns, framed(replace(room, width=width, height=height)))

    grids = [with_columns(columns) for columns in range(1, count + 1)]
    if room.height is not None:
        return max(grids, key=lambda each: (round(each.frame.pixels_per_unit, 9), each.columns))
    return min(
        grids,
        key=lambda each: (
            abs(np.log(each.frame.width / _USUAL)) + 1.5 * (1 - count / (each.rows * each.columns))
        ),
    )
