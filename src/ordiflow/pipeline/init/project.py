"""From the files that a pipeline gave to a config that runs."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ordiflow.cleaning.derive import derive
from ordiflow.io.tables.raw import RawTable
from ordiflow.model.errors import InputError
from ordiflow.model.study import Study
from ordiflow.pipeline.check import require_sound
from ordiflow.pipeline.config.schema import json_schema
from ordiflow.pipeline.config.text import parse
from ordiflow.pipeline.config.validate import validate
from ordiflow.pipeline.init import account
from ordiflow.pipeline.init.controls import pooled_qcs
from ordiflow.pipeline.init.design import add_design, plan_of, with_own_labels
from ordiflow.pipeline.init.draft import REFUSED, Draft, as_name, comment, flow
from ordiflow.pipeline.init.files import File, Files, settle
from ordiflow.pipeline.init.nature import MEASURED, OF_TAXA, Nature, nature_of
from ordiflow.pipeline.init.plot import add_plot
from ordiflow.pipeline.init.question import Answers, Terminal, question_of
from ordiflow.pipeline.init.recipes import add_exclusions, add_recipe
from ordiflow.pipeline.init.structure import structure_of
from ordiflow.pipeline.init.tests import add_tests

PathOrPaths: TypeAlias = str | PathLike[str] | Sequence[str | PathLike[str]] | None
_SCHEMA = "config.schema.json"


def initialise(
    tables: PathOrPaths,
    *,
    samples: PathOrPaths = None,
    features: PathOrPaths = None,
    tree: PathOrPaths = None,
    samples_in: str | None = None,
    sheet: str | None = None,
    long: str | None = None,
    test: str | None = None,
    unit: str | None = None,
    time: str | None = None,
    into: Path = Path(),
    terminal: Terminal | None = None,
) -> str:
    """Write `config.yaml` and its schema into a folder. Returns what the terminal has not been shown yet."""
    config = Path(into) / "config.yaml"
    if os.path.lexists(config):
        raise InputError(f"{config}: exists already, and is never overwritten. Move it, or use --into.")
    table = _table(_each(tables), sheet=sheet, samples_in=samples_in, long=_long(long))
    files = Files(table, _each(samples), _each(features), _each(tree))
    study, raw, nature = _read(files)

    draft = Draft()
    described = add_exclusions(draft, study).samples
    may_have_qcs = nature in (Nature.INTENSITIES, Nature.MEASUREMENTS)
    qcs = pooled_qcs(described, nature is Nature.INTENSITIES) if may_have_qcs else None
    # A sheet that is its own metadata holds the features too.
    features_too = described.columns.intersection(study.table.features)
    found = structure_of(described.drop(index=qcs.ids if qcs else [], columns=features_too))
    said = [account.of_the_files(files, study, raw, nature), account.of_the_design(found)]
    if terminal:
        terminal.show("\n\n".join([*said, ""]).removesuffix("\n"))
    question = question_of(found, Answers(test, unit, time), terminal)
    question, found, derived = with_own_labels(question, found)
    if derived:
        why = "The labels start again in each group, so these tell the units apart."
        draft.add("", "derive", derived, why)
        study = derive(study, derived)
    plan = plan_of(question, found, study.samples.loc[qcs.ids] if qcs else None)

    add_design(draft, plan, found)
    if found.space and nature in OF_TAXA:
        draft.add("", "space", found.space, "Where the samples were taken.")
    basis = add_recipe(draft, study, nature)
    add_tests(draft, plan, basis, nature)
    add_plot(draft, plan, found, basis.study)
    _make_sound(draft, files.as_draft(Path()))

    samples_count, features_count = study.table.shape
    summary = f"{samples_count:,} samples × {features_count:,} features, taken to be {nature}."
    whole = Draft([*files.as_draft(config.parent).entries, *draft.entries])
    _write(config, _study_name(_each(tables)), summary, whole)
    return "\n\n".join([*([] if terminal else said), account.of_the_config(plan, draft, config)])


def _read(files: Files) -> tuple[Study, RawTable, Nature]:
    """What the table turns out to hold may change how it is read."""
    study, raw = settle(files)
    nature, before = nature_of(study, raw), dict(files.table)
    if nature in MEASURED:
        files.table["kind"] = "measurements"
    has_zeros = np.count_nonzero(study.table.stored) < np.prod(study.table.shape)
    if nature is Nature.INTENSITIES and has_zeros and before.get("missing") != "zero":
        files.set("zero_is_missing", True, "An intensity of 0 was not detected, and is no amount.")
    return (*files.read(), nature) if files.table != before else (study, raw, nature)


def _each(given: PathOrPaths) -> list[File]:
    return [{"path": path} for path in ([given] if isinstance(given, str | PathLike) else given or ())]


def _table(files: list[File], **options: Any) -> File:
    paths = [file["path"] for file in files]
    return {"path": paths[0] if len(paths) == 1 else paths} | {k: v for k, v in options.items() if v}


def _long(text: str | None) -> dict[str, str]:
    names = [name.strip() for name in text.split(",")] if text else []
    if text and (len(names) not in (2, 3) or not all(names)):
        raise InputError(f"--long {text}: name two or three columns, as in --long plot,species,cover.")
    return dict(zip(("sample", "feature", "value"), names, strict=False))


def _study_name(files: list[File]) -> str:
    stem = Path(files[0]["path"]).name.partition(".")[0] if len(files) == 1 else ""
    return as_name(stem) or "study"


def _write(config: Path, name: str, summary: str, draft: Draft) -> None:
    schema, path = (json.dumps(json_schema(), indent=1) + "\n").encode(), config.with_name(_SCHEMA)
    lines = [
        "# Written by `ordiflow init`. `ordiflow check` shows the plan, and `ordiflow run` makes the report.",
        "studies:",
        *comment(summary, "  "),
        f"  {flow(name)}:",
        *draft.lines(),
    ]
    try:
        config.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), path.open("xb") as file:
            file.write(schema)
        # An editor would find fault with the config by any other file of that name.
        if path.is_file() and path.read_bytes() == schema:
            lines.insert(0, f"# yaml-language-server: $schema={_SCHEMA}")
        with config.open("xb") as file:
            file.write(("\n".join(lines) + "\n").encode())
    except OSError as error:
        raise InputError(f"{config}: {error.strerror}. Choose another folder with --into.") from None


def _make_sound(draft: Draft, files: Draft) -> None:
    """Comment out, with the check's reason, each analysis that these data do not allow."""
    while True:
        lines = ["studies:", "  study:", *Draft([*files.entries, *draft.entries]).lines()]
        text = parse("\n".join(lines).encode(), "config.yaml")
        try:
            require_sound(validate(text), text, Path())
            return
        except InputError:
            faults = {place[2:4]: problem for place, problem in sorted(text.noted, key=str)}
            faulty = [
                entry for entry in draft.entries if entry.active and (entry.section, entry.key) in faults
            ]
            if not faulty:
                raise
            for entry in faulty:
                entry.active, entry.why = False, REFUSED + faults[entry.section, entry.key]
