"""The likeliest answers, from the metadata's structure. Only a plain design is tested without real ones."""

from collections.abc import Sequence

import numpy as np

from ordiflow.formula import quoted
from ordiflow.model.errors import some
from ordiflow.pipeline.init.columns import counts_replicates, is_number, names_a_unit
from ordiflow.pipeline.init.structure import FEW_LEVELS, Grouping, Structure

_MOST_GROUPS, _MOST_FACTORS = 12, 3


def likeliest_groupings(found: Structure) -> list[str]:
    """Planned groups are complete, of like sizes, and named by words and not by serial numbers."""

    def rank(own: Grouping) -> tuple[bool | float, ...]:
        is_text = not is_number(found.samples[own.name])
        return found.is_numbered(own.name), not own.is_complete, not is_text, own.unevenness, own.levels

    times = [*found.times, *found.schedules()]
    return [
        own.name
        for own in sorted(found.groupings.values(), key=rank)
        if own.levels <= _MOST_GROUPS
        and own.repeated >= 0.6
        and own.name not in times
        and not counts_replicates(own.name)
    ]


def guess_formula(found: Structure, units: Sequence[str], time: str | None) -> str | None:
    """The likeliest grouping with those that are crossed with it; else the numbers; else time."""
    names = [name for name in likeliest_groupings(found) if name not in (*units, time)]
    scores = [name for name in names if is_number(found.samples[name]) and not found.groupings[name].is_even]
    if found.amounts and names == scores:
        numbers = [name for name in found.samples if name in (*found.amounts, *scores)]
        complete = [name for name in numbers if found.samples[name].notna().all()]
        return " + ".join(map(quoted, complete or numbers))
    if not names:
        return next((quoted(name) for name in (time, *found.times, *found.schedules()) if name), None)
    factors = names[:1]
    for name in names[1:]:
        is_factor = not found.is_numbered(name) and found.groupings[name].levels <= FEW_LEVELS
        if is_factor and len(factors) < _MOST_FACTORS and found.are_crossed(*factors, name):
            factors.append(name)
    is_factorial = len(factors) == 2 and found.by(*factors).sizes.min() >= 2
    return (" * " if is_factorial else " + ").join(map(quoted, factors))


def guess_time(found: Structure, compared: Sequence[str], units: Sequence[str] = ()) -> str | None:
    """One that passes within the units, or that the compared groups share."""
    groups = [name for name in compared if name in found.groupings]
    for name in found.times:
        labels = [own for own in _labels(found, [*compared, name]) if own.levels >= FEW_LEVELS]
        inner = found.by(*units) if units else next(iter(labels), None)
        if inner and inner.fixes(found.by(name)):
            continue
        is_shared = name in found.groupings and groups and found.are_crossed(groups[0], name)
        is_series = inner and found.by(*units or [inner.name], name).repeated <= 0.25
        if name in compared or is_shared or is_series:
            return name
    return None


def guess_units(found: Structure, compared: Sequence[str], time: str | None) -> tuple[list[str], str]:
    """The units from the outermost to the innermost, and the reason to doubt them, if there is one."""
    asked = list(dict.fromkeys([*compared, time] if time else compared))
    nested = nested_in(found, compared, time)
    if chain := _chain([own for own in nested if own.name not in found.times]):
        return [own.name for own in chain], _doubt_about(found, chain, nested, asked)
    units, doubt = _crossed_unit(found, asked, time)
    return units, _doubt_about(found, [], nested, asked) or doubt


def _crossed_unit(found: Structure, asked: list[str], time: str | None) -> tuple[list[str], str]:
    """One within which all that is compared changes."""
    labels = _labels(found, asked)
    unasked = [name for name in (*found.times, *found.schedules()) if name not in asked]
    for within in asked, [*asked, *unasked[:1]]:
        is_followed = bool(time) or within != asked
        for own in labels:
            if not found.takes_each_once(own.name, within):
                continue
            if counts_replicates(own.name) or own.levels == 2:
                if is_followed:
                    doubt = f"A '{own.name}' may have been followed through time, or sampled only once."
                    return [own.name] * names_a_unit(own.name), doubt
            elif own.is_even or own.levels >= FEW_LEVELS or not is_number(found.samples[own.name]):
                return [own.name], ""
    for own in labels:
        if names_a_unit(own.name) or (own.levels >= FEW_LEVELS and not counts_replicates(own.name)):
            is_series = time and found.by(own.name, time).repeated <= 0.25
            return [own.name], "" if is_series else f"Several samples share each '{own.name}'."
    return [], ""


def nested_in(found: Structure, compared: Sequence[str], time: str | None) -> list[Grouping]:
    """Groupings that replicate a compared column, finest first: all their samples got the same of it."""
    tested = [found.by(name) for name in compared if name != time]
    # A slope may have a value of its own for each unit.
    slopes = [own for own in tested if is_number(found.samples[own.name]) and own.levels > FEW_LEVELS]
    cells = found.by(*(name for name in (*compared, time) if name in found.groupings))
    clock = found.by(time) if time else None
    return [
        own
        for own in _by_fineness(found)
        if own.name not in (*compared, time)
        and (any(map(own.is_nested_in, tested)) or any(map(own.is_twin_of, slopes)))
        # Such as treatment_day, which only spells out the other columns, and the date of each day.
        and (slopes or not cells.is_twin_of(own))
        and not (clock and own.fixes(clock))
    ]


def _by_fineness(found: Structure) -> list[Grouping]:
    """Of several that group alike, text comes before numbers."""
    numbers = {name for name in found.groupings if is_number(found.samples[name])}
    labels = [own for name, own in found.groupings.items() if name not in numbers or found.is_numbered(name)]
    return sorted(labels, key=lambda own: (-own.levels, own.name in found.times, own.name in numbers))


def _labels(found: Structure, asked: Sequence[str]) -> list[Grouping]:
    """The groupings that say something besides the asked columns and time."""
    cells = found.by(*(name for name in asked if name in found.groupings))
    return [
        own
        for own in _by_fineness(found)
        if own.name not in (*asked, *found.times) and own.is_complete and not cells.fixes(own)
    ]


def _chain(nested: list[Grouping]) -> list[Grouping]:
    """The finest, inside those that hold several of it and are many enough to be tested against."""
    chain = nested[:1]
    for own in nested[1:]:
        if chain[0].is_nested_in(own) and own.levels >= FEW_LEVELS and own.is_complete:
            chain.insert(0, own)
    return chain


def _doubt_about(found: Structure, chain: list[Grouping], nested: list[Grouping], asked: list[str]) -> str:
    if others := [own.name for own in nested if own not in chain and not any(map(own.is_twin_of, chain))]:
        return f"What is compared is constant within {some(others)}."
    for own in chain:
        if own.levels < FEW_LEVELS or not own.is_complete:
            return f"The {own.levels:,} levels of '{own.name}' may be units, or only finer groups."
        is_series = any(found.takes_each_once(own.name, [name]) for name in (*asked, *found.times))
        if is_number(found.samples[own.name]) and not (own.is_even or is_series or own is not chain[-1]):
            return f"The numbers in '{own.name}' may name units, or be amounts."
    return ""


def whole_chain(found: Structure, unit: str, compared: Sequence[str], time: str | None) -> list[str]:
    """One named unit, with those that the structure shows around it and inside it."""
    own, nested = found.by(unit), nested_in(found, compared, time)
    outer = _chain([own, *(each for each in nested if each.name not in found.times)])
    inner = [each.name for each in _labels(found, compared) if each.is_nested_in(own)]
    followed = [name for name in inner if time and not found.by(name).fixes(found.by(time))]
    return [*(each.name for each in outer), *followed[:1]]


def complete_blocks(found: Structure, factor: str, unit: str) -> str | None:
    """A column each of whose levels has one unit for each level of the factor."""
    units, levels = found.by(unit), found.by(factor).levels
    for own in _labels(found, [factor]):
        if (
            units.fixes(found.by(factor))
            and units.is_nested_in(own)
            and not counts_replicates(own.name)
            and own.levels >= 3
            and units.levels == own.levels * levels == found.by(own.name, factor).levels
        ):
            return own.name
    return None


def why_not_plain(found: Structure, compared: Sequence[str], units: Sequence[str]) -> str:
    """A design is plain if it has one factor, perhaps in pairs, a few crossed ones, or only numbers."""
    groupings = sorted(found.groupings.values(), key=lambda own: own.name not in (*compared, *units))
    for own in groupings:
        for other in groupings:
            if own.is_nested_in(other):
                return f"'{own.name}' is nested in '{other.name}'."
            if own.is_twin_of(other):
                return f"'{own.name}' and '{other.name}' group the samples alike."
    if times := [name for name in (*found.times, *found.schedules()) if name in found.groupings]:
        return f"'{times[0]}' looks like time."
    cells = [name for name in compared if name in found.groupings]
    others = [
        name
        for name in found.groupings
        if name not in (*compared, *units)
        and not (counts_replicates(name) and found.takes_each_once(name, cells))
    ]
    if others:
        return f"The samples are also grouped by {some(others)}."
    if any(name in found.amounts for name in compared):
        return ""
    if len(cells) + len(units) > 2 and (units or np.median(found.by(*cells).sizes) < 2):
        return f"{some([*cells, *units])} are crossed, and one of them may have been sampled repeatedly."
    if len(cells) == 1 and found.is_numbered(cells[0]) and found.groupings[cells[0]].levels > 4:
        return f"The levels of '{cells[0]}' are only numbered."
    return ""
