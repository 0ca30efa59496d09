"""The tests, and the ordinations that take the metadata, which answer the study's question."""

from typing import Any

from ordiflow.formula import columns_of
from ordiflow.pipeline.init.design import Plan
from ordiflow.pipeline.init.draft import Basis, Draft, Entry
from ordiflow.pipeline.init.nature import Nature

_MOST_PAIRED_LEVELS = 8
_FEWEST_TO_SELECT = 4
_FEWEST_FOR_PLS = 20


def add_tests(draft: Draft, plan: Plan, basis: Basis, nature: Nature) -> None:
    if not plan.formula:
        return
    samples, columns = basis.study.samples, list(columns_of(plan.formula))
    # The keys that every test takes.
    shared: dict[str, Any] = {} if plan.is_in_config else dict(plan.design)
    if samples[columns].isna().any(axis=None):
        shared["missing"] = "drop_samples"
    model = {"formula": plan.formula, **shared}
    is_one_factor = columns == plan.groups and len(columns) == 1
    has_pairs = is_one_factor and 2 < samples[columns[0]].nunique() <= _MOST_PAIRED_LEVELS
    pairs = {"pairwise": True} if has_pairs else {}
    overall = {"method": "permanova", "distance": draft.active("distances")[0].key, **model, **pairs}
    if doubt := plan.question.doubt:
        why = (
            f"{doubt} So this is only a guess. Correct it, and uncomment it with any `design` and `factors`."
        )
        draft.add("tests", "overall", overall, why, active=False)
        return
    is_gradient = not (plan.groups or plan.question.time or shared)
    if is_gradient and (nature is Nature.COMMUNITY or len(columns) >= _FEWEST_TO_SELECT):
        _add_gradients(draft, plan, basis)
        return
    draft.add("tests", "overall", overall, " ".join(plan.about_formula))
    for measure in draft.active("measures"):
        draft.add("tests", measure.key, {"method": "anova", "response": measure.key, **model, **pairs})
    if basis.each_feature is not None:
        if basis.feature_steps:
            draft.add("tables", basis.each_feature["table"], basis.feature_steps, basis.about_features)
        test = {"method": "per_feature", **basis.each_feature, **model}
        draft.add("tests", "features", test, "Which features differ, with the false discovery rate held.")
    if nature is Nature.COMMUNITY and is_one_factor:
        draft.add("tests", "indicators", {"method": "indval", **model}, "The species typical of each group.")
    if nature is Nature.COMMUNITY and not shared:
        _add_curves(draft, plan, basis)
    can_predict = is_one_factor and plan.is_in_config and len(samples) >= _FEWEST_FOR_PLS
    if nature is Nature.INTENSITIES and can_predict:
        pls = {"method": "pls", "response": columns[0], **(basis.each_feature or {}), "scale": True, **shared}
        why = "Can the features predict the group? Judge by Q², not by the picture."
        draft.add("ordinations", "pls", pls, why)


def _add_gradients(draft: Draft, plan: Plan, basis: Basis) -> None:
    assert plan.formula
    name, fit = basis.constrained["method"], basis.constrained | {"formula": plan.formula}
    why = "The part of the variation that these variables explain."
    if len(plan.question.compared) >= _FEWEST_TO_SELECT:
        fit["select"] = "forward"
        why = "So many variables overlap, so a few are chosen. Remove any that cannot be a cause."
    _lead_with(draft, Entry("ordinations", name, fit, why))
    draft.add("tests", "model", {"method": "constraints", "ordination": name})
    if any(entry.key == "space" for entry in draft.active("")):
        sets = {"environment": plan.formula, "space": "MEM"}
        test = basis.constrained | {"method": "partition", "sets": sets}
        why = "Near sites are alike in everything. What do the environment and space each explain alone?"
        why += " Keep only the chosen variables here, or so many will hide any effect." * ("select" in fit)
        draft.add("tests", "shares", test, why, active="select" not in fit)


def _add_curves(draft: Draft, plan: Plan, basis: Basis) -> None:
    """For one treatment of whole units, which were all sampled at the same times."""
    if not (plan.units and plan.order and len(plan.groups) == 1):
        return
    samples, treatment = basis.study.samples, plan.groups[0]
    is_of_units = samples.groupby(plan.units, observed=True)[treatment].nunique().max() == 1
    if is_of_units and samples.groupby(plan.order, observed=True)[treatment].nunique().min() > 1:
        fit = basis.constrained | {"method": "prc", "treatment": treatment, "time": plan.order}
        why = f"Each '{treatment}' against the first. To put the control first, list the levels in `factors`."
        _lead_with(draft, Entry("ordinations", "curves", fit, why))


def _lead_with(draft: Draft, ordination: Entry) -> None:
    """A report opens with its first ordination."""
    draft.entries.insert(0, ordination)
