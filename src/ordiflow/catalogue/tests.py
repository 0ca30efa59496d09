"""The tests, the most direct first: the summary speaks of a term through the first one that tests it."""

from typing import Annotated, Literal

from annotated_types import Ge

from ordiflow.catalogue.method import REQUIRED, Cost, Count, Option, TestMethod, by_name
from ordiflow.model.columns import Column, Formula

_COMMON = {
    "permutations": Option(
        Count, 999, "Random permutations. A design with no more arrangements than this is enumerated exactly."
    ),
    "missing": Option(
        Literal["error", "drop_samples"],
        "error",
        "What to do with samples that lack a value of a term, of the unit or of the blocks.",
    ),
}
_FORMULA = Option(Formula, REQUIRED, "Metadata columns joined by + * : / and parentheses.")
_GROUPS = Option(Formula, REQUIRED, "The category to compare; each of several terms is tested on its own.")
_TERMS = Option(
    Literal["marginal", "sequential"],
    "marginal",
    "Adjust each term for all terms that do not contain it, or for those before it.",
)
_PAIRWISE = Option(bool, False, "Also compare each pair of levels, with Holm's adjustment.")
_CENTER = Option(
    Literal["median", "centroid"] | None, None, "For PERMDISP's F: medians up to 300 samples, else centroids."
)
_AXES = Option(Count, 2, "How many leading axes to use.")

TESTS = by_name(
    TestMethod(
        "permanova",
        "PERMANOVA",
        "inference.permanova:permanova",
        "The variation in the distances was partitioned among the terms, and each term was tested against a "
        "sandwich estimate of its own noise, by permuting the residuals of the model without it.",
        in_r='adonis2(d ~ formula, by = "margin")',
        references=("anderson2001", "mcardle2001", "freedman1983", "anderson2017", "bell2002", "chung2013"),
        inputs=("distance",),
        options={
            "formula": _FORMULA,
            "terms": _TERMS,
            "pairwise": _PAIRWISE,
            "center": _CENTER,
            "sensitivity": Option(
                bool | None, None, "Repeat on the study's other distances; by default up to 2,000 samples."
            ),
            **_COMMON,
        },
        uses=("samples", "design", "seed", "alternatives"),
        share_of="the variation",
        may_write=("dispersion", "spread", "pairwise", "sensitivity", "within_between"),
        report="report.by_method.permanova",
        draws=("distances",),
    ),
    TestMethod(
        "constraints",
        "permutation test of the constraints",
        "inference.constraints:constraints",
        "The constrained ordination was tested as a whole, by term and by axis, by permuting the residuals "
        "of the reduced model.",
        in_r='anova(model), with by = "margin" and by = "axis"',
        references=("legendre2011", "freedman1983", "anderson2017"),
        inputs=("ordination",),
        options={"terms": _TERMS, **_COMMON},
        uses=("data", "samples", "design", "seed"),
        share_of="the variation",
        check="inference.checks:check_constraints",
        may_write=("dispersion", "spread"),
        report="report.by_method.constraints",
        cost=Cost(matrices=2),
    ),
    TestMethod(
        "anosim",
        "ANOSIM",
        "inference.anosim:anosim",
        "The mean ranks of the distances between and within groups were compared by permutation. As unequal "
        "spread alone raises R, p is the larger of that test's and PERMANOVA's.",
        in_r="anosim(d, group)",
        references=("clarke1993",),
        inputs=("distance",),
        options={"formula": _GROUPS, "pairwise": _PAIRWISE, **_COMMON},
        may_write=("pairwise",),
        claim="samples are more alike within than between the levels of {term}",
        statistic="R",
        check="inference.checks:check_groups",
        cost=Cost(matrices=5.5, holds_squares=True),
    ),
    TestMethod(
        "anova",
        "analysis of variance",
        "inference.anova:anova",
        "A linear model was fitted to the values, and each term was tested by permuting the residuals of the "
        "model without it.",
        in_r="car::Anova(lm(response ~ formula))",
        references=("freedman1983",),
        inputs=(),
        options={
            "response": Option(Column, REQUIRED, "A measure, or a numeric column."),
            "formula": _FORMULA,
            "terms": _TERMS,
            "pairwise": _PAIRWISE,
            **_COMMON,
        },
        subject="the values of {response}",
        share_of="the variation",
        check="inference.anova:check_anova",
        writes=("result", "effects"),
        may_write=("pairwise",),
        cost=Cost(matrices=1),
        report="report.by_method.anova",
        draws=("values",),
    ),
    TestMethod(
        "envfit",
        "environmental fitting",
        "inference.envfit:envfit",
        "Each variable was fitted to the sample scores on its own, a number as a direction and a category "
        "as centroids, and its r² was tested by permutation.",
        in_r="envfit(scores ~ formula)",
        references=("legendre2012",),
        inputs=("ordination",),
        options={"formula": _FORMULA, "axes": _AXES, **_COMMON},
        claim="positions on {inputs} follow {term}",
        statistic="r²",
        check="inference.checks:check_variables",
        may_write=("arrows", "centroids"),
        cost=Cost(),
    ),
    TestMethod(
        "pc_regression",
        "regression on principal components",
        "inference.pc_regression:pc_regression",
        "The response was regressed on the leading principal components (logistically for two classes), "
        "and the prediction error was cross-validated with the PCA refitted in each fold.",
        in_r="lm(response ~ prcomp(x)$x[, 1:axes]), or glm(family = binomial)",
        references=("legendre2012",),
        inputs=("ordination",),
        options={
            "response": Option(Column, REQUIRED, "A metadata column: a number, or two classes."),
            "axes": _AXES,
            "folds": Option(Annotated[int, Ge(2)], 10, "Cross-validation folds; a unit is never split."),
            **_COMMON,
        },
        uses=("data", "samples", "design", "seed"),
        claim="the leading principal components are related to {term}",
        share_of="the variation in {term}",
        check="inference.checks:check_response",
        writes=("result", "coefficients", "predictions"),
        report="report.by_method.pc_regression",
        draws=("predictions",),
        cost=Cost(dense=True),
    ),
    TestMethod(
        "per_feature",
        "test of each feature",
        "inference.features.per_feature:per_feature",
        "A linear model was fitted to each feature. Its terms were tested against sandwich estimates of "
        "their noise, moderated across features. The p-values came from the F distribution, and were "
        "adjusted for the false discovery rate within each term.",
        in_r='anova(lm(x[, i] ~ formula)) for F and the effects, and p.adjust(p, "BH")',
        references=("smyth2004", "bell2002", "benjamini1995"),
        options={
            "formula": _FORMULA,
            "terms": _TERMS,
            **_COMMON,
            "permutations": Option(Count | None, None, "Has no effect: p comes from the F distribution."),
        },
        check="inference.features.per_feature:check",
        writes=("result", "features", "effects", "leading"),
        cost=Cost(dense=True),
        report="report.by_method.per_feature",
        draws=("effects", "volcano", "biplot", "first"),
    ),
    TestMethod(
        "indval",
        "indicator analysis",
        "inference.features.indval:indval",
        "Each feature's indicator value, the product of its specificity and its fidelity in its best group, "
        "was tested by permutation, and p-values were adjusted for the false discovery rate.",
        in_r="labdsv::indval(x, group)",
        references=("dufrene1997", "benjamini1995"),
        options={"formula": Option(Formula, REQUIRED, "A category, or the name of a clustering."), **_COMMON},
        uses=("samples", "design", "seed", "clusterings"),
        check="inference.features.indval:check",
        writes=("result", "features", "groups"),
        report="report.by_method.indval",
        draws=("indicators",),
    ),
    TestMethod(
        "permdisp",
        "PERMDISP",
        "inference.permdisp:permdisp",
        "The spread of the groups was compared by permutation, on the full distances.",
        in_r="permutest(betadisper(d, group))",
        references=("anderson2006", "gijbels2013"),
        inputs=("distance",),
        options={"formula": _GROUPS, "center": _CENTER, "pairwise": _PAIRWISE, **_COMMON},
        claim="the levels of {term} differ in spread",
        check="inference.checks:check_groups",
        writes=("result", "spread"),
        may_write=("pairwise",),
    ),
    TestMethod(
        "mantel",
        "Mantel test",
        "inference.mantel:mantel",
        "The correlation between two distance matrices was tested, one-sided, by permuting the samples.",
        in_r="mantel(d, other)",
        references=("mantel1967",),
        inputs=("distances",),
        options={
            "correlation": Option(
                Literal["pearson", "spearman"], "pearson", "Of the values, or their ranks."
            ),
            **_COMMON,
        },
        claim="{inputs} rise together",
        statistic="r",
        cost=Cost(matrices=9, holds_squares=True),
    ),
    TestMethod(
        "procrustes",
        "Procrustes test",
        "inference.procrustes:procrustes",
        "Two ordinations were scaled and turned to fit each other, and their symmetric Procrustes "
        "residual m² was tested by permuting the samples.",
        in_r="protest(first, second)",
        references=("peresneto2001",),
        inputs=("ordinations",),
        options={"axes": _AXES, **_COMMON},
        claim="{inputs} agree",
        statistic="m²",
        writes=("result", "superposition"),
        report="report.by_method.procrustes",
        draws=("procrustes",),
        cost=Cost(),
    ),
    TestMethod(
        "partition",
        "variation partitioning",
        "inference.partition:partition",
        "The adjusted R² of each combination of the sets was split into what each set explains alone and "
        "what sets share, and each set was tested by permuting the residuals of the others.",
        in_r="varpart(x, ~ set1, ~ set2)",
        references=("borcard1992", "peresneto2006"),
        inputs=("table", "distance"),
        options={
            "sets": Option(dict[str, Formula], REQUIRED, "Two to four sets of terms, each under its name."),
            **_COMMON,
        },
        claim="{term} explains variation that no other set does",
        share_of="the variation",
        check="inference.checks:check_sets",
        writes=("result", "fractions"),
        report="report.by_method.partition",
        draws=("fractions",),
        cost=Cost(matrices=2),
    ),
)
