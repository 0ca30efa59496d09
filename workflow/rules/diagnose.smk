rule axes:
    """Say how many axes of an ordination to read, and how far to trust them."""
    input:
        jobs.inputs("axes"),
    output:
        store="results/{study}/.work/axes/{name}.store",
        retention="results/{study}/diagnostics/{name}/retention.tsv",
        result="results/{study}/diagnostics/{name}/result.json",
    log:
        "results/{study}/logs/axes/{name}.log",
    params:
        key=jobs.key("axes"),
    threads: jobs.threads("axes")
    resources:
        **jobs.resources("axes"),
    shell:
        jobs.command("axes", "study", "name")


rule outliers:
    """Name the samples that stand apart in an ordination."""
    input:
        jobs.inputs("outliers"),
    output:
        store="results/{study}/.work/outliers/{name}.store",
        outliers="results/{study}/diagnostics/{name}/outliers.tsv",
    log:
        "results/{study}/logs/outliers/{name}.log",
    params:
        key=jobs.key("outliers"),
    threads: jobs.threads("outliers")
    resources:
        **jobs.resources("outliers"),
    localrule: True
    shell:
        jobs.command("outliers", "study", "name")
