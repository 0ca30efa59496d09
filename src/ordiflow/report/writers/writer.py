"""Blocks as Quarto Markdown. Quarto sets headings, contents and citations; each format writes the rest."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ordiflow.report.document import Block, Cited, Details, Figure, Leaf, Notes, References, Section
from ordiflow.report.draft import Cover
from ordiflow.report.writers.picture import Picture, picture

LEVEL_NAMES = {"serious": "Serious", "warning": "Warning", "note": "Note"}


class Writer(ABC):
    """Writes one document. No text reaches the Markdown except through `inline` and `leaf`."""

    def __init__(self, figures_folder: Path) -> None:
        self.figures_folder = figures_folder
        self._counts: Counter[str] = Counter()
        self._prefix = ""

    @abstractmethod
    def inline(self, text: str) -> str:
        """Markdown that shows the text as it is."""

    @abstractmethod
    def raw(self, source: str) -> str:
        """Markdown that passes a block of the format's own source through."""

    @abstractmethod
    def cover(self, cover: Cover) -> str: ...

    @abstractmethod
    def leaf(self, block: Leaf) -> str: ...

    @abstractmethod
    def fold(self, details: Details, content: Iterable[str]) -> Iterable[str]:
        """The Markdown that stands for the details, given that of their blocks."""

    def arrange(self, blocks: Sequence[Block]) -> Sequence[Block]:
        return blocks

    def write(self, cover: Cover, blocks: Sequence[Block]) -> str:
        return "\n\n".join([self.raw(self.cover(cover)), *self._blocks(self.arrange(blocks), depth=2)]) + "\n"

    def number(self, kind: str) -> str:
        self._counts[self._prefix + kind] += 1
        return f"{self._prefix}{self._counts[self._prefix + kind]}"

    def picture(self, figure: Figure) -> Picture:
        return picture(self.figures_folder, figure)

    def _blocks(self, blocks: Sequence[Block], depth: int) -> Iterator[str]:
        for block in blocks:
            match block:
                case Section():
                    anchor = block.anchor or f"section-{self.number('section')}"
                    yield f"{'#' * depth} {self.inline(block.title)} {{#{anchor}}}"
                    yield from self._blocks(block.blocks, depth + 1)
                case Details():
                    outer = self._prefix
                    self._prefix = "S" if block.printed == "supplement" else outer
                    # Headings that are folded away stay out of the contents.
                    yield from self.fold(block, self._blocks(block.blocks, max(depth, 4)))
                    self._prefix = outer
                case Cited():
                    yield "".join(self.inline(text) + _citation(keys) for text, keys in block.pieces)
                case References():
                    yield "::: {#refs}\n:::"
                case Notes():
                    yield "::: {#own-notes}\n:::"
                case _:
                    yield self.raw(self.leaf(block))


def _citation(keys: tuple[str, ...]) -> str:
    return f" [{'; '.join(f'@{key}' for key in keys)}]" if keys else ""
