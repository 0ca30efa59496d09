"""Lessons on what it means for two samples to be alike."""

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.distances.compute import distance
from ordiflow.ordination.unconstrained import pca, pcoa
from ordiflow.report.document import Cited, DataTable, Figure, Paragraph, Section
from ordiflow.report.primer import examples, plots
from ordiflow.report.words import fixed, percent

_DISTANCES = {"Euclidean": "euclidean", "Hellinger": "hellinger", "Bray–Curtis": "bray"}


def pcoa_is_pca(worked: pd.DataFrame) -> Section:
    components, coordinates = pca(worked), pcoa(distance(worked, "euclidean"))
    titles = [f"Axis {i + 1} ({percent(components.proportions.iloc[i])})" for i in range(2)]
    dots, rings = (
        result.samples.iloc[:, :2].set_axis(titles, axis=1) for result in (components, coordinates)
    )
    rings *= np.sign((dots * rings).sum())
    x, y = ((low - 1.5, high + 1.5) for low, high in zip(dots.min(), dots.max(), strict=True))
    return Section(
        "5. PCoA of Euclidean distances is PCA",
        [
            Cited(
                [
                    (
                        "A table of road distances is enough to redraw a map of the towns. Principal "
                        "coordinates analysis (PCoA) does this for samples: it sees only the distance "
                        "between each pair, and finds points that lie that far apart. Given straight-line "
                        "(Euclidean) distances, it recovers the very cloud that PCA rotates, and so draws "
                        "the same map",
                        ("gower1966",),
                    ),
                    (".", ()),
                ]
            ),
            plots.figure(
                "pcoa",
                plots.plane("", dots, x, y, plots.rings(rings)),
                dots.join(rings, lsuffix=" by PCA", rsuffix=" by PCoA").rename_axis("sample"),
                "The worked example by PCA (dots), and by PCoA of its Euclidean distances (rings), mirrored "
                "where need be. Every dot is at the centre of its ring.",
                "A scatter plot in which each dot sits inside a ring.",
            ),
            Paragraph(
                "The eigenvalues agree too, except that PCoA gives sums of squares: its first, "
                f"{fixed(coordinates.eigenvalues.iloc[0])}, is {len(worked) - 1} times PCA's variance of "
                f"{fixed(components.eigenvalues.iloc[0], 3)}. So choosing PCA is choosing Euclidean "
                "distance. The point of PCoA is that it takes any other distance as well, and the next "
                "lesson shows why one may be needed."
            ),
        ],
        "pcoa",
    )


def double_zeros() -> Section:
    ponds = examples.ponds()
    apart = pd.DataFrame(
        {name: distance(ponds, method).values[0, 1:] for name, method in _DISTANCES.items()},
        ["A and B (the same species)", "A and C (no species in common)"],
    )
    return Section(
        "6. Double zeros and the abundance paradox",
        [
            Paragraph(
                "Two ponds that both hold mayflies are alike in some way. Two that both lack them need not "
                "be: one may be too warm and the other too acid. Yet Euclidean distance counts such a "
                "double zero as perfect agreement, just like two equal counts, and in most tables of "
                "species or taxa most cells are zero."
            ),
            DataTable(ponds.rename_axis("Pond").reset_index(), "Animals counted in three ponds."),
            Paragraph(
                "Ponds A and B hold the same species in nearly the same proportions, while A and C share "
                f"none. Even so, Euclidean distance puts B {fixed(apart.iloc[0, 0] / apart.iloc[1, 0], 0)} "
                "times as far from A as C is, only because A and C both have small counts. This is the "
                "abundance paradox."
            ),
            DataTable(
                apart.map(fixed).rename_axis("Ponds").reset_index(), "The ponds under three distances."
            ),
            Cited(
                [
                    (
                        "Bray–Curtis and Hellinger distances reach their maximum (1 and √2) exactly when "
                        "two samples share nothing, and so put the ponds in the right order. Bray–Curtis "
                        "still sees the difference in total count; Hellinger compares proportions alone. "
                        "It is also the Euclidean distance between the square roots of those proportions, "
                        "so that PCA after the Hellinger transform is safe for such counts",
                        ("legendre2001",),
                    ),
                    (".", ()),
                ]
            ),
            _along_a_transect(),
        ],
        "double-zeros",
    )


def _along_a_transect() -> Figure:
    transect = examples.transect()
    curves = pd.DataFrame(
        {name: distance(transect, method).values[0] for name, method in _DISTANCES.items()},
        transect.index.rename("metres"),
    )
    panels = [
        plots.curve(name, values, "Metres from the first plot", None if i else "Distance", tickCount=4)
        for i, (name, values) in enumerate(curves.items())
    ]
    return plots.figure(
        "transect",
        alt.hconcat(*panels),
        curves,
        "How different each plot of a transect seems from the first, as species replace each other and the "
        f"middle holds the most individuals. Euclidean distance peaks at {curves['Euclidean'].idxmax()} m "
        "and then falls, as though the far end were growing similar again. The other two level off once no "
        "species is shared, which is what bends a long gradient into an arch on a map.",
        "Three curves that rise with distance along the transect. Only the Euclidean one falls again.",
    )
