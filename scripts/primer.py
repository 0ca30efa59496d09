"""Compose the primer, and draw its figures."""

from ordiflow.report.primer.lessons import primer_blocks

from ordiflow.io.study import read
from ordiflow.pipeline.task import Task, run
from ordiflow.report.build import draw_blocks
from ordiflow.resources import ROOT


def main(task: Task) -> None:
    worked = read(ROOT / "data" / "worked" / "table.tsv", samples_in="rows").table
    figures, thumbnail = task.folder / "figures", task.plan.thumbnails[task.job.id.study]
    draw_blocks("A primer on ordination", primer_blocks(worked), figures, task.job.id.store, thumbnail)
    task.note_files(figures, thumbnail)


run(main)
