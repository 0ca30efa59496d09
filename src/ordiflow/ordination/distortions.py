"""What a reader must know before trusting an ordination."""

from typing import Any

import numpy as np
import pandas as pd

from ordiflow.model.distances import Distances
from ordiflow.model.errors import some
from ordiflow.model.findings import Finding
from ordiflow.model.ids import id_order
from ordiflow.model.ordination import HIGH_VIF, POOR_STRESS, Ordination, Stress
from ordiflow.model.table import Table
from ordiflow.ordination.regression import Regression

# Rounding the distances, as a file does, gives negative eigenvalues below this share of the first.
_ROUNDED = 1e-5


def negative_eigenvalues(result: Ordination) -> tuple[Finding, ...]:
    values, lowest = result.eigenvalues, result.statistics["most_negative_eigenvalue"]
    if lowest >= -_ROUNDED * values.max():
        return ()
    name, first, negative = values.index[0], values.iloc[0], values[values < 0]
    count = "one eigenvalue is negative" if len(negative) else "some eigenvalues are negative"
    if len(negative) > 1:
        count = f"{len(negative):,} eigenvalues are negative, summing to −{-negative.sum():.4g}"
    share = f"{name} holds {first / result.total_inertia:.1%} of the sum of all eigenvalues (the trace)"
    if len(negative) and result.traits.is_free:
        share += f", and {first / values[values > 0].sum():.1%} of that of the positive ones"
    # An imaginary axis that rivals one of the two drawn distorts the plot.
    distorts = -lowest > values[values > 0].iloc[:2].min() / 2
    effect = "The leading axes are little affected; `correction: lingoes` leaves none negative."
    if distorts:
        effect = "The plot is distorted: compare it with NMDS, or set `correction: lingoes`."
    message = (
        f"No picture can show these distances exactly: {count}, and the lowest is −{-lowest:.4g}, against "
        f"{first:.4g} for {name}; {share}. {effect}"
    )
    return (Finding("negative_eigenvalues", "warning" if distorts else "note", message),)


def disconnected_in_ca(table: Table, first_eigenvalue: float) -> tuple[Finding, ...]:
    """The first eigenvalue is 1 exactly when the table falls into blocks that share nothing."""
    if first_eigenvalue < 1 - 1e-8:
        return ()
    from scipy.sparse import block_array

    links = table.sparse()
    apart = _outside_largest_group(block_array([[None, links], [links.T, None]]), table.samples)
    return _disconnected(apart, "the first axis has eigenvalue 1, and shows only this split")


def _outside_largest_group(links: Any, ids: pd.Index) -> tuple[str, ...]:
    """The ids, which name the first nodes of a graph, that no path joins to its largest group of them."""
    from scipy.sparse.csgraph import connected_components

    order = id_order(ids)
    groups = connected_components(links, directed=False)[1][order]
    largest = groups[np.argmax(np.bincount(groups)[groups])]
    return tuple(ids[order][groups != largest])


def _disconnected(ids: tuple[str, ...], effect: str) -> tuple[Finding, ...]:
    if not ids:
        return ()
    who, share, them = ("Sample", "shares", "it") if len(ids) == 1 else ("Samples", "share", "them")
    message = (
        f"{who} {some(ids)} {share} no feature with the rest, so {effect}. "
        f"Leave {them} out with `drop_samples`, or analyse {them} apart."
    )
    return (Finding("disconnected_sample", "serious", message, ids),)


def disconnected_in_distances(distances: Distances) -> tuple[Finding, ...]:
    """Samples that share nothing are at the distance's bound: 1, or √2 for chord and Hellinger."""
    bound = distances.pairs.largest
    if not np.isclose(bound, [1, np.sqrt(2)], rtol=1e-9).any():
        return ()
    links = distances.pairs.square() < bound * (1 - 1e-12)
    hub = links.sum(axis=1).argmax()
    if links[hub].all():
        return ()
    from scipy.sparse import csr_array

    # The hub joins its neighbours, so their own links, which are most, add nothing.
    links[links[hub] & (np.arange(len(links)) != hub)] = False
    apart = _outside_largest_group(csr_array(links), distances.samples)
    return _disconnected(apart, "NMDS has nothing to go by there, and the stress means little")


def judge_stress(stress: float, fit: Stress, samples: int, dimensions: int) -> tuple[Finding, ...]:
    merged = float((fit.shepard["distance"] < fit.shepard["dissimilarity"] / 20).mean())
    if stress < 0.02 and merged > 0.1:
        message = (
            f"The solution has collapsed: {merged:.0%} of the pairs of samples lie on one point though "
            f"they differ, so the stress of {stress:.2g} is no sign of a good fit. This happens when groups "
            "share almost nothing. Use PCoA, or ordinate each group apart with `split_by`."
        )
        return (Finding("collapsed_solution", "serious", message),)
    if stress < 1e-3 and samples <= 4 * dimensions + 1:
        message = (
            f"The stress is nearly zero because {samples} samples are too few for NMDS in {dimensions} "
            "dimensions: many different plots fit as well. Use PCoA."
        )
        return (Finding("collapsed_solution", "warning", message),)
    if stress <= POOR_STRESS:
        return ()
    better = fit.by_dimensions[fit.by_dimensions <= POOR_STRESS]
    remedy = "Try more dimensions"
    if len(better):
        remedy = f"Set `dimensions: {better.index[0]}`, where the stress is {better.iloc[0]:.3f}"
    message = (
        f"The stress is {stress:.3f}, above {POOR_STRESS}: the plot distorts the order of the "
        f"dissimilarities, so read only its broadest pattern. {remedy}."
    )
    return (Finding("poor_fit", "warning", message),)


def unsettled_loadings(settled: bool) -> tuple[Finding, ...]:
    message = (
        "The sparse loadings were still changing when the search stopped, so other choices of features "
        "would serve about as well. Do not rely on any one feature, or ask for fewer axes."
    )
    return () if settled else (Finding("unsettled_loadings", "note", message),)


def overlapping_terms(regression: Regression, vif: pd.Series) -> tuple[Finding, ...]:
    findings = []
    owners = [term for term in regression.terms for _ in term.names]
    # An interaction spans a condition that it contains by design, as in principal response curves.
    by_design = [
        any(term.contains(other) and not other.contains(term) for other in regression.conditions)
        for term in owners
    ]
    left_out = np.flatnonzero(~(regression.independent | by_design))
    if len(aliased := regression.names[left_out]):
        terms = tuple(dict.fromkeys(owners[column].label for column in left_out))
        message = (
            f"Aliased, and left out of the model: {some(aliased)}. The terms before them determine them "
            f"exactly, so the effect of {some(terms)} cannot be separated from theirs. Remove one of them."
        )
        findings.append(Finding("confounded_terms", "warning", message, terms))
    # The columns of one category, or of an interaction and its terms, overlap by construction.
    numbers = [term.label for term in regression.model.terms if term.kind == "number"]
    plain = all(term.kind != "interaction" for term in regression.terms)
    if plain and len(high := vif[vif.index.isin(numbers) & (vif > HIGH_VIF)]):
        message = (
            f"The other terms nearly determine {some(high.index)} (variance inflation up to "
            f"{high.max():.3g}), so their separate effects are unstable. Remove one of those that overlap."
        )
        findings.append(Finding("collinear_terms", "note", message, tuple(high.index)))
    return tuple(findings)
