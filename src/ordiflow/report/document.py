"""A report as a tree of blocks. All text is plain: each format escapes it as it writes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

if TYPE_CHECKING:
    from altair import TopLevelMixin


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True, eq=False)
class DataTable:
    """Shown without its index. Numbers are rounded for display; text is shown as it is."""

    frame: pd.DataFrame
    caption: str


@dataclass(frozen=True, eq=False)
class Figure:
    """Saved as figures/KIND/ANALYSIS/NAME.svg, .png and .tsv."""

    kind: str
    analysis: str
    name: str
    chart: "TopLevelMixin"
    data: pd.DataFrame
    caption: str
    alt: str
    # Takes the chart's place in HTML, where it has controls.
    explorer: "TopLevelMixin | None" = None


@dataclass(frozen=True, eq=False)
class Details:
    """Folded away in HTML."""

    summary: str
    blocks: Sequence["Block"]


@dataclass(frozen=True, eq=False)
class Section:
    title: str
    blocks: Sequence["Block"]
    # Findings link to the section whose anchor is "KIND-ANALYSIS".
    anchor: str = ""


Block: TypeAlias = Paragraph | Bullets | DataTable | Figure | Details | Section
