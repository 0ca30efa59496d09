"""BIOM and AnnData files, read by their own libraries."""

import json
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from ordiflow.io.limits import check_limit, check_shape
from ordiflow.io.source import Content, Source, reading
from ordiflow.io.tables.raw import RawTable, labelled
from ordiflow.io.text.lines import read_text
from ordiflow.io.text.numbers import compact, stack_blocks
from ordiflow.model.errors import InputError, some, suggestion

HDF5 = b"\x89HDF"
_BLOCK_CELLS = 2_000_000


def read_hdf5(source: Source, content: Content) -> RawTable:
    import h5py

    with reading(source.name, "BIOM 2 or AnnData"), h5py.File(content.file) as file:
        if "obs" in file and "var" in file:
            return _from_anndata(source, file)
        if "observation" not in file:
            raise InputError(f"{source.name}: is HDF5, but neither BIOM nor AnnData. Convert it to one.")
        from biom import Table

        check_shape(source.name, len(file["sample/ids"]), len(file["observation/ids"]))
        _check_unpacked(source, file)
        return _from_biom(source, Table.from_hdf5(file), content.artifact and "QIIME 2 table")


def read_biom_json(source: Source, content: Content) -> RawTable:
    from biom import Table

    with reading(source.name, "BIOM 1"):
        fields = json.loads(read_text(source, content))
        check_shape(source.name, len(fields["columns"]), len(fields["rows"]))
        # The library insists on fields that some writers omit, and on a fixed vocabulary for the type.
        fields = {"matrix_element_type": "float", "generated_by": "", "date": ""} | fields | {"type": None}
        return _from_biom(source, Table.from_json(fields), "BIOM 1")


def _check_unpacked(source: Source, *items: Any) -> None:
    """HDF5 is compressed too."""
    sizes = [getattr(item, "nbytes", 0) for item in items]
    for group in (item for item in items if hasattr(item, "visititems")):
        group.visititems(lambda _, member: sizes.append(getattr(member, "nbytes", 0)))
    check_limit(source.name, "unpacked bytes", sum(sizes))


def _from_biom(source: Source, table: Any, name: str) -> RawTable:
    def described(axis: str) -> pd.DataFrame:
        records = [dict(record or {}) for record in table.metadata(axis=axis) or ()]
        keys = dict.fromkeys(key for record in records for key in record)
        notes = {str(key): [_as_text(record.get(key)) for record in records] for key in keys}
        return labelled(_as_ids(table.ids(axis)), notes)

    values = compact(table.matrix_data.T)
    rows, columns = described("sample"), described("observation")
    return RawTable(values, rows, columns, source, name or "BIOM 2", "rows", True, may_hold_extras=False)


def _as_ids(names: Any) -> list[str]:
    return [normalize("NFC", str(name)) for name in names]


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return ";".join(map(_as_text, value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if pd.isna(value) else str(value).strip()


def _from_anndata(source: Source, file: Any) -> RawTable:
    """Only the one matrix and its annotations are read: stored results such as UMAP are not data."""
    from anndata.io import read_elem

    layers = {"X": "X", **{name: f"layers/{name}" for name in file.get("layers", ())}, "raw": "raw/X"}
    layers = {name: path for name, path in layers.items() if path in file}
    layer = str(source.options.get("layer", "X"))
    if layer not in layers:
        raise InputError(f"{source.name}: has no matrix '{layer}'. Set `layer:`. {suggestion(layer, layers)}")
    matrix, genes = file[layers[layer]], file["raw/var" if layers[layer] == "raw/X" else "var"]
    shape = matrix.shape if hasattr(matrix, "shape") else matrix.attrs.get("shape", (0, 0))
    check_shape(source.name, *shape)
    _check_unpacked(source, matrix, genes, file["obs"])
    with warnings.catch_warnings(action="ignore"):  # about files that older versions wrote
        rows, columns = _annotations(read_elem(file["obs"])), _annotations(read_elem(genes))
        values = _dense_in_blocks(matrix) if hasattr(matrix, "shape") else compact(read_elem(matrix))
    table = RawTable(values, rows, columns, source, "AnnData", "rows", may_hold_extras=False)
    if not columns.index.is_unique and "gene_ids" in columns and columns["gene_ids"].is_unique:
        by_id = columns.assign(gene_name=columns.index).set_axis(labelled(columns["gene_ids"]).index)
        message = "gene symbols repeat, so the genes are named by their 'gene_ids'."
        table = replace(table, columns=by_id).noting("repeated_features", message)
    if len(layers) > 1 and "layer" not in source.options:
        others = some(name for name in layers if name != layer)
        return table.noting("layer", f"the matrix X was read. To read one of {others}, set `layer:`.")
    return table


def _dense_in_blocks(matrix: Any) -> Any:
    step = max(1, _BLOCK_CELLS // max(1, matrix.shape[1]))
    return stack_blocks((matrix[i : i + step] for i in range(0, len(matrix), step)), matrix.shape)


def _annotations(frame: pd.DataFrame) -> pd.DataFrame:
    """Text, as from any other file; but a declared category stays one, whatever its labels look like."""
    notes: Mapping[str, Any] = {
        str(name): column.array.rename_categories(str)
        if isinstance(column.dtype, pd.CategoricalDtype)
        else list(map(_as_text, column))
        for name, column in frame.items()
    }
    return labelled(_as_ids(frame.index), notes)
