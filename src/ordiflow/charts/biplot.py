"""`of.biplot`: the keys of the config's `plot`, as a Python function."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Self, TypeAlias

import altair as alt
import pandas as pd

from ordiflow.charts.choices import check_named, cluster_column, feature_labels, highlights
from ordiflow.charts.palettes import check_palette
from ordiflow.charts.plane import facing
from ordiflow.charts.plane.drawing import draw
from ordiflow.charts.plane.frame import WIDTH
from ordiflow.charts.plane.outlines import OUTLINES
from ordiflow.charts.plane.scene import Scene, make_scene
from ordiflow.charts.room import Room
from ordiflow.model.clustering import Clustering
from ordiflow.model.errors import InputError
from ordiflow.model.inference import TestResult
from ordiflow.model.measure import Measure
from ordiflow.model.ordination import Ordination, require_ordinations
from ordiflow.model.plot import Outline, Palette, Plot
from ordiflow.model.study import Study

Variable: TypeAlias = str | pd.Series | Measure | Clustering | None
_OWN_SCALES = dict.fromkeys(["color", "shape", "size"], "independent")


def biplot(
    ordination: Ordination,
    samples: pd.DataFrame | Study | None = None,
    *,
    color: Variable | Sequence[str] = None,
    shape: Variable = None,
    size: Variable = None,
    facet: Variable = None,
    scaling: int = 1,
    axes: Sequence[int | str] | None = None,
    flip: Sequence[int | str] = (),
    like: Ordination | None = None,
    labels: bool | Literal["outliers"] | Iterable[str] = False,
    features: bool | int = True,
    cloud: bool | None = None,
    variables: bool = True,
    feature_label: str | Mapping[str, str] | pd.Series | None = None,
    highlight: Mapping[str, str] | Iterable[str] = (),
    outline: Outline = "none",
    path: Mapping[str, Any] | tuple[str | Sequence[str], str] | None = None,
    palette: Palette | None = None,
    scree: bool | None = None,
    fits: Sequence[TestResult] = (),
    width: float | None = None,
    height: float | None = None,
    top: int | None = None,
    ellipses: bool = False,
    hulls: bool = False,
) -> alt.HConcatChart:
    """Draw an ordination, with equal units on both axes.

    Parameters
    ----------
    samples
        The metadata, joined by id; or a study, whose taxonomy then names the features.
    color, shape, size, facet
        A column of `samples`, a Series by sample, a measure or a clustering.
    scaling
        1 is true to distances between samples, 2 to relations between features, 3 is between them.
    axes, flip
        The two axes to draw, and those to mirror, as numbers from 1 or as names.
    like
        An ordination of the same samples, which this one is turned to face.
    labels
        The samples to name: True, "outliers", or their ids.
    features, cloud
        How many features to label, or False for none; and whether the rest are drawn as faint dots.
    feature_label, highlight
        What to call features: a column of the study's feature metadata, or names by id. Those in
        `highlight` (ids, labels, or a mapping of id to label) are always labelled.
    outline
        Around each colour's samples: "ellipse", "hull", "spider" or "none".
    path
        The columns that a series shares and the one that orders it: a pair, or a mapping of `by` and `order`.
    palette
        A colour for each level, or the name of a Vega scheme.
    fits, variables
        Results of `envfit` on this ordination; and whether those, and constraints, are drawn.
    width, height
        Of the plotting area, in pixels. By default the height follows the points' shape.
    top, ellipses, hulls
        Short for `features=top, cloud=True`, `outline="ellipse"` and `outline="hull"`.

    Returns
    -------
    An Altair chart. Join it to others with `|` and `&`, and write it to a file with `.save`.

    Example
    -------
    >>> raw, rooted = of.pca(table), of.pca(of.transform(table, "sqrt"))
    >>> look = {"color": "Management", "labels": True, "features": False, "scree": False, "width": 250}
    >>> of.biplot(raw, samples, **look) | of.biplot(rooted, samples, like=raw, **look)
    """
    require_ordinations("biplot", ordination, *([] if like is None else [like]))
    study = samples if isinstance(samples, Study) else None
    color = next(iter(color), None) if isinstance(color, list | tuple) else color
    metadata, (colored, shaped, sized, split) = _joined(
        ordination, samples.samples if isinstance(samples, Study) else samples, [color, shape, size, facet]
    )
    names = _feature_names(study, feature_label)
    ids = pd.Index([]) if ordination.features is None else ordination.features.index
    by, order = (path["by"], path["order"]) if isinstance(path, Mapping) else path or ((), None)
    if outline != "none" and f"{outline}s" not in OUTLINES:
        raise InputError(f"outline: there is no '{outline}'. Choose ellipse, hull, spider or none.")
    plot = Plot(
        color=() if colored is None else (colored,),
        shape=shaped,
        size=sized,
        facet=split,
        highlight=highlights(ids, names, _by_name(highlight)),
        path_by=_several(by),
        path_order=order,
        scaling=scaling,
        axes=None if axes is None else _several(axes),
        labels=_samples_to_name(ordination, labels),
        features=features if top is None or features is False else top,
        cloud=True if cloud is None and top is not None else cloud,
        outline="ellipse" if ellipses else "hull" if hulls else outline,
        palette={str(level): each for level, each in palette.items()}
        if isinstance(palette, Mapping)
        else palette,
        scree=scree,
        variables=variables,
    )
    turned = set(facing.axis_names(ordination.samples.columns, _several(flip), "flip"))
    turned ^= set() if like is None else facing.opposed(ordination, like)
    fits = [facing.mirrored_fit(fit, turned) for fit in fits]
    scene = make_scene(ordination.mirrored(turned), metadata, plot, labels=names, fits=fits)
    check_palette(plot.palette, scene.colors)
    return _Biplot.of(scene, None if width is height is None else Room(width or WIDTH, height))


class _Biplot(alt.HConcatChart):
    """Keeps its scales to itself when it is joined to others, and is drawn anew when it is resized."""

    _drawn: tuple[Scene, Room | None] | None = None

    @classmethod
    def of(cls, scene: Scene, room: Room | None) -> Self:
        if room and not (room.width >= 50 and (room.height is None or room.height >= 50)):
            raise InputError("width and height are the plotting area's, in pixels. Give at least 50.")
        chart = cls(resolve=alt.Resolve(scale=_OWN_SCALES))
        chart.hconcat = [draw(scene, room).chart]
        object.__setattr__(chart, "_drawn", (scene, room))
        return chart

    def properties(self, **settings: Any) -> Self:
        size = {side: settings.pop(side) for side in ("width", "height") if self._drawn and side in settings}
        chart = super().properties(**settings)
        if self._drawn:
            scene, room = self._drawn
            if size:
                room = Room(**vars(room or Room(WIDTH)) | size)
                chart.hconcat = self.of(scene, room).hconcat
            object.__setattr__(chart, "_drawn", (scene, room))
        return chart


def _several(value: Any) -> tuple[Any, ...]:
    return (value,) if isinstance(value, str | int) else tuple(value)


def _by_name(highlight: Mapping[str, str] | Iterable[str]) -> dict[str, str]:
    given = highlight if isinstance(highlight, Mapping) else dict.fromkeys(_several(highlight), "")
    return {str(name): str(label) for name, label in given.items()}


def _joined(
    ordination: Ordination, metadata: pd.DataFrame | None, variables: list[Any]
) -> tuple[pd.DataFrame | None, list[str | None]]:
    """The metadata with the variables that were given as values, and each variable's name."""
    names = []
    for variable in variables:
        if isinstance(variable, Clustering):
            variable = cluster_column(variable)
        if isinstance(variable, Measure):
            variable = variable.values.rename(variable.method)
        if isinstance(variable, pd.Series):
            known = pd.DataFrame(index=ordination.samples.index) if metadata is None else metadata
            name = str("value" if variable.name is None else variable.name)
            metadata = known.rename(index=str).assign(**{name: variable.rename(index=str)})
            variable = name
        names.append(variable)
    return metadata, names


def _feature_names(study: Study | None, given: str | Mapping[str, str] | pd.Series | None) -> pd.Series:
    if isinstance(given, Mapping | pd.Series):
        return pd.Series(given, dtype=object).dropna().rename(index=str)
    if study is not None:
        return feature_labels(study.features, study.ranks, given)
    if given is not None:
        raise InputError(f"feature_label: '{given}' needs the feature metadata. Pass the study as `samples`.")
    return pd.Series(dtype=object)


def _samples_to_name(ordination: Ordination, labels: Any) -> bool | tuple[str, ...]:
    if isinstance(labels, bool):
        return labels
    if isinstance(labels, Mapping) or (
        isinstance(labels, pd.Series) and not labels.isin(ordination.samples.index).any()
    ):
        raise InputError(
            "labels: these are the samples to name. Give the features' names as `feature_label`."
        )
    if isinstance(labels, str) and labels == "outliers":
        from ordiflow.diagnostics.outliers import find_outliers

        found = find_outliers(ordination).table
        return tuple(found.index[found["outlier"]])
    named = tuple(map(str, _several(labels)))
    check_named(named, ordination.samples.index)
    return named
