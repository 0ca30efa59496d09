"""One row of the catalogue."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Annotated, Any, cast

from annotated_types import Ge, Gt

Count = Annotated[int, Ge(1)]
Positive = Annotated[float, Gt(0)]
REQUIRED: Any = ...


@dataclass(frozen=True)
class Option:
    """A key of the config, passed to the method's function under the same name."""

    type: Any
    default: Any
    help: str


@dataclass(frozen=True)
class Method:
    name: str
    # As it reads within a sentence: "Bray–Curtis dissimilarity".
    title: str
    # "module:function" under ordiflow, imported only by the job that runs it.
    function: str
    # What it is, in one sentence fit for a paper's Methods.
    summary: str
    # The call that gives the same numbers in R.
    in_r: str = ""
    # Keys in reports/references.bib.
    references: tuple[str, ...] = ()
    # The config keys that may name its input: table, distance, distances, ordination, ordinations.
    inputs: tuple[str, ...] = ("table",)
    # It refuses negative values and empty samples.
    needs_abundances: bool = False
    options: Mapping[str, Option] = field(default_factory=dict)

    def load(self) -> Callable[..., Any]:
        module, name = self.function.split(":")
        return cast(Callable[..., Any], getattr(import_module(f"ordiflow.{module}"), name))


def by_name(*methods: Method) -> dict[str, Method]:
    return {method.name: method for method in methods}
