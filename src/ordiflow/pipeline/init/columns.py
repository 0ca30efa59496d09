"""What a column's name or labels say about its kind. They never say what the study asks."""

import re

import pandas as pd

from ordiflow.model.order import time_order
from ordiflow.model.study import Study

_PERIODS = "sec|second|min|minute|h|hr|hour|day|wk|week|month|yr|year|time|timepoint|tp|visit|[dhw]p[aift]"
_TIME = re.compile(rf"\b((?!h\b|min\b|sec)({_PERIODS})|date|season)s?\b")
_PERIOD = re.compile(rf"({_PERIODS})s?")
_INITIAL = re.compile(r"[dhmtvwy]")
_STAGES = (
    *("baseline", "before", "pre", "start", "early", "during", "mid", "middle"),
    *("after", "post", "late", "end", "final", "follow ?up"),
)
_REPLICATE = re.compile(r"(bio(logical)? ?)?(rep|repl|replicate|replication)( id| no| nr| number)?")
_UNIT = re.compile(
    r"(host )?(subject|patient|individual|donor|participant|mouse|animal|cage|litter|tank|pen|nest|colony)"
    r"( id| no| nr| number)?"
)
_AXES = (
    {
        "longitude": r"(\w+ )?(lon|long|lng|longitude)( dd| deg)?",
        "latitude": r"(\w+ )?(lat|latitude)( dd| deg)?",
    },
    {
        "x": r"(utm |coord |pos )?(x|east|easting)( m| km| coord| coordinate| utm)?|utm e",
        "y": r"(utm |coord |pos )?(y|north|northing)( m| km| coord| coordinate| utm)?|utm n",
    },
)
_SYMBOL = re.compile(r"(\w+ )?gene( ?(symbol|name)s?)?|symbol|label|(scientific |common |compound )?name")


def words_of(text: str) -> str:
    """In lower case, without digits and signs: 'TimePoint_2' gives 'time point'."""
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-zA-Z])|[\W_\d]+", " ", text).lower().strip()


def is_number(column: pd.Series) -> bool:
    return bool(column.dtype == float)


def levels_of(column: pd.Series) -> list[str]:
    return [str(level) for level in column.dropna().unique()]


def is_plainly_time(column: pd.Series) -> bool:
    """By its name, or by dates, durations or words such as before and after."""
    if _TIME.search(words_of(str(column.name))):
        return True
    if is_number(column):
        return False
    levels = levels_of(column)
    stems = set(map(words_of, levels))
    is_label = len(stems) == 1 and not _PERIOD.fullmatch(min(stems)) and not _are_dates(levels)
    return bool(stages_of(column) or (not is_label and time_order(levels[:200])))


def may_be_time(column: pd.Series) -> bool:
    """T0, T1, T2 may as well be tanks, and 0, 7, 14 depths."""
    if is_number(column):
        return True
    stems = set(map(words_of, levels_of(column)))
    return len(stems) == 1 and bool(_INITIAL.fullmatch(min(stems)))


def _are_dates(levels: list[str]) -> bool:
    return all(re.search(r"\d\W\w+\W\d|\d:\d|^(19|20)\d\d\W\d", level) for level in levels)


def stages_of(column: pd.Series) -> list[str]:
    """Its levels in order, if all are words such as before and after."""
    found = {
        place: level
        for level in levels_of(column)
        for place, stage in enumerate(_STAGES)
        if re.fullmatch(stage, words_of(level))
    }
    return [found[place] for place in sorted(found)] if len(found) == column.nunique() else []


def counts_replicates(name: str) -> bool:
    return bool(_REPLICATE.fullmatch(words_of(name)))


def names_a_unit(name: str) -> bool:
    """Reason enough to ask, and never to decide."""
    return bool(_UNIT.fullmatch(words_of(name)))


def coordinates(samples: pd.DataFrame) -> dict[str, str]:
    """The config's `space`, if one complete column of numbers is named like each axis."""
    numbers = [name for name, column in samples.items() if is_number(column) and column.notna().all()]
    words = {name: words_of(name) for name in numbers if not name[-1:].isdigit()}
    for axes in _AXES:
        found = {
            axis: [name for name in words if re.fullmatch(form, words[name])] for axis, form in axes.items()
        }
        if all(len(names) == 1 for names in found.values()):
            return {axis: names[0] for axis, names in found.items()}
    return {}


def feature_label(study: Study) -> str | None:
    """A symbol or a name, else, where ids are codes, the finest rank that most of the abundance has."""
    if names := [name for name in study.features if _SYMBOL.fullmatch(words_of(name))]:
        return str(names[0])
    if study.table.features.str.fullmatch(r"[^\d|;]{1,39}").all():
        return None
    totals = study.table.feature_totals()
    for rank in reversed(study.ranks):
        column = study.features[rank]
        # An epithet such as 'coli' says little without its genus.
        is_epithet = column.cat.categories.astype(str).str.islower().any() and rank.lower() == "species"
        if not is_epithet and totals @ column.notna() > totals.sum() / 2:
            return rank
    return None
