"""What `init` understood, for the user to read."""

import shlex
import textwrap
from pathlib import Path

import pandas as pd

from ordiflow.io.tables.raw import RawTable
from ordiflow.model.errors import some
from ordiflow.model.study import Study
from ordiflow.pipeline.init.design import Plan
from ordiflow.pipeline.init.draft import REFUSED, Draft, flow, printable
from ordiflow.pipeline.init.files import Files
from ordiflow.pipeline.init.nature import Nature
from ordiflow.pipeline.init.structure import Structure

_BY_FORMAT = ("QIIME 2 table", "BIOM 1", "BIOM 2", "long table")
_BY_HAND = ("delimited text", "workbook")
_WRAPPER = textwrap.TextWrapper(
    110, subsequent_indent=" " * 11, break_long_words=False, break_on_hyphens=False
)


def of_the_files(files: Files, study: Study, raw: RawTable, nature: Nature) -> str:
    table = study.table
    samples, features = table.shape
    layout = "" if raw.format in _BY_FORMAT else f", with the samples in {raw.samples_in}"
    rows = [
        ("Table", f"{table.source}: {raw.format}{layout}"),
        ("Size", f"{samples:,} samples × {features:,} features; total {table.sample_totals().sum():,.10g}"),
        ("Data", str(nature)),
        ("Samples", _ends(table.samples, raw) + _matches(study, "samples") * bool(files.samples)),
        ("Features", _ends(table.features, raw) + _matches(study, "features") * bool(files.features)),
    ]
    if study.ranks:
        rows.append(("Ranks", ", ".join(study.ranks)))
    if study.tree is not None:
        found = table.features.isin(study.tree.tips.index).sum()
        root = "rooted" if study.tree.rooted else "unrooted, so UniFrac will root it at its midpoint"
        rows.append(("Tree", f"{len(study.tree.tips):,} tips, {found:,} of them in the table; {root}"))
    rows += [("Left out", f"{some(each.ids, 3)}: {each.reason}") for each in study.excluded]
    rows += [("Assumed", reason) for reason in files.reasons]
    rows += [(each.level.capitalize(), each.message) for each in study.findings]
    return _in_columns(rows)


def of_the_design(found: Structure) -> str:
    return _in_columns(found.described() or [("Groups", "The metadata do not group the samples.")])


def of_the_config(plan: Plan, draft: Draft, config: Path) -> str:
    question = plan.question
    rows = [
        ("Cleaning", f"{flow(each.key)}: {flow(each.value)}. {each.why}") for each in draft.active("clean")
    ]
    rows += [("Table", f"{each.key}: {flow(each.value)}. {each.why}") for each in draft.active("tables")]
    if plan.formula and not question.doubt:
        rows.append(("Compared", ". ".join([plan.formula, " ".join(plan.about_formula)])))
        rows.append(("Units", " ".join(plan.about_design) or "The samples are taken to be independent."))
    for title in "Measures", "Ordinations", "Tests":
        if names := [entry.key for entry in draft.active(title.lower())]:
            rows.append((title.replace("Ordinations", "Plots"), ", ".join(names)))
    rows += [
        ("Left out", f"{each.key}: {each.why.removeprefix(REFUSED)}")
        for each in draft.entries
        if each.why.startswith(REFUSED)
    ]
    lines = [_in_columns(rows)]
    if question.doubt:
        advice = (
            f"{question.doubt} So the tests are commented out. Edit the config, or delete it and run init "
            "again, on a terminal or with your answers. The best guess is:"
        )
        lines += [
            _in_columns([("To decide", advice)]),
            _WRAPPER.subsequent_indent + shlex.join(question.as_options()),
        ]
    command = "ordiflow run" if config == Path("config.yaml") else f"ordiflow run {shlex.quote(str(config))}"
    return "\n".join([*lines, "", f"Wrote {config}. Read it, then: {command}"])


def _in_columns(rows: list[tuple[str, str]]) -> str:
    return "\n".join(_WRAPPER.fill(f"{title:<11}{printable(text)}") for title, text in rows)


def _ends(ids: pd.Index, raw: RawTable) -> str:
    """In a sheet that a person made, what is not data stands at either end, so more is shown of those."""
    first, last = (8, 4) if raw.format in _BY_HAND else (2, 1)
    if len(ids) <= 2 * first + last:
        return some(ids, len(ids))
    return f"{some(ids[:first], first)}, {len(ids) - first - last:,} more, {some(ids[-last:], last)}"


def _matches(study: Study, kind: str) -> str:
    lost = {name for each in study.findings if each.code == f"unmatched_{kind}" for name in each.subjects}
    return f"; {len(getattr(study, kind)) - len(lost):,} matched in their metadata, {len(lost):,} unmatched"
