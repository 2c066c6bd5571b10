"""Read a file of any length a chunk at a time, the way `read_table` reads it whole."""

import math
from collections.abc import Iterator, Mapping

import pandas as pd
import pyarrow as pa

from encexplorer.errors import EncexplorerError, listing
from encexplorer.limits import MAX_FILE_MB, MAX_UNPACKED_MB
from encexplorer.reading.columns import ColumnTyper
from encexplorer.reading.files import Source
from encexplorer.reading.names import column_names
from encexplorer.reading.options import Budget, Dialect, Options, RawTable
from encexplorer.reading.table import checked_kinds, join_batches, open_raw

# Spellings are settled on this many cells, so that small chunks read as large ones do.
SETTLING_CELLS = 500_000
ENCODING_BYTES = 16_000_000


class Chunks:
    """Yields ``(frame, fraction_done)``. `notices` is complete once the last chunk is out."""

    def __init__(
        self, source: Source, name: str | None, options: Options, like: dict[str, str], rows: int
    ) -> None:
        self.dialect: Dialect | None = None
        self._notices: list[str] = []
        self._typer: ColumnTyper | None = None
        self._chunks = self._read(source, name, options, like, rows)

    def __iter__(self) -> "Chunks":
        return self

    def __next__(self) -> tuple[pd.DataFrame, float]:
        return next(self._chunks)

    @property
    def notices(self) -> list[str]:
        return self._notices + (self._typer.notices if self._typer else [])

    def _read(
        self, source: Source, name: str | None, options: Options, like: dict[str, str], rows: int
    ) -> Iterator[tuple[pd.DataFrame, float]]:
        budget = Budget({MAX_FILE_MB: math.inf, MAX_UNPACKED_MB: math.inf}, ENCODING_BYTES)
        with open_raw(source, name, options, budget, self._notices) as raw:
            self.dialect = raw.dialect
            names: dict[int, str] = {}
            start, done, width = 0, 0.0, 0
            for cells, reached in _blocks(raw, rows):
                if self._typer is None:
                    names = column_names(raw.names, cells, like, self._notices)
                    width = cells.num_columns
                    # Later rows could contradict a guessed kind, and text loses nothing.
                    typed = raw.dialect.format == "parquet"
                    others = {} if typed else dict.fromkeys(names.values(), "text")
                    self._typer = ColumnTyper(options, raw.dialect, others | like)
                named = cells.select(list(names)).rename_columns(list(names.values()))
                frame = self._typer.convert(named)
                frame.index += start
                for at in range(0, len(frame), rows):
                    left = max(len(frame) - at - rows, 0) / len(frame)
                    yield frame.iloc[at : at + rows], reached - (reached - done) * left
                start, done = start + len(frame), reached
            if late := raw.names[width:]:
                self._notices.append(
                    f"Keys that first appear far into the file were left out: {listing(late)}."
                )


def read_chunks(
    source: Source,
    *,
    like: Mapping[str, str] | None,
    chunk_rows: int = 50_000,
    name: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    day_first: bool | None = None,
) -> Chunks:
    """Read `source` in frames of `chunk_rows` rows, with `read_table`'s settings and no size limit.

    Columns outside `like` stay text, or keep their Parquet type. A number column is int64 in a
    chunk of whole numbers without blanks, and float64 in any other.
    """
    if chunk_rows < 1:
        raise EncexplorerError(f"A chunk needs at least one row, not {chunk_rows}.")
    options = Options(encoding, separator, header_row, decimal, sheet, day_first)
    return Chunks(source, name, options, checked_kinds(like), chunk_rows)


def _blocks(raw: RawTable, chunk_rows: int) -> Iterator[tuple[pa.Table, float]]:
    """Tables of a whole number of chunks, then the rest, each with the fraction read."""
    held: list[list[pa.Array]] = []
    rows = 0
    for batch in filter(None, raw.batches):
        held.append(batch)
        rows += len(batch[0])
        if rows > max(chunk_rows, SETTLING_CELLS // len(batch)):
            table = join_batches(held)
            cut = (rows - 1) // chunk_rows * chunk_rows  # keeps a row, so the last block is known
            yield table.slice(0, cut), min(raw.fraction_read(), 1.0)
            held = [[column.combine_chunks() for column in table.slice(cut).columns]]
            rows -= cut
    yield join_batches(held), 1.0
