"""A project's jobs, and where their files go. Paths are relative to the config's folder."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ordiflow.io.atomic import write_text

RESULTS = Path("results")
WORK = ".work"
PLAN_FILE = RESULTS / WORK / "plan.json"
PRIMER = "primer"


@dataclass(frozen=True, order=True)
class JobId:
    rule: str
    study: str = ""
    name: str = ""

    @property
    def store(self) -> Path:
        """The job's result, as later jobs read it."""
        return self._file(WORK, "store")

    @property
    def receipt(self) -> Path:
        return self._file(WORK, "json")

    @property
    def log(self) -> Path:
        return self._file("logs" if self.study else WORK, "log")

    def _file(self, folder: str, suffix: str) -> Path:
        return RESULTS / self.study / folder / f"{Path(self.rule, self.name)}.{suffix}"

    def __str__(self) -> str:
        return f"{self.study}: {self.rule} {self.name}".strip(": ")


@dataclass(frozen=True)
class Job:
    id: JobId
    # A digest of all that its results depend on: settings, data, code, and the keys of the jobs it follows.
    key: str
    # The stores of the jobs it follows.
    follows: list[str]
    # Files whose content is in the key, so that their age says nothing.
    reads: list[str]
    threads: int
    mem_mb: int
    minutes: int


@dataclass(frozen=True)
class PlannedStudy:
    settings: dict[str, Any]
    # The same as the config has it, without defaults.
    written: dict[str, Any]
    # Its level of `split_by`, if any.
    level: str | None
    # What `ordiflow check` prints: rows of kind, name and description.
    outline: list[list[str]]


@dataclass(frozen=True)
class Plan:
    config_name: str
    # The config's own keys, without the studies.
    project: dict[str, Any]
    studies: dict[str, PlannedStudy]
    jobs: list[Job]
    # Each input file's SHA-256.
    checksums: dict[str, str]
    # Cheap evidence of the config, inputs and code it was made from; while that holds, so does the plan.
    fingerprint: list[Any] = field(default_factory=list)

    @cached_property
    def by_id(self) -> dict[JobId, Job]:
        return {job.id: job for job in self.jobs}

    @property
    def title(self) -> str:
        return str(self.project.get("title", "Reports"))

    def look(self, folder: Path = Path()) -> dict[str, Path]:
        """The project's theme and logo, where it has them."""
        return {key: folder / self.project[key] for key in ("theme", "logo") if key in self.project}

    @property
    def documents(self) -> dict[str, Path]:
        """The stored document behind each report."""
        return {job.id.study: job.id.store for job in self.jobs if job.id.rule in ("figures", PRIMER)}

    @property
    def thumbnails(self) -> dict[str, Path]:
        return {study: document.with_name("thumbnail.png") for study, document in self.documents.items()}

    def save(self, folder: Path) -> None:
        write_text(folder / PLAN_FILE, json.dumps(asdict(self)))

    @classmethod
    def load(cls, folder: Path) -> "Plan":
        fields = json.loads((folder / PLAN_FILE).read_bytes())
        fields["studies"] = {name: PlannedStudy(**study) for name, study in fields["studies"].items()}
        fields["jobs"] = [Job(**job | {"id": JobId(**job["id"])}) for job in fields["jobs"]]
        return cls(**fields)
