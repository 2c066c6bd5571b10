"""The history encodings in an engine: the history that is saved, and the training rows' values."""

from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np

from encexplorer.core.columns import ColumnCache
from encexplorer.core.decayed_sums import Events
from encexplorer.core.durations import DAY
from encexplorer.core.history import ALWAYS, History
from encexplorer.core.observations import Observations
from encexplorer.engines.earlier import TimedValues, Tracks
from encexplorer.engines.sums import LazyFit
from encexplorer.engines.table import ONE, LazyTable
from encexplorer.engines.timeline import Ticks
from encexplorer.engines.windows import amounts_of, faded, sums_by, sums_seen
from encexplorer.errors import EncexplorerError
from encexplorer.limits import MAX_LEVELS
from encexplorer.pipeline.encoding import empty_history, settings_of
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.histories import runs_on_dates
from encexplorer.pipeline.ledger import REMEMBERED, Ledger
from encexplorer.pipeline.training_rows import open_ledger

_STEPS_PER_LEVEL = 10  # times the limit on levels


def with_made_up_times(summed: ColumnCache, table: LazyTable, name: str | None) -> ColumnCache:
    """A fit on these rows finds a history's tracks and totals, which do not depend on the times."""
    if name is None or name in summed.names:
        return summed
    could_be_dates = table.backend.kinds[name] in ("date", "text")
    times = np.zeros(summed.size, "M8[us]" if could_be_dates else float)
    return ColumnCache(summed.frame.assign(**{name: times}))


def with_own_history(table: LazyTable, fit: LazyFit) -> Feature:
    """`fit` is of made-up times. Only each track's settled sums and pending steps travel."""
    made_up, encoding = fit.feature.history, fit.feature.encoding
    assert made_up
    tracks, events = _events(table, fit, made_up)
    newest, after = tracks.timeline.span[1], nw.col("after")
    events = events.with_columns(after=nw.when(after < newest).then(float(ALWAYS)).otherwise(after))
    most = _STEPS_PER_LEVEL * MAX_LEVELS.value
    steps = sums_by(events, ["track", "after"], made_up.half_life).head(most + 1)
    if len(found := table.backend.collect(steps)) > most:
        raise EncexplorerError(
            f"{encoding.name} would have to save over {most:,} rows that its newest row cannot see "
            "yet. Round the times and known_at to whole hours or days, or "
            f"{MAX_LEVELS.how_to_raise}."
        )
    track, seen_after, last = found[["track", "after", "last"]].to_numpy(dtype=np.int64).T
    summed = Events(track, seen_after, last, found[amounts_of(events)].to_numpy(dtype=float))
    lag = table.timeline.rule.lag if table.timeline else 0
    history = replace(empty_history(encoding), lag=lag, track=made_up.track)
    history = history.added(summed, int(newest), made_up.totals, made_up.rows)
    return replace(fit.feature, at=table.date(settings_of(encoding)["at"])).with_history(history)


def history_values(table: LazyTable, fit: LazyFit) -> TimedValues:
    """As `History.formula` gives them."""
    history = fit.feature.history
    assert history
    tracks, events = _events(table, fit, history)
    sums = sums_seen(tracks.rows, events, history.half_life, tracks.timeline.span)
    weight, *totals = map(nw.col, amounts_of(events))
    age = nw.col("time") - nw.col("last")
    now, smoothing = faded(ONE, age, history.half_life), history.smoothing
    values: list[nw.Expr]
    if history.kind == "age":
        values = [nw.when(weight > 0).then(age / float(DAY))]
    elif history.kind == "count":
        values = [weight * now]
    else:
        now = now if smoothing else ONE  # It cancels, and after a long gap it would leave 0 / 0.
        values = [
            nw.when(weight > 0)
            .then((total * now + smoothing * prior) / (weight * now + smoothing))
            .otherwise(prior)
            for total, prior in zip(totals, history.prior.tolist(), strict=True)
        ]
    return TimedValues(tracks, sums, values)


def _events(table: LazyTable, fit: LazyFit, history: History) -> tuple[Tracks, Any]:
    """As `pipeline.histories.Rows` makes them."""
    own, rows = table.times_in(settings_of(fit.feature.encoding)["at"]), table.timeline
    tracks, after, amounts = Tracks(table, fit, own, rows.items if rows else {}), own.at, [ONE]
    if rows and runs_on_dates(rows.rule.clock, rows.is_delayed):
        if history.kind == "mean":
            after = nw.max_horizontal(after, rows.known)
        after = after + float(rows.rule.lag)
    if history.kind == "mean":
        first = int(bool(table.target and table.target.event))  # The event is the second class.
        amounts = [table.exposure, *table.amounts()[first : first + len(history.prior)]]
    return tracks, tracks.events(after, amounts)


def ledger_of(fitted: FittedPipeline, table: LazyTable) -> Ledger | None:
    """A ledger remembers only the newest rows, so only those are fetched."""
    if (at := fitted.history_date) is None:
        return None
    names = {f"cell{place}": name for place, name in enumerate(fitted.required)}
    rows = table.backend.select({**table.items, **names, "time": Ticks(at)})
    outcome = sum((place * one for place, one in enumerate(table.amounts())), nw.lit(0))
    if table.target and table.target.is_numeric:
        outcome = nw.when(table.exposure > 0).then(nw.col("target") / table.exposure).otherwise(0.0)
    rows = rows.select(*names, "time", outcome=outcome)
    found = table.backend.collect(rows.top_k(REMEMBERED + 1, by="time"))
    newest = table.backend.as_table({name: found[alias] for alias, name in names.items()})
    target = table.target and replace(table.target, values=found["outcome"].to_numpy())
    return open_ledger(fitted, newest, Observations(len(found), target))
