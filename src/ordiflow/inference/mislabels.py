"""Samples that sit with another group than their label says."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.formula import is_category
from ordiflow.inference.permutations import Codes, members_of
from ordiflow.model.distances import Distances
from ordiflow.model.errors import some
from ordiflow.model.findings import Finding
from ordiflow.model.matrices import dense
from ordiflow.model.table import Floats, Table

# A group is known by this many members at most, so that the work grows in step with the samples.
_WITNESSES = 25
_MOST_GROUPS = 60
_FEW_FEATURES = 100
# Labels mean little unless nearly all other samples sit with their own group.
_MOST_STRAYS = 0.1
# How rarely a true member would lie so far out, and the least and most standard deviations that this takes.
_RARE, _GAPS = 3e-4, (5, 15)


def possible_mislabels(places: Table | Distances, samples: pd.DataFrame) -> dict[str, Finding]:
    """A finding for each category that has suspects. `samples` is in id order."""
    found = {}
    samples, between = samples[samples.index.isin(places.samples)], _measure(places)
    positions = places.samples.get_indexer(samples.index)
    for name in sorted(name for name in samples if is_category(samples[name])):
        column, sizes = samples[name], samples[name].value_counts()
        usable = column.isin(sizes.index[sizes >= 3]).to_numpy()
        levels = column[usable].cat.remove_unused_categories()
        if not 2 <= len(levels.cat.categories) <= _MOST_GROUPS:
            continue
        groups = levels.cat.codes.to_numpy().astype(np.intp)
        typical = _to_groups(between, positions[usable], groups)
        if suspects := _suspects(typical, groups):
            found[name] = _finding(levels, suspects, typical)
    return found


def _measure(places: Table | Distances) -> Callable[[Codes, Codes], Floats]:
    """A function that gives the distances from some samples to some others."""
    if isinstance(places, Distances):
        return lambda rows, columns: places.pairs.at(rows[:, None], columns)
    points = _points(places)
    norms = (points * points).sum(axis=1)

    def between(rows: Codes, columns: Codes) -> Floats:
        squares = norms[:, None] + norms[columns] - 2 * (points @ dense(points[columns]).T)
        return np.asarray(np.sqrt(np.maximum(squares, 0))[rows])

    return between


def _points(table: Table) -> Any:
    """Hellinger's profiles for abundances, so that depth hides nothing; else centred measurements."""
    if table.kind == "abundances" and not table.levels and table.stored.min(initial=0) >= 0:
        totals = table.sample_totals()
        profiles: Any = (table.values / np.where(totals > 0, totals, 1)[:, None]) ** 0.5
        return profiles.tocsr() if table.is_sparse else profiles
    values = table.take(features=~table.features.isin(table.levels)).dense()
    values = np.nan_to_num(values - np.nanmean(values, axis=0), copy=False)
    # A few measurements have units of their own; thousands come from one instrument.
    spreads = values.std(axis=0) * (values.shape[1] <= _FEW_FEATURES)
    return values / np.where(spreads > 0, spreads, 1)


def _to_groups(between: Callable[[Codes, Codes], Floats], positions: Codes, groups: Codes) -> Floats:
    """Each sample's median distance to the other members of each group."""
    typical = []
    for members in members_of(groups):
        witnesses = members[np.linspace(0, len(members) - 1, min(len(members), _WITNESSES)).astype(int)]
        distances = np.sort(between(positions, positions[witnesses]), axis=1)
        medians = np.median(distances, axis=1)
        # A member skips itself. Of only two others, one may be the stranger.
        medians[witnesses] = np.median(distances[witnesses, 1 : None if len(witnesses) > 3 else 2], axis=1)
        typical.append(medians)
    return np.column_stack(typical)


def _suspects(typical: Floats, groups: Codes) -> dict[int, int]:
    """Each suspect's position, with the group that it sits with."""
    everyone, nearest = np.arange(len(groups)), typical.argmin(axis=1)
    to_own, to_nearest = typical[everyone, groups], typical[everyone, nearest]
    usual = np.array([np.median(to_own[members]) for members in members_of(groups)])
    strays = to_own > to_nearest * (1 + 1e-9)
    swapped = (to_own > 1.25 * np.maximum(to_nearest, usual[groups])) & (to_nearest <= 1.5 * usual[nearest])
    # A mixed or degraded sample is at home in no group, but is nearer to another than to its own.
    mixed = strays & (to_own > 2 * usual[groups])
    odd = swapped | mixed
    if np.mean(strays & ~odd) > _MOST_STRAYS or odd.sum() > max(2, _MOST_STRAYS * len(groups)):
        return {}
    suspects: dict[int, int] = {}
    for own, other in sorted(set(zip(groups[odd], nearest[odd], strict=True))):
        # The place along the line between the two groups, however far a sample is from that line.
        lean = typical[:, own] ** 2 - typical[:, other] ** 2
        ours, theirs = (groups == own) & ~odd, (groups == other) & ~odd
        if not (ours.any() and theirs.any()):
            continue
        # A gross outlier is nearer to some other group by chance.
        within_reach = to_nearest < 2 * np.median(typical[ours, other])
        found = odd & (groups == own) & (nearest == other) & within_reach
        found &= lean > _beyond_gap(lean[ours], lean[theirs])
        suspects |= dict.fromkeys(np.flatnonzero(found).tolist(), int(other))
    return dict(sorted(suspects.items()))


def _beyond_gap(own: Floats, other: Floats) -> float:
    """How far towards the other group a sample must lean; no lean will do if the groups overlap."""
    if min(len(own), len(other)) < 2 or np.quantile(own, 0.98) >= 0 or np.quantile(other, 0.02) <= 0:
        return np.inf
    from scipy.special import stdtrit

    # Student's limit for one more member of the group, since a few samples may be close together by luck.
    df = len(own) + len(other) - 2
    deviation = np.sqrt((len(own) * own.var() + len(other) * other.var()) / df * (1 + 1 / len(own)))
    return float(own.mean() + np.clip(-stdtrit(df, _RARE), *_GAPS) * deviation)


def _finding(levels: pd.Series, suspects: dict[int, int], typical: Floats) -> Finding:
    ids, groups = levels.index[list(suspects)], levels.cat.codes.to_numpy()
    names = levels.cat.categories
    cases = [
        f"'{levels.index[sample]}' belongs by '{levels.name}' to '{names[groups[sample]]}' but sits nearer "
        f"to '{names[other]}' (median distance {typical[sample, other]:.3g}, against "
        f"{typical[sample, groups[sample]]:.3g} to its own group)"
        for sample, other in list(suspects.items())[:3]
    ]
    more = f"; likewise {some(ids[3:])}" if len(ids) > 3 else ""
    message = (
        f"{'; '.join(cases)}{more}. These groups are otherwise well apart, so check the records for a swap "
        "or a mixed sample, and then correct the label or drop the sample."
    )
    return Finding("possible_mislabel", "warning", message, tuple(ids), kind="audit")
