"""Metadata is read rightly, or its use is refused with the config line that settles it."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from reference import DATA, assert_close

import ordiflow as of
from ordiflow.formula import model
from ordiflow.model.order import in_order

FAULTS = DATA / "faults"


def fault(name, samples="samples.tsv", **options):
    return of.read("table.tsv", samples, folder=FAULTS / name, **options)


def term(study, formula, **options):
    distances = of.distance(study.table, "bray")
    result = of.permanova(distances, study.samples, formula, permutations=19, seed=1, **options)
    return result.table.iloc[0]


@pytest.fixture
def described(write):
    """The metadata, given as its lines after the header or as the cells of a column x."""

    def described(cells, header="sample|x", factors=None, **options):
        rows = [f"s{i}|{cell}" for i, cell in enumerate(cells)]
        file = {"path": write("samples.tsv", "\n".join([header, *rows]))} | options
        return of.read(samples=file, ids=[f"s{i}" for i in range(len(cells))], factors=factors).samples

    return described


@pytest.mark.parametrize(
    ("name", "file", "formula", "df", "statistic"),
    [
        ("short-types-line", "samples.tsv", "group", 3, 38.70396),
        ("merged-cells", "samples.xlsx", "group", 3, 38.70396),
        ("repeated-column", "samples.tsv", "group", 3, 38.70396),
        ("two-spellings", "samples.tsv", "ph", 1, 7.40213),
    ],
)
def test_faults(name, file, formula, df, statistic):
    row = term(fault(name, file), formula)
    assert_close([row["df"], row["statistic"]], [df, statistic], 1e-6)


@pytest.mark.parametrize(("formula", "statistic"), [("age", 10.99), ("diet", 1.86)])
def test_words_for_missing(formula, statistic):
    row = term(fault("words-for-missing"), formula, missing="drop_samples")
    assert (row["df"], round(row["statistic"], 2)) == (1, statistic)


def test_a_repeated_column_is_asked_about_when_it_is_used():
    study = fault("repeated-column")
    with pytest.raises(of.InputError, match=r"duplicate columns: 'layer'.*'layer_3', 'layer_4'"):
        term(study, "layer")
    assert list(study.samples["layer_4"].cat.categories) == ["deep", "top"]


def test_a_column_repeated_with_its_values_is_one(described):
    assert described(["a|a", "b|b"], "sample|x|x").to_dict("list") == {"x": ["a", "b"]}


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["-0.0000", "0.0000", "0.25"], [0, 0, 0.25]),
        (["1e3", "1000", "+5", "−2", ".5", "5."], [1000, 1000, 5, -2, 0.5, 5]),
        (["6,5", "7.25", "8"], [6.5, 7.25, 8]),
        (["05.5", "07", "12.25"], [5.5, 7, 12.25]),
        (["1 200", "1,200,000", "3"], [1200, 1200000, 3]),
        (["4", "N/A", "NaN", "-", "#N/A", "NULL"], [4, *[np.nan] * 5]),
        (["4", "Not Applicable", "restricted access", "missing: control sample"], [4, *[np.nan] * 3]),
    ],
)
def test_numbers_however_spelt(described, cells, numbers):
    np.testing.assert_array_equal(described(cells)["x"].to_numpy(), np.array(numbers, float), strict=True)


@pytest.mark.parametrize(
    ("cells", "asked", "answer", "numbers"),
    [
        (["1.1", "1.10", "2"], r"numbers: \[x\]", {"numbers": "x"}, [1.1, 1.1, 2]),
        (["5%", "7.5", "9"], r"numbers: \[x\]", {"numbers": ["x"]}, [5, 7.5, 9]),
        (["1,250", "3", "4"], "decimal:", {"decimal": ","}, [1.25, 3, 4]),
        (["4", "5", "6", "n.d."], r"missing: \['n.d.'\]", {"missing": ["n.d."]}, [4, 5, 6, np.nan]),
    ],
)
def test_amounts_or_labels_is_asked_in_a_formula(described, cells, asked, answer, numbers):
    with pytest.raises(of.InputError, match=rf"samples.tsv: column 'x'.*{asked}.*factors: {{x: \[\]}}"):
        model("x", described(cells))
    np.testing.assert_array_equal(described(cells, **answer)["x"], numbers)
    assert model("x", described(cells, factors={"x": []})).matrix.shape[1] == len(cells) - 1


def test_points_may_mark_thousands_in_a_file_of_decimal_commas(described):
    cells = ["1.200|6,5", "980|7"]
    with pytest.raises(of.InputError, match=r"'1.200', whose mark may separate thousands"):
        model("x", described(cells, "sample|x|ph"))
    assert list(described(cells, "sample|x|ph", decimal=",")["x"]) == [1200, 980]


def test_words_that_only_resemble_missing_are_levels(described):
    cells = ["-", "+", "missing tooth", "null", "None", "unknown"]
    assert list(described(cells)["x"]) == cells
    listed = described(["a", "not applicable"], factors={"x": ["not applicable", "a"]})
    assert list(listed["x"].cat.codes) == [1, 0]


QIIME = """\
# made by hand, in May
  # and checked
sample-id|dose|code|site|note|ph||
#q2:missing|||blank|INSDC:missing
#q2:types|Categorical|numeric
 s1 |1|001|missing|not provided|6.5|||
   # s9 was lost|a|b|c|d|e
#s8|x|x|x|x|x

s2|2|010|NA
s3|2
"""


def test_qiime_as_its_specification_says(write):
    samples = of.read(samples=write("s.tsv", QIIME), ids=["s1", "s2", "s3"]).samples
    assert samples.astype(object).where(samples.notna(), None).to_dict("list") == {
        "dose": ["1", "2", "2"],
        "code": [1, 10, None],
        "site": ["missing", "NA", None],
        "note": [None, None, None],
        "ph": [6.5, None, None],
    }


def test_qiime_rows_may_be_short_without_directives(write):
    file = write("s.tsv", "#SampleID|a|b|c\ns1|u\ns2|v\ns3|u|5\n")
    assert list(of.read(samples=file, ids=["s1", "s2", "s3"]).samples["a"]) == ["u", "v", "u"]


@pytest.mark.parametrize("row", ["s3|41|7.1", "s3|gut|7.1"])
def test_a_cell_lost_from_the_middle_of_a_qiime_row(write, row):
    text = "sample-id|site|age|ph\ns1|gut|34|6.5\ns2|skin|51|5.5\n"
    with pytest.raises(
        of.InputError, match=r"s.tsv, line 4: the row 's3' has 3 of 4 cells.*of 'ph', not of 'age'"
    ):
        of.read(samples=write("s.tsv", text + row), ids=["s1", "s2", "s3"])
    for meant in row + "|", "s3|gut|41", "s3|nose":
        assert (
            of.read(samples=write("s.tsv", text + meant), ids=["s1", "s2", "s3"]).samples["ph"].count() == 2
        )


@pytest.mark.parametrize(
    ("directive", "cell", "message"),
    [
        ("#q2:types|numeric", "low", "'low' among its numbers"),
        ("#q2:types|integer", "1", "'integer' under #q2:types"),
        ("#q2:missing|no-missing", "", "is empty for 's0'"),
    ],
)
def test_a_column_that_breaks_its_directive_stops_only_its_use(described, directive, cell, message):
    samples = described([f"{cell}|a", "2|b"], f"id|x|y\n{directive}")
    assert model("y", samples).names == ("y[b]",)
    with pytest.raises(of.InputError, match=message):
        model("x", samples)


@pytest.mark.parametrize(
    ("header", "message"),
    [("id|x\n#q2:type|numeric", "line 2.*Did you mean '#q2:types'"), ("id\n#q2:types", "line 3.*more cells")],
)
def test_bad_qiime_files(described, header, message):
    with pytest.raises(of.InputError, match=message):
        described(["1", "2"], header)


def test_merged_cells_of_every_sort(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    rows = [
        ["Our mice"],
        ["cage", "id", "dose", "age", "mass"],
        ["A", "s1", 5, "missing"],
        [None, "s2", None, 3, 9],
    ]
    for row in [*rows, [None, "s3", 7, 4, 8]]:
        sheet.append(row)
    for cells in "A1:E1", "A3:A4", "C3:C4", "D3:E3":
        sheet.merge_cells(cells)
    book.save(tmp_path / "s.xlsx")
    samples = of.read(samples=tmp_path / "s.xlsx", ids=["s1", "s2", "s3"]).samples
    assert list(samples["cage"].cat.codes) == [0, 0, -1]
    np.testing.assert_array_equal(
        samples[["dose", "age", "mass"]], [[5, np.nan, np.nan], [5, 3, 9], [7, 4, 8]]
    )


@pytest.mark.parametrize("column", ["visit", "date", "month"])
def test_time_order(column):
    samples = fault("time-order").samples
    visits = samples.loc[in_order(samples[column]).sort_values().index, "visit"]
    assert list(visits.unique()) == ["Day 2", "Day 7", "Day 14", "Day 100"]


@pytest.mark.parametrize(
    "times",
    [
        "Day -7|Day -1|Day 0|Day 3|Day 10",
        "D-14|D-2|D0|D+2|D10",
        "week-1|week-2|week-10",
        "−2h|0h|0.25h|0.5h|10h",
        "0|30 min|6 h|2 d|1 week|3 months",
        "Day 3|Week 1|Day 10|Month 2",
        "01|02|10",
        "March|April|August|Sept|December",
        "Nov 2020|Dec 2020|Jan 2021",
        "12/28/2020|1/5/2021|2/1/2021",
        "28.12.2020|05.01.2021|01.02.2021",
        "18-Feb-19|2-Mar-19|1-Jan-20",
        "30-Sep|2-Oct|30-Oct",
        "March 1st, 2020|April 2nd, 2020",
        "2020-12-28|2021-01-05T09:30:00|2021-01-05T14:00:00",
        "28/12/2020 9:30|28/12/2020 14:00|05/01/2021 8:00",
        "9:30 AM|12:15 PM|1:00 PM",
        "Q4 2020|Q1 2021|Q2 2021",
    ],
)
def test_times_sort_as_time(described, times):
    column = described(times.split("|")[::-1])["x"]
    assert "|".join(column.cat.categories) == "|".join(in_order(column).cat.categories) == times


@pytest.mark.parametrize(
    "times",
    [
        "pre|during|post",
        "baseline|week 1|week 2",
        "01/02/2021|02/01/2021",
        "Nov|Dec|Jan",
        "D-7|D-1",
        "23:00|01:00|03:00",
        "10 days before|2 days before",
        "20 h|1,000 h",
        "A1|B2",
        "Day 7|Week 1",
    ],
)
def test_what_has_no_order_of_its_own_needs_factors(described, times):
    levels = times.split("|")
    with pytest.raises(of.InputError, match=r"factors: \{x: \["):
        in_order(described(levels)["x"])
    assert list(in_order(described(levels, factors={"x": levels})["x"]).cat.categories) == levels


def test_thousands_of_levels_are_refused_before_a_matrix_is_built():
    n = np.arange(20_000)
    samples = pd.DataFrame(
        {"x": (n % 12_611).astype(str), "a": (n % 100).astype(str), "b": (n // 200).astype(str)}
    )
    for formula in "x", "a * b":
        with pytest.raises(of.InputError, match=r"has about \d+,\d+ levels.*design:"):
            model(formula, samples)


def test_a_nested_term_has_columns_only_for_levels_that_meet():
    n = np.arange(600)
    samples = pd.DataFrame({"site": (n // 6).astype(str), "plot": (n // 2).astype(str)})
    assert [each.matrix.shape[1] for each in model("site / plot", samples).terms] == [99, 299]


def test_a_formula_that_doubles_without_end_is_refused():
    samples = pd.DataFrame(np.eye(30)).add_prefix("x")
    with pytest.raises(of.InputError, match="over 500 terms"):
        model(" * ".join(samples), samples)
