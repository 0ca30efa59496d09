"""How the report writes numbers and lists, so that every section reads alike."""

import math
import re
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

MISSING = "–"
MINUS = "−"
_Value = TypeVar("_Value")
_Options = ParamSpec("_Options")


class Shown(str):
    """Text that remembers the value that it rounds or shortens. A table sorts by that, and downloads it."""

    value: object


def _shows(
    write: Callable[Concatenate[_Value, _Options], str],
) -> Callable[Concatenate[_Value, _Options], str]:
    @wraps(write)
    def show(value: _Value, /, *options: _Options.args, **named: _Options.kwargs) -> str:
        text = Shown(write(value, *options, **named))
        text.value = value
        return text

    return show


@_shows
def number(value: float, digits: int = 3) -> str:
    """To `digits` significant digits, but a whole part is never rounded: 0.0123, 4.56, 12,346, 1.2e−7."""
    if math.isnan(value):
        return MISSING
    extent = abs(value)
    if math.isinf(value):
        text = f"{value}".replace("inf", "∞")
    elif extent >= 1e12 or 0 < extent < 1e-4:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        text = f"{float(mantissa):g}e{int(exponent)}"
    elif value == round(value):
        text = f"{int(value):,}"
    else:
        magnitude = math.floor(math.log10(float(f"{extent:.{digits}g}")))
        text = f"{value:,.{max(digits - 1 - magnitude, 0)}f}"
    return text.replace("-", MINUS)


@_shows
def fixed(value: float, decimals: int = 2) -> str:
    """For correlations and the like: 0.30, −0.85, and never −0.00."""
    return MISSING if math.isnan(value) else f"{value:z,.{decimals}f}".replace("-", MINUS)


@_shows
def percent(proportion: float, decimals: int | None = None) -> str:
    """0.4567 is 46%, and 0.0456 is 4.6%. Only 0 reads as 0%, and only 1 as 100%."""
    if math.isnan(proportion):
        return MISSING
    share = round(100 * proportion, 7)
    if 0 < share < 0.05:
        return "<0.1%"
    if 99.95 <= share < 100:
        return ">99.9%"
    if decimals is None:
        decimals = int(0 < abs(share) < 9.95 or 99.5 <= share < 100)
    return f"{fixed(share, decimals)}%"


@_shows
def p_number(p: float) -> str:
    """For a table's cell: 0.23, 0.049, 0.001, 0.0002, <0.0001."""
    if p < 0.0001:
        return "<0.0001"
    return fixed(p, 4 if p < 0.001 else 3 if p < 0.1 else 2)


def p_value(p: float) -> str:
    """For a sentence: p = 0.001, p < 0.0001."""
    text = p_number(p)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def plural(n: float, noun: str, nouns: str | None = None) -> str:
    """The word alone: plural(2, "axis", "axes"), plural(1, "is", "are")."""
    return noun if n == 1 else nouns or f"{noun}s"


def count(n: int, noun: str, nouns: str | None = None) -> str:
    """1 sample, 1,204 samples, 2 axes."""
    return f"{n:,} {plural(n, noun, nouns)}"


def spelled(n: int) -> str:
    """To start a sentence with: One, Twelve, 13."""
    small = "No One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve"
    return small.split()[n] if n <= 12 else f"{n:,}"


def size(samples: int, features: int) -> str:
    """26 samples and 182 features. A study of distances alone has no features to count."""
    return count(samples, "sample") + (f" and {count(features, 'feature')}" if features else "")


@_shows
def shorten(text: str, most: int = 40) -> str:
    """Cut from the middle, since long ids often differ only at one end."""
    tail = (most - 1) // 3
    return text if len(text) <= most else f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"


def listing(items: Iterable[object], most: int | None = None, conjunction: str = "and") -> str:
    """A, B and C; or, with `most`, A, B and 7 more."""
    texts = [str(item) for item in items]
    if most is not None and len(texts) > most + 1:
        texts = [*texts[:most], f"{len(texts) - most:,} more"]
    return f"{', '.join(texts[:-1])} {conjunction} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def names(items: Iterable[object], most: int = 5) -> str:
    """A listing of the user's ids or levels, kept short."""
    return listing((shorten(str(item)) for item in items), most)


def called(noun: str, name: str) -> str:
    """An id that would read as a number gets its noun: sample 17."""
    return f"{noun} {name}" if name.replace(".", "").isdigit() else shorten(name)


def tied(text: str) -> str:
    """So that no line ends between a count and its noun."""
    return re.sub(r"(?<=\d) (?=[a-z])", "\N{NO-BREAK SPACE}", text)


def capital(text: str) -> str:
    """Start a sentence with one of our own phrases. The user's names keep their case: do not pass them."""
    return text[:1].upper() + text[1:]
