"""Figures and tables that are made only to show a finding."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ordiflow.charts.diagnostics.meaning import against_chart
from ordiflow.charts.names import is_continuous
from ordiflow.model.findings import Finding
from ordiflow.model.results import StudyResults
from ordiflow.report.document import DataTable, Figure
from ordiflow.report.sections.biplot import scene_figure, scene_of
from ordiflow.report.sections.missing import by_group
from ordiflow.report.sections.space import axis_map
from ordiflow.report.titles import axes_named, section_of

_MOST_LEVELS = 12


def made_for(results: StudyResults, finding: Finding, number: int) -> Iterator[Figure | DataTable]:
    """Nothing, where the report has the evidence anyway or there is none to draw."""
    overview = results.overview
    ordinations = [name for kind, name in (finding.place, *finding.also) if section_of(kind) == "ordinations"]
    for position, (caption, table) in enumerate(finding.tables, 1):
        yield DataTable(table, caption, f"table-finding-{number}-{position}")
    match finding.code:
        case "depth_effect" if overview.diversity is not None:
            totals = overview.diversity["depth"].rename("Total count")
            yield from (_against(results, name, totals, "depth") for name in ordinations)
        case "detection_effect" if overview.detection is not None:
            detected = overview.detection.cleaned["detected"].rename("Number of features detected")
            yield from (_against(results, name, detected, "detected") for name in ordinations)
        case "missing_by_group":
            for position, name in enumerate(finding.subjects, 1):
                yield from filter(None, [by_group(results, name, f"table-finding-{number}-{position}")])
        case "confounded_terms":
            yield from _crossed(results.samples, finding.subjects, f"table-finding-{number}")
        case "possible_mislabel":
            yield from _suspects(results, finding, number)
        case "spatial_autocorrelation":
            for name in ordinations:
                yield from _residual_map(results, name)


def _against(results: StudyResults, name: str, values: pd.Series, figure: str) -> Figure:
    scores = results.ordinations[name].samples.iloc[:, :2].sort_index()
    values, color = values.reindex(scores.index), next(iter(results.plot.color), None)
    text = f"{axes_named(results, name, scores.columns)} against each sample's {str(values.name).lower()}."
    chart = against_chart(scores, values, results.samples.get(color), logarithmic=figure == "depth")
    data = scores.assign(**{figure: values}).rename_axis("sample")
    caption = text + " The horizontal axis is logarithmic." * (figure == "depth")
    return Figure("diagnostics", name, figure, chart, data, caption, f"Scatter plots of {text}")


def _crossed(samples: pd.DataFrame, names: tuple[str, ...], anchor: str) -> Iterator[DataTable]:
    if len(names) != 2 or any(name not in samples or is_continuous(samples[name]) for name in names):
        return
    across, down = sorted((samples[name] for name in names), key=pd.Series.nunique)
    if across.nunique() <= _MOST_LEVELS:
        counts = pd.crosstab(down, across).rename(columns=str).rename_axis(columns=None)
        caption = f"The number of samples by {down.name} (rows) and {across.name} (columns)."
        yield DataTable(counts.reset_index(allow_duplicates=True), caption, anchor)


def _suspects(results: StudyResults, finding: Finding, number: int) -> Iterator[Figure]:
    """On the first ordination that has them all, and whose axes were not chosen to follow the labels."""
    columns = tuple(name for name in results.samples if f"by '{name}' to" in finding.message)
    for name, found in results.ordinations.items():
        is_led = found.traits.constrained or found.traits.supervised
        if columns and not is_led and set(finding.subjects) <= set(found.samples.index):
            plot = results.plot_of(name)
            plot = replace(plot, color=columns[:1], labels=finding.subjects, features=False, scree=False)
            figure = scene_figure(results, name, scene_of(results, name, plot, results.samples))
            caption = f"The named samples may have the wrong {columns[0]}. {figure.caption}"
            yield replace(figure, kind="diagnostics", name=f"suspects-{number}", caption=caption, redraw=None)
            return


def _residual_map(results: StudyResults, name: str) -> Iterator[Figure]:
    found = results.ordinations[name]
    for axis in found.samples.columns[found.constraints.axes if found.constraints else 0 :][:1]:
        figure = axis_map(results, name, axis)
        caption = f"{figure.caption} This is the main axis of what the model leaves unexplained."
        yield replace(figure, kind="diagnostics", name="residuals", caption=caption, redraw=None)
