"""IV and the WOE table, against hand values and brute force."""

from math import log

import numpy as np
import pandas as pd
import pytest

from encexplorer import Encoding, TableEncoder, diagnose
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.samples import SAMPLES
from encexplorer.diagnostics.tables import column_woe, with_total

AB = {"a": (30, 10), "b": (10, 30)}


def rows_of(cells):
    """From each level's events and non-events."""
    pairs = [(key, y) for key, (yes, no) in cells.items() for y in [1] * yes + [0] * no]
    frame = pd.DataFrame(pairs, columns=["x", "y"])
    return frame[["x"]], frame["y"]


def noise(seed, rows=2_000, levels=500):
    generator = np.random.default_rng(seed)
    codes = generator.integers(levels, size=rows)
    return pd.DataFrame({"x": codes.astype(str)}), generator.integers(2, size=rows)


def textbook_iv(column, y):
    """Half a row goes to both cells of a level where one is empty, for its WOE alone."""
    table = pd.crosstab(np.asarray(column), np.asarray(y)).to_numpy(float)
    shares = table / table.sum(axis=0)
    smoothed = (table + 0.5 * (table == 0).any(axis=1, keepdims=True)) / table.sum(axis=0)
    terms = (shares[:, 1] - shares[:, 0]) * np.log(smoothed[:, 1] / smoothed[:, 0])
    return terms.clip(0).sum()


def table_of(X, y, **more):
    return column_woe(Dataset.from_arrays(X, y, **more), "x").set_index("level")


def test_two_levels_by_hand():
    found = diagnose(*rows_of(AB))
    assert found.columns.at["x", "iv"] == pytest.approx(log(3))
    assert "The event is '1'; a positive WOE means that it is likelier." in found.notices
    table = with_total(table_of(*rows_of(AB)).reset_index()).set_index("level")
    expected = {
        "count": [40, 40, 0, 80],
        "share": [0.5, 0.5, 0, 1],
        "events": [30, 10, 0, 40],
        "rate": [0.75, 0.25, np.nan, 0.5],
        "woe": [log(3), -log(3), 0, np.nan],
        "iv_share": [0.5, 0.5, 0, 1],
    }
    assert list(table.index) == ["a", "b", "(missing)", "Total"]
    np.testing.assert_allclose(table[list(expected)], pd.DataFrame(expected))


def test_the_other_event_turns_the_sign():
    assert table_of(*rows_of(AB), positive=0).at["a", "woe"] == pytest.approx(-log(3))


def test_a_pure_level_has_a_finite_woe_and_counts():
    X, y = rows_of({"a": (40, 0), "b": (10, 30)})
    assert table_of(X, y).at["a", "woe"] == pytest.approx(log((40.5 / 50) / (0.5 / 30)))
    assert 0.5 < diagnose(X, y).columns.at["x", "iv"] == pytest.approx(textbook_iv(X["x"], y))


def test_transform_gives_missing_the_woe_of_the_table():
    X, y = rows_of(AB | {None: (36, 4)})
    encoder = TableEncoder(Encoding("woe", regularization=0)).fit(X, y)
    served = encoder.transform(pd.DataFrame({"x": [None]})).at[0, "x"]
    assert served == pytest.approx(log((36 / 76) / (4 / 44)))
    assert table_of(X, y).at["(missing)", "woe"] == pytest.approx(served)


@pytest.mark.parametrize("seed", range(3))
def test_noise_has_a_high_textbook_iv_and_no_strength(seed):
    X, y = noise(seed)
    found = diagnose(X, y).columns.loc["x"]
    generator = np.random.default_rng(9)
    floor = np.mean([textbook_iv(X["x"], generator.permutation(y)) for _ in range(20)])
    assert 0.6 < found["iv"] == pytest.approx(textbook_iv(X["x"], y))
    assert found["iv_noise"] == pytest.approx(floor, rel=0.05)
    assert (found["strength"], found["leakage"]) == ("none", "ok")


def test_german_credit_has_its_well_known_values():
    frame = SAMPLES["german_credit"].read().frame
    X, y = frame.drop(columns="credit"), frame["credit"]
    columns = diagnose(X, y).columns
    for name in columns.index[columns["role"] == "categorical"]:
        assert columns.at[name, "iv"] == pytest.approx(textbook_iv(X[name], y))
    assert columns["iv"].max() == pytest.approx(0.666, abs=0.001)  # the checking account


def test_numbers_are_cut_at_their_deciles():
    generator = np.random.default_rng(0)
    x = generator.normal(size=1_000)
    y = 1 * (x + generator.logistic(size=1_000) > 0)
    found = diagnose(pd.DataFrame({"x": x}), y).columns.loc["x"]
    assert found["iv"] == pytest.approx(textbook_iv(pd.qcut(x, 10, labels=False), y))


def test_several_classes_are_taken_one_against_the_rest():
    X, _ = noise(1, 600, 4)
    y = np.random.default_rng(2).choice(list("pqr"), 600, p=[0.6, 0.3, 0.1])
    expected = sum((y == k).mean() * textbook_iv(X["x"], y == k) for k in "pqr")
    assert diagnose(X, y).columns.at["x", "iv"] == pytest.approx(expected)


def test_a_number_as_target_is_cut_at_its_median():
    X, _ = noise(1, 600, 4)
    y = np.random.default_rng(2).lognormal(size=600) + (X["x"] == "0")
    assert diagnose(X, y).columns.at["x", "iv"] == pytest.approx(
        textbook_iv(X["x"], y > y.median())
    )


def test_a_grouped_and_counted_table_gives_the_result_of_its_rows():
    counted = diagnose(
        pd.DataFrame({"x": list("aabb")}), [1, 0, 1, 0], sample_weight=[30, 10, 10, 30]
    ).columns.loc["x"]
    assert counted["iv"] == pytest.approx(log(3))
    assert counted["strength"] == diagnose(*rows_of(AB)).columns.at["x", "strength"] != "none"


def test_a_group_does_not_vouch_for_itself():
    customer = np.repeat(np.arange(40), 5)
    X, y = pd.DataFrame({"x": customer.astype(str)}), customer % 2
    assert diagnose(X, y).columns.at["x", "leakage"] == "leak"
    grouped = diagnose(X, y, groups=customer).columns.loc["x"]
    assert (grouped["strength"], grouped["leakage"]) == ("none", "ok")
