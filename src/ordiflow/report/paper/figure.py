"""One entry of the config's `figures`, as its files."""

import re
from collections.abc import Sequence

import pandas as pd

from ordiflow.io.tsv import frame_lines
from ordiflow.model.plot import FigurePlan
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.paper import files, layout, panels

_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")


def paper_figure(results: StudyResults, plan: FigurePlan) -> dict[str, bytes]:
    """The content of each file, by its name."""
    letters = [chr(ord("a" if plan.letters == "a" else "A") + number) for number in range(len(plan.panels))]
    lettered = len(letters) > 1 and plan.letters != "none"
    notes = [[panels.annotation(results, test) for test in panel.annotate] for panel in plan.panels]
    parts = [
        layout.Panel(
            panels.figure_of(results, panel),
            letter * lettered,
            panel.title,
            [line for lines, _ in own for line in lines],
            panel.span,
        )
        for panel, letter, own in zip(plan.panels, letters, notes, strict=True)
    ]
    width, height = (side and files.pixels(side, plan.font_size) for side in (plan.width, plan.height))
    sheet = layout.arrange(parts, width or 0, plan.columns, height, plan.legend)
    captions = [
        " ".join([figure.caption, *(sentence for _, sentence in own)])
        for figure, own in zip(sheet.figures, notes, strict=True)
    ]
    data = _stacked([figure.data for figure in sheet.figures], letters)
    images = {f"figure.{suffix}": image for suffix, image in files.images(sheet, plan.font_size).items()}
    return images | {
        "figure.tsv": "".join(frame_lines(data)).encode(),
        "caption.txt": f"{_caption(captions, letters)}\n".encode(),
    }


def _caption(captions: Sequence[str], letters: Sequence[str]) -> str:
    """What holds for several panels is said once, after the last of them."""
    if len(captions) == 1:
        return captions[0]
    split = [_SENTENCE_END.split(caption) for caption in captions]
    users: dict[str, list[str]] = {}
    for letter, (_, *sentences) in zip(letters, split, strict=True):
        for sentence in dict.fromkeys(sentences):
            users.setdefault(sentence, []).append(letter)
    parts = []
    for letter, (first, *sentences) in zip(letters, split, strict=True):
        own = [each for each in sentences if users[each] == [letter]]
        parts.append(" ".join([f"({letter})", first, *own]))
        shared: dict[str, list[str]] = {}
        for sentence, among in users.items():
            if len(among) > 1 and among[-1] == letter:
                shared.setdefault(words.listing(among), []).append(sentence)
        parts += [f"({among}) {' '.join(common)}" for among, common in shared.items()]
    return " ".join(parts)


def _stacked(tables: Sequence[pd.DataFrame], letters: Sequence[str]) -> pd.DataFrame:
    """One below the other, each with its panel's letter. A cell is empty where a panel lacks the column."""
    parts = []
    for table, letter in zip(tables, letters, strict=True):
        unnamed = all(name is None for name in table.index.names)
        table = table.reset_index(drop=unnamed and table.index.dtype.kind == "i", allow_duplicates=True)
        table.insert(0, "panel", letter, allow_duplicates=True)
        # A name that recurs within a table is told apart by its turn.
        turns = table.columns.to_series().groupby(level=0).cumcount()
        parts.append(table.astype(object).set_axis(list(zip(table.columns, turns, strict=True)), axis=1))
    whole = pd.concat(parts, ignore_index=True)
    return whole.set_axis([name for name, _ in whole.columns], axis=1)
