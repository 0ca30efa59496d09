"""Whether the samples that were dropped came mostly from one group."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.cleaning.selectors import Condition, as_text, conditions_of, matching
from ordiflow.model.errors import some
from ordiflow.model.findings import Finding
from ordiflow.model.ids import id_order
from ordiflow.model.inference import ALPHA

_MOST_NUMBERS = 6
_REMEDY = "What remains may not represent it: find out why they were lost, or loosen the filter."


def groups_of(samples: pd.DataFrame) -> list[str]:
    """The columns that divide the samples into groups."""
    return sorted(name for name, column in samples.items() if _forms_groups(column))


def uneven_exclusion(
    name: str,
    samples_before: pd.DataFrame,
    kept_ids: Iterable[str],
    steps: Sequence[Mapping[str, Any]] = (),
    alpha: float = ALPHA,
) -> tuple[Finding, ...]:
    """A finding if this column has a hard-hit level. Those that `steps` left out on purpose are no losses."""
    lost = pd.Series(~samples_before.index.isin(list(kept_ids)), index=samples_before.index)
    if not lost.any():
        return ()
    column = samples_before[name]
    groups = column[~_on_purpose(column, _selections(samples_before, steps))].dropna()
    counts = lost[groups.index].groupby(groups, observed=True).agg(lost="sum", size="size")
    hit = counts[_hard_hit(counts, alpha)]
    ids = groups.index[groups.isin(hit.index) & lost[groups.index]]
    return (_finding(name, hit, counts.drop(hit.index), ids),) if len(hit) else ()


def _forms_groups(column: pd.Series) -> bool:
    """Numbers do too if they are few, as when batches are numbered."""
    most = _MOST_NUMBERS if pd.api.types.is_numeric_dtype(column) else len(column)
    return bool(2 <= column.nunique() <= min(most, len(column) / 2))


def _selections(
    samples: pd.DataFrame, steps: Sequence[Mapping[str, Any]]
) -> list[tuple[list[Condition], pd.Series]]:
    """Each selection on metadata, with the samples that it leaves out."""
    selections = []
    for step in steps:
        for name in {"keep_samples", "drop_samples"} & set(step):
            if isinstance(step[name], Mapping):
                conditions = conditions_of(step[name], samples, "the sample metadata")
                left_out = matching(conditions) == (name == "drop_samples")
                selections.append((conditions, pd.Series(left_out, index=samples.index)))
    return selections


def _on_purpose(groups: pd.Series, selections: list[tuple[list[Condition], pd.Series]]) -> pd.Series:
    """Samples left out by this column, or by levels of another that this one merely refines or renames."""
    meant = pd.Series(False, index=groups.index)
    for conditions, left_out in selections:
        by_level = all(not each.is_numeric and "missing" not in each.tests for each in conditions)
        whole_levels = left_out.groupby(groups, observed=True).nunique().max() == 1
        if any(each.name == groups.name for each in conditions) or (by_level and whole_levels):
            meant |= left_out
        elif by_level and groups.groupby([c.values for c in conditions], observed=True).nunique().max() == 1:
            # This column joins those levels, as "QC or not" does, and some of its own were left out whole.
            meant |= left_out.groupby(groups, observed=True).transform("all").eq(True)
    return meant


def _hard_hit(counts: pd.DataFrame, alpha: float) -> pd.Series:
    """Levels that lost twice the others' share or more: beyond chance, or as nearly all that was lost.

    The second rule speaks for small studies, in which no test could.
    """
    lost, size = counts["lost"], counts["size"]
    all_lost, n = int(lost.sum()), int(size.sum())
    heavier = (size < n) & (lost * (n - size) >= 2 * (all_lost - lost) * size) & (lost >= 2)
    chance = np.array([_fisher(*level, all_lost, n) for level in zip(lost, size, strict=True)])
    concentrated = (lost >= np.minimum(3, size)) & (lost >= size / 4) & (lost >= 0.8 * all_lost)
    return heavier & ((chance * len(counts) < alpha) | concentrated)


def _fisher(lost: int, size: int, all_lost: int, n: int) -> float:
    """The chance that a group of this size loses at least this many, if losses are blind to groups."""
    from scipy.special import gammaln

    def log_choose(total: Any, chosen: Any) -> Any:
        return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)

    more = np.arange(lost, min(size, all_lost) + 1)
    return float(
        np.exp(log_choose(size, more) + log_choose(n - size, all_lost - more) - log_choose(n, all_lost)).sum()
    )


def _finding(name: str, hit: pd.DataFrame, others: pd.DataFrame, ids: pd.Index) -> Finding:
    message = (
        f"The dropped samples fall unevenly on {name}: {some(map(as_text, hit.index))} lost "
        f"{hit['lost'].sum():,} of {hit['size'].sum():,} samples, and the other groups "
        f"{others['lost'].sum():,} of {others['size'].sum():,}. {_REMEDY}"
    )
    counts = pd.concat([hit, others])
    levels = list(map(as_text, counts.index))
    table = pd.DataFrame({"Level": levels, "Samples": list(counts["size"]), "Lost": list(counts["lost"])})
    evidence = f"The samples that each level of {name} lost.", table
    return Finding("uneven_exclusion", "warning", message, tuple(ids[id_order(ids)]), tables=(evidence,))
