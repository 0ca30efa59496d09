rule distance:
    """Compute one distance matrix, or read it from a file."""
    input:
        jobs.inputs("distance"),
    output:
        store="results/{study}/.work/distance/{name}.store",
        result="results/{study}/distances/{name}/result.json",
    log:
        "results/{study}/logs/distance/{name}.log",
    params:
        key=jobs.key("distance"),
    threads: jobs.threads("distance")
    resources:
        **jobs.resources("distance"),
    shell:
        jobs.command("distance", "study", "name")
