import pickle

import numpy as np
import pandas as pd
import pytest

from encexplorer import Bins, EncexplorerError, Encoding, TableEncoder
from encexplorer.core import hindsight
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import read_observations
from encexplorer.pipeline.fitting import fit_plan
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.replay import fold_values
from tests.history.events import (
    HOUR,
    START,
    assert_close,
    by_loops,
    encoder,
    later_rows,
    make_events,
    three,
)


def test_the_worked_example():
    X = pd.DataFrame({"shop": "a", "at": START + 24 * HOUR * np.arange(3)})
    fit = TableEncoder({"shop": three("1D", 0)}).fit_transform
    third = fit(X, [1, 0, 1]).iloc[2]
    assert third["shop_recent_target"] == pytest.approx(1 / 3)
    assert (third["shop_recent_count"], third["shop_time_since"]) == (0.75, 1)
    assert fit(X, [1, 0, 1], known_at="36h")["shop_recent_target"][2] == 1


@pytest.mark.parametrize(
    ("half_life", "smoothing", "lag", "known", "weighted", "hours"),
    [
        ("5h", 2, "0h", None, False, 60),
        ("5h", 0, "2h", "3h", False, 60),
        (None, 2, "1h", "column", True, 60),
        ("5h", 2, "2h", "column", False, 60),
        ("5h", 0, "0h", None, True, 12),
        ("1h", 2, "0h", "column", True, 10_000),
        ("1min", 0, "1h", "column", True, 10_000),  # Every gap is thousands of half-lives.
    ],
)
def test_every_way_gives_the_values_of_a_double_loop(
    half_life, smoothing, lag, known, weighted, hours, monkeypatch
):
    monkeypatch.setattr(hindsight, "_ROWS_IN_CACHE", 16)
    events = make_events(hours=hours)
    if known != "column":
        events["known"] = events["at"] + pd.Timedelta(known or 0)
    events["weight"] = events["weight"] if weighted else 1
    fitted = encoder(lag, {"shop": three(half_life, smoothing)})
    training = fitted.fit_transform(
        events[["shop", "at"]],
        events["y"],
        sample_weight=events["weight"] if weighted else None,
        times=events["at"],
        known_at=events["known"] if known == "column" else known,
    )
    assert_close(training, by_loops(events, events, half_life, smoothing, lag))

    later = later_rows(events, (0, 1, 2, 3, 5, 8, 13, 20_000))
    expected = by_loops(later, events, half_life, smoothing, lag)
    for served in (fitted, pickle.loads(pickle.dumps(fitted))):
        assert_close(served.transform(later), expected)
        assert_close(served.transform(later[:9]), expected[:9])
        rows = [served.transform_one(row) for row in later.to_dict("records")]
        assert_close(pd.DataFrame(rows), expected)


PLAIN = make_events()[["shop", "at", "y"]]
X, Y, LATER = PLAIN[["shop", "at"]], PLAIN["y"], later_rows(PLAIN)


def test_a_number_and_each_of_several_classes_have_their_own_mean():
    amounts = 1e6 + make_events()["amount"]
    assert_close(encoder().fit_transform(X, amounts), by_loops(X, PLAIN.assign(y=amounts)))
    classes = np.resize(["x", "y", "z", "z"], len(X))
    fitted = encoder()
    training, served = fitted.fit_transform(X, classes), fitted.transform(LATER)
    for label in "xyz":
        events, name = PLAIN.assign(y=classes == label), f"shop_recent_target_{label}"
        assert_close(training[name], by_loops(X, events)[:, 0])
        assert_close(served[name], by_loops(LATER, events)[:, 0])


@pytest.mark.parametrize("unit", [1, 365])
def test_a_rate_is_the_faded_total_over_the_faded_exposure_in_any_unit(unit):
    years, claims = np.resize([0.25, 1, 0.5], len(X)), Y * 2
    found = encoder().fit_transform(X, claims, exposure=years * unit)
    rates = PLAIN.assign(y=claims / years, weight=years / years.mean())
    assert_close(found.iloc[:, 0] * unit, by_loops(X, rates)[:, 0])
    assert_close(found.iloc[:, 1:], by_loops(X, PLAIN)[:, 1:])


@pytest.mark.parametrize("cleaning", [{"merge": {"d": "c"}}, {"min_count": 20}])
def test_merged_and_pooled_levels_share_one_history(cleaning):
    assert (X["shop"].value_counts() < 20).to_dict() == {"a": 0, "b": 0, "c": 1, "d": 1}
    fitted, merged = encoder(plan={"shop": three(**cleaning)}), PLAIN.replace("d", "c")
    assert_close(fitted.fit_transform(X, Y), by_loops(merged, merged))
    assert_close(fitted.transform(LATER), by_loops(LATER.replace("d", "c"), merged))


def test_a_cross_has_the_history_of_its_combinations_and_groups_hide_nothing():
    till = np.resize(["1", "2", "2"], len(X))
    crossed = encoder(plan={("shop", "till"): three()})
    joined = PLAIN.assign(shop=X["shop"].fillna("") + till)
    found = crossed.fit_transform(X.assign(till=till), Y, groups=till)
    assert_close(found, by_loops(joined, joined))


@pytest.mark.parametrize("apart", [False, True])
def test_a_fold_sees_all_earlier_rows_with_the_prior_of_its_training_rows(apart):
    events = make_events().sort_values("at", ignore_index=True)
    events.loc[100::3, "shop"] = "late"
    about = {"times": events["at"], "known_at": events["known"], "sample_weight": events["weight"]}
    table = ColumnCache(events[["shop", "at"]])
    rows = read_observations(len(events), events["y"], lag="1h", **about)
    early, train, valid = np.arange(90), np.arange(80), np.arange(90, 120)
    fit = fit_plan(Plan.of({"shop": three()}), table.take(train), rows.take(train), "drop")
    if apart:
        test = table.take(valid), rows.take(valid)
        values = fold_values(fit, table.take(early), rows.take(early), train, test)
    else:
        values = fold_values(fit, table, rows, train, valid)
    prior = np.average(events["y"][train], weights=events["weight"][train])
    expected = by_loops(events, events, lag="1h", prior=prior)
    for chosen, own in zip((train, valid), values, strict=True):
        assert_close(fit.fitted.matrix(table.take(chosen), own), expected[chosen])


def test_ages_are_true_across_a_change_of_the_clocks():
    at = pd.to_datetime(["2024-03-30 12:00", "2024-03-31 12:00"]).tz_localize("Europe/Oslo")
    fitted = encoder(plan={"shop": "time_since(at='at')"})
    assert fitted.fit_transform(pd.DataFrame({"shop": "a", "at": at}))["shop"][1] == 23 / 24
    assert fitted.transform_one({"shop": "a", "at": "2024-03-31T16:00:00Z"}) == {"shop": 0.25}


@pytest.mark.parametrize(
    ("plan", "table", "words"),
    [
        ({"shop": "recent_count"}, X, "needs the column that says when"),
        ({"shop": "recent_count(at='when')"}, X, "when"),
        ({"shop": "recent_count(at='at')"}, X.assign(at=1.5), "needs dates in 'at'"),
        ({"shop": "recent_count(at='at')"}, X.assign(at=X["at"].mask(X.index == 7)), "row 7"),
        ({Bins("n"): "recent_count(at='at')"}, X.assign(n=X.index), "Give the edges"),
    ],
)
def test_a_fit_that_cannot_be_says_why(plan, table, words):
    with pytest.raises(EncexplorerError, match=words):
        TableEncoder(plan).fit(table, Y)


def test_a_half_life_needs_no_quotes():
    spelled = Encoding("recent_count(half_life= 1.5 days, at='a=1h,')")
    assert spelled == Encoding("recent_count", at="a=1h,", half_life="1.5 days")


@pytest.mark.parametrize("half_life", ["soon", "0h", "-1D", 30, "3m"])
def test_a_half_life_is_a_positive_duration(half_life):
    with pytest.raises(EncexplorerError, match="half_life must be a duration above 0"):
        Encoding("recent_count", at="at", half_life=half_life)
