"""The smallest constants that make distances Euclidean."""

from dataclasses import replace

import numpy as np

from ordiflow.catalogue.ordinations import Correction
from ordiflow.model.table import Floats
from ordiflow.ordination.clouds import DistanceCloud
from ordiflow.ordination.decompose import NEGLIGIBLE, lanczos_pays


def corrected(cloud: DistanceCloud, correction: Correction) -> tuple[DistanceCloud, float]:
    """Lingoes' adds twice its constant to the squared distances, and Cailliez's its own to the distances."""
    squares, noise = cloud.squares, NEGLIGIBLE * cloud.largest_square
    value, vector = _lowest_axis(cloud)
    if value >= -noise:
        return cloud, 0.0
    if correction == "lingoes":
        return replace(cloud, squares=replace(squares, constant=-2 * value)), -value
    # Cailliez's constant is the largest eigenvalue of an unsymmetric matrix of twice the size. Much cheaper,
    # and quadratically convergent, is to add what cancels the lowest axis until none is negative.
    distances, added = replace(squares, quadratic=0, linear=1), 0.0
    while value < -noise / 100:
        slope = added - vector @ distances.times(vector)
        added += float(np.sqrt(slope**2 - 2 * value) - slope)
        cloud = replace(cloud, squares=replace(squares, linear=2 * added, constant=added**2))
        value, vector = _lowest_axis(cloud)
    return cloud, added


def _lowest_axis(cloud: DistanceCloud) -> tuple[float, Floats]:
    """The constant vector, whose zero would hide an eigenvalue just below it, is lifted out of the way."""
    lift = cloud.basis[:, 0] * np.sqrt(cloud.largest_square)
    if not lanczos_pays(cloud.size, 1):
        values, vectors = np.linalg.eigh(cloud.gram() + np.outer(lift, lift))
        return float(values[0]), vectors[:, 0]
    from ordiflow.ordination.lanczos import Ritz, converge

    def product(vector: Floats) -> Floats:
        return np.asarray(cloud.gram_times(vector) + lift * (lift @ vector))

    ritz = converge(product, cloud.size, np.random.default_rng(0), 2, Ritz.has_lowest)
    return float(ritz.values[-1]), ritz.vectors(slice(-1, None))[:, 0]
