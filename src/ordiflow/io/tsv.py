"""Result tables as TSV: one header line, 12 significant digits, and text that stays text."""

import gzip
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ordiflow.io.atomic import replacing
from ordiflow.model.table import Table

_NUMBER = "%.12g"
# Numbers, and names such as -Fe or +N_2, can compute nothing, and must still join to the user's own files.
_HARMLESS = re.compile(r"[-+][\w.]*([eE][-+]\d+)?")


def cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text as a formula."""
    if text.startswith(("=", "+", "-", "@", "\t", "\r")) and not _HARMLESS.fullmatch(text):
        text = "'" + text
    if "\t" in text or '"' in text or "\n" in text or "\r" in text:
        text = '"' + text.replace('"', '""') + '"'
    return text


def frame_lines(frame: pd.DataFrame) -> Iterator[str]:
    """A named index becomes the first column; an unnamed one is left out."""
    if frame.index.name is not None and frame.shape[1] and set(frame.dtypes) == {np.dtype(float)}:
        values = frame.to_numpy()
        if not np.isnan(values).any():
            yield from _matrix_lines(frame.index.name, frame.index, frame.columns, values)
            return
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    yield _line(frame.columns)
    for row in frame.itertuples(index=False, name=None):
        yield _line(row)


def write_frame(path: Path, frame: pd.DataFrame) -> None:
    _write(path, frame_lines(frame))


def write_table(path: Path, table: Table) -> None:
    """Samples in rows. A sparse table is never dense beyond one row."""
    rows = _sparse_lines(table) if table.is_sparse else frame_lines(table.to_frame().rename_axis("sample"))
    _write(path, rows)


def _sparse_lines(table: Table) -> Iterator[str]:
    yield _line(["sample", *table.features])
    matrix = table.sparse().sorted_indices()
    distinct, codes = np.unique(matrix.data, return_inverse=True)
    texts = np.array(["\t" + _NUMBER % value for value in distinct], dtype=object)
    for sample, start, end in zip(table.samples, matrix.indptr[:-1], matrix.indptr[1:], strict=True):
        gaps = np.diff(matrix.indices[start:end], prepend=-1, append=table.shape[1]) - 1
        runs = "\t0" * gaps.astype(object)
        runs[:-1] += texts[codes[start:end]]
        yield cell(sample) + "".join(runs) + "\n"


def _matrix_lines(name: str, ids: pd.Index, columns: pd.Index, values: np.ndarray) -> Iterator[str]:
    yield _line([name, *columns])
    pattern = f"\t{_NUMBER}" * len(columns) + "\n"
    for label, row in zip(ids, values, strict=True):
        yield _text(label) + pattern % tuple((row + 0.0).tolist())  # adding 0.0 turns -0 into 0


def _line(values: Iterable[object]) -> str:
    return "\t".join(map(_text, values)) + "\n"


def _text(value: object) -> str:
    if isinstance(value, str):
        return cell(value)
    if pd.isna(value):
        return ""
    return _NUMBER % (value + 0.0) if isinstance(value, float) else cell(str(value))


def _write(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        encoded = (line.encode() for line in lines)
        if path.suffix == ".gz":
            # No name or time in the header, so that equal tables give equal bytes.
            with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed:
                packed.writelines(encoded)
        else:
            file.writelines(encoded)
