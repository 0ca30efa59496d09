"""Large studies from BIOM to both reports: the time, the memory of the whole run, and each job's."""

import subprocess
import time
from pathlib import Path

import psutil

from benchmarks.projects import BIN, BRAY, PCOA, PERMANOVA, by_job, configure
from benchmarks.simulate import simulate


def large(folder: Path, samples: int, features: int = 50_000, filled: float = 0.02) -> None:
    simulate(samples, features, filled).write(folder, as_text=False)
    configure(
        folder,
        ["html", "pdf"],
        table="table.biom",
        tree="tree.nwk",
        distances=BRAY | {"unifrac": {"method": "unifrac_weighted_normalized"}},
        ordinations={
            "pcoa": PCOA | {"distance": "unifrac"},
            "pca": {"method": "pca", "transform": "hellinger"},
        },
        tests={"terms": PERMANOVA},
    )
    _report(folder, f"{samples:,} × {features:,} at {filled:.0%}")


def at_the_limit(folder: Path, samples: int = 50_000, features: int = 5000, filled: float = 0.02) -> None:
    """Bray–Curtis, PCoA and PERMANOVA. It needs 10 GiB of disk."""
    simulate(samples, features, filled).write(folder, as_text=False)
    analyses = {"distances": BRAY, "ordinations": {"pcoa": PCOA}, "tests": {"terms": PERMANOVA}}
    configure(folder, ["html", "pdf"], table="table.biom", **analyses)
    _report(folder, f"{samples:,} × {features:,} at {filled:.0%}")


def _report(folder: Path, study: str) -> None:
    check, whole = (_watched(folder, command) for command in ("check", "run"))
    html, pdf = (
        (folder / f"results/study/report.{format}").stat().st_size / 1e6 for format in ("html", "pdf")
    )
    by_job(folder, f"{study}: the check {check}; the run {whole}; HTML {html:.1f} MB, PDF {pdf:.1f} MB")


def _watched(folder: Path, command: str) -> str:
    """Its time, and the most that all its processes held at once, sampled ten times a second."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([BIN / "ordiflow", command], cwd=folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, sum(map(_resident, [process, *process.children(recursive=True)])))
        time.sleep(0.1)
    if process.returncode:
        raise SystemExit(f"`ordiflow {command}` failed.")
    return f"{time.perf_counter() - start:.0f} s and {peak / 2**30:.2f} GiB"


def _resident(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.NoSuchProcess:
        return 0
