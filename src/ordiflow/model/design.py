"""What was sampled independently, which permutations, bootstraps and folds all respect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.model.errors import InputError, some
from ordiflow.model.flaws import require_column


@dataclass(frozen=True)
class Design:
    """How the samples were taken.

    Parameters
    ----------
    unit
        The metadata column that names what was sampled repeatedly, or several nested ones with the outermost
        first. False declares the samples independent.
    blocks
        A column within whose levels alone samples, or units, may be exchanged.

    Example
    -------
    >>> of.Design(unit=["cage", "mouse"], blocks="experiment").units
    """

    unit: str | Sequence[str] | Literal[False] | None = None
    blocks: str | None = None

    @property
    def units(self) -> tuple[str, ...]:
        return (self.unit,) if isinstance(self.unit, str) else tuple(self.unit or ())

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.units, self.blocks) if self.blocks else self.units

    def unit_codes(self, samples: pd.DataFrame) -> NDArray[np.intp]:
        """Each sample's outermost unit, numbered from 0 in order of appearance. Without units, itself."""
        return self.nested_codes(samples)[0] if self.units else np.arange(len(samples))

    def nested_codes(self, samples: pd.DataFrame) -> list[NDArray[np.intp]]:
        """The codes of each level of units. Mouse 1 of one cage is not mouse 1 of another."""
        levels = [_codes(samples, unit) for unit in self.units]
        for i in range(1, len(levels)):
            outer, inner = levels[i - 1 : i + 1]
            levels[i] = pd.factorize(outer * len(samples) + inner)[0]
            if inner.max() < outer.max() == levels[i].max() and inner.any():
                first, second = self.units[i - 1 : i + 1]
                raise InputError(
                    f"design: each '{first}' lies within one '{second}', but units go from the outermost to "
                    f"the innermost. Write `unit: [{second}, {first}]`."
                )
        return levels

    def block_codes(self, samples: pd.DataFrame) -> NDArray[np.intp]:
        return _codes(samples, self.blocks) if self.blocks else np.zeros(len(samples), dtype=np.intp)


def _codes(samples: pd.DataFrame, column: str) -> NDArray[np.intp]:
    require_column(samples, column, "design: ")
    codes = np.asarray(pd.factorize(samples[column])[0], dtype=np.intp)
    if (codes < 0).any():
        raise InputError(
            f"design: '{column}' is missing for {some(samples.index[codes < 0])}. "
            "Fill it in, or leave them out with drop_samples."
        )
    return codes
