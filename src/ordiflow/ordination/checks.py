"""What an ordination will refuse, found without computing it."""

from numbers import Integral

from ordiflow.model.errors import InputError


def require_count(key: str, value: int, least: int = 1) -> None:
    if not isinstance(value, Integral) or value < least:
        raise InputError(f"{key}: {value!r} is not a whole number of {least} or more. Correct it.")
