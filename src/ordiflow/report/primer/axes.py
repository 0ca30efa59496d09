"""Lessons on where the axes of a PCA point."""

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.charts.style import THIRD
from ordiflow.model.ordination import Ordination
from ordiflow.model.table import Floats
from ordiflow.ordination.unconstrained import pca
from ordiflow.report.document import Figure, Paragraph, Section
from ordiflow.report.primer import examples, plots
from ordiflow.report.words import fixed, percent


def rotation() -> Section:
    seeds = examples.seeds()
    centred, result = seeds - seeds.mean(), pca(seeds)
    first, second = _loadings(result)
    degrees = np.arange(-90, 91, 3)
    directions = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    spread = pd.Series((centred.to_numpy() @ directions).var(axis=0, ddof=1), degrees)

    def panel(title: str, points: pd.DataFrame, one: Floats, two: Floats) -> alt.LayerChart:
        lines = plots.segment(-3.6 * one, 3.6 * one), plots.segment(-1.6 * two, 1.6 * two, dashed=True)
        return plots.plane(title, points, (-4, 4), (-4, 4), *lines, width=THIRD)

    chart = alt.hconcat(
        panel(
            "As measured",
            centred.set_axis(["Length − mean (mm)", "Width − mean (mm)"], axis=1),
            first,
            second,
        ),
        plots.curve(
            "Trying every direction", spread, "Angle (°)", "Variance (mm²)", values=[-90, -45, 0, 45, 90]
        ),
        panel("After PCA", result.samples, *np.eye(2)),
    )
    return Section(
        "3. PCA is a rotation",
        [
            Paragraph(
                "Picture each sample as a point, with one direction for each feature. PCA turns this cloud, "
                "without stretching it, until its longest direction lies along the first axis and its next "
                "longest along the second. With only two features, such as the length and width of thirty "
                "seeds, the whole turn can be seen."
            ),
            plots.figure(
                "rotation",
                chart,
                _beside(centred, result),
                "The variance of the seeds along a line (middle) is greatest at "
                f"{fixed(np.degrees(np.arctan(first[1] / first[0])), 0)}°. That line (solid) becomes PC1, "
                "and the one at right angles to it (dashed) becomes PC2.",
                "A slanted cloud of points, a curve of variance by angle, and the same cloud lying level.",
            ),
            Paragraph(
                f"Length and width had variances of {fixed(seeds['length'].var())} and "
                f"{fixed(seeds['width'].var())}; the two axes have {fixed(result.eigenvalues.iloc[0])} and "
                f"{fixed(result.eigenvalues.iloc[1])}. The total is the same, and so is the distance between "
                "any two seeds. Information is lost only when axes are left out, and then samples can only "
                "seem closer than they are, never farther apart."
            ),
            Paragraph(
                "Two things follow. A map must use the same units on both axes, or it distorts those "
                "distances. And which end of an axis is positive means nothing: a mirrored map from another "
                "program is the same result."
            ),
        ],
        "rotation",
    )


def centre_and_scale() -> Section:
    return Section(
        "4. Why centre, and when to scale",
        [
            Paragraph(
                "The cloud turns about the origin. Unless each feature's mean is subtracted first, the first "
                "axis just points from zero towards the average sample. It then claims nearly all of the "
                "variation, while saying almost nothing of how the samples differ."
            ),
            _centring(),
            Paragraph(
                "Variance also depends on units. Write a height in millimetres instead of metres, and its "
                "variance grows a million times, so that it takes over the first axis. Scaling divides each "
                "feature by its standard deviation, which gives all an equal say whatever their units."
            ),
            _scaling(),
            Paragraph(
                "So scale when the features are in different units. When they share one, as log expression "
                "values do, it is usually better not to: scaling would give a gene that barely varies the "
                "same weight as one that responds strongly."
            ),
        ],
        "centre-and-scale",
    )


def _centring() -> Figure:
    seeds = examples.seeds().set_axis(["Length (mm)", "Width (mm)"], axis=1)
    raw, centred, middle = pca(seeds, center="none"), pca(seeds), seeds.mean().to_numpy()
    reach = 3.8 * _loadings(centred)[0]
    lines = {
        f"Not centred: PC1 holds {percent(raw.proportions.iloc[0])}": plots.segment(
            np.zeros(2), 11 * np.abs(_loadings(raw)[0])
        ),
        f"Centred: PC1 holds {percent(centred.proportions.iloc[0])}": plots.segment(
            middle - reach, middle + reach
        ),
    }
    return plots.figure(
        "centring",
        alt.hconcat(*(plots.plane(title, seeds, (0, 10), (0, 8), line) for title, line in lines.items())),
        _beside(seeds, centred),
        "The first axis of the same seeds, without and with centring. The percentage on the left is the "
        "higher, but it is of the squared distances from zero, and that axis runs across the real trend.",
        "Two scatter plots. In the first a line from the origin crosses the cloud; in the second it "
        "follows it.",
    )


def _scaling() -> Figure:
    metres = examples.seedlings()
    millimetres = metres.assign(height=1000 * metres["height"])
    results = {
        "Height in metres": pca(metres),
        "Height in millimetres": pca(millimetres),
        "Scaled, in either unit": pca(millimetres, scale=True),
    }
    shares = pd.DataFrame(
        {name: _loadings(result)[0] ** 2 for name, result in results.items()}, metres.columns
    )
    return plots.figure(
        "scaling",
        plots.share_bars(shares, None, "Share of PC1"),
        shares.rename_axis("feature"),
        "What the first axis is made of (its squared loadings), for the same forty seedlings. Unscaled, it "
        "is whichever varies most in its own units. Scaled, it is what the three have in common: vigour.",
        "Three bar charts: leaves dominate the first, height the second, and the third is even.",
    )


def _loadings(result: Ordination) -> Floats:
    """One row for each axis."""
    return np.asarray(result.features).T


def _beside(seeds: pd.DataFrame, result: Ordination) -> pd.DataFrame:
    return seeds.set_axis(result.samples.index).join(result.samples).rename_axis("seed")
