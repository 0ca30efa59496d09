"""Files that describe samples or features, as text, ready to be joined by id."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ordiflow.io.source import Source
from ordiflow.io.text.grid import Grid, find_grid, is_id_name
from ordiflow.io.text.lines import read_lines
from ordiflow.io.text.numbers import is_number
from ordiflow.model.errors import InputError, some

METADATA_OPTIONS = ("sheet", "id")


@dataclass(frozen=True, eq=False)
class Metadata:
    source: Source
    grid: Grid

    @cached_property
    def cells(self) -> dict[int, list[str]]:
        return self.grid.columns(range(len(self.grid.header)))

    @cached_property
    def keys(self) -> list[int]:
        """The columns that could hold the ids, the likeliest first."""
        if "id" in self.source.options:
            return [self.grid.position(str(self.source.options["id"]), "id")]

        def could_be(i: int) -> bool:
            filled = [cell for cell in self.cells[i] if cell]
            if 2 * len(filled) <= len(self.cells[i]) or len(set(filled)) < len(filled):
                return False
            return is_id_name(self.grid.header[i]) or not all(map(is_number, filled))

        return list(dict.fromkeys([self.grid.first_column(), *filter(could_be, self.cells)]))

    def possible_ids(self) -> list[set[str]]:
        return [set(self.cells[key]) - {""} for key in self.keys]

    def key_for(self, matches: Callable[[list[str]], int], wanted: int) -> int:
        """The column with the most matches. Any but the likeliest must match over half of those wanted."""
        counts = {key: matches(self.cells[key]) for key in self.keys}
        return max(counts, key=lambda key: counts[key] * (key == self.keys[0] or 2 * counts[key] > wanted))

    def with_header(self, ids: Collection[str]) -> "Metadata":
        """A file whose first line is about one of these ids has no header, like mothur's design files."""
        first, width = self.grid.header[0], len(self.grid.header)
        if first not in ids or first in self.cells[0]:
            return self
        # Or its header is one cell short, and with a single name was taken for a title.
        names = self.grid.above if len(self.grid.above) == width - 1 else [""] * (width - 1)
        return Metadata(self.source, self.grid.under(["", *names]))

    def frame(self, key: int, ids: Collection[str]) -> pd.DataFrame:
        """The rows about these ids, indexed by the column `key`."""
        names = {i: self.grid.label(i) for i in self.cells if i != key and self._holds_data(i)}
        if repeated := [name for name, count in Counter(names.values()).items() if count > 1]:
            raise InputError(f"{self.grid.name}, header: duplicate columns: {some(repeated)}. Rename them.")
        index = pd.Index(self.cells[key], dtype=object)
        frame = pd.DataFrame({name: self.cells[i] for i, name in names.items()}, index=index)
        for position, name in enumerate(index):
            if name.startswith("#q2:types"):
                declared = frame.columns[frame.iloc[position].str.casefold() == "categorical"]
                frame = frame.astype(dict.fromkeys(declared, "category"))
        return self._one_row_each(frame[index.isin(ids)], key)

    def _holds_data(self, i: int) -> bool:
        """An unnamed column that is empty, or stands before the ids, does not."""
        return bool(self.grid.header[i]) or (i > self.keys[0] and any(self.cells[i]))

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


def read_metadata(source: Source) -> Metadata:
    with source.open("FeatureData[Taxonomy]") as content:
        return Metadata(source, find_grid(read_lines(source, content)))
