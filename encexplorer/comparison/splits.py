"""The outer folds, which every contender shares: stratified, plain, group or forward in time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from encexplorer.comparison.metrics import Metric, counted_targets, lack_in
from encexplorer.core.arrays import Ints
from encexplorer.core.folds import make_folds
from encexplorer.core.observations import Observations
from encexplorer.errors import EncexplorerError, listing


@dataclass(frozen=True, eq=False)
class Split:
    """Row positions, in ascending order."""

    train: Ints
    valid: Ints


@dataclass(frozen=True, eq=False)
class Splits:
    """Every split can be trained on and scored. `notices` say how that changed the request."""

    splits: tuple[Split, ...]
    kind: str
    folds: int  # of one repeat, scored or not
    repeats: int
    notices: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.splits)

    def __getitem__(self, position: int) -> Split:
        return self.splits[position]

    def __iter__(self) -> Iterator[Split]:
        return iter(self.splits)

    @property
    def held_out_ratio(self) -> float:
        """Validation rows for each training row, which `intervals` needs."""
        return float(np.mean([len(split.valid) / len(split.train) for split in self]))


def kind_of_folds(observations: Observations) -> str:
    if observations.times is not None:
        return "forward" if observations.groups is None else "forward group"
    if observations.groups is not None:
        return "group"
    return "stratified" if observations.known_target.classes else "plain"


def make_splits(
    observations: Observations, metric: Metric, folds: int = 5, repeats: int = 1
) -> Splits:
    """Splits that depend only on the sample and its seed. At least two, or an error."""
    notices = []
    if repeats > 1 and observations.times is not None:
        repeats = 1
        notices.append("Forward folds are the same each time, so they are not repeated.")
    most, why = _most_folds(observations, metric)
    if most < 2:
        raise EncexplorerError(
            f"The table cannot be cross-validated: {why}. {_advice(observations)}"
        )
    if most < folds:
        notices.append(f"There are {most} folds instead of {folds}, because {why}.")

    dealt = [s for repeat in range(repeats) for s in _deal(observations, min(folds, most), repeat)]
    if len(dealt) < min(folds, most) * repeats:
        notices.append(
            f"There are {len(dealt)} folds instead of {min(folds, most)}, because rows with the "
            "same time stay together."
        )
    obstacles = [_obstacle(observations, split, metric) for split in dealt]
    usable = tuple(split for split, found in zip(dealt, obstacles, strict=True) if not found)
    reasons = "; ".join(dict.fromkeys(filter(None, obstacles)))
    if len(usable) < 2:
        raise EncexplorerError(
            f"A comparison needs two folds that can be scored, and this table gives {len(usable)}"
            f"{f' ({reasons})' if reasons else ''}. {_advice(observations)}"
        )
    if reasons:
        notices.append(
            f"Only {len(usable)} of {len(dealt)} folds are scored, the same for every contender. "
            f"In the rest, {reasons}."
        )
    notices += _absent_classes(observations, usable, metric)
    return Splits(
        usable, kind_of_folds(observations), len(dealt) // repeats, repeats, tuple(notices)
    )


def sample_rows(observations: Observations, most: int) -> Ints:
    """About `most` random rows: whole groups, or else each class in its proportion."""
    generator = np.random.default_rng([observations.seed, 7])
    if observations.groups is not None:
        sizes = np.bincount(observations.groups)
        order = generator.permutation(len(sizes))
        rows_before = np.cumsum(sizes[order]) - sizes[order]
        return np.flatnonzero(np.isin(observations.groups, order[rows_before < most]))
    order, target = generator.permutation(observations.size), observations.known_target
    if target.classes:
        order = order[np.argsort(target.values[order], kind="stable")]
    return np.sort(
        order[np.linspace(0, observations.size - 1, min(most, observations.size)).astype(int)]
    )


def _deal(observations: Observations, count: int, repeat: int) -> list[Split]:
    # A stream of its own, so that no inner fold or other seed's repeat mirrors these folds.
    seed = int(np.random.SeedSequence([observations.seed, repeat]).generate_state(1)[0])
    fold = make_folds(replace(observations, times=None, seed=seed), count, shuffle=True).of_row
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
        splits.append(Split(np.flatnonzero(train), np.flatnonzero(valid)))
    return splits


def _most_folds(observations: Observations, metric: Metric) -> tuple[int, str]:
    bounds = [(observations.size // 2, f"it has only {observations.size:,} rows")]
    if observations.groups is not None:
        count = len(np.unique(observations.groups))
        bounds.append((count, f"it has only {count:,} group{'s' * (count > 1)}"))
    if observations.times is not None:
        count = len(np.unique(observations.times))
        bounds.append((count - 1, f"it has only {count:,} distinct time{'s' * (count > 1)}"))
    if (classes := observations.known_target.classes) and metric.needs_variety:
        sizes = np.bincount(counted_targets(observations), minlength=len(classes))
        second = np.argsort(-sizes, kind="stable")[1]
        rows = f"{sizes[second]:,} row{'s' * int(sizes[second] != 1)}"
        why = f"{metric.title} needs two classes in each fold and {classes[second]!r} has {rows}"
        bounds.append((int(sizes[second]), why))
    return min(bounds)


def _obstacle(observations: Observations, split: Split, metric: Metric) -> str | None:
    if lack := lack_in(observations.take(split.train), needs_variety=True):
        return f"nothing can be learnt from the training rows, as {lack}"
    if lack := metric.obstacle(observations.take(split.valid)):
        return f"{metric.title} is undefined on the validation rows, as {lack}"
    return None


def _absent_classes(
    observations: Observations, splits: tuple[Split, ...], metric: Metric
) -> list[str]:
    if observations.known_target.task != "multiclass":
        return []
    classes = np.array(observations.known_target.classes)

    def absent(parts: list[Ints]) -> list[str]:
        sizes = [
            np.bincount(counted_targets(observations.take(p)), None, len(classes)) for p in parts
        ]
        return list(classes[np.min(sizes, axis=0) == 0])

    notices = []
    if metric.needs_variety and (names := absent([split.valid for split in splits])):
        notices.append(
            f"Some folds have no validation row of {listing(names)}. There, {metric.title} is "
            "the mean over the other classes."
        )
    if names := absent([split.train for split in splits]):
        notices.append(
            f"Some folds have no training row of {listing(names)}, which no contender can then "
            "predict."
        )
    return notices


def _advice(observations: Observations) -> str:
    ways = ["Add rows"]
    ways += ["do without the time column"] * (observations.times is not None)
    ways += ["do without the group column"] * (observations.groups is not None)
    return f"{', '.join(ways)}, or choose another target or metric."
