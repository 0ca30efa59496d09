"""Run one permutation test."""

from ordiflow.pipeline.task import run

run(lambda task: task.run_analysis("tests"))
