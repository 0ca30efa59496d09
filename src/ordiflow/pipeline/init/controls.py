"""Samples that check the laboratory's work, and belong to no group of the study."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ordiflow.pipeline.init.columns import words_of

_QC = "p?qcs?|qc ?pool|pooled|quality control"
_BLANK = re.compile(r"(.* )?(ntc|no template|(extraction|pcr|field|kit|solvent|process|reagent) blank)( .*)?")
_NEGATIVE = re.compile(r"(.* )?(blanks?|neg(ative)? ?c(on)?tro?l)( .*)?")
_FLAG = re.compile(r"(is )?(neg|negative control|blank)|is negative")


@dataclass(frozen=True, eq=False)
class Controls:
    # As `drop_samples` takes it.
    selector: Any
    ids: pd.Index


def pooled_qcs(samples: pd.DataFrame, of_intensities: bool = False) -> Controls | None:
    """Among other measurements, a pool may be a habitat."""
    return _labelled(samples, re.compile(f"(.* )?({_QC}{'|pool' * of_intensities})( .*)?"))


def blanks(samples: pd.DataFrame) -> Controls | None:
    for name, column in samples.select_dtypes("category").items():
        levels = [level for level in column.cat.categories if level.casefold() in ("true", "yes")]
        if levels and _FLAG.fullmatch(words_of(name)):
            return Controls({name: levels}, samples.index[column.isin(levels)])
    return _labelled(samples, _BLANK)


def possible_blanks(samples: pd.DataFrame) -> Controls | None:
    """These may as well be the untreated group of an experiment."""
    return _labelled(samples, _NEGATIVE)


def _labelled(samples: pd.DataFrame, pattern: re.Pattern[str]) -> Controls | None:
    """By the column that marks the most of them, and tells the most besides; or else by their ids."""
    found, categories = [], samples.select_dtypes("category")
    for name, column in sorted(categories.items(), key=lambda item: -item[1].nunique()):
        levels = [level for level in column.cat.categories if pattern.fullmatch(words_of(level))]
        found.append(Controls({name: levels}, samples.index[column.isin(levels)]))
    found.sort(key=lambda each: len(*each.selector.values()))
    ids = samples.index[[bool(pattern.fullmatch(words_of(name))) for name in samples.index]]
    few = [each for each in (*found, Controls(list(ids), ids)) if 0 < 2 * len(each.ids) < len(samples)]
    return max(few, key=lambda each: len(each.ids), default=None)
