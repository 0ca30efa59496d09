"""Usage: python -m benchmarks [SUITE...]. Prints Markdown tables; stops if a result is not the peer's."""

import os
import subprocess
import sys
from collections.abc import Iterable
from functools import cache, partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ.setdefault("OMP_NUM_THREADS", "2")

import ordiflow as of
from benchmarks import large, methods, projects
from benchmarks.entries import Entries
from benchmarks.race import Race, header, row, timed
from benchmarks.simulate import global_patterns, simulate

_PROBES = {
    "R": "command -v Rscript",
    "vegan": "Rscript -e 'library(vegan)'",
    "limma": "Rscript -e 'library(limma)'",
    "Striped UniFrac": "command -v ssu",
}


def table(title: str, folder: Path, races: Iterable[Race]) -> None:
    races = [race for race in races if _peers_are_installed(race)]
    job_seconds = projects.as_jobs(folder, {race.work: race.job for race in races if race.job})
    header(title, "Work", "Fastest peer", "Peer, s", "API, s", "Times as fast", "As a job, s")
    for race in races:
        peer, theirs, ours = race.run()
        row(race.work, peer, theirs, ours, theirs / ours, job_seconds.get(race.work, ""))


def python_peers(folder: Path) -> None:
    simulate(2000, 5000).write(folder)
    entries = Entries(folder)
    races = chain(entries.reading(), entries.distances(), entries.leading_axes(), entries.tests())
    table("2,000 × 5,000, 12% non-zero", folder, races)


def r_peers(folder: Path) -> None:
    simulate(1000, 5000).write(folder)
    table("1,000 × 5,000, against R on two processes", folder, Entries(folder).against_r())


def further_methods(folder: Path) -> None:
    for number, (title, races) in enumerate(methods.STUDIES.items()):
        table(title, folder / str(number), races(folder / str(number)))


def clustering(folder: Path) -> None:
    simulate(2000, 5000).write(folder)
    table("Clustering 2,000 samples", folder, Entries(folder).clustering())


def sparse_nmds(folder: Path) -> None:
    header("NMDS of 2,000 × 500, 20 starts", "Non-zero", "Stress", "API, s")
    for filled in 0.12, 0.02, 0.01:
        table = simulate(2000, 500, filled).table
        seconds, fit = timed(partial(of.nmds, of.distance(table, "bray"), starts=20, seed=1))
        row(f"{filled:.0%}", fit.stress, seconds)


def shapes(folder: Path) -> None:
    studies = {
        "Another seed": partial(simulate, 1000, 5000, seed=7),
        "2% non-zero": partial(simulate, 1000, 5000, 0.02),
        "60% non-zero": partial(simulate, 1000, 5000, 0.6),
        "50 × 60,000": partial(simulate, 50, 60_000),
        "20,000 × 30": partial(simulate, 20_000, 30, 0.5),
        "GlobalPatterns": global_patterns,
    }
    ratios: dict[str, dict[str, float]] = {}
    for name, study in studies.items():
        study().write(folder)
        entries = Entries(folder)
        races = chain(entries.reading(), entries.distances())
        # The peers' eigendecomposition and permutations would take an hour on 20,000 samples.
        if len(entries.frame) <= 2000:
            races = chain(races, entries.leading_axes(), entries.tests())
        for race in filter(_peers_are_installed, races):
            _, theirs, ours = race.run()
            ratios.setdefault(race.work, {})[name] = theirs / ours
        print(f"{name} is done.", file=sys.stderr)
    header(
        "Times as fast as the fastest peer on other inputs (1,000 × 5,000 unless stated)", "Work", *studies
    )
    for work, by_study in ratios.items():
        row(work, *(by_study.get(name, "") for name in studies))


def _peers_are_installed(race: Race) -> bool:
    absent = [peer for peer in race.peers if peer in _PROBES and not _works(_PROBES[peer])]
    if absent:
        print(f"Skipping {race.work}: {absent[0]} is not installed.", file=sys.stderr)
    return not absent


@cache
def _works(command: str) -> bool:
    return not subprocess.run(command, shell=True, capture_output=True).returncode


SUITES = {
    "python": python_peers,
    "r": r_peers,
    "clustering": clustering,
    "whole": projects.whole_job,
    "small": projects.small,
    "demo": projects.demo,
    "shapes": shapes,
    "sparse": sparse_nmds,
    "methods": further_methods,
    "large": partial(large.large, samples=10_000),
    "largest": partial(large.large, samples=20_000),
    "limit": large.at_the_limit,
}

for suite in sys.argv[1:] or list(SUITES)[:6]:
    with TemporaryDirectory() as scratch:
        SUITES[suite](Path(scratch))
