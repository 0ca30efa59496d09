"""What metadata columns have to say about a finished study, though no analysis uses them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from ordiflow.catalogue.kinds import ANALYSES
from ordiflow.cleaning.losses import groups_of, uneven_exclusion
from ordiflow.cleaning.merge import disagreements
from ordiflow.clustering.agreement import agreement_with
from ordiflow.diagnostics.associations import associations
from ordiflow.diagnostics.axes import described
from ordiflow.diagnostics.detection import missing_by_column
from ordiflow.formula import columns_of
from ordiflow.inference.confounders import confounders
from ordiflow.inference.mislabels import possible_mislabels
from ordiflow.io import store
from ordiflow.model.design import Design
from ordiflow.model.detection import Detection
from ordiflow.model.diagnostics import Overview
from ordiflow.model.findings import Finding
from ordiflow.model.inference import ALPHA
from ordiflow.model.results import Metadata, StudyResults
from ordiflow.model.study import Study
from ordiflow.pipeline.analyses import Stored
from ordiflow.pipeline.settings import CLEANED, audit_source, design_of, table_of, tested_formulas


@dataclass(frozen=True)
class ColumnChecks:
    """Each finding is about one column, so that it can be in the report or not as that column is."""

    stored: Stored
    tables: Mapping[str, Study]

    def of(
        self, metadata: Metadata, columns: Sequence[str], *, asked_for: bool
    ) -> Iterator[tuple[str, Finding]]:
        """Columns that were not `asked_for` can be many, so they share one error rate."""
        for finding in metadata.findings:
            if finding.kind == "column" and finding.subjects[0] in columns:
                yield finding.subjects[0], replace(finding, kind="data")
        yield from self._losses(metadata, columns, asked_for)
        settings, samples = self.stored.settings, metadata.cleaned
        design = Design(**design_of(settings))
        if found := self._detection:
            units = design.unit_codes(self.analysed.loc[samples.index])
            chosen = samples.loc[:, samples.columns.isin(columns)]
            yield from missing_by_column(found, chosen, units, least=0 if asked_for else 0.5)
        # Cleaning and the audit have seen the analysed columns.
        unseen = [name for name in columns if name not in settings["named"]["analysed"]["samples"]]
        if members := self.tables[CLEANED].merged:
            yield from ((each.subjects[0], each) for each in disagreements(metadata.read[unseen], members))
        others = [name for name in unseen if name in samples]
        # A unit is not of interest itself, and goes with all that its samples share.
        tested = {name for formula in tested_formulas(settings) for name in columns_of(formula)}
        tested -= set(design.units)
        compared = samples[samples.index.isin(self._compared)]
        for name in others:
            made_of_it = {new for new, rule in settings["derive"].items() if rule["from"] == name}
            terms = sorted(tested.intersection(samples.columns) - made_of_it)
            yield from ((name, finding) for finding in confounders(name, terms, compared))
        if others:
            yield from possible_mislabels(self._places, samples[others]).items()

    def _losses(
        self, metadata: Metadata, columns: Sequence[str], asked_for: bool
    ) -> Iterator[tuple[str, Finding]]:
        settings = self.stored.settings

        def uneven(
            before: pd.DataFrame, kept: Iterable[str], steps: Any = ()
        ) -> Iterator[tuple[str, Finding]]:
            names = [name for name in groups_of(before) if name in columns]
            for name in names:
                alpha = ALPHA if asked_for else ALPHA / len(names)
                yield from ((name, each) for each in uneven_exclusion(name, before, kept, steps, alpha))

        for table, study in self.tables.items():
            before = metadata.read if table == CLEANED else metadata.cleaned.assign(**self.analysed)
            steps = settings["tables"].get(table, settings["clean"])
            # What was merged into a sample that is still there was not lost.
            kept = [old for olds in study.members.values() for old in olds] if table == CLEANED else []
            for name, finding in uneven(before, kept or study.table.samples, steps):
                yield name, replace(finding, analysis="" if table == CLEANED else table)
        entries = (entry for kind in ANALYSES for entry in settings[kind].values() if "rarefy" in entry)
        for table, depth in sorted({(table_of(settings, each), each["rarefy"]["depth"]) for each in entries}):
            counts = self.tables[table].table
            before = metadata.cleaned[metadata.cleaned.index.isin(counts.samples)]
            for name, finding in uneven(before, counts.samples[counts.sample_totals() >= depth]):
                said = finding.message[0].lower() + finding.message[1:]
                yield name, replace(finding, message=f"In rarefying to {depth:,} reads, {said}")

    @property
    def analysed(self) -> pd.DataFrame:
        return self.tables[CLEANED].samples

    @property
    def _compared(self) -> set[str]:
        """The samples that some test has. Pooled QCs, for one, are only drawn."""
        settings = self.stored.settings
        tables = {table_of(settings, entry) for entry in settings["tests"].values()} or {CLEANED}
        return {name for table in tables for name in self.tables[table].table.samples}

    @cached_property
    def _detection(self) -> Detection | None:
        described: Overview = store.load(self.stored.intake, "overview")
        return described.detection

    @cached_property
    def _places(self) -> Any:
        return self.stored.inputs(audit_source(self.stored.settings))[0]


def related_to(results: StudyResults, samples: pd.DataFrame, analysed: pd.DataFrame) -> StudyResults:
    """With the axes and the clusters set against these columns, which their own jobs did not all see.

    The `analysed` columns hold the design.
    """
    axes, design = {}, Design(**design_of(dict(results.settings)))
    for name, diagnosed in results.axes.items():
        scores = results.ordinations[name].samples.iloc[:, : described(diagnosed.recommended)]
        units = design.unit_codes(analysed.loc[scores.index])
        axes[name] = replace(diagnosed, associations=associations(scores, samples.loc[scores.index], units))
    clusterings = dict(results.clusterings)
    for name, found in results.clusterings.items():
        if found.k > 1:
            agreement = agreement_with(found.labels.to_numpy() - 1, samples.loc[found.labels.index])
            clusterings[name] = replace(found, agreement=agreement)
    return replace(results, axes=axes, clusterings=clusterings)
