"""Every format, and every database, gives the predictions of the model that the user fitted.

The rows hold missing and unseen values, and numbers on and right beside every split.
"""

import math
import runpy
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, PoissonRegressor
from sklearn.pipeline import make_pipeline

from encexplorer import (
    EncexplorerError,
    Encoding,
    TableClassifier,
    TableEncoder,
    TableRegressor,
    read_table,
    save,
)
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.training import fit_dataset
from encexplorer.estimators.pipelines import from_pipeline
from encexplorer.export.bundle import Bundle
from encexplorer.export.format import RunnableFormat
from encexplorer.export.formats import all_formats, format_named
from encexplorer.models import Linear
from encexplorer.queries import DIALECTS, SqlOptions
from tests.doors.cases import drawn_case
from tests.doors.doors import loaded
from tests.export.helpers import Database, query_of, run_onnx
from tests.models.helpers import (
    KINDS,
    QUIET_LIGHTGBM,
    TASKS,
    answers,
    awkward_rows,
    policies,
    table,
    tolerance,
    user_pipeline,
)

NUMBERS = dict.fromkeys(["age", "income"], "DOUBLE PRECISION")
AGE = {"age": NUMBERS["age"]}
NAMES = {
    "binary": ["probability"],
    "multiclass": ["probability_0", "probability_1", "probability_2"],
    "regression": ["prediction"],
}
RUNNABLE = [one for one in all_formats() if isinstance(one, RunnableFormat)]

pytestmark = pytest.mark.filterwarnings("ignore::encexplorer.errors.EncexplorerWarning")


@cache
def case(kind, task):
    """The model as its user holds it and as it is saved, the rows, and its own answers."""
    own = user_pipeline(kind, task)
    saved = from_pipeline(own)
    rows = awkward_rows(saved.pipeline_)
    return own, saved, rows, answers(own, rows).reshape(len(rows), -1)


def assert_predicts(found, kind, task, door):
    expected = case(kind, task)[-1]
    if task == "binary":
        expected = expected[:, :1]  # The event sorts first.
    assert list(found.columns) == NAMES[task], door
    within = {"rtol": tolerance(kind), "atol": tolerance(kind)}
    np.testing.assert_allclose(found.to_numpy(float), expected, **within, err_msg=door)


def in_database(database, model, rows, types=NUMBERS, **options):
    rows = rows.astype(object).where(rows.notna(), None).assign(row=range(len(rows)))
    return database.run(model, rows, types, keep="row", **options).drop(columns="row")


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_format_and_database(kind, task, tmp_path, postgres_url):
    own, saved, rows, _ = case(kind, task)
    for format in RUNNABLE:
        assert_predicts(format.load(Bundle(saved))(rows), kind, task, format.title)
    for database in (Database("duckdb", tmp_path), Database("postgres", tmp_path, postgres_url)):
        assert_predicts(in_database(database, own, rows), kind, task, database.dialect)


@pytest.mark.parametrize("task", TASKS)
def test_the_default_model(task, tmp_path, postgres_url):
    """It blends trees with curves, and is calibrated."""
    face = TableRegressor if task == "regression" else TableClassifier
    model = face("target").fit(*table(task, 600))
    rows = awkward_rows(model.pipeline_)
    expected = answers(model, rows).reshape(len(rows), -1)
    expected = expected[:, [int(model.positive_)]] if task == "binary" else expected
    assert len(model.pipeline_.model.sums[0].terms)
    found = [format.load(Bundle(model))(rows) for format in RUNNABLE]
    for database in (Database("duckdb", tmp_path), Database("postgres", tmp_path, postgres_url)):
        found.append(in_database(database, model, rows))
    for one in found:
        np.testing.assert_allclose(one.to_numpy(float), expected, rtol=1e-9, atol=1e-9)


RATE_MODELS = {
    "rating table": ("auto", "linear", "poisson"),
    "with numbers": (
        {"area": "relativity", "fuel": "count", ("area", "fuel"): "one_hot"},
        "linear",
        "tweedie",
    ),
    "blend": ("relativity", "auto", "poisson"),
    "own": ("target", LGBMRegressor(objective="gamma", **QUIET_LIGHTGBM), "tweedie(power=2)"),
}


@cache
def rate_case(name):
    """The rows lie on every edge, and have no exposure."""
    (plan, model, task), (X, claims, cost, years) = RATE_MODELS[name], policies(400)
    fitted = TableRegressor(plan, model, task=task)
    fitted.fit(X, claims if task == "poisson" else cost + 1, exposure=years * 365)
    rows = X[:70].assign(age=[np.nan, -5, *range(15, 83)])
    rows.loc[:4, "area"] = "Atlantis"
    return fitted, rows, fitted.predict(rows)


@pytest.mark.parametrize("name", RATE_MODELS)
def test_a_count_or_an_amount(name, tmp_path, postgres_url):
    model, rows, expected = rate_case(name)
    found = [format.load(Bundle(model))(rows)["prediction"] for format in RUNNABLE]
    found.append(list(map(model.predict_one, rows.to_dict("records"))))
    for database in (Database("duckdb", tmp_path), Database("postgres", tmp_path, postgres_url)):
        found.append(in_database(database, model, rows, AGE)["prediction"])
    for one in found:
        np.testing.assert_allclose(np.array(one, float), expected, rtol=1e-9)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_reader_finds_the_rating_table_in_its_query(dialect, tmp_path):
    model = rate_case("rating table")[0]
    query = query_of(model, tmp_path, dialect=dialect)
    assert sqlglot.parse_one(query, DIALECTS[dialect].name)
    assert "relativity1_area" in query
    for value in (model.base_rate_, *model.table_["relativity"]):
        assert value == 1 or repr(value)[:9] in query


@pytest.mark.xdist_group("spark")
def test_a_rating_table_in_spark(tmp_path, spark):
    model, rows, expected = rate_case("with numbers")
    found = in_database(Database("spark", tmp_path, spark), model, rows, AGE)["prediction"]
    np.testing.assert_allclose(found.astype(float), expected, rtol=1e-9)


@pytest.mark.xdist_group("spark")
@pytest.mark.parametrize(
    ("kind", "task"), [("lightgbm", "binary"), ("xgboost", "multiclass"), ("linear", "regression")]
)
def test_spark(kind, task, tmp_path, spark):
    own, _, rows, _ = case(kind, task)
    assert_predicts(in_database(Database("spark", tmp_path, spark), own, rows), kind, task, "Spark")


@pytest.mark.parametrize("task", TASKS)
def test_the_python_file_answers_as_the_model_does(task, tmp_path):
    own, _, rows, expected = case("lightgbm", task)
    save(own, tmp_path / "model.py")
    file = runpy.run_path(tmp_path / "model.py")
    np.testing.assert_allclose(file["predict"](rows), own.predict(rows), atol=1e-9)
    assert file["predict"](rows).dtype == own.predict(rows).dtype
    pd.testing.assert_frame_equal(file["transform"](rows), own[0].transform(rows))
    ones = list(map(file["predict_one"], rows.to_dict("records")))
    if task != "regression":
        np.testing.assert_allclose(file["predict_proba"](rows), expected, atol=1e-9)
    if task == "multiclass":
        assert list(ones[0]) == [0, 1, 2]
    assert_predicts(pd.DataFrame(ones).set_axis(NAMES[task], axis=1), "lightgbm", task, "one row")
    assert "encexplorer import" not in (tmp_path / "model.py").read_text("utf-8")


@pytest.mark.parametrize("seed", [0, 1])
def test_a_model_on_messy_text(seed, tmp_path):
    """Its trees split on every kind of source, and a bad cell is refused even if they do not."""
    drawn = drawn_case(seed)
    encoder, (texts, good) = drawn.bundle.estimator, messy_text(drawn)
    inputs = np.tile(drawn.expected[good], (4, 1))
    settings = QUIET_LIGHTGBM | {"min_child_samples": 1, "min_data_in_bin": 1, "num_leaves": 8}
    trees = LGBMClassifier(**settings, colsample_bytree=0.3).fit(inputs, np.tile(good, 4) % 2)
    model = from_pipeline(make_pipeline(encoder, trees))
    chances = trees.predict_proba(encoder.transform(texts.iloc[good]).to_numpy(float))
    expected = chances[:, int(model.positive_)]
    assert_scores_messy_text(model, drawn, expected)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_rating_table_on_messy_text(seed):
    """With an exposure of 1, a count of 0 or 1 is encoded as the drawn case expects."""
    drawn = drawn_case(seed)
    encoder = drawn.bundle.pipeline
    setup = replace(encoder.setup, task="poisson", positive=None)
    dataset = Dataset.from_table(read_table(drawn.bundle.file.content), setup)
    fitted = fit_dataset(dataset, encoder.plan, Linear(penalty=10)).pipeline
    expected = fitted.model.predict(drawn.expected[messy_text(drawn)[1]])
    assert_scores_messy_text(TableEncoder.of(fitted), drawn, expected)


def messy_text(drawn):
    """The batch, and its rows that can be read."""
    texts = pd.DataFrame({one.name: [cell.text for cell in one.batch] for one in drawn.fields})
    return texts, [row for row in texts.index if not drawn.bad or row != drawn.bad[0]]


def assert_scores_messy_text(model, drawn, expected):
    texts, good = messy_text(drawn)
    assert len(set(expected)) > 2
    for format in RUNNABLE:
        run = loaded(format, Bundle(model))
        found = run(texts.iloc[good]).squeeze().to_numpy(float)
        gave_up = np.isnan(found) & [drawn.is_odd(row) and not format.refuses_cells for row in good]
        np.testing.assert_allclose(found[~gave_up], expected[~gave_up], atol=1e-9)
        if drawn.bad and format.refuses_cells:
            with pytest.raises(ValueError, match=drawn.bad[2]):
                run(texts)


def test_a_bad_cell_ends_the_query_even_where_the_model_ignores_it(tmp_path):
    X, y = table("regression")
    model = make_pipeline(TableEncoder("count"), LGBMRegressor(**QUIET_LIGHTGBM))
    model.fit(X.assign(age=1.0), y)
    with pytest.raises(duckdb.Error, match="many"):
        in_database(Database("duckdb", tmp_path), model, X[:2].assign(age=["1", "many"]), {})


@pytest.mark.parametrize("final", [LinearRegression(), PoissonRegressor()])
def test_a_row_that_the_model_cannot_take_has_no_prediction(final, tmp_path):
    X, y = table("regression")
    whole = X["income"].notna()
    model = make_pipeline(TableEncoder("count"), final).fit(X[whole], abs(y[whole]))
    rows = X[whole][:2].assign(income=[50, np.nan])
    expected = [model.predict(rows[:1])[0], np.nan]
    found = in_database(Database("duckdb", tmp_path), model, rows)["prediction"]
    np.testing.assert_allclose(found.astype(float), expected, rtol=1e-9)
    np.testing.assert_allclose(run_onnx(model, rows, tmp_path)["prediction"], expected, rtol=1e-9)
    with pytest.raises(ValueError, match="Row 1 has no prediction"):
        format_named(".py").load(Bundle(from_pipeline(model)))(rows)


def test_a_level_that_only_python_can_encode_is_not_taken_for_missing(tmp_path):
    X, y = table("regression")
    encoder = TableEncoder({"city": Encoding("minhash", components=2)})
    model = make_pipeline(encoder, LGBMRegressor(**QUIET_LIGHTGBM)).fit(X, y)
    rows = X[:3].assign(city=["Oslo", None, "Olso"])
    expected = [*model.predict(rows[:2]), np.nan]
    found = in_database(Database("sqlite", tmp_path), model, rows, known_levels=True)
    np.testing.assert_allclose(found["prediction"].astype(float), expected, rtol=1e-9)
    found = run_onnx(model, rows, tmp_path, known_levels=True)
    np.testing.assert_allclose(found["prediction"], expected, rtol=1e-9)


@cache
def deep_forest():
    """Its one tree is 120 splits deep, which is more than a parser will nest."""
    X = pd.DataFrame({"x": np.arange(120.0)})
    forest = RandomForestRegressor(1, bootstrap=False)
    return make_pipeline(TableEncoder(), forest).fit(X, np.arange(120) % 2), X


def test_a_deep_tree_runs_in_sqlite(tmp_path):
    model, X = deep_forest()
    assert model[-1].estimators_[0].get_depth() > 100
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("source", database)
        found = database.execute(query_of(model, tmp_path, dialect="sqlite")).fetchall()
    assert [value for (value,) in found] == [0, 1] * 60


@pytest.mark.parametrize("dialect", [name for name, one in DIALECTS.items() if not one.tested])
def test_the_other_databases_after_translation(dialect, tmp_path):
    X, y = table("multiclass")
    own = make_pipeline(TableEncoder("count"), user_pipeline("lightgbm", "multiclass")[-1])
    query = sqlglot.parse_one(
        query_of(own.fit(X, y), tmp_path, dialect=dialect), DIALECTS[dialect].name
    )
    stages = query.args["with_"].expressions
    inputs = next(one for one in stages if "x1" in one.this.named_selects)
    inputs.set("this", sqlglot.parse_one("SELECT * FROM inputs"))
    query.args["with_"].set("expressions", stages[stages.index(inputs) :])
    with duckdb.connect(config={"threads": 1}) as duck:
        duck.register("inputs", own[0].transform(X).set_axis(["x1", "x2", "x3"], axis=1))
        found = duck.execute(query.sql("duckdb")).fetchall()
    np.testing.assert_allclose(found, own.predict_proba(X), atol=1e-9)


def test_a_model_past_a_limit_is_refused_before_it_is_written(monkeypatch):
    X = pd.DataFrame({"x": np.arange(2_000.0)})
    forest = RandomForestRegressor(45, random_state=0)
    model = from_pipeline(make_pipeline(TableEncoder(), forest).fit(X, X["x"] * math.pi))
    monkeypatch.setattr("encexplorer.queries.query.select_outputs", pytest.fail)
    with pytest.raises(EncexplorerError, match=r"45 trees.*1,024,000.*BigQuery.*ONNX"):
        format_named(".sql").files(Bundle(model, SqlOptions("bigquery")))
    monkeypatch.setenv("ENCEXPLORER_MAX_SPLITS", "50000")
    with pytest.raises(EncexplorerError, match=r"may have 50,000.*ENCEXPLORER_MAX_SPLITS"):
        format_named(".sql").write(Bundle(model))


def test_a_kept_column_cannot_take_the_name_of_the_prediction(tmp_path):
    with pytest.raises(EncexplorerError, match="result is called 'prediction'"):
        query_of(deep_forest()[0], tmp_path, keep="Prediction")
