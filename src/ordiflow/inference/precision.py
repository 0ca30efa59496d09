"""Permuted statistics need only be ranked against the observed one, and single precision is twice as fast."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ordiflow.inference.permutations import Orders
from ordiflow.inference.spaces import Coordinates, Space
from ordiflow.model.table import Floats

# A share of the total sum of squares below which there is only rounding error, in each precision. Single
# precision was seen to err by an eighth of its share, where one outlying sample held nearly all of the total.
_ROUNDING, _ROUNDING_IF_SINGLE = 1e-12, 1e-5
# Single precision saves time above this many points, and has the exponents for totals in this range.
_ROUGH_ABOVE, _SMALLEST, _LARGEST = 250, 1e-15, 1e25


@dataclass(frozen=True)
class Precision:
    """That of a first pass over the orders. No statistic or p-value depends on it."""

    # The samples' sum of squares.
    total: float
    dtype: DTypeLike = float

    @classmethod
    def quickest(cls, total: float, space: Space, orders: Orders) -> "Precision":
        pays = orders.rows.shape[1] > _ROUGH_ABOVE and not (orders.exact or isinstance(space, Coordinates))
        return cls(total, np.float32 if pays and _SMALLEST < total < _LARGEST else float)

    @property
    def floor(self) -> float:
        return _ROUNDING * self.total

    def ratios(
        self, fractions: Floats, redo: Callable[[Orders], Floats], orders: Orders, excess: ArrayLike = 1
    ) -> Floats:
        """Of two sums of squares: (2, statistic, order) gives (statistic, order).

        `redo` gives them in double precision, for the first order and for all that rounding could put on its
        other side, once it is `on_one_scale` with them.
        """
        if self.dtype is not float:
            error, rough = _ROUNDING_IF_SINGLE * self.total, self._ratios(*fractions)
            ranked = on_one_scale(rough, excess)
            with np.errstate(divide="ignore", invalid="ignore"):
                margins = error * (1 + np.abs(rough)) / np.maximum(fractions[1] - error, 0)
                close = ~(np.abs(ranked - ranked[:, :1]) > margins + margins[:, :1]).all(axis=0)
            fractions[..., close] = redo(Orders(orders.rows[close], exact=False))
        return self._ratios(*fractions)

    def _ratios(self, explained: Floats, left: Floats) -> Floats:
        """Infinite for a perfect fit, and 0 where there is nothing to explain."""
        ratios = np.where(left > self.floor, explained / np.maximum(left, self.floor), np.inf)
        counts = (np.abs(explained) > self.floor) & ((left > self.floor) | (explained > 0))
        return np.where(np.isnan(explained + left), np.nan, np.where(counts, ratios, 0.0))


def on_one_scale(f2: Floats, excess: ArrayLike) -> Floats:
    """The observed F₂, which comes first, moved towards 1 by as much as it scatters more than the others."""
    observed = np.minimum(f2[..., 0], 1 + (f2[..., 0] - 1) / np.asarray(excess))
    return np.concatenate([observed[..., None], f2[..., 1:]], axis=-1)
