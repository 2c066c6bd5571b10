"""Events over time in an engine, held to a double loop and to the fit in memory."""

import pickle
from dataclasses import replace

import pandas as pd
import pytest

from encexplorer import Bins, EncexplorerError, Encoding, TableEncoder
from tests.engines.conftest import SPARK, on
from tests.history.events import HOUR, assert_close, by_loops, later_rows, make_events, three

pytestmark = pytest.mark.filterwarnings("ignore::encexplorer.errors.EncexplorerWarning")
OUTPUTS = ["shop_recent_target", "shop_recent_count", "shop_time_since"]


def both(engine, plan, events, settings=None, **named):
    """Each fit's encoder and training values. `named` are columns, or a duration."""
    events = events.assign(id=range(len(events)))
    ours, theirs = (TableEncoder(plan, **settings or {}) for _ in range(2))
    found = engine.frame(ours.fit_transform(engine.lazy(events), "y", **named))
    given = {key: events.get(name, name) for key, name in named.items()}
    X = events.drop(columns=["y", *[named.get("sample_weight")] * ("sample_weight" in named)])
    expected = theirs.fit_transform(X, events["y"], **given)
    assert list(ours.get_feature_names_out()) == list(expected)
    # In memory, a history keeps the name of its weights only if X held them.
    setup = replace(theirs.pipeline_.setup, weight=named.get("sample_weight"))
    assert ours.pipeline_.setup == setup
    numbers = expected.select_dtypes(float)
    assert_close(found[list(numbers)], numbers)
    return ours, theirs, found


LATE = {"times": "at", "known_at": "known", "sample_weight": "weight"}


@pytest.mark.parametrize(
    ("engine", "half_life", "smoothing", "lag", "named", "hours"),
    [
        ("polars", "5h", 2, None, {}, 60),
        ("polars", "5h", 0, "2h", {"times": "at", "known_at": "3h"}, 12),
        ("polars", None, 2, "1h", LATE, 60),
        ("polars", "1min", 0, "1h", LATE, 10_000),  # Every gap is thousands of half-lives.
        ("duckdb", "5h", 2, "1h", LATE, 60),
    ],
    indirect=["engine"],
)
def test_a_history_has_the_values_of_a_double_loop(engine, half_life, smoothing, lag, named, hours):
    events = make_events(hours=hours)
    if named is not LATE:
        events = events.assign(
            known=events["at"] + pd.Timedelta(named.get("known_at", 0)), weight=1
        )
    plan = {"shop": three(half_life, smoothing)}
    encoder, _, training = both(engine, plan, events, {"lag": lag}, **named)
    assert_close(training[OUTPUTS], by_loops(events, events, half_life, smoothing, lag or "0h"))

    later = later_rows(events, (0, 1, 2, 3, 5, 8, 13, 20_000))
    expected = by_loops(later, events, half_life, smoothing, lag or "0h")
    later = later.assign(amount=0.0, weight=1, known=later["at"], id=later.index)
    assert_close(pickle.loads(pickle.dumps(encoder)).transform(later)[OUTPUTS], expected)
    assert_close(engine.frame(encoder.transform(engine.lazy(later)))[OUTPUTS], expected)


@on("duckdb", SPARK)
def test_no_precision_is_lost_over_ten_thousand_half_lives(engine):
    # Every half-life has a row, so rows straddle each point where a running sum starts afresh.
    events = make_events(rows=12_000, hours=10_000)
    both(engine, {"shop": three("1h", 0)[:1]}, events, {"lag": "1h"}, **LATE)


@on("polars")
@pytest.mark.parametrize("task", ["multiclass", "poisson"])
def test_a_cross_with_cleaning_is_fitted_and_updated_as_in_memory(engine, task):
    events = make_events(rows=200).sort_values("at", ignore_index=True)
    events = events.assign(y=events.index % 3, years=(events.index % 4 + 1) / 4)
    events["at"] = (events["at"] + 480 * HOUR).dt.strftime("%d/%m/%Y %H:%M")
    cross = ("shop", Bins("amount", edges=[0]))
    plan = {cross: three(merge={"b": "a"}, min_count=9)[:1], "known": "drop", "weight": "drop"}
    named = {"exposure": "years"} if task == "poisson" else {}
    old, new = events[:150], events[150:].assign(id=range(150, 200))
    fits = both(engine, plan, old, {"lag": "2h", "task": task}, known_at="3h", **named)[:2]
    ours, theirs = (one.pipeline_.ledger for one in fits)
    assert sorted(ours.rows) == sorted(theirs.rows) and ours.batches == theirs.batches
    later = new.assign(at="24/03/2024 02:00")
    found, expected = (one.update(new, new["y"]).transform(later) for one in fits)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9)


@on("duckdb", "polars")
def test_counts_means_and_folds_see_only_what_was_known(engine):
    events = make_events().assign(amount=lambda rows: rows["amount"].mask(rows.index % 7 == 0))
    mean = Encoding("group_mean", of="amount", distance=True)
    plan = {"shop": ["count", "frequency", mean, "target"]}
    training = both(engine, plan, events, {"lag": "2h"}, **LATE)[2]
    shops = events["shop"].fillna("-")
    counts = [
        events["weight"][(shops == shop) & (events["at"] + 2 * HOUR < at)].sum()
        for shop, at in zip(shops, events["at"], strict=True)
    ]
    assert_close(training["shop_count"], counts)


@pytest.mark.parametrize(
    ("engine", "kind"),
    [("polars", "numbers"), ("polars", "waits"), ("duckdb", "zoned")],
    indirect=["engine"],
)
def test_times_may_be_numbers_and_known_at_a_column_of_durations(engine, kind):
    events, lag = make_events(), "1h"
    if kind == "numbers":  # 0.1 + 0.2 < 0.3 must not decide a tie.
        events[["at", "known"]] = (events[["at", "known"]] - events["at"].min()) / HOUR / 10
        lag = 0.2
    elif kind == "waits":
        events["known"] -= events["at"]
    else:
        events = events.assign(
            **{n: events[n].dt.tz_localize("Asia/Tokyo") for n in ("at", "known")}
        )
    plan = {"shop": ["target", "count" if kind == "numbers" else three()[0]]}
    both(engine, plan, events, {"lag": lag}, **LATE)


@on("polars")
def test_a_count_of_pooled_levels_sees_only_earlier_rows(engine, monkeypatch):
    monkeypatch.setenv("ENCEXPLORER_MAX_LEVELS", "4")
    both(
        engine, {"shop": ["count(min_count=20)", "target(min_count=20)"]}, make_events(), times="at"
    )
    with pytest.raises(EncexplorerError, match=r"over 4 levels.*A history must list them all"):
        TableEncoder({"shop": three(min_count=20)}).fit(engine.lazy(make_events()), "y")


@on("polars")
@pytest.mark.parametrize(
    ("plan", "change", "named", "words"),
    [
        ("count", {"at": pd.NaT}, {"times": "at"}, "time is blank in 2 rows"),
        (three(), {"at": pd.NaT}, {}, "time is blank in 2 rows"),
        ("target", {"known": pd.NaT}, LATE, "known_at is blank in 2 rows"),
        ("target", {"known": pd.Timestamp(0)}, LATE, "known before the row's own time in 2 rows"),
        ("target", {}, {"known_at": "1D"}, "known_at needs the time of each row"),
        ("target", {}, {"times": "at", "known_at": "3 moons"}, "cannot be read as a duration"),
        ("target", {}, {"times": "at", "known_at": "amount"}, "holds numbers, but the times are"),
        (three(), {}, {"times": "amount", "known_at": 1}, "A history runs on dates"),
        ("time_since(at=amount)", {}, {}, "needs dates in 'amount'"),
    ],
)
def test_bad_times_are_refused(engine, plan, change, named, words):
    events = make_events()
    for name, cell in change.items():
        events.loc[:1, name] = cell
    with pytest.raises(EncexplorerError, match=words):
        TableEncoder({"shop": plan}).fit(engine.lazy(events), "y", **named)
