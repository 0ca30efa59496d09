"""The samples to cluster, in id order, both as distances and as points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.model.distances import Distances
from ordiflow.model.errors import InputError
from ordiflow.model.ids import id_order
from ordiflow.model.limits import MANY_SAMPLES
from ordiflow.model.ordination import Ordination
from ordiflow.model.pairs import Pairs
from ordiflow.model.table import Floats
from ordiflow.ordination.decompose import decompose
from ordiflow.ordination.prepare import prepare_pcoa
from ordiflow.ordination.squares import Squares

# How many principal coordinates stand for a distance above MANY_SAMPLES.
_LEADING_COORDINATES = 50
# Distances are computed for this many samples at a time.
_BAND = 64


@dataclass(frozen=True, eq=False)
class Space:
    samples: pd.Index
    distances: Pairs
    # Centred, on principal axes. For a distance, its positive principal coordinates.
    points: Floats

    def totals(self, members: Floats) -> Floats:
        """Each sample's summed distance to the members of each group, which is a column of 0 and 1."""
        return self._matrix.times(members)

    @cached_property
    def _matrix(self) -> Squares:
        return Squares(self.distances, quadratic=0, linear=1)


def space_of(data: Distances | Ordination, axes: int | None, *, euclidean: bool) -> Space:
    """`euclidean` asks for the distances between the points, in place of those given."""
    if isinstance(data, Ordination):
        return _of_ordination(data, axes)
    if axes is not None:
        raise InputError("`axes` counts the axes of an ordination, but a distance was given. Remove it.")
    return _of_distances(data.in_id_order(), euclidean)


def distances_between(points: Floats) -> Pairs:
    n, norms = len(points), np.einsum("ij,ij->i", points, points)
    condensed, at = np.empty(n * (n - 1) // 2), 0
    for top in range(0, n, _BAND):
        both = norms[top : top + _BAND, None] + norms[top:]
        squares = both - 2 * points[top : top + _BAND] @ points[top:].T
        squares[squares < 1e-14 * both] = 0
        above = squares[np.arange(len(squares))[:, None] < np.arange(n - top)]
        condensed[at : (at := at + len(above))] = np.sqrt(above)
    return Pairs(condensed)


def twins(distances: Pairs) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The samples that are at distance 0 from an earlier one, and those that are from a later one."""
    of_earlier, of_later = np.zeros((2, distances.size), dtype=bool)
    if not distances.stored.all():
        for i, run in enumerate(distances.runs()):
            of_earlier[i + 1 :] |= run == 0
            of_later[i] = not run.all()
    return of_earlier, of_later


def count_distinct(distances: Pairs) -> int:
    return int((~twins(distances)[0]).sum())


def _of_ordination(ordination: Ordination, axes: int | None) -> Space:
    scores = ordination.as_shown().samples.iloc[id_order(ordination.samples.index)]
    if axes is not None and not 1 <= axes <= scores.shape[1]:
        raise InputError(
            f"`axes` is {axes}, but the ordination holds {scores.shape[1]}. Ask for 1 to {scores.shape[1]}."
        )
    points = scores.to_numpy()[:, :axes]
    points = points - points.mean(axis=0)
    rotation = np.linalg.eigh(points.T @ points)[1][:, ::-1]
    return Space(scores.index, _rounded(distances_between(points).stored), points @ rotation)


def _of_distances(given: Distances, euclidean: bool) -> Space:
    if not given.pairs.largest:
        raise InputError(
            f"all {len(given.samples):,} samples are identical, so there is nothing to cluster. "
            "Check the table and its filters."
        )
    count = _LEADING_COORDINATES if len(given.samples) > MANY_SAMPLES else None
    axes = decompose(prepare_pcoa(given).cloud, count).leading(count)
    points = axes.vectors * np.sqrt(axes.values)
    if not euclidean:
        own = given.pairs.condensed()
        return Space(given.samples, _rounded(own.copy() if own is given.pairs.stored else own), points)
    distances = distances_between(points)
    for run, given_run in zip(distances.runs(), given.pairs.runs(), strict=True):
        run[given_run == 0] = 0
    return Space(given.samples, _rounded(distances.stored), points)


def _rounded(condensed: Floats) -> Pairs:
    """In place, to 13 digits, so that ties are ties whatever the order of adding was."""
    unit = 2.0 ** (np.frexp(condensed.max())[1] - 43)
    np.rint(np.divide(condensed, unit, out=condensed), out=condensed)
    return Pairs(np.multiply(condensed, unit, out=condensed))
