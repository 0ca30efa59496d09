"""Digests of cleaned data. Jobs keyed on these do not rerun for a change that cleaning removes."""

import hashlib

import numpy as np
import pandas as pd

from ordiflow.model.table import Table
from ordiflow.model.tree import Tree
from ordiflow.pipeline.digests import digest


def table_digest(table: Table) -> str:
    places = (table.sparse().indices, table.sparse().indptr) if table.is_sparse else ()
    labels = list(table.samples), list(table.features), table.kind, table.history, dict(table.levels)
    return digest(_of_arrays(table.stored, *places), labels)


def tree_digest(tree: Tree) -> str:
    return digest(tree.rooted, _of_arrays(tree.parents, tree.lengths), frame_digest(tree.tips.to_frame()))


def frame_digest(frame: pd.DataFrame) -> str:
    types = [
        (name, kind.ordered, list(kind.categories)) if kind == "category" else name
        for name, kind in frame.dtypes.items()
    ]
    return digest(types, _of_arrays(pd.util.hash_pandas_object(frame).to_numpy()))


def _of_arrays(*arrays: np.ndarray) -> str:
    hasher = hashlib.sha256()
    for array in arrays:
        hasher.update(np.ascontiguousarray(array).data)
    return hasher.hexdigest()
