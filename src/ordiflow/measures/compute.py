"""Measures by name."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.catalogue.measures import MEASURES
from ordiflow.catalogue.method import MeasureMethod, code
from ordiflow.distances.branches import branches_of
from ordiflow.formula import metadata_for
from ordiflow.model.distances import Distances, DistancesLike, as_distances
from ordiflow.model.errors import InputError, require_known
from ordiflow.model.findings import Exclusion, Finding
from ordiflow.model.ids import id_order
from ordiflow.model.measure import Measure
from ordiflow.model.request import Request, require_values, with_defaults
from ordiflow.model.table import Table, TableLike, as_table
from ordiflow.model.tree import Tree
from ordiflow.rarefaction.depth import Rarefy, RarefyLike, is_uneven
from ordiflow.transforms import apply


def measure(
    data: "TableLike | DistancesLike",
    method: str,
    *,
    samples: pd.DataFrame | None = None,
    tree: Tree | None = None,
    rarefy: RarefyLike | None = None,
    transform: str | Sequence[str] = (),
    seed: int = 1,
    **options: Any,
) -> Measure:
    """One number for each sample: its diversity, or its distance from an earlier sample of its subject.

    Parameters
    ----------
    data
        A table of samples by features; for `distance_to_baseline` and `distance_to_previous`, distances.
    method
        Such as `"shannon"`, `"richness"` or `"faith_pd"`.
    samples, tree
        The metadata, for the two distances; and the phylogeny, for `faith_pd`.
    rarefy, seed
        `{"depth": 1000, "times": 100}` gives the mean over that many subsamples.
    transform
        Applied first, or to each subsample.
    **options
        `by`, `order`, `baseline` and `missing` for the two distances, and `root` for `faith_pd`.

    Returns
    -------
    Measure
        `.values` is a Series by sample. Samples that have no value are listed in `.excluded`.

    Example
    -------
    >>> of.measure(table, "shannon", rarefy={"depth": 15}).values
    >>> ditches = of.read("data/pyrifos/table.tsv", samples="data/pyrifos/samples.tsv")
    >>> changes = of.distance(ditches.table, "euclidean")
    >>> of.measure(changes, "distance_to_baseline", samples=ditches.samples, by="ditch", order="week")
    """
    require_known(method, MEASURES, f"There is no measure '{method}'.")
    row = MEASURES[method]
    options = with_defaults(row, options)
    if "table" in row.inputs:
        if isinstance(data, Distances):
            raise InputError(f"{method} needs the table, and not distances. Give it the table.")
        return _of_table(as_table(data), row, options, tree, rarefy, transform, seed)
    if rarefy is not None or transform:
        raise InputError(f"{method} takes distances as they are. Give `rarefy` and `transform` to those.")
    if isinstance(data, Table) or samples is None:
        raise InputError(f"{method} needs distances from `distance`, and the metadata as `samples`.")
    return _of_distances(as_distances(data), row, options, samples)


def check_measure(request: Request) -> pd.Index:
    """Raises what `measure` would, and returns the samples that tests will get a value for."""
    if request.table is not None:
        found = measure(request.table, request.method.name, tree=request.tree, **request.options)
        return found.tested.index
    partners = request.method.load()(request.samples, **request.options).partners
    return partners.index[partners != partners.index]


def _of_table(
    table: Table,
    method: MeasureMethod,
    options: dict[str, Any],
    tree: Tree | None,
    rarefy: RarefyLike | None,
    transform: str | Sequence[str],
    seed: int,
) -> Measure:
    plan = None if rarefy is None else Rarefy.of(rarefy)
    table, excluded = plan.narrow(table) if plan else (table, ())
    whole, arguments = apply.transform(table, transform), dict(options)
    require_values(whole, method)
    findings = () if plan else tuple(_uneven_depth(whole, method))
    if method.requires:
        code(method.requires)(whole)
    if "tree" in method.uses:
        arguments["branches"] = branches_of(whole, tree, arguments.pop("root"), method.title)
        findings += arguments["branches"].findings
    tables: Any = [whole]
    if plan:
        from ordiflow.rarefaction.draws import draws

        tables = (apply.transform(drawn, transform) for drawn in draws(table, plan, seed))
        options = options | {"rarefy": vars(plan)}
    sums, defined = np.zeros((2, len(table.samples)))
    for each in tables:
        values = method.load()(replace(each, values=each.sparse()), **arguments)
        sums += np.nan_to_num(values)
        defined += ~np.isnan(values)
    if len(lacking := table.samples[defined == 0]):
        reason = f"{method.title} is undefined for it"
        excluded += (Exclusion(tuple(lacking[id_order(lacking)]), "sample", "undefined", reason),)
    if not defined.any():
        raise InputError(f"{table.source}: {method.title} is undefined for every sample. Keep more features.")
    means = pd.Series(sums[defined > 0] / defined[defined > 0], table.samples[defined > 0])
    return Measure(method.name, _labelled(means), options, whole.history, excluded, findings)


def _of_distances(
    distances: Distances, method: MeasureMethod, options: dict[str, Any], samples: pd.DataFrame
) -> Measure:
    ids = distances.samples
    pairing = method.load()(metadata_for(samples, ids), **options)
    partners = pairing.partners[ids[ids.isin(pairing.partners.index)]]
    values = distances.pairs.at(ids.get_indexer(partners.index), ids.get_indexer(partners))
    return Measure(
        method.name,
        _labelled(pd.Series(values, partners.index)),
        options | {"compared_with": pairing.partner},
        distances.history,
        pairing.excluded,
        baselines=tuple(partners.index[partners == partners.index]),
    )


def _labelled(values: pd.Series) -> pd.Series:
    return values.rename("value").rename_axis("sample")


def _uneven_depth(table: Table, method: MeasureMethod) -> Iterator[Finding]:
    if method.grows_with_depth and table.is_counts and is_uneven(totals := table.sample_totals()):
        low, high = totals.min(), totals.max()
        yield Finding(
            "uneven_depth",
            "warning",
            f"The samples have from {low:,.0f} to {high:,.0f} counts, and {method.title} grows with the "
            "count. If that reflects effort, such as the depth of sequencing, compare them at one depth: "
            "add `rarefy: {depth: ...}` to the measure.",
        )
