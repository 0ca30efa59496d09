"""Gather a study's results and findings."""

from dataclasses import asdict

import pandas as pd

from ordiflow.pipeline.summary import gather
from ordiflow.pipeline.task import Task, run

FORMAT = 1
FINDING_KEYS = ("code", "level", "analysis", "subjects", "message")


def main(task: Task) -> None:
    results = gather(task.plan, task.stored)
    dropped = [
        (name, group.kind, group.step, group.reason) for group in results.excluded for name in group.ids
    ]
    task.write_tables("", {"excluded": pd.DataFrame(dropped, columns=["id", "kind", "step", "reason"])})
    findings = [{key: getattr(finding, key) for key in FINDING_KEYS} for finding in results.findings]
    sizes = {"input": asdict(results.input), "clean": asdict(results.clean)}
    task.write_json({"format": FORMAT, **sizes, "findings": findings}, "summary.json")
    task.keep(results)


run(main)
