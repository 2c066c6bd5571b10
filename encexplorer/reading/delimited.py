"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from encexplorer.errors import EncexplorerError
from encexplorer.reading.files import FORMATS, LONGEST_LINE, read_lines
from encexplorer.reading.layout import HEAD_ROWS, LINE, Grid, Row
from encexplorer.reading.options import SEPARATORS, Budget, Dialect, Options, RawTable

BLOCK_CHARACTERS = 4_000_000
END = "\ud800"  # which decoded text cannot hold
SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)
CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1a]")
# Payment services pad each cell with a tab, so that Excel leaves long numbers alone.
PADDING_TABS = re.compile(r'\t+(?="?[,;|]|"\s*$)|(?<=[,;|])\t+|(?<=[,;|]")\t+(?!")')


def read_delimited(
    text: TextIO, start: str, options: Options, budget: Budget, notices: list[str]
) -> RawTable:
    """`start` is a copy of the first part of `text`."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    if len(CONTROLS.findall(start[:50_000])) > len(start[:50_000]) / 20 + 1:
        raise EncexplorerError(f"The file is not text. Set the encoding, or save it as {FORMATS}.")
    hint = SEPARATOR_LINE.match(start)
    separator = options.separator or (hint[1] if hint else _find_separator(start, notices))
    parser = _BlockParser(text, separator, notices)
    head = islice(parser.rows("", start), bool(hint), None)
    dialect = Dialect("delimited", text.encoding, separator, options.header_row)
    grid = Grid(head, dialect, budget, notices)
    has_spaces = f"{separator} " in start or separator == " "

    def batches(wanted: list[int]) -> Iterator[pa.Table]:
        yield from grid.tables(grid.head, wanted)
        while block := text.read(BLOCK_CHARACTERS):
            block += next(read_lines(text), "")
            spaced = has_spaces and parser.is_spaced(block)
            table = None if spaced else parser.table(block, len(grid.names), wanted)
            yield from grid.tables(parser.rows(block, block), wanted) if table is None else [table]

    return RawTable(dialect, grid.names, batches, grid=grid)


class _BlockParser:
    """pyarrow parses a block that has one full row on each line.

    It cannot pad a short row or give a line's number, so any other block goes row by row.
    """

    def __init__(self, text: TextIO, separator: str, notices: list[str]) -> None:
        self.text, self.separator, self.notices = text, separator, notices
        self.line, self._warned = 0, False  # the last line that was read

    def is_spaced(self, block: str) -> bool:
        """Whether spaces stand between a separator and an opening quote."""
        mark = re.escape(self.separator)
        opening = rf'{mark} +"(?:[^"{mark}\r\n]|"[{mark}\r\n])'
        return self.separator == " " or ('"' in block and bool(re.search(opening, block)))

    def table(self, block: str, width: int, wanted: list[int]) -> pa.Table | None:
        # A quote that is left open would swallow the added row.
        data = f'{block}\n""{self.separator * (width - 1)}'.encode()
        ends = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")) - 1 or block.count("\r")
        lines = int(ends) + (block[-1] not in "\r\n")
        names, kept = list(map(str, range(width))), list(map(str, wanted))
        with suppress(ValueError):
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(column_names=names),
                pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values='"' in block),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(kept, pa.large_string()),
                    include_columns=kept,
                    check_utf8=False,
                ),
            )
            if len(table) == lines + 1:
                first, self.line = self.line + 1, self.line + lines
                return table[:lines].append_column(LINE, pa.array(np.arange(lines) + first))
        return None

    def rows(self, block: str, example: str) -> Iterator[Row]:
        """The rows that start in `block`, or without one all that are left."""
        lines, before = list(io.StringIO(block, newline="")), self.line
        # Only a row whose quote is still open goes on to swallow the mark after the last line.
        source = chain(lines, read_lines(self.text), [END])
        spaced = self.is_spaced(example)
        reader = csv.reader(source, delimiter=self.separator, skipinitialspace=spaced)
        try:
            for cells in reader:
                if cells == [END]:
                    return
                if cells and cells[-1].endswith(END):
                    raise csv.Error
                first, self.line = self.line + 1, before + reader.line_num
                if self.line > first and not self._warned:
                    self._check_quote(first, cells)
                yield first, cells
                if block and reader.line_num >= len(lines):
                    return
        except csv.Error:
            raise EncexplorerError(
                f"A cell on line {self.line + 1:,} never ends. Close or remove its opening quote."
            ) from None

    def _check_quote(self, first: int, cells: list[str]) -> None:
        inside = sum(cell.count(self.separator) for cell in cells if "\n" in cell or "\r" in cell)
        if inside >= (self.line - first) * max(len(cells) - 1, 1):
            self._warned = True
            self.notices.append(
                f"A quoted cell runs from line {first:,} to line {self.line:,}. If those are "
                "separate rows, remove the stray quote."
            )


def _find_separator(start: str, notices: list[str]) -> str:
    """The separator that splits most rows into the same number of cells."""
    lines = list(islice(io.StringIO(start, newline=""), 10 * HEAD_ROWS))

    def agreement(separator: str, least: int) -> float:
        bare = (PADDING_TABS.sub("", line) for line in lines) if separator == "\t" else lines
        reader = csv.reader(bare, delimiter=separator, skipinitialspace=True)
        rows = list(islice(filter(any, reader), HEAD_ROWS))
        split = Counter(len(cells) for cells in rows if len(cells) >= least)
        is_rare = split.total() < max(1, min(len(rows) / 2, len(rows) - 3))
        is_padding = separator == "\t" and all(sum(map(bool, cells)) < 2 for cells in rows)
        return 0 if is_rare or is_padding else max(split.values()) / len(rows)

    # On a tie the comma loses to the tab and semicolon: it may be the decimal mark.
    scores = {mark: agreement(mark, 2) for mark in SEPARATORS.values() if mark != " "}
    best = max(scores, key=scores.__getitem__)
    if scores[best]:
        return best
    is_spaced = agreement(" ", 3) == 1
    outcome = "the separator was taken to be a space" if is_spaced else "there is only one column"
    notices.append(
        f"No comma, semicolon, tab or pipe was found, so {outcome}. If not, set the separator."
    )
    return " " if is_spaced else ","
