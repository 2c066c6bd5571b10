"""Dealing rows into folds and into steps, honouring classes, groups and times."""

from dataclasses import dataclass, replace

import numpy as np

from encexplorer.core.arrays import Bools, Ints
from encexplorer.core.observations import Observations
from encexplorer.core.ordering import ranks

# With times and groups together every block is split again by group; this bounds the product.
MOST_GROUP_FOLDS_PER_BLOCK = 5
_FEWEST_FOLDS_OF_MANY_CLASSES = 5


@dataclass(frozen=True, eq=False)
class Folds:
    """Each row's fold. ``feeds[a, b]`` says whether the rows of fold b may feed those of fold a."""

    of_row: Ints
    feeds: Bools
    #: Where outcomes arrive late, a row feeds as one of the fold during which its own arrives.
    of_outcome: Ints | None = None

    def feeding(self, fold: int) -> Bools:
        return self.feeds[fold][self.of_row if self.of_outcome is None else self.of_outcome]


def make_folds(observations: Observations, count: int, shuffle: bool) -> Folds:
    """At most ``count`` folds: there are fewer when there are fewer rows, events or times."""
    if (summed := observations.summed) and summed.fold is not None and summed.feeds is not None:
        return Folds(summed.fold, summed.feeds, summed.of_outcome)
    if observations.times is None:
        return _exclusive_folds(observations, count, shuffle)
    block = blocks_of_time(np.bincount(observations.times), count)
    parts, part = None, np.zeros(observations.size, dtype=np.intp)
    if observations.groups is not None:
        most = min(count, MOST_GROUP_FOLDS_PER_BLOCK)
        by_group = _exclusive_folds(_blind_in_time(observations), most, shuffle)
        parts, part = len(by_group.feeds), by_group.of_row

    def fold_at(times: Ints) -> Ints:
        return block[times] * (parts or 1) + part

    of_row, late = fold_at(observations.times), observations.steps_until_seen()
    feeds = forward_feeds(int(block[observations.times].max()) + 1, parts)
    return Folds(of_row, feeds, None if late is None else fold_at(late))


def _blind_in_time(observations: Observations) -> Observations:
    """A dealing by class would let later outcomes decide which earlier rows feed a row."""
    return observations if observations.times is None else replace(observations, target=None)


def forward_feeds(blocks: int, group_folds: int | None) -> Bools:
    """A block is fed by earlier ones; with groups, only by their other folds of groups."""
    earlier = np.tri(blocks, k=-1, dtype=bool)
    return np.kron(earlier, ~np.eye(group_folds, dtype=bool)) if group_folds else earlier


def shuffled_inner_folds(observations: Observations, outer: int, inner: int) -> Ints:
    """A second dealing of the same shuffle, evenly spread within and across the outer folds."""
    observations = _blind_in_time(observations)
    laps, seat = np.divmod(_places(observations, shuffle=True), _fair_count(observations, outer))
    return (laps + seat) % inner


def contiguous_folds(observations: Observations, count: int) -> Ints:
    """Runs in the given order, the first ones a row longer, as scikit-learn's KFold cuts them."""
    places = _places(observations, shuffle=False)
    units = int(places.max()) + 1
    count = min(count, units)
    sizes = units // count + (np.arange(count) < units % count)
    return np.repeat(np.arange(count), sizes)[places]


def make_steps(observations: Observations, shuffle: bool, permutation: int) -> Ints:
    """When each row arrives under the ordered scheme. A group, or a time, arrives all at once."""
    if observations.times is not None:
        return observations.times
    units = _places(observations, shuffle=False)
    if not shuffle:
        return units
    generator = np.random.default_rng([observations.seed, permutation + 1])
    shuffled = generator.permutation(int(units.max()) + 1)
    return shuffled if observations.groups is None else shuffled[units]


def _exclusive_folds(observations: Observations, count: int, shuffle: bool) -> Folds:
    if shuffle:
        of_row = _places(observations, shuffle) % _fair_count(observations, count)
    else:
        of_row = contiguous_folds(observations, count)
    return Folds(of_row, ~np.eye(int(of_row.max()) + 1, dtype=bool))


def _fair_count(observations: Observations, count: int) -> int:
    """No more folds than the rarest class can fill.

    A fold without an event is fed a higher prior than one with, which gives the target away.
    """
    target = observations.target
    if target is None or not target.classes:
        return count
    holders = holders_of_classes(observations)
    # One tiny class among many is no reason to feed all the others from half of the rows.
    fewest = 2 if target.task == "binary" else _FEWEST_FOLDS_OF_MANY_CLASSES
    return min(count, max(int(holders[holders > 0].min()), fewest))


def holders_of_classes(observations: Observations) -> Ints:
    """For each class, how many rows have it; with groups, how many groups have any of it."""
    if observations.groups is None:
        return _strata(observations)[1]
    return np.count_nonzero(_classes_by_group(observations), axis=0)


def _classes_by_group(observations: Observations) -> Ints:
    def tally() -> Ints:
        target, units = observations.known_target, _places(observations, shuffle=False)
        count, width, strata = int(units.max()) + 1, len(target.classes) or 2, target.strata
        assert strata is not None
        return np.bincount(units * width + strata, None, count * width).reshape(-1, width)

    return observations.once("classes by group", tally)


def _strata(observations: Observations) -> tuple[Ints, Ints]:
    """The stratum of each row or group, and each stratum's size. A row's is its class.

    Groups go by their commonest class, and those that hold the rarest one come last, in one run.
    """

    def of_units() -> Ints:
        target = observations.target
        if target is None or target.strata is None:
            return np.zeros(int(_places(observations, shuffle=False).max()) + 1, dtype=np.intp)
        if observations.groups is None:
            return target.strata
        tally, holders = _classes_by_group(observations), holders_of_classes(observations)
        rarest = np.where(holders > 0, holders, np.inf).argmin()
        return tally.argmax(axis=1) + len(holders) * (tally[:, rarest] > 0)

    return observations.once("strata", lambda: (strata := of_units(), np.bincount(strata)))


def _places(observations: Observations, shuffle: bool) -> Ints:
    """The place of each row, or of its group, in a queue. Shuffled queues go class by class."""
    if not shuffle:
        if observations.groups is None:
            return np.arange(observations.size)
        _, first_row, group = np.unique(observations.groups, return_index=True, return_inverse=True)
        return ranks(np.argsort(first_row))[group]

    def compute() -> Ints:
        strata, sizes = _strata(observations)
        queue, generator = np.arange(len(strata)), np.random.default_rng([observations.seed, 0])
        for stratum in np.split(queue, np.cumsum(sizes)[:-1]):
            generator.shuffle(stratum)
        places = np.empty_like(queue)
        places[_stable_order(strata)] = queue
        return places if observations.groups is None else places[_places(observations, False)]

    return observations.once("shuffled places", compute)


def blocks_of_time(sizes: Ints, count: int) -> Ints:
    """Each time's block, given its rows. Blocks are about equal, and never split a time."""
    middles = np.cumsum(sizes) - sizes / 2
    block = np.minimum(middles * count // sizes.sum(), count - 1)
    used = sizes > 0
    block[used] = np.unique(block[used], return_inverse=True)[1]
    return block.astype(np.intp)


def _stable_order(labels: np.ndarray) -> Ints:
    # NumPy radix-sorts narrow integers, which is many times faster.
    return np.argsort(labels.astype(np.min_scalar_type(labels.max())), kind="stable")
