ordinations = Kind("ordinations")
ON_OUTLIERS = ("outlier_axes", "within")


def diagnostics_settings(wildcards, on_outliers):
    own = needs.own_settings(study(wildcards), "ordinations", wildcards.name, ["design"])
    asked = study(wildcards)["diagnostics"]
    own["diagnostics"] = {key: asked[key] for key in asked if (key in ON_OUTLIERS) == on_outliers}
    return Params(study=own, **project.only("seed"))


rule axes:
    """Say how many axes of an ordination to read, and how far to trust them."""
    input:
        ordination="results/{study}/.work/ordination/{name}.store",
        fitted_on=lambda w: needs.fitted_on(w.study, study(w), ordinations.entry(w)),
        table="results/{study}/.work/prepare/table.store",
        samples="results/{study}/.work/prepare/samples.store",
    output:
        record=record("results/{study}/.work/axes/{name}.json"),
        store="results/{study}/.work/axes/{name}.store",
        result="results/{study}/diagnostics/{name}/result.json",
        retention="results/{study}/diagnostics/{name}/retention.tsv",
        loadings=optional("results/{study}/diagnostics/{name}/loadings.tsv"),
        associations=optional("results/{study}/diagnostics/{name}/associations.tsv"),
    log:
        "results/{study}/logs/axes/{name}.log",
    params:
        settings=lambda wildcards: diagnostics_settings(wildcards, on_outliers=False),
    threads: threads_of(ordinations.size)
    resources:
        **doubling(ordinations.size),
    shell:
        script("axes", "{wildcards.study}", "{wildcards.name}")


rule outliers:
    """Name the samples that stand apart in an ordination."""
    input:
        ordination="results/{study}/.work/ordination/{name}.store",
        fitted_on=lambda w: needs.fitted_on(w.study, study(w), ordinations.entry(w)),
        axes="results/{study}/.work/axes/{name}.store",
        samples="results/{study}/.work/prepare/samples.store",
    output:
        record=record("results/{study}/.work/outliers/{name}.json"),
        store="results/{study}/.work/outliers/{name}.store",
        outliers="results/{study}/diagnostics/{name}/outliers.tsv",
    log:
        "results/{study}/logs/outliers/{name}.log",
    params:
        settings=lambda wildcards: diagnostics_settings(wildcards, on_outliers=True),
    threads: threads_of(ordinations.size)
    resources:
        **doubling(ordinations.size),
    shell:
        script("outliers", "{wildcards.study}", "{wildcards.name}")


def audit_size(wildcards):
    return sizing.computing(extent(wildcards), {}, Cost(matrices=0.5))


rule audit:
    """Audit a study's design and labels."""
    input:
        source=lambda w: needs.sources(w.study, audit_source(study(w))),
        samples="results/{study}/.work/prepare/samples.store",
        tests=lambda w: [f"results/{w.study}/.work/test/{name}.store" for name in study(w)["tests"]],
        checked=CHECKED,
    output:
        record=record("results/{study}/.work/audit.json"),
        store="results/{study}/.work/audit.store",
        terms="results/{study}/audit/terms.tsv",
    log:
        "results/{study}/logs/audit.log",
    params:
        settings=lambda w: Params(study={}, source=audit_source(study(w)), tests=list(study(w)["tests"])),
    threads: threads_of(audit_size)
    resources:
        **doubling(audit_size),
    shell:
        script("audit", "{wildcards.study}")
