"""Training values that come from the earlier rows of each row's level, as the engine sums them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw

from encexplorer.engines.backends.base import Backend, Item
from encexplorer.engines.lookups import Lookup
from encexplorer.engines.sums import LazyFit
from encexplorer.engines.table import ONE, LazyTable
from encexplorer.engines.timeline import LazyTimeline
from encexplorer.engines.windows import WEIGHT, sums_by, sums_seen
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import columns_read
from encexplorer.sources import Column


class Tracks:
    """Each training row's track and time. A track is one level, or several that are pooled."""

    def __init__(
        self, table: LazyTable, fit: LazyFit, timeline: LazyTimeline, more: Mapping[str, Item]
    ) -> None:
        """`rows` has the table's items and `more`, beside those that give the track and time."""
        self.table, self.timeline = table, timeline
        self._lookup = Lookup.of_groups(table, fit, fit.fit.levels.codes[:, None].astype(float))
        self.items = self._lookup.items | timeline.items
        self.rows = self.marked(table.backend.select({**self.items, **table.items, **more}))

    def marked(self, frame: Any) -> Any:
        """A frame of the `items`, with each row's "track" and "time"."""
        frame = self._lookup.joined(self.table.backend, frame, ["track"])
        return frame.with_columns(time=self.timeline.at)

    def events(self, after: nw.Expr, amounts: Sequence[nw.Expr]) -> Any:
        """As `windows` takes them, from each row's `amounts` before its weight."""
        weight = ONE if self.table.weight is None else self.table.weight
        weighted = {f"amount{at}": weight * one for at, one in enumerate(amounts)}
        events = self.rows.select("track", after.alias("after"), "time", **weighted)
        return events.filter(WEIGHT > 0)


@dataclass(frozen=True, eq=False)
class TimedValues:
    """Values in the engine, for each track and time that a training row has."""

    tracks: Tracks
    sums: Any  # as `sums_seen` gives them
    values: Sequence[nw.Expr]  # over the sums

    @property
    def items(self) -> dict[str, Item]:
        return self.tracks.items

    def joined(self, backend: Backend, frame: Any, outputs: list[str]) -> Any:
        on = ["track", "time"]
        values = self.sums.select(*on, **dict(zip(outputs, self.values, strict=True)))
        return backend.joined(self.tracks.marked(frame), values, on).drop(on)


def earlier_values(table: LazyTable, fit: LazyFit) -> TimedValues:
    """Of an encoder that has `from_earlier`, which is written for arrays."""
    assert table.timeline
    if (name := fit.fit.encoder.name) not in _IN_WINDOWS:
        raise EncexplorerError(
            f"{table.backend.title} cannot give {name} from earlier rows. Fit it in memory."
        )
    read = columns_read(fit.feature.encoding)
    numbers = {"number": Column(read[0])} if read else {}
    return _IN_WINDOWS[name](Tracks(table, fit, table.timeline, numbers), fit)


def _count(tracks: Tracks, fit: LazyFit) -> TimedValues:
    events = tracks.events(tracks.timeline.counted_after, [ONE])
    return TimedValues(tracks, sums_seen(tracks.rows, events), [WEIGHT])


def _frequency(tracks: Tracks, fit: LazyFit) -> TimedValues:
    events = tracks.events(tracks.timeline.counted_after, [ONE])
    by_time = sums_by(events, ["after"], None).with_columns(track=ONE, time="last")
    totals = sums_seen(tracks.rows.with_columns(track=ONE), by_time).select("time", total=WEIGHT)
    share = nw.when(WEIGHT > 0).then(WEIGHT / nw.col("total")).otherwise(0.0)
    return TimedValues(tracks, sums_seen(tracks.rows, events).join(totals, on="time"), [share])


def _group_mean(tracks: Tracks, fit: LazyFit) -> TimedValues:
    known = nw.col("number").is_finite().fill_null(False).cast(nw.Float64)
    events = tracks.events(tracks.timeline.counted_after, [known, nw.col("number")])
    overall = float(fit.fit.feature.codebook.unseen[0])
    mean = nw.when(WEIGHT > 0).then(nw.col("amount1") / WEIGHT).otherwise(overall)
    return TimedValues(tracks, sums_seen(tracks.rows, events), [mean])


_IN_WINDOWS = {"count": _count, "frequency": _frequency, "group_mean": _group_mean}
