"""What a biplot shows, on all the ordination's axes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ordiflow.charts.choices import having
from ordiflow.charts.names import as_levels, facets, is_continuous
from ordiflow.charts.plane.facing import axis_names
from ordiflow.formula import is_category, metadata_for
from ordiflow.model.errors import InputError
from ordiflow.model.flaws import require_column
from ordiflow.model.inference import TestResult
from ordiflow.model.order import in_order
from ordiflow.model.ordination import Ordination
from ordiflow.model.plot import Plot

MOST_CENTROIDS = 24
# Up to this many samples are all named, unless colours tell them apart.
_ALL_NAMED = 30
_COLORS_ALONE = 10


@dataclass(frozen=True, eq=False)
class Scene:
    """Samples and features are sorted by id, so that the picture does not depend on their order."""

    ordination: Ordination
    plot: Plot
    samples: pd.DataFrame
    # No rows where the ordination has none.
    features: pd.DataFrame
    # Of numbers and of levels: constraints, and fitted variables. NaN on axes where they have no place.
    arrows: pd.DataFrame
    centroids: pd.DataFrame
    # The columns to colour by, one at a time.
    colors: tuple[pd.Series, ...]
    shape: pd.Series | None
    size: pd.Series | None
    facet: pd.Series | None
    # Columns path and step, by sample. NaN for a sample on no path.
    paths: pd.DataFrame | None
    # By id, for the features that have one.
    labels: pd.Series
    highlighted: pd.Index
    # The samples to label.
    named: pd.Index
    # By sample, where the plot isolates some: whether it is one of the others.
    faded: pd.Series | None = None

    @property
    def axes(self) -> tuple[str, ...]:
        """Those that the plot asks for, or else the first two."""
        if self.plot.axes is None:
            return tuple(self.samples.columns[:2])
        names = axis_names(self.samples.columns, self.plot.axes, "axes")
        if len(set(names)) != len(names) or len(names) not in (1, 2):
            raise InputError(
                f"axes: cannot plot {list(self.plot.axes)}. Give two different axes, such as [1, 3]."
            )
        return names

    @property
    def color(self) -> pd.Series | None:
        return next(iter(self.colors), None)

    def shapes(self, color: pd.Series | None) -> pd.Series | None:
        """What sets the symbols under this colouring. Many levels need them beside their colours."""
        if self.shape is None and color is not None and not is_continuous(color):
            return color if color.nunique() > _COLORS_ALONE else None
        return self.shape

    @property
    def has_scree(self) -> bool:
        wanted = self.facet is None if self.plot.scree is None else self.plot.scree
        return wanted and self.ordination.has_scalings and (self.ordination.eigenvalues > 0).sum() > 1

    @property
    def has_loadings(self) -> bool:
        return self.ordination.traits.features == "loadings"

    @property
    def is_uncentred(self) -> bool:
        """Then the origin may be far from every sample, and arrows start from the samples' mean."""
        return bool(self.ordination.parameters.get("center", "features") != "features")

    @property
    def centroid_column(self) -> str | None:
        """The column whose levels the centroids are, if it is just one."""
        columns = {name.partition(": ")[0] for name in self.centroids.index}
        return columns.pop() if len(columns) == 1 else None

    def levels_of(self, centroids: pd.Index) -> list[str]:
        return [name.partition(": ")[2] if self.centroid_column else name for name in centroids]


def influence(ordination: Ordination, axes: Sequence[str]) -> pd.DataFrame:
    """The features' scores, weighted so that a rare feature far out does not outrank the common ones."""
    assert ordination.features is not None
    scores, weights = ordination.features.reindex(columns=list(axes)), ordination.feature_weights
    if weights is None:
        return scores
    # In CA this is the root of a contribution. Common features' weighted averages huddle at the centre.
    return scores.mul(weights ** (0.5 if ordination.traits.features == "profiles" else 0.25), axis=0)


def make_scene(
    ordination: Ordination,
    samples: pd.DataFrame | None,
    plot: Plot,
    *,
    labels: pd.Series | None = None,
    outliers: Collection[str] = (),
    fits: Sequence[TestResult] = (),
) -> Scene:
    """`labels` are the features' names, by id. The ordination and its fits must be mirrored already."""
    ordination, scaling = ordination.as_shown(), plot.scaling
    scores = ordination.scores(scaling)
    # Scaling 1 keeps the samples' own units, without vegan's constant.
    stretch = (scores.samples.abs().max() / ordination.samples.abs().max()).fillna(1)
    unit = stretch.iloc[0] if scaling == 1 else 1
    points = (scores.samples / unit).sort_index()
    none = points.iloc[:0]
    features = none if scores.features is None else (scores.features / unit).sort_index()
    # Constraints are at zero on the unconstrained axes, which are uncorrelated with them.
    arrows, centroids = (
        [(none if each is None else each).reindex(columns=none.columns, fill_value=0.0)]
        for each in (scores.arrows, scores.centroids)
    )
    arrows += [_turned(fit.arrows, stretch) for fit in fits if fit.arrows is not None]
    centroids += [_renamed(fit.centroids) * stretch for fit in fits if fit.centroids is not None]
    if not plot.variables:
        arrows, centroids = [], []
    column = partial(_column, None if samples is None else metadata_for(samples, points.index))
    highlight = pd.Series(plot.highlight, dtype=object)
    names = labels if plot.feature_labels is None else plot.feature_labels
    isolated = [having(column(name, "isolate"), values) for name, values in plot.isolate.items()]
    series = [column(name, "path") for name in plot.path_by]
    return Scene(
        ordination,
        plot,
        points,
        features,
        _stacked(arrows, none),
        _outermost(_stacked(centroids, none)) / unit,
        tuple(column(name, "color") for name in plot.color),
        None if plot.shape is None else as_levels(column(plot.shape, "shape")),
        None if plot.size is None else column(plot.size, "size"),
        None if plot.facet is None else facets(column(plot.facet, "facet")),
        None if plot.path_order is None else _paths(series, column(plot.path_order, "path")),
        highlight if names is None else pd.concat([names[~names.index.isin(highlight.index)], highlight]),
        features.index[features.index.isin(highlight.index)],
        _named(points.index, plot, outliers),
        ~pd.concat(isolated, axis=1).all(axis=1) if isolated else None,
    )


def _named(samples: pd.Index, plot: Plot, outliers: Collection[str]) -> pd.Index:
    if plot.labels is True or (plot.labels is None and not plot.color and len(samples) <= _ALL_NAMED):
        return samples
    return samples[samples.isin(outliers if plot.labels in (None, "outliers") else plot.labels or ())]


def _column(metadata: pd.DataFrame | None, name: str, option: str) -> pd.Series:
    if metadata is None:
        raise InputError(f"{option}: '{name}' needs the sample metadata. Pass it as `samples`.")
    require_column(metadata, name, f"{option}: ")
    return metadata[name]


def _paths(keys: list[pd.Series], order: pd.Series) -> pd.DataFrame:
    when = in_order(order)
    steps = when.cat.codes.where(when.notna()) if is_category(when) else when
    paths = when.groupby(keys, observed=True).ngroup().where(steps.notna())
    return pd.DataFrame({"path": paths, "step": steps.rank(method="first")})


def _renamed(centroids: pd.DataFrame) -> pd.DataFrame:
    """From a test's "column[level]" to an ordination's "column: level"."""
    return centroids.rename(index=lambda name: re.sub(r"(?s)^(.*?)\[(.*)\]$", r"\1: \2", name))


def _turned(arrows: pd.DataFrame, stretch: pd.Series) -> pd.DataFrame:
    """A gradient turns away from an axis that is stretched. Its arrow keeps its length."""
    arrows = arrows.dropna(axis=1, how="all")
    turned = arrows / stretch[arrows.columns]
    lengths = np.linalg.norm(arrows, axis=1) / np.maximum(np.linalg.norm(turned, axis=1), 1e-300)
    return turned.mul(lengths, axis=0)


def _stacked(frames: Sequence[pd.DataFrame], none: pd.DataFrame) -> pd.DataFrame:
    """The first row of each name."""
    given = [frame.reindex(columns=none.columns) for frame in frames if len(frame)]
    stack = pd.concat(given) if given else none
    return stack[~stack.index.duplicated()].sort_index()


def _outermost(centroids: pd.DataFrame) -> pd.DataFrame:
    squares = (centroids.iloc[:, :2] ** 2).sum(axis=1).astype(np.float32)
    return centroids[centroids.index.isin(squares.nlargest(MOST_CENTROIDS).index)]
