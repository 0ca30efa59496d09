"""Gather a study's results for its report, and its findings for summary.json."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from platform import python_version
from typing import Any

import pandas as pd
import yaml

from ordiflow.diagnostics.overview import with_rarefaction
from ordiflow.io import store
from ordiflow.io.text.lines import decoded
from ordiflow.model.findings import Exclusion, Finding
from ordiflow.model.results import Front, Intake, Provenance, Size, StudyResults
from ordiflow.model.study import Study
from ordiflow.pipeline import privacy
from ordiflow.pipeline.all_findings import by_cause, collect_findings, ranked
from ordiflow.pipeline.analyses import Stored
from ordiflow.pipeline.column_findings import ColumnChecks, related_to
from ordiflow.pipeline.input_files import data_files, distance_files
from ordiflow.pipeline.layout import FORMAT
from ordiflow.pipeline.plots import Features, Plots, decays, distance_maps, with_clusters
from ordiflow.pipeline.private_findings import private_findings
from ordiflow.pipeline.records import checksum, versions
from ordiflow.pipeline.settings import CLEANED, Settings
from ordiflow.rarefaction.depth import depths_in
from ordiflow.version import __version__

_FINDING_KEYS = ("code", "level", "analysis", "subjects", "message")
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "altair", "vl-convert-python", "snakemake")


class _AsTyped(yaml.SafeDumper):
    """Every value is text, and needs no quotes to stay so."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012


@dataclass(frozen=True)
class Origin:
    """Where in its project a study stands."""

    config_name: str
    # The config's own keys, without the studies.
    project: Settings
    # The study as the config has it, without defaults; and its level of `split_by`, if any.
    written: Settings
    level: str | None = None
    is_alone: bool = True


@dataclass(frozen=True)
class Summary:
    # All that the report gets.
    results: StudyResults
    # For the analyst alone.
    private: tuple[Finding, ...]
    set_aside: tuple[Exclusion, ...]

    def record(self) -> dict[str, Any]:
        """The content of summary.json."""
        findings = [
            {key: getattr(finding, key) for key in _FINDING_KEYS} | {"private": finding in self.private}
            for finding in ranked([*self.results.findings, *self.private])
        ]
        sizes = {"input": asdict(self.results.input), "clean": asdict(self.results.clean)}
        merged = {"merged": dict(self.results.merged)} if self.results.merged else {}
        return {"format": FORMAT, **sizes, **merged, "findings": findings}

    def excluded(self) -> pd.DataFrame:
        groups = *self.set_aside, *self.results.excluded
        rows = [(name, group.kind, group.step, _reason(group)) for group in groups for name in group.ids]
        return pd.DataFrame(rows, columns=["id", "kind", "step", "reason"])


def _reason(lost: Exclusion) -> str:
    return f"{lost.reason} (in {lost.only_in[0][:-1]} '{lost.only_in[1]}')" if lost.only_in else lost.reason


def summarize(origin: Origin, stored: Stored) -> Summary:
    """The report's part is finished before anything looks at the whole metadata."""
    intake: Intake = store.load(stored.intake)
    whole, shown = intake.metadata, privacy.shown(intake.metadata, stored.settings)
    tables = {name: stored.prepared(table=name) for name in [CLEANED, *stored.settings["tables"]]}
    checks = ColumnChecks(stored, tables)
    results = _gather(origin, stored, tables, replace(intake, metadata=shown))
    results = related_to(results, shown.cleaned, checks.analysed)
    of_columns = [finding for _, finding in checks.of(shown, list(shown.read), asked_for=True)]
    results = replace(results, findings=by_cause([*collect_findings(results, stored, tables), *of_columns]))
    return Summary(results, tuple(private_findings(results, whole, shown, checks)), whole.excluded)


def _gather(origin: Origin, stored: Stored, tables: Mapping[str, Study], intake: Intake) -> StudyResults:
    settings, study, features = stored.settings, tables[CLEANED], intake.metadata.features

    def results(rule: str, section: str) -> dict[str, Any]:
        return {name: stored.result(rule, name) for name in settings[section]}

    ordinations, tests = results("ordination", "ordinations"), results("test", "tests")
    axes, outliers = results("axes", "ordinations"), results("outliers", "ordinations")
    clusterings, measures = results("clustering", "clusterings"), results("measure", "measures")
    named = {column for columns in settings["named"].values() for column in columns["samples"]}
    samples = with_clusters(intake.metadata.cleaned, clusterings, settings)
    samples = samples.assign(**{name: measures[name].values for name in measures if name in named})
    named_tables = {name: tables[name].table for name in settings["tables"]}
    shallow = {name: stored.result("distance", name, "excluded") for name in settings["distances"]}
    plots = Plots(settings, Features(features, intake.metadata.ranks, tables.values()), ordinations)
    return StudyResults(
        name=stored.study,
        front=_front(origin, stored),
        settings=_without_folders(settings),
        plot=plots.study,
        plots=plots.by_ordination,
        figures=plots.figures(),
        decays=decays(stored, study.samples),
        distance_maps=distance_maps(stored, clusterings),
        input=intake.size,
        clean=Size.of(study.table),
        tables={name: Size.of(table) for name, table in named_tables.items()},
        samples=samples,
        feature_labels=plots.labels,
        overview=with_rarefaction(intake.overview, study.table, named_tables, depths_in(settings)),
        distances={name: stored.result("distance", name, "parameters") for name in settings["distances"]},
        measures=measures,
        ordinations=ordinations,
        axes=axes,
        outliers=outliers,
        tests=tests,
        audit=stored.result("audit"),
        clusterings=clusterings,
        excluded=(
            *study.excluded,
            *_own_exclusions("tables", {name: tables[name].excluded for name in settings["tables"]}),
            *_own_exclusions("distances", shallow),
            *_own_exclusions("measures", {name: each.excluded for name, each in measures.items()}),
            *_own_exclusions("ordinations", {name: each.excluded for name, each in ordinations.items()}),
            *_own_exclusions("tests", {name: each.excluded for name, each in tests.items()}),
        ),
        findings=(),
        provenance=_provenance(origin, stored),
        merged=study.merged,
    )


def _own_exclusions(kind: str, excluded: Mapping[str, tuple[Exclusion, ...]]) -> Iterator[Exclusion]:
    """What one analysis dropped for itself alone."""
    for name in sorted(excluded):
        for exclusion in excluded[name]:
            yield replace(exclusion, only_in=(kind, name))


def _front(origin: Origin, stored: Stored) -> Front:
    words, level = origin.project | stored.settings, origin.level
    if level is not None and not any(map(str.isalpha, level)):
        level = f"{stored.settings['split_by']} {level}"
    if "title" in stored.settings:
        title = words["title"] if level is None else f"{words['title']}: {level}"
    elif "title" in words:
        title = words["title"] if origin.is_alone else f"{words['title']}: {stored.study}"
    else:
        title = stored.study
    notes = decoded(Path(words["notes"]).read_bytes()) if "notes" in words else ""
    return Front(title, tuple(words.get("authors", ())), words.get("abstract", ""), notes)


def _provenance(origin: Origin, stored: Stored) -> Provenance:
    files = list(map(Path, dict.fromkeys([*data_files(stored.settings), *distance_files(stored.settings)])))
    libraries = {name: str(found) for name, found in versions(_LIBRARIES).items()}
    written = _without_folders(origin.written)
    shown = {"seed": str(origin.project["seed"]), "studies": {stored.study: written}}
    config = yaml.dump(shown, Dumper=_AsTyped, sort_keys=False, default_flow_style=None, allow_unicode=True)
    return Provenance(
        versions={"ordiflow": __version__, "python": python_version(), **libraries},
        seed=origin.project["seed"],
        checksums=dict(zip(_distinct_names(files), map(checksum, files), strict=True)),
        config=config,
        command=f"ordiflow run {origin.config_name}",
    )


def _distinct_names(files: list[Path]) -> list[str]:
    names = [file.name for file in files]
    return [name if names.count(name) == 1 else f"{name} ({i + 1})" for i, name in enumerate(names)]


def _without_folders(settings: Settings) -> Settings:
    """A folder's name can give away a user or a machine."""

    def bare(source: Any) -> Any:
        if isinstance(source, list):
            return [bare(item) for item in source]
        if isinstance(source, dict):
            return {key: bare(value) if key in ("path", "file") else value for key, value in source.items()}
        return Path(source).name

    keys = settings.keys() & {"table", "samples", "features", "tree", "notes"}
    files = {key: bare(settings[key]) for key in keys}
    if isinstance(settings.get("distances"), dict):
        files["distances"] = {name: bare(entry) for name, entry in settings["distances"].items()}
    return settings | files
