"""Sums of a track's events that fade with time, as `core.decayed_sums` has them in memory.

Events are a lazy frame with the columns "track", "after", "time", and "amount0" and so on, of which
the first is a positive weight. Each sum is stated at "last", the time of the newest event in it.
"""

import math
from typing import Any

import narwhals as nw

#: A running sum covers at most twice this many half-lives, and 2^512 is far from overflowing.
#: What it leaves out has faded to under 2^-256 of its last event.
_HALF_LIVES_KEPT = 256
WEIGHT = nw.col("amount0")


def amounts_of(events: Any) -> list[str]:
    return [name for name in events.columns if name.startswith("amount")]


def faded(amount: nw.Expr, age: nw.Expr, half_life: float | None) -> nw.Expr:
    return amount if half_life is None else amount * 2.0 ** (age * (-1 / half_life))


def sums_by(events: Any, keys: list[str], half_life: float | None) -> Any:
    """For each group of events, its "last" and its sums."""
    last, amounts = nw.col("time").max().alias("last"), amounts_of(events)
    sums = [nw.col(name).sum() for name in amounts]
    if half_life is None:
        return events.group_by(keys).agg(last, *sums)
    events = events.join(events.group_by(keys).agg(last), on=keys)
    age = nw.col("last") - nw.col("time")
    events = events.with_columns(faded(nw.col(*amounts), age, half_life))
    return events.group_by(keys).agg(last, *sums)


def sums_seen(
    rows: Any, events: Any, half_life: float | None = None, span: tuple[float, float] = (0, 0)
) -> Any:
    """For each distinct "track" and "time" of `rows`, the sums of the events whose "after" is
    earlier. With none, the sums are 0. With a half-life, all times must lie within `span`.

    The rows are sorted in among the events, so that each reads off a running sum.
    """
    amounts, oldest = amounts_of(events), nw.lit(float(span[0]), nw.Float64)
    rows = rows.group_by("track", "time").agg(nw.len())
    nothing = {name: nw.lit(0.0, nw.Float64) for name in amounts}
    rows = rows.select("track", after="time", is_event=nw.lit(False), time=oldest, **nothing)
    events = events.select("track", "after", nw.lit(True).alias("is_event"), "time", *amounts)
    order = ["after", "is_event"]  # At a tie the row comes first, and so does not see the event.
    both, last = nw.concat([rows, events]), nw.col("time").cum_max().over("track", order_by=order)

    def running(origin: nw.Expr, *parts: str) -> dict[str, nw.Expr]:
        grown = {name: faded(nw.col(name), origin - nw.col("time"), half_life) for name in amounts}
        return {
            "_".join([name, *parts]): one.cum_sum().over("track", *parts, order_by=order)
            for name, one in grown.items()
        }

    def at_last(name: str, origin: nw.Expr) -> nw.Expr:
        return faded(nw.col(name), nw.col("last") - origin, half_life)

    epoch = float(math.ceil(_HALF_LIVES_KEPT * half_life)) if half_life else math.inf
    if span[1] - span[0] <= 2 * epoch:
        both = both.with_columns(last=last, **running(oldest))
        sums = {name: at_last(name, oldest) for name in amounts}
    else:
        # Amounts grow from an origin, so a sum starts afresh after two epochs. Of the sums that
        # start in even and in odd epochs, one always reaches back a whole epoch.
        number, even, odd = (
            ((nw.col("last") - oldest) / epoch).floor(),
            nw.col("even"),
            nw.col("odd"),
        )
        both = both.with_columns(last=last).with_columns(
            even=oldest + (number / 2).floor() * 2 * epoch,
            odd=oldest + (((number + 1) / 2).floor() * 2 - 1) * epoch,
        )
        both = both.with_columns(**running(even, "even"), **running(odd, "odd"))
        sums = {
            name: nw.when(even < odd)
            .then(at_last(f"{name}_even", even))
            .otherwise(at_last(f"{name}_odd", odd))
            for name in amounts
        }
    return both.filter(~nw.col("is_event")).select("track", "last", time="after", **sums)
