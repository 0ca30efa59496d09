"""The axes of partial least squares, for many responses at once (Rännar et al. 1994).

Each step needs the table only through its samples' inner products, so all permutations share one product.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ordiflow.inference.spaces import Coordinates, InnerProducts, Space
from ordiflow.model.table import Floats
from ordiflow.transforms.cells import is_constant

# A squared covariance below this share of the largest possible one is rounding error.
_ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class Axis:
    """One axis of each of several fits, which run along the first dimension. All zeros, if none is left."""

    # The combination of the training samples that gives the features' weights: (fit, sample).
    combination: Floats
    # (fit, sample)
    scores: Floats
    # What the axis adds to the prediction is scores × slopes: (fit, column of the response).
    slopes: Floats


@dataclass(frozen=True, eq=False)
class Learner:
    """Learns from the `training` rows of `values`. It scores the other rows as new samples."""

    values: Floats
    training: NDArray[np.bool_]
    scale: bool

    @cached_property
    def points(self) -> Floats:
        values, known, count = self.values, self.training[:, None], self.training.sum()
        low, high = values.min(0, initial=np.inf, where=known), values.max(0, initial=-np.inf, where=known)
        points = values - self.training @ values / count
        spreads = np.sqrt(self._squares(points) / (count - 1)) if self.scale else 1
        points /= np.where(is_constant(low, high), np.inf, spreads)
        return np.asarray(points)

    @cached_property
    def cheapest_space(self) -> Space:
        n, p = self.points.shape
        return Coordinates(self.points) if 2 * p < n else InnerProducts(self.points @ self.points.T)

    @cached_property
    def total(self) -> float:
        return float(self._squares(self.points).sum())

    def _squares(self, points: Floats) -> Floats:
        """Each feature's sum of squares in the training rows, without a copy of the table."""
        return np.asarray(np.einsum("i,ij,ij->j", self.training.astype(float), points, points))

    def means(self, responses: Floats) -> Floats:
        return np.asarray(responses @ self.training / self.training.sum())[..., None]

    def axes(self, responses: Floats, count: int, space: Space | None = None) -> Iterator[Axis]:
        """`responses` is (fit, column, sample)."""
        space = space or Coordinates(self.points)
        left = (responses - self.means(responses)) * self.training
        spreads = np.ones(left.shape[:2])
        if self.scale and left.shape[1] > 1:
            spreads = np.sqrt(np.square(left).sum(axis=2))
            spreads[spreads == 0] = 1
            left /= spreads[..., None]
        floor = _ROUNDING * self.total * np.einsum("fcs,fcs->f", left, left)
        earlier: list[tuple[Floats, Floats]] = []
        for _ in range(count):
            images = space.gram_times(left.reshape(-1, left.shape[2]).T).T.reshape(left.shape)
            squares, directions = np.linalg.eigh(images @ left.mT)
            is_real = squares[:, -1] > floor
            direction = directions[:, :, -1] / np.sqrt(np.where(is_real, squares[:, -1], np.inf))[:, None]
            combination, scores = (np.einsum("fc,fcs->fs", direction, each) for each in (left, images))
            for before, reader in earlier:
                scores -= before * np.vecdot(reader, scores)[:, None]
            known = scores * self.training
            reader = known / np.where(is_real, np.vecdot(known, known), 1)[:, None]
            slopes = np.einsum("fcs,fs->fc", left, reader)
            left -= slopes[..., None] * known[:, None]
            earlier.append((scores, reader))
            yield Axis(combination, scores, slopes * spreads)
