"""Every way from a file to a pipeline's numbers: the users' readers, and the doors behind them."""

import csv
import datetime
import io
import json
import re
import runpy
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property, partial  # noqa: TID251 - no threads here
from typing import NamedTuple

import pandas as pd
import polars as pl

from encexplorer import EncexplorerError, check, read_table, save
from encexplorer.export.format import RunnableFormat
from encexplorer.export.formats import all_formats, format_named
from encexplorer.export.read_calls import estimator_call, pandas_call
from encexplorer.queries import SqlOptions, load_statement
from encexplorer.reading.columns import Ambiguous
from encexplorer.workspace.exporting import encoding_job
from encexplorer.workspace.tables import Reading, TableFile
from tests.doors.tables import NO_CODE
from tests.export.helpers import collected, fetched, quoted

#: The formats that compute nothing. Any other must say how it is run.
DOCUMENTS = {".xlsx", ".html", ".zip"}
REFUSALS = ("refused", "refused_times", "absent")  # among the findings of check
#: Readers as the snippets call them, and with their defaults, which guess each column's type.
AS_TEXT = ("the pickle's snippet", "the Python file's snippet", "Polars as text", "DuckDB as text")
GUESSING = ("read_table", "pandas", "Polars", "DuckDB")


class Door(NamedTuple):
    name: str
    run: Callable  # gives rows × outputs, or None if it only judges; or it raises
    names_line: bool = False  # whether it reads the file itself
    names_row: bool = False  # by the frame's index
    keeps_order: bool = True
    refuses_cells: bool = True  # or else it gives NaN for their rows


class Doors:
    """Of one case. What is costly to load is loaded once."""

    def __init__(self, case, folder):
        self.case, self.folder, self.path = case, folder, folder / "new_rows.csv"
        self.bundle, self.estimator = case.bundle, case.bundle.estimator
        self.is_card = case.bundle.pipeline.card is not None
        self._queries = {}

    def query(self, dialect):
        if dialect not in self._queries:
            bundle = replace(self.bundle, sql=SqlOptions(dialect, keep=("id",)))
            self._queries[dialect] = format_named(".sql").write(bundle).decode()
        return self._queries[dialect]

    def loading(self, dialect):
        statement = load_statement(self.bundle.pipeline, replace(self.bundle.sql, dialect=dialect))
        return statement.replace("new_rows.csv", str(self.path))

    @cached_property
    def formats(self):
        runnable = (one for one in all_formats() if isinstance(one, RunnableFormat))
        return {one: loaded(one, self.bundle) for one in runnable}

    @cached_property
    def script(self):
        save(self.estimator, self.folder / "script.py")
        return runpy.run_path(self.folder / "script.py")

    @cached_property
    def saved(self):
        save(self.estimator, self.folder / "saved.json")
        return self.folder / "saved.json"

    def read(self, reader, duck):
        path, separator = self.path, self.case.separator
        new = replace(self.bundle.file, content=path)
        match reader:
            case "the pickle's snippet":
                return estimator_call(self.bundle).read(new, 100)
            case "the Python file's snippet":
                return pandas_call(new).read(new, 100)
            case "Polars as text":
                return pl.read_csv(path, separator=separator, infer_schema=False)
            case "DuckDB as text":
                duck.execute(f"DROP TABLE IF EXISTS source; {self.loading('duckdb')}")
                return duck.sql("FROM source").pl()
            case "read_table":
                with suppress(Ambiguous):  # It asks where a short file leaves a spelling open.
                    return read_table(path).frame
            case "pandas":
                return pd.read_csv(path, sep=separator)
            case "Polars":
                return pl.read_csv(path, separator=separator, try_parse_dates=True)
            case "DuckDB":
                return duck.read_csv(str(path), sep=separator, header=True).pl()

    def for_frame(self, frame):
        estimator, is_polars = self.estimator, isinstance(frame, pl.DataFrame)
        rows = frame.to_pandas() if is_polars else frame
        records = frame.to_dicts() if is_polars else frame.to_dict("records")
        if self.is_card:
            yield Door("points", lambda: pd.DataFrame(estimator.points(frame)), names_row=True)
        else:
            yield Door("transform", lambda: estimator.transform(frame), names_row=True)
            yield Door("transform_one", lambda: pd.DataFrame(map(estimator.transform_one, records)))
        for one, transform in self.formats.items():
            run, names_row = partial(transform, rows), one.title != "SQL"
            yield Door(one.title, run, names_row=names_row, refuses_cells=one.refuses_cells)
        one_row = self.script["transform_one"]
        yield Door("the Python file's transform_one", lambda: pd.DataFrame(map(one_row, records)))
        yield Door("check", lambda: refusal_in(check(estimator, frame)))

    def for_lazy(self, reader, frame, duck):
        """The engines and DuckDB's query, on a table with the types that their own reader gave."""

        def query():
            duck.register("rows", frame)
            declared = ["id", *(one.name for one in self.case.fields)]
            names = [f"#{at} AS {quoted(name)}" for at, name in enumerate(declared, 1)]
            duck.execute(f"CREATE OR REPLACE TABLE source AS SELECT {', '.join(names)} FROM rows")
            return by_id(fetched(duck.execute(self.query("duckdb"))), frame["id"])

        estimator = self.estimator
        if reader.startswith("Polars") and not self.is_card:
            yield Door("the Polars engine", lambda: estimator.transform(frame.lazy()).collect())
        if reader.startswith("DuckDB"):
            yield Door("SQL in DuckDB", query)
        if reader.startswith("DuckDB") and not self.is_card:
            rows = duck.from_arrow(frame.to_arrow())
            yield Door(
                "the DuckDB engine", lambda: estimator.transform(rows).df(), keeps_order=False
            )

    def for_file(self, cli, space, postgres_url):
        yield Door("apply", partial(self._apply, cli), names_line=True)
        yield Door("check of a file", partial(self._check, cli), names_line=True)
        if not self.is_card:
            yield Door("the app", partial(self._in_app, space), names_line=True)
        yield Door("SQL in SQLite", self._in_sqlite)
        yield Door("SQL in PostgreSQL", partial(self._in_postgres, postgres_url))

    def for_spark(self, spark):
        def table():
            spark.sql("DROP VIEW IF EXISTS source")
            spark.sql(self.loading("spark"))
            return spark.table("source")

        def query():
            table()
            return by_id(collected(spark.sql(self.query("spark"))), self._cells()[1])

        yield Door("SQL in Spark", query)
        if not self.is_card:
            transform = self.estimator.transform
            yield Door("the Spark engine", lambda: collected(transform(table())), keeps_order=False)

    def _apply(self, cli):
        out = self.folder / "out" / "encoded.csv"
        out.parent.mkdir(exist_ok=True)
        out.unlink(missing_ok=True)
        if (ran := cli("apply", self.saved, self.path, "--out", out)).status:
            assert ran.status == 2 and not list(out.parent.iterdir()), "A refusal left output."
            raise EncexplorerError(ran.err)
        return pd.read_csv(out, skip_blank_lines=False)

    def _check(self, cli):
        ran = cli("check", self.saved, self.path, "--json")
        found = json.loads(ran.out)
        for finding in found["findings"]:
            if finding["kind"] in REFUSALS:
                assert ran.status == 1
                raise EncexplorerError(" ".join(map(str, finding.values())))

    def _in_app(self, space):
        reading = Reading(TableFile(self.path.name, self.path.read_bytes()))
        job = encoding_job(space, self.bundle.pipeline, reading).start()
        assert job.wait(60)
        if job.result is None:
            raise EncexplorerError(job.error)
        return job.result.rows[self.bundle.pipeline.output_names]

    def _cells(self):
        """The names that a user would declare, the ids, and the rows."""
        text = io.StringIO(self.path.read_text("utf-8"), newline="")
        _, *rows = csv.reader(text, delimiter=self.case.separator)
        names = ["id", *(one.name for one in self.case.fields)]
        return ", ".join(f"{quoted(name)} TEXT" for name in names), [row[0] for row in rows], rows

    def _in_sqlite(self):
        columns, ids, rows = self._cells()
        with closing(sqlite3.connect(":memory:")) as database:  # as its shell's .import does
            database.execute(f"CREATE TABLE source ({columns})")
            database.executemany(f"INSERT INTO source VALUES (?{', ?' * len(rows[0][1:])})", rows)
            return by_id(fetched(database.execute(self.query("sqlite"))), ids)

    def _in_postgres(self, url):
        import psycopg

        columns, ids, _ = self._cells()
        order = f"COPY source FROM STDIN (FORMAT csv, HEADER, DELIMITER '{self.case.separator}')"
        with closing(psycopg.connect(url)) as database:
            database.execute(f"CREATE TEMPORARY TABLE source ({columns})")
            with database.cursor().copy(order) as copy:
                copy.write(self.path.read_bytes())
            return by_id(fetched(database.execute(self.query("postgres"))), ids)


def loaded(format, bundle):
    """A double cannot hold the code that is no number, so ONNX's caller must skip its rows."""
    transform = format.load(bundle)
    if format.refuses_cells:
        return transform
    return lambda rows: transform(rows[~rows.isin([NO_CODE]).any(axis=1)]).reindex(rows.index)


def by_id(found, ids):
    return found.set_index(found.pop("id").astype(int)).loc[list(map(int, ids))]


def refusal_in(result):
    for finding in result.findings:
        if finding.kind in REFUSALS:
            assert not result.passed
            raise EncexplorerError(str(finding))


def lost_by_reader(case, frame, rows):
    """Why no pipeline could give the right numbers from what a reader that guesses made."""
    if frame is None:
        return "It refused the file"
    columns = frame.to_dict(as_series=False) if isinstance(frame, pl.DataFrame) else frame
    cells = [list(columns[name]) for name in frame.columns][1:]
    for field, own in zip(case.fields, cells, strict=True):
        if field.name not in case.bundle.pipeline.required:
            continue
        for (value, text), cell in zip((field.batch[row] for row in rows), own, strict=True):
            if reason := _lost(field, value, text, cell):
                return f"{reason}: {text!r} became {cell!r}"
    return None


def _lost(field, value, text, cell):
    if isinstance(cell, str) or value is None:
        return None
    if pd.isna(cell):
        has_blanks = any(one.value is None for one in field.training)
        is_label = field.role == "categorical"
        return "It took a value for a blank" if has_blanks or not is_label else None
    if field.role == "numeric" and cell != value:
        return "It guessed another decimal mark"
    if isinstance(cell, datetime.date) and pd.Timestamp(cell) != value:
        return "It guessed another order of day and month"
    return None


def names_cell(message, column, text):
    """SQL writes ? for the odd characters of a name."""
    harmless = re.sub(r"[^\w .-]", "?", column)
    return text in message and any(name in message for name in (column, repr(column), harmless))
