"""Where the samples were taken: their coordinates, the distances between them, and Moran's eigenvector maps.

Like its flaws, the names of the coordinates travel with the metadata, so every formula can use the term MEM.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from ordiflow.model.columns import COORDINATES
from ordiflow.model.errors import InputError, some
from ordiflow.model.flaws import refuse_flawed, require_column
from ordiflow.model.table import Floats

MEM = "MEM"
MOST_MAPPED = 5000
_EARTH_RADIUS = 6371.0088  # the mean, in kilometres
_DEGREES = {"longitude": (-180, 360), "latitude": (-90, 90)}
_ROUNDING = 1e-8


def with_space(samples: pd.DataFrame, **columns: str) -> pd.DataFrame:
    """Say which columns of the metadata are coordinates, as `space` does in the config.

    Parameters
    ----------
    samples
        The metadata.
    **columns
        `x` and `y`, in one unit of length; or `longitude` and `latitude`, in decimal degrees.

    Returns
    -------
    DataFrame
        The same metadata. With it, formulas know `MEM`, and models check their residuals for spatial pattern.

    Example
    -------
    >>> sites = of.with_space(samples.assign(east=range(20), north=0), x="east", y="north")
    >>> of.rda(table, sites, "Moisture", condition="MEM")
    """
    if set(columns) not in map(set, COORDINATES):
        raise InputError("space: name either the columns `x` and `y`, or `longitude` and `latitude`.")
    located = samples.copy(deep=False)
    located.attrs = {**samples.attrs, "space": columns}
    return located


def space_in(samples: pd.DataFrame) -> Mapping[str, str]:
    return dict(samples.attrs.get("space", {}))


@dataclass(frozen=True, eq=False)
class Sites:
    # For each sample: x and y, or longitude and latitude, under the metadata's names.
    coordinates: pd.DataFrame
    in_degrees: bool

    @classmethod
    def of(cls, samples: pd.DataFrame, *, may_be_one: bool = False) -> "Sites":
        if not (space := space_in(samples)):
            raise InputError(
                "MEM and the geographic distance need coordinates. Name their columns in the study, as in "
                "`space: {x: east, y: north}` or `space: {longitude: lon, latitude: lat}`; in Python, with "
                "ordiflow.with_space."
            )
        keys = next(keys for keys in COORDINATES if keys[0] in space)
        if len(set(space.values())) == 1:
            raise InputError(f"both coordinates are the column '{space[keys[0]]}'. Name two columns.")
        coordinates = pd.DataFrame({space[key]: _coordinate(samples, key, space[key]) for key in keys})
        if len(coordinates.drop_duplicates()) == 1 and not may_be_one:
            raise InputError(
                f"the coordinates {some(coordinates)} are the same for all {len(samples):,} samples, so "
                "there is no space to analyse. Correct them, or remove `space`."
            )
        return cls(coordinates, keys[0] in _DEGREES)

    @property
    def count(self) -> int:
        return len(self.coordinates.drop_duplicates())

    def distances(self) -> Floats:
        """Condensed, and in the coordinates' unit; for degrees, in kilometres along the globe."""
        return _between(self.coordinates.to_numpy(), self.in_degrees)

    def moran_maps(self) -> pd.DataFrame:
        """Those with positive autocorrelation, the broadest first. Samples of one site share their values."""
        places, site = np.unique(self.coordinates.to_numpy(), axis=0, return_inverse=True)
        if len(places) > MOST_MAPPED:
            raise InputError(
                f"MEM is computed for at most {MOST_MAPPED:,} sites, and there are {len(places):,}. "
                "Use the coordinates themselves as terms, or split the study."
            )
        maps = _moran_maps(places.tobytes(), self.in_degrees)
        names = [f"{MEM}{number + 1}" for number in range(maps.shape[1])]
        return pd.DataFrame(maps[site.ravel()], self.coordinates.index, names)


@dataclass(frozen=True, eq=False)
class Decay:
    """The columns geographic and dissimilarity: of pairs of samples, and their means by class of distance."""

    pairs: pd.DataFrame
    means: pd.DataFrame


def _coordinate(samples: pd.DataFrame, key: str, name: str) -> pd.Series:
    refuse_flawed(samples, [name])
    require_column(samples, name)
    column = samples[name]
    if column.dtype.kind not in "fiu" and column.notna().any():
        raise InputError(
            f"the coordinate '{name}' holds labels ({some(column.dropna().unique(), 3)}). Write plain "
            "numbers, such as -3.25 for 3°15′ W, and do not list the column under `factors`."
        )
    column = column.astype(float)
    if (missing := ~np.isfinite(column)).any():
        raise InputError(
            f"the coordinate '{name}' is missing for {some(column.index[missing])}. Fill it in, or leave "
            f"them out with the step `drop_samples: {{{name}: {{missing: true}}}}`."
        )
    if key in _DEGREES and (outside := ~column.between(*_DEGREES[key])).any():
        raise InputError(
            f"'{name}' is {column[outside].iloc[0]:g} for {some(column.index[outside][:1])}, which is no "
            f"{key} in degrees. Check that the two are not swapped; give metres or kilometres as `x` and `y`."
        )
    return column


def _between(places: Floats, in_degrees: bool) -> Floats:
    from scipy.spatial.distance import pdist

    if not in_degrees:
        return np.asarray(pdist(places))
    east, north = np.radians(places.T)
    on_globe = np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    arcs: Floats = pdist(on_globe / 2)
    np.arcsin(np.minimum(arcs, 1, out=arcs), out=arcs)
    arcs *= 2 * _EARTH_RADIUS
    return arcs


@lru_cache(maxsize=1)
def _moran_maps(places: bytes, in_degrees: bool) -> Floats:
    """The eigenvectors of the centred links between neighbours (Dray, Legendre and Peres-Neto 2006)."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    pairs = _between(np.frombuffer(places).reshape(-1, 2), in_degrees)
    # Single linkage ends at the longest edge of the minimum spanning tree. On a grid, many edges tie with it.
    apart, reach = squareform(pairs), linkage(pairs, "single")[-1, 2] * (1 + _ROUNDING / 100)
    links = np.where(apart <= reach, 1 - (apart / (4 * reach)) ** 2, 0)
    np.fill_diagonal(links, 0)
    links -= links.mean(axis=0)
    values, vectors = np.linalg.eigh(links - links.mean(axis=1, keepdims=True))
    maps = vectors[:, values > _ROUNDING * np.abs(values).max()][:, ::-1]
    peaks = maps[np.abs(maps).round(9).argmax(axis=0), np.arange(maps.shape[1])]
    return np.asarray(maps * np.sign(peaks) * np.sqrt(len(maps)))
