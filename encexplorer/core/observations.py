"""The training rows apart from their features: target, weights, groups, times and the seed."""

import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Bools, Floats, Ints
from encexplorer.core.durations import is_duration
from encexplorer.core.levels import factorize
from encexplorer.core.number_columns import as_floats
from encexplorer.core.target import Target, as_column, exposed_weights, read_target
from encexplorer.core.timeline import Timeline, in_time_order, read_timeline, refuse_without_times
from encexplorer.errors import EncexplorerError, listing

T = TypeVar("T")


class NeedsRows(EncexplorerError):
    """A rule asked for single rows, and only their sums are known."""


@dataclass(frozen=True, eq=False)
class Summed:
    """Where each row stands for many that an engine added up: what mean and weight leave out."""

    centre: float
    powers: Floats | None  # of a regression target: Σ weight × (y − centre) ** k, for k from 1
    fold: Ints | None
    feeds: Bools | None  # as in `Folds`
    uneven: bool = False  # whether groups, times or weights make the folds differ in their rate
    of_outcome: Ints | None = None  # as in `Folds`


@dataclass(frozen=True, eq=False)
class Observations:
    """``groups`` are codes and ``times`` are ranks. ``target`` is None where none is needed."""

    size: int
    target: Target | None = None
    weights: Floats | None = None
    groups: Ints | None = None
    times: Ints | None = None
    seed: int = 0
    #: For each column that was given, such as "target" or "known_at", its name or "".
    names: Mapping[str, str] = field(default_factory=dict)
    summed: Summed | None = None
    timeline: Timeline | None = None  # wherever the user gave times

    def __post_init__(self) -> None:
        self.__dict__.update(_derived={}, _lock=threading.RLock())

    def __reduce__(self) -> tuple[Any, ...]:
        return Observations, tuple(getattr(self, one.name) for one in fields(self))

    @property
    def known_target(self) -> Target:
        if self.target is None:
            raise EncexplorerError(
                "This encoding requires y to be passed, but the target y is None. "
                "Pass the target, or use an encoder that needs none, such as one_hot or count."
            )
        return self.target

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute what all columns share, such as folds, for the first column that asks."""
        with self.__dict__["_lock"]:
            derived = self.__dict__["_derived"]
            if key not in derived:
                derived[key] = compute()
            return derived[key]

    def known_in_time(self, train: Ints, valid: Ints) -> Ints:
        """The rows of ``train`` whose outcomes the earliest row of ``valid`` can see."""
        if self.timeline is None or not self.timeline.is_delayed or not len(valid):
            return train
        return train[self.timeline.seen_at(self.timeline.at[valid].min())[train]]

    def steps_until_seen(self, outcomes: bool = True) -> Ints | None:
        """For each row, the rank of the last time that cannot see its outcome, or else count it.

        It is None where every later time can.
        """
        timeline, times = self.timeline, self.times
        if times is None or not (timeline and (timeline.is_delayed if outcomes else timeline.lag)):
            return None

        def compute() -> Ints:
            order = np.argsort(times, kind="stable")
            after = timeline.seen_after if outcomes else timeline.counted_after
            return times[order][timeline.at[order].searchsorted(after, side="right") - 1]

        return self.once(("steps until seen", outcomes), compute)

    def as_arguments(self) -> dict[str, Any]:
        """What another ``fit`` on these rows is to be given. An absent argument is None."""
        timeline, target = self.timeline, self.target
        has_known_at = timeline and timeline.known is not timeline.at
        return {
            "sample_weight": self.weights,
            "groups": self.groups,
            "times": timeline.clock.times(timeline.at) if timeline else self.times,
            "known_at": timeline.clock.times(timeline.known) if timeline and has_known_at else None,
            "exposure": target.exposure if target and "exposure" in self.names else None,
        }

    def take(self, rows: Ints) -> "Observations":
        def cut(values: np.ndarray | None) -> Any:
            return None if values is None else values[rows]

        return replace(
            self,
            size=len(rows),
            target=self.target and self.target.take(rows),
            weights=cut(self.weights),
            groups=cut(self.groups),
            times=cut(self.times),
            timeline=self.timeline and self.timeline.take(rows),
            summed=self.summed
            and replace(
                self.summed,
                powers=cut(self.summed.powers),
                fold=cut(self.summed.fold),
                of_outcome=cut(self.summed.of_outcome),
            ),
        )


def read_observations(
    size: int,
    y: Any = None,
    *,
    task: str | None = None,
    positive: object = None,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    random_state: Any = 0,
    known_at: Any = None,
    lag: Any = None,
    exposure: Any = None,
) -> Observations:
    """Check the arguments that every public entry point shares."""
    weights = target = group_codes = time_ranks = timeline = None
    if sample_weight is not None:
        weights = read_weights(as_column(sample_weight, "sample_weight", size))
    if y is not None:
        target = read_target(as_column(y, "y", size), task, positive, weights, exposure=exposure)
        weights = exposed_weights(target, weights)
    if groups is not None:
        group_codes = factorize(as_column(groups, "groups", size)).codes
    given = {"target": y, "weight": sample_weight, "group": groups, "time": times}
    given["exposure"] = None if y is None else exposure
    if pd.api.types.is_list_like(known_at):
        known_at = given["known_at"] = as_column(known_at, "known_at", size)
    if times is not None:
        ordered = in_time_order(as_column(times, "times", size))
        time_ranks, timeline = rank_times(ordered), read_timeline(ordered, known_at, lag)
    else:
        refuse_without_times(known_at is not None, lag is not None)
    names = {role: _name(column) for role, column in given.items() if column is not None}
    if is_duration(names.get("known_at", "")):  # A saved setup would take it for one.
        names["known_at"] = ""
    seed = read_seed(random_state)
    return Observations(size, target, weights, group_codes, time_ranks, seed, names, None, timeline)


def read_weights(column: pd.Series) -> Floats:
    weights = as_floats(column)
    unusable = ~(np.isfinite(weights) & (weights >= 0))
    if unusable.any():
        raise EncexplorerError(
            f"Weights must be finite numbers of 0 or more, but {unusable.sum():,} are not: "
            f"{listing(column[unusable].unique(), 3)}. Mend or drop those rows."
        )
    if not weights.any():
        raise EncexplorerError("Every weight is zero. Give at least one row a positive weight.")
    return weights


def rank_times(column: pd.Series) -> Ints:
    """0 for the earliest time, 1 for the next, and so on."""
    column = in_time_order(column)
    if column.dtype.kind == "M" and len(column):  # Hashing is slow where nearly all times differ.
        times = pd.DatetimeIndex(column).asi8
        if (times[1:] >= times[:-1]).all():
            return np.append(0, np.cumsum(times[1:] != times[:-1]))
        if len(pd.unique(times[:2000])) > 1900:
            return np.unique(times, return_inverse=True)[1]
    return pd.factorize(column, sort=True)[0]


def _name(column: Any) -> str:
    name = getattr(column, "name", None)
    return "" if name is None else str(name)


def read_seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    if not isinstance(random_state, Integral) or not 0 <= int(random_state) < 2**32:
        raise EncexplorerError(
            f"The seed must be a RandomState or a whole number from 0 to {2**32 - 1}, "
            f"not {random_state!r}."
        )
    return int(random_state)
