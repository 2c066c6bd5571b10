import pickle

import numpy as np
import pytest

from tests.history.events import assert_close, by_loops, encoder, later_rows, make_events

INPUTS = ["shop", "at", "amount", "known", "weight"]


def fit(events, lag="2h"):
    about = {"sample_weight": events["weight"], "times": events["at"], "known_at": events["known"]}
    return encoder(lag).fit(events[INPUTS], events["y"], **about)


@pytest.mark.filterwarnings("ignore:The history holds rows that look just like")
@pytest.mark.parametrize("order", ["at", "known"])
def test_batch_by_batch_equals_one_fit(order):
    events = make_events().sort_values(order)
    first = events[:30][events[:30]["shop"] != "c"]
    fitted, rest = fit(first), events.drop(first.index)
    for batch in np.array_split(np.arange(len(rest)), 7):
        fitted = pickle.loads(pickle.dumps(fitted))
        fitted.update(rest[INPUTS].iloc[batch], rest["y"].iloc[batch])
    later = later_rows(events)
    assert_close(fitted.transform(later), fit(events).transform(later))
    assert_close(fitted.transform(later), by_loops(later, events, lag="2h"))
