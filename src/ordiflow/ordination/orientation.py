"""Signs of axes, and directions among equal eigenvalues, that follow the data and the sorted ids."""

from itertools import pairwise

import numpy as np
import pandas as pd

from ordiflow.model.ids import id_order
from ordiflow.model.table import Floats
from ordiflow.ordination.decompose import EQUAL, Axes


def oriented(axes: Axes, ids: pd.Index) -> Axes:
    """Each axis points at the sample that contributes most to it."""
    turns = signs(axes.vectors, ids)
    vectors = axes.vectors * turns
    loadings = None if axes.loadings is None else axes.loadings * turns
    steps = np.flatnonzero(-np.diff(axes.values) > EQUAL * axes.values[1:]) + 1
    for start, end in pairwise([0, *steps, len(axes.values)]):
        if end - start > 1:
            rotation = _towards_farthest(vectors[:, start:end], ids)
            for matrix in (vectors,) if loadings is None else (vectors, loadings):
                matrix[:, start:end] = matrix[:, start:end] @ rotation
    return Axes(axes.values, vectors, loadings, axes.negative)


def signs(scores: Floats, ids: pd.Index) -> Floats:
    """For each column, the sign of its largest value."""
    largest = [column[_farthest(column**2, ids)] for column in scores.T]
    return np.where(np.less(largest, 0), -1.0, 1.0)


def _farthest(squares: Floats, ids: pd.Index) -> int:
    tied = np.flatnonzero(squares >= squares.max() * (1 - 1e-7))
    return int(tied[0] if len(tied) == 1 else tied[id_order(ids[tied])[0]])


def _towards_farthest(vectors: Floats, ids: pd.Index) -> Floats:
    """Any rotation of equal axes is as good: take the farthest sample, then the farthest from that line."""
    directions = np.zeros((vectors.shape[1], vectors.shape[1]))
    squares = (vectors**2).sum(axis=1)
    for i in range(len(directions)):
        point = vectors[_farthest(squares, ids)]
        point = point - (directions[:i] @ point) @ directions[:i]
        directions[i] = point / np.linalg.norm(point)
        squares -= (vectors @ directions[i]) ** 2
    return directions.T
