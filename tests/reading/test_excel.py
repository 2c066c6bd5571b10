"""Workbooks laid out as Excel writes them."""

import datetime
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from encexplorer import read_table
from tests.reading.excel import Formula, xls, xlsx

DAY = datetime.datetime(2024, 1, 31)
LOANS = [
    ["Loans", None, None, None, None],
    [None] * 5,
    ["zip", "city", "opened", "amount", "paid"],
    ["00501", "東京 ", DAY, 1.1, True],
    [90210, "R&D", DAY, Formula(("1/0", "#DIV/0!")), False],
    ["07030", "NA", None, Formula(("D4*3", 3.3)), True],
    ["Total", None, None, Formula(("SUM(D4,D6)", 4.4)), None],
]


@pytest.mark.parametrize("mac_dates", [False, True])
@pytest.mark.parametrize("save", [xlsx, xls])
def test_a_sheet_with_a_merged_title_formulas_and_a_total(save, mac_dates):
    expected = {
        "zip": ["00501", "90210", "07030"],
        "city": ["東京", "R&D", "NA"],
        "opened": np.array([DAY, DAY, "NaT"], "M8[us]"),
        "amount": [1.1, np.nan, 3.3],
        "paid": [True, False, True],
    }
    frame = read_table(save(LOANS, ["A1:E1"], mac_dates)).frame
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected))


def test_the_theme_makes_an_xls_file_pass_for_a_zip():
    assert zipfile.is_zipfile(io.BytesIO(xls(LOANS)))


@pytest.mark.parametrize("save", [xlsx, xls])
def test_merged_years_above_the_names(save):
    rows = [["region", 2023, None, 2024, None], [None, "sales", "cost", "sales", "cost"]]
    rows += [[name, 1, 2, 3, 4] for name in ("north", "south", "east", "west")]
    frame = read_table(save(rows, ["A1:A2", "B1:C1", "D1:E1"])).frame
    assert list(frame) == ["region", "sales_2023", "cost_2023", "sales_2024", "cost_2024"]
    assert len(frame) == 4
