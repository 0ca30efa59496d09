"""The data: how much there is, and what was left out. Most of its figures fold away."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, DataTable, Details, Paragraph
from ordiflow.report.sections.advice import advice_blocks
from ordiflow.report.sections.losses import in_analyses, in_cleaning, loss_blocks, on_reading
from ordiflow.report.sections.missing import missing_blocks
from ordiflow.report.sections.overview import overview_figures
from ordiflow.report.sections.rarefaction import rarefaction_blocks

_TOPICS = {"depth": "totals", "diversity": "diversity"}
_MOST_LEVELS = 12


def data_blocks(results: StudyResults) -> list[Block]:
    figures = overview_figures(results)
    shown = [figure for figure in figures if figure.name == "composition"]
    others = [figure for figure in figures if figure not in shown]
    metadata = results.samples.drop(columns=list(results.measures), errors="ignore")
    folded: dict[str, Sequence[Block]] = {
        f"The samples' {words.listing(_TOPICS[figure.name] for figure in others)}": others,
        "The metadata": [] if metadata.columns.empty else [_metadata(metadata)],
        "The named tables": [_tables(results)] if results.tables else [],
        "The merged samples": [_merged(results.merged)] if results.merged else [],
        "Which methods suit": advice_blocks(results),
    }
    sizes = _remainder(results) or [_size(results)]
    losses = [*on_reading(results), *in_cleaning(results), *sizes, *in_analyses(results)]
    losses += [] if results.excluded else ["Nothing was left out."]
    return [
        Paragraph(" ".join(losses), leads=bool(shown)),
        *shown,
        *missing_blocks(results),
        *rarefaction_blocks(results),
        *loss_blocks(results),
        *(Details(title, blocks, "supplement") for title, blocks in folded.items() if blocks),
    ]


def _size(results: StudyResults) -> str:
    read = results.input
    if not read.features:
        return f"The study gives the distances among {words.count(read.samples, 'sample')}, and no table."
    return f"The table holds {words.size(read.samples, read.features)}."


def _remainder(results: StudyResults) -> list[str]:
    read, clean = results.input, results.clean
    if (read.samples, read.features) == (clean.samples, clean.features):
        return []
    text = "Samples were merged. " * bool(results.merged)
    text += f"The cleaned table has {words.size(clean.samples, clean.features)}"
    changed = any(
        step.keys() & {"transform", "remove_effect", "merge_samples"} for step in results.settings["clean"]
    )
    if results.overview.diversity is not None and not changed and 0 < clean.total < read.total:
        text += f", with {words.percent(clean.total / read.total)} of the total abundance"
    return [f"{text}."]


def _tables(results: StudyResults) -> DataTable:
    def steps(listed: list[Mapping[str, object]]) -> str:
        return ", ".join(name for step in listed for name in step) or words.MISSING

    rows = [
        ("As read", words.MISSING, results.input),
        ("Cleaned", steps(results.settings["clean"]), results.clean),
    ]
    rows += [(name, steps(results.settings["tables"][name]), size) for name, size in results.tables.items()]
    frame = pd.DataFrame(
        [(name, made, size.samples, size.features) for name, made, size in rows],
        columns=["Table", "Steps", "Samples", "Features"],
    )
    return DataTable(frame, "The tables. Each named one is made from the cleaned table.")


def _merged(members: Mapping[str, Sequence[str]]) -> DataTable:
    rows = [(name, len(olds), ", ".join(olds)) for name, olds in members.items()]
    return DataTable(pd.DataFrame(rows, columns=["Sample", "Parts", "Made from"]), "What each was made from.")


def _metadata(samples: pd.DataFrame) -> DataTable:
    rows = [(name, *_describe(column), column.isna().sum()) for name, column in samples.items()]
    frame = pd.DataFrame(rows, columns=["Column", "Kind", "Values", "Missing"])
    return DataTable(frame, "The columns that the config names, with the number of samples at each level.")


def _describe(column: pd.Series) -> tuple[str, str]:
    if column.dtype.kind == "f":
        low, middle, high = map(words.number, column.quantile([0, 0.5, 1]))
        return "number", f"{low} to {high}, median {middle}"
    counts = column.value_counts(sort=False)
    counts = counts[counts > 0]
    if len(counts) > _MOST_LEVELS:
        sizes = " to ".join(f"{n:,}" for n in dict.fromkeys([counts.min(), counts.max()]))
        return words.count(len(counts), "level"), f"{sizes} {words.plural(counts.max(), 'sample')} each"
    return words.count(len(counts), "level"), words.listing(f"{level} ({n:,})" for level, n in counts.items())
