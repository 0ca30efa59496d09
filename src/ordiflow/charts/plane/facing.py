"""Which way an ordination's axes point in a picture. An axis' sign means nothing, so it may be mirrored."""

from collections.abc import Collection, Iterable, Sequence

from ordiflow.model.errors import InputError
from ordiflow.model.inference import TestResult
from ordiflow.model.limits import LEADING_AXES
from ordiflow.model.ordination import Ordination, mirror


def axis_names(known: Sequence[str], axes: Iterable[int | str], key: str) -> tuple[str, ...]:
    """Axes are given by name, or by number from 1."""
    names = {str(number): name for number, name in enumerate(known, 1)} | {name: name for name in known}
    if unknown := [axis for axis in axes if str(axis) not in names]:
        raise InputError(
            f"{key}: the ordination has no axis {unknown[0]}. Choose from 1 to {len(known)}, "
            "or have the ordination keep more `axes`."
        )
    return tuple(names[str(axis)] for axis in axes)


def shares_samples(one: Ordination, other: Ordination) -> bool:
    """Most of those of the smaller one, so that leaving a few out changes nothing."""
    shared = one.samples.index.isin(other.samples.index).sum()
    return bool(shared >= max(3, min(len(one.samples), len(other.samples)) / 2))


def opposed(ordination: Ordination, model: Ordination) -> set[str]:
    """The axes that run against the model's axis of the same number. An uncentred one keeps its sign."""
    shared = ordination.samples.index.intersection(model.samples.index).sort_values()
    count = min(LEADING_AXES, ordination.samples.shape[1], model.samples.shape[1])
    own, theirs = (each.samples.iloc[:, :count].loc[shared] for each in (ordination, model))
    correlations = own.corrwith(theirs.set_axis(own.columns, axis=1))
    return set(own.columns[(correlations < -1e-6) & (own.mean() ** 2 < own.var())])


def is_fit(test: TestResult) -> bool:
    """Whether the test has variables to draw on its ordination."""
    return bool(test.details.keys() & {"arrows", "centroids"})


def mirrored_fit(fit: TestResult, axes: Collection[str]) -> TestResult:
    return fit.adding(**{name: mirror(table, axes) for name, table in fit.details.items()})
