"""The formats that name their own columns: Parquet and JSON Lines."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from encexplorer.errors import EncexplorerError
from encexplorer.reading.files import Content, read_lines
from encexplorer.reading.options import Budget, Dialect, Options, RawTable
from encexplorer.reading.spellings import spell

BATCH_ROWS = 10_000
ARRAY_COST = 8  # a JSON array is parsed whole, into about this many times its size


def read_parquet(content: Content, budget: Budget) -> RawTable:
    metadata = pq.read_metadata(content.stream)
    budget.check_shape(metadata.num_rows, metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    budget.check_unpacked(sum(group.total_byte_size for group in groups))
    # Text is read as a dictionary, so that its full size is known before it is spelled out.
    leaves = list(map(metadata.schema.column, range(metadata.num_columns)))
    texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    file = pq.ParquetFile(content.stream, read_dictionary=texts, pre_buffer=False)
    # pandas stores an unnamed index under a made-up name.
    names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
    rows = 0

    def batches() -> Iterator[list[pa.Array]]:
        nonlocal rows
        size = 0
        for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
            pairs = zip(batch.schema.names, batch.columns, strict=True)
            columns = [column for name, column in pairs if not name.startswith("__index_level_")]
            size += sum(map(_full_size, columns))
            budget.check_unpacked(size)
            rows += len(batch)
            yield [_flat(column) for column in columns]

    return RawTable(Dialect("parquet"), names, batches(), lambda: rows / metadata.num_rows)


def _full_size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and not pa.types.is_primitive(column.type.value_type):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return column.nbytes


def _flat(column: pa.Array) -> pa.Array:
    """A column as numbers, booleans, dates or text: the four kinds that a table has."""
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return _flat(column.dictionary).take(column.indices)
    if types.is_decimal(kind):  # databases export their integer keys as decimals too
        return column.cast(pa.string()).cast(pa.float64()) if kind.scale else column
    if types.is_floating(kind):  # through text, or the 32-bit 0.1 becomes 0.10000000149
        return column if kind == pa.float64() else column.cast(pa.string()).cast(pa.float64())
    if types.is_integer(kind) or types.is_boolean(kind):
        return column
    if types.is_timestamp(kind) or types.is_date(kind):
        return column
    try:
        return column.cast(pa.large_string())
    except pa.ArrowException:
        return pa.array(map(_as_text, column.to_pylist()), pa.large_string())


def read_json(
    content: Content, text: IO[str], options: Options, budget: Budget, is_array: bool
) -> RawTable:
    if is_array:
        budget.check_unpacked(content.size * ARRAY_COST)
    records = _array_records(text) if is_array else _line_records(text)
    names: list[str] = []

    def batches() -> Iterator[list[pa.Array]]:
        while batch := list(islice(records, BATCH_ROWS)):
            names[:] = dict.fromkeys([*names, *(key for record in batch for key in record)])
            budget.check_shape(len(batch), len(names))
            yield [
                pa.array([_as_text(record.get(name)) for record in batch], pa.large_string())
                for name in names
            ]

    return RawTable(Dialect("jsonl", options.encoding), names, batches(), content.fraction_read)


def _line_records(text: IO[str]) -> Iterator[dict[str, Any]]:
    lines = (
        (number, line.strip())
        for number, line in enumerate(read_lines(text), 1)
        if line.strip() and not line.startswith(("//", "#", "```"))
    )
    first = list(islice(lines, 2))
    for number, line in chain(first, lines):
        item = _decode(line, number)
        if len(first) == 1 and _is_whole_table(item):
            raise EncexplorerError(
                "The file is one JSON object that holds the whole table. Write one object on "
                'each line; in pandas, to_json(orient="records", lines=True).'
            )
        yield _record(item, f"Line {number:,}")


def _is_whole_table(item: object) -> bool:
    return isinstance(item, dict) and all(isinstance(part, list | dict) for part in item.values())


def _array_records(text: IO[str]) -> Iterator[dict[str, Any]]:
    for number, item in enumerate(_decode(text.read(), None), 1):
        yield _record(item, f"Item {number:,} of the JSON array")


def _decode(text: str, line: int | None) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise EncexplorerError(
            f"Line {line or error.lineno:,} is not valid JSON ({error.msg}). "
            'Write one object on each line, like {"city": "Oslo", "sales": 12}.'
        ) from None


def _record(item: object, place: str) -> dict[str, Any]:
    """One row. Nested objects become columns with dotted names."""
    if not isinstance(item, dict):
        raise EncexplorerError(f'{place} is not an object. Write each row like {{"city": "Oslo"}}.')
    if dict not in map(type, item.values()):
        return item
    flat: dict[str, Any] = {}
    for key, value in item.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": cell for inner, cell in _record(value, place).items()}
        else:
            flat[key] = value
    return flat


def _as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return spell(value)
