"""Proof that a job finished: its key and the files it wrote, recorded last of all.

Snakemake's own records can be lost or deleted, and it would then keep stale results. Receipts lie beside
the results, and travel with them.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ordiflow.io.atomic import PARTIAL, write_text
from ordiflow.pipeline.plan import RESULTS, WORK, Job, Plan


def is_done(job: Job, folder: Path) -> bool:
    key, files = _read(folder / job.id.receipt)
    return key == job.key and all((folder / file).exists() for file in files)


def begin(job: Job) -> None:
    """From here on the job's files may be a mixture of old and new."""
    _write(job.id.receipt, "", _read(job.id.receipt)[1])


def finish(job: Job, files: Iterable[Path]) -> None:
    written = sorted(map(str, files))
    _remove(set(_read(job.id.receipt)[1]) - set(written), Path())
    _write(job.id.receipt, job.key, written)


def tidy(plan: Plan, folder: Path) -> None:
    """Before a run: make Snakemake redo unfinished jobs, and clear what killed or removed ones left."""
    unfinished = [job for job in plan.jobs if not is_done(job, folder)]
    for job in unfinished:
        (folder / job.id.store).unlink(missing_ok=True)
        (folder / job.id.log).unlink(missing_ok=True)
    planned = {folder / job.id.receipt for job in plan.jobs}
    for study in {job.id.study for job in unfinished}:
        place = folder / RESULTS / study
        for partial in list(place.glob(f"**/.*{PARTIAL}" if study else f".*{PARTIAL}")):
            partial.unlink(missing_ok=True)
        for receipt in set((place / WORK).glob("**/*.json")) - planned if study else ():
            _remove(_read(receipt)[1], folder)
            receipt.unlink()


def _remove(files: Iterable[str], folder: Path) -> None:
    results = (folder / RESULTS).resolve()
    for path in (folder / file for file in files):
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
