"""Subsampling every sample to one depth, without replacement."""

import hashlib
from dataclasses import replace

import numpy as np

from ordiflow.cleaning.dropping import drop
from ordiflow.model.errors import InputError
from ordiflow.model.ids import id_order
from ordiflow.model.study import Study
from ordiflow.model.table import Table

# NumPy's hypergeometric generator takes no more.
_MOST_READS = 10**9 - 1


def rarefy(study: Study, depth: int, seed: int) -> Study:
    _require_counts(study.table)
    if depth < 1 or depth != int(depth):
        raise InputError(f"the depth must be a whole number of 1 or more, not {depth}.")
    totals = study.table.sample_totals()
    if totals.max() < depth:
        raise InputError(
            f"no sample has {depth:,} reads: totals run from {totals.min():,.0f} to {totals.max():,.0f}. "
            "Choose a lower depth."
        )
    study = drop(study, "sample", totals < depth, "rarefy", f"fewer than {depth:,} reads")
    return replace(study, table=_subsampled(study.table, int(depth), seed))


def _subsampled(table: Table, depth: int, seed: int) -> Table:
    """A sample's draw depends on the seed, its own id and its own counts alone."""
    counts = table.sparse().astype(float)
    rank = np.argsort(id_order(table.features))
    for sample, start, end in zip(table.samples, counts.indptr[:-1], counts.indptr[1:], strict=True):
        places = start + np.argsort(rank[counts.indices[start:end]])
        rng = np.random.default_rng([seed, int.from_bytes(hashlib.sha256(sample.encode()).digest()[:16])])
        counts.data[places] = rng.multivariate_hypergeometric(counts.data[places].astype(np.int64), depth)
    counts.eliminate_zeros()
    return replace(table, values=counts if table.is_sparse else counts.toarray(), kind="abundances")


def _require_counts(table: Table) -> None:
    table.require_abundances("rarefy", allow_empty=True)
    if (table.stored != np.rint(table.stored)).any():
        cells = table.sparse().tocoo()
        at = np.argmax(cells.data != np.rint(cells.data))
        raise InputError(
            f"whole counts are needed, but sample '{table.samples[cells.row[at]]}' has {cells.data[at]:g} "
            f"for '{table.features[cells.col[at]]}'. Rarefy raw counts, before any transform, or use "
            "`transform: relative` instead."
        )
    if (totals := table.sample_totals()).max() > _MOST_READS:
        raise InputError(
            f"sample '{table.samples[totals.argmax()]}' has {totals.max():,.0f} reads, and at most "
            f"{_MOST_READS:,} can be subsampled. Use `transform: relative` instead."
        )
