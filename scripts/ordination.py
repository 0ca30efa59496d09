"""Fit one ordination."""

from ordiflow.pipeline.task import run

run(lambda task: task.run_analysis("ordinations"))
