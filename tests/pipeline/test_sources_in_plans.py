"""Plans as values, and dates, numbers and bins as their sources."""

import json
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from encexplorer import Bins, DatePart, Difference, EncexplorerError, Encoding, Ratio, TableEncoder
from encexplorer.pipeline.plan import Plan, parse_plan
from tests.encoders.helpers import raw_mean

X = pd.DataFrame(
    {
        "airport": ["OSL", "LIM", "OSL", "PNQ"],
        "flown": pd.to_datetime(["2023-12-31 23:30", "2024-02-29 06:00", "2024-12-30 12:00", None]),
        "booked": pd.to_datetime(["2023-12-30", "2024-02-01", "2024-12-30", "2024-01-01"]),
        "debt": [10, 0, 5, 8],
        "income": [40, 25, 0, None],
    }
)
Y = [1, 0, 1, 0]
WHOLE = {
    "airport": ["m_estimate(m=10)", "count"],
    Bins("income", edges=[25, 40]): "one_hot",
    DatePart("flown", "weekday"): "label",
    ("airport", DatePart("flown", "hour")): "target",
    Difference("flown", "booked"): "number",
    Ratio("debt", "income"): "number",
    "booked": "date_parts",
}


def column(source, rows=X, choice="number"):
    encoded = TableEncoder({source: choice}, remainder="drop").fit_transform(rows)
    return encoded.iloc[:, 0].fillna(-1).tolist()


@pytest.mark.parametrize(
    ("part", "expected"),
    {
        "year": [2023, 2024, 2024],
        "quarter": [4, 1, 4],
        "month": [12, 2, 12],
        "week": [52, 9, 1],
        "day": [31, 29, 30],
        "day_of_year": [365, 60, 365],
        "weekday": [6, 3, 0],
        "hour": [23, 6, 12],
        "minute_of_day": [1410, 360, 720],
        "elapsed": [19722 + 23.5 / 24, 19782.25, 20087.5],
    }.items(),
)
def test_date_parts_by_hand(part, expected):
    assert column(DatePart("flown", part)) == pytest.approx([*expected, -1], abs=1e-9)


def test_differences_and_ratios_by_hand():
    assert column(Difference("flown", "booked")) == pytest.approx([47.5 / 24, 28.25, 0.5, -1])
    assert column(Difference("income", "debt")) == [30, 25, -5, -1]
    assert column(Ratio("debt", "income")) == [0.25, 0, -1, -1]


def test_outputs_stand_where_the_design_says():
    encoded = TableEncoder(WHOLE).fit_transform(X, Y)
    assert list(encoded) == [
        *("airport_m_estimate", "airport_count", "flown_weekday"),
        *(
            f"booked_{part}"
            for part in ("year", "month", "day", "day_of_year", "weekday", "elapsed")
        ),
        *("debt", "income_(-inf, 25)", "income_[25, 40)", "income_[40, inf)", "income_missing"),
        *("airport_x_flown_hour", "flown_minus_booked", "debt_per_income"),
    ]


def test_a_number_is_kept_beside_its_bins():
    plan = {Bins("income", edges=[25]): "label", "income": "number"}
    encoded = TableEncoder(plan, remainder="drop").fit_transform(X[:3])
    assert encoded.to_dict("list") == {"income_bins": [1, 1, 0], "income": [40, 25, 0]}


def test_cyclic_parts_put_midnight_beside_the_hour_before_it():
    rows = pd.DataFrame({"at": pd.to_datetime(["2024-01-01 00:00", "2024-01-01 06:00"])})
    encoded = TableEncoder({"at": "date_parts(parts=hour, cyclic=true)"}).fit_transform(rows)
    assert encoded.round(12).to_dict("list") == {"at_hour_sin": [0, 1], "at_hour_cos": [1, 0]}


@pytest.mark.parametrize("options", [{}, {"remainder": "drop"}])
def test_the_fitted_plan_rebuilds_the_same_encoder(options):
    encoder = TableEncoder(WHOLE, **options)
    expected = encoder.fit_transform(X, Y)
    pd.testing.assert_frame_equal(TableEncoder(encoder.plan_).fit_transform(X, Y), expected)
    assert encoder.plan_["airport"] == [Encoding("m_estimate", m=10), Encoding("count")]


def test_a_pickle_a_batch_and_single_rows_agree():
    encoder, rows = TableEncoder(WHOLE).fit(X, Y), pd.concat([X] * 3, ignore_index=True)
    batch = encoder.transform(rows)
    loaded = pickle.loads(pickle.dumps(encoder))
    assert loaded.plan == WHOLE
    pd.testing.assert_frame_equal(loaded.transform(rows), batch)
    pd.testing.assert_frame_equal(loaded.transform(rows[:5]), batch[:5])
    singly = pd.DataFrame(map(loaded.transform_one, rows.to_dict("records")))
    pd.testing.assert_frame_equal(singly, batch)


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ({DatePart("debt", "year"): "number"}, "'debt' holds numbers, not dates"),
        ({"airport": "number"}, "'airport' must hold numbers"),
        ({Bins("flown"): "count"}, r"holds dates.*DatePart\('flown', 'elapsed'\)"),
        ({"airport": "date_parts"}, "not dates in one spelling"),
        ({Ratio("debt", "incme"): "number"}, "Did you mean 'income'"),
        ({Difference("flown", "debt"): "number"}, "'debt' holds numbers, not dates"),
        ({("airport", "debt"): "number"}, "gives labels, not numbers"),
    ],
)
def test_a_source_of_the_wrong_kind_is_refused_by_name(plan, words):
    with pytest.raises(EncexplorerError, match=words):
        TableEncoder(plan).fit(X, Y)


def test_dropping_a_column_removes_all_that_reads_it():
    spelled = WHOLE | {"debt": Encoding("group_mean", of="income")}
    plan = parse_plan(spelled, list(X), ["airport"]).without("income", "airport")
    assert set(plan.dropped) == {"airport", "income"}
    assert set(plan.columns) == {"flown", "booked", "debt"}
    assert plan.using("woe").dropped == plan.dropped
    assert Plan.from_json(json.loads(json.dumps(plan.to_json()))) == plan
    assert len({plan, plan.without("income")}) == 1


@pytest.mark.parametrize(
    "cleaning", [{"merge": {"a": "b", "b": "c"}}, {"min_count": 2}], ids=["merged", "pooled"]
)
def test_a_cross_sees_its_columns_cleaned_labels(cleaning):
    rows = pd.DataFrame({"x": list("abcdd"), "side": list("lllll")})
    plan = {"x": Encoding("count", **cleaning), ("x", "side"): raw_mean()}
    encoded = TableEncoder(plan, remainder="drop").fit_transform(rows, [1, 1, 0, 0, 0])
    assert encoded["x"].tolist() == [3, 3, 3, 2, 2]
    np.testing.assert_allclose(encoded["x_x_side"], [2 / 3] * 3 + [0, 0])


def test_labels_that_replace_each_other_are_swapped():
    swap = Encoding("label", merge={"a": "b", "b": "a"})
    assert column("x", pd.DataFrame({"x": ["a", "b"]}), swap) == [1, 0]


def test_sources_take_an_arrays_columns_by_position():
    cells = np.array([[20.0, 3, 6], [50, 1, 4]])
    encoder = TableEncoder({Bins(0, edges=[40]): "ordinal", Ratio(1, 2): "number"})
    assert encoder.fit_transform(cells).tolist() == [[0, 3, 6, 0.5], [1, 1, 4, 0.25]]
    assert encoder.codebook(0).index.tolist() == ["(-inf, 40)", "[40, inf)"]


@pytest.mark.parametrize("holder", ["plain", "category", "dictionary", "objects"])
def test_a_32_bit_number_on_an_edge_falls_in_the_bin_above_it(holder):
    cells = np.float32([0.7, 0.2] * 6)  # As 64 bits, this 0.7 is 0.699999988.
    held = {
        "plain": cells,
        "objects": np.fromiter(cells, dtype=object),
        "category": pd.Categorical(cells),
        "dictionary": pd.arrays.ArrowExtensionArray(pa.array(cells).dictionary_encode()),
    }
    rows = pd.DataFrame({"x": held[holder]})
    assert column(Bins("x", edges=[0.7]), rows, "ordinal") == [1, 0] * 6


@pytest.mark.parametrize("settings", [{}, {"merge": {"absent": "other"}}])
def test_bins_are_coded_from_the_lowest_range_and_not_as_text(settings):
    rows, bins = pd.DataFrame({"x": [60, 1, 7, 20, -9, None]}), Bins("x", [5, 10, 50], [-9])
    labels = TableEncoder({bins: Encoding("label", **settings)}).fit_transform(rows)
    assert labels["x"].tolist() == [3, 0, 1, 2, 4, 5]
    columns = TableEncoder({bins: Encoding("one_hot", **settings)}).fit_transform(rows)
    assert columns.to_numpy().argmax(axis=1).tolist() == [3, 0, 1, 2, 4, 5]
