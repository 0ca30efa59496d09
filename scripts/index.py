"""Last of all: tidy up, and write the page that links the reports and the R script that rechecks them."""

from ordiflow.io.atomic import write_bytes
from ordiflow.pipeline.receipts import tidy
from ordiflow.pipeline.task import Task, run
from ordiflow.report.site import write_index
from ordiflow.resources import REPORTS


def main(task: Task) -> None:
    plan = task.plan
    tidy(plan)
    if plan.project["formats"]:
        write_index(
            plan.title,
            plan.documents,
            plan.thumbnails,
            plan.project["formats"],
            task.output("index.html"),
            **plan.look(),
        )
        write_bytes(task.output("recheck.R"), (REPORTS / "recheck.R").read_bytes())
    task.job.id.store.touch()


run(main)
