import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from encexplorer import DatePart, EncexplorerError, Encoding, TableEncoder
from encexplorer.sql.dialects import DIALECTS
from tests.export.helpers import AWKWARD, Database, assert_same, query_of, run_python

DOUBLE = "DOUBLE PRECISION"


def table(**columns):
    frame = pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in columns.items()})
    return frame.assign(row=range(len(frame)))


def counter(levels, dtype=None):
    """The first level has the count 1, the second 2, and so on."""
    cells = [level for count, level in enumerate(levels, 1) for _ in range(count)]
    X = pd.DataFrame({"x": pd.Series(cells, dtype=dtype), "row": range(len(cells))})
    return TableEncoder("count", columns=["x"]).fit(X)


NOON = pd.Timestamp("2024-03-01 12:00:00.250")


@pytest.mark.parametrize(
    ("levels", "dtype", "sql_type", "cells", "counts"),
    [
        ([1, 2, None], float, "INTEGER", [1, 2, None, 5], [1, 2, 3, 0]),
        ([1, 2, None], float, DOUBLE, [1.0, 2.0, None, np.nan, 1.5], [1, 2, 3, 3, 0]),
        ([1, 2], int, "TEXT", ["1", "2", None, "3"], [1, 2, 0, 0]),
        ([1, 2.5], float, "NUMERIC(5, 2)", [1, 2.5, 2], [1, 2, 0]),
        ([0.1, -3e-7, 1e22], float, "REAL", [0.1, -3e-7, 1e22, 0.2], [1, 2, 3, 0]),
        ([np.inf, -np.inf, 0], float, DOUBLE, [np.inf, -np.inf, -0.0, 1e308], [1, 2, 3, 0]),
        ([2**60, 2**60 + 1], int, "BIGINT", [2**60, 2**60 + 1, 2**60 + 2], [1, 2, 0]),
        (["1", "10", "x"], str, "INTEGER", [1, 10, 3], [1, 2, 0]),
        (["1", "10", "x"], str, DOUBLE, [1.0, 10.0, 1.05], [1, 2, 0]),
        (["12345678", "12345678.5", "x"], str, DOUBLE, [12345678.0, 12345678.5, 1e7], [1, 2, 0]),
        (["1", "2.5", "x"], str, "NUMERIC(5, 2)", [1, 2.5, 10], [1, 2, 0]),
        (["True", "x"], str, "BOOLEAN", [True, False], [1, 0]),
        (["yes", "no"], str, "BOOLEAN", [True, False, None], [1, 2, 0]),
        ([1, 0], int, "BOOLEAN", [True, False], [1, 2]),
        ([True, False], bool, "NUMERIC(3, 2)", [1, 0, 2], [1, 2, 0]),
        ([5, 6, None], float, "TEXT", ["5", "6.0", "", "NA"], [1, 2, 3, 3]),
        (["007", "7"], str, "TEXT", ["007", "7", "07", "7.0"], [1, 2, 0, 0]),
        ([True, False, None], "boolean", "BOOLEAN", [True, False, None], [1, 2, 3]),
        ([True, False], bool, "TEXT", ["True", "False", None, "maybe"], [1, 2, 0, 0]),
        (
            ["2024-01-31", None],
            "datetime64[us]",
            "DATE",
            ["2024-01-31", None, "2024-02-01"],
            [1, 2, 0],
        ),
        (
            ["2024-03-01", NOON],
            "datetime64[us]",
            "TIMESTAMP",
            ["2024-03-01 00:00:00", str(NOON), "2024-03-01 12:00:00"],
            [1, 2, 0],
        ),
        (
            ["2024-03-01 13:00"],
            "datetime64[us, Europe/Paris]",
            "TIMESTAMPTZ",
            ["2024-03-01 12:00:00+00:00", "2024-03-01 13:00:00+00:00"],
            [1, 0],
        ),
        ([None], object, "TEXT", [None, "a"], [1, 0]),
    ],
)
def test_level_identity(database, levels, dtype, sql_type, cells, counts):
    if database.dialect == "sqlite" and levels == ["True", "x"]:
        pytest.skip("SQLite has no booleans")
    found = database.run(counter(levels, dtype), table(x=cells), {"x": sql_type})
    assert found["x"].tolist() == counts


def test_sqlite_does_not_take_words_for_zero(tmp_path):
    found = Database("sqlite", tmp_path).run(counter([0, 1]), table(x=["0", "abc", "1x"]))
    assert found["x"].tolist() == [1, 0, 0]


def test_fractional_levels_match_exactly(database):
    levels = np.random.default_rng(0).random(1500).round(6) * np.repeat([1, 100, 1e-9], 500)
    X = pd.DataFrame({"x": levels, "row": range(len(levels))})
    encoder = TableEncoder("label", columns=["x"]).fit(X)
    found = database.run(encoder, X, {"x": DOUBLE})
    assert found["x"].tolist() == (pd.Series(levels).rank(method="dense") - 1).tolist()


@pytest.fixture(scope="module")
def large():
    """Vocabularies past the size of a CASE, with missing cells, crosses, merges and pooling."""
    generator, rows = np.random.default_rng(1), 600
    words = np.array([*AWKWARD, *(f"w{n}" for n in range(60)), None], dtype=object)
    X = pd.DataFrame(
        {
            "word": generator.choice(words, rows),
            "code": generator.choice([*range(70), np.nan], rows),
            "flag": pd.array(generator.choice(np.array([True, False, None]), rows), "boolean"),
            "row": range(rows),
        }
    )
    merge = {"w1": "w2", "w2": "w3", "w4": None, "alias": "w5"}
    plan = {
        "word": [
            Encoding("target", merge=merge, min_count=6),
            Encoding("one_hot", max_levels=10),
            Encoding("binary", merge={None: "w9"}),
        ],
        "code": ["woe", Encoding("count", merge={1: "low", 2: "low", "007": 3})],
        "flag": Encoding("label", normalize=True),
        ("word", "code"): Encoding("target", merge=merge),
        ("code", "flag"): ["count", Encoding("one_hot", max_levels=4)],
    }
    encoder = TableEncoder(plan).fit(X[:500], generator.integers(2, size=500))
    extra = pd.DataFrame(
        {"word": ["alias", "new", "w2"], "code": [7, 99, np.nan], "row": [600, 601, 602]}
    )
    return encoder, pd.concat([X, extra], ignore_index=True).astype({"flag": "boolean"})


def test_large_vocabularies_are_joined(database, large, tmp_path):
    encoder, rows = large
    found = database.run(encoder, rows, {"code": DOUBLE, "flag": "BOOLEAN"})
    assert_same(found, encoder.transform(rows))
    assert query_of(encoder, tmp_path, dialect=database.dialect).count("LEFT JOIN") == 8


def test_python_export_follows_merges_pools_and_crosses(large, tmp_path):
    encoder, rows = large
    assert_same(run_python(encoder, rows, tmp_path), encoder.transform(rows))


def test_a_long_lookup_is_cut_into_lists(database, large, monkeypatch):
    monkeypatch.setattr("encexplorer.sql.syntax._MOST_VALUES", 25)
    encoder, rows = large
    found = database.run(encoder, rows, {"code": DOUBLE, "flag": "BOOLEAN"})
    assert_same(found, encoder.transform(rows))


def test_sqlite_indexes_its_lookups(tmp_path):
    """Without an index, the work is rows × levels. Reading a date takes many subqueries."""
    X = table(x=[f"v{n}" for n in range(33_000)], y=[f"v{n % 500}" for n in range(33_000)])
    plan = {"x": "count", "y": "count", "day": "date_parts"}
    encoder = TableEncoder(plan).fit(X.assign(day="31/12/2024 09:30"))
    query = query_of(encoder, tmp_path, dialect="sqlite")
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE source (x TEXT, y TEXT, day TEXT, row INTEGER)")
        steps = [step[-1] for step in connection.execute(f"EXPLAIN QUERY PLAN {query}")]
    assert sum(step.startswith("SEARCH") and "INDEX" in step for step in steps) == 2


def test_small_cross_with_missing_parts(database):
    X = table(a=["x", "x", "x", None, "y", "y"], b=["y", None, None, None, "x", "x"])
    encoder = TableEncoder({"a": "drop", "b": "drop", ("a", "b"): "count"}).fit(X)
    rows = table(a=["x", "x", None, "y", None, "y"], b=["y", None, None, "x", "y", "y"])
    assert database.run(encoder, rows)["a_x_b"].tolist() == [1, 2, 1, 2, 0, 0]


@pytest.mark.parametrize("buckets", [1, 7, 40])
def test_hashing_computes_unseen_levels(database, buckets):
    X = table(x=["a", "a", "b", "rare", "old", None])
    encoder = TableEncoder(
        Encoding("hashing", buckets=buckets, merge={"old": "b"}, min_count=2)
    ).fit(X)
    rows = table(x=[*X["x"], *AWKWARD])
    if database.dialect == "sqlite":
        with pytest.raises(EncexplorerError, match=r"SQLite cannot encode unseen levels of 'x'"):
            database.run(encoder, rows)
    else:
        assert_same(database.run(encoder, rows), encoder.transform(rows))


@pytest.mark.parametrize(
    "encoding", [Encoding("count", normalize=True), Encoding("multi_hot"), Encoding("minhash")]
)
@pytest.mark.parametrize("levels", [3, 80])
def test_known_levels_are_refused_unless_asked_for_and_labelled(
    database, encoding, levels, tmp_path
):
    known = ["Red", "red ", *(f"a|{n}" for n in range(levels))]
    encoder = TableEncoder(encoding).fit(table(x=known))
    with pytest.raises(EncexplorerError, match="known_levels=True"):
        query_of(encoder, tmp_path, dialect=database.dialect)
    assert not list(tmp_path.iterdir())
    rows = table(x=[*known, None, "RED"])
    expected = encoder.transform(rows)
    expected.iloc[-1, :-1] = np.nan
    assert_same(database.run(encoder, rows, known_levels=True), expected, database.keeps_names)
    assert "-- KNOWN LEVELS ONLY" in (tmp_path / "pipeline.sql").read_text("utf-8")


def test_names_stay_names(database):
    name, source = 'x"`; DROP TABLE y; --\n*/ ${y}', 'my "new" rows'
    X = table(**{name: ["a", "b", "b"], "a": ["p", "p", "q"], "select": ["u", "u", "u"]})
    encoder = TableEncoder({name: "minhash", "a": "count", "select": "count"}).fit(X)
    rows = X.assign(key=["k1", "k2", "k3"])
    found = database.run(encoder, rows, table=source, keep=["key", "a", "row"], known_levels=True)
    assert found.pop("key").tolist() == ["k1", "k2", "k3"]
    assert found.pop("a_original").tolist() == ["p", "p", "q"]
    assert_same(found, encoder.transform(X), database.keeps_names)


def test_an_absent_column_is_an_error_and_not_an_unseen_level(database):
    with pytest.raises(Exception, match=r"(?i)column"):
        database.run(counter(["a"]), table(other=["a"]))


def test_long_names_stay_distinct(database):
    X = table(x=["é" * 40 + "a", "é" * 40 + "b"])
    found = database.run(TableEncoder("one_hot").fit(X), X)
    assert found.columns.is_unique
    assert found.to_numpy().tolist() == [[1, 0, 0], [0, 1, 1]]


def test_more_large_columns_than_sqlite_can_join(tmp_path):
    X = table(**{f"c{n}": [f"v{level}" for level in range(51)] for n in range(66)})
    encoder = TableEncoder("count").fit(X)
    assert (Database("sqlite", tmp_path).run(encoder, X).drop(columns="row") == 1).all(axis=None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dialect": "oracle"}, "There is no SQL dialect 'oracle'"),
        ({"table": "a..b"}, "cannot name a table"),
        ({"dialect": "postgres"}, "1,702 columns at once, and PostgreSQL allows 1,600"),
    ],
)
def test_refusals(options, message, tmp_path):
    encoder = TableEncoder("one_hot").fit(table(x=[f"v{n}" for n in range(1701)]))
    with pytest.raises(EncexplorerError, match=re.escape(message)):
        query_of(encoder, tmp_path, **options)


def test_a_table_may_have_a_schema(tmp_path):
    query = query_of(counter(["a"]), tmp_path, table="risk.loans", dialect="PostgreSQL")
    assert 'FROM "risk"."loans"' in query


@pytest.mark.parametrize("collation", ["BINARY", "NOCASE", "RTRIM"])
def test_sqlite_tidies_only_the_cells_that_need_it(collation, tmp_path):
    """Its TRIM takes longer than all the rest of the query."""
    X = pd.DataFrame({"x": ["a", "a", "b"], "n": [1, 1, 2.5]})
    encoder = TableEncoder({"x": "count", "n": "count"}).fit(X)
    query, trimmed = query_of(encoder, tmp_path, dialect="sqlite"), set()

    def trim(cell, padding=" "):
        trimmed.add(cell)
        return cell.strip(padding)

    with closing(sqlite3.connect(":memory:")) as connection:
        connection.create_function("trim", -1, trim)
        connection.execute(f"CREATE TABLE source (x TEXT COLLATE {collation}, n)")
        rows = [("a", 1), ("b", 2.5), ("a ", "1.0"), ("\u3000b", "NA")]
        connection.executemany("INSERT INTO source VALUES (?, ?)", rows)
        assert connection.execute(query).fetchall() == [(2, 2), (1, 1), (2, 2), (1, 0)]
    assert trimmed == {"a ", "\u3000b", "NA"}


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_dates_do_not_depend_on_the_style_of_the_session(database, monkeypatch):
    monkeypatch.setenv("PGDATESTYLE", "SQL, DMY")
    encoder = TableEncoder({DatePart("x", "month"): "ordinal"})
    encoder.fit(table(x=["01/13/2024", "02/13/2024"]))
    found = database.run(encoder, table(x=["2024-02-01", "2024-01-02"]), {"x": "DATE"})
    assert found["x_month"].tolist() == [1, 0]


def test_subqueries_keep_within_the_limit_on_columns(monkeypatch, tmp_path):
    """As 420 flags need under the usual limit of 2,000."""
    monkeypatch.setitem(DIALECTS, "sqlite", replace(DIALECTS["sqlite"], most_columns=100))
    X = pd.DataFrame({f"flag{at}": [True, True, False] for at in range(21)})
    query = query_of(TableEncoder("count").fit(X), tmp_path, dialect="sqlite")
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, 100)
        X.to_sql("source", connection, index=False)
        assert sorted(connection.execute(query)) == [(1,) * 21, (2,) * 21, (2,) * 21]


def test_a_subquery_past_the_limit_on_columns_is_refused(monkeypatch, tmp_path):
    monkeypatch.setitem(DIALECTS, "sqlite", replace(DIALECTS["sqlite"], most_columns=3))
    X = pd.DataFrame(dict.fromkeys("abcd", ("p", "q")))
    encoder = TableEncoder({tuple("abcd"): "count", **dict.fromkeys("abcd", "drop")}).fit(X)
    with pytest.raises(EncexplorerError, match="columns at once, and SQLite allows 3"):
        query_of(encoder, tmp_path, dialect="sqlite")
