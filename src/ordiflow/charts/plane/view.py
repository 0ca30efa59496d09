"""A scene on one pair of axes: which features to label, how long arrows are, and the frame around it all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ordiflow.charts import style
from ordiflow.charts.labels import Points, gaps, place, spread
from ordiflow.charts.names import distinct_names, full_names, shorten, text_width
from ordiflow.charts.plane.frame import WIDTH, Frame, frame_around, thinned
from ordiflow.charts.plane.scene import Scene, influence
from ordiflow.charts.room import FONT_SIZE, Room

# Numbers of samples.
CROWD, MOST_NAMED = 1000, 200
# Up to this many features are all labelled; of more, only the top ones.
_ALL_ARROWS, _ALL_POINTS, _TOP_ARROWS, _TOP_POINTS, _AMONG_PATHS = 15, 30, 10, 12, 6
_STRONG = ("variable", "level", "highlighted")


@dataclass(frozen=True, eq=False)
class View:
    axes: tuple[str, ...]
    frame: Frame
    # The positions of the scene's samples that it shows, and where they are.
    members: np.ndarray
    samples: Points
    # A sample's area, in square pixels.
    point_size: float
    # Columns x, y, id, name: features without a label.
    cloud: pd.DataFrame
    # Columns x, y, id, name, kind, arrow (from x2, y2), text, and where the text goes.
    marks: pd.DataFrame
    # By which the features' scores were multiplied to fit among the samples.
    feature_scale: float


def sample_points(scene: Scene, axes: Sequence[str]) -> Points:
    """Along a single axis, samples are spread over a band so that each can be seen."""
    points = scene.samples[list(axes)].to_numpy()
    if len(axes) == 2:
        return np.asarray(points)
    return np.column_stack([points, (0.04 + spread(points[:, 0]) * 0.16) * (np.ptp(points) or 1)])


class Plane:
    """All that a scene has on these axes, in the data's units, before it is given a size."""

    def __init__(self, scene: Scene, axes: tuple[str, ...]) -> None:
        self.scene, self.axes, plot = scene, axes, scene.plot
        self.samples = samples = sample_points(scene, axes)
        scores = _on(scene.features.iloc[: 0 if plot.features is False else None], axes, samples)
        if scene.has_loadings:  # a sparse axis leaves most features out
            scores = scores[
                scores[["x", "y"][: len(axes)]].any(axis=1) | scores.index.isin(scene.highlighted)
            ]
        labelled = _labelled(scene, scores, axes)
        self.hub = hub = samples.mean(axis=0) * [1, len(axes) - 1] if scene.is_uncentred else np.zeros(2)
        self.scale = _feature_scale(scene, scores.loc[labelled].to_numpy(), samples - hub, len(axes))
        scores = hub + scores * [self.scale, self.scale if len(axes) == 2 else 1]
        self.marks = _marks(scene, axes, scores.loc[labelled], samples, hub)
        has_cloud = plot.features is True if plot.cloud is None else plot.cloud
        self.rest = scores.drop(labelled).iloc[: None if has_cloud else 0]

    def frame(self, room: Room, outlines: Sequence[Points] = ()) -> Frame:
        shown = [self.samples, self.marks[["x", "y"]].to_numpy(), _bulk(self.rest.to_numpy()), *outlines]
        shown += [self.hub[None]] * int(self.marks["arrow"].any())
        room = replace(room, domain=self.scene.plot.zoom or room.domain)
        return frame_around(np.vstack(shown), list(self.marks["text"]), room, flat=len(self.axes) == 1)

    def view(self, frame: Frame, outlines: Sequence[Points] = (), members: np.ndarray | None = None) -> View:
        """Of the samples at these positions, or of all, with the labels placed."""
        scene, everyone = self.scene, np.arange(len(self.samples))
        members = everyone if members is None else members
        shown = (self.marks["kind"] != "sample") | self.marks["id"].isin(scene.samples.index[members])
        size = _point_size(scene, frame)
        radius = np.sqrt(size * (1 if scene.size is None else 2)) / 2
        if scene.shapes(scene.color) is not None:
            radius *= 1.5
        lines = [frame.pixels(line) for line in outlines]
        if scene.plot.zoom:
            shown &= self.marks["arrow"] | frame.holds(self.marks[["x", "y"]].to_numpy())
        marks = self.marks[shown].reset_index(drop=True)
        marks = _placed(marks, frame, self.samples[members], self.hub, max(radius, 3) + 0.3, lines)
        cloud = _clear_of(marks, thinned(self.rest, frame), frame)
        cloud = cloud.assign(id=cloud.index, name=full_names(cloud.index, scene.labels))
        return View(self.axes, frame, members, self.samples[members], size, cloud, marks, self.scale)


def _point_size(scene: Scene, frame: Frame) -> float:
    """Smaller in a smaller panel, and the same in all facets."""
    count = len(scene.samples) if scene.facet is None else scene.facet.value_counts(dropna=False).max()
    return round(max(style.point_size(count) * float(np.clip(frame.width / WIDTH, 0.42, 1)) ** 0.9, 7), 1)


def _on(scores: pd.DataFrame, axes: Sequence[str], samples: Points) -> pd.DataFrame:
    """Columns x and y. Along a single axis, all that is no sample goes in a band below them."""
    plane = scores.reindex(columns=list(axes)).set_axis(["x", "y"][: len(axes)], axis=1).dropna()
    if len(axes) == 1:
        plane["y"] = -(0.04 + spread(plane["x"].to_numpy()) * 0.1) * (np.ptp(samples[:, 0]) or 1)
    return plane


def _labelled(scene: Scene, scores: pd.DataFrame, axes: Sequence[str]) -> pd.Index:
    """The highlighted features, then those that weigh most, shared out among the directions."""
    highlighted = scores.index[scores.index.isin(scene.highlighted)]
    every, top = (_ALL_ARROWS, _TOP_ARROWS) if scene.has_loadings else (_ALL_POINTS, _TOP_POINTS)
    if scene.plot.features is not True:
        top = scene.plot.features
    elif len(scores) <= every:
        top = every
    elif scene.paths is not None:
        top = _AMONG_PATHS
    others = scores.drop(highlighted)
    x, y = others.to_numpy().T
    size = np.linalg.norm(_weighted(scene, others, axes), axis=1)
    order = np.argsort(-size.astype(np.float32), kind="stable")
    sectors = (np.arctan2(y, x)[order] / (np.pi / 4)).round() % 8
    ahead = pd.Series(sectors).groupby(sectors).cumcount().to_numpy()
    merit = size[order] * 0.8 ** np.minimum(ahead, 100)
    chosen = order[np.argsort(-merit.astype(np.float32), kind="stable")[:top]]
    return highlighted.append(others.index[chosen])


def _weighted(scene: Scene, features: pd.DataFrame, axes: Sequence[str]) -> pd.DataFrame:
    """Loadings count by their axis' spread, or a minor axis would choose the labels."""
    if features.empty:
        return features
    scores = influence(scene.ordination, axes).loc[features.index]
    return scores * scene.ordination.samples[list(axes)].std() if scene.has_loadings else scores


def _feature_scale(scene: Scene, features: Points, samples: Points, axes: int) -> float:
    """Loadings have no size of their own. Profiles shrink only if they would squeeze the samples to a dot."""
    if scene.has_loadings:
        return _fitting(features[:, :axes], samples[:, :axes])
    reach, room = np.abs(features[:, :axes]).max(initial=0), np.abs(samples[:, :axes]).max()
    if scene.ordination.traits.features == "profiles" and reach > 2.5 * room > 0:
        return float(f"{1.7 * room / reach:.1g}")
    return 1.0


def _fitting(arrows: Points, samples: Points) -> float:
    """The factor that brings the longest arrow about as far out as the samples."""
    longest = np.linalg.norm(arrows, axis=1).max(initial=0)
    radii = np.linalg.norm(samples, axis=1)
    reach = max(1.05 * np.quantile(radii, 0.95), 0.6 * radii.max())
    return float(reach / longest) if longest and reach else 1.0


def _marks(
    scene: Scene, axes: Sequence[str], features: pd.DataFrame, samples: Points, hub: Points
) -> pd.DataFrame:
    """All that has a label, in the order in which the labels choose their places."""
    count = len(axes)
    arrows, centroids = _on(scene.arrows, axes, samples), _on(scene.centroids, axes, samples)
    arrows, centroids = arrows[arrows.any(axis=1)].copy(), centroids[centroids.any(axis=1)]
    arrows.iloc[:, :count] *= _fitting(arrows.to_numpy()[:, :count], (samples - hub)[:, :count])
    named = pd.DataFrame(samples, scene.samples.index, ["x", "y"]).loc[scene.named[:MOST_NAMED]]
    parts = [hub + arrows, centroids, features, named]
    kinds = np.repeat(["variable", "level", "feature", "sample"], [len(part) for part in parts])
    ids = [name for part in parts for name in part.index]
    variables = [*arrows.index, *centroids.index]
    marks = pd.DataFrame(np.vstack(parts), columns=["x", "y"]).assign(
        id=ids,
        name=[*variables, *full_names(features.index, scene.labels), *named.index],
        text=[
            *shorten([*arrows.index, *scene.levels_of(centroids.index)], 30),
            *distinct_names(features.index, scene.features.index, scene.labels),
            *shorten(named.index),
        ],
        kind=kinds,
        arrow=((kinds == "variable") | (kinds == "feature") & scene.has_loadings) & (count == 2),
    )
    marks.loc[(kinds == "feature") & marks["id"].isin(scene.highlighted), "kind"] = "highlighted"
    return marks


def _bulk(cloud: Points) -> Points:
    """The corners of most of a cloud: a few rare features, far out, must not set the frame."""
    return cloud if len(cloud) <= 100 else np.quantile(cloud, [0.01, 0.99], axis=0)


def _placed(
    marks: pd.DataFrame, frame: Frame, samples: Points, hub: Points, radius: float, outlines: list[Points]
) -> pd.DataFrame:
    """A mark whose label found no room is left with no text, unless it is highlighted."""
    anchors, origin = frame.pixels(marks[["x", "y"]].to_numpy()), frame.pixels(hub)
    shafts = [np.array([origin, tip]) for tip in anchors[marks["arrow"]]]
    lines = np.vstack([np.empty((0, 2)), *map(_along, [*shafts, *outlines])]) if len(marks) else None
    needed = set(np.flatnonzero(marks["kind"] == "highlighted").tolist())
    size, points = (frame.width, frame.height), frame.pixels(samples)
    places = place(anchors, _as_wide(marks), size, points, origin, needed=needed, radius=radius, lines=lines)
    angles = np.degrees(np.arctan2(marks["x"] - hub[0], marks["y"] - hub[1])).round(1) % 360
    places = places[frame.holds(marks[["x", "y"]].to_numpy())[places.index.astype(int)]]
    text = marks["text"].where(marks.index.isin(places.index), "")
    marks = marks.join(places.reindex(marks.index, fill_value=0.0))
    return marks.assign(text=text, angle=angles, x2=hub[0], y2=hub[1])


def _as_wide(marks: pd.DataFrame) -> list[str]:
    """Plain texts that take the room of the labels, some of which are bold."""
    bold = marks["kind"].isin(_STRONG)
    return [text + "." * (len(text) // 4 + 1) * wide for text, wide in zip(marks["text"], bold, strict=True)]


def _along(vertices: Points) -> Points:
    """Points on a closed line, a few pixels apart, and never many."""
    closed = np.vstack([vertices, vertices[:1]]) if len(vertices) > 2 else vertices
    covered = np.append(0, np.hypot(*np.diff(closed, axis=0).T).cumsum())
    steps = np.linspace(0, covered[-1], int(min(covered[-1] / 4, 300)) + 2)
    return np.column_stack([np.interp(steps, covered, side) for side in closed.T])


def _clear_of(marks: pd.DataFrame, cloud: pd.DataFrame, frame: Frame) -> pd.DataFrame:
    """The cloud without the dots that lie under a label."""
    marks = marks[marks["text"] != ""]
    centres = frame.pixels(marks[["x", "y"]].to_numpy()) + marks[["dx", "dy"]].to_numpy()
    halves = np.reshape([[text_width(text) / 2, FONT_SIZE / 2] for text in _as_wide(marks)], (-1, 2))
    boxes = np.hstack([centres - halves, centres + halves])
    return cloud[gaps(boxes, frame.pixels(cloud.to_numpy())).min(axis=0, initial=np.inf) > 2]
