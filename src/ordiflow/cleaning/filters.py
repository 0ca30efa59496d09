"""The steps that only drop samples or features. Each takes a study and its setting in the config."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.cleaning.dropping import Kind, drop, noting
from ordiflow.cleaning.ranking import centred_squares, largest, occurrences, rounded
from ordiflow.cleaning.selectors import Condition, column_of, conditions_of, matching, never_matched
from ordiflow.model.errors import InputError
from ordiflow.model.findings import Finding
from ordiflow.model.mismatch import explain_mismatch
from ordiflow.model.study import Study


def select(study: Study, selection: Any, *, kind: Kind, keep: bool) -> Study:
    """keep_samples, drop_samples, keep_features and drop_features."""
    step = f"{'keep' if keep else 'drop'}_{kind}s"
    if kind == "sample":
        conditions = conditions_of(selection, study.samples, study.samples_source)
    else:
        conditions = conditions_of(selection, study.features, study.features_source, study.ranks)
    matched, wording = matching(conditions), " and ".join(map(str, conditions))
    if keep and not matched.any():
        raise InputError(f"there is no {kind} whose {wording}. {_hint(study, conditions)}")
    study = noting(study, *_slips(study, step, kind, conditions))
    dropped = ~matched if keep else matched
    if kind == "sample" and not any(c.name == "id" or "missing" in c.tests for c in conditions):
        # Nothing is known of these, and a misspelled id must not pass for a sample of another kind.
        dropped &= ~study.samples.index.isin(study.unmatched)
    if isinstance(selection, Mapping):
        return drop(study, kind, dropped, step, f"kept only if {wording}" if keep else wording)
    return drop(study, kind, dropped, step, "not listed" if keep else "listed")


def _hint(study: Study, conditions: Sequence[Condition]) -> str:
    for condition in conditions:
        if not condition.mask().any():
            absent = condition.absent()
            for earlier in study.excluded if condition.name == "id" else ():
                if gone := set(absent) & set(earlier.ids):
                    return f"'{min(gone)}' was dropped before ({earlier.reason})."
            return condition.hint(absent[0] if absent else "")
    return "Each condition is met, but never all together. Loosen one."


def _slips(study: Study, step: str, kind: Kind, conditions: Sequence[Condition]) -> list[Finding]:
    """Findings for a selection, or a listed value, that matches nothing: in a split study, in any part."""
    gone = {name for earlier in study.excluded if earlier.kind == kind for name in earlier.ids}
    everywhere = [_in_all_parts(study, kind, condition) for condition in conditions]
    findings = []
    for condition, whole in zip(conditions, everywhere, strict=True):
        nowhere = set(whole.absent()) - (gone if condition.name == "id" else set())
        if absent := [name for name in condition.absent() if name in nowhere]:
            findings.append(never_matched(step, condition, absent))
    if findings or matching(conditions).any() or (study.whole and all(c.mask().any() for c in everywhere)):
        return findings
    message = f"{step} dropped nothing: no {kind} is left whose {' and '.join(map(str, conditions))}."
    return [Finding("unmatched_selector", "note", f"{message} Check the step, or remove it.")]


def _in_all_parts(study: Study, kind: Kind, condition: Condition) -> Condition:
    if kind not in study.whole:
        return condition
    ranks = study.ranks if kind == "feature" else ()
    return replace(condition, values=column_of(study.whole[kind], condition.name, "", ranks))


def drop_unmatched(study: Study, which: str) -> Study:
    if which == "samples":
        lacking = study.table.samples.isin(study.unmatched)
        return drop(study, "sample", lacking, "drop_unmatched", "not in the sample metadata")
    if which != "features":
        raise InputError(f"'{which}' is neither samples nor features. Choose one of the two.")
    if study.tree is None:
        raise InputError("the study has no tree to match the features with. Add `tree`, or remove the step.")
    lacking = ~study.table.features.isin(study.tree.tips.index)
    if lacking.all():
        mismatch = explain_mismatch(study.table.features, study.tree.tips.index)
        raise InputError(f"{study.tree.source} has none of the features. {mismatch} Correct the ids.")
    return drop(study, "feature", lacking, "drop_unmatched", "not in the tree")


def min_depth(study: Study, depth: float) -> Study:
    study.table.require_abundances("min_depth", allow_empty=True, allow_gaps=True)
    shallow = rounded(study.table.sample_totals()) < rounded(np.array(depth, dtype=float))
    return drop(study, "sample", shallow, "min_depth", f"total is below {depth:,.12g}")


def min_count(study: Study, setting: Mapping[str, float]) -> Study:
    above, wanted = setting.get("above", 0), setting.get("in_samples", 1)
    study.table.require_numbers("min_count", allow_gaps=True)
    rare = np.asarray((study.table.values > above).sum(axis=0)) < wanted
    where = "no sample" if wanted == 1 else f"fewer than {wanted:g} samples"
    return drop(study, "feature", rare, "min_count", f"above {above:,.12g} in {where}")


def min_prevalence(study: Study, prevalence: float) -> Study:
    study.table.require_abundances("min_prevalence", allow_empty=True, allow_gaps=True)
    wanted = math.ceil(round(prevalence * study.table.shape[0] if prevalence < 1 else prevalence, 9))
    rare = occurrences(study.table)[1] < wanted
    return drop(study, "feature", rare, "min_prevalence", f"present in fewer than {wanted:,} samples")


def max_missing(study: Study, setting: float | Mapping[str, Any]) -> Study:
    given: Mapping[str, Any] = setting if isinstance(setting, Mapping) else {"share": setting}
    share, by = given.get("share"), given.get("in_any")
    if share is None or not 0 <= share <= 1:
        raise InputError(f"it takes a share from 0 to 1, such as 0.2 for 20%, not {share}.")
    groups = np.zeros(len(study.samples))
    if by is not None:
        groups = pd.factorize(column_of(study.samples, by, study.samples_source))[0]
    kept = np.zeros(study.table.shape[1], dtype=bool)
    for group in np.unique(groups[groups >= 0]):
        part = study.table.take(groups == group)
        kept |= part.shape[0] - part.known_counts(axis=0) <= round(share * part.shape[0], 9)
    reason = f"missing in more than {100 * share:g}% of the samples" + (f" of every {by}" if by else "")
    return drop(study, "feature", ~kept, "max_missing", reason)


def top_features(study: Study, n: int) -> Study:
    study.table.require_numbers("top_features", allow_gaps=True)
    top = largest(study.table.feature_totals(), study.table.features, n)
    return drop(study, "feature", ~top, "top_features", f"not among the {n:,} with the largest totals")


def most_variable(study: Study, n: int) -> Study:
    study.table.require_numbers("most_variable", allow_gaps=True)
    top = largest(centred_squares(study.table), study.table.features, n)
    return drop(study, "feature", ~top, "most_variable", f"not among the {n:,} with the largest variances")


def top_groups(study: Study, setting: Mapping[str, Any]) -> Study:
    by, n = setting["by"], setting["n"]
    groups = column_of(study.features, by, study.features_source, study.ranks)
    totals = pd.Series(study.table.feature_totals(), index=groups.index).groupby(groups, observed=True).sum()
    top = groups.isin(totals.index[largest(totals.to_numpy(), totals.index.astype(str), n)]).to_numpy()
    known = groups.notna().to_numpy()
    study = drop(study, "feature", ~known, "top_groups", f"{by} is missing")
    reason = f"its {by} is not among the {n:,} with the largest totals"
    return drop(study, "feature", ~top[known], "top_groups", reason)
