"""A pipeline's lookup tables, as the rows of a workbook's sheets."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import pandas as pd
from scipy import sparse

from encexplorer.core.arrays import to_dense
from encexplorer.export.history_sheets import how_to_use, sums_of_tracks
from encexplorer.export.workbook import (
    LONGEST_TEXT,
    MOST_COLUMNS,
    MOST_ROWS,
    Sheets,
    sheet_rows,
    too_large,
    too_long,
)
from encexplorer.pipeline.encoding import title_of
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.lookups import (
    cleaning_of,
    keys_of,
    known_levels,
    merged_labels,
    spelled_out,
    spellings,
)
from encexplorer.pipeline.summary import computed_table, how_labels_match
from encexplorer.sources import Source

_MOST_CELLS = 10_000_000
_WIDEST_GRID_OF_ZEROS = 100
_INDEX, _COMPUTED, _WOE = "Plan", "Computed columns", "WOE tables"
_RATES = "Rates by level"  # in place of the WOE tables, for a count or an amount


def lookup_sheets(
    fitted: FittedPipeline,
    woe_tables: Mapping[str, pd.DataFrame] | None = None,
    taken: Iterable[str] = (),
) -> Sheets:
    """`taken` names the other sheets of the workbook."""
    require_sheets_fit(fitted)
    names = {block.feature: block.names for block in fitted.blocks if block.kind == "encoded"}
    titles = list(_sheet_names((feature.step.title for feature in fitted.features), taken))
    index: list[list[Any]] = [["Sheet", "Column", "Encoding", "Levels", "Outputs", "Other levels"]]
    sheets: Sheets = {_INDEX: index}
    for at, (title, feature) in enumerate(zip(titles, fitted.features, strict=True)):
        about = [feature.step.title, title_of(feature.encoding), len(feature.codebook.keys)]
        index.append([title, *about, len(names[at]), _others(feature)])
        sheets[title] = _rows(feature, names[at])
        if feature.history:
            sums = f"∑ {title}"  # No other sheet's name has that sign.
            index.append(
                [sums, about[0], "The sums of its history", None, None, how_to_use(feature)]
            )
            sheets[sums] = sums_of_tracks(feature)
    if len(computed := computed_table(fitted)):
        index.append([_COMPUTED, None, "Worked out from each row", None, len(computed)])
        sheets[_COMPUTED] = sheet_rows(computed)
    if woe_tables:
        title = _WOE if "woe" in next(iter(woe_tables.values())) else _RATES
        index.append([title, None, "Every column's counts in the training rows"])
        sheets[title] = sheet_rows(
            pd.concat(woe_tables, names=["column", None]).reset_index("column")
        )
    return sheets


def require_sheets_fit(fitted: FittedPipeline) -> None:
    for feature in fitted.features:
        book = feature.codebook
        merged = sum(len(merged_labels(part)) for part in feature.source.level_parts)
        rows, width = len(book.keys) + merged + 2, book.width
        if _as_list(feature):
            rows, width = rows + max(book.values.nnz - len(book.keys), 0), 2
        if feature.history:
            rows, width = max(rows, len(feature.history.steps.track) + 1), width + 4
        if rows > MOST_ROWS or width > MOST_COLUMNS - 100 or rows * width > _MOST_CELLS:
            raise too_large(feature.step.title)
        labels = (one for key in book.keys for one in (key if isinstance(key, tuple) else [key]))
        if len(longest := max(filter(None, labels), key=len, default="")) > LONGEST_TEXT:
            raise too_long(longest)


def _as_list(feature: Feature) -> bool:
    """Whether to list only the cells that are not 0, as a grid would be vast."""
    book = feature.codebook
    return sparse.issparse(book.values) and book.width > _WIDEST_GRID_OF_ZEROS


def _others(feature: Feature) -> str:
    then = "computed from its text" if feature.codebook.function else "given the unseen row"
    then = "given no track" if feature.history else then
    return f"{how_labels_match(feature)} Any other label is {then}.".lstrip()


def _labels(source: Source, keys: Iterable[str | None]) -> dict[str | None, list[str | None]]:
    """Each key's own label and those that the user merged into it. Words tell of the rest."""
    rules = (node.merges.items() for node in cleaning_of(source) if node.trim)
    by_rule = {"", *(old for merges in rules for old, new in merges if old != new)}
    return {
        key: [label for label in labels if label == key or label not in by_rule]
        for key, labels in spellings(source, keys).items()
    }


def _rows(feature: Feature, names: Sequence[str]) -> Iterator[list[Any]]:
    levels, parts = known_levels(feature), feature.source.level_parts
    choices = [_labels(part, (level[at] for level in levels)) for at, part in enumerate(parts)]
    labels, owners = spelled_out(feature, levels, choices)
    values, titles = feature.codebook.table_for(keys_of(levels))[owners], [p.title for p in parts]
    heads = [[*row, "missing" if None in row else "level"] for row in labels]
    if feature.history:  # A value depends on the row's time too, so a level only names its track.
        tracks = feature.history.track[feature.codebook.positions(keys_of(levels))][owners] + 1
        yield [*titles, "Row", "Track"]
        yield from ([*head, track] for head, track in zip(heads, tracks.tolist(), strict=True))
        return
    if _as_list(feature):
        yield [*titles, "Row", "Output (all others are 0)", "Value"]
        listed = values.tolil()
        for at, head in enumerate(heads):
            cells = zip([names[output] for output in listed.rows[at]], listed.data[at], strict=True)
            yield from ([*head, *cell] for cell in [*cells] or [(None, 0)])
        unseen = [None, 0]
    else:
        yield [*titles, "Row", *(names if len(names) > 1 else ["Value"])]
        for head, row in zip(heads, to_dense(values), strict=True):
            yield [*head, *row.tolist()]
        unseen = feature.codebook.unseen.tolist()
    blank = [None] * len(parts)
    if not feature.codebook.function:
        yield [*blank, "unseen", *unseen]
    elif len(blank) == 1 and (None,) not in labels:
        yield [*blank, "missing", *unseen]


def _sheet_names(titles: Iterable[str], others: Iterable[str]) -> Iterator[str]:
    reserved = "History"  # by Excel
    taken = {name.lower() for name in (_INDEX, _COMPUTED, _WOE, _RATES, reserved, *others)}
    for title in titles:
        stem = re.sub(r"[^\w ×.-]", "_", title).strip()[:26] or "Column"
        candidates = (f"{stem} {number}" if number > 1 else stem for number in count(1))
        name = next(name for name in candidates if name.lower() not in taken)
        taken.add(name.lower())
        yield name
