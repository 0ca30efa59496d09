"""From a formula's terms to hypotheses: which strata each term is tested in, and what it is adjusted for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from ordiflow.formula import Term
from ordiflow.inference.bases import NEGLIGIBLE, basis, joined
from ordiflow.inference.hypotheses import FIXED, SATURATED, UNREPLICATED, Hypothesis
from ordiflow.inference.permutations import codes_of
from ordiflow.inference.strata import Layout, Stratum, is_constant_within
from ordiflow.model.errors import InputError

TermOrder = Literal["marginal", "sequential"]

# The share of a contrast that must lie between units for it to be tested there too. Units that miss visits
# of a common schedule differ a little in their mean time, which is not a question that anyone asked.
_OF_A_SCHEDULE, _OF_A_MEASUREMENT = 0.4, 0.001


def hypotheses(
    terms: Sequence[Term],
    layout: Layout,
    order: TermOrder = "marginal",
    conditions: Sequence[Term] = (),
    only: str | None = None,
) -> list[Hypothesis]:
    """One for each term, or `only` that one, in each stratum where it varies, the outermost first.

    A term that tells all units apart, or all their changes, is the error of its stratum and adjusts no other.
    """
    fixed = [term for term in terms if not _is_error(term, terms, layout)]
    model = (*conditions, *fixed)
    planned: list[Hypothesis] = []
    parts = {stratum: _parts(stratum, (*conditions, *terms), model, layout) for stratum in layout.strata}
    for position, term in enumerate(terms):
        if only not in (None, term.label):
            continue
        # Error terms adjust each other in turn, or their shares would count the same variation twice.
        rivals = fixed if term in fixed else dict.fromkeys([*fixed, *terms[:position]])
        others = [other for other in rivals if not other.contains(term)]
        if order == "sequential":
            # Whichever of two equivalent terms is written first must not get the credit.
            others = [other for other in others if other in terms[:position] or _same(term, other, layout)]
        others = [*conditions, *others]
        for stratum, here in parts.items():
            if term not in here or _lies_outside(term, stratum, layout):
                continue
            inner = tuple(each for each in others if here.get(each) is not each)
            known, whole = (tuple(here[each] for each in some if each in here) for some in (others, model))
            hypothesis = Hypothesis(here[term], known, whole, layout, stratum, inner)
            is_tested = bool(planned) and planned[-1].term.label == term.label
            if (here[term] is term or hypothesis.df) and not (
                is_tested and _is_slight(term, stratum, layout)
            ):
                planned.append(hypothesis)
    return planned


def each_alone(terms: Sequence[Term], layout: Layout) -> list[Hypothesis]:
    return [hypothesis for term in terms for hypothesis in hypotheses([term], layout)]


def alone(term: Term, layout: Layout, stratum: Stratum | None = None) -> Hypothesis:
    """In one stratum: by default the innermost in which the term varies."""
    return Hypothesis(term, (), (term,), layout, stratum or layout.stratum_of(term.matrix))


def together(label: str, planned: Sequence[Hypothesis]) -> Hypothesis:
    """Several terms of one model and stratum as one."""
    first, own = planned[0], [each.term for each in planned]
    term = joined(label, own)
    others = tuple(other for other in first.model if other not in own and not any(map(other.contains, own)))
    inner = tuple(other for other in first.inner if all(other in each.inner for each in planned))
    return replace(first, term=term, others=others, model=(*others, term), inner=inner)


def overall(label: str, planned: Sequence[Hypothesis]) -> list[Hypothesis]:
    """All terms as one; or, if some lie between units and some within, those of each stratum."""
    kept = [each for each in planned if each.term in each.model and each.obstacle != SATURATED]
    # What no permutation moves is a condition, or it would share in a verdict that never tested it.
    moving = [each for each in kept if each.obstacle != FIXED] or kept
    strata = dict.fromkeys(each.stratum for each in moving)
    labels = [label] if len(strata) == 1 else [f"{label} {stratum.name}" for stratum in strata]
    return [
        together(name, [each for each in moving if each.stratum is stratum])
        for name, stratum in zip(labels, strata, strict=True)
    ]


def require_replicates(planned: Sequence[Hypothesis], formula: str) -> None:
    """Refuse a model that fits every sample. Too few units get a finding instead, as other terms may do."""
    for hypothesis in planned:
        if not hypothesis.df_residual and hypothesis.stratum.pooling is None:
            raise InputError(
                f"formula '{formula}': its terms use up all {hypothesis.stratum.df} degrees of freedom "
                f"({hypothesis.stratum.name}), so no replicates are left to test '{hypothesis.term.label}' "
                "against. Remove terms, merge levels, or add samples."
            )


def _parts(
    stratum: Stratum, terms: Sequence[Term], model: Sequence[Term], layout: Layout
) -> dict[Term, Term]:
    """What stands for each term in a stratum's model: itself, or its part that sets these units apart."""
    whole = [term for term in terms if is_constant_within(term.matrix, stratum.observations)]
    parts, fixed = {term: term for term in whole}, [term for term in whole if term in model]
    for term in terms:
        if term in parts or not (part := _part_between(term, terms, stratum, layout)):
            continue
        # If one arm has fewer visits, the units' mean time only repeats the arm, which keeps its test.
        if basis([part], stratum, basis(fixed, stratum)).shape[1] == part.matrix.shape[1]:
            parts[term] = part
    return parts


def _part_between(term: Term, terms: Sequence[Term], stratum: Stratum, layout: Layout) -> Term | None:
    samples, within_it = (
        layout.samples,
        [other for other in terms if other is not term and term.contains(other)],
    )
    own = basis([term], samples, basis(within_it, samples))
    directions, lengths, _ = np.linalg.svd(stratum.among_samples(own), full_matrices=False)
    is_measured = term.kind == "number" and codes_of(term.matrix).max() >= np.bincount(layout.units).max()
    kept = lengths**2 > (_OF_A_MEASUREMENT if is_measured else _OF_A_SCHEDULE) + NEGLIGIBLE
    means = (directions[:, kept] / samples.roots[:, None])[stratum.representatives()][stratum.observations]
    return replace(term, matrix=means, names=(term.label,) * int(kept.sum())) if kept.any() else None


def _is_slight(term: Term, stratum: Stratum, layout: Layout) -> bool:
    """As the change in a subject's age is, beside the differences between subjects."""
    return bool(
        np.linalg.norm(stratum.among_samples(basis([term], layout.samples)), 2) ** 2 < _OF_A_MEASUREMENT
    )


def _lies_outside(term: Term, stratum: Stratum, layout: Layout) -> bool:
    return layout.strata.index(layout.stratum_of(term.matrix)) < layout.strata.index(stratum)


def _same(term: Term, other: Term, layout: Layout) -> bool:
    return len({basis(terms, layout.samples).shape[1] for terms in ([term], [other], [term, other])}) == 1


def _is_error(term: Term, terms: Sequence[Term], layout: Layout) -> bool:
    if not layout.has_repeats:
        return False
    cells = alone(joined("", [other for other in terms if term.contains(other)]), layout)
    if cells.stratum.pooling is not None:
        return not cells.df_residual
    return cells.obstacle == UNREPLICATED and cells.sandwich.coverage < NEGLIGIBLE
