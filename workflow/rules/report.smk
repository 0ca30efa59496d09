LOOK = project.only("theme", "logo")
HAS_PRIMER = project.config["primer"]
COMPARED = "|".join(map(re.escape, project.comparisons()))
REPORTED = "|".join(filter(None, [STUDY, COMPARED, HAS_PRIMER and PRIMER]))


def analyses(wildcards):
    rules = [(section[:-1], section) for section in ANALYSES]
    rules += [("axes", "ordinations"), ("outliers", "ordinations")]
    settings = study(wildcards)
    return [JobId(rule, wildcards.study, name).store for rule, section in rules for name in settings[section]]


def summary_settings(wildcards):
    origin = {
        "config_name": project.text.name,
        "project": {key: value for key, value in project.config.items() if key != "studies"},
        "written": project.text.data["studies"][part(wildcards).key],
        "level": part(wildcards).level,
        "is_alone": len(STUDIES) == 1 and len(project.parts()) == 1,
    }
    return Params(study=study(wildcards), origin=origin)


def figures_size(wildcards):
    return sizing.drawing(extent(wildcards))


def as_figure(path):
    """A figure's name comes from the results, so its job's record lists it."""
    if not path.endswith(".svg"):
        return path
    _, name, _, kind, *rest = Path(path).with_suffix("").parts
    return report(path, category=name, subcategory=kind, labels={"figure": ": ".join(rest)})


rule summary:
    """Gather a study's results and findings."""
    input:
        tables=lambda w: all_tables(w.study, study(w)),
        analyses=analyses,
        audit="results/{study}/.work/audit.store",
        notes=lambda w: users_files([study(w).get("notes")]),
        cited=lambda w: users_files([*data_files(study(w)), *distance_files(study(w))]),
        checked=CHECKED,
    output:
        record=record("results/{study}/.work/summary.json"),
        store="results/{study}/.work/summary.store",
        summary="results/{study}/summary.json",
        excluded="results/{study}/excluded.tsv",
    log:
        "results/{study}/logs/summary.log",
    params:
        settings=summary_settings,
    resources:
        **doubling(audit_size),
    localrule: True
    shell:
        script("summary", "{wildcards.study}")


rule figures:
    """Compose a study's report, and draw its figures."""
    input:
        "results/{study}/.work/summary.store",
    output:
        record=record("results/{study}/.work/figures.json", marking=as_figure),
        draft="results/{study}/.work/draft.store",
        thumbnail="results/{study}/.work/thumbnail.png",
    log:
        "results/{study}/logs/figures.log",
    params:
        settings=Params(),
    resources:
        **doubling(figures_size),
    shell:
        script("figures", "{wildcards.study}")


rule paper_figure:
    """Draw one of the config's `figures`, at its size on paper."""
    input:
        "results/{study}/.work/summary.store",
    output:
        record=record("results/{study}/.work/paper_figure/{name}.json"),
        svg=report(
            "results/{study}/figures/custom/{name}/figure.svg",
            category="{study}",
            subcategory="for the paper",
            labels={"figure": "{name}"},
        ),
        pdf="results/{study}/figures/custom/{name}/figure.pdf",
        png="results/{study}/figures/custom/{name}/figure.png",
        data="results/{study}/figures/custom/{name}/figure.tsv",
        caption="results/{study}/figures/custom/{name}/caption.txt",
    log:
        "results/{study}/logs/paper_figure/{name}.log",
    params:
        settings=lambda wildcards: Params(key=part(wildcards).key),
    resources:
        **doubling(figures_size),
    shell:
        script("paper_figure", "{wildcards.study}", "{wildcards.name}")


def compared(wildcards):
    return parts(project.comparisons()[wildcards.study])


def comparison_settings(wildcards):
    key = project.comparisons()[wildcards.study]
    return Params(
        title=STUDIES[key].get("title", key),
        levels=[each.level for each in compared(wildcards).values()],
        is_reported=bool(project.config["formats"]),
    )


def comparison_size(wildcards):
    return max(sizing.drawing(table_file(name, CLEANED, "extent.txt")) for name in compared(wildcards))


if COMPARED:
    DRAWN = ["results/{study}/.work/draft.store", "results/{study}/.work/thumbnail.png"]

    rule comparison:
        """Set the tests of a split study's levels side by side."""
        input:
            lambda wildcards: [f"results/{name}/.work/summary.store" for name in compared(wildcards)],
        output:
            record=record("results/{study}/.work/comparison.json", marking=as_figure),
            tests=kept("results/{study}/tests.tsv"),
            drawn=DRAWN if project.config["formats"] else [],
        log:
            "results/{study}/logs/comparison.log",
        params:
            settings=comparison_settings,
        wildcard_constraints:
            study=COMPARED,
        resources:
            **doubling(comparison_size),
        shell:
            script("comparison", "{wildcards.study}")


if HAS_PRIMER:

    rule primer:
        """Compose the primer, and draw its figures."""
        output:
            record=record("results/primer/.work/primer.json", marking=as_figure),
            draft="results/primer/.work/draft.store",
            thumbnail="results/primer/.work/thumbnail.png",
        log:
            "results/primer/logs/primer.log",
        params:
            settings=Params(),
        localrule: True
        shell:
            script("primer", PRIMER)


# The rules `html` and `pdf`. HTML alone has a theme, and each links the other.
for suffix, look in {"html": LOOK, "pdf": project.only("logo")}.items():
    rendered = f"results/{{study}}/report.{suffix}"

    rule:
        """Render a report."""
        name:
            suffix
        input:
            draft="results/{study}/.work/draft.store",
            look=users_files(look_files(look, project.folder)),
        output:
            record=record(f"results/{{study}}/.work/{suffix}.json"),
            report=kept(report(rendered, category="{study}", labels={"report": suffix.upper()})),
        log:
            f"results/{{study}}/logs/{suffix}.log",
        params:
            settings=Params(look, **project.only("formats")),
            suffix=suffix,
        wildcard_constraints:
            study=REPORTED,
        localrule: True
        shell:
            script("{params.suffix}", "{wildcards.study}", file="render")


rule index:
    """Write the page that links the reports, and delete the files of analyses that the config has lost."""
    input:
        finished=finished_files,
        look=users_files(look_files(LOOK, project.folder)),
    output:
        record=record("results/.work/index.json"),
        pages=kept(["results/index.html", "results/recheck.R"] if project.config["formats"] else []),
    log:
        "results/.work/index.log",
    params:
        settings=lambda _: Params(
            LOOK,
            site=project.site(),
            # A changed list of analyses need not change any input.
            studies={name: each.settings for name, each in project.parts().items()},
        ),
    localrule: True
    shell:
        script("index")
