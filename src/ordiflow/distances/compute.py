"""Distances by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ordiflow.catalogue.distances import AMBIGUOUS, DISTANCES
from ordiflow.catalogue.method import Method
from ordiflow.distances.branches import Branches, branches_of
from ordiflow.distances.pitfalls import euclidean_findings
from ordiflow.model.distances import Distances
from ordiflow.model.errors import InputError, require_choice, some, suggestion
from ordiflow.model.limits import MOST_SAMPLES_COMPARED
from ordiflow.model.table import Table, TableLike, as_table
from ordiflow.model.tree import Tree
from ordiflow.transforms import apply
from ordiflow.transforms.cells import extremes, is_constant
from ordiflow.transforms.simple import choose_pseudocount


@dataclass(frozen=True)
class _Job:
    """Input that has passed every check."""

    table: Table
    parameters: dict[str, Any]
    branches: Branches | None


def distance(
    table: TableLike,
    method: str,
    *,
    tree: Tree | None = None,
    transform: str | Sequence[str] = (),
    **options: Any,
) -> Distances:
    """The distances between a table's samples, after any transforms. The options are the catalogue's."""
    job = _prepare(table, method, tree, transform, options)
    arguments = {name: job.parameters[name] for name in DISTANCES[method].options if name != "root"}
    findings = euclidean_findings(job.table) if method == "euclidean" else ()
    if job.branches:
        arguments["branches"], findings = job.branches, job.branches.findings
    values = DISTANCES[method].load()(job.table, **arguments)
    return Distances(values, job.table.samples, method, job.parameters, job.table.history, findings)


def check(
    table: TableLike,
    method: str,
    *,
    tree: Tree | None = None,
    transform: str | Sequence[str] = (),
    **options: Any,
) -> None:
    """Raise what `distance` would, without comparing any samples."""
    _prepare(table, method, tree, transform, options)


def _prepare(
    given: TableLike, name: str, tree: Tree | None, transform: str | Sequence[str], options: dict[str, Any]
) -> _Job:
    if name not in DISTANCES:
        raise InputError(
            AMBIGUOUS.get(name) or f"There is no distance '{name}'. {suggestion(name, DISTANCES)}"
        )
    method = DISTANCES[name]
    parameters = _parameters(method, options)
    for_clr = None if name == "aitchison" else parameters.get("pseudocount")
    table = apply.transform(as_table(given), transform, pseudocount=for_clr)
    _require_comparable(table, method)
    if name == "aitchison":
        parameters["pseudocount"] = choose_pseudocount(table, parameters["pseudocount"])
    branches = branches_of(table, tree, parameters["root"]) if "tree" in method.inputs else None
    return _Job(table, parameters, branches)


def _parameters(method: Method, options: dict[str, Any]) -> dict[str, Any]:
    parameters = {name: option.default for name, option in method.options.items()}
    for name, value in options.items():
        if name not in parameters and name != "pseudocount":
            raise InputError(f"{method.name} has no option '{name}'. {suggestion(name, method.options)}")
        if value is not None:
            parameters[name] = value
    if "root" in parameters:
        require_choice("root", parameters["root"], method.options["root"].type)
    if not 0 <= parameters.get("alpha", 0) <= 1:
        raise InputError(f"alpha is {parameters['alpha']}, but must be from 0 to 1. 0.5 is usual.")
    return parameters


def _require_comparable(table: Table, method: Method) -> None:
    samples, features = table.shape
    if samples < 2 or features < 1:
        raise InputError(
            f"{table.source}: distances need at least 2 samples and 1 feature, but there are {samples:,} and "
            f"{features:,}. Check the filters, and that samples are the rows."
        )
    if samples > MOST_SAMPLES_COMPARED:
        raise InputError(
            f"{table.source}: distances among {samples:,} samples would take {samples**2 / 2**27:.0f} GiB; "
            f"the limit is {MOST_SAMPLES_COMPARED:,} samples. Split the study, or use pca or ca."
        )
    if method.needs_abundances:
        table.require_abundances(method.name)
    elif method.name != "gower":
        table.require_numbers(method.name)
    if method.name == "correlation" and len(flat := _flat_samples(table)):
        raise InputError(
            f"{table.source}: correlation is undefined for samples whose values are all equal: "
            f"{some(flat)}. Leave them out with drop_samples, or use euclidean."
        )


def _flat_samples(table: Table) -> pd.Index:
    """A look at a few hundred features clears nearly every sample."""
    glimpse = table.take(features=slice(None, None, 1 + table.shape[1] // 500))
    suspects = table.take(is_constant(*extremes(glimpse, axis=1)))
    return (
        suspects.samples[is_constant(*extremes(suspects, axis=1))] if suspects.shape[0] else suspects.samples
    )
