"""Block-diagonal matrices with one block for each cluster, each kept as a flat array of its entries."""

from collections.abc import Callable

import numpy as np

from ordiflow.inference.permutations import Codes
from ordiflow.model.table import Floats


class BlockDiagonal:
    def __init__(self, codes: Codes) -> None:
        sizes = np.bincount(codes)[codes]
        order = np.lexsort([codes, sizes])
        # Clusters of one size are worked on together, as the rows of one array.
        self.members = [order[sizes[order] == size].reshape(-1, size) for size in np.unique(sizes)]
        self.rows = self.entries(lambda each: np.repeat(each, each.shape[1], axis=1))
        self.columns = self.entries(lambda each: np.tile(each, each.shape[1]))
        self._row_starts, self._places = np.empty((2, len(codes)), np.intp)
        self._row_starts[order] = np.cumsum(sizes[order]) - sizes[order]
        for each in self.members:
            self._places[each] = np.arange(each.shape[1])

    def entries(self, block: Callable[[Codes], np.ndarray]) -> np.ndarray:
        """The matrix whose blocks a function of their members gives."""
        return np.concatenate([block(each).ravel() for each in self.members])

    def of_product(self, left: Floats, right: Floats) -> Floats:
        """The blocks of `left @ right.T`."""
        return self.entries(lambda each: left[each] @ right[each].mT)

    def of_symmetric(self, left: Floats, right: Floats) -> Floats:
        """The blocks of `left @ right.T + right @ left.T`."""
        return self.of_product(np.hstack([left, right]), np.hstack([right, left]))

    def times(self, matrix: Floats, vectors: Floats) -> Floats:
        product = np.empty_like(vectors)
        for each, blocks in zip(self.members, self._blocks(matrix), strict=True):
            product[each] = blocks @ vectors[each]
        return product

    def with_eigenvalues(self, matrix: Floats, function: Callable[[Floats], Floats]) -> Floats:
        """A function of a symmetric matrix, such as its root."""
        parts = []
        for blocks in self._blocks(matrix):
            values, vectors = np.linalg.eigh(blocks)
            parts.append(((vectors * function(values)[:, None]) @ vectors.mT).ravel())
        return np.concatenate(parts)

    def _blocks(self, matrix: Floats) -> list[Floats]:
        return [
            matrix[self._row_starts[each[0, 0]] :][: each.size * each.shape[1]].reshape(*each.shape, -1)
            for each in self.members
        ]

    def among(self, matrix: Floats, kept: Codes) -> Floats:
        """Its rows and columns of some whole clusters, in rising order, as a plain square."""
        square, inside = np.zeros((len(kept), len(kept))), np.isin(self.rows, kept)
        square[kept.searchsorted(self.rows[inside]), kept.searchsorted(self.columns[inside])] = matrix[inside]
        return square

    def after(self, orders: Codes) -> Codes:
        """Where each entry comes from, for orders that keep clusters whole."""
        if len(self.rows) == orders.shape[-1]:
            return orders
        return self._row_starts[orders].take(self.rows, -1) + self._places[orders].take(self.columns, -1)
