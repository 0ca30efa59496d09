"""Render a report as HTML or PDF."""

from ordiflow.pipeline.task import Task, run
from ordiflow.report.build import render


def main(task: Task) -> None:
    format, document = task.job.id.rule, task.plan.documents[task.job.id.study]
    render(document, task.folder / "figures", format, task.output(f"report.{format}"), **task.plan.look())
    task.job.id.store.touch()


run(main)
