"""As much of a study's results as the report's sentences about a test need."""

from types import SimpleNamespace

from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.catalogue.tests import TESTS
from ordiflow.formula import metadata_for
from ordiflow.model.design import Design
from ordiflow.model.request import Request
from ordiflow.report.sections.verdicts import ranked_verdicts

ENTRY = {"ordination": "pca", "ordinations": ["pca", "pcoa"], "distances": ["bray", "euclidean"]}


def results_of(test, samples, **others):
    tests = {"t": test, **others}
    return SimpleNamespace(
        tests=tests,
        ordinations={name: SimpleNamespace(method=name) for name in ENTRY["ordinations"]},
        measures={},
        settings={"tests": dict.fromkeys(tests, ENTRY), "plot": {}},
        samples=metadata_for(samples, samples.index),
    )


def verdicts(results):
    return [each.text for each in ranked_verdicts(results)]


def check(method, samples, design=None, table=None, **options):
    """What `ordiflow check` does for one analysis."""
    row = (TESTS | ORDINATIONS)[method]
    return Request(row, options, samples, table, design or Design()).check()
