"""Counts by level, which add up across chunks and engines. Drift is judged from two of them.

A saved pipeline keeps one for each source that `check` watches, so they say little of any row.
Numbers leave a few quantiles. Labels that no codebook holds leave a checksum. The target is summed
only over levels with many rows.
"""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Bools, Floats, Ints
from encexplorer.core.caching import cached_property
from encexplorer.core.intervals import Intervals, intervals_for_drift
from encexplorer.core.levels import Key, Keys, Levels
from encexplorer.core.observations import Observations
from encexplorer.core.statistics import rate_sums
from encexplorer.core.text import key_text
from encexplorer.pipeline.json_values import read_keys, write_keys

Form: TypeAlias = Literal["levels", "numbers", "dates"]

FEWEST_RATED_ROWS = 20
MOST_CHECKSUMS = 2**14  # Beyond this many labels, they share checksums.
ALL_CHECKSUMS = 2**32
_SCALARS = ("checksums", "rare_share", "row_weight", "group_size")


@dataclass(frozen=True, eq=False)
class Clusters:
    """How rows lie in their groups. A cell is the rows that one group has in one level."""

    cells: Floats  # for each level, how many there are
    squares: Floats  # for each level, the sum of their squared sizes
    group_squares: float  # the same for whole groups

    @classmethod
    def of(cls, codes: Ints, size: int, groups: Ints, rows: Floats | None) -> "Clusters":
        """``rows`` is how many each entry stands for, if not one."""
        cells, pairs = pd.factorize(groups * size + codes)
        own, whole = (np.bincount(unit, rows).astype(float) for unit in (cells, groups))
        levels = pairs % size
        return cls(
            np.bincount(levels, own > 0, size), np.bincount(levels, own**2, size), whole @ whole
        )

    def design_effect(self, rows: Floats) -> float:
        """How many rows are worth an independent one, given each level's rows.

        Rao and Scott's mean over the levels notices rare levels that belong to one group each.
        The estimate from Fleiss's kappa notices that large groups count for more.
        """
        total, used = rows.sum(), rows > 0
        if used.sum() < 2:
            return 1.0
        spread = (self.squares[used] / rows[used]).sum() - self.group_squares / total
        pairs, chance = self.group_squares - total, rows @ rows / total**2
        agreeing = self.squares.sum() - total
        by_kappa = 1 + (agreeing - chance * pairs) / (1 - chance) / total
        return float(max(spread / (used.sum() - 1), by_kappa, 1.0))


@dataclass(frozen=True, eq=False)
class Distribution:
    """``counts`` is the weight of each of ``keys``, or of each bin of ``intervals``.

    ``sums`` has a row for each position in ``rated``: the weight of each class, or for a number
    the weighted sums of the target and of its square. For a rate, they are its `rate_sums`.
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
        cls,
        levels: Levels,
        observations: Observations,
        keep_labels: bool = True,
        counted: bool = False,
    ) -> "Distribution":
        """Pass ``keep_labels=False`` for a column whose labels are in no codebook. In a
        ``counted`` table, each unit of weight is a row."""
        checksums = 0
        if not keep_labels:
            checksums = ALL_CHECKSUMS if len(levels.keys) <= MOST_CHECKSUMS else MOST_CHECKSUMS
        levels = _under_checksums(levels, checksums)
        found = _of_codes(levels.keys, levels.codes, observations, counted)
        return replace(found, checksums=checksums)

    @classmethod
    def of_numbers(
        cls, values: Floats, observations: Observations, counted: bool = False
    ) -> "Distribution":
        """``values`` are floats, with NaN where they are missing."""
        intervals = intervals_for_drift(values)
        return _of_codes(intervals, intervals.codes(values), observations, counted)

    @classmethod
    def of_dates(
        cls, missing: Bools, observations: Observations, counted: bool = False
    ) -> "Distribution":
        """Later rows have later dates, so only whether a date is there is worth comparing."""
        found = _of_codes(Intervals(), missing.astype(np.intp), observations, counted)
        return replace(found, form="dates")

    @classmethod
    def of_rates(cls, observations: Observations) -> "Distribution":
        """A count or an amount in one bin, since how its values spread depends on the exposures."""
        codes, target = np.zeros(observations.size, dtype=np.intp), observations.known_target
        found = _of_codes(Intervals(), codes, observations, False)
        if observations.groups is None or target.exposure is None:
            return found
        weights = 1.0 if observations.weights is None else observations.weights
        totals, exposure = weights * target.totals, weights * target.exposure
        residuals = totals - exposure * totals.sum() / exposure.sum()
        by_group = np.bincount(observations.groups, residuals)
        design_effect = (by_group @ by_group) / (residuals @ residuals or 1.0)
        return replace(found, group_size=max(float(design_effect), 1.0))

    @classmethod
    def from_sums(
        cls,
        bins: Keys | Intervals,
        rows: Floats,
        weights: Floats | None = None,
        sums: Floats | None = None,
        row_weight: float = 1.0,
        clusters: Clusters | None = None,
    ) -> "Distribution":
        """From a GROUP BY: each level's or bin's rows, and if there are any, its weight and its
        ``sums`` of the target. ``row_weight`` is sum(weight²) ÷ sum(weight) over the table."""
        counts = np.asarray(rows if weights is None else weights, dtype=float)
        if isinstance(bins, Intervals):
            found = cls("numbers", counts, intervals=bins)
        else:
            # Good and Turing's estimate: the share of rows whose level no other row, or group, has.
            alone = (clusters.cells if clusters else rows) == 1
            rare = min(float(counts[alone].sum() / (counts.sum() or 1)), 1.0)
            found = cls("levels", counts, bins, rare_share=rare)
        group_size = clusters.design_effect(rows) if clusters else 1.0
        found = replace(found, row_weight=row_weight, group_size=group_size)
        rated = np.flatnonzero(rows >= FEWEST_RATED_ROWS)
        return found if sums is None else found._with_sums(rated, sums[rated])

    def _with_sums(self, rated: Ints, sums: Floats) -> "Distribution":
        overflowed = not np.isfinite(sums).all()  # the squares of a huge target
        return self if overflowed else replace(self, rated=rated, sums=sums.astype(float))

    def count(
        self, values: Levels | Floats, observations: Observations, counted: bool = False
    ) -> "Distribution":
        """Other rows, counted as these were, so that the two can be compared."""
        if isinstance(values, Levels):
            levels = _under_checksums(values, self.checksums)
            keys, codes, size = levels.keys, levels.codes, len(levels.keys)
        else:
            assert self.intervals is not None
            keys, codes, size = None, self.intervals.codes(values), len(self.intervals)
        counts = np.bincount(codes, observations.weights, size).astype(float)
        row_weight = 1.0 if counted else _row_weight(observations.weights)
        found = replace(
            self, counts=counts, keys=keys, row_weight=row_weight, rated=None, sums=None
        )
        if observations.target is None or self.rated is None:
            return found
        # Only the levels that are rated here can have their rates compared.
        wanted = keys is None or np.isin(self._places(found), self.rated)
        rated = np.flatnonzero(np.broadcast_to(wanted, size))
        return found._with_sums(rated, _sums_of_some(codes, size, rated, observations))

    def __add__(self, other: "Distribution") -> "Distribution":
        """Of the rows of both, which `count` counted against one reference."""
        keys, table = self.beside(other)
        totals = table.sum(axis=0)
        row_weight = (
            totals @ [self.row_weight, other.row_weight] / totals.sum() if totals.any() else 1.0
        )
        found = replace(self, counts=table.sum(axis=1), keys=keys, row_weight=float(row_weight))
        if self.rated is None or other.rated is None or self.sums is None or other.sums is None:
            found = replace(found, rated=None, sums=None)
        else:
            both = np.concatenate([self.rated, self._places(other)[other.rated]])
            rated, place = np.unique(both, return_inverse=True)
            sums = np.zeros((len(rated), self.sums.shape[1]))
            np.add.at(sums, place, np.vstack([self.sums, other.sums]))
            found = replace(found, rated=rated, sums=sums)
        if keys is not None:  # For each of many pieces, a copy is quicker than a new index.
            added = {key: at for at, key in enumerate(keys[len(self.counts) :], len(self.counts))}
            found.__dict__["positions"] = {**self.positions, **added}
        return found

    def beside(self, other: "Distribution") -> tuple[Keys | None, Floats]:
        """These keys and then the other's new ones, and those levels × (these, the other's)."""
        places, known = self._places(other), len(self.counts)
        table = np.zeros((known + np.count_nonzero(places >= known), 2))
        table[:known, 0], table[places, 1] = self.counts, other.counts
        if self.keys is None or other.keys is None:
            return None, table
        return np.concatenate([self.keys, other.keys[places >= known]]), table

    def sums_beside(self, other: "Distribution") -> tuple[Ints, Floats] | None:
        """The positions of the levels that both rate, and those levels × sums × the two sides."""
        if self.rated is None or other.rated is None or self.sums is None or other.sums is None:
            return None
        theirs = self._places(other)[other.rated]
        rated, here, there = np.intersect1d(self.rated, theirs, return_indices=True)
        if not len(rated):
            return rated, np.empty((0, other.sums.shape[1], 2))
        return rated, np.stack([self.sums[here], other.sums[there]], axis=-1)

    def _places(self, other: "Distribution") -> Ints:
        if other.keys is None:
            return np.arange(len(self.counts))
        known = self.positions
        places = np.fromiter(map(known.get, other.keys, repeat(-1)), np.intp, len(other.keys))
        places[places < 0] = len(known) + np.arange(np.count_nonzero(places < 0))
        return places

    @cached_property
    def positions(self) -> Mapping[Key, int]:
        return {} if self.keys is None else {key: at for at, key in enumerate(self.keys)}

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"form": self.form, "counts": _plain(self.counts)}
        if self.keys is not None:
            data["levels"] = write_keys(self.keys)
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
            found = replace(found, keys=read_keys(data["levels"]))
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
        summed = True
        if self.rated is not None and self.sums is not None:
            known = ((self.rated >= 0) & (self.rated < size)).all() and np.isfinite(self.sums).all()
            summed = bool(known) and self.sums.shape[:-1] == self.rated.shape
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


def _plain(values: Floats) -> list[Any]:
    whole = not (values % 1).any() and (np.abs(values) < 2**53).all()
    return (values.astype(np.int64) if whole else values).tolist()


def target_sums(codes: Ints, size: int, observations: Observations) -> Floats:
    """Levels × classes, or for a number levels × the sums that `Distribution` lists."""
    target, weights = observations.known_target, observations.weights
    if not target.is_numeric:
        width = len(target.classes)
        cells = codes * width
        cells += target.values
        return np.bincount(cells, weights, size * width).reshape(size, width).astype(float)

    if target.is_rate:
        return np.hstack([quantity.tally(codes, size) for quantity in rate_sums(observations)])

    def powers() -> tuple[Floats, Floats]:
        first = target.values if weights is None else weights * target.values
        return first, first * target.values

    shared = observations.once("powers of the target", powers)
    return np.column_stack([np.bincount(codes, power, size) for power in shared])


def _under_checksums(levels: Levels, checksums: int) -> Levels:
    def checksum(key: Key) -> str | None:
        text = key_text(key).encode(errors="surrogatepass")
        return None if key is None else f"#{zlib.crc32(text) % checksums:x}"

    return levels.relabel(checksum) if checksums else levels


def _of_codes(
    bins: Keys | Intervals, codes: Ints, observations: Observations, counted: bool
) -> Distribution:
    size, target, weights = len(bins), observations.target, observations.weights
    # Where most levels are too small to be rated, a table of every class would be mostly waste.
    sums = None
    if target is not None and size * len(target.classes) <= max(len(codes), 2**16):
        sums = target_sums(codes, size, observations)
    if sums is not None and observations.known_target.classes:
        counts = sums.sum(axis=1)
    else:
        counts = np.bincount(codes, weights, size).astype(float)
    each = weights if counted or weights is None else weights > 0  # how many rows an entry is
    rows = counts if each is weights else np.bincount(codes, each, size)
    groups = observations.groups
    clusters = None if groups is None else Clusters.of(codes, size, groups, each)
    row_weight = 1.0 if counted else _row_weight(weights)
    found = Distribution.from_sums(bins, rows, counts, sums, row_weight, clusters)
    if target is None or sums is not None:
        return found
    rated = np.flatnonzero(rows >= FEWEST_RATED_ROWS)
    return found._with_sums(rated, _sums_of_some(codes, size, rated, observations))


def _sums_of_some(codes: Ints, size: int, wanted: Ints, observations: Observations) -> Floats:
    place = np.full(size, len(wanted))
    place[wanted] = np.arange(len(wanted))
    return target_sums(place[codes], len(wanted) + 1, observations)[:-1]


def _row_weight(weights: Floats | None) -> float:
    """The weight that is worth one row, by Kish's effective sample size."""
    if weights is None or not weights.any():
        return 1.0
    return float((weights / weights.sum()) @ weights)
