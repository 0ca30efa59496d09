"""How many axes are worth keeping, by each criterion and in all."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.catalogue.transforms import transforms_in
from ordiflow.diagnostics.groups import has_clumps
from ordiflow.diagnostics.origins import before_transforms, is_from_abundances, is_sequenced, may_be_gaussian
from ordiflow.diagnostics.resampling import cross_validate, parallel_analysis
from ordiflow.diagnostics.support import supported_axes
from ordiflow.diagnostics.thinning import MOST_SAMPLES, some_samples
from ordiflow.model.diagnostics import ENOUGH_VARIANCE, HIDDEN_AXES, MOST_AXES, Basis
from ordiflow.model.distances import Distances
from ordiflow.model.ids import id_order
from ordiflow.model.ordination import Ordination
from ordiflow.model.table import Floats, Table
from ordiflow.ordination.clouds import TableCloud
from ordiflow.ordination.decompose import decompose
from ordiflow.ordination.prepare import prepare_like

# An eigenvalue this many times the next makes a step in the scree.
_STEP = 2
# A narrow table is resampled on as many samples as have this many cells.
_CELLS = 200_000


def scree(ordination: Ordination, data: Table | Distances) -> tuple[pd.DataFrame, dict[str, int]]:
    """The criteria that need only eigenvalues, and the axes that each keeps.

    Constrained axes share a stick of their own, and are the only ones counted.
    """
    values = ordination.eigenvalues[ordination.eigenvalues > 0].rename_axis("axis")
    shares = values / ordination.total_inertia
    frame = pd.DataFrame({"eigenvalue": values, "proportion": shares, "cumulative": shares.cumsum()})
    if ordination.fit:
        return frame.assign(broken_stick=values), {}
    n, complete = len(ordination.samples), ordination.statistics.get("all_axes", False)
    rank = min(n - 1, data.shape[1]) if isinstance(data, Table) else n - 1
    bound = ordination.constraints.axes if ordination.constraints else 0
    first, free = values.to_numpy()[:bound], values.to_numpy()[bound:]
    whole = (len(free), free.sum()) if complete else (rank - bound, ordination.total_inertia - first.sum())
    sticks = broken_stick(bound, first.sum()), broken_stick(max(whole[0], len(free)), whole[1])[: len(free)]
    frame["broken_stick"] = np.concatenate(sticks)
    if ordination.traits.is_free and isinstance(data, Table):
        frame["reconstruction_error"] = np.sqrt(np.maximum(1 - frame["cumulative"], 0).round(14))
    if ordination.traits.axes != "principal":
        return frame, {}
    cumulative = first.cumsum() / first.sum() if bound else frame["cumulative"].to_numpy()
    enough = {"cumulative": _leading(cumulative < ENOUGH_VARIANCE - 1e-12) + 1}
    counts = {} if bound else {"broken_stick": _leading(free > sticks[1] * (1 - 1e-12))}
    return frame, counts | (enough if enough["cumulative"] <= len(cumulative) else {})


def broken_stick(pieces: int, length: float) -> Floats:
    """The expected pieces of a stick broken at random, longest first."""
    return np.asarray(length * np.cumsum(1 / np.arange(pieces, 0, -1))[::-1] / max(pieces, 1))


def resampled(
    ordination: Ordination, data: Table | Distances, units: pd.Series, rng: np.random.Generator
) -> tuple[pd.DataFrame, dict[str, int]]:
    """The criteria that need the data, and the axes that each keeps. A large study is thinned."""
    width = data.shape[1] if isinstance(data, Table) else np.inf
    most = int(_CELLS / width) if width <= MOST_SAMPLES else MOST_SAMPLES
    data = data.take(some_samples(data.samples, most)).in_id_order()
    cloud = prepare_like(ordination, data).cloud
    axes = decompose(cloud, MOST_AXES if isinstance(cloud, TableCloud) else None)
    values = ordination.eigenvalues[ordination.samples.columns[: min(MOST_AXES, len(axes.values))]]
    # Noise gets the same share of the inertia in the whole study.
    scale = ordination.total_inertia / cloud.squared_norms().sum()
    if not isinstance(cloud, TableCloud):
        cloud = TableCloud.of(_spread_out(axes.vectors * np.sqrt(axes.values)))
    limits = scale * parallel_analysis(cloud, axes.vectors[:, : len(values)], rng)
    frame = pd.DataFrame({"parallel_analysis": limits}, values.index)
    counts = {"parallel_analysis": _leading(values.to_numpy() > limits * (1 + 1e-9))}
    errors = cross_validate(cloud, pd.factorize(units[data.samples])[0], len(values), rng)
    if errors.shape[1] > 1:
        relative = errors.sum(axis=0)[1:] / errors[:, 0].sum()
        frame["cross_validation"] = pd.Series(relative, values.index[: len(relative)])
        counts["cross_validation"] = _fewest_as_good(errors)
    return frame, counts


def _spread_out(coordinates: Floats) -> Floats:
    """Distances have no features. A rotation that spreads each axis over all coordinates supplies them."""
    count = coordinates.shape[1]
    cosines = np.cos(np.outer(np.arange(count) + 0.5, np.arange(count)) * np.pi / count)
    signs = np.sign(coordinates[np.abs(coordinates).round(9).argmax(axis=0), np.arange(count)])
    return np.asarray(coordinates * signs @ (cosines / np.linalg.norm(cosines, axis=0)))


def recommend(
    ordination: Ordination, data: Table | Distances, counts: Mapping[str, int], seed: int
) -> tuple[int, Basis, int | None]:
    """How many axes to read, on what basis, and the last that the features follow, if they had a say."""
    if ordination.constraints:
        return counts["cumulative"], "constraints", None
    if not counts or len(ordination.eigenvalues) == 1:
        most = 2 if ordination.traits.axes == "turnover" else MOST_AXES
        return min(ordination.samples.shape[1], most), "fitted", None
    count, basis = _by_criteria(ordination, counts)
    table = data if isinstance(data, Table) else data.table
    measured = table is None or _is_of_measurements(ordination, table)
    # The criteria are made for a table of measurements, as it is ordinated.
    supported = None
    if table and table.shape[1] > 1 and not table.has_gaps and not (measured and table is data):
        supported = _supported(ordination, table, max(count, HIDDEN_AXES), measured)
    # Once a table has any structure, the criteria can count its axes. Those of distances they cannot, nor
    # can the broken stick by itself.
    can_count = table is data and "parallel_analysis" in counts and not _has_uneven_noise(data)
    if supported is not None and (not count or not supported or (supported < count and not can_count)):
        count, basis = supported, basis if supported == count else "features"
    # Many groups, all about as far apart, have the flat scree of noise. Skewed values clump by themselves.
    if not count and measured and not (table and table.levels) and _is_clumped(ordination, seed):
        count, basis = 2, "clumps"
    return count, basis, supported


def _has_uneven_noise(table: Table) -> bool:
    """Reads scatter most where they are many, which the criteria take for axes. Log-ratios even that out."""
    is_evened = any(step.evens_depth for step in transforms_in(table.history))
    return not is_evened and is_sequenced(before_transforms(table))


def _is_of_measurements(ordination: Ordination, table: Table) -> bool:
    if ordination.traits.is_chi_square or is_from_abundances(table):
        return False
    return table.kind == "measurements" or may_be_gaussian(table, np.ones(table.shape[0], dtype=bool))


def _supported(ordination: Ordination, table: Table, among: int, measured: bool) -> int:
    scores = ordination.samples.iloc[:, :among]
    counts = table if measured else before_transforms(table)
    beyond = supported_axes(scores, counts, beyond_depth=not measured and table.shape[1] > 2)
    # The number of reads is no property of a sample. Its total of anything else, such as body size, may be.
    totals = pd.Series(counts.sample_totals(), counts.samples)
    is_even = ordination.traits.is_chi_square or is_from_abundances(table) or totals.nunique() == 1
    if measured or is_even or is_sequenced(counts):
        return beyond
    follows = np.flatnonzero(scores.iloc[:, :2].rank().corrwith(totals.rank()) ** 2 >= 0.5) + 1
    if not len(follows) or follows[0] <= beyond:
        return beyond
    return max(beyond, supported_axes(scores.iloc[:, : follows[0]], table, beyond_depth=False))


def _is_clumped(ordination: Ordination, seed: int) -> bool:
    leading = ordination.samples.iloc[id_order(ordination.samples.index), :HIDDEN_AXES].to_numpy().T
    return len(leading) > 1 and leading.shape[1] >= 10 and has_clumps(leading, seed)


def _by_criteria(ordination: Ordination, counts: Mapping[str, int]) -> tuple[int, Basis]:
    """The middle one of the criteria that compare with noise; of two, the lower."""
    votes = sorted(count for name, count in counts.items() if name != "cumulative")
    middle = min(votes[(len(votes) - 1) // 2], MOST_AXES)
    # With few features, only cross-validation sees weak axes behind strong ones.
    values = np.append(ordination.eigenvalues, 0)[: counts.get("cross_validation", 0) + 1]
    steps = values[:-1] / np.maximum(values[1:], 1e-12 * values[0])
    # Scaling makes the noise uneven, which adds lesser steps.
    sharp = steps.max(initial=0) ** (1 if ordination.parameters.get("scale") else 0.5)
    clear = np.flatnonzero(steps >= max(_STEP, sharp))
    step = int(clear.max(initial=-1)) + 1
    return (step, "step") if step > middle else (middle, "criteria")


def _fewest_as_good(errors: Floats) -> int:
    """The fewest axes whose error is within one standard error, or 1%, of the lowest."""
    best = errors[:, errors.sum(axis=0).argmin()]
    excess = errors - best[:, None]
    allowed = np.maximum(excess.std(axis=0, ddof=1) / np.sqrt(min(len(errors), 5)), 0.01 * best.mean())
    return int(np.argmax(excess.mean(axis=0) <= allowed + 1e-9 * errors[:, 0].mean()))


def _leading(passes: NDArray[np.bool_]) -> int:
    """How many pass before the first that fails."""
    return int(np.cumprod(passes).sum())
