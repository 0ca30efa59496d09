"""The search for NMDS' lowest stress, among many local minima.

It sees only ranks and a rounded start, so rounding error in the distances cannot change its path.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ordiflow.model import procrustes
from ordiflow.model.distances import Distances
from ordiflow.model.table import Floats
from ordiflow.ordination.decompose import decompose
from ordiflow.ordination.orientation import oriented
from ordiflow.ordination.placement import relocate, settle, targets_of
from ordiflow.ordination.prepare import prepare_pcoa
from ordiflow.ordination.stress import RankedPairs, minimise, regress, sample_stresses
from ordiflow.parallel import map_threads

# Tolerances of a descent: for a stress good to three decimals, for comparing starts, and for the best.
_ROUGH, _CLOSE, _FINAL = 1e-4, 1e-6, 1e-13
_MOST_TRIALS = 600
# Up to this many samples, each moves the others and the monotone fit too much to be placed alone.
_FEW_SAMPLES = 100
# Up to this many, the quick monotone fit could put two close minima in the wrong order.
_MOST_FITTED_EXACTLY = 180
_TURNS, _SHAKES_PER_TURN, _OTHER_STARTS = 20, 4, 20
_SWEEPS, _PLACES = 80, 4


class End(NamedTuple):
    """Where a descent stopped."""

    stress: float
    points: Floats


_stress = attrgetter("stress")


@dataclass(frozen=True, eq=False)
class Search(ABC):
    pairs: RankedPairs
    # Principal coordinates, in the most dimensions that will be tried.
    metric: Floats
    seed: int

    @staticmethod
    def of(distances: Distances, most_dimensions: int, seed: int) -> "Search":
        metric, samples = _metric_start(distances, most_dimensions), len(distances.samples)
        kind = _AmongFew if samples <= _FEW_SAMPLES else _AmongMany
        return kind(RankedPairs.of(distances)._replace(exact=samples <= _MOST_FITTED_EXACTLY), metric, seed)

    def explore(self, dimensions: int, starts: int) -> tuple[Floats, list[End]]:
        """The best configuration found, and where each start ended."""
        best, ends = self._run_starts(dimensions, starts)
        for turn in range(self._afford(100_000, 0, _TURNS) if starts else 0):
            numbers = range(turn * _SHAKES_PER_TURN, (turn + 1) * _SHAKES_PER_TURN)
            best = min([best, *map_threads(partial(self._shaken, best.points), numbers)], key=_stress)
        return best.points, ends

    @abstractmethod
    def polish(self, points: Floats) -> End:
        """The minimum beside this configuration."""

    @abstractmethod
    def estimate(self, known: Floats, dimensions: int) -> End:
        """A solution in other dimensions, from a known one and as many starts as are cheap."""

    @abstractmethod
    def _run_starts(self, dimensions: int, starts: int) -> tuple[End, list[End]]:
        """The best end, and that of each start."""

    def _start(self, dimensions: int, number: int) -> Floats:
        points = self.metric[:dimensions]
        return np.random.default_rng([self.seed, number]).standard_normal(points.shape) if number else points

    def _warm_start(self, known: Floats, dimensions: int) -> Floats:
        return np.vstack([standardised(known), self.metric[len(known) :] / 2])[:dimensions]

    def _descend(self, points: Floats, tolerance: float, trials: int = _MOST_TRIALS) -> End:
        return End(*minimise(points, self.pairs, tolerance, trials))

    def _shaken(self, points: Floats, number: int) -> End:
        """Lower minima often lie near a good one: jolt all the samples, or throw a few misfits far."""
        rng, points = np.random.default_rng([self.seed, number, 1]), standardised(points)
        if number % 2:
            points += rng.normal(0, rng.uniform(0.1, 0.6), points.shape)
        else:
            misfits = sample_stresses(self.pairs, *regress(points, self.pairs))
            misfits *= rng.lognormal(0, 0.4, len(misfits))
            moved = np.argsort(-misfits)[: 2 + points.shape[1] // 20]
            points[:, moved] = rng.standard_normal((len(points), len(moved)))
        return self._descend(points, _CLOSE)

    def _afford(self, pairs: int, least: int, most: int) -> int:
        """How many times all our pairs go into this many, within bounds."""
        return min(max(pairs // len(self.pairs.first), least), most)


class _AmongFew(Search):
    """Each start descends to its own minimum."""

    def _run_starts(self, dimensions: int, starts: int) -> tuple[End, list[End]]:
        ends = map_threads(partial(self._from_start, dimensions), range(starts + 1))
        return min(ends, key=_stress), ends

    def polish(self, points: Floats) -> End:
        return self._descend(points, _FINAL)

    def estimate(self, known: Floats, dimensions: int) -> End:
        others = [self._from_start(dimensions, number) for number in range(_OTHER_STARTS)]
        return min([self._descend(self._warm_start(known, dimensions), _CLOSE), *others], key=_stress)

    def _from_start(self, dimensions: int, number: int) -> End:
        return self._descend(self._start(dimensions, number), _CLOSE)


class _AmongMany(Search):
    """All starts head for the monotone fit of the one from PCoA; the best then race, each with its own fit.

    Every stage has a budget, because in a poor fit the samples creep on for long, and gain next to nothing.
    """

    def _run_starts(self, dimensions: int, starts: int) -> tuple[End, list[End]]:
        ends = self._settled_starts(dimensions, starts)
        racing = self._finalists(ends)
        for turn in range(len(racing).bit_length() + self._afford(2_000_000, 2, 10)):
            before = [ends[number] for number in racing]
            for number, end in zip(racing, map_threads(partial(self._improved, turn), before), strict=True):
                ends[number] = end
            if len(racing) == 1 and ends[racing[0]].stress >= before[0].stress * (1 - 10 * _CLOSE):
                break
            racing = sorted(racing, key=lambda number: ends[number].stress)[: (len(racing) + 1) // 2]
        return ends[racing[0]], ends

    def polish(self, points: Floats) -> End:
        points = self._descend(points, 1e-9, self._afford(30_000_000, 40, _MOST_TRIALS)).points
        trials = self._afford(3_000_000, 0, _MOST_TRIALS)
        return End(*minimise(points, self.pairs._replace(exact=True), _FINAL, trials))

    def estimate(self, known: Floats, dimensions: int) -> End:
        return self._descend(self._warm_start(known, dimensions), _ROUGH, self._afford(5_000_000, 20, 100))

    def _settled_starts(self, dimensions: int, starts: int) -> list[End]:
        lead = self._descend(self._start(dimensions, 0), _ROUGH, self._afford(5_000_000, 25, 100)).points
        targets = targets_of(lead, self.pairs)

        def settled(number: int) -> End:
            points = self._start(dimensions, number) * lead.std() if number else lead
            return self._descend(settle(points, targets, 10 * _CLOSE, _SWEEPS), _CLOSE, trials=0)

        return map_threads(settled, range(starts + 1))

    def _finalists(self, ends: list[End]) -> list[int]:
        """The numbers of the best ends that differ from each other."""
        chosen: list[int] = []
        most = self._afford(1_500_000, 1 + len(ends) // 6, len(ends))
        for number in sorted(range(len(ends)), key=lambda number: ends[number].stress):
            if len(chosen) < most and not any(
                same_shape(ends[number].points, ends[i].points) for i in chosen
            ):
                chosen.append(number)
        return chosen

    def _improved(self, turn: int, end: End) -> End:
        """Most local minima differ by a few samples that are caught on the wrong side of the others."""
        rng, targets = np.random.default_rng([self.seed, turn, 1]), targets_of(end.points, self.pairs)
        places = np.stack([rng.permutation(end.points, axis=1) for _ in range(_PLACES)])
        points = settle(relocate(end.points, targets, places), targets, _CLOSE, _SWEEPS // 2)
        return min(end, self._descend(points, _CLOSE, self._afford(500_000, 4, 30)), key=_stress)


def standardised(points: Floats) -> Floats:
    """Centred, with a root mean square distance of 1 from the centre."""
    points = points - points.mean(axis=1, keepdims=True)
    return np.asarray(points / np.sqrt((points**2).sum(axis=0).mean()))


def _metric_start(distances: Distances, dimensions: int) -> Floats:
    axes = decompose(prepare_pcoa(distances).cloud, dimensions + 1)
    axes = oriented(axes, distances.samples).leading(dimensions)
    points = np.zeros((dimensions, len(distances.samples)))
    points[: len(axes.values)] = (axes.vectors * np.sqrt(axes.values)).T
    # A trace of noise lets the search leave a flat or symmetric start.
    return np.round(standardised(points), 6) + np.random.default_rng(0).normal(0, 1e-7, points.shape)


def same_shape(a: Floats, b: Floats) -> bool:
    """Their Procrustes residual is under 2% of their size."""
    correlation = procrustes.correlation(standardised(a).T, standardised(b).T)
    return bool(1 - correlation**2 < 0.02**2)
