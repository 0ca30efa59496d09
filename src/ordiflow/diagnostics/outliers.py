"""Samples that lie far from the others on the retained axes, or far off them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtri

from ordiflow.diagnostics import cutoffs
from ordiflow.diagnostics.groups import form_groups, have_company
from ordiflow.diagnostics.origins import may_be_gaussian
from ordiflow.diagnostics.remoteness import allowance_for_depth, in_the_data, off_each_axis
from ordiflow.diagnostics.robust import Fit, fit_robustly, from_centers, pooled_root
from ordiflow.diagnostics.tails import stand_apart
from ordiflow.formula import metadata_for
from ordiflow.model.diagnostics import Outliers
from ordiflow.model.distances import Distances
from ordiflow.model.errors import InputError, require_known, some
from ordiflow.model.findings import Finding
from ordiflow.model.ids import id_order
from ordiflow.model.ordination import Ordination, require_ordinations
from ordiflow.model.table import Floats, Table

# With `within`, a group of this many is also held to its own spread.
_SIZABLE_GROUP = 8
# With this many samples an axis, a PCA's samples are also measured on all its axes.
_SAMPLES_AN_AXIS = 5


@dataclass(frozen=True, eq=False)
class _Space:
    """The samples in id order, measured from their groups' centres. Arrays are axes by samples."""

    scores: pd.DataFrame
    # Over all axes, held or not. Zeros where what the axes leave over is no distance.
    squared_norms: Floats
    groups: NDArray[np.intp]
    axes: int

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        """That of each sample's group."""
        return np.bincount(self.groups)[self.groups]

    @cached_property
    def degrees(self) -> int:
        return len(self.groups) - int(self.groups.max()) - 1

    @cached_property
    def stretch(self) -> Floats:
        """Undoes a sample's pull on the mean of a small group. One that is alone has no distance."""
        return np.sqrt((1 - 1 / len(self.groups)) / (1 - 1 / np.maximum(self.sizes, 2))) * (self.sizes > 1)

    @cached_property
    def residuals(self) -> Floats:
        """On every axis that is held, and on a last one that stands for all others."""
        held = self.scores.to_numpy().T
        beyond = np.sqrt(np.maximum(self.squared_norms - (held**2).sum(axis=0), 0))
        return np.vstack([from_centers(held, self.groups), beyond])

    @cached_property
    def root(self) -> Floats:
        """Takes whitened coordinates back to scores."""
        units = np.sqrt((self.scores.to_numpy()[:, : self.axes] ** 2).mean(axis=0))[:, None]
        return np.asarray(units * pooled_root(self.residuals[: self.axes] / units, self.degrees))

    @cached_property
    def white(self) -> Floats:
        return np.asarray(np.linalg.solve(self.root, self.residuals[: self.axes]), dtype=float)

    @cached_property
    def all_white(self) -> Floats:
        """On every axis that is held."""
        return np.asarray(np.linalg.qr(self.residuals[:-1].T)[0].T * np.sqrt(self.degrees))

    @cached_property
    def cloud(self) -> Floats:
        return from_centers(self.white, self.groups, np.median)

    @cached_property
    def fit(self) -> Fit:
        return fit_robustly(self.cloud)


def find_outliers(
    ordination: Ordination,
    *,
    axes: int | None = None,
    samples: pd.DataFrame | None = None,
    within: str | None = None,
    seed: int = 1,
) -> Outliers:
    """Name the samples that stand apart, so that few clean tables have any, whether of counts or not.

    Parameters
    ----------
    ordination
        Any ordination.
    axes
        How many leading axes to use: at least two, and at most those that the ordination holds.
    samples
        Metadata, whose categories help to tell groups from outliers.
    within
        A column of `samples`, to compare each sample with its own group only.
    seed
        For the simulations behind the cutoffs.

    Returns
    -------
    Outliers
        Its `table` has each sample's distances, and `outlier`.

    Example
    -------
    >>> of.find_outliers(of.ca(table), samples=samples).table.query("outlier")
    """
    require_ordinations("find_outliers", ordination)
    scores = ordination.samples.iloc[id_order(ordination.samples.index)].rename_axis("sample")
    ids = scores.index
    metadata = pd.DataFrame(index=ids) if samples is None else metadata_for(samples, ids)
    norms = ordination.squared_norms if ordination.traits.is_free else None
    squared_norms = np.zeros(len(ids)) if norms is None else norms[ids].to_numpy()
    space = _Space(scores, squared_norms, _groups(metadata, within), min(max(axes or 2, 2), scores.shape[1]))
    table = _distances(space)
    # The distance off the axes is ruled by the widest directions, and would miss a stray in a narrow one.
    if ordination.traits.is_pca and space.axes < scores.shape[1] <= space.degrees / _SAMPLES_AN_AXIS:
        table["full_distance2"] = (space.all_white**2).sum(axis=0) * space.stretch**2
    limits = _cutoffs(ordination, space, table, seed)
    beyond = _beyond(table, limits, space)
    suspects = beyond.any(axis=1).to_numpy()
    alone = _outside_groups(beyond, space, metadata, seed) if suspects.any() else suspects
    source = _table_behind(ordination, ids)
    long_tails = source is None or not may_be_gaussian(source, ~suspects)
    in_tail = suspects & long_tails
    if in_tail.any():
        if ordination.traits.is_free or ordination.data is None:
            distances = off_each_axis(space.residuals * space.stretch, space.axes, space.groups)
        else:
            distances = in_the_data(ordination, ids, space.groups) * space.stretch
        if source is not None and source.is_counts:
            distances /= allowance_for_depth(ordination, source, len(distances))
        in_tail &= ~stand_apart(distances, source, space.groups)
    flagged = alone & ~in_tail
    table.insert(2, "chi2_quantile", _chi2_quantiles(table["distance2"].to_numpy(), space.axes))
    table.insert(3, "outlier", flagged)
    plane, ellipse = _plane(space, seed) if space.axes > 1 and limits else (None, None)
    return Outliers(
        table.loc[ordination.samples.index].rename_axis("sample"),
        space.axes,
        limits,
        plane=plane,
        ellipse=ellipse,
        within=within,
        grouped=tuple(ids[suspects & ~alone & ~in_tail]),
        long_tails=long_tails,
        in_tail=tuple(ids[in_tail]),
        findings=_findings(table, beyond, limits, within),
    )


def _groups(metadata: pd.DataFrame, within: str | None) -> NDArray[np.intp]:
    """Each sample's group. Those with no value form one group."""
    if within is None:
        return np.zeros(len(metadata), dtype=np.intp)
    require_known(within, metadata.columns, f"diagnostics: within: the metadata has no column '{within}'.")
    codes = np.asarray(pd.factorize(metadata[within], use_na_sentinel=False)[0], dtype=np.intp)
    if codes.max() == len(codes) - 1:
        raise InputError(
            f"diagnostics: within: no two samples share a value of '{within}', so none has a group to be "
            "compared with. Name a column of categories."
        )
    return codes


def _distances(space: _Space) -> pd.DataFrame:
    classical = (space.white**2).sum(axis=0) * space.stretch**2
    table = pd.DataFrame(
        {"distance2": classical, "robust_distance2": space.fit.distance2}, space.scores.index
    )
    squares = (space.residuals[space.axes :] ** 2).sum(axis=0) * space.stretch**2
    if space.squared_norms.any() and squares.sum() > 1e-10 * np.abs(space.squared_norms).sum():
        table["orthogonal_distance"] = np.sqrt(squares)
    return table


def _chi2_quantiles(distance2: Floats, axes: int) -> Floats:
    """Each sample's place in the Q-Q plot, at R's `ppoints`. Ties go by id."""
    n = len(distance2)
    ranks = np.argsort(np.argsort(distance2.round(9), kind="stable")) + 1
    offset = 3 / 8 if n <= 10 else 1 / 2
    return np.asarray(chdtri(axes, 1 - (ranks - offset) / (n + 1 - 2 * offset)))


def _cutoffs(ordination: Ordination, space: _Space, table: pd.DataFrame, seed: int) -> dict[str, float]:
    if space.degrees < space.axes + 2:
        return {}
    sizes = np.bincount(space.groups)
    limits = {
        "robust_distance2": cutoffs.robust_cutoff(sizes, space.axes, seed),
        "distance2": cutoffs.classical_cutoff(len(table), space.axes, space.degrees),
    }
    if "orthogonal_distance" in table:
        distances = table["orthogonal_distance"].to_numpy()[space.sizes > 1]
        spectrum = cutoffs.eigenvalues_after(ordination, space.axes, distances)
        limits["orthogonal_distance"] = cutoffs.orthogonal_cutoff(distances, spectrum, space.degrees)
    if "full_distance2" in table:
        exact = cutoffs.classical_cutoff(len(table), len(space.all_white), space.degrees)
        # Where many pass it, the narrow axes are not Gaussian: they belong to rare features.
        if (table["full_distance2"] > exact).sum() <= max(2, len(table) / 200):
            limits["full_distance2"] = exact
    return limits


def _beyond(table: pd.DataFrame, limits: dict[str, float], space: _Space) -> pd.DataFrame:
    """Which samples pass which cutoff. One of several groups may be wider than the rest without blame."""
    beyond = table[list(limits)] > pd.Series(limits, dtype=float) * (1 + 1e-9)
    if not space.groups.any():
        return beyond
    # The small groups show their spread together.
    peers = np.where(space.sizes >= _SIZABLE_GROUP, space.groups, -1)
    for measure in limits:
        distances = table[measure] ** (1 if measure == "orthogonal_distance" else 0.5)
        own = distances.groupby(peers).transform(cutoffs.spread_cutoff, len(table))
        beyond[measure] &= (distances > own) | ((peers < 0) & ((peers < 0).sum() < _SIZABLE_GROUP))
    return beyond


def _outside_groups(
    beyond: pd.DataFrame, space: _Space, metadata: pd.DataFrame, seed: int
) -> NDArray[np.bool_]:
    """Among groups, the robust fit describes only some: an outlier must be far from them all, and alone."""
    suspects, fit = np.asarray(beyond.any(axis=1)), space.fit
    robustly_white = np.linalg.solve(np.linalg.cholesky(fit.covariance), space.cloud - fit.center)
    if not form_groups(robustly_white, suspects, metadata, seed):
        return suspects
    clouds = {"distance2": space.cloud, "orthogonal_distance": space.residuals}
    if "full_distance2" in beyond:
        clouds["full_distance2"] = space.all_white
    passed = {measure: np.asarray(beyond[measure]) for measure in clouds if measure in beyond}
    return np.asarray(
        np.any([far & ~have_company(clouds[name], far) for name, far in passed.items()], axis=0)
    )


def _table_behind(ordination: Ordination, ids: pd.Index) -> Table | None:
    data = ordination.data
    table = data.table if isinstance(data, Distances) else data
    return None if table is None or table.has_gaps else table.take(table.samples.get_indexer(ids))


def _plane(space: _Space, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The first two axes, and the outline of the robust cutoff that they would have by themselves."""
    radius = np.sqrt(cutoffs.robust_cutoff(np.bincount(space.groups), 2, seed))
    angles = np.linspace(0, 2 * np.pi, 73)
    circle = radius * np.array([np.cos(angles), np.sin(angles)])
    outline = space.fit.center[:2] + np.linalg.cholesky(space.fit.covariance[:2, :2]) @ circle
    scores, root = space.scores.iloc[:, :2], space.root[:2, :2]
    points = (root @ space.cloud[:2]).T
    # Without groups, the samples go back to where the ordination has them.
    origin = 0 if space.groups.any() else scores.to_numpy()[0] - points[0]
    return (
        pd.DataFrame(points + origin, scores.index, scores.columns),
        pd.DataFrame((root @ outline).T + origin, columns=scores.columns),
    )


def _findings(
    table: pd.DataFrame, beyond: pd.DataFrame, limits: dict[str, float], within: str | None
) -> tuple[Finding, ...]:
    if not table["outlier"].any():
        return ()
    excess = (table[list(limits)] / pd.Series(limits)).where(beyond)[table["outlier"]]
    ids = excess.max(axis=1).round(9).sort_values(ascending=False, kind="stable").index
    others = f"others of the same '{within}'" if within else "others"
    opening = f"Sample {some(ids)} lies far from the {others}"
    if len(ids) > 1:
        opening = f"{len(ids):,} samples lie far from the {others}: {some(ids)}"
    message = (
        f"{opening}. Such samples can pull an axis towards themselves. Nothing was removed: check the "
        "records, and use `drop_samples` only if they show a fault."
    )
    return (Finding("outlier", "warning", message, tuple(ids)),)
