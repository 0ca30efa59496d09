"""Cluster the samples in one way."""

from ordiflow.pipeline.task import run

run(lambda task: task.run_analysis("clusterings"))
