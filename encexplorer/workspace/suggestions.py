"""What a table's columns suggest doing, which the Data page offers in one click each."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from encexplorer.core.levels import kind_of
from encexplorer.core.lookalikes import MOST_LABELS, lookalike_labels
from encexplorer.core.rates import suggested_rate_task
from encexplorer.core.timeline import read_timeline
from encexplorer.dataset.counts import is_counted
from encexplorer.dataset.dataset import Dataset
from encexplorer.errors import EncexplorerError
from encexplorer.workspace.tables import LoadedTable
from encexplorer.workspace.workspace import Workspace

COUNT_NAMES = ("n", "count", "counts", "cnt", "freq", "frequency", "rows", "cases", "weight")


def count_column(train: LoadedTable, dataset: Dataset) -> str | None:
    """The column that counts the rows, unless the table has a weight already."""
    named = [name for name in dataset.numeric if name.casefold() in COUNT_NAMES]
    for name in [] if dataset.setup.weight else named:
        with suppress(EncexplorerError):
            if is_counted(train.dataset(replace(dataset.setup, weight=name))):
                return name
    return None


def rate_task(dataset: Dataset) -> str | None:
    """The task for a count or an amount, if the target looks like one and has another task."""
    return None if dataset.target.is_rate else suggested_rate_task(dataset.y)


def exposure_column(dataset: Dataset) -> str | None:
    named = (name for name in dataset.numeric if "exposure" in name.casefold())
    return next((name for name in named if (dataset.numbers(name) >= 0).all()), None)


def later_columns(dataset: Dataset) -> list[str]:
    """Those that could say when each outcome was known."""
    frame, time, found = dataset.frame, dataset.setup.time, []
    for name in dataset.roles:
        if time and name != time and kind_of(frame[name]) == kind_of(frame[time]) != "text":
            with suppress(EncexplorerError):
                for rows in (frame.head(100), frame):  # Most are ruled out at once.
                    read_timeline(rows[time], rows[name])
                found.append(name)
    return found


def lookalikes(frame: pd.DataFrame) -> dict[str, list[str]]:
    """One group of lookalike labels for each column that has any."""
    labels = {str(name): cells.unique() for name, cells in frame.items() if cells.dtype.kind == "O"}
    return {
        name: groups[0]
        for name, distinct in labels.items()
        if len(distinct) <= MOST_LABELS and (groups := lookalike_labels(list(distinct)))
    }


def merged_columns(space: Workspace) -> list[str]:
    plan = space.plan
    return [name for name in space.dataset.categorical if plan.cleaning(name).get("normalize")]


def complete_columns(space: Workspace, names: Iterable[str]) -> list[str]:
    """A row without a time cannot be put in order, and whether it has one may be a leak."""
    blanks = space.dataset.levels.once(_columns_with_blanks)
    return [name for name in names if name not in blanks]


def _columns_with_blanks(frame: pd.DataFrame) -> set[str]:
    return {str(name) for name, cells in frame.items() if cells.hasnans}
