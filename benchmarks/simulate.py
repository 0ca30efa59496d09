"""Simulated amplicon studies: features respond to two gradients and to a group of four levels."""

import gzip
from dataclasses import dataclass
from pathlib import Path

import biom
import h5py
import numpy as np
import pandas as pd
from scipy import sparse

import ordiflow as of
from ordiflow.io import tsv
from ordiflow.model.table import Table
from ordiflow.resources import ROOT


@dataclass(frozen=True)
class Simulated:
    table: Table
    samples: pd.DataFrame
    newick: str

    def write(self, folder: Path, as_text: bool = True) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if as_text:
            tsv.write_table(folder / "table.tsv", self.table)
        with h5py.File(folder / "table.biom", "w") as file:
            values = sparse.csr_matrix(self.table.sparse().T)
            biom.Table(values, list(self.table.features), list(self.table.samples)).to_hdf5(file, "ordiflow")
        tsv.write_frame(folder / "samples.tsv", self.samples.rename_axis("sample"))
        (folder / "tree.nwk").write_text(self.newick)


def simulate(samples: int, features: int, filled: float = 0.12, seed: int = 1) -> Simulated:
    """About the share `filled` of the cells is not zero."""
    rng = np.random.default_rng(seed)
    places, groups = rng.uniform(-1, 1, (samples, 2)), rng.integers(4, size=samples)
    optima = rng.uniform(-1.5, 1.5, (features, 2))
    by_group = rng.normal(0, 2.2, features) + rng.normal(0, 0.5, (4, features))

    def rates(rows: slice) -> np.ndarray:
        away = ((places[rows, None] - optima) ** 2).sum(axis=2)
        weights = np.exp(by_group[groups[rows]] - away) * rng.gamma(max(0.15, filled), size=away.shape)
        return weights / weights.sum(axis=1, keepdims=True) * rng.lognormal(0, 0.3, (len(weights), 1))

    trial, depths = rates(slice(20)), np.geomspace(10, 1e9, 60)
    depth = np.interp(filled, [np.mean(-np.expm1(-trial * depth)) for depth in depths], depths)
    blocks = [sparse.csr_array(rng.poisson(depth * rates(slice(i, i + 100)))) for i in range(0, samples, 100)]
    ids = pd.Index([f"s{i}" for i in range(samples)])
    table = Table(sparse.vstack(blocks).astype(float), ids, pd.Index([f"asv{j}" for j in range(features)]))
    metadata = pd.DataFrame(
        {"group": np.array(list("ABCD"))[groups], "ph": places[:, 0], "moisture": places[:, 1]}, ids
    )
    table = table.take(table.sample_totals() > 0, table.feature_totals() > 0)
    return Simulated(table, metadata.loc[table.samples].round(4), _coalesce(list(table.features), rng))


def global_patterns() -> Simulated:
    """The real table and tree, with simulated metadata."""
    data = ROOT / "data" / "globalpatterns"
    real = of.read(data / "table.tsv.gz", samples_in="columns").table
    samples = simulate(len(real.samples), 500).samples.set_axis(real.samples)
    newick = gzip.decompress((data / "tree.nwk.gz").read_bytes()).decode()
    return Simulated(real.take(features=real.feature_totals() > 0), samples, newick)


def _coalesce(clades: list[str], rng: np.random.Generator) -> str:
    while len(clades) > 1:
        pair = [f"{clades.pop(rng.integers(len(clades)))}:{rng.exponential(0.04):.5f}" for _ in range(2)]
        clades.append(f"({','.join(pair)})")
    return clades[0] + ";\n"
