"""What describes the rows, from a fit in Python to a later refit or update."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from encexplorer import (
    EncexplorerError,
    Encoding,
    Scorecard,
    TableEncoder,
    TableRegressor,
    load,
    refresh,
    save,
)
from encexplorer.pipeline.plan import Plan
from encexplorer.scorecard.building import Recipe

pytestmark = pytest.mark.filterwarnings("ignore:These are rows that the encoder")

# 30 and 10 claims, on 100 years each.
POLICIES = pd.DataFrame({"area": ["a", "b"] * 10, "days": 3650, "claims": [3, 1] * 10})
RATE = "target(smoothing=0)"
RECENT = {"shop": Encoding("recent_target", at="sold", smoothing=0)}


def sales(days, y):
    return pd.DataFrame({"shop": "a", "sold": pd.to_datetime(days), "y": y})


@pytest.mark.parametrize("columns", [["area"], ["area", "days"]])
@pytest.mark.parametrize("face", [TableEncoder(RATE), TableRegressor(RATE, model="linear")])
def test_a_refit_never_reads_days_where_training_had_years(face, columns, cli, tmp_path):
    years, y = POLICIES["days"] / 365, POLICIES["claims"]
    fitted = face.fit(POLICIES[columns], y, exposure=years)
    again = refresh(fitted, POLICIES, y, exposure=years)
    assert again.codebook("area")["area"].tolist() == pytest.approx([0.3, 0.1])
    for one in (fitted, again):
        with pytest.raises(EncexplorerError, match="fitted with exposures"):
            refresh(one, POLICIES, y)
    save(fitted, old := tmp_path / "old.json")
    POLICIES.to_csv(file := tmp_path / "policies.csv", index=False)
    ran = cli("fit", file, "--plan", old, "--out", tmp_path / "new.json")
    assert ran.status == 2 and "Name it with --exposure" in ran.err


@pytest.mark.parametrize("as_table", [pd.DataFrame, pl.from_pandas])
def test_a_refresh_reads_the_exposure_that_was_a_column_until_it_is_given_another(as_table):
    X, y = POLICIES[["area", "days"]], POLICIES["claims"]
    fitted = TableEncoder(RATE).fit(X, y, exposure=X["days"])
    rates = refresh(fitted, as_table(X.assign(days=10)), y).codebook("area")["area"]
    assert rates.tolist() == pytest.approx([0.3, 0.1])
    with pytest.raises(EncexplorerError, match="fitted with exposures"):
        refresh(refresh(fitted, X, y, exposure=X["days"] / 365), X, y)


@pytest.mark.parametrize("columns", [["shop", "sold"], ["shop", "sold", "grams"]])
def test_an_update_never_adds_grams_to_kilograms(columns):
    rows = sales(["2024-05-01", "2024-05-02", "2024-05-03"], [1, 0, 1]).assign(grams=2000)
    old, new = rows[:2], rows[2:]
    encoder = TableEncoder({"shop": Encoding("recent_count", at="sold")}, remainder="drop")
    encoder.fit(old[columns], sample_weight=old["grams"] / 1000)
    with pytest.raises(EncexplorerError, match="fitted with sample_weight"):
        encoder.update(new)
    encoder.update(new, sample_weight=new["grams"] / 1000)
    assert encoder.transform_one({"shop": "a", "sold": "2024-05-04"}) == {"shop": 6}


def test_a_delay_that_was_added_to_the_times_holds_for_an_update():
    old, new = sales(["2024-05-01", "2024-05-02"], [1, 0]), sales(["2024-05-10"], [1])
    encoder = TableEncoder(RECENT, remainder="drop")
    encoder.fit(old[["shop", "sold"]], old["y"], known_at=old["sold"] + pd.Timedelta("3D"))
    encoder.update(new, new["y"])
    later = sales(["2024-05-12", "2024-05-14"], 0)
    assert encoder.transform(later)["shop"].tolist() == pytest.approx([1 / 2, 2 / 3])


def test_an_update_reads_known_at_with_the_day_first_as_the_times_were(cli, tmp_path):
    def rows(sold, known, y):
        return pd.DataFrame({"shop": "a", "sold": sold, "known": known, "y": y})

    old = rows(["20/12/2023", "21/12/2023"], ["22/12/2023", "25/12/2023"], [1, 0])
    new = rows(["02/01/2024"], ["04/01/2024"], [1])
    encoder = TableEncoder(RECENT, remainder="drop")
    save(encoder.fit(old[["shop", "sold"]], old["y"], known_at=old["known"]), tmp_path / "old.json")
    new.to_csv(tmp_path / "new.csv", sep=";", index=False)
    cli("update", tmp_path / "old.json", tmp_path / "new.csv", "--out", tmp_path / "new.json")
    later = pd.DataFrame({"shop": "a", "sold": ["03/01/2024", "05/01/2024"]})
    for updated in (load(tmp_path / "new.json"), encoder.update(new, new["y"])):
        assert updated.transform(later)["shop"].tolist() == pytest.approx([1 / 2, 2 / 3])


def test_updating_the_encoder_of_a_model_updates_the_model():
    old, new = sales(pd.date_range("2024-05-01", periods=20), [1.0, 0] * 10), sales(["2024-06"], 11)
    model = TableRegressor(RECENT | {"sold": "drop"}, model="linear")
    before = model.fit(old[["shop", "sold"]], old["y"]).encoder_
    model.encoder_.update(new, new["y"])
    later = {"shop": "a", "sold": "2024-07-01"}
    assert model.transform_one(later)["shop"] == pytest.approx(21 / 21)
    before.update(new, [32])  # The model has moved on, and keeps its own history.
    assert [one.transform_one(later)["shop"] for one in (model, before)] == pytest.approx([1, 2])


def test_the_exposure_in_another_unit_is_no_feature_even_without_its_name():
    X = POLICIES[["area"]].assign(days=np.arange(100, 120), age=np.arange(20, 40))
    encoder = TableEncoder(RATE).fit(X, POLICIES["claims"], exposure=X["days"].to_numpy() / 365)
    assert encoder.get_feature_names_out().tolist() == ["area", "age"]


def test_a_time_that_cannot_be_read_is_named_with_its_rows():
    X = pd.DataFrame({"shop": "a", "sold": pd.date_range("2024-05-01", periods=30).astype(str)})
    X.loc[[5, 17], "sold"] = "soon"
    with pytest.raises(EncexplorerError, match="'soon' in rows 5, 17"):
        TableEncoder(RECENT).fit(X, [0, 1] * 15)


def test_a_scorecard_refuses_a_history_by_name(cli, tmp_path):
    rows = sales(pd.date_range("2024-05-01", periods=80), np.arange(80) % 4 < [3, 1] * 40)
    rows["shop"] = ["a", "a", "b", "b"] * 20
    X, y = rows[["shop", "sold"]], rows["y"]
    with pytest.raises(EncexplorerError, match=r"no history.*'shop' recent_target"):
        Scorecard(RECENT).fit(X, y)
    save(TableEncoder(RECENT).fit(X, y), tmp_path / "old.json")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    ran = cli("scorecard", tmp_path / "rows.csv", "--plan", tmp_path / "old.json")
    assert ran.status == 2 and "'shop' recent_target" in ran.err

    # The app's card borrows the project's plan, and must still be one that can be fitted again.
    card = Scorecard().fit(X, y)
    borrowed = Scorecard.of(card.pipeline_, Recipe(Plan.of(RECENT), ("shop",)))
    assert borrowed.fit(X, y).table_.equals(card.table_)


def test_training_rows_without_an_outcome_count_and_wait_for_it(cli, tmp_path):
    rows = sales(["2024-05-01", "2024-05-02", "2024-05-03", "2024-05-04"], [1, None, 0, None])
    rows.to_csv(file := tmp_path / "sales.csv", index=False)
    plan = {"shop": [RECENT["shop"], Encoding("recent_count", at="sold")]}
    save(TableEncoder(plan).fit(rows[["shop", "sold"]], [1, 0, 0, 1]), old := tmp_path / "a.json")
    out = tmp_path / "b.json"
    assert cli("fit", file, "--plan", old, "--target", "y", "--out", out).status == 0
    encoder, later = load(out), {"shop": "a", "sold": "2024-05-05"}
    assert list(encoder.transform_one(later).values()) == [1 / 2, 4]
    encoder.update(rows.iloc[[1, 3]], [1, 1])
    assert list(encoder.transform_one(later).values()) == [3 / 4, 4]
