"""The variation that a term is tested against: among samples, among units, or within units."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.inference.permutations import Codes, Shuffler, codes_of, crossed, members_of
from ordiflow.inference.spaces import Space, sum_of_squares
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
    # Each sample's observation, and the matrix that turns the samples' rows into the observations'.
    observations: Codes
    pooling: Any = None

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

    def centred(self, rows: Floats) -> Floats:
        return np.asarray(rows - self._means.T @ (self._means @ rows))

    def within_cells(self, rows: Floats) -> Floats:
        """The part that permutation moves."""
        means = mean_directions(self.shuffler.cells, self.roots)
        return np.asarray(rows - means.T @ (means @ rows))

    def space(self, space: Space) -> Space:
        return space if self.pooling is None else space.mapped(self.rows)

    def total(self, space: Space) -> float:
        """Its sum of squares, given its own space."""
        if not self.is_within_units:
            return sum_of_squares(space)
        return sum_of_squares(space) - sum_of_squares(space.mapped(lambda rows: self._means @ rows))

    @cached_property
    def _means(self) -> Any:
        return mean_directions(self.groups, self.roots)


@dataclass(frozen=True, eq=False)
class Layout:
    """A design laid over samples that are in id order."""

    design: Design
    units: Codes
    blocks: Codes
    permutations: int
    seed: int
    # As in correspondence analysis. Without them, each unit weighs the same, however many samples it has.
    weights: Floats | None = None

    @classmethod
    def of(cls, samples: pd.DataFrame, design: Design, permutations: int = 0, seed: int = 1) -> "Layout":
        return cls(design, design.unit_codes(samples), design.block_codes(samples), permutations, seed)

    def take(self, kept: NDArray[np.bool_]) -> "Layout":
        weights = None if self.weights is None else self.weights[kept]
        units, blocks = codes_of(self.units[kept]), codes_of(self.blocks[kept])
        return replace(self, units=units, blocks=blocks, weights=weights)

    @property
    def has_repeats(self) -> bool:
        return bool(self.units.max() + 1 < len(self.units))

    def stratum_of(self, values: NDArray[Any]) -> Stratum:
        """Where a variable, with one row for each sample, is tested."""
        if not self.has_repeats:
            return self.samples
        return self.between if is_constant_within(values, self.units) else self.within

    @cached_property
    def samples(self) -> Stratum:
        n = len(self.units)
        roots = np.ones(n) if self.weights is None else np.sqrt(self.weights)
        scheme = f"samples within each {self.design.blocks}" if self.blocks.any() else "all samples"
        shuffler = self._shuffler(self.blocks)
        return Stratum("samples", scheme, shuffler, np.zeros(n, int), roots, roots, np.arange(n))

    @cached_property
    def within(self) -> Stratum:
        cells, unit = crossed(self.units, self.blocks), self.design.unit
        also = f" and {self.design.blocks}" if cells.max() > self.units.max() else ""
        name, scheme = f"within {unit}", f"samples within each {unit}{also}"
        return replace(
            self.samples, name=name, scheme=scheme, shuffler=self._shuffler(cells), groups=self.units
        )

    @cached_property
    def between(self) -> Stratum:
        sizes, unit = np.bincount(self.units), self.design.unit
        if self.weights is None:
            roots, pooling = np.ones(len(sizes)), group_matrix(self.units, 1 / sizes[self.units])
        else:
            roots = np.sqrt(np.bincount(self.units, self.weights))
            pooling = mean_directions(self.units, self.samples.roots)
        # A unit that spans several blocks can only take the place of one that spans the same.
        spans = [str(np.unique(self.blocks[members]).tolist()) for members in members_of(self.units)]
        cells = pd.factorize(np.array(spans))[0]
        scheme = f"whole {unit} units" + (f" within each {self.design.blocks}" if cells.any() else "")
        return replace(
            self.samples,
            name=f"between {unit}",
            scheme=scheme,
            shuffler=self._shuffler(cells),
            groups=np.zeros(len(sizes), int),
            roots=roots,
            observations=self.units,
            pooling=pooling,
        )

    def _shuffler(self, cells: Codes) -> Shuffler:
        return Shuffler(cells, self.permutations, self.seed)


def is_constant_within(values: NDArray[Any], groups: Codes) -> bool:
    first = np.unique(groups, return_index=True)[1]
    return bool(np.array_equal(values, values[first[groups]]))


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
