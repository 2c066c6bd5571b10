"""The formats that name their own columns: Parquet and JSON Lines."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from encexplorer.errors import EncexplorerError
from encexplorer.reading.cells import own_kind
from encexplorer.reading.files import read_lines
from encexplorer.reading.options import Budget, Dialect, RawTable
from encexplorer.reading.spellings import spell

BATCH_ROWS = 10_000
ARRAY_COST = 8  # a JSON array is parsed whole, into about this many times its size
EXAMPLE = 'Write one object on each line, like {"city": "Oslo", "sales": 12}.'


def read_parquet(stream: IO[bytes], budget: Budget) -> RawTable:
    metadata = pq.read_metadata(stream)
    budget.check_shape(metadata.num_rows, metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    budget.check_unpacked(sum(group.total_byte_size for group in groups))
    # Text is read as a dictionary, so that its full size is known before it is spelled out.
    texts = [leaf.path for leaf in metadata.schema if leaf.physical_type == "BYTE_ARRAY"]
    file = pq.ParquetFile(stream, read_dictionary=texts, pre_buffer=False)
    stored = file.schema_arrow.names  # pandas adds an unnamed index last, under a made-up name
    names = [name for name in stored if not name.startswith("__index_level_")]

    def batches(wanted: list[int]) -> Iterator[pa.Table]:
        size, columns = 0, None if len(wanted) == len(stored) else [names[at] for at in wanted]
        for batch in file.iter_batches(BATCH_ROWS, columns=columns, use_threads=False):
            budget.check_unpacked(size := size + sum(map(_full_size, batch.columns)))
            yield pa.table(list(map(_flat, batch.columns)), list(map(str, wanted)))

    return RawTable(Dialect("parquet"), names, batches, lambda rows: rows / metadata.num_rows)


def _full_size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and not pa.types.is_primitive(column.type.value_type):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return column.nbytes


def _flat(column: pa.Array) -> pa.Array:
    """A column as numbers, booleans, dates or text: the four kinds that a table has."""
    if pa.types.is_dictionary(kind := column.type):
        return _flat(column.dictionary).take(column.indices)
    if pa.types.is_decimal(kind):
        return column
    with suppress(pa.ArrowException):
        return column if own_kind(column) else column.cast(pa.large_string())
    return pa.array(map(spell, column.to_pylist()), pa.large_string())


def read_json(text: IO[str], dialect: Dialect, budget: Budget, is_array: bool) -> RawTable:
    start, keys, count = text.tell(), dict[str, Any](), 0
    for record in _records(text, is_array):  # a pass of its own, as any row may bring a new key
        count += 1
        if not record.keys() <= keys.keys():
            keys |= record
            budget.check_shape(0, len(keys))
    names = list(keys)

    def batches(wanted: list[int]) -> Iterator[pa.Table]:
        text.seek(start)
        rows = ([spell(one.get(names[at])) for at in wanted] for one in _records(text, is_array))
        while batch := list(islice(rows, BATCH_ROWS)):
            columns = [pa.array(cells, pa.large_string()) for cells in zip(*batch, strict=True)]
            yield pa.table(columns, list(map(str, wanted)))

    return RawTable(dialect, names, batches, lambda rows: rows / count)


def _records(text: IO[str], is_array: bool) -> Iterator[dict[str, Any]]:
    if is_array:
        for number, item in enumerate(_decode(text.read(), None), 1):
            yield _record(item, f"Item {number:,} of the JSON array")
        return
    lines = enumerate(map(str.strip, read_lines(text)), 1)
    filled = (pair for pair in lines if pair[1] and not pair[1].startswith(("//", "#", "```")))
    first = list(islice(filled, 2))
    for number, line in chain(first, filled):
        item = _decode(line, number)
        if len(first) == 1 and all(isinstance(part, list | dict) for part in item.values()):
            raise EncexplorerError(f"The file is one object that holds the whole table. {EXAMPLE}")
        yield _record(item, f"Line {number:,}")


def _decode(text: str, line: int | None) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"Line {line or error.lineno:,}"
        raise EncexplorerError(f"{place} is not valid JSON ({error.msg}). {EXAMPLE}") from None


def _record(item: object, place: str) -> dict[str, Any]:
    """One row. Nested objects become columns with dotted names."""
    if not isinstance(item, dict):
        raise EncexplorerError(f"{place} is not an object. {EXAMPLE}")
    if dict not in map(type, item.values()):
        return item
    flat: dict[str, Any] = {}
    for key, value in item.items():
        inner = _record(value, place) if isinstance(value, dict) else None
        flat |= {key: value} if inner is None else {f"{key}.{k}": v for k, v in inner.items()}
    return flat
