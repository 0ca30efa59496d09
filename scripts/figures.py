"""Compose a study's report, and draw its figures."""

from ordiflow.pipeline.task import Task, run
from ordiflow.report.build import draw


def main(task: Task) -> None:
    figures, thumbnail = task.folder / "figures", task.plan.thumbnails[task.job.id.study]
    task.written.update(draw(task.stored.result("summary"), figures, task.job.id.store, thumbnail))


run(main)
