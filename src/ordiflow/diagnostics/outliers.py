"""Samples that lie far from the others on the retained axes, or far off them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtri

from ordiflow.diagnostics import cutoffs
from ordiflow.diagnostics.groups import form_groups, have_company
from ordiflow.diagnostics.robust import Fit, fit_robustly, from_centers, pooled_root
from ordiflow.formula import metadata_for
from ordiflow.model.diagnostics import Outliers
from ordiflow.model.errors import InputError, some, suggestion
from ordiflow.model.findings import Finding
from ordiflow.model.ids import id_order
from ordiflow.model.ordination import Ordination
from ordiflow.model.table import Floats

# Methods whose axes are perpendicular, so that what they leave over is a distance.
_ORTHOGONAL = ("pca", "ca", "pcoa")
_MEASURES = {
    "robust_distance2": "squared robust distance",
    "distance2": "squared Mahalanobis distance",
    "orthogonal_distance": "orthogonal distance",
}
# With `within`, a group of this many is also held to its own spread.
_SIZABLE_GROUP = 8


def find_outliers(
    ordination: Ordination,
    *,
    axes: int | None = None,
    samples: pd.DataFrame | None = None,
    within: str | None = None,
    seed: int = 1,
) -> Outliers:
    """Name the samples beyond cutoffs that under 5% of clean Gaussian tables reach with any sample.

    `axes` leading axes are used: at least two, and at most those that the ordination holds.
    `within` names a column of `samples`; each sample is then compared with its own group.
    """
    order = id_order(ordination.samples.index)
    scores = ordination.samples.iloc[order]
    scores = scores.loc[:, scores.std() > 1e-7 * scores.std().max()]
    groups = _groups(samples, within, scores.index)
    sizes = np.bincount(groups)
    n, k, degrees = len(scores), min(max(axes or 2, 2), scores.shape[1]), len(scores) - len(sizes)
    # Members of a small group pull its mean towards themselves; this undoes that.
    stretch = np.sqrt((1 - 1 / n) / (1 - 1 / np.maximum(sizes, 2)))[groups]

    residuals = from_centers(scores.to_numpy().T, groups)
    unit = scores.iloc[:, :k].std().to_numpy()[:, None]
    root = unit * pooled_root(residuals[:k] / unit, degrees)
    white = np.linalg.solve(root, residuals[:k])
    cloud = from_centers(white, groups, np.median)
    fit = fit_robustly(cloud)
    table = pd.DataFrame(
        {"distance2": (white**2).sum(axis=0) * stretch**2, "robust_distance2": fit.distance2},
        index=scores.index.rename("sample"),
    )
    table["chi2_quantile"] = _chi2_quantiles(table["distance2"].to_numpy(), k)
    if (off_axes := _orthogonal_distances(ordination, scores, residuals, k)) is not None:
        table["orthogonal_distance"] = off_axes * stretch * (sizes[groups] > 1)

    limits: dict[str, float] = {}
    if degrees > k + 1:
        limits["robust_distance2"] = cutoffs.robust_cutoff(tuple(sizes[sizes > 1].tolist()), k, seed)
        limits["distance2"] = cutoffs.classical_cutoff(n, k, degrees)
        if off_axes is not None:
            distances = table["orthogonal_distance"].to_numpy()[sizes[groups] > 1]
            limits["orthogonal_distance"] = cutoffs.orthogonal_cutoff(
                distances, _left(ordination, k), degrees
            )

    beyond = _beyond(table, limits, groups)
    suspects = beyond.any(axis=1).to_numpy()
    flagged = _outside_groups(beyond, cloud, fit, residuals, seed) if suspects.any() else suspects
    table.insert(3, "outlier", flagged)
    plane = pd.DataFrame((root @ cloud)[:2].T, index=table.index, columns=scores.columns[:2])
    restore = np.argsort(order)
    return Outliers(
        table.iloc[restore],
        k,
        limits,
        plane=plane.iloc[restore] if k > 1 else None,
        ellipse=_ellipse(fit, root, limits["robust_distance2"], plane.columns) if k > 1 and limits else None,
        within=within,
        grouped=tuple(table.index[suspects & ~flagged]),
        findings=_findings(table, beyond, limits, k, within),
    )


def _groups(samples: pd.DataFrame | None, within: str | None, ids: pd.Index) -> NDArray[np.intp]:
    """Each sample's group. Those with no value form one group."""
    if within is None:
        return np.zeros(len(ids), dtype=np.intp)
    metadata = pd.DataFrame(index=ids) if samples is None else metadata_for(samples, ids)
    if within not in metadata:
        raise InputError(
            f"diagnostics: within: the metadata has no column '{within}'. {suggestion(within, metadata.columns)}"
        )
    codes = np.asarray(pd.factorize(metadata[within], use_na_sentinel=False)[0], dtype=np.intp)
    if codes.max() == len(ids) - 1:
        raise InputError(
            f"diagnostics: within: no two samples share a value of '{within}', so none has a group to be "
            "compared with. Name a column of categories."
        )
    return codes


def _chi2_quantiles(distance2: Floats, axes: int) -> Floats:
    """Each sample's place in the Q-Q plot, at R's `ppoints`. Ties go by id."""
    n = len(distance2)
    ranks = np.argsort(np.argsort(distance2.round(9), kind="stable")) + 1
    offset = 3 / 8 if n <= 10 else 1 / 2
    return np.asarray(chdtri(axes, 1 - (ranks - offset) / (n + 1 - 2 * offset)))


def _orthogonal_distances(
    ordination: Ordination, scores: pd.DataFrame, residuals: Floats, k: int
) -> Floats | None:
    """How far each sample lies from the first `k` axes, along the later ones and those not held."""
    if ordination.method not in _ORTHOGONAL or ordination.squared_norms is None:
        return None
    norms2 = ordination.squared_norms.loc[scores.index].to_numpy()
    not_held = np.maximum(norms2 - (scores.to_numpy() ** 2).sum(axis=1), 0)
    squares = (residuals[k:] ** 2).sum(axis=0) + not_held
    return np.sqrt(squares) if squares.sum() > 1e-10 * np.abs(norms2).sum() else None


def _left(ordination: Ordination, k: int) -> Floats:
    """The eigenvalues after the first `k`. Those not held are taken as large as they can be, which is safe."""
    known = ordination.eigenvalues[ordination.eigenvalues > 0].to_numpy()
    unknown = np.ceil((ordination.total_inertia - known.sum()) / known[-1] - 1e-6)
    padding = np.full(int(np.clip(unknown, len(known) <= k, len(ordination.samples))), known[-1])
    return np.concatenate([known[k:], padding])


def _beyond(table: pd.DataFrame, limits: dict[str, float], groups: NDArray[np.intp]) -> pd.DataFrame:
    """Which samples pass which cutoff. One of several groups may be wider than the rest without blame."""
    beyond = table[list(limits)] > pd.Series(limits, dtype=float) * (1 + 1e-9)
    sizes = np.bincount(groups)
    for group in np.flatnonzero((sizes >= _SIZABLE_GROUP) & (sizes < len(groups))):
        for measure in limits:
            distances = table[measure].to_numpy() ** (1 if measure == "orthogonal_distance" else 0.5)
            own = cutoffs.spread_cutoff(distances[groups == group], len(groups))
            beyond[measure] &= (groups != group) | (distances > own)
    return beyond


def _outside_groups(
    beyond: pd.DataFrame, cloud: Floats, fit: Fit, residuals: Floats, seed: int
) -> NDArray[np.bool_]:
    """Among groups, the robust fit describes only some of them: an outlier must be far from all, and alone."""
    suspects = np.asarray(beyond.any(axis=1))
    robustly_white = np.linalg.solve(np.linalg.cholesky(fit.covariance), cloud - fit.center)
    if not form_groups(robustly_white, suspects, seed):
        return suspects
    far = np.asarray(beyond.drop(columns="robust_distance2").any(axis=1))
    off_axes = np.asarray(beyond.get("orthogonal_distance", False))
    return np.asarray(far & ~np.where(off_axes, have_company(residuals, far), have_company(cloud, far)))


def _ellipse(fit: Fit, root: Floats, cutoff: float, names: pd.Index) -> pd.DataFrame:
    """The shadow that the cutoff's ellipsoid casts on the first two axes."""
    angles = np.linspace(0, 2 * np.pi, 73)
    circle = np.sqrt(cutoff) * np.array([np.cos(angles), np.sin(angles)])
    outline = root[:2, :2] @ (fit.center[:2] + np.linalg.cholesky(fit.covariance[:2, :2]) @ circle)
    return pd.DataFrame(outline.T, columns=names)


def _findings(
    table: pd.DataFrame, beyond: pd.DataFrame, limits: dict[str, float], k: int, within: str | None
) -> tuple[Finding, ...]:
    if not table["outlier"].any():
        return ()
    excess = (table[list(limits)] / pd.Series(limits)).where(beyond)[table["outlier"]]
    ids = excess.max(axis=1).round(9).sort_values(ascending=False, kind="stable").index
    measure = excess.loc[ids[0]].idxmax()
    one = len(ids) == 1
    others = f"{'its' if one else 'their'} own '{within}' group" if within else "the other samples"
    place = "off" if measure == "orthogonal_distance" else "on"
    message = (
        f"{f'Sample {some(ids)} lies' if one else f'{len(ids):,} samples lie'} far from {others}"
        f"{'' if one else f': {some(ids)}'}. {'Its' if one else 'The farthest'} {_MEASURES[measure]} {place} "
        f"the first {f'{k} axes' if k > 1 else 'axis'} is {_rounded(table.at[ids[0], measure])}, against a "
        f"cutoff of {_rounded(limits[measure])}. Nothing was removed: check the records, and if there is a "
        "fault, use drop_samples."
    )
    return (Finding("outlier", "warning", message, tuple(ids)),)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
