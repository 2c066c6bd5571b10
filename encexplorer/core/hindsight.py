"""The values that a history would have served to each of some rows, found in one pass over them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from encexplorer.core.arrays import Bools, Floats, Ints, gather
from encexplorer.core.decayed_sums import Events, Sorted, running_sums
from encexplorer.core.history import History

_ROWS_IN_CACHE = 16_384


class _Sight(NamedTuple):
    """Events in order, and for each sorted row the last of them that it sees."""

    events: Sorted
    event: Ints
    sees_none: Bools


class Hindsight:
    """Rows by track and time. All history encodings of one column share this one sort."""

    def __init__(self, track: Ints, times: Ints) -> None:
        self._rows = Sorted(track, times)
        self._sights: dict[int, _Sight] = {}

    def values(self, history: History, events: Events) -> Floats:
        """Rows × outputs, where ``events`` has one for each row. ``history`` gives the prior."""
        rows, delay = self._rows, events.after - events.time
        if delay.min() == delay.max() and events.amounts[:, 0].all():
            sight = self._sight_after(int(delay[0]))
        else:  # The events have an order of their own.
            events = events.of_some_weight()
            order = Sorted(events.track, events.after)
            sight = self._sight(order, order.last_before(rows.track, rows.time))
        order = sight.events
        values = np.empty((len(rows.time), len(history.unseen)), order="F")
        for own, theirs in self._blocks(order):
            if theirs.start == theirs.stop:
                values[rows.rows[own]] = history.unseen
                continue
            last = rows.time[theirs] if order is rows else events.time[order.rows[theirs]]
            sums = gather(events.amounts, order.rows[theirs])
            if history.kind != "age":  # which reads only the time of the last row
                last, sums = running_sums(order.track[theirs], last, sums, history.half_life)
            seen = np.maximum(sight.event[own] - theirs.start, 0)
            age = rows.time[own] - last[seen]
            found = history.formula(gather(sums, seen), age, sight.sees_none[own])
            for column in range(found.shape[1]):
                values[:, column][rows.rows[own]] = found[:, column]
        return values

    def _blocks(self, events: Sorted) -> Iterator[tuple[slice, slice]]:
        """The rows and events of a few tracks at a time, which stay in the processor's cache."""
        track = self._rows.track
        firsts = np.append(np.unique(track[::_ROWS_IN_CACHE]), track[-1] + 1)
        own, theirs = (np.searchsorted(one, firsts) for one in (track, events.track))
        return zip(map(slice, own, own[1:]), map(slice, theirs, theirs[1:]), strict=True)

    def _sight_after(self, delay: int) -> _Sight:
        if delay not in self._sights:
            self._sights[delay] = self._sight(self._rows, self._rows.last_older_by(delay))
        return self._sights[delay]

    def _sight(self, events: Sorted, event: Ints) -> _Sight:
        return _Sight(events, event, (event < 0) | (events.track[event] != self._rows.track))
