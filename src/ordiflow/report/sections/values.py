"""The figure of one number for each sample, which measures and `anova` share."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ordiflow.charts.names import facets, is_continuous
from ordiflow.charts.overview import MOST_POINTS
from ordiflow.charts.room import Room
from ordiflow.charts.values import LEAST_FOR_BOX, Values, values_chart
from ordiflow.model.order import time_order
from ordiflow.report import words
from ordiflow.report.document import Figure


def subjects(samples: pd.DataFrame, units: Sequence[str], along: str | None) -> pd.Series | None:
    """What to join by lines: the units, if each has about one sample at several places along the axis."""
    if not units or along not in samples or not set(units) <= set(samples):
        return None
    codes = samples.groupby(list(units), observed=True).ngroup().rename(units[-1])
    visits = samples[along].groupby(codes).nunique()
    return codes if visits.max() > 1 and visits.sum() >= 0.8 * len(samples) else None


def is_time(column: pd.Series) -> bool:
    if is_continuous(column):
        return True
    return column.nunique() > 1 and time_order(list(map(str, column.dropna().unique()))) is not None


def faceted(shown: Values, samples: pd.DataFrame, units: Sequence[str], facet: str | None) -> Values:
    """With a small plot for each level, unless the horizontal axis shows those already."""
    if facet is None or facet not in samples:
        return shown
    if shown.along is None or shown.layout == "ranked" or facet == shown.along.name:
        return shown
    # A subject has a line in each plot, as one for each of its body sites.
    within = subjects(samples, [facet, *units] if units else [], str(shown.along.name))
    return replace(shown, facet=facets(samples[facet]), subject=within)


def values_figure(kind: str, analysis: str, shown: Values, what: str, room: Room | None = None) -> Figure:
    """`what` follows "Each sample's"."""
    values, along, color = shown.values, shown.along, shown.color
    variables = [each for each in (along, color, shown.facet) if each is not None]
    columns = {each.name: each for each in variables if each.name != "value"}
    data = pd.DataFrame({"value": values, **columns}).rename_axis("sample")
    if shown.subject is not None:
        data.insert(1, "line", shown.subject + 1, allow_duplicates=True)
    is_grouped = shown.groups is not None and along is not None and shown.groups.name != along.name
    layout = ", from the lowest" if along is None or shown.layout == "ranked" else f", by {along.name}"
    if color is not None and (along is None or color.name != along.name):
        layout += f", coloured by {color.name}"
    if shown.facet is not None:
        layout += f", with a plot for each {shown.facet.name}"
    caption = f"Each sample's {what}{layout} ({words.count(len(values), 'sample')})."
    if shown.layout == "groups":
        boxes = f", and grey boxes the middle halves of groups of {LEAST_FOR_BOX} or more"
        caption += f" Bars mark the medians{boxes if shown.has_boxes else ''}."
    if shown.layout == "ranked" and len(values) > MOST_POINTS:
        caption += f" Of these, {MOST_POINTS:,} are drawn, at even steps of rank."
    if shown.layout == "course" and shown.subject is not None:
        caption += f" A thin line joins the samples of one {shown.subject.name}."
    if shown.has_means and is_grouped and color is not None:
        caption += f" Bold lines join the means of each {color.name}."
    elif shown.has_means:
        caption += " The bold line joins the means."
    low, high = map(words.number, values.quantile([0, 1]))
    return Figure(
        kind,
        analysis,
        "values",
        values_chart(shown, room),
        data,
        caption,
        f"Dot plot of each sample's {what}{layout}, running from {low} to {high}.",
        redraw=lambda room: values_figure(kind, analysis, shown, what, room),
    )
