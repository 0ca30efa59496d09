"""What each analysis rests on and is given, read from a validated study's settings: plain JSON values."""

import zlib
from collections.abc import Iterator
from typing import Any, TypeAlias

from ordiflow.catalogue.distances import DISTANCES
from ordiflow.catalogue.method import Method
from ordiflow.catalogue.tests import TESTS

Settings: TypeAlias = dict[str, Any]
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


def depth_of(study: Settings, entry: Settings) -> int | None:
    """The depth to which that table is rarefied on the way, by the analysis or by its distance."""
    for section, name in references(entry):
        if section != "tables":
            return depth_of(study, study[section][name])
    return int(entry["rarefy"]["depth"]) if "rarefy" in entry else None


def table_steps(study: Settings, table: str) -> list[str]:
    """The names of all steps that lead to a table."""
    return [name for step in [*study["clean"], *study["tables"].get(table, [])] for name in step]


def options(method: Method, entry: Settings) -> Settings:
    return {key: entry[key] for key in method.options if key in entry}


def most_axes(ordination: Settings, samples: int) -> int:
    kept: int = ordination.get("axes") or ordination.get("dimensions") or samples
    return min(samples, kept)


def design_of(study: Settings, test: Settings | None = None) -> Settings:
    """A test may override either key of the study's design."""
    test = test or {}
    design = study["design"] | test.get("design", {}) | {k: test[k] for k in ("unit", "blocks") if k in test}
    return {"unit": design.get("unit"), "blocks": design.get("blocks") or None}


def is_geographic(distance: Settings) -> bool:
    """Whether it rests on no table."""
    return distance["method"] in DISTANCES and not DISTANCES[distance["method"]].inputs


def _on_observed_features(study: Settings) -> list[str]:
    """The distances of the features as observed: not of metadata, nor with an effect removed."""
    return [
        name
        for name, entry in sorted(study["distances"].items())
        if not is_geographic(entry)
        and not {"from_samples", "remove_effect"} & set(table_steps(study, table_of(study, entry)))
    ]


def alternatives(study: Settings, test: Settings) -> list[str]:
    """The distances with which a test's sensitivity table repeats it."""
    distances = _on_observed_features(study)
    if "alternatives" not in TESTS[test["method"]].uses or test.get("sensitivity") is False:
        return []
    return [name for name in distances if name != test["distance"]] if test["distance"] in distances else []


def tested_formulas(study: Settings) -> list[str]:
    entries = [*study["tests"].values(), *study["ordinations"].values()]
    return sorted({entry["formula"] for entry in entries if "formula" in entry})


def step_seed(seed: int, rule: str, name: str = "") -> int:
    """Each step has its own stream, so that adding an analysis changes no other."""
    return zlib.crc32(f"{seed}/{rule}/{name}".encode())


def audit_source(study: Settings) -> Settings:
    """Where the audit looks for mislabelled samples: the cleaned table, or a distance if there is none."""
    return {} if "table" in study else {"distance": min(study["distances"])}
