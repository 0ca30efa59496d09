rule clustering:
    """Cluster the samples in one way."""
    input:
        jobs.inputs("clustering"),
    output:
        store="results/{study}/.work/clustering/{name}.store",
        labels="results/{study}/clusterings/{name}/labels.tsv",
        validity="results/{study}/clusterings/{name}/validity.tsv",
        result="results/{study}/clusterings/{name}/result.json",
    log:
        "results/{study}/logs/clustering/{name}.log",
    params:
        key=jobs.key("clustering"),
    threads: jobs.threads("clustering")
    resources:
        **jobs.resources("clustering"),
    shell:
        jobs.command("clustering", "study", "name")
