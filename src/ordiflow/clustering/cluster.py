"""Clustering, with the evidence on how many clusters there are and how good they are."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ordiflow.catalogue.clusterings import CLUSTERINGS
from ordiflow.catalogue.method import code
from ordiflow.clustering import indices
from ordiflow.clustering.agreement import agreement_with, stability
from ordiflow.clustering.checks import require_clusterable
from ordiflow.clustering.choice import choose
from ordiflow.clustering.hierarchy import Hierarchy, ward
from ordiflow.clustering.markers import describe
from ordiflow.clustering.methods import partitions
from ordiflow.clustering.space import Space, count_distinct, space_of
from ordiflow.clustering.weaknesses import findings_of
from ordiflow.formula import metadata_for
from ordiflow.model.clustering import Clustering, Dendrogram, Labels
from ordiflow.model.design import Design
from ordiflow.model.distances import DistancesLike, as_distances
from ordiflow.model.errors import InputError
from ordiflow.model.limits import MANY_SAMPLES
from ordiflow.model.ordination import Ordination
from ordiflow.model.table import TableLike, as_table

_STARTS = 10


def cluster(
    data: "DistancesLike | Ordination",
    method: str = "ward",
    *,
    k: int | None = None,
    max_k: int = 10,
    axes: int | None = None,
    resample: bool | None = None,
    table: "TableLike | None" = None,
    samples: pd.DataFrame | None = None,
    design: Design | None = None,
    seed: int = 1,
) -> Clustering:
    """Cluster the samples, and say how many clusters the data support.

    Parameters
    ----------
    data, axes
        Distances; or an ordination, and how many of its leading axes to use.
    method
        `ward`, `average`, `complete`, `single`, `divisive`, `kmeans` or `pam`.
    k, max_k
        The number of clusters. Without `k` it is chosen up to `max_k`, and is 1 unless real gaps separate
        them.
    resample, seed
        Whether to run the checks that resample: by default, up to 2,000 samples.
    table
        Adds the features that mark each cluster.
    samples, design
        Add the agreement with each category of the metadata, and the units that resampling keeps whole.

    Returns
    -------
    Clustering
        `.labels` has each sample's cluster, `.validity` the indices for each k, and `.supported_k` the k that
        the data support.

    Example
    -------
    >>> of.cluster(bray, "average", k=3, resample=False).labels
    """
    data = data if isinstance(data, Ordination) else as_distances(data)
    ids = data.samples.index if isinstance(data, Ordination) else data.samples
    require_clusterable(method, len(ids), k, max_k)
    row = CLUSTERINGS[method]
    space = space_of(data, axes, euclidean=row.euclidean)
    metadata = pd.DataFrame(index=space.samples) if samples is None else metadata_for(samples, space.samples)
    references, resamples = _effort(len(ids), resample)
    for_fit, for_choice, for_gap, for_stability = np.random.default_rng(seed).spawn(4)

    tree, cuts = _fit(space, method, _range_of_k(space, k, max_k), for_fit)
    choice = choose(
        space, cuts, tree if tree and code(row.tree) is ward else ward(space.distances), for_choice
    )
    by_k = pd.DataFrame(
        dict(zip(cuts, indices.silhouettes(space, list(cuts.values())), strict=True)), space.samples
    )
    wanted = choice.k if k is None else int(k)
    labels = cuts.get(wanted, np.zeros(len(ids), dtype=np.intp))
    widths = by_k[wanted].rename("silhouette") if wanted > 1 else None

    clusters = _clusters(space, labels, widths)
    if wanted > 1 and resamples:
        units = (design or Design()).unit_codes(metadata)
        clusters["stability"] = stability(
            space.distances, method, labels, units, for_stability.spawn(resamples)
        )
    figures = code(row.figures)(space, labels, clusters["medoid"].tolist(), tree) if row.figures else {}
    result = Clustering(
        method=method,
        parameters={"k": k, "max_k": max_k, "axes": axes, "references": references, "resamples": resamples},
        k=len(clusters),
        labels=pd.Series(labels + 1, space.samples, name="cluster")[ids],
        validity=_validity(space, method, cuts, by_k, for_gap.spawn(references)).assign(
            separation=choice.separation
        ),
        supported_k=choice.k,
        clusters=clusters,
        silhouettes=None if widths is None else widths[ids],
        dendrogram=_dendrogram(space, tree) if tree else None,
        statistics={"coordinates": space.points.shape[1], **figures},
        agreement=agreement_with(labels, metadata) if wanted > 1 else {},
        features=None if table is None else describe(as_table(table), space.samples, labels),
    )
    return replace(result, findings=tuple(findings_of(result, labels, choice, space)))


def _effort(n: int, resample: bool | None) -> tuple[int, int]:
    """How many reference clouds and bootstrap samples. In a large study each varies little, so few do."""
    if not (n <= MANY_SAMPLES if resample is None else resample):
        return 0, 0
    return min(max(5000 // n, 4), 50), min(max(20_000 // n, 20), 100)


def _range_of_k(space: Space, k: int | None, max_k: int) -> list[int]:
    n, distinct = len(space.samples), count_distinct(space.distances)
    if distinct < max(k or 2, 2):
        raise InputError(
            f"the {n:,} samples cannot make {max(k or 2, 2)} clusters, since identical ones leave only "
            f"{distinct:,} that differ. Lower k, or check the table and its filters."
        )
    return sorted({*range(2, min(max_k, distinct, n - 1) + 1), max(int(k or 2), 2)})


def _fit(
    space: Space, method: str, ks: list[int], rng: np.random.Generator
) -> tuple[Hierarchy | None, dict[int, Labels]]:
    """The tree, if the method grows one, and a partition for each k, numbered in order of appearance."""
    if CLUSTERINGS[method].partitions:
        tree, cuts = None, partitions(space.distances, method, ks, rng, starts=_STARTS)
    else:
        tree = code(CLUSTERINGS[method].tree)(space.distances, len(space.samples))
        cuts = [tree.cut(k) for k in ks]
    return tree, {k: pd.factorize(labels)[0] for k, labels in zip(ks, cuts, strict=True)}


def _dendrogram(space: Space, tree: Hierarchy) -> Dendrogram:
    return Dendrogram(space.samples[tree.leaves], tree.heights, tree.cophenetic_correlation(space.distances))


def _clusters(space: Space, labels: Labels, widths: pd.Series | None) -> pd.DataFrame:
    members = indices.memberships(labels)
    to_own = np.where(members > 0, space.totals(members), np.inf)
    medoids = (to_own <= to_own.min(axis=0) * (1 + 1e-11)).argmax(axis=0)
    columns = {
        "size": np.bincount(labels),
        "medoid": space.samples[medoids],
        "silhouette": np.nan if widths is None else widths.groupby(labels).mean().to_numpy(),
        "stability": np.nan,
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(1, len(medoids) + 1, name="cluster"))


def _validity(
    space: Space,
    method: str,
    cuts: Mapping[int, Labels],
    widths: pd.DataFrame,
    rngs: list[np.random.Generator],
) -> pd.DataFrame:
    ks = list(cuts)
    within = indices.within_squares(space.points, list(cuts.values()))
    validity = pd.DataFrame(index=pd.Index([1, *ks], name="k"))
    validity["silhouette"] = widths.mean()
    validity["calinski_harabasz"] = pd.Series(indices.calinski_harabasz(within, ks, len(space.samples)), ks)
    validity["gap"] = validity["gap_se"] = np.nan
    if rngs:
        validity["gap"], validity["gap_se"] = indices.gap_statistic(
            space.points, within, lambda cloud, rng: partitions(cloud, method, ks, rng, starts=2), rngs
        )
    return validity
