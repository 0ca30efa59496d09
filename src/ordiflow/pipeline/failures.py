"""After a run: which jobs failed, why, and where their logs are."""

import shutil
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from ordiflow.pipeline.plan import PLAN_FILE, JobId, Plan
from ordiflow.pipeline.receipts import is_done

# A job that meets bad input ends its log with this, then the reason.
BAD_INPUT = "Bad input:"
_TRACEBACK = "Traceback (most recent call last):\n"


@dataclass(frozen=True)
class Failure:
    job: JobId
    reason: str
    log: Path
    is_bad_input: bool

    def __str__(self) -> str:
        return f"{self.job} failed: {self.reason}\n  Its log is {self.log}"


def failures(plan: Plan, folder: Path) -> list[Failure]:
    """Of the last run, which began by saving the plan."""
    logs = {job.id: folder / job.id.log for job in plan.jobs if not is_done(job, folder)}
    began = (folder / PLAN_FILE).stat().st_mtime_ns
    return [
        _failure(job, log) for job, log in logs.items() if log.exists() and log.stat().st_mtime_ns >= began
    ]


def is_disk_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < 2**20


def _failure(job: JobId, log: Path) -> Failure:
    text = log.read_text(errors="replace")
    if BAD_INPUT in text:
        return Failure(job, text.partition(BAD_INPUT)[2].strip(), log, True)
    if "KeyboardInterrupt" in text:
        return Failure(job, "it was interrupted. Run again to go on from here.", log, False)
    if is_disk_full(log):
        return Failure(job, "the disk is full.", log, False)
    if _TRACEBACK in text:
        lines = text.rpartition(_TRACEBACK)[2].splitlines()
        error = list(dropwhile(lambda line: line.startswith(" "), lines))
        return Failure(job, "\n  ".join(error[:12]), log, False)
    return Failure(job, "it was stopped from outside, perhaps for want of memory or time.", log, False)
