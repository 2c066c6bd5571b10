"""One value is one level, whatever type carries it; and a warning where the levels are new."""

import datetime
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from encexplorer import Encoding, TableEncoder
from encexplorer.errors import EncexplorerWarning
from tests.encoders.helpers import raw_mean, served, table

NOON = pd.to_datetime(["2024-03-09 12:00", "2024-03-10 12:00"], utc=True)
SPANS = pd.IntervalIndex.from_breaks([0, 1, 2])
DAYS = pd.to_timedelta([1, 2], "D")


def arrow(cells, kind):
    return pd.Series(pa.array(cells, kind), dtype=pd.ArrowDtype(kind))


SAME = {
    "bool, int": ([True, False], [1, 0]),
    "bool, text": ([True, False], ["true", "false"]),
    "bool, yes": ([True, False], ["Yes", " no"]),
    "float, bool": ([1.0, 0.0], pd.Series([True, False], dtype="boolean")),
    "zones": (NOON, NOON.tz_convert("Asia/Tokyo")),
    "zoned text": (NOON, ["2024-03-09T13:00:00+01:00", "2024-03-10T12:00:00Z"]),
    "arrow zone": (NOON, arrow(NOON, pa.timestamp("s", "America/New_York"))),
    "float32": ([0.1, 0.2], arrow([0.1, 0.2], pa.float32())),
    "numpy float32": ([0.1, 0.2], pd.Series([0.1, 0.2], dtype="float32")),
    "decimal": ([9.5, 10], [Decimal("9.50"), Decimal("10.00")]),
    "dictionary": (["a", "b"], arrow(["a", "b"], pa.dictionary(pa.int8(), pa.string()))),
    "intervals": (SPANS, SPANS.astype("interval[float64, right]")),
    "durations": (DAYS, pd.Series([datetime.timedelta(1), datetime.timedelta(2)], dtype=object)),
    "duration categories": (DAYS, pd.Categorical(DAYS)),
    "padding": (["WD", "New"], ["WD ", "\tNew"]),
    "accents": (["caf\u00e9", "th\u00e9"], ["cafe\u0301", "the\u0301"]),
}


@pytest.mark.parametrize("repeats", [1, 8], ids=["few rows", "many rows"])
@pytest.mark.parametrize("name", SAME)
def test_either_type_is_served_after_training_on_the_other(name, repeats):
    one, other = map(pd.Series, SAME[name])
    for trained, new in ((one, other), (other, one))[: 1 if name == "zoned text" else 2]:
        cells, rows = trained.iloc[[0, 0, 1, 1]], new.iloc[[0, 1] * repeats]
        assert served(raw_mean(), cells, [1, 1, 0, 0], rows).ravel().tolist() == [1, 0] * repeats


@pytest.mark.parametrize("cells", [[True, 1] * 6, [1, True] * 6, [1.0, True, Decimal(1)] * 4])
def test_a_cell_does_not_depend_on_its_neighbours(cells):
    found = served(raw_mean(), ["1", "1", "x", "x"], [1, 1, 0, 0], pd.Series(cells, dtype=object))
    assert found.ravel().tolist() == [0.5 if cell is True else 1 for cell in cells]


def test_labels_that_training_tells_apart_stay_apart():
    new = ["a", "a ", "  a", " b ", " "] * 3
    found = served(raw_mean(), ["a", "a ", "b", None, "b"], [1, 0, 1, 0, 0], new)
    assert found.ravel().tolist() == [1, 0, 1, 0.5, 0] * 3


def test_decimals_are_numbers_and_an_arrow_dictionary_is_a_category():
    prices = [Decimal("9.50"), Decimal("10.25")]
    X = pd.DataFrame({"price": prices, "exact": arrow(prices, pa.decimal128(4, 2))})
    X["code"] = arrow([7, 9], pa.dictionary(pa.int8(), pa.int64()))
    encoded = TableEncoder("label").fit_transform(X)
    assert encoded.to_dict("list") == {"price": prices, "exact": prices, "code": [0, 1]}


def warnings_of(cells, new, plan="count"):
    encoder = TableEncoder(plan).fit(table(cells))
    with warnings.catch_warnings(record=True, action="always") as caught:
        encoder.transform(table(new))
    assert all(one.category is EncexplorerWarning for one in caught)
    return [str(one.message) for one in caught]


@pytest.mark.parametrize("plan", ["count", ["count", "one_hot"], Encoding("one_hot", max_levels=2)])
def test_many_unseen_rows_give_one_warning_that_quotes_both_spellings(plan):
    (words,) = warnings_of(
        ["Oslo", "Lima", "Pune"] * 2, ["OSLO CITY", "Lima, PE"] * 50 + ["Lima, PE"] * 100, plan
    )
    assert "'x'" in words and "100% of the rows" in words
    assert "such as 'Lima, PE', where training had 'Lima'" in words


def test_a_column_gone_blank_is_noticed():
    assert "'(missing)'" in warnings_of(["a", "b"] * 9, pd.Series([None] * 50, dtype=object))[0]


@pytest.mark.parametrize("levels", [5, 300, 3_000, 10**9])
def test_rows_like_the_training_rows_give_no_warning(levels):
    generator = np.random.default_rng(levels)
    cells, new = (generator.integers(levels, size=size).astype(str) for size in (500, 5_000))
    assert warnings_of(cells, new) == warnings_of(cells, new, "one_hot(max_levels=2)") == []
