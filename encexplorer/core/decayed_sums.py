"""Running sums that fade with time, for many levels at once.

A track is one level's rows, or those of several that are pooled. Times are microseconds. A sum is
always stated at the time of the last row in it, so no factor exceeds 1 and nothing can overflow.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg.lapack import dtbtrs

from encexplorer.core.arrays import Floats, Ints, gather

_FEW = 0.2  # of the entries


class Events(NamedTuple):
    """What rows at ``time`` add to their track's sums, for whoever looks later than ``after``."""

    track: Ints
    after: Ints
    time: Ints
    amounts: Floats  # events × sums, with the weight first

    def take(self, rows: Ints) -> "Events":
        return Events(
            self.track[rows], self.after[rows], self.time[rows], gather(self.amounts, rows)
        )

    def of_some_weight(self) -> "Events":
        weights = self.amounts[:, 0]
        return self if weights.all() else self.take(np.flatnonzero(weights))

    def joined(self, other: "Events") -> "Events":
        if not len(self.track):
            return other
        return Events(*map(np.concatenate, zip(self, other, strict=True)))


def fading(age: Ints, half_life: float | None) -> Floats:
    """The weight of rows that are so old."""
    if half_life is None:
        return np.ones(len(age))
    factors = age * (-1 / half_life)
    return np.exp2(factors, out=factors)


class Sorted:
    """Entries by track and then by time. ``rows`` are their places as they were given."""

    def __init__(self, track: Ints, time: Ints) -> None:
        by_time = None if (time[1:] >= time[:-1]).all() else np.argsort(time)
        self._times = time if by_time is None else time[by_time]
        # One integer holds the track and the place in time, which sorts far quicker than a pair.
        self._bits = len(time).bit_length()
        self._keys = (track if by_time is None else track[by_time]) << self._bits
        self._keys |= np.arange(len(time))
        self._keys.sort()
        place = self._keys & ((1 << self._bits) - 1)
        self.rows = place if by_time is None else by_time[place]
        self.track, self.time = self._keys >> self._bits, self._times[place]

    def last_before(self, track: Ints, times: Ints) -> Ints:
        """The last entry of each track before each time. With none, it is of an earlier track."""
        earlier = np.searchsorted(self._times, times)
        return np.searchsorted(self._keys, (track << self._bits) | earlier) - 1

    def last_older_by(self, delay: int) -> Ints:
        """``last_before`` for the entries themselves, each at its own time less ``delay``."""
        close = (self.time[:-1] + delay if delay else self.time[:-1]) >= self.time[1:]
        close &= self.track[1:] == self.track[:-1]
        if close.mean() > _FEW:  # Searches in order are several times quicker.
            earlier = np.searchsorted(self._times, self._times - delay)
            places = earlier[self._keys & ((1 << self._bits) - 1)]
            return np.searchsorted(self._keys, (self.track << self._bits) | places) - 1
        found, others = np.arange(-1, len(self.time) - 1), np.flatnonzero(close) + 1
        found[others] = self.last_before(self.track[others], self.time[others] - delay)
        return found


def running_sums(
    track: Ints, time: Ints, amounts: Floats, half_life: float | None
) -> tuple[Ints, Floats]:
    """For events in order within their tracks: the newest time so far, and the sums at it."""
    goes_on = track[1:] == track[:-1]
    last = time
    if (goes_on & (time[1:] < time[:-1])).any():  # An outcome has overtaken an earlier row's.
        last = pd.Series(time).groupby(track).cummax().to_numpy()
        amounts = amounts * fading(last - time, half_life)[:, None]
    # sums[i] − factor[i] × sums[i − 1] = amounts[i] is a banded system, solved in one pass.
    band = np.zeros((2, len(track)), order="F")
    band[1, :-1] = -fading(np.diff(last) * goes_on, half_life) * goes_on
    return last, dtbtrs(band, amounts, uplo="L", diag="U")[0]
