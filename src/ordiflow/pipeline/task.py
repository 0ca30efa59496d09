"""What a script in scripts/ works with: its rule's inputs and params, and a list of what it writes."""

import atexit
import json
import logging
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ordiflow.io.atomic import write_text
from ordiflow.model.errors import InputError
from ordiflow.pipeline import records
from ordiflow.pipeline.failures import BAD_INPUT, CONFIG, DONE
from ordiflow.pipeline.layout import RESULTS, JobId, table_file
from ordiflow.pipeline.settings import Settings, step_seed

# The jobs that render need no pandas, and start five times as fast without it.
if TYPE_CHECKING:
    import pandas as pd

    from ordiflow.model.study import Study
    from ordiflow.pipeline.analyses import Stored
    from ordiflow.report.document import Block
    from ordiflow.report.draft import Cover


@dataclass
class Task:
    id: JobId
    inputs: list[str]
    params: Settings
    written: set[Path] = field(default_factory=set)

    @property
    def name(self) -> str:
        return self.id.name

    @property
    def settings(self) -> Settings:
        """As much of the study's settings as the rule passes on."""
        settings: Settings = self.params["study"]
        return settings

    @property
    def seed(self) -> int:
        """A job that is given no seed draws nothing."""
        return step_seed(self.params.get("seed", 0), self.id.rule, self.name)

    @property
    def look(self) -> dict[str, Path]:
        return {key: Path(self.params[key]) for key in ("theme", "logo") if key in self.params}

    @property
    def stored(self) -> "Stored":
        from ordiflow.pipeline.analyses import Stored

        return Stored(self.id.study, self.settings, self.inputs)

    @contextmanager
    def blaming(self, *keys: str) -> Iterator[None]:
        """Bad input is the fault of this place in the study's config."""
        try:
            yield
        except InputError as error:
            place = ".".join(["studies", self.params["key"], *keys])
            raise InputError(*(f"{CONFIG} ({place}): {problem}" for problem in error.problems)) from None

    @property
    def folder(self) -> Path:
        return RESULTS / self.id.study

    def output(self, *parts: str) -> Path:
        """A path under the study's results, noted in the job's record."""
        self.written.add(self.folder.joinpath(*parts))
        return self.folder.joinpath(*parts)

    def keep(self, result: object, path: Path | None = None) -> None:
        """Store the result for later jobs."""
        from ordiflow.io import store

        self.written.add(path or self.id.store)
        store.save(path or self.id.store, result)

    def keep_study(self, study: "Study", table: str) -> None:
        """In parts, so that a job depends only on those that it reads."""
        from ordiflow.pipeline.analyses import parts_of

        for part, value in parts_of(study).items():
            self.keep(value, table_file(self.id.study, table, f"{part}.store"))
        self.written.add(extent := table_file(self.id.study, table, "extent.txt"))
        write_text(extent, json.dumps([*study.table.shape, study.table.stored.size]))

    def draw(self, compose: Callable[[], tuple["str | Cover", Sequence["Block"]]]) -> None:
        """Write the figures and the draft of a report, given as its cover and its blocks."""
        from ordiflow.report import build, vega

        with vega.started() as drawer:
            records.discard_altered(self.id.record, self.folder / "figures")
            self.written.update(build.draw(*compose(), self.folder, drawer))

    def write_tables(self, folder: str, tables: dict[str, "pd.DataFrame"]) -> None:
        from ordiflow.io import tsv

        for stem, frame in tables.items():
            tsv.write_frame(self.output(folder, self.name, f"{stem}.tsv"), frame)

    def write_json(self, content: Any, *parts: str) -> None:
        text = json.dumps(_plain(content), indent=2, ensure_ascii=False, sort_keys=True)
        write_text(self.output(*parts), text + "\n")


def run(work: Callable[[Task], None]) -> None:
    """The arguments are RULE [STUDY [NAME]] -- INPUT..., and the params come as JSON on standard input."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ordiflow").setLevel(logging.INFO)
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    started, end, params = time.monotonic(), sys.argv.index("--"), sys.stdin.read()
    task = Task(JobId(*sys.argv[1:end]), sys.argv[end + 1 :], json.loads(params))
    inputs = records.fingerprints(set(task.inputs) - {str(JobId("check").record)})
    try:
        work(task)
        for file, now in records.fingerprints(inputs).items():
            if now != inputs[file]:
                raise InputError(f"{file} was changed during the run. Run again.")
    except InputError as error:
        print(*(f"{BAD_INPUT} {problem}" for problem in error.problems), sep="\n", file=sys.stderr)
        sys.exit(2)
    records.remove(set(map(Path, records.read(task.id.record)["files"])) - task.written)
    inputs = dict(sorted(inputs.items()))
    records.write(task.id.record, json.loads(params), inputs, task.written, **records.software_in_use())
    print(f"{DONE} {time.monotonic() - started:.2f} s.", flush=True)
    # All is written and closed; taking the scientific libraries apart would cost a tenth of a small job.
    atexit.register(os._exit, 0)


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
