"""What a table of measurements lacked when it was read."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False)
class Detection:
    # By sample: how many features it has (`detected`), whether cleaning `kept` it, and whether it `failed`.
    samples: pd.DataFrame
    # By feature, over the kept samples: the share that is `missing`, the median `level` of the known
    # values, and whether cleaning `kept` it.
    features: pd.DataFrame
    # By cleaned sample: `detected`, and `pattern`, its place on the main axis of which features it has.
    cleaned: pd.DataFrame
    # By cleaned sample, for the few features at the two ends of that axis: 1 if it has a value, 0 if not.
    telling: pd.DataFrame
    # The share of missing values among the samples and the features that were kept.
    kept_share: float
    # The table has no gaps, and it is its zeros that are counted.
    of_zeros: bool
    # Spearman's correlation of `level` with `missing`, and its p; None where levels cannot be compared.
    with_level: tuple[float, float] | None
