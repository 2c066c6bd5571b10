"""What the caller asks of the reader, and what the reader reports back."""

import codecs
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from encexplorer.errors import EncexplorerError
from encexplorer.limits import MAX_COLUMNS, MAX_FILE_MB, MAX_UNPACKED_MB, MEGABYTE, Limit

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949")
BYTES_PER_CELL = 8


@dataclass
class Dialect:
    """How a file was read. A field that does not apply to the format is None."""

    format: str  # "delimited", "excel", "parquet" or "jsonl"
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None  # the header's line, from 1; 0 when there is no header
    decimal: str | None = None
    day_first: bool | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()


@dataclass
class RawTable:
    """What each format's reader hands on: untyped columns, a batch of rows at a time."""

    dialect: Dialect
    names: list[str]  # as in the file, so maybe blank or repeated; JSON adds keys as it meets them
    batches: Iterator[list[pa.Array]]
    fraction_read: Callable[[], float]


@dataclass
class Options:
    """The caller's overrides; None leaves a choice to the reader."""

    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    sheet: str | int | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise EncexplorerError(
                    f"There is no encoding {self.encoding!r}. Try one of {', '.join(ENCODINGS)}."
                ) from None
            self.encoding = codecs.lookup(self.encoding).name
        if self.separator is not None:
            self.separator = (SEPARATORS | {r"\t": "\t"}).get(self.separator, self.separator)
            if len(self.separator) != 1 or self.separator in '"\r\n':
                raise EncexplorerError(
                    f"The separator cannot be {self.separator!r}. Give one character other than "
                    f"a quote or a line end, or one of {', '.join(SEPARATORS)}."
                )
        if self.header_row is not None and not str(self.header_row).isdecimal():
            raise EncexplorerError(
                "The header row must be a line number from 1, or 0 for no header, "
                f"not {self.header_row!r}."
            )
        self.header_row = None if self.header_row is None else int(self.header_row)
        if self.decimal not in (None, ".", ","):
            raise EncexplorerError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")


@dataclass(frozen=True)
class Budget:
    """The limits of one read: those that the caller gave, else the stated ones."""

    given: dict[Limit, float | None] = field(default_factory=dict)
    encoding_bytes: int = MAX_FILE_MB.default * MEGABYTE  # the encoding is told from this much

    def most(self, limit: Limit) -> float:
        given = self.given.get(limit)
        return limit.value if given is None else given

    def check_file(self, size: int) -> None:
        if size > (most := self.most(MAX_FILE_MB)) * MEGABYTE:
            raise EncexplorerError(
                f"The file has {math.ceil(size / MEGABYTE):,} MB, over the limit of {most:,} MB. "
                f"Use a sample of its rows, or {MAX_FILE_MB.how_to_raise}."
            )

    def check_unpacked(self, size: int) -> None:
        if size > (most := self.most(MAX_UNPACKED_MB)) * MEGABYTE:
            raise EncexplorerError(
                f"The file unpacks to more than the limit of {most:,} MB. "
                f"Use a sample of its rows, or {MAX_UNPACKED_MB.how_to_raise}."
            )

    def check_shape(self, rows: int, columns: int) -> None:
        if columns > (most := self.most(MAX_COLUMNS)):
            raise EncexplorerError(
                f"The table has at least {columns:,} columns, over the limit of {most:,}. "
                f"Keep only the columns that you need, or {MAX_COLUMNS.how_to_raise}."
            )
        self.check_unpacked(rows * columns * BYTES_PER_CELL)
