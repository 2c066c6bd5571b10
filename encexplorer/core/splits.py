"""Training and validation rows for a model, honouring classes, groups and times."""

from dataclasses import dataclass, replace

import numpy as np

from encexplorer.core.arrays import Ints
from encexplorer.core.folds import make_folds
from encexplorer.core.observations import Observations


@dataclass(frozen=True, eq=False)
class Split:
    """Row positions. Ours ascend; a user's stay in the order given."""

    train: Ints
    valid: Ints

    def within(self, rows: Ints) -> "Split":
        """The same split of the table that holds only `rows`, which ascend."""
        return Split(*(rows.searchsorted(p[np.isin(p, rows)]) for p in (self.train, self.valid)))


def sample_rows(observations: Observations, most: int) -> Ints:
    """About `most` random rows: whole groups, or else each class in its proportion."""
    generator = np.random.default_rng([observations.seed, 7])
    if observations.groups is not None:
        sizes = np.bincount(observations.groups)
        order = generator.permutation(len(sizes))
        rows_before = np.cumsum(sizes[order]) - sizes[order]
        return np.flatnonzero(np.isin(observations.groups, order[rows_before < most]))
    order, target = generator.permutation(observations.size), observations.known_target
    if (strata := target.strata) is not None:
        order = order[np.argsort(strata[order], kind="stable")]
    return np.sort(
        order[np.linspace(0, observations.size - 1, min(most, observations.size)).astype(int)]
    )


def deal_splits(observations: Observations, count: int, repeat: int = 0) -> list[Split]:
    """With times, each is scored on later rows than it trains on. A side may be empty."""
    # A stream of its own, so that no inner fold or other seed's repeat mirrors these folds.
    seed = int(np.random.SeedSequence([observations.seed, repeat]).generate_state(1)[0])
    fold = make_folds(
        replace(observations, times=None, timeline=None, seed=seed), count, shuffle=True
    ).of_row
    if observations.times is None:
        return [Split(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]
    block = make_folds(replace(observations, groups=None), count + 1, shuffle=False).of_row
    splits = []
    for k in range(int(block.max())):
        train, valid = block <= k, block == k + 1
        if (groups := observations.groups) is not None:
            # Groups may span all times, so some are withheld from the past to be scored on.
            train &= ~np.isin(groups, groups[valid & (fold == k)])
            valid &= ~np.isin(groups, groups[train])
        later = np.flatnonzero(valid)
        splits.append(Split(observations.known_in_time(np.flatnonzero(train), later), later))
    return splits
