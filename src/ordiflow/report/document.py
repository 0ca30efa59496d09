"""A report as a tree of blocks. All text is plain: each format escapes it as it writes it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

import pandas as pd

from ordiflow.charts.room import Extent, Room
from ordiflow.model.findings import Level

if TYPE_CHECKING:
    from altair import TopLevelMixin


@dataclass(frozen=True)
class Paragraph:
    text: str
    # It stays on the page of the block that follows.
    leads: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True, eq=False)
class DataTable:
    """Shown without its index. Numbers are rounded for display; text is shown as it is.

    To choose the rounding, map a column through a function of `words`: a download still has its values.
    """

    frame: pd.DataFrame
    caption: str
    # For a table that is some finding's evidence.
    anchor: str = ""
    # What a download gives, where the frame is only its first rows.
    complete: pd.DataFrame | None = None
    # The position of a column that names other reports of the project, and links to them.
    reports: int | None = None


@dataclass(frozen=True, eq=False)
class Figure:
    """Saved as figures/KIND/ANALYSIS/NAME.svg, .png and .tsv. Any figure can be a panel of a paper's."""

    kind: str
    analysis: str
    name: str
    chart: "TopLevelMixin"
    data: pd.DataFrame
    caption: str
    alt: str
    # Takes the chart's place in HTML, where it has controls.
    explorer: "TopLevelMixin | None" = None
    # As a panel, a chart is stretched. One that is laid out in pixels says here how to draw it anew.
    redraw: "Callable[[Room], Figure] | None" = None
    extent: Extent | None = None
    # It would add nothing to the report, so it is drawn only as a panel.
    is_spare: bool = False

    @property
    def anchor(self) -> str:
        return f"figure-{self.kind}-{self.analysis}-{self.name}"


@dataclass(frozen=True, eq=False)
class Details:
    """Folded away in HTML."""

    summary: str
    blocks: Sequence["Block"]
    # Where the PDF has it. A supplement's figures and tables are numbered S1, S2, ... in both formats.
    printed: Literal["here", "supplement", "nowhere"] = "here"


@dataclass(frozen=True, eq=False)
class Section:
    title: str
    blocks: Sequence["Block"]
    # An analysis' section has the anchor "KIND-ANALYSIS".
    anchor: str = ""


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Cited:
    """A paragraph in pieces, each followed by its citations: keys in reports/references.bib."""

    pieces: Sequence[tuple[str, tuple[str, ...]]]


@dataclass(frozen=True)
class References:
    """The works that are cited."""


@dataclass(frozen=True)
class Notes:
    """The user's own Markdown: the one block that is not plain text."""

    markdown: str


@dataclass(frozen=True)
class Alert:
    """A finding, with the figures or tables that show it: anchor to title."""

    level: Level
    text: str
    evidence: Mapping[str, str]


@dataclass(frozen=True)
class SeeAlso:
    """A pointer to the section that has these topics."""

    anchor: str
    topics: Sequence[str]


@dataclass(frozen=True, eq=False)
class Glance:
    """The first screen: questions with their answers, and the main figure of those that follow."""

    answers: Mapping[str, Sequence[str]]
    figure: Figure | None


Leaf: TypeAlias = Paragraph | Bullets | DataTable | Figure | Code | Alert | SeeAlso | Glance
Block: TypeAlias = Leaf | Details | Section | Cited | References | Notes


def bullets_if_several(sentences: Sequence[str]) -> list[Block]:
    return [Bullets(sentences)] if len(sentences) > 1 else [*map(Paragraph, sentences)]


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    """Every block, at any depth, in reading order."""
    for block in blocks:
        yield block
        if isinstance(block, Section | Details):
            yield from walk(block.blocks)


def main_figure(blocks: Sequence[Block]) -> Figure | None:
    """The one that stands for the report: its first ordination, or else its first figure."""
    figures = [block for block in walk(blocks) if isinstance(block, Figure)]
    return min(figures, key=lambda figure: figure.kind != "ordinations", default=None)
