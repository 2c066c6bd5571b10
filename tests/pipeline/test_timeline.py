"""Durations, and when a row's outcome is known."""

import datetime

import numpy as np
import pandas as pd
import pytest

from encexplorer import EncexplorerError
from encexplorer.core.durations import read_duration
from encexplorer.core.observations import read_observations
from encexplorer.core.splits import deal_splits

DAYS = pd.Series(pd.to_datetime(["2024-03-01", "2024-03-02", "2024-03-03"]))


@pytest.mark.parametrize(
    "given",
    [
        "36h",
        "1.5D",
        " 1 day 12 Hours",
        "2160min",
        datetime.timedelta(hours=36),
        np.timedelta64(36, "h"),
        pd.Timedelta(hours=36),
    ],
)
def test_a_duration_is_read_and_its_text_reads_back(given):
    duration = read_duration(given, "lag")
    assert duration.days == read_duration(duration.text, "lag").days == 1.5


@pytest.mark.parametrize("given", ["1,5h", "3m", "1M", "soon", "", True, np.nan, pd.NaT, "1 month"])
def test_an_unreadable_duration_is_refused(given):
    with pytest.raises(EncexplorerError, match=r"lag is .* cannot be read as a duration"):
        read_duration(given, "lag")


@pytest.mark.parametrize(
    ("times", "known_at", "lag"),
    [
        (DAYS, "1D", None),
        (DAYS, "12h", "12h"),
        (DAYS.dt.strftime("%Y-%m-%d"), ["2024-03-02", "2024-03-03", "2024-03-09"], 0),
        (DAYS.dt.date, pd.Series(pd.to_timedelta([1, 1, 5], unit="D")), None),
        (
            DAYS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
            (DAYS + pd.Timedelta(days=1)).dt.tz_localize("UTC"),
            None,
        ),
        ([0.1, 0.8, 1.5], 0.7, None),  # in floats, 0.1 + 0.7 is less than 0.8
        ([2**60, 2**60 + 1, 2**60 + 2], None, 1),
    ],
)
def test_an_outcome_known_at_a_rows_very_time_is_not_seen(times, known_at, lag):
    timeline = read_observations(3, times=times, known_at=known_at, lag=lag).timeline
    seen = [np.flatnonzero(timeline.seen_at(time)).tolist() for time in timeline.at]
    assert seen == [[], [], [0]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"times": DAYS, "lag": "-1h"}, "cannot be negative"),
        ({"times": DAYS, "known_at": 28}, "times are dates. Give it with a unit"),
        ({"times": [1, 2, 3], "lag": "1D"}, "times are numbers"),
        ({"times": DAYS, "known_at": [1, 2, 3]}, "holds numbers, but the times are dates"),
        ({"times": DAYS, "known_at": DAYS.dt.tz_localize("UTC")}, "a time zone, or neither"),
        ({"times": [1, 2, 3], "known_at": [1, 1, 2]}, "before the row's own time .* rows 1, 2"),
        ({"times": [1, 2, 3], "known_at": [1, None, 4]}, "known_at is blank .* row 1"),
        ({"times": [1, None, 3]}, "time is blank .* row 1"),
        ({"known_at": "1D"}, "needs the time of each row"),
    ],
)
def test_times_that_cannot_be_used_are_refused(arguments, words):
    with pytest.raises(EncexplorerError, match=words):
        read_observations(3, **arguments)


def test_a_forward_split_trains_only_on_outcomes_known_at_its_start():
    rows = read_observations(30, np.arange(30) % 2, times=np.arange(30), known_at=3, lag=1)
    splits = deal_splits(rows, 2)
    assert [(one.train.max(), one.valid.min()) for one in splits] == [(5, 10), (15, 20)]
