if jobs.is_module:

    checkpoint inputs:
        """Let the rules of the enclosing workflow make the input files before they are checked."""
        input:
            jobs.input_files,
        output:
            touch("results/.work/inputs"),
        localrule: True

    jobs.wait_for_inputs = lambda: checkpoints.inputs.get()


rule prepare:
    """Read and clean a study."""
    input:
        jobs.inputs("prepare"),
    output:
        store="results/{study}/.work/prepare.store",
        table="results/{study}/clean/table.tsv.gz",
        samples="results/{study}/clean/samples.tsv",
    log:
        "results/{study}/logs/prepare.log",
    params:
        key=jobs.key("prepare"),
    threads: jobs.threads("prepare")
    resources:
        **jobs.resources("prepare"),
    shell:
        jobs.command("prepare", "study")


rule table:
    """Make a named table from the cleaned one."""
    input:
        jobs.inputs("table"),
    output:
        store="results/{study}/.work/table/{name}.store",
        table="results/{study}/tables/{name}/table.tsv.gz",
    log:
        "results/{study}/logs/table/{name}.log",
    params:
        key=jobs.key("table"),
    threads: jobs.threads("table")
    resources:
        **jobs.resources("table"),
    shell:
        jobs.command("table", "study", "name")
