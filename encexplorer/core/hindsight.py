"""The values that a history would have served to each of some rows, found in one pass over them."""

from collections.abc import Iterator

import numpy as np

from encexplorer.core.arrays import Floats, Ints, gather
from encexplorer.core.decayed_sums import Events, Sorted, running_sums
from encexplorer.core.history import History

_ROWS_IN_CACHE = 16_384


class Hindsight:
    """Rows by track and time. All history encodings of one column share this one sort."""

    def __init__(self, track: Ints, times: Ints) -> None:
        self._rows = Sorted(track, times)
        self._last_seen: dict[int, Ints] = {}  # by how long a row stays unseen

    def values(self, history: History, events: Events) -> Floats:
        """Rows × outputs, where ``events`` has one for each row. ``history`` gives the prior."""
        rows = order = self._rows
        delay = int(events.after[0] - events.time[0])
        is_even = events.after is events.time or (events.after - events.time == delay).all()
        if is_even and events.amounts[:, 0].all():
            if delay not in self._last_seen:
                self._last_seen[delay] = rows.last_older_by(delay)
            last_seen = self._last_seen[delay]
        else:  # The events have an order of their own.
            events = events.of_some_weight()
            order = Sorted(events.track, events.after)
            last_seen = order.last_before(rows.track, rows.time)
        values = np.empty((len(rows.time), len(history.unseen)), order="F")
        for own, theirs in self._blocks(order):
            if theirs.start == theirs.stop:
                values[rows.rows[own]] = history.unseen
                continue
            last = rows.time[theirs] if order is rows else events.time[order.rows[theirs]]
            sums = gather(events.amounts, order.rows[theirs])
            if history.kind != "age":  # which reads only the time of the last row
                last, sums = running_sums(order.track[theirs], last, sums, history.half_life)
            seen = np.maximum(last_seen[own] - theirs.start, 0)
            sees_none = (last_seen[own] < theirs.start) | (
                order.track[theirs][seen] != rows.track[own]
            )
            found = history.formula(gather(sums, seen), rows.time[own] - last[seen], sees_none)
            for column in range(found.shape[1]):
                values[:, column][rows.rows[own]] = found[:, column]
        return values

    def _blocks(self, events: Sorted) -> Iterator[tuple[slice, slice]]:
        """The rows and events of a few tracks at a time, which stay in the processor's cache."""
        track = self._rows.track
        firsts = np.append(np.unique(track[::_ROWS_IN_CACHE]), track[-1] + 1)
        own, theirs = (np.searchsorted(one, firsts) for one in (track, events.track))
        return zip(map(slice, own, own[1:]), map(slice, theirs, theirs[1:]), strict=True)
