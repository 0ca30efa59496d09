"""One study's settings against its data."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ordiflow.catalogue.kinds import ANALYSES
from ordiflow.catalogue.method import Method
from ordiflow.catalogue.transforms import TRANSFORMS
from ordiflow.cleaning.dropping import subset
from ordiflow.cleaning.steps import FEWEST_SAMPLES
from ordiflow.model.design import Design
from ordiflow.model.errors import InputError, some
from ordiflow.model.flaws import require_column
from ordiflow.model.request import Request, require_values
from ordiflow.model.sites import Sites
from ordiflow.model.study import Study
from ordiflow.model.table import Table
from ordiflow.pipeline import preparation
from ordiflow.pipeline.analyses import located, transformed
from ordiflow.pipeline.check_plots import PlotCheck
from ordiflow.pipeline.config.text import ConfigText
from ordiflow.pipeline.measured import clusterings_in, measures_in, with_measures
from ordiflow.pipeline.settings import (
    CLEANED,
    Settings,
    design_of,
    most_axes,
    options,
    references,
    table_of,
    table_steps,
)
from ordiflow.rarefaction.depth import Rarefy

# A transform that fills in the zeros is tried on this many cells.
_CELLS_TRIED = 2**22


@dataclass
class CheckedStudy:
    name: str
    settings: Settings
    level: str | None
    raw: Study
    tables: dict[str, Study] = field(default_factory=dict)
    # For each test, its terms' types and degrees of freedom.
    terms: dict[str, pd.DataFrame] = field(default_factory=dict)


@dataclass
class StudyCheck:
    """Notes problems in `text`, and fills in the study's terms, and the tables that it lacks."""

    study: CheckedStudy
    text: ConfigText
    key: str
    folder: Path
    seed: int
    # An analysis that rests on a faulty one is not checked, so that one fault gives one message.
    sound: set[tuple[str, str]] = field(default_factory=set)
    # Random numbers stand in for each measure, at the samples that will have it.
    measures: dict[str, pd.Series] = field(default_factory=dict)

    @property
    def settings(self) -> Settings:
        return self.study.settings

    def run(self) -> None:
        if self.settings["clean"] is not None and not self.study.tables:
            with self._at("clean"):
                self.study.tables[CLEANED] = preparation.cleaned(self.study.raw, self.settings, self.seed)
        self._columns()
        for name, steps in self.settings["tables"].items():
            with self._at("tables", name):
                if steps is not None and CLEANED in self.study.tables:
                    self.study.tables[name] = self.study.tables.get(name) or preparation.named_table(
                        self.study.tables[CLEANED], self.settings, name, self.seed
                    )
                    self.sound.add(("tables", name))
        for section in ANALYSES:
            self._distinct_folders(section)
            for name, entry in self.settings[section].items():
                with self._at(section, name):
                    if entry is not None and self._inputs_are_sound(section, entry):
                        self._enough_axes(entry)
                        self._analysis(section, name, entry)
                        self.sound.add((section, name))
        self._distinct_folders("figures")
        is_part = self.study.level is not None
        PlotCheck(self.settings, self.study.raw, self.study.tables, self._at, is_part).run()

    def _at(self, *keys: str | int) -> AbstractContextManager[None]:
        return self.text.noting("studies", self.key, *keys, level=self.study.level)

    def _columns(self) -> None:
        raw, within = self.study.raw, self.settings["diagnostics"].get("within")
        with self._at("diagnostics", "within"):
            if within is not None:
                require_column(raw.samples, within)
        for column in [] if self.settings["disclose"] == "all" else self.settings["disclose"]:
            with self._at("disclose"):
                require_column(raw.samples, column, also=raw.features.columns)
        if CLEANED in self.study.tables:
            samples = self.study.tables[CLEANED].samples
            with self._at("diagnostics", "within"):
                if within in samples and samples[within].is_unique:
                    raise InputError(
                        f"no two samples share a value of '{within}'. Name a column of categories."
                    )
            with self._at("space"):
                if self.settings.get("space"):
                    Sites.of(located(samples, self.settings))
            with self._at("design"):
                design = Design(**design_of(self.settings))
                design.unit_codes(samples)
                design.block_codes(samples)

    def _distinct_folders(self, section: str) -> None:
        names = pd.Index(list(self.settings[section]), dtype=object)
        with self._at(section):
            if len(twins := names[names.str.lower().duplicated(keep=False)]):
                raise InputError(f"{some(twins)} are one folder on macOS and Windows. Rename one.")

    def _inputs_are_sound(self, section: str, entry: Settings) -> bool:
        if CLEANED not in self.study.tables or not self.sound.issuperset(references(entry)):
            return False
        method = ANALYSES[section].get(entry["method"])
        return method is None or self.measures.keys() >= set(measures_in(self.settings, entry, method))

    def _study_of(self, entry: Settings) -> Study:
        """Its table's, without the samples that are too shallow for a `rarefy` on the way."""
        study = self.study.tables[table_of(self.settings, entry)]
        own = next((self.settings[kind][name] for kind, name in references(entry) if kind != "tables"), None)
        if own is not None:
            return self._study_of(own)
        if "rarefy" not in entry:
            return study
        kept = Rarefy.of(entry["rarefy"]).narrow(study.table)[0].samples
        if len(kept) < min(FEWEST_SAMPLES, len(study.samples)):
            raise InputError(
                f"only {some(kept)} of the {len(study.samples):,} samples can be rarefied to "
                f"{entry['rarefy']['depth']:,} reads, and an analysis needs {FEWEST_SAMPLES}. "
                "Choose a lower depth."
            )
        return subset(study, "sample", study.table.samples.isin(kept))

    def _measure(self, name: str, ids: pd.Index) -> None:
        used = {column for named in self.settings["named"].values() for column in named["samples"]}
        if name in used and name in {*self.study.raw.samples, *self.settings["clusterings"]}:
            other = "column" if name in self.study.raw.samples else "clustering"
            raise InputError(f"'{name}' is both a {other} and a measure. Rename the measure.")
        self.measures[name] = pd.Series(np.random.default_rng(len(self.measures)).random(len(ids)), ids)

    def _enough_axes(self, entry: Settings) -> None:
        if "ordination" in entry and "axes" in entry:
            fitted = self.settings["ordinations"][entry["ordination"]]
            if entry["axes"] > (most := most_axes(fitted, len(self._study_of(entry).samples))):
                raise InputError(
                    f"`axes` is {entry['axes']}, but '{entry['ordination']}' has at most {most}. Lower it."
                )

    def _analysis(self, section: str, name: str, entry: Settings) -> None:
        study = self._study_of(entry)
        if "file" in entry:
            preparation.given_distances(entry["file"], study.table.samples, self.folder)
            return
        request = self._request(section, entry)
        inputs, named = request.method.inputs, len(entry.keys() & request.method.inputs)
        if len(inputs) > 1 and named != 1 and (named or "table" not in inputs):
            raise InputError(f"its input is either `{'` or `'.join(inputs)}`. Name exactly one.")
        if "table" in inputs and all(kind == "tables" for kind, _ in references(entry)):
            if not study.table.shape[1]:
                raise InputError(
                    "this needs a table, and the study has only distances. Add a `table` to the study."
                )
            request = replace(request, table=_as_transformed(study.table, entry, request.method))
        elif "transform" in entry:
            raise InputError("`transform` is for a table. Move it to the distance that this analysis names.")
        for table in entry.get("tables", []):
            require_values(self.study.tables[table].table, request.method)
        if section != "tests":
            found = request.check()
            if section == "measures":
                self._measure(name, found)
            return
        from ordiflow.inference.inputs import refuse_removed_effects, refuse_supervised

        sources = [self.settings[kind][source] for kind, source in references(entry) if kind != "tables"]
        measures = measures_in(self.settings, entry, request.method)
        sources += [self.settings["measures"][each] for each in measures]
        tables = [table_of(self.settings, source) for source in [entry, *sources]] + entry.get("tables", [])
        refuse_removed_effects(*(table_steps(self.settings, table) for table in tables))
        for kind, source in references(entry):
            if kind == "ordinations":
                refuse_supervised(self.settings[kind][source]["method"])
        self.study.terms[name] = request.check()

    def _request(self, section: str, entry: Settings) -> Request:
        method, study = ANALYSES[section][entry["method"]], self._study_of(entry)
        measures = {name: self.measures[name] for name in measures_in(self.settings, entry, method)}
        # The others are there only to be suggested for a misspelt name.
        stand_in = np.arange(len(study.samples), dtype=float)
        others = {name: stand_in for name in self.measures if name not in study.samples}
        samples = study.samples if section == "measures" else study.samples.assign(**others)
        fitted = self.settings["ordinations"].get(entry.get("ordination"))
        return Request(
            method,
            options(method, entry),
            located(with_measures(samples, measures, method), self.settings),
            design=Design(**design_of(self.settings, entry)),
            tree=study.tree,
            ordination=fitted and self._request("ordinations", fitted),
            clusterings=tuple(clusterings_in(self.settings, entry, method)),
        )


def _as_transformed(table: Table, entry: Settings, method: Method) -> Table:
    """Of a large table that would become dense, only some samples: they show what kind of values it gets."""
    steps = [TRANSFORMS[name] for name in entry.get("transform", [])]
    if any(step.cost.dense for step in steps):
        require_values(table, steps[0])
        every = min(np.prod(table.shape) // _CELLS_TRIED, len(table.samples) // (10 * FEWEST_SAMPLES))
        table = table.take(slice(None, None, max(every, 1)))
    return transformed(table, entry, method.options)
