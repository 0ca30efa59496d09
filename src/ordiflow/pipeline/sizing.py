"""The threads, memory and time that a job asks for. They err high, and each retry doubles the last two."""

import json
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ordiflow.catalogue.kinds import ANALYSES
from ordiflow.catalogue.method import Cost
from ordiflow.catalogue.transforms import TRANSFORMS
from ordiflow.model.limits import LEADING_AXES, MANY_SAMPLES, MOST_SAMPLES_SQUARED

_LIBRARIES_MB, _DRAWING_MB, _LARGE_MB = 600, 1400, 4096
# A sample has values on the branches above its features too, and a place in each permutation of a batch.
_FOR_BRANCHES, _FOR_PERMUTATIONS = 3, 3000
_MOST_THREADS = 8
_AS_LARGE_AS_TEXT = (".tsv", ".csv", ".txt", ".biom")
_SHARE_OF_A_DRAW = 0.1


class Size(NamedTuple):
    threads: int
    mem_mb: int
    runtime: int
    # Of computing, on one core.
    seconds: float = 0


def reading(files: Iterable[str]) -> Size:
    """From the files' sizes. Any other format may be packed ten to one."""
    paths = [path for path in map(Path, files) if path.exists()]
    text = sum(path.stat().st_size * (1 if path.suffix in _AS_LARGE_AS_TEXT else 10) for path in paths)
    return Size(1, _LIBRARIES_MB + _megabytes(3 * text), 10 + math.ceil(text / 2**27))


def computing(extent: Path, settings: Any, cost: Cost) -> Size:
    """`settings` are searched for a method or transform that fills in the zeros of a sparse table."""
    n, features, stored = _read(extent)
    words = set(re.findall(r"\w+", json.dumps(settings)))
    rows = [kind[word] for kind in (TRANSFORMS, *ANALYSES.values()) for word in words & kind.keys()]
    cells = n * features if n <= MANY_SAMPLES or any(row.cost.dense for row in rows) else stored
    if any("tree" in row.uses for row in rows):
        cells = max(cells, min(_FOR_BRANCHES * stored, n * features))
    seconds, numbers = 1e-6 * cells, 10.0 * cells
    if cost.matrices:
        seconds += cost.seconds_per_pair * n * n
        numbers += cost.matrices * n * n + 4 * min(n, MOST_SAMPLES_SQUARED) ** 2 + _FOR_PERMUTATIONS * n
    if isinstance(settings, dict) and "rarefy" in settings:
        # The estimates above are mostly of reading and writing, which are done once.
        seconds *= 1 + settings["rarefy"]["times"] * _SHARE_OF_A_DRAW
        numbers += cost.matrices * n * n
    megabytes = _LIBRARIES_MB + _megabytes(numbers)
    # Short jobs are done sooner side by side. A large one takes the cores, so that two never share a laptop.
    is_heavy = seconds > 15 or megabytes > _LARGE_MB
    return Size(_MOST_THREADS if is_heavy else 1, megabytes, 10 + math.ceil(seconds / 60), seconds)


def drawing(extent: Path) -> Size:
    n, features, _ = _read(extent)
    scores = (n + features) * (min(n, features) if n <= MANY_SAMPLES else LEADING_AXES)
    return Size(1, _LIBRARIES_MB + _DRAWING_MB + _megabytes(6 * scores), 20)


def _read(extent: Path) -> list[int]:
    """Samples, features and stored values. Snakemake asks again once the table is made."""
    return json.loads(extent.read_bytes()) if extent.exists() else [0, 0, 0]


def _megabytes(numbers: float) -> int:
    return math.ceil(8 * numbers / 2**20)
