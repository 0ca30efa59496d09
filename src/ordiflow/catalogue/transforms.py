"""The transforms, and the ways to fill in missing values."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from annotated_types import Ge

from ordiflow.catalogue.method import Cost, Count, Method, Option, by_name


@dataclass(frozen=True, kw_only=True)
class Transform(Method):
    # Its function can learn from a `reference` table, so that a cross-validation can hold samples out.
    learns: bool = False
    # If it gives logarithms.
    log_base: float | None = None
    centres_features: bool = False
    # Each value is relative to its sample's mean, so that a few features that bloom lower all the others.
    centres_samples: bool = False
    # Samples are then compared by composition, so that shared absences count for nothing.
    makes_profiles: bool = False
    # Without making profiles, it allows for how deeply each sample was counted.
    evens_depth: bool = False
    # The name of the Euclidean distance between the samples that it gives, if that has one.
    distance: str = ""


_DENSE = Cost(dense=True)
_profile = partial(Transform, needs_abundances=True, makes_profiles=True)
_log_counts = partial(Transform, needs_abundances=True, evens_depth=True, cost=_DENSE)
_scaling = partial(Transform, takes_gaps=True, learns=True, centres_features=True, cost=_DENSE)
_normalisation = partial(Transform, takes_gaps=True, learns=True, evens_depth=True, cost=_DENSE)
_imputation = partial(Transform, takes_gaps=True, learns=True)
PSEUDOCOUNT = Option(
    Annotated[float, Ge(0)] | None,
    None,
    "Added to every value before taking logarithms: 1 for counts, required for other data with zeros.",
)

TRANSFORMS = by_name(
    _profile(
        "relative",
        "relative abundance",
        "transforms.simple:relative",
        "Each value was divided by its sample's total.",
        'decostand(x, "total")',
    ),
    _profile(
        "hellinger",
        "Hellinger transformation",
        "transforms.simple:hellinger",
        "Values were replaced by the square roots of their shares of the sample's total.",
        'decostand(x, "hellinger")',
        ("legendre2001",),
        distance="Hellinger distance",
    ),
    _profile(
        "chord",
        "chord transformation",
        "transforms.simple:chord",
        "Each sample was scaled to a sum of squares of one.",
        'decostand(x, "normalize")',
        ("legendre2001",),
        distance="chord distance",
    ),
    _profile(
        "chi_square",
        "chi-square transformation",
        "transforms.simple:chi_square",
        "Relative abundances were divided by the square root of each feature's share of the grand total.",
        'decostand(x, "chi.square")',
        ("legendre2001",),
    ),
    Transform(
        "log",
        "natural logarithm",
        "transforms.simple:log",
        "Values were replaced by their natural logarithms.",
        "log(x)",
        takes_gaps=True,
        log_base=math.e,
    ),
    Transform(
        "log2",
        "logarithm to base 2",
        "transforms.simple:log2",
        "Values were replaced by their logarithms to base 2.",
        "log2(x)",
        takes_gaps=True,
        log_base=2,
    ),
    Transform(
        "log10",
        "logarithm to base 10",
        "transforms.simple:log10",
        "Values were replaced by their logarithms to base 10.",
        "log10(x)",
        takes_gaps=True,
        log_base=10,
    ),
    Transform(
        "log1p",
        "log(1 + x) transformation",
        "transforms.simple:log1p",
        "Each value x was replaced by the natural logarithm of 1 + x.",
        "log1p(x)",
        takes_gaps=True,
        log_base=math.e,
    ),
    Transform(
        "sqrt",
        "square-root transformation",
        "transforms.simple:sqrt",
        "Values were replaced by their square roots.",
        "sqrt(x)",
        takes_gaps=True,
    ),
    _profile(
        "wisconsin",
        "Wisconsin double standardisation",
        "transforms.simple:wisconsin",
        "Each feature was divided by its maximum, and then each sample by its total.",
        "wisconsin(x)",
        ("bray1957",),
    ),
    Transform(
        "presence",
        "presence–absence",
        "transforms.simple:presence",
        "Abundances were reduced to presence (1) or absence (0).",
        'decostand(x, "pa")',
    ),
    _scaling(
        "standardize",
        "standardisation",
        "transforms.scaling:standardize",
        "Each feature was centred and divided by its standard deviation.",
        'decostand(x, "standardize")',
    ),
    _scaling(
        "pareto",
        "Pareto scaling",
        "transforms.scaling:pareto",
        "Each feature was centred and divided by the square root of its standard deviation.",
        "scale(x, scale = sqrt(apply(x, 2, sd, na.rm = TRUE)))",
        ("vandenberg2006",),
    ),
    _normalisation(
        "median",
        "median normalisation",
        "transforms.normalise:median",
        "Samples were brought to a common median (by a factor, or for logarithms by a shift).",
        "normalizeMedianValues(t(x))",
    ),
    _normalisation(
        "quantile",
        "quantile normalisation",
        "transforms.normalise:quantile",
        "Samples were given one distribution of values, the mean of their own.",
        "normalizeQuantiles(t(x))",
        ("bolstad2003",),
    ),
    _normalisation(
        "pqn",
        "probabilistic quotient normalisation",
        "transforms.normalise:pqn",
        "Each sample was corrected for its dilution, the median of its ratios to the features' medians.",
        "x / apply(sweep(x, 2, apply(x, 2, median), `/`), 1, median)",
        ("dieterle2006",),
    ),
    _log_counts(
        "clr",
        "centred log-ratio transformation",
        "transforms.simple:clr",
        "Values were replaced by the logarithms of their ratios to the sample's geometric mean, "
        "after adding a pseudocount (1 for counts, unless stated).",
        'decostand(x, "clr", pseudocount = 1)',
        ("aitchison1986",),
        options={"pseudocount": PSEUDOCOUNT},
        log_base=math.e,
        centres_samples=True,
    ),
    Transform(
        "rclr",
        "robust centred log-ratio transformation",
        "transforms.compositional:rclr",
        "Values above zero were replaced by the logarithms of their ratios to their geometric mean in the "
        "sample, and zeros were left as zero.",
        'decostand(x, "rclr", impute = FALSE)',
        ("martino2019",),
        needs_abundances=True,
        log_base=math.e,
        evens_depth=True,
    ),
    Transform(
        "css",
        "cumulative sum scaling",
        "transforms.compositional:css",
        "Each sample was divided by the sum of its counts up to a quantile chosen from the data, and "
        "multiplied by 1,000.",
        "MRcounts(cumNorm(newMRexperiment(t(x))), norm = TRUE)",
        ("paulson2013",),
        needs_abundances=True,
        learns=True,
        evens_depth=True,
    ),
    _log_counts(
        "log_cpm",
        "log counts per million",
        "transforms.log_cpm:log_cpm",
        "Counts were converted to log2 counts per million, with TMM library sizes and a prior count of 2.",
        "cpm(calcNormFactors(DGEList(t(x))), log = TRUE)",
        ("robinson2010",),
        log_base=2,
    ),
    _log_counts(
        "vst",
        "variance-stabilising transformation",
        "transforms.vst:vst",
        "Counts were divided by median-of-ratios size factors and put on a log2-like scale of constant "
        "variance, from a negative binomial dispersion trend fitted blind to the design (a local "
        "regression if no parametric trend fitted). If every feature had a zero, the size factors came from "
        "the counts above zero.",
        "varianceStabilizingTransformation(round(t(x)))",
        ("anders2010", "love2014"),
        log_base=2,
    ),
)

# A summary may hold its options, as {neighbours}.
IMPUTATIONS = by_name(
    _imputation(
        "half_minimum",
        "imputation by half the minimum",
        "transforms.imputation:half_minimum",
        "Missing values were replaced by half of the smallest amount measured for their feature.",
    ),
    _imputation(
        "median",
        "imputation by the median",
        "transforms.imputation:median",
        "Missing values were replaced by the median of their feature.",
    ),
    _imputation(
        "knn",
        "imputation by nearest neighbours",
        "transforms.imputation:knn",
        "Missing values were replaced by the mean of the {neighbours} nearest samples that have a value.",
        references=("troyanskaya2001",),
        options={"neighbours": Option(Count, 5, "For knn: how many samples are averaged.")},
    ),
    _imputation(
        "pca",
        "imputation by iterative PCA",
        "transforms.imputation:pca",
        "Missing values were estimated by regularised iterative PCA of the standardised features, "
        "with {axes} axes.",
        "imputePCA(x, ncp = 2)",
        ("josse2016",),
        options={"axes": Option(Count, 2, "For pca: how many axes the estimates rest on.")},
    ),
)


def transforms_in(history: Iterable[str]) -> list[Transform]:
    """The steps of a table's history that are transforms."""
    return [TRANSFORMS[name] for name in history if name in TRANSFORMS]
