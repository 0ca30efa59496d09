"""Telling an outlier from the end of a long tail.

Counts are skewed, and shallow samples are noisier than deep ones, so some clean sample usually passes a
Gaussian cutoff. How far a tail reaches is therefore learnt from the samples themselves: an outlier is cut
off from the rest by a gap that their own tail would seldom leave.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from ordiflow.diagnostics.groups import MOST_STRAYS
from ordiflow.model.table import Floats, Table

# How often a power-law tail leaves such a gap. Real tails are lighter, and a cutoff must be passed too.
_LEVEL = 0.05
# The tail is measured on half of the samples, within these bounds.
_TAIL = 3, 20
# Gaps also exceed this much, on the log scale: among many features the bulk is tight, but one can spike.
_LEAST_GAP, _LEAST_RICHNESS_GAP = 0.1, 0.4
# Ranks of fewer features than this agree or differ by chance.
_FEWEST_RANKED = 15
_CELLS_AT_ONCE = 2**20


def stand_apart(
    distances: Iterable[Floats], table: Table | None, groups: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """The samples beyond a gap in any of these distances, or in what the table itself shows.

    A few abundant features rule most distances. Ranks and richness give every feature an equal say.
    """
    judged = np.bincount(groups)[groups] > 1
    apart = np.zeros(len(groups), dtype=bool)
    for each in distances:
        logs = np.log(np.maximum(each / (each.max() or 1), 1e-6)).round(9)
        # Samples that repeat one another would pass for a tail of no length.
        apart |= logs > _gap(np.unique(logs[judged]), _LEAST_GAP)
    if table is not None and table.shape[1] >= _FEWEST_RANKED and not table.levels:
        agreement, richness = _rank_agreement(table, groups)
        oddness = _without_trend(-np.arctanh(agreement.clip(-1 + 1e-9, 1 - 1e-9)), richness).round(9)
        poverty = -np.log(richness + 3)
        apart |= oddness > _gap(np.unique(oddness[judged]), _LEAST_GAP / 2)
        apart |= poverty > _gap(np.sort(poverty), _LEAST_RICHNESS_GAP)
    return apart & judged


def _gap(ascending: Floats, least: float) -> float:
    """The value below the lowest gap that cuts off a few samples; infinity if there is none.

    The logarithms of a power law's largest values have exponential spacings (Hill), so a gap over the
    mean of the spacings below it is an F variable.
    """
    values, n = ascending[::-1], len(ascending)
    strays = np.arange(1, min(max(int(MOST_STRAYS * n), 1), n - 1 - _TAIL[0]) + 1)
    if not len(strays):
        return np.inf
    sizes, sums = np.minimum(np.clip(n // 2, *_TAIL), n - strays - 1), values.cumsum()
    scales = (sums[strays + sizes - 1] - sums[strays - 1]) / sizes - values[strays + sizes]
    # Deeper in the tail, chance gaps shrink with the rank. The root leaves room for trying every rank.
    usual = scales * sizes * (_LEVEL ** (-1 / sizes) - 1) / np.sqrt(strays)
    return float(values[strays][values[strays - 1] - values[strays] > usual + least].min(initial=np.inf))


def _rank_agreement(table: Table, groups: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """How each sample's ranking of the features correlates with that of the rest of its group.

    Also its richness: how many features lie above its lowest value, which stands for absence.
    """
    ranked, sums = list(_ranked(table)), np.zeros((groups.max() + 1, table.shape[1]))
    for group, (features, ranks) in zip(groups, ranked, strict=True):
        sums[group][features] += ranks
    sums -= sums.mean(axis=1, keepdims=True)
    products = np.array(
        [sums[g][features] @ ranks for g, (features, ranks) in zip(groups, ranked, strict=True)]
    )
    richness = np.array([len(features) for features, _ in ranked], dtype=float)
    # Each sample's own ranks are taken out of its group's sum.
    own = richness > 0
    others = (sums**2).sum(axis=1)[groups] - 2 * products + own
    return (products - own) / np.sqrt(np.maximum(others, 1e-9)), richness


def _ranked(table: Table) -> Iterator[tuple[NDArray[np.int32], Floats]]:
    """Each sample's present features, and their ranks above that of the absent ones, which is their middle.

    Once centred over all features, the ranks would have unit length.
    """
    (n, p), step = table.shape, 1 + _CELLS_AT_ONCE // table.shape[1]
    for start in range(0, n, step):
        for cells in np.ascontiguousarray(table.take(slice(start, start + step)).dense()):
            present = np.flatnonzero(cells > cells.min())
            order = cells[present].argsort()
            values = cells[present[order]]
            ranks = (values.searchsorted(values) + values.searchsorted(values, "right") + p - len(values)) / 2
            length = np.sqrt(ranks @ ranks - ranks.sum() ** 2 / p)
            yield present[order].astype(np.int32), ranks / (length or 1)


def _without_trend(values: Floats, richness: Floats) -> Floats:
    """Shallow samples agree less. The line through the medians of the outer thirds takes that out."""
    low, high = (richness <= np.quantile(richness, 1 / 3)), (richness >= np.quantile(richness, 2 / 3))
    run = np.median(richness[high]) - np.median(richness[low])
    slope = (np.median(values[high]) - np.median(values[low])) / run if run else 0
    return np.asarray(values - min(slope, 0) * richness)
