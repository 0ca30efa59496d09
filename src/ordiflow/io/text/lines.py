"""Delimited text and worksheets, both brought to one form: numbered lines of tab-separated cells."""

import csv
import datetime
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from io import SEEK_END
from itertools import chain, compress
from typing import Any
from unicodedata import normalize

import pandas as pd
from bs4 import UnicodeDammit
from python_calamine import CalamineSheet, CalamineWorkbook, CellError

from ordiflow.io.frames import BREAKS, declared_factors, frame_as_text
from ordiflow.io.limits import check_limit
from ordiflow.io.rds import Phyloseq, is_from_r, read_rds
from ordiflow.io.source import ZIP, Content, Source, reading
from ordiflow.model.errors import InputError, require_known, some

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_QUOTED = re.compile(r'"[^"]*"')


@dataclass(frozen=True)
class Lines:
    """The lines that hold anything, without their quotes."""

    name: str
    texts: list[str]
    numbers: Sequence[int]
    # As in the file; empty for a worksheet.
    separator: str = "\t"
    # The categories that a data frame declares, as the config's `factors` would.
    factors: Mapping[str, list[str]] = field(default_factory=dict)
    # In a worksheet: the first row's number, and the column, of each number that is merged over several rows.
    merged: Sequence[tuple[int, int]] = ()

    def take(self, positions: list[int] | slice) -> "Lines":
        if isinstance(positions, slice):
            return replace(self, texts=self.texts[positions], numbers=self.numbers[positions])
        return replace(
            self, texts=[self.texts[i] for i in positions], numbers=[self.numbers[i] for i in positions]
        )

    def place(self, position: int) -> str:
        return f"{self.name}, {'line' if self.separator else 'row'} {self.numbers[position]}"


def lines_of_frame(source: Source, frame: pd.DataFrame | Phyloseq) -> Lines:
    if isinstance(frame, Phyloseq):
        raise InputError(
            f"{source.name}: is a phyloseq object. Give it as `table` alone: all its parts are read."
        )
    texts = frame_as_text(source.name, frame)
    return Lines(source.name, texts, range(1, len(texts) + 1), "", declared_factors(frame))


def read_lines(source: Source, content: Content) -> Lines:
    if source.frame is not None or is_from_r(content):
        return lines_of_frame(source, read_rds(source, content) if source.frame is None else source.frame)
    if is_workbook(content):
        (name, texts, merged), separator = _worksheet(source, content), ""
    else:
        name, text, merged = source.name, read_text(source, content), []
        texts = text.split("\n")
        separator = _separator(texts)
        if '"' in text or separator != "\t":
            texts = list(_records(name, texts, separator))
    while texts and not texts[-1].strip():
        texts.pop()
    if not texts:
        raise InputError(f"{name}: is empty. Export it again.")
    lines = Lines(name, texts, range(1, len(texts) + 1), separator, merged=merged)
    if all(map(str.lstrip, texts)):
        return lines
    return lines.take(list(compress(range(len(texts)), map(str.lstrip, texts))))


def decoded(content: bytes) -> str:
    """Text that a user saved: in UTF-8, in UTF-16 with a byte-order mark, or in Windows-1252."""
    if not content:
        return ""
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    # macOS writes an accent as a character of its own.
    text = normalize("NFC", text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(source: Source, content: Content) -> str:
    check_limit(source.name, "unpacked bytes", content.file.seek(0, SEEK_END))
    content.file.seek(0)
    text = decoded(content.file.read())
    if "\0" in text:
        raise InputError(
            f"{source.name}: is not text, nor a format that is read here. Save it as UTF-8 text "
            "(from R, with write.csv or ape::write.tree)."
        )
    return text


def _separator(texts: list[str]) -> str:
    """That which cuts the most lines into equally many cells.

    `csv.Sniffer` needs nine lines in ten to agree, so a title or a ragged row defeats it.
    """
    ends = texts[:50] + texts[50:][-50:]
    if any(re.match(r"#q2:\w+ *\t", text) for text in ends):
        return "\t"
    sample = [_QUOTED.sub("", text) for text in ends if text.strip() and not text.lstrip().startswith("# ")]

    def agreement(separator: str) -> int:
        counts = Counter(count for text in sample if (count := text.count(separator)))
        common = 3 * counts.total() >= len(sample)
        return max((counts[count] + counts[count - 1] for count in counts), default=0) * common

    best = max("\t;,", key=agreement)
    return " " if not agreement(best) and agreement(" ") else best


def _records(name: str, texts: list[str], separator: str) -> Iterator[str]:
    """One for each line. Where a quoted cell runs on, the lines that it takes are left empty."""
    numbered = enumerate(texts, start=1)

    def tabbed(text: str) -> str:
        if separator == " ":
            return re.sub(r"\s+", "\t", text.rstrip())
        return text if separator == "\t" else text.replace("\t", " ").replace(separator, "\t")

    def cells(lines: Iterator[str], strict: bool = False) -> list[str]:
        ended = (line + "\n" for line in lines)
        return next(csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict))

    done = 0
    for number, text in numbered:
        yield from [""] * (number - done - 1)
        done = number
        if '"' not in text:
            yield tabbed(text.lstrip() if separator == " " else text)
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
        yield "\t".join(cell.translate(BREAKS) for cell in quoted) + tabbed(tail)


def is_workbook(content: Content) -> bool:
    return content.head().startswith((ZIP, _OLD_EXCEL))


def sheet_names(source: Source) -> list[str]:
    """There are none in a file that is not a workbook."""
    with source.open() as content, reading(source.name, "a workbook"):
        return CalamineWorkbook.from_filelike(content.file).sheet_names if is_workbook(content) else []


def _worksheet(source: Source, content: Content) -> tuple[str, list[str], list[tuple[int, int]]]:
    with reading(source.name, "a workbook"):
        book = CalamineWorkbook.from_filelike(content.file)
        sheet = _chosen_sheet(source, book)
        rows, merged = _unmerged(book.get_sheet_by_name(sheet, load_merged_cells=True))
    texts = [normalize("NFC", "\t".join(map(_as_shown, row))) for row in rows]
    return f"{source.name}, sheet '{sheet}'", texts, merged


def _unmerged(sheet: CalamineSheet) -> tuple[list[list[Any]], list[tuple[int, int]]]:
    """A merged cell's value stands in each row that it spans; text, unless a title, in each column too."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    numbers = []
    for (top, left), (bottom, right) in sorted(sheet.merged_cell_ranges or ()):
        if top >= len(rows) or left >= len(rows[top]):
            continue
        value = rows[top][left]
        if right > left and sum(cell != "" for cell in rows[top]) == 1:
            continue
        end = min(right + 1, len(rows[top])) if isinstance(value, str) else left + 1
        for row in rows[top : bottom + 1]:
            row[left:end] = [value] * (end - left)
        if bottom > top and isinstance(value, int | float) and value:
            numbers.append((top + 1, left))
    return rows, numbers


def _chosen_sheet(source: Source, book: CalamineWorkbook) -> str:
    if "sheet" in source.options:
        sheet = str(source.options["sheet"])
        require_known(sheet, book.sheet_names, f"{source.name}: has no sheet '{sheet}'.")
        return sheet
    # A sheet of notes has one column.
    filled = [
        name for name in book.sheet_names if book.get_sheet_by_name(name, load_merged_cells=True).width > 1
    ]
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
    return str(value).translate(BREAKS)
