"""ordiflow: from tables to checked ordination reports.

The config is checked against the data and turned into a plan of jobs before anything runs. Each rule takes
its inputs and resources from that plan, and runs one script in scripts/.
"""

from ordiflow.pipeline.rules import Jobs

jobs = Jobs(workflow, config)

if not jobs.is_module:

    workdir: str(jobs.folder)

    jobs.plan  # bad input stops here, with its own message

    onerror:
        jobs.explain_failures()


wildcard_constraints:
    study="[A-Za-z0-9][A-Za-z0-9_-]*",
    name="[A-Za-z0-9][A-Za-z0-9_-]*",


rule all:
    input:
        jobs.targets,
    localrule: True


include: "workflow/rules/prepare.smk"
include: "workflow/rules/distances.smk"
include: "workflow/rules/ordinate.smk"
include: "workflow/rules/diagnose.smk"
include: "workflow/rules/test.smk"
include: "workflow/rules/cluster.smk"
include: "workflow/rules/report.smk"
