"""Whether real gaps lie between clusters, which no index of compactness can tell.

Two clusters are laid on a line, and the space between them is compared with the spacing inside each.
The thresholds were set on the simulations of benchmarks/calibrate_clusters.py.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import betainc

from ordiflow.clustering.hierarchy import agglomerate
from ordiflow.model.clustering import Labels
from ordiflow.model.table import Floats

# More members than this would make the faintest dip count as a gap.
_MEMBERS = 50
# The shares of each cluster that may stray into the gap.
_OVERLAPS = (0, 0.06, 0.15)
# A path between two samples takes no step longer than this many times the longest that cannot be avoided.
_STEP = 1.25
# Samples form a chain if their second axis has less than this share of the first's variance.
_CHAIN = 0.12


@dataclass(frozen=True)
class Separation:
    # At least 1 if every two clusters are separated; otherwise that of the nearest two that are not.
    score: float
    # The clusters that are large enough to judge. Others are strays.
    groups: int


def separations(
    distances: Floats, partitions: Sequence[Labels], favourite: int, draw: Labels
) -> Iterator[Separation]:
    """`favourite` indexes the one with the widest silhouettes; `draw` is the samples in random order."""
    n, some = len(draw), draw[: 2 * _MEMBERS]
    variances = _unbent(distances[np.ix_(some, some)]).var(axis=0)
    chain = variances[1] < _CHAIN * variances[0]
    for place, labels in enumerate(partitions):
        large = np.bincount(labels) >= max(3, n / 100)
        groups = [draw[labels[draw] == c] for c in np.flatnonzero(large)]
        several = len(groups) > 2 and bool(large.all())
        weakest = np.inf if len(groups) > 1 else 0.0
        for chance, thin in _gaps(distances, groups, np.flatnonzero(~large[labels])):
            # Samples scattered along a gradient leave wide spaces by chance alone.
            like_gradient = chain and thin
            needed = (0.01 if like_gradient else 0.1) / len(some)
            weight = _weight(place - favourite, several, like_gradient)
            weakest = min(weakest, abs(weight * np.log(max(chance, 1e-30)) / np.log(needed)))
            if weakest < 1:
                break
        yield Separation(float(weakest), len(groups))


def _weight(beyond_favourite: int, several: bool, like_gradient: bool) -> float:
    """Several gaps vouch for each other, but cutting finer than the silhouette would is a search for luck."""
    if beyond_favourite > 0:
        return 0.8
    if not several:
        return 1
    return 2.75 if beyond_favourite == 0 and not like_gradient else 1.5


def _gaps(distances: Floats, groups: list[Labels], strays: Labels) -> Iterator[tuple[float, bool]]:
    """Between every two groups, the nearest first."""

    def apart(pair: tuple[Labels, Labels]) -> float:
        return float(distances[np.ix_(pair[0][:_MEMBERS], pair[1][:_MEMBERS])].min())

    for pair in sorted(combinations(groups, 2), key=apart):
        small, large = sorted(pair, key=len)
        # A gap among some of the members must show again among others.
        for step in (1, -1) if len(small) > _MEMBERS else (1,):
            a, b = _thinned(distances, small[::step], large[::step])
            yield _gap_between(distances, *_with_bridges(distances, a, b, strays))


def _thinned(distances: Floats, small: Labels, large: Labels) -> tuple[Labels, Labels]:
    """Both at one rate, or the larger would seem to keep away from the gap. Its near side is enough."""
    small, large = small[:_MEMBERS], large[: len(large) * _MEMBERS // max(len(small), _MEMBERS)]
    near = np.argsort(distances[np.ix_(large, small)].min(axis=1), kind="stable")
    return small, large[near[: 2 * _MEMBERS]]


def _with_bridges(distances: Floats, a: Labels, b: Labels, strays: Labels) -> tuple[Labels, Labels]:
    """Strays that lie in the gap count towards the nearer side."""
    to_a, to_b = (distances[np.ix_(strays, side)].min(axis=1) for side in (a, b))
    between = np.flatnonzero(np.maximum(to_a, to_b) < distances[np.ix_(a, b)].min())[:_MEMBERS]
    nearer_a = to_a[between] <= to_b[between]
    return np.append(a, strays[between[nearer_a]]), np.append(b, strays[between[~nearer_a]])


def _gap_between(distances: Floats, a: Labels, b: Labels) -> tuple[float, bool]:
    """The chance of such a gap at one place in an even spread, and whether both stretch mostly across it."""
    both = np.append(a, b)
    among = distances[np.ix_(both, both)]
    first, second = np.split(_unbent(among), [len(a)])
    line = np.median(second, axis=0) - np.median(first, axis=0)
    # With a third axis to choose from, noise alone would open a gap.
    line[2] = 0
    if not line.any():
        return 1.0, False
    line /= np.linalg.norm(line)
    # Both run away from the gap.
    left, right = np.sort(-first @ line), np.sort(second @ line)
    grain = _grain(among, len(a))
    chance = min(_chance(left, right, overlap, grain) for overlap in _OVERLAPS)
    along = len(a) * left.var() + len(b) * right.var()
    return chance, 2 * along > (len(a) * first.var(axis=0).sum() + len(b) * second.var(axis=0).sum())


def _unbent(distances: Floats) -> Floats:
    """Three principal coordinates of shortest paths. They straighten an arch, whose ends would crowd."""
    longest = _STEP * agglomerate(distances, "single").heights.max()
    paths = np.where(distances <= longest, distances, np.inf)
    for via in paths:
        np.minimum(paths, via + via[:, None], out=paths)
    products = -(paths**2) / 2
    products -= products.mean(axis=0)
    values, vectors = np.linalg.eigh(products - products.mean(axis=1, keepdims=True))
    return np.asarray(vectors[:, :-4:-1] * np.sqrt(np.maximum(values[:-4:-1], 0)))


def _grain(among: Floats, split: int) -> float:
    """Where many samples coincide, the data are coarse, and one step between their values is no gap."""
    inside = np.append(among[:split, :split], among[split:, split:])
    coinciding = ((among == 0).sum(axis=1) > 2).mean()
    return float(inside[inside > 0].min()) if coinciding > 0.25 and inside.any() else 0.0


def _chance(left: Floats, right: Floats, overlap: float, grain: float) -> float:
    """In an even spread, the share of a stretch that m of its m + c spaces take is Beta(m, c)."""
    edges = int(overlap * len(left)), int(overlap * len(right))
    gap = left[edges[0]] + right[edges[1]] - grain
    if gap <= 0:
        return 1.0
    chances = []
    for side, edge in zip((left, right), edges, strict=True):
        behind = len(side) - 1 - edge
        spaces = np.array([behind, (2 * behind + 2) // 3])
        lengths = side[edge + spaces] - side[edge] + grain
        chances.append(betainc(spaces, sum(edges) + 1, lengths / (lengths + gap)).min())
    return float(max(chances))
