import re
from pathlib import Path

from ordiflow.catalogue.kinds import ANALYSES
from ordiflow.catalogue.method import Cost
from ordiflow.pipeline import needs, sizing
from ordiflow.pipeline.input_files import data_files, distance_files, look_files, paths_of
from ordiflow.pipeline.layout import PRIMER, JobId, table_file
from ordiflow.pipeline.rules import Params, doubling, script, threads_of, users_files
from ordiflow.pipeline.settings import CLEANED, audit_source, table_of
from ordiflow.pipeline.triggers import is_running, kept, optional, record

STUDIES = project.config["studies"]
NAME = "[A-Za-z0-9][A-Za-z0-9_-]*"
# Only this config's studies: the results of another config are files like any other.
STUDY = "|".join(key + ("-[A-Za-z0-9_-]+" if "split_by" in STUDIES[key] else "") for key in STUDIES)
# Every analysis waits for the check, but a new check reruns none.
CHECKED = ancient("results/.work/check.json")


wildcard_constraints:
    study=STUDY,
    name=NAME,


def parts(*keys):
    """The studies by folder name. With `split_by`, the data must first tell the levels."""
    for key in keys or STUDIES:
        if "split_by" in STUDIES[key] and (is_running(workflow) or not project.parts(key)):
            checkpoints.split.get(name=key)
    return project.parts(*keys)


def part(wildcards):
    keys = [key for key in STUDIES if f"{wildcards.study}-".startswith(f"{key}-")]
    return glue.named(parts(*keys), wildcards.study, "study")


def study(wildcards, *keys):
    """The study's settings, or just those under these keys."""
    settings = part(wildcards).settings
    return {key: settings[key] for key in keys or settings if key in settings}


def entry(wildcards, section):
    return glue.named(study(wildcards)[section], wildcards.name, f"entry under `{section}`")


def extent(wildcards, analysis={}):
    return table_file(wildcards.study, table_of(study(wildcards), analysis), "extent.txt")


def table_parts(folder):
    return [f"{folder}/{part}.store" for part in ("table", "samples", "tree", "rest")]


def all_tables(name, settings):
    tables = [table_file(name, table, "") for table in [CLEANED, *settings["tables"]]]
    return [f"results/{name}/.work/intake.store", *(file for table in tables for file in table_parts(table))]


def finished_files(wildcards):
    figures = [
        f"results/{name}/figures/custom/{figure}/figure.pdf"
        for name, each in parts().items()
        for figure in each.settings["figures"]
    ]
    tables = [f"results/{file}" for file in project.downloads()]
    return [*project.summaries().values(), *project.reports(), *tables, *figures]


class Kind:
    """What the rule for a section of the config asks of the catalogue's rows."""

    def __init__(self, section):
        self.section = section

    def entry(self, wildcards):
        return entry(wildcards, self.section)

    def method(self, wildcards):
        return needs.method_of(self.section, self.entry(wildcards))

    def sources(self, wildcards):
        given = users_files(paths_of(self.entry(wildcards).get("file")))
        return [*needs.sources(wildcards.study, self.entry(wildcards)), *given]

    def uses(self, wildcards):
        return needs.used(wildcards.study, study(wildcards), self.entry(wildcards), self.method(wildcards))

    def settings(self, wildcards):
        uses = self.method(wildcards).uses
        own = needs.own_settings(study(wildcards), self.section, wildcards.name, uses)
        is_random = "seed" in uses or "rarefy" in self.entry(wildcards)
        return Params(study=own, **(project.only("seed") if is_random else {}))

    def tables(self, pattern):
        """The tables of every method. A job has just those of its own."""
        names = lambda *rows: sorted({name for row in rows for name in row.writes + row.may_write})
        return optional(
            [pattern.replace("TABLE", name) for name in names(*ANALYSES[self.section].values())],
            lambda wildcards, path: path.stem in names(self.method(wildcards)),
        )

    def size(self, wildcards):
        analysis = self.entry(wildcards)
        return sizing.computing(extent(wildcards, analysis), analysis, self.method(wildcards).cost)

    def priority(self, wildcards):
        """The longest first, so that no core idles while it ends."""
        return self.size(wildcards).seconds
