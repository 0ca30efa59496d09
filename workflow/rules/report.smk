rule summary:
    """Gather a study's results and findings."""
    input:
        jobs.inputs("summary"),
    output:
        store="results/{study}/.work/summary.store",
        summary="results/{study}/summary.json",
        excluded="results/{study}/excluded.tsv",
    log:
        "results/{study}/logs/summary.log",
    params:
        key=jobs.key("summary"),
    threads: jobs.threads("summary")
    resources:
        **jobs.resources("summary"),
    localrule: True
    shell:
        jobs.command("summary", "study")


rule figures:
    """Compose a study's report, and draw its figures."""
    input:
        jobs.inputs("figures"),
    output:
        store="results/{study}/.work/figures.store",
    log:
        "results/{study}/logs/figures.log",
    params:
        key=jobs.key("figures"),
    threads: jobs.threads("figures")
    resources:
        **jobs.resources("figures"),
    shell:
        jobs.command("figures", "study")


rule primer:
    """Compose the primer, and draw its figures."""
    input:
        jobs.inputs("primer"),
    output:
        store="results/{study}/.work/primer.store",
    log:
        "results/{study}/logs/primer.log",
    params:
        key=jobs.key("primer"),
    threads: jobs.threads("primer")
    resources:
        **jobs.resources("primer"),
    localrule: True
    shell:
        jobs.command("primer", "study")


# Snakemake deletes a job's outputs before it runs. The reports are not listed as outputs, so that the last
# good one stays until a new one takes its place.
rule html:
    """Render report.html."""
    input:
        jobs.inputs("html"),
    output:
        store="results/{study}/.work/html.store",
    log:
        "results/{study}/logs/html.log",
    params:
        key=jobs.key("html"),
    threads: jobs.threads("html")
    resources:
        **jobs.resources("html"),
    localrule: True
    shell:
        jobs.command("html", "study")


rule pdf:
    """Render report.pdf."""
    input:
        jobs.inputs("pdf"),
    output:
        store="results/{study}/.work/pdf.store",
    log:
        "results/{study}/logs/pdf.log",
    params:
        key=jobs.key("pdf"),
    threads: jobs.threads("pdf")
    resources:
        **jobs.resources("pdf"),
    localrule: True
    shell:
        jobs.command("pdf", "study")


rule result_file:
    """Let a file that is not its job's listed output be asked for by its path."""
    input:
        jobs.maker,
    output:
        update("results/{file}"),
    wildcard_constraints:
        file=r"index\.html|[^/]+/(report\.(html|pdf)|(ordinations|distances)/[^/]+/(axes|features|distances)\.tsv)",
    localrule: True
    shell:
        "touch -c {output:q}"


rule index:
    """Tidy up, and write results/index.html."""
    input:
        jobs.inputs("index"),
    output:
        store="results/.work/index.store",
    log:
        "results/.work/index.log",
    params:
        key=jobs.key("index"),
    threads: jobs.threads("index")
    resources:
        **jobs.resources("index"),
    localrule: True
    shell:
        jobs.command("index")
