"""The same tests on the parts of a split study, adjusted for having been made in each."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ordiflow.inference.pairwise import holm as holm
from ordiflow.model.inference import TestResult

# One question, asked at each level.
FAMILY = ["test", "term", "stratum"]
_COLUMNS = [*FAMILY, "level", "samples", "df", "df_residual", "r2", "statistic", "p", "p_adjusted"]
_COLUMNS += ["smallest_p_adjusted", "p_spread", "permutations", "note"]


def across_levels(tests: Mapping[str, Mapping[str, TestResult]]) -> pd.DataFrame:
    """A row for each term of each test at each level, with Holm's adjustment over the levels.

    `tests` has each level's results by name. Levels at which a term has no p-value do not count.
    """
    frames = [
        _with_spread(result).assign(test=name, level=level, samples=result.statistics.get("samples"))
        for level, results in tests.items()
        for name, result in results.items()
    ]
    records = [row for frame in frames for row in frame.to_dict("records")]
    # The axes of one level are not those of another.
    table = pd.DataFrame([row for row in records if row.get("scope") != "axis"])
    table = table.reindex(columns=[*_COLUMNS, "smallest_p"]).astype({"p": float, "smallest_p": float})
    families = table.groupby(FAMILY, sort=False, dropna=False)
    table["smallest_p"] = table["smallest_p"].where(table["p"].notna())
    for column in "p", "smallest_p":
        table[f"{column}_adjusted"] = families[column].transform(lambda p: holm(p.to_numpy()))
    table["level"] = pd.Categorical(table["level"], list(tests))
    order = np.lexsort([families.ngroup(), pd.factorize(table["test"])[0]])
    return table.iloc[order][_COLUMNS].reset_index(drop=True)


def _with_spread(result: TestResult) -> pd.DataFrame:
    """With the p-value of the PERMDISP that accompanies a term, if there is one."""
    if (spread := result.details.get("dispersion")) is None or spread.empty:
        return result.table
    keys = [key for key in ("term", "stratum") if key in spread]
    p = spread.drop_duplicates(keys).set_index(keys)["p"].rename("p_spread")
    return result.table.join(p, on=keys)
