"""Questions about a validated study's settings, which are plain JSON values."""

import zlib
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from ordiflow.catalogue.clusterings import CLUSTERINGS
from ordiflow.catalogue.distances import DISTANCES
from ordiflow.catalogue.method import Method
from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.catalogue.tests import TESTS

Settings: TypeAlias = dict[str, Any]
ANALYSES: dict[str, Mapping[str, Method]] = {
    "distances": DISTANCES,
    "ordinations": ORDINATIONS,
    "tests": TESTS,
    "clusterings": CLUSTERINGS,
}
# What the cleaned table is called beside the named ones, whose names never start with a dot.
CLEANED = ".clean"


def references(entry: Settings) -> Iterator[tuple[str, str]]:
    """The tables, distances and ordinations that an analysis names, as (section, name)."""
    for key in "table", "distance", "ordination":
        if key in entry:
            yield f"{key}s", entry[key]
        for name in entry.get(f"{key}s", []):
            yield f"{key}s", name


def table_of(study: Settings, entry: Settings) -> str:
    """The name of the table that an analysis rests on, in the end."""
    for section, name in references(entry):
        return name if section == "tables" else table_of(study, study[section][name])
    return CLEANED


def table_steps(study: Settings, table: str) -> list[str]:
    """The names of all steps that lead to a table."""
    return [name for step in [*study["clean"], *study["tables"].get(table, [])] for name in step]


def options(method: Method, entry: Settings) -> Settings:
    return {key: entry[key] for key in method.options if key in entry}


def design_of(study: Settings, test: Settings | None = None) -> Settings:
    """A test may override either key of the study's design."""
    test = test or {}
    design = study["design"] | test.get("design", {}) | {k: test[k] for k in ("unit", "blocks") if k in test}
    return {"unit": design.get("unit"), "blocks": design.get("blocks") or None}


def _on_observed_features(study: Settings) -> list[str]:
    """The distances of the features as observed: not of metadata, nor with an effect removed."""
    return [
        name
        for name, entry in sorted(study["distances"].items())
        if not {"from_samples", "remove_effect"} & set(table_steps(study, table_of(study, entry)))
    ]


def alternatives(study: Settings, test: Settings) -> list[str]:
    """The distances with which a test's sensitivity table repeats it."""
    distances = _on_observed_features(study)
    if "sensitivity" not in TESTS[test["method"]].options or test.get("sensitivity") is False:
        return []
    return [name for name in distances if name != test["distance"]] if test["distance"] in distances else []


def tested_formulas(study: Settings) -> list[str]:
    entries = [*study["tests"].values(), *study["ordinations"].values()]
    return sorted({entry["formula"] for entry in entries if "formula" in entry})


def named_columns(study: Settings) -> set[str]:
    """The metadata columns that the config names. All others are private."""
    from ordiflow.formula import columns_of

    plot, path = study["plot"], study["plot"].get("path", {})
    named = [*plot["color"], plot.get("shape"), plot.get("size"), *path.get("by", []), path.get("order")]
    named += [*study["factors"], *study["derive"], study.get("split_by"), study["diagnostics"].get("within")]
    named += design_of(study).values()
    for entry in [*study["ordinations"].values(), *study["tests"].values()]:
        named += [*design_of(study, entry).values(), entry.get("response")]
        named += [
            column for key in ("formula", "condition") if key in entry for column in columns_of(entry[key])
        ]
    for step in [*study["clean"], *(step for steps in study["tables"].values() for step in steps)]:
        selection = step.get("keep_samples", step.get("drop_samples"))
        named += [*step.get("from_samples", []), *(selection if isinstance(selection, dict) else [])]
        named += [column for columns in step.get("remove_effect", {}).values() for column in columns]
    return {column for column in named if column}


def input_files(config: Settings) -> list[str]:
    """Every file that the config names."""
    files = [config.get("theme"), config.get("logo")]
    for study in config["studies"].values():
        files += [*data_files(study), *distance_files(study), study.get("notes")]
    return [file for file in dict.fromkeys(files) if file]


def data_files(study: Settings) -> list[str]:
    """The files that reading the study opens."""
    paths = [path for key in ("table", "samples", "features", "tree") for path in paths_of(study.get(key))]
    return paths if "table" in study else [*paths, *distance_files(study)]


def paths_of(source: Settings | list[Settings] | None) -> list[str]:
    if isinstance(source, list):
        return [part["path"] for part in source]
    return [] if source is None else [source["path"]] if isinstance(source["path"], str) else source["path"]


def distance_files(study: Settings) -> list[str]:
    return [source["path"] for source in distance_sources(study)]


def distance_sources(study: Settings) -> list[Settings]:
    entries = [entry for _, entry in sorted(study["distances"].items()) if entry]
    return [entry["file"] for entry in entries if "file" in entry]


def step_seed(seed: int, rule: str, name: str = "") -> int:
    """Each step has its own stream, so that adding an analysis changes no other."""
    return zlib.crc32(f"{seed}/{rule}/{name}".encode())


def audit_source(study: Settings) -> Settings:
    """Where the audit looks for mislabelled samples: the cleaned table, or a distance if there is none."""
    return {} if "table" in study else {"distance": min(study["distances"])}
