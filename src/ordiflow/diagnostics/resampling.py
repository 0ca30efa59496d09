"""What noise alone would give, and what the axes predict: parallel analysis and cross-validation.

Both work on inner products along the table's shorter side, and never hold a wide table dense.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ordiflow.model.table import Floats
from ordiflow.ordination.clouds import TableCloud
from ordiflow.ordination.decompose import eigen

FOLDS = 5
# Repeats are fewer for a large table, whose eigenvalues vary little. Work is counted in cells.
_WORK = 2_000_000
# Noise is simulated on no more cells than this, and no more points along the shorter side.
_CELLS, _SIDE = 150_000, 150
# With more points than this, each fold of samples meets one fold of features instead of all.
_FEW_POINTS = 30


def parallel_analysis(cloud: TableCloud, vectors: Floats, rng: np.random.Generator) -> Floats:
    """The sum of squares that noise could give each axis, whose unit `vectors` are over the samples.

    Each limit follows what the earlier axes leave of each feature, or strong axes would hide weaker ones.
    """
    n, p = cloud.size, cloud.transposed.size
    taken = cloud.transposed.times(vectors).T ** 2
    left = np.maximum(cloud.transposed.squared_norms() - taken.cumsum(axis=0) + taken, 0)
    # What centring and earlier axes leave lies in fewer dimensions, each of which gets more.
    earlier = np.arange(len(left))
    crowding = (np.maximum(n - 1 - earlier, 1) ** -0.5 + (p - earlier) ** -0.5) ** 2
    edges = crowding * [_noise_edge(squares, n) for squares in left]
    return np.asarray(_margin(cloud, rng) * edges / (n**-0.5 + p**-0.5) ** 2)


def _margin(cloud: TableCloud, rng: np.random.Generator) -> float:
    """The 99% limit of the largest eigenvalue once every cell has a random sign, over the noise edge.

    Unlike shuffling, random signs keep the spread of each sample as well as of each feature.
    """
    n, p = cloud.size, cloud.transposed.size
    shorter = min(n, p, _SIDE)
    rows, columns = (shorter, _CELLS // shorter) if n <= p else (_CELLS // shorter, shorter)
    values = np.ascontiguousarray(_thinned(_thinned(cloud, rows).transposed, columns).dense().T)
    null = []
    for _ in range(int(np.clip(_WORK / (values.size * (1 + shorter / 200)), 10, 40))):
        flipped = values * (2 * rng.integers(2, size=values.shape, dtype=np.int8) - 1)
        null.append(np.linalg.eigvalsh(flipped @ flipped.T if n <= p else flipped.T @ flipped)[-1])
    limit = np.mean(null) + stdtrit(len(null) - 1, 0.99) * np.sqrt(1 + 1 / len(null)) * np.std(null, ddof=1)
    return float(limit / _noise_edge((values**2).sum(axis=0), len(values)))


def _thinned(cloud: TableCloud, most: int) -> TableCloud:
    """Points of every length, the longest among them."""
    lengths = cloud.squared_norms()
    order = np.argsort(-(lengths / lengths.max()).round(9), kind="stable")
    return _points(_by_rows(cloud), np.sort(order[:: -(-cloud.size // most)]))


def _noise_edge(squares: Floats, n: int) -> float:
    """Where the spectrum of independent features with these sums of squares ends (Marchenko and Pastur)."""
    if not squares.any():
        return 0.0
    poles = squares.max() * (1 + np.sqrt(squares.sum() / squares.max() / n) * np.geomspace(0.03, 1, 12))
    return float(min(pole * (1 + (squares / (pole - squares)).sum() / n) for pole in poles))


def cross_validate(cloud: TableCloud, units: NDArray[np.intp], axes: int, rng: np.random.Generator) -> Floats:
    """Squared errors by fold and by number of axes, from 0: Owen and Perry's bi-cross-validation.

    The cells where a fold of the units meets a fold of the features are held out, and predicted from
    the axes of the cells that lie in neither. The table may allow fewer axes than were asked for.
    """
    n, p = cloud.size, cloud.transposed.size
    count, errors = int(units.max()) + 1, []
    # The last axis that the remaining units or features have would only learn that the table was centred.
    axes = max(0, min(axes, min(count, p) * (FOLDS - 1) // FOLDS - 1))
    for _ in range(int(np.clip(min(_WORK / (10 * n * p), 400 / min(n, p)), 1, 4))):
        by_sample, by_feature = (rng.permutation(count) % FOLDS)[units], rng.permutation(p) % FOLDS
        # The prediction is the same for the transposed table.
        wide = (cloud, by_sample, by_feature) if n <= p else (cloud.transposed, by_feature, by_sample)
        errors += _fold_errors(*wide, axes)
    return np.array(errors)


def _fold_errors(
    cloud: TableCloud, rows: NDArray[np.intp], columns: NDArray[np.intp], axes: int
) -> list[Floats]:
    by_columns, errors = _by_rows(cloud.transposed), []
    parts = {fold: _points(by_columns, columns == fold).transposed.gram() for fold in np.unique(columns)}
    whole = sum(parts.values())
    for fold, held in parts.items():
        rest, tested = whole - held, np.unique(rows) if cloud.size <= _FEW_POINTS else [fold]
        errors.append(np.sum([_block_errors(rest, held, rows == row, axes) for row in tested], axis=0))
    return errors


def _block_errors(rest: Floats, held: Floats, test: NDArray[np.bool_], axes: int) -> Floats:
    """From the rows' inner products over the held-out columns, and over the rest."""
    train = ~test
    found = eigen(rest[train][:, train]).leading(axes)
    values, vectors = found.values, found.vectors
    scores = rest[test][:, train] @ vectors / values
    products = held[:, train] @ vectors
    overlap = (scores.T @ scores) * (vectors.T @ products[train])
    gains = np.zeros(axes + 1)
    gains[1 : len(values) + 1] = (
        2 * (scores * products[test]).sum(axis=0) - 2 * np.tril(overlap, -1).sum(axis=1) - np.diag(overlap)
    )
    return np.asarray(np.maximum(np.diag(held)[test].sum() - np.cumsum(gains), 0))


def _by_rows(cloud: TableCloud) -> TableCloud:
    """Laid out so that taking some of the points is quick."""
    values = cloud.values
    return replace(
        cloud, values=np.ascontiguousarray(values) if isinstance(values, np.ndarray) else values.tocsr()
    )


def _points(cloud: TableCloud, which: NDArray[np.intp] | NDArray[np.bool_]) -> TableCloud:
    return replace(cloud, values=cloud.values[which], left=cloud.left[which])
