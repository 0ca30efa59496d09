"""Hold every analysis against its table, as `ordiflow check` does, but on the tables already made."""

from dataclasses import replace
from pathlib import Path

from ordiflow.io import store
from ordiflow.model.errors import InputError
from ordiflow.pipeline.analyses import Stored
from ordiflow.pipeline.check_study import CheckedStudy, StudyCheck
from ordiflow.pipeline.config.text import ConfigText
from ordiflow.pipeline.failures import CONFIG
from ordiflow.pipeline.settings import CLEANED
from ordiflow.pipeline.task import Task, run


def main(task: Task) -> None:
    text = ConfigText(CONFIG)
    for name, part in task.params["studies"].items():
        stored = Stored(name, part["settings"], task.inputs)
        whole = store.load(stored.intake, "metadata")
        tables = {table: stored.prepared(table=table) for table in [CLEANED, *stored.settings["tables"]]}
        raw = replace(tables[CLEANED], samples=whole.read, features=whole.features)
        # The tables have lost the columns that the config does not name, but a design may overlook one.
        for table, study in tables.items():
            others = whole.cleaned.drop(columns=study.samples.columns, errors="ignore")
            samples = study.samples.assign(**others.reindex(study.samples.index))
            tables[table] = replace(study, samples=samples)
        study = CheckedStudy(name, stored.settings, part["level"], raw, tables)
        StudyCheck(study, text, part["key"], Path(), task.params["seed"]).run()
    if text.problems:
        raise InputError(*text.problems)


run(main)
