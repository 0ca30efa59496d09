"""Applying the config's steps to a study, in order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import pandas as pd

from ordiflow.cleaning import filters
from ordiflow.cleaning.aggregate import aggregate
from ordiflow.cleaning.dropping import drop, drop_empty, noting
from ordiflow.cleaning.merge import merge_samples
from ordiflow.cleaning.selectors import as_list, column_of
from ordiflow.model.errors import InputError, require_known
from ordiflow.model.flaws import refuse_flawed
from ordiflow.model.mismatch import explain_mismatch
from ordiflow.model.study import Study
from ordiflow.model.table import TableLike, as_table
from ordiflow.rarefaction.depth import subsampled, too_shallow
from ordiflow.rarefaction.singletons import sign_of_removal

Step: TypeAlias = Mapping[str, Any]
FEWEST_SAMPLES = 3
_NEED_NO_FEATURES = ("keep_samples", "drop_samples", "drop_unmatched", "from_samples")


def clean(study: "Study | TableLike", steps: Sequence[Step] = (), *, seed: int = 1) -> Study:
    """Apply the config's cleaning steps in order.

    Parameters
    ----------
    study
        From `read`; or a table alone, if no step needs metadata.
    steps
        Such as `[{"min_depth": 1000}, {"min_prevalence": 2}]`.
    seed
        For `rarefy`.

    Returns
    -------
    Study
        With the cleaned `.table`. Whatever was dropped is listed in `.excluded`.

    Example
    -------
    >>> of.clean(study, [{"min_prevalence": 2}]).table
    """
    if not isinstance(study, Study):
        table = as_table(study, allow_gaps=True)
        study = Study(table, pd.DataFrame(index=table.samples), pd.DataFrame(index=table.features))
    study = _apply_all(study, steps, "clean", seed)
    if study.unmatched:
        raise InputError(
            f"{study.samples_source} has no row for {len(study.unmatched):,} of the samples in "
            f"{study.table.source}. {explain_mismatch(study.unmatched, study.spare)} Correct the ids, "
            "or leave these samples out by starting `clean` with `- drop_unmatched: samples`."
        )
    return study


def make_table(study: Study, steps: Sequence[Step], *, name: str, seed: int = 1) -> Study:
    """A further table from the cleaned study. Its `excluded` and `findings` are those of these steps only."""
    made = _apply_all(replace(study, excluded=(), findings=()), steps, f"tables.{name}", seed)
    return replace(made, table=replace(made.table, source=f"table '{name}'"))


def _apply_all(study: Study, steps: Sequence[Step], place: str, seed: int) -> Study:
    study = _enough(study, drop_empty(study), f"{study.table.source}: dropping what is empty")
    for number, step in enumerate(steps, start=1):
        name = _name_of(step, f"{place}, step {number}")
        where = f"{study.table.source}: {place}, step {number} ({name})"
        try:
            changed = _apply(study, name, step, seed)
        except InputError as error:
            problems = (problem.removeprefix(f"{study.table.source}: ") for problem in error.problems)
            raise InputError(*(f"{where}: {problem}" for problem in problems)) from None
        study = _enough(study, drop_empty(changed, after=name), where)
    return study


def _name_of(step: Step, where: str) -> str:
    names = [key for key in step if key != "pseudocount"] if isinstance(step, Mapping) else []
    if len(names) != 1:
        raise InputError(f"{where}: a step has exactly one key, as in {{min_depth: 1000}}, unlike {step}.")
    require_known(
        names[0], [*_STEPS, "rarefy", "transform", "impute"], f"{where}: '{names[0]}' is not a step."
    )
    return names[0]


def _apply(study: Study, name: str, step: Step, seed: int) -> Study:
    if not len(study.table.features) and name not in _NEED_NO_FEATURES:
        raise InputError("the study has distances but no table. Give it a `table`, or remove the step.")
    if name == "transform":
        return _transform(study, as_list(step[name]), step.get("pseudocount"))
    if name == "impute":
        return _impute(study, step[name])
    if name not in _FILTERS:
        # Whatever is learnt from the samples after this step starts from the values that it makes.
        study = replace(study, table=replace(study.table, recipe=None))
    changed = _rarefy(study, step[name], seed) if name == "rarefy" else _STEPS[name](study, step[name])
    if changed.table.history != study.table.history:
        return changed
    return replace(changed, table=replace(changed.table, history=(*study.table.history, name)))


def _enough(before: Study, after: Study, where: str) -> Study:
    for kind, had, left, fewest in zip(
        ("samples", "features"), before.table.shape, after.table.shape, (FEWEST_SAMPLES, 1), strict=True
    ):
        if left < min(had, fewest):
            reasons = "; ".join(each.reason for each in after.excluded[len(before.excluded) :])
            raise InputError(
                f"{where} leaves {left} of {had:,} {kind}, and an analysis needs at least {fewest} "
                f"(dropped: {reasons}). Loosen the steps, or check the table."
            )
    return after


def _rarefy(study: Study, depth: int, seed: int) -> Study:
    shallow = too_shallow(study.table, depth)
    table = replace(study.table, lost_singletons=sign_of_removal(study.table))
    study = drop(replace(study, table=table), "sample", shallow, "rarefy", f"fewer than {depth:,} reads")
    return replace(study, table=subsampled(study.table, int(depth), seed))


def _transform(study: Study, names: list[str], pseudocount: float | None) -> Study:
    from ordiflow.transforms.apply import transform

    table = transform(study.table, names, pseudocount=pseudocount)
    return noting(replace(study, table=replace(table, findings=())), *table.findings)


def _impute(study: Study, setting: str | Mapping[str, Any]) -> Study:
    from ordiflow.transforms.apply import impute

    options = dict(setting) if isinstance(setting, Mapping) else {"method": setting}
    return replace(study, table=impute(study.table, options.pop("method", ""), **options))


def _remove_effect(study: Study, setting: Mapping[str, Any]) -> Study:
    from ordiflow.transforms.effects import remove_effect

    of, keep = as_list(setting["of"]), as_list(setting.get("keep") or [])
    table, findings = remove_effect(study.table, study.samples, of, keep)
    return noting(replace(study, table=table), *findings)


def _from_samples(study: Study, names: Any) -> Study:
    """A table of measurements, made of metadata columns."""
    columns = {name: column_of(study.samples, name, study.samples_source) for name in as_list(names)}
    refuse_flawed(study.samples, columns)
    for name, column in columns.items():
        if column.isna().all():
            raise InputError(f"{study.samples_source} has no '{name}' for any sample. Leave it out.")
    table = as_table(pd.DataFrame(columns), allow_gaps=True)
    table = replace(table, kind="measurements", history=("from_samples",), source=study.table.source)
    return replace(study, table=table, features=pd.DataFrame(index=table.features), ranks=(), tree=None)


_FILTERS: dict[str, Callable[[Study, Any], Study]] = {
    "keep_samples": partial(filters.select, kind="sample", keep=True),
    "drop_samples": partial(filters.select, kind="sample", keep=False),
    "keep_features": partial(filters.select, kind="feature", keep=True),
    "drop_features": partial(filters.select, kind="feature", keep=False),
    "drop_unmatched": filters.drop_unmatched,
    "min_depth": filters.min_depth,
    "min_count": filters.min_count,
    "min_prevalence": filters.min_prevalence,
    "max_missing": filters.max_missing,
    "top_features": filters.top_features,
    "top_groups": filters.top_groups,
    "most_variable": filters.most_variable,
}
_STEPS: dict[str, Callable[[Study, Any], Study]] = {
    **_FILTERS,
    "aggregate": aggregate,
    "merge_samples": merge_samples,
    "from_samples": _from_samples,
    "remove_effect": _remove_effect,
}
