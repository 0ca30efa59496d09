"""What the reader must know about a clustering."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ordiflow.catalogue.clusterings import CLUSTERINGS
from ordiflow.clustering.agreement import cross_table, rand_indices
from ordiflow.clustering.choice import Choice
from ordiflow.clustering.space import Space, twins
from ordiflow.model.clustering import UNSTABLE, Clustering, Labels
from ordiflow.model.errors import some
from ordiflow.model.findings import Finding


def findings_of(result: Clustering, labels: Labels, choice: Choice, space: Space) -> Iterator[Finding]:
    title, tried = CLUSTERINGS[result.method].title, result.validity.index.max()
    if choice.k == 1 and result.k == 1:
        yield Finding(
            "no_clusters",
            "note",
            f"No distinct clusters were found: of the cuts into 2 to {tried} groups by {title}, none has a "
            "clear gap between every two groups. The samples may form one cloud, a gradient, groups too "
            "small to show their gaps, or more groups than `max_k`. Describe them with an ordination, or "
            "set `k` if you need groups all the same.",
        )
    elif choice.k == 1:
        yield Finding(
            "unseparated_clusters",
            "note",
            f"The {result.k} clusters from {title} are not all separated by clear gaps (mean silhouette "
            f"{_decimal(result.silhouette or 0)}), and no other number from 2 to {tried} would be. "
            "Present them as convenient divisions, not as natural types.",
        )
    elif choice.k == result.k and (agreement := rand_indices(cross_table(labels, choice.labels))[1]) < 0.8:
        other = CLUSTERINGS[result.method].instead
        yield Finding(
            "clusters_miss_gaps",
            "warning",
            f"Real gaps divide the samples into {choice.k} groups, but {title} cuts elsewhere (adjusted "
            f"Rand index {_decimal(agreement)} with those groups). Try `method: {other}`.",
        )
    yield from _unstable(result.clusters, title)
    yield from _identical(space)


def _decimal(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")


def _unstable(clusters: pd.DataFrame, title: str) -> Iterator[Finding]:
    weak = clusters["stability"][clusters["stability"] < UNSTABLE]
    if len(weak):
        yield Finding(
            "unstable_cluster",
            "warning",
            f"Of the {len(clusters)} clusters, {len(weak)} {'is' if len(weak) == 1 else 'are'} unstable: "
            f"when the samples are drawn anew, {title} often does not find cluster {weak.idxmin()} again "
            f"(stability {weak.min():.2f}). Do not interpret a cluster whose stability is below {UNSTABLE}"
            f"{', and try a smaller `k`' * (len(clusters) > 2)}.",
        )


def _identical(space: Space) -> Iterator[Finding]:
    if len(alike := space.samples[np.any(twins(space.distances), axis=0)]):
        yield Finding(
            "identical_samples",
            "note",
            f"{len(alike):,} samples are each identical to another ({some(alike)}), which makes clusters "
            "look tighter. If they are copies, leave them out with `drop_samples`.",
            tuple(alike),
        )
