"""Every loss is told, and the input is counted as it was in the file."""

from types import SimpleNamespace

import pandas as pd

import ordiflow as of
from ordiflow.cleaning.split import split
from ordiflow.diagnostics.detection import detection
from ordiflow.model.findings import Exclusion
from ordiflow.model.results import Size
from ordiflow.pipeline.preparation import _size_in_file
from ordiflow.report.document import DataTable, Paragraph, walk
from ordiflow.report.sections.losses import loss_blocks, loss_sentences, with_reasons
from ordiflow.report.sections.methods import _preparation
from ordiflow.report.sections.missing import imputed


def ids(n):
    return tuple(f"s{i}" for i in range(n))


RESULTS = SimpleNamespace(
    input=Size(35, 149, 0),
    clean=Size(34, 30, 0),
    lost_samples=1,
    tables={"top": Size(34, 10, 0)},
    settings={"clean": []},
    excluded=(
        Exclusion(ids(114), "feature", "read", "has a missing value", totals={"s0": 9}),
        Exclusion(("Total",), "feature", "read", "a total of the others"),
        Exclusion(("blank-1",), "sample", "drop_samples", "listed"),
        Exclusion(ids(5), "feature", "min_count", "rare"),
        Exclusion(ids(20), "feature", "most_variable", "flat", ("tables", "top")),
        *(Exclusion(ids(20), "sample", "missing", "no value of pH", ("tests", name)) for name in "ab"),
    ),
)


def test_losses_on_reading_in_cleaning_and_in_single_tests_are_all_told():
    assert loss_sentences(RESULTS) == [
        "Reading the table left out 114 of 149 features (has a missing value).",
        "Cleaning left out 1 of 35 samples (named in the config) and 5 of 35 features (rare).",
        "The table “top” left out 20 of 30 features, which leaves 10.",
        "The tests “a” and “b” left out 20 of 34 samples (no value of pH).",
    ]


def test_the_methods_count_each_loss_in_cleaning():
    settings = {"clean": [], "derive": {}, "tables": {"top": []}}
    results = SimpleNamespace(**vars(RESULTS) | {"settings": settings, "findings": ()})
    assert any("5 of 35 features (rare)" in text for text, _ in _preparation(results))


def test_the_first_screen_gives_the_share_that_was_imputed():
    table = pd.DataFrame([[1.5, 2, None, 4, 5], [2.5, 1, 3, 6, 7]], ["a", "b"], list("vwxyz"))
    study, steps = of.read({"path": table, "missing": "keep"}), [{"impute": {"method": "half_minimum"}}]
    overview = SimpleNamespace(detection=detection(study, of.clean(study, steps)))
    (said,) = imputed(SimpleNamespace(overview=overview, settings={"clean": steps, "tables": {}}))
    assert "10% were missing" in said and "half_minimum" in said
    assert not imputed(SimpleNamespace(overview=overview, settings={"clean": [], "tables": {}}))


def test_reasons_read_as_part_of_a_sentence():
    lost = [
        Exclusion(ids(3), "sample", "keep_samples", "kept only if day is '1'"),
        *(Exclusion(ids(2), "feature", "empty", f"zero in every sample after {step}") for step in "ab"),
    ]
    assert with_reasons(lost) == (
        "3 samples (it keeps those whose day is '1') and 4 features (zero in every remaining sample)"
    )


def test_every_lost_sample_is_named_once_and_only_in_the_supplement():
    (folded,) = loss_blocks(RESULTS)
    assert folded.printed == "supplement"
    samples = next(block for block in folded.blocks if isinstance(block, DataTable))
    assert list(samples.frame["Left out of"]) == ["the study", "the tests “a” and “b”"]
    assert Paragraph(", ".join(ids(20))) in list(walk(folded.blocks))


def test_the_input_counts_what_reading_dropped_but_not_a_row_of_totals(tmp_path):
    table = pd.DataFrame({"g1": [1, 2, 4], "g2": [8, None, 16], "g3": [32, 64, 128]}, ["a", "b", "c"])
    table.loc["Total"] = table.sum()
    table.rename_axis("sample").to_csv(tmp_path / "table.csv")
    for policy in "drop_features", "drop_samples":
        study = of.read({"path": str(tmp_path / "table.csv"), "samples_in": "rows", "missing": policy})
        assert study.table.shape != (3, 3)
        assert _size_in_file(study) == Size(3, 3, 255)


def test_a_part_of_a_split_study_counts_what_reading_dropped_from_its_own_samples(tmp_path):
    (tmp_path / "table.csv").write_text("sample,g1,g2,g3\na,1,8,32\nb,2,,64\nc,4,16,128\n")
    (tmp_path / "samples.csv").write_text("sample,site\na,x\nb,x\nc,y\n")
    study = of.read(
        {"path": str(tmp_path / "table.csv"), "missing": "drop_features"}, tmp_path / "samples.csv"
    )
    assert [*map(_size_in_file, split(study, "site").values())] == [Size(2, 3, 107), Size(1, 3, 148)]
