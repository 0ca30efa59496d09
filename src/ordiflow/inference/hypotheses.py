"""What each term is tested against, which the metadata and the design settle before any data are seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ordiflow.formula import Term
from ordiflow.inference.permutations import Codes, codes_of
from ordiflow.inference.strata import Layout, Stratum
from ordiflow.model.errors import InputError
from ordiflow.model.table import Floats

TermOrder = Literal["marginal", "sequential"]

# Columns span at most 1, so a direction shorter than this is rounding error.
NEGLIGIBLE = 1e-7

ALIASED = "it cannot be separated from the other terms"
SATURATED = "no replicates are left to test it against"
FIXED = "it is constant within blocks, so no permutation changes it"


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """That `term` adds nothing to `others`, judged against what all of `model` leaves unexplained."""

    term: Term
    others: tuple[Term, ...]
    model: tuple[Term, ...]
    layout: Layout
    # Unless this is given, the term's own variation decides.
    chosen_stratum: Stratum | None = None
    # Whether only the term's sum of squares along its leading axis counts.
    leading_axis: bool = False

    @cached_property
    def stratum(self) -> Stratum:
        return self.chosen_stratum or self.layout.stratum_of(self.term.matrix)

    @cached_property
    def adjusted_for(self) -> tuple[Term, ...]:
        return tuple(term for term in self.others if self._enters(term))

    @cached_property
    def reduced(self) -> Floats:
        return basis(self.adjusted_for, self.stratum)

    @cached_property
    def tested(self) -> Floats:
        return basis([self.term], self.stratum, self.reduced)

    @cached_property
    def full(self) -> Floats:
        """Orthonormal columns: the reduced model's, then the term's, then the rest of the model's."""
        known = np.hstack([self.reduced, self.tested])
        rest = [term for term in self.model if term not in (self.term, *self.others) and self._enters(term)]
        return np.hstack([known, basis(rest, self.stratum, known)])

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
        if not self.df_residual:
            return SATURATED
        moved = self.stratum.within_cells(basis([self.term], self.stratum) if self.others else self.tested)
        return FIXED if np.abs(moved).max() < NEGLIGIBLE else ""

    @cached_property
    def labels(self) -> Codes:
        """Observations that the whole model treats alike share a label."""
        columns = _scaled([term for term in dict.fromkeys([self.term, *self.model]) if self._enters(term)])
        if self.stratum.pooling is not None:
            columns = (self.stratum.model_rows(columns) / self.stratum.roots[:, None]).round(9)
        return codes_of(columns)

    @property
    def is_one_way(self) -> bool:
        """Whether its stratum's model is no more than one mean for each label."""
        plain = not (self.stratum.is_within_units or self.stratum.is_weighted)
        alone = self.df == self.full.shape[1] == self.labels.max()
        return plain and self.term.kind == "category" and bool(alone)

    @cached_property
    def is_partly_between_units(self) -> bool:
        """Whether it is tested within units, though some contrast of its own lies mostly between them."""
        if self.obstacle or not self.stratum.is_within_units:
            return False
        own = self._own_among_samples()
        return bool(np.linalg.norm(own - self.stratum.centred(own), 2) ** 2 > 0.5 + NEGLIGIBLE)

    def shares_model(self, other: "Hypothesis") -> bool:
        """Whether both need the same regression. One mean for each label needs none."""
        if self.stratum is not other.stratum or self.full.shape != other.full.shape:
            return False
        apart = self.full - other.full @ (other.full.T @ self.full)
        return bool(np.abs(apart).max() < NEGLIGIBLE and not (self.is_one_way or other.is_one_way))

    def among_samples(self) -> Floats:
        """The term's own directions in the samples' space, which give its share of their total."""
        return self.tested if self.stratum.pooling is None else self._own_among_samples()

    def description(self) -> dict[str, Any]:
        """Its columns of the result table."""
        return {
            "term": self.term.label,
            "df": self.df,
            "df_residual": self.df_residual,
            **self.stratum.description(),
            "adjusted_for": ", ".join(term.label for term in self.adjusted_for),
            "note": self.obstacle,
        }

    def _own_among_samples(self) -> Floats:
        samples = self.layout.samples
        return basis([self.term], samples, basis(self.others, samples))

    def _enters(self, term: Term) -> bool:
        """Whether a term belongs in this stratum's model.

        Among units, a covariate enters by its unit means. A category such as the visit, which mostly varies
        within units, does not: it would use up their few degrees of freedom.
        """
        if self.stratum.pooling is None or term.kind == "number" or term is self.term:
            return True
        if term.kind == "interaction":
            return self.layout.stratum_of(term.matrix) is self.stratum
        within, overall = (each.model_rows(term.matrix) for each in (self.layout.within, self.layout.samples))
        return bool(np.vdot(within, within) < (0.5 - NEGLIGIBLE) * np.vdot(overall, overall))


def alone(term: Term, layout: Layout) -> Hypothesis:
    return Hypothesis(term, (), (term,), layout)


def hypotheses(
    terms: Sequence[Term], layout: Layout, order: TermOrder = "marginal", conditions: Sequence[Term] = ()
) -> list[Hypothesis]:
    """One for each term. A term that tells all units apart is the error among them, and adjusts no other."""
    fixed = [term for term in terms if not _tells_units_apart(term, terms, layout)]
    result = []
    for position, term in enumerate(terms):
        others = [other for other in fixed if not other.contains(term)]
        if order == "sequential":
            # Whichever of two equivalent terms is written first must not get the credit.
            others = [other for other in others if other in terms[:position] or _same(term, other, layout)]
        result.append(Hypothesis(term, (*conditions, *others), (*conditions, *fixed), layout))
    return result


def require_replicates(planned: Sequence[Hypothesis], formula: str) -> None:
    """Refuse a model that fits every sample. Too few units get a finding instead, as other terms may do."""
    for hypothesis in planned:
        if not hypothesis.df_residual and hypothesis.stratum.pooling is None:
            raise InputError(
                f"formula '{formula}': its terms use up all {hypothesis.stratum.df} degrees of freedom "
                f"({hypothesis.stratum.name}), so no replicates are left to test '{hypothesis.term.label}' "
                "against. Remove terms, merge levels, or add samples."
            )


def joined(label: str, terms: Sequence[Term]) -> Term:
    """Several terms as one."""
    columns = tuple(dict.fromkeys(column for term in terms for column in term.columns))
    names = tuple(name for term in terms for name in term.names)
    return Term(label, columns, "interaction", np.hstack([term.matrix for term in terms]), names)


def basis(terms: Sequence[Term], stratum: Stratum, known: Floats | None = None) -> Floats:
    """Orthonormal columns for what the terms add to `known`."""
    if not terms:
        return np.empty((stratum.size, 0))
    columns = stratum.model_rows(_scaled(terms))
    if known is not None:
        for _ in range(2):  # the second pass removes the rounding error of the first
            columns -= known @ (known.T @ columns)
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(vectors[:, lengths > NEGLIGIBLE])


def _same(term: Term, other: Term, layout: Layout) -> bool:
    return len({basis(terms, layout.samples).shape[1] for terms in ([term], [other], [term, other])}) == 1


def _tells_units_apart(term: Term, terms: Sequence[Term], layout: Layout) -> bool:
    if layout.stratum_of(term.matrix).pooling is None:
        return False
    return not alone(joined("", [other for other in terms if term.contains(other)]), layout).df_residual


def _scaled(terms: Sequence[Term]) -> Floats:
    columns = np.hstack([term.matrix for term in terms])
    spans = np.ptp(columns, axis=0)
    return np.asarray((columns - columns[0]) / np.where(spans > 0, spans, 1))
