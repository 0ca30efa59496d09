# `sources` are the table, distances, ordinations or file that an analysis names. `uses` are what else its
# method asks for: the metadata, the tree, the table behind a distance.

# The rules `distance`, `ordination`, `test` and so on differ only in their section of the config.
for section in ANALYSES:
    kind, singular = Kind(section), section.removesuffix("s")
    work, folder = f"results/{{study}}/.work/{singular}/{{name}}", f"results/{{study}}/{section}/{{name}}"

    rule:
        """Compute one analysis, as its row of the catalogue says."""
        name:
            singular
        input:
            sources=kind.sources,
            uses=kind.uses,
            checked=CHECKED,
        output:
            record=record(f"{work}.json"),
            store=f"{work}.store",
            result=f"{folder}/result.json",
            tables=kind.tables(f"{folder}/TABLE.tsv"),
        log:
            f"results/{{study}}/logs/{singular}/{{name}}.log",
        params:
            settings=kind.settings,
            kind=singular,  # the command is read again when the job runs, long after this loop
        threads: threads_of(kind.size)
        priority: kind.priority
        resources:
            **doubling(kind.size),
        shell:
            script("{params.kind}", "{wildcards.study}", "{wildcards.name}", file="analysis")
