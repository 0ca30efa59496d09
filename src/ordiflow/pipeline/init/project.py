"""From the files that a pipeline gave to a config that runs."""

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from ordiflow.io.atomic import write_text
from ordiflow.model.errors import InputError
from ordiflow.pipeline.config.schema import json_schema
from ordiflow.pipeline.init.account import account
from ordiflow.pipeline.init.columns import numbered_categories
from ordiflow.pipeline.init.draft import Draft, as_name, comment, flow
from ordiflow.pipeline.init.files import File, Files, settle
from ordiflow.pipeline.init.nature import Nature, nature_of
from ordiflow.pipeline.init.questions import add_controls, add_plot, add_tests
from ordiflow.pipeline.init.recipes import add_analyses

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
    into: Path = Path(),
) -> str:
    """Write `config.yaml` and its schema into a folder, and return an account of what was understood."""
    config = Path(into) / "config.yaml"
    if config.exists():
        raise InputError(f"{config}: exists already, and is never overwritten. Move it, or use --into.")
    table = _table(_each(tables), sheet=sheet, samples_in=samples_in, long=_long(long))
    files = Files(table, _each(samples), _each(features), _each(tree))
    study, raw = settle(files)
    nature = nature_of(study, raw)
    if nature in (Nature.MEASUREMENTS, Nature.LOG_EXPRESSION):
        files.table["kind"] = "measurements"
    files.factors = {name: [] for name in numbered_categories(study.samples)}
    if files.factors or "kind" in files.table:
        study, raw = files.read()

    draft = Draft()
    files.write(draft, config.parent)
    analysed = add_analyses(draft, study, nature)
    add_controls(draft, analysed)
    add_tests(draft, analysed)
    add_plot(draft, analysed)
    samples_count, features_count = study.table.shape
    summary = f"{samples_count:,} samples × {features_count:,} features, taken to be {nature}."
    _write(config, _study_name(_each(tables)), summary, draft)
    return account(files, study, raw, nature, draft, config)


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
    lines = [
        f"# yaml-language-server: $schema={_SCHEMA}",
        "# Written by `ordiflow init`. `ordiflow check` shows the plan, and `ordiflow run` makes the report.",
        "studies:",
        *comment(summary, "  "),
        f"  {flow(name)}:",
        *draft.lines(),
    ]
    try:
        write_text(config.with_name(_SCHEMA), json.dumps(json_schema(), indent=1) + "\n")
        with config.open("x", encoding="utf-8") as file:
            file.write("\n".join(lines) + "\n")
    except OSError as error:
        raise InputError(f"{config}: {error.strerror}. Choose another folder with --into.") from None
