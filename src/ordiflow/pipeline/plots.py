"""From the config's `plot` and `figures` to what is drawn: overrides merged, and names resolved."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from ordiflow.catalogue.figures import SOURCES
from ordiflow.charts.choices import cluster_column, feature_labels, highlights
from ordiflow.charts.plane.facing import axis_names, opposed, shares_samples
from ordiflow.diagnostics.decay import decay
from ordiflow.model.clustering import Clustering, DistanceMap
from ordiflow.model.ordination import Ordination
from ordiflow.model.plot import FigurePlan, PanelPlan, Plot
from ordiflow.model.sites import Decay
from ordiflow.model.study import Study
from ordiflow.pipeline.analyses import Stored, located
from ordiflow.pipeline.settings import Settings, is_geographic

# A panel starts bare, where a report would add these by itself.
_FOR_PAPER = {"scree": False, "cloud": False, "outline": "none"}
_NARROW = 120
_AS_GIVEN = ("scaling", "features", "cloud", "variables", "outline", "palette", "scree", "by", "isolate")


def source_of(panel: Settings) -> tuple[str, str, str | None]:
    """The kind of analysis that a panel shows, its name, and the figure's name if the panel gives one."""
    if "map" in panel:
        return "space", panel["map"], None
    for key in SOURCES:
        if key in panel:
            return f"{key}s", panel[key], panel.get("figure")
    kind, analysis, figure = panel["figure"].split("/")
    return kind, analysis, figure


def with_clusters(
    samples: pd.DataFrame, clusterings: Mapping[str, Clustering], settings: Settings
) -> pd.DataFrame:
    """The metadata, and a column for each clustering that a plot uses as one."""
    drawn = settings["named"]["drawn"]["samples"]
    used = [name for name in clusterings if name in drawn and name not in samples]
    return samples.assign(**{name: cluster_column(clusterings[name]) for name in used})


def distance_maps(stored: Stored, clusterings: Mapping[str, Clustering]) -> dict[str, DistanceMap]:
    """Of the distances that a panel shows, each under the first dendrogram that the config makes of it."""
    from ordiflow.clustering.distance_map import distance_map

    entries, maps = stored.settings["clusterings"], {}
    panels = (panel for figure in stored.settings["figures"].values() for panel in figure["panels"])
    for kind, name, figure in map(source_of, panels):
        if kind == "distances" and figure != "decay" and name not in maps:
            own = (found for key, found in clusterings.items() if entries[key].get("distance") == name)
            tree = next((found for found in own if found.dendrogram), None)
            maps[name] = distance_map(stored.result("distance", name), tree)
    return maps


def decays(stored: Stored, samples: pd.DataFrame) -> dict[str, Decay]:
    settings = stored.settings
    return {
        name: decay(stored.result("distance", name), located(samples, settings))
        for name, entry in settings["distances"].items()
        if settings.get("space") and not is_geographic(entry)
    }


@dataclass
class Features:
    """The features of all a study's tables, and their labels."""

    # The feature metadata as it was read, with its taxonomy.
    metadata: pd.DataFrame
    ranks: tuple[str, ...]
    tables: Iterable[Study]
    _labels: dict[str | None, pd.Series] = field(default_factory=dict)

    def labels(self, keys: Settings) -> pd.Series:
        if (column := keys.get("feature_label")) not in self._labels:
            # Aggregating makes new features, which have a shorter taxonomy.
            new = ((t.features.drop(self.metadata.index, errors="ignore"), t.ranks) for t in self.tables)
            made = [feature_labels(features, ranks, None) for features, ranks in new]
            labels = pd.concat([feature_labels(self.metadata, self.ranks, column), *made])
            self._labels[column] = labels[~labels.index.duplicated()]
        return self._labels[column]

    def highlights(self, keys: Settings) -> dict[str, str]:
        if not keys.get("highlight"):
            return {}
        ids = self.metadata.index.append([table.table.features for table in self.tables]).unique()
        return highlights(ids, self.labels(keys), keys["highlight"])


class Plots:
    """A study's plots. An ordination faces as the first one of its samples does, in a report or figure."""

    def __init__(self, settings: Settings, features: Features, ordinations: Mapping[str, Ordination]) -> None:
        self.settings, self.features, self.ordinations = settings, features, ordinations
        self.study = self._plot(settings["plot"])
        self.labels = self._labels(settings["plot"])
        self._turned = self._facing(list(ordinations), lambda name: set())
        self.by_ordination = {name: self._of(name, {}, {}, self._turned[name]) for name in ordinations}

    def figures(self) -> dict[str, FigurePlan]:
        return {name: self._figure(figure) for name, figure in self.settings["figures"].items()}

    def _figure(self, figure: Settings) -> FigurePlan:
        sources = [source_of(panel) for panel in figure["panels"]]
        on_axes = ("ordinations", "diagnostics", "space")
        shown = [name if kind in on_axes and name in self.ordinations else None for kind, name, _ in sources]
        turned = self._facing([name for name in shown if name is not None], self._turned.__getitem__)
        panels = []
        for panel, source, name in zip(figure["panels"], sources, shown, strict=True):
            if name is None:
                plot = self._plot(_FOR_PAPER | self.settings["plot"] | panel)
            else:
                plot = self._of(name, _FOR_PAPER, panel, turned[name])
            panels.append(
                PanelPlan(*source, plot, panel.get("title", ""), tuple(panel["annotate"]), panel["span"])
            )
        columns = figure.get("columns", [1] * min(len(panels), 1 if figure["width"] <= _NARROW else 2))
        look: Settings = {
            key: figure.get(key) for key in ("width", "height", "font_size", "legend", "letters")
        }
        return FigurePlan(tuple(panels), columns=tuple(columns), **look)

    def _facing(self, names: list[str], alone: Callable[[str], set[str]]) -> dict[str, set[str]]:
        """The axes to mirror in each; `alone` gives those of one that has none before it to follow."""
        turned: dict[str, set[str]] = {}
        for name in dict.fromkeys(names):
            own = self.ordinations[name]
            first = next((other for other in turned if shares_samples(own, self.ordinations[other])), None)
            model = None if first is None else self.ordinations[first].mirrored(turned[first])
            turned[name] = alone(name) if model is None else opposed(own, model)
        return turned

    def _of(self, name: str, defaults: Settings, panel: Settings, turned: set[str]) -> Plot:
        """The study's `axes` and `flip` hold for the ordinations that have those axes."""
        known, general = list(self.ordinations[name].samples.columns), dict(self.settings["plot"])
        general["flip"] = [axis for axis in general.get("flip", []) if axis <= len(known)]
        if max(general.get("axes", [0])) > len(known):
            del general["axes"]
        keys = defaults | general | self.settings["ordinations"][name].get("plot", {}) | panel
        flipped = set(axis_names(known, keys["flip"], f"flip, for '{name}'"))
        axes = axis_names(known, keys["axes"], f"axes, for '{name}'") if "axes" in keys else None
        return replace(self._plot(keys), axes=axes, flip=tuple(sorted(turned ^ flipped)))

    def _labels(self, keys: Settings) -> pd.Series:
        return pd.Series(self.features.labels(keys).to_dict() | self.features.highlights(keys), dtype=object)

    def _plot(self, keys: Settings) -> Plot:
        path, labels, general = keys.get("path", {}), keys.get("labels"), self.settings["plot"]
        renamed = any(keys.get(key) != general.get(key) for key in ("feature_label", "highlight"))
        columns: Settings = {key: keys.get(key) or None for key in ("shape", "size", "facet")}
        return Plot(
            color=tuple(keys.get("color", ())),
            highlight=self.features.highlights(keys),
            path_by=tuple(path.get("by", ())),
            path_order=path.get("order") or None,
            labels=tuple(labels) if isinstance(labels, list) else labels,
            feature_labels=self._labels(keys) if renamed else None,
            zoom=(*keys["zoom"]["x"], *keys["zoom"]["y"]) if "zoom" in keys else None,
            **columns,
            **{key: keys[key] for key in _AS_GIVEN if key in keys},
        )
