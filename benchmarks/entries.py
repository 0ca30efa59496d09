"""The races: each feature through the Python API, and the peers' calls for it."""

import subprocess
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
import skbio
import skbio.binaries
from scipy.sparse import csr_matrix
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances

import ordiflow as of
from benchmarks.race import Race, Timed, equal, in_r, no_higher, timed

THREE_TERMS = "group + ph + moisture"


def _unit_rows(x: np.ndarray, order: int = 1) -> np.ndarray:
    return x / np.linalg.norm(x, order, axis=1, keepdims=True)


def _clr(x: np.ndarray) -> np.ndarray:
    logs = np.log1p(x)
    return logs - logs.mean(axis=1, keepdims=True)


def _ruzicka(x: np.ndarray) -> np.ndarray:
    bray = pdist(x, "braycurtis")
    return 2 * bray / (1 + bray)


def _by_ranges(x: np.ndarray) -> np.ndarray:
    return x / np.ptp(x, axis=0) / x.shape[1]


def _by_margins(x: np.ndarray) -> np.ndarray:
    return _unit_rows(x) / np.sqrt(x.sum(axis=0) / x.sum())


_euclidean = partial(pairwise_distances, metric="euclidean")
# Each peer's way from a dense array to the distances.
DISTANCES: dict[str, dict[str, Callable[[np.ndarray], np.ndarray]]] = {
    "bray": {"SciPy": lambda x: pdist(x, "braycurtis")},
    "jaccard_binary": {"SciPy": lambda x: pdist(x > 0, "jaccard")},
    "jaccard_quantitative": {"SciPy": _ruzicka},
    "sorensen": {"SciPy": lambda x: pdist(x > 0, "dice")},
    "manhattan": {
        "SciPy": lambda x: pdist(x, "cityblock"),
        "scikit-learn": lambda x: pairwise_distances(csr_matrix(x), metric="manhattan"),
    },
    "gower": {
        "SciPy": lambda x: pdist(_by_ranges(x), "cityblock"),
        "scikit-learn": lambda x: pairwise_distances(csr_matrix(_by_ranges(x)), metric="manhattan"),
    },
    "euclidean": {"scikit-learn": _euclidean},
    "chord": {"scikit-learn": lambda x: _euclidean(_unit_rows(x, 2))},
    "hellinger": {"scikit-learn": lambda x: _euclidean(np.sqrt(_unit_rows(x)))},
    "chi_square": {"scikit-learn": lambda x: _euclidean(_by_margins(x))},
    "aitchison": {"scikit-learn": lambda x: _euclidean(_clr(x))},
    "correlation": {
        "scikit-learn": lambda x: pairwise_distances(x - x.mean(axis=1, keepdims=True), metric="cosine")
    },
}


class Entries:
    """Both sides start from the table in memory: ours from a DataFrame, the peers from its array."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.study = of.read(folder / "table.tsv", samples=folder / "samples.tsv", tree=folder / "tree.nwk")
        self.frame, self.samples = self.study.table.to_frame(), self.study.samples
        self.array = np.ascontiguousarray(self.frame)

    @cached_property
    def bray(self) -> Any:
        return of.distance(self.frame, "bray")

    @cached_property
    def hellinger(self) -> pd.DataFrame:
        return pd.DataFrame(np.sqrt(_unit_rows(self.array)), self.frame.index, self.frame.columns)

    def reading(self) -> Iterator[Race]:
        file = self.folder / "table.tsv"
        yield Race(
            "Reading TSV",
            lambda: of.read(file, samples=self.folder / "samples.tsv"),
            lambda study: study.table.stored.sum(),
            {
                "pandas": _peer(
                    lambda: pd.read_csv(file, sep="\t", index_col=0), lambda frame: frame.to_numpy().sum()
                )
            },
        )

    def distances(self) -> Iterator[Race]:
        for method, calls in DISTANCES.items():
            peers = {name: _peer(partial(call, self.array), _condensed) for name, call in calls.items()}
            yield self._distance(method, peers)
        for method, name in ("weighted_normalized", "Weighted"), ("unweighted", "Unweighted"):
            options = {"tree": self.study.tree, "root": "full_tree"}
            yield Race(
                f"{name} UniFrac",
                partial(of.distance, self.frame, f"unifrac_{method}", **options),
                lambda distances: distances.condensed(),
                {"Striped UniFrac": partial(self._striped, method)},
                ("distance", {"method": f"unifrac_{method}"}),
                # On GlobalPatterns this peer is 3e-9 from scikit-bio, which we match to 1e-14.
                partial(equal, rtol=1e-7),
            )

    def leading_axes(self) -> Iterator[Race]:
        table, matrix = self.hellinger, self._for_skbio(self.bray)
        yield Race(
            "PCA, 10 axes",
            lambda: of.pca(table, axes=10),
            lambda fit: fit.eigenvalues,
            {
                "scikit-learn": _peer(
                    lambda: PCA(10, svd_solver="arpack").fit(table.to_numpy()).explained_variance_
                )
            },
            ("ordination", {"method": "pca", "transform": "hellinger", "axes": 10}),
        )
        yield Race(
            "PCoA, 10 axes",
            lambda: of.pcoa(self.bray, axes=10),
            lambda fit: fit.eigenvalues,
            {"scikit-bio": _peer(lambda: skbio.stats.ordination.pcoa(matrix, "eigh", dimensions=10).eigvals)},
            ("ordination", {"method": "pcoa", "distance": "bray", "axes": 10}),
        )

    def tests(self) -> Iterator[Race]:
        other = of.distance(self.samples[["ph", "moisture"]], "euclidean")
        matrix, other_matrix = self._for_skbio(self.bray), self._for_skbio(other)
        peer = skbio.stats.distance
        # conda-forge's scikit-bio-binaries, found on LD_LIBRARY_PATH, makes its PERMANOVA five times as fast.
        build = (
            "with its compiled binaries" if skbio.binaries.available() else "WITHOUT its compiled binaries"
        )
        yield Race(
            "PERMANOVA, one factor",
            lambda: of.permanova(self.bray, self.samples, "group", permutations=999, seed=1),
            _statistic,
            {
                f"scikit-bio {skbio.__version__} {build}": _peer(
                    lambda: peer.permanova(matrix, self.samples, "group", 999, seed=1)["test statistic"]
                )
            },
            ("test", {"method": "permanova", "distance": "bray", "formula": "group"}),
        )
        yield Race(
            "Mantel",
            lambda: of.mantel(self.bray, other, permutations=999, seed=1),
            _statistic,
            {"scikit-bio": _peer(lambda: peer.mantel(matrix, other_matrix, permutations=999, seed=1)[0])},
            ("test", {"method": "mantel", "distances": ["bray", "bray"]}),
        )

    def against_r(self) -> Iterator[Race]:
        def vegan(task: str) -> dict[str, Callable[[], Timed]]:
            return {"vegan": partial(in_r, self.folder, task)}

        for method in "canberra", "kulczynski", "horn":
            yield self._distance(method, vegan(method), lambda distances: distances.condensed().mean())
        yield Race(
            "CA, 10 axes",
            lambda: of.ca(self.frame, axes=10),
            lambda fit: fit.eigenvalues.iloc[0],
            vegan("ca"),
            ("ordination", {"method": "ca", "axes": 10}),
        )
        yield Race(
            "NMDS, 20 starts",
            lambda: of.nmds(self.bray, starts=20, seed=1),
            lambda fit: fit.stress,
            vegan("nmds"),
            ("ordination", {"method": "nmds", "distance": "bray"}),
            no_higher,
        )
        yield Race(
            "PERMANOVA, three marginal terms",
            lambda: of.permanova(self.bray, self.samples, THREE_TERMS, permutations=999, seed=1),
            _statistic,
            vegan("permanova"),
            ("test", {"method": "permanova", "distance": "bray", "formula": THREE_TERMS}),
        )
        table = self.hellinger
        yield Race(
            "RDA and its test",
            lambda: of.constraints(of.rda(table, self.samples, THREE_TERMS), table, self.samples, seed=1),
            _statistic,
            vegan("rda"),
        )

    def clustering(self) -> Iterator[Race]:
        nmds = cache(_peer(lambda: of.nmds(self.bray, starts=20, seed=1)))
        for method in "average", "ward", "divisive", "kmeans", "pam":
            yield Race(
                f"Choosing k from 1 to 10 with stability, {method}",
                partial(of.cluster, self.bray, method, seed=1),
                lambda found: found.k,
                {"our NMDS": nmds},
                ("clustering", {"method": method, "distance": "bray"}),
                agree=lambda ours, _: ours >= 1,
            )

    def _distance(self, method: str, peers: dict[str, Any], value: Any = None) -> Race:
        value = value or (lambda distances: distances.condensed())
        return Race(
            method,
            partial(of.distance, self.frame, method),
            value,
            peers,
            ("distance", {"method": method}),
        )

    def _striped(self, method: str) -> Timed:
        command = f"ssu -i table.biom -t tree.nwk -m {method}_fp64 -r hdf5_fp64 --pcoa 0 -o ssu.h5".split()
        seconds, _ = timed(lambda: subprocess.run(command, cwd=self.folder, check=True, capture_output=True))
        with h5py.File(self.folder / "ssu.h5") as file:
            order = pd.Index(file["order"].asstr()[:]).get_indexer(self.frame.index)
            return seconds, _condensed(file["matrix"][:][np.ix_(order, order)])

    @staticmethod
    def _for_skbio(distances: Any) -> skbio.DistanceMatrix:
        return skbio.DistanceMatrix(distances.values.copy(), list(distances.samples))


def _peer(
    work: Callable[[], Any], value: Callable[[Any], Any] = lambda result: result
) -> Callable[[], Timed]:
    def run() -> Timed:
        seconds, result = timed(work)
        return seconds, value(result)

    return run


def _condensed(distances: np.ndarray) -> np.ndarray:
    return distances if distances.ndim == 1 else squareform(distances, checks=False)


def _statistic(test: Any) -> float:
    return test.table["statistic"].iloc[0]
