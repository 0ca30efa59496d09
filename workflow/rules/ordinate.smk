rule ordination:
    """Fit one ordination."""
    input:
        jobs.inputs("ordination"),
    output:
        store="results/{study}/.work/ordination/{name}.store",
        samples="results/{study}/ordinations/{name}/samples.tsv",
        result="results/{study}/ordinations/{name}/result.json",
    log:
        "results/{study}/logs/ordination/{name}.log",
    params:
        key=jobs.key("ordination"),
    threads: jobs.threads("ordination")
    resources:
        **jobs.resources("ordination"),
    shell:
        jobs.command("ordination", "study", "name")
