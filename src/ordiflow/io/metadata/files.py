"""Files that describe samples or features, as text, ready to be joined by id."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from ordiflow.io.metadata.column_types import Reading
from ordiflow.io.metadata.qiime import CHOICES, Directives, read_qiime
from ordiflow.io.source import Source
from ordiflow.io.tables.raw import labelled
from ordiflow.io.text.grid import Grid, find_grid, is_id_name, is_running_number
from ordiflow.io.text.lines import read_lines
from ordiflow.io.text.numbers import DECIMAL_MARKS, is_number
from ordiflow.model.errors import InputError, some
from ordiflow.model.flaws import with_flaws

METADATA_OPTIONS = ("sheet", "id", "decimal", "numbers", "missing", "ranks")
_DECIMAL_COMMA = re.compile(r"(^|\t) *-?\d+,(\d{1,2}|\d{4,}) *(\t|$)")


@dataclass(frozen=True, eq=False)
class RawMetadata:
    source: Source
    grid: Grid
    directives: Directives = field(default_factory=dict)

    @cached_property
    def cells(self) -> dict[int, list[str]]:
        return self.grid.all_columns()

    @cached_property
    def keys(self) -> list[int]:
        """The columns that could hold the ids, the likeliest first."""
        if "id" in self.source.options:
            return [self.grid.position(str(self.source.options["id"]), "id")]

        def could_be(i: int) -> bool:
            filled = list(filter(None, self.cells[i]))
            if 2 * len(filled) <= len(self.cells[i]) or len(set(filled)) < len(filled):
                return False
            return is_id_name(self.grid.header[i]) or not all(map(is_number, filled))

        first = self.grid.first_column()
        keys = dict.fromkeys([first, *(i for i in self.cells if i != first and could_be(i)), *self._counters])
        return sorted(keys, key=lambda i: i in self._counters and not self._is_declared(i))

    @cached_property
    def _counters(self) -> list[int]:
        first = self.grid.first_column()
        return [i for i, cells in self.cells.items() if i >= first and self.grid.counts_rows(i, cells)]

    def possible_ids(self) -> list[set[str]]:
        """Row counters are ids only in a file that has no others."""
        keys = [key for key in self.keys if key not in self._counters or self._is_declared(key)] or self.keys
        return [set(self.cells[key]) - {""} for key in keys]

    def _is_declared(self, key: int) -> bool:
        """A column called `id` is meant as one, even if it counts the rows."""
        return "id" in self.source.options or self.grid.header[key].casefold() == "id"

    def columns(self) -> dict[str, list[str]]:
        """By name, without the ids. None have names if the first line is a row like the others."""
        if len({re.sub(r"\d+", "0", cell) for cell in (self.grid.header[0], *self.cells[0][:1])}) == 1:
            return {}
        return {name: self.cells[i] for i, name in enumerate(self.grid.header) if name and i != self.keys[0]}

    def refuse_rival_keys(self, key: int, ids: Collection[str]) -> None:
        """Two columns of the numbers 1 to n both match a table's, and join it in different ways."""
        is_meant = is_id_name(self.grid.header[key]) and key not in self._counters
        if is_meant or self.directives or not is_running_number(self.cells[key]):
            return
        matched = {i: sum(cell in ids for cell in self.cells[i]) for i in self.keys}
        for other in set(self.keys).difference(self._counters):
            if self.cells[other] != self.cells[key] and matched[other] >= matched[key] > 0:
                raise InputError(
                    f"{self.grid.name}: both '{self.grid.labels[key]}' and '{self.grid.labels[other]}' hold "
                    "the table's ids, in different rows. Name the right one with `id:` beside `path`."
                )

    def key_for(self, matches: Callable[[list[str]], int], wanted: int) -> int:
        """The column with the most matches. Any but the likeliest must match over half of those wanted."""
        if len(self.keys) == 1:
            return self.keys[0]
        counts = {key: matches(self.cells[key]) for key in self.keys}
        return max(counts, key=lambda key: counts[key] * (key == self.keys[0] or 2 * counts[key] > wanted))

    def with_header(self, ids: Collection[str]) -> "RawMetadata":
        """A file whose first line is about one of these ids has no header, like mothur's design files."""
        first, width = self.grid.header[0], len(self.grid.header)
        if self.directives or first not in ids or first in self.cells[0]:
            return self
        # Or its header is one cell short, and with a single name was taken for a title.
        names = self.grid.above if len(self.grid.above) == width - 1 else [""] * (width - 1)
        return RawMetadata(self.source, self.grid.under(["", *names]))

    def frame(self, key: int, ids: Collection[str]) -> pd.DataFrame:
        """The rows about these ids, indexed by the column `key`."""
        names, flaws = {}, {}
        for name, places in self._places(key).items():
            if all(self.cells[i] == self.cells[places[0]] for i in places):
                names[places[0]] = name
            else:
                names |= {i: self.grid.labels[i] for i in places}
                flaws[name] = self.grid.repeated(name)
        flaws |= {names.pop(i): flaw for i in list(names) if (flaw := self._against_directives(i))}
        frame = labelled(self.cells[key], {name: self.cells[i] for i, name in sorted(names.items())})
        wanted = list(map(ids.__contains__, self.cells[key]))
        return with_flaws(self._one_row_each(frame if all(wanted) else frame[wanted], key), flaws)

    def _places(self, key: int) -> dict[str, list[int]]:
        """An unnamed column that is empty, or stands before the ids, holds no data."""
        places: dict[str, list[int]] = {}
        first = self.grid.first_column()
        for i, name in enumerate(self.grid.header):
            if i != key and (name or (i > first and any(self.cells[i]))):
                places.setdefault(name or self.grid.labels[i], []).append(i)
        return places

    def _directed(self, directive: str, position: int) -> str:
        cells = self.directives.get(directive)
        return cells[position].casefold() if position and cells else ""

    def _against_directives(self, i: int) -> str:
        place = f"{self.grid.name}: column '{self.grid.labels[i]}'"
        for directive, choices in CHOICES.items():
            if (given := self._directed(directive, i)) not in ("", *map(str.casefold, choices)):
                return f"{place} has '{given}' under {directive}. Choose from {some(choices)}."
        if self._directed("#q2:missing", i) == "no-missing" and "" in self.cells[i]:
            sample = self.cells[0][self.cells[i].index("")]
            return f"{place} is 'no-missing' under #q2:missing, but is empty for '{sample}'. Fill it in."
        return ""

    def readings(self) -> dict[str, Reading]:
        """How to read each column, by the file's options and directives."""
        options, grid = self.source.options, self.grid
        numbers = {grid.position(name, "numbers") for name in self.source.listed("numbers")}
        has_decimal_commas = any(map(_DECIMAL_COMMA.search, grid.body.texts[:1000]))
        readings = {}
        for i, name in enumerate(grid.header):
            readings[name] = readings[grid.labels[i]] = Reading(
                "numeric" if i in numbers else self._directed("#q2:types", i),
                self.source.listed("missing"),
                self._directed("#q2:missing", i) not in ("blank", "no-missing"),
                options.get("decimal"),
                grid.body.separator == ";",
                has_decimal_commas,
                grid.name,
            )
        return readings

    def _one_row_each(self, frame: pd.DataFrame, key: int) -> pd.DataFrame:
        if frame.index.is_unique:
            return frame
        if "fastq_1" in frame:  # an nf-core sample sheet, with a row for each sequencing run
            runs = frame.groupby(level=0, sort=False)
            return runs.first().loc[:, runs.nunique().max() == 1]
        repeated = frame.index[frame.index.duplicated()].unique()
        second = [i for i, name in enumerate(self.cells[key]) if name == repeated[0]][1]
        raise InputError(
            f"{self.grid.body.place(second)}: duplicate ids: {some(repeated)}. Keep one row each."
        )


def read_metadata(source: Source) -> RawMetadata:
    with source.open("FeatureData[Taxonomy]") as content:
        lines = read_lines(source, content)
    if (mark := source.options.get("decimal", ".")) not in DECIMAL_MARKS:
        raise InputError(f"{source.name}: `decimal` cannot be '{mark}'. Choose from {some(DECIMAL_MARKS)}.")
    return RawMetadata(source, *(read_qiime(lines) or (find_grid(lines), {})))
