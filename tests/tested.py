"""As much of a study's results as the report's sentences about a test need."""

from types import SimpleNamespace

from ordiflow.formula import metadata_for

ENTRY = {"ordination": "pca", "ordinations": ["pca", "pcoa"], "distances": ["bray", "euclidean"]}


def results_of(test, samples, **others):
    tests = {"t": test, **others}
    return SimpleNamespace(
        tests=tests,
        ordinations={name: SimpleNamespace(method=name) for name in ENTRY["ordinations"]},
        settings={"tests": dict.fromkeys(tests, ENTRY)},
        samples=metadata_for(samples, samples.index),
    )
