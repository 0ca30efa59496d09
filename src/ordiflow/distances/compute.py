"""Distances by name."""

from collections.abc import Sequence
from dataclasses import replace
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.catalogue.distances import AMBIGUOUS, DISTANCES
from ordiflow.catalogue.method import Method, code
from ordiflow.distances.branches import branches_of
from ordiflow.formula import metadata_for
from ordiflow.model.distances import Distances
from ordiflow.model.errors import InputError, require_known
from ordiflow.model.findings import Finding
from ordiflow.model.limits import MOST_SAMPLES_COMPARED
from ordiflow.model.pairs import Pairs
from ordiflow.model.request import Request, require_values, with_defaults
from ordiflow.model.table import Floats, Table, TableLike, as_table
from ordiflow.model.tree import Tree
from ordiflow.rarefaction.depth import Rarefy, RarefyLike
from ordiflow.transforms import apply
from ordiflow.transforms.simple import choose_pseudocount


def distance(
    table: TableLike,
    method: str,
    *,
    transform: str | Sequence[str] = (),
    tree: Tree | None = None,
    samples: pd.DataFrame | None = None,
    rarefy: RarefyLike | None = None,
    seed: int = 1,
    **options: Any,
) -> Distances:
    """The distances between a table's samples.

    Parameters
    ----------
    table
        Samples by features.
    method
        Such as `"bray"` or `"unifrac_weighted_normalized"`.
    transform
        Applied first, or to each subsample.
    tree, samples
        The phylogeny and the metadata, for the methods that need them.
    rarefy, seed
        `{"depth": 1000, "times": 100}` gives the mean over that many subsamples, as vegan's `avgdist`.
    **options
        The method's own, such as `root`, `alpha` or `pseudocount`.

    Returns
    -------
    Distances
        Samples with too few reads to be rarefied are listed in `.excluded`.

    Example
    -------
    >>> of.distance(table, "bray", transform="sqrt").to_frame()
    >>> of.distance(table, "bray", rarefy={"depth": 15, "times": 10})
    """
    if rarefy is not None:
        return _mean_over_draws(as_table(table), method, tree, transform, options, Rarefy.of(rarefy), seed)
    table, parameters, arguments, findings = _prepare(table, method, tree, transform, options)
    if "samples" in DISTANCES[method].uses:
        arguments["samples"] = metadata_for(pd.DataFrame() if samples is None else samples, table.samples)
    pairs = Pairs(DISTANCES[method].load()(table, **arguments))
    findings = (*table.findings, *findings)
    source = None if "samples" in DISTANCES[method].uses else table
    return Distances(pairs, table.samples, method, parameters, table.history, findings, source)


def _mean_over_draws(
    counts: Table,
    name: str,
    tree: Tree | None,
    transform: str | Sequence[str],
    options: dict[str, Any],
    rarefy: Rarefy,
    seed: int,
) -> Distances:
    """Only the running sum and one draw's distances are held."""
    from ordiflow.rarefaction.draws import draws

    counts, excluded = rarefy.narrow(counts)
    _, parameters, arguments, _ = _prepare(counts, name, tree, transform, options)
    if "table" not in (method := DISTANCES[name]).inputs:
        raise InputError(
            f"{name} does not look at the table, so there is nothing to rarefy. Remove `rarefy`."
        )
    for_clr = None if "pseudocount" in method.options else parameters.get("pseudocount")
    sums: Floats = np.zeros(comb(len(counts.samples), 2))
    for drawn in draws(counts, rarefy, seed, side_by_side=method.pools_draws and not transform):
        pairs = method.load()(apply.transform(drawn, transform, pseudocount=for_clr), **arguments)
        pairs *= drawn.shape[1] // counts.shape[1]
        sums += pairs
        del pairs
    sums /= rarefy.times
    # The last draw stands for all where a table is needed.
    drawn = replace(drawn.take(features=slice(-counts.shape[1], None)), features=counts.features)
    last, _, _, findings = _prepare(drawn, name, tree, transform, options)
    parameters["rarefy"], findings = vars(rarefy), (*last.findings, *findings)
    return Distances(Pairs(sums), last.samples, name, parameters, last.history, findings, last, excluded)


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


def check_distance(request: Request) -> None:
    if request.table is not None:
        check(request.table, request.method.name, tree=request.tree, **request.options)


def _prepare(
    given: TableLike, name: str, tree: Tree | None, transform: str | Sequence[str], options: dict[str, Any]
) -> tuple[Table, dict[str, Any], dict[str, Any], tuple[Finding, ...]]:
    """The transformed table, the parameters as used, the function's arguments, and the findings."""
    if name in AMBIGUOUS:
        raise InputError(AMBIGUOUS[name])
    require_known(name, DISTANCES, f"There is no distance '{name}'.")
    method = DISTANCES[name]
    parameters, takes_pseudocount = _parameters(method, options), "pseudocount" in method.options
    for_clr = None if takes_pseudocount else parameters.get("pseudocount")
    table = apply.transform(given, transform, pseudocount=for_clr)
    if "table" in method.inputs:
        _require_comparable(table, method)
    if takes_pseudocount:
        parameters["pseudocount"] = choose_pseudocount(table, parameters["pseudocount"])
    arguments = {key: parameters[key] for key in method.options}
    findings = tuple(code(method.pitfalls)(table)) if method.pitfalls else ()
    if "tree" in method.uses:
        arguments["branches"] = branches_of(table, tree, arguments.pop("root", "kept_tips"))
        findings += arguments["branches"].findings
    return table, parameters, arguments, findings


def _parameters(method: Method, options: dict[str, Any]) -> dict[str, Any]:
    """Any distance takes a `pseudocount`, for a clr before it."""
    for_clr = {key: value for key, value in options.items() if key == "pseudocount" and value is not None}
    own = {key: value for key, value in options.items() if key != "pseudocount"}
    parameters = with_defaults(method, own) | for_clr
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
            f"{table.source}: distances among {samples:,} samples would take {samples**2 / 2**28:.0f} GiB; "
            f"the limit is {MOST_SAMPLES_COMPARED:,} samples. Split the study, or use pca or ca."
        )
    require_values(table, method)
