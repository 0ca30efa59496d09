"""The metadata columns worth colouring and testing. The table plays no part, which would bias the tests."""

import re

import pandas as pd

from ordiflow.model.study import Study

_MOST_LEVELS = 20


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b({pattern})s?\b")


_OF_INTEREST = _words(
    "treatment|treat|group|condition|type|category|class|status|disease|diagnosis|genotype|tissue|diet|dose|"
    "habitat|management|substrate|environment|env|body|species|strain|grade|stage|cancer"
)
_UNITS = "subject|patient|individual|donor|participant|mouse|animal|cage|litter|tank|ditch|transect"
_BATCHES = "batch|run|lane|plate|block|replicate|rep"
_UNIT = _words(_UNITS)
_NUISANCE = _words(f"{_BATCHES}|date|^year$|^month$|^day$")
_TECHNICAL = _words(
    r"barcode|primer|fastq|file|path|md5|accession|alias|description|title|comment|note|remark|name|photo|"
    r"dob|birth|easting|northing|read|base|byte|number|email|address|column|protocol"
)
# Computed from the table itself, so that testing them would be circular.
_DERIVED = _words("leiden|louvain|cluster|n counts|n genes|total counts|richness|shannon")
_LABEL = _words(f"^({_UNITS}|{_BATCHES}|treatment|group|condition|type|class|site|plot)( id| no| nr)?$")
_CONTROL_COLUMN = _words("neg|negative|blank")
_CONTROL_LEVEL = re.compile(r".*(\bblank\b|neg(ative)?[\W_]*c(on)?tro?l|\bNTC\b).*", re.IGNORECASE)
_SYMBOL = re.compile(r"(gene\W?_?)?symbol|((external_)?gene|scientific|common)?[\W_]?name", re.IGNORECASE)


def _is(kind: re.Pattern[str], name: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-zA-Z])|[\W_\d]+", " ", name)
    return bool(kind.search(spaced.lower().strip()))


def _is_number(column: pd.Series) -> bool:
    return bool(column.dtype == float)


def _repeats(column: pd.Series) -> bool:
    """Whether it forms groups, most of which have several samples."""
    return bool(2 <= column.nunique() <= 0.6 * column.count())


def numbered_categories(samples: pd.DataFrame) -> list[str]:
    """Numbers in columns that are named like labels, such as batch 1, 2 and 3."""
    numbers = samples.select_dtypes(float)
    return [name for name, column in numbers.items() if _is(_LABEL, name) and _repeats(column)]


def telling_columns(samples: pd.DataFrame) -> list[str]:
    """Those that could explain something, the likeliest first; of several that group alike, one."""

    def is_telling(name: str) -> bool:
        column = samples[name]
        if _is(_TECHNICAL, name) or column.count() < 0.7 * len(column) or "`" in name:
            return False
        if _is_number(column):
            return column.nunique() > 1 and not _is(_words("id"), name)
        return _repeats(column) and column.nunique() <= _MOST_LEVELS

    def rank(name: str) -> tuple[bool, ...]:
        return not _is_question(name), not _is(_OF_INTEREST, name), _is_number(samples[name])

    chosen: dict[object, str] = {}
    for name in sorted(filter(is_telling, samples.columns), key=rank):
        column = samples[name]
        grouping = name if _is_number(column) and column.nunique() > 2 else pd.factorize(column)[0].tobytes()
        chosen.setdefault(grouping, name)
    return list(chosen.values())


def worth_testing(samples: pd.DataFrame) -> list[str]:
    """Studies are designed around groups and doses, so other numbers are taken only for want of those."""
    questions = [name for name in telling_columns(samples) if _is_question(name)]
    designed = [name for name in questions if _is(_OF_INTEREST, name) or not _is_number(samples[name])]
    return designed or questions


def _is_question(name: str) -> bool:
    """Whether a study could be about it."""
    return not any(_is(kind, name) for kind in (_UNIT, _NUISANCE, _DERIVED, _CONTROL_COLUMN))


def named_units(samples: pd.DataFrame) -> list[str]:
    """Columns whose names say that something was sampled more than once."""
    return [
        name
        for name, column in samples.items()
        if _is(_UNIT, name) and _repeats(column) and not _is_number(column)
    ]


def negative_controls(samples: pd.DataFrame) -> dict[str, list[str]]:
    """A selector for what look like blanks, if there are any."""
    for name, column in samples.select_dtypes("category").items():
        flagged = _is(_CONTROL_COLUMN, name)
        levels = [
            level
            for level in column.cat.categories
            if (level.casefold() in ("true", "yes") if flagged else _CONTROL_LEVEL.fullmatch(level))
        ]
        if levels and not _is(_TECHNICAL, name):
            return {name: levels}
    return {}


def feature_label(study: Study) -> str | None:
    """A symbol or a name, else, where ids are codes, the finest rank that most of the abundance has."""
    if names := [name for name in study.features if _SYMBOL.fullmatch(name)]:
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
