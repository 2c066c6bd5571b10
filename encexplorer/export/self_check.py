"""The self-check: each runnable format is loaded again, and compared with the pipeline."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from encexplorer.dataset.dataset import Dataset
from encexplorer.errors import EncexplorerError
from encexplorer.export.bundle import Bundle
from encexplorer.export.format import Format, RunnableFormat, Transform, outputs_of
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.later_rows import with_later_times
from encexplorer.reading.table import read_table

TOLERANCE = 1e-9
_MOST_ROWS, _MOST_FILE_ROWS, _MOST_CELLS = 200, 3_000, 2_000_000
_MOST_FILE_ROWS_TO_PREDICT = 500
_UNSEEN = {
    "text": "a level never seen",
    "number": -987_654_321,
    "date": pd.Timestamp("1901-02-03", tz="UTC"),
    "boolean": None,
}

Loaders = dict[RunnableFormat, Callable[[], Transform]]


@dataclass(frozen=True)
class Check:
    format: str
    rows: int = 0
    difference: float | None = None  # the largest; None if it could not be run
    note: str = ""
    from_file: bool = False  # then a difference lies in how the file was read

    @property
    def passed(self) -> bool:
        return self.difference is not None and self.difference <= TOLERANCE


def self_check(bundle: Bundle, formats: Iterable[Format]) -> list[Check]:
    """It needs the training rows, and does more where it has their file."""
    if (training := bundle.training) is None:
        return []
    runnable = [one for one in formats if isinstance(one, RunnableFormat)]
    runnable = [one for one in runnable if _fits(one, bundle.pipeline)]
    loaders: Loaders = {one: cache(partial(one.load, bundle)) for one in runnable}
    checks = list(_on_rows(bundle.pipeline, loaders, training.dataset.frame))
    if bundle.file.content and not training.is_sample:
        checks += _from_file(bundle, loaders, training.dataset)
    return checks


def _fits(format: RunnableFormat, fitted: FittedPipeline) -> bool:
    """One that refuses the pipeline gives no file, so there is nothing to check."""
    try:
        format.require_fits(fitted)
    except EncexplorerError:
        return False
    return True


def _on_rows(fitted: FittedPipeline, loaders: Loaders, frame: pd.DataFrame) -> Iterator[Check]:
    """On rows spread over `frame`, one row of unseen levels and one of missing values."""
    count = _affordable(fitted, min(len(frame), _MOST_ROWS))
    known = frame.iloc[np.linspace(0, len(frame) - 1, count).astype(int)][fitted.required]
    probe = with_later_times(fitted, _with_unseen_and_missing(fitted, known))
    known = with_later_times(fitted, known)
    if fitted.model:  # A linear model without an imputer has no answer for a missing number.
        probe = probe[outputs_of(fitted, probe).notna().all(axis=1)]
    for one, load in loaders.items():
        rows, note = probe, one.how_run
        if not one.encodes_unseen(fitted):
            rows, note = known, f"{note}, on known levels only"
        expected = outputs_of(fitted, rows)
        note += ", at later times" * bool(fitted.histories)
        yield _check(Check(one.title, note=note), fitted, expected, load, rows.copy)


def _from_file(bundle: Bundle, loaders: Loaders, dataset: Dataset) -> Iterator[Check]:
    """From the top of the training file, read as each format's snippet reads it."""
    fitted, file, frame = bundle.pipeline, bundle.file, dataset.frame
    assert file.content is not None
    if dataset.setup.expand:  # Its rows are then no longer the file's.
        frame = read_table(file.content, name=file.name, **file.options).frame
    count = _affordable(fitted, _MOST_FILE_ROWS_TO_PREDICT if fitted.model else _MOST_FILE_ROWS)
    known = frame[frame.index < count]  # The app leaves out some rows, as those with no target.
    if known.empty:
        return
    expected = outputs_of(fitted, with_later_times(fitted, known))
    tops: dict[str, Callable[[], pd.DataFrame]] = {}  # so that each call reads the file once
    for one, load in loaders.items():
        if (call := one.read_call(bundle)) is None:
            continue
        top = tops.setdefault(repr(call), cache(partial(call.read, file, count)))

        def read(top: Callable[[], pd.DataFrame] = top) -> pd.DataFrame:
            rows = top().iloc[known.index[known.index < len(top())]]
            return with_later_times(fitted, fitted.named_rows(rows) if fitted.histories else rows)

        about = Check(one.title, note=f"Your file, read by {call.title}", from_file=True)
        yield _check(about, fitted, expected, load, read)


def _check(
    about: Check,
    fitted: FittedPipeline,
    expected: pd.DataFrame,
    load: Callable[[], Transform],
    read: Callable[[], pd.DataFrame],
) -> Check:
    try:
        gaps = _gaps(fitted, expected, load()(read()))
    except (ValueError, ImportError) as error:
        return replace(about, note=f"{about.note}, gave an error: {str(error).rstrip('.')}.")
    note = about.note
    if (worst := max(gaps.values(), default=0.0)) > TOLERANCE:
        note += f", differs most in {max(gaps, key=gaps.__getitem__)!r}."
    return replace(about, rows=len(expected), difference=worst, note=note)


def _affordable(fitted: FittedPipeline, rows: int) -> int:
    return min(rows, max(_MOST_CELLS // len(fitted.output_names), 1))


def _with_unseen_and_missing(fitted: FittedPipeline, known: pd.DataFrame) -> pd.DataFrame:
    parts = [part.uncleaned for one in fitted.features for part in one.source.level_parts]
    computed = [one for one in parts if not one.is_column]
    computed += [block.number for block in fitted.blocks if block.number]
    # Text that is read as a number or a date has no room for a new label.
    labelled = {one.name for one in parts} - {name for one in computed for name in one.columns}
    kinds = {one.name: one.kind for one in fitted.schema}
    columns = {
        name: [*cells, _UNSEEN[kinds[name]] if name in labelled else None, None]
        for name, cells in known.items()
    }
    return pd.DataFrame(columns, dtype=object)


def _gaps(fitted: FittedPipeline, expected: pd.DataFrame, found: pd.DataFrame) -> dict[str, float]:
    """Each step's largest, relative to the value where that is above 1, as floats are."""
    if list(found.columns) != list(expected.columns) or len(found) != len(expected):
        return {"the shape of the table": np.inf}
    numbers, gaps = {one.name for one in fitted.schema if one.kind == "number"}, dict[str, float]()
    blocks = [b for b in fitted.blocks if b.kind != "passed" or b.step.name in numbers]
    titles = {name: block.step.title for block in blocks for name in block.names}
    titles = {name: name for name in expected} if fitted.predictor else titles
    # All at once, as picking columns from a wide frame costs as much for one as for all.
    ours, theirs = (_floats(table[list(titles)]) for table in (expected, found))
    differs = (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))
    with np.errstate(invalid="ignore", over="ignore"):
        sizes = np.where(differs, np.abs(ours - theirs) / np.maximum(np.abs(ours), 1), 0)
    largest = np.nan_to_num(sizes, nan=np.inf, posinf=np.inf).max(axis=0, initial=0)
    for title, gap in zip(titles.values(), largest.tolist(), strict=True):
        gaps[title] = max(gaps.get(title, 0), gap)
    return gaps


def _floats(table: pd.DataFrame) -> np.ndarray:
    if any(dtype.kind == "O" for dtype in table.dtypes):
        table = table.apply(pd.to_numeric, errors="coerce")
    return table.to_numpy(dtype=float, na_value=np.nan)
