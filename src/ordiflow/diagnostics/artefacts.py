"""Findings about axes that should not be read at face value."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ordiflow.catalogue.transforms import transforms_in
from ordiflow.diagnostics.associations import associations, is_close_link
from ordiflow.diagnostics.origins import before_transforms
from ordiflow.distances.pitfalls import euclidean_findings
from ordiflow.model.diagnostics import are_reads
from ordiflow.model.distances import Distances
from ordiflow.model.findings import Finding, Level
from ordiflow.model.ordination import Ordination
from ordiflow.model.table import Table
from ordiflow.transforms.cells import zero_share


def no_structure(recommended: int, follows_depth: bool) -> Iterator[Finding]:
    if not recommended:
        causes = "noise and the samples' uneven totals" if follows_depth else "noise"
        message = (
            f"No axis shows more than {causes} would give, so a pattern that follows no known group may be "
            "chance. Rely on a test, which uses all axes, or try another transform or distance."
        )
        yield Finding("no_structure", "note", message)


def close_eigenvalues(retention: pd.DataFrame, recommended: int, units: int) -> Iterator[Finding]:
    """A drawn axis whose eigenvalue is near the next, and within sampling error of it (Anderson 1963)."""
    shares = retention["proportion"].iloc[: min(recommended, 2) + 1]
    larger, smaller = shares.to_numpy()[:-1], shares.to_numpy()[1:]
    chi2 = (units - 1) * np.log((larger + smaller) ** 2 / (4 * larger * smaller))
    if len(pairs := np.flatnonzero((larger < 1.3 * smaller) & (chi2 < chdtri(2, 0.05)))):
        close = shares.iloc[pairs[0] : pairs[-1] + 2]
        *firsts, last = (f"{axis} ({share:.1%})" for axis, share in close.items())
        message = (
            f"{', '.join(firsts)} and {last} are too close in size to be told apart with {units:,} "
            "independent samples: another draw could swap or mix them. Read them together, not one by one."
        )
        yield Finding("close_eigenvalues", "note", message, tuple(close.index))


def depth_effect(
    ordination: Ordination, data: Table | Distances, depth: pd.Series | None, units: pd.Series
) -> Iterator[Finding]:
    """One of the first two axes that follows the samples' totals. `units` is by sample."""
    table = data if isinstance(data, Table) else data.table
    if depth is None and table and (counts := before_transforms(table)).is_counts:
        depth = pd.Series(counts.sample_totals(), counts.samples)
    # Correspondence analysis compares proportions, which depth affects only through what goes unseen.
    if depth is None or (ordination.traits.is_chi_square and table and zero_share(table) <= 0.1):
        return
    totals = pd.Series(depth).rename(str).reindex(units.index)
    if not totals.quantile(0.95) >= 2 * totals.quantile(0.05):
        return
    scores = ordination.samples.iloc[:, :2].loc[units.index]
    correlations = scores.rank().corrwith(totals.rank())
    axis = correlations.abs().idxmax()
    rho = correlations[axis]
    if not is_close_link(rho, len(scores)):
        return
    link = associations(scores, totals.rank().to_frame("depth"), units.to_numpy())
    if link is not None and rho**2 > link.at["depth", "limit"]:
        # Without its sign, since a picture may mirror the axis.
        what = "sequencing depth" if are_reads(totals) else "the samples' total abundance"
        fact = (
            f"{axis} follows {what} (Spearman's |ρ| = {abs(rho):.2f}; totals run from {totals.min():,.0f} to "
            f"{totals.max():,.0f})."
        )
        level, advice = _about_depth(are_reads(totals), ordination.history)
        yield Finding("depth_effect", level, f"{fact} {advice}", (axis,))


def _about_depth(is_sequenced: bool, history: Sequence[str]) -> tuple[Level, str]:
    steps = transforms_in(history)
    is_even = "rarefy" in history or any(step.makes_profiles or step.evens_depth for step in steps)
    if not is_even:
        remedy = "a table made with `rarefy`" if is_sequenced else "`transform: hellinger`"
        return "warning", f"If the totals only reflect how much was sampled, compare with {remedy}."
    if is_sequenced:
        return "warning", (
            "The table already allows for depth, so shallow samples differ in what they hold. Check whether "
            "they share a group or a batch, and compare without them (`min_depth`)."
        )
    return (
        "note",
        "The totals were already evened out, so samples with low totals also differ in composition.",
    )


def euclidean_faults(ordination: Ordination, data: Table | Distances) -> Iterator[Finding]:
    """An unscaled PCA has the faults of the Euclidean distance that it preserves."""
    is_unscaled = ordination.traits.features == "loadings" and not ordination.parameters.get("scale")
    if is_unscaled and isinstance(data, Table):
        # Response curves are differences from a control, to which a shared absence adds nothing.
        ignored = "double_zeros" if "curves" in ordination.details else None
        yield from (finding for finding in euclidean_findings(data) if finding.code != ignored)
