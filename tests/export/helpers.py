"""Awkward tables, and ways to run each export as its user would."""

import runpy
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd

from encexplorer import Encoding, save
from encexplorer.encoders import ENCODERS
from encexplorer.encoders.catalogue import PRESETS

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
UNSEEN = ["never seen", "07", "IT'S", "太原", "b|c 12", "7.0", "padded"]


def awkward_training(rows=120, task="binary"):
    generator = np.random.default_rng(0)
    labels = np.array([*AWKWARD, None], dtype=object)
    X = pd.DataFrame({"label": labels[np.arange(rows) % len(labels)], "row": np.arange(rows)})
    y = {
        "binary": generator.integers(2, size=rows),
        "multiclass": generator.choice(["cat", "dog's", "猫"], rows),
        "regression": generator.normal(1000, 300, rows),
    }[task]
    return X, y


def awkward_rows():
    labels = [*UNSEEN[:3], *AWKWARD, None, *UNSEEN[3:]]
    return pd.DataFrame({"label": labels, "row": np.arange(len(labels))})


def every_encoding(task):
    """The whole registry, and the presets."""
    needed = {"segment": {"mapping": {label: at % 3 for at, label in enumerate(AWKWARD)}}}
    names = [name for name, one in ENCODERS.items() if not one.supervised or task in one.tasks]
    return [Encoding(name, **needed.get(name, {})) for name in [*names, *PRESETS]]


def run_python(encoder, rows, folder):
    save(encoder, folder / "pipeline.py")
    return runpy.run_path(folder / "pipeline.py")["transform"](rows)


def query_of(encoder, folder, **options):
    save(encoder, folder / "pipeline.sql", **options)
    return (folder / "pipeline.sql").read_bytes().decode()


class Database:
    """Runs the SQL export on rows that have a column ``row``, whose order the result is put in."""

    def __init__(self, dialect, folder, url=None):
        self.dialect, self.folder, self.url = dialect, folder, url

    def connect(self):
        if self.dialect == "sqlite":
            return sqlite3.connect(":memory:")
        if self.dialect == "duckdb":
            import duckdb

            return duckdb.connect(config={"threads": 1})
        import psycopg

        return psycopg.connect(self.url)

    def run(self, encoder, rows, types=None, **options):
        """`types` gives columns' SQL types; the default is TEXT."""
        query = query_of(encoder, self.folder, dialect=self.dialect, **options)
        types = dict.fromkeys(rows.columns, "TEXT") | {"row": "INTEGER"} | (types or {})
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in types.items())
        table = quoted(options.get("table", "source"))
        mark = "%s" if self.dialect == "postgres" else "?"
        row = f"({', '.join([mark] * len(types))})"
        cells = [None if cell is pd.NA else cell for cell in rows.astype(object).to_numpy().ravel()]
        cells = [
            None if kind == "TEXT" and pd.isna(cell) else cell
            for cell, kind in zip(cells, [*types.values()] * len(rows), strict=True)
        ]
        with closing(self.connect()) as connection:
            connection.execute(f"CREATE TEMPORARY TABLE {table} ({columns})")
            connection.execute(f"INSERT INTO {table} VALUES {', '.join([row] * len(rows))}", cells)
            cursor = connection.execute(query)
            found = pd.DataFrame(cursor.fetchall(), columns=[one[0] for one in cursor.description])
        return found.sort_values("row").reset_index(drop=True)


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def assert_same(found, expected, names=True):
    assert not names or list(found.columns) == list(expected.columns)
    assert found.shape == expected.shape
    np.testing.assert_allclose(found.to_numpy(float), expected.to_numpy(float), rtol=0, atol=1e-9)
