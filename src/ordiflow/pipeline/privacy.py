"""What the config does not name appears nowhere in a report. This is the one place that sees to it.

The metadata is narrowed before anything is computed from it, so no later step has anything to hide.
"""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from ordiflow.cleaning.dropping import rows
from ordiflow.cleaning.merge import agreed
from ordiflow.model.findings import Exclusion, Finding
from ordiflow.model.flaws import flaws_of, with_flaws
from ordiflow.model.results import Metadata
from ordiflow.model.study import Study
from ordiflow.pipeline.settings import Settings


def analysed(study: Study, settings: Settings) -> Study:
    """The study as every cleaning step and analysis gets it: with the columns that they name.

    A taxonomy stays, since it is what the features are called.
    """
    named, private = settings["named"]["analysed"], _columns_set_aside(study)
    on_metadata = _on_metadata(study)
    kept = {"sample": named["samples"], "feature": [*named["features"], *study.ranks]}
    return replace(
        study,
        samples=_only(study.samples, kept["sample"]),
        features=_only(study.features, kept["feature"]),
        whole={kind: _only(frame, kept[kind]) for kind, frame in study.whole.items()},
        spare=(),
        excluded=tuple(each for each in study.excluded if each not in private),
        findings=tuple(each for each in study.findings if each not in on_metadata),
    )


def whole_metadata(read: Study, cleaned: Study) -> Metadata:
    """All that `analysed` takes out of a study as it was read."""
    samples, members = read.samples, cleaned.members
    left = agreed(samples, members) if members else rows(samples, samples.index.isin(cleaned.table.samples))
    return Metadata(
        read=samples,
        cleaned=left,
        features=read.features,
        ranks=read.ranks,
        excluded=_columns_set_aside(read),
        findings=_on_metadata(read),
    )


def shown(whole: Metadata, settings: Settings) -> Metadata:
    """What a report may show: the analysed columns, and those that are drawn or disclosed."""
    named, disclosed = settings["named"], settings["disclose"]
    if disclosed == "all":
        disclosed = [*whole.read, *whole.features]
    drawn = named["drawn"]["samples"]
    samples = {*named["analysed"]["samples"], *drawn, *disclosed}
    features = {*named["analysed"]["features"], *named["drawn"]["features"], *disclosed, *whole.ranks}
    return replace(
        whole,
        read=_only(whole.read, samples),
        # A part of a split study has one level of that column, so there is nothing to say of it.
        cleaned=_only(whole.cleaned, (samples - {settings.get("split_by")}).union(drawn)),
        features=_only(whole.features, features),
        excluded=(),
        findings=tuple(f for f in whole.findings if f.kind == "column" and f.subjects[0] in samples),
    )


def _only(frame: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    flaws = {name: flaw for name, flaw in flaws_of(frame).items() if name in names}
    return with_flaws(frame.loc[:, frame.columns.isin(names)], flaws)


def _on_metadata(study: Study) -> tuple[Finding, ...]:
    """What reading found in the metadata, be that in files of its own or in the table's."""
    columns = {*study.samples, *study.features}
    return tuple(f for f in study.findings if f.kind != "data" or columns.intersection(f.subjects))


def _columns_set_aside(study: Study) -> tuple[Exclusion, ...]:
    """Lines of the table's file that turned out to be metadata: their ids are the names of columns."""
    names = {name for each in _on_metadata(study) if each.kind != "column" for name in each.subjects}
    return tuple(each for each in study.excluded if each.step == "read" and names.issuperset(each.ids))
