"""A history in SQL. A row's level gives its track, and its time picks one of that track's steps.

Times are microseconds since the history's newest row, which keeps the constants short.
"""

from dataclasses import replace

import numpy as np
from sqlglot import exp

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.codebook import Codebook
from encexplorer.core.durations import DAY
from encexplorer.pipeline.features import Feature
from encexplorer.queries.features import FeatureSql, lookup_table
from encexplorer.sql.syntax import Sql, Value, as_float, case, column
from encexplorer.sql.table import SqlTable

# PostgreSQL ends a query in which a product underflows. So whatever has faded for more half-lives
# than this, to below 1e-120, counts as 0.
_MOST_HALF_LIVES = 400
# A join compares a row with every step under its key. So a track with more steps than this is cut
# into periods of equal length, and each of those has a key of its own.
_STEPS_OF_A_PERIOD = 32

_ELAPSED = """COALESCE(CASE WHEN :time >= :newest THEN :time - :newest END,
    CAST(:refusal AS BIGINT))"""
_KEY = ":first + CAST(FLOOR(CAST(:time AS DOUBLE) * :periods / :length) AS BIGINT)"
_FADING = "CASE WHEN :age < :most THEN POWER(CAST(2 AS DOUBLE), :age * :rate) ELSE 0 END"


class HistorySql:
    """``levels`` looks up the track. ``outputs`` takes what it found, and needs ``join``."""

    def __init__(self, feature: Feature, table: SqlTable) -> None:
        assert feature.history
        self.feature, self.history, self.table = feature, feature.history, table
        steps = self.history.steps
        #: No step starts this late, so all later times see the same one.
        self._end = max(int(steps.after.max()) - self.history.newest, 0) + 1
        self._periods = np.diff(steps.starts) // _STEPS_OF_A_PERIOD + 1
        self._first_key = self._periods.cumsum() - self._periods
        own = [self._first_key, self._periods][: 1 + (self._periods.max() > 1)]
        values = np.column_stack(own)[self.history.track].astype(float)
        book = Codebook(feature.codebook.keys, values, np.array([-1.0, 0.0][: len(own)]))
        self.levels = FeatureSql(replace(feature, codebook=book), table)
        self.join: Sql = None
        self.lookup: list[list[Value]] = []

    def outputs(self, track: list[Sql], name: str, stored: bool) -> list[Sql]:
        """`name` and `stored` are as for `FeatureSql.outputs`."""
        table, elapsed = self.table, self._elapsed()
        values = self._formula(elapsed, *self._join(track, elapsed, name, stored))
        # Reading the time here makes the database refuse a bad one, even where no step is joined.
        has_value = table.fill(":x >= 0", x=elapsed)
        if self.levels.known_only:
            has_value = table.fill(":a AND :key IS NOT NULL", a=has_value, key=track[0])
        for at, unseen in enumerate(self.history.unseen.tolist()):
            if not np.isnan(unseen):
                values[at] = exp.Coalesce(this=values[at], expressions=[table.output(unseen)])
        return [case([(has_value.copy(), value)]) for value in values]

    def _elapsed(self) -> Sql:
        """A row that is older than the history, or has no time, ends the query."""
        table, at, newest = self.table, self.feature.at, self.history.newest
        assert at
        time = table.let(f"{at.name} instant", at.in_sql(table).microseconds)
        written = table.fill(
            "COALESCE(NULLIF(CAST(:x AS TEXT), ''), 'a blank')", x=table.cell(at.name)
        )
        is_bad = table.fill(":time IS NULL OR :time < :newest", time=time, newest=newest)
        wanted = f"times from the newest row of the history on, {self.feature.until}"
        refusal = table.refuse(at.name, case([(is_bad, written)]), wanted)
        elapsed = table.fill(_ELAPSED, time=time, newest=newest, refusal=refusal)
        return table.let(f"{at.name} elapsed", elapsed, costly=True)

    def _join(self, track: list[Sql], elapsed: Sql, name: str, stored: bool) -> list[Sql]:
        """Set ``join`` and ``lookup``, and return the lookup's columns that `_formula` reads."""
        table, (step, keys, starts, ends) = self.table, self._rows()
        whole, floats = self._state()
        exact = [own.tolist() for own in (keys, starts, ends, *(one[step] for one in whole))]
        values = floats[step].T.tolist()
        self.lookup = [*exact, *values]
        key, start, end, *state = (column(name, f"column{n + 1}") for n in range(len(self.lookup)))
        time = table.fill("CASE WHEN :x < :end THEN :x ELSE :end END", x=elapsed, end=self._end)
        time, wanted = table.let("time", time), track[0]
        if len(track) > 1:
            length = float(self._end + 1)
            wanted = table.fill(_KEY, first=wanted, time=time, periods=track[1], length=length)
        template = ":key = :wanted AND :time BETWEEN :start AND :end"
        on = table.fill(template, key=key, wanted=wanted, time=time, start=start, end=end)
        self.join = exp.Join(
            this=lookup_table(table, name, exact, values, stored), side="LEFT", on=on
        )
        return state

    def _rows(self) -> tuple[Ints, Ints, Ints, Ints]:
        """A step for each period that it applies in, that period's key, and the step's first and
        last time. A step without rows is left out, so that it gives what an unseen level gets."""
        steps = self.history.steps
        starts = np.maximum(steps.after - self.history.newest + 1, 0)
        ends = np.roll(starts, -1) - 1
        ends[steps.starts[1:] - 1] = self._end
        step = np.flatnonzero((steps.sums[:, 0] > 0) & (starts <= ends))
        periods, length = self._periods[steps.track[step]], float(self._end + 1)
        first, last = (  # by the same operations as in _KEY, so that they round alike
            np.floor(times[step].astype(float) * periods / length).astype(np.int64)
            for times in (starts, ends)
        )
        counts = last - first + 1
        period = np.arange(counts.sum()) + np.repeat(first - (counts.cumsum() - counts), counts)
        step = step.repeat(counts)
        return step, self._first_key[steps.track[step]] + period, starts[step], ends[step]

    def _state(self) -> tuple[list[Ints], Floats]:
        """For each step: how long before the newest row its last one was, and its sums. Where the
        time does not matter within a step, only its values."""
        history, steps = self.history, self.history.steps
        if not history.changes_with_time:
            return [], history.step_values()
        sums = np.where(np.abs(steps.sums) < 2.0**-_MOST_HALF_LIVES, 0, steps.sums)
        return [history.newest - steps.last], sums[:, :0] if history.kind == "age" else sums

    def _formula(self, elapsed: Sql, *state: Sql) -> list[Sql]:
        """`History.formula`. It is NULL where no step was joined."""
        history, fill = self.history, self.table.fill
        if not history.changes_with_time:
            return list(state)
        age = fill("CAST(:elapsed + :before AS DOUBLE)", elapsed=elapsed, before=state[0])
        if history.kind == "age":
            return [fill(":age / :day", age=age, day=DAY)]
        assert history.half_life
        most, rate = float(_MOST_HALF_LIVES * history.half_life), -1 / history.half_life
        fading = fill(_FADING, age=age, most=most, rate=rate)
        weight, *sums = (fill(":x * :fading", x=as_float(x), fading=fading) for x in state[1:])
        if history.kind == "count":
            return [weight]
        template, rows = "(:sum + :usual) / (:weight + :rows)", history.smoothing
        return [
            fill(template, sum=own, usual=rows * prior, weight=weight, rows=rows)
            for own, prior in zip(sums, history.prior.tolist(), strict=True)
        ]
