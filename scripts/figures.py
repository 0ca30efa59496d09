"""Compose a study's report, and draw its figures."""

from pathlib import Path

from ordiflow.io import store
from ordiflow.pipeline.task import Task, run
from ordiflow.report.compose import compose, cover


def main(task: Task) -> None:
    results = store.load(Path(task.inputs[0]))
    task.draw(lambda: (cover(results), compose(results)))


run(main)
