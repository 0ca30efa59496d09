"""Run the planned workflow through Snakemake, and show how far it has got."""

import logging
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext
from pathlib import Path

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    Task,
    TaskID,
    TimeElapsedColumn,
)
from rich.text import Text

from ordiflow.pipeline.plan import JobId, Plan
from ordiflow.resources import ROOT

# Our own lock and receipts replace Snakemake's lock and its prompt about incomplete files.
_OPTIONS = ["--nolock", "--rerun-incomplete", "--keep-going", "--scheduler", "greedy"]


def run_snakemake(plan: Plan, folder: Path, cores: int, options: Sequence[str], console: Console) -> bool:
    """With options of the user's, Snakemake speaks for itself; without, a progress bar does."""
    from snakemake.cli import main

    from ordiflow.pipeline.rules import Jobs

    # Of two equal options the later wins. With a profile or an executor, cores are the user's to limit.
    is_local = not {"--profile", "--executor", "-e"} & {option.split("=")[0] for option in options}
    arguments = [f"--cores={cores}"] if is_local else []
    arguments += _with_our_profiles(options) if options else ["--quiet", "all"]
    arguments += ["--snakefile", os.fspath(ROOT / "Snakefile"), *_OPTIONS]
    with chdir(folder), Jobs.following(plan), nullcontext() if options else _progress(console):
        try:
            main(arguments)
        except SystemExit as end:
            return not end.code
        finally:
            # The scheduler leaves timers behind, which would hold up our exit for a second.
            for thread in threading.enumerate():
                if isinstance(thread, threading.Timer):
                    thread.cancel()
    return True


def _with_our_profiles(options: Sequence[str]) -> Iterator[str]:
    """`--profile slurm` means ours, unless the user has one of that name."""
    from snakemake.cli import get_profile_dir

    words = [
        part for text in options for part in (text.split("=", 1) if text.startswith("--profile=") else [text])
    ]
    for before, word in zip(["", *words], words, strict=False):
        ours = ROOT / "workflow" / "profiles" / word
        if before == "--profile" and Path(word).is_dir():
            yield os.fspath(Path(word).absolute())
        elif before == "--profile" and ours.is_dir() and not get_profile_dir(word):
            yield os.fspath(ours)
        else:
            yield word


class _Description(ProgressColumn):
    """A job's name, and the last line of its log, where long steps say how far they are."""

    max_refresh = 0.5

    def render(self, task: Task) -> Text:
        log: Path | None = task.fields.get("log")
        lines = log.read_text(errors="replace").splitlines() if log and log.exists() else []
        return Text(f"{task.description} {lines[-1][:40] if lines else ''}".rstrip(), no_wrap=True)


@contextmanager
def _progress(console: Console) -> Iterator[None]:
    from snakemake.logging import logger

    bar = Progress(
        _Description(),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
    )
    overall = bar.add_task("Steps", total=None)
    running: dict[int, TaskID] = {}

    def follow(record: logging.LogRecord) -> bool:
        event = vars(record)
        match event.get("event"):
            case "job_info" if event["log"]:
                job = JobId(event["rule_name"], **event["wildcards"])
                running[event["jobid"]] = bar.add_task(f"  {job}", total=1, log=job.log.absolute())
                if not console.is_terminal:
                    console.print(str(job), style="dim")
            case "job_finished" | "job_error" if (
                job_id := event.get("job_id", event.get("jobid"))
            ) in running:
                bar.remove_task(running.pop(job_id))
            case "progress":
                bar.update(overall, completed=event["done"], total=event["total"])
        return True

    logger.addFilter(follow)
    try:
        with bar:
            yield
    finally:
        logger.removeFilter(follow)
