"""Reading a study: its table, joined by id to the metadata and the tree."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordiflow.io.frames import declared_factors
from ordiflow.io.metadata.column_types import doubtful_categories, typed
from ordiflow.io.metadata.files import METADATA_OPTIONS, RawMetadata, read_metadata
from ordiflow.io.metadata.joins import joined, joined_tree, no_overlap, with_layers_apart, with_plain_names
from ordiflow.io.metadata.lineage import with_ranks
from ordiflow.io.newick import read_tree
from ordiflow.io.source import Source, SourceLike, as_sources
from ordiflow.io.tables.extras import Described
from ordiflow.io.tables.raw import RawTable, TableError, evidently_abundances, labelled
from ordiflow.io.tables.read import TABLE_OPTIONS, read_tables, refuse_bad_ids
from ordiflow.model.errors import InputError, some
from ordiflow.model.matrices import stored
from ordiflow.model.mismatch import explain_mismatch
from ordiflow.model.study import Study
from ordiflow.model.table import Kind, Table
from ordiflow.model.tree import Tree

Factors = Mapping[str, Sequence[Any] | None]


def read(
    table: "SourceLike | None" = None,
    samples: "SourceLike | None" = None,
    features: "SourceLike | None" = None,
    tree: "SourceLike | None" = None,
    *,
    factors: Factors | None = None,
    folder: Path = Path(),
    ids: Iterable[str] | None = None,
    **table_options: Any,
) -> Study:
    """Read a table with its metadata and tree, joined by id.

    Parameters
    ----------
    table, samples, features
        Each a path, a DataFrame, a list of these, or a mapping as in the config.
    tree
        The path of a Newick tree.
    factors
        Metadata columns that are categories, each with its levels in order, or with none.
    folder
        What the paths are relative to.
    ids
        The samples of a study that has only a distance matrix, in place of a table.
    **table_options
        The config's keys under `table`, such as `samples_in` and `missing`.

    Returns
    -------
    Study
        With `.table`, `.samples`, `.features` and `.tree`.

    Example
    -------
    >>> study = of.read("data/dune/table.tsv", samples="data/dune/samples.tsv")
    """
    sources = as_sources(table, Path(folder), TABLE_OPTIONS, **table_options)
    return read_study(sources, samples, features, tree, factors or {}, Path(folder), ids)[0]


def read_study(
    sources: Sequence[Source],
    samples: "SourceLike | None",
    features: "SourceLike | None",
    tree: "SourceLike | None",
    factors: Factors,
    folder: Path,
    ids: Iterable[str] | None = None,
) -> tuple[Study, RawTable]:
    """The study, and its table as the file had it."""
    sample_files = [read_metadata(source) for source in as_sources(samples, folder, METADATA_OPTIONS)]
    if not sources:
        raw = _of_ids(ids)
        return _assemble(raw, sample_files, [], factors), raw
    feature_files = [read_metadata(source) for source in as_sources(features, folder, METADATA_OPTIONS)]
    trees = [(source, read_tree(source)) for source in as_sources(tree, folder, ("rooted",))[:1]]
    raw = _read_table(sources, sample_files, feature_files, [found for _, found in trees])
    trees = trees or ([(raw.source, raw.tree)] if raw.tree else [])
    study = _assemble(with_plain_names(raw, sample_files), sample_files, feature_files, factors)
    for source, found in trees:
        found, findings = joined_tree(found, study.table.features, source.path.name, raw.source.name)
        study = replace(study, tree=found, findings=(*study.findings, *findings))
    return study, raw


def _of_ids(ids: Iterable[str] | None) -> RawTable:
    if ids is None:
        raise InputError("a study needs a `table`, or a distance matrix given as `file`.")
    rows = labelled(list(ids))
    return RawTable(np.empty((len(rows), 0)), rows, labelled([]), Source(Path(), "the distances"), "", "rows")


def _read_table(
    sources: Sequence[Source], samples: list[RawMetadata], features: list[RawMetadata], trees: list[Tree]
) -> RawTable:
    def columns_of(files: list[RawMetadata]) -> dict[str, list[str]]:
        """A sheet that is both the table and its metadata says nothing of which columns are which."""
        others = [file for file in files if not any(map(file.source.is_same, sources))]
        return {name: cells for file in others for name, cells in file.columns().items()}

    sample_ids = [ids for file in samples for ids in file.possible_ids()]
    feature_ids = [set(tree.tips.index) for tree in trees]
    feature_ids += [ids for file in features for ids in file.possible_ids()]
    try:
        described: Described = {"columns": columns_of(samples), "rows": columns_of(features)}
        return read_tables(sources, sample_ids, feature_ids, described)
    except TableError as error:
        if error.fault != "orientation" or not samples:
            raise
        # The real fault is that the ids differ. Show them from the side on which a cause can be seen.
        table, listed = error.table, samples[0].cells[samples[0].keys[0]]
        rows, columns = table.rows.index, table.columns.index
        for ids in rows, columns:
            if "looks like" in explain_mismatch(ids, listed):
                problem = no_overlap(samples[0].grid.name, "sample", table.source.name, ids, listed)
                raise InputError(problem) from None
        raise InputError(
            f"{samples[0].grid.name}: its ids ({some(listed)}) are neither the rows of {table.source.name} "
            f"({some(rows)}) nor its columns ({some(columns)}). Make the ids agree in both files. If "
            "both only number their rows, say which are the samples with `samples_in:` under `table`."
        ) from None


def _assemble(
    raw: RawTable, sample_files: list[RawMetadata], feature_files: list[RawMetadata], factors: Factors
) -> Study:
    raw, bare_names = with_layers_apart(raw)
    refuse_bad_ids(raw, "rows")
    refuse_bad_ids(raw, "columns")
    name = raw.source.name
    samples = joined(raw.rows, sample_files, "sample", name)
    features = joined(raw.columns.set_axis(bare_names), feature_files, "feature", name)
    samples_source = " and ".join(file.grid.name for file in sample_files) or name
    features_source = " and ".join(file.grid.name for file in feature_files) or name
    factors = _declared(samples.frame, sample_files) | dict(factors)
    given = [source.listed("ranks") for source in (*(file.source for file in feature_files), raw.source)]
    described, ranks = with_ranks(
        features.frame.set_axis(raw.columns.index), max(given, key=bool), features_source
    )
    metadata = typed(samples.frame, factors, samples_source, samples.readings, "sample")
    return Study(
        Table(raw.values, raw.rows.index, raw.columns.index, _kind(raw), levels=raw.levels, source=name),
        metadata,
        typed(described, dict.fromkeys(ranks), features_source, features.readings, "feature"),
        unmatched=samples.unmatched,
        spare=samples.spare,
        ranks=ranks,
        samples_source=samples_source,
        features_source=features_source,
        excluded=raw.excluded,
        findings=(*raw.findings, *samples.findings, *features.findings, *doubtful_categories(metadata)),
    )


def _declared(samples: pd.DataFrame, files: list[RawMetadata]) -> dict[str, Sequence[Any] | None]:
    """The categories of a DataFrame, or of a file from R or AnnData, keep their order."""
    declared = declared_factors(samples)
    for file in files:
        declared |= file.grid.body.factors
    return {name: levels for name, levels in declared.items() if name in samples}


def _kind(raw: RawTable) -> Kind:
    options = raw.source.options
    stated: Kind | None = options.get("kind", raw.kind)
    if stated:
        return stated
    picked = "columns" in options and not evidently_abundances(raw.values)
    # Gaps are measurements that failed: an absence would be 0.
    may_have_gaps = options.get("missing") == "keep" or options.get("zero_is_missing")
    is_amounts = not may_have_gaps and stored(raw.values).min(initial=0) >= 0
    return "measurements" if picked or raw.levels or not is_amounts else "abundances"
