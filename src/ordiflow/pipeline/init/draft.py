"""A study's part of the config, as commented YAML."""

import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

import yaml

from ordiflow.cleaning.steps import clean
from ordiflow.model.study import Study

_SECTIONS = ("", "design", "clean", "tables", "distances", "measures", "ordinations", "tests", "plot")
REFUSED = "The check refuses this: "
_INDENT, _WIDTH = "    ", 104


@dataclass
class Entry:
    section: str
    key: str
    value: Any
    # Written above it.
    why: str = ""
    # If not, it is commented out, for the user to decide.
    active: bool = True


@dataclass
class Draft:
    entries: list[Entry] = field(default_factory=list)

    def add(self, section: str, key: str, value: Any, why: str = "", *, active: bool = True) -> None:
        self.entries.append(Entry(section, key, value, why, active))

    def active(self, section: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.section == section and entry.active]

    def cleaned(self, study: Study) -> Study:
        """After the steps so far."""
        return clean(study, [{entry.key: entry.value} for entry in self.active("clean")])

    def lines(self) -> Iterator[str]:
        for section in _SECTIONS:
            entries = [entry for entry in self.entries if entry.section == section]
            indent = _INDENT + "  " * bool(section)
            if section and entries:
                yield from ("", f"{_INDENT}{'' if self.active(section) else '# '}{section}:")
            for entry in entries:
                yield from comment(entry.why, indent)
                mark = ("" if entry.active else "# ") + ("- " if section == "clean" else "")
                yield f"{indent}{mark}{flow(entry.key)}: {flow(entry.value)}"


def as_name(text: str) -> str:
    """What is left of it in a name of a study or an analysis; perhaps nothing."""
    plain = normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"\W+", "-", plain)[:40].strip("-_")


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def comment(text: str, indent: str = "") -> list[str]:
    start = f"{indent}# "
    return textwrap.wrap(
        printable(text), _WIDTH, initial_indent=start, subsequent_indent=start, break_on_hyphens=False
    )


class _OneLine(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if text.isprintable() else '"')


_OneLine.add_representer(str, _OneLine.represent_text)


def flow(value: Any) -> str:
    """On one line, with quotes around any text that YAML would read as something else."""
    options: dict[str, Any] = {"default_flow_style": True, "allow_unicode": True, "sort_keys": False}
    return str(yaml.dump([value], Dumper=_OneLine, width=sys.maxsize, **options)).strip()[1:-1]


@dataclass(frozen=True, eq=False)
class Basis:
    # With the samples that are tested.
    study: Study
    # The method and the input of a constrained ordination.
    constrained: dict[str, Any]
    # The input of a test of each feature, if that suits the data.
    each_feature: dict[str, Any] | None = None
    # The steps of the table that this test names, if nothing else needs it, and their reason.
    feature_steps: list[dict[str, Any]] = field(default_factory=list)
    about_features: str = ""
