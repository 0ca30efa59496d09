"""Subtracting a nuisance, such as a batch, from a table that is to be plotted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ordiflow import formula
from ordiflow.model.errors import InputError, some
from ordiflow.model.findings import Finding
from ordiflow.model.table import Floats, Table, TableLike, as_table
from ordiflow.transforms.cells import as_measurements

_NEGLIGIBLE = 1e-7
# Above this overlap, most of some contrast of the removed term is also one of the kept term.
_CONFOUNDED = 0.5


def remove_effect(
    table: TableLike, samples: pd.DataFrame, of: str | Sequence[str], keep: str | Sequence[str] | None = None
) -> tuple[Table, tuple[Finding, ...]]:
    """Fit the metadata columns `of` and `keep` together to each feature, and subtract the part of `of`.

    Whatever could be due to either stays in the table.
    """
    table = as_table(table)
    table.require_numbers("remove_effect")
    of, keep = _columns(of), _columns(keep or ())
    if both := [name for name in of if name in keep]:
        raise InputError(f"remove_effect: {some(both)} cannot be both removed and kept. Name it once.")
    metadata = formula.metadata_for(samples, table.samples)
    nuisance = _contrasts(_model(of, metadata))
    kept = _basis(_model(keep, metadata).matrix) if keep else np.zeros((len(metadata), 0))
    removed = _basis(nuisance)
    apart = removed - kept @ (kept.T @ removed)
    directions, sizes, rotation = np.linalg.svd(apart, full_matrices=False)
    separable = sizes > _NEGLIGIBLE
    if kept.shape[1] + separable.sum() + 1 >= len(metadata):
        raise InputError(
            f"remove_effect: {some(of)} has so many levels that nothing of the {len(metadata)} samples' own "
            "variation would remain. Remove a term that several samples share."
        )
    effects = removed @ rotation[separable].T / sizes[separable]
    # The level that is left is the mean of the levels, whatever their sizes, as with sum contrasts.
    effects += nuisance.mean(axis=0) @ np.linalg.lstsq(nuisance - nuisance.mean(axis=0), effects)[0]
    values = table.dense() - effects @ (directions[:, separable].T @ table.values)
    adjusted = replace(as_measurements(table, values), history=(*table.history, "remove_effect"))
    return adjusted, (_finding(table, adjusted, of, keep, sizes),)


def _columns(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _model(columns: Sequence[str], metadata: pd.DataFrame) -> formula.Model:
    return formula.model(" + ".join(map(formula.quoted, columns)), metadata)


def _contrasts(model: formula.Model) -> Floats:
    return np.hstack(
        [
            term.matrix - (1 / (len(term.names) + 1) if term.kind == "category" else term.matrix.mean(axis=0))
            for term in model.terms
        ]
    )


def _basis(matrix: Floats) -> Floats:
    """Orthonormal columns that span the centred matrix, whatever its columns' units."""
    centred = matrix - matrix.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    vectors, sizes, _ = np.linalg.svd(centred / np.where(lengths > 0, lengths, 1), full_matrices=False)
    return np.asarray(vectors[:, sizes > _NEGLIGIBLE])


def _finding(
    before: Table, after: Table, removed: Sequence[str], kept: Sequence[str], sizes: Floats
) -> Finding:
    """`sizes` are the sines of the angles between the removed and the kept terms."""
    subjects, of, keep = (*removed, *kept), " + ".join(removed), " + ".join(kept)
    variance = before.dense().var(axis=0).sum()
    lost = max(1 - after.dense().var(axis=0).sum() / variance, 0) if variance else 0
    done = f"Removing '{of}' took away {lost:.0%} of the variance."
    if before.is_counts:
        done += " The values were raw counts, in which effects do not add up: apply vst or log_cpm first."
    advice = f"Use this table for plots only; in a test, put '{of}' in the formula instead."
    overlap, aliased = max(1 - sizes.min() ** 2, 0), int((sizes <= _NEGLIGIBLE).sum())
    if aliased == len(sizes):
        message = (
            f"'{of}' is completely confounded with '{keep}', so nothing was removed: no analysis can tell "
            f"their effects apart. Only a design with each '{keep}' in several '{of}' could."
        )
        return Finding("confounded_terms", "serious", message, subjects)
    if not keep:
        relation = "No term was protected with `keep`, so any real effect that goes with it was removed too."
    elif aliased:
        relation = (
            f"It is confounded with '{keep}' in {aliased} of its {len(sizes)} degrees of freedom. That part "
            f"was left in, so differences in '{keep}' may still be due to it."
        )
    elif overlap < _NEGLIGIBLE:
        relation = f"It is balanced across '{keep}' (0% confounded), whose differences are untouched."
    else:
        relation = (
            f"It is {overlap:.0%} confounded with '{keep}' (the largest squared canonical correlation); "
            f"the higher this is, the more the plot exaggerates differences in '{keep}'."
        )
    message = f"{done} {relation} {advice}"
    if overlap > _CONFOUNDED:
        return Finding("confounded_terms", "warning", message, subjects)
    return Finding("removed_effect", "warning" if before.is_counts else "note", message, subjects)
