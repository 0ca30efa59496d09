"""What the report's figures can be called, so that a panel's `figure` is checked before anything runs.

Which of them a study gets depends on its results. A row adds those of its own section as `draws`.
"""

import re

# A panel's key for each kind of analysis, whose section and figures are called by the plural.
SOURCES = ("ordination", "test", "clustering", "measure", "distance")
_OF_DIAGNOSTICS = ("retention", "loadings", "associations", "pairs", "outliers", "depth", "detected")
_OF_FITS = ("shepard", "sample_fit", "dimensions", "partition", "selection", "frequency")
USUAL = {
    "data": ("depth", "diversity", "composition", "rarefaction", "samples", "features"),
    "distances": ("heatmap", "decay"),
    "measures": ("values",),
    "ordinations": ("biplot", *_OF_FITS, *_OF_DIAGNOSTICS),
    "diagnostics": _OF_DIAGNOSTICS,
    "tests": ("dispersion",),
    "clusterings": ("dendrogram", "heatmap", "ordination", "indices", "silhouette", "markers"),
}


def numbered(figure: str, position: int) -> str:
    """A figure that each term of a formula gets is numbered from the second on: volcano, volcano-2."""
    return figure if position == 1 else f"{figure}-{position}"


def unnumbered(figure: str) -> str:
    return re.sub(r"-\d+$", "", figure)
