"""Whole projects, timed through `ordiflow run`."""

import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from benchmarks.entries import THREE_TERMS
from benchmarks.race import header, in_r, row, timed
from benchmarks.simulate import simulate
from ordiflow.parallel import thread_count
from ordiflow.pipeline import forks
from ordiflow.pipeline.layout import JobId
from ordiflow.pipeline.runner import jobs_to_run
from ordiflow.resources import ROOT

BIN = Path(sys.executable).parent
BRAY = {"bray": {"method": "bray"}}
PCOA = {"method": "pcoa", "distance": "bray"}
NMDS = {"method": "nmds", "distance": "bray"}
PERMANOVA = {"method": "permanova", "distance": "bray", "formula": THREE_TERMS}
# A process inherits its parent's peak memory, so a small one launches the job.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def configure(folder: Path, formats: list[str], **study: Any) -> None:
    files = {"table": "table.tsv", "samples": "samples.tsv", "design": {"unit": False}}
    config = {"formats": formats, "studies": {"study": files | {"plot": {"color": "group"}} | study}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))


def run(folder: Path, *arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([BIN / "ordiflow", "run", *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def all_jobs(folder: Path) -> dict[JobId, dict[str, Any]]:
    jobs = jobs_to_run(folder / "config.yaml", "--forceall", f"--cores={thread_count()}")
    return {job: told for job, told in jobs.items() if told["log"]}


def job_cost(folder: Path, job: dict[str, Any]) -> tuple[float, float]:
    """Run a finished job again, alone: seconds from the start of its process, and its peak GiB."""
    command = [sys.executable, "-c", _MEASURE, "bash", "-c", job["shellcmd"]]
    seconds, kibibytes = subprocess.check_output(command, cwd=folder, text=True).split()
    return float(seconds), int(kibibytes) / 2**20


def as_jobs(folder: Path, jobs: dict[str, tuple[str, dict[str, Any]]]) -> dict[str, float]:
    """The seconds that each piece of work takes as a job of one project."""
    sections: dict[str, dict[str, Any]] = defaultdict(dict, distances=dict(BRAY))
    ids = {work: JobId(rule, "study", re.sub(r"\W+", "_", work)) for work, (rule, _) in jobs.items()}
    for work, (rule, entry) in jobs.items():
        sensitivity = {"sensitivity": False} if entry["method"] == "permanova" else {}
        sections[f"{rule}s"][ids[work].name] = entry | sensitivity
    configure(folder, [], tree="tree.nwk", **sections)
    run(folder, "--", *(str(job.store) for job in ids.values()))
    known = all_jobs(folder)
    again = partial(subprocess.run, cwd=folder, check=True)
    with forks.serving():
        commands = {work: ["bash", "-c", known[job]["shellcmd"]] for work, job in ids.items()}
        return {work: timed(partial(again, command))[0] for work, command in commands.items()}


def afresh(folder: Path, times: int = 3) -> float:
    """The best of some runs without results, after one that compiles what is not yet compiled."""
    seconds = []
    for _ in range(1 + times):
        for made in "results", ".snakemake":
            shutil.rmtree(folder / made, ignore_errors=True)
        seconds.append(run(folder))
    return min(seconds[1:])


def whole_job(folder: Path) -> None:
    simulate(1000, 5000).write(folder)
    ordinations = {"pcoa": PCOA | {"axes": 10}, "ca": {"method": "ca", "axes": 10}, "nmds": NMDS}
    configure(folder, [], distances=BRAY, ordinations=ordinations, tests={"terms": PERMANOVA})
    ours, (theirs, _) = afresh(folder), in_r(folder, "whole")
    header("Files to tables, 1,000 × 5,000", "Work", "R with vegan, s", "`ordiflow run`, s", "Times as fast")
    row("Bray–Curtis, PCoA, CA, NMDS, PERMANOVA", theirs, ours, theirs / ours)


def small(folder: Path) -> None:
    simulate(70, 200, 0.3).write(folder)
    analyses = {"distances": BRAY, "ordinations": {"pcoa": PCOA, "nmds": NMDS}, "tests": {"terms": PERMANOVA}}

    def colored(column: str) -> float:
        configure(folder, ["html", "pdf"], **analyses, plot={"color": column})
        return run(folder)

    colored("group")
    runs = {
        "Both reports": afresh(folder),
        "After a change of colour": min(map(colored, ["ph", "group", "moisture"])),
        "Nothing to do": timed(partial(run, folder))[0],
    }
    start_up, _ = timed(lambda: subprocess.run([BIN / "snakemake", "--version"], capture_output=True))
    header("70 samples, four analyses", "Run", "Seconds", f"Times `snakemake --version` ({start_up:.2f} s)")
    for name, seconds in runs.items():
        row(name, seconds, seconds / start_up)


def demo(folder: Path) -> None:
    shutil.copytree(ROOT / "data", folder / "data")
    shutil.copy(ROOT / "config.yaml", folder)
    header("The example project", "Run", "Seconds")
    row("Seven studies and the primer, both formats", afresh(folder, times=1))


def by_job(folder: Path, title: str) -> None:
    header(title, "Job", "Seconds", "Peak GiB", "Declared GiB")
    for job, told in all_jobs(folder).items():
        declared = getattr(told["resources"], "mem_mb", 0) / 1024
        row(f"{job.rule} {job.name}".strip(), *job_cost(folder, told), declared or "")
