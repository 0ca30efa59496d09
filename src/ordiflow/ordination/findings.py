"""What a reader must know before trusting an ordination."""

from typing import Any

import numpy as np
import pandas as pd

from ordiflow.model.errors import some
from ordiflow.model.findings import Finding
from ordiflow.model.ids import id_order
from ordiflow.model.ordination import Ordination
from ordiflow.model.table import Table

# Distances read from a file are rounded, which alone gives negative eigenvalues below this share of the first.
_ROUNDED = 1e-5


def negative_eigenvalues(result: Ordination) -> tuple[Finding, ...]:
    values, lowest = result.eigenvalues, result.statistics["most_negative_eigenvalue"]
    if lowest >= -_ROUNDED * values.max():
        return ()
    first, negative = values.iloc[0], values[values < 0]
    count = f"{len(negative):,} eigenvalues are negative, summing to {negative.sum():.4g}"
    if len(negative) < 2:
        count = "one eigenvalue is negative" if len(negative) else "some eigenvalues are negative"
    other = (
        f" (it is {first / values[values > 0].sum():.1%} of the positive ones alone)" if len(negative) else ""
    )
    # An imaginary axis that rivals one of the two drawn distorts the plot.
    distorts = -lowest > values[values > 0].iloc[:2].min() / 2
    message = (
        f"The distances are not Euclidean: {count}; the lowest is {lowest:.4g}, against {first:.4g} for "
        f"{values.index[0]}. Percentages are of the trace, the sum of all eigenvalues with the negative ones: "
        f"{values.index[0]} is {first / result.total_inertia:.1%} of it{other}. "
        + (
            "The plot is distorted: compare it with NMDS, or set `correction: lingoes`."
            if distorts
            else "The leading axes are little affected; `correction: lingoes` leaves none negative."
        )
    )
    return (Finding("negative_eigenvalues", "warning" if distorts else "note", message),)


def disconnected_in_ca(table: Table, first_eigenvalue: float) -> tuple[Finding, ...]:
    """The first eigenvalue is 1 exactly when the table falls into blocks that share nothing."""
    if first_eigenvalue < 1 - 1e-8:
        return ()
    from scipy.sparse import block_array

    links = table.sparse()
    apart = outside_largest_group(block_array([[None, links], [links.T, None]]), table.samples)
    return disconnected(apart, "The first axis has eigenvalue 1, and shows only this split.")


def outside_largest_group(links: Any, ids: pd.Index) -> tuple[str, ...]:
    """The ids, which name the first nodes of a graph, that no path joins to its largest group of them."""
    from scipy.sparse.csgraph import connected_components

    order = id_order(ids)
    groups = connected_components(links, directed=False)[1][order]
    largest = groups[np.argmax(np.bincount(groups)[groups])]
    return tuple(ids[order][groups != largest])


def disconnected(ids: tuple[str, ...], effect: str) -> tuple[Finding, ...]:
    if not ids:
        return ()
    who, them = (
        (f"Sample {some(ids)} shares", "it") if len(ids) == 1 else (f"Samples {some(ids)} share", "them")
    )
    message = f"{who} no feature with the rest. {effect} Leave {them} out with drop_samples, or analyse {them} apart."
    return (Finding("disconnected_sample", "serious", message, ids),)
