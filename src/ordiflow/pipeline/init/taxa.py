"""The recipes for abundances: amplicons, shotgun profiles, and communities of species."""

from typing import Any

import numpy as np

from ordiflow.cleaning.selectors import conditions_of, matching
from ordiflow.cleaning.steps import FEWEST_SAMPLES, clean
from ordiflow.distances.compute import check
from ordiflow.model.errors import InputError
from ordiflow.model.limits import MANY_SAMPLES
from ordiflow.model.study import Study
from ordiflow.pipeline.init.draft import Basis, Draft

# Two dimensions fit fewer samples perfectly, whatever their distances.
_FEWEST_FOR_NMDS, _MOST_FOR_NMDS = 6, 200
# Each draw costs as much as a whole distance matrix.
_DRAWS = ((300, 100), (MANY_SAMPLES, 10), (np.inf, 1))
_ORGANELLES = {"lineage": {"contains": ["mitochondria", "chloroplast"]}}
_ON_TREE = {"drop_unmatched": "features"}
_WEIGHTED = "unifrac_weighted_normalized"
_ON_BRAY = {"method": "dbrda", "distance": "bray"}
_COMMON: dict[str, Any] = {"min_prevalence": 0.1}


def amplicons(draft: Draft, study: Study) -> Basis:
    if study.ranks and 0 < (count := _count(study, _ORGANELLES)) < study.table.shape[1]:
        draft.add("clean", "drop_features", _ORGANELLES, f"{count:,} features are organelles, not microbes.")
    _drop_off_tree(draft, study)
    totals = draft.cleaned(study).table.sample_totals()
    depth = _rarefying_depth(totals)
    if shallow := int((totals < depth).sum()):
        draft.add("clean", "min_depth", depth, f"{shallow:,} sample(s) have too few reads to compare.")
    study = draft.cleaned(study)
    even: dict[str, Any] = {}
    if totals.max() == depth:
        why = f"Every sample has {depth:,} reads, so there is no need to rarefy."
    else:
        times = next(times for most, times in _DRAWS if len(study.samples) <= most)
        even = {"rarefy": {"depth": depth, "times": times}}
        why = (
            f"Depths run from {totals.min():,.0f} to {totals.max():,.0f}, and distances and diversity would "
            f"follow them. So each is a mean over draws of {depth:,} reads from every sample."
        )
    _add_distances(draft, study, even, why)
    _add_diversity(draft, study, ["richness", "shannon"], even)
    steps = [*_genera(study), _COMMON]
    about = "The taxa that are tested one by one: those in a tenth of the samples or more."
    return Basis(study, _ON_BRAY, {"table": "common", "transform": "clr"}, steps, about)


def profiles(draft: Draft, study: Study) -> Basis:
    _drop_off_tree(draft, study)
    study = draft.cleaned(study)
    why = "These are not counts, so they are made proportions, not rarefied."
    draft.add("tables", "relative", [{"transform": "relative"}], why)
    _add_distances(draft, study, {"table": "relative"}, "")
    _add_diversity(draft, study, ["shannon"], {})
    about = "The features that are tested one by one: those in a tenth of the samples or more."
    steps = [{"transform": "relative"}, _COMMON]
    return Basis(study, _ON_BRAY, {"table": "common", "transform": "sqrt"}, steps, about)


def community(draft: Draft, study: Study) -> Basis:
    _drop_off_tree(draft, study)
    study = draft.cleaned(study)
    why = "Bray–Curtis follows the dominant species. To give the others more weight, add `transform: sqrt`."
    draft.add("distances", "bray", {"method": "bray"}, why)
    why = "The Hellinger transform keeps shared absences from making samples look alike."
    draft.add("ordinations", "pca", {"method": "pca", "transform": "hellinger"}, why)
    if study.table.shape[1] > 1:
        why = "For long gradients. Rare species weigh heavily in it."
        draft.add("ordinations", "ca", {"method": "ca"}, why)
    _add_unifrac(draft, study, {})
    _add_nmds(draft, study)
    return Basis(study, {"method": "rda", "transform": "hellinger"})


def _count(study: Study, selection: Any) -> int:
    return int(matching(conditions_of(selection, study.features, study.features_source, study.ranks)).sum())


def _rarefying_depth(totals: np.ndarray) -> int:
    """That of the shallowest sample which has not plainly failed."""
    median = float(np.median(totals))
    floor = min(max(median / 10, min(1000, median / 2)), np.sort(totals)[-FEWEST_SAMPLES:][0])
    return int(totals[totals >= floor].min())


def _genera(study: Study) -> list[dict[str, Any]]:
    """Only where most of the reads have one."""
    totals = study.table.feature_totals()
    ranks = [rank for rank in study.ranks if rank.lower() == "genus"]
    return [{"aggregate": rank} for rank in ranks if totals @ study.features[rank].notna() > totals.sum() / 2]


def _add_distances(draft: Draft, study: Study, keys: dict[str, Any], why: str) -> None:
    draft.add("distances", "bray", {"method": "bray", **keys}, why)
    draft.add("ordinations", "pcoa_bray", {"method": "pcoa", "distance": "bray"})
    _add_unifrac(draft, study, keys)
    _add_nmds(draft, study)


def _add_diversity(draft: Draft, study: Study, methods: list[str], keys: dict[str, Any]) -> None:
    for method in methods:
        name = f"{method}_of_table" if method in study.samples else method
        draft.add("measures", name, {"method": method, **keys})


def _add_nmds(draft: Draft, study: Study) -> None:
    samples, why = study.table.shape[0], ""
    if samples < _FEWEST_FOR_NMDS:
        why = f"NMDS says nothing about so few as {samples} samples."
    elif samples > _MOST_FOR_NMDS:
        why = f"NMDS of {samples:,} samples takes long, and seldom fits in two dimensions."
    draft.add("ordinations", "nmds", {"method": "nmds", "distance": "bray"}, why, active=not why)


def _drop_off_tree(draft: Draft, study: Study) -> None:
    """Features that the tree lacks leave every analysis, if they hold little."""
    if study.tree is None or not (lacking := ~study.table.features.isin(study.tree.tips.index)).any():
        return
    if (share := study.table.feature_totals()[lacking].sum() / study.table.stored.sum()) <= 0.1:
        why = f"The tree lacks {lacking.sum():,} features, with {share:.1%} of the total."
        draft.add("clean", "drop_unmatched", "features", why)


def _add_unifrac(draft: Draft, study: Study, keys: dict[str, Any]) -> None:
    """With the `table` or `rarefy` of the other distances, less the features that the tree still lacks."""
    if study.tree is None:
        return
    if lacking := (~study.table.features.isin(study.tree.tips.index)).sum():
        steps = [{"rarefy": keys["rarefy"]["depth"]}] if "rarefy" in keys else []
        steps += [step for entry in draft.active("tables") for step in entry.value]
        why = f"The tree lacks {lacking:,} features. They hold much, so only UniFrac goes without them."
        draft.add("tables", "on_tree", [*steps, _ON_TREE], why)
        keys = {"table": "on_tree"}
    try:
        check(clean(study, [_ON_TREE]).table, _WEIGHTED, tree=study.tree)
    except InputError as error:
        draft.add("distances", "unifrac", {"method": _WEIGHTED, **keys}, str(error), active=False)
        return
    why = "Weighted UniFrac follows the abundant lineages, and unweighted UniFrac the rare ones."
    draft.add("distances", "unifrac", {"method": _WEIGHTED, **keys}, why)
    draft.add("distances", "unifrac_unweighted", {"method": "unifrac_unweighted", **keys})
    for name in "unifrac", "unifrac_unweighted":
        draft.add("ordinations", f"pcoa_{name}", {"method": "pcoa", "distance": name})
