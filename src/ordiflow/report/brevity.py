"""What of an analysis stays in the main text. The rest folds away, and is the PDF's supplement."""

from collections.abc import Sequence
from dataclasses import replace

from ordiflow.report.document import Block, DataTable, Details, Figure, Paragraph, walk

_MOST_ROWS = 16


def briefly(blocks: Sequence[Block]) -> list[Block]:
    """Its text, its short tables, its first figure, and any figure that a paragraph leads to."""
    kept: list[Block] = []
    folded: list[Block] = []
    further: list[Block] = []
    blocks = _needed(blocks)
    for before, block in zip([None, *blocks], blocks, strict=False):
        if isinstance(block, Details):
            is_brief = block.printed != "here" or all(map(_is_short, walk(block.blocks)))
            folded.append(block if is_brief else replace(block, printed="supplement"))
        elif isinstance(block, Figure):
            is_led = isinstance(before, Paragraph) and before.leads
            (kept if is_led or not any(isinstance(each, Figure) for each in kept) else further).append(block)
        else:
            (kept if _is_short(block) or not kept else further).append(block)
    return [*kept, *([Details(_title(further), further, "supplement")] if further else []), *folded]


def _needed(blocks: Sequence[Block]) -> list[Block]:
    """Without the spare figures, and the folds that they leave empty."""
    needed = (block for block in blocks if not (isinstance(block, Figure) and block.is_spare))
    pruned = (
        replace(each, blocks=_needed(each.blocks)) if isinstance(each, Details) else each for each in needed
    )
    return [block for block in pruned if not isinstance(block, Details) or block.blocks]


def _is_short(block: Block) -> bool:
    return len(block.frame) <= _MOST_ROWS if isinstance(block, DataTable) else not isinstance(block, Figure)


def _title(blocks: Sequence[Block]) -> str:
    kinds = dict.fromkeys("figures" if isinstance(block, Figure) else "tables" for block in blocks)
    return f"More {' and '.join(kinds)}"
