"""A biplot's caption and alt text: how to read that very plot."""

from collections.abc import Iterator

from ordiflow.charts.names import is_continuous
from ordiflow.charts.plane.drawing import Drawing
from ordiflow.charts.plane.frame import MOST_IN_CLOUD
from ordiflow.charts.plane.outlines import COVERAGE, FEWEST_FOR_ELLIPSE
from ordiflow.charts.plane.scene import MOST_CENTROIDS, Scene
from ordiflow.charts.plane.sidebar import SHAPES
from ordiflow.model.ordination import Ordination
from ordiflow.report import words
from ordiflow.report.facing import mirror_note

_OUTLINES = {
    "ellipses": f"Each ellipse would hold {COVERAGE:.0%} of a normal distribution with its group's mean and "
    "covariance: it shows the samples' spread, not the uncertainty of their mean.",
    "hulls": "Outlines are convex hulls, which enclose all of a group's samples.",
    "spiders": "Lines join each sample to its group's centroid.",
}
_PATHS = "Arrows join the samples of each series in order."
_TOO_FEW = f"A group of fewer than {FEWEST_FOR_ELLIPSE} samples has no ellipse."


def caption(drawing: Drawing, subject: str, distance: str) -> str:
    """`subject` is such as "PCA of the table"; `distance` is what that preserves."""
    ordination, scaling = drawing.scene.ordination, drawing.scene.plot.scaling
    return " ".join(
        [
            _opening(drawing.scene, subject),
            f"{_subject(drawing)}.",
            _distances(ordination, scaling, distance),
            *_features(drawing, scaling),
            *_variables(drawing, scaling),
            *_groups(drawing),
            *_labels(drawing),
            *mirror_note(drawing.view.axes, drawing.scene.plot.flip),
            *_focus(drawing.scene),
        ]
    )


def pieces(drawing: Drawing, subject: str, distance: str) -> dict[str, str]:
    """From which the page writes the caption of a changed view. It fills in {color}."""
    scene, scaling = drawing.scene, drawing.scene.plot.scaling
    gaps = _distances(scene.ordination, scaling, distance)
    mirrors = mirror_note(drawing.view.axes, scene.plot.flip)
    return _OUTLINES | {
        "opening": _opening(scene, subject),
        "samples": f"{_subject(drawing, color='{color}')}.",
        "reading": " ".join([gaps, *_variables(drawing, scaling), *mirrors]),
        "features": " ".join(_features(drawing, scaling)),
        "paths": _PATHS,
        "ellipses": f"{_OUTLINES['ellipses']} {_TOO_FEW}",
    }


def _opening(scene: Scene, subject: str) -> str:
    ordination = scene.ordination
    scaled = f", in scaling {scene.plot.scaling}" if ordination.has_scalings else ""
    scaled += "" if ordination.stress is None else f", with stress {words.fixed(ordination.stress, 3)}"
    return f"{subject}{scaled}."


def _focus(scene: Scene) -> Iterator[str]:
    if isolated := scene.plot.isolate:
        kept = [f"{name} is {words.listing(values, conjunction='or')}" for name, values in isolated.items()]
        yield f"Samples are faded unless {' and '.join(kept)}."
    if scene.plot.zoom:
        yield "The plot is zoomed, and may leave out samples and labels."


def alt_text(drawing: Drawing, structure: str) -> str:
    marks = drawing.marks
    named = marks["text"][(marks["kind"] != "sample") & (marks["text"] != "")]
    labelled = f" Labelled: {words.listing(named, 6)}." if len(named) else ""
    return f"Scatter plot. {_subject(drawing)}. {structure}{labelled}"


def _subject(drawing: Drawing, color: str | None = None) -> str:
    scene = drawing.scene
    colored = scene.color.rename(color) if color and scene.color is not None else scene.color
    columns = {"coloured": colored, "shaped": scene.shape, "sized": scene.size}
    looks = [f"{verb} by {column.name}" for verb, column in columns.items() if column is not None]
    looks += [] if scene.facet is None else [f"split by {scene.facet.name} into plots with the same axes"]
    samples = words.count(len(scene.samples), "sample")
    subject = f"The {samples} are shown on {words.listing(drawing.view.axes)}"
    if len(drawing.view.axes) == 1:
        subject += " alone (points are spread upwards just to be seen)"
    return f"{subject}, {words.listing(looks)}" if looks else subject


def _distances(ordination: Ordination, scaling: int, distance: str) -> str:
    if ordination.is_cross_validated:
        return (
            "The scores are cross-validated: each sample is placed by a model that was fitted without it, "
            f"so the picture shows how well {ordination.parameters['response']} is predicted in new samples."
        )
    if ordination.traits.supervised:
        return (
            f"These fitted scores were chosen to follow {ordination.parameters['response']}, and would do so "
            "in pure noise too: only Q² and p tell whether the pattern is real."
        )
    if ordination.traits.axes == "ranks":
        return (
            f"Nearer samples have a smaller {distance}: only that order is kept, "
            "so the axes have no units and no share of the variation."
        )
    if ordination.traits.axes == "turnover":
        return "Units are standard deviations of turnover: samples four units apart share almost no feature."
    if not ordination.has_scalings:
        return "Nearer samples have more alike scores on these axes."
    if scaling == 2:
        return f"Each axis is stretched to the same spread, so gaps between samples are not their {distance}."
    if scaling == 3:
        return f"In this compromise, gaps between samples follow their {distance} only roughly."
    if ordination.constraints:
        return f"Gaps between samples approximate their {distance} in the directions that are shown."
    if ordination.traits.axes == "fitted":
        if "features_used" in ordination.statistics:
            return "Gaps between samples show how they differ in the few features that these axes use."
        return "Gaps between samples show how they differ on these axes."
    return f"Gaps between samples approximate their {distance}."


def _features(drawing: Drawing, scaling: int) -> Iterator[str]:
    scene, view = drawing.scene, drawing.view
    kinds, scored = drawing.marks["kind"], scene.ordination.traits.features
    if not kinds.isin(["feature", "highlighted"]).any():
        return
    if scored == "loadings":
        yield _arrows(scene, scaling) if len(view.axes) == 2 else "Crosses show the loadings."
    elif scored == "profiles":
        yield _profiles(scaling, view.feature_scale)
    elif scored == "optima":
        yield "Each feature's cross is where its abundance is estimated to peak."
    else:
        yield "Each feature's cross is at the mean position of the samples, weighted by its abundance."
    red = (kinds == "highlighted").sum()
    if (drawn := (kinds == "feature").sum()) and drawn + red < len(scene.features):
        chosen = f" and the {red} highlighted in red" if red else ""
        thinned = ", thinned where they crowd" if len(scene.features) > MOST_IN_CLOUD else ""
        rest = f"labelled; faint dots are others{thinned}" if len(view.cloud) else "drawn"
        left = " left after rarefying once" * ("rarefy" in scene.ordination.history)
        yield (
            f"Of {len(scene.features):,} features{left}, {drawn} that weigh most in their "
            f"direction{chosen} are {rest}."
        )
    elif red:
        yield "Highlighted features are red."


def _arrows(scene: Scene, scaling: int) -> str:
    ordination = scene.ordination
    rising = "A grey arrow, on a scale of its own, points to where its feature is higher"
    if scene.is_uncentred:
        return f"{rising}. Arrows start from the samples' mean, and their angles are not correlations."
    if scaling != 2 or ordination.traits.axes == "fitted":
        faithful = "only roughly follow" if scaling == 3 else "are not"
        return f"{rising}; angles between arrows {faithful} correlations."
    length = "is better shown" if ordination.parameters.get("scale") else "varies more"
    return (
        f"{rising}, and is longer if the feature {length} in this plane. The cosine of the angle between two "
        "arrows approximates their correlation."
    )


def _profiles(scaling: int, scale: float) -> str:
    direction = "a feature is over-represented in the samples that lie in its direction from the origin"
    if scale != 1:
        return f"Features (crosses) are drawn at {scale:g} times their scores, to fit: {direction}."
    if scaling == 1:
        return f"Each sample lies at the weighted mean of its features (crosses), so {direction}."
    if scaling == 2:
        return (
            "Each feature (cross) lies amid the samples that hold it, "
            "and gaps between features approximate their chi-square distance."
        )
    return f"Features are crosses: {direction}."


def _variables(drawing: Drawing, scaling: int) -> Iterator[str]:
    kinds, constrained = set(drawing.view.marks["kind"]), drawing.scene.ordination.constraints
    if constrained:
        yield "Samples are placed by what was observed in them, not by what the model predicts."
    if constrained and drawing.scene.has_scree:
        yield "In the bar chart, the axes shown are black, other constrained ones grey, and the rest pale."
    if "variable" in kinds and len(drawing.view.axes) == 1:
        yield "Blue crosses show which way the numeric variables increase."
    elif "variable" in kinds and constrained:
        angles = "reflect correlations" if scaling == 2 else "are not correlations"
        yield f"Blue arrows point to where a numeric variable increases; angles between them {angles}."
    elif "variable" in kinds:
        yield "Blue arrows, fitted afterwards, point to where a variable increases; longer ones fit better."
    if "level" in kinds:
        which = f"the {MOST_CENTROIDS} outermost" if len(drawing.scene.centroids) == MOST_CENTROIDS else "the"
        yield f"Blue diamonds are {which} centroids of {drawing.scene.centroid_column or 'the named levels'}."


def _groups(drawing: Drawing) -> Iterator[str]:
    scene = drawing.scene
    if scene.paths is not None:
        yield _PATHS
    color = scene.color
    if drawing.outlined:
        yield _OUTLINES[drawing.outlined]
    if scene.plot.outline == "ellipse" and color is not None and not is_continuous(color):
        sizes = color.groupby([color, *([] if scene.facet is None else [scene.facet])], observed=True).size()
        if sizes.min() < FEWEST_FOR_ELLIPSE:
            yield _TOO_FEW
    if color is not None and is_continuous(color) and color.isna().any():
        yield f"Samples are grey where {color.name} is missing."
    if scene.size is not None and is_continuous(scene.size) and scene.size.isna().any():
        yield f"Samples are smallest where {scene.size.name} is missing."
    if scene.shape is not None and scene.shape.nunique() > len(SHAPES):
        yield f"Shapes repeat after {len(SHAPES)} levels."


def _labels(drawing: Drawing) -> Iterator[str]:
    scene, marks = drawing.scene, drawing.marks
    if scene.plot.labels in (None, "outliers") and 0 < len(scene.named) < len(scene.samples):
        yield f"The named {words.plural(len(scene.named), 'sample is an outlier', 'samples are outliers')}."
    untried = len(scene.named) - (marks["kind"] == "sample").sum()
    if not scene.plot.zoom and (crowded := (marks["text"] == "").sum() + untried):
        yield f"There was no room for {words.count(crowded, 'label')}."
