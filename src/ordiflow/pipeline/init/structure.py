"""How the metadata's columns group the samples. The table plays no part, which would bias the tests."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.model.errors import some
from ordiflow.model.flaws import flaws_of
from ordiflow.pipeline.init.columns import (
    coordinates,
    is_number,
    is_plainly_time,
    levels_of,
    may_be_time,
    words_of,
)

# Up to so many levels may be treatments or doses; from so many on, they are enough to be units.
FEW_LEVELS = 6
_LEAST_KNOWN = 0.7
_MOST_SHOWN = 8


@dataclass(frozen=True, eq=False)
class Grouping:
    """The samples that share a value of a column, or of each of several."""

    name: str
    # From 0, in order of appearance; -1 where a value is missing.
    codes: NDArray[np.intp]

    @classmethod
    def of(cls, samples: pd.DataFrame, *names: str) -> "Grouping":
        codes = np.zeros(len(samples), np.intp)
        for name in names:
            own = pd.factorize(samples[name])[0]
            codes = pd.factorize(np.where((own < 0) | (codes < 0), np.nan, codes * len(codes) + own))[0]
        return cls(" × ".join(names), codes)

    def __str__(self) -> str:
        return f"{self.name} ({self.levels:,})"

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.codes[self.codes >= 0])

    @property
    def levels(self) -> int:
        return len(self.sizes)

    @property
    def is_complete(self) -> bool:
        return bool(self.sizes.sum() == len(self.codes))

    @property
    def is_even(self) -> bool:
        """Whether most levels have one size, as those of a planned study do."""
        usual = np.median(self.sizes)
        return bool(usual >= 2 and np.mean(abs(self.sizes - usual) <= usual / 5) >= 0.75)

    @property
    def unevenness(self) -> float:
        return round(float(self.sizes.std() / self.sizes.mean()), 1)

    @property
    def repeated(self) -> float:
        """The share of the samples that are not alone in their level."""
        return float(self.sizes[self.sizes > 1].sum() / max(self.sizes.sum(), 1))

    def fixes(self, other: "Grouping") -> bool:
        """Whether the other is constant within each of these levels."""
        # The first few samples rule out most pairs of columns.
        for part in slice(50), slice(None):
            known = (self.codes[part] >= 0) & (other.codes[part] >= 0)
            inner, outer = self.codes[part][known], other.codes[part][known]
            last = np.zeros(self.levels, np.intp)
            last[inner] = outer
            if (last[inner] != outer).any():
                return False
        return bool(len(outer) and outer.min() < outer.max())

    def is_nested_in(self, other: "Grouping") -> bool:
        return self.levels > other.levels and self.fixes(other)

    def is_twin_of(self, other: "Grouping") -> bool:
        return self.name != other.name and self.levels == other.levels and self.fixes(other)


@dataclass(frozen=True, eq=False)
class Structure:
    samples: pd.DataFrame
    # The columns of labels, and those of numbers that group the samples as labels would.
    groupings: dict[str, Grouping]
    # The other numbers.
    amounts: list[str]
    # The columns that plainly hold times, those with the fewest first.
    times: list[str]
    space: dict[str, str]

    def by(self, *names: str) -> Grouping:
        return Grouping.of(self.samples, *names)

    def is_numbered(self, name: str) -> bool:
        """Whether its labels only count things, as 1, 2, 3 and P1, P2, P3 do."""
        column = self.samples[name]
        if is_number(column):
            return bool((column.dropna() % 1 == 0).all())
        levels = levels_of(column)
        are_serial = len(levels) > FEW_LEVELS and all(level[-1:].isdigit() for level in levels)
        return are_serial or len(set(map(words_of, levels))) == 1

    def are_crossed(self, *names: str, share: float = 0.85) -> bool:
        """Whether nearly every combination of their levels occurs."""
        possible = np.prod([float(self.by(name).levels) for name in names])
        return bool(self.by(*names).levels >= share * possible)

    def takes_each_once(self, unit: str, columns: Iterable[str]) -> bool:
        """Whether a level of `unit` has most combinations of the columns that vary in it, and none twice."""
        own = self.by(unit)
        varying = [name for name in columns if not own.fixes(self.by(name))]
        if not varying or self.by(unit, *varying).repeated > 0.25:
            return False
        return bool(np.median(own.sizes) >= max(2, self.by(*varying).levels / 2))

    def schedules(self) -> list[str]:
        """Columns that only might be times: each of many units has each value once."""
        units = [each.name for each in self.groupings.values() if each.levels >= FEW_LEVELS]
        return [
            name
            for name, own in self.groupings.items()
            if name not in self.times
            and may_be_time(self.samples[name])
            and not any(own.is_nested_in(other) for other in self.groupings.values())
            and any(
                self.groupings[unit].levels > own.levels and self.takes_each_once(unit, [name])
                for unit in units
                if unit not in self.times
            )
        ]

    def described(self) -> list[tuple[str, str]]:
        """For the user. The number after a column is that of its levels."""
        groupings = sorted(self.groupings.values(), key=lambda each: (-each.levels, each.name))
        twins = {
            each: [other for other in groupings if other is each or each.is_twin_of(other)]
            for each in groupings
        }
        distinct = [each for each in groupings if twins[each][0] is each]
        rows = {
            "Groups": [", ".join(map(str, groupings[: 3 * _MOST_SHOWN]))] * bool(groupings),
            "Nested": list(_nests(distinct))[:_MOST_SHOWN],
            "Crossed": list(self._crosses(distinct))[: _MOST_SHOWN // 2],
            "Alike": [" = ".join(t.name for t in twins[each]) for each in distinct if len(twins[each]) > 1],
            "Time": [", ".join([*self.times, *(f"perhaps {name}" for name in self.schedules())])],
            "Place": [", ".join(self.space.values())],
            "Numbers": [some(self.amounts, 2 * _MOST_SHOWN).replace("'", "")] * bool(self.amounts),
        }
        return [(title, "; ".join(parts)) for title, parts in rows.items() if any(parts)]

    def _crosses(self, groupings: list[Grouping]) -> Iterator[str]:
        """Sets of columns whose levels all meet; each column is in the first that it fits."""
        names = [each.name for each in groupings[::-1] if each.is_complete][: 3 * _MOST_SHOWN]
        serial = {name for name in names if self.is_numbered(name) and name not in self.times}
        names.sort(key=lambda name: (name in serial, self.groupings[name].unevenness))
        shown: set[str] = set()
        for name in names:
            crossed = [name]
            for other in [] if name in shown else names:
                if other not in crossed and self.are_crossed(*crossed, other, share=0.95):
                    crossed.append(other)
            if len(crossed) > 1:
                shown.update(crossed)
                yield " × ".join(crossed)


def _nests(groupings: list[Grouping]) -> Iterator[str]:
    for each in groupings:
        around = [other for other in groupings if each.is_nested_in(other)]
        if nearest := [outer.name for outer in around if not any(o.is_nested_in(outer) for o in around)]:
            yield f"{each.name} in {' and in '.join(nearest[:_MOST_SHOWN])}"


def structure_of(samples: pd.DataFrame) -> Structure:
    space = coordinates(samples)
    unusable = {*flaws_of(samples), *space.values()}
    columns = {
        name: Grouping.of(samples, name)
        for name, column in sorted(samples.items(), key=lambda item: item[0])
        if name not in unusable
        and "`" not in name
        and column.count() >= _LEAST_KNOWN * len(column)
        and column.nunique() > 1
    }
    times = [name for name in columns if is_plainly_time(samples[name])]
    # Beside a month, a year or a day is only a part of the date.
    parts = ("year", "month", "day") if "month" in map(str.lower, times) else ()
    times.sort(key=lambda name: (name.lower() in parts, columns[name].levels))
    numbers = [name for name in columns if is_number(samples[name])]
    repeating = {
        name: own for name, own in columns.items() if own.repeated >= 0.2 and (own.sizes > 1).sum() > 1
    }
    plain = {
        name: own
        for name, own in repeating.items()
        if name not in numbers or (own.repeated >= 0.8 and (name in times or _are_levels(own)))
    }
    found = Structure(samples, plain, [], times, space)
    groupings = {name: own for name, own in repeating.items() if name in plain or _are_ids(own, found)}
    amounts = [
        name
        for name in samples
        if name in numbers and name not in (*groupings, *times) and not _counts_rows(samples[name])
    ]
    return Structure(samples, groupings, amounts, times, space)


def _are_levels(own: Grouping) -> bool:
    """Numbers that were set, as doses are. A measured one has gaps, or mostly one value."""
    is_balanced = own.levels <= FEW_LEVELS and (own.levels == 2 or own.sizes.max() < 0.7 * len(own.codes))
    if own.is_complete:
        return own.is_even or is_balanced
    return own.is_even and own.levels <= FEW_LEVELS


def _are_ids(own: Grouping, found: Structure) -> bool:
    """Whole numbers may name subjects with unequal numbers of samples, or only be ages that coincide."""
    if not (own.is_complete and own.repeated >= 0.8 and found.is_numbered(own.name)):
        return False
    others = found.groupings.values()
    if any(other.is_nested_in(own) and other.levels < 1.5 * own.levels for other in others):
        return False
    is_followed = any(found.takes_each_once(own.name, [time]) for time in found.times)
    return is_followed or any(map(own.is_nested_in, others))


def _counts_rows(column: pd.Series) -> bool:
    return bool(column.is_unique and (column % 1 == 0).all() and np.ptp(column) < 1.5 * len(column))
