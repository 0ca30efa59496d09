"""The panels' legends, taken out of their charts so that equal ones are shown once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from ordiflow.charts.names import text_width
from ordiflow.charts.room import FONT_SIZE
from ordiflow.report.paper.pictures import moved, numbers, text, with_role
from ordiflow.report.paper.specs import RAMP_LENGTH, RAMP_THICKNESS

LINE = 13
_SYMBOL, _BASELINE, _ENTRY_GAP, _LEGEND_GAP = 5, 10, 8, 16
_BOLD = 1.1


@dataclass(frozen=True)
class Block:
    """Something drawn from its top left corner."""

    parts: Sequence[Element]
    width: float
    height: float


@dataclass
class Legend:
    title: str
    # By what makes an entry the same as another: its words, colours and symbol.
    entries: dict[tuple[str | None, ...], Block]
    # The positions of the panels that it explains.
    panels: set[int] = field(default_factory=set)


def legends_in(svg: Element, panel: int) -> Iterator[Legend]:
    for legend in with_role(svg, "legend"):
        title = " ".join(_words(each) for each in with_role(legend, "legend-title"))
        (entries,) = with_role(legend, "legend-entry")
        if with_role(entries, "legend-symbol"):
            symbols, labels = (with_role(entries, f"legend-{part}") for part in ("symbol", "label"))
            # The symbols' shape matters only where it tells the entries apart.
            shaped = len({symbol[0].get("d") for symbol in symbols}) > 1
            items = dict(_entry(*pair, shaped) for pair in zip(symbols, labels, strict=True))
            yield Legend(title, items, {panel})
        elif with_role(entries, "legend-label"):
            yield Legend(title, dict([_ramp(entries[0], svg)]), {panel})


def _words(element: Element) -> str:
    return " ".join(element.itertext()).strip()


def _entry(symbol: Element, label: Element, shaped: bool) -> tuple[tuple[str | None, ...], Block]:
    (path,), words = symbol, _words(label)
    # A symbol's path starts at its edge, and a line reaches further than a dot.
    reach = max(abs(numbers(path.attrib["d"])[0]), _SYMBOL)
    path.set("transform", f"translate({reach},{LINE / 2})")
    shape = path.get("d") if shaped else None
    colour = path.get("stroke") if path.get("fill") in (None, "transparent") else path.get("fill")
    block = Block([path, text(words, 2 * reach + 3, _BASELINE)], 2 * reach + 3 + text_width(words), LINE)
    return (words, colour, shape, path.get("stroke-dasharray")), block


def _ramp(ramp: Element, svg: Element) -> tuple[tuple[str | None, ...], Block]:
    fills = {path.get("fill") for path in ramp.iter("path")}
    gradients = [each for each in svg.iter("linearGradient") if f"url(#{each.get('id')})" in fills]
    definitions = Element("defs")
    definitions.extend(gradients)
    colours = [stop.get("stop-color") for gradient in gradients for stop in gradient]
    top = (LINE - RAMP_THICKNESS) / 2
    block = Block([definitions, moved(ramp, 0, top)], RAMP_LENGTH + 6, top + RAMP_THICKNESS + FONT_SIZE + 3)
    return (_words(ramp), *colours), block


def shared(legends: Iterable[Legend]) -> list[Legend]:
    """Without those that another holds whole."""
    kept: list[Legend] = []
    for legend in legends:
        for other in kept:
            fewer, more = sorted([legend.entries, other.entries], key=len)
            if legend.title == other.title and fewer.keys() <= more.keys():
                other.entries, other.panels = more, other.panels | legend.panels
                break
        else:
            kept.append(legend)
    return kept


def in_rows(legends: Sequence[Legend], width: float) -> Block:
    """Side by side while they fit, each with its title before it."""
    return _flow([_row(legend, width) for legend in legends], width, _LEGEND_GAP)


def in_column(legends: Sequence[Legend]) -> Block:
    """One below the other, each with its title above it."""
    blocks = [_flow([*_title(legend), *legend.entries.values()], 0, 0) for legend in legends]
    return _flow([Block(block.parts, block.width, block.height + LINE / 2) for block in blocks], 0, 0)


def _title(legend: Legend) -> list[Block]:
    title = Block([text(legend.title, 0, _BASELINE, bold=True)], _BOLD * text_width(legend.title), LINE)
    return [title] if legend.title else []


def _row(legend: Legend, width: float) -> Block:
    title, entries = _title(legend), list(legend.entries.values())
    line = _flow([*title, *entries], float("inf"), _ENTRY_GAP)
    if line.width <= width:
        return line
    # Too long for one line: in columns, as even as they can be.
    room = width - sum(block.width + _ENTRY_GAP for block in title if block.width < width / 3)
    widest = max(entry.width for entry in entries)
    lines = -(-len(entries) // max((room + _ENTRY_GAP) // (widest + _ENTRY_GAP), 1))
    across = -(-len(entries) // lines)
    cells = [Block(entry.parts, widest, entry.height) for entry in entries]
    return _flow([*title, _flow(cells, across * (widest + _ENTRY_GAP) - 1, _ENTRY_GAP)], width, _ENTRY_GAP)


def _flow(blocks: Sequence[Block], width: float, gap: float) -> Block:
    """Like words in a paragraph."""
    parts, x, y, right, bottom = [], 0.0, 0.0, 0.0, 0.0
    for block in blocks:
        if x and x + block.width > width:
            x, y = 0, bottom
        parts.append(moved(block.parts, x, y))
        right, bottom = max(right, x + block.width), max(bottom, y + block.height)
        x += block.width + gap
    return Block(parts, right, bottom)
