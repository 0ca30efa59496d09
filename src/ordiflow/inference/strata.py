"""The variation that a term is tested against: among samples, among units, or within units."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.inference.averaging import Averaging
from ordiflow.inference.permutations import Codes, Shuffler, codes_of, crossed, members_of
from ordiflow.inference.spaces import Space
from ordiflow.model.design import Design
from ordiflow.model.table import Floats


@dataclass(frozen=True, eq=False)
class Stratum:
    """Its observations are the samples, or else the units' centroids."""

    name: str
    # How it is permuted, as a phrase for a sentence.
    scheme: str
    shuffler: Shuffler
    # The mean of each of these groups of observations is no part of it.
    groups: Codes
    # Square roots of the weights, which all rows carry.
    roots: Floats
    sample_roots: Floats
    # Each sample's observation.
    observations: Codes
    # The errors of observations in one cluster may be correlated in any way, and those of others are not.
    clusters: Codes
    # The matrix that turns the samples' rows into the units'.
    pooling: Any = None
    # The columns that name its observations and its groups, if those are units.
    unit: str = ""
    outer: str = ""

    @property
    def size(self) -> int:
        return len(self.groups)

    @property
    def df(self) -> int:
        return self.size - int(self.groups.max()) - 1

    @property
    def is_within_units(self) -> bool:
        return bool(self.groups.any())

    @property
    def has_clusters(self) -> bool:
        return bool(self.clusters.max() + 1 < self.size)

    @property
    def has_blocks(self) -> bool:
        """Whether permutations are restricted further than to its groups."""
        return bool(self.shuffler.cells.max() > self.groups.max())

    @property
    def is_weighted(self) -> bool:
        return bool((self.roots != 1).any())

    def description(self) -> dict[str, Any]:
        """Its columns of the result table."""
        return {"stratum": self.name, "n": self.size, "permuted": self.scheme}

    def representatives(self) -> Codes:
        """One sample for each observation."""
        return np.unique(self.observations, return_index=True)[1]

    def rows(self, by_sample: Floats) -> Floats:
        return self.centred(by_sample if self.pooling is None else self.pooling @ by_sample)

    def model_rows(self, columns: Floats) -> Floats:
        """As `rows`, for model columns, which do not yet carry the weights."""
        return self.rows(columns * self.sample_roots[:, None])

    def among_samples(self, by_sample: Floats) -> Floats:
        """The part of the samples' rows that lies in this stratum."""
        levels = (self.observations, self.groups[self.observations])
        inner, outer = (mean_directions(level, self.sample_roots) for level in levels)
        return np.asarray(inner.T @ (inner @ by_sample) - outer.T @ (outer @ by_sample))

    def centred(self, rows: Floats) -> Floats:
        return np.asarray(rows - self._means.T @ (self._means @ rows))

    def within_cells(self, rows: Floats) -> Floats:
        """The part that permutation moves."""
        return np.asarray(rows - self.cell_means.T @ (self.cell_means @ rows))

    def averaging(self, *, in_cells: bool = False) -> Averaging:
        """As `rows`; or on to their part `within_cells`."""
        cells, means = (self.shuffler.cells, self.cell_means) if in_cells else (self.groups, self._means)
        return Averaging(self.observations, self.pooling, cells, means)

    def space(self, samples: Space) -> Space:
        is_all = self.pooling is None and not self.is_within_units
        return samples if is_all else samples.mapped(self.averaging())

    @cached_property
    def cell_means(self) -> Any:
        return mean_directions(self.shuffler.cells, self.roots)

    @cached_property
    def _means(self) -> Any:
        return mean_directions(self.groups, self.roots)


@dataclass(frozen=True, eq=False)
class Layout:
    """A design laid over samples that are in id order."""

    design: Design
    # Each sample's unit at each level of the design, the outermost first.
    levels: tuple[Codes, ...]
    blocks: Codes
    permutations: int
    seed: int
    # As in correspondence analysis. Without them, each unit weighs the same, however many samples it has.
    weights: Floats | None = None

    @classmethod
    def of(cls, samples: pd.DataFrame, design: Design, permutations: int = 0, seed: int = 1) -> "Layout":
        levels = tuple(design.nested_codes(samples))
        return cls(design, levels, design.block_codes(samples), permutations, seed)

    def take(self, kept: NDArray[np.bool_]) -> "Layout":
        weights = None if self.weights is None else self.weights[kept]
        levels = tuple(codes_of(level[kept]) for level in self.levels)
        return replace(self, levels=levels, blocks=codes_of(self.blocks[kept]), weights=weights)

    @property
    def units(self) -> Codes:
        """What was sampled independently: the outermost units, or else the samples."""
        return self.levels[0] if self.levels else np.arange(len(self.blocks))

    @property
    def has_repeats(self) -> bool:
        return bool(self.units.max() + 1 < len(self.units))

    def stratum_of(self, values: NDArray[Any]) -> Stratum:
        """The innermost stratum in which a variable, with one row for each sample, varies."""
        return next(each for each in self.strata if is_constant_within(values, each.observations))

    @cached_property
    def samples(self) -> Stratum:
        """All samples as one stratum, whatever their units."""
        n = len(self.blocks)
        roots, each = np.ones(n) if self.weights is None else np.sqrt(self.weights), np.arange(n)
        scheme = f"samples within each {self.design.blocks}" if self.blocks.any() else "all samples"
        shuffler = Shuffler(self.blocks, self.permutations, self.seed)
        return Stratum("samples", scheme, shuffler, np.zeros(n, int), roots, roots, each, each)

    @cached_property
    def strata(self) -> tuple[Stratum, ...]:
        """From the outermost units to the samples within the innermost."""
        if not self.has_repeats:
            return (self.samples,)
        between = [self._between(depth) for depth in range(len(self.levels))]
        return tuple(each for each in (*between, self.within(len(self.levels) - 1)) if each.df)

    def within(self, depth: int) -> Stratum:
        """The variation inside the units of one level. It may be correlated throughout an outermost unit."""
        units, unit = self.levels[depth], self.design.units[depth]
        cells = crossed(units, self.blocks)
        also = f" and {self.design.blocks}" if cells.max() > units.max() else ""
        return replace(
            self.samples,
            name=f"within {unit}",
            scheme=f"samples within each {unit}{also}",
            shuffler=replace(self.samples.shuffler, cells=cells),
            groups=units,
            clusters=self.units,
            outer=unit,
        )

    def _between(self, depth: int) -> Stratum:
        units, unit = self.levels[depth], self.design.units[depth]
        sizes, first = np.bincount(units), np.unique(units, return_index=True)[1]
        if self.weights is None:
            roots, pooling = np.ones(len(sizes)), group_matrix(units, 1 / sizes[units])
        else:
            roots = np.sqrt(np.bincount(units, self.weights))
            pooling = mean_directions(units, self.samples.roots)
        groups = self.levels[depth - 1][first] if depth else np.zeros(len(sizes), int)
        # A unit that spans several blocks can only take the place of one that spans the same.
        spans = [str(np.unique(self.blocks[members]).tolist()) for members in members_of(units)]
        cells = crossed(groups, pd.factorize(np.array(spans))[0])
        outer = self.design.units[depth - 1] if depth else ""
        limits = [outer] * bool(depth) + [str(self.design.blocks)] * bool(cells.max() > groups.max())
        return replace(
            self.samples,
            name=f"between {unit}",
            scheme=f"whole {unit} units" + (f" within each {' and '.join(limits)}" if limits else ""),
            shuffler=replace(self.samples.shuffler, cells=cells),
            groups=groups,
            roots=roots,
            observations=units,
            clusters=np.arange(len(sizes)),
            pooling=pooling,
            unit=unit,
            outer=outer,
        )


def is_constant_within(values: NDArray[Any], groups: Codes) -> bool:
    member = np.empty(groups.max() + 1, np.intp)
    member[groups] = np.arange(len(groups))
    return bool(np.array_equal(values, values[member[groups]]))


def group_matrix(groups: Codes, values: Floats) -> Any:
    """One row for each group, with the values of its members; sparse if it is large."""
    n, count = len(groups), int(groups.max()) + 1
    if count <= 100:
        return np.where(groups == np.arange(count)[:, None], values, 0.0)
    from scipy.sparse import csr_array

    return csr_array((values, (groups, np.arange(n))), shape=(count, n))


def mean_directions(groups: Codes, roots: Floats) -> Any:
    """Orthonormal rows that span the groups' weighted means."""
    return group_matrix(groups, roots / np.sqrt(np.bincount(groups, roots**2))[groups])
