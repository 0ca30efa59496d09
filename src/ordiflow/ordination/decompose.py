"""The principal axes of a cloud, by the cheapest exact route."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ordiflow.model.table import Floats
from ordiflow.ordination.clouds import DENSE_CELLS, Cloud, DistanceCloud, TableCloud
from ordiflow.ordination.squares import symmetric_times
from ordiflow.parallel import map_threads, thread_count

# An eigenvalue of inner products is rounding error below this share of the largest.
NEGLIGIBLE = 1e-10
# Two eigenvalues are equal if they differ by less than this share.
EQUAL = 1e-9
# Inner products square the rounding error, so a table whose eigenvalues span more than this needs an SVD.
_WIDEST_SPAN = 1e5
# Multiplications that a matrix product does while a Lanczos iteration deals with one stored value.
_PER_SPARSE_VALUE, _PER_DENSE_VALUE = 5000, 3000
# Stored values, below which starting threads costs more than they save.
_WORTH_THREADS = 1_000_000


@dataclass(frozen=True, eq=False)
class Axes:
    """Positive sums of squares, largest first, with unit vectors over the samples and the features."""

    values: Floats
    vectors: Floats
    loadings: Floats | None = None
    # All the negative eigenvalues, in falling order, or only the last of them if Lanczos found the axes.
    negative: Floats = field(default_factory=lambda: np.empty(0))

    def leading(self, k: int | None) -> "Axes":
        loadings = None if self.loadings is None else self.loadings[:, :k]
        return Axes(self.values[:k], self.vectors[:, :k], loadings, self.negative)


def decompose(cloud: Cloud, k: int | None = None, *, negative: bool = False) -> Axes:
    """At least the `k` leading axes that exist, or all, with arbitrary signs. `negative` asks for those."""
    if isinstance(cloud, DistanceCloud):
        return _of_distances(cloud, k, negative)
    if cloud.size <= cloud.transposed.size:
        return _of_wide_table(cloud, k)
    axes = _of_wide_table(cloud.transposed, k)
    assert axes.loadings is not None
    return Axes(axes.values, axes.loadings, axes.vectors)


def lanczos_pays(size: int, k: int) -> bool:
    return size > 200 + 15 * k


def eigen(gram: Floats, scale: float = 0.0) -> Axes:
    """All the axes of a matrix of inner products, whose rounding error is relative to at least `scale`."""
    values, vectors = np.linalg.eigh(gram)
    return _clear_of_zero(values[::-1], vectors[:, ::-1], values[::-1], scale)


def _clear_of_zero(values: Floats, vectors: Floats, lowest: Floats, scale: float) -> Axes:
    noise = NEGLIGIBLE * np.abs(values).max(initial=scale)
    count = int((values > noise).sum())
    return Axes(values[:count], vectors[:, :count], negative=lowest[lowest < -noise])


def _of_distances(cloud: DistanceCloud, k: int | None, negative: bool) -> Axes:
    scale = cloud.largest_square
    if k is None or not lanczos_pays(cloud.size, k):
        return eigen(cloud.gram(), scale)
    from ordiflow.ordination.lanczos import extremes

    values, vectors, lowest = extremes(cloud.gram_times, cloud.size, k, lowest=negative)
    return _clear_of_zero(values, vectors, np.array([lowest] if negative else []), scale)


def _of_wide_table(cloud: TableCloud, k: int | None) -> Axes:
    n, p = cloud.size, cloud.transposed.size
    if k is not None and lanczos_pays(n, k):
        values, vectors = _leading_of_table(cloud, k)
    else:
        values, vectors = np.linalg.eigh(cloud.gram())
        values, vectors = values[::-1], vectors[:, ::-1]
        if k is not None and k < n:  # equal eigenvalues are oriented together, so none of them is cut off
            k = max(k, int((values > abs(values[k - 1]) * (1 - EQUAL)).sum()))
        values, vectors = values[:k], np.ascontiguousarray(vectors[:, :k])
    features = cloud.transposed.times(vectors)
    lengths = np.sqrt(np.einsum("ij,ij->j", features, features))
    noise = 1e-12 * lengths[0] + 1e-13 * np.sqrt(cloud.removed)
    # Eigenvalues of zero, such as the one that centring leaves, say nothing of the others' accuracy.
    count = int((lengths > noise).sum())
    if (lengths[:count] ** 2 > lengths[0] ** 2 / _WIDEST_SPAN).all():
        features[:, :count] /= lengths[:count]
        return Axes(lengths**2, vectors, features).leading(count)
    if len(values) < n and n * p <= DENSE_CELLS:
        vectors, features = np.eye(n), cloud.dense().T
    loadings, lengths, rotation = np.linalg.svd(features, full_matrices=False)
    return Axes(lengths**2, vectors @ rotation.T, loadings).leading(int((lengths > noise).sum()))


def _leading_of_table(cloud: TableCloud, k: int) -> tuple[Floats, Floats]:
    from ordiflow.ordination.lanczos import extremes

    dense, stored = isinstance(cloud.values, np.ndarray), cloud.values.size
    if cloud.size**2 * cloud.transposed.size < stored * (_PER_DENSE_VALUE if dense else _PER_SPARSE_VALUE):
        return extremes(partial(symmetric_times, cloud.gram()), cloud.size, k)[:2]
    if dense or stored < _WORTH_THREADS or thread_count() == 1:
        return extremes(cloud.gram_times, cloud.size, k)[:2]
    # SciPy's sparse products use one core each.
    parts = map_threads(partial(cloud.part, count=thread_count()), range(thread_count()))

    def product(vector: Floats) -> Floats:
        return np.asarray(np.sum(map_threads(lambda part: part.gram_times(vector), parts), axis=0))

    return extremes(product, cloud.size, k)[:2]
