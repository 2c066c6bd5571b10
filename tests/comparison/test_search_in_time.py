import numpy as np
import pandas as pd
import pytest

from encexplorer import Bins, DatePart, recommend
from encexplorer.dataset.dataset import Dataset
from encexplorer.pipeline.plan import Plan
from encexplorer.search import candidates, search_plan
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
