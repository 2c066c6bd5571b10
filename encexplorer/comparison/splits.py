"""The outer folds, which every contender shares: ours, or the user's own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from encexplorer.comparison.metrics import Metric, counted_targets, lack_in
from encexplorer.core.arrays import Ints
from encexplorer.core.folds import holders_of_classes
from encexplorer.core.observations import Observations
from encexplorer.core.splits import Split, deal_splits
from encexplorer.errors import EncexplorerError, listing

GIVEN = "given"  # the kind of a user's own splits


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
    return "plain" if observations.known_target.strata is None else "stratified"


def make_splits(
    observations: Observations, metric: Metric, folds: int = 5, repeats: int = 1
) -> Splits:
    """Splits that depend only on the observations and their seed. At least two, or an error."""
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

    dealt = [
        s for repeat in range(repeats) for s in deal_splits(observations, min(folds, most), repeat)
    ]
    if len(dealt) < min(folds, most) * repeats:
        notices.append(
            f"There are {len(dealt)} folds instead of {min(folds, most)}, because rows with the "
            "same time stay together."
        )
    usable = _usable(observations, dealt, metric, 2, notices)
    return Splits(
        usable, kind_of_folds(observations), len(dealt) // repeats, repeats, tuple(notices)
    )


def read_cv(cv: Any, X: Any, y: Any, groups: Any, has_classes: bool) -> tuple[Split, ...]:
    """The splits that scikit-learn would make of `cv`, drawn once for all contenders."""
    try:
        splitter, rows = check_cv(cv, np.asarray(y), classifier=has_classes), np.arange(len(y))
        pairs = splitter.split(X, y, None if groups is None else np.asarray(groups))
        splits = tuple(Split(rows[np.asarray(a)], rows[np.asarray(b)]) for a, b in pairs)
        if not splits or any(s.train.ndim != 1 or s.valid.ndim != 1 for s in splits):
            raise ValueError("it holds no pairs of row lists")
    except (ValueError, TypeError, IndexError) as error:
        raise EncexplorerError(
            f"cv cannot split the table ({str(error).rstrip('.')[:200]}). Pass a number of folds, "
            "a scikit-learn splitter, with groups= if it needs them, or a list of (training rows, "
            "validation rows) by position."
        ) from error
    return splits


def given_splits(observations: Observations, metric: Metric, given: Sequence[Split]) -> Splits:
    """The user's splits as they are, with notices on what they may hide."""
    notices: list[str] = []
    known = [_known_in_time(observations, split) for split in given]
    if left_out := max(len(a.train) - len(b.train) for a, b in zip(given, known, strict=True)):
        notices.append(
            f"Each of your splits trains without the rows, up to {left_out:,}, whose outcome was "
            "not yet known when its validation rows began."
        )
    usable = _usable(observations, known, metric, 1, notices)
    notices += _shared_knowledge(observations, usable) + _assumptions(usable)
    return Splits(usable, GIVEN, len(given), 1, tuple(notices))


def _known_in_time(observations: Observations, split: Split) -> Split:
    """A split that is not forward has no start. It stays as it is, and gets a notice."""
    if observations.times is None or not is_forward(observations.times, split):
        return split
    return Split(observations.known_in_time(split.train, split.valid), split.valid)


def is_forward(times: Ints, split: Split) -> bool:
    """Whether no training row is later than a validation row."""
    earlier, later = times[split.train], times[split.valid]
    return not (len(earlier) and len(later) and earlier.max() > later.min())


def _usable(
    observations: Observations,
    splits: Sequence[Split],
    metric: Metric,
    fewest: int,
    notices: list[str],
) -> tuple[Split, ...]:
    """Those that can be scored. What became of the others is added to `notices`."""
    obstacles = [_obstacle(observations, split, metric) for split in splits]
    usable = tuple(split for split, found in zip(splits, obstacles, strict=True) if not found)
    reasons = "; ".join(dict.fromkeys(filter(None, obstacles)))
    if len(usable) < fewest:
        raise EncexplorerError(
            f"A comparison needs {'two folds' if fewest > 1 else 'a fold'} that can be scored, "
            f"and this table gives {len(usable)}{f' ({reasons})' if reasons else ''}. "
            f"{_advice(observations)}"
        )
    if reasons:
        notices.append(
            f"Only {len(usable)} of {len(splits)} folds are scored, the same for every contender. "
            f"In the rest, {reasons}."
        )
    notices += _absent_classes(observations, usable, metric)
    return usable


def _shared_knowledge(observations: Observations, splits: Sequence[Split]) -> list[str]:
    groups, times = observations.groups, observations.times
    if any(np.isin(s.valid, s.train).any() for s in splits):
        fault = "score rows that they also train on"
    elif groups is not None and any(
        np.isin(groups[s.valid], groups[s.train]).any() for s in splits
    ):
        fault = "put rows of one group on both sides"
    elif times is not None and not all(is_forward(times, split) for split in splits):
        fault = "train on rows that are later than some which they score"
    else:
        return []
    return [f"Your splits {fault}, so the scores may be too good."]


def _assumptions(splits: Sequence[Split]) -> list[str]:
    """Where the splits depart from what the interval was derived for."""
    if len(splits) == 1:
        return ["One split gives no interval, so no contender can be shown to be behind."]
    notices = []
    sizes = np.array([(len(split.train), len(split.valid)) for split in splits])
    for side, low, high in zip(("training", "validation"), sizes.min(0), sizes.max(0), strict=True):
        if high > 1.25 * low + 1:
            notices.append(
                f"The splits are uneven, with {low:,} to {high:,} {side} rows. Each counts equally "
                "in the mean. The interval assumes that their scores are equally noisy and uses "
                "their average ratio of validation to training rows, so take it as a rough guide."
            )
    if (times_scored := np.bincount(np.concatenate([s.valid for s in splits])).max()) > 1:
        notices.append(
            f"The splits overlap: a row is scored up to {times_scored:,} times. The interval "
            "allows for that if they were drawn at random, as by ShuffleSplit or RepeatedKFold. "
            "It is too narrow if they are near copies of each other."
        )
    return notices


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
    if observations.known_target.is_rate:
        count = int(np.count_nonzero(counted_targets(observations)))
        bounds.append((count, f"the target is above 0 in only {count:,} of its rows"))
    if classes and observations.groups is not None and observations.times is None:
        holders = holders_of_classes(observations)
        rarest = int(np.where(holders > 0, holders, np.inf).argmin())
        why = f"only {holders[rarest]:,} of its groups hold a row of {classes[rarest]!r}"
        if len(classes) == 2 and holders[rarest] > 1:
            bounds.append((int(holders[rarest]), why))
    return min(bounds)


def _obstacle(observations: Observations, split: Split, metric: Metric) -> str | None:
    if not len(split.train) and observations.timeline and observations.timeline.is_delayed:
        return "no outcome is known when the validation rows begin, given known_at and lag"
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
