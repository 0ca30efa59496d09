"""One piece of work, timed on both sides, with the results compared."""

import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Timed = tuple[float, Any]


def timed(work: Callable[[], Any]) -> Timed:
    """The best of up to five runs, as many as fit in three seconds; both sides get the same treatment."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 3:
        # Let the BLAS threads of the run before fall asleep.
        time.sleep(0.15)
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def in_r(folder: Path, task: str, script: str = "peers.R") -> Timed:
    command = ["Rscript", Path(__file__).with_name(script), folder, task]
    seconds, value = subprocess.check_output(command, text=True).split()[-2:]
    return float(seconds), float(value)


def equal(ours: Any, theirs: Any, rtol: float = 1e-8) -> bool:
    """Of over four million values, an evenly spaced sample is compared."""
    step = 1 + np.size(ours) // 2**22
    return bool(np.allclose(np.ravel(ours)[::step], np.ravel(theirs)[::step], rtol=rtol, atol=1e-12))


def no_higher(ours: float, theirs: float) -> bool:
    return ours <= theirs + 1e-6


@dataclass(frozen=True)
class Race:
    work: str
    ours: Callable[[], Any]
    # What to compare of our result.
    value: Callable[[Any], Any]
    peers: dict[str, Callable[[], Timed]]
    # The same work as a job of the workflow: its rule, and its entry in the config.
    job: tuple[str, dict[str, Any]] | None = None
    agree: Callable[[Any, Any], bool] = equal

    def run(self) -> tuple[str, float, float]:
        """The fastest peer, its seconds, and ours."""
        seconds, result = timed(self.ours)
        theirs = {name: peer() for name, peer in self.peers.items()}
        for name, (_, value) in theirs.items():
            if not self.agree(self.value(result), value):
                raise SystemExit(f"{self.work}: ours is {self.value(result)}, but {name} gives {value}")
        fastest = min(theirs, key=lambda name: theirs[name][0])
        return fastest, theirs[fastest][0], seconds


def header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )
