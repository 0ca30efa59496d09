rule test:
    """Run one permutation test."""
    input:
        jobs.inputs("test"),
    output:
        store="results/{study}/.work/test/{name}.store",
        result="results/{study}/tests/{name}/result.tsv",
    log:
        "results/{study}/logs/test/{name}.log",
    params:
        key=jobs.key("test"),
    threads: jobs.threads("test")
    resources:
        **jobs.resources("test"),
    shell:
        jobs.command("test", "study", "name")


rule audit:
    """Audit a study's design and labels."""
    input:
        jobs.inputs("audit"),
    output:
        store="results/{study}/.work/audit.store",
    log:
        "results/{study}/logs/audit.log",
    params:
        key=jobs.key("audit"),
    threads: jobs.threads("audit")
    resources:
        **jobs.resources("audit"),
    shell:
        jobs.command("audit", "study")
