"""The points that a hypothesis compares: samples, or units' centroids without the effects inside units.

Units that drop out are seen only early. If time has an effect, their plain centroids differ for that alone.
"""

from dataclasses import replace

import numpy as np

from ordiflow.inference.bases import NEGLIGIBLE, scaled
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.sandwich import Sandwich
from ordiflow.inference.spaces import Space
from ordiflow.inference.strata import Stratum
from ordiflow.model.table import Floats


def compared_points(hypothesis: Hypothesis, space: Space) -> tuple[Space, float] | None:
    """The adjusted centroids, and the noise that adjusting adds to the term. None if nothing needs it."""
    if not (adjustment := inner_effects(hypothesis)):
        return None
    stratum, (inside, effects, shifts) = hypothesis.stratum, adjustment
    points = space.mapped(replace(stratum.averaging(in_cells=True), adjustment=(shifts, effects)))
    sandwich = Sandwich(inside, effects, effects @ (shifts.T @ hypothesis.sandwich.contrasts))
    if np.abs(sandwich.contrasts).max() < NEGLIGIBLE or sandwich.coverage < NEGLIGIBLE:
        return points, 0.0
    return points, max(sandwich.noise(space.mapped(inside.averaging(in_cells=True))), 0.0)


def inner_effects(hypothesis: Hypothesis) -> tuple[Stratum, Floats, Floats] | None:
    """The stratum inside the units, orthonormal columns there, and how far each shifts each centroid."""
    if not hypothesis.inner:
        return None
    stratum, layout = hypothesis.stratum, hypothesis.layout
    inside = layout.within(layout.design.units.index(stratum.unit))
    columns, reduced = scaled(hypothesis.inner), hypothesis.within_blocks[0]
    effects, lengths, turn = np.linalg.svd(
        inside.within_cells(inside.model_rows(columns)), full_matrices=False
    )
    varies = lengths > NEGLIGIBLE
    shifts = stratum.within_cells(stratum.model_rows(columns @ turn[varies].T / lengths[varies]))
    shifts -= reduced @ (reduced.T @ shifts)
    return (inside, effects[:, varies], shifts) if np.abs(shifts).max(initial=0) > NEGLIGIBLE else None
