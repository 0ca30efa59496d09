"""Compute an analysis that the catalogue describes, and write all its files."""

from ordiflow.pipeline.task import Task, run


def main(task: Task) -> None:
    section = f"{task.id.rule}s"
    result = task.stored.run(section, task.name, task.seed)
    if section != "distances" or task.settings.get("write_distances", result.is_small):
        task.write_tables(section, result.tables())
    summary = result.summary() | {"settings": task.settings[section][task.name]}
    task.write_json(summary, section, task.name, "result.json")
    task.keep(result.as_stored() if section == "ordinations" else result)


run(main)
