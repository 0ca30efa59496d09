"""One study for each level of a metadata column."""

import numpy as np
import pandas as pd

from ordiflow.cleaning.dropping import drop, noting, subset
from ordiflow.cleaning.selectors import as_text, column_of
from ordiflow.model.errors import InputError, some
from ordiflow.model.findings import Finding
from ordiflow.model.study import Study


def split(study: Study, column: str) -> dict[str, Study]:
    """Every part lists the samples without a level as excluded.

    Samples that the metadata lacks go into every part, where cleaning must still account for them.
    """
    values = column_of(study.samples, column, f"split_by: {study.samples_source}")
    if values.isna().all():
        raise InputError(f"split_by: '{column}' is empty in {study.samples_source}. Choose another column.")
    if (missing := np.asarray(values.isna() & ~values.index.isin(study.unmatched))).any():
        study = drop(study, "sample", missing, "split_by", f"{column} is missing")
        ids = study.excluded[-1].ids
        message = f"'{column}' is missing for {some(ids)}, so no part of the study has them. Fill it in."
        study = noting(study, Finding("missing_level", "warning", message, ids))
    levels = pd.Categorical(values[~missing]).remove_unused_categories()
    return {
        as_text(level): subset(study, "sample", np.isin(levels.codes, (code, -1)))
        for code, level in enumerate(levels.categories)
    }
