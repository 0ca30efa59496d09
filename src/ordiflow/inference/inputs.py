"""What every test does first: put the samples in id order, join the metadata, and refuse what is unfit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Literal

import numpy as np
import pandas as pd

from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.formula import Model, Term, columns_of, is_category, metadata_for
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.permutations import Codes, crossed
from ordiflow.inference.plans import each_alone, require_replicates
from ordiflow.inference.strata import Layout
from ordiflow.model.design import Design
from ordiflow.model.distances import Distances
from ordiflow.model.errors import InputError, require_choice, some
from ordiflow.model.findings import Exclusion, Finding
from ordiflow.model.ids import id_order
from ordiflow.model.mismatch import explain_mismatch
from ordiflow.model.ordination import Ordination
from ordiflow.model.table import Floats

Missing = Literal["error", "drop_samples"]

NO_DESIGN = Design()
_FEWEST_SAMPLES = 3


@dataclass(frozen=True, eq=False)
class Setup:
    # The metadata of the samples that are tested, in id order.
    samples: pd.DataFrame
    layout: Layout
    excluded: tuple[Exclusion, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def ids(self) -> pd.Index:
        return self.samples.index

    @property
    def parameters(self) -> dict[str, Any]:
        layout = self.layout
        return {"permutations": layout.permutations, "seed": layout.seed, **vars(layout.design)}

    def positions(self, ids: pd.Index) -> Codes:
        """Where the tested samples are among these."""
        positions = np.asarray(ids.get_indexer(self.ids))
        if (positions < 0).any():
            raise InputError(
                f"the data lack samples of the ordination. {explain_mismatch(self.ids, ids)} "
                "Give the data that it was fitted on."
            )
        return positions

    def distances(self, distances: Distances) -> Distances:
        kept = distances.take(self.positions(distances.samples))
        if not kept.pairs.largest:
            raise InputError(
                "the distances: all are 0, so the samples are identical and there is nothing to test. "
                "Check the table and its filters."
            )
        return kept

    def scores(self, ordination: Ordination, axes: int) -> pd.DataFrame:
        refuse_supervised(ordination.method)
        held = ordination.samples.shape[1]
        if not 1 <= axes <= held:
            raise InputError(f"axes: the ordination holds {held}, not {axes}. Ask for fewer, or keep more.")
        return ordination.samples.iloc[:, :axes].loc[self.ids]

    def weighted(self, weights: Floats | None) -> "Setup":
        return replace(self, layout=replace(self.layout, weights=weights))

    def in_order_of(self, ids: pd.Index, by_sample: pd.DataFrame) -> pd.DataFrame:
        """Results go back in the caller's order."""
        return by_sample.loc[ids[ids.isin(self.ids)]].rename_axis("sample")


@dataclass(frozen=True, eq=False)
class Grouping:
    """A category, or the combinations of several."""

    term: Term
    levels: pd.Series


def set_up(
    inputs: Sequence[pd.Index],
    samples: pd.DataFrame | None,
    formula: str | None,
    design: Design,
    missing: Missing = "error",
    permutations: int = 0,
    seed: int = 1,
) -> Setup:
    """`inputs` holds the sample ids of each thing that is tested."""
    require_choice("missing", missing, Missing)
    if not isinstance(permutations, int | np.integer) or permutations < 0:
        raise InputError(f"permutations: {permutations!r} is not a count. Give a whole number, such as 999.")
    ids, excluded, findings = _shared(inputs)
    metadata = pd.DataFrame(index=ids) if samples is None else metadata_for(samples, ids)
    if missing == "drop_samples":
        for column in dict.fromkeys([*(columns_of(formula) if formula else ()), *design.columns]):
            if column in metadata and (lacking := metadata[column].isna()).any():
                reason = f"no value of {column}"
                excluded += (Exclusion(tuple(metadata.index[lacking]), "sample", "missing", reason),)
                metadata = metadata[~lacking]
    if len(metadata) < _FEWEST_SAMPLES:
        raise InputError(
            f"a test needs at least {_FEWEST_SAMPLES} samples, but only {len(metadata)} can be used. "
            "Loosen the filters, or fill in the metadata."
        )
    return Setup(metadata, Layout.of(metadata, design, int(permutations), seed), excluded, findings)


def groupings(model: Model) -> list[Grouping]:
    """The model's terms that consist of categories, each as a single category."""
    result = []
    for term in model.terms:
        first, *others = columns = [model.data[name] for name in term.columns]
        if not all(map(is_category, columns)):
            continue
        if others:
            codes = reduce(crossed, [column.cat.codes.to_numpy() for column in columns])
            names = first.astype(str).str.cat(others, sep=":")
            first = names.astype(pd.CategoricalDtype(names.iloc[np.argsort(codes)].unique()))
            indicators = np.eye(len(first.cat.categories))[first.cat.codes, 1:]
            term = replace(term, kind="category", matrix=indicators, names=tuple(first.cat.categories[1:]))
        result.append(Grouping(term, first))
    return result


def only_groupings(model: Model, method: str) -> list[Grouping]:
    if numbers := [name for name, column in model.data.items() if not is_category(column)]:
        raise InputError(
            f"formula '{model.text}': {method} compares groups, but {some(numbers)} holds numbers. "
            "If they are labels, list the column under `factors`."
        )
    return groupings(model)


def plan_groups(fitted: Model, layout: Layout, method: str) -> tuple[list[Grouping], list[Hypothesis]]:
    """For a method that compares groups, and tests each term on its own."""
    groups = only_groupings(fitted, method)
    planned = each_alone([grouping.term for grouping in groups], layout)
    require_replicates(planned, fitted.text)
    return groups, planned


def refuse_removed_effects(*histories: Iterable[str]) -> None:
    if any("remove_effect" in history for history in histories):
        raise InputError(
            "the table was made with remove_effect, which is for pictures only: a test on it would overstate "
            "what was kept. Test the unadjusted table, with the removed term in the formula "
            "(as in `batch + treatment`)."
        )


def refuse_supervised(method: str) -> None:
    if ORDINATIONS[method].traits.supervised:
        raise InputError(
            f"the axes of a {method} were chosen to follow its response, so a test on them would find "
            "effects in pure noise. Report its own Q² and p, or name another ordination."
        )


def _shared(inputs: Sequence[pd.Index]) -> tuple[pd.Index, tuple[Exclusion, ...], tuple[Finding, ...]]:
    first, last = inputs[0], inputs[-1]
    shared, odd = first[first.isin(last)], first.symmetric_difference(last)
    shared = shared[id_order(shared)]
    if not len(odd):
        return shared, (), ()
    if len(shared) < _FEWEST_SAMPLES:
        raise InputError(
            f"the two inputs share only {len(shared)} samples, too few to compare. "
            + explain_mismatch(first, last)
        )
    ids = tuple(odd[id_order(odd)])
    message = (
        f"The two inputs are compared on the {len(shared):,} samples that they share; "
        f"{len(ids):,} in only one of them are left out: {some(ids)}."
    )
    exclusion = Exclusion(ids, "sample", "shared samples", "in only one of the two inputs")
    return shared, (exclusion,), (Finding("shared_samples", "note", message, ids, kind="tests"),)
