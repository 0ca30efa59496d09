"""A study's `plot` and `figures` against its data."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass

import pandas as pd

from ordiflow.catalogue.figures import SOURCES, USUAL, unnumbered
from ordiflow.catalogue.kinds import ANALYSES
from ordiflow.charts.choices import check_named, having
from ordiflow.charts.names import facets
from ordiflow.charts.palettes import check_palette
from ordiflow.model.errors import InputError, require_known
from ordiflow.model.flaws import refuse_flawed, require_column
from ordiflow.model.order import in_order
from ordiflow.model.study import Study
from ordiflow.pipeline.config.text import Place
from ordiflow.pipeline.plots import Features, source_of
from ordiflow.pipeline.settings import CLEANED, Settings, most_axes

# A clustering's levels are known only once it has run.
_CLUSTERS = pd.Series(range(1, 100)).astype(str)


@dataclass
class PlotCheck:
    settings: Settings
    raw: Study
    tables: Mapping[str, Study]
    # Notes a problem at a place within the study.
    at: Callable[..., AbstractContextManager[None]]
    # One part of a split study may lack a level or a sample that another has.
    is_part: bool

    def run(self) -> None:
        features = Features(self.raw.features, self.raw.ranks, self.tables.values())
        plots = list(self._plots())
        for place, keys, inherited, ordination in plots:
            self._columns(place, keys)
            with self.at(*place):
                if keys.keys() & {"feature_label", "highlight"}:
                    refuse_flawed(self.raw.features, [keys.get("feature_label", "")], as_labels=True)
                    features.labels(inherited | keys)
                    features.highlights(inherited | keys)
            with self.at(*place):
                if isinstance(keys.get("labels"), list) and not self.is_part:
                    check_named(keys["labels"], self.raw.samples.index)
            with self.at(*place):
                if "palette" in keys:
                    self._palette(keys["palette"], [each for _, each, _, _ in plots])
            for key in keys.keys() & {"axes", "flip"}:
                with self.at(*place, key):
                    self._axes(key, keys[key], ordination)

    def _plots(self) -> Iterator[tuple[Place, Settings, Settings, str | None]]:
        """Each set of keys, with its place, the keys that it overrides, and the ordination that it is for."""
        general = self.settings["plot"]
        own = {name: (entry or {}).get("plot", {}) for name, entry in self.settings["ordinations"].items()}
        yield ("plot",), general, {}, None
        for name, keys in own.items():
            if keys.get("facet"):
                with self.at("ordinations", name, "plot", "facet"):
                    self._splits("ordinations", name, None)
            yield ("ordinations", name, "plot"), keys, general, name
        for name, figure in self.settings["figures"].items():
            for number, panel in enumerate(figure["panels"]):
                place, (drawn, analysis, file) = ("figures", name, "panels", number), source_of(panel)
                kind = "ordinations" if drawn == "diagnostics" else drawn
                with self.at(*place):
                    if kind.removesuffix("s") in SOURCES:
                        self._exists(kind, analysis)
                    if "map" in panel:
                        self._map(analysis)
                    if file and kind != "space":
                        self._figure(drawn, analysis, file)
                    if panel.get("facet"):
                        self._splits(drawn, analysis, file)
                for test in panel["annotate"]:
                    with self.at(*place, "annotate"):
                        self._exists("tests", test)
                ordination = analysis if kind in ("ordinations", "space") and analysis in own else None
                yield place, panel, general | own.get(ordination, {}), ordination

    def _exists(self, section: str, name: str) -> None:
        require_known(name, self.settings.get(section, {}), f"there is no '{name}' under `{section}`.")

    def _figure(self, kind: str, analysis: str, name: str) -> None:
        """Only its name: whether the results give that figure is seen when it is drawn."""
        require_known(kind, [*USUAL, "space"], f"there are no figures of '{kind}'.")
        entry = self.settings[kind][analysis] if kind in ANALYSES else {"method": ""}
        if entry is not None:
            method = ANALYSES.get(kind, {}).get(entry["method"])
            known = (*(method.draws if method else ()), *USUAL[kind])
            require_known(unnumbered(name), known, f"{kind}/{analysis} has no figure '{name}'.")

    def _splits(self, kind: str, analysis: str, figure: str | None) -> None:
        """Whether the figure, or else the analysis' main one, follows `facet`."""
        if (entry := self.settings[kind][analysis] if kind in ANALYSES else {"method": ""}) is None:
            return
        draws = ANALYSES[kind][entry["method"]].draws if kind in ANALYSES else ()
        own = () if kind == "ordinations" and "curves" not in draws else draws
        if unnumbered(figure or (*own, *USUAL.get(kind, ()), "")[0]) not in ("biplot", "values"):
            raise InputError(
                "`facet` splits only biplots and plots of one value for each sample. Remove it here, or "
                "analyse each level apart with `split_by`."
            )

    def _map(self, name: str) -> None:
        if not self.settings.get("space"):
            raise InputError("a map needs coordinates. Add `space: {x: east, y: north}` to the study.")
        refuse_flawed(self.raw.samples, [name], as_labels=True)
        analyses = [*self.settings["ordinations"], *self.settings["clusterings"], *self.settings["measures"]]
        known = [*self.raw.samples, *analyses, "true"]
        require_known(name, known, f"map: there is no column or analysis '{name}'.")

    def _columns(self, place: Place, keys: Settings) -> None:
        path, columns = keys.get("path", {}), self.raw.samples.columns
        cleaned = self.tables[CLEANED].samples if CLEANED in self.tables else pd.DataFrame()
        wanted = {key: [keys.get(key)] for key in ("shape", "size", "facet", "by")}
        wanted |= {"color": keys.get("color", []), "path": [*path.get("by", []), path.get("order")]}
        wanted["isolate"] = list(keys.get("isolate", {}))
        analyses = [*self.settings["clusterings"], *self.settings["measures"]]
        for key, names in wanted.items():
            for name in filter(None, names):
                with self.at(*place, key):
                    require_column(self.raw.samples, name, also=analyses)
                    if name in columns and CLEANED in self.tables and name not in cleaned:
                        raise InputError(f"merge_samples left no value of '{name}'. Use another column.")
                    if name in columns and name in self.settings["clusterings"]:
                        raise InputError(
                            f"'{name}' is both a column and a clustering. Rename the clustering."
                        )
                    if key == "facet" and name in cleaned:
                        facets(cleaned[name])
                    if key == "isolate" and name in cleaned and not self.is_part:
                        having(cleaned[name], keys[key][name], strictly=True)
                    if key == "path" and name == path["order"] and name in cleaned:
                        in_order(cleaned[name])

    def _palette(self, palette: str | dict[str, str], plots: list[Settings]) -> None:
        names = {name for keys in plots for name in [*keys.get("color", []), keys.get("by")]}
        columns = [column for name, column in self.raw.samples.items() if name in names]
        columns += [_CLUSTERS] * bool(self.settings["clusterings"])
        check_palette(palette, [pd.Series(list(palette), dtype=object)] if self.is_part else columns)

    def _axes(self, key: str, axes: list[int], ordination: str | None) -> None:
        if key == "axes" and len(set(axes)) < len(axes):
            raise InputError("these are one axis. Give two different ones, such as [1, 3].")
        samples = len(self.tables.get(CLEANED, self.raw).samples)
        counts = [
            most_axes(entry, samples)
            for name, entry in self.settings["ordinations"].items()
            if entry and ordination in (None, name)
        ]
        if counts and max(axes, default=0) > max(counts):
            raise InputError(
                f"there is no axis {max(axes)}: at most {max(counts)} are kept. Choose among those."
            )
