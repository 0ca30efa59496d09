"""The distances."""

from functools import partial
from typing import Annotated, Literal

from annotated_types import Interval

from ordiflow.catalogue.method import Cost, DistanceMethod, Option, by_name
from ordiflow.catalogue.transforms import PSEUDOCOUNT

# Names that mean different things in different packages, and so are refused.
AMBIGUOUS = {
    "jaccard": "'jaccard' uses abundances in vegan and phyloseq, but only presence in scikit-bio and "
    "QIIME 2. Choose jaccard_quantitative (abundances) or jaccard_binary (presence).",
    "unifrac_weighted": "'unifrac_weighted' is normalised in phyloseq, but not in scikit-bio and QIIME 2. "
    "Choose unifrac_weighted_normalized (from 0 to 1) or unifrac_weighted_raw (in branch lengths).",
}

_ROOT = Option(
    Literal["kept_tips", "full_tree"],
    "kept_tips",
    "Measure from the common ancestor of the table's features (as phyloseq), "
    "or from the root of the whole tree (as QIIME 2).",
)
_ALPHA = Option(
    Annotated[float, Interval(ge=0, le=1)],
    0.5,
    "The weight of abundant lineages, from 0 (none) to 1 (as weighted normalised UniFrac).",
)
_unifrac = partial(DistanceMethod, uses=("tree",), options={"root": _ROOT})

DISTANCES = by_name(
    DistanceMethod(
        "bray",
        "Bray–Curtis dissimilarity",
        "distances.overlap:bray",
        "The summed differences in abundance between two samples, over their summed abundances.",
        'vegdist(x, "bray")',
        ("bray1957",),
        pools_draws=True,
    ),
    DistanceMethod(
        "jaccard_binary",
        "binary Jaccard distance",
        "distances.overlap:jaccard_binary",
        "The share of the features present in either sample that only one of them holds.",
        'vegdist(x, "jaccard", binary = TRUE)',
        ("legendre2012",),
    ),
    DistanceMethod(
        "jaccard_quantitative",
        "quantitative Jaccard (Ružička) distance",
        "distances.overlap:jaccard_quantitative",
        "One minus the sum of each feature's smaller abundance over the sum of its larger one.",
        'vegdist(x, "jaccard")',
        ("legendre2012",),
    ),
    DistanceMethod(
        "sorensen",
        "Sørensen dissimilarity",
        "distances.overlap:sorensen",
        "One minus the number of shared features over the two samples' mean richness.",
        'vegdist(x, "bray", binary = TRUE)',
        ("legendre2012",),
    ),
    DistanceMethod(
        "euclidean",
        "Euclidean distance",
        "distances.euclidean:euclidean",
        "The square root of the summed squared differences between two samples.",
        'vegdist(x, "euclidean")',
        needs_abundances=False,
        pitfalls="distances.pitfalls:euclidean_findings",
    ),
    DistanceMethod(
        "manhattan",
        "Manhattan distance",
        "distances.overlap:manhattan",
        "The summed absolute differences between two samples.",
        'vegdist(x, "manhattan")',
        needs_abundances=False,
    ),
    DistanceMethod(
        "canberra",
        "Canberra distance",
        "distances.overlap:canberra",
        "Each feature's difference over its sum, averaged over the features present in either sample.",
        'vegdist(x, "canberra")',
        ("legendre2012",),
        needs_abundances=False,
    ),
    DistanceMethod(
        "kulczynski",
        "Kulczynski dissimilarity",
        "distances.overlap:kulczynski",
        "One minus the mean share of each sample's abundance that the other sample matches.",
        'vegdist(x, "kulczynski")',
        ("legendre2012",),
    ),
    DistanceMethod(
        "horn",
        "Morisita–Horn dissimilarity",
        "distances.euclidean:horn",
        "The summed squared differences in relative abundance, over both samples' summed squares.",
        'vegdist(x, "horn")',
        ("horn1966",),
    ),
    DistanceMethod(
        "theta_yc",
        "Yue–Clayton θ dissimilarity",
        "distances.euclidean:theta_yc",
        "The summed squared differences in relative abundance, over those plus the summed products.",
        'designdist(decostand(x, "total"), "1 - J / (A + B - J)", "quadratic")',
    ),
    DistanceMethod(
        "jensen_shannon",
        "Jensen–Shannon distance",
        "distances.entropy:jensen_shannon",
        "The square root of the Jensen–Shannon divergence of relative abundances, in natural logarithms.",
        'sqrt(distance(physeq, "jsd"))',
    ),
    DistanceMethod(
        "chi_square",
        "chi-square distance",
        "distances.euclidean:chi_square",
        "The Euclidean distance between relative abundances, with each feature weighted by its rarity.",
        'vegdist(x, "chisq")',
        ("legendre2001",),
    ),
    DistanceMethod(
        "chord",
        "chord distance",
        "distances.euclidean:chord",
        "The Euclidean distance between samples scaled to a sum of squares of one.",
        'vegdist(x, "chord")',
        ("legendre2001",),
    ),
    DistanceMethod(
        "hellinger",
        "Hellinger distance",
        "distances.euclidean:hellinger",
        "The Euclidean distance between the square roots of relative abundances.",
        'vegdist(x, "hellinger")',
        ("legendre2001",),
    ),
    DistanceMethod(
        "aitchison",
        "Aitchison distance",
        "distances.euclidean:aitchison",
        "The Euclidean distance between centred log-ratios.",
        'vegdist(x, "aitchison", pseudocount = 1)',
        ("aitchison1986",),
        options={"pseudocount": PSEUDOCOUNT},
        cost=Cost(matrices=0.5, dense=True),
    ),
    DistanceMethod(
        "robust_aitchison",
        "robust Aitchison distance",
        "distances.completion:robust_aitchison",
        "The Euclidean distance between the centred log-ratios of the values above zero, after a table "
        "with zeros was replaced by its matrix completion of rank 3 (OptSpace).",
        'vegdist(x, "robust.aitchison")',
        ("martino2019", "keshavan2010"),
    ),
    DistanceMethod(
        "correlation",
        "correlation distance",
        "distances.euclidean:correlation",
        "One minus Pearson's correlation between two samples, across the features.",
        "as.dist(1 - cor(t(x)))",
        needs_abundances=False,
        pitfalls="distances.pitfalls:refuse_flat_samples",
    ),
    DistanceMethod(
        "gower",
        "Gower distance",
        "distances.overlap:gower",
        "The mean over the features of the difference as a share of the feature's range, "
        "where a category counts 0 if it is the same and 1 if not, and a feature that either sample lacks "
        "is passed over.",
        'daisy(x, "gower")',
        ("gower1971",),
        needs_abundances=False,
        takes_categories=True,
        takes_gaps=True,
        pitfalls="distances.pitfalls:refuse_strangers",
        cost=Cost(matrices=1, dense=True),
    ),
    _unifrac(
        "unifrac_unweighted",
        "unweighted UniFrac distance",
        "distances.unifrac_unweighted:unweighted",
        "The share of two samples' branch length that leads to the features of only one of them.",
        "UniFrac(physeq, weighted = FALSE)",
        ("lozupone2005",),
    ),
    _unifrac(
        "unifrac_weighted_normalized",
        "weighted normalised UniFrac distance",
        "distances.unifrac_weighted:weighted_normalized",
        "Branch lengths weighted by the difference in relative abundance below them, scaled from 0 to 1.",
        "UniFrac(physeq, weighted = TRUE, normalized = TRUE)",
        ("lozupone2007",),
    ),
    _unifrac(
        "unifrac_weighted_raw",
        "weighted raw UniFrac distance",
        "distances.unifrac_weighted:weighted_raw",
        "The sum of branch lengths weighted by the difference in relative abundance below them.",
        "UniFrac(physeq, weighted = TRUE, normalized = FALSE)",
        ("lozupone2007",),
    ),
    _unifrac(
        "unifrac_generalized",
        "generalised UniFrac distance",
        "distances.unifrac_weighted:generalized",
        "The mean relative difference in abundance along the branches, each weighted by its length "
        "and by its abundance to the power alpha.",
        "GUniFrac(x, tree, alpha = 0.5)",
        ("chen2012",),
        options={"root": _ROOT, "alpha": _ALPHA},
    ),
    DistanceMethod(
        "geographic",
        "geographic distance",
        "distances.geographic:geographic",
        "The straight line between two sites or, for longitude and latitude, the great circle in kilometres.",
        "dist(cbind(x, y))",
        needs_abundances=False,
        inputs=(),
        uses=("samples",),
        check="distances.geographic:check",
    ),
)
