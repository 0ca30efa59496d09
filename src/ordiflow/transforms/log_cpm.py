"""Log counts per million, with library sizes by the trimmed mean of M-values (Robinson and Oshlack 2010)."""

import numpy as np
from numpy.typing import NDArray

from ordiflow.model.ids import id_order
from ordiflow.model.table import Floats, Table
from ordiflow.parallel import map_threads
from ordiflow.transforms.cells import as_measurements
from ordiflow.transforms.normalise import mean_ranks

_PRIOR_COUNT = 2
# The shares cut from each end of the log-ratios, and of the mean log-abundances.
_RATIO_TRIM, _ABUNDANCE_TRIM = 0.3, 0.05


def log_cpm(table: Table) -> Table:
    libraries = (table.sample_totals() * tmm_factors(table))[:, None]
    priors = _PRIOR_COUNT * libraries / libraries.mean()
    values = table.dense() + priors
    values *= 1e6 / (libraries + 2 * priors)
    return as_measurements(table, np.log2(values, out=values))


def tmm_factors(table: Table) -> Floats:
    """What each library's size is multiplied by. The factors' geometric mean is 1."""
    counts = np.ascontiguousarray(table.take(features=table.feature_totals() > 0).dense())
    reference = counts[_reference_sample(counts, id_order(table.samples))]
    logs = np.array(map_threads(lambda sample: _trimmed_mean_ratio(sample, reference), counts))
    return np.asarray(np.exp2(logs - logs.mean()))


def _reference_sample(counts: Floats, order: NDArray[np.intp]) -> int:
    """The sample with the most typical upper quartile or, where those are mostly 0, the best covered."""
    quartiles = np.quantile(counts, 0.75, axis=1) / counts.sum(axis=1)
    misfit = (
        np.abs(quartiles - quartiles.mean()) if np.median(quartiles) > 0 else -np.sqrt(counts).sum(axis=1)
    )
    best = np.isclose(misfit, misfit.min(), rtol=1e-9, atol=0)
    return int(order[best[order]][0])


def _trimmed_mean_ratio(sample: Floats, reference: Floats) -> float:
    both = (sample > 0) & (reference > 0)
    ours, theirs = sample[both] / sample.sum(), reference[both] / reference.sum()
    ratios = np.log2(ours / theirs)
    variances = (1 - ours) / sample[both] + (1 - theirs) / reference[both]
    kept = _central(ratios, _RATIO_TRIM) & _central(np.log2(ours) + np.log2(theirs), _ABUNDANCE_TRIM)
    kept &= variances > 0
    return float(np.average(ratios[kept], weights=1 / variances[kept])) if kept.any() else 0.0


def _central(values: Floats, trim: float) -> NDArray[np.bool_]:
    """Whether each value survives the trim. Tied values share their mean rank, and so their fate."""
    ranks, cut = mean_ranks(values), int(len(values) * trim)
    return np.asarray((ranks >= cut + 1) & (ranks <= len(values) - cut))
