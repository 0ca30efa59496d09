"""`of.load`: a finished run, as the values that the Python functions return."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ordiflow.catalogue.kinds import ANALYSES
from ordiflow.io import store
from ordiflow.model.clustering import Clustering
from ordiflow.model.diagnostics import AxisDiagnostics, Outliers
from ordiflow.model.distances import Distances
from ordiflow.model.errors import InputError, require_known, some
from ordiflow.model.findings import Exclusion, Finding
from ordiflow.model.inference import Audit, TestResult
from ordiflow.model.measure import Measure
from ordiflow.model.ordination import Ordination
from ordiflow.model.study import Study
from ordiflow.model.table import Table
from ordiflow.pipeline import format_1, records
from ordiflow.pipeline.analyses import ByName, located
from ordiflow.pipeline.layout import FORMAT, RESULTS, WORK, JobId, table_file
from ordiflow.pipeline.settings import CLEANED, Settings


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """One study's results."""

    name: str
    # As it was cleaned, with all of its metadata.
    study: Study
    tables: Mapping[str, Table]
    distances: Mapping[str, Distances]
    measures: Mapping[str, Measure]
    ordinations: Mapping[str, Ordination]
    axes: Mapping[str, AxisDiagnostics]
    outliers: Mapping[str, Outliers]
    tests: Mapping[str, TestResult]
    clusterings: Mapping[str, Clustering]
    audit: Audit | None
    # Those of the report, the most serious first.
    findings: tuple[Finding, ...]
    excluded: tuple[Exclusion, ...]
    # The study's config, with its defaults.
    settings: Mapping[str, Any]

    @property
    def table(self) -> Table:
        return self.study.table

    @property
    def samples(self) -> pd.DataFrame:
        return self.study.samples

    @property
    def features(self) -> pd.DataFrame:
        return self.study.features

    def __repr__(self) -> str:
        kinds = ("tables", "distances", "measures", "ordinations", "tests", "clusterings")
        lines = [f"  {kind}: {some(names, 8)}" for kind in kinds if (names := getattr(self, kind))]
        samples, features = self.table.shape
        return "\n".join([f"Run({self.name}: {samples:,} samples, {features:,} features)", *lines])


def load(path: str | Path = ".", study: str | None = None) -> Run:
    """Open a finished run. Nothing is computed or written, and the data files need not be there.

    Parameters
    ----------
    path
        The config or its folder, the `results` folder, or one study's folder in it.
    study
        The study's name; needed only if there are several.

    Returns
    -------
    Run
        `.ordinations`, `.distances`, `.measures`, `.tests`, `.clusterings` and `.tables` hold the results by
        their names in the config, and `.axes` and `.outliers` each ordination's diagnostics. `.study` is the
        cleaned study, with `.table`, `.samples` and `.features` for short. `.findings` are the report's.

    Example
    -------
    >>> run = of.load("results/meadows")
    >>> of.biplot(run.ordinations["nmds"], run.study, color="Management")
    """
    stores = _Stores(_study_folder(Path(path).expanduser(), study))
    settings = stores.result("summary", field="settings")

    def by_name(section: str, read: Callable[[str], Any]) -> ByName[Any]:
        return ByName(tuple(settings.get(section, ())), read)

    parts: dict[str, Any] = {"tables": by_name("tables", stores.table)}
    parts |= {kind: by_name(kind, partial(stores.result, kind[:-1])) for kind in ANALYSES}
    parts |= {kind: by_name("ordinations", partial(stores.result, kind)) for kind in ("axes", "outliers")}
    parts |= {field: stores.result("summary", field=field) for field in ("audit", "findings", "excluded")}
    return Run(stores.folder.name, stores.study(settings), settings=settings, **parts)


def _study_folder(path: Path, study: str | None) -> Path:
    if not path.exists():
        raise InputError(f"{path}: there is no such folder. Give a project's folder, after `ordiflow run`.")
    path = (path.parent if path.is_file() else path).resolve()
    summaries = [*path.glob("summary.json")] or [*path.glob(f"{RESULTS}/*/summary.json")]
    found = {file.parent.name: file.parent for file in sorted(summaries or path.glob("*/summary.json"))}
    if not found:
        raise InputError(f"{path}: it holds no finished study. Run `ordiflow run` there first.")
    if study is None and len(found) > 1:
        raise InputError(f"{path}: it holds the studies {some(found, 20)}. Name one with `study=`.")
    if study is not None:
        require_known(study, found, f"{path}: it holds no finished study '{study}'.")
    return found[study or next(iter(found))]


class _Stores:
    """What the jobs of one study handed each other. Its folder may have been moved or renamed since."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.format = json.loads((folder / "summary.json").read_bytes()).get("format")
        if self.format not in (1, FORMAT):
            raise InputError(
                f"{folder}: its results have format {self.format}. Upgrade ordiflow to open them."
            )
        # What the summary was made from. Format 1 did not record it.
        inputs = records.read(self._here(JobId("summary", folder.name).record)).get("inputs", {})
        self.finished = {
            self._here(Path(file)): then for file, then in inputs.items() if WORK in Path(file).parts
        }

    def result(self, rule: str, name: str = "", field: str | None = None) -> Any:
        return self._load(JobId(rule, self.folder.name, name).store, field)

    def table(self, name: str) -> Any:
        return self.result("table", name, "table") if self.format == 1 else self._part(name, "table")

    def study(self, settings: Settings) -> Any:
        if self.format == 1:
            return self.result("prepare")
        # The jobs' own copy has only the columns that they analyse.
        whole = self._load(table_file(self.folder.name, CLEANED, "").with_name("intake.store"), "metadata")
        rest, table, tree = (self._part(CLEANED, part) for part in ("rest", "table", "tree"))
        samples = located(whole.cleaned.assign(**self._part(CLEANED, "samples")), settings)
        features = whole.features.reindex(table.features).assign(**rest.features)
        return replace(rest, table=table, tree=tree, samples=samples, features=features)

    def _part(self, table: str, part: str) -> Any:
        return self._load(table_file(self.folder.name, table, f"{part}.store"))

    def _here(self, path: Path) -> Path:
        return self.folder.joinpath(*path.parts[2:])

    def _load(self, path: Path, field: str | None = None) -> Any:
        if not (file := self._here(path)).exists():
            raise InputError(
                f"{file} is missing. Run `ordiflow run` again; if the results were copied, copy their hidden "
                f"folder {WORK} too."
            )
        if file in self.finished and records.fingerprints([file])[str(file)] != self.finished[file]:
            raise InputError(
                f"{self.folder}: a later run has replaced some of these results. Let `ordiflow run` finish, "
                "and load them again."
            )
        return store.load(file, field, format_1.BUILDERS if self.format == 1 else {})
