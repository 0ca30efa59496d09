"""The config's input files."""

from typing import Annotated, Literal

from ordiflow.pipeline.config.fields import (
    Strict,
    Text,
    TextOrFalse,
    Texts,
    listed,
    optional,
    required,
    shorthand,
    under,
)


class Long(Strict):
    sample: Text = required("The column of sample ids.")
    feature: Text = required("The column of feature ids.")
    value: Text | None = optional("The column of amounts; without it, rows are counted.")


class _Spreadsheet(Strict):
    sheet: Text | None = optional("The sheet of a workbook.")
    decimal: Literal[".", ",", "both"] | None = optional("The decimal mark, where it is in doubt.")


class TableFile(_Spreadsheet):
    path: Texts = required("The file, or one file for each sample.", min_length=1)
    samples_in: Literal["rows", "columns"] | None = optional(
        "Needed only if neither the format nor the ids in the other files settle it."
    )
    long: Long | None = optional("For a table with one row for each observation.")
    id: TextOrFalse | None = optional("The column of ids, or false to number the rows.")
    columns: Texts | None = optional("The measurements; other columns become metadata.")
    metadata: Texts | None = optional("Columns or rows of numbers that are not data.")
    data: Texts | None = optional("Columns or rows that are data, whatever they look like.")
    ranks: Texts | None = optional("The name of each level of the table's own lineages.")
    missing: Literal["error", "zero", "keep", "drop_samples", "drop_features"] | None = optional(
        "What a blank or NA means; by default an error. `keep` leaves it as a gap."
    )
    zero_is_missing: bool | None = optional(
        "True reads 0 as not measured, and keeps such gaps unless `missing` says otherwise."
    )
    kind: Literal["abundances", "measurements"] | None = optional(
        "Empty samples and features are dropped from abundances, and kept in measurements."
    )
    rank: Text | None = optional("MetaPhlAn: the rank to read; species by default.")
    label: Text | None = optional("mothur: the label to read, if there are several.")
    strand: Literal["unstranded", "forward", "reverse"] | None = optional(
        "STAR: the counts to read; unstranded by default."
    )
    layer: Text | None = optional(
        "h5ad: X, raw or the name of a layer. MaxQuant: the quantity, such as iBAQ."
    )


class MetadataFile(_Spreadsheet):
    path: Text = required("The file.")
    id: Text | None = optional("The column of ids; by default the one that matches the table's.")
    numbers: Texts | None = optional("Columns of amounts that look like labels: 001, 5%.")
    missing: Texts | None = optional("Further words that mean no value, such as n.d.")
    ranks: Texts | None = optional("For features: the name of each level of the lineages.")


class DistanceFile(_Spreadsheet):
    path: Text = required("The file.")


class TreeFile(Strict):
    path: Text = required("The file.")
    rooted: bool | None = optional("True keeps a root that has three or more children.")


TableSource = Annotated[TableFile, under("path", Texts | TableFile)]
TreeSource = Annotated[TreeFile, under("path", Text | TreeFile)]
DistanceSource = Annotated[DistanceFile, under("path", Text | DistanceFile)]
MetadataSource = Annotated[MetadataFile, under("path", Text | MetadataFile)]
MetadataSources = Annotated[list[MetadataSource], shorthand(listed, MetadataSource | list[MetadataSource])]
