"""Call Snakemake, and show how far it has got."""

import io
import logging
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, ProgressColumn, Task, TimeElapsedColumn
from rich.text import Text

from ordiflow.model.limits import machine_mb
from ordiflow.pipeline.failures import refusals, without_traceback
from ordiflow.pipeline.layout import JobId
from ordiflow.resources import ROOT

# The workflow holds a lock that the system frees, so Snakemake's own would only be in the way after a kill.
_OPTIONS = ["--nolock", "--rerun-incomplete", "--keep-going", "--scheduler", "greedy"]
# What Snakemake says of any failed job. The Snakefile gives the reason from the job's log.
_NO_NEWS = re.compile(
    "returned non-zero exit|died with <Signals|a job execution failed|At least one job did not"
)
_STOPPING = re.compile("Terminating processes on user request|Will exit after finishing")
Event = dict[str, Any]


def run_snakemake(config: Path, cores: int, options: Sequence[str], console: Console) -> None:
    """With options of the user's, Snakemake speaks for itself; without, a progress bar does."""
    machine = [f"--cores={cores}", f"--resources=mem_mb={machine_mb()}"]
    if options:
        # Of two equal options the later wins. With a profile or an executor, the limits are the user's.
        is_local = not {"--profile", "--executor", "-e"} & {option.split("=")[0] for option in options}
        return _call(config, [*machine * is_local, *with_our_profiles(options)])
    columns = _Description(), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True) as bar:
        overall, rows, say_once = bar.add_task("Steps", total=None), {}, cache(console.print)

        def follow(event: Event) -> None:
            number = event.get("job_id", event.get("jobid"))
            match event.get("event"):
                case "job_info" if event["log"]:
                    job = JobId(event["rule_name"], **event["wildcards"])
                    rows[event["jobid"]] = bar.add_task(f"  {job}", total=1, log=job.log.absolute())
                    if not console.is_terminal:
                        console.print(str(job), style="dim")
                case "job_finished" | "job_error" if number in rows:
                    bar.update(rows[number], visible=False)
                case "progress":
                    bar.update(overall, completed=event["done"], total=event["total"])
                case _ if _STOPPING.match(str(event["msg"])) and not refusals:
                    say_once("Stopping once the running steps have ended. Run again to go on from there.")
                case _ if _is_news(event):
                    console.print(without_traceback(str(event["msg"])))

        _call(config, [*machine, "--quiet", "all"], follow)
    return None if rows else console.print("Nothing to be done: all results are up to date.")


def jobs_to_run(config: Path, *options: str) -> dict[JobId, Event]:
    """What a dry run lists, with all that Snakemake tells of each job."""
    events: list[Event] = []
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(said := io.StringIO()):
            _call(config, ["--cores=1", "--dry-run", *options], events.append)
    except SystemExit:
        raise SystemExit(said.getvalue()) from None
    return {JobId(e["rule_name"], **e["wildcards"]): e for e in events if e.get("event") == "job_info"}


def _call(config: Path, arguments: list[str], listen: Callable[[Event], None] = lambda event: None) -> None:
    """Ends the program if Snakemake fails."""
    from snakemake.cli import main
    from snakemake.logging import logger

    def overhear(record: logging.LogRecord) -> bool:
        listen(vars(record))
        return True

    ours = ["--config", f"file=./{config.name}", "--snakefile", os.fspath(ROOT / "Snakefile"), *_OPTIONS]
    logger.addFilter(overhear)
    with chdir(config.parent):
        _ensure_a_cache()
        try:
            main([*arguments, *ours])
        except SystemExit as end:
            if end.code:
                raise
        finally:
            logger.removeFilter(overhear)
            # The scheduler leaves timers behind, which would hold up our exit for a second.
            for thread in threading.enumerate():
                if isinstance(thread, threading.Timer):
                    thread.cancel()


def _is_news(event: Event) -> bool:
    is_error = event["levelno"] >= logging.ERROR and event.get("event") != "job_error"
    return is_error and not _NO_NEWS.search(str(event["msg"]))


def _ensure_a_cache() -> None:
    """Snakemake cannot start without one. Where the home is read-only, it goes beside the results.

    A Quarto that is installed in the home stays in use.
    """
    usual = user_cache_path("snakemake")
    if not os.access(next(folder for folder in (usual, *usual.parents) if folder.exists()), os.W_OK):
        ours, instead = user_cache_path("ordiflow"), Path(".snakemake", "cache").absolute()
        os.environ["XDG_CACHE_HOME"] = os.fspath(instead)
        if any(ours.glob("quarto-*/installed")) and not os.path.lexists(instead / ours.name):
            instead.mkdir(parents=True, exist_ok=True)
            (instead / ours.name).symlink_to(ours)


def with_our_profiles(options: Sequence[str]) -> Iterator[str]:
    """`--profile slurm` means ours, unless the user has a profile of that name."""
    from snakemake.cli import get_profile_dir

    words = [
        part for text in options for part in (text.split("=", 1) if text.startswith("--profile=") else [text])
    ]
    for before, word in zip(["", *words], words, strict=False):
        if before == "--profile":
            ours, theirs = ROOT / "workflow" / "profiles" / word, get_profile_dir(word)
            # A folder of that name may as well be a project, whose config.yaml is no profile.
            is_theirs = theirs and not re.search(r"^studies\s*:", theirs[1].read_text(), re.MULTILINE)
            word = os.fspath(theirs[0].absolute() if is_theirs else ours if ours.is_dir() else word)
        yield word


class _Description(ProgressColumn):
    """A job's name, and the last line of its log, where long steps say how far they are."""

    max_refresh = 0.5

    def render(self, task: Task) -> Text:
        log: Path | None = task.fields.get("log")
        lines = log.read_text(errors="replace").splitlines() if log and log.exists() else []
        return Text(f"{task.description} {lines[-1][:40] if lines else ''}".rstrip(), no_wrap=True)
