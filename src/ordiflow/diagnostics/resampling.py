"""What noise alone would give, and what the axes predict: parallel analysis and cross-validation.

Both work on inner products along the table's shorter side, and never hold a wide table dense.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ordiflow.model.table import Floats
from ordiflow.ordination.clouds import DENSE_CELLS, TableCloud, symmetric_times
from ordiflow.ordination.decompose import NEGLIGIBLE, lanczos_pays

FOLDS = 5
# Repeats are fewer for a large table, whose eigenvalues vary little. Work is counted in cells shuffled.
_WORK = 12_000_000
# With more points than this, each fold of samples meets one fold of features instead of all.
_FEW_POINTS = 200


def parallel_analysis(cloud: TableCloud, axes: int, rng: np.random.Generator) -> Floats:
    """The 99% limit of each sum of squares, once every feature is shuffled across the samples by itself."""
    n, p = cloud.size, cloud.transposed.size
    repeats = int(np.clip(_WORK / (n * p * (1 + min(n, p) / 200)), 4, 99))
    features = _by_rows(cloud.transposed)
    width = p if p < n else max(1, DENSE_CELLS // n)
    null = np.zeros((repeats, axes))
    for values in null:
        gram = np.zeros((min(n, p), min(n, p)))
        for start in range(0, p, width):
            block = rng.permuted(_points(features, slice(start, start + width)).dense(), axis=1)
            gram += block @ block.T if p < n else block.T @ block
        leading = _leading(gram, axes)[0]
        values[: len(leading)] = leading
    margin = stdtrit(repeats - 1, 0.99) * np.sqrt(1 + 1 / repeats)
    return np.asarray(null.mean(axis=0) + margin * null.std(axis=0, ddof=1))


def cross_validate(cloud: TableCloud, units: NDArray[np.intp], axes: int, rng: np.random.Generator) -> Floats:
    """Squared errors by fold and by number of axes, from 0: Owen and Perry's bi-cross-validation.

    The cells where a fold of the units meets a fold of the features are held out, and predicted from
    the axes of the cells that lie in neither. The table may allow fewer axes than were asked for.
    """
    n, p = cloud.size, cloud.transposed.size
    count, errors = int(units.max()) + 1, []
    # The last axis that the remaining units or features have would only learn that the table was centred.
    axes = max(0, min(axes, min(count, p) * (FOLDS - 1) // FOLDS - 1))
    for _ in range(int(np.clip(_WORK / (100 * n * p), 1, 4))):
        by_sample, by_feature = (rng.permutation(count) % FOLDS)[units], rng.permutation(p) % FOLDS
        # The prediction is the same for the transposed table.
        wide = (cloud, by_sample, by_feature) if n <= p else (cloud.transposed, by_feature, by_sample)
        errors += _fold_errors(*wide, axes)
    return np.array(errors)


def _fold_errors(
    cloud: TableCloud, rows: NDArray[np.intp], columns: NDArray[np.intp], axes: int
) -> list[Floats]:
    whole, by_columns, errors = cloud.gram(), _by_rows(cloud.transposed), []
    for fold in np.unique(columns):
        held = _points(by_columns, columns == fold).transposed.gram()
        rest, tested = whole - held, np.unique(rows) if cloud.size <= _FEW_POINTS else [fold]
        errors.append(np.sum([_block_errors(rest, held, rows == row, axes) for row in tested], axis=0))
    return errors


def _block_errors(rest: Floats, held: Floats, test: NDArray[np.bool_], axes: int) -> Floats:
    """From the rows' inner products over the held-out columns, and over the rest."""
    train = ~test
    values, vectors = _leading(rest[np.ix_(train, train)], axes)
    scores = rest[np.ix_(test, train)] @ vectors / values
    products = held[:, train] @ vectors
    overlap = (scores.T @ scores) * (vectors.T @ products[train])
    gains = np.zeros(axes + 1)
    gains[1 : len(values) + 1] = (
        2 * (scores * products[test]).sum(axis=0) - 2 * np.tril(overlap, -1).sum(axis=1) - np.diag(overlap)
    )
    return np.asarray(np.maximum(np.diag(held)[test].sum() - np.cumsum(gains), 0))


def _leading(gram: Floats, axes: int) -> tuple[Floats, Floats]:
    """Up to `axes` eigenvalues that are clear of zero, with their vectors."""
    if axes and lanczos_pays(len(gram), axes):
        from ordiflow.ordination.lanczos import extremes

        values, vectors, _ = extremes(lambda vector: symmetric_times(gram, vector), len(gram), axes)
    else:
        values, vectors = np.linalg.eigh(gram)
        values, vectors = values[::-1], vectors[:, ::-1]
    count = min(axes, int((values > NEGLIGIBLE * values.max(initial=0)).sum()))
    return values[:count], vectors[:, :count]


def _by_rows(cloud: TableCloud) -> TableCloud:
    """Laid out so that taking some of the points is quick."""
    values = cloud.values
    return replace(
        cloud, values=np.ascontiguousarray(values) if isinstance(values, np.ndarray) else values.tocsr()
    )


def _points(cloud: TableCloud, which: slice | NDArray[np.bool_]) -> TableCloud:
    return replace(cloud, values=cloud.values[which], left=cloud.left[which])
