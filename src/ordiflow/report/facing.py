"""A study's results with axes mirrored as its plots ask, so that all pictures and sentences agree."""

from collections.abc import Container, Iterable
from dataclasses import replace

from ordiflow.charts.plane.facing import is_fit, mirrored_fit
from ordiflow.model.diagnostics import AxisDiagnostics, Outliers
from ordiflow.model.ordination import mirror
from ordiflow.model.results import StudyResults
from ordiflow.report import words


def as_drawn(results: StudyResults) -> StudyResults:
    flips = {name: plot.flip for name, plot in results.plots.items() if plot.flip}
    if not flips:
        return results
    ordinations, axes, outliers = dict(results.ordinations), dict(results.axes), dict(results.outliers)
    for name, flip in flips.items():
        ordinations[name] = ordinations[name].mirrored(flip)
        axes[name], outliers[name] = _axes(axes[name], flip), _outliers(outliers[name], flip)
    tests = {
        name: mirrored_fit(test, flips.get(results.settings["tests"][name].get("ordination"), ()))
        for name, test in results.tests.items()
        if is_fit(test)
    }
    return replace(
        results, ordinations=ordinations, axes=axes, outliers=outliers, tests={**results.tests, **tests}
    )


def mirror_note(shown: Iterable[str], flip: Container[str]) -> list[str]:
    """For a caption: one sentence, or none."""
    axes = [axis for axis in shown if axis in flip]
    are = words.plural(len(axes), "is", "are")
    return [f"{words.listing(axes)} {are} mirrored: the result files have the opposite sign."] if axes else []


def _axes(found: AxisDiagnostics, flip: tuple[str, ...]) -> AxisDiagnostics:
    if (loadings := found.loadings) is None:
        return found
    kept, opposite = ~loadings["axis"].isin(flip), {"loading": "loading", "low": "high", "high": "low"}
    turned = {
        key: loadings[key].where(kept, -loadings[other]) for key, other in opposite.items() if key in loadings
    }
    return replace(found, loadings=loadings.assign(**turned))


def _outliers(found: Outliers, flip: tuple[str, ...]) -> Outliers:
    if found.plane is None or found.ellipse is None:
        return found
    return replace(found, plane=mirror(found.plane, flip), ellipse=mirror(found.ellipse, flip))
