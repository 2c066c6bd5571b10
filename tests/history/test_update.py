import pickle

import numpy as np
import pandas as pd
import pytest

from encexplorer import EncexplorerError, EncexplorerWarning, TableEncoder, load, read_table, save
from encexplorer.pipeline import ledger
from tests.history.events import (
    HOUR,
    assert_close,
    by_loops,
    encoder,
    later_rows,
    make_events,
    three,
)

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


EVENTS = make_events(80, hours=5000).sort_values("at")[["shop", "at", "amount", "y"]]
EVENTS["at"] = EVENTS["at"].min() + (EVENTS["at"] - EVENTS["at"].min()) / 100
OLD, NEW, LATER = EVENTS[:50], EVENTS[50:], later_rows(EVENTS).assign(amount=0.0)
EXPECTED = by_loops(LATER, EVENTS)


def fitted_on(rows, **about):
    return TableEncoder({"shop": three()}).fit(rows.drop(columns="y"), rows["y"], **about)


def served(fitted):
    return fitted.transform(LATER).iloc[:, :3]


def test_the_saved_delay_holds_and_one_row_at_a_time_will_do():
    fitted = fitted_on(EVENTS[:72], times=EVENTS["at"][:72], known_at="6h")
    for at in range(72, 80):
        fitted.update(EVENTS[at : at + 1], EVENTS["y"][at : at + 1])
    assert_close(served(fitted), by_loops(LATER, EVENTS.assign(known=EVENTS["at"] + 6 * HOUR)))


def test_a_batch_that_weighs_nothing_adds_nothing():
    fitted = fitted_on(OLD, sample_weight=np.ones(len(OLD)))
    with pytest.raises(EncexplorerError, match="fitted with sample_weight"):
        fitted.update(NEW, NEW["y"])
    assert_close(served(fitted.update(NEW, NEW["y"], [0] * len(NEW))), by_loops(LATER, OLD))


def test_a_rate_is_updated_with_its_exposure():
    rows = EVENTS.assign(years=np.linspace(0.1, 3, len(EVENTS)))
    fitted = fitted_on(rows[:50], exposure=rows["years"][:50])
    with pytest.raises(EncexplorerError, match="the column 'years' or as exposure"):
        fitted.update(NEW, NEW["y"])
    fitted.update(rows[50:], NEW["y"])
    assert_close(served(fitted), served(fitted_on(rows, exposure=rows["years"])))


@pytest.mark.parametrize("changed", [False, True])
def test_late_outcomes_are_added_once_and_their_rows_are_not(changed, monkeypatch):
    monkeypatch.setattr(ledger, "REMEMBERED", 5)  # A row that waits is never forgotten.
    fitted = fitted_on(OLD).update(NEW[:10]).update(NEW[10:], NEW["y"][10:].where(NEW["y"] > 0))
    assert_close(served(fitted).iloc[:, 1:], EXPECTED[:, 1:])
    late = pd.concat([NEW[:10], NEW[10:].query("y == 0")])
    late["amount"] += changed
    fitted = pickle.loads(pickle.dumps(fitted)).update(late, late["y"])
    assert_close(served(fitted), EXPECTED)
    for again in (late, late[:1], late[-1:]):
        with pytest.raises(EncexplorerError, match="already"):
            fitted.update(again, again["y"])


@pytest.mark.parametrize(
    "again",
    [
        *(NEW, NEW[::-1], NEW[3:5], OLD, NEW.assign(y=1 - NEW["y"]), NEW.assign(y=None)),
        pd.concat([NEW[-1:], NEW.assign(at=NEW["at"] + 99 * HOUR)]),
    ],
)
def test_rows_that_were_given_before_are_refused_and_change_nothing(again, tmp_path):
    save(fitted_on(OLD).update(NEW, NEW["y"]), tmp_path / "pipeline.json")
    fitted = load(tmp_path / "pipeline.json")
    with pytest.raises(EncexplorerError, match="already"):
        fitted.update(again, again["y"])
    assert_close(served(fitted), EXPECTED)


def test_a_batch_is_known_again_through_a_file_and_another_reader(tmp_path):
    fitted = fitted_on(OLD).update(NEW, NEW["y"])
    NEW.to_csv(path := tmp_path / "new.csv", index=False)
    for rows in (pd.read_csv(path), pd.read_csv(path, dtype=str), read_table(path).frame):
        with pytest.raises(EncexplorerError, match="same batch"):
            fitted.update(rows, rows["y"])


def test_identical_events_are_added_where_the_table_has_such():
    days = EVENTS.assign(at=EVENTS["at"].dt.floor("D"), amount=0.0)
    with pytest.warns(EncexplorerWarning, match="twins"):
        fitted = fitted_on(days[:50]).update(days[50:], days["y"][50:])
    assert_close(served(fitted), by_loops(LATER, days))


def test_labels_and_outcomes_are_read_as_in_training():
    words = {0: "no", 1: "yes"}
    fitted = fitted_on(OLD.assign(y=OLD["y"].map(words)))
    with pytest.raises(EncexplorerError, match=r"not one of 'no'.*'maybe' in row"):
        fitted.update(NEW, ["maybe", *NEW["y"][1:].map(words)])
    fitted.update(NEW.assign(shop=NEW["shop"] + " "), NEW["y"] == 1)
    assert_close(served(fitted), EXPECTED)


def test_other_codebooks_stay_and_a_pipeline_without_history_has_nothing_to_update():
    both = TableEncoder({"shop": ["count", "recent_count(at='at')"]}).fit(OLD[["shop", "at"]])
    counts = both.update(NEW).codebook("shop").loc["a"].tolist()
    assert counts == [(OLD["shop"] == "a").sum(), (EVENTS["shop"] == "a").sum()]
    with pytest.raises(EncexplorerError, match="use refresh"):
        TableEncoder("count").fit(OLD).update(NEW)
