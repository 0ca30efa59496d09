"""The config's `plot` and `figures`. No key has a default here, so that one `plot` can override another."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ordiflow.catalogue.figures import SOURCES
from ordiflow.catalogue.method import Count, Positive
from ordiflow.model.columns import Column, FeatureColumn
from ordiflow.model.plot import Outline
from ordiflow.pipeline.config.fields import (
    ColumnOrFalse,
    Columns,
    Strict,
    Text,
    Texts,
    listed,
    optional,
    required,
    shorthand,
)

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


def _truth(value: Any) -> Any:
    return _TRUTHS.get(value.lower(), value) if isinstance(value, str) else value


def _highlights(value: Any) -> Any:
    return dict.fromkeys(map(str, listed(value)), "") if isinstance(value, list | str) else value


def _labels(value: Any) -> Any:
    value = _truth(value)
    if isinstance(value, dict):
        raise ValueError("write true, false, outliers or a list of sample ids here.")
    return [value] if isinstance(value, str) and value != "outliers" else value


def _features(value: Any) -> Any:
    if isinstance(value := _truth(value), bool):
        return value
    if not (isinstance(value, str) and value.isdecimal() and int(value) <= 200):
        raise ValueError(
            "write how many features to label, up to 200, or false. `highlight` takes their names."
        )
    return int(value)


def _palette(value: Any) -> Any:
    colours = value.values() if isinstance(value, dict) else ()
    if isinstance(value, list) or not all(isinstance(colour, str) and colour for colour in colours):
        raise ValueError(
            'write a scheme\'s name, or a colour for each level, as in {Soil: "#8c510a"}. '
            "Without its quotes, a # starts a comment."
        )
    return value


def _columns(value: Any) -> Any:
    if isinstance(value, str) and not (value.isdecimal() and 1 <= int(value) <= 12):
        raise ValueError("write a number from 1 to 12, or the columns' relative widths, as in [2, 1].")
    return [1] * int(value) if isinstance(value, str) else value


def _or_none(value: Any) -> Any:
    return "none" if _truth(value) is False else value


def _listed(value: Any) -> Any:
    return [] if _truth(value) is False else value if isinstance(value, list) else [value]


class PathKeys(Strict):
    by: Columns = required("The columns that samples of one path share.")
    order: Column = required("The column that orders them.")


_Colors = Annotated[list[Column], shorthand(_listed, Text | list[Text])]
_Highlights = Annotated[dict[str, Text], shorthand(_highlights, Texts | dict[str, Text])]
_Labels = Annotated[bool | Literal["outliers"] | list[Text], shorthand(_labels, bool | Texts)]
_Features = Annotated[bool | int, shorthand(_features, bool | int)]
_Palette = Annotated[str | dict[str, str], shorthand(_palette, str | dict[str, str])]
_Outline = Annotated[Outline, shorthand(_or_none, Outline | Literal[False])]
_Axes = Annotated[list[Count], shorthand(_listed, int | list[int])]
_Widths = Annotated[list[Positive], Field(min_length=1), shorthand(_columns, int | list[float])]


class PlotKeys(Strict):
    color: _Colors | None = optional("A column, a measure or a clustering; or several to choose among.")
    shape: ColumnOrFalse | None = optional("A category.")
    size: ColumnOrFalse | None = optional("A number or an ordered category.")
    facet: ColumnOrFalse | None = optional("Draw a small plot for each level of this column.")
    palette: _Palette | None = optional("A colour for each level, or a Vega scheme's name.")
    outline: _Outline | None = optional(
        "Around each colour: ellipse, hull, spider or none. A report chooses for itself."
    )
    path: PathKeys | None = optional("Join repeated samples in order; false undoes it.")
    axes: Annotated[_Axes, Field(min_length=1, max_length=2)] | None = optional(
        "The two axes to draw; by default [1, 2]."
    )
    flip: _Axes | None = optional("Axes to mirror in pictures. Result files keep their signs.")
    scaling: Annotated[int, Field(ge=1, le=3)] | None = optional(
        "1, the default, keeps samples' distances, and 2 features'."
    )
    labels: _Labels | None = optional(
        "The samples to name: true, false, outliers (the default) or a list of ids."
    )
    features: _Features | None = optional("How many features to label; false draws none.")
    cloud: bool | None = optional(
        "Draw the other features as faint dots. A report does, unless `features` is a number."
    )
    feature_label: FeatureColumn | None = optional(
        "The column of the feature metadata to label with; by default the lowest named rank."
    )
    highlight: _Highlights | None = optional("Features always labelled: ids or labels, or id: label.")
    variables: bool | None = optional("False leaves out constraints and fitted variables.")
    scree: bool | None = optional("Show each axis' share beside the plot. A report does.")

    @model_validator(mode="before")
    @classmethod
    def _no_path(cls, data: Any) -> Any:
        undone = isinstance(data, dict) and _truth(data.get("path")) is False
        return data | {"path": {"by": [], "order": ""}} if undone else data


class ZoomKeys(Strict):
    x: tuple[float, float] = required("From left to right, as the axis is labelled.")
    y: tuple[float, float] = required("From bottom to top.")

    @model_validator(mode="after")
    def _ascends(self) -> Self:
        if self.x[0] >= self.x[1] or self.y[0] >= self.y[1]:
            raise ValueError("give the smaller end of each axis first, as in {x: [-1, 2], y: [0, 1.5]}.")
        return self


class PanelKeys(Strict):
    ordination: Text | None = optional("Show this ordination's biplot.")
    test: Text | None = optional("Show this test's first figure.")
    clustering: Text | None = optional("Show this clustering's first figure.")
    measure: Text | None = optional("Show this measure.")
    distance: Text | None = optional("Show these distances as a heat map.")
    map: Column | None = optional(
        "Map the sites, coloured by this column, measure, clustering or ordination."
    )
    figure: Text | None = optional(
        "Another of that analysis' figures, by its file's name; or alone, any KIND/NAME/FIGURE."
    )
    by: Column | None = optional("The column along which a measure is drawn.")
    isolate: dict[Column, Texts] | None = optional(
        "In a biplot, fade all samples but those with these values, as in {dose: [0, 44]}."
    )
    zoom: ZoomKeys | None = optional("The part of a biplot to show.")
    title: Text | None = optional("Written above the panel.")
    annotate: Texts = optional("Tests whose R² and p are written above the panel.", [])
    span: Count = optional("How many columns the panel takes.", 1)


class _Panel(PlotKeys, PanelKeys):
    @model_validator(mode="after")
    def _shows_one_thing(self) -> Self:
        named = [key for key in (*SOURCES, "map") if getattr(self, key) is not None]
        if len(named) > 1:
            raise ValueError(
                f"a panel shows one thing, not `{'` and `'.join(named)}`. Keep one; a clustering or "
                "a measure can be its `color`, and a test its `annotate`."
            )
        if (self.figure or "").count("/") != (0 if named else 2):
            raise ValueError(
                f"say what the panel shows: one of `{'`, `'.join(SOURCES)}`, `map`; or a figure's place, "
                "as in `figure: data/overview/depth`, without any of them."
            )
        return self


class FigureKeys(Strict):
    panels: list[_Panel] = required("Row by row. Each takes the keys of `plot`.", min_length=1, max_length=26)
    width: Annotated[float, Field(ge=30, le=500)] = optional("Of the whole figure, in millimetres.", 170)
    height: Annotated[float, Field(ge=20, le=500)] | None = optional(
        "In millimetres; by default what the panels need."
    )
    font_size: Annotated[float, Field(ge=4, le=36)] = optional("In points.", 7)
    columns: _Widths | None = optional(
        "How many, or their relative widths; by default two in a figure over 120 mm wide."
    )
    legend: Annotated[Literal["bottom", "right", "none"], shorthand(_or_none, str | bool)] = optional(
        "Where the legends go: bottom, right or none.", "bottom"
    )
    letters: Annotated[Literal["A", "a", "none"], shorthand(_or_none, str | bool)] = optional(
        "How several panels are lettered: A, a or none.", "A"
    )
