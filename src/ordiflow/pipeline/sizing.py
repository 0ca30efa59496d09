"""The threads, memory and time that a job asks for, from the size of its table."""

import math
from dataclasses import dataclass

from ordiflow.model.limits import LEADING_AXES, MANY_SAMPLES

_LIBRARIES_MB = 600
_MOST_THREADS = 8
_FILL_ZEROS = {"clr", "aitchison", "standardize", "log_cpm", "vst", "dca", "sparse_pca", "gower"}


@dataclass(frozen=True)
class Extent:
    samples: int = 0
    features: int = 0
    # Values held: fewer than samples × features in a sparse table.
    stored: int = 0


def resources(rule: str, method: str, extent: Extent, transforms: list[str]) -> tuple[int, int, int]:
    """Threads, megabytes and minutes. They err high, and each retry doubles the last two."""
    n = extent.samples
    if rule in ("summary", "outliers", "figures", "primer", "html", "pdf", "index"):
        scores = (n + extent.features) * (min(n, extent.features) if n <= MANY_SAMPLES else LEADING_AXES)
        drawing = 0 if rule in ("summary", "outliers", "index") else 1400
        return 1, _LIBRARIES_MB + drawing + _megabytes(6 * scores), 20
    is_dense = n <= MANY_SAMPLES or bool(_FILL_ZEROS & {method, *transforms})
    cells = n * extent.features if is_dense else extent.stored
    on_pairs = rule in ("distance", "test", "audit", "clustering") or method in ("pcoa", "dbrda", "nmds")
    pairs = n * n if on_pairs else 0
    copies = 7 if rule == "ordination" and method == "nmds" else 4 if rule in ("test", "clustering") else 2.5
    seconds = 1e-6 * cells + (8e-5 if (rule, method) == ("ordination", "nmds") else 4e-6) * pairs
    # A short job spends most of its time starting, on one core.
    threads = _MOST_THREADS if rule != "prepare" and seconds > 15 else 1
    return threads, _LIBRARIES_MB + _megabytes(10 * cells + copies * pairs), 10 + math.ceil(seconds / 60)


def _megabytes(numbers: float) -> int:
    return math.ceil(8 * numbers / 2**20)
