"""Delimited text and worksheets, both brought to one form: numbered lines of tab-separated cells."""

import csv
import datetime
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import SEEK_END
from itertools import chain
from unicodedata import normalize

from charset_normalizer import from_bytes
from python_calamine import CalamineSheet, CalamineWorkbook, CellError

from ordiflow.io.limits import check_limit
from ordiflow.io.source import ZIP, Content, Source, reading
from ordiflow.model.errors import InputError, some, suggestion

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_QUOTED = re.compile(r'"[^"]*"')
_BREAKS = str.maketrans("\t\r\n", "   ")
_CONTENT = re.compile(r"\S")


@dataclass(frozen=True)
class Lines:
    """The lines that hold anything, without their quotes."""

    name: str
    texts: list[str]
    numbers: list[int]
    # As in the file; empty for a worksheet.
    separator: str = "\t"

    def take(self, positions: "list[int] | range") -> "Lines":
        return replace(
            self, texts=[self.texts[i] for i in positions], numbers=[self.numbers[i] for i in positions]
        )

    def place(self, position: int) -> str:
        return f"{self.name}, {'line' if self.separator else 'row'} {self.numbers[position]}"


def read_lines(source: Source, content: Content) -> Lines:
    if is_workbook(content):
        name, rows = _worksheet(source, content)
        separator = ""
    else:
        name, texts = source.name, read_text(source, content).split("\n")
        separator = _separator(texts)
        rows = _records(name, texts, separator)
    # macOS writes an accent as a character of its own.
    filled = {number: normalize("NFC", text) for number, text in rows if _CONTENT.search(text)}
    if not filled:
        raise InputError(f"{name}: is empty. Export it again.")
    return Lines(name, list(filled.values()), list(filled), separator)


def read_text(source: Source, content: Content) -> str:
    check_limit(source.name, "unpacked bytes", content.file.seek(0, SEEK_END))
    content.file.seek(0)
    possible = from_bytes(content.file.read(), cp_isolation=_ENCODINGS, threshold=100)
    # The library ranks by how much the text looks like prose, which says little about a table.
    decoded = min(possible, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(
            f"{source.name}: is not text, nor a format that is read here. Save it as UTF-8 text "
            "(from R, with write.csv or ape::write.tree)."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _separator(texts: list[str]) -> str:
    """That which cuts the most lines into equally many cells.

    `csv.Sniffer` needs nine lines in ten to agree, so a title or a ragged row defeats it.
    """
    ends = texts[:50] + texts[50:][-50:]
    sample = [_QUOTED.sub("", text) for text in ends if text.strip() and not text.startswith("# ")]

    def agreement(separator: str) -> int:
        counts = Counter(count for text in sample if (count := text.count(separator)))
        common = 3 * counts.total() >= len(sample)
        return max((counts[count] + counts[count - 1] for count in counts), default=0) * common

    best = max("\t;,", key=agreement)
    return " " if not agreement(best) and agreement(" ") else best


def _records(name: str, texts: list[str], separator: str) -> Iterator[tuple[int, str]]:
    numbered = enumerate(texts, start=1)

    def tabbed(text: str) -> str:
        if separator == " ":
            return re.sub(r"\s+", "\t", text.rstrip())
        return text if separator == "\t" else text.replace("\t", " ").replace(separator, "\t")

    def cells(lines: Iterator[str], strict: bool = False) -> list[str]:
        ended = (line + "\n" for line in lines)
        return next(csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict))

    for number, text in numbered:
        if '"' not in text:
            yield number, tabbed(text.lstrip() if separator == " " else text)
            continue
        # R quotes only the id, so the long run of numbers after the last quote needs no parser.
        cut = text.find(separator, text.rfind('"'))
        head, tail = (text, "") if cut < 0 else (text[:cut], text[cut:])
        try:
            quoted = cells(iter([head]))
            if quoted[-1].endswith("\n"):
                quoted, tail = cells(chain([text], (later for _, later in numbered)), strict=True), ""
        except csv.Error:
            raise InputError(f"{name}, line {number}: a quote is never closed. Close or remove it.") from None
        yield number, "\t".join(cell.translate(_BREAKS) for cell in quoted) + tabbed(tail)


def is_workbook(content: Content) -> bool:
    return content.head().startswith((ZIP, _OLD_EXCEL))


def sheet_names(source: Source) -> list[str]:
    """There are none in a file that is not a workbook."""
    with source.open() as content, reading(source.name, "a workbook"):
        return CalamineWorkbook.from_filelike(content.file).sheet_names if is_workbook(content) else []


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _worksheet(source: Source, content: Content) -> tuple[str, Iterator[tuple[int, str]]]:
    with reading(source.name, "a workbook"):
        book = CalamineWorkbook.from_filelike(content.file)
        sheet = _chosen_sheet(source, book)
        rows = _sheet(book, sheet).to_python(skip_empty_area=False, preserve_errors=True)
    texts = ("\t".join(map(_as_shown, row)) for row in rows)
    return f"{source.name}, sheet '{sheet}'", enumerate(texts, start=1)


def _chosen_sheet(source: Source, book: CalamineWorkbook) -> str:
    if "sheet" in source.options:
        sheet = str(source.options["sheet"])
        if sheet not in book.sheet_names:
            raise InputError(f"{source.name}: has no sheet '{sheet}'. {suggestion(sheet, book.sheet_names)}")
        return sheet
    # A sheet of notes has one column.
    filled = [name for name in book.sheet_names if _sheet(book, name).width > 1]
    if len(filled) > 1:
        raise InputError(
            f"{source.name}: has the sheets {some(filled, 20)}. Name one with `sheet:` (for init, --sheet)."
        )
    return (filled or book.sheet_names)[0]


def _as_shown(value: object) -> str:
    """A spreadsheet holds the id 1 as 1.0."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value).translate(_BREAKS)
