"""Whether what a model leaves unexplained is more alike in nearby sites."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from ordiflow.formula import Term, quoted
from ordiflow.inference.bases import basis
from ordiflow.inference.engine import f_tests, joint_p
from ordiflow.inference.inputs import Setup
from ordiflow.inference.plans import hypotheses
from ordiflow.inference.spaces import Space
from ordiflow.model.findings import Finding
from ordiflow.model.inference import ALPHA
from ordiflow.model.limits import MANY_SAMPLES
from ordiflow.model.sites import MEM, Sites, space_in

# Autocorrelation shows most in the broadest maps, and each further one costs time and residual df.
_MOST_MAPS = 20
_PERMUTATIONS = 499
# Half the usual one, since every model gets this test unasked.
_LEVEL = ALPHA / 2


def spatial_residuals(
    space: Space, terms: Sequence[Term], setup: Setup, line: Callable[[str], str]
) -> tuple[Finding, ...]:
    """Tests the broadest maps after the model's terms. `line` gives the config's line that adds a term."""
    if not space_in(setup.samples) or any(MEM in term.columns for term in terms):
        return ()
    sites = Sites.of(setup.samples, may_be_one=True)
    layout = replace(setup.layout, permutations=_PERMUTATIONS)
    if not 1 < sites.count <= MANY_SAMPLES:
        return ()
    maps, left = sites.moran_maps(), len(setup.ids) - 1 - basis(terms, layout.samples).shape[1]
    broad = maps.iloc[:, : min(_MOST_MAPS, left // 2)]
    if broad.empty:
        return ()
    pattern = Term(MEM, (MEM,), "number", broad.to_numpy(), tuple(broad))
    rows = f_tests(hypotheses([*terms, pattern], layout, only=MEM), space, ordinary=False)
    if not (p := joint_p(rows)) <= _LEVEL:
        return ()
    trend = " + ".join(quoted(name) for name, column in sites.coordinates.items() if column.nunique() > 1)
    remedy = MEM if maps.shape[1] < left else trend
    message = (
        f"Nearby sites are more alike than the model accounts for (p = {p:.3f}). A term that also changes "
        "across the area may then get too small a p-value, so see whether it holds after adjusting for "
        f"space. Write `{line(remedy)}`."
    )
    caption = (
        "The test of the broadest spatial patterns (MEM), after the model "
        f"{' + '.join(term.label for term in terms)}. R² is the share of all variation that they add."
    )
    evidence = pd.DataFrame({"Patterns": [broad.shape[1]], "R²": sum(row["r2"] for row in rows), "p": p})
    return (Finding("spatial_autocorrelation", "warning", message, tables=((caption, evidence),)),)
