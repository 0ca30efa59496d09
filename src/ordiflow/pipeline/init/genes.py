"""The recipes for gene expression."""

from typing import Any

import numpy as np

from ordiflow.model.errors import InputError
from ordiflow.model.study import Study
from ordiflow.pipeline.init.draft import Basis, Draft
from ordiflow.pipeline.init.measurements import fill_gaps
from ordiflow.transforms.apply import transform


def reads(draft: Draft, study: Study) -> Basis:
    samples = min(3, max(1, study.table.shape[0] // 2))
    if np.any((study.table.values > 9).sum(axis=0) >= samples):
        why = "Genes with so few reads hold little but noise."
        draft.add("clean", "min_count", {"above": 9, "in_samples": samples}, why)
    name = "vst"
    why = "As in DESeq2's plot: correct for depth, stabilise the variance, keep the most variable genes."
    try:
        transform(draft.cleaned(study).table, name)
    except InputError:
        name = "log_cpm"
        why = "vst cannot be fitted to these counts, so they are logged as counts per million."
    # Effects are then log₂ fold changes, which vst would shrink in genes with few reads.
    return _of_genes(draft, study, name, [{"transform": name}], 500, why, {"transform": "log_cpm"})


def cells(draft: Draft, study: Study) -> Basis:
    draft.add("clean", "min_prevalence", 3, "Keep genes that are found in three cells or more.")
    why = "Square roots of proportions correct for depth, and keep the table sparse."
    return _of_genes(draft, study, "variable", [{"transform": "hellinger"}], 2000, why, None)


def expression(draft: Draft, study: Study) -> Basis:
    why = "These are not raw counts, so they are only logged. If you have the counts, start from those."
    return _of_genes(draft, study, "logged", [{"transform": "log1p"}], 2000, why, {"transform": "log1p"})


def log_expression(draft: Draft, study: Study) -> Basis:
    fill_gaps(draft, study)
    why = "The values seem normalised and on one scale already, so they are neither transformed nor scaled."
    return _of_genes(draft, study, "variable", [], 2000, why, {})


def _of_genes(
    draft: Draft,
    study: Study,
    name: str,
    steps: list[dict[str, Any]],
    top: int,
    why: str,
    each_gene: dict[str, Any] | None,
) -> Basis:
    study = draft.cleaned(study)
    table = {}
    if steps := [*steps, {"most_variable": top}] if study.table.shape[1] > top else steps:
        draft.add("tables", name, steps, why)
        table, why = {"table": name}, ""
    draft.add("distances", "euclidean", {"method": "euclidean", **table})
    draft.add("ordinations", "pca", {"method": "pca", **table}, why)
    return Basis(study, {"method": "rda", **table}, each_gene)
