"""A scene on one pair of axes: which features to label, how long arrows are, and the frame around it all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordiflow.charts.labels import Points, place, spread
from ordiflow.charts.names import shorten, text_width
from ordiflow.charts.plane.scene import Scene
from ordiflow.model.errors import InputError
from ordiflow.model.ordination import WITH_PROFILES

WIDTH = 424
_FLATTEST, _TALLEST = 0.5, 0.95
MOST_IN_CLOUD = 1200
# Up to this many features are all labelled; of more, only the top ones.
_ALL_ARROWS, _ALL_POINTS, _TOP_ARROWS, _TOP_POINTS = 15, 30, 10, 12


@dataclass(frozen=True)
class Frame:
    """The panel. A unit is as long on one axis as on the other."""

    left: float
    bottom: float
    pixels_per_unit: float
    height: int

    @property
    def domain(self) -> list[float]:
        width, height = WIDTH / self.pixels_per_unit, self.height / self.pixels_per_unit
        edges = self.left, self.left + width, self.bottom, self.bottom + height
        return [float(f"{edge:.7g}") for edge in edges]

    def pixels(self, points: Points) -> Points:
        shifted = (points - [self.left, self.bottom]) * self.pixels_per_unit
        return np.asarray(shifted * [1, -1] + [0, self.height]).round(3)


@dataclass(frozen=True, eq=False)
class View:
    axes: tuple[str, ...]
    frame: Frame
    samples: Points
    # Columns x, y, id, name: features without a label.
    cloud: pd.DataFrame
    # Columns x, y, id, name, kind, arrow, text, and where the text goes.
    marks: pd.DataFrame
    # By which the features' scores were multiplied to fit among the samples.
    feature_scale: float


def axis_names(scene: Scene, axes: Sequence[int | str] | None) -> tuple[str, ...]:
    """Axes are given by name, or by number from 1."""
    known = list(scene.samples.columns)
    if axes is None:
        return tuple(known[:2])
    by_number = dict(enumerate(known, 1)) | {name: name for name in known}
    names = tuple(by_number.get(axis, "") for axis in axes) if isinstance(axes, Sequence) else ()
    if "" in names or len(set(names)) != len(names) or len(names) not in (1, 2):
        raise InputError(
            f"axes: cannot plot {axes!r}. Give two different axes, such as (1, 2), from 1 to {len(known)}."
        )
    return names


def sample_points(scene: Scene, axes: Sequence[str]) -> Points:
    """Along a single axis, samples are spread over a band so that each can be seen."""
    points = scene.samples[list(axes)].to_numpy()
    if len(axes) == 2:
        return np.asarray(points)
    return np.column_stack([points, (0.04 + spread(points[:, 0]) * 0.16) * (np.ptp(points) or 1)])


def make_view(
    scene: Scene,
    axes: tuple[str, ...],
    features: bool = True,
    outlines: Sequence[Points] = (),
    height: int | None = None,
) -> View:
    samples = sample_points(scene, axes)
    scores = _on(scene.features if features else scene.features.iloc[:0], axes, samples)
    if scene.has_loadings:  # a sparse axis leaves most features out
        scores = scores[scores[["x", "y"][: len(axes)]].any(axis=1) | scores.index.isin(scene.highlighted)]
    labelled = _labelled(scene, scores)
    scale = _feature_scale(scene, scores.loc[labelled].to_numpy(), samples, len(axes))
    scores = scores * [scale, scale if len(axes) == 2 else 1]
    marks = _marks(scene, axes, scores.loc[labelled], samples)
    rest = scores.drop(labelled)
    origin = np.zeros((int(marks["arrow"].any()), 2))
    shown = [samples, marks[["x", "y"]].to_numpy(), origin, _bulk(rest.to_numpy()), *outlines]
    frame = _frame(np.vstack(shown), marks, height, flat=len(axes) == 1)
    cloud = _thinned(rest, frame)
    cloud = cloud.assign(id=cloud.index, name=scene.names_of(cloud.index))
    return View(axes, frame, samples, cloud, _placed(marks, frame, samples), scale)


def _on(scores: pd.DataFrame, axes: Sequence[str], samples: Points) -> pd.DataFrame:
    """Columns x and y. Along a single axis, all that is no sample goes in a band below them."""
    plane = scores[list(axes)].set_axis(["x", "y"][: len(axes)], axis=1).dropna(how="all").fillna(0.0)
    if len(axes) == 1:
        plane["y"] = -(0.04 + spread(plane["x"].to_numpy()) * 0.1) * (np.ptp(samples[:, 0]) or 1)
    return plane


def _labelled(scene: Scene, scores: pd.DataFrame) -> pd.Index:
    """The highlighted features, then those that weigh most, shared out among the directions."""
    highlighted = scores.index[scores.index.isin(scene.highlighted)]
    every, top = (_ALL_ARROWS, _TOP_ARROWS) if scene.has_loadings else (_ALL_POINTS, _TOP_POINTS)
    if scene.top is not None:
        top = scene.top
    elif len(scores) <= every:
        top = every
    others = scores.drop(highlighted)
    x, y = others.to_numpy().T
    weights = scene.ordination.feature_weights
    size = np.hypot(x, y) * (1 if weights is None else np.sqrt(weights[others.index].to_numpy()))
    order = np.argsort(-size.astype(np.float32), kind="stable")
    sectors = (np.arctan2(y, x)[order] / (np.pi / 4)).round() % 8
    ahead = pd.Series(sectors).groupby(sectors).cumcount().to_numpy()
    merit = size[order] * 0.8 ** np.minimum(ahead, 100)
    chosen = order[np.argsort(-merit.astype(np.float32), kind="stable")[:top]]
    return highlighted.append(others.index[chosen])


def _feature_scale(scene: Scene, features: Points, samples: Points, axes: int) -> float:
    """Loadings have no size of their own. Profiles shrink only if they would squeeze the samples to a dot."""
    if scene.has_loadings:
        return _fitting(features[:, :axes], samples[:, :axes])
    reach, room = np.abs(features[:, :axes]).max(initial=0), np.abs(samples[:, :axes]).max()
    if scene.ordination.method in WITH_PROFILES and reach > 3 * room > 0:
        return float(f"{1.5 * room / reach:.1g}")
    return 1.0


def _fitting(arrows: Points, samples: Points) -> float:
    """The factor that brings the longest arrow about as far out as the samples."""
    longest = np.linalg.norm(arrows, axis=1).max(initial=0)
    reach = np.quantile(np.linalg.norm(samples, axis=1), 0.95)
    return float(1.05 * reach / longest) if longest and reach else 1.0


def _marks(scene: Scene, axes: Sequence[str], features: pd.DataFrame, samples: Points) -> pd.DataFrame:
    """All that has a label, in the order in which the labels choose their places."""
    count = len(axes)
    arrows, centroids = _on(scene.arrows, axes, samples), _on(scene.centroids, axes, samples)
    arrows.iloc[:, :count] *= _fitting(arrows.to_numpy()[:, :count], samples[:, :count])
    named = pd.DataFrame(samples, scene.samples.index, ["x", "y"]).iloc[: None if scene.sample_names else 0]
    parts = [arrows, centroids, features, named]
    kinds = np.repeat(["variable", "level", "feature", "sample"], [len(part) for part in parts])
    ids = [name for part in parts for name in part.index]
    variables = [*arrows.index, *centroids.index]
    marks = pd.DataFrame(np.vstack(parts), columns=["x", "y"]).assign(
        id=ids,
        name=[*variables, *scene.names_of(features.index), *named.index],
        text=[*shorten(variables, 30), *scene.labels_of(features.index), *shorten(named.index, 16)],
        kind=kinds,
        arrow=((kinds == "variable") | (kinds == "feature") & scene.has_loadings) & (count == 2),
    )
    marks.loc[(kinds == "feature") & marks["id"].isin(scene.highlighted), "kind"] = "highlighted"
    return marks


def _bulk(cloud: Points) -> Points:
    """The corners of most of a cloud: a few rare features, far out, must not set the frame."""
    return cloud if len(cloud) <= 100 else np.quantile(cloud, [0.01, 0.99], axis=0)


def _frame(points: Points, marks: pd.DataFrame, height: int | None, flat: bool) -> Frame:
    low, high = points.min(axis=0), points.max(axis=0)
    spans = np.maximum(high - low, 1e-6 * (high - low).max() or 1)
    widest = max(map(text_width, marks["text"]), default=0)
    margins = np.array([32 + min(widest, 60), 48 if len(marks) else 32])
    if height is None:
        natural = (WIDTH - margins[0]) * spans[1] / spans[0] + margins[1]
        height = round(np.clip(natural, (0.25 if flat else _FLATTEST) * WIDTH, _TALLEST * WIDTH))
    size = np.array([WIDTH, height])
    pixels_per_unit = ((size - margins) / spans).min()
    left, bottom = (low + high) / 2 - size / pixels_per_unit / 2
    return Frame(left, bottom, pixels_per_unit, height)


def _thinned(cloud: pd.DataFrame, frame: Frame) -> pd.DataFrame:
    """Those in the frame; of too many, one in each cell of a grid, which keeps the cloud's outline."""
    pixels = frame.pixels(cloud.to_numpy())
    kept = np.flatnonzero(((pixels >= 0) & (pixels <= [WIDTH, frame.height])).all(axis=1))
    cell = 1.5
    while len(kept) > MOST_IN_CLOUD:
        kept = np.sort(kept[np.unique(pixels[kept] // cell @ [WIDTH, 1], return_index=True)[1]])
        cell *= 1.3
    return cloud.iloc[kept]


def _placed(marks: pd.DataFrame, frame: Frame, samples: Points) -> pd.DataFrame:
    """A mark whose label found no room is left with no text."""
    anchors, origin = frame.pixels(marks[["x", "y"]].to_numpy()), frame.pixels(np.zeros(2))
    shafts = origin + (anchors[marks["arrow"]] - origin)[:, None] * np.linspace(0, 1, 40)[:, None]
    discs = frame.pixels(samples)[:, None] + [[-2, -2], [2, -2], [-2, 2], [2, 2]]
    avoid = np.vstack([shafts.reshape(-1, 2), discs.reshape(-1, 2)])
    bold = marks["kind"].isin(["variable", "level", "highlighted"])
    room = [text + "." * (len(text) // 6 + 1) * wide for text, wide in zip(marks["text"], bold, strict=True)]
    places = place(anchors, room, (WIDTH, frame.height), avoid, origin)
    angles = np.degrees(np.arctan2(marks["x"], marks["y"])).round(1) % 360
    text = marks["text"].where(marks.index.isin(places.index), "")
    return marks.join(places.reindex(marks.index, fill_value=0.0)).assign(text=text, angle=angles)
