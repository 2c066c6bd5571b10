"""`fit` with a search, and with an earlier pipeline."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest

from encexplorer import load
from tests.comparison.test_search_whole_table import trips


@pytest.fixture
def fit(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = trips()
    X.assign(y=y * 1)[:400].to_csv("trips.csv", index=False)
    return lambda flags, file="trips.csv": cli("fit", file, "--target", "y", *flags.split())


def test_a_whole_table_search_gives_a_query_that_runs_on_the_raw_file(fit, tmp_path):
    ran = fit("--encoder auto --out plan.sql --json")
    assert "Add the days from booking to pickup: +0." in ran.err
    assert {"columns": ["pickup", "booking"], "encoding": "number"} in json.loads(ran.out)["plan"]
    with duckdb.connect() as database:
        database.execute("CREATE TABLE source AS FROM 'trips.csv'")
        found = database.execute((tmp_path / "plan.sql").read_text()).df()
    X = trips()[0][:400]
    days = (X["pickup"] - X["booking"]).dt.total_seconds() / 86_400
    assert sorted(found["pickup_minus_booking"]) == pytest.approx(sorted(days))


def test_the_search_leaves_dates_or_a_copy_of_the_target_out_as_the_flags_say(fit):
    X, y = trips()
    X.assign(refunded=y, y=y)[:150].to_csv("leaky.csv", index=False)

    def outputs(flags):
        ran = fit(f"--encoder auto --out plan.json --json {flags}", "leaky.csv")
        assert ("'refunded' copies the target" in ran.err) == ("--keep-leaks" not in flags)
        return set(json.loads(ran.out)["outputs"])

    usual, narrow = outputs(""), outputs("--no-whole-table --keep-leaks")
    assert "refunded" not in usual and "pickup_weekday" in usual
    assert narrow == {"city", "fare", "refunded"}


def test_keep_codes_keeps_the_codes_and_the_model_that_a_plain_refit_replaces(fit, tmp_path):
    assert fit("--encoder label --model --out old.json").status == 0
    text = (tmp_path / "trips.csv").read_text()
    (tmp_path / "later.csv").write_text(text.replace("Oslo", "Alta", 50))
    assert fit("--plan old.json --out a.json", "later.csv").status == 0
    assert fit("--plan old.json --keep-codes --out b.json", "later.csv").status == 0
    row = trips()[0][:1].assign(city="Bergen")
    assert [load(f"{name}.json").transform(row)["city"][0] for name in ("old", "a", "b")] == [
        0,
        1,
        0,
    ]
    assert load("b.json").predict_proba(row) == pytest.approx(load("old.json").predict_proba(row))


@pytest.mark.parametrize(
    ("flag", "advice"), [("--whole-table", "--encoder auto"), ("--keep-codes", "Add --plan")]
)
def test_a_flag_without_its_partner_is_refused(fit, flag, advice):
    assert advice in fit(f"{flag} --out p.json").err


def test_the_word_after_model_is_the_file_unless_another_is(fit, cli):
    def model(*words):
        ran = cli("fit", *words, "--target", "y", "--encoder", "label", "--out", "p.json", "--json")
        return json.loads(ran.out)["model"]["name"] if ran.status == 0 else ran.err

    assert model("--model", "trips.csv") == model("trips.csv", "--model") != "Linear model"
    assert model("--model", "linear", "trips.csv") == "Linear model"
    assert model("trips.csv", "--model", "linear") == "Linear model"
    assert "FILE is required" in model("--model")
    ran = cli("fit", "--model", "trips.csv", "--target", "y", "--out", "trips.csv")
    assert "would overwrite" in ran.err


def test_a_rating_table_keeps_a_copy_of_the_target_as_its_notice_says(fit):
    claims = np.arange(300) % 3
    rows = pd.DataFrame({"area": ["a", "b"] * 150, "cost": claims * 100, "y": claims})
    rows.to_csv("claims.csv", index=False)
    flags = "--task poisson --model linear --out rates.json"
    assert "'cost' copies the target, so it is left out" in fit(flags, "claims.csv").err
    assert fit(f"{flags} --keep-leaks", "claims.csv").status == 0
    assert "cost" in set(load("rates.json").table_["column"])
    assert "Add --encoder auto" in fit("--out p.json --keep-leaks", "claims.csv").err
