"""Read a table from a file as people really save it."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from encexplorer.errors import EncexplorerError, not_found
from encexplorer.limits import MAX_COLUMNS, MAX_FILE_MB, MAX_UNPACKED_MB
from encexplorer.reading.columns import PLURALS, ColumnTyper
from encexplorer.reading.delimited import read_delimited
from encexplorer.reading.files import Source, find_encoding, open_content, open_text
from encexplorer.reading.labels import lookalike_notices
from encexplorer.reading.names import column_names
from encexplorer.reading.options import Budget, Dialect, Options, RawTable
from encexplorer.reading.records import read_json, read_parquet
from encexplorer.reading.totals import totals_notices
from encexplorer.reading.workbooks import read_workbook

__all__ = ["Dialect", "Table", "read_table"]

JSON_START = re.compile(r'\s*(?:(?://|#|```)[^\r\n]*+\s++)*(?P<array>\[\s*)?\{\s*["}]')
DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile)


@dataclass
class Table:
    """A file's rows, what the reader has to say about them, and how it read them."""

    frame: pd.DataFrame
    notices: list[str]
    dialect: Dialect


def read_table(
    source: Source,
    *,
    name: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    day_first: bool | None = None,
    like: Mapping[str, str] | None = None,
    max_file_mb: float | None = None,
    max_unpacked_mb: float | None = None,
    max_columns: int | None = None,
) -> Table:
    """Read delimited text, Excel, Parquet or JSON Lines, plain, gzipped or zipped alone.

    >>> read_table(b"zip;rate\\n00501;1,5\\n").frame.to_dict("list")
    {'zip': ['00501'], 'rate': [1.5]}

    Every setting left at None is found from the file; a doubtful choice adds a notice.

    Args:
        source: A path, bytes, or a file opened in binary mode.
        name: The file's name, when `source` is not a path.
        encoding: A Python codec name, such as "cp1252".
        separator: One character, or "tab", "semicolon", "comma", "pipe" or "space".
        header_row: The line of the column names, from 1; 0 when there are none.
        decimal: "." or ",".
        sheet: An Excel sheet's name, or its position from 1.
        day_first: Whether 01/02/2024 is 1 February.
        like: The kind ("text", "number", "boolean" or "date") that columns had in training.
            They are read that way and take these names, whatever their case in this file.
        max_file_mb, max_unpacked_mb, max_columns: Replace the stated limits.
    """
    options = Options(encoding, separator, header_row, decimal, sheet, day_first)
    budget = Budget(
        {MAX_FILE_MB: max_file_mb, MAX_UNPACKED_MB: max_unpacked_mb, MAX_COLUMNS: max_columns}
    )
    kinds = checked_kinds(like)
    notices: list[str] = []
    with open_raw(source, name, options, budget, notices) as raw:
        batches, rows = [], 0
        for batch in raw.batches:
            rows += len(batch[0]) if batch else 0
            budget.check_shape(rows, len(batch))
            batches.append(batch)
    cells = join_batches(batches)
    names = column_names(raw.names, cells, kinds, notices)
    typer = ColumnTyper(options, raw.dialect, kinds)
    frame = typer.convert(cells.select(list(names)).rename_columns(list(names.values())))
    notices += typer.notices + totals_notices(frame) + lookalike_notices(frame)
    return Table(frame, notices, raw.dialect)


@contextmanager
def open_raw(
    source: Source, name: str | None, options: Options, budget: Budget, notices: list[str]
) -> Iterator[RawTable]:
    """Open any format. Damage found while its batches are read is explained here too."""
    with _explaining_damage(), ExitStack() as stack:
        content = stack.enter_context(open_content(source, name, budget))
        if content.format == "parquet":
            yield read_parquet(content, budget)
        elif content.format == "excel":
            yield read_workbook(content, options, budget, notices)
        else:
            encoding = options.encoding or find_encoding(content, budget.encoding_bytes, notices)
            options = replace(options, encoding=encoding)
            with open_text(content, encoding) as text:
                json = JSON_START.match(text.read(1_000))
            text = stack.enter_context(open_text(content, encoding))
            if json:
                yield read_json(content, text, options, budget, is_array=bool(json["array"]))
            else:
                yield read_delimited(content, text, options, budget, notices)


def join_batches(batches: list[list[pa.Array]]) -> pa.Table:
    """Batches as one table, its columns named by position."""
    tables = [pa.table(batch, names=[str(at) for at in range(len(batch))]) for batch in batches]
    if not any(map(len, tables)):
        raise EncexplorerError(
            "The file has no rows of data. Check that it is complete, and check the header row."
        )
    return pa.concat_tables(tables, promote_options="default")


def checked_kinds(like: Mapping[str, str] | None) -> dict[str, str]:
    for kind in (like or {}).values():
        if kind not in PLURALS:
            raise not_found("kind of column", kind, PLURALS)
    return {str(name): kind for name, kind in (like or {}).items()}


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except EncexplorerError:
        raise
    except MemoryError:
        raise EncexplorerError(
            "There is not enough memory to read this file. Use a sample of its rows."
        ) from None
    except BaseException as error:
        # A panic in the Excel library is not an Exception, and its class cannot be imported.
        panic = type(error).__name__ == "PanicException"
        if not panic and not isinstance(error, (*DAMAGE, pa.ArrowException, CalamineError)):
            raise
        why = " ".join(str(error).split())[:120].rstrip(".")
        raise EncexplorerError(
            f"The file is damaged, incomplete or locked ({why}). Save or download it again."
        ) from error
