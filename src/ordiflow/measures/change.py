"""Which earlier sample of its subject each sample is compared with."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ordiflow.cleaning.selectors import as_list, as_text, column_of
from ordiflow.model.errors import InputError, require_choice, some
from ordiflow.model.findings import Exclusion
from ordiflow.model.flaws import refuse_flawed
from ordiflow.model.ids import id_order
from ordiflow.model.order import in_order

Missing = Literal["error", "drop_samples"]
_OWN_FIRST = "first"


@dataclass(frozen=True, eq=False)
class Pairing:
    # By sample, the id of the one that it is compared with.
    partners: pd.Series
    excluded: tuple[Exclusion, ...]
    # What that one is, to follow "its subject's".
    partner: str


def baselines(
    samples: pd.DataFrame,
    by: str | Sequence[str],
    order: str,
    baseline: str | float | None = None,
    missing: Missing = "error",
) -> Pairing:
    visits, excluded = _visits(samples, by, order, missing)
    if baseline == _OWN_FIRST and _OWN_FIRST not in set(visits["time"]):
        name = "first sample"
        starts = visits[visits["rank"] == visits.groupby("subject")["rank"].transform("min")]
    else:
        time = _time(visits, order, baseline)
        name, starts = f"sample at {order} {as_text(time)}", visits[visits["time"] == time]
    _require_single(starts, order)
    partners = visits["subject"].map(pd.Series(starts.index, starts["subject"]))
    lacking = visits[partners.isna()]
    if len(lacking) and missing == "error":
        raise InputError(
            f"{lacking['subject'].nunique():,} of the {visits['subject'].nunique():,} levels of "
            f"{' / '.join(as_list(by))} have no {name}, their baseline: {some(lacking['name'].unique())}. "
            "Leave them out with `missing: drop_samples`, name another time as `baseline`, or write "
            "`baseline: first` for each one's own first sample."
        )
    excluded += tuple(_left_out(lacking.index, "baseline", f"no {name} from the same subject"))
    return _pairing(partners, excluded, name)


def predecessors(
    samples: pd.DataFrame, by: str | Sequence[str], order: str, missing: Missing = "error"
) -> Pairing:
    visits, excluded = _visits(samples, by, order, missing)
    _require_single(visits, order)
    partners = visits.index.to_series().groupby(visits["subject"]).shift()
    excluded += tuple(_left_out(visits.index[partners.isna()], "previous", "the first sample of a subject"))
    return _pairing(partners, excluded, "previous sample")


def _pairing(partners: pd.Series, excluded: tuple[Exclusion, ...], partner: str) -> Pairing:
    partners = partners.dropna()
    if (partners == partners.index).all():
        raise InputError(
            f"no sample can be compared with its subject's {partner}, since no such subject has two "
            "samples. `by` must name what was sampled repeatedly."
        )
    return Pairing(partners, excluded, partner)


def _visits(
    samples: pd.DataFrame, by: str | Sequence[str], order: str, missing: Missing
) -> tuple[pd.DataFrame, tuple[Exclusion, ...]]:
    """In order of time: each sample's subject, as a number and by name, and its time with its rank."""
    require_choice("missing", missing, Missing)
    by = as_list(by)
    excluded: list[Exclusion] = []
    if not by:
        raise InputError("`by` is empty. Name the column that tells the subjects apart.")
    refuse_flawed(samples, by, as_labels=True)
    refuse_flawed(samples, [order])
    samples = samples.iloc[id_order(samples.index)]
    for name in *by, order:
        lacking = column_of(samples, name, "the metadata").isna()
        if lacking.all() or (lacking.any() and missing == "error"):
            raise InputError(
                f"'{name}' is missing for {some(samples.index[lacking])}. Fill it in, or leave them out "
                "with `missing: drop_samples`."
            )
        excluded += _left_out(samples.index[lacking], "missing", f"no value of {name}")
        samples = samples[~lacking]
    times = in_order(samples[order])
    visits = {
        "subject": samples.groupby(by, observed=True).ngroup(),
        "name": [" / ".join(map(as_text, row)) for row in samples[by].itertuples(index=False)],
        "time": times.astype(object),
        "rank": pd.factorize(times, sort=True)[0],
    }
    return pd.DataFrame(visits).sort_values("rank", kind="stable"), tuple(excluded)


def _time(visits: pd.DataFrame, order: str, baseline: str | float | None) -> Any:
    times = visits["time"].unique()
    if baseline is None:
        return times[0]
    for time in times:
        with suppress(ValueError):
            if time == (as_text(baseline) if isinstance(time, str) else float(baseline)):
                return time
    raise InputError(
        f"baseline: no sample has {order} {baseline}. Choose from {some(map(as_text, times), 12)}, or "
        "write `first` for each subject's own first sample."
    )


def _require_single(visits: pd.DataFrame, order: str) -> None:
    twins = visits[visits.duplicated(["subject", "rank"], keep=False)]
    if len(twins):
        name, time = twins.iloc[0][["name", "time"]]
        ids = twins.index[np.logical_and(twins["name"] == name, twins["time"] == time)]
        raise InputError(
            f"'{name}' has {len(ids)} samples at {order} {as_text(time)} ({some(ids)}), so it is not clear "
            "which to compare with. Add the column that tells them apart to `by`, or merge them with "
            "merge_samples."
        )


def _left_out(ids: pd.Index, step: str, reason: str) -> Iterator[Exclusion]:
    if len(ids):
        yield Exclusion(tuple(ids[id_order(ids)]), "sample", step, reason)
