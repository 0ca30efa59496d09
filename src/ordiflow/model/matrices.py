"""What works alike on a dense array and on a sparse one (CSR)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def dense(values: Any) -> NDArray[np.float64]:
    return np.asarray(values if isinstance(values, np.ndarray) else values.toarray())


def stored(values: Any) -> NDArray[np.float64]:
    """The cells that are held: all of a dense matrix, the non-zero ones of a sparse one."""
    return np.asarray(values if isinstance(values, np.ndarray) else values.data)


def known_sums(values: Any, axis: int) -> NDArray[np.float64]:
    """Without the missing values."""
    sums = np.asarray(values.sum(axis=axis))
    if np.isnan(sums).any():
        values = values.copy()
        np.nan_to_num(stored(values), copy=False)
        sums = np.asarray(values.sum(axis=axis))
    return sums


def cells_where(values: Any, test: Any) -> tuple[Any, Any]:
    """The rows and columns of the cells that pass a test which 0 fails."""
    places = np.flatnonzero(test(stored(values)))
    if isinstance(values, np.ndarray):
        return np.divmod(places, values.shape[1])
    return np.searchsorted(values.indptr, places, side="right") - 1, values.indices[places]


def with_stored(values: Any, cells: NDArray[np.float64]) -> Any:
    """Other values in the cells that are held. SciPy's own arithmetic would check and copy their places."""
    if isinstance(values, np.ndarray):
        return cells
    return type(values)((cells, values.indices, values.indptr), shape=values.shape)
