"""Types for the config's values that name metadata columns.

A column reaches an analysis or a report only if a value of one of these types names it.
"""

from typing import Any


class _Naming(str):
    """Text that keeps its type through validation, so that it can be found among the settings."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> dict[str, Any]:
        # An editor reads a column called 16 or no as a number or a truth value.
        return {"type": ["string", "number", "boolean"]}


class Column(_Naming):
    """The name of a column of the sample metadata."""


class FeatureColumn(_Naming):
    """The name of a column of the feature metadata."""


class Formula(_Naming):
    """Columns of the sample metadata, joined by + * : / and parentheses."""


# The keys that name the columns of the sites' places: one pair or the other.
COORDINATES = ("x", "y"), ("longitude", "latitude")
