"""The one error that users are meant to see."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Any, get_args


class InputError(ValueError):
    """Bad input or a bad config. Each problem names the file, the place and the fix.

    Parameters
    ----------
    *problems
        One message for each fault. They stay at hand as `.problems`.

    Example
    -------
    >>> of.InputError("counts.tsv, line 3: 'x' is not a number. Correct it.").problems
    """

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few names, quoted and shortened, for a message."""
    texts = [str(name) for name in names]
    shown = ", ".join(f"'{text[:57]}…'" if len(text) > 60 else f"'{text}'" for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    choices = list(map(str, known))
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(name.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Choose from {some(choices, 20)}." if choices else "There are none to choose from."


def require_known(name: str, known: Collection[str], problem: str) -> None:
    """Refuse any other name with the `problem`, and a suggestion."""
    if name not in known:
        raise InputError(f"{problem} {suggestion(str(name), known)}")


def require_choice(name: str, value: object, choices: Any) -> None:
    """`choices` is a Literal type."""
    if value not in get_args(choices):
        raise InputError(f"{name} cannot be '{value}'. Choose from {some(get_args(choices), 20)}.")
