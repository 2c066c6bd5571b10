import pickle

import numpy as np
import pandas as pd
import pytest

from encexplorer import TableEncoder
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
    assert fit(X, [1, 0, 1], times=X["at"], known_at="36h")["shop_recent_target"][2] == 1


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
    half_life, smoothing, lag, known, weighted, hours
):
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
