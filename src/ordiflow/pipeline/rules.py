"""What joins the Snakefile to ordiflow: the config, the command of a job, and the end of a run."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ordiflow.model.errors import InputError, suggestion
from ordiflow.pipeline import failures, forks, records
from ordiflow.pipeline.analyst import for_the_analyst
from ordiflow.pipeline.check import check_folders, require_sound
from ordiflow.pipeline.config.text import from_mapping, read_text
from ordiflow.pipeline.layout import JobId
from ordiflow.pipeline.project import Project
from ordiflow.pipeline.sizing import Size
from ordiflow.pipeline.triggers import BRACE


def is_module(workflow: Any) -> bool:
    return workflow.modifier.parent_modifier is not None


def load_project(workflow: Any, config: dict[str, Any]) -> Project:
    """The file is read again as text, because Snakemake has turned ids such as 001 into numbers."""
    files = [] if is_module(workflow) else [Path(file).absolute() for file in workflow.overwrite_configfiles]
    overrides = {} if is_module(workflow) else dict(workflow.config_settings.config)
    path = files[0] if files else Path(overrides.pop("file", "config.yaml")).absolute()
    try:
        if (is_module(workflow) and config) or len(files) > 1:
            text = from_mapping(config, "the config")
        else:
            text = read_text(path)
            if overrides:
                text.data |= from_mapping(overrides, "--config").data
        # In a module, other rules may have yet to make the input files.
        return Project.of(text, path.parent, has_files=workflow.is_main_process and not is_module(workflow))
    except InputError as error:
        failures.stop(error)


def named(entries: Mapping[str, Any], name: str, kind: str) -> Any:
    if name not in entries:
        failures.stop(InputError(f"the config has no {kind} named '{name}'. {suggestion(name, entries)}"))
    return entries[name]


class Params(dict[str, Any]):
    """A rule's `settings`, which reach its script as JSON."""

    def __str__(self) -> str:
        return json.dumps(self)


def users_files(files: Iterable[Any]) -> list[str]:
    return [str(Path(file)).replace("{", BRACE) for file in files if file]


def script(rule: str, *names: str, file: str = "") -> str:
    """The command that hands a rule's inputs and params to scripts/RULE.py. `names` are its study and own.

    Snakemake fills in the installation's paths: if they were in the text, a new one would rerun every job.
    """
    job = " ".join([rule, *(f"'{name}'" for name in names)])
    scripts = "{sys.modules[ordiflow.resources].ROOT:q}/scripts"
    forked = "${{" + f"{forks.VARIABLE}:+-S {scripts}/forked.py" + "}}"
    return (
        "OMP_NUM_THREADS={threads} OPENBLAS_NUM_THREADS={threads} MKL_NUM_THREADS={threads} "
        f"exec {{sys.executable:q}} -P {forked} {scripts}/{file or rule}.py {job}"
        " -- {input:q} <<< {params.settings:q} > {log:q} 2>&1"
    )


def threads_of(size: Callable[[Any], Size]) -> Callable[..., int]:
    return lambda wildcards: size(wildcards).threads


def doubling(size: Callable[[Any], Size]) -> dict[str, Callable[..., int]]:
    """Each retry gets twice the memory and time."""
    return {
        "mem_mb": lambda wildcards, attempt: size(wildcards).mem_mb << attempt - 1,
        "runtime": lambda wildcards, attempt: size(wildcards).runtime << attempt - 1,
    }


def install_quarto(workflow: Any) -> None:
    """Before the jobs, so that the user is told. Without Quarto the tables can still be made."""
    from ordiflow.report.quarto import QuartoError, ensure_installed

    if not workflow.touch and any(job.rule.name in ("html", "pdf") for job in workflow.dag.needrun_jobs()):
        try:
            ensure_installed()
        except QuartoError as error:
            print(error, file=sys.stderr)


def require_own_folders(project: Project) -> None:
    """Now that the levels of `split_by` are known."""
    parts = {key: list(project.parts(key)) for key in project.config["studies"]}
    check_folders(project.config, project.text, Path(), parts)
    if project.text.problems:
        failures.stop(InputError(*project.text.problems))


def explain_failures(workflow: Any, project: Project) -> None:
    if failures.refusals:
        sys.exit(2)
    jobs = sorted((job for job in workflow.scheduler.failed if job.log), key=lambda job: job.log[0])
    logs = {str(JobId(job.rule.name, **job.wildcards_dict)): Path(job.log[0]) for job in jobs}
    # A job sees only a part of the config. On one machine, the whole check can list every problem.
    if workflow.local_exec and failures.met_bad_input(logs.values()):
        try:
            require_sound(project.config, project.text, Path())
        except InputError as error:
            failures.stop(error)
    failures.explain(logs, project.text)


def finish(workflow: Any, project: Project) -> None:
    """A file that was saved after its last reader had finished leaves that one's results stale."""
    for job in workflow.dag.jobs:
        then = job.record.get("inputs", {}) if hasattr(job, "record") else {}
        for file, now in records.fingerprints(then).items():
            if now != then[file] and file in job.input and not workflow.touch:
                sys.exit(f"Error: {file} was changed during the run. Run again.")
    if "file" not in workflow.config_settings.config and "index" in {job.name for job in workflow.dag.jobs}:
        for line in for_the_analyst(project.summaries()):
            print(line, file=sys.stderr)
