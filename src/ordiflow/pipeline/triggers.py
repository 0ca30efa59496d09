"""Snakemake's rerun triggers, judged by content instead of dates.

Snakemake compares dates, which copying and unzipping change, and keeps all else in `.snakemake/`, which gets
lost. For a rule with a `record` output, it is told the same reasons from that record. It still builds the
graph, passes reruns downstream, and obeys its options. Other rules are left as they are.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

import snakemake.workflow
from filelock import FileLock, Timeout
from snakemake.dag import DAG
from snakemake.io import IOFile, flag, get_flag_value, is_flagged
from snakemake.iocontainers import InputFiles, OutputFiles
from snakemake.jobs import Job, JobFactory
from snakemake.persistence import ParamsChange
from snakemake.settings.enums import RerunTrigger

from ordiflow.model.errors import InputError, some
from ordiflow.pipeline import records
from ordiflow.pipeline.failures import stop
from ordiflow.pipeline.layout import RESULTS, WORK

# Stands for "{" in a user's file name, until Snakemake has filled in the wildcards.
BRACE = "\ue000"


def judge_by_content() -> None:
    snakemake.workflow.DAG = _DAG


def record(path: str, marking: Any = str) -> Any:
    """Files whose names only the job knows are outputs once its record lists them, flagged by `marking`."""
    return flag(kept(path), "record", marking)


def kept(path: Any) -> Any:
    """An output that stays until a new one takes its place. Snakemake's `update` needs room for a copy."""
    return flag(path, "kept")


def optional(paths: Any, is_expected: Any = lambda wildcards, path: True) -> Any:
    """Outputs that the method, its options or the data decide on."""
    return flag(paths, "optional", is_expected)


def is_running(workflow: Any) -> bool:
    """Neither a dry run nor a look at the workflow, nor the Snakemake around a cluster's job."""
    return bool(workflow.is_main_process and workflow.executor_plugin and not workflow.dryrun)


class _Job(Job):  # type: ignore[misc]
    def adopt(self) -> None:
        self.is_waiting = any(is_flagged(file, "checkpoint_target") for file in self.input)
        self.declared = self.output
        self.input: Any = InputFiles(
            IOFile(file.replace(BRACE, "{"), self.rule) if BRACE in file else file for file in self.input
        )
        self.list_outputs(with_expected=not self.is_waiting)

    def list_outputs(self, with_expected: bool = False) -> None:
        self.record = records.read(Path(self.declared.record))
        written, mark = self.record["files"], get_flag_value(self.declared.record, "record")
        self.output: Any = OutputFiles(
            file
            for file in self.declared
            if not (is_expected := get_flag_value(file, "optional"))
            or file in written
            or (with_expected and is_expected(self.wildcards, Path(file)))
        )
        self.output.extend(IOFile(kept(mark(file)), self.rule) for file in written if file not in self.output)

    @property
    def sources(self) -> list[str]:
        """An ancient input, such as the check's, only has to come first."""
        return [file for file in self.input if not file.is_ancient]

    def explain(self, reason: Any) -> None:
        self.list_outputs(with_expected=True)
        record, triggers = self.record, self.dag.workflow.rerun_triggers
        if "params" not in record:
            reason.code_changed = "key" in record
            reason.missing_output.update(() if reason.code_changed else self.output)
            return
        now, then = records.fingerprints(self.sources), record["inputs"]
        reason.updated_input.update(file for file in self.sources if then.get(file, now[file]) != now[file])
        now, then = records.fingerprints(record["files"]), record["files"]
        reason.missing_output.update(file for file in self.output if now.get(file) != then.get(file))
        if RerunTrigger.INPUT in triggers:
            reason.input_changed = set(self.sources) != set(record["inputs"])
        if RerunTrigger.PARAMS in triggers:
            old, new = _leaves(record["params"]), _leaves(self.params.settings)
            reason.params_changed = ParamsChange(old - new, new - old)
        software = records.software_now(record)
        if RerunTrigger.CODE in triggers:
            reason.code_changed = software["code"] != record["code"]
        if RerunTrigger.SOFTWARE_ENV in triggers:
            reason.software_stack_changed = software["libraries"] != record["libraries"]
        self.list_outputs(with_expected=bool(reason))

    def foreign_files(self) -> list[str]:
        """Files in the way. Where the hidden folders were deleted, the logs tell that the job has run."""
        logs = [*self.log, *(() if self.wildcards else RESULTS.glob("*/logs/figures.log"))]
        if not self.record["files"] and any(Path(log).exists() for log in logs):
            return []
        new = [Path(file) for file in self.output if file not in self.record["files"]]
        return [str(file) for file in new if WORK not in file.parts and file.is_file()]

    @property
    async def output_mintime(self) -> float:
        """Zero switches off the comparison of dates."""
        return 0

    async def remove_existing_output(self) -> None:
        records.claim(Path(self.declared.record), set(self.output) - {self.declared.record})
        for file in [*self.log, *(file for file in self.output if not is_flagged(file, "kept"))]:
            await file.remove()

    async def cleanup(self, skip_outputs: Any) -> None:
        await super().cleanup({*skip_outputs, *(file for file in self.output if is_flagged(file, "kept"))})

    async def postprocess(self, error: bool = False, **options: Any) -> None:
        if not error:
            self.list_outputs()
            if self.dag.workflow.touch and "params" in self.record:
                self._mark_as_current()
        await super().postprocess(error=error, **options | {"check_output_mtime": False})

    def _mark_as_current(self) -> None:
        files = [file for file in self.output if file != self.declared.record]
        if all(Path(file).exists() for file in files):
            inputs, software = records.fingerprints(self.sources), records.software_now(self.record)
            records.write(Path(self.declared.record), self.params.settings, inputs, files, **software)


class _Factory(JobFactory):  # type: ignore[misc]
    async def new(self, *arguments: Any, **options: Any) -> Any:
        job = await super().new(*arguments, **options)
        if type(job) is Job and any(is_flagged(file, "record") for file in job.output):
            job.__class__ = _Job
            job.adopt()
        return job


class _DAG(DAG):  # type: ignore[misc]
    async def init(self, *arguments: Any, **options: Any) -> None:
        self.job_factory = _Factory()
        # The system frees this lock after a crash.
        self.lock = FileLock(RESULTS / WORK / "lock", thread_local=False)
        try:
            if is_running(self.workflow):
                self.lock.acquire(timeout=0)
        except Timeout:
            stop(InputError(f"Another run is at work in {Path.cwd()}. Wait for it to end, or stop it."))
        except OSError as error:
            raise SystemExit(f"Error: cannot write to {RESULTS.absolute()}: {error.strerror}.") from None
        await super().init(*arguments, **options)

    async def update_needrun(self, *arguments: Any, **options: Any) -> None:
        """Called again after each checkpoint: a job whose inputs came out the same is then spared."""
        ours = [job for job in self.jobs if isinstance(job, _Job) and self.workflow.is_main_process]
        ours = [job for job in ours if not (job.is_waiting or self.finished(job) or self.is_running(job))]
        # What follows from a forced job is never spared.
        users = self._users()
        forced = set(self.bfs(users, *(job for job in self.jobs if self.reason(job).forced)))
        for job in ours:
            self.reason(job).clear()
            job.explain(self.reason(job))
            for earlier in forced & self.dependencies[job].keys():
                self.reason(job).updated_input_run.update(self.dependencies[job][earlier] & {*job.sources})
        if files := [file for job in ours for file in job.foreign_files()]:
            problem = f"a run would replace {some(files)}, which ordiflow did not write."
            stop(InputError(f"{problem} Move them away, or rename the study."))
        # Snakemake would overlook a job's own reasons while an ancient input of it is being remade.
        everyone = self.depending
        self.depending: Any = users
        await super().update_needrun(*arguments, **options)
        self.depending = everyone

    def _users(self) -> dict[Any, Any]:
        """For each job, those that read its files: without those of ours that only wait for it."""
        return defaultdict(dict) | {
            job: {
                user: files
                for user, files in users.items()
                if not (isinstance(user, _Job) and all(file.is_ancient for file in files))
            }
            for job, users in self.depending.items()
        }


def _leaves(value: Any, place: str = "") -> set[str]:
    """Such as "study.tests.use.formula=A1", so that a reason names just what has changed."""
    if not isinstance(value, dict):
        return {f"{place[1:]}={value}"}
    inner = (_leaves(item, f"{place}.{key}") for key, item in value.items())
    return {f"{place[1:]}={{{', '.join(value)}}}"}.union(*inner)
