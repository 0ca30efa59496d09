"""What was sampled independently, which permutations, bootstraps and folds all respect."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.model.errors import InputError, some, suggestion


@dataclass(frozen=True)
class Design:
    # A metadata column; False declares the samples independent; None says nothing.
    unit: str | Literal[False] | None = None
    blocks: str | None = None

    def unit_codes(self, samples: pd.DataFrame) -> NDArray[np.intp]:
        """Each sample's unit, numbered from 0 in order of appearance. Without units, each is its own."""
        return _codes(samples, self.unit) if self.unit else np.arange(len(samples))

    def block_codes(self, samples: pd.DataFrame) -> NDArray[np.intp]:
        return _codes(samples, self.blocks) if self.blocks else np.zeros(len(samples), dtype=np.intp)


def _codes(samples: pd.DataFrame, column: str) -> NDArray[np.intp]:
    if column not in samples:
        raise InputError(
            f"design: the metadata has no column '{column}'. {suggestion(column, samples.columns)}"
        )
    codes = np.asarray(pd.factorize(samples[column])[0], dtype=np.intp)
    if (codes < 0).any():
        raise InputError(
            f"design: '{column}' is missing for {some(samples.index[codes < 0])}. "
            "Fill it in, or leave them out with drop_samples."
        )
    return codes
