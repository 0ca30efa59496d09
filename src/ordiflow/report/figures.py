"""Figures as files: SVG, PNG and the data behind them."""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import altair as alt
import vl_convert

from ordiflow.charts.style import THEME
from ordiflow.io.atomic import write_bytes, write_text
from ordiflow.io.tsv import frame_lines
from ordiflow.model.errors import InputError, some
from ordiflow.report.document import Figure
from ordiflow.report.vega import Drawer

_DPI = 300
# vl-convert takes a pixel for 1/72 inch; browsers and the PDF take it for 1/96.
_SCALE = 72 / 96
# Vega fails on a title that names a member of every JavaScript object. A space after it does no harm.
_FATAL_TITLE = re.compile(
    r'("title":"(?:constructor|valueOf|to(?:Locale)?String|hasOwnProperty|isPrototypeOf|propertyIsEnumerable'
    r'|__\w+__))"'
)
# Control characters, as JSON writes them, abort vl-convert. Group 1 steps over an escaped backslash.
_NOT_XML = re.compile(r"(\\\\)|\\(?:u00[01][0-9a-f]|ufff[ef]|[bf])")


def spec(chart: alt.TopLevelMixin) -> str:
    """The chart as themed Vega-Lite, in JSON."""
    # These are plain JSON already, and Altair would take longer to walk them than Vega to draw them.
    plain = {key: value for key in ("datasets", "usermeta") if (value := chart[key]) is not alt.Undefined}
    whole = chart.to_dict(validate=False, ignore=list(plain))
    plain["datasets"] = whole.get("datasets", {}) | plain.get("datasets", {})
    source = json.dumps(whole | plain | {"config": THEME}, separators=(",", ":"))
    return _FATAL_TITLE.sub(r'\1 "', _NOT_XML.sub(lambda found: found[1] or " ", source))


@cache
def source_of(figure: Figure) -> str:
    """Its files and the HTML page both need it."""
    return spec(figure.chart)


def export(figures: Sequence[Figure], folder: Path, drawer: Drawer) -> list[Path]:
    """The figures' files. Those that would not change are left alone."""
    folder.mkdir(parents=True, exist_ok=True)
    files, outdated = [], {}
    for figure in figures:
        place = folder / figure.kind / figure.analysis
        svg, png, tsv = (place / f"{figure.name}.{suffix}" for suffix in ("svg", "png", "tsv"))
        if (taken := [file for file in (svg, png, tsv) if file.exists()]) and not _is_ours(svg):
            raise InputError(
                f"a figure would replace {some(taken)}, which ordiflow did not write. Move it away."
            )
        source = source_of(figure)
        if not (png.exists() and svg.read_bytes().endswith(_stamp(source).encode())):
            outdated[svg] = source
        files += [svg, png, tsv]
    # The SVG is written first, as it marks the others as ours.
    for (svg, source), drawing in zip(outdated.items(), drawer(list(outdated.values())), strict=False):
        svg.with_suffix(".png").unlink(missing_ok=True)
        write_text(svg, drawing + _stamp(source))
        write_bytes(svg.with_suffix(".png"), vl_convert.svg_to_png(drawing, scale=_SCALE, ppi=_DPI))
    for figure, tsv in zip(figures, files[2::3], strict=True):
        table = "".join(frame_lines(figure.data)).encode()
        if not tsv.exists() or tsv.read_bytes() != table:
            write_bytes(tsv, table)
    return files


def _stamp(source: str) -> str:
    """Ends an SVG: a digest of what it was drawn from."""
    digest = hashlib.sha256(f"{vl_convert.get_vega_version()} {_DPI} {source}".encode()).hexdigest()
    return f"<!-- {digest} -->\n"


def _is_ours(svg: Path) -> bool:
    return svg.exists() and bool(re.search(rb"<!-- [0-9a-f]{64} -->\n$", svg.read_bytes()[-80:]))
