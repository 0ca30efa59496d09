"""Audit a study's design and labels."""

from ordiflow.inference.audit import audit

from ordiflow.model.design import Design
from ordiflow.pipeline.settings import audit_source, design_of, tested_formulas
from ordiflow.pipeline.task import Task, run


def main(task: Task) -> None:
    stored, source = task.stored, audit_source(task.settings)
    if "ordination" in source:
        positions = stored.result("ordination", source["ordination"], "samples")
    else:
        positions = stored.result("distance", source["distance"]) if source else None
    design = Design(**design_of(task.settings))
    result = audit(stored.prepared("samples"), tested_formulas(task.settings), design, positions)
    task.write_tables("audit", result.tables())
    task.keep(result)


run(main)
