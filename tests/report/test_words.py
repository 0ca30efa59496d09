import numpy as np
import pandas as pd
import pytest

from ordiflow.report import words
from ordiflow.report.writers.cells import columns


@pytest.mark.parametrize(
    ("write", "cases"),
    [
        (
            words.number,
            {0: "0", 0.012345: "0.0123", -4.5: "−4.50", 9.999: "10.0", 12345.6: "12,346", 1.2e-7: "1.2e−7"},
        ),
        (words.number, {np.nan: "–", -np.inf: "−∞", 3e15: "3e15"}),
        (words.fixed, {-0.001: "0.00", -0.85: "−0.85"}),
        (
            words.percent,
            {
                0: "0%",
                1e-5: "<0.1%",
                0.0456: "4.6%",
                0.4567: "46%",
                0.997: "99.7%",
                0.9999: ">99.9%",
                1: "100%",
            },
        ),
        (words.p_value, {1e-6: "p < 0.0001", 0.0002: "p = 0.0002", 0.049: "p = 0.049", 0.234: "p = 0.23"}),
    ],
)
def test_numbers(write, cases):
    assert {value: write(value) for value in cases} == cases


def test_counts_and_lists():
    assert [words.count(n, "axis", "axes") for n in (1, 1200)] == ["1 axis", "1,200 axes"]
    assert [words.listing("abcde"[:n], 2) for n in (0, 1, 3, 5)] == ["", "a", "a, b and c", "a, b and 3 more"]
    assert words.shorten("abcdefghijklmnop", 10) == "abcdef…nop"


def test_a_column_lines_up_its_decimals_but_never_rounds_a_value_to_zero():
    frame = pd.DataFrame(
        {"alike": [12.0, 3.456, np.nan], "apart": [0.5, 0.2, 0.0002], "id": ["001", "a", None]}
    )
    assert [(column.texts, column.numeric) for column in columns(frame)] == [
        (["12.00", "3.46", "–"], True),
        (["0.500", "0.200", "0.000200"], True),
        (["001", "a", "–"], False),
    ]
