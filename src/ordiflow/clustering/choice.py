"""How many clusters the data support."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordiflow.clustering.indices import silhouettes
from ordiflow.clustering.methods import partitions
from ordiflow.clustering.separation import Separation, separations
from ordiflow.model.clustering import Labels
from ordiflow.model.table import Floats


@dataclass(frozen=True, eq=False)
class Choice:
    k: int
    # The partition whose gaps decided it.
    labels: Labels
    # By k, of the method's own partitions.
    widths: Mapping[int, Floats]
    separation: pd.Series


def choose(distances: Floats, method: str, own: Mapping[int, Labels], rng: np.random.Generator) -> Choice:
    """The smallest k that gives the most clusters with real gaps between all of them, or else 1.

    Ward's partitions are judged too, lest a method that cuts in the wrong place report no clusters.
    """
    ks, draw = list(own), rng.permutation(len(distances))
    families = [list(own.values())]
    if method != "ward":
        families.append(partitions(distances, "ward", ks, rng, starts=1))
    widths = [silhouettes(distances, family) for family in families]
    judged: list[tuple[int, Labels, Separation]] = []
    for family, each in zip(families, widths, strict=True):
        favourite = int(np.argmax([width.mean().round(11) for width in each]))
        judged += zip(ks, family, separations(distances, family, favourite, draw), strict=True)
    passed = [(found.groups, -k, labels) for k, labels, found in judged if found.score >= 1]
    scores = pd.Series([found.score for *_, found in judged], [k for k, *_ in judged]).groupby(level=0).max()
    own_widths = dict(zip(ks, widths[0], strict=True))
    if not passed:
        return Choice(1, np.zeros_like(draw), own_widths, scores)
    _, minus_k, labels = max(passed, key=lambda candidate: candidate[:2])
    return Choice(-minus_k, labels, own_widths, scores)
