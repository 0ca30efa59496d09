"""The ordinations."""

from typing import Literal

from ordiflow.catalogue.method import REQUIRED, Count, Method, Option, Positive, by_name

Center = Literal["features", "samples", "none"]
Correction = Literal["lingoes", "cailliez"]

_AXES = {"axes": Option(Count | None, None, "How many axes to keep: all, or 10 above 2,000 samples.")}
_SCALE = {"scale": Option(bool, False, "Give every feature unit variance; constant ones are dropped.")}
_CORRECTION = {
    "correction": Option(Correction | None, None, "Add the constant that leaves no negative eigenvalue.")
}
_MODEL = {
    "formula": Option(str, REQUIRED, "The metadata that constrain the axes, such as `pH + site`."),
    "condition": Option(str | None, None, "Terms whose effect is removed first."),
}

ORDINATIONS = by_name(
    Method(
        "pca",
        "principal component analysis",
        "ordination.unconstrained:pca",
        "Principal component analysis (PCA) finds the orthogonal axes of greatest variance, "
        "and preserves Euclidean distances between samples.",
        in_r="prcomp(x)",
        references=("pearson1901",),
        options={
            **_AXES,
            **_SCALE,
            "center": Option(Center, "features", "Subtract each feature's mean, each sample's, or none."),
        },
    ),
    Method(
        "sparse_pca",
        "sparse principal component analysis",
        "ordination.sparse_pca:sparse_pca",
        "Sparse PCA builds each axis from a few features, by an elastic-net penalty on the loadings; "
        "each axis' variance is adjusted for the axes before it.",
        in_r="elasticnet::spca(x, K, para)",
        references=("zou2006",),
        options={
            "axes": Option(Count | None, None, "How many axes to fit: 2, or one for each value of a list."),
            **_SCALE,
            "features_per_axis": Option(
                Count | list[Count] | None, None, "How many features an axis uses: one number, or a list."
            ),
            "penalty": Option(
                Positive | list[Positive] | None,
                None,
                "Instead, the lasso penalty, on the scale of the covariances: one number, or a list.",
            ),
        },
    ),
    Method(
        "ca",
        "correspondence analysis",
        "ordination.unconstrained:ca",
        "Correspondence analysis (CA) orders samples and features together, "
        "and preserves chi-square distances between their profiles.",
        in_r="vegan::cca(x)",
        references=("hill1974",),
        needs_abundances=True,
        options=_AXES,
    ),
    Method(
        "dca",
        "detrended correspondence analysis",
        "ordination.dca:dca",
        "Detrended correspondence analysis (DCA) removes the arch from correspondence analysis by segments, "
        "and rescales the axes to standard deviations of species turnover.",
        in_r="vegan::decorana(x)",
        references=("hill1980",),
        needs_abundances=True,
        options={"axes": Option(Count, 4, "How many axes to fit.")},
    ),
    Method(
        "pcoa",
        "principal coordinates analysis",
        "ordination.unconstrained:pcoa",
        "Principal coordinates analysis (PCoA) places the samples so that the distances between them "
        "approximate their dissimilarities.",
        in_r="cmdscale(d, eig = TRUE)",
        references=("gower1966",),
        inputs=("distance",),
        options={**_AXES, **_CORRECTION},
    ),
    Method(
        "nmds",
        "non-metric multidimensional scaling",
        "ordination.nmds:nmds",
        "Non-metric multidimensional scaling (NMDS) places the samples so that their distances follow the "
        "rank order of their dissimilarities, minimising Kruskal's stress-1 with weak ties from a principal "
        "coordinates start and from random starts.",
        in_r="vegan::metaMDS(d)",
        references=("kruskal1964",),
        inputs=("distance",),
        options={
            "dimensions": Option(Count, 2, "The number of dimensions."),
            "starts": Option(Count, 20, "Random starts, beside the one from PCoA."),
            "compare_dimensions": Option(
                bool | None,
                None,
                "Also find the stress in other dimensions: by default, up to 2,000 samples.",
            ),
        },
    ),
    Method(
        "rda",
        "redundancy analysis",
        "ordination.constrained:rda",
        "Redundancy analysis (RDA) is the PCA of what a linear model of the constraints fits to the table.",
        in_r="vegan::rda(x ~ formula + Condition(condition))",
        references=("rao1964", "peresneto2006"),
        options={**_MODEL, **_AXES, **_SCALE},
    ),
    Method(
        "cca",
        "canonical correspondence analysis",
        "ordination.constrained:cca",
        "Canonical correspondence analysis (CCA) is a correspondence analysis "
        "whose axes are linear combinations of the constraints.",
        in_r="vegan::cca(x ~ formula + Condition(condition))",
        references=("terbraak1986", "peresneto2006"),
        needs_abundances=True,
        options={**_MODEL, **_AXES},
    ),
    Method(
        "dbrda",
        "distance-based redundancy analysis",
        "ordination.constrained:dbrda",
        "Distance-based redundancy analysis (dbRDA) finds the principal coordinates of the part of the "
        "dissimilarities that the constraints explain, negative eigenvalues included.",
        in_r="vegan::dbrda(d ~ formula + Condition(condition))",
        references=("mcardle2001", "peresneto2006"),
        inputs=("distance",),
        options={**_MODEL, **_AXES, **_CORRECTION},
    ),
)
