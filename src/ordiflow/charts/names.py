"""Names short enough to draw, and still distinct."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.charts.taxa import SEQUENCE_OR_HASH, lineage_label, short_ids
from ordiflow.model.errors import InputError
from ordiflow.model.ids import id_order
from ordiflow.model.plot import MOST_FACETS

MISSING = "missing"
_FEATURE_LENGTH, _LEVEL_LENGTH = 42, 30
# The widths of Liberation Sans and Arial, as shares of the font's size, rounded up.
_LETTERS_BY_WIDTH = {
    0.23: "'ijl",
    0.28: " \N{NO-BREAK SPACE}!,./:;I[\\]ft|",
    0.36: '()-`r{}"',
    0.5: "*^Jcksvxyz",
    0.56: "#$0123456789?L_abdeghnopqu",
    0.61: "+<=>~−FTZ",
    0.67: "&ABEKPSVXY",
    0.73: "CDHNRUw",
    0.84: "GOQMm",
    1.02: "%W@…",
}
_WIDTHS = {letter: width for width, letters in _LETTERS_BY_WIDTH.items() for letter in letters}


def shorten(names: Iterable[object], most: int = 24) -> list[str]:
    """Each name in at most `most` characters. Different names stay different, and equal ones equal."""
    texts = [str(name) for name in names]
    short = _short_forms(frozenset(texts), most)
    return [short[text] for text in texts]


def full_names(features: pd.Index, labels: pd.Series) -> list[str]:
    """Each feature's label, or else its id, of which a lineage keeps its lowest named rank."""
    found = labels.reindex(features)
    return [lineage_label(str(name)) for name in np.where(found.isna(), features, found)]


def feature_names(features: pd.Index, among: pd.Index, labels: pd.Series) -> list[str]:
    """Short names that are the same wherever they appear, since they tell a feature from all the others."""
    names = full_names(features, labels)
    if all(len(name) <= _FEATURE_LENGTH for name in names):
        return names
    everything = frozenset(full_names(among, labels))
    # Nobody reads a sequence or a hash, so less of it will do.
    return [
        _short_forms(everything, 16 if SEQUENCE_OR_HASH.fullmatch(name) else _FEATURE_LENGTH)[name]
        for name in names
    ]


def distinct_names(features: pd.Index, among: pd.Index, labels: pd.Series) -> list[str]:
    """Short names. Features that share one, as taxa of a genus do, get their id as well."""
    ids = features.unique()
    names = feature_names(ids, among, labels)
    uses = Counter(names)
    distinct = {
        id: f"{name} {short}" if uses[name] > 1 else name
        for id, name, short in zip(ids, names, short_ids(ids), strict=True)
    }
    return [distinct[id] for id in features]


@lru_cache(maxsize=16)
def _short_forms(names: frozenset[str], most: int) -> dict[str, str]:
    distinct = sorted(names)
    short = {text: _ends(text, most) for text in distinct}
    for group in _clashes(short):
        start = next(at for at, letters in enumerate(zip_longest(*group)) if len(set(letters)) > 1)
        short |= {text: _window(text, start, most) for text in group}
    for group in _clashes(short):
        for number, text in enumerate(group, 1):
            if len(text) > most:
                short[text] = f"{short[text][: most - len(str(number)) - 3].rstrip('…')}… #{number}"
    if _clashes(short):
        short = {text: f"{text[: most - 8]}… #{number}" for number, text in enumerate(distinct, 1)}
    return short


def _ends(text: str, most: int) -> str:
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"


def _window(text: str, start: int, most: int) -> str:
    """The name's head, and the stretch where it parts from those like it."""
    if len(text) <= most:
        return text
    head = most // 3
    rest, room = text[max(start - 3, head) :], most - head - 1
    return f"{text[:head]}…{rest if len(rest) <= room else rest[: room - 1] + '…'}"


def _clashes(short: dict[str, str]) -> list[list[str]]:
    groups: dict[str, list[str]] = {label: [] for label, n in Counter(short.values()).items() if n > 1}
    for text, label in short.items():
        if label in groups:
            groups[label].append(text)
    return list(groups.values())


def as_levels(column: pd.Series) -> pd.Series:
    """A numeric column as categories, one for each value."""
    if not is_continuous(column):
        return column
    return column.astype("category").cat.rename_categories(lambda value: repr(value).removesuffix(".0"))


def value_texts(column: pd.Series) -> pd.Series:
    """Each value in full, as one would type it in a config: 2022, not 2,022.0."""
    levels = as_levels(column)
    gap = "(no value)" if (levels.astype(object) == MISSING).any() else MISSING
    return levels.astype(object).map(str).where(levels.notna(), gap)


def facets(column: pd.Series) -> pd.Series:
    """The column as levels that each get a small plot."""
    if (count := column.nunique(dropna=False)) > MOST_FACETS:
        raise InputError(
            f"facet: '{column.name}' has {count:,} values, and at most {MOST_FACETS} plots can be read. "
            "Choose another column, or group its values under `derive`."
        )
    return as_levels(column)


def text_width(text: str, font_size: float = 10) -> float:
    """How many pixels wide the text is drawn, erring on the wide side."""
    return font_size * sum(map(_em, text))


def _em(letter: str) -> float:
    return _WIDTHS.get(letter, 1.0 if ord(letter) > 0x2E80 else 0.8 if letter.isupper() else 0.62)


def is_continuous(column: pd.Series) -> bool:
    return column.dtype.kind in "fiu" and bool(column.notna().any())


def level_labels(column: pd.Series) -> dict[Any, str]:
    """What to call each level, in order, used or not. The last key is None, for missing values."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        found = list(column.cat.categories)
    else:
        values = column.dropna().unique()
        found = list(values[id_order(map(str, values))])
    labels = shorten(found, _LEVEL_LENGTH)
    return dict(zip(found, labels, strict=True)) | {None: "(no value)" if MISSING in labels else MISSING}
