"""A phylogeny as flat arrays, so that no depth overflows a stack."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.model.brief import Brief
from ordiflow.model.table import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Tree(Brief):
    """Nodes in postorder: children come before their parent, and the root, whose parent is -1, is last."""

    parents: NDArray[np.int64]
    # The branch above each node; NaN where the file gives no length.
    lengths: Floats
    # Each tip's node, indexed by the tip's name.
    tips: pd.Series
    # False for a tree that UniFrac must first root at its midpoint.
    rooted: bool = True
    source: str = "the tree"
