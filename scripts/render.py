"""Render a report as HTML or PDF."""

from pathlib import Path

from ordiflow.pipeline.task import Task, run
from ordiflow.report.build import render


def main(task: Task) -> None:
    format, document = task.job.id.rule, task.plan.documents[task.job.id.study]
    look = {key: Path(task.plan.project[key]) for key in ("theme", "logo") if key in task.plan.project}
    render(document, task.folder / "figures", format, task.output(f"report.{format}"), **look)
    task.keep(None)


run(main)
