"""A panel is one of the report's figures, drawn by the report's own section with the panel's `plot`."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ordiflow.catalogue.tests import TESTS
from ordiflow.charts.palettes import palette_of
from ordiflow.charts.room import Room
from ordiflow.model.errors import InputError, some
from ordiflow.model.inference import TestResult
from ordiflow.model.plot import PanelPlan, Plot
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.compose import SECTIONS, analysis_blocks, compose
from ordiflow.report.document import Figure, walk
from ordiflow.report.facing import as_drawn
from ordiflow.report.parts import own_part
from ordiflow.report.sections.biplot import biplot_figure
from ordiflow.report.sections.distances import distance_blocks
from ordiflow.report.sections.space import decay_figures, panel_map
from ordiflow.report.titles import distance_title

_MOST_ROWS = 4


def figure_of(results: StudyResults, panel: PanelPlan) -> Figure:
    plot = panel.plot
    may_show_axes = panel.kind in ("ordinations", "diagnostics", "space")
    own = {panel.analysis: plot} if may_show_axes and panel.analysis in results.ordinations else {}
    labels = results.feature_labels if plot.feature_labels is None else plot.feature_labels
    asked = replace(results, plot=plot, plots={**results.plots, **own}, feature_labels=labels)
    known = []
    with palette_of(plot):
        for figure in _figures(asked, panel):
            if panel.figure in (None, figure.name):
                return _in_palette(figure, plot)
            known.append(figure.name)
    what = f"{panel.kind}/{panel.analysis}"
    if known:
        raise InputError(f"the report has no figure '{panel.figure}' of {what}. It has {some(known, 12)}.")
    raise InputError(
        f"the report has no figure of {what}. Choose among those in the study's figures folder; a test's "
        "result can be written above another panel with `annotate`."
    )


def _figures(results: StudyResults, panel: PanelPlan) -> Iterator[Figure]:
    """The analysis' figures, the main one first. Those of an ordination include its diagnostics."""
    kind, name = "ordinations" if panel.kind == "diagnostics" else panel.kind, panel.analysis
    kinds = ("ordinations", "diagnostics") if panel.kind == "ordinations" else (panel.kind,)
    if kind == "space" and panel.figure is None:
        yield panel_map(as_drawn(results), name)
    if kind == "distances" and panel.figure == "decay":
        yield from decay_figures(results, name)
        return
    is_plain = panel.kind == "ordinations" and not own_part("section", results, kind, name)
    if is_plain and panel.figure in (None, "biplot"):
        yield biplot_figure(as_drawn(results), name)  # without the rest of its section, which is slow
    if kind in SECTIONS:
        blocks = analysis_blocks(as_drawn(results), kind, name)
    else:
        blocks = distance_blocks(results, name) if kind == "distances" else compose(results)
    for block in walk(blocks):
        if isinstance(block, Figure) and block.kind in kinds and block.analysis == panel.analysis:
            yield block


def _in_palette(figure: Figure, plot: Plot) -> Figure:
    if (redraw := figure.redraw) is None:
        return figure

    def redrawn(room: Room) -> Figure:
        with palette_of(plot):
            return redraw(room)

    return replace(figure, redraw=redrawn)


def annotation(results: StudyResults, name: str) -> tuple[list[str], str]:
    """A test's result as lines to go above a panel, and as a sentence of its caption."""
    test, entry = results.tests[name], results.settings["tests"][name]
    method, rows = TESTS[test.method], _tested(test)
    repeated = rows["term"].duplicated(keep=False)
    lines = []
    for (_, row), twice in zip(rows.iterrows(), repeated, strict=True):
        stratum = f" ({row['stratum']})" if twice else ""
        lines.append(f"{row['term']}{stratum}: {_figures_of(row, method.statistic)}")
    basis = f" on the {distance_title(results, entry['distance'])}" if "distance" in entry else ""
    formula = f" of {entry['formula']}" if "formula" in entry else ""
    counts = rows["permutations"][rows["permutations"] > 0].unique() if "permutations" in rows else []
    permuted = f", with {int(counts[0]):,} permutations" if len(counts) == 1 else ""
    return lines, f"Above the plot: {method.title}{formula}{basis}{permuted}."


def _tested(test: TestResult) -> pd.DataFrame:
    """The rows that have a verdict; only the whole model's, if they are many or one term is all of it."""
    rows = test.table[test.table["p"].notna()] if test.table["p"].notna().any() else test.table
    whole = rows[rows["scope"] == "model"] if "scope" in rows else rows[:0]
    if len(whole) and (len(rows) > _MOST_ROWS or (rows["scope"] == "term").sum() == len(whole)):
        return whole
    return rows


def _figures_of(row: pd.Series, statistic: str) -> str:
    """R², or the test's statistic where it has none; and p."""
    sizes = {"R²": row.get("r2"), statistic: row.get("statistic")}
    parts = [f"{symbol} = {words.fixed(size)}" for symbol, size in sizes.items() if pd.notna(size)][:1]
    parts.append(words.p_value(row["p"]) if pd.notna(row["p"]) else "not tested")
    # A line may break between these parts, but not within one.
    return ", ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in parts)
