"""Findings about axes that should not be read at face value."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import betainc

from ordiflow.distances.pitfalls import euclidean_findings
from ordiflow.model.distances import Distances
from ordiflow.model.findings import Finding
from ordiflow.model.ordination import WITH_LOADINGS, Ordination
from ordiflow.model.table import Floats, Table


def no_structure(recommended: int) -> Iterator[Finding]:
    if not recommended:
        message = (
            "No axis holds more of the variation than noise would give it, so patterns in the plot may be "
            "chance. Rely on a test, which uses all axes, or try another transform or distance."
        )
        yield Finding("no_structure", "note", message)


def close_eigenvalues(retention: pd.DataFrame, recommended: int, units: int) -> Iterator[Finding]:
    """A drawn axis whose eigenvalue is near the next, and within sampling error of it (Anderson 1963)."""
    values = retention["eigenvalue"]
    for i in range(min(recommended, 2, len(values) - 1)):
        (first, larger), (second, smaller) = values.iloc[i : i + 2].items()
        chi2 = (units - 1) * np.log((larger + smaller) ** 2 / (4 * larger * smaller))
        if larger < 1.3 * smaller and chi2 < 5.99:
            shares = " and ".join(f"{share:.1%}" for share in retention["proportion"].iloc[i : i + 2])
            advice = "their plane, not each axis by itself" if i == 0 else f"{second} as much as {first}"
            message = (
                f"{first} and {second} hold {shares} of the variation, too close to tell apart with "
                f"{units:,} independent samples: other samples could swap or mix them. Read {advice}."
            )
            yield Finding("close_eigenvalues", "note", message, (first, second))


def arch(ordination: Ordination) -> Iterator[Finding]:
    """The second axis as a parabola of the first. Three clumps fit one too, so the first must have no gap."""
    scores = ordination.samples
    if ordination.method not in ("pca", "ca", "pcoa", "nmds") or len(scores) < 10 or scores.shape[1] < 2:
        return
    x, y = scores.iloc[:, :2].to_numpy().T
    x = (x - x.min()) / np.ptp(x)
    # The outermost samples could make a parabola by themselves.
    inner = (x > 0) & (x < 1)
    fit = min(_curvature(x, y), _curvature(x[inner], y[inner]))
    if fit >= 0.55 and _is_significant(fit, len(x) - 3) and np.sort(np.diff(np.sort(x)))[-2:].sum() < 0.4:
        first, second = scores.columns[:2]
        remedy = "DCA" if ordination.method == "nmds" else "DCA or NMDS"
        message = (
            f"The samples form an arch: {second} is largely a parabola of {first} (R² = {_curvature(x, y):.2f}). "
            f"One long gradient bends like this, so read the order along the arch, and do not take {second} "
            f"for a second gradient. Compare with {remedy}."
        )
        yield Finding("arch", "warning", message, (first, second))


def depth_effect(scores: pd.DataFrame, depth: pd.Series) -> Iterator[Finding]:
    """An axis that follows the samples' totals, where these differ enough to matter."""
    totals = depth.set_axis(depth.index.astype(str)).reindex(scores.index)
    low, high = totals.quantile([0.05, 0.95])
    if not high >= 2 * low:
        return
    correlations = scores.rank().corrwith(totals.rank())
    axis = correlations.abs().idxmax()
    if (rho := correlations[axis]) ** 2 >= 0.5 and _is_significant(rho**2, len(scores) - 2):
        message = (
            f"{axis} follows sequencing depth, or each sample's total (Spearman's ρ = {rho:.2f}; totals run "
            f"from {totals.min():,.0f} to {totals.max():,.0f}). Unless the totals are of interest, compare with "
            "a rarefied or normalised table; if the axis stays, depth is confounded with a real difference."
        )
        yield Finding("depth_effect", "warning", message.replace("= -", "= −"), (axis,))


def euclidean_faults(ordination: Ordination, data: Table | Distances) -> Iterator[Finding]:
    """An unscaled PCA has the faults of the Euclidean distance that it preserves."""
    if ordination.method in WITH_LOADINGS and isinstance(data, Table) and not ordination.parameters["scale"]:
        method = "RDA" if ordination.constraints else "PCA"
        for finding in euclidean_findings(data):
            yield replace(
                finding, message=f"An unscaled {method} draws Euclidean distances. {finding.message}"
            )


def _curvature(x: Floats, y: Floats) -> float:
    """The share of what a straight line leaves that a parabola explains."""
    if len(np.unique(x.round(9))) < 4:
        return 0.0
    line, parabola = (np.var(y - np.polyval(np.polyfit(x, y, degree), x)) for degree in (1, 2))
    return float(1 - parabola / line) if line > 0 else 0.0


def _is_significant(r2: float, degrees: int) -> bool:
    return degrees > 0 and bool(betainc(degrees / 2, 0.5, max(1 - r2, 0)) < 0.005)
