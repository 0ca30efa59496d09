"""The config against the data: every problem at once, before any job runs."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ordiflow.catalogue.kinds import ANALYSES
from ordiflow.model.errors import InputError, require_known, suggestion
from ordiflow.pipeline.config.text import ConfigText
from ordiflow.pipeline.input_files import data_files, distance_files, input_files, paths_of
from ordiflow.pipeline.layout import PRIMER, RESULTS
from ordiflow.pipeline.parts import part_names
from ordiflow.pipeline.settings import Settings, references

# The Snakefile checks the config alone, and should not wait for pandas.
if TYPE_CHECKING:
    from ordiflow.model.study import Study
    from ordiflow.pipeline.check_study import CheckedStudy


def check_config(config: Settings, text: ConfigText, folder: Path, has_files: bool) -> None:
    """What can be told without reading the data. Where that finds a problem, the data's are listed too."""
    _readable_studies(config, text, folder if has_files else None)
    whole = {key: [key] for key, settings in config["studies"].items() if "split_by" not in settings}
    check_folders(config, text, folder, whole)
    if text.problems:
        require_sound(config, text, folder)


def check_all(config: Settings, text: ConfigText, folder: Path) -> Iterator["CheckedStudy"]:
    """Yield each sound study, one at a time to spare memory; then raise if anything was wrong."""
    from ordiflow.pipeline.check_study import CheckedStudy, StudyCheck

    parts = {}
    for key, settings in _readable_studies(config, text, folder).items():
        levels: dict[str | None, Study] = {}
        with text.noting("studies", key):
            levels = wanted_levels(settings, folder)
        parts[key] = part_names(key, levels)
        for name, (level, raw) in zip(parts[key], levels.items(), strict=True):
            study = CheckedStudy(name, settings, level, raw)
            StudyCheck(study, text, key, folder, config["seed"]).run()
            if not text.problems:
                yield study
    check_folders(config, text, folder, parts)
    if text.problems:
        raise InputError(*dict.fromkeys(text.problems))


def require_sound(config: Settings, text: ConfigText, folder: Path) -> None:
    for _ in check_all(config, text, folder):
        pass


def check_folders(config: Settings, text: ConfigText, folder: Path, parts: Mapping[str, list[str]]) -> None:
    """`parts` has each study's folders of results. They must be its own, and hold no input."""
    taken = {PRIMER} if config["primer"] else set()
    for key, names in parts.items():
        with text.noting("studies", key):
            for name in names:
                _claim_folder(name, taken, input_files(config), folder)


def _claim_folder(study: str, taken: set[str], inputs: list[str], folder: Path) -> None:
    place = RESULTS / study
    if study.lower() in taken:
        raise InputError(f"another study also writes to {place}. Rename one of them.")
    taken.add(study.lower())
    for file in inputs:
        if (folder / file).resolve().is_relative_to((folder / place).resolve()):
            raise InputError(
                f"{file} is inside {place}, where results are written. Move it, or rename the study."
            )


def _readable_studies(config: Settings, text: ConfigText, folder: Path | None) -> dict[str, Settings]:
    """Notes every file and analysis that is named but missing. Without a folder, no file is looked for."""
    for key in "theme", "logo":
        with text.noting(key):
            _require_file(config.get(key), folder)
    for key, settings in config["studies"].items():
        _check_references(settings, text, key)
    return {key: each for key, each in config["studies"].items() if _files_exist(each, text, key, folder)}


def _check_references(settings: Settings, text: ConfigText, study: str) -> None:
    for section in ANALYSES:
        for name, entry in settings[section].items():
            for source, wanted in references(entry or {}):
                with text.noting("studies", study, section, name):
                    require_known(wanted, settings[source], f"`{source}` has no '{wanted}'.")


def _files_exist(settings: Settings, text: ConfigText, study: str, folder: Path | None) -> bool:
    """Whether those are there that reading the study needs."""
    with text.noting("studies", study, "notes"):
        _require_file(settings.get("notes"), folder)
    for name, entry in settings["distances"].items():
        with text.noting("studies", study, "distances", name):
            _require_file((entry or {}).get("file", {}).get("path"), folder)
    for key in "table", "samples", "features", "tree":
        for file in paths_of(settings.get(key)):
            with text.noting("studies", study, key):
                _require_file(file, folder)
    if "table" not in settings and not distance_files(settings):
        with text.noting("studies", study):
            if None not in settings["distances"].values():
                raise InputError("a study needs a `table`, or a distance given as a `file`. Add one.")
        return False
    return folder is not None and all(
        (folder / file).is_file() for file in data_files(settings) if file not in distance_files(settings)
    )


def _require_file(path: str | None, folder: Path | None) -> None:
    if path is not None and folder and not (file := folder / path).is_file():
        neighbours = [other.name for other in file.parent.glob("[!.]*")] if file.parent.is_dir() else []
        hint = suggestion(file.name, neighbours)
        raise InputError(f"there is no file '{path}'. Paths are relative to the config's folder. {hint}")


def wanted_levels(settings: Settings, folder: Path) -> "dict[str | None, Study]":
    """The study as it is read, without the levels of `split_by` that cleaning leaves out by name."""
    from ordiflow.cleaning.selectors import conditions_of, matching
    from ordiflow.pipeline.preparation import read_levels

    levels = read_levels(settings, folder)
    column, wanted = settings.get("split_by"), dict(levels)
    for step in settings["clean"] or []:
        selection = step.get("keep_samples", step.get("drop_samples"))
        keeps = "keep_samples" in step
        if isinstance(selection, dict) and column in selection and (keeps or len(selection) == 1):
            for level, part in levels.items():
                if matching(conditions_of({column: selection[column]}, part.samples, "")).any() != keeps:
                    wanted.pop(level, None)
    return wanted or levels
