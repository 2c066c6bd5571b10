"""The lookup tables as an Excel workbook. Labels are written as text, so none is a formula."""

import datetime
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

import xlsxwriter
from scipy import sparse

from encexplorer.core.arrays import to_dense
from encexplorer.errors import EncexplorerError
from encexplorer.export.lookups import spelled_out
from encexplorer.pipeline.encoding import title_of
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPlan
from encexplorer.pipeline.plans import source_title
from encexplorer.sources.clean import listed_spellings, normalizes

_MOST_ROWS, _MOST_COLUMNS, _MOST_CELLS = 1_048_576, 16_384, 10_000_000
_WIDEST_GRID_OF_ZEROS = 100
_INDEX = "Plan"


def to_workbook(fitted: FittedPlan) -> bytes:
    require_workbook_fits(fitted)
    blocks = [(b.names, fitted.features[b.feature]) for b in fitted.blocks if b.feature is not None]
    titles = list(_sheet_names(source_title(feature.source) for _, feature in blocks))
    index: list[list[Any]] = [["Sheet", "Column", "Encoding", "Levels", "Outputs", "Other levels"]]
    for title, (names, feature) in zip(titles, blocks, strict=True):
        about = [source_title(feature.source), title_of(feature.encoding)]
        index.append([title, *about, len(feature.codebook.keys), len(names), _others(feature)])

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # same input, same file
        _write_sheet(book, _INDEX, index)
        for title, (names, feature) in zip(titles, blocks, strict=True):
            _write_sheet(book, title, _rows(feature, names))
    return file.getvalue()


def require_workbook_fits(fitted: FittedPlan) -> None:
    for feature in fitted.features:
        book = feature.codebook
        rows, width = len(book.keys) + len(listed_spellings(feature.source)) + 2, book.width
        if _as_list(feature):
            rows, width = rows + max(book.values.nnz - len(book.keys), 0), 2
        if rows > _MOST_ROWS or width > _MOST_COLUMNS - 100 or rows * width > _MOST_CELLS:
            raise _too_large(source_title(feature.source))


def _too_large(name: str) -> EncexplorerError:
    return EncexplorerError(
        f"The lookup table of {name!r} is too large for a spreadsheet. Use the JSON or SQL export."
    )


def _as_list(feature: Feature) -> bool:
    """Whether to list only the cells that are not 0, as a grid would be vast."""
    book = feature.codebook
    return sparse.issparse(book.values) and book.width > _WIDEST_GRID_OF_ZEROS


def _others(feature: Feature) -> str:
    then = "computed from its text" if feature.codebook.function else "given the unseen row"
    first = "matched regardless of case and spacing, or else " * normalizes(feature.source)
    return f"A label that is not listed is {first}{then}."


def _rows(feature: Feature, names: Sequence[str]) -> Iterator[list[Any]]:
    labels, values = spelled_out(feature)
    order = range(len(labels))
    heads = [[*row, "missing" if None in row else "level"] for row in labels]
    if _as_list(feature):
        yield [*feature.source.columns, "Row", "Output (all others are 0)", "Value"]
        listed = values.tolil()
        for at in order:
            cells = zip([names[output] for output in listed.rows[at]], listed.data[at], strict=True)
            yield from ([*heads[at], *cell] for cell in [*cells] or [(None, 0)])
        unseen = [None, 0]
    else:
        yield [*feature.source.columns, "Row", *(names if len(names) > 1 else ["Value"])]
        grid = to_dense(values)
        yield from ([*heads[at], *grid[at].tolist()] for at in order)
        unseen = feature.codebook.unseen.tolist()
    blank = [None] * len(feature.source.columns)
    if not feature.codebook.function:
        yield [*blank, "unseen", *unseen]
    elif len(blank) == 1 and (None,) not in labels:
        yield [*blank, "missing", *unseen]


def _write_sheet(book: Any, title: str, rows: Iterable[Sequence[Any]]) -> None:
    sheet = book.add_worksheet(title)
    # The text format keeps a label text even after someone edits its cell.
    text, heading = (book.add_format({"num_format": "@", "bold": bold}) for bold in (False, True))
    widths: dict[int, int] = {}
    for row, cells in enumerate(rows):
        if row >= _MOST_ROWS:
            raise _too_large(title)
        style = text if row else heading
        for column, cell in enumerate(cells):
            if not isinstance(cell, str):
                sheet.write(row, column, cell)
                continue
            widths[column] = max(widths.get(column, 10), min(len(cell) + 2, 70))
            if cell.startswith("<r>"):  # XlsxWriter would take it for markup of its own
                sheet.write_rich_string(row, column, cell[:1], text, cell[1:], style)
            else:
                sheet.write_string(row, column, cell.encode(errors="replace").decode(), style)
    for column, width in widths.items():
        sheet.set_column(column, column, width)
    sheet.freeze_panes(1, 0)


def _sheet_names(titles: Iterable[str]) -> Iterator[str]:
    taken = {_INDEX.lower(), "history"}  # Excel reserves the second
    for title in titles:
        stem = re.sub(r"[^\w ×.-]", "_", title).strip()[:26] or "Column"
        candidates = (f"{stem} {number}" if number > 1 else stem for number in count(1))
        name = next(name for name in candidates if name.lower() not in taken)
        taken.add(name.lower())
        yield name
