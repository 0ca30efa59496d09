"""The linear map from the samples to the points that a test compares."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ordiflow.inference.permutations import Codes
from ordiflow.model.table import Floats


@dataclass(frozen=True, eq=False)
class Averaging:
    """Pools the samples' rows into observations, shifts those, and centres them within cells."""

    # Each sample's observation, and the matrix that pools them, unless they are the same.
    observations: Codes
    pooling: Any
    # Each observation's cell, and orthonormal rows that span the cells' means, if those are taken out.
    cells: Codes
    means: Any = None
    # With (shifts, effects), the observations lose `shifts @ effects.T @ rows`.
    adjustment: tuple[Floats, Floats] | None = None

    def __call__(self, rows: Floats) -> Floats:
        pooled = rows if self.pooling is None else self.pooling @ rows
        if self.adjustment:
            pooled = pooled - self.adjustment[0] @ (self.adjustment[1].T @ rows)
        return self.centred(pooled)

    def transposed(self, contrasts: Floats) -> Floats:
        """Contrasts of the points, as contrasts of the samples."""
        contrasts = self.centred(contrasts)
        spread = contrasts if self.pooling is None else self.pooling.T @ contrasts
        if self.adjustment:
            spread = spread - self.adjustment[1] @ (self.adjustment[0].T @ contrasts)
        return np.asarray(spread)

    def centred(self, rows: Floats) -> Floats:
        return np.asarray(rows if self.means is None else rows - self.means.T @ (self.means @ rows))

    @cached_property
    def shares(self) -> Floats:
        """Each sample's weight in its observation."""
        return np.ones(len(self.cells)) if self.pooling is None else np.asarray(self.pooling.sum(axis=0))

    @cached_property
    def directions(self) -> Floats:
        """Each observation's entry in its cell's row of `means`."""
        return np.zeros(len(self.cells)) if self.means is None else np.asarray(self.means.sum(axis=0))
