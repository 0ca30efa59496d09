"""The recipes for tables whose gaps are not zeros: intensities, and plain measurements."""

import numpy as np

from ordiflow.cleaning.steps import clean
from ordiflow.diagnostics.detection import detection
from ordiflow.model.errors import some
from ordiflow.model.study import Study
from ordiflow.pipeline.init.columns import is_number, words_of
from ordiflow.pipeline.init.controls import Controls, pooled_qcs
from ordiflow.pipeline.init.draft import Basis, Draft

# Among so many features most do not change, so that their median tells how much was loaded.
_UNTARGETED = 500
_MOST_RSD = 20
_MOST_MISSING = (0.2, 0.3, 0.5, 0.7)


def intensities(draft: Draft, study: Study) -> Basis:
    _drop_failed_runs(draft, study)
    _keep_steady(draft, study)
    is_untargeted = study.table.shape[1] >= _UNTARGETED
    if is_untargeted:
        steps, why = ["log2", "median"], "Logarithms, with the same median in every sample."
    else:
        steps, why = ["log2"], "Logarithms. If the samples' dilution varies, put `pqn` first."
    fill_gaps(draft, study, *steps, why=why, is_censored=_lie_below_detection(study))
    study = draft.cleaned(study)
    return _add_pca(draft, study, pooled_qcs(study.samples, True), scale=not is_untargeted)


def plain(draft: Draft, study: Study) -> Basis:
    if study.table.has_gaps:
        fill_gaps(draft, study, "standardize", why="On one scale, to find each sample's neighbours.")
    study = draft.cleaned(study)
    return _add_pca(draft, study, pooled_qcs(study.samples), scale=True)


def _add_pca(draft: Draft, study: Study, qcs: Controls | None, *, scale: bool) -> Basis:
    table, reasons = {}, ["Scaled, so that each feature counts alike."] * scale
    if qcs:
        steps, table = [{"drop_samples": qcs.selector}], {"table": "without_qcs"}
        draft.add("tables", "without_qcs", steps, f"The {len(qcs.ids):,} pooled QCs are never tested.")
        study, reasons = clean(study, steps), [*reasons, "The QCs should lie close together."]
    scaled = {"transform": "standardize"} if scale else {}
    draft.add("distances", "euclidean", {"method": "euclidean", **table, **scaled})
    draft.add("ordinations", "pca", {"method": "pca"} | ({"scale": True} if scale else {}), " ".join(reasons))
    return Basis(study, {"method": "rda", **table, **scaled}, table)


def fill_gaps(draft: Draft, study: Study, *transforms: str, why: str = "", is_censored: bool = False) -> None:
    """The transforms come before the imputation, or the largest features would choose the neighbours."""
    table = draft.cleaned(study).table
    missing = 1 - table.known_counts(0) / table.shape[0]
    # Strict, unless that leaves little: with few samples, one gap is a large share.
    most = next((share for share in _MOST_MISSING if np.mean(missing <= share) >= 0.25), _MOST_MISSING[-1])
    if lost := int((missing > most).sum()):
        about = f"{lost:,} of {len(missing):,} features lack more than this share of their values."
        draft.add("clean", "max_missing", most, about)
    if transforms:
        draft.add("clean", "transform", list(transforms), why)
    if missing[missing <= most].any():
        how = "low, since weak features have the most gaps" if is_censored else "from the nearest samples"
        about = f"{missing[missing <= most].mean():.1%} of the values are filled in {how}."
        draft.add("clean", "impute", "half_minimum" if is_censored else "knn", about)


def _lie_below_detection(study: Study) -> bool:
    found = detection(study, study)
    return bool(found and found.with_level and found.with_level[0] <= -0.5)


def _drop_failed_runs(draft: Draft, study: Study) -> None:
    if found := detection(study, draft.cleaned(study)):
        kept = found.samples[found.samples["kept"]]
        if len(failed := kept[kept["failed"]]):
            why = (
                f"{some(failed.index)}: at most {failed['detected'].max():,} features, where the median is "
                f"{kept['detected'].median():,.0f}. A failed run would be nearly all filled in."
            )
            draft.add("clean", "drop_samples", list(failed.index), why)


def _keep_steady(draft: Draft, study: Study) -> None:
    """By the relative standard deviation among the QCs, if the features' metadata hold it."""
    for name, column in study.features.items():
        words = set(words_of(name).split())
        if is_number(column) and "qc" in words and words & {"rsd", "cv"}:
            most = _MOST_RSD if column.median() > 1 else _MOST_RSD / 100
            if (count := int((column <= most).sum())) >= len(column) / 5:
                why = f"The QCs measure {count:,} of {len(column):,} features to within {_MOST_RSD}%."
                draft.add("clean", "keep_features", {name: {"max": most}}, why)
            return
