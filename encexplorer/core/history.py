"""What an encoding remembers of each level's earlier rows, and what a new row gets from that."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from encexplorer.core.arrays import Bools, Floats, Ints, gather, no_ints
from encexplorer.core.caching import cached_property
from encexplorer.core.decayed_sums import Events, Sorted, fading, running_sums
from encexplorer.core.durations import DAY

ALWAYS = -(2**62)  # earlier than any row


class Steps(NamedTuple):
    """Running sums by track and ``after``. A track's first step is its settled sums."""

    track: Ints
    after: Ints
    last: Ints
    sums: Floats
    starts: Ints  # of each track, and then the end


@dataclass(frozen=True, eq=False)
class History:
    """No row older than ``newest`` is served, so what all later rows see is settled into one sum.

    The rest is pending. Times are microseconds since 1970 in UTC.
    """

    #: The faded mean of the outcomes, the faded weight of the rows, or the days since the last.
    kind: Literal["mean", "count", "age"]
    half_life: float | None = None
    prior_rows: float = 0.0
    lag: int = 0
    newest: int = ALWAYS
    track: Ints = field(default_factory=no_ints)  # of each level of the codebook
    last: Ints = field(default_factory=no_ints)  # the time of each track's settled sums
    sums: Floats = field(default_factory=partial(np.empty, (0, 1)))
    pending: Events = field(
        default_factory=lambda: Events(no_ints(), no_ints(), no_ints(), np.empty((0, 1)))
    )
    #: Of all outcomes so far, unfaded: their sums, and the weight of their rows without exposure.
    totals: Floats = field(default_factory=partial(np.zeros, 1))
    rows: float = 0.0

    @property
    def prior(self) -> Floats:
        return self.totals[1:] / self.totals[0]

    @property
    def smoothing(self) -> float:
        """In the unit of the sums: with an exposure, each imaginary row has the mean exposure."""
        return self.prior_rows and self.prior_rows * float(self.totals[0] / self.rows)

    @property
    def unseen(self) -> Floats:
        """What a row gets that sees no earlier one."""
        if self.kind == "mean":
            return self.prior
        return np.array([0.0 if self.kind == "count" else np.nan])

    @property
    def changes_with_time(self) -> bool:
        """Whether a value changes between steps too."""
        fades = self.half_life is not None and (self.kind == "count" or self.smoothing > 0)
        return fades or self.kind == "age"

    def step_values(self) -> Floats:
        """Steps × outputs, each at the time of its last row."""
        size = len(self.steps.last)
        return self.formula(self.steps.sums, np.zeros(size, np.int64), np.zeros(size, bool))

    def added(
        self, events: Events, newest: int, totals: Floats, rows: float | None = None
    ) -> "History":
        """With more events, whose tracks ``track`` must hold already."""
        history = replace(
            self,
            newest=max(self.newest, newest),
            totals=self.totals + totals,
            rows=self.rows + float(totals[0] if rows is None else rows),
        )
        return history._settled(self.pending.joined(events.of_some_weight()))

    def _settled(self, events: Events) -> "History":
        size, width = int(self.track.max(initial=-1)) + 1, events.amounts.shape[1]
        last, sums = np.full(size, ALWAYS), np.zeros((size, width), order="F")
        old = slice(len(self.last))
        last[old], sums[old] = self.last, self.sums
        track, after, time, amounts = events
        waiting = np.flatnonzero(after >= self.newest)
        ages = time.copy()  # One scratch array, in which what waits counts for nothing.
        ages[waiting] = ALWAYS
        np.maximum.at(last, track, ages)
        sums[old] *= fading(last[old] - self.last, self.half_life)[:, None]
        if self.half_life:
            np.subtract(last.take(track, out=ages, mode="wrap"), time, out=ages)
            ages[waiting] = 0
        factors = fading(ages, self.half_life)
        factors[waiting] = 0
        for column in range(width):
            sums[:, column] += np.bincount(track, amounts[:, column] * factors, size)
        pending = _merged(events.take(waiting), self.half_life)
        return replace(self, last=last, sums=sums, pending=pending)

    @cached_property
    def _sorted(self) -> tuple[Sorted, Events]:
        size = len(self.last)
        settled = Events(np.arange(size), np.full(size, ALWAYS), self.last, self.sums)
        events = settled.joined(self.pending)
        order = Sorted(events.track, events.after)
        return order, events.take(order.rows)

    @cached_property
    def steps(self) -> Steps:
        events = self._sorted[1]
        starts = np.searchsorted(events.track, np.arange(len(self.last) + 1))
        last, sums = running_sums(events.track, events.time, events.amounts, self.half_life)
        return Steps(events.track, events.after, last, sums, starts)

    def values(self, track: Ints, times: Ints) -> Floats:
        """Rows × outputs, for rows no older than ``newest``. The track -1 is an unseen level."""
        steps, known = self.steps, np.maximum(track, 0)
        step = steps.starts[known + 1] - 1
        early = np.flatnonzero(steps.after[step] >= times)
        step[early] = self._sorted[0].last_before(known[early], times[early])
        return self.formula(gather(steps.sums, step), times - steps.last[step], track < 0)

    def current(self) -> Floats:
        """Levels × outputs, at the first moment when the newest row is counted."""
        time = self.newest + self.lag
        then = replace(self, newest=time + 1)._settled(self.pending)
        return self.formula(then.sums, time - then.last, np.zeros(len(then.last), bool))[self.track]

    def formula(self, sums: Floats, age: Ints, sees_none: Bools) -> Floats:
        """From the sums that each row sees, and how long ago the last row in them was."""
        sees_none = sees_none | (sums[:, 0] == 0)
        with np.errstate(invalid="ignore", over="ignore"):  # in rows that see none
            if self.kind == "age":
                values = (age / DAY)[:, None]
            elif self.kind == "count":
                values = sums * fading(age, self.half_life)[:, None]
            elif smoothing := self.smoothing:
                faded = sums * fading(age, self.half_life)[:, None]
                values = (faded[:, 1:] + smoothing * self.prior) / (faded[:, :1] + smoothing)
            else:  # The fading cancels, and after a long gap it would leave 0 / 0.
                values = sums[:, 1:] / sums[:, :1]
        np.copyto(values, self.unseen, where=sees_none[:, None])
        return values


def _merged(events: Events, half_life: float | None) -> Events:
    """With one event for each track and ``after``."""
    if not len(events.track):
        return events
    track, after, time, amounts = events.take(Sorted(events.track, events.after).rows)
    is_first = np.append(True, (track[1:] != track[:-1]) | (after[1:] != after[:-1]))
    first = np.flatnonzero(is_first)
    last = np.maximum.reduceat(time, first)
    faded = amounts * fading(last[np.cumsum(is_first) - 1] - time, half_life)[:, None]
    return Events(track[first], after[first], last, np.add.reduceat(faded, first))
