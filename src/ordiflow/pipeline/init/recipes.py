"""The cleaning and the ordinations that suit each kind of data."""

from collections.abc import Callable

import pandas as pd

from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.model.errors import some
from ordiflow.model.limits import LEADING_AXES
from ordiflow.model.study import Study
from ordiflow.pipeline.init import genes, measurements, taxa
from ordiflow.pipeline.init.controls import blanks, possible_blanks
from ordiflow.pipeline.init.draft import Basis, Draft
from ordiflow.pipeline.init.nature import Nature

_FEW_IDS = 10
_WIDE = 300
# Retention-time peptides and RNA spike-ins.
_STANDARDS = ("iRT-", "ERCC-0")
_RECIPES: dict[Nature, Callable[[Draft, Study], Basis]] = {
    Nature.AMPLICONS: taxa.amplicons,
    Nature.PROFILES: taxa.profiles,
    Nature.FUNCTIONS: taxa.profiles,
    Nature.COMMUNITY: taxa.community,
    Nature.READS: genes.reads,
    Nature.CELLS: genes.cells,
    Nature.EXPRESSION: genes.expression,
    Nature.LOG_EXPRESSION: genes.log_expression,
    Nature.INTENSITIES: measurements.intensities,
    Nature.MEASUREMENTS: measurements.plain,
}


def add_exclusions(draft: Draft, study: Study) -> Study:
    """Returns the study without the samples that are no part of it."""
    if lost := study.unmatched:
        why = f"The metadata lack {len(lost):,} of the samples. If their ids are only misspelt, correct them."
        if len(lost) <= _FEW_IDS:
            draft.add("clean", "drop_samples", list(lost), why)
        else:
            draft.add("clean", "drop_unmatched", "samples", f"{why} They are {some(lost)}.")
    if controls := blanks(draft.cleaned(study).samples):
        why = f"{len(controls.ids):,} sample(s) are blanks. To see where they fall, remove this line."
        draft.add("clean", "drop_samples", controls.selector, why)
    rest = draft.cleaned(study)
    if controls := possible_blanks(rest.samples):
        totals = pd.Series(rest.table.sample_totals(), rest.table.samples)
        is_faint = bool(0 <= totals[controls.ids].median() < totals.drop(controls.ids).median() / 2)
        why = f"{len(controls.ids):,} sample(s) are called blank or negative"
        why += ", and hold little." if is_faint else ". Unless they are an untreated group, leave them out:"
        draft.add("clean", "drop_samples", controls.selector, why, active=is_faint)
    return draft.cleaned(study)


def add_recipe(draft: Draft, study: Study, nature: Nature) -> Basis:
    for each in study.findings:
        if each.code.startswith("doubtful_"):
            step = f"drop_{each.code.removeprefix('doubtful_')}s"
            draft.add("clean", step, list(each.subjects), "If these are not abundances:", active=False)
    for prefix in _STANDARDS:
        ids = study.table.features
        count = ids.str.contains(prefix, case=False).sum()
        # The selector ignores case and place, and must catch nothing else.
        if 0 < count == ids.str.contains(rf"\b{prefix}").sum() < len(ids) / 2:
            why = f"{count:,} features are standards, which were added to the samples."
            draft.add("clean", "drop_features", {"id": {"contains": [prefix]}}, why)
    basis = _RECIPES[nature](draft, study)
    _limit_axes(draft, basis.study)
    return basis


def _limit_axes(draft: Draft, study: Study) -> None:
    """All the axes of a large study make large files, and only the first few are ever read."""
    if min(study.table.shape) > 2 * LEADING_AXES and max(study.table.shape) >= _WIDE:
        for entry in draft.active("ordinations"):
            if "axes" in ORDINATIONS[entry.value["method"]].options:
                entry.value["axes"] = LEADING_AXES
