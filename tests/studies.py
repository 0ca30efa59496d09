"""A study's results, put together without the workflow, for the tests of a report's sections."""

import pandas as pd

import ordiflow as of
from ordiflow.formula import metadata_for
from ordiflow.model.plot import Plot
from ordiflow.model.results import StudyResults


def results_of(ordination, data, samples, *, overview=None, tests=None, labels=None, **plot):
    """With one ordination, "main", fitted on `data`. Parts that its section does not read are None."""
    entry, distances = {"method": ordination.method}, {}
    if isinstance(data, of.Distances):
        entry["distance"], distances = "d", {"d": {"method": data.method}}
    tests = tests or {}
    parts = dict.fromkeys(StudyResults.__dataclass_fields__) | {
        "settings": {
            "ordinations": {"main": entry},
            "distances": distances,
            "tests": {name: {"ordination": "main"} for name in tests},
        },
        "plot": Plot(**plot),
        "plots": {},
        "figures": {},
        "measures": {},
        "outliers": {},
        "samples": metadata_for(samples, ordination.samples.index),
        "feature_labels": pd.Series(labels or {}, dtype=object),
        "overview": overview,
        "ordinations": {"main": ordination},
        "axes": {"main": of.diagnose_axes(ordination, data, samples, resample=False)},
        "tests": tests,
    }
    return StudyResults(**parts)
