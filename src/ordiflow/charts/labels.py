"""Where to write labels so that none overlaps another or leaves the panel. All lengths are pixels."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.charts.names import text_width

Points = NDArray[np.float64]

_ANGLES = np.arange(16) * np.pi / 8
_GAPS = np.array([4.0, 9, 16, 26, 38, 54, 74, 100, 130, 165])
_DIRECTION = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_GAPS), 1))
_GAP = np.repeat(_GAPS, len(_ANGLES))
_CELL = 3
# A label further than this from its point is joined to it by a line.
_NEAR = 8


def place(
    anchors: Points,
    texts: Sequence[str],
    size: tuple[float, float],
    avoid: Points | None = None,
    origin: Points | None = None,
    font_size: float = 10,
    needed: Collection[int] = (),
) -> pd.DataFrame:
    """Label each anchor, the first ones first, clear of the points to `avoid` and facing from `origin`.

    The result has a row for each label that found room, indexed by its position in `texts`: `dx` and `dy`
    lead from the anchor to the text's centre, and `lx` and `ly` to the end of its leader line, or are 0.
    Those at the `needed` positions always get a place, if need be the one that overlaps the fewest others.
    """
    crowding = _Crowding(anchors if avoid is None else np.vstack([anchors, avoid]), size)
    outward = anchors - (np.array(size) / 2 if origin is None else origin)
    outward = outward / np.maximum(np.hypot(*outward.T), 1e-9)[:, None]
    taken, leaders, rows = np.empty((0, 4)), np.empty((0, 2)), {}
    for number, (anchor, text) in enumerate(zip(anchors, texts, strict=True)):
        half = np.array([text_width(text, font_size) / 2 + 1, font_size * 0.56])
        # Beside the anchor, a label starts at the gap; above or below it, it is centred.
        centres = anchor + _DIRECTION * _GAP[:, None] + np.clip(_DIRECTION * 2.6, -1, 1) * half
        centres = np.clip(centres, half, np.array(size) - half)
        boxes = np.hstack([centres - half, centres + half])
        reach = np.clip(anchor, boxes[:, :2], boxes[:, 2:]) - anchor
        gap = np.hypot(*reach.T)
        lines = anchor + reach[:, None] * np.linspace(0.1, 0.9, 9)[:, None]
        cost = (
            gap
            + 12 * (gap > _NEAR)
            + 60 * (gap < 3)
            - 4 * _DIRECTION @ outward[number]
            + 14 * np.sqrt(crowding.within(boxes))
            + 30 * _inside(lines, taken).any(axis=(1, 2))
            + 30 * _inside(leaders, boxes).any(axis=0)
        )
        clashes = _overlaps(boxes, taken)
        cost[clashes > (clashes.min() if number in needed else 0)] = np.inf
        best = int(np.argmin(cost.round(6)))
        if np.isfinite(cost[best]):
            far = gap[best] > _NEAR
            rows[number] = [*(centres[best] - anchor), *(reach[best] * far)]
            taken = np.vstack([taken, boxes[best]])
            leaders = np.vstack([leaders, lines[best]]) if far else leaders
    offsets = np.reshape(list(rows.values()), (-1, 4)).round(1)
    return pd.DataFrame(offsets, index=pd.Index(rows, dtype=int), columns=["dx", "dy", "lx", "ly"])


def spread(values: Points) -> Points:
    """Between 0 and 1, and far apart for neighbours: the golden ratio's multiples, by rank."""
    ranks = np.argsort(np.argsort(values.astype(np.float32), kind="stable"))
    return np.asarray(ranks * 0.618034 % 1, dtype=float)


def _inside(points: Points, boxes: Points) -> NDArray[np.bool_]:
    x, y = points[..., :1], points[..., 1:]
    return (x > boxes[:, 0]) & (x < boxes[:, 2]) & (y > boxes[:, 1]) & (y < boxes[:, 3])


def _overlaps(boxes: Points, others: Points) -> NDArray[np.intp]:
    meet = (boxes[:, None, :2] < others[:, 2:]) & (boxes[:, None, 2:] > others[:, :2])
    return np.asarray((meet[..., 0] & meet[..., 1]).sum(axis=1))


class _Crowding:
    """Counts the occupied cells of a grid under any box in constant time, by a summed-area table."""

    def __init__(self, points: Points, size: tuple[float, float]) -> None:
        self.last = np.array(size, dtype=int) // _CELL + 1
        occupied = np.zeros(self.last + 1)
        occupied[tuple(np.minimum(self._cells(points) + 1, self.last).T)] = 1
        self.sums = occupied.cumsum(axis=0).cumsum(axis=1)

    def _cells(self, points: Points) -> NDArray[np.intp]:
        return np.asarray(np.clip(points // _CELL, 0, self.last), dtype=np.intp)

    def within(self, boxes: Points) -> Points:
        (x0, y0), (x1, y1) = self._cells(boxes[:, :2] - 2).T, self._cells(boxes[:, 2:] + 2 + _CELL).T
        return np.asarray(self.sums[x1, y1] - self.sums[x0, y1] - self.sums[x1, y0] + self.sums[x0, y0])
