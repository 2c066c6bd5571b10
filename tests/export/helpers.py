"""Awkward tables, and ways to run each export as its user would."""

import runpy
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd

from encexplorer import Encoding, save
from encexplorer.encoders import ENCODERS
from encexplorer.encoders.catalogue import PRESETS
from encexplorer.export.formats import all_formats
from encexplorer.export.self_check import self_check
from encexplorer.graphs.running import open_session

AWKWARD = [
    "it's",
    'say "hi"',
    "back\\slash\\",
    "two\nlines\r\n",
    "{braces} ${HOME} %s :x ?",
    "西安",
    "007",
    "7",
    "a|b",
    "A|b",
    " padded ",
    "",
    "(missing)",
    "=1+1",
    "'); DROP TABLE source; --",
    '"""; raise SystemExit #',
    "<script>alert(1)</script>",
]
UNSEEN = ["never seen", "07", "IT'S", "太原", "b|c 12", "7.0", "pad ded"]


def awkward_training(rows=120, task="binary"):
    generator = np.random.default_rng(0)
    labels = np.array([*AWKWARD, None], dtype=object)
    X = pd.DataFrame({"label": labels[np.arange(rows) % len(labels)], "row": np.arange(rows)})
    y = {
        "binary": generator.integers(2, size=rows),
        "multiclass": generator.choice(["cat", "dog's", "猫"], rows),
        "regression": generator.normal(1000, 300, rows),
        "poisson": generator.poisson(1, rows),
    }[task]
    return X, y


def awkward_rows():
    labels = [*UNSEEN[:3], *AWKWARD, None, *UNSEEN[3:], "padded", "西安\u3000"]
    return pd.DataFrame({"label": labels, "row": np.arange(len(labels))})


def every_encoding(task):
    """The whole registry, and the presets."""
    needed = {"segment": {"mapping": {label: at % 3 for at, label in enumerate(AWKWARD)}}}
    names = [name for name, one in ENCODERS.items() if not one.supervised or task in one.tasks]
    return [Encoding(name, **needed.get(name, {})) for name in [*names, *PRESETS]]


def run_python(encoder, rows, folder):
    save(encoder, folder / "pipeline.py")
    return runpy.run_path(folder / "pipeline.py")["transform"](rows)


def run_onnx(encoder, rows, folder, **options):
    """Each output by its name. It fills the inputs by their types, as a service would."""
    save(encoder, folder / "pipeline.onnx", **options)
    session = open_session((folder / "pipeline.onnx").read_bytes())
    inputs = {
        one.name: rows[one.name].to_numpy(float, na_value=np.nan)
        if one.type == "tensor(double)"
        else np.array(["" if pd.isna(cell) else str(cell) for cell in rows[one.name]], object)
        for one in session.get_inputs()
    }
    names = [one.name for one in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


def checks_of(bundle):
    return self_check(bundle, all_formats())


def query_of(encoder, folder, **options):
    save(encoder, folder / "pipeline.sql", **options)
    return (folder / "pipeline.sql").read_bytes().decode()


DATABASES = ["sqlite", "duckdb", "postgres", "spark"]
# Neither UTC nor a zone of the tests' data, so that a result which depends on it shows.
SESSION_ZONE = "Asia/Kathmandu"
_IN_SPARK = {"TEXT": "STRING", "DOUBLE PRECISION": "DOUBLE", "TIMESTAMPTZ": "TIMESTAMP"}


class Database:
    """Runs the SQL export on rows that have a column ``row``, whose order the result is put in.

    `server` is PostgreSQL's URL, or the Spark session.
    """

    def __init__(self, dialect, folder, server=None):
        self.dialect, self.folder, self.server = dialect, folder, server
        self.keeps_names = dialect != "spark"  # which cannot have both "a" and "A"

    def connect(self):
        if self.dialect == "sqlite":
            return sqlite3.connect(":memory:")
        if self.dialect == "duckdb":
            import duckdb

            connection = duckdb.connect(config={"threads": 1})
        else:
            import psycopg

            connection = psycopg.connect(self.server)
        connection.execute(f"SET TimeZone = '{SESSION_ZONE}'")
        return connection

    def run(self, encoder, rows, types=None, **options):
        """`types` gives columns' SQL types; the default is TEXT."""
        query = query_of(encoder, self.folder, dialect=self.dialect, **options)
        return self.select(query, rows, types, options.get("table", "source"))

    def select(self, query, rows, types=None, table="source"):
        types = dict.fromkeys(rows.columns, "TEXT") | {"row": "INTEGER"} | (types or {})

        def stored(cell, kind):
            return None if cell is pd.NA or (kind == "TEXT" and pd.isna(cell)) else cell

        cells = [list(map(stored, row, types.values())) for row in rows.astype(object).to_numpy()]
        run = self._in_spark if self.dialect == "spark" else self._connected
        return run(query, table, types, cells).sort_values("row").reset_index(drop=True)

    def _connected(self, query, table, types, cells):
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in types.items())
        row = f"({', '.join(['%s' if self.dialect == 'postgres' else '?'] * len(types))})"
        with closing(self.connect()) as connection:
            connection.execute(f"CREATE TEMPORARY TABLE {quoted(table)} ({columns})")
            insert = f"INSERT INTO {quoted(table)} VALUES {', '.join([row] * len(cells))}"
            connection.execute(insert, [cell for row in cells for cell in row])
            return fetched(connection.execute(query))

    def _in_spark(self, query, table, types, cells):
        """Through text that Spark casts itself, as Python would use this machine's time zone."""
        path = self.folder / "rows.parquet"
        texts = [[None if cell is None else str(cell) for cell in row] for row in cells]
        pd.DataFrame(texts, dtype="string").rename(columns=str).to_parquet(path)
        frame = self.server.read.schema(", ".join(f"`{at}` STRING" for at in range(len(types))))
        casts = [f"CAST(`{at}` AS {_IN_SPARK.get(k, k)})" for at, k in enumerate(types.values())]
        frame = frame.parquet(str(path)).selectExpr(*casts).toDF(*types)
        frame.createOrReplaceTempView(f"`{table}`")
        return collected(self.server.sql(query))


def fetched(cursor):
    return pd.DataFrame(cursor.fetchall(), columns=[one[0] for one in cursor.description])


def collected(frame):
    return pd.DataFrame(frame.collect(), columns=frame.columns)


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def assert_same(found, expected, names=True):
    assert not names or list(found.columns) == list(expected.columns)
    assert found.shape == expected.shape
    np.testing.assert_allclose(found.to_numpy(float), expected.to_numpy(float), rtol=0, atol=1e-9)
