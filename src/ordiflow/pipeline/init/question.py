"""What the study asks: from the options, from answers on a terminal, or else from the best guess."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

from ordiflow.formula import columns_of, model, quoted
from ordiflow.model.errors import InputError
from ordiflow.model.flaws import require_column
from ordiflow.pipeline.init import guesses
from ordiflow.pipeline.init.structure import Structure

T = TypeVar("T")
_NONE = "none"


class Terminal(Protocol):
    def show(self, text: str) -> None: ...

    def ask(self, question: str, default: str) -> str: ...


@dataclass(frozen=True)
class Answers:
    """As typed. None is no answer, and the word 'none' says that there is no such thing."""

    test: str | None = None
    unit: str | None = None
    time: str | None = None


@dataclass(frozen=True)
class Question:
    formula: str | None
    units: list[str]
    time: str | None
    # Why its tests must wait for the user; empty if they need not.
    doubt: str = ""
    # The units that the user named, or None if nothing was said of them.
    named_units: list[str] | None = None

    @property
    def compared(self) -> tuple[str, ...]:
        return columns_of(self.formula) if self.formula else ()

    def as_options(self) -> list[str]:
        answers = {"--test": self.formula, "--unit": ",".join(self.units), "--time": self.time}
        return [word for option, answer in answers.items() for word in (option, answer or _NONE)]


def question_of(found: Structure, given: Answers, terminal: Terminal | None) -> Question:
    question = _settled(found, given)
    if terminal is None or not (found.groupings or found.amounts or found.times):
        return question
    prompts: dict[str, tuple[str, Callable[[Question], str | None]]] = {
        "test": ("What is compared? A column, or a formula such as a + b or a * b", lambda q: q.formula),
        "unit": (
            "What was sampled repeatedly? A column, or nested ones such as cage,mouse",
            lambda q: ",".join(q.units),
        ),
        "time": ("Which column is time?", lambda q: q.time or next(iter(found.schedules()), None)),
    }
    is_unit_typed = given.unit is None
    for key, (prompt, guess) in prompts.items():
        while getattr(given, key) is None:
            answer: dict[str, Any] = {key: terminal.ask(prompt, guess(question) or _NONE)}
            try:
                question = _settled(found, replace(given, **answer), as_typed=is_unit_typed)
            except InputError as error:
                terminal.show(str(error).removeprefix(f"--{key}: "))
            else:
                given = replace(given, **answer)
    return question


def _settled(found: Structure, given: Answers, as_typed: bool = False) -> Question:
    """Guesses fill in for the missing answers. One unit gets those around and in it, unless `as_typed`."""
    formula = _read("--test", given.test, found, _formula)
    named = _read("--unit", given.unit, found, _units) or []
    time = _read("--time", given.time, found, _column)
    if given.test is None:
        formula = guesses.guess_formula(found, named, time)
    compared = columns_of(formula) if formula else ()
    if given.time is None:
        time = guesses.guess_time(found, compared, named)
    if given.unit is None:
        units, doubt = guesses.guess_units(found, compared, time)
    else:
        is_whole = as_typed or len(named) != 1
        units, doubt = named if is_whole else guesses.whole_chain(found, named[0], compared, time), ""
    if named and len(compared) == 1 and units == list(compared):
        raise InputError(
            f"--unit: '{units[0]}' is what is compared, so each group would be a single replicate. Name what "
            f"was sampled repeatedly within the groups, or `{_NONE}`."
        )
    if given.test is None:
        doubt = _doubt_about_the_guess(found, given, compared, units, time) or doubt
    return Question(formula, units, time, doubt if formula else "", None if given.unit is None else named)


def _doubt_about_the_guess(
    found: Structure, given: Answers, compared: Sequence[str], units: list[str], time: str | None
) -> str:
    """The columns whose parts the user has told no longer make a design unclear."""
    told = [*(units if given.unit else ()), *([time] if given.time and time else ())]
    rest = {name: own for name, own in found.groupings.items() if name not in told}
    times = [name for name in found.times if name not in told]
    return guesses.why_not_plain(
        replace(found, groupings=rest, times=times), compared, [name for name in units if name not in told]
    )


def _read(option: str, text: str | None, found: Structure, read: Callable[[str, Structure], T]) -> T | None:
    if text is None or (text not in found.samples and text.strip().lower() in (_NONE, "false", "")):
        return None
    if found.samples.columns.empty:
        raise InputError(f"{option}: the samples have no metadata. Give a file of them with --samples.")
    try:
        return read(text.strip(), found)
    except InputError as error:
        raise InputError(*(f"{option}: {problem}" for problem in error.problems)) from None


def _formula(text: str, found: Structure) -> str:
    formula = quoted(text) if text in found.samples else text
    known = [name for name in columns_of(formula) if name in found.samples]
    complete = found.samples.dropna(subset=known)
    model(formula, complete if len(complete) else found.samples)
    return formula


def _column(name: str, found: Structure) -> str:
    require_column(found.samples, name)
    if found.samples[name].nunique() < 2:
        raise InputError(f"all samples have the same '{name}'. Name another column, or `{_NONE}`.")
    return name


def _units(text: str, found: Structure) -> list[str]:
    """In the order given, but that a unit comes after those that it is nested in."""
    parts = [text] if text in found.samples else [part.strip() for part in re.split("[,/]", text)]
    names = [_column(name, found) for name in dict.fromkeys(parts)]
    return sorted(
        names, key=lambda name: sum(found.by(name).is_nested_in(found.by(other)) for other in names)
    )
