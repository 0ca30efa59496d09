"""YAML as it was typed: every value is text, and every key knows its line."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ordiflow.model.errors import InputError

Place = tuple[str | int, ...]
Pairs = dict[str, tuple[yaml.Node, yaml.Node]]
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
    def noting(self, *place: str | int, level: str | None = None) -> Iterator[None]:
        """Note bad input as a problem at this place, and go on."""
        try:
            yield
        except InputError as error:
            where = self.at(*place) + ("" if level is None else f" for '{level}'")
            for problem in error.problems:
                # The parts of a split study often share a fault, and every test meets that of the design.
                key = (place[:2] if problem.startswith("design: ") else place, problem)
                if key not in self.noted:
                    self.noted.add(key)
                    self.problems.append(f"{where}: {problem}")


def read_text(path: Path) -> ConfigText:
    try:
        return parse(path.read_bytes(), path.name)
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Give the path of a config, or write one with `ordiflow init FILES`."
        ) from None


def from_mapping(config: Mapping[str, Any], name: str) -> ConfigText:
    """A config that Snakemake has already parsed, whose lines are unknown."""
    text = parse(yaml.safe_dump(dict(config), sort_keys=False).encode(), name)
    text.lines.clear()
    return text


def parse(content: bytes, name: str) -> ConfigText:
    text = ConfigText(name)
    try:
        root = yaml.compose(content, yaml.SafeLoader)
        text.data = {} if root is None else _Expansion(text).of(root)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{name}{line}: this is not valid YAML: {error.problem}. Indent with spaces, "
            "close every bracket, and put quotes around text that holds ':', '#', a brace or a backtick."
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{name}: this is not a text file in UTF-8. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(
            f"{name}: an anchor is used inside itself, or too deeply. Remove that alias."
        ) from None
    return text


@dataclass
class _Expansion:
    """Aliases share their nodes, so each node is merged and measured once, before anything is copied."""

    text: ConfigText
    merged: dict[yaml.Node, Pairs] = field(default_factory=dict)
    sizes: dict[yaml.Node, int] = field(default_factory=dict)
    copied: int = 0

    def of(self, root: yaml.Node) -> Any:
        self._measure(root, ())
        return self._value(root, ())

    def _limit(self, count: int) -> int:
        if count > _MOST_VALUES:
            raise InputError(
                f"{self.text.name}: it expands to over {_MOST_VALUES:,} values. Use fewer nested anchors."
            )
        return count

    def _measure(self, node: yaml.Node, place: Place) -> int:
        if node not in self.sizes:
            self.text.lines.setdefault(place, node.start_mark.line + 1)
            parts = (self._measure(part, (*place, key)) for key, part in self._parts(node, place).items())
            self.sizes[node] = self._limit(1 + sum(parts))
        return self.sizes[node]

    def _parts(self, node: yaml.Node, place: Place) -> dict[Any, yaml.Node]:
        if isinstance(node, yaml.MappingNode):
            return {name: value for name, (_, value) in self._pairs(node, place).items()}
        return dict(enumerate(node.value)) if isinstance(node, yaml.SequenceNode) else {}

    def _value(self, node: yaml.Node, place: Place) -> Any:
        lines = self.text.lines
        lines.setdefault(place, node.start_mark.line + 1)
        if isinstance(node, yaml.ScalarNode):
            return Null(node.value) if node.tag == _NULL else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, i)) for i, item in enumerate(node.value)]
        pairs = self._pairs(node, place)
        lines |= {(*place, name): key.start_mark.line + 1 for name, (key, _) in pairs.items()}
        return {name: self._value(value, (*place, name)) for name, (_, value) in pairs.items()}

    def _pairs(self, node: yaml.Node, place: Place) -> Pairs:
        """Those merged in with `<<` come first, so that the mapping's own override them."""
        if not isinstance(node, yaml.MappingNode):
            raise InputError(
                f"{self.text.at(*place)}: '<<' needs the alias of a mapping, such as '<<: *base'."
            )
        if node not in self.merged:
            pairs: Pairs = {}
            for value in (value for key, value in node.value if key.tag == _MERGE):
                for base in reversed(value.value if isinstance(value, yaml.SequenceNode) else [value]):
                    pairs |= (inherited := self._pairs(base, place))
                    self.copied += len(inherited) + 1
                    self._limit(self.copied)
            self.merged[node] = pairs | _own_pairs(node, place, self.text)
        return self.merged[node]


def _own_pairs(node: yaml.MappingNode, place: Place, text: ConfigText) -> Pairs:
    pairs: Pairs = {}
    for key, value in node.value:
        name, line = key.value, key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(
                f"{text.name}, line {line}: a key must be plain text. Put quotes around a name that holds "
                "braces or square brackets."
            )
        if name in pairs:
            text.problems.append(
                f"{text.name}, line {line}: the key '{name}' is repeated from line "
                f"{pairs[name][0].start_mark.line + 1}. Rename one, or merge the two."
            )
        elif node.flow_style and (value.tag, value.value) == (_NULL, ""):
            text.problems.append(
                f"{text.at(*place)}: '{name}' has no value. Inside braces a comma starts the next key, so "
                "put lists in square brackets, and write numbers without commas."
            )
        elif key.tag != _MERGE:
            pairs[name] = key, value
    return pairs
