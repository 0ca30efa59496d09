"""What the report calls each analysis."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ordiflow.catalogue.distances import DISTANCES
from ordiflow.catalogue.kinds import ANALYSES
from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.catalogue.transforms import TRANSFORMS
from ordiflow.model.findings import Place
from ordiflow.model.results import StudyResults
from ordiflow.report import words

_STEPS = {name: step.title for name, step in TRANSFORMS.items()} | {
    "impute": "imputing missing values",
    "remove_effect": "removing an effect",
    "most_variable": "keeping the most variable features",
}


def analysis_title(results: StudyResults, kind: str, name: str) -> str:
    method = ANALYSES[kind][results.settings[kind][name]["method"]]
    title = method.title if method.title.startswith("k-") else words.capital(method.title)
    return title if name == method.name else with_name(title, name)


def with_name(title: str, name: str) -> str:
    """The name is that which the config and the result files use. A title that has it needs no more."""
    return title if name in re.findall(r"\w+", title.lower()) else f"{title} · {name}"


def section_of(kind: str) -> str:
    """The part of the config that holds what a finding of this kind is about."""
    return {"diagnostics": "ordinations", "data": "tables"}.get(kind, kind)


def analyses_named(places: Iterable[Place]) -> str:
    """The ordinations “ca” and “pca” and the test “soil”, in lower case."""
    names: dict[str, dict[str, None]] = {}
    for kind, name in places:
        names.setdefault(section_of(kind), {})[f"“{name}”"] = None
    return words.listing(
        f"the {words.plural(len(each), section[:-1])} {words.listing(each)}"
        for section, each in names.items()
    )


def ordination_name(results: StudyResults, name: str) -> str:
    """Short enough for a sentence: NMDS, or PCoA “unifrac” where the method alone would not tell which."""
    methods = [ordination.method for ordination in results.ordinations.values()]
    method = results.ordinations[name].method
    acronym = ORDINATIONS[method].acronym
    return acronym if methods.count(method) == 1 else f"{acronym} “{name}”"


def axes_named(results: StudyResults, name: str, axes: Iterable[str]) -> str:
    """RDA1 and RDA2; or PC1 of the RDA, where the axes' names do not tell the ordination."""
    listed, ordination = words.listing(axes), ordination_name(results, name)
    return listed if listed.startswith(ordination) else f"{listed} of the {ordination}"


def distance_title(results: StudyResults, name: str) -> str:
    given = results.settings["distances"][name]
    return f"distance “{name}”" if "file" in given else DISTANCES[given["method"]].title


def kept_distance(results: StudyResults, name: str) -> str:
    """The distance between samples that the ordination preserves."""
    entry = results.settings["ordinations"][name]
    if "distance" in entry:
        return distance_title(results, entry["distance"])
    ordination = results.ordinations[name]
    if ordination.traits.is_chi_square:
        return "chi-square distance"
    last = TRANSFORMS.get(ordination.history[-1]) if ordination.history else None
    is_scaled = ordination.parameters.get("scale")
    return last.distance if last and last.distance and not is_scaled else "Euclidean distance"


def ordinated(results: StudyResults, name: str) -> str:
    """What was ordinated, to follow "in" or "of"."""
    ordination, entry = results.ordinations[name], results.settings["ordinations"][name]
    center = ordination.parameters.get("center")
    own = ["centring each sample"] * (center == "samples")
    own += ["scaling each feature"] * bool(ordination.parameters.get("scale"))
    if "distance" in entry:
        return _after(f"the {kept_distance(results, name)}", ordination.history, own)
    subject = table_title(entry, ordination.history, own)
    return subject.replace("the ", "the uncentred ", 1) if center == "none" else subject


def table_title(entry: Mapping[str, Any], history: Sequence[str], own: Sequence[str] = ()) -> str:
    """The table that an analysis names, with what was done to it."""
    return _after(f"the table “{entry['table']}”" if "table" in entry else "the table", history, own)


def _after(subject: str, history: Sequence[str], own: Sequence[str]) -> str:
    steps = [*(_STEPS[step] for step in history if step in _STEPS), *own]
    return f"{subject} (after {words.listing(steps)})" if steps else subject
