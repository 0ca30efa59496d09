"""The exported file that shows a figure in a report."""

import re
from dataclasses import dataclass
from pathlib import Path

import vl_convert

from ordiflow.report.document import Figure

# A drawing with thousands of marks is lighter, and quicker to show, as pixels.
HEAVY_BYTES = 400_000
_BLANK = '<svg xmlns="http://www.w3.org/2000/svg" width="4" height="3"/>'


@dataclass(frozen=True)
class Picture:
    # Within the figures folder.
    path: Path
    # In CSS pixels.
    width: int
    height: int


def picture(folder: Path, figure: Figure) -> Picture:
    path = _svg_path(figure)
    drawing = (folder / path).read_bytes()
    width, height = re.findall(rb' (?:width|height)="([\d.]+)"', drawing[:500])[:2]
    if len(drawing) > HEAVY_BYTES:
        path = path.with_suffix(".png")
    return Picture(path, round(float(width)), round(float(height)))


def thumbnail(folder: Path, figure: Figure | None) -> bytes:
    """A PNG for the index, at the screen's resolution."""
    return vl_convert.svg_to_png((folder / _svg_path(figure)).read_text("utf-8") if figure else _BLANK)


def _svg_path(figure: Figure) -> Path:
    return Path(figure.kind, figure.analysis, f"{figure.name}.svg")
