"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from encexplorer.errors import EncexplorerError
from encexplorer.reading.files import BLOCK, FORMATS, LONGEST_LINE, Content, read_lines
from encexplorer.reading.layout import HEAD_ROWS, Grid, Row
from encexplorer.reading.options import SEPARATORS, Budget, Dialect, Options, RawTable

SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)
CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1a]")


def read_delimited(
    content: Content, text: IO[str], options: Options, budget: Budget, notices: list[str]
) -> RawTable:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    head = text.read(BLOCK)
    if len(CONTROLS.findall(head)) > len(head) / 20 + 1:
        raise EncexplorerError(f"The file is not text. Set the encoding, or save it as {FORMATS}.")
    hint = SEPARATOR_LINE.match(head)
    separator = options.separator or (hint[1] if hint else _find_separator(head, notices))
    # Checked before the line is read to its end, which may be very far.
    budget.check_shape(0, len(next(_parse(io.StringIO(head, newline=""), separator))))
    rest = read_lines(text)
    lines = chain(io.StringIO(head + next(rest, ""), newline=""), rest)
    rows = islice(_numbered_rows(lines, separator, notices), bool(hint), None)
    dialect = Dialect("delimited", options.encoding, separator, options.header_row)
    grid = Grid(rows, dialect, budget, notices)
    return RawTable(dialect, grid.names, grid.batches(), content.fraction_read)


def _parse(lines: Iterable[str], separator: str) -> Any:
    # The blank last line comes back as an empty row, unless an open quote swallows it.
    return csv.reader(chain(lines, ["\n"]), delimiter=separator, skipinitialspace=True)


def _find_separator(head: str, notices: list[str]) -> str:
    """The separator that splits most rows into the same number of cells."""

    def agreement(separator: str, least: int) -> float:
        rows = filter(any, _parse(io.StringIO(head, newline=""), separator))
        widths = [len(cells) for cells in islice(rows, HEAD_ROWS)]
        split = Counter(width for width in widths if width >= least)
        if not split or split.total() < min(len(widths) / 2, len(widths) - 3):
            return 0
        return max(split.values()) / len(widths)

    # On a tie the comma loses to the tab and semicolon: it may be the decimal mark.
    scores = {mark: agreement(mark, 2) for mark in SEPARATORS.values() if mark != " "}
    best = max(scores, key=scores.__getitem__)
    if scores[best]:
        return best
    if agreement(" ", 3) == 1:
        notices.append(
            "No comma, semicolon, tab or pipe was found, so the separator was taken to be a "
            "space. If that is wrong, set the separator."
        )
        return " "
    notices.append("Only one column was found. If the file has more, set the separator.")
    return ","


def _numbered_rows(lines: Iterable[str], separator: str, notices: list[str]) -> Iterator[Row]:
    reader = _parse(lines, separator)
    start, end, cells, warned = 1, 0, [""], False
    try:
        for cells in reader:
            start, end = end + 1, reader.line_num
            if end > start and not warned and _swallows_rows(cells, separator, end - start):
                warned = True
                notices.append(
                    f"A quoted cell runs from line {start:,} to line {end:,}. If those are "
                    "separate rows, remove the stray quote."
                )
            yield start, cells
    except csv.Error:  # a cell past the field size limit
        start = end + 1
    else:
        if not cells:
            return
    raise EncexplorerError(
        f"A cell on line {start:,} never ends. Close or remove its opening quote, "
        "and check that the file is complete."
    )


def _swallows_rows(cells: list[str], separator: str, extra_lines: int) -> bool:
    inside = sum(cell.count(separator) for cell in cells if "\n" in cell or "\r" in cell)
    return inside >= extra_lines * max(len(cells) - 1, 1)
