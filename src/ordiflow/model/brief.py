"""A `repr` of a few lines for a value that holds tables."""

import reprlib
import textwrap
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

_WIDTH, _FEW = 100, 4


class Brief:
    """For a dataclass with `repr=False`: its fields that hold anything, each large one by its size."""

    def __repr__(self: Any) -> str:
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        listed = ", ".join(f"{name}={text}" for name, part in parts.items() if (text := _outline(part)))
        return textwrap.fill(f"{type(self).__name__}({listed})", _WIDTH, subsequent_indent="  ")


def _outline(part: Any) -> str:
    if shape := getattr(part, "shape", None):
        return f"<{'×'.join(f'{size:,}' for size in shape)}>"
    if part is None or (isinstance(part, str | tuple | list | Mapping) and not part):
        return ""
    if is_dataclass(part):
        return f"<{type(part).__name__}>"
    if isinstance(part, str):
        return repr(part)
    if isinstance(part, tuple | list | Mapping):
        is_plain = len(part) <= _FEW and not isinstance(part, Mapping) and not is_dataclass(part[0])
        return reprlib.repr(part) if is_plain else f"<{len(part):,}>"
    return f"{part:.4g}" if isinstance(part, float) else str(part)
