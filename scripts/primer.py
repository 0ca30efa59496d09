"""Compose the primer, and draw its figures."""

from ordiflow.io.study import read
from ordiflow.pipeline.task import Task, run
from ordiflow.report.primer.lessons import primer_blocks
from ordiflow.resources import ROOT


def main(task: Task) -> None:
    worked = read(ROOT / "data" / "worked" / "table.tsv", samples_in="rows").table
    task.draw(lambda: ("A primer on ordination", primer_blocks(worked)))


run(main)
