"""The exported file that shows a figure in a report."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import vl_convert

from ordiflow.report.document import Figure

_HEAVY_BYTES = 300_000
_BLANK = '<svg xmlns="http://www.w3.org/2000/svg" width="4" height="3"/>'


@dataclass(frozen=True)
class Picture:
    # Of the SVG, within the figures folder.
    path: Path
    # In CSS pixels.
    width: int
    height: int
    # It has thousands of marks, and would make a report large and slow.
    is_heavy: bool


def picture(folder: Path, figure: Figure) -> Picture:
    path = _svg_path(figure)
    drawing = (folder / path).read_bytes()
    width, height = re.findall(rb' (?:width|height)="([\d.]+)"', drawing[:500])[:2]
    return Picture(path, round(float(width)), round(float(height)), len(drawing) > _HEAVY_BYTES)


@cache
def thumbnail(folder: Path, figure: Figure | None, scale: float = 1) -> bytes:
    """A PNG for the screen."""
    drawing = (folder / _svg_path(figure)).read_text("utf-8") if figure else _BLANK
    return vl_convert.svg_to_png(drawing, scale=scale)


def _svg_path(figure: Figure) -> Path:
    return Path(figure.kind, figure.analysis, f"{figure.name}.svg")
