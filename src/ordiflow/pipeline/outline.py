"""A checked study in a few rows, for `ordiflow check` to print."""

from ordiflow.catalogue.kinds import ANALYSES
from ordiflow.model.table import Table
from ordiflow.pipeline.check_study import CheckedStudy
from ordiflow.pipeline.settings import CLEANED, references


def outline(study: CheckedStudy) -> list[list[str]]:
    rows = [["input", "", _size(study.raw.table)]]
    doubts = [f for f in study.raw.findings if f.level != "note" or f.code.startswith("doubtful_")]
    rows += [["warning", "", finding.message] for finding in doubts]
    for name, part in study.tables.items():
        title = ["cleaned", ""] if name == CLEANED else ["table", name]
        rows.append([*title, _size(part.table)])
    for section in ANALYSES:
        for name, entry in study.settings[section].items():
            sources = [*entry.get("transform", []), *(source for _, source in references(entry))]
            text = entry["file"]["path"] if "file" in entry else entry["method"]
            text += f" of {', '.join(sources)}" if sources else ""
            text += f" ~ {entry['formula']}" if "formula" in entry else ""
            rows.append([section[:-1], name, text])
            terms = study.terms[name].itertuples() if section == "tests" else []
            rows += [["", "", f"  {term.term}: {term.type}, {term.df} df, {term.stratum}"] for term in terms]
    return rows


def _size(table: Table) -> str:
    return f"{table.shape[0]:,} samples" + (f" × {table.shape[1]:,} features" if table.shape[1] else "")
