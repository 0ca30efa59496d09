"""How far each sample lies from the rest of its group."""

from dataclasses import replace

import numpy as np

from ordiflow.inference.permutations import Codes, codes_of, crossed, members_of
from ordiflow.inference.spaces import Coordinates, Space, banded_times
from ordiflow.inference.strata import Layout, Stratum, group_matrix
from ordiflow.model.table import Floats
from ordiflow.parallel import map_threads


def to_centres(space: Space, groups: Codes, stratum: Stratum, *, medians: bool) -> Floats:
    """Each observation's distance to its group's centre. A unit's is the root mean square of its samples'."""
    own, inside = space, np.zeros(stratum.size)
    if stratum.pooling is not None:
        own = space.mapped(replace(stratum.averaging(), means=None))
        inside = stratum.pooling @ space.squared_norms - own.squared_norms
    squares = inside + (_to_medians if medians else _to_centroids)(own, groups[stratum.representatives()])
    # Imaginary axes subtract, and can leave less than nothing.
    return np.sqrt(np.where(squares > 1e-13 * np.abs(space.squared_norms).max(), squares, 0))


def to_others(space: Space, groups: Codes, stratum: Stratum, layout: Layout) -> tuple[Floats, Floats]:
    """Each sample's mean distance to the other units of its group, and its jackknife pseudo-value.

    Unlike a distance to the centre, neither depends on the group's size or on the number of visits (Gijbels
    and Omelka 2013). Pseudo-values vary as much as independent estimates would; NaN marks those that do not
    count.
    """
    units, blocks = stratum.observations, stratum.shuffler.cells[stratum.observations]
    if stratum.has_clusters:
        units, blocks = layout.units, layout.blocks
    # Samples of one block are alike, so a group in few blocks would seem tight.
    cells = crossed(groups, blocks)
    if np.median([len(np.unique(units[members])) for members in members_of(cells)]) < 3:
        cells = groups
    means, pseudo = np.full((2, len(groups)), np.nan)

    def to_other_units(rows: Codes, columns: Codes) -> Floats:
        apart = units[rows, None] != units[columns]
        return np.asarray(np.sqrt(space.squared_distances(rows, columns)) * apart)

    def fill(members: Codes) -> None:
        own = codes_of(units[members])
        if (k := int(own.max()) + 1) < 2:
            return
        weights = 1 / np.bincount(own)[own]
        means[members] = found = banded_times(to_other_units, members, weights) / (k - 1)
        if k > 2:
            pseudo[members] = (2 * (k - 1) * found - found @ weights) / (k - 2)
        elif not stratum.has_clusters:  # a pair has one distance
            pseudo[members[own == 0]] = found[own == 0]

    map_threads(fill, members_of(cells))
    return means, pseudo


def _to_centroids(space: Space, groups: Codes) -> Floats:
    """Squared distances, for which inner products are enough."""
    sizes = np.bincount(groups)
    means = group_matrix(groups, 1 / sizes[groups])
    if isinstance(space, Coordinates):
        return Coordinates(space.points - (means @ space.points)[groups]).squared_norms
    with_own = space.gram_times(means.T @ np.eye(len(sizes)))[np.arange(len(groups)), groups]
    return np.asarray(space.squared_norms - 2 * with_own + (np.bincount(groups, with_own) / sizes)[groups])


def _to_medians(space: Space, groups: Codes) -> Floats:
    """Squared distances to spatial medians, which are found among the real and the imaginary axes apart."""
    if isinstance(space, Coordinates):
        return _weiszfeld(space.points, groups)
    values, vectors = np.linalg.eigh(space.gram())
    points, noise = vectors * np.sqrt(np.abs(values)), 1e-12 * np.abs(values).max()
    return _weiszfeld(points[:, values > noise], groups) - _weiszfeld(points[:, values < -noise], groups)


def _weiszfeld(points: Floats, groups: Codes) -> Floats:
    """Squared distances to each group's median: the mean that weighs points by their closeness to it."""
    squares = np.ones(len(groups))
    if not points.any():
        return 0 * squares
    # A median often lies on a point, whose weight would be infinite.
    floor = 1e-20 * np.square(points).sum(axis=1).mean()
    for _ in range(1000):
        weights = squares**-0.5
        medians = group_matrix(groups, weights / np.bincount(groups, weights)[groups]) @ points
        offsets, before = points - medians[groups], squares
        squares = np.maximum(np.einsum("ij,ij->i", offsets, offsets), floor)
        if (np.abs(squares - before) <= 1e-10 * squares).all():
            break
    return squares
