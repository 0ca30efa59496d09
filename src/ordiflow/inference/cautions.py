"""Findings about a design: terms that cannot be told apart, groups of one, and too few permutations."""

import warnings
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from ordiflow.formula import Model, Term
from ordiflow.inference.bases import basis
from ordiflow.inference.confounders import twin_columns
from ordiflow.inference.hypotheses import ALIASED, FIXED, SATURATED, UNREPLICATED, Hypothesis
from ordiflow.inference.inputs import Grouping, Setup, groupings
from ordiflow.inference.strata import Layout
from ordiflow.inference.units import twins_of, unit_question
from ordiflow.model.errors import some
from ordiflow.model.findings import Finding, Level
from ordiflow.model.inference import ALPHA

# With this much of a term explained by another, its variance is inflated five times.
_STRONG_OVERLAP = 0.8


def cautions(
    setup: Setup, model: Model, planned: Sequence[Hypothesis], table: pd.DataFrame
) -> tuple[Finding, ...]:
    """All that a test of this model must tell."""
    return (
        *setup.findings,
        *_confounding(model, planned, setup.samples),
        *(finding for grouping in groupings(model) for finding in _groups_of_one(grouping, setup.layout)),
        *few_permutations(table),
        *undeclared_units(setup, model),
    )


def _confounding(model: Model, planned: Sequence[Hypothesis], samples: pd.DataFrame) -> Iterator[Finding]:
    if aliased := [hypothesis for hypothesis in planned if hypothesis.obstacle == ALIASED]:
        yield _aliased(aliased)
    for hypothesis in planned:
        yield from _against_design(hypothesis)
    yield from _strong_overlaps(planned)
    for name in model.data:
        for twin in twins_of(name, samples) if name in samples else ():
            if twin not in (*model.data, *planned[0].layout.design.columns):
                yield twin_columns(name, twin)


def few_permutations(table: pd.DataFrame) -> Iterator[Finding]:
    for _, row in table[table["p"].notna() & (table["smallest_p"] >= ALPHA)].iterrows():
        cause, remedy = f"Only {row.permutations:,} permutations were drawn", "Raise `permutations`."
        if row.exact:
            cause = f"The design allows only {row.permutations:,} distinct arrangements"
            remedy = "More replicates are needed."
        where = f" ({row.stratum})" if (table["term"] == row.term).sum() > 1 else ""
        message = (
            f"{cause} for '{row.term}'{where}, so the smallest possible p is {row.smallest_p:.3g}, however "
            f"large the effect: 'not significant' does not mean 'no difference' here. {remedy}"
        )
        yield Finding("few_permutations", "warning", message, (row.term,), kind="tests")


def _aliased(aliased: Sequence[Hypothesis]) -> Finding:
    """One finding for all terms that have nothing of their own. Only a main effect is a question lost."""
    lost = list(dict.fromkeys(each.term.label for each in aliased))
    causes = sorted({label for each in aliased for label in _causes(each)} - set(lost))
    it = "it" if len(lost) == 1 else "them"
    message = (
        f"No p-value is given for {some(lost)}: the design cannot separate {it} from "
        f"{some(causes) if causes else 'each other' if len(lost) > 1 else 'the mean'}. "
        "Keep one of such terms in the formula, and read its effect as that of all."
    )
    has_main_effect = any(len(each.term.columns) == 1 for each in aliased)
    return _confounded("serious" if has_main_effect else "note", message, sorted({*lost, *causes}))


def _causes(hypothesis: Hypothesis) -> list[str]:
    """A smallest set of the other terms that leaves nothing of it."""
    needed: Sequence[Term] = hypothesis.others
    for term in reversed(hypothesis.others):
        rest = [other for other in needed if other is not term]
        if not basis([hypothesis.term], hypothesis.stratum, basis(rest, hypothesis.stratum)).size:
            needed = rest
    return [term.label for term in needed] or [hypothesis.stratum.outer] * hypothesis.stratum.is_within_units


def _against_design(hypothesis: Hypothesis) -> Iterator[Finding]:
    term, design = hypothesis.term, hypothesis.layout.design
    unit = hypothesis.stratum.unit or "".join(design.units[:1])
    if hypothesis.obstacle in (SATURATED, UNREPLICATED) and unit:
        message = (
            f"'{term.label}' cannot be separated from the variation {hypothesis.stratum.name}, and gets no "
            f"p-value there: {hypothesis.obstacle}. Sample more of '{unit}', or fit fewer terms."
        )
        yield _confounded("serious", message, (term.label, unit))
    elif hypothesis.obstacle == FIXED and design.blocks and design.blocks not in term.columns:
        message = (
            f"'{term.label}' is constant within each '{design.blocks}', so permuting within blocks cannot "
            f"test it. If whole blocks were sampled for it, test it with `design: {{unit: {design.blocks}}}`."
        )
        yield _confounded("serious", message, (term.label, design.blocks))
    elif term.kind == "category" and not hypothesis.obstacle and hypothesis.others:
        whole = basis([term], hypothesis.stratum).shape[1]
        if hypothesis.df < whole:
            others = [other.label for other in hypothesis.others]
            message = (
                f"'{term.label}' is partly confounded with {some(others)}: only {hypothesis.df} of its "
                f"{whole} degrees of freedom are its own, and its test says nothing about the others."
            )
            yield _confounded("warning", message, (term.label, *others))


def _strong_overlaps(planned: Sequence[Hypothesis]) -> Iterator[Finding]:
    """Among main effects that are tested; their interactions overlap for the same reason."""
    pairs: dict[frozenset[str], tuple[float, str, str]] = {}
    for each in planned:
        if len(each.term.columns) == 1 and not each.obstacle and each.overlap(each.rivals) >= _STRONG_OVERLAP:
            share, other = max((each.overlap([rival]), rival.label) for rival in each.rivals)
            if share >= _STRONG_OVERLAP:
                pairs.setdefault(frozenset([each.term.label, other]), (share, each.term.label, other))
    for share, term, other in pairs.values():
        message = (
            f"'{other}' accounts for {share:.0%} of '{term}', so their effects are hard to tell apart. "
            "Whichever is adjusted for the other may look weak: read their joint R², or keep one of them."
        )
        yield _confounded("warning", message, (term, other))


def _groups_of_one(grouping: Grouping, layout: Layout) -> Iterator[Finding]:
    term, levels = grouping.term, grouping.levels
    if len(term.columns) > 1 or term.columns[0] in layout.design.units:
        return
    codes, stratum = levels.cat.codes.to_numpy(), layout.stratum_of(term.matrix)
    sizes = np.bincount(codes[stratum.representatives()])
    if (sizes == 1).any():
        ids, names = levels.index[sizes[codes] == 1], levels.cat.categories[sizes == 1]
        what = stratum.unit or "sample"
        message = (
            f"In '{term.label}', there is only one {what} for {'each of ' * (len(names) > 1)}{some(names)} "
            f"(sample{'s' * (len(ids) > 1)} {some(ids)}). The test cannot tell such a level from what is "
            f"special about that {what}, and assumes that it varies like the others. Add replicates, or "
            "merge or drop the level."
        )
        counts = pd.DataFrame({"Level": levels.cat.categories, "Replicates": sizes})
        evidence = f"The replicates of each level of {term.label}. Each is one {what}.", counts
        yield Finding("group_of_one", "warning", message, tuple(ids), kind="tests", tables=(evidence,))


def undeclared_units(setup: Setup, model: Model) -> Iterator[Finding]:
    """The workflow stops at this question before any job; a call from Python gets it as a warning."""
    if question := unit_question(model.data.columns, setup.samples, setup.layout.design, in_python=True):
        warnings.warn(question, stacklevel=4)
        yield Finding("undeclared_unit", "serious", question, kind="tests")


def _confounded(level: Level, message: str, terms: Iterable[str]) -> Finding:
    return Finding("confounded_terms", level, message, tuple(terms), kind="audit")
