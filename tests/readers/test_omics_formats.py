"""HUMAnN, Bracken, MetaPhlAn and MaxQuant, whose files hold more numbers than are data."""

import numpy as np
import pandas as pd
import pytest
from reference import DATA, SHARED, needs_shared

import ordiflow as of

FAULTS = DATA / "faults"
SAMPLES = "sample|group\ns2|b\ns1|a\n"


def values(study):
    return study.table.to_frame().to_dict("index")


def left_out(study):
    return {each.reason: set(each.ids) for each in study.excluded}


def group_test(study, transform=()):
    distances = of.distance(study.table, "bray", transform=transform)
    return of.permanova(distances, study.samples, "group", permutations=9).table.iloc[0]


@pytest.fixture
def tabs(write):
    """Write a file whose bars are bars, with two spaces for a tab."""
    return lambda name, text: write(name, text.replace("  ", "\t"), raw=True)


def test_humann_counts_each_pathway_once():
    study = of.read(FAULTS / "humann/table.tsv", FAULTS / "humann/samples.tsv")
    assert study.table.shape == (8, 12)
    assert sum(len(each.ids) for each in study.excluded) == 20
    assert group_test(study, "relative")["statistic"] == pytest.approx(5.3311, abs=5e-5)


FUNCTIONS = (
    "UNMAPPED  90  80\nUNGROUPED: x  7  6\nUNGROUPED: x|unclassified  7  6\n"
    "K1: kinase  5  2\nK1: kinase|g__A.s__A_b  3  2\nK1: kinase|unclassified  2  0\nK2  0  7\n"
)
TOTALS = {"s1": {"K1: kinase": 5, "K2": 0}, "s2": {"K1: kinase": 2, "K2": 7}}


@pytest.mark.parametrize(
    "text",
    [
        "# Gene Family  s1_Abundance-RPKs  s2_Abundance-RPKs\n" + FUNCTIONS,
        "# Pathway  s1_Abundance-CPM  s2_Abundance-CPM\nK1: kinase  5  2\nK2  0  7\n",
        "# Gene Family HUMAnN v4.0.0.alpha.1 Adjusted CPMs  s1  s2\n"
        + FUNCTIONS.replace("UNMAPPED", "READS_UNMAPPED").replace("g__A.s__A_b", "s__A_b.t__SGB1"),
        "function  s1_Abundance  s2_Abundance\n" + FUNCTIONS,
        "id  UNMAPPED  K1: kinase  K1: kinase|g__A.s__A_b  K2\ns1  9  5  3  0\ns2  9  2  2  7\n",
    ],
)
def test_humann_relatives(write, tabs, text):
    path = tabs("table.tsv", text)
    assert values(of.read(path, write("samples.tsv", SAMPLES))) == TOTALS
    assert text.startswith("id") or values(of.read(path)) == TOTALS


def test_humann_file_for_each_sample(write, tabs):
    paths = [
        tabs("a.tsv", "# Pathway  s1_clean_Abundance\nUNMAPPED  9\nP1  5\nP1|unclassified  4\n"),
        tabs("b.tsv", "# Pathway  s2_clean_Abundance\nUNMAPPED  9\nUNINTEGRATED  1\n"),
    ]
    assert values(of.read(paths, write("samples.tsv", SAMPLES))) == {"s1": {"P1": 5}, "s2": {"P1": 0}}


@pytest.mark.parametrize("place", [0, 2, 4])
def test_humann_rows_of_metadata_are_no_functions(write, place):
    def table(name):
        rows = [f"PWY-{i}: making {i}|{i + 1.5}|{7.25 * i + 2}|{3.5 + i * i}" for i in range(4)]
        rows.insert(place, f"{name}|34|51|29")
        return write("t.tsv", "\n".join(["# Pathway|s1|s2|s3", *rows]))

    study = of.read(table("age"))
    assert list(study.samples["age"]) == [34, 51, 29]
    assert study.table.shape == (3, 4)
    with pytest.raises(of.InputError, match=r"t.tsv: cannot tell.*`metadata: \[CRP\]`"):
        of.read(table("CRP"))


def test_humann_strata_alone_are_features(tabs):
    path = tabs("t.tsv", "# Pathway  s1  s2\nUNINTEGRATED|unclassified  9  9\nP|g__A.s__A_b  1  2\n")
    assert list(of.read(path).table.features) == ["P|g__A.s__A_b"]


def test_metadata_may_keep_the_programs_headings(write, tabs):
    path = tabs("t.tsv", "# Pathway  s1_Abundance  s2_Abundance\n" + FUNCTIONS)
    study = of.read(path, write("s.tsv", "id|group\ns1_Abundance|a\ns2_Abundance|b\n"))
    assert list(study.samples["group"]) == ["a", "b"]


@pytest.mark.parametrize("samples", [None, FAULTS / "bracken/samples.tsv"])
def test_combined_bracken(samples):
    study = of.read(FAULTS / "bracken/table.tsv", samples)
    assert list(study.table.samples) == [f"S{i}" for i in range(1, 9)]
    assert study.table.shape == (8, 8)
    assert study.table.values.sum() == 60_323


BRACKEN = (
    "name|taxonomy_id|taxonomy_lvl|kraken_assigned_reads|added_reads|new_est_reads|fraction_total_reads\n"
)


@pytest.mark.parametrize("samples", [None, SAMPLES])
def test_bracken_file_for_each_sample(write, samples):
    paths = [
        write("s1.bracken", BRACKEN + "Bacillus|1386|G|4|1|5|0.8\nDorea|189330|G|1|0|1|0.2\n"),
        write("s2.bracken", BRACKEN + "Bacillus|55087|G|1|1|2|0.2\nDorea|189330|G|3|4|7|0.8\n"),
    ]
    assert values(of.read(paths, samples and write("samples.tsv", samples))) == {
        "s1": {"Bacillus (1386)": 5, "Dorea": 1, "Bacillus (55087)": 0},
        "s2": {"Bacillus (1386)": 0, "Dorea": 7, "Bacillus (55087)": 2},
    }


def test_bracken_named_after_its_files(read):
    header = "name|taxonomy_id|taxonomy_lvl|s1.bracken_num|s1.bracken_frac|s2.bracken_num|s2.bracken_frac\n"
    assert values(read(header + "A b|7|S|5|1.0|2|1.0\n")) == {"s1": {"A b": 5}, "s2": {"A b": 2}}


@pytest.mark.parametrize(
    "text",
    [
        "Name|Taxonomy Id|Taxonomy Lvl|s1_NUM|s1_FRAC|s2_NUM|s2_FRAC\nA|7|S|5|1|2|1\nTotal|||5|1|2|1\n",
        "species|s1_num|s1_frac|s2_num|s2_frac\nA|5|1|2|1\nTotal|5|1|2|1\n",
        "name|taxonomy_id|taxonomy_lvl|s1|s2\nA|7|S|5|2\n",
    ],
)
def test_bracken_after_a_spreadsheet(read, text):
    assert values(read(text)) == {"s1": {"A": 5}, "s2": {"A": 2}}


def test_bracken_that_cannot_be_compared(write, read):
    paths = [write("s1.b", BRACKEN + "Dorea|1|G|4|1|5|1\n"), write("s2.b", BRACKEN + "D x|2|S|1|1|2|1\n")]
    with pytest.raises(of.InputError, match=r"several ranks \(G in .*s1.b, S in .*s2.b\).*`table`"):
        of.read(paths)
    with pytest.raises(of.InputError, match=r"whole reads, but this file has 1\.234.*`decimal"):
        read(BRACKEN + "Dorea|1|G|1.230|4|1.234|1\n")
    with pytest.raises(of.InputError, match="Kraken-style report"):
        read("100.00|50|0|R|1|root\n99.00|49|0|D|2|  Bacteria\n")
    with pytest.raises(of.InputError, match="'s2' have a column of fractions, but none of reads"):
        read("name|taxonomy_id|taxonomy_lvl|s1_num|s1_frac|s2_frac\nA|7|S|5|1.0|1.0\n")


@pytest.mark.parametrize("case", ["unclassified-profile", "genus-only-profile"])
def test_a_profile_without_species_is_empty(case):
    paths = sorted((FAULTS / case / "in").iterdir())
    study = of.clean(of.read(paths, FAULTS / case / "samples.tsv"))
    assert study.table.shape == (7, 5)
    assert [each.ids for each in study.excluded if each.kind == "sample"] == [("S3",)]
    assert group_test(study)["r2"] == pytest.approx(0.421, abs=5e-4)
    is_coarse = case == "genus-only-profile"
    assert ("no_clades_at_rank" in [finding.code for finding in study.findings]) == is_coarse
    assert of.clean(of.read(paths, rank="genus")).table.shape == (7 + is_coarse, 3)


ABOVE = "#mpa_v30\n#metaphlan reads.fq\n#SampleID  Metaphlan_Analysis\n"
# A header, and a row with its clade, taxon numbers and share.
PROFILES = [
    (ABOVE + "#clade_name  NCBI_tax_id  relative_abundance\n", "{}  {}  {}\n"),
    (ABOVE + "#clade_name  NCBI_tax_id  relative_abundance  additional_species\n", "{}  {}  {}  \n"),
    (ABOVE + "#clade_name  clade_taxid  relative_abundance  coverage  reads\n", "{}  {}  {}  -  77\n"),
    ("", "{}  {}  {}\n"),
    ("#SampleID  Metaphlan2_Analysis\n", "{0}  {2}\n"),
    ("#SampleID  {name}\n", "{0}  {2}\n"),
]


@pytest.mark.parametrize(("header", "row"), PROFILES)
def test_profiles_of_every_version(tabs, header, row):
    hits = {
        "s1": [("k__B", "2", 100), ("k__B|g__X", "2|5", 100), ("k__B|g__X|s__X_a", "2|5|", 60)],
        "s2": [("UNKNOWN", "-1", 100)],
        "s3": [("k__B", "2", 100)],
        "s4": [("k__B", "2", 100), ("k__B|g__Y", "2|6", 100)],
    }
    paths = [
        tabs(f"{name}.txt", header.format(name=name) + "".join(row.format(*each) for each in rows))
        for name, rows in hits.items()
    ]
    table = of.read(paths).table.to_frame()
    assert table.to_dict() == {"k__B|g__X|s__X_a": {"s1": 60, "s2": 0, "s3": 0, "s4": 0}}
    with pytest.raises(of.InputError, match="no read was assigned"):
        of.read(paths[1])


def test_profiles_with_and_without_lineages(tabs):
    header, _ = PROFILES[0]
    paths = [tabs("s1.txt", header + "k__B|s__X  2|5  100\n"), tabs("s2.txt", header + "s__X  5  100\n")]
    with pytest.raises(of.InputError, match="same --tax_lev"):
        of.read(paths)


PROTEINS = pd.DataFrame(
    {
        "Protein IDs": ["P1;CON__Q1", "P2", "REV__P3", "P4", "P5"],
        "Gene names": ["A", "", "", "KRT1", "E"],
        "Peptides s1": 3,
        "Score": 9.5,
        "Intensity": 99,
        "Intensity s1": [50, 1, 1, 1, 1],
        "Intensity s2": [20, 70, 1, 1, 1],
        "iBAQ peptides": 4,
        "iBAQ s1": [0.5, 1, 1, 1, 1],
        "iBAQ s2": 2,
        "LFQ intensity s1": [5, 0, 1, 1, 1],
        "LFQ intensity s2": [2, 7, 1, 1, 1],
        "Only identified by site": ["", "", "+", "", "+"],
        "Reverse": ["", "", "+", "", ""],
        "Potential contaminant": ["", "", "", "+", ""],
        "id": range(5),
    }
)


def protein_groups(frame):
    return frame.to_csv(sep="\t", index=False)


@pytest.mark.parametrize(
    "rename",
    [str, lambda name: name.replace(" ", "."), {"Reverse": "Decoy", "Potential contaminant": "Contaminant"}],
)
def test_maxquant(read, rename):
    study = read(protein_groups(PROTEINS.rename(columns=rename)), "label|condition\ns1|a\ns2|b\n")
    assert values(study) == {"s1": {"P1;CON__Q1": 5, "P2": 0}, "s2": {"P1;CON__Q1": 2, "P2": 7}}
    assert left_out(study) == {
        "flagged by MaxQuant as a reverse (decoy) hit": {"REV__P3"},
        "flagged by MaxQuant as a potential contaminant": {"P4"},
        "flagged by MaxQuant as only identified by a modified site": {"P5"},
    }
    assert study.table.kind == "measurements"
    assert study.features.iloc[0, 0] == "A"
    assert "zeros_as_amounts" in [finding.code for finding in study.findings]


def test_maxquant_quantities(read):
    text = protein_groups(PROTEINS)
    assert read(text, layer="iBAQ").table.values.tolist() == [[0.5, 1], [2, 2]]
    assert values(read(text, columns=["Intensity s2"])) == {"s2": {"P1;CON__Q1": 20, "P2": 70}}
    np.testing.assert_array_equal(read(text, zero_is_missing=True).table.values, [[5, np.nan], [2, 7]])
    plain = PROTEINS.drop(columns=["LFQ intensity s1", "LFQ intensity s2"])
    assert read(protein_groups(plain)).table.values.tolist() == [[50, 1], [20, 70]]
    tmt = plain.assign(**{f"Reporter intensity corrected {name}": 1 for name in ("1", "1 a", "1 b")})
    assert list(read(protein_groups(tmt)).table.samples) == ["1 a", "1 b"]
    with pytest.raises(of.InputError, match=r"SILAC.*`columns:`"):
        read(protein_groups(plain.assign(**{"Ratio H/L s1": 1.5})))
    with pytest.raises(of.InputError, match="Did you mean 'iBAQ'"):
        read(text, layer="ibac")


@needs_shared
def test_a_published_protein_table():
    folder = SHARED / "papers/proteins"
    study = of.read(folder / "proteinGroups.txt", folder / "exp_design_p10_0144.txt", zero_is_missing=True)
    assert study.table.shape == (15, 1375)
    assert study.unmatched == ("H5", "L5", "N5")
    assert study.table.to_frame().count(axis=1)[["N1", "H3", "H1"]].tolist() == [52, 322, 721]
