"""Taking samples and features out of a study, always with a record of why."""

from dataclasses import replace
from typing import Literal

import pandas as pd

from ordiflow.cleaning.ranking import occurrences
from ordiflow.cleaning.selectors import Mask
from ordiflow.model.findings import Exclusion, Finding
from ordiflow.model.ids import id_order
from ordiflow.model.study import Study

Kind = Literal["sample", "feature"]


def subset(study: Study, kind: Kind, kept: Mask) -> Study:
    if kind == "feature":
        return replace(study, table=study.table.take(features=kept), features=rows(study.features, kept))
    samples = rows(study.samples, kept)
    unmatched = tuple(name for name in study.unmatched if name in samples.index)
    return replace(study, table=study.table.take(samples=kept), samples=samples, unmatched=unmatched)


def drop(study: Study, kind: Kind, dropped: Mask, step: str, reason: str) -> Study:
    if not dropped.any():
        return study
    ids = (study.table.samples if kind == "sample" else study.table.features)[dropped]
    exclusion = Exclusion(tuple(ids[id_order(ids)]), kind, step, reason)
    return replace(subset(study, kind, ~dropped), excluded=(*study.excluded, exclusion))


def drop_empty(study: Study, after: str | None = None) -> Study:
    """Zero is a value like any other among measurements, so those are empty only where all is missing."""
    when = f" after {after}" if after else ""
    if study.table.has_gaps:
        study = drop(study, "sample", study.table.known_counts(1) == 0, "empty", f"no values{when}")
        blank = study.table.known_counts(0) == 0
        study = drop(study, "feature", blank, "empty", f"missing in every sample{when}")
    if study.table.kind != "abundances" or not len(study.table.features):
        return study
    by_sample, by_feature = occurrences(study.table)
    study = drop(study, "sample", by_sample == 0, "empty", f"all values are zero{when}")
    return drop(study, "feature", by_feature == 0, "empty", f"zero in every sample{when}")


def noting(study: Study, *findings: Finding) -> Study:
    return replace(study, findings=(*study.findings, *findings))


def rows(frame: pd.DataFrame, kept: Mask) -> pd.DataFrame:
    """Without the levels that only the other rows have."""
    part = frame[kept].copy()
    for name in part.select_dtypes("category"):
        part[name] = part[name].cat.remove_unused_categories()
    return part
