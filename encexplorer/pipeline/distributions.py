"""How a column was distributed in training: what a saved pipeline keeps for later drift checks.

A distribution holds counts, and little else. Numbers leave a few quantiles. Labels that no
codebook holds leave a checksum. The target is summed only over levels with many rows.
"""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.levels import Key, Keys, Levels, key_array
from encexplorer.core.observations import Observations
from encexplorer.core.text import key_text

Form: TypeAlias = Literal["levels", "numbers", "dates"]

BINS = 10
FEWEST_RATED_ROWS = 20
MOST_CHECKSUMS = 2**14  # Beyond this many labels, they share checksums.
ALL_CHECKSUMS = 2**32
_MOST_SORTED = 2**16
_BLOCK = 2**16  # rows that stay in the processor's cache while every cut is counted


@dataclass(frozen=True)
class Intervals:
    """Numbers as bins: the intervals ``(low, high]`` between ``cuts``, then each of ``points``
    alone, then missing."""

    cuts: tuple[float, ...] = ()
    points: tuple[float, ...] = ()

    @classmethod
    def of(cls, values: Floats, bins: int = BINS, special: Iterable[float] = ()) -> "Intervals":
        """Bins of about equal size. A value that fills several, such as 0 in a column of debts,
        gets one to itself, as does each special code."""
        special = tuple(dict.fromkeys(map(float, special)))
        ordered = np.sort(values[np.isfinite(values) & ~np.isin(values, special)])
        steps = np.diff(ordered, prepend=-np.inf)
        cuts = ordered[steps > 0]
        if len(cuts) <= bins:
            # A value that came once may be a measurement, which no later row will repeat.
            points = np.unique(ordered[steps == 0])
        else:
            cuts, repeats = np.unique(_quantiles(ordered, bins), return_counts=True)
            points = cuts[repeats > 1]
            rest = ordered[~np.isin(ordered, points)]
            if len(rest) < len(ordered) / 2:  # The few other values would all share a bin.
                cuts = np.union1d(points, _quantiles(rest, max(bins // 2, 2)))
        return cls(tuple(cuts.tolist()), (*points.tolist(), *special))

    def __len__(self) -> int:
        return len(self.cuts) + len(self.points) + 2

    def codes(self, values: Floats) -> Ints:
        """Infinities count as missing."""
        codes = np.empty(len(values), dtype=np.intp)
        for start in range(0, len(values), _BLOCK):
            block = values[start : start + _BLOCK]
            found = np.zeros(len(block), dtype=np.min_scalar_type(len(self)))
            for cut in self.cuts:  # For a few cuts, several times quicker than a binary search.
                found += (block > cut + slack(cut)).view(np.uint8)
            for code, point in enumerate(self.points, len(self.cuts) + 1):
                own = (block >= point - slack(point)) & (block <= point + slack(point))
                found += (code - found) * own
            found += (len(self) - 1 - found) * ~np.isfinite(block)
            codes[start : start + _BLOCK] = found
        return codes


def _quantiles(ordered: Floats, bins: int) -> Floats:
    return ordered[np.ceil(np.arange(1, bins) * len(ordered) / bins).astype(int) - 1]


def slack(value: float) -> float:
    """A fraction that was stored in single precision is still the same value."""
    return 0.0 if value % 1 == 0 else min(abs(value) * 1e-7, 1e-4)


def intervals_for_drift(values: Floats) -> Intervals:
    """Cut on at most 65,536 evenly spread rows, so that a long column is never sorted."""
    if len(values) > _MOST_SORTED:
        spread = values[_evenly_spread(len(values))]
        nearly_blank = np.isfinite(spread).sum() < _MOST_SORTED // 100
        values = values if nearly_blank else spread
    return Intervals.of(values)


@lru_cache(maxsize=2)
def _evenly_spread(rows: int) -> Ints:
    # Steps of the golden ratio: a fixed stride could meet the same hour of every day.
    return np.sort((np.arange(_MOST_SORTED) * 0.6180339887498949 % 1 * rows).astype(np.intp))


@dataclass(frozen=True, eq=False)
class Distribution:
    """``counts`` is the training weight of each of ``keys``, or of each bin of ``intervals``.

    ``sums`` has a row for each position in ``rated``: the weight of each class, or for a number
    the weighted sums of the target and of its square.
    """

    form: Form
    counts: Floats
    keys: Keys | None = None
    intervals: Intervals | None = None
    checksums: int = 0  # If not 0, the keys are checksums below this number, and not labels.
    rare_share: float = 0.0  # The share of new rows that can be expected to be unseen.
    row_weight: float = 1.0  # The weight that is worth one row of evidence.
    group_size: float = 1.0  # How many rows of one group are worth one independent row.
    rated: Ints | None = None
    sums: Floats | None = None

    @classmethod
    def of_levels(
        cls, levels: Levels, observations: Observations, keep_labels: bool = True
    ) -> "Distribution":
        """Pass ``keep_labels=False`` for a column whose labels are in no codebook."""
        checksums = 0
        if not keep_labels:
            checksums = ALL_CHECKSUMS if len(levels.keys) <= MOST_CHECKSUMS else MOST_CHECKSUMS
        blank = cls("levels", np.empty(0), checksums=checksums)
        levels = blank.as_stored(levels)
        found = _counted(replace(blank, keys=levels.keys), levels.codes, observations)
        return replace(found, rare_share=_rare_share(levels, found.counts, observations))

    @classmethod
    def of_numbers(cls, values: Floats, observations: Observations) -> "Distribution":
        """``values`` are floats, with NaN where they are missing."""
        intervals = intervals_for_drift(values)
        blank = cls("numbers", np.empty(0), intervals=intervals)
        return _counted(blank, intervals.codes(values), observations)

    @classmethod
    def of_dates(cls, missing: np.ndarray, observations: Observations) -> "Distribution":
        """Later rows have later dates, so only whether a date is there is worth comparing."""
        blank = cls("dates", np.empty(0), intervals=Intervals())
        return _counted(blank, missing.astype(np.intp), observations)

    @classmethod
    def from_sums(
        cls,
        bins: Keys | Intervals,
        rows: Floats,
        weights: Floats | None = None,
        sums: Floats | None = None,
        row_weight: float = 1.0,
    ) -> "Distribution":
        """From a GROUP BY: each level's or bin's rows, and if there are any, its weight and its
        ``sums`` of the target. ``row_weight`` is sum(weight²) ÷ sum(weight) over the table."""
        counts = np.asarray(rows if weights is None else weights, dtype=float)
        if isinstance(bins, Intervals):
            found = cls("numbers", counts, intervals=bins, row_weight=row_weight)
        else:
            rare = float(counts[np.asarray(rows) == 1].sum() / counts.sum())
            found = cls("levels", counts, bins, rare_share=rare, row_weight=row_weight)
        if sums is None:
            return found
        rated = np.flatnonzero(np.asarray(rows) >= FEWEST_RATED_ROWS)
        return replace(found, rated=rated, sums=np.asarray(sums, dtype=float)[rated])

    def as_stored(self, levels: Levels) -> Levels:
        """Some rows' levels, under the kind of key that this distribution holds."""
        if not self.checksums:
            return levels

        def checksum(key: Any) -> str | None:
            if key is None:
                return None
            text = key_text(key).encode(errors="surrogatepass")
            return f"#{zlib.crc32(text) % self.checksums:x}"

        return levels.relabel(checksum)

    @cached_property
    def positions(self) -> Mapping[Key, int]:
        return {} if self.keys is None else {key: at for at, key in enumerate(self.keys)}

    @cached_property
    def missing_share(self) -> float:
        blank = self.counts[-1] if self.keys is None else self.counts[pd.isna(self.keys)].sum()
        return float(blank / self.counts.sum())

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"form": self.form, "counts": _plain(self.counts)}
        if self.keys is not None:
            data["levels"] = [list(key) if isinstance(key, tuple) else key for key in self.keys]
        if self.intervals is not None:
            data |= {"cuts": list(self.intervals.cuts), "points": list(self.intervals.points)}
        if self.rated is not None and self.sums is not None:
            data |= {"rated": self.rated.tolist(), "sums": _plain(self.sums)}
        return data | {name: getattr(self, name) for name in _SCALARS}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Distribution":
        """Raises ValueError, KeyError or TypeError unless the parts fit together."""
        found = cls(data["form"], np.array(data["counts"], float), **{n: data[n] for n in _SCALARS})
        if found.form == "levels":
            keys = (tuple(key) if isinstance(key, list) else key for key in data["levels"])
            found = replace(found, keys=key_array(keys))
        else:
            cuts, points = (tuple(map(float, data[name])) for name in ("cuts", "points"))
            found = replace(found, intervals=Intervals(cuts, points))
        if "rated" in data:
            rated, sums = np.array(data["rated"], np.intp), np.array(data["sums"], float)
            found = replace(found, rated=rated, sums=sums if len(rated) else np.empty((0, 2)))
        if not found._is_whole():
            raise ValueError("a column's training distribution does not add up")
        return found

    def _is_whole(self) -> bool:
        if self.intervals is not None:
            size, cuts = len(self.intervals), self.intervals.cuts
            finite = np.isfinite([*cuts, *self.intervals.points]).all()
            named = bool(finite and (np.diff(cuts) > 0).all())
        else:
            keys: Any = [] if self.keys is None else self.keys
            labels = (part for key in keys for part in (key if type(key) is tuple else [key]))
            size = len(keys)
            named = all(x is None or type(x) is str for x in labels) and len(set(keys)) == size
        summed = (
            self.rated is None
            or self.sums is None
            or (
                self.sums.shape[:-1] == self.rated.shape
                and np.isfinite(self.sums).all()
                and ((self.rated >= 0) & (self.rated < size)).all()
            )
        )
        return bool(
            self.form in get_args(Form)
            and named
            and summed
            and self.counts.shape == (size,)
            and (self.counts >= 0).all()
            and 0 < self.counts.sum() < np.inf
            and type(self.checksums) is int
            and 0 <= self.checksums <= ALL_CHECKSUMS
            and 0 <= self.rare_share <= 1
            and 0 < self.row_weight < np.inf
            and 1 <= self.group_size < np.inf
        )


_SCALARS = ("checksums", "rare_share", "row_weight", "group_size")


def _plain(values: Floats) -> list[Any]:
    whole = not (values % 1).any() and (np.abs(values) < 2**53).all()
    return (values.astype(np.int64) if whole else values).tolist()


def target_sums(codes: Ints, size: int, observations: Observations) -> Floats:
    """Levels × classes, or for a number levels × (sum, sum of squares). Rows are weighted."""
    target, weights = observations.known_target, observations.weights
    if target.task != "regression":
        width = len(target.classes)
        cells = codes * width
        cells += target.values
        return np.bincount(cells, weights, size * width).reshape(size, width).astype(float)

    def powers() -> tuple[Floats, Floats]:
        first = target.values if weights is None else weights * target.values
        return first, first * target.values

    shared = observations.once("powers of the target", powers)
    return np.column_stack([np.bincount(codes, power, size) for power in shared])


def _counted(blank: Distribution, codes: Ints, observations: Observations) -> Distribution:
    size = len(blank.intervals) if blank.intervals is not None else len(blank.keys)  # type: ignore[arg-type]
    target, weights = observations.target, observations.weights
    # Where most levels are too small to be rated, a table of every class would be mostly waste.
    sums = None
    if target is not None and size * len(target.classes) <= max(len(codes), 2**16):
        sums = target_sums(codes, size, observations)
    by_class = sums is not None and target is not None and target.task != "regression"
    counts = sums.sum(axis=1) if by_class else np.bincount(codes, weights, size).astype(float)  # type: ignore[union-attr]
    found = replace(blank, counts=counts)
    if weights is not None:
        found = replace(found, row_weight=float((weights / weights.sum()) @ weights))
    if observations.groups is not None:
        found = replace(found, group_size=_group_size(codes, size, observations.groups))
    if target is None:
        return found
    rows = counts if weights is None else np.bincount(codes, weights > 0, size)
    rated = np.flatnonzero(rows >= FEWEST_RATED_ROWS)
    if sums is None:
        place = np.full(size, len(rated))
        place[rated] = np.arange(len(rated))
        sums = target_sums(place[codes], len(rated) + 1, observations)[:-1]
    else:
        sums = sums[rated]
    if not np.isfinite(sums).all():  # The squares of a huge target overflow.
        return found
    return replace(found, rated=rated, sums=sums)


def _rare_share(levels: Levels, counts: Floats, observations: Observations) -> float:
    """Good and Turing's estimate: the share of rows whose level no other row, or group, has."""
    size, holders = len(counts), counts
    if observations.groups is not None:
        pairs = pd.unique(observations.groups * size + levels.codes)
        holders = np.bincount(pairs % size, minlength=size)
    elif observations.weights is not None:
        holders = np.bincount(levels.codes, observations.weights > 0, size)
    return min(float(counts[holders == 1].sum() / counts.sum()), 1.0)


def _group_size(codes: Ints, size: int, groups: Ints) -> float:
    """Rao and Scott's design effect: how much more the groups differ than single rows would."""
    shares = np.bincount(codes, minlength=size) / len(codes)
    cells, pairs = pd.factorize(groups * size + codes)
    sizes = np.bincount(groups).astype(float)
    spread = (np.bincount(cells) ** 2 / shares[pairs % size]).sum() - sizes @ sizes
    return max(float(spread / len(codes) / max(np.count_nonzero(shares) - 1, 1)), 1.0)
