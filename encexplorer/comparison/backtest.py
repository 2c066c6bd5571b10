"""Scoring as service would: a row's history is all the rows before it, whichever are scored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.comparison.splits import is_forward
from encexplorer.core.arrays import Ints
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations
from encexplorer.core.splits import Split
from encexplorer.core.timeline import Timeline, read_timeline
from encexplorer.dataset.dataset import Dataset
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.fitted import Values
from encexplorer.pipeline.fitting import PlanFit
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.replay import fold_values
from encexplorer.sources import Column, Date

_NEVER = 2**62  # later than any time, with room for a lag


@dataclass(frozen=True, eq=False)
class LabelledRows:
    table: ColumnCache
    observations: Observations

    def take(self, rows: Ints) -> "LabelledRows":
        return LabelledRows(self.table.take(rows), self.observations.take(rows))


@dataclass(frozen=True, eq=False)
class Backtest:
    """A fold within `rows`, which are never a sample. `valid` may be a table of its own."""

    rows: LabelledRows
    train: Ints
    valid: Ints | LabelledRows

    def validation_rows(self) -> LabelledRows:
        return self.valid if isinstance(self.valid, LabelledRows) else self.rows.take(self.valid)

    def values(self, fit: PlanFit) -> tuple[Values, Values]:
        """Of the training and the validation rows, from a fit on the former."""
        for at in {feature.at for feature in fit.fitted.features if feature.at}:
            self._require_forward(at)
        valid = self.valid
        later = (valid.table, valid.observations) if isinstance(valid, LabelledRows) else valid
        return fold_values(fit, self.rows.table, self.rows.observations, self.train, later)

    def _require_forward(self, at: Date) -> None:
        times, valid = at.ticks(self.rows.table), self.valid
        which = "validation"
        if isinstance(valid, LabelledRows):
            later, which = at.ticks(valid.table), "test"
            times, valid = np.concatenate([times, later]), np.arange(len(later)) + len(times)
        if not is_forward(times, Split(self.train, valid)):
            raise EncexplorerError(
                f"A history can be scored only on later rows, but by {at.name!r} some {which} rows "
                "come before training rows. Make that column the time, and score only later rows."
            )


def history_time(asked: Any) -> str | None:
    """The column of times that the first history names, in any spelling of the contenders."""
    if isinstance(asked, str | Encoding):
        try:
            return Plan.of({"": asked}).history_time
        except EncexplorerError:  # It names a baseline, or will be refused as a contender.
            return None
    if isinstance(asked, Mapping | list | tuple):
        parts = asked.values() if isinstance(asked, Mapping) else asked
        return next(filter(None, map(history_time, parts)), None)
    return history_time(asked.plan) if hasattr(asked, "plan") else None


def time_column(dataset: Dataset) -> Date | None:
    """The column of dates that holds the rows' times, however they were passed."""
    table, timeline = dataset.levels, dataset.observations.timeline
    if timeline is None or not timeline.clock.holds.endswith("dates"):
        return None
    named = dataset.observations.names.get("time", "")
    for name in dict.fromkeys([*[named] * (named in dataset.roles), *dataset.dates]):
        try:
            date = Date.of(Column(name), table)
            if np.array_equal(date.ticks(table), timeline.at):
                return date
        except EncexplorerError:  # It has blanks or other text, and the times have none.
            continue
    return None


def timeline_of_test(dataset: Dataset, rows: Ints) -> Timeline | None:
    """An outcome that the test table gives no time for is never seen by a later row."""
    timeline, test = dataset.observations.timeline, ColumnCache(dataset.required_test).take(rows)
    if timeline is None or not timeline.clock.holds.endswith("dates"):
        return None
    never = np.full(len(rows), _NEVER)
    date, known_at = time_column(dataset), dataset.observations.names.get("known_at")
    if date is None or date.name not in test.names or date.moments(test).hasnans:
        return replace(timeline, at=never, known=never)
    delay: Any = timeline.given_delay
    if known_at is not None:
        if known_at not in test.names:
            return replace(timeline, at=date.ticks(test), known=never)
        delay = test.column(known_at)
    return read_timeline(pd.Series(date.moments(test)), delay, timeline.given_lag)
