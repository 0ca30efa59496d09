"""The building blocks of the schema. The file is read as text, and each field converts its own."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    model_validator,
)

from ordiflow.model.columns import Column
from ordiflow.pipeline.config.text import Null

NAME = "[A-Za-z0-9][A-Za-z0-9_-]*"


@dataclass(frozen=True)
class UnknownKey:
    """Stands in for an unknown key's value, so that its error can offer the keys known there."""

    known: tuple[str, ...]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _mark_unknown_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = tuple(field.alias or name for name, field in cls.model_fields.items())
        marked = {key: value if key in known else UnknownKey(known) for key, value in data.items()}
        return {key: value for key, value in marked.items() if not isinstance(value, Null)}


def _check_name(name: str) -> str:
    if not re.fullmatch(NAME, name) or len(name) > 100:
        raise ValueError(
            "a name becomes a folder, so it must start with a letter or a digit, and hold at most 100 "
            "letters, digits, '-' and '_'. Rename it."
        )
    return name


def optional(description: str, default: Any = None, **more: Any) -> Any:
    return Field(default, description=description, **more)


def required(description: str, **more: Any) -> Any:
    return Field(description=description, **more)


def shorthand(expand: Callable[[Any], Any], written_as: Any) -> BeforeValidator:
    """Turn a short form into the full one; editors are told of both."""
    return BeforeValidator(expand, json_schema_input_type=written_as)


def under(key: str, written_as: Any) -> BeforeValidator:
    """A bare value is short for a mapping with this one key."""
    return shorthand(lambda value: value if isinstance(value, dict) else {key: value}, written_as)


def listed(value: Any) -> Any:
    return value if isinstance(value, list) else [] if value == "" else [value]


# An editor reads 001 or no as a number or a truth value; we keep them as typed.
Text = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
Texts = Annotated[list[Text], shorthand(listed, Text | list[Text])]
Columns = Annotated[list[Column], shorthand(listed, Text | list[Text])]
Name = Annotated[str, AfterValidator(_check_name), WithJsonSchema({"type": "string", "pattern": f"^{NAME}$"})]
_FALSE = BeforeValidator(lambda value: False if value in ("false", "False", "FALSE") else value)
TextOrFalse = Annotated[str | bool, _FALSE]
ColumnOrFalse = Annotated[Column | bool, _FALSE]
