"""Paper cannot fold, so the PDF moves the longer evidence to its end."""

from collections.abc import Sequence
from dataclasses import replace

from ordiflow.report.document import Block, Details, Paragraph, Section, SeeAlso


def with_supplement(blocks: Sequence[Block]) -> list[Block]:
    supplement: list[Block] = []
    kept = [_moved_from(block, supplement, 1) if isinstance(block, Section) else block for block in blocks]
    return [*kept, Section("Supplement", supplement, "supplement")] if supplement else kept


def _moved_from(section: Section, supplement: list[Block], depth: int) -> Section:
    """Each analysis has one part of the supplement, and points to it."""
    if depth == 1 and all(isinstance(block, Section) for block in section.blocks):
        analyses = [
            _moved_from(block, supplement, 2) for block in section.blocks if isinstance(block, Section)
        ]
        return replace(section, blocks=analyses)
    moved: list[Details] = []
    kept = _without_supplement(section.blocks, moved)
    if moved:
        anchor = f"supplement-{section.anchor}"
        supplement.append(Section(section.title, moved, anchor))
        if kept and isinstance(kept[-1], Paragraph):  # or the pointer might start a page
            kept[-1] = replace(kept[-1], leads=True)
        kept.append(SeeAlso(anchor, [details.summary for details in moved]))
    return replace(section, blocks=kept)


def _without_supplement(blocks: Sequence[Block], moved: list[Details]) -> list[Block]:
    kept: list[Block] = []
    for block in blocks:
        if isinstance(block, Details) and block.printed == "supplement":
            moved.append(block)
        elif isinstance(block, Section):
            kept.append(replace(block, blocks=_without_supplement(block.blocks, moved)))
        else:
            kept.append(block)
    return kept
