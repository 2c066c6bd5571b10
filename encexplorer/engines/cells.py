"""Cells as the files hold them, and the same cells read as `read_table` would read them.

The reader proposes each column's kind and spelling from a sample. DuckDB then runs the nodes that
every other door runs.
"""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from encexplorer.core.caching import cached_property
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Kind
from encexplorer.core.names import match_names
from encexplorer.core.text import BOOLEANS
from encexplorer.engines.backends.base import explaining, new_name
from encexplorer.engines.backends.duckdb import DuckDb
from encexplorer.engines.sampling import random_rows, with_odd_cells, would_be_parsed
from encexplorer.engines.stored import StoredRows
from encexplorer.errors import EncexplorerError, listing
from encexplorer.reading.options import Dialect, Options
from encexplorer.reading.table import Table, read_table
from encexplorer.sources import Column, Date, Number
from encexplorer.sql import cells
from encexplorer.sql.dialects import DIALECTS
from encexplorer.sql.syntax import Sql, case, text
from encexplorer.sql.table import SqlTable

PROPOSAL_ROWS = 100_000
_EXCEL_TEXT = r'^\s*="(.*)"\s*$'  # ="007" keeps its zeros in Excel


@dataclass(frozen=True, eq=False)
class StoredCells:
    connection: Any
    relation: Any
    dialect: Dialect
    options: Options
    zones: Mapping[str, str] = field(default_factory=dict)  # of the columns of zoned times
    notices: Sequence[str] = ()
    _name: str = field(default_factory=new_name)

    @cached_property
    def size(self) -> int:
        return StoredRows(self.relation).size

    @property
    def is_text(self) -> bool:
        return self.dialect.format == "delimited"

    def sample_file(self, rows: int) -> bytes:
        """About this many rows from all over the table, and a row for each odd cell they lack."""
        with explaining(DuckDb.title):
            sample = random_rows(self.relation, self.size, rows)
            if len(sample) < self.size:
                sample = with_odd_cells(sample, self.relation)
        return self._file(sample)

    def proposal(self) -> Table:
        """What the reader makes of rows that show every way in which the cells are written."""
        with explaining(DuckDb.title):
            first = None if self.is_text else self.relation.limit(PROPOSAL_ROWS).to_arrow_table()
        # Typed files with nothing to parse are spared the pass over all their rows.
        is_enough = first is not None and not any(map(would_be_parsed, first.columns))
        file = self._file(first) if is_enough else self.sample_file(PROPOSAL_ROWS)
        settings: dict[str, Any] = {"max_file_mb": math.inf, "max_unpacked_mb": math.inf}
        settings |= {"decimal": self.options.decimal, "day_first": self.options.day_first}
        if self.is_text:
            settings |= {"encoding": "utf-8", "separator": self._separator, "header_row": 1}
        return read_table(file, **settings)

    def read_like(self, frame: pd.DataFrame) -> StoredRows:
        """All rows of the columns that this frame of the reader's has, read as its own were.

        Text files are read now, into a table that replaces that of an earlier call.
        """
        read, stored = ColumnCache(frame), DuckDb(self.relation).kinds
        table = SqlTable(f"{self._name}_cells", stored, DIALECTS["duckdb"])
        types = dict(zip(self.relation.columns, map(str, self.relation.types), strict=True))
        names = zip(stored, match_names(list(stored), read.names), strict=True)
        typed = {
            name: self._typed(table, own, types[own], read, name)
            for own, name in names
            if name in read.names
        }
        if not typed:
            raise EncexplorerError(f"The table has none of the columns {listing(read.names)}.")
        with explaining(DuckDb.title):
            rows = self.relation.query(table.name, table.select(typed))
            if self.is_text:  # once, since a fit reads each column on its own
                rows.query("typed", f"CREATE OR REPLACE TEMP TABLE {self._name} AS FROM typed")
                rows = self.connection.table(self._name)
        parsed = (name for name in typed if read.kind(name) in ("number", "date"))
        return StoredRows(rows, {name: read.spelling(name) for name in parsed})

    def _typed(self, table: SqlTable, own: str, type: str, read: ColumnCache, name: str) -> Sql:
        cell, kind = table.cell(own), read.kind(name)
        is_label = kind == "text" and type in ("FLOAT", "DOUBLE", "BOOLEAN")  # for Python to spell
        if is_label or (kind == table.kinds[own] and type != "VARCHAR"):
            return cell
        if kind == "number":
            number = Number(Column(own), read.spelling(name)).sql(table)
            is_whole = read.column(name).dtype.kind == "i" and not read.spelling(name).long
            return table.fill("CAST(:x AS BIGINT)", x=number) if is_whole else number
        if kind == "date":
            date = Date(Column(own), read.spelling(name))
            time = table.fill("MAKE_TIMESTAMP(:x)", x=date.in_sql(table).microseconds)
            return table.fill("TIMEZONE('UTC', :x)", x=time) if date.zone else time
        return self._label(table, cell, kind)

    def _label(self, table: SqlTable, cell: Sql, kind: Kind) -> Sql:
        label = table.fill("CAST(:x AS TEXT)", x=cell)
        if self.is_text:
            bare = "REGEXP_REPLACE(RTRIM(:x, CHR(0)), :excel, :bare)"
            label = table.fill(bare, x=label, excel=_EXCEL_TEXT, bare=r"\1")
        label = table.fill("NULLIF(:x, '')", x=cells.trimmed(table, label))
        if kind != "boolean":
            return label
        truths = ((text(word), table.fill(str(bool(one)))) for word, one in BOOLEANS.items())
        return case(truths, of=table.fill("LOWER(:x)", x=label))

    @property
    def _separator(self) -> str:
        """The files' own where it is a usual one, since a semicolon speaks for a decimal comma."""
        return own if (own := self.dialect.separator) in (";", "\t", "|") else ","

    def _file(self, rows: pa.Table) -> bytes:
        file = io.BytesIO()
        if self.is_text:
            pyarrow.csv.write_csv(rows, file, pyarrow.csv.WriteOptions(delimiter=self._separator))
            return file.getvalue()
        for name, zone in self.zones.items():
            zoned = rows[name].cast(pa.timestamp("us", zone))
            rows = rows.set_column(rows.column_names.index(name), name, zoned)
        pyarrow.parquet.write_table(rows, file)
        return file.getvalue()
