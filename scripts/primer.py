"""Compose the primer, and draw its figures."""

from ordiflow.io.study import read
from ordiflow.pipeline.task import Task, run
from ordiflow.report.draft import Cover
from ordiflow.report.primer.lessons import primer_blocks
from ordiflow.resources import ROOT


def main(task: Task) -> None:
    worked = read(ROOT / "data" / "worked" / "table.tsv", samples_in="rows").table
    lessons = "Six short lessons on what the axes are, and which choices change the picture."
    task.draw(lambda: (Cover("A primer on ordination", headline=lessons), primer_blocks(worked)))


run(main)
