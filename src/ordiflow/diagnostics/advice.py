"""Which family of ordinations suits a table, from its kind, its zeros and the length of its gradient."""

from dataclasses import replace

import numpy as np

from ordiflow.catalogue.transforms import TRANSFORMS
from ordiflow.model.diagnostics import LONG_GRADIENT, SHORT_GRADIENT, SPARSE, Advice, DataKind, Family
from ordiflow.model.errors import InputError
from ordiflow.model.limits import MANY_SAMPLES
from ordiflow.model.study import Study
from ordiflow.model.table import Table
from ordiflow.transforms.cells import are_intensities, zero_share

# Beyond this share of zeros, rare features rule a correspondence analysis.
_MOSTLY_EMPTY = 0.85
# DCA runs on tables with at most this many non-zero values.
_CHEAP = 500_000
_KEEP_AMOUNTS = ("relative", "presence")


def advise(study: Study, read: Study | None = None) -> Advice:
    """`read` is the study before cleaning, which may have left too few genes to tell them from species."""
    table = study.table
    if not table.shape[1]:
        return Advice("distances", "distance")
    done = tuple(step for step in table.history if step in TRANSFORMS and step not in _KEEP_AMOUNTS)
    return replace(_of_table(study, read or study), transforms=done)


def _of_table(study: Study, read: Study) -> Advice:
    table = study.table
    n, p = table.shape
    if table.kind == "measurements" or table.lowest < 0 or table.has_gaps:
        family: Family = "distance" if table.levels or table.has_gaps else "linear"
        return Advice("measurements", family, spread_ratio=_spread(table))
    absent = n - np.asarray((table.values != 0).sum(axis=0), dtype=float)
    zeros = float(absent.mean() / n)
    double_zeros = float((absent * (absent - 1)).mean() / max(n * (n - 1), 1))
    if (kind := _kind(study, zeros)) == "measurements":
        return Advice(kind, "linear", spread_ratio=_spread(table))
    if kind == "counts" and read.table.is_counts and _kind(read, zero_share(read.table)) == "expression":
        kind = "expression"
    cheap = kind != "expression" and n <= MANY_SAMPLES and (1 - zeros) * n * p <= _CHEAP
    length = _gradient_length(table) if cheap else None
    return Advice(kind, _family(kind, zeros, length), zeros, double_zeros, length)


def _kind(study: Study, zeros: float) -> DataKind:
    table = study.table
    taxa, wide = bool(study.ranks) or study.tree is not None, table.shape[1] >= 1000
    if not taxa and are_intensities(table):
        return "measurements"
    if not table.is_counts:
        # Marks and concentrations are never negative either, but are seldom zero and have no fixed sum.
        totals = table.sample_totals()
        proportions = np.ptp(totals) <= 0.02 * totals.max()
        return "abundances" if taxa or wide or proportions or zeros >= 0.1 else "measurements"
    if table.stored.max(initial=0) <= 1:
        return "presence"
    return "expression" if not taxa and wide and zeros < SPARSE else "counts"


def _family(kind: DataKind, zeros: float, length: float | None) -> Family:
    if kind == "expression":
        return "linear"
    if length is None:
        return "distance" if zeros >= SPARSE else "either"
    if zeros >= _MOSTLY_EMPTY:
        return "distance"
    return "linear" if length < SHORT_GRADIENT else "unimodal" if length > LONG_GRADIENT else "either"


def _gradient_length(table: Table) -> float | None:
    from ordiflow.ordination.dca import dca

    try:
        return float(dca(table).statistics["axis_lengths"][0])
    except InputError:
        return None


def _spread(table: Table) -> float | None:
    if table.levels or table.is_sparse or table.has_gaps:
        return None
    deviations = table.dense().std(axis=0)
    varying = deviations[deviations > 1e-12 * np.abs(table.dense()).max(axis=0)]
    return float(varying.max() / varying.min()) if len(varying) else None
