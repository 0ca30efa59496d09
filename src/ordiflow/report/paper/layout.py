"""Panels in a grid, with their plotting areas aligned.

Axes take a room that is known only once they are drawn. So the panels are drawn, measured and drawn again,
until the margins that they were given hold them.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

import numpy as np

from ordiflow.charts.names import text_width
from ordiflow.charts.room import FONT_SIZE, Domain, Room
from ordiflow.model.errors import InputError
from ordiflow.report.document import Figure
from ordiflow.report.paper import legends, pictures, specs
from ordiflow.report.paper.legends import LINE, Block, Legend
from ordiflow.report.paper.pictures import Picture

_EDGE, _GAP, _LEGEND_GAP = 1, 12, 5
_LETTER_SIZE, _LETTER_ROOM = FONT_SIZE * 8 / 7, 14
# A wider margin, as of long names, comes out of its own panel and not out of the whole column.
_WIDEST_ALIGNED = 60
_SMALLEST = 30
_MOST_ROUNDS = 8
# Panels in the same units share a scale unless that would shrink one of them by more than this.
_MOST_SHRUNK = 2.5


class NoRoomError(InputError):
    def __init__(self, letter: str, remedy: str) -> None:
        super().__init__(f"{f'panel {letter}' if letter else 'the panel'} has no room. {remedy}")


_WIDEN = "Raise `width`, or lower `columns` or `font_size`."


@dataclass(frozen=True)
class Panel:
    figure: Figure
    letter: str = ""
    title: str = ""
    # Lines of text above the plot.
    notes: Sequence[str] = ()
    # How many columns it takes.
    span: int = 1


@dataclass(frozen=True)
class Sheet:
    parts: Sequence[Element]
    width: float
    height: float
    # Each panel's figure, as it was drawn in the end.
    figures: Sequence[Figure]


@dataclass
class _Cell:
    panel: Panel
    number: int
    row: int
    columns: range
    figure: Figure = field(init=False)
    picture: Picture = field(init=False)
    # The plotting area as the chart came, and as it was last asked for.
    natural: tuple[float, float] | None = None
    room: Room | None = None
    # The widest margins so far. They only grow, so that the rounds come to an end.
    left: float = 0
    right: float = 0
    # Where the plotting area starts.
    x: float = 0

    def draw(self, room: Room) -> None:
        """A chart of several views has fixed gaps, and so may need a second try."""
        if room == self.room:
            return
        self.room = asked = room
        for _ in range(3):
            self.picture = pictures.measured(self._chart(asked)[0], f"panel{self.number}-")
            missed = room.width - self.picture.width
            short = 0 if room.height is None else room.height - self.picture.height
            # A chart may stay lower than its room. One that draws itself may also stay narrower.
            if self.panel.figure.redraw:
                missed, short = min(missed, 0), 0
            elif short > _GAP * 4:
                short = 0
            if max(abs(missed), abs(short)) < 0.5:
                break
            height = None if asked.height is None else max(asked.height + short, 1)
            asked = Room(max(asked.width + missed, _SMALLEST / 2), height, room.domain)
        self.left, self.right = max(self.left, self.picture.left), max(self.right, self.picture.right)

    def legends(self, room: Room) -> list[Legend]:
        _, source = self._chart(room)
        drawing = None if source is None else pictures.drawn(source, f"legend{self.number}-")
        return [] if drawing is None else list(legends.legends_in(drawing, self.number))

    def _chart(self, room: Room) -> tuple[specs.Spec, specs.Spec | None]:
        redraw = self.panel.figure.redraw
        self.figure = redraw(room) if redraw else self.panel.figure
        chart = specs.for_print(self.figure.chart)
        with_legends = specs.take_legends(chart)
        if not redraw:
            if self.natural is None:
                first = pictures.measured(chart, "")
                self.natural = first.width, first.height
            specs.stretch(chart, room, self.natural)
        return chart, with_legends

    def heading(self, start: float) -> list[tuple[str, bool]]:
        """The lines above the plot, and whether each is bold."""
        width = self.x + self.picture.width + self.right - start
        title = [(line, True) for line in _wrapped(self.panel.title, width / 1.1)]
        together = "; ".join(self.panel.notes)
        notes = [together] if text_width(together) <= width else self.panel.notes
        return title + [(line, False) for note in notes for line in _wrapped(note, width)]


def _wrapped(words: str, width: float) -> list[str]:
    lines: list[str] = []
    for word in filter(None, words.split(" ")):
        if lines and text_width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def arrange(
    panels: Sequence[Panel],
    width: float,
    shares: Sequence[float],
    height: float | None = None,
    legend: str = "bottom",
) -> Sheet:
    """`shares` are the columns' relative widths, and `legend` is bottom, right or none."""
    cells = list(_cells(panels, len(shares)))
    guesses = [Room(max(width * len(cell.columns) / len(shares) - 50, _SMALLEST)) for cell in cells]
    found = (each for cell, room in zip(cells, guesses, strict=True) for each in cell.legends(room))
    keys = [] if legend == "none" else legends.shared(found)
    beside = legends.in_column(keys if legend == "right" else [])
    grid_width = width - (beside.width + _GAP) if beside.width else width
    grid = _Grid(cells, grid_width, shares, [] if beside.width else keys)
    for cell, room in zip(cells, guesses, strict=True):
        cell.draw(room)
    grid.settle(height)
    parts, bottom = grid.parts()
    top = grid.tops[0]
    parts.append(pictures.moved(beside.parts, width - beside.width - _EDGE, top - 3))
    return Sheet(parts, width, max(height or bottom, top + beside.height), [cell.figure for cell in cells])


def _cells(panels: Sequence[Panel], columns: int) -> Iterator[_Cell]:
    row = column = 0
    for number, panel in enumerate(panels):
        span = min(panel.span, columns)
        if column + span > columns:
            row, column = row + 1, 0
        yield _Cell(panel, number, row, range(column, column + span))
        column += span


class _Grid:
    def __init__(self, cells: list[_Cell], width: float, shares: Sequence[float], keys: list[Legend]) -> None:
        self.cells, self.width, self.shares, self.keys = cells, width, np.array(shares, dtype=float), keys
        self.rows = [[cell for cell in cells if cell.row == row] for row in range(cells[-1].row + 1)]
        # Where each column starts and ends, margins included, and where each row's plotting areas start.
        self.starts = self.ends = np.zeros(len(shares))
        self.tops: list[float] = []

    def settle(self, height: float | None) -> None:
        for cell, width in zip(self.cells, self._widths(), strict=True):
            cell.draw(Room(width))
        own = np.array([max(cell.picture.height for cell in row) for row in self.rows])
        heights = self._heights(own, height)
        self._fill(heights, [None] * len(self.cells))
        domains = self._shared_domains()
        for _ in range(_MOST_ROUNDS):
            before = [cell.room for cell in self.cells]
            self._fill(self._heights(own, height), domains)
            if before == [cell.room for cell in self.cells]:
                break
        for cell in self.cells:
            if cell.x + cell.picture.width + cell.picture.right > self.ends[cell.columns[-1]] + 1.5:
                raise NoRoomError(cell.panel.letter, _WIDEN)
        if height is not None and self.parts()[1] > height + 1:
            raise InputError("the panels need more than the figure's `height`. Raise it, or leave it out.")

    def _fill(self, heights: np.ndarray, domains: Sequence[Domain | None]) -> None:
        for cell, width, domain in zip(self.cells, self._widths(), domains, strict=True):
            cell.draw(Room(width, float(heights[cell.row]), domain))

    def _widths(self) -> list[float]:
        """Of the plotting areas, which share what the margins leave. Also sets where each one starts."""
        lefts, rights = np.zeros((2, len(self.shares)))
        for cell in self.cells:
            first, last = cell.columns[0], cell.columns[-1]
            lefts[first] = max(lefts[first], cell.left * (cell.left <= _WIDEST_ALIGNED))
            rights[last] = max(rights[last], cell.right * (cell.right <= _WIDEST_ALIGNED))
        free = self.width - 2 * _EDGE - _GAP * (len(lefts) - 1) - lefts.sum() - rights.sum()
        columns = lefts + rights + free * self.shares / self.shares.sum()
        self.ends = _EDGE + np.cumsum(columns + _GAP) - _GAP
        self.starts = self.ends - columns
        widths = []
        for cell in self.cells:
            first, last = cell.columns[0], cell.columns[-1]
            cell.x = self.starts[first] + max(lefts[first], cell.left)
            widths.append(float(np.floor(self.ends[last] - max(rights[last], cell.right) - cell.x + 1e-6)))
            if widths[-1] < _SMALLEST:
                raise NoRoomError(cell.panel.letter, _WIDEN)
        return widths

    def _heights(self, own: np.ndarray, whole: float | None) -> np.ndarray:
        """Of the rows' plotting areas: their own, or in that proportion if the figure has a height."""
        if whole is None:
            return np.asarray(own.round())
        taken = self.parts()[1] - sum(max(cell.picture.height for cell in row) for row in self.rows)
        heights = np.floor(own * (whole - taken) / own.sum())
        if heights.min() < _SMALLEST:
            raise NoRoomError(self.rows[heights.argmin()][0].panel.letter, "Raise `height`, or leave it out.")
        return np.asarray(heights)

    def _shared_domains(self) -> list[Domain | None]:
        alike = defaultdict(list)
        for cell in self.cells:
            if extent := cell.figure.extent:
                size = cell.picture.width, cell.picture.height
                alike[extent.units, size].append((cell.number, extent.domain))
        shared: dict[int, Domain] = {}
        for members in alike.values():
            left, right, bottom, top = np.array([domain for _, domain in members]).T
            union = float(left.min()), float(right.max()), float(bottom.min()), float(top.max())
            wider = (union[1] - union[0]) / (right - left).min()
            taller = (union[3] - union[2]) / (top - bottom).min()
            if len(members) > 1 and max(wider, taller) <= _MOST_SHRUNK:
                shared |= {number: union for number, _ in members}
        return [shared.get(cell.number) for cell in self.cells]

    def parts(self) -> tuple[list[Element], float]:
        """All that is drawn, and where it ends."""
        parts: list[Element] = []
        y, self.tops = float(_EDGE), []
        for number, row in enumerate(self.rows):
            headings = [self._heading(cell, y) for cell in row]
            top = y + max(block.height + cell.picture.top for block, cell in zip(headings, row, strict=True))
            parts += [part for block in headings for part in block.parts]
            parts += [cell.picture.at(cell.x, top) for cell in row]
            self.tops.append(top)
            # Under each column, where the next legend may start.
            floor = np.full(len(self.shares), top)
            for cell in row:
                floor[cell.columns] = top + cell.picture.height + cell.picture.bottom
            for columns, block, x in self._legends_under(number):
                start = floor[columns].max() + _LEGEND_GAP
                parts.append(pictures.moved(block.parts, x, start))
                floor[columns] = start + block.height
            y = floor.max() + _GAP
        return parts, y - _GAP + _EDGE

    def _heading(self, cell: _Cell, y: float) -> Block:
        corner, letter = self.starts[cell.columns[0]], cell.panel.letter
        start = max(min(cell.x, corner + _WIDEST_ALIGNED), corner + _LETTER_ROOM * bool(letter))
        lines, baseline = cell.heading(start), y + FONT_SIZE - 1
        parts = [pictures.text(letter, corner, baseline, bold=True, size=_LETTER_SIZE)] if letter else []
        parts += [
            pictures.text(line, start, baseline + i * LINE, bold=bold) for i, (line, bold) in enumerate(lines)
        ]
        return Block(parts, 0, LINE * max(len(lines), bool(letter)))

    def _legends_under(self, row: int) -> Iterator[tuple[slice, Block, float]]:
        """A legend goes under the last row that needs it, across the panels that do."""
        groups = defaultdict(list)
        for legend in self.keys:
            users = [self.cells[number] for number in legend.panels]
            if max(cell.row for cell in users) == row:
                first, last = min(c.columns[0] for c in users), max(c.columns[-1] for c in users)
                groups[first, last].append(legend)
        for (first, last), group in sorted(groups.items(), key=lambda item: item[0][1] - item[0][0]):
            start, end = self.starts[first], self.ends[last]
            block = legends.in_rows(group, end - start)
            inner = min((cell.x for cell in self.rows[row] if cell.columns[0] == first), default=start)
            x = max(min((inner + end - block.width) / 2, end - block.width), start)
            yield slice(first, last + 1), block, x
