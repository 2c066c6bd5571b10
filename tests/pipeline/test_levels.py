"""What counts as one level, and what missing and unseen levels get."""

import datetime

import numpy as np
import pandas as pd
import pytest

from encexplorer import Encoding
from encexplorer.errors import EncexplorerWarning
from tests.encoders.helpers import assert_close, digits, raw_mean, served, trained


def test_every_spelling_of_missing_is_one_level():
    cells = pd.Series(["a", None, np.nan, pd.NA, pd.NaT], dtype=object)
    assert_close(trained("count", cells), [1, 4, 4, 4, 4])


def test_words_for_missing_are_ordinary_levels():
    assert_close(trained("count", ["nan", "None", "(missing)", "", None, None]), [1, 1, 1, 1, 2, 2])


def test_missing_is_learned_where_training_saw_it_and_unseen_otherwise():
    assert_close(served(raw_mean(), ["a", "a", None, None], digits("0111"), [None]), [1])
    assert_close(served(raw_mean(), "aabb", digits("0111"), [None]), [0.75])


@pytest.mark.parametrize(
    "dtype", ["int8", "float32", "float64", "Int64", "str", "category", object]
)
def test_a_number_is_one_level_however_it_is_held(dtype):
    cells = pd.Series([1, 1, 2, 2]).astype(dtype)
    new = pd.Series(["1", "2", 1.0, np.int64(2)], dtype=object)
    assert_close(served(raw_mean(), cells, digits("0111"), new), [0.5, 1, 0.5, 1])


def test_leading_zeros_and_long_numbers_stay_apart():
    assert_close(trained("count", ["007", "7", "7"]), [1, 2, 2])
    assert_close(trained("count", [2**60, 2**60 + 1]), [1, 1])


def test_a_date_is_one_level_however_it_is_held():
    cells = pd.to_datetime(pd.Series(["2024-01-02", "2024-01-02", "2024-01-03"]))
    new = pd.Series(["2024-01-02", datetime.date(2024, 1, 3)], dtype=object)
    assert_close(served("count", cells, None, new), [2, 1])


def test_unseen_is_neutral():
    y = digits("1000")
    assert_close(served("woe", "aabb", y, "z"), [0])
    assert_close(served("target", "aabb", y, "z"), [0.25])


def test_an_ordered_dtype_gives_the_order():
    sizes = pd.CategoricalDtype(["low", "mid", "high", "top"], ordered=True)
    cells = pd.Series(["high", "low", "mid"], dtype=sizes)
    assert_close(trained("ordinal", cells), [2, 0, 1])
    assert_close(trained("one_hot", cells), np.eye(3))
    assert_close(served("target", cells, digits("110"), ["top"]), [2 / 3])


def test_natural_order():
    assert_close(trained("ordinal", ["100 days", "90 days", "9 days", None]), [2, 1, 0, 3])


def test_a_level_left_out_of_the_order_is_named():
    with pytest.warns(EncexplorerWarning, match="leaves out 'c'"):
        assert_close(trained(Encoding("ordinal", order=["b", "a"]), "abc"), [1, 0, -1])


def test_merged_labels():
    encoding = Encoding("count", merge={"NYC": "New York", "?": None}, normalize=True)
    cells = ["NYC", "new  york ", "New York", "LA", "?", None]
    assert_close(trained(encoding, cells), [3, 3, 3, 1, 2, 2])
    assert_close(served(encoding, cells, None, ["nyc", "NEW YORK", " la"]), [3, 3, 1])


def test_rare_levels_are_pooled_and_unseen_ones_are_not():
    encoding, y = raw_mean(min_count=2), digits("00110")
    assert_close(served(encoding, "aabcd", y, "abcdz"), [0, 2 / 3, 2 / 3, 2 / 3, 0.4])
    assert_close(trained(Encoding("one_hot", min_count=2), "aabc").sum(axis=0), [2, 2])
