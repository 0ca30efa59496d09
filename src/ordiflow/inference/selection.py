"""Forward selection of terms, with the safeguards of Blanchet, Legendre and Borcard (2008)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.formula import Term
from ordiflow.inference.engine import Row, f_tests, joint_p, result_table, with_omega2
from ordiflow.inference.greedy import best_terms
from ordiflow.inference.hypotheses import FIXED, SATURATED, Hypothesis
from ordiflow.inference.ordinary.trials import conditional
from ordiflow.inference.plans import hypotheses, overall
from ordiflow.inference.spaces import Space
from ordiflow.inference.strata import Layout
from ordiflow.model.errors import InputError
from ordiflow.model.inference import ALPHA

ALL = "All candidates"
SUBSAMPLES, _SHARE = 100, 0.632
_ROUNDING = 1e-10
_CELLS_AT_ONCE = 2**22
_PATH = ("term", "adjusted_r2", "statistic", "p_to_enter", "outcome")


@dataclass(frozen=True, eq=False)
class Selection:
    terms: tuple[Term, ...]
    # For result.json.
    statistics: dict[str, Any]
    # global_test, selection and candidates.
    tables: dict[str, pd.DataFrame]


def forward(
    space: Space,
    candidates: Sequence[Term],
    conditions: Sequence[Term],
    layout: Layout,
    adjusted: Callable[[Sequence[Term]], float],
) -> Selection:
    """`adjusted` gives the adjusted R² of terms beyond the conditions."""
    planned = hypotheses(candidates, layout, conditions=conditions)
    wholes = testable_wholes(planned)
    rows = global_test(wholes, space)
    # Each stratum has its own global test. They share the error rate, and each admits only its own terms.
    passed = [each.stratum for each, row in zip(wholes, rows, strict=True) if row["p"] * len(rows) <= ALPHA]
    labels = {
        each.term.label
        for each in planned
        if each.stratum in passed and each.term in each.model and each.obstacle not in (FIXED, SATURATED)
    }
    admitted, ceiling = [term for term in candidates if term.label in labels], adjusted(candidates)
    steps = list(_steps(space, admitted, conditions, layout, adjusted, ceiling)) if admitted else []
    path = pd.DataFrame(steps, pd.RangeIndex(1, len(steps) + 1, name="step"), _PATH)
    selected = list(path["term"][path["outcome"] == "selected"])
    by_label = {term.label: term for term in candidates}
    shares = _how_often(space, admitted, conditions, layout, len(selected)) if selected else {}
    chosen = pd.DataFrame(
        {"selected": [label in selected for label in by_label], "frequency": map(shares.get, by_label)},
        pd.Index(by_label, name="term"),
    )
    return Selection(
        tuple(by_label[label] for label in selected),
        {"selected": selected, "global_p": joint_p(rows), "global_adjusted_r2": ceiling},
        {
            "global_test": result_table(rows),
            "selection": path,
            "candidates": chosen.astype({"frequency": float}),
        },
    )


def testable_wholes(planned: Sequence[Hypothesis]) -> list[Hypothesis]:
    wholes = overall(ALL, planned)
    if testable := [each for each in wholes if not each.obstacle]:
        return testable
    raise InputError(
        "select: the candidates must first be tested as one model, but "
        f"{wholes[0].obstacle if wholes else SATURATED}. Offer fewer terms, or check the `design`."
    )


def global_test(wholes: Sequence[Hypothesis], space: Space) -> list[Row]:
    """It guards the error rate, and is the ordinary test of the published method: both must agree."""
    return [with_omega2(row) | {"p": max(row["p"], row["p_vegan"])} for row in f_tests(wholes, space)]


def _steps(
    space: Space,
    terms: Sequence[Term],
    conditions: Sequence[Term],
    layout: Layout,
    adjusted: Callable[[Sequence[Term]], float],
    ceiling: float,
) -> Iterator[Row]:
    """The terms that enter, and the first that does not."""
    chosen: list[Term] = []
    reached, everyone = 0.0, np.ones((1, len(layout.units)), bool)
    for (best,) in best_terms(space, terms, conditions, layout.samples.roots, everyone):
        if best < 0:
            return
        chosen.append(terms[best])
        before, reached = reached, adjusted(chosen)
        step = {"term": terms[best].label, "adjusted_r2": reached}
        if reached <= before:
            yield step | {"outcome": "no gain"}
            return
        # One real term among idle ones passes the ceiling half of the time, and must not be lost for that.
        if reached > ceiling + _ROUNDING and len(chosen) > 1:
            yield step | {"outcome": "above all candidates"}
            return
        step |= _test_of_last(space, chosen, conditions, layout)
        enters = step["p_to_enter"] <= ALPHA
        yield step | {"outcome": "selected" if enters else "not significant"}
        if not enters:
            return


def _test_of_last(space: Space, terms: Sequence[Term], conditions: Sequence[Term], layout: Layout) -> Row:
    """A rule for stopping: the global test guards the error rate, so this is vegan's F test.

    With repeated samples, that would let almost any term in, so F₂ decides there. The first term must pass
    both, since one noisy sample with an extreme value of a candidate can mislead the test of them all.
    """
    planned = hypotheses(terms, layout, "sequential", conditions, only=terms[-1].label)
    # add1 in vegan 2.7 takes only the conditions from the data, and permutes the earlier terms' effects too.
    trials = {
        each: replace(
            conditional(replace(each, others=tuple(conditions)), space), hypothesis=each, holds_reduced=False
        )
        for each in planned
        if not layout.has_repeats
    }
    tests = ["p"] if layout.has_repeats else ["p_vegan", "p"] if len(terms) == 1 else ["p_vegan"]
    rows = f_tests(planned, space, vegan=trials, verdict="p" in tests)
    p = max(joint_p(rows, each) for each in tests)
    return {"statistic": rows[-1].get("statistic") if rows else None, "p_to_enter": p}


def _how_often(
    space: Space, terms: Sequence[Term], conditions: Sequence[Term], layout: Layout, steps: int
) -> dict[str, float]:
    """The share of subsamples of the units in which each term is among the first `steps`.

    Draws with replacement would favour terms with many levels (De Bin et al. 2016).
    """
    units = layout.units
    ranks = np.random.default_rng(layout.seed).random((SUBSAMPLES, units.max() + 1)).argsort(axis=1)
    subsets = (ranks < np.ceil(_SHARE * ranks.shape[1]))[:, units]
    cells = subsets.size * sum(len(term.names) for term in (*terms, *conditions))
    counts = np.zeros(len(terms))
    for some in np.array_split(subsets, min(SUBSAMPLES, 1 + cells // _CELLS_AT_ONCE)):
        for best in islice(best_terms(space, terms, conditions, layout.samples.roots, some), steps):
            counts += np.bincount(best[best >= 0], minlength=len(terms))
    return {term.label: count / SUBSAMPLES for term, count in zip(terms, counts, strict=True)}
