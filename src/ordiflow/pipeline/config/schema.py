"""What config.yaml may hold."""

from typing import Annotated, Any, Literal, Self

from pydantic import computed_field, model_validator

from ordiflow.catalogue.method import Count
from ordiflow.model.columns import COORDINATES, Column
from ordiflow.pipeline.config.analyses import (
    ClusteringEntry,
    DesignKeys,
    DistanceEntry,
    MeasureEntry,
    OrdinationEntry,
    TestEntry,
)
from ordiflow.pipeline.config.fields import Name, Strict, Text, Texts, listed, optional, required, shorthand
from ordiflow.pipeline.config.named import named_in
from ordiflow.pipeline.config.plots import FigureKeys, PlotKeys
from ordiflow.pipeline.config.sources import MetadataSources, TableSource, TreeSource
from ordiflow.pipeline.config.steps import Derived, Step, TableStep

_Disclosed = Annotated[
    list[Text] | Literal["all"], shorthand(lambda value: value if value == "all" else listed(value), Texts)
]
_Format = Literal["html", "pdf"]
_Formats = Annotated[list[_Format], shorthand(listed, list[_Format])]


class Diagnostics(Strict):
    outlier_axes: Count | None = optional("Axes searched for outliers; by default those retained.")
    within: Column | None = optional("Look for outliers within the levels of this column.")
    resample: bool | None = optional(
        "Bootstrap, parallel analysis and cross-validation; by default up to 2,000 samples."
    )


class Coordinates(Strict):
    x: Column | None = optional("The column that runs east, in any unit of length.")
    y: Column | None = optional("The column that runs north, in the same unit.")
    longitude: Column | None = optional("Instead of `x`: decimal degrees east.")
    latitude: Column | None = optional("Instead of `y`: decimal degrees north.")

    @model_validator(mode="after")
    def _one_pair(self) -> Self:
        if tuple(key for key, column in self if column is not None) not in COORDINATES:
            raise ValueError("name either the columns `x` and `y`, or `longitude` and `latitude`.")
        return self


class Words(Strict):
    title: Text | None = optional("The title of the reports.")
    authors: Texts | None = optional("Shown under the title.")
    abstract: Text | None = optional("Shown under the authors.")


class StudyKeys(Words):
    table: TableSource | None = optional("Counts or measurements: a file, several, or a mapping.")
    samples: MetadataSources | None = optional("Sample metadata, joined by id; one file or more.")
    features: MetadataSources | None = optional("Feature metadata or a taxonomy.")
    tree: TreeSource | None = optional("A phylogeny, for UniFrac.")
    notes: Text | None = optional("A Markdown file, placed in the report.")
    factors: dict[Column, Texts] = optional("Columns that are categories, with their levels in order.", {})
    derive: dict[Column, Derived] = optional("New metadata columns.", {})
    design: DesignKeys = optional(
        "What permutations, bootstraps and folds must respect.", {}, validate_default=True
    )
    disclose: _Disclosed = optional("Further metadata columns that the report may show, or `all`.", [])
    space: Coordinates | None = optional(
        "The sites' coordinates. They give maps, the geographic distance and the term MEM."
    )
    split_by: Column | None = optional("Make one study for each level of this column.")
    clean: list[Step] = optional("Steps, applied in order.", [])
    tables: dict[Name, list[TableStep]] = optional("Further tables, each made from the cleaned one.", {})
    distances: dict[Name, DistanceEntry] = optional("By name: a method, or a `file`.", {})
    measures: dict[Name, MeasureEntry] = optional(
        "By name: one number for each sample, which plots and tests use as a column.", {}
    )
    ordinations: dict[Name, OrdinationEntry] = optional("By name.", {})
    diagnostics: Diagnostics = optional("For every ordination.", {}, validate_default=True)
    tests: dict[Name, TestEntry] = optional("By name.", {})
    clusterings: dict[Name, ClusteringEntry] = optional("By name.", {})
    plot: PlotKeys = optional(
        "How ordinations are drawn. It changes no statistic.", {}, validate_default=True
    )
    figures: dict[Name, FigureKeys] = optional("By name: figures for a paper.", {})
    write_distances: bool | None = optional("Write distances.tsv; by default up to 1,000 samples.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def named(self) -> dict[str, dict[str, list[str]]]:
        return named_in(self)


class Config(Words):
    seed: int = optional("Each step's random draws follow from this and the step's name.", 1)
    formats: _Formats = optional("An empty list writes only the tables and summary.json.", ["html", "pdf"])
    theme: Text | None = optional("A CSS or SCSS file for the HTML reports.")
    logo: Text | None = optional("An image, shown above the title.")
    primer: bool = optional("Also render the primer on ordination.", False)
    studies: dict[Name, StudyKeys] = required("By name; each gets a report.", min_length=1)


def json_schema() -> dict[str, Any]:
    """For editors, which complete and check the file with it."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Config.model_json_schema()}
