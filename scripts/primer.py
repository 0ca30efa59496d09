"""Compose the primer, and draw its figures."""

from ordiflow.io.study import read
from ordiflow.pipeline.task import Task, run
from ordiflow.report.build import draw_blocks
from ordiflow.report.primer.lessons import primer_blocks
from ordiflow.resources import ROOT


def main(task: Task) -> None:
    worked = read(ROOT / "data" / "worked" / "table.tsv", samples_in="rows").table
    figures, thumbnail = task.folder / "figures", task.plan.thumbnails[task.job.id.study]
    blocks = primer_blocks(worked)
    task.written.update(draw_blocks("A primer on ordination", blocks, figures, task.job.id.store, thumbnail))


run(main)
