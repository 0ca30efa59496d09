"""The part of a large study that the costly criteria look at."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.model.ids import id_order

# An axis that this many samples cannot tell from noise is too weak to read.
MOST_SAMPLES = 300


def some_samples(ids: pd.Index, most: int) -> NDArray[np.intp]:
    """Their positions, in id order. At random, as every tenth id could be every subject's first visit."""
    return np.asarray(id_order(ids)[np.sort(np.random.default_rng(0).permutation(len(ids))[:most])])
