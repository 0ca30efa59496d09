"""The rectangle of cells in a file as people save it: among titles, comments, notes and stray separators."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat, takewhile
from statistics import mode

from ordiflow.io.text.lines import Lines
from ordiflow.io.text.numbers import MISSING, is_number
from ordiflow.model.errors import InputError, require_known, some

# The header is sought among this many lines, by this many cells of each.
_LINES_SEARCHED, _CELLS_SEARCHED = 200, 60
FOOTNOTE = re.compile(r"(\W|[^\t]*: )[^\t]*\s*")
_ID_NAME = re.compile(
    r"#?(sample|site|plot|relev[eé]|quadrat|station|specimen|run|library|feature|otu|asv|gene|row)?"
    r"[\W_]*(id|name|no|nr|number|code)?\.?",
    re.IGNORECASE,
)
ROW_NUMBER = re.compile(
    r"|#|id|ix|idx|index|n°|(row|line|serial|s|sl|sr|lfd)?[\W_]*(no|nr|num|number)\.?|row([\W_]*id)?|line|serial"
    r"|\.\.\.1|unnamed: 0",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Grid:
    """A header, and lines that each have as many cells as it has."""

    header: list[str]
    body: Lines
    # Where the header is in the file.
    header_line: int
    # The cells of the line above it.
    above: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.body.name

    def row(self, position: int) -> list[str]:
        return split_cells(self.body.texts[position])

    def columns(self, positions: Iterable[int]) -> dict[int, list[str]]:
        columns: dict[int, list[str]] = {position: [] for position in positions}
        reach = max(columns, default=-1) + 1
        for text in self.body.texts if columns else ():
            cells = text.split("\t", reach)
            for position, column in columns.items():
                column.append(cells[position].strip())
        return columns

    def all_columns(self) -> dict[int, list[str]]:
        cells, width = list(map(str.strip, "\t".join(self.body.texts).split("\t"))), len(self.header)
        return {position: cells[position::width] for position in range(width)}

    def column(self, position: int) -> list[str]:
        if position == 0:
            return [text.partition("\t")[0].strip() for text in self.body.texts]
        if position == len(self.header) - 1:
            return [text[text.rfind("\t") + 1 :].strip() for text in self.body.texts]
        return self.columns([position])[position]

    def position(self, column: str, key: str) -> int:
        """Where the column is that the option `key` names."""
        if column in self.header and column not in self.labels:
            raise InputError(self.repeated(column))
        require_known(column, self.labels, f"{self.name}: `{key}` names '{column}', which is not a column.")
        return self.labels.index(column)

    @cached_property
    def labels(self) -> list[str]:
        """A name of its own for each column. Those that share one, or have none, go by their number."""
        uses = Counter(self.header)
        return [
            name if name and uses[name] == 1 else f"{name or 'column'}_{i + 1}"
            for i, name in enumerate(self.header)
        ]

    def repeated(self, column: str) -> str:
        """What to say to whoever uses a name that several columns have."""
        labels = [label for label, name in zip(self.labels, self.header, strict=True) if name == column]
        return (
            f"{self.name}, header: duplicate columns: '{column}'. Rename one, or call them {some(labels)}, "
            "by their places."
        )

    def counts_rows(self, position: int, cells: Sequence[str]) -> bool:
        """Whether this column only numbers the rows, as 'Idx' does, even if they were since sorted."""
        return bool(ROW_NUMBER.fullmatch(self.header[position])) and is_running_number(cells)

    def merged_columns(self) -> list[int]:
        """Those in which one number of a worksheet stands in several rows."""
        return sorted({column for row, column in self.body.merged if row > self.header_line})

    def under(self, header: Sequence[str]) -> "Grid":
        """For a file with no header: what was taken for it becomes the first row."""
        texts, numbers = ["\t".join(self.header), *self.body.texts], [self.header_line, *self.body.numbers]
        return Grid(list(header), replace(self.body, texts=texts, numbers=numbers), 0)

    def first_column(self) -> int:
        """Where ids are by default: past empty columns, and past the row numbers that R and pandas add."""
        first = next(i for i, name in enumerate(self.header) if name or any(self.column(i)))
        cells = [] if self.header[first] or first + 1 == len(self.header) else self.column(first)
        if not (cells and is_running_number(cells) and cells == sorted(cells, key=int)):
            return first
        following = self.column(first + 1)
        named = is_id_name(self.header[first + 1]) or not any(map(is_number, following))
        return first + 1 if named and len(set(following)) == len(following) else first


def split_cells(text: str) -> list[str]:
    return [cell.strip() for cell in text.split("\t")]


def padded(text: str, width: int) -> str:
    """A line with empty cells at its end, up to this many."""
    return text.rstrip() + "\t" * (width - text.rstrip().count("\t") - 1)


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name)) and any(map(str.isalpha, name))


def is_running_number(cells: Collection[str]) -> bool:
    """Whether they are 1 to n, or 0 to n - 1, in any order."""
    if not all(map(str.isdigit, cells)):
        return False
    return any(set(cells) == set(map(str, range(start, start + len(cells)))) for start in (0, 1))


def find_grid(lines: Lines) -> Grid:
    start = _header_position(lines)
    header = split_cells(lines.texts[start].removeprefix("# "))
    body = lines.take(slice(start + 1, None))
    if min(body.texts, default="") < "$":  # if not, none begins with #
        body = body.take([i for i, text in enumerate(body.texts) if not _is_comment(text, len(header))])
    while body.texts and len(header) > 1 and FOOTNOTE.fullmatch(body.texts[-1].rstrip()):
        body = body.take(slice(-1))
    if not body.texts:
        raise InputError(f"{lines.place(start)}: no rows follow this header. Export the whole table.")
    tabs = list(map(str.count, body.texts, repeat("\t")))
    is_even = tabs.count(tabs[0]) == len(tabs)
    header = _fitted(header, body, (tabs[0] if is_even else mode(tabs)) + 1)
    if not is_even or tabs[0] + 1 != len(header):
        body = replace(body, texts=[_trimmed(body, i, len(header)) for i in range(len(tabs))])
    above = split_cells(lines.texts[start - 1]) if start else ()
    return Grid(header, body, lines.numbers[start], tuple(above))


def _is_comment(text: str, width: int) -> bool:
    """A full row stays, since an id may begin with #."""
    return text.lstrip(" ").startswith("#") and (text.count("\t") + 1 < width or "\t" not in text.rstrip())


def _header_position(lines: Lines) -> int:
    """The first line that is about as full as the table is wide, or a better one right below it."""
    heads = [text.split("\t", _CELLS_SEARCHED)[:_CELLS_SEARCHED] for text in lines.texts[:_LINES_SEARCHED]]
    rows = [[cell.strip() for cell in cells] for cells in heads]
    filled = [sum(map(bool, cells)) for cells in rows]
    width = Counter(len(cells) for cells in rows if len(cells) > 1).most_common(1) or [(1, 0)]
    full = min(max(filled), width[0][0])

    def has_numbers(i: int) -> bool:
        return i < len(rows) and any(map(is_number, rows[i][1:]))

    def may_be_header(i: int) -> bool:
        if rows[i][0].startswith(("# ", "##")) and not (len(rows[i]) >= full and has_numbers(i + 1)):
            return False
        return 2 * (filled[i] + (not rows[i][0])) > full

    candidates = [i for i in range(len(rows)) if may_be_header(i)] or [0]
    wordy = [candidates[0], *takewhile(lambda i: not has_numbers(i), candidates[1:])]
    if len(wordy) == len(candidates):
        return max(wordy[:3], key=lambda i: is_id_name(rows[i][0]))

    def merit(i: int) -> tuple[int, bool, bool]:
        """Of several lines above the numbers, those with groups or units repeat themselves."""
        names = set(rows[i][len(rows[i]) >= full :]) - MISSING
        return len(names), is_id_name(rows[i][0]), not rows[i][0].startswith("#")

    return max(wordy, key=merit)


def _fitted(header: list[str], body: Lines, usual: int) -> list[str]:
    first = split_cells(body.texts[0])
    # A header that does name the ids has lost some other name, and which one cannot be known.
    names_ids = is_id_name(header[0]) and not is_number(first[0]) and all(map(is_number, first[1:2]))
    last_cells = (text.rpartition("\t")[2].strip() for text in body.texts)
    if usual == len(header) + 1 and not names_ids and any(last_cells):
        return ["", *header]  # as R's write.table leaves it
    while len(header) > usual and not header[-1]:
        header = header[:-1]
    return header


def _trimmed(body: Lines, position: int, width: int) -> str:
    if body.texts[position].count("\t") + 1 == width:
        return body.texts[position]
    cells = split_cells(body.texts[position])
    if len(cells) < width or any(cells[width:]):
        raise InputError(
            f"{body.place(position)}: the row '{cells[0][:60]}' has {len(cells)} cells, but the header has "
            f"{width}. Give every row one cell for each column, and quote text that holds the separator."
        )
    return "\t".join(cells[:width])
