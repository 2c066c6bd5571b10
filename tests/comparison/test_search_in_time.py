import numpy as np
import pandas as pd
import pytest

from encexplorer import Bins, DatePart, recommend
from encexplorer.core.timeline import read_timeline
from encexplorer.dataset.dataset import Dataset
from encexplorer.errors import EncexplorerWarning
from encexplorer.pipeline.plan import Plan
from encexplorer.search import budget, candidates, search_plan
from encexplorer.search.histories import half_lives
from encexplorer.search.scope import Scope
from tests.comparison.test_search import QUICK

MODEL = "lightgbm(trees=20, learning_rate=0.3)"


def events(days, rows=1_200):
    random = np.random.default_rng(0)
    minutes = random.integers(days * 1440, size=rows)
    at = pd.Series(pd.Timestamp("2021-01-01") + pd.to_timedelta(minutes, "m"))
    return pd.DataFrame({"at": at, "shop": random.integers(12, size=rows).astype(str)}), random


def expiring(X):
    dataset = Dataset.from_arrays(X, np.arange(len(X)) % 2, times=X["at"])
    return set(Scope.of(dataset, Plan(), True, False).expiring)


@pytest.mark.parametrize(
    ("days", "parts"),
    [
        (40, ["month", "week", "day_of_year"]),
        (150, ["month", "week", "day_of_year"]),
        (550, ["year"]),
        (1_090, ["year"]),
    ],
)
def test_a_part_of_a_date_expires_unless_the_table_shows_it_come_round(days, parts):
    assert expiring(events(days)[0]) == {DatePart("at", part) for part in parts}


def test_any_source_can_expire_but_rare_levels_are_no_reason():
    X, random = events(700)
    day = (X["at"] - X["at"].min()).dt.days
    X = X.assign(
        date=X["at"].dt.date.astype(str),
        session=(day // 3 * 2 + random.integers(2, size=len(X))).astype(str),
        customer=random.integers(5_000, size=len(X)).astype(str),
        age=day,
        born=X["at"] - pd.to_timedelta(random.integers(20_000, size=len(X)), "D"),
    )
    names = {source.name for source in expiring(X.sort_values("shop"))}
    assert names == {"date", "session", "at_year", Bins("age").name}


def test_no_step_that_expires_is_tried(monkeypatch):
    X, random = events(150)
    X["date"] = X["at"].dt.strftime("day%j")
    y = random.normal(size=(12, 150))[X["shop"].astype(int), X["at"].dt.day_of_year - 1]
    offered, screen = [], candidates.screen
    monkeypatch.setattr(
        candidates,
        "screen",
        lambda data, task, stop: offered.extend(task[0]) or screen(data, task, stop),
    )
    found = search_plan(Dataset.from_arrays(X, y, times=X["at"]), QUICK)
    parts = {part.name for one in offered for part in one.source.level_parts}
    assert parts == {"shop", "at_hour", "at_weekday"}
    assert found.plan.dropped == ("date",)
    assert recommend(X, y, times=X["at"], whole_table=False, model=MODEL)["date"] == "drop"


def storms():
    """Each shop has its own weather in each week. `landed` is known too late, and tells all."""
    X, random = events(100, rows=2_000)
    X["shop"], day = random.choice(["0", "1"], len(X)), X["at"].dt.day_of_year - 1
    weather = np.repeat(random.normal(size=(2, 15)), 7, axis=1)[X["shop"].astype(int), day]
    y = weather + random.normal(0, 0.5, len(X))
    return X.assign(landed=X["at"] + pd.to_timedelta((y - y.min()).round(2), "min")), y


def histories(plan):
    return [(source, how) for source, how in Plan.of(plan).pairs if "at" in how.parameters]


def test_histories_are_tried_only_with_a_lag_and_never_read_known_at():
    X, y = storms()
    about = {"times": X["at"].to_numpy(), "known_at": X["landed"].to_numpy(), "model": MODEL}
    assert not histories(recommend(X, y, **about))
    plan = recommend(X, y, lag=0, **about)
    assert "recent_target" in [how.name for _, how in histories(plan)]
    assert "landed" not in Plan.of(plan).columns


def test_a_lag_without_a_column_of_times_is_warned_of():
    X, y = storms()
    with pytest.warns(EncexplorerWarning, match="no column of dates holds"):
        recommend(X[["shop"]][:300], y[:300], times=X["at"][:300], lag="1h", model=MODEL)


def test_the_history_of_a_cross_is_found_in_a_sample_of_the_rows(monkeypatch):
    """The event is a pair that occurred shortly before, which a thinned history would miss."""
    monkeypatch.setattr(budget, "SEARCHED_ROWS", (1_000, 1_000))
    X, random = events(100, rows=10_000)
    X = X.assign(product=random.integers(100, size=len(X))).sort_values("at")
    y = X.groupby(["shop", "product"])["at"].diff() < pd.Timedelta("8D")
    found = search_plan(Dataset.from_arrays(X, y, times=X["at"], lag=0), QUICK)
    assert ("shop", "product") in [source.columns for source, _ in histories(found.plan)]
    assert found.score > 0.99


@pytest.mark.parametrize(
    ("every", "wait", "expected"),
    [
        ("1s", "0h", ["10s", "5min", "15min"]),
        ("1h", "0h", ["1D", "7D", "30D"]),
        ("1h", "28D", ["14D", "30D"]),
    ],
)
def test_half_lives_suit_the_pace_and_the_wait(every, wait, expected):
    timeline = read_timeline(pd.Series(pd.date_range("2024", periods=10_000, freq=every)))
    assert half_lives(timeline, pd.Timedelta(wait) // pd.Timedelta("1us")) == expected
