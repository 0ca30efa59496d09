"""Run a configured analysis: hand its function what its catalogue row asks for."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from ordiflow.catalogue.distances import DISTANCES
from ordiflow.catalogue.kinds import ANALYSES
from ordiflow.catalogue.method import DistanceMethod, MeasureMethod, Method
from ordiflow.io import store
from ordiflow.model.design import Design
from ordiflow.model.distances import Distances
from ordiflow.model.errors import some, suggestion
from ordiflow.model.sites import with_space
from ordiflow.model.study import Study
from ordiflow.model.table import Table
from ordiflow.pipeline.layout import JobId, table_file
from ordiflow.pipeline.measured import clusterings_in, measures_in, with_measures
from ordiflow.pipeline.settings import (
    CLEANED,
    Settings,
    alternatives,
    depth_of,
    design_of,
    options,
    references,
    table_of,
)
from ordiflow.rarefaction.depth import one_draw

_PARTS = ("table", "samples", "tree")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False, repr=False)
class ByName(Mapping[str, Result]):
    """Results by their names in the config. Each is read when asked for, since it can take gigabytes."""

    names: Sequence[str]
    read: Callable[[str], Result]

    def __getitem__(self, name: str) -> Result:
        if name not in self.names:
            raise KeyError(f"there is no '{name}'. {suggestion(str(name), self.names)}")
        return self.read(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"{{{some(self.names, 12)}}}"


def transformed(table: Table, entry: Settings, own: Container[str] = ()) -> Table:
    """`own` are the method's options, which the transforms leave to it."""
    if not entry.keys() & {"transform", "pseudocount"}:
        return table
    from ordiflow.transforms.apply import transform

    pseudocount = None if "pseudocount" in own else entry.get("pseudocount")
    return transform(table, entry.get("transform", []), pseudocount=pseudocount)


def located(samples: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    return with_space(samples, **settings["space"]) if settings.get("space") else samples


def parts_of(study: Study) -> dict[str, Any]:
    """As `Stored.prepared` finds them."""
    emptied: dict[str, Any] = dict.fromkeys(_PARTS)
    return {part: getattr(study, part) for part in _PARTS} | {"rest": replace(study, **emptied)}


@dataclass(frozen=True)
class Stored:
    """A study's finished results, loaded when asked for."""

    study: str
    settings: Settings
    # The inputs of the job's rule. To read any other store would be to risk a stale result.
    declared: Container[str] | None = None

    @property
    def intake(self) -> Path:
        return JobId("prepare", self.study).store.with_name("intake.store")

    def result(self, rule: str, name: str = "", field: str | None = None) -> Any:
        found = self._load(JobId(rule, self.study, name).store, field)
        return found.as_shown() if rule == "ordination" and not field else found

    def prepared(self, field: str | None = None, table: str = CLEANED) -> Any:
        """The cleaned study or a named table's, or one field of it."""
        if field in _PARTS:
            return self._load(table_file(self.study, table, f"{field}.store"))
        rest = self._load(table_file(self.study, table, "rest.store"), field)
        return rest if field else replace(rest, **{part: self.prepared(part, table) for part in _PARTS})

    def _load(self, path: Path, field: str | None = None) -> Any:
        if self.declared is not None and str(path) not in self.declared:
            raise LookupError(f"{path} is not among the inputs of this job's rule")
        return store.load(path, field)

    def table_behind(self, entry: Settings) -> Table | None:
        """Before the analysis' own transforms. None where the study has only distances, or the table gaps."""
        table: Table = self.prepared("table", table_of(self.settings, entry))
        if depth := depth_of(self.settings, entry):
            return one_draw(table, depth)
        return table if table.shape[1] and not table.has_gaps else None

    def samples(self, entry: Settings, method: Method) -> pd.DataFrame:
        """The metadata, with the measures that the analysis names."""
        names = measures_in(self.settings, entry, method)
        values = {name: self.result("measure", name).tested for name in names}
        return located(with_measures(self.prepared("samples"), values, method), self.settings)

    def inputs(self, entry: Settings) -> list[Any]:
        """What an analysis names, or else the cleaned table. Tables come transformed."""
        return [
            transformed(self.prepared("table", name), entry)
            if kind == "tables"
            else self.result(kind[:-1], name)
            for kind, name in list(references(entry)) or [("tables", CLEANED)]
        ]

    def fitted_on(self, name: str) -> Table | Distances:
        """An ordination's table; or its distances, joined again to the table behind them."""
        entry = self.settings["ordinations"][name]
        data: Table | Distances = self.inputs(entry)[0]
        if isinstance(data, Table) or data.method not in DISTANCES:
            return data
        method, entry = DISTANCES[data.method], self.settings["distances"][entry["distance"]]
        if "samples" in method.uses or (table := self.table_behind(entry)) is None:
            return data
        return replace(data, table=transformed(table, entry, method.options))

    def run(self, section: str, name: str, seed: int) -> Any:
        """A method is given just what its row declares, so it cannot depend on anything else."""
        entry = self.settings[section][name]
        if "file" in entry:
            from ordiflow.pipeline.preparation import given_distances

            return given_distances(entry["file"], self.prepared("table").samples, Path())
        method = ANALYSES[section][entry["method"]]
        offered: dict[str, Callable[[], Any]] = {
            "samples": lambda: self.samples(entry, method),
            "design": lambda: Design(**design_of(self.settings, entry)),
            "tree": lambda: self.prepared("tree"),
            # The table behind its distance or ordination, and what its ordination was fitted on.
            "table": lambda: self.table_behind(entry),
            "data": lambda: self.inputs(self.settings["ordinations"][entry["ordination"]])[0],
            "alternatives": lambda: ByName(
                alternatives(self.settings, entry), partial(self.result, "distance")
            ),
            "clusterings": lambda: {
                each: self.result("clustering", each) for each in clusterings_in(self.settings, entry, method)
            },
            "method": lambda: method.name,
            "seed": lambda: seed,
        }
        given = {key: offered[key]() for key in method.uses}
        if "rarefy" in entry:
            given |= {"rarefy": entry["rarefy"], "seed": seed}
        if isinstance(method, MeasureMethod):
            from ordiflow.measures.compute import measure

            (data,) = self.inputs({key: entry[key] for key in method.inputs if key in entry})
            transform = entry.get("transform", ())
            return measure(data, method.name, transform=transform, **given, **options(method, entry))
        if isinstance(method, DistanceMethod):
            from ordiflow.distances.compute import distance

            table = self.prepared("table", table_of(self.settings, entry))
            given |= {key: entry[key] for key in ("transform", "pseudocount") if key in entry}
            return distance(table, method.name, **given | options(method, entry))
        inputs = self.inputs(entry) if method.inputs else []
        result = method.load()(*inputs, **given, **options(method, entry))
        if section == "tests" and "transform" in entry:  # an ordination's diagnostics tell these
            result = replace(result, findings=tuple(dict.fromkeys([*inputs[0].findings, *result.findings])))
        for used in () if method.inputs else measures_in(self.settings, entry, method):
            result = replace(result, excluded=(*self.result("measure", used).untested, *result.excluded))
        return replace(result, method=method.name)
