"""History encodings among the other parts of a pipeline."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline

from encexplorer import (
    EncexplorerError,
    EncexplorerWarning,
    Encoding,
    TableClassifier,
    TableEncoder,
    diff,
    load,
    refresh,
    save,
)
from encexplorer.pipeline.plan import Plan
from tests.history.events import (
    HOUR,
    assert_close,
    by_loops,
    encoder,
    later_rows,
    make_events,
    three,
)

EVENTS = make_events()[["shop", "at", "y"]]
X, Y, LATER = EVENTS[["shop", "at"]], EVENTS["y"], later_rows(EVENTS)
SERVED = by_loops(LATER, EVENTS)


def test_half_lives_tell_the_outputs_apart():
    counts = [Encoding("recent_count", at="at", half_life=one) for one in ("90 min", "7D", None)]
    names = TableEncoder({"shop": counts}).fit(X).get_feature_names_out()
    assert list(names) == [f"shop_recent_count{end}" for end in ("_90min", "_7D", "")] + ["at"]


def test_rows_that_would_see_their_future_are_refused_with_what_to_do():
    pipeline = make_pipeline(encoder()).fit(X, Y)
    for serve in (
        lambda: pipeline.transform(X),
        lambda: pipeline.transform(X[:2]),
        lambda: pipeline[0].transform_one(X.iloc[0].to_dict()),
    ):
        with pytest.raises(EncexplorerError, match=r"own future.*fit_transform"):
            serve()
    with pytest.raises(EncexplorerError, match="'at' is blank in row 0"):
        pipeline.transform(LATER[:1].assign(at=pd.NaT))
    with pytest.raises(EncexplorerError, match="lacks 'at'"):
        pipeline.transform(LATER[["shop"]])


def test_polars_sparse_output_and_dates_as_text_give_the_same():
    def as_text(rows):
        return rows.assign(at=rows["at"].add(19 * 24 * HOUR).dt.strftime("%d/%m/%Y %H:%M"))

    for convert, settings in (
        (pl.from_pandas, {}),
        (as_text, {}),
        (X.__class__, {"sparse_output": True}),
    ):
        fitted = TableEncoder(three(), remainder="drop", **settings)
        found = fitted.fit_transform(convert(X), Y), fitted.transform(convert(LATER))
        for one, expected in zip(found, (by_loops(X, EVENTS), SERVED), strict=True):
            assert_close(one.toarray() if settings else one.to_numpy(), expected)


def test_the_codebook_shows_the_end_of_the_history():
    fitted = encoder().fit(X, Y)
    rows = pd.DataFrame({"shop": list("abcd"), "at": X["at"].max() + pd.Timedelta("1us")})
    np.testing.assert_allclose(fitted.codebook("shop")[:4], by_loops(rows, EVENTS), atol=1e-9)
    assert "A missing value" in fitted._repr_html_()


def test_dropping_the_time_drops_the_histories_that_read_it():
    plan = Plan.of({"shop": three(), ("shop", "till"): three()}).without("at")
    assert plan.spelled() == {"shop": Encoding("target"), "at": "drop"}


def test_a_refresh_starts_the_history_anew_and_diff_shows_what_moved():
    old, recent = encoder().fit(X, Y), EVENTS[(X["at"] > X["at"].median()) & (X["shop"] != "d")]
    with pytest.warns(EncexplorerWarning, match="use update"):
        new = refresh(old, recent[["shop", "at"]], recent["y"])
    later = later_rows(recent, [0, 3])
    assert_close(new.transform(later), by_loops(later, recent))
    changes = diff(old, new)
    assert set(changes.query("change == 'removed'")["level"]) == {"d"}
    assert set(changes.query("change == 'moved'")["output"]) >= {"shop_recent_target"}
    assert diff(old, old).empty


@pytest.mark.parametrize("model", ["linear", "auto"])
def test_a_model_learns_from_history_and_stays_through_an_update(model):
    events = make_events(700, hours=700)
    spell = (events["at"].dt.day_of_year // 4 + events["shop"].isin(["a"])) % 2
    fitted = TableClassifier({"shop": three("12h"), "at": "drop"}, model)
    fitted.fit(events[["shop", "at"]], spell)
    assert fitted.held_out_["AUC"] > 0.7
    later, before = later_rows(events, [2]), fitted.model_
    predicted = fitted.predict_proba(later)[:, 1]
    assert_close([fitted.predict_one(row) for row in later.to_dict("records")], predicted)
    tomorrow = later.assign(at=later["at"] + HOUR)
    predicted = fitted.predict_proba(tomorrow)[:, 1]
    fitted.update(later, [1] * len(later))
    assert fitted.model_ is before
    assert fitted.predict_proba(tomorrow)[:, 1].sum() > predicted.sum()


@pytest.mark.parametrize("entry", ["track", "last", "sums", "totals"])
def test_a_damaged_history_is_refused(entry, tmp_path):
    save(encoder().fit(X, Y), path := tmp_path / "pipeline.json")
    document = json.loads(path.read_text())
    del document["checksum"], document["pipeline"]["features"][0]["history"][entry][0]
    path.write_text(json.dumps(document))
    with pytest.raises(EncexplorerError, match="damaged"):
        load(path)


def test_the_command_takes_the_time_from_the_encoding(cli, tmp_path):
    EVENTS.to_csv(rows := tmp_path / "rows.csv", index=False)
    encoding, out = "recent_target(at=at, half_life=5h, smoothing=2)", tmp_path / "pipeline.json"
    ran = cli("fit", rows, "--target", "y", "--encoder", encoding, "--lag", "2h", "--out", out)
    assert ran.status == 0, ran.err
    assert_close(load(out).transform(LATER)["shop"], by_loops(LATER, EVENTS, lag="2h")[:, 0])
