"""Transforms and imputations by name, and the same again for a fold of a cross-validation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ordiflow.catalogue.method import code
from ordiflow.catalogue.transforms import IMPUTATIONS, TRANSFORMS, Transform
from ordiflow.model.errors import InputError, require_known
from ordiflow.model.request import require_values, with_defaults
from ordiflow.model.table import Floats, Recipe, Step, Table, TableLike, as_table


def transform(table: TableLike, names: str | Sequence[str], *, pseudocount: float | None = None) -> Table:
    """Apply one transform, or several from left to right.

    Parameters
    ----------
    table
        Samples by features. Gaps (NaN) stay gaps in the transforms that can bear them.
    names
        Such as `"hellinger"` or `["log2", "median"]`.
    pseudocount
        Added before `clr`; 1 for counts.

    Returns
    -------
    Table

    Example
    -------
    >>> of.transform(study.table, ["sqrt", "wisconsin"]).to_frame()
    """
    table = as_table(table, allow_gaps=True)
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        require_known(name, TRANSFORMS, f"There is no transform '{name}'.")
    if pseudocount is not None and not any("pseudocount" in TRANSFORMS[name].options for name in names):
        raise InputError(
            "pseudocount applies only to the clr transform and the aitchison distance. "
            "Remove it; to add 1 before a logarithm, use log1p."
        )
    for name in names:
        options = {"pseudocount": pseudocount} if "pseudocount" in TRANSFORMS[name].options else {}
        table = _apply(table, TRANSFORMS[name], name, options)
    return table


def impute(table: TableLike, method: str, **options: Any) -> Table:
    """Fill in a table's gaps.

    Parameters
    ----------
    table
        Samples by features, with NaN where a value is missing.
    method
        `half_minimum`, `median`, `knn` or `pca`.
    **options
        `neighbours` (5) for `knn`, and `axes` (2) for `pca`.

    Returns
    -------
    Table

    Example
    -------
    >>> logs = of.transform(table.to_frame().replace(0, float("nan")), "log2")
    >>> of.impute(logs, "knn", neighbours=3).to_frame()
    """
    require_known(method, IMPUTATIONS, f"There is no imputation '{method}'.")
    row, table = IMPUTATIONS[method], as_table(table, allow_gaps=True)
    options = with_defaults(row, options)
    table.require_some_values("impute")
    return _apply(table, row, "impute", options) if table.has_gaps else table


def refit(table: Table, training: Any) -> Floats:
    """The table's values, had its normalising, scaling and imputing learnt from the `training` samples alone.

    `training` is a mask or positions. The other samples are treated as new ones, and have no influence.
    """
    if table.recipe is None or not any(step.learns for step in table.recipe.steps):
        return table.dense()
    start = table.recipe.start
    return remake(table, start.take(start.samples.get_indexer(table.samples)), training)


def remake(table: Table, start: Table, training: Any = slice(None)) -> Floats:
    """The table's features, had its recipe started from these values."""
    assert table.recipe
    for step in table.recipe.steps:
        start = replace(start.take(features=start.features.get_indexer(step.features)), history=step.after)
        reference = {"reference": start.take(training)} if step.learns else {}
        start = code(step.function)(start, **step.options, **reference)
    return start.take(features=start.features.get_indexer(table.features)).dense()


def _apply(table: Table, method: Transform, name: str, options: dict[str, Any]) -> Table:
    if 0 in table.shape:
        raise InputError(f"{table.source}: {name} got no samples or no features. Check the filters.")
    require_values(table, method)
    transformed: Table = method.load()(table, **options)
    recipe = table.recipe or (Recipe(table, ()) if method.learns or table.is_counts else None)
    if recipe:
        step = Step(method.function, options, method.learns, table.features, table.history)
        recipe = Recipe(recipe.start, (*recipe.steps, step))
    return replace(transformed, history=(*table.history, name), recipe=recipe)
