"""How many of an ordination's axes to read, how far to trust them, and what they mean."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.diagnostics import artefacts
from ordiflow.diagnostics.arch import arch
from ordiflow.diagnostics.associations import associations
from ordiflow.diagnostics.retention import recommend, resampled, scree
from ordiflow.diagnostics.stability import BOOTSTRAPS, axis_stability, bootstrap_rotations, with_intervals
from ordiflow.diagnostics.thinning import MOST_SAMPLES
from ordiflow.formula import metadata_for
from ordiflow.model.design import Design
from ordiflow.model.diagnostics import AxisDiagnostics
from ordiflow.model.distances import Distances, DistancesLike, as_distances
from ordiflow.model.errors import InputError, some
from ordiflow.model.ids import id_order
from ordiflow.model.limits import LEADING_AXES, MANY_SAMPLES, SEARCHED_AXES
from ordiflow.model.ordination import Ordination, require_ordinations
from ordiflow.model.table import Table, TableLike, as_table
from ordiflow.ordination.engine import label, solve
from ordiflow.ordination.prepare import prepare_like

_FEWEST_UNITS = 5
# How many axes are described: the recommended ones, within these bounds.
_DESCRIBED = (2, 5)
_INDEPENDENT = Design()


def diagnose_axes(
    ordination: Ordination,
    data: "TableLike | DistancesLike",
    samples: pd.DataFrame | None = None,
    *,
    depth: pd.Series | None = None,
    design: Design = _INDEPENDENT,
    resample: bool | None = None,
    seed: int = 1,
) -> AxisDiagnostics:
    """Say how many of an ordination's axes to read, how stable they are, and what they go with.

    Parameters
    ----------
    ordination, data
        Any ordination, and the table or distances that it was fitted on.
    samples, design
        The metadata to set against the axes, and the units that resampling keeps whole.
    depth
        Each sample's total before any transform, to find an axis that follows it. By default, that of the
        counts behind `data`.
    resample, seed
        Whether to run parallel analysis, cross-validation and the bootstrap: by default, up to 2,000 samples.

    Returns
    -------
    AxisDiagnostics
        `.recommended` is the number of axes; `.retention`, `.loadings` and `.associations` are the evidence.

    Example
    -------
    >>> of.diagnose_axes(of.pca(table), table, samples, resample=False).recommended
    """
    require_ordinations("diagnose_axes", ordination)
    data = _fitted_on(ordination, data)
    ids = data.samples[id_order(data.samples)]
    metadata = pd.DataFrame(index=ids) if samples is None else metadata_for(samples, ids)
    units = pd.Series(design.unit_codes(metadata), ids)
    applies = bool(ordination.traits.is_free and units.nunique() >= _FEWEST_UNITS)
    if applies and (len(ids) <= MANY_SAMPLES if resample is None else resample):
        result = _with_resampling(ordination, data, units, seed)
    else:
        retention, counts = scree(ordination, data)
        recommended, basis, supported = recommend(ordination, data, counts, seed)
        loadings = _loadings(ordination, recommended)
        result = AxisDiagnostics(
            retention, recommended, basis, counts, loadings, supported=supported, skipped=applies
        )

    scores = ordination.samples.iloc[:, : described(result.recommended)].loc[ids]
    findings = [*artefacts.euclidean_faults(ordination, data), *arch(ordination)]
    if isinstance(data, Table):
        findings += data.findings
    of_depth = list(artefacts.depth_effect(ordination, data, depth, units))
    findings += of_depth
    if applies:
        findings += artefacts.no_structure(result.recommended, bool(of_depth))
        findings += artefacts.close_eigenvalues(result.retention, result.recommended, units.nunique())
    links = associations(scores, metadata, units.to_numpy())
    return replace(result, associations=links, findings=tuple(findings))


def _fitted_on(ordination: Ordination, data: "TableLike | DistancesLike") -> Table | Distances:
    of_distances = "distance" in ORDINATIONS[ordination.method].inputs
    if isinstance(data, Table if of_distances else Distances):
        wanted = "distances" if of_distances else "table"
        raise InputError(f"diagnose_axes: give the {wanted} that this {ordination.method} was fitted on.")
    fitted = ordination.used_of(as_distances(data) if of_distances else as_table(data))
    if len(odd := fitted.samples.symmetric_difference(ordination.samples.index)):
        raise InputError(
            f"diagnose_axes: the data and the ordination do not share the samples {some(odd)}. "
            "Give the data that it was fitted on."
        )
    return fitted


def _with_resampling(
    ordination: Ordination, data: Table | Distances, units: pd.Series, seed: int
) -> AxisDiagnostics:
    extended, rng = _with_more_axes(ordination, data), np.random.default_rng(seed)
    retention, counts = scree(extended, data)
    # Removing an effect crowds the noise into fewer axes, which then beat any noise that is simulated.
    if "remove_effect" not in ordination.history:
        more, more_counts = resampled(extended, data, units, rng)
        retention, counts = retention.join(more), counts | more_counts
    recommended, basis, supported = recommend(extended, data, counts, seed)
    rotations = bootstrap_rotations(extended, units, max(recommended, _DESCRIBED[1]), rng)
    retention = retention.join(axis_stability(extended, rotations)).rename_axis("axis")
    loadings = _loadings(ordination, recommended)
    if loadings is not None and isinstance(data, Table):
        loadings = with_intervals(loadings, extended, rotations)
    return AxisDiagnostics(
        retention, recommended, basis, counts, loadings, bootstraps=BOOTSTRAPS, supported=supported
    )


def _with_more_axes(ordination: Ordination, data: Table | Distances) -> Ordination:
    """The kept axes are judged against the others: in a large study, against a few."""
    n = len(data.samples)
    wanted = LEADING_AXES if n > MOST_SAMPLES else SEARCHED_AXES if isinstance(data, Table) else n
    if ordination.statistics["all_axes"] or ordination.samples.shape[1] >= wanted:
        return ordination
    prepared = prepare_like(ordination, data.in_id_order())
    return label(ordination.method, ordination.parameters, prepared, solve(prepared, wanted))


def _loadings(ordination: Ordination, recommended: int) -> pd.DataFrame | None:
    return None if ordination.features is None else ordination.top_loadings(axes=described(recommended))


def described(recommended: int) -> int:
    return int(np.clip(recommended, *_DESCRIBED))
