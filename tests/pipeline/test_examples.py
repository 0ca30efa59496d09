import shutil

import pandas as pd
import pytest
from projects import Project
from reference import ROOT, SHARED, assert_close, assert_same_axes, expected, matrix, needs_shared


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("example"))
    shutil.copytree(ROOT / "data", project.path / "data")
    (project.path / "config.yaml").write_text("formats: []\n" + (ROOT / "config.yaml").read_text())
    project.run()
    return project


def test_students_first_axis_is_size_and_the_second_opposes_analysis_and_english(example):
    reference = expected("deug")["prcomp(x, scale.=TRUE)"]
    assert_same_axes(example.table("students/ordinations/pca/samples.tsv"), matrix(reference["x"]))
    loadings = example.table("students/ordinations/pca/features.tsv")
    assert abs((loadings.PC1 / loadings.PC1.abs()).sum()) == 9
    assert loadings.PC2["Analysis"] * loadings.PC2["English"] < 0


def test_rnaseq_keeps_82_genes(example):
    reference = expected("marioni")["dudi.coa(genes over 1000 reads in 2+ samples)"]
    assert example.json("rnaseq/summary.json")["clean"]["features"] == 82
    assert_same_axes(example.table("rnaseq/ordinations/ca/samples.tsv"), matrix(reference["samples_li"]))


def test_tissues_are_centred_in_three_ways(example):
    bladder = expected("bladder")
    assert_same_axes(
        example.table("tissues/ordinations/by_gene/samples.tsv"),
        matrix(bladder["prcomp(samples by probes)"]["x"]),
    )
    for name, key in ("by_sample", "svd(each sample centred)$d"), ("uncentred", "svd(uncentred)$d"):
        assert_close(
            example.table(f"tissues/ordinations/{name}/axes.tsv").eigenvalue,
            pd.Series(bladder[key]) ** 2 / 56,
        )


def test_microbiome_keeps_182_taxa_and_lists_the_rest(example):
    reference = expected("globalpatterns")["top200_top5_phyla"]
    assert set(example.table("microbiome/clean/table.tsv.gz").columns) == set(map(str, reference["taxa"]))
    assert len(example.table("microbiome/excluded.tsv")) == 19216 - 182
    eigenvalues = example.table("microbiome/ordinations/unifrac/axes.tsv").eigenvalue
    assert_close(eigenvalues[:10], reference["cmdscale(weighted_normalized)$eig"][:10])


def test_the_meadows_have_a_figure_for_the_paper(example):
    folder = example.path / "results/meadows/figures/custom/triplot"
    assert {file.suffix for file in folder.iterdir()} == {".svg", ".pdf", ".png", ".tsv", ".txt"}
    drawn = pd.read_csv(folder / "figure.tsv", sep="\t", dtype={"id": str}).query("kind == 'sample'")
    clusters = example.table("meadows/clusterings/upgma/labels.tsv").cluster
    assert list(drawn["upgma"]) == list(clusters[drawn["id"]])


def test_the_river_gives_the_published_model_and_fractions(example):
    assert list(example.table("river/excluded.tsv").index.astype(str)) == ["8"]
    found = example.json("river/ordinations/rda/result.json")
    assert found["selected"] == ["alt", "oxy", "bdo"]
    assert found["adjusted_r2"] == pytest.approx(0.5401552, abs=5e-8)
    fractions = example.table("river/tests/shares/fractions.tsv").adjusted_r2
    published = {"habitat": 0.1498734, "habitat&space": 0.3902818, "space": 0.0294127}
    assert fractions[list(published)].to_dict() == pytest.approx(published, abs=5e-8)
    codes = {(each["code"], each["analysis"]) for each in example.json("river/summary.json")["findings"]}
    assert {("spatial_autocorrelation", "rda"), ("tested_after_selection", "shares")} <= codes


def test_the_river_has_its_clusters_on_the_triplot_and_the_map(example):
    clusters = example.table("river/clusterings/ward/labels.tsv").cluster.rename(str)
    triplot, zones = (
        pd.read_csv(example.path / f"results/river/figures/custom/{name}/figure.tsv", sep="\t", dtype=str)
        for name in ("triplot", "zones")
    )
    for drawn in triplot.query("kind == 'sample'").set_index("label"), zones.set_index("sample"):
        assert drawn["ward"].dropna().astype(float).to_dict() == clusters.to_dict()
    assert example.table("river/tests/indicators/features.tsv").loc["Satr", "q"] < 0.05


def test_the_ditches_open_with_their_response_curves(example):
    assert example.json("ditches/ordinations/curves/result.json")["p"] < 0.05
    curves = example.table("ditches/ordinations/curves/curves.tsv").reset_index()
    assert tuple(curves.loc[curves.PRC1.idxmin(), ["time", "treatment"]]) == ("w4", 44)


def test_no_example_has_a_mislabelled_sample(example):
    for study in "students", "rnaseq", "tissues", "microbiome", "meadows", "river", "ditches":
        codes = {finding["code"] for finding in example.json(f"{study}/summary.json")["findings"]}
        assert "possible_mislabel" not in codes, study


@needs_shared
def test_the_parathyroid_config_reproduces_ade4(tmp_path):
    (tmp_path / "parathyroid").symlink_to(SHARED / "datasets" / "parathyroid")
    shutil.copy(ROOT / "examples" / "parathyroid.yaml", tmp_path / "config.yaml")
    project = Project(tmp_path)
    project.run()
    for name, call in {
        "five_genes": "dudi.coa(CASR, VDR, JUN, CALR, ORAI2)",
        "high_counts": "dudi.coa(genes over 1000 reads in 2+ samples)",
    }.items():
        reference, place = expected("parathyroid")[call], f"parathyroid/ordinations/{name}"
        assert len(project.table(f"{place}/features.tsv")) == reference["features"]
        assert_close(project.table(f"{place}/axes.tsv").eigenvalue, reference["eig"])
        assert_same_axes(project.table(f"{place}/samples.tsv"), matrix(reference["samples_li"]))
        assert (
            "ORAI2" in (tmp_path / f"results/parathyroid/figures/ordinations/{name}/biplot.svg").read_text()
        )


@needs_shared
@pytest.mark.slow
def test_the_airway_figures_come_from_their_config(tmp_path):
    (tmp_path / "airway").symlink_to(SHARED / "papers" / "airway")
    (tmp_path / "config.yaml").write_text("formats: []\n" + (ROOT / "examples" / "airway.yaml").read_text())
    project = Project(tmp_path)
    project.run()
    drawn = project.table("airway/figures/custom/pca/figure.tsv").set_index("id", append=True)
    assert drawn.loc["A", "PC1"].corr(drawn.loc["B", "PC1"]) > 0.9
    assert drawn["label"].notna().all()
    assert len(project.table("airway/figures/custom/distances/figure.tsv")) == 8

    project.edit("table: adjusted}", "table: adjusted, plot: {flip: 1}}")
    project.edit("      distances:\n        width", "      heat:\n        width")
    assert not [job for job in project.rerun() if "ordination" in job or "test" in job]
    assert sorted(path.name for path in tmp_path.glob("results/airway/figures/custom/*")) == ["heat", "pca"]
