"""YAML as it was typed: every value is text, and every key knows its line."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ordiflow.model.errors import InputError

Place = tuple[str | int, ...]
_MERGE, _NULL = "tag:yaml.org,2002:merge", "tag:yaml.org,2002:null"
# Anchors can multiply a short file without bound.
_MOST_VALUES = 2_000_000


class Null(str):
    """Nothing, `~` or `null`. After one of our own keys it means the default; elsewhere it is just text."""


@dataclass
class ConfigText:
    name: str
    data: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    noted: set[tuple[Place, str]] = field(default_factory=set)

    def at(self, *place: str | int) -> str:
        """Such as "config.yaml, line 12 (studies.soil.clean[2])"."""
        prefixes = (place[:end] for end in range(len(place), 0, -1))
        line = next((f", line {self.lines[prefix]}" for prefix in prefixes if prefix in self.lines), "")
        keys = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in place).lstrip(".")
        return f"{self.name}{line} ({keys})" if keys else self.name

    @contextmanager
    def noting(self, *place: str, level: str | None = None) -> Iterator[None]:
        """Note bad input as a problem at this place, and go on."""
        try:
            yield
        except InputError as error:
            where = self.at(*place) + ("" if level is None else f" for '{level}'")
            # The parts of a split study often share a fault.
            fresh = [problem for problem in error.problems if (place, problem) not in self.noted]
            self.noted |= {(place, problem) for problem in fresh}
            self.problems += [f"{where}: {problem}" for problem in fresh]


def read_text(path: Path) -> ConfigText:
    try:
        return _parse(path.read_bytes(), path.name)
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Give the path of a config, or write one with `ordiflow init FILES`."
        ) from None


def from_mapping(config: Mapping[str, Any], name: str) -> ConfigText:
    """A config that Snakemake has already parsed, whose lines are unknown."""
    text = _parse(yaml.safe_dump(dict(config), sort_keys=False).encode(), name)
    text.lines.clear()
    return text


def _parse(content: bytes, name: str) -> ConfigText:
    text = ConfigText(name)
    try:
        root = yaml.compose(content, yaml.SafeLoader)
        text.data = {} if root is None else _value(root, (), text)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{name}{line}: this is not valid YAML: {error.problem}. Indent with spaces, "
            "close every bracket, and put quotes around text that holds ':', '#' or a backtick."
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{name}: this is not a text file in UTF-8. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{name}: an anchor is used inside itself. Remove that alias.") from None
    return text


def _value(node: yaml.Node, place: Place, text: ConfigText) -> Any:
    text.lines.setdefault(place, node.start_mark.line + 1)
    if len(text.lines) > _MOST_VALUES:
        raise InputError(
            f"{text.name}: it expands to over {_MOST_VALUES:,} values. Use fewer nested anchors."
        )
    if isinstance(node, yaml.ScalarNode):
        return Null(node.value) if node.tag == _NULL else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, (*place, i), text) for i, item in enumerate(node.value)]
    pairs = {str(key.value): (key, value) for key, value in _pairs(node, place, text)}
    text.lines |= {(*place, name): key.start_mark.line + 1 for name, (key, _) in pairs.items()}
    return {name: _value(value, (*place, name), text) for name, (_, value) in pairs.items()}


def _pairs(node: yaml.Node, place: Place, text: ConfigText) -> Iterator[tuple[yaml.Node, yaml.Node]]:
    """Those merged in with `<<` come first, so that the mapping's own override them."""
    if not isinstance(node, yaml.MappingNode):
        raise InputError(f"{text.at(*place)}: '<<' needs the alias of a mapping, such as '<<: *base'.")
    for key, value in node.value:
        if key.tag == _MERGE:
            for base in reversed(value.value if isinstance(value, yaml.SequenceNode) else [value]):
                yield from _pairs(base, place, text)
    first_lines: dict[str, int] = {}
    for key, value in node.value:
        name, line = str(key.value), key.start_mark.line + 1
        if name in first_lines:
            text.problems.append(
                f"{text.name}, line {line}: the key '{name}' is repeated from line {first_lines[name]}. "
                "Rename one, or merge the two."
            )
        elif node.flow_style and (value.tag, value.value) == (_NULL, ""):
            text.problems.append(
                f"{text.at(*place)}: '{name}' has no value. Inside braces a comma starts the next key, so "
                "put lists in square brackets, and write numbers without commas."
            )
        elif key.tag != _MERGE:
            first_lines[name] = line
            yield key, value
