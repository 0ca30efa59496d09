"""The figures that describe the samples: depth, alpha diversity and composition."""

import numpy as np
import pandas as pd

from ordiflow.charts import overview as charts
from ordiflow.model.diagnostics import are_reads
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Figure

_MEANINGS = {
    "richness": "Richness counts the features present",
    "shannon": "Shannon's index is −Σ p ln p",
    "simpson": "Simpson's is 1 − Σ p²",
}


def overview_figures(results: StudyResults) -> list[Figure]:
    overview = results.overview
    if overview.diversity is None:
        return []
    diversity = overview.diversity.sort_index()
    colors = results.samples.loc[diversity.index, list(results.plot.color)]
    color = None if colors.columns.empty else colors.iloc[:, 0]
    kind = overview.advice.kind
    is_depth = kind in ("counts", "expression") and are_reads(diversity["depth"])
    total = "Depth (total count)" if is_depth else "Total abundance"
    figures = []
    # Presences sum to the richness, and proportions to one.
    uneven = kind != "presence" and np.ptp(diversity["depth"]) > 1e-3 * diversity["depth"].max()
    if uneven:
        figures.append(_depth(diversity["depth"], total, color))
    shown, source = diversity, ""
    if rarefied := overview.rarefied:
        shown, lost = rarefied.indices.sort_index(), len(diversity) - len(rarefied.indices)
        table = f"the table “{rarefied.table}”" if rarefied.table else "one subsample"
        source = f"in {table}, rarefied to {rarefied.depth:,} counts"
        if lost:
            source += f" (which leaves out {words.count(lost, 'sample')})"
    indices = ["richness"] if kind == "presence" else list(charts.INDICES)
    indices = [index for index in indices if shown[index].round(9).nunique() > 1]
    # The study's own measures would show the same numbers.
    is_measured = not rarefied and any(each.method in charts.INDICES for each in results.measures.values())
    is_panel = any(panel.figure == "diversity" for plan in results.figures.values() for panel in plan.panels)
    if indices and kind != "expression" and (is_panel or not is_measured):
        shown_color = None if color is None else color[shown.index]
        figures.append(_diversity(shown, indices, total, shown_color, source))
    if overview.composition is not None:
        figures.append(_composition(overview.composition.sort_index(), color))
    return figures


def _with(frame: pd.DataFrame, color: pd.Series | None) -> pd.DataFrame:
    return frame if color is None else pd.concat([frame, color], axis=1).rename_axis("sample")


def _thinning(samples: int) -> str:
    if samples <= charts.MOST_POINTS:
        return ""
    return f" Of {samples:,} samples, {charts.MOST_POINTS:,} are drawn, at even steps of rank."


def _depth(depth: pd.Series, title: str, color: pd.Series | None) -> Figure:
    low, middle, high = map(words.number, depth.quantile([0, 0.5, 1]))
    fold = words.number(round(depth.max() / depth.min(), 1), 2)
    least, most = (words.called("sample", id) for id in (depth.idxmin(), depth.idxmax()))
    caption = (
        f"Each sample's total after cleaning: from {low} ({least}) to {high} ({most}), a {fold}-fold range "
        f"with median {middle}.{' The axis is logarithmic.' * charts.is_wide_ranging(depth)}"
    )
    return Figure(
        "data",
        "overview",
        "depth",
        charts.depth_chart(depth, title, color),
        _with(depth.to_frame(), color),
        caption + _thinning(len(depth)),
        f"Dot plot of the totals of {words.count(len(depth), 'sample')}, rising from {low} to {high}.",
    )


def _diversity(
    diversity: pd.DataFrame, indices: list[str], total: str, color: pd.Series | None, rarefied: str
) -> Figure:
    if color is not None and charts.is_grouping(color):
        chart = charts.diversity_by_group(diversity, indices, color)
        layout, marks = f"by {color.name}", " Bars mark the medians, and grey boxes the middle halves."
    else:
        chart = charts.diversity_by_depth(diversity, indices, total, color)
        layout, marks = "against its total", ""
    meanings = "; ".join(_MEANINGS[index] for index in indices)
    caveat = ""
    is_uneven = not rarefied and diversity["depth"].max() > 5 * diversity["depth"].min()
    if "richness" in indices and len(indices) > 1 and is_uneven:
        caveat = " Totals are uneven, and richness grows with them: compare it with care."
    index = indices[0]
    low, high = map(words.number, diversity[index].quantile([0, 1]))
    return Figure(
        "data",
        "overview",
        "diversity",
        chart,
        _with(diversity, color),
        f"Each sample's alpha diversity {rarefied or 'after cleaning'}, {layout}.{marks} {meanings}.{caveat}"
        + _thinning(len(diversity)),
        f"Dot plots of each sample's alpha diversity {layout}: {index} runs from {low} to {high}.",
    )


def _composition(composition: pd.DataFrame, color: pd.Series | None) -> Figure:
    group = color if charts.is_grouping(color) else None
    rank, first = composition.columns.name, composition.columns[0]
    layout = "" if group is None else f", grouped by {group.name}"
    caption = (
        f"Each sample's composition by {rank} after cleaning{layout}, and sorted by the share of "
        f"{words.shorten(first)}, which averages {words.percent(composition[first].mean())}."
    )
    if len(composition) > charts.MOST_BARS:
        caption += " Each bar is the mean of neighbouring samples."
    return Figure(
        "data",
        "overview",
        "composition",
        charts.composition_chart(composition, group),
        _with(composition, group),
        caption,
        f"Stacked bars of each sample's composition by {rank}{layout}, led by "
        f"{words.names(composition.columns[:3])}.",
    )
