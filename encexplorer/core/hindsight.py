"""The values that a history would have served to each of some rows, found in one pass over them."""

from typing import NamedTuple

import numpy as np

from encexplorer.core.arrays import Bools, Floats, Ints
from encexplorer.core.decayed_sums import Events, Sorted, running_sums
from encexplorer.core.history import History


class _Sight(NamedTuple):
    """For each sorted row, the last event that it sees."""

    event: Ints
    sees_none: Bools


class Hindsight:
    """Rows by track and time. All history encodings of one column share this one sort."""

    def __init__(self, track: Ints, times: Ints) -> None:
        self._times, self._rows = times, Sorted(track, times)
        self._sights: dict[int, _Sight] = {}

    def values(self, history: History, events: Events) -> Floats:
        """Rows × outputs, where ``events`` has one for each row. ``history`` gives the prior."""
        rows, delay = self._rows, events.after - self._times
        if delay.min() == delay.max() and events.amounts[:, 0].all():
            sight = self._sight(int(delay[0]))
            events = Events(rows.track, rows.time, rows.time, events.amounts[rows.rows])
        else:  # The events have an order of their own.
            events = events.take(events.amounts[:, 0] > 0)
            order = Sorted(events.track, events.after)
            sight = self._checked(order, order.last_before(rows.track, rows.time))
            events = events.take(order.rows)
        last, sums = running_sums(events, history.half_life)
        found = history.formula(sums[sight.event], rows.time - last[sight.event], sight.sees_none)
        values = np.empty(found.shape, order="F")
        values[rows.rows] = found
        return values

    def _sight(self, delay: int) -> _Sight:
        if delay not in self._sights:
            rows = self._rows
            event = np.arange(-1, len(rows.time) - 1)  # Most rows see the one before.
            close = (np.diff(rows.time) <= delay) & (rows.track[1:] == rows.track[:-1])
            early = np.flatnonzero(close) + 1
            event[early] = rows.last_before(rows.track[early], rows.time[early] - delay)
            self._sights[delay] = self._checked(rows, event)
        return self._sights[delay]

    def _checked(self, events: Sorted, event: Ints) -> _Sight:
        return _Sight(event, (event < 0) | (events.track[event] != self._rows.track))
