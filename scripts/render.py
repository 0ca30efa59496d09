"""Render a report as HTML or PDF."""

from ordiflow.io.atomic import write_bytes
from ordiflow.pipeline.task import Task, run
from ordiflow.report.build import render


def main(task: Task) -> None:
    report = render(task.folder, task.id.rule, formats=task.params["formats"], **task.look)
    write_bytes(task.output(f"report.{task.id.rule}"), report)


run(main)
