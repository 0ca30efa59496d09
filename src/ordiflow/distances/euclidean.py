"""Distances that are Euclidean after some transform: Σ(a − b)² = Σa² + Σb² − 2 Σab."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ordiflow.distances.tiles import (
    WIDTH,
    WIDTH_FOR_BLAS,
    Tile,
    assemble,
    difference,
    is_small,
    pair_sums,
    ratio,
)
from ordiflow.model.limits import MOST_SAMPLES_SQUARED
from ordiflow.model.table import Floats, Table
from ordiflow.transforms import simple
from ordiflow.transforms.cells import divide_samples, sums_of_squares, zero_share

# Gives a tile of distances from the squared differences, and the pairs' summed squares.
Formula = Callable[[Floats, Floats], Floats]

# With fewer samples or fewer zeros than this, one dense matrix product beats the sparse kernel.
_SPARSE_SAMPLES, _SPARSE_ZEROS = 500, 0.75


def euclidean(table: Table) -> Floats:
    table = _quickest_form(table)
    # Samples far from the origin, such as map coordinates, would all seem nearly equal.
    if not table.is_sparse and not is_small(*table.shape) and _is_far_out(table.dense()):
        table = replace(table, values=table.values - table.values[0])
    return _from_squares(table, _root)


def hellinger(table: Table) -> Floats:
    return _from_squares(simple.hellinger(_quickest_form(table)), _root)


def chord(table: Table) -> Floats:
    return _from_squares(simple.chord(_quickest_form(table)), _root)


def chi_square(table: Table) -> Floats:
    return _from_squares(simple.chi_square(_quickest_form(table)), _root)


def horn(table: Table) -> Floats:
    return _from_squares(simple.relative(_quickest_form(table)), _over_lengths)


def theta_yc(table: Table) -> Floats:
    return _from_squares(simple.relative(_quickest_form(table)), _over_lengths_less_products)


def aitchison(table: Table, pseudocount: float) -> Floats:
    if is_small(*table.shape):
        return _from_squares(simple.clr(table, pseudocount), _root)
    return _from_squares(simple.shifted_logs(_quickest_form(table), pseudocount), _root, centre_samples=True)


def correlation(table: Table) -> Floats:
    """1 − r is half the squared distance between samples that are centred and of unit length."""
    table = _quickest_form(table)
    if not table.is_sparse:
        centred = replace(table, values=table.values - table.values.mean(axis=1, keepdims=True))
        return _from_squares(simple.chord(centred), _half)
    lengths = np.sqrt(sums_of_squares(table, axis=1) - table.sample_totals() ** 2 / table.shape[1])
    return _from_squares(divide_samples(table, lengths), _half, centre_samples=True)


def _is_far_out(values: Floats) -> bool:
    return bool(np.abs(values[-1] - values[0]).sum() < 0.1 * np.abs(values[0]).sum())


def _root(squares: Floats, _: Floats) -> Floats:
    return np.sqrt(squares, out=squares)


def _over_lengths(squares: Floats, lengths: Floats) -> Floats:
    """Samples that share nothing are at 1, however the two sums were rounded."""
    shares = ratio(squares, lengths)
    shares[shares > 1 - 1e-14] = 1
    return shares


def _over_lengths_less_products(squares: Floats, lengths: Floats) -> Floats:
    """Σ(a − b)² / (Σa² + Σb² − Σab), which is to Morisita–Horn what Jaccard is to Bray–Curtis."""
    shares = _over_lengths(squares, lengths)
    return 2 * shares / (1 + shares)


def _half(squares: Floats, _: Floats) -> Floats:
    squares /= 2
    return np.minimum(squares, 2, out=squares)


def _quickest_form(table: Table) -> Table:
    if table.shape[0] < _SPARSE_SAMPLES or is_small(*table.shape) or zero_share(table) < _SPARSE_ZEROS:
        return replace(table, values=table.dense())
    from ordiflow.distances.packing import as_sparse

    return as_sparse(table)


def _from_squares(table: Table, formula: Formula, *, centre_samples: bool = False) -> Floats:
    size, features = table.shape
    if is_small(size, features):
        return _directly(table, formula)
    products, lengths, width = _products(table)
    offsets = table.sample_totals() / np.sqrt(features) if centre_samples else None

    def definition(a: Floats, b: Floats) -> Floats:
        return np.asarray((a - b).var(axis=1) * features if centre_samples else ((a - b) ** 2).sum(axis=1))

    def tile(rows: slice, columns: slice) -> Floats:
        whole, shared = pair_sums(lengths, rows, columns), 2 * products(rows, columns)
        if offsets is not None:
            shared += (offsets[rows, None] - offsets[columns]) ** 2
        return formula(difference(whole, shared, rows, columns, table.values, definition), whole)

    return assemble(size, tile, width)


def _directly(table: Table, formula: Formula) -> Floats:
    from ordiflow.distances.direct import direct_sums, squares

    gaps, lengths = direct_sums(squares, table), sums_of_squares(table, axis=1)

    def tile(rows: slice, columns: slice) -> Floats:
        return formula(gaps(rows, columns), pair_sums(lengths, rows, columns))

    return assemble(len(lengths), tile)


def _products(table: Table) -> tuple[Tile, Floats, int]:
    """Tiles of the samples' products, each sample's with itself, and the best width of a tile."""
    if table.is_sparse:
        from ordiflow.distances.kernels import products, shared_sums

        return shared_sums(products, table.values), sums_of_squares(table, axis=1), WIDTH
    values = table.dense()
    if len(values) > MOST_SAMPLES_SQUARED:
        lengths = sums_of_squares(table, axis=1)
        return (lambda rows, columns: values[rows] @ values[columns].T), lengths, WIDTH_FOR_BLAS
    from scipy.linalg.blas import dsyrk

    matrix = (dsyrk(1.0, values) if values.flags.f_contiguous else dsyrk(1.0, values.T, trans=1)).T
    return (lambda rows, columns: matrix[rows, columns]), matrix.diagonal().copy(), WIDTH
