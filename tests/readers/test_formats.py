"""Small files of each kind that programs write."""

import json
import zipfile

import anndata
import biom
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csc_matrix, csr_matrix

import ordiflow as of
from ordiflow.io.limits import LIMITS

COUNTS = {"s1": {"g1": 5, "g2": 0, "g3": 1}, "s2": {"g1": 2, "g2": 7, "g3": 0}}
SAMPLES = "sample|group\ns2|b\ns1|a\n"
LINEAGES = [
    ["k__Bacteria", "p__Firmicutes", "c__"],
    ["k__Bacteria", "p__Chloroflexi", "c__TK10"],
    ["Unassigned"],
]


def counts(study):
    return study.table.to_frame().to_dict("index")


def biom_table():
    taxa = [{"taxonomy": lineage} for lineage in LINEAGES]
    frame = pd.DataFrame(COUNTS)
    return biom.Table(frame.to_numpy(), frame.index, frame.columns, taxa, [{"ph": "4.5"}, {"ph": "7"}])


def biom_hdf5(path):
    with h5py.File(path, "w") as file:
        biom_table().to_hdf5(file, "test")
    return path


def artifact(path, kind, name, payload):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"uuid/provenance/artifacts/old/data/{name}", "not this one")
        archive.writestr("uuid/provenance/metadata.yaml", "type: Other\n")
        archive.writestr("uuid/metadata.yaml", f"uuid: uuid\ntype: {kind}\n")
        archive.writestr(f"uuid/data/{name}", payload)
        archive.writestr("../outside.txt", "never written")
    return path


@pytest.mark.parametrize("form", ["hdf5", "json", "dense json", "tsv"])
def test_biom(write, tmp_path, form):
    fields = json.loads(biom_table().to_json("test"))
    texts = {
        "json": json.dumps(fields),
        "dense json": json.dumps(fields | {"matrix_type": "dense", "data": [[5, 2], [0, 7], [1, 0]]}),
        "tsv": biom_table().to_tsv("taxonomy", "taxonomy", "; ".join),
    }
    study = of.read(biom_hdf5(tmp_path / "t.biom") if form == "hdf5" else write("t.biom", texts[form]))
    assert counts(study) == COUNTS
    assert study.ranks == ("Kingdom", "Phylum", "Class")
    assert study.features["Class"].isna().tolist() == [True, False, True]
    assert study.features.loc["g1", "Phylum"] == "Firmicutes"
    assert form == "tsv" or list(study.samples["ph"]) == [4.5, 7]


def test_qiime2_artifacts(tmp_path, monkeypatch):
    payload = biom_hdf5(tmp_path / "t.biom").read_bytes()
    table = artifact(tmp_path / "t.qza", "FeatureTable[Frequency]", "feature-table.biom", payload)
    tree = artifact(tmp_path / "p.qza", "Phylogeny[Rooted]", "tree.nwk", "(g1:1,g2:1,g3:1)root;")
    taxonomy = "Feature ID\tTaxon\tConfidence\ng1\td__Archaea; p__Halo\t0.9\n"
    taxa = artifact(tmp_path / "x.qza", "FeatureData[Taxonomy]", "taxonomy.tsv", taxonomy)
    matrix = artifact(
        tmp_path / "d.qza", "DistanceMatrix", "distance-matrix.tsv", "\ta\tb\na\t0\t2\nb\t2\t0\n"
    )
    before = set(tmp_path.parent.rglob("*"))
    study = of.read(table, features=taxa, tree=tree)
    assert counts(study) == COUNTS
    assert study.tree.rooted
    assert study.features.loc["g1", "Phylum"] == "Halo"
    assert list(of.read_distances(matrix).condensed()) == [2]
    assert set(tmp_path.parent.rglob("*")) == before
    with pytest.raises(of.InputError, match=r"p.qza: is a QIIME 2 Phylogeny\[Rooted\], but a FeatureTable"):
        of.read(tree)
    with pytest.raises(of.InputError, match=r"is a QIIME 2 PCoAResults\. Give"):
        of.read(artifact(tmp_path / "o.qza", "PCoAResults", "ordination.txt", ""))
    monkeypatch.setitem(LIMITS, "unpacked bytes", 1000)
    with pytest.raises(of.InputError, match="limit of 1,000 unpacked bytes"):
        of.read(table)


@pytest.mark.parametrize(
    ("lineage", "ranks"),
    [
        ("Root;k__Bacteria;p__Firmicutes;c__", {"Kingdom": "Bacteria", "Phylum": "Firmicutes"}),
        ("D_0__Bacteria;D_1__Firmicutes;__", {"Kingdom": "Bacteria", "Phylum": "Firmicutes"}),
        ("d__Bacteria; p__Firmicutes_A", {"Domain": "Bacteria", "Phylum": "Firmicutes_A"}),
        ("d:Bacteria,g:Bacillus", {"Domain": "Bacteria", "Genus": "Bacillus"}),
        (
            'Bacteria(100);"Firmicutes"(97);Firmicutes_unclassified(97);',
            {"Kingdom": "Bacteria", "Phylum": "Firmicutes"},
        ),
    ],
)
def test_lineages(read, lineage, ranks):
    study = read("id|g1|g2\ns1|1|2\n", features=f"OTU|Size|Taxonomy\ng1|9|{lineage}\ng2|3|\n")
    assert study.features.loc["g1", list(study.ranks)].to_dict() == ranks


def test_dada2(read):
    a, b = "ACGT" * 30, "ACGT" * 29 + "TTTT"
    table = f'"{a}"|"{b}"\n"s1_R1.fastq.gz"|5|0\n"s2_R1.fastq.gz"|2|7\n'
    taxa = f'"Kingdom" "Phylum"\n"{b}" "k__Fungi" NA\n"{a}" "k__Fungi" "p__Ascomycota"\n'
    study = read(table, SAMPLES, taxa)
    assert counts(study) == {"s1": {a: 5, b: 0}, "s2": {a: 2, b: 7}}
    assert study.ranks == ("Kingdom", "Phylum")
    assert list(study.features["Phylum"].dropna()) == ["Ascomycota"]
    assert read(table).table.shape == (2, 2)


@pytest.mark.parametrize("header", ["", "label|Group|numOtus|g1|g2|g3\n"])
def test_mothur_with_several_labels(read, header):
    shared = (
        "label|Group|numOtus|g1|g2|g3|g4|\nunique|s1|4|4|0|1|1|\nunique|s2|4|2|7|0|0|\n"
        f"{header}0.03|s1|3|5|0|1|\n0.03|s2|3|2|7|0|\n"
    )
    study = read(shared)
    assert counts(study) == COUNTS
    assert [finding.code for finding in study.findings] == ["label"]
    assert read(shared, label="unique").table.shape == (2, 4)
    with pytest.raises(of.InputError, match=r"no label '0\.05'"):
        read(shared, label="0.05")


CLADES = ["k__B", "k__B|g__X", "k__B|g__X|s__X_a", "k__B|g__X|s__X_a|t__SGB1", "k__B|g__X|s__X_b"]
SHARES = {"s1": [90, 90, 60, 60, 30], "s2": [100, 100, 100, 100, 0]}


@pytest.mark.parametrize("version", [2, 3, 4])
def test_metaphlan_merged(write, version):
    head = {
        2: "ID\ts1_profile\ts2_profile\n#SampleID\tMetaphlan2_Analysis\tMetaphlan2_Analysis\n"
        "unclassified\t10\t0\n",
        3: "#mpa_v30\nclade_name\tNCBI_tax_id\ts1_profile\ts2_profile\nUNKNOWN\t-1\t10\t0\n",
        4: "#mpa_vJan21\nclade_name\ts1_profile\ts2_profile\nUNCLASSIFIED\t10\t0\n",
    }[version]
    taxid = ["2\t", "2|5\t", "2|5|7\t", "2|5|7|\t", "2|5|8\t"] if version == 3 else [""] * 5
    rows = [f"{c}\t{t}{a}\t{b}\n" for c, t, a, b in zip(CLADES, taxid, *SHARES.values(), strict=True)]
    path = write("merged.txt", head + "".join(rows), raw=True)
    study = of.read(path, write("samples.tsv", SAMPLES))
    assert counts(study) == {"s1": {CLADES[2]: 60, CLADES[4]: 30}, "s2": {CLADES[2]: 100, CLADES[4]: 0}}
    assert list(study.features["Species"]) == ["X_a", "X_b"]
    assert list(study.samples.columns) == ["group"]
    assert sum(len(each.ids) for each in study.excluded) == 4
    assert of.read(path, rank="genus").table.dense().tolist() == [[90], [100]]


def test_metaphlan_profiles(write):
    head = "#mpa_v30\n#SampleID\tMetaphlan_Analysis\n"
    head += "#clade_name\tNCBI_tax_id\trelative_abundance\tadditional_species\n"
    paths = []
    for name, shares in SHARES.items():
        rows = [f"{clade}\t2\t{share}\n" for clade, share in zip(CLADES, shares, strict=True) if share]
        paths.append(write(f"{name}.txt", head + "".join(rows), raw=True))
    assert counts(of.read(paths))["s2"] == {CLADES[2]: 100, CLADES[4]: 0}


FEATURECOUNTS = (
    '# Program:featureCounts v2.0.6; Command:"featureCounts" "-o" "counts.txt"\n'
    "Geneid|Chr|Start|End|Strand|Length|{}|{}\n"
    "g1|1|10|90|+|81|5|2\ng2|1;1|5;70|9;99|-;-|35|0|7\ng3|X|1|50|+|50|1|0\n"
)


@pytest.mark.parametrize("path", ["/data/run/{}.bam", "{}_trimmed.sorted.bam", "star/{}/Aligned.out.bam"])
def test_featurecounts(read, path):
    study = read(FEATURECOUNTS.format(path.format("s1"), path.format("s2")), SAMPLES + "s10|c\ns|d\n")
    assert counts(study) == COUNTS
    assert list(study.features["Length"]) == [81, 35, 50]
    assert "/data" not in str(study.findings)


def test_featurecounts_without_metadata(read):
    assert counts(read(FEATURECOUNTS.format("bam/s1.bam", "bam/s2.bam"))) == COUNTS


@pytest.mark.parametrize("command", ['"--extraAttributes" "level,entrez_gene" "-o"', None])
def test_featurecounts_attributes_are_not_samples(read, command):
    lines = FEATURECOUNTS.format("s1.bam", "s2.bam").splitlines()
    extra = ["level|entrez_gene", "2|7157", "1|NA", "3|672"]
    rows = [
        "|".join([*row.split("|")[:6], more, *row.split("|")[6:]])
        for row, more in zip(lines[1:], extra, strict=True)
    ]
    study = read("\n".join([lines[0].replace('"-o"', command), *rows] if command else rows))
    assert counts(study) == COUNTS
    assert list(study.features["level"]) == [2, 1, 3]


@pytest.mark.parametrize("name", ["level", "gene_version", "rank"])
def test_featurecounts_asks_about_an_attribute_that_nothing_names(read, name):
    rows = [f"g{i}|1|1|9|+|9|{1 + i % 3}|{i}|{2 * i}|{i + 1}" for i in range(12)]
    text = "\n".join([f"Geneid|Chr|Start|End|Strand|Length|{name}|s1|s2|s3", *rows])
    with pytest.raises(of.InputError, match=rf"table.tsv: cannot tell.*`metadata: \[{name}\]`"):
        read(text)
    assert list(read(text, metadata=[name]).table.samples) == ["s1", "s2", "s3"]
    assert name in read(text, data=[name]).table.samples


def test_featurecounts_keeps_a_sample_with_another_sort_of_name(read):
    rows = [f"g{i}|1|1|9|+|9|{3 * i}|{i}|{2 * i}|{i + 1}" for i in range(12)]
    assert (
        "input" in read("\n".join(["Geneid|Chr|Start|End|Strand|Length|input|s1|s2|s3", *rows])).table.samples
    )


def test_counts_with_points_between_thousands(read):
    text = FEATURECOUNTS.format("s1.bam", "s2.bam").replace("|5|2", "|1.400|2")
    with pytest.raises(of.InputError, match=r"line 3: the mark in '1.400' may be"):
        read(text)
    assert counts(read(text, decimal=","))["s1"]["g1"] == 1400
    assert counts(read(text.replace("1.400", "1.40")))["s1"]["g1"] == 1.4


def test_two_files_never_take_one_name(read):
    with pytest.raises(of.InputError, match="has none of the sample ids"):
        read(FEATURECOUNTS.format("s1_L1.bam", "s1_L2.bam"), SAMPLES)


ONE_SAMPLE = {
    "{}.htseq.txt": "g1|{}\ng2|{}\ng3|{}\n__no_feature|900\n__ambiguous|3\n",
    "{}.counts": "g1|{}\ng2|{}\ng3|{}\nno_feature|900\nambiguous|3\n",
    "{}.tsv": "g1|A|{}\ng2|B|{}\ng3||{}\n__no_feature||900\n",
    "{}/quant.sf": "Name|Length|EffectiveLength|TPM|NumReads\ng1|9|8|.1|{}\ng2|9|8|.1|{}\ng3|9|8|.1|{}\n",
    "{}.txt": "gene|count\ng1|{}\ng2|{}\ng3|{}\n",
}


@pytest.mark.parametrize("samples", [None, SAMPLES])
@pytest.mark.parametrize("name", ONE_SAMPLE)
def test_a_file_for_each_sample(write, name, samples):
    paths = [write(name.format(key), ONE_SAMPLE[name].format(*row.values())) for key, row in COUNTS.items()]
    assert counts(of.read(paths, samples and write("samples.tsv", samples))) == COUNTS


def test_a_column_of_file_names_links_them(write):
    paths = [write("x.txt", "g1|5\ng2|0\ng3|1\n"), write("y.txt", "g3|0\ng1|2\ng2|7\n")]
    assert counts(of.read(paths, write("s.tsv", "label|file\ns2|y.txt\ns1|x.txt\n"))) == COUNTS


def test_a_file_that_is_cut_short_is_noticed(write):
    paths = [write("s1.txt", "g1|5\ng2|0\ng3|1\n"), write("s2.txt", "g1|2\ng2|7\n")]
    with pytest.raises(of.InputError, match=r"s2.txt: lacks 'g3'"):
        of.read(paths)
    assert counts(of.read(paths, missing="zero")) == COUNTS
    assert of.read(paths, missing="drop_features").excluded[0].ids == ("g3",)


@pytest.mark.parametrize(
    "text",
    [
        "|s1|s2\ng1|5|2\ng2|0|7\ng3|1|0\n__no_feature|90|80\n__too_low_aQual|1|1\n",
        "gene_id|gene_name|s1|s2\ng1|43160|5|2\ng2|B|0|7\ng3|B|1|0\n",
    ],
)
def test_merged_gene_counts(read, text):
    assert counts(read(text)) == COUNTS


def test_merged_htseq_needs_sample_names(read):
    with pytest.raises(of.InputError, match="Add a first line that names the columns"):
        read("A1BG|5|2\nTP53|0|7\n__no_feature|90|80\n")


def test_nf_core_sample_sheet_with_several_runs(read):
    sheet = "sample,fastq_1,group\ns1,a.fq,a\ns1,b.fq,a\ns2,c.fq,b\n"
    assert read("id|s1|s2\ng1|1|2\ng2|3|0\n", sheet).samples.to_dict("list") == {"group": ["a", "b"]}


@pytest.mark.parametrize("matrix", [np.array, csr_matrix, csc_matrix])
def test_h5ad(tmp_path, matrix):
    frame = pd.DataFrame(COUNTS).T
    obs = pd.DataFrame({"cluster": pd.Categorical([2, 10]), "reads": [6.5, np.nan]}, index=frame.index)
    data = anndata.AnnData(matrix(np.log1p(frame.to_numpy())), obs, pd.DataFrame(index=frame.columns))
    data.layers["counts"] = matrix(frame.to_numpy())
    data.raw = data
    data.write_h5ad(path := tmp_path / "cells.h5ad")
    study = of.read(path)
    np.testing.assert_array_equal(study.table.values, np.log1p(frame))
    assert list(study.samples["cluster"].cat.categories) == ["2", "10"]
    assert study.samples["reads"].isna().tolist() == [False, True]
    assert "'counts'" in study.findings[0].message
    assert counts(of.read(path, layer="counts")) == COUNTS
    assert counts(of.read(path, layer="raw")) == counts(study)
    with pytest.raises(of.InputError, match="Did you mean 'counts'"):
        of.read(path, layer="count")


@pytest.mark.parametrize("is_sparse", [False, True])
def test_h5ad_from_before_anndata_0_7(tmp_path, is_sparse):
    frame = pd.DataFrame(COUNTS).T
    with h5py.File(path := tmp_path / "old.h5ad", "w") as file:
        file["obs"] = np.array([("s1", 1), ("s2", 0)], dtype=[("index", "S2"), ("kind", "i1")])
        file["uns/kind_categories"] = np.array(["B", "T"], dtype="S1")
        for prefix, values in ("", np.log1p(frame)), ("raw.", frame):
            file[f"{prefix}var"] = np.array([(name,) for name in frame], dtype=[("index", "S2")])
            if not is_sparse:
                file[f"{prefix}X"] = values.to_numpy()
                continue
            group, matrix = file.create_group(f"{prefix}X"), csr_matrix(values)
            group.attrs.update(h5sparse_format="csr", h5sparse_shape=matrix.shape)
            group.update(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr)
    study = of.read(path, layer="raw")
    assert counts(study) == COUNTS
    assert list(study.samples["kind"]) == ["T", "B"]
    np.testing.assert_array_equal(of.read(path).table.values, np.log1p(frame))


def test_h5ad_with_one_layer_and_no_x(tmp_path):
    frame = pd.DataFrame(COUNTS).T
    obs = pd.DataFrame({"n": pd.array([1, None]), "ok": pd.array([True, None])}, index=frame.index)
    data = anndata.AnnData(None, obs, pd.DataFrame(index=frame.columns), layers={"counts": frame.to_numpy()})
    data.write_h5ad(path := tmp_path / "cells.h5ad")
    assert counts(of.read(path)) == COUNTS


LONG = """n,plot,soil,species,cover
1,1,clay,Poa,2
2,1,clay,NA,1
3,1,clay,Poa,3
4,01,sand,Poa,4
5,01,sand,,9
"""


def test_long_tables(read):
    study = read(LONG, long={"sample": "plot", "feature": "species", "value": "cover"})
    assert counts(study) == {"1": {"Poa": 5, "NA": 1}, "01": {"Poa": 4, "NA": 0}}
    assert study.samples.to_dict("list") == {"soil": ["clay", "sand"]}
    assert study.excluded[0].reason == "1 of the 5 rows have no species"
    counted = read(LONG, long={"sample": "plot", "feature": "species"})
    assert counts(counted) == {"1": {"Poa": 2, "NA": 1}, "01": {"Poa": 1, "NA": 0}}
    with pytest.raises(of.InputError, match=r"duplicate.*`long:`"):
        read(LONG, id="plot", samples_in="rows")


def test_totals_and_slips_in_long_tables(read):
    text = LONG + "6,1,clay,Total,6\n7,1,clay,poa,1\n"
    study = read(text, long={"sample": "plot", "feature": "species", "value": "cover"})
    assert list(study.table.features) == ["Poa", "NA", "poa"]
    assert study.findings[0].subjects == ("Poa", "poa")


def test_species_in_several_layers(read):
    table = "name;layer;s1;s2\nAcer;t;1;0\nAcer;h;0,5;2\nPoa;h;0;3\nCarex;h;4;4\n"
    study = read(table, SAMPLES, "name|family\nAcer|Sapindaceae\n")
    assert list(study.table.features) == ["Acer (t)", "Acer (h)", "Poa", "Carex"]
    assert not any("layer" in finding.message.lower() for finding in study.findings if finding.kind == "data")
    assert study.features["family"].notna().tolist() == [True, True, False, False]


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_h5ad_whose_gene_symbols_repeat(tmp_path):
    genes = pd.DataFrame({"gene_ids": ["E1", "E2"]}, index=["TBCE", "TBCE"])
    anndata.AnnData(np.eye(2), pd.DataFrame(index=["a", "b"]), genes).write_h5ad(tmp_path / "t.h5ad")
    assert of.read(tmp_path / "t.h5ad").features["gene_name"].to_dict() == {"E1": "TBCE", "E2": "TBCE"}
