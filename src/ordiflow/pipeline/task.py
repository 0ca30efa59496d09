"""What a script in scripts/ works with: its job, its study's settings, and a record of what it writes."""

import json
import logging
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ordiflow.io.atomic import write_text
from ordiflow.model.errors import InputError
from ordiflow.pipeline import receipts
from ordiflow.pipeline.digests import checksum
from ordiflow.pipeline.failures import BAD_INPUT
from ordiflow.pipeline.plan import RESULTS, Job, JobId, Plan
from ordiflow.pipeline.settings import Settings, step_seed

# The jobs that render need no pandas, and start five times as fast without it.
if TYPE_CHECKING:
    import pandas as pd

    from ordiflow.pipeline.analyses import Stored


@dataclass
class Task:
    plan: Plan
    job: Job
    written: set[Path] = field(default_factory=set)

    @property
    def name(self) -> str:
        return self.job.id.name

    @property
    def settings(self) -> Settings:
        return self.plan.studies[self.job.id.study].settings

    @property
    def seed(self) -> int:
        return step_seed(self.plan.project["seed"], self.job.id.rule, self.name)

    @property
    def stored(self) -> "Stored":
        from ordiflow.pipeline.analyses import Stored

        return Stored(self.job.id.study, self.settings)

    @property
    def folder(self) -> Path:
        return RESULTS / self.job.id.study

    def output(self, *parts: str) -> Path:
        """A path under the study's results, noted in the job's receipt."""
        self.written.add(self.folder.joinpath(*parts))
        return self.folder.joinpath(*parts)

    def keep(self, result: object) -> None:
        """Store the result for later jobs."""
        from ordiflow.io import store

        store.save(self.job.id.store, result)

    def write_tables(self, folder: str, tables: dict[str, "pd.DataFrame"]) -> None:
        from ordiflow.io import tsv

        for stem, frame in tables.items():
            tsv.write_frame(self.output(folder, self.name, f"{stem}.tsv"), frame)

    def write_json(self, content: Any, *parts: str) -> None:
        text = json.dumps(_plain(content), indent=2, ensure_ascii=False, sort_keys=True)
        write_text(self.output(*parts), text + "\n")

    def run_analysis(self, section: str) -> None:
        """Compute an ordination, a test or a clustering, and write all its files."""
        result = self.stored.run(section, self.name, self.seed)
        self.write_tables(section, result.tables())
        summary = result.summary() | {"settings": self.settings[section][self.name]}
        self.write_json(summary, section, self.name, "result.json")
        self.keep(result)


def run(work: Callable[[Task], None]) -> None:
    """Do the job named by the arguments RULE [STUDY [NAME]]. The log's last lines say how it ended."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ordiflow").setLevel(logging.INFO)
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    started = time.monotonic()
    try:
        plan = Plan.load(Path())
        task = Task(plan, plan.by_id[JobId(*sys.argv[1:])])
        receipts.begin(task.job)
        work(task)
        _require_same_inputs(task)
        receipts.finish(task.job, {*task.written, task.job.id.store})
    except InputError as error:
        print(BAD_INPUT, error, file=sys.stderr)
        sys.exit(2)
    print(f"Done in {time.monotonic() - started:.2f} s.", flush=True)
    # All is written and closed; taking the scientific libraries apart would cost a tenth of a small job.
    os._exit(0)


def _require_same_inputs(task: Task) -> None:
    for file in set(task.job.reads) & set(task.plan.checksums):
        if checksum(Path(file)) != task.plan.checksums[file]:
            raise InputError(f"{file} was changed during the run. Run again.")


def _end_with_parent(parent: int) -> None:
    """A job that outlived a killed run would write over the next run's results."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _plain(value: Any) -> Any:
    """JSON has no NaN, and 12 digits hide the last bits, which vary with the number of threads."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.12g}") if math.isfinite(value) else None
    return _plain(value.tolist()) if hasattr(value, "tolist") else value
