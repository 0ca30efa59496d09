"""Set the tests of a split study's levels side by side."""

from pathlib import Path

from ordiflow.inference.across import across_levels
from ordiflow.io import store
from ordiflow.pipeline.task import Task, run


def main(task: Task) -> None:
    stores = dict(zip(task.params["levels"], map(Path, task.inputs), strict=True))
    table = across_levels({level: store.load(path, "tests") for level, path in stores.items()})
    task.write_tables("", {"tests": table})
    if task.params["is_reported"]:
        from ordiflow.report.comparison import comparison_page

        parts = ((level, store.load(path)) for level, path in stores.items())
        task.draw(lambda: comparison_page(task.params["title"], parts, table))


run(main)
