"""Proof that a job finished: its key and the files it wrote, recorded last of all.

Snakemake's own records can be lost or deleted, and it would then keep stale results. Receipts lie beside
the results, and travel with them.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ordiflow.io.atomic import PARTIAL, write_text
from ordiflow.pipeline.plan import RESULTS, WORK, Job, JobId, Plan


def is_done(job: Job, folder: Path) -> bool:
    key, files = _read(folder / job.id.receipt)
    return key == job.key and all((folder / file).exists() for file in files)


def begin(job: Job) -> None:
    """From here on the job's files may be a mixture of old and new."""
    _write(job.id.receipt, "", _read(job.id.receipt)[1])


def finish(job: Job, files: Iterable[Path]) -> None:
    written = sorted(map(str, files))
    _remove(set(_read(job.id.receipt)[1]) - set(written))
    _write(job.id.receipt, job.key, written)


def tidy(plan: Plan) -> None:
    """Clear what killed jobs, and those of removed analyses, left behind."""
    planned = {job.id.receipt for job in plan.jobs}
    for study in {job.id.study for job in plan.jobs} - {""}:
        for partial in list((RESULTS / study).glob(f"**/.*{PARTIAL}")):
            partial.unlink()
        for receipt in set((RESULTS / study / WORK).glob("**/*.json")) - planned:
            log = JobId(receipt.relative_to(RESULTS / study / WORK).with_suffix("").as_posix(), study).log
            _remove([*_read(receipt)[1], str(receipt), str(log)])


def _remove(files: Iterable[str]) -> None:
    results = RESULTS.resolve()
    for path in map(Path, files):
        if path.parent.resolve().is_relative_to(results):
            path.unlink(missing_ok=True)
            with suppress(OSError):
                for parent in path.parents[:3]:
                    parent.rmdir()


def _read(receipt: Path) -> tuple[str, list[str]]:
    try:
        content = json.loads(receipt.read_bytes())
        return content["key"], content["files"]
    except (FileNotFoundError, ValueError, KeyError):
        return "", []


def _write(receipt: Path, key: str, files: list[str]) -> None:
    write_text(receipt, json.dumps({"key": key, "files": files}))
