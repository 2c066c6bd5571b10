"""Histories in the exports, where the test of every door does not reach."""

import io
import zipfile
from dataclasses import replace
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from lightgbm import LGBMClassifier
from sklearn.pipeline import make_pipeline

from encexplorer import Encoding, TableEncoder, read_table, save
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.training import fit_dataset
from encexplorer.estimators.pipelines import from_pipeline
from encexplorer.export.bundle import Bundle, TrainingFile
from encexplorer.export.formats import format_named
from encexplorer.export.plan_code import plan_as_python
from encexplorer.pipeline.setup import Setup
from encexplorer.queries import SqlOptions, to_sql_and_lookups
from tests.export.helpers import Database, assert_same, checks_of, query_of, run_onnx, run_python
from tests.models.helpers import QUIET_LIGHTGBM

START, HOUR = pd.Timestamp("2024-03-20", tz="Europe/Oslo"), pd.Timedelta(hours=1)
TYPES = {"at": "TIMESTAMPTZ"}

pytestmark = pytest.mark.filterwarnings("ignore::encexplorer.errors.EncexplorerWarning")


def events(rows, hours, seed):
    draw = np.random.default_rng(seed)
    shops = [*["big"] * 60, *(f"shop {number}" for number in range(70 + 10 * seed)), None]
    columns = {
        "shop": draw.choice(shops, rows),
        "till": draw.choice(["a", "b", None], rows),
        "at": START + HOUR * draw.choice(hours, rows),
    }
    return pd.DataFrame(columns | {"row": range(rows)})


@cache
def case():
    """Its outcomes are pending over a change of the clocks, in so many steps that the query cuts
    them into periods. The last rows come after thousands of half-lives."""
    X = events(600, np.arange(0, 240, 0.25), 0)
    plan = {
        "shop": [
            Encoding("recent_target", at="at", half_life="10 min", min_count=3),
            Encoding("recent_count", at="at", half_life="1D"),
        ],
        ("shop", "till"): Encoding("time_since", at="at"),
        "till": Encoding("recent_target", at="at", half_life="2D", smoothing=0),
    }
    encoder = TableEncoder(plan | {"at": "drop"}, lag="6h")
    y = np.random.default_rng(0).choice(["x", "y", "z"], 600)
    encoder.fit(X, y, times=X["at"], known_at="5D")
    return encoder, events(150, [*np.arange(240, 380, 0.25), *[410, 5_000, 10**5] * 9], 1)


def stored(rows):
    return rows.assign(at=[None if pd.isna(one) else one.isoformat() for one in rows["at"]])


def test_a_database_gives_the_same_values_and_refuses_the_same_rows(database):
    encoder, rows = case()
    query = query_of(encoder, database.folder, dialect=database.dialect)
    assert "FLOOR" in query and f"runs until {START + 239.75 * HOUR}" in query
    assert_same(database.select(query, stored(rows), TYPES), encoder.transform(rows))
    refused = [(START, "2024-03-"), (pd.NaT, "a blank")]
    for time, words in refused[: 1 if database.dialect == "spark" else 2]:  # which is slow to plan
        unseen = rows[:1].assign(shop="never seen", till="c", at=time)
        with pytest.raises(Exception, match=f"Column at must hold times from .*, not {words}"):
            database.select(query, stored(unseen), TYPES)


def test_the_graph_and_the_python_file(tmp_path):
    encoder, rows = case()
    expected = encoder.transform(rows)
    assert_same(run_python(encoder, rows, tmp_path), expected)
    rows = rows.assign(at=rows["at"].mask(rows["row"] == 0).mask(rows["row"] == 1, START))
    expected = expected.to_numpy(float)
    expected[:2] = np.nan
    np.testing.assert_allclose(run_onnx(encoder, rows, tmp_path)["features"], expected, atol=1e-9)


def test_the_lookups_may_be_tables_of_the_database():
    encoder, rows = case()
    query, lookups = to_sql_and_lookups(encoder.pipeline_, SqlOptions())
    with duckdb.connect(config={"threads": 1}) as duck:
        duck.register("source", rows)
        for number, lookup in enumerate(lookups, 1):
            duck.register(f"source_lookup_{number}", lookup)
        found = duck.execute(query.decode()).df().sort_values("row")
    assert len(query) < 30_000
    assert_same(found, encoder.transform(rows))


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake"])
def test_the_other_databases_get_a_query_that_parses(dialect):
    query, lookups = to_sql_and_lookups(case()[0].pipeline_, SqlOptions(dialect))
    assert len(sqlglot.parse_one(query.decode(), dialect).args["joins"]) == len(lookups) == 7


def test_a_label_that_only_python_can_match_gives_null(tmp_path):
    X = events(100, range(50), 0)
    encoding = Encoding("recent_count", at="at", normalize=True)
    encoder = TableEncoder({"till": encoding, "shop": "drop", "at": "drop"}).fit(X)
    rows = stored(X[:2].assign(till=["a", "A "], at=START + 60 * HOUR))
    found = Database("sqlite", tmp_path).run(encoder, rows, known_levels=True)["till"]
    assert found[0] == (X["till"] == "a").sum() and pd.isna(found[1])


def test_a_model_takes_a_missing_time_since_and_refuses_a_row_that_it_could_ignore(tmp_path):
    X, rows = events(400, range(200), 0), events(80, range(200, 230), 3)
    plan = {"shop": Encoding("time_since", at="at"), "till": "drop", "at": "drop"}
    encoder = TableEncoder(plan)
    is_first = encoder.fit_transform(X)["shop"].isna()
    for y, kinds in ((is_first, 2), (X["row"] < 100, 1)):
        trees = LGBMClassifier(**QUIET_LIGHTGBM | {"num_leaves": 2, "n_estimators": 1})
        model = from_pipeline(make_pipeline(encoder, trees).fit(X, y))
        later = rows.assign(row=rows["row"] if kinds == 2 else 0)
        expected = model.predict_proba(later)[:, 1]
        assert len(set(expected)) == kinds
        for suffix in (".sql", ".onnx", ".py"):
            found = format_named(suffix).load(Bundle(model))(later)["probability"]
            np.testing.assert_allclose(found, expected, atol=1e-9)
        with pytest.raises(duckdb.Error, match="newest row"):
            Database("duckdb", tmp_path).run(model, stored(X[:3]), keep="row")
        assert np.isnan(run_onnx(model, X[:3], tmp_path)["probability"]).all()


def test_the_workbook_has_all_that_a_value_is_worked_out_from(tmp_path):
    """One level at days 0, 1 and 2. On day 3, the last outcome is not yet known."""
    X = pd.DataFrame({"shop": "a", "at": pd.date_range("2024-01-01", periods=3)})
    plan = {"shop": Encoding("recent_target", at="at", half_life="1D", smoothing=1), "at": "drop"}
    encoder = TableEncoder(plan, positive=1).fit(X, [1, 0, 1], times=X["at"], known_at="36h")
    save(encoder, tmp_path / "h.xlsx")
    sheets = pd.read_excel(tmp_path / "h.xlsx", sheet_name=None, engine="openpyxl")
    assert sheets["shop"].to_numpy().tolist() == [["a", "level", 1]]
    new_year = 45_292
    assert sheets["∑ shop"].to_numpy().tolist() == [
        [1, 0, new_year, 1, 1],
        [1, new_year + 2.5, new_year + 1, 1.5, 0.5],
        [1, new_year + 3.5, new_year + 2, 1.75, 1.25],
    ]
    words = sheets["Plan"]["Other levels"][1]
    assert "(Sum × f + 1.0 × p) / (Weight × f + 1.0), with f = 2^((Last row - t) / 1.0)" in words
    assert f"p = {2 / 3}" in words


def test_the_self_check_the_documents_and_the_snippets_need_no_training_row(tmp_path, monkeypatch):
    X = events(200, range(200), 0).drop(columns="row")
    X = X.assign(at=X["at"].dt.strftime("%d/%m/%Y %H:%M"), y=np.arange(200) % 3 == 0)
    table = read_table(content := X.to_csv(index=False).encode())
    plan = {
        "shop": [Encoding("time_since", at="at"), Encoding("recent_target", at="at")],
        "till": "woe",
        "at": "date_parts",
    }
    setup = Setup("y", time="at", known_at="2D", lag="1h", roles={"shop": "categorical"})
    training = fit_dataset(Dataset.from_table(table, setup), plan)
    file = TrainingFile("rows.csv", {}, table.dialect, content)
    bundle = Bundle(TableEncoder.of(training.pipeline), file=file, training=training)
    checks = checks_of(bundle)
    assert len(checks) == 9 and [check for check in checks if not check.passed] == []
    assert len(replace(training, fit=None).first_rows(5)) == 5

    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile(io.BytesIO(format_named(".zip").write(bundle))) as archive:
        archive.extractall()
        assert len(archive.namelist()) == 10
    assert "The history runs until" in (tmp_path / "report.html").read_text("utf-8")
    exec(format_named(".onnx").snippets(bundle)[0].code, scope := {})
    assert np.isfinite(scope["features"]).all()
    (tmp_path / "rows.csv").write_bytes(content)
    exec(plan_as_python(training, file), scope)
    assert_same(scope["train"], training.fit.training_frame())
