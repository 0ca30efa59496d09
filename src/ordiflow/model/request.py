"""An analysis before it runs, as its check sees it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_origin

import pandas as pd

from ordiflow.catalogue.method import REQUIRED, Method, code
from ordiflow.model.design import Design
from ordiflow.model.errors import InputError, require_choice, require_known
from ordiflow.model.limits import require_memory
from ordiflow.model.table import Table
from ordiflow.model.tree import Tree


@dataclass(frozen=True, eq=False)
class Request:
    method: Method
    options: Mapping[str, Any]
    # The metadata, with a row for each sample to be analysed.
    samples: pd.DataFrame
    # Transformed, if the method's input is a table.
    table: Table | None = None
    design: Design = field(default_factory=Design)
    tree: Tree | None = None
    # The ordination that is its input.
    ordination: "Request | None" = None
    # The clusterings that its formula names.
    clusterings: tuple[str, ...] = ()

    def check(self) -> Any:
        if self.method.cost.holds_squares:
            require_memory(len(self.samples), self.method.cost.matrices, self.method.name)
        if self.table is not None:
            require_values(self.table, self.method)
        return code(self.method.check)(self)


def require_values(table: Table, method: Method) -> None:
    if method.needs_abundances:
        table.require_abundances(method.name)
    elif not method.takes_categories:
        table.require_numbers(method.name, allow_gaps=method.takes_gaps)
    elif not method.takes_gaps:
        table.require_complete(method.name)


def with_defaults(method: Method, options: Mapping[str, Any]) -> dict[str, Any]:
    """A value for each of its options, from those that a Python call gave."""
    for name in options:
        require_known(name, method.options, f"{method.name} has no option '{name}'.")
    given = {name: value for name, value in options.items() if value is not None}
    values = {name: option.default for name, option in method.options.items()} | given
    for name, option in method.options.items():
        if values[name] is REQUIRED:
            raise InputError(f"{method.name} needs `{name}`. {option.help}")
        if get_origin(option.type) is Literal:
            require_choice(name, values[name], option.type)
    return values
