"""Samples that sit with another group than their label says."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from ordiflow.formula import is_category
from ordiflow.inference.permutations import Codes, members_of
from ordiflow.model.distances import Distances
from ordiflow.model.errors import some
from ordiflow.model.findings import Finding
from ordiflow.model.table import Floats

# A group is known by this many members at most, so that the work grows in step with the samples.
_WITNESSES = 25
_MOST_GROUPS = 60
# Labels mean little unless nearly all other samples sit with their own group.
_MOST_STRAYS = 0.1
# In robust standard deviations: far beyond the tail of a group that merely overlaps another.
_GAP = 6


def possible_mislabels(places: Distances | pd.DataFrame, samples: pd.DataFrame) -> Iterator[Finding]:
    """`places` is a distance matrix or ordination scores, and `samples` is in id order."""
    ids = places.samples if isinstance(places, Distances) else places.index
    samples, between = samples[samples.index.isin(ids)], _measure(places)
    positions = ids.get_indexer(samples.index)
    for name in sorted(name for name in samples if is_category(samples[name])):
        column, sizes = samples[name], samples[name].value_counts()
        usable = column.isin(sizes.index[sizes >= 3]).to_numpy()
        levels = column[usable].cat.remove_unused_categories()
        if not 2 <= len(levels.cat.categories) <= _MOST_GROUPS:
            continue
        groups = levels.cat.codes.to_numpy().astype(np.intp)
        typical = _to_groups(between, positions[usable], groups)
        if suspects := _suspects(typical, groups):
            yield _finding(levels, suspects, typical)


def _measure(places: Distances | pd.DataFrame) -> Callable[[Codes, Codes], Floats]:
    """A function that gives the distances from some samples to some others."""
    if isinstance(places, Distances):
        return lambda rows, columns: places.values[columns].T[rows]
    points = places.to_numpy()
    norms = np.square(points).sum(axis=1)
    return lambda rows, columns: np.sqrt(
        np.maximum(norms[rows, None] + norms[columns] - 2 * points[rows] @ points[columns].T, 0)
    )


def _to_groups(between: Callable[[Codes, Codes], Floats], positions: Codes, groups: Codes) -> Floats:
    """Each sample's median distance to the other members of each group."""
    typical = []
    for members in members_of(groups):
        witnesses = members[np.linspace(0, len(members) - 1, min(len(members), _WITNESSES)).astype(int)]
        distances = np.sort(between(positions, positions[witnesses]), axis=1)
        medians = np.median(distances, axis=1)
        medians[witnesses] = np.median(distances[witnesses, 1:], axis=1)
        typical.append(medians)
    return np.column_stack(typical)


def _suspects(typical: Floats, groups: Codes) -> dict[int, int]:
    """Each suspect's position, with the group that it sits with."""
    everyone, nearest = np.arange(len(groups)), typical.argmin(axis=1)
    to_own, to_nearest = typical[everyone, groups], typical[everyone, nearest]
    usual = np.array([np.median(to_own[members]) for members in members_of(groups)])
    strays = to_own > to_nearest * (1 + 1e-9)
    swapped = (to_own > 1.25 * np.maximum(to_nearest, usual[groups])) & (to_nearest <= 1.5 * usual[nearest])
    # A mixed or degraded sample is at home in no group, but is clearly nearer to another than to its own.
    mixed = to_own > np.maximum(1.1 * to_nearest, 2.5 * usual[groups])
    odd = swapped | mixed
    if np.mean(strays & ~odd) > _MOST_STRAYS or odd.sum() > max(2, _MOST_STRAYS * len(groups)):
        return {}
    suspects: dict[int, int] = {}
    for own, other in sorted(set(zip(groups[odd], nearest[odd], strict=True))):
        both = typical[:, own] + typical[:, other]
        lean = (typical[:, own] - typical[:, other]) / np.where(both > 0, both, 1)
        line = _beyond_gap(lean[(groups == own) & ~odd], lean[(groups == other) & ~odd])
        found = np.flatnonzero(odd & (groups == own) & (nearest == other) & (lean > line))
        suspects |= dict.fromkeys(found.tolist(), int(other))
    return dict(sorted(suspects.items()))


def _beyond_gap(own: Floats, other: Floats) -> float:
    """How far towards the other group a sample must lean; no lean will do if the groups overlap."""
    if min(len(own), len(other)) < 2 or np.quantile(own, 0.98) >= 0 or np.quantile(other, 0.02) <= 0:
        return np.inf
    deviation = 1.4826 * np.median(np.abs(np.concatenate([side - np.median(side) for side in (own, other)])))
    if np.median(other) - np.median(own) < 1.5 * _GAP * deviation:
        return np.inf
    # Its group's own members must not lead up to it.
    reach = own.max() - np.median(own)
    return float(np.median(own) + max(_GAP * deviation, 2 * reach))


def _finding(levels: pd.Series, suspects: dict[int, int], typical: Floats) -> Finding:
    ids, groups = levels.index[list(suspects)], levels.cat.codes.to_numpy()
    cases = [
        f"'{levels.index[sample]}' is labelled '{levels.iloc[sample]}' in '{levels.name}' but sits nearer to "
        f"'{levels.cat.categories[other]}' (median distance {typical[sample, other]:.3g}, against "
        f"{typical[sample, groups[sample]]:.3g} to its own group)"
        for sample, other in list(suspects.items())[:3]
    ]
    more = f"; likewise {some(ids[3:])}" if len(ids) > 3 else ""
    message = (
        f"{'; '.join(cases)}{more}. These groups are otherwise well apart, so check the records for a swap "
        "or a mixed sample, and then correct the label or drop the sample."
    )
    return Finding("possible_mislabel", "warning", message, tuple(ids), kind="audit", column=str(levels.name))
