"""The order of ids that signs, ties and random draws follow, whatever the order in the file."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

_DIGITS = re.compile(r"[0-9]+")


def id_order(ids: Iterable[str]) -> NDArray[np.intp]:
    """Positions that sort the ids, with runs of digits read as numbers: s2 comes before s10."""
    keys = [(_DIGITS.sub(lambda run: run[0].zfill(20), text), text) for text in ids]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.intp)
