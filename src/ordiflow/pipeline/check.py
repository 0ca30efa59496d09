"""The config against the data: every problem at once, before any job runs."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from ordiflow.model.errors import InputError
from ordiflow.model.study import Study
from ordiflow.pipeline import preparation
from ordiflow.pipeline.check_study import CheckedStudy, StudyCheck, require_file
from ordiflow.pipeline.config.text import ConfigText
from ordiflow.pipeline.plan import PRIMER, RESULTS
from ordiflow.pipeline.settings import Settings, data_files, distance_files


def check(config: Settings, text: ConfigText, folder: Path) -> Iterator[CheckedStudy]:
    """Yield each sound study, one at a time to spare memory; then raise if anything was wrong."""
    for key in "theme", "logo":
        with text.noting(key):
            require_file(config.get(key), folder)
    taken = {PRIMER} if config["primer"] else set()
    for name, settings in config["studies"].items():
        levels: dict[str | None, Study] = {}
        with text.noting("studies", name):
            if "table" not in settings and not distance_files(settings):
                raise InputError("a study needs a `table`, or a distance given as a `file`. Add one.")
            levels = preparation.read_levels(settings, folder)
        for part, (level, raw) in zip(_names(name, list(levels)), levels.items(), strict=True):
            study = CheckedStudy(part, settings, level, raw)
            with text.noting("studies", name):
                _claim_folder(study, taken, folder)
            StudyCheck(study, text, name, folder, config["seed"]).run()
            if not text.problems:
                yield study
    if text.problems:
        raise InputError(*dict.fromkeys(text.problems))


def _names(study: str, levels: list[str | None]) -> list[str]:
    """Folder names for the parts of a split study, distinct even where case does not count."""
    names: dict[str, str] = {}
    for level in levels:
        plain = unicodedata.normalize("NFKD", level or "").encode("ascii", "ignore").decode()
        slug = re.sub(r"[^A-Za-z0-9_-]+", "-", plain).strip("-")[:60] or "level"
        name = stem = study if level is None else f"{study}-{slug}"
        for number in range(2, len(levels) + 2):
            if name.lower() not in names:
                break
            name = f"{stem}-{number}"
        names[name.lower()] = name
    return list(names.values())


def _claim_folder(study: CheckedStudy, taken: set[str], folder: Path) -> None:
    place = RESULTS / study.name
    if study.name.lower() in taken:
        raise InputError(f"another study also writes to {place}. Rename one of them.")
    taken.add(study.name.lower())
    for file in data_files(study.settings) + distance_files(study.settings):
        if (folder / file).resolve().is_relative_to((folder / place).resolve()):
            raise InputError(
                f"{file} is inside {place}, where results are written. Move it, or rename the study."
            )
