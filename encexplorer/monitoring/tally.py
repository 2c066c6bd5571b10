"""New rows, counted piece by piece in the bins of one training distribution."""

from dataclasses import dataclass

import numpy as np

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.levels import Key, Keys, Levels, key_array
from encexplorer.core.observations import Observations
from encexplorer.diagnostics.views import interval_names
from encexplorer.pipeline.distributions import Distribution, target_sums

MOST_NEW_LEVELS = 200_000  # Past this, a column is counted no further, so memory stays bounded.


@dataclass(frozen=True, eq=False)
class Batch:
    """What is known of one piece of the new rows, apart from their features."""

    weights: Floats | None = None
    periods: Ints | None = None  # -1 where the time is blank
    labelled: Ints | None = None  # the rows that have a usable target
    observations: Observations | None = None  # of those rows


class Tally:
    """``counts`` follows ``keys``: the training levels or bins, then each new level."""

    def __init__(self, training: Distribution, periods: int = 0) -> None:
        self.training = training
        self.new_keys: dict[Key, int] = {}
        self.counts = np.zeros(len(training.counts))
        self.by_period = np.zeros((len(training.counts), periods))
        # Of the rows with a target: their weight in each training level, and the target's sums.
        self.labelled = np.zeros(len(training.counts))
        self.sums: Floats | None = None
        self.was_cut_short = False

    @property
    def keys(self) -> Keys:
        if self.training.keys is None:
            assert self.training.intervals is not None
            return interval_names(self.training.intervals)
        return np.concatenate([self.training.keys, key_array(self.new_keys)])

    def add(self, values: Levels | Floats, batch: Batch) -> None:
        if len(self.new_keys) > MOST_NEW_LEVELS:
            self.was_cut_short = True
            return
        if isinstance(values, Levels):
            levels = self.training.as_stored(values)
            codes, places = levels.codes, self._places(levels.keys)
        else:
            assert self.training.intervals is not None
            codes, places = self.training.intervals.codes(values), np.arange(len(self.counts))
        size = len(places)
        self.counts[places] += np.bincount(codes, batch.weights, size)
        if batch.periods is not None and (width := self.by_period.shape[1]):
            cells = codes * (width + 1) + batch.periods + 1
            found = np.bincount(cells, batch.weights, size * (width + 1))
            self.by_period[places] += found.reshape(size, width + 1)[:, 1:]
        if batch.observations is not None and self.training.sums is not None:
            own = codes if batch.labelled is None else codes[batch.labelled]
            known = places < len(self.labelled)
            sums = target_sums(own, size, batch.observations)
            if self.sums is None:
                self.sums = np.zeros((len(self.labelled), sums.shape[1]))
            self.sums[places[known]] += sums[known]
            sizes = np.bincount(own, batch.observations.weights, size)
            self.labelled[places[known]] += sizes[known]

    def _places(self, keys: Keys) -> Ints:
        known, new = self.training.positions, self.new_keys
        places = np.array([known.get(key, -1) for key in keys], dtype=np.intp)
        unseen = np.flatnonzero(places < 0)
        places[unseen] = [new.setdefault(key, len(known) + len(new)) for key in keys[unseen]]
        if added := len(known) + len(new) - len(self.counts):
            self.counts = np.pad(self.counts, (0, added))
            self.by_period = np.pad(self.by_period, ((0, added), (0, 0)))
        return places
