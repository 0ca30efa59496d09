"""Where to write labels so that none covers a point or another label. All lengths are pixels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.charts.names import text_width
from ordiflow.charts.room import FONT_SIZE

Points = NDArray[np.float64]

# A label is tried in each direction, at each of these gaps from its point's edge.
_ANGLES = np.arange(24) * np.pi / 12
_GAPS = np.array([1.0, 6, 11, 18, 27, 40, 58, 84, 120, 165])
_DIRECTION = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_GAPS), 1))
_GAP = np.repeat(_GAPS, len(_ANGLES))
# Further than this from its point's edge, a label gets a leader line; a shorter line could not be seen.
_NEAR = 4.5
# A label is taken for a neighbour's unless that one is further away than its own point by this much.
_CLEARLY = 4
_CROWD, _SWEEPS = 600, 2
# Costs are in pixels of distance from the point.
_UNCLEAR, _CLASH = 150, 1e4
# If others cost a label more than this, another order is tried.
_REGRET = 40


def place(
    anchors: Points,
    texts: Sequence[str],
    size: tuple[float, float],
    avoid: Points | None = None,
    origin: Points | None = None,
    needed: Collection[int] = (),
    radius: float = 3.5,
    lines: Points | None = None,
) -> pd.DataFrame:
    """Label each anchor, facing from `origin`. Where room is short, the first ones get it.

    No label covers an anchor or a point to `avoid`, which are discs of this `radius`. It keeps off `lines`,
    given as points along them, where it can. Those at the `needed` positions get a place whatever it covers.

    The result has a row for each label that found room, indexed by its position in `texts`: `dx` and `dy`
    lead from the anchor to the text's centre, `lx` and `ly` to the end of its leader line, or are 0, and
    `crossed` says that it lies on a line.
    """
    others = np.empty((0, 2)) if avoid is None else avoid
    margin = 0.0
    if len(others) > _CROWD:  # one point stands for each cell of a grid
        others, margin = np.unique((others / 3).round(), axis=0) * 3, 2.2
    field = _Field(np.array(size), np.vstack([anchors, others]), radius + margin, lines)
    centre = np.array(size) / 2 if origin is None else origin
    options = [
        field.places(anchor, np.array([text_width(text, FONT_SIZE) / 2 + 1, FONT_SIZE * 0.54]), centre)
        for anchor, text in zip(anchors, texts, strict=True)
    ]
    chosen, regret = _choose(options, range(len(options)), needed)
    if len(chosen) < len(options) or regret.max(initial=0) > _REGRET:
        hardest_first = np.argsort([-np.sort(each.cost)[:12].sum() for each in options], kind="stable")
        other, other_regret = _choose(options, hardest_first.tolist(), needed)
        is_better_placed = other.keys() == chosen.keys() and other_regret.sum() < regret.sum()
        if other.keys() > chosen.keys() or is_better_placed:
            chosen = other
    rows = [options[number].row(chosen[number]) for number in sorted(chosen)]
    columns = ["dx", "dy", "lx", "ly", "crossed"]
    return pd.DataFrame(np.reshape(rows, (-1, 5)).round(1), pd.Index(sorted(chosen), dtype=int), columns)


def spread(values: Points) -> Points:
    """Between 0 and 1, and far apart for neighbours: the golden ratio's multiples, by rank."""
    ranks = np.argsort(np.argsort(values.astype(np.float32), kind="stable"))
    return np.asarray(ranks * 0.618034 % 1, dtype=float)


def gaps(boxes: Points, points: Points) -> NDArray[np.float32]:
    """From each box (left, top, right, bottom) to each point; 0 if it is inside."""
    edges, (x, y) = boxes.astype(np.float32)[:, :, None], points.T.astype(np.float32, order="C")
    across = np.maximum(np.maximum(edges[:, 0] - x, x - edges[:, 2]), 0)
    down = np.maximum(np.maximum(edges[:, 1] - y, y - edges[:, 3]), 0)
    return np.asarray(np.sqrt(across * across + down * down))


def _covered(boxes: Points, points: Points) -> NDArray[np.intp]:
    """How many of the points lie in each box."""
    edges, (x, y) = boxes.astype(np.float32)[:, :, None], points.T.astype(np.float32, order="C")
    inside = (x >= edges[:, 0]) & (y >= edges[:, 1]) & (x <= edges[:, 2]) & (y <= edges[:, 3])
    return np.asarray(inside.sum(axis=1, dtype=np.uint16), np.intp)


@dataclass(frozen=True)
class _Places:
    """The places that one label could take."""

    anchor: Points
    boxes: Points
    # From the anchor to the end of the leader line; zero where none is needed.
    leaders: Points
    crossed: NDArray[np.bool_]
    # Before other labels are thought of.
    cost: Points

    def row(self, place: int) -> list[float]:
        centre = (self.boxes[place, :2] + self.boxes[place, 2:]) / 2
        return [*(centre - self.anchor), *self.leaders[place], self.crossed[place]]


@dataclass(frozen=True)
class _Field:
    size: Points
    points: Points
    radius: float
    lines: Points | None

    def places(self, anchor: Points, half: Points, centre: Points) -> _Places:
        # Beside the anchor, a label starts at the gap; above or below it, it is centred.
        middles = (
            anchor + _DIRECTION * (self.radius + _GAP[:, None]) + np.clip(_DIRECTION * 3.8, -1, 1) * half
        )
        middles = np.clip(middles, half + 1, self.size - half - 1)
        boxes = np.hstack([middles - half, middles + half])
        reach = np.clip(anchor, boxes[:, :2], boxes[:, 2:]) - anchor
        gap = np.hypot(*reach.T) - self.radius
        others = self.points[np.abs(self.points - anchor).max(axis=1) > 1e-6]
        nearest = gaps(boxes, others).min(axis=1, initial=np.inf) - self.radius
        far = gap > _NEAR
        unclear = ~far & (nearest < gap + _CLEARLY)
        on_lines = np.zeros(len(boxes)) if self.lines is None else _covered(boxes, self.lines)
        outward = (anchor - centre) / max(np.hypot(*(anchor - centre)), 1e-9)
        cost = (
            gap
            + 9 * far
            + _UNCLEAR * unclear
            + _CLASH * (np.minimum(gap, nearest) < 0)
            + 2.5 * np.maximum(_CLEARLY - nearest, 0)
            - 2 * _DIRECTION @ outward
            + 14 * np.sqrt(on_lines)
        )
        leaders = reach * (far | unclear)[:, None]
        if len(others) <= _CROWD:
            cost += 14 * self._points_on(leaders, others - anchor)
        return _Places(anchor, boxes, leaders, on_lines > 0, cost.round(3))

    def _points_on(self, leaders: Points, points: Points) -> NDArray[np.intp]:
        """How many points each leader runs through, which it would seem to start from."""
        lengths = np.maximum(np.hypot(*leaders.T), 1e-9)[:, None]
        along, aside = leaders @ points.T / lengths, np.abs(leaders[:, ::-1] * [1, -1] @ points.T) / lengths
        return np.asarray(((along > 1) & (along < lengths) & (aside < self.radius + 0.5)).sum(axis=1))


def _choose(
    options: list[_Places], order: Sequence[int], needed: Collection[int]
) -> tuple[dict[int, int], Points]:
    """Each label in turn takes its best place, given the others'. Also what the others cost each."""
    chosen: dict[int, int] = {}
    regret = np.zeros(len(options))
    # A label without a place has a box outside the panel.
    boxes, starts, leaders = np.full((len(options), 4), -1e3), *np.zeros((2, len(options), 2))
    for sweep in range(_SWEEPS):
        for number in order:
            if sweep and number in chosen and regret[number] < 3:
                continue
            own = options[number]
            boxes[number], leaders[number] = -1e3, 0
            led = leaders.any(axis=1)
            cost = own.cost + _CLASH * _overlaps(own.boxes, boxes).sum(axis=1)
            # Crossings are slow to count, so only for the places that could win.
            best = np.argsort(cost, kind="stable")[:24]
            cost = cost[best] + _crossings(own, best, boxes, starts[led], leaders[led])
            chosen.pop(number, None)
            if cost.min() < _CLASH / 2 or number in needed:
                chosen[number] = at = int(best[cost.argmin()])
                boxes[number], starts[number], leaders[number] = own.boxes[at], own.anchor, own.leaders[at]
                regret[number] = cost.min() - own.cost.min()
    return chosen, regret


def _overlaps(boxes: Points, others: Points) -> NDArray[np.bool_]:
    (left, top, right, bottom), space = boxes.T[:, :, None], 1.5
    across = (left - space < others[:, 2]) & (right + space > others[:, 0])
    return np.asarray(across & (top < others[:, 3]) & (bottom > others[:, 1]))


def _crossings(
    own: _Places, places: NDArray[np.intp], boxes: Points, starts: Points, leaders: Points
) -> Points:
    """The cost of leader lines that run through labels, or across each other."""
    mine, anchor = own.leaders[places], own.anchor[None]
    through = _cuts(anchor, mine, boxes).sum(axis=1) + _cuts(starts, leaders, own.boxes[places]).sum(axis=0)
    apart, turn = starts - anchor, _cross(mine[:, None], leaders)
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = np.array([_cross(apart, leaders) / turn, _cross(apart, mine[:, None]) / turn])
    return np.asarray(60.0 * through + 25 * ((shares > 0) & (shares < 1)).all(axis=0).sum(axis=1))


def _cross(one: Points, other: Points) -> Points:
    return np.asarray(one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0])


def _cuts(starts: Points, lines: Points, boxes: Points) -> NDArray[np.bool_]:
    """Whether each line passes through each box, or grazes it."""
    steps = np.where(lines == 0, 1e-9, lines)[:, None]
    one, other = (boxes[:, :2] - 1 - starts[:, None]) / steps, (boxes[:, 2:] + 1 - starts[:, None]) / steps
    enters, leaves = np.minimum(one, other).max(axis=2), np.maximum(one, other).min(axis=2)
    return np.asarray(np.maximum(enters, 0) < np.minimum(leaves, 1))
