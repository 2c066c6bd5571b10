"""The values that one level would have been served over time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.decayed_sums import Events
from encexplorer.core.hindsight import Hindsight
from encexplorer.dataset.dataset import Dataset
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.histories import Rows
from encexplorer.workspace.previews import LevelPreview

MOST_ROWS = 1_000  # With more, the line is a blur.
_MOMENTS = 400


@dataclass(frozen=True, eq=False)
class LevelHistory:
    """At the times of the level's latest rows, and at even steps between and after them."""

    times: pd.DatetimeIndex
    values: Floats  # times × outputs
    rows: Ints  # the training row at each time, or -1


def level_history(dataset: Dataset, preview: LevelPreview, place: int) -> LevelHistory:
    """`place` is the level's in the preview's summary."""
    feature, codes = preview.fit.feature, preview.fit.levels.codes
    assert feature.history and feature.at
    times = feature.at.ticks(dataset.levels)
    own = np.flatnonzero(codes == preview.summary.codes[place])
    own = own[np.argsort(times[own], kind="stable")]
    rows = Rows.of(np.zeros_like(own), times[own], dataset.observations.take(own))
    events = rows.events(feature.history)

    start = times[own[-MOST_ROWS]] if len(own) > MOST_ROWS else times.min()
    steps = np.linspace(start, feature.history.newest, _MOMENTS).astype(np.int64)
    # Rows that add nothing, and only look.
    nothing = np.zeros((len(steps), events.amounts.shape[1]))
    events = events.joined(Events(np.zeros_like(steps), steps, steps, nothing))
    values = Hindsight(events.track, events.time).values(feature.history, events)
    shown = np.argsort(events.time, kind="stable")
    shown = shown[shown >= len(own) - MOST_ROWS]
    numbers = np.append(own, np.full(len(steps), -1))
    return LevelHistory(moments(feature, events.time[shown]), values[shown], numbers[shown])


def moments(feature: Feature, times: Ints) -> pd.DatetimeIndex:
    """As the clock of the history's column shows them."""
    return pd.DatetimeIndex([feature.moment(time) for time in times.tolist()]).tz_localize(None)
