"""One term in one stratum, as the metadata and the design settle it before any data are seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ordiflow.formula import Term
from ordiflow.inference.bases import NEGLIGIBLE, basis, orthonormal, scaled
from ordiflow.inference.permutations import Codes, codes_of
from ordiflow.inference.sandwich import Sandwich
from ordiflow.inference.strata import Layout, Stratum
from ordiflow.model.table import Floats

ALIASED = "it cannot be separated from the other terms"
SATURATED = "no replicates are left to test it against"
UNREPLICATED = "too few units repeat it for their changes over time to be told from its effect"
ERROR = "it is the variation that the other terms are tested against"
FIXED = "it is constant within blocks, so no permutation changes it"

# A term within units may borrow its noise from other units for no more than the rest of this share.
_LEAST_COVERAGE = 0.25


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """That `term` adds nothing to `others`, judged against what all of `model` leaves unexplained."""

    term: Term
    others: tuple[Term, ...]
    model: tuple[Term, ...]
    layout: Layout
    stratum: Stratum
    # Terms that vary inside the stratum's units. Their effects there are taken out of the units' centroids.
    inner: tuple[Term, ...] = ()
    # Whether the ordinary F counts only the term's sum of squares along its leading axis.
    leading_axis: bool = False

    @cached_property
    def reduced(self) -> Floats:
        return basis(self.others, self.stratum)

    @cached_property
    def tested(self) -> Floats:
        return basis([self.term], self.stratum, self.reduced)

    @cached_property
    def full(self) -> Floats:
        """Orthonormal columns: the reduced model's, then the term's, then the rest of the model's."""
        known = np.hstack([self.reduced, self.tested])
        rest = [term for term in self.model if term not in (self.term, *self.others)]
        return np.hstack([known, basis(rest, self.stratum, known)])

    @cached_property
    def within_blocks(self) -> tuple[Floats, Floats, Floats]:
        """`reduced`, `tested` and `full` as the verdict has them, which takes out the blocks' effects."""
        if not self.stratum.has_blocks:
            return self.reduced, self.tested, self.full
        reduced, tested, full = map(self.stratum.within_cells, (self.reduced, self.tested, self.full))
        reduced = orthonormal(reduced)
        return reduced, orthonormal(tested, reduced), orthonormal(full)

    @cached_property
    def sandwich(self) -> Sandwich:
        _, tested, full = self.within_blocks
        return Sandwich(self.stratum, full, tested)

    @property
    def df(self) -> int:
        return int(self.tested.shape[1])

    @property
    def df_residual(self) -> int:
        return self.stratum.df - int(self.full.shape[1])

    @cached_property
    def obstacle(self) -> str:
        """Why it cannot be tested, if it cannot."""
        if not self.df:
            return ALIASED
        if self.term not in self.model and set(self.layout.design.units) & set(self.term.columns):
            return ERROR
        if not self.df_residual:
            return SATURATED
        if not self.sandwich.contrasts.size:
            return FIXED
        if self.stratum.has_clusters:
            return UNREPLICATED if self.sandwich.coverage < _LEAST_COVERAGE else ""
        return SATURATED if self.sandwich.coverage < NEGLIGIBLE else ""

    @cached_property
    def labels(self) -> Codes:
        """Observations that the whole model treats alike share a label."""
        columns = scaled(list(dict.fromkeys([self.term, *self.model])))
        if self.stratum.pooling is not None:
            columns = (self.stratum.model_rows(columns) / self.stratum.roots[:, None]).round(9)
        return codes_of(columns)

    @property
    def is_one_way(self) -> bool:
        """Whether its stratum's model is no more than one mean for each label."""
        plain = not (self.stratum.shuffler.cells.any() or self.stratum.is_weighted)
        alone = self.df == self.full.shape[1] == self.labels.max()
        return plain and self.term.kind == "category" and bool(alone)

    @property
    def rivals(self) -> list[Term]:
        """The terms that it could be mistaken for, whether or not it is adjusted for them."""
        return [other for other in self.model if not (other.contains(self.term) or self.term.contains(other))]

    def overlap(self, rivals: Sequence[Term]) -> float:
        """The mean R² of its own contrasts on these terms: 0 in a balanced design, 1 if they hold it."""
        if not rivals:
            return 0.0
        parts = [other for other in self.model if other is not self.term and self.term.contains(other)]
        known = basis(parts, self.stratum)
        own, theirs = (basis(terms, self.stratum, known) for terms in ([self.term], rivals))
        return round(float(np.square(theirs.T @ own).sum()) / own.shape[1], 9) if own.size else 1.0

    def shares_model(self, other: "Hypothesis") -> bool:
        """Whether both need the same regression. One mean for each label needs none."""
        if self.stratum is not other.stratum or self.full.shape != other.full.shape:
            return False
        apart = self.full - other.full @ (other.full.T @ self.full)
        return bool(np.abs(apart).max() < NEGLIGIBLE and not (self.is_one_way or other.is_one_way))

    def among_samples(self) -> Floats:
        """The term's own directions in the samples' space, which give its share of their total."""
        if self.stratum.pooling is None:
            return self.tested
        layout, outer = self.layout, self.stratum.outer
        samples = layout.within(layout.design.units.index(outer)) if outer else layout.samples
        # A term that varies in two strata stands here by its part in this one.
        inner = [term for term in self.inner if term.label != self.term.label]
        return basis([self.term], samples, basis([*self.others, *inner], samples))

    def description(self) -> dict[str, Any]:
        """Its columns of the result table."""
        labels = dict.fromkeys(term.label for term in (*self.others, *self.inner))
        return {
            "term": self.term.label,
            "df": self.df,
            "df_residual": self.df_residual,
            **self.stratum.description(),
            "type": self.term.kind,
            "independent_n": int(self.stratum.clusters.max()) + 1,
            "overlap": self.overlap(self.rivals),
            **self._group_sizes(),
            "adjusted_for": ", ".join(label for label in labels if label != self.term.label),
            "note": self.obstacle,
        }

    def _group_sizes(self) -> dict[str, int]:
        """Counted in the stratum's observations: samples, or whole units."""
        sizes = np.bincount(codes_of(self.term.matrix[self.stratum.representatives()]))
        if self.term.kind != "category" or len(sizes) > self.term.matrix.shape[1] + 1:
            return {}
        return {"levels": len(sizes), "smallest_group": sizes.min(), "largest_group": sizes.max()}
