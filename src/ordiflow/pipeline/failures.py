"""After a run: which jobs failed, why, and where their logs are."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from ordiflow.pipeline.plan import JobId, Plan
from ordiflow.pipeline.receipts import is_done

# A failed job's log ends with one of these, then the reason.
BAD_INPUT = "Bad input:"
FAILED = "Failed:"


@dataclass(frozen=True)
class Failure:
    job: JobId
    reason: str
    log: Path
    is_bad_input: bool

    def __str__(self) -> str:
        return f"{self.job} failed: {self.reason}\n  Its log is {self.log}"


def failures(plan: Plan, folder: Path) -> list[Failure]:
    """A run starts by removing the logs of unfinished jobs, so one that has a log was tried."""
    tried = [job for job in plan.jobs if (folder / job.id.log).exists()]
    return [_failure(job.id, folder / job.id.log) for job in tried if not is_done(job, folder)]


def is_disk_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < 2**20


def _failure(job: JobId, log: Path) -> Failure:
    text = "\n" + log.read_text(errors="replace")
    for marker in BAD_INPUT, FAILED:
        if f"\n{marker}" in text:
            reason = text.rpartition(f"\n{marker}")[2].strip()
            return Failure(job, "\n  ".join(reason.splitlines()[:12]), log, marker == BAD_INPUT)
    if is_disk_full(log):
        return Failure(job, "the disk is full.", log, False)
    return Failure(job, "it was stopped from outside, perhaps for want of memory or time.", log, False)
