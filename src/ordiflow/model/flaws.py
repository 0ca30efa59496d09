"""Flaws in metadata columns. They travel with the frame, and are raised only when the column is used.

A column that cannot be read is left out of the frame. One that may be either amounts or labels stays as
labels, and is refused only where the difference counts, as in a formula.
"""

from collections.abc import Iterable, Mapping

import pandas as pd

from ordiflow.model.errors import InputError, require_known


def flaws_of(frame: pd.DataFrame) -> Mapping[str, str]:
    """For each flawed column, the message that says what to do."""
    return dict(frame.attrs.get("flaws", {}))


def with_flaws(frame: pd.DataFrame, flaws: Mapping[str, str]) -> pd.DataFrame:
    """With these, and no others."""
    frame = frame.copy(deep=False)
    frame.attrs = {"flaws": dict(flaws)} if flaws else {}
    return frame


def refuse_flawed(frame: pd.DataFrame, names: Iterable[str], *, as_labels: bool = False) -> None:
    flaws = flaws_of(frame)
    if problems := [flaws[name] for name in names if name in flaws and not (as_labels and name in frame)]:
        raise InputError(*dict.fromkeys(problems))


def require_column(frame: pd.DataFrame, name: str, prefix: str = "", also: Iterable[str] = ()) -> None:
    """It must be there, at least as labels, or be among the names that `also` serve."""
    refuse_flawed(frame, [name], as_labels=True)
    require_known(name, [*frame.columns, *also], f"{prefix}the metadata has no column '{name}'.")
