"""Principal response curves: how treated communities part from the control over time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ordiflow.formula import as_categories, metadata_for, model, model_data, quoted
from ordiflow.inference.cautions import few_permutations, undeclared_units
from ordiflow.inference.constrained import for_tests
from ordiflow.inference.engine import f_tests, joint_p, result_table
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.inputs import NO_DESIGN, Setup, refuse_removed_effects
from ordiflow.inference.plans import hypotheses
from ordiflow.model.design import Design
from ordiflow.model.distances import Distances
from ordiflow.model.errors import InputError, some
from ordiflow.model.findings import Finding
from ordiflow.model.limits import LEADING_AXES
from ordiflow.model.order import in_order
from ordiflow.model.ordination import Ordination
from ordiflow.model.table import Table, TableLike, as_table
from ordiflow.ordination.constrained import constrain
from ordiflow.ordination.prepare import prepare_pca

# Whole numbers up to this are more often classes of cover than counts.
_MANY = 20


def prc(
    table: TableLike,
    samples: pd.DataFrame,
    treatment: str,
    time: str,
    *,
    axes: int | None = None,
    scale: bool = False,
    permutations: int = 999,
    seed: int = 1,
    design: Design = NO_DESIGN,
) -> Ordination:
    """Principal response curves, as vegan's `prc`.

    Parameters
    ----------
    table, samples
        The table, usually of logarithms, and its metadata.
    treatment, time
        Columns of the metadata; each value is a level. The treatment's first level is the control.
    axes, scale
        As in `rda`.
    permutations, seed, design
        As in `permanova`.

    Returns
    -------
    Ordination
        Its `.details` hold `curves`, `weights` and `test`. A curve's value times a feature's weight is that
        feature's fitted difference from the control, in the table's units. `.statistics["p"]` is the verdict.

    Example
    -------
    >>> plots = samples.assign(dose=[0, 5] * 10, week=[1] * 10 + [2] * 10)
    >>> of.prc(table, plots, "dose", "week").details["curves"]
    """
    prepared = prepare_pca(as_table(table), scale=scale)
    refuse_removed_effects(prepared.data.history)
    metadata = metadata_for(samples, prepared.data.samples)
    levels = crossed_levels(metadata, treatment, time)
    parameters = {
        "treatment": treatment,
        "time": time,
        "control": levels[treatment].cat.categories[0],
        "formula": f"{quoted(time)}:{quoted(treatment)}",
        "condition": quoted(time),
        "axes": axes,
        "scale": scale,
    }
    result = _rising(constrain("prc", parameters, prepared, levels))
    setup, space = for_tests(prepared, levels, design, permutations, seed)
    rows = f_tests(effects(setup, treatment, time), space)
    test, p = result_table(rows), joint_p(rows)
    assert result.constraints is not None and result.features is not None
    fitted, size = result.constraints.fitted.iloc[:, :LEADING_AXES], np.sqrt(len(result.features))
    means = fitted.groupby(
        [levels[time].rename("time"), levels[treatment].rename("treatment")], observed=True
    ).mean()
    curves = means.sub(means.xs(parameters["control"], level="treatment"), level="time") / size
    return replace(
        result,
        parameters=parameters | setup.parameters,
        statistics={**result.statistics, "p": None if np.isnan(p) else p},
        findings=(
            *_raw_counts(prepared.data, scale),
            *few_permutations(test),
            *undeclared_units(setup, model(quoted(treatment), setup.samples)),
        ),
        details={
            "curves": curves.reset_index(),
            "weights": result.features[fitted.columns] * size,
            "test": test,
        },
    )


def crossed_levels(samples: pd.DataFrame, treatment: str, time: str) -> pd.DataFrame:
    """The metadata with both as categories, and the times in order."""
    if treatment == time:
        raise InputError(f"`treatment` and `time` are both '{time}'. Name two columns.")
    data = model_data(f"{quoted(treatment)} + {quoted(time)}", samples)
    levels = as_categories(samples.assign(**{treatment: data[treatment], time: in_order(data[time])}), data)
    counts = pd.crosstab(levels[treatment], levels[time])
    if len(lacking := counts.columns[counts.iloc[0] == 0]):
        raise InputError(
            f"the control, '{counts.index[0]}' of '{treatment}', has no sample where '{time}' is "
            f"{some(lacking)}. Leave those times out with drop_samples, or list another level first under "
            "`factors`."
        )
    if counts.max(axis=None) == 1:
        raise InputError(
            f"no level of '{treatment}' has two samples at one '{time}', so the curves would fit any data "
            "perfectly. Merge levels with `derive`, or add replicates."
        )
    return levels


def effects(setup: Setup, treatment: str, time: str) -> list[Hypothesis]:
    """All that the curves show. With units, that is the mean difference, and then its change over time."""
    samples, times = setup.samples, quoted(time)
    if setup.layout.has_repeats:
        _, *terms = model(f"{times} * {quoted(treatment)}", samples).terms
    else:
        terms = list(model(f"{times}:{quoted(treatment)}", samples).terms)
    return hypotheses(terms, setup.layout, conditions=model(times, samples).terms)


def _raw_counts(table: Table | Distances, scale: bool) -> Iterator[Finding]:
    if isinstance(table, Table) and table.is_counts and not scale and table.stored.max() > _MANY:
        message = (
            "The response curves are of raw counts, so they follow the few most abundant features. Add "
            "`transform: log1p`, and they show proportional changes."
        )
        yield Finding("raw_counts", "warning", message)


def _rising(result: Ordination) -> Ordination:
    """With the axes turned so that most weight is positive: a curve then falls where most features do."""
    model, features = result.constraints, result.features
    assert model is not None and features is not None
    weights = features.sum().iloc[: model.axes]
    return result.mirrored(list(weights.index[weights < -1e-9]))
