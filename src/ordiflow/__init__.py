"""Checked, publishable multivariate analysis of count and measurement tables."""

from importlib import import_module
from typing import Any

from ordiflow.version import __version__ as __version__

# Loaded on first use, so that each workflow job imports only what it needs.
_MODULES = {
    "InputError": "model.errors",
    "Design": "model.design",
    "Distances": "model.distances",
    "Table": "model.table",
    "read": "io.study",
    "read_distances": "io.distances",
    "clean": "cleaning.steps",
    "transform": "transforms.apply",
    "distance": "distances.compute",
    "pca": "ordination.unconstrained",
    "ca": "ordination.unconstrained",
    "pcoa": "ordination.unconstrained",
    "rda": "ordination.constrained",
    "cca": "ordination.constrained",
    "dbrda": "ordination.constrained",
    "nmds": "ordination.nmds",
    "dca": "ordination.dca",
    "sparse_pca": "ordination.sparse_pca",
    "diagnose_axes": "diagnostics.axes",
    "find_outliers": "diagnostics.outliers",
    "permanova": "inference.permanova",
    "permdisp": "inference.permdisp",
    "anosim": "inference.anosim",
    "mantel": "inference.mantel",
    "procrustes": "inference.procrustes",
    "envfit": "inference.envfit",
    "constraints": "inference.constraints",
    "pc_regression": "inference.pc_regression",
    "cluster": "clustering.cluster",
    "biplot": "charts.biplot",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'ordiflow' has no attribute {name!r}")
    return getattr(import_module(f"ordiflow.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
