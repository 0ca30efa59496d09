"""Summing features into the groups of one taxonomic rank, or of any column."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from ordiflow.cleaning.selectors import as_text, column_of
from ordiflow.model.ids import id_order
from ordiflow.model.study import Study

Lineage = tuple[str, ...]


def aggregate(study: Study, column: str) -> Study:
    """A rank groups by the whole lineage, since one name can stand in two families."""
    from scipy.sparse import eye_array

    table = study.table
    table.require_abundances("aggregate", allow_empty=True)
    if column in study.ranks:
        ranks = study.ranks[: study.ranks.index(column) + 1]
        frame = study.features[list(ranks)]
    else:
        ranks = ()
        frame = column_of(study.features, column, study.features_source, study.ranks).to_frame(column)
    lineages = [tuple(map(as_text, row)) for row in frame.to_numpy(dtype=object, na_value="")]
    name_of = _names(sorted(set(lineages)))
    ids = pd.Index(list(name_of.values()))
    ids = ids[id_order(ids)]
    groups = ids.get_indexer([name_of[lineage] for lineage in lineages])
    membership = eye_array(len(ids), format="csr")[groups]
    sums = table.values @ membership
    return replace(
        study,
        table=replace(table, values=sums.sorted_indices() if table.is_sparse else sums, features=ids),
        features=frame.iloc[np.unique(groups, return_index=True)[1]].set_axis(ids),
        ranks=ranks,
    )


def _names(lineages: list[Lineage]) -> dict[Lineage, str]:
    """Each group's plainest name that no other group shares."""
    names = {lineage: _plain_name(lineage) for lineage in lineages}
    for longer in _with_parent, ";".join, repr:
        uses = Counter(names.values())
        names = {lineage: name if uses[name] == 1 else longer(lineage) for lineage, name in names.items()}
    return names


def _plain_name(lineage: Lineage) -> str:
    return lineage[-1] or " ".join(["Unassigned", *_known(lineage)[-1:]])


def _with_parent(lineage: Lineage) -> str:
    return " ".join([_plain_name(lineage), *(f"({parent})" for parent in _known(lineage)[-2:-1])])


def _known(lineage: Lineage) -> list[str]:
    return [name for name in lineage if name]
