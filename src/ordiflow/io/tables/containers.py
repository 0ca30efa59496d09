"""BIOM and AnnData files, read by their own libraries."""

import json
import re
import warnings
from dataclasses import replace
from typing import Any

import pandas as pd

from ordiflow.io.frames import as_ids, as_text
from ordiflow.io.limits import check_limit, check_shape
from ordiflow.io.source import Content, Source, reading
from ordiflow.io.tables.raw import RawTable, labelled
from ordiflow.io.text.lines import read_text
from ordiflow.io.text.numbers import compact, stack_blocks
from ordiflow.model.errors import InputError, require_known, some

HDF5 = b"\x89HDF"
_GENE_IDS = re.compile(r"(gene|feature|ensembl)[\W_]?ids?", re.IGNORECASE)
_BLOCK_CELLS = 2_000_000


def read_hdf5(source: Source, content: Content) -> RawTable:
    import h5py

    with reading(source.name, "BIOM 2 or AnnData"), h5py.File(content.file) as file:
        if "obs" in file and "var" in file:
            with warnings.catch_warnings(action="ignore"):  # about files that older versions wrote
                return _from_anndata(source, content, file)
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
        notes = {str(key): [as_text(record.get(key)) for record in records] for key in keys}
        return labelled(as_ids(source.name, table.ids(axis)), notes)

    values = compact(table.matrix_data.T)
    rows, columns = described("sample"), described("observation")
    return RawTable(values, rows, columns, source, name or "BIOM 2", "rows", True, may_hold_extras=False)


def _from_anndata(source: Source, content: Content, file: Any) -> RawTable:
    """Only the one matrix and its annotations are read: stored results such as UMAP are not data."""
    cells, layers = _anndata_parts(source, content, file)
    layer = str(source.options.get("layer", next(iter(layers)) if len(layers) == 1 else "X"))
    require_known(layer, layers, f"{source.name}: has no matrix '{layer}'. Set `layer:`.")
    matrix, genes = layers[layer]
    check_shape(source.name, *(matrix.shape if hasattr(matrix, "shape") else matrix.attrs["shape"]))
    _check_unpacked(source, matrix, genes, cells)
    rows, columns = annotations(source, _loaded(cells)), annotations(source, _loaded(genes))
    values = _dense_in_blocks(matrix) if hasattr(matrix, "nbytes") else compact(_loaded(matrix))
    table = RawTable(values, rows, columns, source, "AnnData", "rows", may_hold_extras=False)
    keys = [name for name, cells in columns.items() if _GENE_IDS.fullmatch(name) and cells.is_unique]
    if keys and not columns.index.is_unique:
        by_id = columns.assign(gene_name=columns.index).set_axis(labelled(columns[keys[0]]).index)
        message = f"gene symbols repeat, so the genes are named by their '{keys[0]}'."
        table = replace(table, columns=by_id).noting("repeated_features", message)
    if len(layers) > 1 and "layer" not in source.options:
        others = some(name for name in layers if name != layer)
        return table.noting("layer", f"the matrix X was read. To read one of {others}, set `layer:`.")
    return table


def _anndata_parts(source: Source, content: Content, file: Any) -> tuple[Any, dict[str, tuple[Any, Any]]]:
    """The cells, and each matrix with its genes. The layouts before anndata 0.8 can only be read whole."""
    if "encoding-type" in file.attrs:
        paths = {"X": "X", **{name: f"layers/{name}" for name in file.get("layers", ())}, "raw": "raw/X"}
        return file["obs"], {
            name: (file[path], file["raw/var" if path == "raw/X" else "var"])
            for name, path in paths.items()
            if path in file and file[path].attrs.get("encoding-type") != "null"
        }
    from anndata import read_h5ad

    _check_unpacked(source, file)
    data = read_h5ad(content.file)
    layers = {name: (matrix, data.var) for name, matrix in {"X": data.X, **data.layers}.items()}
    layers |= {} if data.raw is None else {"raw": (data.raw.X, data.raw.var)}
    return data.obs, {name: parts for name, parts in layers.items() if parts[0] is not None}


def _loaded(item: Any) -> Any:
    from anndata.io import read_elem

    return read_elem(item) if type(item).__module__.startswith("h5py") else item


def _dense_in_blocks(matrix: Any) -> Any:
    step = max(1, _BLOCK_CELLS // max(1, matrix.shape[1]))
    return stack_blocks((matrix[i : i + step] for i in range(0, len(matrix), step)), matrix.shape)


def annotations(source: Source, frame: pd.DataFrame) -> pd.DataFrame:
    """Text, as from any other file; but a declared category stays one, whatever its labels look like."""
    notes = {
        str(name): column.array.rename_categories(_as_level)
        if isinstance(column.dtype, pd.CategoricalDtype)
        else list(map(as_text, column))
        for name, column in frame.items()
    }
    return labelled(as_ids(source.name, frame.index), notes)


def _as_level(level: Any) -> str:
    """Levels must stay distinct, so text is left as it is."""
    return level if isinstance(level, str) else as_text(level)
