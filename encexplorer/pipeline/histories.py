"""Fitting the encodings of a level's own history."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from encexplorer.core.arrays import Floats, Ints, Matrix
from encexplorer.core.columns import ColumnCache
from encexplorer.core.decayed_sums import Events
from encexplorer.core.hindsight import Hindsight
from encexplorer.core.history import History
from encexplorer.core.levels import Levels
from encexplorer.core.observations import Observations
from encexplorer.core.pooling import Pool
from encexplorer.core.statistics import LevelStats
from encexplorer.core.target import Target
from encexplorer.core.timeline import Clock
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import (
    Encoding,
    empty_history,
    encoder_of,
    require_task,
    settings_of,
)
from encexplorer.pipeline.features import Fit, fit_source, history_feature
from encexplorer.pipeline.plan import CLEANING, Plan
from encexplorer.sources import Column, Date, Source

_NO_PLAN = Plan()


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows, as a history takes them in."""

    track: Ints
    times: Ints
    known: Ints
    weights: Floats | None = None
    target: Target | None = None

    @classmethod
    def of(cls, track: Ints, times: Ints, observations: Observations) -> "Rows":
        known, timeline = times, observations.timeline
        if timeline and runs_on_dates(timeline.clock, timeline.is_delayed):
            known = timeline.known
            known = times if (known <= times).all() else np.maximum(times, known)
        return cls(track, times, known, observations.weights, observations.target)

    def events(self, history: History) -> Events:
        """A mean adds up the outcomes, and the other kinds the rows themselves."""
        if history.kind != "mean":
            weights = np.ones(len(self.times)) if self.weights is None else self.weights
            amounts, seen = weights[:, None], self.times
        else:
            amounts, seen = self._outcomes() if len(self.times) else history.sums[:0], self.known
        return Events(self.track, seen + history.lag if history.lag else seen, self.times, amounts)

    def added_to(self, history: History, events: Events) -> History:
        rows = len(self.times) if self.weights is None else self.weights.sum()
        newest = int(self.times.max(initial=history.newest))
        return history.added(events, newest, events.amounts.sum(axis=0), rows)

    def _outcomes(self) -> Floats:
        target = self.target
        assert target
        several = target.task == "multiclass"
        amounts = np.empty(
            (len(self.times), 1 + (len(target.classes) if several else 1)), order="F"
        )
        amounts[:, 0] = 1 if self.weights is None else self.weights
        if target.exposure is not None:
            amounts[:, 0] *= target.exposure
        values = target.values[:, None]
        values = values == np.arange(len(target.classes)) if several else values
        np.multiply(values, amounts[:, :1], out=amounts[:, 1:])
        return amounts


def runs_on_dates(clock: Clock, is_delayed: bool) -> bool:
    """Other times say nothing of a history's dates, so a delay on them is refused."""
    if is_delayed and not clock.holds.endswith("dates"):
        raise EncexplorerError(
            f"A history runs on dates, but the times are {clock.holds}. Give its column of dates "
            "as the times, with known_at and lag to match."
        )
    return clock.holds.endswith("dates")


class _Tracks:
    """What the history encodings of one step share, if they clean its labels alike."""

    def __init__(
        self, source: Source, at: Date, min_count: int, table: ColumnCache, of: Observations
    ) -> None:
        self.source, self.levels = source, source.levels(table)
        self.pooled, self.track = self.levels, np.arange(len(self.levels.keys))
        if pool := Pool.find(self.levels, of.weights, min_count):
            tracks = pool.gather(Levels(self.track, self.levels.keys))
            self.track = tracks.codes
            self.pooled = Levels(self.track[self.levels.codes], tracks.keys)
        self.rows = Rows.of(self.pooled.codes, at.ticks(table), of)
        self._once = Observations(of.size).once  # Other threads wait for the sort, and share it.

    @property
    def hindsight(self) -> Hindsight:
        return self._once("sorted", lambda: Hindsight(self.rows.track, self.rows.times))


class HistoryFit(Fit):
    """It needs no scheme: a training row gets what service would have given it."""

    def __init__(
        self,
        step: Source,
        encoding: Encoding,
        table: ColumnCache,
        observations: Observations,
        plan: Plan = _NO_PLAN,
        source: Source | None = None,
        shared: Observations | None = None,
    ) -> None:
        """``shared`` are the same observations, for as long as the fits may share their sort."""
        self.encoder, self.observations = encoder_of(encoding), observations
        self.settings = settings = settings_of(encoding)
        if self.encoder.supervised:
            require_task(encoding, observations.known_target.task)
        if source is None and step.uses_target:
            raise EncexplorerError(
                f"{encoding.name} cannot follow bins that are cut by the target, which later "
                "outcomes would shape. Give the edges."
            )
        at = _time_column(encoding, table)

        def tracks() -> _Tracks:
            fitted = source or fit_source(step, encoding, table, observations, plan)
            return _Tracks(fitted, at, settings["min_count"], table, observations)

        key = step, at, source, repr([settings[name] for name in CLEANING])
        self._tracks = found = shared.once(key, tracks) if shared else tracks()
        self.source_levels, self.levels = found.levels, found.pooled
        self.stats = LevelStats.of_all_rows(self.levels.codes, len(self.levels.keys), observations)
        lag = observations.timeline.lag if observations.timeline else 0
        empty = replace(empty_history(encoding), lag=lag, track=found.track)
        self._events = found.rows.events(empty)
        history = found.rows.added_to(empty, self._events)
        classes = observations.target.classes if observations.target else ()
        keys = found.levels.keys
        self.feature = history_feature(step, found.source, encoding, at, keys, history, classes)

    def training_values(self, as_sparse: bool = False) -> Matrix:
        assert self.feature.history
        values = self._tracks.hindsight.values(self.feature.history, self._events)
        return sparse.csr_matrix(values) if as_sparse else values


def fit_feature(
    step: Source,
    encoding: Encoding,
    table: ColumnCache,
    observations: Observations,
    plan: Plan = _NO_PLAN,
    source: Source | None = None,
    shared: Observations | None = None,
) -> Fit:
    """Any encoding that reads levels."""
    if encoder_of(encoding).history:
        return HistoryFit(step, encoding, table, observations, plan, source, shared)
    return Fit(step, encoding, table, observations, plan, source)


def _time_column(encoding: Encoding, table: ColumnCache) -> Date:
    name = settings_of(encoding)["at"]
    if name is None:
        raise EncexplorerError(
            f"{encoding.name} needs the column that says when each row happened, as in "
            f"{encoding.name}(at='bought')."
        )
    if table.kind(name) in ("number", "boolean"):
        raise EncexplorerError(
            f"{encoding.name} needs dates in {name!r}, which holds numbers. Convert them first, "
            "as with pandas.to_datetime(column, unit='s')."
        )
    return Date.of(Column(name), table)
