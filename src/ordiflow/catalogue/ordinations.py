"""The ordinations."""

from functools import partial
from typing import Literal

from ordiflow.catalogue.method import (
    REQUIRED,
    Cost,
    Count,
    Option,
    OrdinationMethod,
    Positive,
    Traits,
    by_name,
)
from ordiflow.catalogue.tests import TESTS
from ordiflow.model.columns import Column, Formula

Center = Literal["features", "samples", "none"]
Correction = Literal["lingoes", "cailliez"]
ShownScores = Literal["cross_validated", "fitted"]
Select = Literal["forward"]

_AXES = {"axes": Option(Count | None, None, "How many axes to keep: all, or 10 above 2,000 samples.")}
_SCALE = {"scale": Option(bool, False, "Give every feature unit variance; constant ones are dropped.")}
_CORRECTION = {
    "correction": Option(Correction | None, None, "Add the constant that leaves no negative eigenvalue.")
}
_MODEL = {
    "formula": Option(Formula, REQUIRED, "The metadata that constrain the axes, such as `pH + site`."),
    "condition": Option(Formula | None, None, "Terms whose effect is removed first."),
    "select": Option(Select | None, None, "Choose among the formula's terms, by forward selection."),
}
_SAMPLES = ("samples", "axes", "sample_contributions", "sample_cos2")
_FEATURES = ("features", "feature_contributions", "feature_cos2")
_CONSTRAINTS = ("fitted", "centroids", "arrows", "biplot", "regression", "vif", "partition")
_PLS_MODEL = ("vip", "weights", "rotations", "coefficients")
_HELD_OUT = ("cv_scores", "predictions", "validation", "permutations")
_SELECTION = ("global_test", "selection", "candidates")
_constrained = partial(
    OrdinationMethod,
    uses=("samples", "design", "seed"),
    check="inference.checks:check_constrained",
    writes=_SAMPLES + _FEATURES,
    may_write=_CONSTRAINTS + _SELECTION,
    report="report.by_method.constrained",
)

ORDINATIONS = by_name(
    OrdinationMethod(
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
        acronym="PCA",
        traits=Traits("principal", "loadings"),
        prefixes=("", "PC"),
        writes=_SAMPLES + _FEATURES,
    ),
    OrdinationMethod(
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
        acronym="sparse PCA",
        traits=Traits("fitted", "loadings"),
        check="ordination.sparse_pca:check",
        writes=("samples", "axes", "features"),
        cost=Cost(dense=True),
    ),
    OrdinationMethod(
        "ca",
        "correspondence analysis",
        "ordination.unconstrained:ca",
        "Correspondence analysis (CA) orders samples and features together, "
        "and preserves chi-square distances between their profiles.",
        in_r="vegan::cca(x)",
        references=("hill1974",),
        needs_abundances=True,
        options=_AXES,
        acronym="CA",
        traits=Traits("principal", "profiles"),
        prefixes=("", "CA"),
        writes=_SAMPLES + _FEATURES,
    ),
    OrdinationMethod(
        "dca",
        "detrended correspondence analysis",
        "ordination.dca:dca",
        "Detrended correspondence analysis (DCA) removes the arch from correspondence analysis by segments, "
        "and rescales the axes to standard deviations of species turnover.",
        in_r="vegan::decorana(x)",
        references=("hill1980",),
        needs_abundances=True,
        options={"axes": Option(Count, 4, "How many axes to fit.")},
        acronym="DCA",
        traits=Traits("turnover", "optima"),
        writes=("samples", "axes", "features"),
        cost=Cost(dense=True),
    ),
    OrdinationMethod(
        "pcoa",
        "principal coordinates analysis",
        "ordination.unconstrained:pcoa",
        "Principal coordinates analysis (PCoA) places the samples so that the distances between them "
        "approximate their dissimilarities.",
        in_r="cmdscale(d, eig = TRUE)",
        references=("gower1966",),
        inputs=("distance",),
        options={**_AXES, **_CORRECTION},
        uses=("table",),
        acronym="PCoA",
        traits=Traits("principal"),
        prefixes=("", "PCo"),
        writes=_SAMPLES,
        may_write=("features",),
        cost=Cost(matrices=0.5),
    ),
    OrdinationMethod(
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
        uses=("table", "seed"),
        acronym="NMDS",
        traits=Traits("ranks"),
        check="ordination.nmds:check",
        writes=("samples", "sample_stress", "dimensions"),
        may_write=("features",),
        cost=Cost(matrices=7, seconds_per_pair=2e-5, holds_squares=True),
    ),
    _constrained(
        "rda",
        "redundancy analysis",
        "inference.constrained:rda",
        "Redundancy analysis (RDA) is the PCA of what a linear model of the constraints fits to the table.",
        in_r="vegan::rda(x ~ formula + Condition(condition))",
        references=("rao1964", "peresneto2006"),
        options={**_MODEL, **_AXES, **_SCALE},
        acronym="RDA",
        traits=Traits("principal", "loadings", constrained=True),
        prefixes=("RDA", "PC"),
    ),
    _constrained(
        "cca",
        "canonical correspondence analysis",
        "inference.constrained:cca",
        "Canonical correspondence analysis (CCA) is a correspondence analysis "
        "whose axes are linear combinations of the constraints.",
        in_r="vegan::cca(x ~ formula + Condition(condition))",
        references=("terbraak1986", "peresneto2006"),
        needs_abundances=True,
        options={**_MODEL, **_AXES},
        acronym="CCA",
        traits=Traits("principal", "profiles", constrained=True),
        prefixes=("CCA", "CA"),
    ),
    _constrained(
        "dbrda",
        "distance-based redundancy analysis",
        "inference.constrained:dbrda",
        "Distance-based redundancy analysis (dbRDA) finds the principal coordinates of the part of the "
        "dissimilarities that the constraints explain, negative eigenvalues included.",
        in_r="vegan::dbrda(d ~ formula + Condition(condition))",
        references=("mcardle2001", "peresneto2006"),
        inputs=("distance",),
        options={**_MODEL, **_AXES, **_CORRECTION},
        uses=("samples", "table", "design", "seed"),
        acronym="dbRDA",
        traits=Traits("principal", constrained=True),
        prefixes=("dbRDA", "PCo"),
        writes=_SAMPLES,
        may_write=("features", *_CONSTRAINTS, *_SELECTION),
        cost=Cost(matrices=0.5),
    ),
    OrdinationMethod(
        "prc",
        "principal response curves",
        "inference.prc:prc",
        "Principal response curves (PRC) show how each treatment differs from the control over time. They "
        "are the axes of a redundancy analysis of the treatment at each time, after the effect of time.",
        in_r="vegan::prc(x, treatment, time)",
        references=("vandenbrink1999",),
        options={
            "treatment": Option(Column, REQUIRED, "A metadata column, whose first level is the control."),
            "time": Option(Column, REQUIRED, "A metadata column: numbers, dates or ordered levels."),
            **_AXES,
            **_SCALE,
            "permutations": Option(Count, 999, "Random permutations for the test of the curves."),
        },
        uses=("samples", "design", "seed"),
        acronym="PRC",
        traits=Traits("principal", "loadings", constrained=True),
        prefixes=("PRC", "PC"),
        check="inference.checks:check_curves",
        writes=(*_SAMPLES, *_FEATURES, *_CONSTRAINTS, "curves", "weights", "test"),
        report="report.by_method.prc",
        draws=("curves",),
    ),
    OrdinationMethod(
        "pls",
        "partial least squares",
        "inference.pls:pls",
        "Partial least squares (PLS) finds the axes of the features that covary most with a response; "
        "classes are coded as 0 and 1 (PLS-DA).",
        in_r='pls::plsr(y ~ x, method = "oscorespls")',
        references=("wold2001",),
        options={
            "response": Option(Column, REQUIRED, "The column to predict: a number, or two or more classes."),
            "axes": Option(Count, 2, "How many axes to fit."),
            **_SCALE,
            "folds": Option(Count, 7, "Folds of the cross-validation; they keep units whole."),
            **{key: TESTS["permanova"].options[key] for key in ("permutations", "missing")},
            "scores": Option(
                ShownScores, "cross_validated", "The scores to draw. Fitted ones separate even pure noise."
            ),
        },
        uses=("samples", "design", "seed"),
        acronym="PLS",
        traits=Traits("fitted", "loadings", supervised=True),
        check="inference.pls:check",
        writes=("samples", "axes", "features", *_PLS_MODEL, *_HELD_OUT),
        cost=Cost(matrices=1, seconds_per_pair=8e-6, dense=True),
        report="report.by_method.pls",
        draws=("vip", "predictions", "permutations"),
    ),
)
