"""Find the table in a grid of text rows: its header, and the rows around it that are not data."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile

import numpy as np
import pyarrow as pa

from encexplorer.errors import EncexplorerError, listing
from encexplorer.reading.headers import Row, find_top, is_names, is_units, typed_columns
from encexplorer.reading.options import Budget, Dialect
from encexplorer.reading.spellings import is_word

HEAD_ROWS = 100
FOOTER_ROWS = 5
BATCH_CELLS = 200_000
TOTAL = re.compile(r"(?i)((grand )?totals?|totale|sum|summe|gesamt|итого|合计|合計|总计|総計):?")


class Grid:
    """The rows of a delimited file or a sheet, as named columns of text."""

    def __init__(
        self, rows: Iterable[Row], dialect: Dialect, budget: Budget, notices: list[str]
    ) -> None:
        self.notices = notices
        self._rows = iter(rows)
        wanted = dialect.header_row
        if wanted:
            self._rows = dropwhile(lambda row: row[0] < wanted, self._rows)
        head: list[Row] = []
        self._empty_lines: list[int] = []
        for line, cells in self._rows:
            budget.check_shape(0, len(cells))
            if any(map(str.strip, cells)) or (head and cells == [""]):
                head.append((line, [cell.strip() for cell in cells]))
            elif len(cells) > 1:
                self._empty_lines.append(line)
            if len(head) == HEAD_ROWS:
                break
        if wanted and (not head or head[0][0] != wanted):
            raise EncexplorerError(f"Line {wanted:,} has no column names. Set another header row.")
        if not head:
            raise EncexplorerError("The file is empty. Choose a file with a header and rows.")
        self._typed = typed_columns([cells for _, cells in head])
        top = 0 if wanted else find_top(head, self._typed, wanted != 0)
        if top:
            notices.append(
                f"The table starts on line {head[top][0]:,}. The text above it was skipped "
                f"({_excerpt(head[0][1])}). If that is wrong, set the header row."
            )
        self.header: list[str] = []
        self._has_names = False
        self._head = head[top:]
        if wanted != 0:
            dialect.header_row, self.header = self._head.pop(0)
            self._check_header(dialect.header_row, announce=wanted is None)
            self._skip_units()
        usual = Counter(len(cells) for _, cells in self._head).most_common(1)
        self.width = max(len(self.header), usual[0][0] if usual else 0)
        if self.header and self.width > len(self.header):
            self._fit_short_header()
        self.names = self.header + [""] * (self.width - len(self.header))

    def _check_header(self, line: int, announce: bool) -> None:
        over = [self.header[at] for at in self._typed if at < len(self.header) and self.header[at]]
        recurring = sum(
            any(cells[at : at + 1] == [name] for _, cells in self._head)
            for at, name in enumerate(self.header)
            if name
        )
        self._has_names = any(map(is_word, over))
        if announce and not self._has_names and (over or recurring > len(self.header) / 2):
            self.notices.append(
                f"The first row (line {line:,}) looks like data, but was taken as the column "
                'names. If the file has no header, set the header row to 0 ("no header").'
            )

    def _fit_short_header(self) -> None:
        """Rows are longer than the header: trailing separators, or R's unnamed row labels."""
        rows = [cells for _, cells in self._head]
        labelled = all(len(cells) == len(self.header) + 1 for cells in rows)
        if (
            labelled
            and len({cells[0] for cells in rows}) == len(rows) > 2
            and all(cells[-1] for cells in rows)
        ):
            self.header = ["", *self.header]
            self.notices.append(
                "Every row has one cell more than the header, so its first cell was taken as a "
                "row label. If that is wrong, add the missing name to the header."
            )
        self.width = len(self.header)

    def _skip_units(self) -> None:
        rows = [cells for _, cells in self._head]
        if rows and is_units(rows[0], rows[1:], self._typed):
            line, cells = self._head.pop(0)
            self.notices.append(
                f"Line {line:,} looks like a row of units ({_excerpt(cells)}) and was skipped."
            )
        elif len(rows) > 2 and is_names(rows[0], self._typed) and all(map(is_word, rows[0])):
            line, cells = self._head[0]
            self.notices.append(
                f"Line {line:,} has words ({_excerpt(cells)}) above rows of numbers, and was read "
                "as data. If it holds the column names, set the header row; if units, remove it."
            )

    def batches(self) -> Iterator[list[pa.Array]]:
        """The data, a list of columns at a time."""
        width, header = self.width, self.header if self._has_names else None
        short, repeats = _Lines(), _Lines()
        # One flat list of cells: a list of rows would keep the garbage collector busy.
        flat: list[str] = []
        for line, cells in self._without_footer(flat):
            if len(cells) != width:
                if len(cells) < width and (not self.header or any(self.names[len(cells) :])):
                    short.add(line)
                cells = self._fit(line, cells)
            if cells == header:
                repeats.add(line)
                continue
            if len(flat) >= BATCH_CELLS:
                yield _columns(flat, width)
                flat.clear()
            flat += cells
        if flat:
            yield _columns(flat, width)
        if short.count:
            self.notices.append(
                f"Some rows have fewer than {width:,} cells ({short}). "
                "The cells missing at their end were read as blank."
            )
        if repeats.count:
            self.notices.append(f"Rows that repeat the header were skipped ({repeats}).")

    def _fit(self, line: int, cells: list[str]) -> list[str]:
        if any(cell.strip() for cell in cells[self.width :]):
            raise EncexplorerError(
                f"Line {line:,} has {len(cells):,} cells, but the table has {self.width:,} "
                "columns. Put quotes around any value that holds the separator, or set the "
                "separator and the header row."
            )
        return cells[: self.width] + [""] * (self.width - len(cells))

    def _without_footer(self, earlier: list[str]) -> Iterator[Row]:
        """The rows that hold something. The last few wait, as they may be a footer."""
        waiting: deque[Row] = deque()
        start = self._head[0][0] if self._head else 0
        early = [(line, ["", ""]) for line in self._empty_lines if line > start]
        empty = between = 0
        for row in chain(sorted(self._head + early), self._rows):
            if any(map(str.strip, row[1])) or len(row[1]) == self.width == 1:
                between = empty
                waiting.append(row)
                if len(waiting) > FOOTER_ROWS:
                    yield waiting.popleft()
            elif len(row[1]) > 1:  # unlike a blank line, it may be a record with no values
                empty += 1
        if between:
            were = "empty row was" if between == 1 else "empty rows were"
            self.notices.append(f"{between:,} {were} skipped.")
        last = list(waiting)
        self._drop_footer(last, earlier)
        yield from last

    def _drop_footer(self, rows: list[Row], earlier: list[str]) -> None:
        while len(rows) > 1:
            line, cells = rows[-1]
            filled = [cell.strip() for cell in cells if cell.strip()]
            if not filled:
                return
            label, rest = filled[0], filled[1:]
            is_new = label not in chain(earlier, *(above for _, above in rows[:-1]))
            if is_new and TOTAL.fullmatch(label) and rest and not any(map(is_word, rest)):
                what = "a totals row"
            elif is_new and not rest and self._is_note(cells):
                what = "a note under the table"
            else:
                return
            rows.pop()
            self.notices.append(
                f"Line {line:,} looks like {what} ({_excerpt(cells)}) and was skipped."
            )

    def _is_note(self, cells: list[str]) -> bool:
        """Whether a row with one filled cell cannot be a row of data that is mostly blank."""
        if self.width < 2 or not is_word(cells[0].strip()):
            return False
        remark = ": " in cells[0] or cells[0].startswith("```")
        return remark or 0 in self._typed or len(cells) == 1 < self.width - 1


class _Lines:
    """Counts lines, and remembers the first few."""

    def __init__(self) -> None:
        self.count = 0
        self.first: list[int] = []

    def add(self, line: int) -> None:
        self.count += 1
        if self.count <= 5:
            self.first.append(line)

    def __str__(self) -> str:
        more = f" and {self.count - 5:,} more" if self.count > 5 else ""
        return f"line{'s' * (self.count > 1)} {', '.join(map(str, self.first))}{more}"


def _columns(cells: list[str], width: int) -> list[pa.Array]:
    by_row = pa.array(cells, pa.large_string())
    return [by_row.take(np.arange(at, len(cells), width)) for at in range(width)]


def _excerpt(cells: list[str]) -> str:
    return listing((cell[:40] for cell in cells if cell), 3)
