"""Encoded rows as CSV or Parquet, written a chunk at a time."""

import codecs
import io
from collections.abc import Iterable
from itertools import chain
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from encexplorer.core.text import level_key
from encexplorer.errors import EncexplorerError
from encexplorer.export.spreadsheet import safe_frame

_EXACT_IN_FLOATS = 2**53


def table_file(frame: pd.DataFrame, kind: str) -> bytes:
    """A whole table as a download. People open a CSV in a spreadsheet, so it is made safe there."""
    file = io.BytesIO()
    if kind == "csv":
        file.write(codecs.BOM_UTF8)
        write_csv([safe_frame(frame)], file)
    else:
        pyarrow.parquet.write_table(_arrow(frame), file)
    return file.getvalue()


def write_csv(chunks: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    for position, chunk in enumerate(chunks):
        options = pyarrow.csv.WriteOptions(include_header=position == 0)
        pyarrow.csv.write_csv(_arrow(chunk), file, options)


def write_parquet(chunks: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    first = next(chunks := iter(chunks))
    head = _arrow(first)
    types = map(_lasting_type, head.columns, first.dtypes)
    schema = pa.schema(zip(head.column_names, types, strict=True))
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for table in chain([head], map(_arrow, chunks)):
            columns = [_cast(*pair) for pair in zip(table.columns, schema, strict=True)]
            writer.write_table(pa.table(columns, schema=schema))


CHUNK_WRITERS = {".csv": write_csv, ".parquet": write_parquet}


def _lasting_type(column: pa.ChunkedArray, dtype: object) -> pa.DataType:
    """A column of whole numbers may hold fractions further on, unless they are identifiers."""
    is_copy = isinstance(dtype, pd.ArrowDtype)  # whose type the file itself states
    if is_copy or not pa.types.is_integer(column.type):
        return column.type
    long = (column.to_pandas().abs() > _EXACT_IN_FLOATS).any()
    return column.type if long else pa.float64()


def _cast(column: pa.ChunkedArray, field: pa.Field) -> pa.ChunkedArray:
    try:
        return column.cast(field.type)
    except pa.ArrowInvalid:
        raise EncexplorerError(
            f"Column {field.name!r} holds values that one Parquet type cannot keep exactly. "
            "Write a CSV file instead."
        ) from None


def _arrow(frame: pd.DataFrame) -> pa.Table:
    def array(cells: pd.Series) -> pa.Array:
        if cells.dtype == object:  # Arrow takes one type for a column
            return pa.array(map(level_key, cells), pa.large_string())
        return pa.array(cells, from_pandas=True)

    return pa.table([array(cells) for _, cells in frame.items()], list(map(str, frame.columns)))
