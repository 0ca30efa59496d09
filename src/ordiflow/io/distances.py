"""Distance matrices that were computed elsewhere: square or triangular, as text, a sheet or a .qza."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ordiflow.io.limits import check_limit
from ordiflow.io.source import SourceLike, as_sources
from ordiflow.io.text.cells import grid_numbers, refuse_words
from ordiflow.io.text.grid import Grid, find_grid, padded, split_cells
from ordiflow.io.text.lines import Lines, read_lines
from ordiflow.model.distances import Distances, as_distances
from ordiflow.model.matrices import dense
from ordiflow.model.table import Floats


def read_distances(path: SourceLike, folder: Path = Path()) -> Distances:
    """Read a labelled distance matrix. One triangle is enough, with or without the diagonal.

    Parameters
    ----------
    path
        A file, a mapping with `path` and `sheet`, or a DataFrame.
    folder
        Where a relative path starts.

    Returns
    -------
    Distances

    Example
    -------
    >>> of.read_distances(bray.to_frame()).condensed()
    """
    source = as_sources(path, folder, ("sheet", "decimal"))[0]
    with source.open("DistanceMatrix") as content:
        lines = read_lines(source, content)
    check_limit(source.name, "samples", len(lines.texts) - 1)
    grid = _without_header(lines) or find_grid(_as_square(lines))
    first = grid.first_column()
    columns = [i for i in range(first + 1, len(grid.header)) if grid.header[i]]
    values = grid_numbers(source, grid, columns)
    refuse_words(grid, values, columns, first)
    frame = pd.DataFrame(dense(values), index=grid.column(first), columns=[grid.header[i] for i in columns])
    return as_distances(_completed(frame), grid.name)


def _without_header(lines: Lines) -> Grid | None:
    """PHYLIP's form, which mothur writes: the number of samples, then a row for each."""
    if len(lines.texts) < 2 or lines.texts[0].strip() != str(len(lines.texts) - 1):
        return None
    body = lines.take(slice(1, None))
    header = ["id", *(split_cells(text.partition("\t")[0])[0] for text in body.texts)]
    return Grid(header, replace(body, texts=[padded(text, len(header)) for text in body.texts]), 0)


def _as_square(lines: Lines) -> Lines:
    """Fill up the rows of a lower triangle, each of which has one cell more than the last."""
    widths = [text.rstrip().count("\t") + 1 for text in lines.texts[1:]]
    if len(widths) < 2 or set(np.diff(widths)) != {1}:
        return lines
    header = split_cells(lines.texts[0].strip())
    labels = {text.partition("\t")[0].strip() for text in lines.texts[1:]}
    corner = header[0] not in labels and len(header) > len(widths)
    header = ["id", *header[corner:]]
    return replace(lines, texts=["\t".join(header), *(padded(text, len(header)) for text in lines.texts[1:])])


def _completed(frame: pd.DataFrame) -> pd.DataFrame:
    """Mirror a triangle. Without its diagonal, as R prints it, it lacks the first row and the last column."""
    if not (frame.index.is_unique and frame.columns.is_unique and np.isnan(frame.to_numpy()).any()):
        return frame
    ids = frame.columns.union(frame.index, sort=False)
    values: Floats = frame.reindex(index=ids, columns=ids).to_numpy(copy=True)
    np.fill_diagonal(values, np.nan_to_num(values.diagonal()))
    return pd.DataFrame(np.where(np.isnan(values), values.T, values), index=ids, columns=ids)
