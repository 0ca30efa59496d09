"""Distances that follow from how much two samples share: Σ|a − b| = Σa + Σb − 2 Σ min(a, b)."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array, hstack

from ordiflow.distances import direct
from ordiflow.distances.kernels import agreements, minima, shared_sums
from ordiflow.distances.packing import as_sparse, shared_presences
from ordiflow.distances.tiles import assemble, difference, is_small, pair_sums, ratio
from ordiflow.model.pairs import Pairs
from ordiflow.model.table import Floats, Table
from ordiflow.transforms.cells import divide_features, extremes, is_constant

# Gives a tile of distances from the summed differences, the summed totals, and each side's totals.
Formula = Callable[[Floats, Floats, Floats, Floats], Floats]

# Among so few samples, packing the non-zero values takes longer than it saves, if the table fits dense.
_FEW_SAMPLES, _DENSE_CELLS = 128, 2**23


def bray(table: Table) -> Floats:
    return _from_abundances(table, _over_totals)


def sorensen(table: Table) -> Floats:
    return _from_presences(table, _over_totals)


def jaccard_quantitative(table: Table) -> Floats:
    return _from_abundances(table, over_union)


def jaccard_binary(table: Table) -> Floats:
    return _from_presences(table, over_union)


def kulczynski(table: Table) -> Floats:
    return _from_abundances(table, _over_each_total)


def manhattan(table: Table) -> Floats:
    if _is_direct(table):
        return assemble(len(table.samples), direct.direct_sums(direct.gaps, table))
    return _from_minima(table, lambda gaps, *_: gaps)


def gower(table: Table) -> Floats:
    if table.has_gaps:
        return _gower_with_gaps(table)
    is_category = table.features.isin(list(table.levels))
    parts = [_indicators(table.take(features=is_category).dense()) / 2] if is_category.any() else []
    if not is_category.all():
        parts.append(_on_unit_range(table.take(features=~is_category) if parts else table).values)
    values = hstack([csr_array(part) for part in parts], format="csr") if len(parts) > 1 else parts[0]
    gaps = manhattan(replace(table, values=values))
    gaps /= table.shape[1]
    return gaps


def _gower_with_gaps(table: Table) -> Floats:
    """Gaps are given their feature's least value, and what they then add to a sum is taken off again."""
    values, is_category = table.dense(), table.features.isin(list(table.levels))
    gaps = np.isnan(values)
    filled = replace(table, values=np.where(gaps, np.nan_to_num(np.fmin.reduce(values, axis=0)), values))
    places = _on_unit_range(filled).dense()
    from_least = np.where(is_category, places > 0, places)
    means, lacking, known = Pairs(gower(filled)), gaps.astype(float), (~gaps).astype(float)
    places = np.where(gaps, np.nan, places)

    def definition(a: Floats, b: Floats) -> Floats:
        return np.asarray(np.nansum(np.where(is_category, np.sign(np.abs(a - b)), np.abs(a - b)), axis=1))

    def tile(rows: slice, columns: slice) -> Floats:
        added = from_least[rows] @ lacking[columns].T + lacking[rows] @ from_least[columns].T
        whole = means.at(*np.ogrid[rows, columns]) * table.shape[1]
        sums = difference(whole, added, rows, columns, places, definition)
        return ratio(sums, known[rows] @ known[columns].T)

    return assemble(len(values), tile)


def canberra(table: Table) -> Floats:
    values = as_sparse(table).values
    richness, in_both = shared_presences(table)
    agreement = shared_sums(agreements, values)

    def definition(a: Floats, b: Floats) -> Floats:
        return np.asarray(ratio(np.abs(a - b), np.abs(a) + np.abs(b)).sum(axis=1))

    def tile(rows: slice, columns: slice) -> Floats:
        in_either = pair_sums(richness, rows, columns) - in_both(rows, columns)
        return ratio(
            difference(in_either, agreement(rows, columns), rows, columns, values, definition), in_either
        )

    return assemble(len(richness), tile)


def _over_totals(gaps: Floats, whole: Floats, *_: Floats) -> Floats:
    return ratio(gaps, whole)


def over_union(gaps: Floats, whole: Floats, *_: Floats) -> Floats:
    whole += gaps
    gaps *= 2
    return ratio(gaps, whole)


def _over_each_total(gaps: Floats, whole: Floats, first: Floats, second: Floats) -> Floats:
    """The mean of each sample's unmatched share, arranged to be exact both at 0 and at 1."""
    plain = 1 - (whole - gaps) * (0.25 / first + 0.25 / second)
    if plain.min() > 1e-4:
        return plain
    return np.where(plain > 1e-4, plain, (gaps * whole - (first - second) ** 2) / (4 * first * second))


def _from_abundances(table: Table, formula: Formula) -> Floats:
    if not _is_direct(table):
        return _from_minima(table, formula)
    table = replace(table, values=table.dense())
    totals, gaps = table.sample_totals(), direct.direct_sums(direct.gaps, table)
    # Fractions must be added in the same order as their gaps, or unlike samples would miss 1 by rounding.
    whole = partial(pair_sums, totals) if table.is_counts else direct.direct_sums(direct.totals, table)

    def tile(rows: slice, columns: slice) -> Floats:
        return formula(gaps(rows, columns), whole(rows, columns), totals[rows, None], totals[columns])

    return assemble(len(totals), tile)


def _is_direct(table: Table) -> bool:
    samples, features = table.values.shape
    # Whole numbers add up exactly in any order, so few that are already packed may as well stay so.
    if table.is_sparse and 4 * table.stored.size < samples * features and table.is_counts:
        return False
    return is_small(samples, features) or (samples <= _FEW_SAMPLES and samples * features <= _DENSE_CELLS)


def _from_minima(table: Table, formula: Formula) -> Floats:
    shifted = table
    if table.lowest < 0:
        # Moving a feature changes no difference, and makes it an abundance.
        shifted = replace(table, values=table.dense() - extremes(table, axis=0)[0])
    shifted = as_sparse(shifted)
    totals, least = shifted.sample_totals(), shared_sums(minima, shifted.values)

    def tile(rows: slice, columns: slice) -> Floats:
        whole, shared = pair_sums(totals, rows, columns), least(rows, columns)
        shared *= 2
        gaps = difference(whole, shared, rows, columns, table.values, lambda a, b: np.abs(a - b).sum(axis=1))
        return formula(gaps, whole, totals[rows, None], totals[columns])

    return assemble(len(totals), tile)


def _from_presences(table: Table, formula: Formula) -> Floats:
    richness, in_both = shared_presences(table)

    def tile(rows: slice, columns: slice) -> Floats:
        whole, gaps = pair_sums(richness, rows, columns), in_both(rows, columns)
        gaps *= -2
        gaps += whole
        return formula(gaps, whole, richness[rows, None], richness[columns])

    return assemble(len(richness), tile)


def _on_unit_range(table: Table) -> Table:
    low, high = extremes(table, axis=0)
    if low.any() and not table.is_sparse:
        table = replace(table, values=table.dense() - low)
    return divide_features(table, np.where(is_constant(low, high), np.inf, high - low))


def _indicators(codes: Floats) -> csr_array:
    """A column for each level of each feature: two different levels differ in two of them."""
    sizes = codes.max(axis=0) + 1
    columns = (codes + np.cumsum(sizes) - sizes).astype(int).ravel()
    return csr_array((np.ones(codes.size), columns, np.arange(0, codes.size + 1, codes.shape[1])))
