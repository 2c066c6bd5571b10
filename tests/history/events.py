"""Small event logs, and their history values by a double loop over the rows."""

import numpy as np
import pandas as pd

from encexplorer import Encoding, TableEncoder

START, HOUR = pd.Timestamp("2024-03-01"), pd.Timedelta(hours=1)


def make_events(rows=120, hours=60, seed=0):
    """Unsorted, with tied times, a missing level, and outcomes that overtake each other."""
    random = np.random.default_rng(seed)
    at = START + random.integers(0, hours, rows) * HOUR
    shops = np.array(["a", "b", "c", "d", None], object)
    return pd.DataFrame(
        {
            "shop": random.choice(shops, rows, p=[0.5, 0.25, 0.1, 0.05, 0.1]),
            "at": at,
            "known": at + random.integers(0, 9, rows) * HOUR,
            "weight": random.choice([0, 0.5, 1, 3], rows),
            "amount": random.normal(size=rows),
            "y": random.integers(0, 2, rows),
        }
    )


def three(half_life="5h", smoothing=2, **shared):
    return [
        Encoding("recent_target", at="at", half_life=half_life, smoothing=smoothing, **shared),
        Encoding("recent_count", at="at", half_life=half_life, **shared),
        Encoding("time_since", at="at", **shared),
    ]


def encoder(lag=None, plan=None, **settings):
    return TableEncoder(plan or {"shop": three()}, lag=lag, remainder="drop", **settings)


def later_rows(events, hours=(0, 1, 2, 3, 5, 8, 13)):
    shops = ["a", "b", "c", "d", None, "new"]
    newest = events["at"].max()
    rows = [(shop, newest + hour * HOUR) for shop in shops for hour in hours]
    return pd.DataFrame(rows, columns=["shop", "at"])


def by_loops(rows, events, half_life="5h", smoothing=2, lag="0h", prior=None):
    """The three values of each of `rows`. `events` may have `known` and `weight`."""
    events = events.assign(known=events.get("known", events["at"]), weight=events.get("weight", 1))
    lag, half_life = pd.Timedelta(lag), half_life and pd.Timedelta(half_life)
    prior = np.average(events["y"], weights=events["weight"]) if prior is None else prior
    events, found = list(events.fillna({"shop": "-"}).itertuples()), []
    for row in rows.fillna({"shop": "-"}).itertuples():
        own = [one for one in events if one.shop == row.shop and one.weight > 0]
        counted = [one for one in own if one.at + lag < row.at]
        seen = [one for one in own if one.known + lag < row.at]

        def weight(one, at):
            return one.weight * (2 ** -((at - one.at) / half_life) if half_life else 1)

        # Without smoothing only the ratios of the weights matter, and they must not underflow.
        at = row.at if smoothing or not seen else max(one.at for one in seen)
        total = sum(weight(one, at) for one in seen) + smoothing
        events_seen = sum(weight(one, at) * one.y for one in seen) + smoothing * prior
        days = [(row.at - one.at) / (24 * HOUR) for one in counted]
        count = sum(weight(one, row.at) for one in counted)
        found.append([events_seen / total if total else prior, count, min(days, default=np.nan)])
    return np.array(found)


def assert_close(found, expected):
    np.testing.assert_allclose(np.asarray(found, float), expected, rtol=1e-9, atol=1e-12)
