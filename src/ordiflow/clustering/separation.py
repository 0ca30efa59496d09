"""Whether real gaps lie between clusters, which no index of compactness can tell.

Two clusters are laid on a line, and the space between them is compared with the spacing inside each.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.special import betainc

from ordiflow.clustering.hierarchy import single
from ordiflow.model.clustering import Labels
from ordiflow.model.pairs import Pairs
from ordiflow.model.table import Floats

# More members than this would make the faintest dip count as a gap.
MEMBERS = 50
# The shares of each cluster that may stray into the gap.
_OVERLAPS = (0, 0.06, 0.15)
# A path between two samples takes no step longer than this many times the longest that cannot be avoided.
_STEP = 1.25
# If neighbours are this far apart, as a share of the typical distance, there is no curve for paths to follow.
_DIFFUSE = 0.7


def breadth(distances: Floats) -> float:
    """The second axis' variance over the first's, once any arch is straightened: near 0 for a chain."""
    first, second, _ = _unbent(distances).var(axis=0)
    return float(second / first) if first else 0.0


def gaps(distances: Pairs, groups: list[Labels], strays: Labels) -> Iterator[float]:
    """The evidence, as −log chance, for a gap between every two groups, the nearest first."""

    def apart(pair: tuple[Labels, Labels]) -> float:
        return float(distances.at(*np.ix_(pair[0][:MEMBERS], pair[1][:MEMBERS])).min())

    for pair in sorted(combinations(groups, 2), key=apart):
        small, large = sorted(pair, key=len)
        # A gap among some of the members must show again among others.
        for step in (1, -1) if len(small) > MEMBERS else (1,):
            a, b = _thinned(distances, small[::step], large[::step])
            yield abs(np.log(max(_gap_between(distances, *_with_bridges(distances, a, b, strays)), 1e-30)))


def _thinned(distances: Pairs, small: Labels, large: Labels) -> tuple[Labels, Labels]:
    """Both at one rate, or the larger would seem to keep away from the gap. Its near side is enough."""
    small, large = small[:MEMBERS], large[: len(large) * MEMBERS // max(len(small), MEMBERS)]
    near = np.argsort(distances.at(*np.ix_(large, small)).min(axis=1), kind="stable")
    return small, large[near[: 2 * MEMBERS]]


def _with_bridges(distances: Pairs, a: Labels, b: Labels, strays: Labels) -> tuple[Labels, Labels]:
    """Strays that lie in the gap count towards the nearer side."""
    to_a, to_b = (distances.at(*np.ix_(strays, side)).min(axis=1) for side in (a, b))
    between = np.flatnonzero(np.maximum(to_a, to_b) < distances.at(*np.ix_(a, b)).min())[:MEMBERS]
    nearer_a = to_a[between] <= to_b[between]
    return np.append(a, strays[between[nearer_a]]), np.append(b, strays[between[~nearer_a]])


def _gap_between(distances: Pairs, a: Labels, b: Labels) -> float:
    """The chance of such a gap at one place in an even spread."""
    both = np.append(a, b)
    among = distances.at(*np.ix_(both, both))
    first, second = np.split(_unbent(among), [len(a)])
    line = np.median(second, axis=0) - np.median(first, axis=0)
    # With a third axis to choose from, noise alone would open a gap.
    line[2] = 0
    if not line.any():
        return 1.0
    line /= np.linalg.norm(line)
    # Both run away from the gap.
    left, right = np.sort(-first @ line), np.sort(second @ line)
    grain = _grain(among, len(a))
    return min(_chance(left, right, overlap, grain) for overlap in _OVERLAPS)


def _unbent(distances: Floats) -> Floats:
    """Three principal coordinates: of shortest paths, if these straighten an arch, whose ends would crowd."""
    options = [_coordinates(distances)]
    if np.median(np.partition(distances, 1)[:, 1]) <= _DIFFUSE * np.median(distances):
        longest = _STEP * single(Pairs.of(distances)).heights.max()
        paths = np.where(distances <= longest, distances, np.inf)
        for via in paths:
            np.minimum(paths, via + via[:, None], out=paths)
        options.append(_coordinates(paths))
    return max(options, key=lambda option: round(option[1], 9))[0]


def _coordinates(distances: Floats) -> tuple[Floats, float]:
    """Three of them, and how far the first stands out among all."""
    products = -(distances**2) / 2
    products -= products.mean(axis=0)
    values, vectors = np.linalg.eigh(products - products.mean(axis=1, keepdims=True))
    points = vectors[:, :-4:-1] * np.sqrt(np.maximum(values[:-4:-1], 0))
    return points, float(values[-1] / (np.linalg.norm(values) or 1))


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
