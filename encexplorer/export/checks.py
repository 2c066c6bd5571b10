"""Reloading each export, and comparing what it gives with ``transform``."""

import pickle
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.errors import EncexplorerError
from encexplorer.export.python import to_python
from encexplorer.export.saved import from_json, to_json, to_pickle
from encexplorer.export.sql import SqlOptions, beyond_sql, to_sql
from encexplorer.pipeline.fitted import FittedPlan
from encexplorer.pipeline.table_encoder import TableEncoder

TOLERANCE = 1e-9
_MOST_ROWS, _MOST_CELLS = 200, 2_000_000
_UNSEEN = {
    "text": "a level never seen",
    "number": -987_654_321,
    "date": pd.Timestamp("1801-02-03"),
    "boolean": None,
}


@dataclass(frozen=True)
class Check:
    format: str
    rows: int = 0
    difference: float | None = None  # the largest; None if it could not be run
    note: str = ""

    @property
    def passed(self) -> bool:
        return self.difference is not None and self.difference <= TOLERANCE


def check_exports(encoder: TableEncoder, frame: pd.DataFrame) -> list[Check]:
    """On rows spread over `frame`, one row of unseen levels and one of missing values."""
    fitted = encoder._fitted
    known, probe = _probe(fitted, frame)

    def check(
        name: str, run: Callable[[pd.DataFrame], Any], rows: pd.DataFrame, note: str
    ) -> Check:
        try:
            return Check(name, len(rows), _difference(fitted, rows, run(rows)), note)
        except (EncexplorerError, sqlite3.Error) as error:
            return Check(name, note=str(error))

    def python(rows: pd.DataFrame) -> Any:
        namespace: dict[str, Any] = {}
        exec(to_python(fitted), namespace)
        return namespace["transform"](rows)

    def pickled(rows: pd.DataFrame) -> Any:
        return pickle.loads(to_pickle(encoder)).transform(rows)

    def json(rows: pd.DataFrame) -> Any:
        return from_json(to_json(encoder)).transform(rows)

    in_sqlite = partial(_in_sqlite, fitted)
    return [
        check("Pickle", pickled, probe, "Loaded with pickle"),
        check("JSON", json, probe, "Loaded as data"),
        check("Python", python, probe, "Run as a script"),
        check("SQL", in_sqlite, known, "Run in SQLite, on known levels only")
        if beyond_sql(fitted, "sqlite")
        else check("SQL", in_sqlite, probe, "Run in SQLite"),
    ]


def _probe(fitted: FittedPlan, frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    count = min(len(frame), _MOST_ROWS, max(_MOST_CELLS // len(fitted.output_names), 1))
    known = frame.iloc[np.linspace(0, len(frame) - 1, count).astype(int)][fitted.required]
    encoded = {name for feature in fitted.features for name in feature.source.columns}
    kinds = {one.name: one.kind for one in fitted.inputs}
    columns = {
        name: [*cells, _UNSEEN[kinds[name]] if name in encoded else None, None]
        for name, cells in known.items()
    }
    return known, pd.DataFrame(columns, dtype=object)


def _difference(fitted: FittedPlan, rows: pd.DataFrame, found: pd.DataFrame) -> float:
    """Relative to the value where that is above 1, as floats have no more digits than that."""
    expected = fitted.encode(rows)
    if list(found.columns) != list(expected.columns) or len(found) != len(expected):
        return np.inf
    names = [name for block in fitted.blocks if block.feature is not None for name in block.names]
    ours, theirs = (table[names].to_numpy(dtype=float) for table in (expected, found))
    gaps = np.abs(ours - theirs) / np.maximum(np.abs(ours), 1)
    return float(np.nan_to_num(gaps, nan=np.inf, posinf=np.inf).max(initial=0))


def _in_sqlite(fitted: FittedPlan, rows: pd.DataFrame) -> pd.DataFrame:
    position = "position" + "_" * max(map(len, [*rows.columns, *fitted.output_names]))
    query = to_sql(fitted, SqlOptions("sqlite", keep=(position,), known_levels=True)).decode()
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in [position, *rows.columns])
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE source ({names})")
        database.executemany(
            f"INSERT INTO source VALUES (?{', ?' * rows.shape[1]})",
            (
                list(map(_storable, row))
                for row in rows.reset_index(drop=True).itertuples(name=None)
            ),
        )
        return pd.read_sql(query, database).sort_values(position).drop(columns=position)


def _storable(cell: Any) -> Any:
    if pd.isna(cell) is True:
        return None
    if isinstance(cell, np.floating):
        return float(str(cell))
    cell = cell.item() if isinstance(cell, np.integer | np.bool_) else cell
    return (
        cell
        if isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 2**63)
        else str(cell)
    )
