"""The measures: one number for each sample."""

from functools import partial
from typing import Literal

from ordiflow.catalogue.method import REQUIRED, Cost, MeasureMethod, Option, by_name
from ordiflow.model.columns import Column

_ROOT = Option(
    Literal["full_tree", "kept_tips"],
    "full_tree",
    "Count branches up to the root of the whole tree (as QIIME 2), "
    "or to the common ancestor of the table's features (as phyloseq).",
)
_OVER_TIME = {
    "by": Option(Column | list[Column], REQUIRED, "The column, or columns, that a subject's samples share."),
    "order": Option(Column, REQUIRED, "The column that orders them in time."),
    "missing": Option(
        Literal["error", "drop_samples"],
        "error",
        "What to do with samples that lack a value of these, and with subjects that lack their baseline.",
    ),
}
_BASELINE = Option(
    str | float | None,
    None,
    "The value of `order` to compare with, by default its earliest; or `first` for each subject's own first.",
)
_change = partial(MeasureMethod, inputs=("distance",), uses=("samples",), cost=Cost(0.5, seconds_per_pair=0))

MEASURES = by_name(
    MeasureMethod(
        "richness",
        "richness",
        "measures.diversity:richness",
        "The number of features present in the sample.",
        "specnumber(x)",
        ("legendre2012",),
        grows_with_depth=True,
    ),
    MeasureMethod(
        "shannon",
        "Shannon index",
        "measures.diversity:shannon",
        "The entropy −Σ p ln p of the features' shares p, which rises with their number and their evenness.",
        'diversity(x, "shannon")',
        ("shannon1948",),
    ),
    MeasureMethod(
        "simpson",
        "Simpson index",
        "measures.diversity:simpson",
        "The chance 1 − Σ p² that two counts drawn at random belong to different features.",
        'diversity(x, "simpson")',
        ("simpson1949",),
    ),
    MeasureMethod(
        "inverse_simpson",
        "inverse Simpson index",
        "measures.diversity:inverse_simpson",
        "The number 1 / Σ p² of equally common features that would give the same Simpson index.",
        'diversity(x, "invsimpson")',
        ("simpson1949",),
    ),
    MeasureMethod(
        "pielou",
        "Pielou's evenness",
        "measures.diversity:pielou",
        "The Shannon index over the logarithm of richness, which is 1 if all features are equally common.",
        "diversity(x) / log(specnumber(x))",
        ("pielou1966",),
    ),
    MeasureMethod(
        "chao1",
        "Chao1 richness",
        "measures.diversity:chao1",
        "The features seen, plus a bias-corrected estimate of the unseen from those counted once and twice.",
        'estimateR(x)["S.chao1", ]',
        ("chao1987",),
        requires="rarefaction.singletons:require_singletons",
        grows_with_depth=True,
    ),
    MeasureMethod(
        "faith_pd",
        "Faith's phylogenetic diversity",
        "measures.phylogenetic:faith_pd",
        "The total length of the branches that join the sample's features to the root of the tree.",
        "picante::pd(x, tree)",
        ("faith1992",),
        uses=("tree",),
        options={"root": _ROOT},
        grows_with_depth=True,
    ),
    _change(
        "distance_to_baseline",
        "distance to baseline",
        "measures.change:baselines",
        "How far each sample lies from the baseline sample of the same subject.",
        options={**_OVER_TIME, "baseline": _BASELINE},
    ),
    _change(
        "distance_to_previous",
        "distance to the previous sample",
        "measures.change:predecessors",
        "How far each sample lies from the last one before it of the same subject.",
        options=_OVER_TIME,
    ),
)
