"""A test repeated on two levels of a category at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.formula import Model
from ordiflow.inference.engine import Row, f_tests, result_table, with_omega2
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.ordinary.as_vegan import term_trials
from ordiflow.inference.plans import TermOrder, hypotheses
from ordiflow.inference.spaces import Space
from ordiflow.model.findings import Finding
from ordiflow.model.inference import ALPHA, TestResult
from ordiflow.model.table import Floats
from ordiflow.parallel import with_progress


def compare_pairs(levels: pd.Series, test: Callable[[NDArray[np.bool_]], Iterable[Row]]) -> pd.DataFrame:
    """`test` is told which samples to keep. Holm's adjustment covers all pairs."""
    pairs = list(combinations(levels.cat.categories, 2))
    found = [(pair, row) for pair in with_progress(pairs) for row in test(levels.isin(pair).to_numpy())]
    table = result_table(row for _, row in found)
    table.insert(1, "first", [pair[0] for pair, _ in found])
    table.insert(2, "second", [pair[1] for pair, _ in found])
    table.insert(list(table).index("p") + 1, "p_adjusted", holm(table["p"].to_numpy(float)))
    return table


def refitted_pairs(
    fitted: Model,
    planned: Sequence[Hypothesis],
    order: TermOrder,
    space_of: Callable[[NDArray[np.bool_]], Space],
) -> Iterator[pd.DataFrame]:
    """The same model on the samples of two levels at a time, for each category."""

    def test(label: str, kept: NDArray[np.bool_]) -> Iterator[Row]:
        terms = [replace(term, matrix=term.matrix[kept]) for term in fitted.terms]
        own = hypotheses(terms, planned[0].layout.take(kept), order, only=label)
        return map(with_omega2, f_tests(own, space_of(kept), vegan=term_trials(own)))

    tested = (each.term.label for each in planned if each.term.kind == "category" and not each.obstacle)
    return (compare_pairs(fitted.data[label], partial(test, label)) for label in dict.fromkeys(tested))


def with_pairs(result: TestResult, tables: Iterable[pd.DataFrame]) -> TestResult:
    if not (tables := list(tables)):
        return result
    pairs = pd.concat(tables, ignore_index=True)
    return result.adding(*_hopeless(pairs), pairwise=pairs)


def holm(p: Floats) -> Floats:
    order, adjusted = np.argsort(p), np.empty_like(p)  # pairs without a p-value sort last, and stay so
    adjusted[order] = np.maximum.accumulate(p[order] * (np.isfinite(p).sum() - np.arange(len(p))))
    return np.minimum(adjusted, 1)


def _hopeless(pairs: pd.DataFrame) -> Iterator[Finding]:
    for term, table in pairs.dropna(subset="p").groupby("term", sort=False):
        best = holm(table["smallest_p"].to_numpy()).min()
        if best >= ALPHA and len(table) > 1:
            remedy = "More replicates are needed." if table["exact"].all() else "Raise `permutations`."
            message = (
                f"No pair of levels of '{term}' can be significant: after adjusting for {len(table):,} "
                f"comparisons, the smallest possible p is {best:.2g}. Judge pairs by their effect. {remedy}"
            )
            yield Finding("few_permutations", "note", message, (str(term),), kind="tests")
