"""Sizes at which the defaults change, or input is refused."""

import os

from ordiflow.model.errors import InputError

# Above this many samples, an ordination holds its leading axes only, and costly extras run on request.
MANY_SAMPLES = 2000
LEADING_AXES = 10
# Above this many, a distance matrix is written as text only on request.
MOST_SAMPLES_WRITTEN = 1000
# Scores of more cells than this are written for the leading axes only, unless `axes` asks for more.
MOST_SCORES_WRITTEN = 250_000
# The diagnostics search this many axes, so a run stores the features' scores on as many.
SEARCHED_AXES = 25
# Up to this many samples, a square matrix is quicker than the condensed form, and takes under 70 MiB.
MOST_SAMPLES_SQUARED = 3000
# Above this many, a square matrix passes 3 GiB, and a method is refused if its own do not fit in memory.
MOST_SAMPLES_IN_SQUARES = 20_000
# Above this many, distances are refused: the pairs alone would pass 9 GiB.
MOST_SAMPLES_COMPARED = 50_000
# A table's largest value lies between this and its inverse, so that sums of fourth powers fit in a double.
LARGEST_SCALE = 1e50


def require_scale(largest: float, source: str) -> None:
    if largest and not 1 / LARGEST_SCALE <= largest <= LARGEST_SCALE:
        raise InputError(
            f"{source}: the largest value has a size of {largest:.3g}, too "
            f"{'large' if largest > 1 else 'small'} to compute with: it must be between "
            f"{1 / LARGEST_SCALE:g} and {LARGEST_SCALE:g}. Correct it, or give the values in another unit."
        )


def machine_mb() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2**20


def require_memory(samples: int, matrices: float, method: str) -> None:
    needed, here = matrices * samples**2 / 2**27, machine_mb() / 2**10
    if samples > MOST_SAMPLES_IN_SQUARES and needed > here:
        raise InputError(
            f"{method} holds matrices of samples by samples. With {samples:,} samples they would take about "
            f"{needed:.0f} GiB, and this machine has {here:.0f}. Use a larger machine, split the study with "
            "`split_by`, or use pcoa and permanova, which need far less."
        )
