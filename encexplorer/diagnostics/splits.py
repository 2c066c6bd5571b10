"""Two samples to compare: training rows against a test table, or against some of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.caching import cached_property
from encexplorer.core.columns import ColumnCache
from encexplorer.core.counted import row_codes
from encexplorer.core.levels import Levels, factorize, key_array
from encexplorer.core.observations import read_weights
from encexplorer.core.target import Target
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.null_distribution import Outcome
from encexplorer.diagnostics.periods import Periods
from encexplorer.diagnostics.views import (
    measured_columns,
    target_classes,
)
from encexplorer.errors import EncexplorerError, listing
from encexplorer.sources import Source

TEST_SHARE = 0.25
_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class TrainTest:
    """Arrays here hold the training side, then the test side. ``sides`` says which is which."""

    dataset: Dataset
    test_name: str  # as a sentence names the test side
    train_rows: Ints
    test_rows: Ints | None  # None for the dataset's test table
    sides: Outcome
    by: str | None = None  # the column that made the split, which differs by construction
    notices: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    train_groups: Ints | None = None  # where only the training side says which rows belong together

    def without(self, dropped: tuple[str, ...]) -> "TrainTest":
        return replace(self, dropped=dropped)

    @property
    def columns(self) -> list[str]:
        test = self.dataset.test if self.test_rows is None else self.dataset.frame
        measured = (name for name in measured_columns(self.dataset) if name not in self.dropped)
        return [name for name in measured if test is not None and name in test]

    @property
    def features(self) -> list[str]:
        return [name for name in self.dataset.X.columns if name not in (self.by, *self.dropped)]

    def tables(self, own: ColumnCache, names: Sequence[str]) -> tuple[ColumnCache, ColumnCache]:
        """The two sides' rows, for an encoding that reads these columns of the dataset's `own`."""
        if self.test_rows is not None:
            return own.take(self.train_rows), own.take(self.test_rows)
        test = self.dataset.test
        if test is None or not all(name in test for name in names):
            raise EncexplorerError(f"The test table lacks one of {listing(names)}.")
        return own, ColumnCache(test)

    def values(self, name: str) -> Levels | Floats:
        """A column's numbers, or else its levels, on both sides."""
        return self.numbers(name) if self.dataset.roles[name] == "numeric" else self.levels(name)

    def computed(self, source: Source, as_numbers: bool) -> Levels | Floats:
        """The same for a fitted source."""
        sides = self.tables(self.dataset.levels, source.columns)
        if as_numbers:
            return np.concatenate([source.numbers(side) for side in sides])
        return _joined(*map(source.levels, sides))

    def levels(self, name: str) -> Levels:
        if self.test_rows is None:
            return _joined(self.dataset.column(name), self.dataset.test_column(name))
        return self.dataset.column(name).take(np.concatenate([self.train_rows, self.test_rows]))

    def numbers(self, name: str) -> Floats:
        own = self.dataset.numbers(name)
        if self.test_rows is None:
            return np.concatenate([own, self.dataset.numbers(name, test=True)])
        return own[np.concatenate([self.train_rows, self.test_rows])]

    @cached_property
    def labelled(self) -> tuple[Ints, Target] | None:
        """The places of the rows that have a target, and that target; None if no test row has."""
        own, size = self.dataset.target, len(self.train_rows)
        if self.test_rows is not None:
            both = np.concatenate([self.train_rows, self.test_rows])
            return np.arange(len(both)), own.take(both)
        if self.dataset.test_labels is None:
            return None
        rows, target = self.dataset.test_labels
        joined = replace(own, values=np.concatenate([own.values, target.values]))
        if own.exposure is not None and target.exposure is not None:
            joined = replace(joined, exposure=np.concatenate([own.exposure, target.exposure]))
        return np.concatenate([np.arange(size), size + rows]), joined


def weights_of_test(dataset: Dataset, rows: Ints | slice = _ALL) -> Floats | None:
    """None if the test table has no column of weights."""
    if dataset.test is None or dataset.setup.weight not in dataset.test:
        return None
    try:
        return read_weights(dataset.test[dataset.setup.weight].iloc[rows])
    except EncexplorerError as error:
        raise EncexplorerError(f"Test table: {error}") from None


def against_test(dataset: Dataset) -> TrainTest:
    test, outcome = dataset.required_test, target_classes(dataset).outcome
    size, weights, counted, notices = len(dataset.frame), outcome.weights, outcome.counted, []
    theirs = weights_of_test(dataset)
    if dataset.setup.expand and theirs is not None:  # Only the training rows were expanded.
        weights, counted = np.ones(size), True
    if weights is not None:
        if theirs is None:
            theirs = np.ones(len(test))
            notices.append("Drift compares weighted training rows with unweighted test rows.")
        weights, counted = np.concatenate([weights, theirs]), counted and not (theirs % 1).any()
    groups = None if outcome.groups is None else _groups_of_both(dataset, test, outcome.groups)
    if groups is None and outcome.groups is not None:
        notices.append(
            "The test table does not say which of its rows belong together. Each column's drift "
            "takes them to come in groups like the training rows', but the checks of whole rows "
            "may overstate. Add the group column to both tables."
        )
    sides = Outcome(np.repeat([0, 1], [size, len(test)]), 2, weights, groups, counted, outcome.seed)
    split = TrainTest(dataset, "the test table", np.arange(size), None, sides, None, (*notices,))
    return replace(split, train_groups=outcome.groups) if groups is None else split


def by_time(dataset: Dataset, periods: Periods, first: int | None = None) -> TrainTest:
    """The periods from ``first`` on are the test side; by default about a quarter of the rows."""
    first = first or periods.first_after(1 - TEST_SHARE, dataset.observations.weights)
    earlier, later = (periods.codes >= 0) & (periods.codes < first), periods.codes >= first
    name = f"the rows from {periods.names[first].split(' to ')[0]} on"
    return replace(of_own_rows(dataset, name, earlier, later), by=periods.column)


def by_group(dataset: Dataset) -> TrainTest:
    groups = dataset.observations.groups
    if groups is None or not groups.max():
        raise EncexplorerError("A split by group needs a group column with at least two groups.")
    held = _random_part(int(groups.max()) + 1, dataset.observations.seed)[groups]
    return of_own_rows(dataset, "a random quarter of the groups", ~held, held)


def at_random(dataset: Dataset) -> TrainTest:
    outcome, name = target_classes(dataset).outcome, "a random quarter of the rows"
    if outcome.counted and outcome.weights is not None:  # Deal the rows that each count stands for.
        everyone = np.ones(len(dataset.frame), dtype=bool)
        split = of_own_rows(dataset, name, everyone, everyone)
        generator = np.random.default_rng([outcome.seed, 0x5B1])
        held = generator.binomial(outcome.weights.astype(np.int64), TEST_SHARE)
        weights = np.concatenate([outcome.weights - held, held])
        return replace(split, sides=replace(split.sides, weights=weights, groups=None))
    held = _random_part(len(dataset.frame), outcome.seed)
    split = of_own_rows(dataset, name, ~held, held)
    return replace(split, sides=replace(split.sides, groups=None))  # Rows were dealt one by one.


def _random_part(count: int, seed: int) -> np.ndarray:
    return np.random.default_rng([seed, 0x5B1]).permutation(count) < max(count * TEST_SHARE, 1)


def of_own_rows(dataset: Dataset, name: str, train: np.ndarray, test: np.ndarray) -> TrainTest:
    rows = np.flatnonzero(train), np.flatnonzero(test)
    both = target_classes(dataset).outcome.take(np.concatenate(rows))
    sides = replace(both, classes=np.repeat([0, 1], list(map(len, rows))), width=2)
    return TrainTest(dataset, name, *rows, sides)


def _joined(train: Levels, test: Levels) -> Levels:
    position = dict(zip(train.keys, range(len(train.keys)), strict=True))
    shared = np.array([position.setdefault(key, len(position)) for key in test.keys], np.intp)
    return Levels(np.concatenate([train.codes, shared[test.codes]]), key_array(position))


def _groups_of_both(dataset: Dataset, test: pd.DataFrame, groups: Ints) -> Ints | None:
    """From the group column, or else from the columns that between them tell the groups apart."""
    size, count = len(groups), int(groups.max()) + 1
    if dataset.setup.group in test:
        names = [dataset.setup.group]
    else:
        example = np.empty(count, dtype=np.intp)
        example[groups] = np.arange(size)
        peer = example[groups]
        shared = (name for name in dataset.roles if name in test)
        names = [n for n in shared if ((codes := dataset.levels[n].codes) == codes[peer]).all()]
    columns = (_joined(dataset.levels[name], factorize(test[name])).codes for name in names if name)
    both = row_codes(columns, size + len(test))
    return both if len(np.unique(both[:size])) >= 0.9 * count else None
